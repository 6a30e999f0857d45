//! Streamed effects, groups, ranges, scenes, GO cues and a script's keys.

use serde_json::{Value, json};

use crate::support::*;

const SECOND: usize = RATE as usize;

fn onsets(sound: &[Frame]) -> Vec<usize> {
    Vec::from_iter(
        (0..sound.len()).filter(|&at| sound[at] != [0.0; 2] && (at == 0 || sound[at - 1] == [0.0; 2])),
    )
}

#[test]
fn a_streamed_effect_gives_the_samples_of_a_loaded_one_whatever_is_done_to_it() {
    let sandbox = Sandbox::new();
    sandbox.encode("same.flac", &noise(130_003, 1), RATE);
    sandbox.encode("other.flac", &noise(150_001, 2), 48_000);
    for lines in [
        "fx SOUND --loop 3 --pan 0.3 --volume 80 --start 1000f",
        "fx SOUND --start 2.5 --pitch 1.37 --loop 2 --fade 1s",
        "fx SOUND --id a --loop 9\nwait 4\nfx set a --pitch 12 --fade 1s\nwait 1.2\nfx pause a\nwait 0.1\nfx resume a",
        "fx SOUND --id a --loop 2\nwait 3.5\nfx seek a 1 --fade 0.2\nwait 0.1\nfx SOUND --id a --retrigger queue",
    ] {
        for sound in ["same.flac", "other.flac"] {
            let [streamed, loaded] = [" --stream", ""]
                .map(|flag| sandbox.script(&lines.replace("SOUND", &format!("{sound}{flag}"))));
            assert_within(&streamed, &loaded, if sound == "same.flac" { 0.0 } else { 1e-6 });
        }
    }
}

#[test]
fn a_long_file_is_streamed_by_itself_and_is_whole_on_a_device_through_any_commands() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    sandbox.wav("a.wav", &noise(5 * SECOND, 1));
    let rendered = sandbox.script("fx a.wav --pitch 2.5");
    sandbox.sh("segue fx a.wav --pitch 2.5 --stream");
    while sandbox.json("segue volume 100 --fade 0; segue status --json")["voices"] == 1 {}
    assert_same(trimmed(&pulse.heard(&sandbox)), trimmed(&rendered));

    sandbox.wav_at("long.wav", &tone(100.0, 400_000, 1000), 1000);
    sandbox.sh("segue fx long.wav --loop forever --id rain --group weather; segue fx pause rain; segue fx seek rain 350");
    until("it has moved", || sandbox.json("segue fx list --json")["voices"][0]["position"] == 350.0);
    let listed = sandbox.json("segue fx list --json");
    assert_eq!(
        json!([listed["voices"][0]["duration"], listed["voices"][0]["group"], listed["loaded"]]),
        json!([400.0, "weather", []])
    );
    sandbox.fails("for it in $(seq 32); do segue fx long.wav; done", 1, &["limit of 32 streamed"]);
}

#[test]
fn piped_speech_sounds_while_its_pipe_is_open_and_its_command_ends_with_the_pipe() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let speech = noise(40_000, 1);
    sandbox.write("speech.raw", pcm(speech.as_flattened()));
    let _player = sandbox.serve("");
    let mut events = sandbox.events();
    let pipe =
        "{ head -c 80000 speech.raw; until test -e go; do sleep 0.1; done; tail -c +80001 speech.raw; }";
    let mut speaker = sandbox.start(&format!("bash -c '{pipe} | segue fx - --stream --raw s16le:44100:2'"));
    events.names_until("fx_started");
    sandbox.sh("segue wait 1s; touch go");
    assert_eq!(speaker.exit_code(), Some(0));
    assert_eq!(events.names_until("fx_finished"), ["fx_finished"]);
    let heard = pulse.heard(&sandbox);
    let heard = trimmed(&heard);
    assert_same(&heard[..19_000], &speech[..19_000]);
    assert_same(&heard[heard.len() - 19_000..], &speech[21_000..]);
    sandbox.fails("segue fx - --stream --loop 2 --raw u8:8000:1 </dev/zero", 1, &["a pipe", "loop"]);
}

#[test]
fn groups_are_ducked_turned_down_paused_and_stopped_as_one() {
    let sandbox = Sandbox::new();
    sandbox.wav("music.wav", &on_side(0, &steady(0.5, 8 * SECOND)));
    sandbox.wav("rain.wav", &on_side(1, &steady(0.25, 100)));
    sandbox.wav("voice.wav", &steady(0.0, SECOND / 2));
    let steps = [
        ("fx rain.wav --loop forever --group weather", [0.5, 0.25]),
        ("fx voice.wav --duck 50 --duck-group weather", [0.5, 0.031_25]),
        ("fx voice.wav --duck 50 --duck-group music,weather --group weather", [0.0625, 0.031_25]),
        ("fx volume 50 --group weather\nfx rain.wav --loop forever --group weather", [0.5, 0.0625]),
        ("fx pause --group weather\nfx rain.wav --loop forever --retrigger toggle --id own", [0.5, 0.25]),
        ("fx resume --group weather\nfx rain.wav --retrigger toggle --id own", [0.5, 0.0625]),
        ("fx stop --group weather\nfx stop nothing --optional", [0.5, 0.0]),
    ];
    let got = sandbox.script(&format!(
        "add music.wav\n{}",
        steps.map(|(lines, _)| format!("{lines}\nwait 1s\n")).concat()
    ));
    assert_same(
        &Vec::from_iter((0..7).map(|step| got[step * SECOND + SECOND / 3])),
        &steps.map(|(_, levels)| levels),
    );
}

#[test]
fn optional_is_silent_with_no_player_device_or_id_but_not_about_a_bad_file() {
    let sandbox = Sandbox::new();
    let quiet = "segue fx stop a --optional; SEGUE_DEVICE= segue fx ding --optional; segue fx ding; segue fx stop a --optional";
    assert_eq!(sandbox.fails(quiet, 0, &[]), "");
    sandbox.fails("segue fx missing.wav --optional", 1, &["missing.wav"]);
    sandbox.wav("empty.wav", &[]);
    sandbox.fails("segue fx empty.wav --optional --stream", 1, &["empty.wav", "no audio"]);
}

#[test]
fn a_range_is_drawn_afresh_each_time_and_follows_the_seed() {
    let sandbox = Sandbox::new();
    sandbox.wav("tick.wav", &steady(0.5, 50));
    sandbox.write("part.segue", "fx tick.wav --volume 50..100 --pan -1..0\nwait 100ms..300ms");
    for text in [
        "every 100ms..300ms fx tick.wav --volume 50..100 --pan -1..0\nwait 8s",
        "include part.segue --loop 40",
    ] {
        sandbox.write("s.segue", text);
        let [one, again, other] =
            [1, 1, 2].map(|seed| sandbox.render(&format!("run s.segue --rate {RATE} --seed {seed}")));
        assert!(one == again && one != other);
        let gaps = Vec::from_iter(onsets(&one).windows(2).map(|pair| pair[1] - pair[0]));
        let (least, most) = (*gaps.iter().min().unwrap(), *gaps.iter().max().unwrap());
        assert!((4410..6000).contains(&least) && (11_000..=13_230).contains(&most), "{gaps:?}");
        let levels = Vec::from_iter(onsets(&one).into_iter().map(|at| one[at]));
        assert!(levels.iter().all(|[left, right]| (0.0625..=0.5).contains(left) && right <= left));
        assert!(levels.windows(2).all(|pair| pair[0] != pair[1]));
    }
    sandbox.fails("segue fx ding --pitch 2..1", 2, &["lower value"]);
}

#[test]
fn a_scene_is_checked_whole_and_holds_the_shell_until_its_last_line() {
    let sandbox = crate::control::long_tracks();
    sandbox.wav("scenes/short.wav", &noise(9000, 1));
    sandbox.sh("segue add a.wav");
    for line in [
        "fx missing.wav",
        "every 1s next",
        "at 1 next",
        "clock 7:00 next",
        "key a next",
        "wait go",
        "include late.segue",
    ] {
        sandbox.write("scenes/late.segue", "\nat 5 next");
        sandbox.write("scenes/bad.segue", format!("pause\n{line}"));
        sandbox.fails("segue include scenes/bad.segue", 2, &[".segue:2"]);
    }
    assert_eq!(sandbox.status()["state"], "playing");
    sandbox.write("scenes/inner.segue", "volume -10\nwait 50ms");
    sandbox.write(
        "scenes/storm.segue",
        "fx short.wav --loop forever\r\ninclude inner.segue --loop 3\r\nplay --replace short.wav",
    );
    let status = sandbox.json("segue include scenes/storm.segue; segue status --json");
    assert_eq!(json!([status["state"], status["volume"], status["voices"]]), json!(["stopped", 70.0, 1]));
}

const PLAY: &str = "volume 50 --fade 9s\nfx 1.wav --id rain\nwait go 'Act 1'\nplay 1.wav --repeat off\n\
                    wait go 'Act 2'\nfx stop rain\nplay 2.wav";

#[test]
fn a_cue_waits_for_go_and_a_rehearsal_starts_at_one() {
    let (sandbox, second) = (Sandbox::new(), noise(7000, 2));
    sandbox.wav("1.wav", &noise(9000, 1));
    sandbox.wav("2.wav", &second);
    assert!(sandbox.script(PLAY).len() >= 16_000);
    assert_same(
        &sandbox.render(&format!("run s.segue --from 'Act 2' --rate {RATE}")),
        &scaled(&second, 0.125),
    );
    sandbox.fails("segue run s.segue --from 'Act 3'", 2, &["Act 3", "did you mean"]);
    sandbox.write("seeks.segue", "add 1.wav\nwait go A\nseek 10f\nplay 2.wav");
    assert_same(&sandbox.render(&format!("run seeks.segue --from A --rate {RATE}")), &second);

    let mut show = sandbox.start("segue run s.segue --name show");
    let waiting = || {
        serde_json::from_str::<Value>(&sandbox.try_sh("segue status --json --name show").out)
            .unwrap_or_default()
    };
    for (label, go) in [("Act 1", "segue go --name show"), ("Act 2", "segue go")] {
        until(label, || waiting()["waiting_for"] == label);
        sandbox.sh("segue wait 300ms --name show");
        assert_eq!(waiting()["waiting_for"], label);
        sandbox.sh(go);
    }
    assert_eq!(show.exit_code(), Some(0));
    sandbox.fails("segue fx ding; segue go", 1, &["no cue is waiting"]);
}

#[test]
fn the_display_shows_the_cue_the_agenda_and_the_keys_and_they_work() {
    let sandbox = Sandbox::new();
    let terminal = crate::terminal::with_songs(&sandbox);
    sandbox.write("scene.segue", "add a.wav\nvolume 30");
    sandbox.write(
        "s.segue",
        "key q include scene.segue\nkey É volume 60\nevery 10m fx ding\nwait go Finale\nquit",
    );
    terminal.enter("segue run s.segue");
    for text in ["Waiting for Finale", "10:00  fx ding", "[q] include scene.segue · [É] volume 60"] {
        terminal.shows(text);
    }
    terminal.keys("q");
    terminal.shows("playing 1/1 · volume 30%");
    terminal.keys("É");
    terminal.shows("volume 60%");
    terminal.keys("Enter");
    assert_eq!(terminal.assert_restored(), "0");
}

#[test]
fn a_cue_may_include_a_file_that_does_not_wait_and_an_id_must_be_started_somewhere() {
    let (sandbox, hit) = (Sandbox::new(), noise(100, 1));
    sandbox.wav("hit.wav", &hit);
    sandbox.write("both.segue", "fx hit.wav --id hit\nfx hit.wav");
    let twice = scaled(&hit, 2.0);
    let got =
        sandbox.script("at 500f include both.segue\nevery 1000f include both.segue\nwait 1500f\nwait fx hit");
    assert_same(&got, &mixed(1500, &[(500, &twice), (1000, &twice)]));
    sandbox.write("waits.segue", "fx hit.wav --wait");
    for (text, cause) in [
        ("at 1 include waits.segue", "does not wait"),
        ("wait fx hti\ninclude both.segue", "`hti`"),
        ("key ab next", "one character"),
    ] {
        sandbox.write("s.segue", text);
        sandbox.fails("segue run s.segue -o out.wav", 2, &["s.segue:1", cause]);
    }
}

#[test]
fn a_slow_line_does_not_interrupt_the_sound_from_a_file_or_from_a_pipe() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let bed = noise(4 * SECOND, 1);
    sandbox.wav("bed.wav", &bed);
    sandbox.write("big.m3u", "bed.wav\n".repeat(200_000));
    sandbox.write(
        "s.segue",
        "add bed.wav\nstop --after track\nwait 300ms\nadd big.m3u\nstatus --format {queue_length}",
    );
    let piped = "{ head -n2 s.segue; sleep 0.5; tail -n2 s.segue; } | segue run -";
    assert_eq!(sandbox.sh(&format!("segue run s.segue; {piped}")), "200001\n200001\n");
    let heard = pulse.heard(&sandbox);
    let heard = trimmed(&heard);
    assert_same(&heard[..bed.len()], &bed);
    assert_same(&heard[heard.len() - bed.len()..], &bed);
}

#[test]
fn the_samples_of_shows_run_as_they_are() {
    let sandbox = Sandbox::new();
    for name in ["game-night", "play"] {
        let got = sandbox.render(&format!("run '{PROJECT}/samples/{name}.segue'"));
        assert!(got.len() > 4 * 48_000 && rms(&got, 0) > 0.005, "{name}");
    }
    sandbox.sh(&format!(
        "cd '{PROJECT}/samples'; segue include parts/tavern.segue; segue include parts/storm.segue"
    ));
    assert_eq!((sandbox.queue().len(), &sandbox.status()["volume"]), (3, &json!(40.0)));
}
