//! `set device`, which moves the sound of a player that is running.

use crate::card::{played, with_card};
use crate::support::*;

fn device(sandbox: &Sandbox) -> String {
    sandbox.json("segue outputs --json")[0]["target"].as_str().unwrap().into()
}

#[test]
fn the_music_goes_on_where_it_was_and_the_choice_is_not_saved() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let sound = noise(3 * RATE as usize, 1);
    sandbox.wav("a.wav", &sound);
    let options = format!("--device null --rate {RATE} --latency 200ms");
    let mut player = sandbox.serve(&options);
    sandbox.sh("segue add a.wav; segue wait 500ms");
    sandbox.fails("segue set device nowhere", 4, &["`nowhere`"]);
    assert_eq!(device(&sandbox), "null");
    sandbox.sh("segue set device out; segue wait queue");
    assert_eq!(device(&sandbox), "out");
    let heard = pulse.heard(&sandbox);
    let after_fade = &trimmed(&heard)[1000..];
    let skipped = sound.len() - after_fade.len();
    assert!(skipped > RATE as usize / 3, "{skipped}");
    assert_same(after_fade, &sound[skipped..]);

    sandbox.sh("segue quit");
    player.exit_code();
    let _player = sandbox.serve(&options);
    assert_eq!(device(&sandbox), "null");
}

#[test]
fn a_script_moves_between_its_lines_and_renders_as_if_it_did_not() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let (first, second) = (noise(20_000, 1), noise(20_000, 2));
    sandbox.wav("a.wav", &first);
    sandbox.wav("b.wav", &second);
    let render = sandbox.script("play a.wav\nwait 300ms\nset device out\nwait 300ms\nplay b.wav");
    assert_same(&render, &mixed(66_460, &[(0, &first), (46_460, &second)]));
    sandbox.sh(&format!("segue run s.segue --device null --rate {RATE} --latency 100ms"));
    assert_same(trimmed(&pulse.heard(&sandbox)), &second);
}

#[test]
fn an_unlisted_name_of_alsa_leaves_its_default_as_it_was() {
    let sandbox = with_card(RATE, 1024, false);
    let sound = noise(10_000, 1);
    sandbox.wav("a.wav", &sound);
    sandbox.write("alsa.conf", sandbox.text("alsa.conf") + "pcm.hidden { type fixed, hint.show off }\n");
    let _player = sandbox.serve("");
    sandbox.sh("segue add a.wav; segue wait queue");
    sandbox.fails("segue set device alsa:nowhere", 4, &["`nowhere`"]);
    for name in ["alsa:hidden", "null", "alsa:default"] {
        sandbox.sh(&format!("segue set device {name}; segue wait 200ms"));
        played(&sandbox);
        sandbox.sh("segue jump 1; segue wait queue");
        assert_same(&played(&sandbox), if name == "null" { &[] } else { &sound });
    }
}
