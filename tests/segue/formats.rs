//! Each format, as its usual encoder writes it.

use crate::rendering::album;
use crate::support::*;

pub fn ffmpeg(sandbox: &Sandbox, file: &str) -> Sound {
    sandbox.sh(&format!("ffmpeg -v error -y -i {file} -f f32le reference.raw"));
    from_floats(&sandbox.read("reference.raw"))
}

#[test]
fn matroska_is_gapless_with_chapters_and_seeks_to_the_frame() {
    let (sandbox, a) = (Sandbox::new(), noise(48_000 * 12 + 321, 1));
    sandbox.wav_at("a.wav", &a, 48_000);
    sandbox.write("chapters", ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=5\ntitle=One\n");
    for (how, tolerance) in [
        ("libopus -b:a 160k", 2e-3),
        ("libvorbis -q:a 7", 1e-6),
        ("flac", 0.0),
        ("alac", 0.0),
        ("pcm_s24le", 0.0),
    ] {
        sandbox
            .sh(&format!("ffmpeg -v error -y -i a.wav -i chapters -cluster_time_limit 700 -c:a {how} a.mka"));
        let whole = sandbox.render("a.mka");
        // Before version 6, ffmpeg does not state the padding of Vorbis.
        assert_alike(&whole, &if how.contains("vorbis") { ffmpeg(&sandbox, "a.mka") } else { a.clone() });
        assert_same(&sandbox.render("- <a.mka"), &whole);
        assert_within(&sandbox.render("a.mka --start 450001f"), &whole[450_001..], tolerance);
    }
    sandbox.sh("truncate -s 1000000 a.mka");
    sandbox.fails("segue a.mka -o out.wav", 0, &["a.mka", "truncated"]);
}

#[test]
fn flac_is_exact_at_32_bits_before_a_tag_and_across_a_change_of_format() {
    let (sandbox, a, b) = (Sandbox::new(), noise(30_021, 1), noise(9000, 2));
    sandbox.wav("a.wav", &a);
    sandbox.write("b.wav", wav(&Vec::from_iter(b.iter().map(|frame| frame[0])), 1, RATE));
    sandbox.sh("flac -s a.wav; flac -s b.wav; ffmpeg -v error -i a.wav -af volume=2.1 -c:a pcm_s32le deep.wav; flac -s deep.wav 2>&1");
    assert_same(&sandbox.render("deep.flac"), &sandbox.render("deep.wav"));

    let clean = sandbox.read("a.flac");
    sandbox.write("tagged.flac", [&clean[..], b"TAGSong", &[0; 121]].concat());
    sandbox.write("no-least-block.flac", [&clean[..8], &[0, 0], &clean[10..]].concat());
    ["tagged.flac", "no-least-block.flac"]
        .into_iter()
        .for_each(|name| assert_same(&sandbox.render(name), &a));
    sandbox.sh("cat a.flac b.flac a.flac a.flac >joined.flac");
    assert_same(&sandbox.render("joined.flac"), &[&a[..], &sandbox.render("b.wav"), &a, &a].concat());
}

#[test]
fn aac_plays_in_fragments_in_adts_and_at_96_khz() {
    let (sandbox, a) = (Sandbox::new(), noise(44_100 * 4, 1));
    sandbox.wav("a.wav", &a);
    for (file, how) in
        [("a.m4a", "-frag_duration 500000"), ("a.mp4", "-movflags dash -frag_duration 500000"), ("a.aac", "")]
    {
        sandbox.sh(&format!("ffmpeg -v error -i a.wav -b:a 256k {how} {file}"));
        let (heard, want) = (sandbox.render(file), ffmpeg(&sandbox, file));
        // MP4 states the padding at its end, which ffmpeg plays all the same. Both keep the delay.
        let length = if file == "a.aac" { want.len() } else { 1024 + a.len() };
        assert_alike(&heard, &want[..length]);
        assert_alike(&sandbox.render(&format!("{file} --start 150000f")), &heard[150_000..]);
        sandbox.fails(&format!("truncate -s 70001 {file}; segue {file} -o out.wav"), 0, &[file, "truncated"]);
    }
    sandbox.encode("fast.m4a", &a[..96_000], 96_000);
    assert_alike(&sandbox.render("fast.m4a"), &a[..96_000]);
}

#[test]
fn mp3_plays_behind_a_wav_header_and_is_gapless_in_mono_after_ffmpeg_has_tagged_it() {
    let (sandbox, a) = (Sandbox::new(), noise(30_021, 1));
    sandbox.wav("a.wav", &a);
    sandbox.sh("ffmpeg -v error -i a.wav -c:a libmp3lame -f wav riff.mp3; lame --quiet -m m a.wav mono.mp3");
    assert_within(&sandbox.render("riff.mp3"), &ffmpeg(&sandbox, "riff.mp3"), 1e-4);
    sandbox.sh("ffmpeg -v error -i mono.mp3 -c copy -metadata title=Song tagged.mp3");
    assert_same(&sandbox.render("tagged.mp3")[..a.len()], &sandbox.render("mono.mp3"));
}

#[test]
fn a_start_lands_on_its_frame_in_compressed_wav_and_through_ffmpeg() {
    let sandbox = Sandbox::new();
    sandbox.wav_at("a.wav", &noise(32_000 * 40, 1), 32_000);
    for (file, codec) in [("b.wav", "adpcm_ms"), ("a.wma", "wmav2"), ("a.spx", "libspeex")] {
        sandbox.sh(&format!("ffmpeg -v error -i a.wav -c:a {codec} {file}"));
        assert_same(&sandbox.render(&format!("{file} --start 1200001f")), &sandbox.render(file)[1_200_001..]);
    }
}

#[test]
fn aiff_plays_whole_from_a_pipe_and_saved_from_one() {
    let (sandbox, a) = (Sandbox::new(), noise(30_021, 1));
    sandbox.wav("a.wav", &a);
    for codec in ["pcm_s16be", "pcm_s24be", "pcm_s16le", "pcm_f32be"] {
        sandbox.sh(&format!("ffmpeg -v error -i a.wav -c:a {codec} -f aiff - | cat >a.aiff"));
        ["a.aiff", "- <a.aiff"].into_iter().for_each(|source| assert_same(&sandbox.render(source), &a));
    }
}

#[test]
fn lossy_albums_are_gapless() {
    let sandbox = Sandbox::new();
    // Whole milliseconds, which is all that ffmpeg's edit list can hold.
    let (lengths, whole) = ([30_000, 4800, 27_024], noise(61_824, 1));
    for extension in ["ogg", "mp3", "opus", "m4a"] {
        assert_alike(&sandbox.render(&album(&sandbox, &whole, &lengths, extension, 48_000)), &whole);
    }
}

#[test]
fn lossless_formats_are_exact_whatever_their_name() {
    let (sandbox, a) = (Sandbox::new(), noise(30_021, 1));
    sandbox.wav("a.wav", &a);
    for how in [
        "-f flac",
        "-f aiff",
        "-c:a alac -f mp4",
        "-c:a flac -f ogg",
        "-c:a pcm_s24le -f wav",
        "-c:a pcm_f64le -f wav",
        "-rf64 always -f wav",
    ] {
        sandbox.sh(&format!("ffmpeg -v error -y -i a.wav {how} misnamed.mp3"));
        assert_same(&sandbox.render("misnamed.mp3"), &a);
    }
}

#[test]
fn the_two_vorbis_decoders_agree_with_each_other_and_with_oggdec() {
    let sandbox = Sandbox::new();
    for frames in [1, 100, 44_000, 200_003] {
        sandbox.encode("a.ogg", &noise(frames, 1), RATE);
        sandbox.sh("oggdec -Q a.ogg -o reference.wav");
        let symphonia = sandbox.render("a.ogg");
        assert_eq!(symphonia.len(), frames);
        assert_within(&sandbox.render("a.ogg --vorbis lewton"), &symphonia, 1e-5);
        assert_within(&sandbox.render("reference.wav"), &symphonia, 1e-4);
    }
}

#[test]
fn a_start_lands_on_its_frame_in_every_format() {
    let (sandbox, a) = (Sandbox::new(), noise(48_000 * 6, 1));
    for (file, tolerance) in [
        ("a.ogg", 1e-6),
        ("a.ogg --vorbis lewton", 1e-6),
        ("a.flac", 0.0),
        ("a.mp3", 1e-5),
        ("a.opus", 2e-3),
        ("a.m4a", 2e-2),
    ] {
        sandbox.encode(file.split(' ').next().unwrap(), &a, 48_000);
        let whole = sandbox.render(file);
        for start in [1, 2047, 100_003, 280_001] {
            let part = sandbox.render(&format!("{file} --start {start}f --end {}f", start + 5000));
            assert_within(&part, &whole[start..start + 5000], tolerance);
            assert_alike(&part, &whole[start..start + 5000]);
        }
    }
}

#[test]
fn opus_matches_libopus_with_its_header_gain() {
    let (sandbox, a) = (Sandbox::new(), noise(60_000, 1));
    sandbox.encode("a.flac", &a, 48_000);
    // opusenc turns the album gain into header gain, 5 dB lower for its own reference level.
    sandbox.sh(
        "metaflac --set-tag='REPLAYGAIN_ALBUM_GAIN=-1 dB' --set-tag='REPLAYGAIN_TRACK_GAIN=-7 dB' a.flac",
    );
    for options in ["--bitrate 160", "--bitrate 24 --downmix-mono", "--bitrate 12 --speech --framesize 60"] {
        sandbox.sh(&format!("opusenc --quiet {options} a.flac a.opus; opusdec --quiet --float --force-stereo a.opus reference.wav"));
        assert_within(&sandbox.render("a.opus"), &ffmpeg(&sandbox, "reference.wav"), 2e-3);
    }
    let ratio = rms(&sandbox.render("a.opus --replaygain track"), 0) / rms(&sandbox.render("a.opus"), 0);
    assert!((20.0 * ratio.log10() + 1.0).abs() < 0.05, "R128 gives {ratio}");
}

#[test]
fn surround_is_folded_to_the_right_sides() {
    let sandbox = Sandbox::new();
    let burst = tone(441.0, 12_000, 48_000);
    let samples: Vec<_> = (0..6 * 12_000 * 6)
        .map(|at| if at % 6 == at / 72_000 { burst[at / 6 % 12_000][0] } else { 0.0 })
        .collect();
    sandbox.write("six.wav", wav(&samples, 6, 48_000));
    sandbox
        .sh("flac -s --channel-map=none six.wav 2>&1; oggenc -Q six.wav; opusenc --quiet six.wav six.opus");
    // ffmpeg puts 6.1 in other streams than are usual, and takes its fifth channel for the left side.
    sandbox.sh("ffmpeg -v error -channel_layout 5.1 -i six.wav six.m4a -af 'pan=6.1|c0=c0|c1=c1|c2=c2|c3=c3|c4=c4|c6=c5' seven.opus");
    for file in
        ["six.wav", "six.flac", "six.ogg", "six.ogg --vorbis lewton", "six.opus", "six.m4a", "seven.opus"]
    {
        let sides: Vec<_> = sandbox
            .render(file)
            .chunks(12_000)
            .map(|slot| [0, 1].map(|side| u8::from(rms(&slot[2000..10_000], side) > 0.03)))
            .collect();
        assert_eq!(sides, [[1, 0], [0, 1], [1, 1], [0, 0], [1, 0], [0, 1]], "{file}");
    }
}

#[test]
fn a_chain_plays_every_link_also_across_a_change_of_format() {
    let (sandbox, a, b) = (Sandbox::new(), noise(30_000, 1), tone(300.0, 11_025, 22_050));
    sandbox.encode("a.ogg", &a, RATE);
    sandbox.encode("b.ogg", &b, 22_050);
    sandbox.encode("c.opus", &tone(300.0, 24_000, 48_000), 48_000);
    sandbox.sh("cat a.ogg b.ogg c.opus a.ogg >chain.ogg");
    let want = [a.clone(), tone(300.0, 22_050, RATE).repeat(2), a].concat();
    assert_alike(&sandbox.render("chain.ogg"), &want);
    assert_alike(&sandbox.render("chain.ogg --start 80000f"), &want[80_000..]);
    sandbox.sh("cat chain.ogg | segue - -o out.wav");
    assert_alike(&sandbox.output(), &want);
}

#[test]
fn audio_beside_video_or_cover_art_plays_with_its_tags() {
    let (sandbox, a) = (Sandbox::new(), noise(44_100, 1));
    sandbox.wav("a.wav", &a);
    sandbox.sh("ffmpeg -v error -f lavfi -i 'nullsrc=900x900,geq=random(1)*255' -frames 1 cover.png");
    let tags = "-metadata title=Tïtle -metadata artist=Artist -metadata album=Album";
    for (file, how) in [
        ("a.mp3", "-i cover.png -map 0 -map 1 -c:v copy -b:a 256k"),
        ("a.flac", "-i cover.png -map 0 -map 1 -c:v copy -disposition:v attached_pic"),
        ("a.m4a", "-i cover.png -map 0 -map 1 -c:v copy -disposition:v attached_pic -b:a 256k"),
        ("a.ogv", "-f lavfi -i testsrc=d=1:s=64x64 -q:a 7"),
        ("b.wav", ""),
    ] {
        sandbox.sh(&format!("ffmpeg -v error -i a.wav {how} {tags} {file}"));
        assert_alike(&sandbox.render(file), &a);
        let info = &sandbox.json(&format!("segue info --json {file}"))[0];
        let fields =
            ["title", "artist", "album", "duration", "rate", "channels"].map(|field| info[field].to_string());
        assert_eq!(fields.join(" "), r#""Tïtle" "Artist" "Album" 1.0 44100 2"#, "{file}");
    }
}

#[test]
fn mp3_without_a_header_or_joined_plays_to_its_end() {
    let (sandbox, a) = (Sandbox::new(), noise(30_000, 1));
    sandbox.wav("long.wav", &[&a[..], &steady(0.0, 200_000), &a].concat());
    sandbox.encode("a.mp3", &a, RATE);
    sandbox.sh("lame --quiet -t -V2 long.wav bare.mp3; cat a.mp3 a.mp3 >joined.mp3");
    let bare = sandbox.render("bare.mp3");
    assert_within(&bare, &ffmpeg(&sandbox, "bare.mp3"), 1e-3);
    assert_eq!(sandbox.json("segue info --json bare.mp3")[0]["duration"], bare.len() as f64 / 44_100.0);
    assert_alike(&sandbox.render("joined.mp3"), &a.repeat(2));
}

#[test]
fn wav_and_raw_as_pipes_and_recorders_leave_them() {
    let (sandbox, a) = (Sandbox::new(), noise(30_000, 1));
    let plain = wav(a.as_flattened(), 2, RATE);
    let unfinished = [&plain[..4], &[0; 4], &plain[8..40], &[0; 4], &plain[44..]].concat();
    let odd_chunk = [&plain[..36], b"note\x03\0\0\0abc\0", &plain[36..], b"LIST\x04\0\0\0INFO"].concat();
    for bytes in [unfinished, odd_chunk] {
        sandbox.write("a.wav", bytes);
        assert_same(&sandbox.render("a.wav"), &a);
    }
    for format in ["s16le", "s16be", "u16le", "s24le", "s32le", "f32le"] {
        sandbox.sh(&format!(
            "ffmpeg -v error -i a.wav -f {format} - | segue - --raw {format}:44100:2 -o out.wav"
        ));
        assert_same(&sandbox.output(), &a);
    }
    for container in ["wav", "flac"] {
        sandbox.sh(&format!("ffmpeg -v error -i a.wav -f {container} - | segue - -o out.wav"));
        assert_same(&sandbox.output(), &a);
    }
}

#[test]
fn damage_is_one_warning_and_a_cut_file_plays_as_far_as_it_goes() {
    let (sandbox, a) = (Sandbox::new(), noise(44_100 * 6, 1));
    for name in ["a.ogg", "a.flac", "a.mp3", "a.opus"] {
        sandbox.encode(name, &a, RATE);
        let (clean, mut bytes) = (sandbox.render(name), sandbox.read(name));
        let third = bytes.len() / 3;
        sandbox.write(name, &bytes[..2 * third]);
        assert_eq!(
            sandbox.fails(&format!("segue {name} -o out.wav"), 0, &["warning", name]).lines().count(),
            1
        );
        assert_same(&sandbox.output()[..100_000], &clean[..100_000]);

        [third, 2 * third].into_iter().for_each(|at| bytes[at..at + 900].fill(0xaa));
        sandbox.write(name, bytes);
        assert_eq!(
            sandbox.fails(&format!("segue {name} -o out.wav"), 0, &["warning", name]).lines().count(),
            1
        );
        let out = sandbox.output();
        // An MP3 that has lost frames keeps its padding, so the ends need not line up.
        let (tail, close) =
            (&clean[clean.len() - 20_000..], |one: &Frame, other: &Frame| (one[0] - other[0]).abs() < 2e-3);
        let matches = |window: &[Frame]| window.iter().zip(tail).all(|(one, other)| close(one, other));
        assert!(out[out.len() - 23_000..].windows(tail.len()).any(matches), "{name}");
    }
}

#[test]
fn replaygain_follows_the_mode_and_never_clips() {
    let (sandbox, a) = (Sandbox::new(), tone(441.0, 5000, RATE));
    sandbox.encode("a.flac", &a, RATE);
    sandbox.sh("metaflac --set-tag='replaygain_track_gain=-20 dB' --set-tag='REPLAYGAIN_ALBUM_GAIN=+12.0 dB' --set-tag=REPLAYGAIN_ALBUM_PEAK=0.625 a.flac");
    assert_same(&sandbox.render("a.flac"), &a);
    assert_within(&sandbox.render("a.flac --replaygain track"), &scaled(&a, 0.1), 1e-6);
    assert_within(&sandbox.render("a.flac --replaygain album"), &scaled(&a, 1.6), 1e-6);
}
