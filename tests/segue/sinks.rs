//! Finding the sound server, the sink or the card that the user means.

use std::net::TcpListener;
use std::time::Duration;

use crate::support::*;

/// Runs a line that plays `a.wav`, and expects it whole on the recorded sink.
#[track_caller]
fn assert_heard(sandbox: &Sandbox, pulse: &Pulse, line: &str) {
    let sound = noise(3000, 1);
    sandbox.wav("a.wav", &sound);
    let before = pulse.frames_recorded(sandbox);
    sandbox.sh(&format!("{line} --latency 200ms"));
    assert_same(trimmed(&pulse.heard(sandbox)[before..]), &sound);
}

fn add_sink(sandbox: &Sandbox, settings: &str) {
    sandbox.sh(&format!(
        "pactl set-default-source out.monitor; pactl load-module module-null-sink '{settings}'"
    ));
}

#[test]
fn a_sink_with_formats_that_are_not_known_is_listed_and_plays() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    add_sink(&sandbox, "sink_name=tv formats=pcm;truehd-iec61937;dtshd-iec61937");
    let devices = sandbox.json("segue devices --json");
    assert_eq!([&devices[0]["name"], &devices[1]["name"]], ["out", "tv"]);
    assert_heard(&sandbox, &pulse, "segue a.wav --device out");
    sandbox.sh("pactl set-default-sink tv; segue a.wav");
}

#[test]
fn the_server_and_the_sink_are_chosen_as_libpulse_does() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let on_tcp = pulse.slow_address(&sandbox, Duration::ZERO);
    assert_heard(&sandbox, &pulse, &format!("PULSE_SERVER='unix:/gone {on_tcp}' segue a.wav"));
    assert_heard(&sandbox, &pulse, "PULSE_SERVER=$HOME/pulse.sock segue a.wav");

    add_sink(&sandbox, "sink_name=speakers");
    sandbox.sh("pactl set-default-sink speakers");
    assert_heard(&sandbox, &pulse, "PULSE_SINK=out segue a.wav");
    sandbox.fails("PULSE_SINK=attic segue a.wav", 4, &["PULSE_SINK", "`attic`"]);

    let server = sandbox.path("pulse.sock");
    let conf = format!("\u{feff}default-server = {}\r\n; default-server = attic\r\n", server.display());
    sandbox.write(".config/pulse/client.conf", conf);
    sandbox.write(".config/pulse/client.conf.d/sink.conf", "default-sink=out # the recorded one");
    assert_heard(&sandbox, &pulse, "PULSE_SERVER= segue a.wav");
}

#[test]
fn the_local_card_is_no_substitute_for_a_server_on_the_network() {
    let mut sandbox = Sandbox::new();
    sandbox.set("SEGUE_DEVICE", "");
    sandbox.write("alsa.conf", "pcm.default { type null }\n");
    sandbox.wav("a.wav", &noise(100, 1));
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    sandbox.fails(&format!("PULSE_SERVER=tcp:{closed} segue a.wav"), 4, &[&closed.to_string()]);
}

#[test]
fn an_alsa_name_may_have_arguments() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let bridge = "pcm.bridge { @args [ SINK ] @args.SINK { type string } type pulse device $SINK }\n";
    sandbox.write("alsa.conf", format!("pcm.default {{ type null }}\n{bridge}"));
    assert_heard(&sandbox, &pulse, &format!("segue a.wav --device alsa:bridge:out --rate {RATE}"));
    sandbox.fails("segue a.wav --device alsa:tunnel:out", 4, &["ALSA has none called `tunnel:out`"]);
}

/// Its card is a second sink of the server, which it does not find at first.
#[test]
fn a_player_that_started_before_the_sound_server_moves_to_it() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    add_sink(&sandbox, "sink_name=card");
    let socket = sandbox.path("pulse.sock");
    let card = format!("pcm.default {{ type pulse server \"{}\" device card }}\n", socket.display());
    sandbox.write("alsa.conf", card);
    sandbox.wav("a.wav", &steady(0.25, 44_100));
    let _player = sandbox.start(&format!("env PULSE_SERVER=$HOME/late.sock segue serve --rate {RATE}"));
    until("the player answers", || sandbox.try_sh("segue status").exit == Some(0));
    sandbox.sh("segue add a.wav --loop forever");
    until("it plays on the card", || sandbox.position() > 0.2);
    assert_eq!(peak(&pulse.so_far(&sandbox)), 0.0);
    sandbox.sh("ln -s pulse.sock late.sock");
    until("it plays on the server", || pulse.so_far(&sandbox).contains(&[0.25; 2]));
}
