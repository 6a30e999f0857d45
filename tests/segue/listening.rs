//! Speed, chapters, bookmarks, loudness, the equaliser and encoded output.

use std::f64::consts::TAU;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::*;

const SECOND: usize = RATE as usize;
const BOOKMARKS: &str = ".local/share/segue/bookmarks.json";

/// By the zero crossings.
fn hertz(sound: &[Frame], rate: u32) -> f64 {
    let rises = sound.windows(2).filter(|pair| pair[0][0] < 0.0 && pair[1][0] >= 0.0).count();
    rises as f64 * f64::from(rate) / sound.len() as f64
}

fn decibels(sound: &[Frame]) -> f32 {
    20.0 * peak(sound).log10()
}

fn decoded(sandbox: &Sandbox, input: &str, filters: &str) -> Sound {
    sandbox.sh(&format!("ffmpeg -v error -y -i {input} -af {filters} -f f32le decoded.raw"));
    from_floats(&sandbox.read("decoded.raw"))
}

#[test]
fn speed_keeps_the_pitch_and_the_level_across_joins_and_at_1_changes_no_bit() {
    let (sandbox, whole) = (Sandbox::new(), tone(443.0, 4 * SECOND, RATE));
    for (name, part) in ["a.wav", "b.wav", "c.wav"].into_iter().zip(whole.chunks(70_001)) {
        sandbox.wav(name, part);
    }
    for (speed, rate) in [(0.5, RATE), (0.9, 48_000), (1.02, RATE), (1.5, RATE), (2.0, 22_050), (4.0, 96_000)]
    {
        let got = sandbox.render(&format!("a.wav b.wav c.wav --speed {speed} --rate {rate}"));
        let seconds = got.len() as f64 / f64::from(rate);
        assert!((seconds - 4.0 / speed).abs() < 0.05, "{seconds} s at {speed}");
        let inner = &got[200..got.len() - 200];
        assert!((hertz(inner, rate) - 443.0).abs() < 2.0, "at {speed}");
        let steepest = peak(&whole) * (TAU * 443.0 / f64::from(rate)) as f32;
        assert!(largest_step(inner) < 1.01 * steepest, "a click at {speed}");
        assert!(
            inner.chunks_exact(rate as usize / 200).all(|part| peak(part) > 0.99 * peak(&whole)),
            "at {speed}"
        );
    }
    assert_same(&sandbox.render("a.wav b.wav c.wav --speed 1 --eq off --preamp 6dB"), &whole);
    sandbox.fails("segue a.wav --speed 5", 2, &["from 0.5 to 4"]);
}

#[test]
fn at_speed_each_sound_comes_when_it_is_due_and_none_is_lost() {
    let sandbox = Sandbox::new();
    let syllable = [tone(180.0, 6000, RATE), steady(0.0, 16_050)].concat();
    sandbox.wav("a.wav", &syllable.repeat(10));
    for speed in [0.6, 1.5, 2.0] {
        let got = sandbox.render(&format!("a.wav --speed {speed}"));
        let loud = Vec::from_iter((0..got.len()).filter(|&at| got[at][0].abs() > 0.05));
        let onsets = Vec::from_iter(loud.chunk_by(|one, other| other - one < 3000).map(|run| run[0] as f64));
        assert_eq!(onsets.len(), 10);
        assert!((0..10).all(|at| (onsets[at] - 22_050.0 * at as f64 / speed).abs() < 1500.0), "{onsets:?}");
    }
}

#[test]
fn speed_and_the_equaliser_change_without_a_click_and_a_device_gets_the_same_samples() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let sound = tone(300.0, 2 * SECOND, RATE);
    sandbox.wav("a.wav", &sound);
    let rendered = sandbox.script(
        "add a.wav a.wav --crossfade 100ms\nwait 0.3s\nset speed 3\nset eq 300Hz:-12dB\nwait 10ms\nset eq 80Hz:+6dB\n\
         wait 0.3s\nset speed 0.5\nwait 0.4s\nset eq off\nset speed 2.5",
    );
    assert!(largest_step(&rendered[..rendered.len() - 1]) < 1.5 * largest_step(&sound));
    assert!(largest_step(&rendered[..SECOND]) < 1.1 * largest_step(&sound));
    sandbox.sh("segue run s.segue");
    let heard = pulse.heard(&sandbox);
    assert_same(trimmed(&heard), trimmed(&rendered));
}

#[test]
fn a_live_player_at_speed_sounds_as_a_render_does_and_keeps_the_tracks_own_time() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    sandbox.wav("a.wav", &noise(10 * SECOND, 1));
    let rendered = sandbox.render("a.wav --speed 4");
    sandbox.sh("segue add a.wav --speed 4");
    // Each of these has the mixer go back over its splices.
    while sandbox.json("segue volume 100 --fade 0; segue status --json")["state"] == "playing" {}
    assert_same(trimmed(&pulse.heard(&sandbox)), trimmed(&rendered));

    sandbox.write(
        "s.segue",
        "add a.wav\nwait 1s\nset speed 2\nwait 2s\nstatus --format '{position} {duration} {speed}'\nstop",
    );
    assert_eq!(sandbox.sh("segue run s.segue -o out.wav"), "5 10 2\n");
}

/// Twenty seconds of a rising level, with chapters at 0, 4 and 9.
pub fn book(sandbox: &Sandbox, name: &str, options: &str) -> Sound {
    let sound = Vec::from_iter((0..160_000).map(|frame| [(frame / 8 + 1) as f32 / 32_768.0; 2]));
    sandbox.wav_at("book.wav", &sound, 8000);
    let chapter =
        |(title, start, end)| format!("[CHAPTER]\nTIMEBASE=1/1\nSTART={start}\nEND={end}\ntitle={title}\n");
    let chapters = [("Départ", 0, 4), ("T\x1bwo", 4, 9), ("Three", 9, 20)].map(chapter).concat();
    sandbox.write("marks.txt", format!(";FFMETADATA1\n{chapters}"));
    sandbox.sh(&format!("ffmpeg -v error -y -i book.wav -i marks.txt -map_chapters 1 {options} {name}"));
    sound
}

#[test]
fn chapters_are_read_from_every_format() {
    let sandbox = Sandbox::new();
    let listed = |name: &str| {
        let whole = |time: &Value| time.as_f64().unwrap().round();
        let chapters = sandbox.json(&format!("segue chapters {name} --json"));
        Value::from_iter(
            chapters
                .as_array()
                .unwrap()
                .iter()
                .map(|it| json!([it["title"], whole(&it["start"]), whole(&it["end"])])),
        )
    };
    for (name, options) in [
        ("b.m4b", ""),
        ("track.m4b", "-movflags disable_chpl"),
        ("b.mp3", ""),
        ("v3.mp3", "-id3v2_version 3"),
        ("b.opus", ""),
        ("b.mka", "-c:a flac"),
    ] {
        book(&sandbox, name, options);
        assert_eq!(
            listed(name),
            json!([["Départ", 0.0, 4.0], ["T\x1bwo", 4.0, 9.0], ["Three", 9.0, 20.0]]),
            "{name}"
        );
    }
    assert_eq!(
        sandbox.sh("segue chapters b.mka"),
        "  1  0:00  Départ\n  2  0:04  T\\u{1b}wo\n  3  0:09  Three\n"
    );
    sandbox.sh("flac -s -T chapter002=0:12.5 -T CHAPTER001NAME=One -T CHAPTER001=00:00:02.000 book.wav");
    assert_eq!(listed("book.flac"), json!([["One", 2.0, 13.0], [null, 13.0, 20.0]]));
    assert_eq!(listed("book.wav"), json!([]));

    let markers = "OverDrive MediaMarkers=<Markers><Marker><Name>Tom &amp; Huck</Name><Time>0:00.000</Time></Marker>\
                   <Marker><Name>  Two</Name><Time>0:07.000</Time></Marker></Markers>";
    sandbox.sh(&format!("ffmpeg -v error -i book.wav -metadata '{markers}' lent.mp3"));
    assert_eq!(listed("lent.mp3"), json!([["Tom & Huck", 0.0, 7.0], ["Two", 7.0, 20.0]]));
    book(&sandbox, "both.mp3", &format!("-metadata '{markers}'"));
    assert_eq!(listed("both.mp3"), listed("b.mp3"));

    let many = |count| {
        String::from_iter((0..count).map(|at| format!("CHAPTER{at:03}=00:00:{:06.3}\n", f64::from(at) / 1e3)))
    };
    sandbox.write("many.txt", many(1200));
    sandbox.sh("oggenc -Q -o b.ogg book.wav; vorbiscomment -w -c many.txt b.ogg");
    assert_eq!(listed("b.ogg").as_array().unwrap().len(), 1200);
    sandbox.write("many.txt", many(10_001));
    sandbox.sh("metaflac --remove-all-tags --import-tags-from many.txt book.flac");
    sandbox.fails("segue chapters book.flac", 1, &["book.flac", "10,000 chapters"]);
    assert_eq!(sandbox.render("book.flac").len(), 160_000);
}

#[test]
fn a_book_is_steered_by_chapter_to_the_frame() {
    let sandbox = Sandbox::new();
    let sound = book(&sandbox, "b.mka", "-c:a flac");
    let run = |text: &str| {
        sandbox.write("s.segue", text);
        (sandbox.sh("segue run s.segue --rate 8000 -o out.wav"), sandbox.output())
    };
    let steps =
        ["next --chapter", "jump 3 --chapter", "prev --chapter", "prev --chapter", "jump 3 --chapter"];
    let steps =
        steps.map(|step| format!("{step} --fade 0\nwait 10f\nstatus --format {{chapter.index}}\n")).concat();
    let (said, got) =
        run(&format!("add b.mka book.wav\n{steps}next --chapter --fade 0\nwait 10f\nstop --fade 0"));
    assert_eq!(said, "2\n3\n2\n1\n3\n");
    assert_same(&got, &[4, 9, 4, 0, 9, 0].map(|second| &sound[8000 * second..][..10]).concat());

    let (said, got) = run(
        "add b.mka --start 3\npause --after chapter --fade 0\nwait 2s\nstatus --format {position}\nresume --fade 0\nstop --after chapter --fade 0",
    );
    assert_eq!(said, "1\n");
    assert_same(&got, &[&sound[24_000..32_000], &steady(0.0, 8000), &sound[32_000..72_000]].concat());
    let (_, got) = run("add b.mka b.mka --speed 2\nseek 10\nstop --after chapter");
    assert!(got.len().abs_diff(40_000) < 400);
    let (said, got) =
        run("add b.mka --loop 2\nwait 21s\nstatus --format {chapter.index}\nstop --after chapter --fade 0");
    assert_eq!(said, "1\n");
    assert_same(&got, &[&sound[..], &sound[..32_000]].concat());
    sandbox.fails("segue add b.mka --loop 2; segue jump 4 --chapter", 1, &["3 chapters"]);
    assert!(sandbox.sh("segue pause; segue seek 5; segue chapters").contains("> 2"));
}

fn bookmarks(sandbox: &Sandbox) -> Value {
    let file = serde_json::from_str::<Value>(&sandbox.text(BOOKMARKS)).unwrap_or_default();
    let stored = file["bookmarks"].as_object().into_iter().flatten();
    stored.map(|(name, bookmark)| (name.clone(), bookmark["position"].clone())).collect()
}

#[test]
fn bookmarks_survive_a_crash_and_two_players_and_go_once_the_file_has_finished() {
    let sandbox = crate::control::long_tracks();
    let player = sandbox.serve("");
    sandbox.sh(
        "for it in 'a.wav --resume' 'b.wav --resume --name two' 'c.wav --name three'; do segue add $it; done",
    );
    sandbox.sh("at=50; for name in main two three; do segue pause --name $name; segue seek $((at++)) --name $name; done");
    let url = |name| format!("file://{}", sandbox.path(name).display());
    until("both are kept", || bookmarks(&sandbox) == json!({ url("a.wav"): 50.0, url("b.wav"): 51.0 }));
    player.signal(Signal::KILL);
    drop(player);

    sandbox.sh("ln -s a.wav link.wav; segue add link.wav --resume --start 10 --name four");
    assert!((40.0..60.0).contains(&sandbox.position()));
    sandbox.sh("segue seek 189.9 --name four; segue wait queue --name four; segue quit --name four");
    assert_eq!(bookmarks(&sandbox), json!({ url("b.wav"): 51.0 }));
    assert_eq!(sandbox.render("b.wav --resume").len(), 149_000);
    assert_eq!(bookmarks(&sandbox), json!({ url("b.wav"): 51.0 }), "a render moved it");

    sandbox.write(".config/segue/config.toml", "remember = '3m'");
    sandbox.sh("segue add b.wav --name five; segue pause");
    assert!((51.0..70.0).contains(&sandbox.position()));
    for start_over in ["seek 0", "seek 20; segue prev"] {
        assert_eq!(sandbox.sh(&format!("segue {start_over}; segue status --format {{position}}")), "0\n");
    }
}

#[test]
fn a_bookmark_of_each_version_is_followed_and_a_damaged_file_is_never_written_over() {
    let sandbox = Sandbox::new();
    let sound = noise(SECOND, 1);
    sandbox.wav("a.wav", &sound);
    let fixture = include_str!("../fixtures/v3/bookmarks.json");
    for version in [fixture, include_str!("../fixtures/v4/bookmarks.json")] {
        sandbox.write(BOOKMARKS, version.replace("/music/", sandbox.path("").to_str().unwrap()));
        let got = sandbox.render("a.wav --resume --repeat one --duration 1s");
        assert_same(&got[400..], &[&sound[SECOND / 2 + 400..], &sound[..SECOND / 2]].concat());
    }
    for (content, cause) in [(&fixture[..20], "damaged"), (&fixture.replace(": 1,", ": 3,"), "newer")] {
        sandbox.write(BOOKMARKS, content);
        sandbox.fails("segue a.wav --resume --duration 0.1", 1, &["bookmarks.json", cause]);
        assert_eq!(sandbox.text(BOOKMARKS), content);
    }
}

#[test]
fn auto_brings_untagged_tracks_to_one_loudness_and_follows_tags_where_there_are_any() {
    let (sandbox, sound) = (Sandbox::new(), tone(997.0, 2 * SECOND, RATE));
    // This tone's loudness in LUFS is its peak in dB.
    let level = |options: &str| decibels(&sandbox.render(&format!("a.flac --replaygain auto {options}")));
    for gain in [1.0, 0.05] {
        sandbox.encode("a.flac", &scaled(&sound, gain), RATE);
        let told = &sandbox.json("segue info --loudness --json a.flac")[0];
        assert!((told["loudness"].as_f64().unwrap() as f32 - decibels(&scaled(&sound, gain))).abs() < 0.1);
        assert!((told["peak"].as_f64().unwrap() as f32 - peak(&sound) * gain).abs() < 1e-4);
        assert!((level("") + 18.0).abs() < 0.1);
    }
    assert!((level("--preamp -3dB") + 21.0).abs() < 0.1);
    sandbox.sh("sed -i 's/\"lufs\":[^,]*/\"lufs\":-18/' .cache/segue/loudness/*");
    assert_eq!(level(""), decibels(&sandbox.render("a.flac")), "it was measured again");
    sandbox.sh("metaflac --set-tag 'REPLAYGAIN_TRACK_GAIN=-6 dB' a.flac");
    assert!((level("") - decibels(&scaled(&sound, 0.05)) + 6.0).abs() < 0.1);

    let spiked = [scaled(&sound, 0.01), steady(0.5, 1)].concat();
    sandbox.wav("spiked.wav", &spiked);
    assert_within(&sandbox.render("spiked.wav --replaygain auto"), &scaled(&spiked, 2.0), 1e-4);
    sandbox.wav("clip.wav", &sound[..4000]);
    assert_same(&sandbox.render("clip.wav --replaygain auto"), &sound[..4000]);
    assert_eq!(sandbox.json("segue info --loudness --json clip.wav")[0]["loudness"], Value::Null);
}

#[test]
fn a_track_keeps_its_level_through_a_seek_and_the_next_is_measured_before_its_turn() {
    let (sandbox, sound) = (Sandbox::new(), tone(997.0, 2 * SECOND, RATE));
    sandbox.wav("a.wav", &sound);
    let got = sandbox.script("add a.wav a.wav\nwait 0.5\nset replaygain auto\nseek 1\nwait 2\nseek 1.5");
    assert!((decibels(&got[SECOND..][..SECOND / 3]) - decibels(&sound)).abs() < 0.01);
    assert!(
        [2 * SECOND, got.len() - 9000].iter().all(|&at| (decibels(&got[at..][..9000]) + 18.0).abs() < 0.1)
    );

    sandbox.wav_at("long.wav", &tone(100.0, 800_000, 8000), 8000);
    sandbox.wav("b.wav", &sound);
    sandbox.sh("segue add long.wav b.wav --replaygain auto");
    until("the next is measured", || sandbox.json("segue queue --json")[1]["loudness"].is_number());
    assert_eq!(sandbox.status()["index"], 1);
}

#[test]
fn the_equaliser_agrees_with_ffmpeg_and_leaves_effects_alone() {
    let (sandbox, sound) = (Sandbox::new(), scaled(&noise(SECOND, 1), 0.5));
    sandbox.wav("a.wav", &sound);
    let peaks = "equalizer=f=20:t=q:w=1:g=3,equalizer=f=2000:t=q:w=1.4:g=-2";
    assert_within(
        &sandbox.render("a.wav --eq 20Hz:+3dB,2kHz:-2dB:q1.4"),
        &decoded(&sandbox, "a.wav", &format!("aformat=dbl,{peaks}")),
        1e-5,
    );
    let text = "Preamp: -6.5 dB\nFilter 1: ON LSC Fc 105 Hz Gain 5.5 dB Q 0.70\nFilter 2: OFF PK Fc 300 Hz Gain 9 dB Q 1\n\
                Filter 3: ON HSC Fc 10000 Hz Gain -2.5 dB Q 0.70\n";
    let want = decoded(
        &sandbox,
        "a.wav",
        "aformat=dbl,volume=-6.5dB,lowshelf=f=105:t=q:w=0.7:g=5.5,highshelf=f=10000:t=q:w=0.7:g=-2.5",
    );
    for spelling in [
        text.into(),
        format!("\u{feff}# mine\r\n\r\n{}", text.replace('\n', "\r\n")),
        text.to_lowercase().replace('.', ",").replace(' ', "\t"),
    ] {
        sandbox.write("eq.txt", spelling);
        assert_within(&sandbox.render("a.wav --eq eq.txt"), &want, 1e-5);
    }
    assert_same(&sandbox.script("set eq eq.txt\nfx a.wav"), &sandbox.render("a.wav"));
    sandbox.sh("segue add a.wav --eq eq.txt --speed 1.25 --preamp 2dB --repeat all; segue quit; rm eq.txt; segue resume");
    let status = sandbox.status();
    assert_eq!(
        json!([status["eq"][0], status["speed"], status["preamp"]]),
        json!([{"type": "low_shelf", "hz": 105.0, "db": 5.5, "q": 0.7}, 1.25, 2.0])
    );
    assert_eq!(sandbox.json("segue set eq off; segue status --json")["eq"], Value::Null);
}

#[test]
fn a_mistake_in_an_equalisers_file_is_named_with_its_line() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(100, 1));
    for (text, parts) in [
        ("\nFilter 1: ON PK Fc 100 Hz Gain x dB Q 1".into(), ["eq.txt:2", "`x`"]),
        ("Filter: ON PK Fc 100 Hz Gain 1 dB".into(), ["eq.txt:1", "no Q"]),
        ("Filter: ON PK Fc 30000 Hz Gain 1 dB Q 1".into(), ["eq.txt:1", "44100 Hz"]),
        ("Filter: ON PK Fc 1,200 Hz Gain 1 dB Q 1".into(), ["eq.txt:1", "ambiguous"]),
        ("GraphicEQ: 20 -1; 21 -2".into(), ["eq.txt:1", "parametric"]),
        ("Filter: ON PK Fc 100 Hz Gain 1 dB Q 1\n".repeat(33), ["eq.txt:33", "32 bands"]),
        (String::new(), ["eq.txt", "no `Filter`"]),
    ] {
        sandbox.write("eq.txt", text);
        sandbox.fails("segue a.wav --eq eq.txt -o out.wav", 1, &parts);
    }
    assert!(!sandbox.path("out.wav").exists());
    sandbox.fails("segue set eq 100Hz:loud", 2, &["100Hz:+3dB"]);
}

#[test]
fn the_name_of_the_output_picks_its_format_and_no_frame_is_added() {
    let (sandbox, sound) = (Sandbox::new(), noise(100_003, 1));
    sandbox.wav_at("a.wav", &sound, 48_000);
    for (name, codec) in [("m.opus", "opus"), ("m.ogg", "vorbis"), ("m.MP3", "mp3"), ("m.m4a", "aac")] {
        sandbox.sh(&format!("segue a.wav -o {name} --bitrate 256k"));
        assert_eq!(sandbox.json(&format!("segue info --json {name}"))[0]["codec"], codec);
        assert_alike(&sandbox.render(name), &sound);
    }
    for (options, bits) in [("", "24\n"), ("--sample-format s16", "16\n")] {
        assert_eq!(
            sandbox.sh(&format!(
                "PATH= {SEGUE} a.wav -o m.flac {options}; flac -st m.flac; metaflac --show-bps m.flac"
            )),
            bits
        );
        assert_same(&decoded(&sandbox, "m.flac", "anull"), &sound);
    }
    sandbox.fails("segue a.wav -o m.flac --bitrate 128k", 2, &["--bitrate"]);
}

#[test]
fn an_encoder_that_is_missing_fails_or_is_interrupted_leaves_the_folder_as_it_was() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(SECOND, 1));
    sandbox.sh("mkdir out bin; echo old | tee out/old.mp3 >out/old.flac");
    let is_untouched = || assert_eq!(sandbox.sh("ls -A out; cat out/*"), "old.flac\nold.mp3\nold\nold\n");
    sandbox.fails(&format!("PATH= {SEGUE} a.wav -o out/new.ogg"), 1, &["new.ogg", "ffmpeg", "not installed"]);
    sandbox.fails(
        "segue a.wav -o out/new.ogg --bitrate 6k",
        1,
        &["new.ogg", "--bitrate 6k", "ffmpeg failed"],
    );
    sandbox.fails("segue a.wav -o out/new.mp3 --bitrate 512k", 1, &["new.mp3", "320k"]);
    sandbox.write(
        "bin/ffmpeg",
        "#!/bin/sh\nhead -c 99999 | wc -c | grep -q 99999 && echo 'disk on fire' >&2\nexit 0",
    );
    sandbox.fails("chmod +x bin/ffmpeg; PATH=bin:$PATH segue a.wav -o out/old.mp3", 1, &["disk on fire"]);
    is_untouched();
    for name in ["old.mp3", "old.flac", "new.m4a"] {
        let mut render = sandbox.start(&format!("segue a.wav --repeat all --duration 10h -o out/{name}"));
        until("it writes", || !sandbox.sh("find out -name '*.partial' -size +20k").is_empty());
        render.signal(Signal::INT);
        assert_eq!(render.exit_code(), Some(130));
        is_untouched();
    }
}
