//! Effects: their samples through scripts, and their bookkeeping through a running player.

use crate::support::*;

const SECOND: usize = RATE as usize;

fn stage() -> (Sandbox, Sound) {
    let (sandbox, hit) = (Sandbox::new(), noise(3001, 3));
    sandbox.wav("hit.wav", &hit);
    sandbox.wav("flat.wav", &steady(0.25, 44_100));
    (sandbox, hit)
}

#[test]
fn volume_pan_start_and_loops() {
    let (sandbox, hit) = stage();
    assert_same(&sandbox.script("fx hit.wav --pan 0 --pitch 1"), &hit);
    assert_same(&sandbox.script("fx volume 50\nfx hit.wav --volume 200"), &hit);
    assert_same(
        &sandbox.script("fx hit.wav --pan -1"),
        &hit.iter().map(|frame| [frame[0], 0.0]).collect::<Sound>(),
    );
    assert_same(&sandbox.script("fx hit.wav --start 1000f --loop 3"), &hit.repeat(3)[1000..]);
}

#[test]
fn a_pitched_voice_is_clean_also_across_its_loop_seam() {
    let sandbox = Sandbox::new();
    sandbox.wav("t.wav", &tone(4410.0, 1000, RATE));
    for ratio in [0.25, 0.7, 1.5, 3.9] {
        let out = sandbox.script(&format!("fx t.wav --loop 50 --pitch {ratio}"));
        assert!((out.len() as f64 - 50_000.0 / ratio).abs() <= 1.0);
        assert!(impurity(&out[1000..11_000], 4410.0 * f64::from(ratio as f32), RATE) < -70.0, "at {ratio}");
    }
    let past_nyquist = sandbox.script("fx t.wav --loop 50 --pitch 6");
    assert!(peak(&past_nyquist[500..7000]) < 0.5 * 10f32.powf(-3.5));
}

#[test]
fn voices_are_steered_in_the_order_given() {
    let (sandbox, hit) = stage();
    let out = sandbox.script(
        "fx hit.wav --id h\nwait 100f\nfx pause h --fade 0\nwait 5f\nfx seek h 2000f --fade 0\nfx resume h --fade 0\n\
         wait 50f\nfx set h --volume 50 --fade 0\nwait 20f\nfx stop h --fade 0\nfx stop h",
    );
    assert_same(
        &out,
        &[&hit[..100], &steady(0.0, 5), &hit[2000..2050], &scaled(&hit[2050..2070], 0.125)].concat(),
    );
}

#[test]
fn retrigger_and_cooldown() {
    let (sandbox, hit) = stage();
    let twice = |options: &str| sandbox.script(&format!("fx hit.wav\nwait 1000f\nfx hit.wav {options}"));
    assert_same(&twice("--cooldown 1000f"), &mixed(4001, &[(0, &hit), (1000, &hit)]));
    assert_same(&twice("--cooldown 1001f"), &hit);
    assert_same(&twice("--retrigger skip"), &hit);
    assert_same(&twice("--retrigger skip --id other"), &twice(""));
    assert_same(&twice("--retrigger queue"), &hit.repeat(2));
    assert_same(&twice("--retrigger restart")[1441..], &hit[441..]);
}

#[test]
fn the_deepest_duck_wins_and_the_music_returns_after_the_last() {
    let (sandbox, _) = stage();
    sandbox.wav("quiet.wav", &steady(0.0, 22_050));
    let out = sandbox.script("add flat.wav --loop 3\nfx quiet.wav --duck -20dB --loop 2\nat 10000f fx quiet.wav --duck -40dB --start 10000f");
    for (frame, level) in [(2205, 0.025), (12_205, 0.0025), (22_000, 0.0025), (44_000, 0.025), (66_150, 0.25)]
    {
        assert!((out[frame][0] - level).abs() < 1e-6, "at {frame}: {:?}", out[frame]);
    }
    assert!(largest_step(&out) < 0.001);
}

#[test]
fn a_place_in_the_world_moves_with_the_listener_and_a_relative_one_does_not() {
    let (sandbox, _) = stage();
    let heard = |listener: &str, place: &str| {
        sandbox.script(&format!("listener {listener}\nfx flat.wav --xyz {place}"))[100]
            .map(|side| (side * 4000.0).round())
    };
    assert_eq!(heard("", "0,0,-0.5"), [1000.0, 1000.0]);
    assert_eq!(heard("", "0,4,0"), [250.0, 250.0]);
    assert_eq!(heard("", "2,0,0"), [0.0, 500.0]);
    for listener in ["--xyz 4,0,0", "--facing 0,0,1"] {
        assert_eq!(heard(listener, "2,0,0"), [500.0, 0.0]);
        assert_eq!(heard(listener, "2,0,0 --relative"), [0.0, 500.0]);
    }
    let glide =
        sandbox.script("fx flat.wav --id car --xyz -5,0,0\nwait 1f\nfx set car --xyz 5,0,0 --fade 40000f");
    assert!(largest_step(&glide) < 0.001 && glide[20_001] == [0.25; 2] && glide[44_000][0] < 1e-6);
}

#[test]
fn the_oldest_voice_that_does_not_loop_makes_room() {
    let sandbox = Sandbox::new();
    (0..4).for_each(|number| sandbox.wav(format!("{number}.wav"), &steady(0.0625 * 2f32.powi(number), 5000)));
    sandbox.write("s.segue", "fx 0.wav --loop 2\nfx 1.wav\nfx 2.wav\nwait 10f\nfx 3.wav");
    assert_eq!(sandbox.render("run s.segue --rate 44100 --voices 3")[1000], [0.0625 + 0.25 + 0.5; 2]);
}

#[test]
fn a_folder_never_gives_the_same_sound_twice_running() {
    let sandbox = Sandbox::new();
    (1..=3u8)
        .for_each(|number| sandbox.wav(format!("steps/{number}.wav"), &steady(f32::from(number) / 8.0, 1)));
    let out = sandbox.script(&"fx steps/ --wait\n".repeat(60));
    assert!(out.len() == 60 && out.windows(2).all(|pair| pair[0] != pair[1]));
    assert!([0.125, 0.25, 0.375].iter().all(|&level| out.contains(&[level; 2])));
}

#[test]
fn names_are_the_users_then_built_in_then_the_themes() {
    let (sandbox, hit) = stage();
    for name in ["ding", "success", "error", "click"] {
        assert_same(
            &sandbox.script(&format!("fx {name}")),
            &sandbox.render(&format!("'{PROJECT}/samples/sounds/{name}.wav'")),
        );
    }
    sandbox.wav("share/sounds/freedesktop/stereo/bell.oga", &hit[..10]);
    sandbox.wav("share/sounds/freedesktop/stereo/click.oga", &hit[..20]);
    sandbox.wav(".local/share/segue/sounds/ding.wav", &hit);
    assert_same(&sandbox.script("fx bell"), &hit[..10]);
    assert_same(&sandbox.script("fx ding"), &hit);
    assert!(sandbox.script("fx click").len() > 20);
    sandbox.fails("segue fx bel", 1, &["did you mean `bell`"]);
}

#[test]
fn sounds_are_kept_counted_read_again_and_freed() {
    let (sandbox, hit) = stage();
    let list = || sandbox.json("segue fx list --json");
    sandbox.sh("segue fx load hit.wav; segue fx hit.wav --loop forever --id rain");
    assert_eq!(
        [&list()["loaded"][0]["pinned"], &list()["loaded"][0]["voices"]].map(ToString::to_string),
        ["true", "1"]
    );
    sandbox.wav("hit.wav", &hit.repeat(2));
    let id = sandbox.sh("segue fx hit.wav --loop forever --print-id");
    let duration = |voice: usize| list()["voices"][voice]["duration"].as_f64().unwrap();
    assert!((duration(1) / duration(0) - 2.0).abs() < 0.001);
    sandbox.sh(&format!("segue fx unload hit.wav; segue fx pause {id}"));
    assert_eq!(list()["loaded"], serde_json::json!([]));
    assert_eq!([&list()["voices"][0]["state"], &list()["voices"][1]["state"]], ["playing", "paused"]);
    sandbox.sh("segue fx stop --all; segue wait fx; segue fx stop rain");
    sandbox.fails("segue fx pause rain", 1, &["rain", "over"]);
    sandbox.fails("segue fx stop snow", 1, &["snow"]);
    assert_eq!(sandbox.status()["voices"], 0);
}

#[test]
fn an_id_is_found_in_whichever_player_has_it() {
    let (sandbox, _) = stage();
    sandbox.sh("segue add flat.wav --repeat all; segue fx hit.wav --loop forever --id rain --name garden");
    sandbox.sh("segue fx set rain --pan 1; segue fx stop rain; segue wait fx rain; segue fx stop rain");
    assert_eq!(sandbox.json("segue status --json --name garden")["voices"], 0);
}

#[test]
fn bad_effects_are_refused_and_the_music_never_notices() {
    let (sandbox, _) = stage();
    sandbox.write("bad.wav", "not audio");
    sandbox.wav_at("long.wav", &steady(0.0, 300_001), 1000);
    let _player = sandbox.serve("--voices 1 --rate 8000");
    let mut events = sandbox.events();
    sandbox.sh("segue add flat.wav --loop forever");
    assert_eq!(events.names_until("track_started"), ["track_started"]);
    sandbox.fails("segue fx bad.wav", 1, &["bad.wav"]);
    sandbox.fails("segue fx load long.wav", 1, &["limit of 5 minutes", "--stream"]);
    sandbox.fails("segue fx - --raw u8:8000:1 </dev/zero", 1, &["limit of 5 minutes"]);
    sandbox.fails("segue fx hit.wav --start 9", 1, &["past its end"]);
    for options in ["--pan 1.1", "--pitch 0", "--pitch inf", "--xyz 0,nan,0", "--volume 201"] {
        sandbox.fails(&format!("segue fx ding {options}"), 2, &["from", "to"]);
    }
    sandbox.sh("cat hit.wav | segue fx - --wait; segue fx click --loop forever");
    sandbox.fails("segue fx ding", 1, &["--voices"]);
    assert_eq!(events.names_until("fx_finished"), ["fx_started", "fx_finished"]);
}

#[test]
fn a_cut_effect_has_the_samples_of_a_track() {
    let sandbox = Sandbox::new();
    sandbox.wav("same.wav", &noise(SECOND * 3 / 2, 1));
    sandbox.wav_at("other.wav", &noise(48_001, 2), 32_000);
    sandbox.wav_at("long.wav", &noise(21 * 4000, 3), 4000);
    for options in [
        "--end 0.2",
        "--start 0.3 --end 1.1 --fade-out 0.5",
        "--start 0.3 --end 1.1 --fade-out 1 --loop 3",
        "--start 0.25 --end 30000f --fade-out 9s",
    ] {
        for sound in ["same.wav", "other.wav", "long.wav"] {
            let track = sandbox.script(&format!("play {sound} {options}"));
            for flag in ["", "--stream"] {
                assert_same(&sandbox.script(&format!("fx {sound} {options} {flag}")), &track);
            }
        }
    }
    let options = "--start 1 --fade-out 0.3 --loop 2";
    let track = sandbox.script(&format!("play other.wav {options}"));
    assert_same(&sandbox.script(&format!("fx load other.wav\nfx other.wav {options}")), &track);
    let endless = "same.wav --start 0.1 --end 0.2 --loop forever --fade-out 1\nwait 3\nquit";
    assert_same(
        &sandbox.script(&format!("fx {endless}"))[..3 * SECOND],
        &sandbox.script(&format!("add {endless}"))[..3 * SECOND],
    );
    let timeline = sandbox.sh("segue run s.segue --dry-run");
    assert!(timeline.contains("0:03.000"), "{timeline}");
}

#[test]
fn a_cut_is_pitched_and_sought_as_a_file_that_held_its_samples() {
    let sandbox = Sandbox::new();
    sandbox.wav_at("a.wav", &noise(64_000, 1), 32_000);
    let cut = "a.wav --start 0.5 --end 1.9 --loop 3 --fade-out 1";
    let track = sandbox.script(&format!("play {cut}"));
    let bytes: Vec<u8> = track.as_flattened().iter().flat_map(|sample| sample.to_le_bytes()).collect();
    sandbox.write("cut.raw", bytes);
    for lines in ["--pitch 1.5", "--id a\nwait 0.2\nfx seek a 3.1\nwait 0.3\nfx seek a 0"] {
        let want = sandbox.script(&format!("fx cut.raw --raw f32le:{RATE}:2 {lines}"));
        for flag in ["", "--stream"] {
            assert_same(&sandbox.script(&format!("fx {cut} {flag} {lines}")), &want);
        }
    }
}

#[test]
fn a_piped_sound_can_be_cut_and_a_cut_that_leaves_nothing_is_refused() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    sandbox.wav("a.wav", &noise(SECOND, 1));
    let options = "--start 0.1 --end 0.5 --loop 2 --fade-out 0.1";
    let track = sandbox.script(&format!("play a.wav {options}"));
    sandbox.sh(&format!("cat a.wav | segue fx - {options} --wait"));
    assert_same(trimmed(&pulse.heard(&sandbox)), trimmed(&track));
    for flag in ["", "--stream"] {
        sandbox.fails(&format!("segue fx a.wav --start 0.5 --end 0.5 {flag}"), 2, &["--end", "--start"]);
        sandbox.fails(&format!("segue fx a.wav --start 2 --end 3 {flag}"), 1, &["a.wav", "past its end"]);
    }
}

#[test]
fn a_long_cue_has_the_samples_of_a_loaded_one() {
    let sandbox = Sandbox::new();
    for (sound, rate) in [("a.flac", 8000), ("a.ogg", 11_025), ("a.mp3", 8000), ("a.opus", 8000)] {
        sandbox.encode(sound, &noise(21 * rate as usize + 1, 1), rate);
        for lines in [
            "fx SOUND --id a\nwait 5\nfx stop a",
            "fx SOUND --start 17.5 --pitch 3.3 --loop 2 --id a\nwait 2\nfx seek a 0 --fade 0\nwait 1\nfx seek a 19",
        ] {
            let render = |first_line: &str| {
                sandbox.write("s.segue", format!("{first_line}\n{lines}").replace("SOUND", sound));
                sandbox.render("run s.segue --rate 8000")
            };
            // An Opus decoder only converges after a seek.
            let tolerance = if sound == "a.opus" && lines.contains("seek") { 1e-5 } else { 0.0 };
            assert_within(&render(""), &render("fx load SOUND"), tolerance);
        }
    }
}

#[test]
fn a_long_cue_is_whole_on_a_device_where_its_head_gives_way_to_its_file() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let sound = noise(21 * SECOND, 1);
    sandbox.wav("a.wav", &sound);
    sandbox.sh("segue fx a.wav --start 18 --wait");
    assert_same(trimmed(&pulse.heard(&sandbox)), &sound[18 * SECOND..]);
}

#[test]
fn long_cues_are_not_kept_whole_are_not_limited_and_outlive_their_files() {
    let sandbox = Sandbox::new();
    sandbox.wav_at("0.wav", &noise(60_000, 1), 1000);
    sandbox.sh("for it in $(seq 40); do cp 0.wav $it.wav; done");
    let _player = sandbox.serve("--rate 1000");
    let mut events = sandbox.events();
    let list = || sandbox.json("segue fx list --json");
    sandbox
        .sh("for it in $(seq 40); do segue fx $it.wav --id $it --loop forever && rm $it.wav || exit; done");
    assert_eq!(list()["voices"].as_array().unwrap().len(), 40);
    assert_eq!(list()["loaded"], serde_json::json!([]));
    sandbox.sh("segue fx seek 1 50; segue wait 200ms; segue fx stop 1");
    let names = events.names_until("fx_stopped");
    assert!(names.iter().all(|name| name == "fx_started" || name == "fx_stopped"), "{names:?}");

    sandbox.sh("segue fx stop --all; cp 0.wav many.wav; segue fx load 0.wav; segue fx 0.wav");
    sandbox.sh("for it in $(seq 10); do segue fx many.wav; done");
    let loaded = list()["loaded"].clone();
    assert_eq!([&loaded[0]["voices"], &loaded[1]["voices"]], [1, 2]);
    assert_eq!([&loaded[0]["pinned"], &loaded[1]["pinned"]], [true, false]);
}

#[test]
fn a_long_cue_is_checked_before_the_script_starts_and_plays_up_to_where_it_is_cut_short() {
    let sandbox = Sandbox::new();
    let sound = noise(30 * 8000, 1);
    sandbox.encode("a.flac", &sound, 8000);
    let file = sandbox.read("a.flac");
    sandbox.write("half.flac", &file[..file.len() / 2]);
    sandbox.write("header.flac", &file[..100]);
    sandbox.write("s.segue", "fx click\nwait go\nfx header.flac");
    sandbox.fails("segue run s.segue -o out.wav", 2, &["s.segue:3", "header.flac"]);

    sandbox.write("s.segue", "fx half.flac --loop 2");
    sandbox.fails("segue run s.segue --rate 8000 -o out.wav", 0, &[]);
    let got = sandbox.output();
    assert!((28 * 8000..=30 * 8000).contains(&got.len()));
    assert_same(&got, &sound[..got.len() / 2].repeat(2));
}
