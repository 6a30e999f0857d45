//! `segue SOURCE... -o`: joins, options and bad input.

use crate::support::*;

/// Cuts a sound into numbered files, and returns their names.
pub fn album(sandbox: &Sandbox, whole: &[Frame], lengths: &[usize], extension: &str, rate: u32) -> String {
    let mut rest = whole;
    let write = |(number, &length): (usize, &usize)| {
        let (name, piece) = (format!("{number}.{extension}"), rest.split_off(..length).unwrap());
        if extension == "wav" {
            sandbox.wav_at(&name, piece, rate)
        } else {
            sandbox.encode(&name, piece, rate)
        }
        name
    };
    lengths.iter().enumerate().map(write).collect::<Vec<_>>().join(" ")
}

#[test]
fn tracks_down_to_one_frame_join_bit_for_bit() {
    let (sandbox, lengths) = (Sandbox::new(), [&[100_000, 3][..], &[1; 150], &[9000]].concat());
    let whole = noise(lengths.iter().sum(), 1);
    assert_same(&sandbox.render(&album(&sandbox, &whole, &lengths, "wav", RATE)), &whole);
}

#[test]
fn a_resampled_album_is_the_resampled_whole() {
    let (sandbox, lengths, whole) = (Sandbox::new(), [100_001, 1, 17, 9981], noise(110_000, 1));
    let files = album(&sandbox, &whole, &lengths, "wav", RATE);
    sandbox.wav("whole.wav", &whole);
    for rate in [48_000, 22_050, 96_000] {
        let joined = sandbox.render(&format!("{files} --rate {rate}"));
        assert_eq!(
            (joined.len(), read_wav(&sandbox.read("out.wav")).1),
            ((110_000 * rate as usize).div_ceil(44_100), rate)
        );
        assert_same(&joined, &sandbox.render(&format!("whole.wav --rate {rate}")));
    }
}

#[test]
fn the_resampler_keeps_images_and_aliases_90_db_down() {
    let sandbox = Sandbox::new();
    let float_tone = |hertz: u32, rate: u32| {
        sandbox.sh(&format!("ffmpeg -v error -y -f lavfi -i 'aevalsrc=sin(2*PI*{hertz}*t)/2:s={rate}:d=1' -c:a pcm_f32le t.wav"))
    };
    for (hertz, from, to) in
        [(3001, 8000, 48_000), (19_000, 44_100, 48_000), (15_000, 96_000, 44_100), (1000, 44_101, 48_000)]
    {
        float_tone(hertz, from);
        let decibels =
            impurity(&sandbox.render(&format!("t.wav --rate {to}"))[4000..40_000], hertz.into(), to);
        assert!(decibels < -90.0, "{hertz} Hz from {from} to {to}: {decibels} dB");
    }
    float_tone(23_000, 48_000);
    assert!(peak(&sandbox.render("t.wav --rate 44100")[4000..40_000]) < 0.5 * 10f32.powf(-4.5));
}

#[test]
fn the_first_playable_source_gives_the_rate_even_from_a_pipe() {
    let (sandbox, sound) = (Sandbox::new(), noise(5000, 1));
    sandbox.wav_at("a.wav", &sound, 32_000);
    sandbox.write("bad.ogg", "no audio here");
    sandbox.fails("cat a.wav | segue bad.ogg - -o out.wav", 1, &["bad.ogg"]);
    assert_eq!(read_wav(&sandbox.read("out.wav")), (sound, 32_000));
}

#[test]
fn mono_goes_to_both_speakers() {
    let (sandbox, sound) = (Sandbox::new(), tone(440.0, 3000, RATE));
    sandbox.write("mono.wav", wav(&sound.iter().map(|frame| frame[0]).collect::<Vec<_>>(), 1, RATE));
    assert_same(&sandbox.render("mono.wav"), &sound);
}

#[test]
fn every_sample_format_reads_back_in_ffmpeg_from_a_file_and_a_pipe() {
    let (sandbox, sound) = (Sandbox::new(), [noise(30_000, 1), steady(-1.0, 1)].concat());
    sandbox.wav("a.wav", &sound);
    for format in ["f32", "s24", "s16"] {
        sandbox.sh(&format!(
            "segue a.wav --sample-format {format} -o b.wav; ffmpeg -v error -y -i b.wav -f f32le file.raw"
        ));
        sandbox.sh(&format!(
            "segue a.wav --sample-format {format} -o - | ffmpeg -v error -y -i - -f f32le pipe.raw"
        ));
        assert_same(&from_floats(&sandbox.read("file.raw")), &sound);
        assert_same(&from_floats(&sandbox.read("pipe.raw")), &sound);
    }
}

#[test]
fn volume_gain_duration_and_repeat() {
    let (sandbox, a, b) = (Sandbox::new(), noise(3000, 1), noise(2000, 2));
    sandbox.wav("a.wav", &a);
    sandbox.wav("b.wav", &b);
    assert_same(&sandbox.render("a.wav --volume 50"), &scaled(&a, 0.125));
    assert_within(&sandbox.render("a.wav --volume -6dB --gain -14dB"), &scaled(&a, 0.1), 1e-6);
    assert_same(
        &sandbox.render("a.wav b.wav --repeat all --duration 11000f"),
        &[&a[..], &b, &a, &b, &a[..1000]].concat(),
    );
    assert_same(&sandbox.render("a.wav b.wav --repeat one --duration 7000f"), &a.repeat(3)[..7000]);
    assert_same(&sandbox.render("a.wav --duration 1h"), &a);
    sandbox.fails("segue a.wav --volume 0.5 -o x.wav", 2, &["50%", "0.5%"]);
    for endless in ["--repeat one", "--loop forever"] {
        sandbox.fails(&format!("segue a.wav {endless} -o x.wav"), 2, &["--duration"]);
        assert!(!sandbox.path("x.wav").exists());
    }
}

#[test]
fn a_seed_repeats_a_shuffle_that_plays_each_track_once() {
    let sandbox = Sandbox::new();
    let whole: Sound = (1..=20).map(|number| [number as f32 / 64.0; 2]).collect();
    let files = album(&sandbox, &whole, &[1; 20], "wav", RATE);
    let shuffled = |seed| sandbox.render(&format!("{files} --shuffle --seed {seed}"));
    let mut first = shuffled(1);
    assert!(first == shuffled(1) && first != shuffled(2) && first != whole);
    first.sort_by(|one, other| one[0].total_cmp(&other[0]));
    assert_same(&first, &whole);
}

#[test]
fn trims_loops_and_fades() {
    let (sandbox, a) = (Sandbox::new(), noise(50_000, 1));
    sandbox.encode("a.flac", &a, RATE);
    assert_same(&sandbox.render("a.flac --start 1234f --end 0.5 --loop 3"), &a[1234..22_050].repeat(3));
    for tags in ["--set-tag=LOOPLENGTH=20000", "--set-tag=LOOPEND=30000"] {
        sandbox.sh(&format!("metaflac --remove-all-tags --set-tag=LOOPSTART=10000 {tags} a.flac"));
        assert_same(
            &sandbox.render("a.flac --loop 3"),
            &[&a[..30_000], &a[10_000..30_000], &a[10_000..]].concat(),
        );
    }
    sandbox.wav("flat.wav", &steady(0.5, 1000));
    let ramp = |at: usize| [0.5 * (at as f32 / 100.0).min((999 - at) as f32 / 200.0).min(1.0); 2];
    assert_within(
        &sandbox.render("flat.wav --fade-in 100f --fade-out 200f"),
        &(0..1000).map(ramp).collect::<Sound>(),
        1e-6,
    );
    sandbox.fails("segue a.flac --start 9 -o out.wav", 1, &["a.flac", "past its end"]);
}

#[test]
fn a_crossfade_keeps_its_power_between_any_rates_and_lengths() {
    let sandbox = Sandbox::new();
    sandbox.wav("left.wav", &vec![[0.5, 0.0]; 200_000]);
    sandbox.wav_at("right.wav", &vec![[0.0, 0.5]; 100_000], 22_050);
    sandbox.wav("short.wav", &vec![[0.0, 0.5]; 1000]);
    let power = |frame: &Frame| frame[0].powi(2) + frame[1].powi(2);
    for (line, frames) in [
        ("segue left.wav right.wav --crossfade 3s", 400_000 - 132_300),
        ("cat left.wav | segue --raw s16le:44100:2 - --start 11f --crossfade 3s", 200_000),
        ("cat left.wav | segue - right.wav --crossfade 3s", 400_000 - 132_300),
        ("segue left.wav short.wav left.wav --crossfade 1s", 400_000),
    ] {
        sandbox.sh(&format!("{line} -o out.wav"));
        let out = sandbox.output();
        assert_eq!(out.len(), frames, "{line}");
        assert!(out[..frames - 500].iter().all(|frame| (power(frame) - 0.25).abs() < 0.003), "{line}");
    }
    sandbox.fails("segue left.wav --crossfade 31s -o out.wav", 1, &["limit of 30 s"]);
}

#[test]
fn bad_sources_are_named_once_with_their_cause_and_the_rest_play() {
    let (sandbox, a) = (Sandbox::new(), noise(3000, 1));
    sandbox.wav("a.wav", &a);
    sandbox.wav("silent.wav", &[]);
    sandbox.write("empty.ogg", "");
    sandbox.write("notes.mp3", "not audio\n".repeat(500));
    let causes = ["gone.ogg: No such file", "empty.ogg: ", "notes.mp3: ", "silent.wav: it holds no audio"];
    let said = sandbox.fails(
        "segue a.wav gone.ogg empty.ogg a.wav notes.mp3 silent.wav --repeat all --duration 12000f -o out.wav",
        1,
        &causes,
    );
    assert_eq!(said.lines().count(), 4, "{said}");
    assert_same(&sandbox.output(), &a.repeat(4));
    for output in ["", "-o out.wav --rate 8000"] {
        sandbox.fails(
            &format!("segue empty.ogg silent.wav --repeat all {output}"),
            1,
            &["empty.ogg", "silent.wav"],
        );
    }
    assert_same(&sandbox.output(), &a.repeat(4));
}

#[test]
fn a_source_is_never_overwritten() {
    let (sandbox, a) = (Sandbox::new(), noise(3000, 1));
    sandbox.wav("album/a.wav", &a);
    sandbox.write("s.segue", "fx album/a.wav");
    sandbox.sh("ln album/a.wav hard.wav; ln -s album/a.wav soft.wav; echo album/a.wav >list.m3u");
    // These are known to be playlists only once they are opened.
    sandbox.write("list.txt", "#EXTM3U\nalbum/a.wav");
    sandbox.write("late.segue", "play first.wav list.txt");
    sandbox.wav("first.wav", &noise(200_000, 2));
    for line in [
        "segue album -o hard.wav",
        "segue list.m3u -o soft.wav",
        "segue list.m3u -o list.m3u",
        "segue - -o hard.wav <album/a.wav",
        "segue hard.wav -o - >>hard.wav",
        "segue run s.segue -o album/a.wav",
        "segue run s.segue -o s.segue",
        "segue run - -o album/a.wav <s.segue",
        "segue list.txt -o hard.wav",
        "segue first.wav list.txt -o soft.wav",
        "segue - --rate 8000 -o album/a.wav <list.txt",
        "segue run late.segue -o album/a.wav",
    ] {
        sandbox.fails(line, 2, &["overwrite"]);
    }
    assert_same(&sandbox.render("list.m3u"), &a);
}

#[test]
fn a_render_does_not_read_the_file_that_it_is_writing() {
    let (sandbox, a) = (Sandbox::new(), noise(200_000, 1));
    sandbox.wav("a.wav", &a);
    sandbox.write("s.segue", "play ./\nplay ./");
    assert_same(&sandbox.render("run s.segue --rate 44100 --duration 1m"), &a.repeat(2));
    let piped =
        "rm out.wav; printf 'play a.wav\\nplay out.wav' | segue run - --rate 44100 --duration 1m -o out.wav";
    sandbox.fails(piped, 1, &["out.wav: it is the file that -o is writing"]);
    assert_same(&sandbox.output(), &a);
}

#[test]
fn a_piped_list_may_have_any_line_ends() {
    let (sandbox, a) = (Sandbox::new(), noise(300, 1));
    sandbox.wav("a b.wav", &a);
    sandbox.wav("new\nline.wav", &a);
    for list in [
        "a b.wav\na b.wav",
        "\u{feff}a b.wav\r\n\r\na b.wav\r\n",
        "a b.wav\ra b.wav\r",
        "new\nline.wav\0a b.wav\0",
    ] {
        sandbox.write("list", list);
        assert_same(&sandbox.render("<list"), &a.repeat(2));
    }
    sandbox.fails("segue <'a b.wav'", 2, &["segue -"]);
}

#[test]
fn a_closed_pipe_is_quiet_and_piped_output_is_plain() {
    let sandbox = Sandbox::new();
    sandbox.wav("a\x1b[2J.wav", &noise(3000, 1));
    assert_eq!(
        sandbox.fails(
            "segue a*.wav --loop 999 -o - | head -c 9 >/dev/null; segue completions zsh | true",
            0,
            &[]
        ),
        ""
    );
    assert_eq!(sandbox.sh("segue a*.wav 2>&1"), "1. a\\u{1b}[2J.wav\n");
    assert_eq!(sandbox.sh("segue a*.wav --quiet 2>&1"), "");
}

#[test]
fn the_sample_album_is_small_and_joins_in_the_middle_of_notes() {
    let sandbox = Sandbox::new();
    let files: Vec<_> = std::fs::read_dir(format!("{PROJECT}/samples/album")).unwrap().flatten().collect();
    assert!(files.iter().map(|file| file.metadata().unwrap().len()).sum::<u64>() < 1_000_000);
    let (whole, mut join) = (sandbox.render(&format!("'{PROJECT}/samples/album'")), 0);
    for track in
        &sandbox.json(&format!("segue info --json '{PROJECT}/samples/album'")).as_array().unwrap()[..2]
    {
        join += (track["duration"].as_f64().unwrap() * f64::from(RATE)).round() as usize;
        assert!(rms(&whole[join - 200..join], 0) > 0.05 && rms(&whole[join..join + 200], 0) > 0.05);
        assert!(largest_step(&whole[join - 2..join + 2]) <= largest_step(&whole[join - 4000..join - 2]));
    }
}

#[test]
fn a_sample_format_that_the_file_cannot_hold_is_warned_of() {
    let (sandbox, sound) = (Sandbox::new(), noise(3000, 1));
    sandbox.wav("a.wav", &sound);
    assert!(sandbox.sh("segue a.wav -o b.flac --sample-format f32 2>&1").contains("will be s24"));
    assert_same(&sandbox.render("b.flac"), &sound);
    assert!(sandbox.sh("segue a.wav -o b.mp3 --sample-format s16 2>&1").contains("for WAV and FLAC"));
}
