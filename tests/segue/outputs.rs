//! Several outputs at once: their mix, their switches, and what happens when one fails.

use std::io::Read;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::mpd::MpdClient;
use crate::support::*;

fn column(sandbox: &Sandbox, field: &str) -> Value {
    sandbox.json("segue outputs --json").as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

fn from_s16(bytes: &[u8]) -> Sound {
    let sample = |bytes: &[u8]| f32::from(i16::from_le_bytes([bytes[0], bytes[1]])) / 32768.0;
    bytes.chunks_exact(4).map(|frame| [sample(frame), sample(&frame[2..])]).collect()
}

#[test]
fn a_recording_beside_the_device_holds_what_the_speaker_played() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let music = on_side(0, &noise(60_000, 1));
    let hit = on_side(1, &noise(2000, 2));
    sandbox.wav("music.wav", &music);
    sandbox.wav("hit.wav", &hit);
    let mut player = sandbox.serve("--latency 400ms -o out.wav");
    sandbox
        .sh("segue add music.wav; segue wait 200ms; segue fx hit.wav --wait; segue wait queue; segue quit");
    assert_eq!(player.exit_code(), Some(0));
    let recorded = sandbox.output();
    assert_same(trimmed(&on_side(0, &recorded)), &music);
    assert_same(trimmed(&on_side(1, &recorded)), &hit);
    assert_same(trimmed(&recorded), trimmed(&pulse.heard(&sandbox)));

    let before = pulse.frames_recorded(&sandbox);
    let rendered = sandbox.script("add music.wav\nat 500ms fx hit.wav");
    sandbox.sh("segue run s.segue --live --device out --latency 400ms -o out.wav");
    assert_same(trimmed(&sandbox.output()), &rendered);
    assert_same(trimmed(&pulse.heard(&sandbox)[before..]), &rendered);
}

#[test]
fn a_disabled_device_is_silent_while_the_other_outputs_play_on() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let music = noise(30_000, 1);
    sandbox.wav("music.wav", &music);
    let mut player = sandbox.serve("--latency 400ms -o out.wav");
    let mut client = MpdClient::at(&sandbox.path("segue/main.mpd"));
    client.run("disableoutput 0");
    assert_eq!(column(&sandbox, "enabled"), json!([false, true]));
    sandbox.sh("segue add music.wav; segue wait queue");
    assert_eq!(peak(&pulse.heard(&sandbox)), 0.0);

    sandbox.sh("segue outputs disable 2; segue add music.wav");
    assert_eq!(sandbox.status()["state"], "paused");
    sandbox.fails("segue outputs enable 3", 1, &["no output 3"]);
    sandbox
        .sh("segue outputs enable 1; segue wait 500ms; segue resume --fade 0; segue wait queue; segue quit");
    player.exit_code();
    assert_same(trimmed(&sandbox.output()), &music);
    assert_same(trimmed(&pulse.heard(&sandbox)), &music);
}

#[test]
fn a_fifo_has_readers_that_come_and_go_and_silence_while_nothing_plays() {
    let mut sandbox = Sandbox::new();
    sandbox.set("SEGUE_DEVICE", "");
    sandbox.wav("a.wav", &steady(0.25, 44_100));
    sandbox.write(".config/segue/config.toml", "rate = 44100\noutputs = [\n  'pipe:~/fifo',\n]\n");
    let _player = sandbox.serve("");
    assert_eq!(column(&sandbox, "target"), json!([format!("pipe:{}", sandbox.path("fifo").display())]));
    let mut events = sandbox.events();
    let listen = || {
        sandbox.sh("head -c 17640 fifo >heard");
        from_s16(&sandbox.read("heard"))
    };
    assert_same(&listen(), &steady(0.0, 4410));
    events.names_until("output_back");
    events.names_until("output_lost");
    assert_eq!(column(&sandbox, "connected"), json!([false]));
    sandbox.sh("segue add a.wav --loop forever");
    until("the music is in the FIFO", || listen() == steady(0.25, 4410));
}

#[test]
fn a_reader_that_stalls_holds_up_nothing_and_one_that_leaves_ends_the_player() {
    let sandbox = Sandbox::new();
    let music = noise(44_100, 1);
    sandbox.wav("a.wav", &music);
    let line = "exec segue a.wav --repeat all --live -o - --name air 2>log";
    let mut station =
        Process(sandbox.command("bash").args(["-c", line]).stdout(Stdio::piped()).spawn().unwrap());
    until("it answers", || sandbox.try_sh("segue wait 1s --name air").exit == Some(0));
    sandbox.sh("segue wait 500ms --name air");
    let mut pipe = station.0.stdout.take().unwrap();
    let mut bytes = vec![0; 94 + size_of_val(&music[..])];
    pipe.read_exact(&mut bytes).unwrap();
    assert_same(&from_floats(&bytes[94..]), &music);
    drop(pipe);
    assert_eq!(station.exit_code(), Some(1));
    assert!(sandbox.text("log").contains("its reader has gone"), "{}", sandbox.text("log"));
}

#[test]
fn a_render_goes_to_every_file_and_wrong_targets_are_refused() {
    let sandbox = Sandbox::new();
    let music = noise(5000, 1);
    sandbox.wav("a.wav", &music);
    assert_same(&sandbox.render("a.wav -o copy.flac"), &music);
    assert_same(&sandbox.render("copy.flac"), &music);
    sandbox.fails("segue a.wav -o b.wav -o b.wav", 2, &["twice"]);
    sandbox.fails("segue a.wav $(printf -- '-o %s.wav ' {1..17})", 2, &["limit of 16 outputs"]);
    sandbox.fails("segue a.wav -o pipe:copy.flac", 2, &["not a FIFO"]);
    sandbox.fails("segue a.wav --live -o b.wav -o a.wav", 2, &["would overwrite"]);
    let said = sandbox.fails("segue a.wav -o rtmp://ann:sesame@localhost/air", 2, &["icecast://"]);
    assert!(!said.contains("sesame"), "{said}");
    assert_same(&sandbox.render("a.wav"), &music);
}
