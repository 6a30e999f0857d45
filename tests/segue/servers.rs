//! Writing over what a sound server was sent, and what the desktop sees of the stream.

use rustix::process::Signal;
use serde_json::Value;

use crate::support::*;

/// Long enough for a server that a busy machine has made late to keep up.
const LATENCY: &str = "--latency 400ms";

fn without_silence(sound: &[Frame]) -> Sound {
    sound.iter().copied().filter(|frame| *frame != [0.0; 2]).collect()
}

/// The one stream that the server has.
fn stream(sandbox: &Sandbox) -> Value {
    let mut streams = Value::Null;
    until("there is one stream", || {
        streams = sandbox.json("pactl -f json list sink-inputs");
        streams.as_array().unwrap().len() == 1
    });
    streams[0].take()
}

#[test]
fn effects_and_pauses_lose_and_repeat_no_frame_on_either_server() {
    for server in [Server::PulseAudio, Server::PipeWire] {
        let (sandbox, pulse) = Pulse::of_kind(server);
        let hit = on_side(1, &noise(2000, 2));
        sandbox.wav_at("music.wav", &on_side(0, &noise(120_000, 1)), 48_000);
        sandbox.wav("hit.wav", &hit);
        let music = sandbox.render(&format!("music.wav --rate {RATE}"));
        let _player = sandbox.serve(LATENCY);
        sandbox.sh("segue add music.wav; for turn in 1 2 3; do
            segue fx hit.wav --wait; segue pause --fade 0; segue wait 500ms; segue resume --fade 0
        done; segue wait queue");
        let heard = pulse.heard(&sandbox);
        assert_same(&without_silence(&on_side(0, &heard)), &without_silence(&music));
        assert_same(&without_silence(&on_side(1, &heard)), &without_silence(&hit).repeat(3));
    }
}

#[test]
fn a_killed_server_takes_no_music_with_it() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let whole = noise(44_100 * 20, 1);
    sandbox.wav("a.wav", &whole);
    let player = sandbox.serve("");
    let mut events = sandbox.events();
    sandbox.sh("segue add a.wav");
    until("it is under way", || sandbox.position() > 1.5);
    pulse.signal(Signal::KILL);
    events.names_until("device_lost");
    let heard_until = trimmed(&pulse.so_far(&sandbox)).len();
    // It must not come back before the recorder does.
    player.signal(Signal::STOP);
    drop(pulse);
    let pulse = Pulse::start(&sandbox, Server::PulseAudio);
    player.signal(Signal::CONT);
    until("it plays on", || trimmed(&pulse.so_far(&sandbox)).len() > 2000);
    let heard = pulse.so_far(&sandbox);
    let back_at = locate(&trimmed(&heard)[1000..1064], &whole).expect("the music is not heard") - 1000;
    // The recorder loses its own last 20 ms and what it had not written yet.
    assert!((heard_until - 44_100..heard_until + 4410).contains(&back_at), "{heard_until} {back_at}");
    assert!(peak(&trimmed(&heard)[..10]) < 0.01, "it did not fade in");
}

#[test]
fn the_stream_is_named_follows_the_default_sink_and_keeps_what_the_user_chose() {
    for server in [Server::PulseAudio, Server::PipeWire] {
        let (sandbox, _pulse) = Pulse::of_kind(server);
        sandbox.wav("a.wav", &noise(44_100 * 20, 1));
        sandbox.sh("flac -s -T TITLE=Tune a.wav; segue add a.flac --name kitchen");
        until("it has the title", || stream(&sandbox)["properties"]["media.name"] == "Tune");
        assert_eq!(stream(&sandbox)["properties"]["application.name"], "segue kitchen");

        let first = stream(&sandbox)["sink"].take();
        sandbox
            .sh("pactl load-module module-null-sink sink_name=slow rate=22050; pactl set-default-sink slow");
        until("it has moved", || stream(&sandbox)["sink"] != first);
        let position = sandbox.position();
        until("it plays on at the other rate", || sandbox.position() > position + 0.5);

        let index = stream(&sandbox)["index"].take();
        sandbox.sh(&format!("pactl move-sink-input {index} out; pactl set-sink-input-volume {index} 40%"));
        let is_as_chosen = || {
            let stream = stream(&sandbox);
            stream["sink"] == first && stream["volume"]["front-left"]["value_percent"] == "40%"
        };
        until("the server has done that", is_as_chosen);
        sandbox.sh("segue wait 300ms; segue quit; segue add a.flac --name kitchen");
        until("the new stream is as the old one was", is_as_chosen);
    }
}

/// With a sink of 400 ms, a script runs a further 800 ms ahead. A command that waited its turn there
/// would be heard over a second later.
#[test]
fn a_listeners_commands_act_on_what_a_script_has_sent() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let (music, tick) = (on_side(0, &noise(44_100 * 30, 1)), on_side(1, &steady(0.25, 100)));
    sandbox.wav("music.wav", &music);
    sandbox.wav("tick.wav", &tick);
    sandbox.write("s.segue", "every 2205f fx tick.wav\nplay music.wav");
    let mut script = sandbox.start("segue run s.segue --name show --latency 400ms");
    let music_so_far = || without_silence(&on_side(0, &pulse.so_far(&sandbox))).len();
    until("it is under way", || music_so_far() > 20_000);
    sandbox.sh("segue pause --fade 0 --name show");
    let paused_at = music_so_far();
    sandbox.sh("segue wait 1500ms --name show");
    assert!(music_so_far() < paused_at + 30_000, "it went on for {} frames", music_so_far() - paused_at);
    sandbox.sh("segue resume --fade 0 --name show");
    until("it plays on", || music_so_far() > paused_at + 50_000);
    let heard = pulse.so_far(&sandbox);
    sandbox.sh("segue quit --name show");
    assert_eq!(script.exit_code(), Some(0));
    assert!(music_so_far() < without_silence(&on_side(0, &heard)).len() + 30_000, "it was slow to quit");

    let heard_music = without_silence(&on_side(0, &heard));
    assert_same(&heard_music, &without_silence(&music)[..heard_music.len()]);
    let ticks = on_side(1, &heard);
    let ticks = trimmed(&ticks);
    let beat = [&tick[..], &steady(0.0, 2105)].concat();
    assert_same(ticks, &beat.repeat(ticks.len() / 2205 + 1)[..ticks.len()]);
}

#[test]
fn a_cue_lands_among_what_a_script_has_sent_and_its_lines_keep_their_spacing() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let tick = on_side(0, &steady(0.25, 100));
    let hit = on_side(1, &noise(500, 1));
    sandbox.wav("tick.wav", &tick);
    sandbox.wav("hit.wav", &hit);
    let cue = "wait go\nfx hit.wav\nwait 1000f\nplay hit.wav\nfx hit.wav --wait\n";
    sandbox.write("s.segue", format!("every 1470f fx tick.wav\n{}wait go", cue.repeat(2)));
    let mut script = sandbox.start(&format!("segue run s.segue --name show {LATENCY}"));
    until("it is under way", || !without_silence(&pulse.so_far(&sandbox)).is_empty());
    for count in 1..=2 {
        sandbox.sh("segue go");
        let hits = || without_silence(&on_side(1, &pulse.so_far(&sandbox))).len();
        until("the cue has been heard", || hits() >= count * 3 * without_silence(&hit).len());
    }
    let heard = pulse.so_far(&sandbox);
    sandbox.sh("segue quit --name show");
    assert_eq!(script.exit_code(), Some(0));

    let cue = [&hit[..], &steady(0.0, 500), &hit, &hit].concat();
    let cues = on_side(1, &heard);
    let cues = trimmed(&cues);
    assert_same(&cues[..cue.len()], &cue);
    assert_same(&cues[cues.len() - cue.len()..], &cue);
    let ticks = on_side(0, &heard);
    let ticks = trimmed(&ticks);
    let beat = [&tick[..], &steady(0.0, 1370)].concat();
    assert_same(ticks, &beat.repeat(ticks.len() / 1470 + 1)[..ticks.len()]);
}

#[test]
fn a_url_that_does_not_answer_holds_up_no_line_of_a_script() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let tick = on_side(0, &steady(0.25, 100));
    sandbox.wav("tick.wav", &tick);
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/a.wav", silent.local_addr().unwrap());
    sandbox.write("s.segue", format!("every 4410f fx tick.wav\nwait 1s\nadd {url}\nwait 1050ms\nquit"));
    let want = [&tick[..], &steady(0.0, 4310)].concat().repeat(20);
    sandbox.sh(&format!("segue run s.segue {LATENCY}"));
    assert_same(trimmed(&pulse.heard(&sandbox)), trimmed(&want));
    sandbox.sh("segue run s.segue --live --rate 44100 -o out.wav");
    assert_same(trimmed(&sandbox.output()), trimmed(&want));
}
