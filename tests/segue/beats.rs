//! A change of speed neither drops a beat nor doubles one.

use crate::support::beats::{Pattern, drum_patterns};
use crate::support::*;

const BEATS: usize = 10;

fn assert_each_beat_is_heard_once(sandbox: &Sandbox, pattern: &Pattern, sources: &str, speed: f64) {
    let played = sandbox.render(&format!("{sources} --speed {speed}"));
    assert_eq!(pattern.times_heard(&played, speed), [1; BEATS], "{} at {speed}", pattern.name);
    let excess = (played.len() as f64 - pattern.sound.len() as f64 / speed) / f64::from(RATE);
    assert!(excess.abs() < 0.05, "{} at {speed} is {excess} s too long", pattern.name);
}

fn assert_patterns_are_whole_at(speeds: &[f64]) {
    let sandbox = Sandbox::new();
    for pattern in drum_patterns(BEATS) {
        sandbox.wav("a.wav", &pattern.sound);
        for &speed in speeds {
            assert_each_beat_is_heard_once(&sandbox, &pattern, "a.wav", speed);
        }
    }
}

#[test]
fn a_higher_speed_drops_no_beat() {
    assert_patterns_are_whole_at(&[1.25, 1.6, 2.0, 3.0]);
}

#[test]
fn a_lower_speed_doubles_no_beat() {
    assert_patterns_are_whole_at(&[0.5, 0.8]);
}

#[test]
fn at_speed_a_beat_that_opens_a_track_is_heard_once() {
    let sandbox = Sandbox::new();
    let [clicks, ..] = drum_patterns(BEATS);
    for (index, part) in clicks.sound.chunks(clicks.beats[0]).enumerate() {
        sandbox.wav(format!("album/{index:02}.wav"), part);
    }
    for speed in [0.6, 1.6, 2.5] {
        assert_each_beat_is_heard_once(&sandbox, &clicks, "album", speed);
    }
}

#[test]
fn at_speed_the_beats_of_a_resampled_track_are_heard_once() {
    let sandbox = Sandbox::new();
    let [clicks, ..] = drum_patterns(BEATS);
    sandbox.wav("a.wav", &clicks.sound);
    sandbox.sh("segue a.wav --rate 96000 -o high.wav");
    for speed in [0.6, 2.0] {
        let played = sandbox.render(&format!("high.wav --rate {RATE} --speed {speed}"));
        // A jump may land between two frames of the output, so these are counted by their level.
        let loud = Vec::from_iter((0..played.len()).filter(|&at| played[at][0].abs() > 0.15));
        assert_eq!(loud.chunk_by(|one, other| other - one < 300).count(), BEATS, "at {speed}");
    }
}

#[test]
fn beats_too_dense_to_keep_do_not_hold_the_speed_back() {
    let sandbox = Sandbox::new();
    let roll = [noise(100, 1), steady(0.0, 1500)].concat().repeat(100);
    sandbox.wav("a.wav", &roll);
    for speed in [0.5, 2.0, 4.0] {
        let frames = sandbox.render(&format!("a.wav --speed {speed}")).len() as f64;
        let excess = (frames - roll.len() as f64 / speed) / f64::from(RATE);
        assert!(excess.abs() < 0.15, "{excess} s too long at {speed}");
    }
}
