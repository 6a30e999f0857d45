//! Playing into a real PulseAudio server. The binary under test aborts if its audio
//! callback touches the heap.

use std::time::Duration;

use rustix::process::Signal;

use crate::rendering::album;
use crate::support::*;

#[test]
fn an_album_is_heard_bit_for_bit_to_its_last_frame() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    // A live player waits only a moment for its first tracks, and a busy machine opens few in that time.
    let lengths = [&[1; 3][..], &[100_000], &[1; 64], &[20_000]].concat();
    let whole = noise(lengths.iter().sum(), 1);
    sandbox.sh(&format!("segue {}", album(&sandbox, &whole, &lengths, "wav", RATE)));
    assert_same(trimmed(&pulse.heard(&sandbox)), &whole);
}

#[test]
fn alsa_is_as_exact_and_can_be_chosen_beside_a_sound_server() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let whole = noise(60_000, 1);
    let files = album(&sandbox, &whole, &[20_000; 3], "wav", RATE);
    sandbox.write("alsa.conf", "pcm.bridge { type pulse, hint.description Bridge }\n");
    sandbox.fails("segue 0.wav --device bridge", 4, &["`bridge`"]);
    sandbox.fails("segue 0.wav --device alsa:out", 4, &["ALSA has none called `out`"]);
    sandbox.sh(&format!("segue {files} --device alsa:bridge --rate {RATE} --latency 200ms"));
    assert_same(trimmed(&pulse.heard(&sandbox)), &whole);
}

#[test]
fn alsa_waits_for_a_slow_server_and_reports_a_dead_one() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let (whole, address) = (noise(30_000, 1), pulse.slow_address(&sandbox, Duration::from_millis(20)));
    sandbox.wav("a.wav", &whole);
    sandbox.write("alsa.conf", format!("pcm.default {{ type pulse, server \"{address}\" }}\n"));
    let options = format!("--device alsa:default --rate {RATE} --latency 400ms");
    sandbox.sh(&format!("segue a.wav {options}"));
    assert_same(trimmed(&pulse.heard(&sandbox)), &whole);

    let _player = sandbox.serve(&options);
    let mut events = sandbox.events();
    sandbox.sh("segue add a.wav --loop forever; segue wait 300ms");
    pulse.signal(Signal::KILL);
    assert_eq!(events.names_until("device_lost").iter().filter(|name| *name == "track_started").count(), 1);
}

#[test]
fn the_device_plays_what_the_file_holds() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    sandbox.encode("a.ogg", &noise(30_000, 1), 48_000);
    sandbox.encode("b.mp3", &noise(30_000, 2), RATE);
    let script = sandbox.script("add a.ogg b.mp3 --crossfade 200ms\nat 300ms fx ding --pitch 0.8 --xyz 1,0,-2 --duck -6dB\nwait 400ms\nseek 0.2");
    let list = sandbox.render("a.ogg a.ogg b.mp3 --rate 44100 --duration 1.5");
    sandbox.sh("segue run s.segue --latency 200ms");
    let first = pulse.heard(&sandbox);
    assert_same(trimmed(&first), trimmed(&script));
    sandbox.sh("segue a.ogg a.ogg b.mp3 --device out --duration 1.5");
    assert_same(trimmed(&pulse.heard(&sandbox)[first.len()..]), &list);
}

#[test]
fn edits_and_effects_from_the_shell_leave_the_music_exact() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let (whole, hit) = (noise(150_000, 1), scaled(&tone(441.0, 3000, RATE)[1..], 0.5));
    album(&sandbox, &whole, &[110_000, 20_000, 20_000], "wav", RATE);
    sandbox.wav("hit.wav", &hit);
    let _player = sandbox.serve("--latency 400ms");
    sandbox.sh("segue add 0.wav 1.wav; segue wait 200ms; segue fx hit.wav --wait; segue remove 2; segue add 2.wav; segue wait queue");
    let (heard, music) = (pulse.heard(&sandbox), [&whole[..110_000], &whole[130_000..]].concat());
    let beside_the_music = mixed(trimmed(&heard).len(), &[(0, trimmed(&heard)), (0, &scaled(&music, -1.0))]);
    assert_within(trimmed(&beside_the_music), &hit, 4e-5);
}

#[test]
fn the_position_is_the_one_being_heard() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let whole = noise(44_100 * 20, 1);
    sandbox.wav("a.wav", &whole);
    let _player = sandbox.serve("--latency 800ms");
    let mut door = sandbox.connect();
    sandbox.sh("segue add a.wav");
    until("it is under way", || sandbox.position() > 1.5);
    let recorded = || {
        let heard = pulse.so_far(&sandbox);
        trimmed(&heard).len() as f64 / f64::from(RATE)
    };
    // The frame being mixed is a second or more further on. The recorder lags a little.
    let (before, position, after) =
        (recorded(), door.ask("status")["position"].as_f64().unwrap(), recorded());
    assert!(before - 0.1 < position && position < after + 0.2, "{before} {position} {after}");
}

#[test]
fn a_paused_player_lets_go_of_the_device_and_loses_nothing() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    sandbox.wav("flat.wav", &steady(0.5, 100_000));
    let _player = sandbox.serve("--latency 400ms");
    sandbox.sh("segue add flat.wav; segue wait 300ms; segue pause");
    assert_ne!(sandbox.sh("pactl list short sink-inputs"), "");
    until("the stream is closed", || sandbox.sh("pactl list short sink-inputs").is_empty());
    sandbox.sh("segue resume; segue wait queue");
    let heard = pulse.heard(&sandbox);
    let sounding = heard.iter().filter(|frame| frame[0] != 0.0).count();
    assert!(
        (99_998..=100_000).contains(&sounding) && largest_step(trimmed(&heard)) < 0.005,
        "{sounding} frames"
    );
}

#[test]
fn music_goes_on_after_the_server_was_frozen_and_after_it_was_killed() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let whole = noise(44_100 * 40, 1);
    sandbox.wav("a.wav", &whole);
    let _player = sandbox.serve("");
    let mut events = sandbox.events();
    sandbox.sh("segue add a.wav; segue wait 700ms");
    events.names_until("track_started");
    let holds = || {
        let position = sandbox.position();
        sandbox.sh("segue volume 100; segue wait 500ms");
        assert_eq!((sandbox.position(), &sandbox.status()["device_lost"]), (position, &true.into()));
        position
    };
    let mut next_is = |name: &str| assert_eq!(events.names_until(name), [name]);
    pulse.signal(Signal::STOP);
    next_is("device_lost");
    holds();
    pulse.signal(Signal::CONT);
    next_is("device_back");

    drop(pulse);
    next_is("device_lost");
    let position = holds();
    sandbox.fails("segue fx ding", 4, &["no sound device"]);
    let pulse = Pulse::start(&sandbox, Server::PulseAudio);
    next_is("device_back");
    until("it plays on", || sandbox.position() > position + 3.0);
    let heard = pulse.heard(&sandbox);
    let end = locate(&heard[heard.len() - 64..], &whole).expect("the music is not heard");
    assert!((position..position + 5.0).contains(&(end as f64 / f64::from(RATE))));
}

#[test]
fn a_player_that_was_stopped_goes_on_with_its_device_and_its_next_frame() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let whole = noise(120_000, 1);
    sandbox.wav("a.wav", &whole);
    let player = sandbox.serve("");
    let mut events = sandbox.events();
    sandbox.sh("segue add a.wav");
    until("it is under way", || sandbox.position() > 0.5);
    player.signal(Signal::STOP);
    std::thread::sleep(std::time::Duration::from_millis(2000));
    player.signal(Signal::CONT);
    assert_eq!(events.names_until("track_finished"), ["track_started", "track_finished"]);
    let mut heard = pulse.heard(&sandbox);
    heard.retain(|frame| *frame != [0.0; 2]);
    assert_same(&heard, &whole);
}

#[test]
fn busy_cores_and_busy_clients_cause_no_dropout() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let whole = noise(120_000, 1);
    let files = album(&sandbox, &whole, &[40_000; 3], "flac", RATE);
    let _load = [0; 3].map(|_| sandbox.start("sh -c 'while :; do :; done'"));
    let _player = sandbox.serve("--latency 400ms");
    sandbox.sh(&format!("segue add {files}"));
    let mut door = sandbox.connect();
    while door.ask("status")["state"] == "playing" {}
    assert_same(trimmed(&pulse.heard(&sandbox)), &whole);
}

#[test]
fn a_stalled_source_is_a_counted_underrun_that_loses_no_frame() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let whole = noise(60_000, 1);
    sandbox.wav("a.wav", &whole);
    sandbox.sh("mkfifo slow.wav");
    let _writer = sandbox.start(
        "sh -c 'head -c 120046 a.wav; until test -e go; do sleep 0.1; done; tail -c +120047 a.wav' >slow.wav",
    );
    sandbox.sh("segue add slow.wav");
    until("an underrun", || sandbox.status()["underruns"] == 1);
    sandbox.sh("touch go; segue wait queue");
    let heard = pulse.heard(&sandbox);
    let heard = trimmed(&heard);
    let stall = heard.iter().position(|frame| *frame == [0.0; 2]).unwrap();
    let (before, after) = (&heard[..stall], &heard[heard.len() - (whole.len() - stall)..]);
    // Each fade takes 353 frames.
    assert_same(&before[..stall - 353], &whole[..stall - 353]);
    assert_same(&after[353..], &whole[stall + 353..]);
    assert!(peak(&before[stall - 20..]) < peak(&whole[stall - 20..stall]) / 10.0, "it did not fade out");
    assert!(peak(&after[..20]) < peak(&whole[stall..stall + 20]) / 10.0, "it did not fade in");
    let sounding = heard.iter().filter(|frame| **frame != [0.0; 2]).count();
    assert_eq!((sounding, &sandbox.status()["underruns"]), (whole.len() - 1, &1.into()));
}

#[test]
fn devices_are_listed_and_an_unknown_one_is_named() {
    let (sandbox, _pulse) = Pulse::in_new_sandbox();
    let devices = sandbox.json("segue devices --json");
    assert_eq!([&devices[0]["name"], &devices[1]["name"]], ["out", "null"]);
    assert_eq!(devices[0]["default"], true);
    sandbox.sh("segue fx click --wait; echo wait 1f | segue run - --device pulseaudio:out");
    sandbox.fails("segue serve --name other --device nowhere", 4, &["nowhere", "segue devices"]);
}
