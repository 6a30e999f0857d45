//! MP4 as others than ffmpeg's defaults write it.

use crate::formats::ffmpeg;
use crate::support::*;

fn position(file: &[u8], mark: &[u8]) -> usize {
    file.windows(mark.len()).position(|window| window == mark).expect("the mark is missing")
}

/// Writes over the file, so far from the start of the mark.
fn patch(sandbox: &Sandbox, name: &str, mark: &[u8], offset: isize, bytes: &[u8]) {
    let mut file = sandbox.read(name);
    let at = position(&file, mark).strict_add_signed(offset);
    file[at..at + bytes.len()].copy_from_slice(bytes);
    sandbox.write(name, file);
}

fn boxed(name: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [&(8 + body.len() as u32).to_be_bytes()[..], name, body].concat()
}

#[test]
fn he_aac_that_is_timed_by_its_core_is_trimmed_to_the_frame() {
    let (sandbox, a) = (Sandbox::new(), noise(60_000, 1));
    sandbox.wav("a.wav", &a);
    let counts = format!("\0\0\0\x01\0\0\0\0 00000000 {:08X} 00000000 {:016X}", 1024, a.len() / 2);
    let parts = [
        boxed(b"mean", b"\0\0\0\0com.apple.iTunes"),
        boxed(b"name", b"\0\0\0\0iTunSMPB"),
        boxed(b"data", counts.as_bytes()),
    ];
    let item = boxed(b"----", &parts.concat());
    // ffmpeg cannot write that item, so a comment of the same size keeps its place.
    let comment = "x".repeat(item.len() - 24);
    sandbox.sh(&format!(
        "ffmpeg -v error -i a.wav -af apad=pad_len=4000 -ar 22050 -b:a 128k -use_editlist 0 \
         -metadata comment={comment} a.m4a"
    ));
    patch(&sandbox, "a.m4a", b"\xa9cmt", -4, &item);
    // The codec's set-up now says that SBR doubles the rate to 44.1 kHz.
    patch(&sandbox, "a.m4a", b"\x13\x90\x56\xe5\x00", 4, b"\xa0");
    assert_alike(&sandbox.render("a.m4a"), &a);
}

#[test]
fn mp3_and_mp2_play_in_mp4_with_no_ffmpeg() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(100_000, 1));
    for (file, how) in [("a.mp4", "libmp3lame"), ("a.mov", "libmp3lame -ar 22050"), ("b.mp4", "mp2")] {
        sandbox.sh(&format!("ffmpeg -v error -i a.wav -c:a {how} {file}"));
        sandbox.sh(&format!("PATH= $(type -P segue) {file} -o out.wav"));
        let (heard, want) = (sandbox.output(), ffmpeg(&sandbox, file));
        // ffmpeg plays the whole of the last packet.
        assert!((0..1152).contains(&(want.len() as i64 - heard.len() as i64)), "{file}: {}", heard.len());
        assert_within(&heard, &want[..heard.len()], 2e-4);
        assert_same(&sandbox.render(&format!("{file} --start 45001f")), &heard[45_001..]);
    }
}

#[test]
fn the_default_track_of_an_mp4_plays() {
    let sandbox = Sandbox::new();
    let (first, second) = (noise(22_050, 1), noise(44_100, 2));
    sandbox.wav("first.wav", &first);
    sandbox.wav("second.wav", &second);
    let both =
        "ffmpeg -v error -i first.wav -i second.wav -map 0 -map 1 -disposition:0 0 -disposition:1 default";
    sandbox.sh(&format!("{both} -c:a alac a.m4a; {both} -c:a:0 aac -c:a:1 ac3 b.mp4"));
    assert_same(&sandbox.render("a.m4a"), &second);
    assert_within(&sandbox.render("b.mp4"), &ffmpeg(&sandbox, "b.mp4 -map 0:1"), 1e-6);
    assert_eq!(sandbox.json("segue info --json b.mp4")[0]["codec"], "ac3");
}

#[test]
fn an_mdat_of_size_0_runs_to_the_end_of_the_file() {
    let (sandbox, a) = (Sandbox::new(), noise(44_100, 1));
    sandbox.wav("a.wav", &a);
    sandbox.sh("ffmpeg -v error -i a.wav -c:a alac -movflags faststart a.m4a");
    patch(&sandbox, "a.m4a", b"mdat", -4, &[0; 4]);
    for source in ["a.m4a", "- < <(cat a.m4a)"] {
        assert_same(&sandbox.render(source), &a);
    }
    sandbox.fails("truncate -s -9000 a.m4a; segue a.m4a -o out.wav", 0, &["a.m4a", "truncated"]);
}

#[test]
fn an_mp4_in_fragments_ends_where_it_says() {
    let (sandbox, a) = (Sandbox::new(), noise(88_321, 1));
    sandbox.wav("a.wav", &a);
    sandbox.sh("ffmpeg -v error -i a.wav -b:a 256k -movflags dash+delay_moov -frag_duration 500000 a.mp4");
    // So far only the length of its last packet says so.
    for source in ["a.mp4", "- < <(cat a.mp4)"] {
        assert_alike(&sandbox.render(source), &a);
    }
    assert_alike(&sandbox.render("a.mp4 --start 80000f"), &sandbox.render("a.mp4")[80_000..]);

    let render_with_edit = |milliseconds: u32| {
        patch(&sandbox, "a.mp4", b"elst", 12, &milliseconds.to_be_bytes());
        sandbox.render("a.mp4")
    };
    assert_alike(&render_with_edit(1960), &a[..86_436]);
    // An edit list that covers only the first fragment costs no sound.
    assert_alike(&render_with_edit(500), &a);
}
