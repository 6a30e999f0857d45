//! The rarer ways in which files keep their tags. A scan and a play must read each alike.

use crate::mpd::connect;
use crate::support::*;
use crate::tags::info;

fn with_source() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.wav("source.wav", &noise(9000, 1));
    sandbox.sh("mkdir Music; lame --quiet source.wav plain.mp3");
    sandbox
}

/// Expects these fields of a file in `Music`, both when it is opened and in the library.
#[track_caller]
fn expect_tags(sandbox: &Sandbox, file: &str, fields: &str, expected: &str) {
    assert_eq!(info(sandbox, fields, &format!("Music/{file}")), [expected], "{file}, opened");
    let format = Vec::from_iter(fields.split(' ').map(|field| format!("{{{field}}}"))).join("|");
    let found = sandbox.sh(&format!("segue library scan >&2; segue search path:{file} --format '{format}'"));
    assert_eq!(found.trim_end(), expected, "{file}, scanned");
}

/// A tag of version 3 or 4, whose frames are each under 128 bytes.
pub fn id3(version: u8, frames: &[(&str, &[u8])]) -> Vec<u8> {
    let frame =
        |(id, data): &(&str, &[u8])| [id.as_bytes(), &[0, 0, 0, data.len() as u8, 0, 0], data].concat();
    let body: Vec<u8> = frames.iter().flat_map(frame).collect();
    let header = [b'I', b'D', b'3', version, 0, 0, 0, 0, (body.len() >> 7) as u8, body.len() as u8 & 127];
    [&header[..], &body].concat()
}

fn write_mp3(sandbox: &Sandbox, name: &str, before: &[u8], after: &[u8]) {
    sandbox.write(format!("Music/{name}"), [before, &sandbox.read("plain.mp3"), after].concat());
}

#[test]
fn mp4_tags_under_keys_are_read_with_or_without_apples_prefix() {
    let sandbox = with_source();
    sandbox.sh(
        "ffmpeg -v error -i source.wav -movflags use_metadata_tags -metadata title=Söng -metadata track=3/9 \
                -metadata com.apple.quicktime.artist=Ann -metadata composer=Bach Music/a.m4a",
    );
    expect_tags(&sandbox, "a.m4a", "title artist number composer", "Söng|Ann|3|Bach");
}

#[test]
fn a_wma_has_its_year_and_its_other_names() {
    let sandbox = with_source();
    sandbox.sh("ffmpeg -v error -i source.wav -metadata WM/Year=1999 -metadata WM/Conductor=Cy \
                -metadata WM/OriginalReleaseYear=1970 -metadata 'MusicBrainz/Album Id=x1' Music/a.wma");
    expect_tags(&sandbox, "a.wma", "date conductor original_date musicbrainz_albumid", "1999|Cy|1970|x1");
}

#[test]
fn an_ape_item_keeps_all_its_values() {
    let sandbox = with_source();
    sandbox.sh("ffmpeg -v error -i source.wav -metadata artist=Ann+Bob -metadata title=Song a.wv");
    let mut bytes = sandbox.read("a.wv");
    let at = memchr::memmem::rfind(&bytes, b"Ann+Bob").unwrap();
    bytes[at + 3] = 0;
    sandbox.write("Music/a.wv", bytes);
    expect_tags(&sandbox, "a.wv", "title artist", "Song|Ann; Bob");
}

#[test]
fn id3_frames_keep_their_meaning_under_old_names() {
    let sandbox = with_source();
    for version in [3, 4] {
        let name = format!("{version}.mp3");
        let tag = id3(version, &[("TT2\0", b"\0Song"), ("TP1 ", b"\0Ann"), ("TYER", b"\x001999")]);
        write_mp3(&sandbox, &name, &tag, b"");
        expect_tags(&sandbox, &name, "title artist date", "Song|Ann|1999");
    }
}

#[test]
fn id3_genres_may_be_several_numbers() {
    let sandbox = with_source();
    let cases = [
        ("(17)(8)", "Rock; Jazz"),
        ("(8)(17)Indie", "Jazz; Indie"),
        ("(RX)(4)", "Remix; Disco"),
        ("((Live) Jazz", "(Live) Jazz"),
        ("(Post) Rock", "(Post) Rock"),
    ];
    for (number, (written, expected)) in cases.into_iter().enumerate() {
        let name = format!("{number}.mp3");
        write_mp3(&sandbox, &name, &id3(3, &[("TCON", format!("\0{written}").as_bytes())]), b"");
        expect_tags(&sandbox, &name, "genre", expected);
    }
}

#[test]
fn the_first_id3_tag_wins_and_later_ones_fill_its_gaps() {
    let sandbox = with_source();
    let first = id3(3, &[("TIT2", b"\0New")]);
    let mut second = id3(4, &[("TIT2", b"\0Old"), ("TPE1", b"\0Ann")]);
    write_mp3(&sandbox, "front.mp3", &[&first[..], &second].concat(), b"");
    expect_tags(&sandbox, "front.mp3", "title artist", "New|Ann");
    // A tag at the end has a footer, which repeats its header.
    second[5] = 0x10;
    write_mp3(&sandbox, "end.mp3", &first, &[&second[..], b"3DI", &second[3..10]].concat());
    expect_tags(&sandbox, "end.mp3", "title artist", "New|Ann");
    assert_same(&sandbox.render("Music/end.mp3"), &sandbox.render("plain.mp3"));
}

#[test]
fn a_compressed_wav_has_its_title() {
    let sandbox = with_source();
    for codec in ["pcm_alaw", "pcm_mulaw", "adpcm_ms", "adpcm_ima_wav"] {
        sandbox.sh(&format!(
            "ffmpeg -v error -i source.wav -c:a {codec} -metadata title=Söng -metadata artist=Ann Music/{codec}.wav"
        ));
        expect_tags(&sandbox, &format!("{codec}.wav"), "title artist", "Söng|Ann");
    }
    assert_same(&sandbox.render("- < <(cat Music/pcm_alaw.wav)"), &sandbox.render("Music/pcm_alaw.wav"));
}

#[test]
fn sound_check_gives_the_gain_only_where_replaygain_is_missing() {
    let sandbox = with_source();
    // The louder side has 100 times the target's power, which is 20 dB.
    let norm: &[u8] = b"\0engiTunNORM\0 000003E8 000186A0 0 0 0 0 00004000 00004000 0 0";
    write_mp3(&sandbox, "alone.mp3", &id3(3, &[("COMM", norm)]), b"");
    let both = id3(3, &[("COMM", norm), ("TXXX", b"\0replaygain_album_gain\0-40 dB")]);
    write_mp3(&sandbox, "both.mp3", &both, b"");
    let plain = sandbox.render("plain.mp3");
    for (file, mode, gain) in [("alone", "album", 0.1), ("alone", "off", 1.0), ("both", "track", 0.01)] {
        let heard = sandbox.render(&format!("Music/{file}.mp3 --replaygain {mode}"));
        assert_within(&heard, &scaled(&plain, gain), 1e-6);
    }
}

#[test]
fn a_comment_is_read_from_every_scheme_and_given_to_clients() {
    let sandbox = with_source();
    let files = ["a.flac", "a.ogg", "a.opus", "a.m4a", "a.mka", "a.wav", "a.aiff", "a.wv", "a.wma"];
    let outputs = files.map(|file| format!("-metadata comment=Nöte Music/{file}"));
    sandbox.sh(&format!("ffmpeg -v error -i source.wav {}", outputs.join(" ")));
    write_mp3(
        &sandbox,
        "a.mp3",
        &id3(3, &[("COMM", b"\0engiTunPGAP\x001"), ("COMM", b"\0eng\0N\xf6te")]),
        b"",
    );
    write_mp3(&sandbox, "old.mp3", b"", &[&b"TAG"[..], &[0; 94], b"N\xf6te", &[0; 27]].concat());
    for file in files.into_iter().chain(["a.mp3", "old.mp3"]) {
        expect_tags(&sandbox, file, "comment", "Nöte");
    }
    write_mp3(&sandbox, "lines.mp3", &id3(3, &[("COMM", b"\0eng\0One\nOK")]), b"");
    sandbox.sh("segue library scan");
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    assert_eq!(client.values("find comment Nöte", "Comment"), ["Nöte"; 11]);
    assert_eq!(client.values("lsinfo lines.mp3", "Comment"), ["One OK"]);
    client.run("tagtypes disable Comment");
    assert!(client.values("lsinfo lines.mp3", "Comment").is_empty());
}

#[test]
fn the_cover_of_matroska_is_the_attachment_of_that_name() {
    let sandbox = with_source();
    sandbox.write("notes.txt", "words");
    sandbox.sh(
        "ffmpeg -v error -f lavfi -i color=red:s=8x8 -frames:v 1 back.png -s 64x64 -frames:v 1 cover.png",
    );
    let text = "-attach notes.txt -metadata:s:t:0 mimetype=text/plain";
    let back = "-attach back.png -metadata:s:t:1 mimetype=image/png";
    let front = "-attach cover.png -metadata:s:t:2 mimetype=image/png";
    sandbox.sh(&format!(
        "ffmpeg -v error -i source.wav {text} {back} {front} Music/both.mka {text} {back} Music/back.mka"
    ));
    sandbox.sh("segue library scan");
    let _player = sandbox.serve("");
    for (file, picture) in [("both.mka", "cover.png"), ("back.mka", "back.png")] {
        let mut client = connect(&sandbox);
        let size = sandbox.read(picture).len();
        // From its end, the answer has the picture's size and none of its bytes.
        assert_eq!(client.values(&format!("readpicture {file} {size}"), "size"), [size.to_string()]);
    }
}

#[test]
fn the_desktop_gets_lists_of_names_and_the_numbers() {
    let mut sandbox = with_source();
    let _bus = sandbox.start_bus();
    sandbox.sh("flac -s -T ARTIST=Ann -T 'ARTIST=Bob; Jr' -T ALBUMARTIST=Cy -T TRACKNUMBER=3 -T DISCNUMBER=2 source.wav");
    sandbox.sh("segue add source.flac --loop forever");
    let ask =
        "playerctl metadata -f '{{artist}}|{{xesam:albumArtist}}|{{xesam:trackNumber}}|{{xesam:discNumber}}'";
    until("the track is on the bus", || sandbox.try_sh(ask).out.contains("Ann"));
    assert_eq!(sandbox.sh(ask), "Ann, Bob; Jr|Cy|3|2\n");
}
