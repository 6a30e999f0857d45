//! Where one track gives way to another: fades that meet, and the rounds of a shuffle.

use crate::support::*;

const SECOND: usize = 44_100;

/// `left.wav` and `right.wav` each sound on one side, so that a mix shows the level of both.
fn two_sides() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.wav("left.wav", &on_side(0, &steady(0.5, 3 * SECOND)));
    sandbox.wav("right.wav", &on_side(1, &steady(0.5, 3 * SECOND)));
    sandbox.wav("silence.wav", &steady(0.0, 3 * SECOND));
    sandbox
}

#[test]
fn a_replace_with_a_fade_crosses_as_now_does() {
    let sandbox = two_sides();
    let cross =
        |how| sandbox.script(&format!("add left.wav\nwait 1s\nadd right.wav {how} --fade 1s\nwait 2s\nquit"));
    let got = cross("--replace");
    assert_same(&got, &cross("--now"));
    assert_within(&got[SECOND * 3 / 2..][..1], &[[0.5 * 0.5f32.sqrt(); 2]], 1e-4);
}

#[test]
fn a_fade_out_runs_to_its_end_under_whatever_starts_next() {
    let sandbox = two_sides();
    for fade in ["stop --fade 2s", "pause --fade 2s", "next --fade 2s", "add --now silence.wav --fade 2s"] {
        let begin = format!("add left.wav silence.wav\nwait 500ms\n{fade}\nwait 1s");
        let want = sandbox.script(&format!("{begin}\nwait 1500ms\nquit"));
        assert!(want[2 * SECOND][0] > 0.1, "{fade}");
        for next in ["add --now right.wav", "add --replace right.wav", "add --next right.wav\njump @3"] {
            let got = sandbox.script(&format!("{begin}\n{next}\nwait 1500ms\nquit"));
            assert_within(&on_side(0, &got)[..3 * SECOND], &want[..3 * SECOND], 1e-6);
        }
    }
    let cut = sandbox.script("add left.wav\nwait 500ms\nstop --fade 2s\nwait 500ms\nstop\nwait 1s");
    assert_eq!(peak(&cut[SECOND + 400..]), 0.0);
}

#[test]
fn a_replace_at_a_join_gives_the_join_of_the_new_track() {
    let sandbox = two_sides();
    sandbox.wav("dropped.wav", &steady(0.25, 3 * SECOND));
    for crossfade in ["0", "1s"] {
        let script = |lines| sandbox.script(&format!("set crossfade {crossfade}\nat 4s quit\n{lines}"));
        let got = script("every 1 tracks add --replace right.wav\nadd left.wav dropped.wav");
        assert_within(&got, &script("add left.wav right.wav"), 1e-6);
    }
}

/// `1.wav` to `4.wav`, each of 100 frames at as many 32nds of full scale.
fn numbered_tracks() -> Sandbox {
    let sandbox = Sandbox::new();
    for number in 1..=4 {
        sandbox.wav(format!("{number}.wav"), &steady(number as f32 / 32.0, 100));
    }
    sandbox
}

#[test]
fn a_replace_after_the_track_lets_that_end_and_never_comes_back_to_it() {
    let sandbox = numbered_tracks();
    let replace = "add --replace --after track 3.wav 4.wav";
    for (lines, want) in [
        (format!("wait 50f\n{replace}"), [1, 3, 4, 0, 0]),
        (format!("wait 50f\n{replace} --repeat all"), [1, 3, 4, 3, 4]),
        (format!("wait 50f\n{replace} --repeat one"), [1, 3, 3, 3, 3]),
        (format!("wait 50f\n{replace} --consume"), [1, 3, 4, 0, 0]),
        (format!("wait 50f\n{replace} --repeat all\nundo"), [1, 2, 1, 2, 1]),
        // A track of which nothing has been heard gives way at once, and one after a jingle too.
        (replace.to_owned(), [3, 4, 0, 0, 0]),
        (format!("wait 50f\ninsert 2.wav\nwait 100f\n{replace}"), [1, 2, 3, 4, 0]),
    ] {
        let got = sandbox.script(&format!("at 500f quit\nadd 1.wav 2.wav\n{lines}\nwait 500f"));
        assert_same(&got, &want.map(|number| steady(number as f32 / 32.0, 100)).concat());
    }
}

#[test]
fn a_replace_after_the_track_crosses_over_and_outlasts_a_restart() {
    let sandbox = two_sides();
    let script = |lines| sandbox.script(&format!("set crossfade 1s\n{lines}"));
    let got = script("add left.wav silence.wav\nwait 1s\nadd --replace --after track right.wav");
    assert_same(&got, &script("add left.wav right.wav"));

    let sandbox = crate::control::long_tracks();
    let mut player = sandbox.serve("");
    sandbox.sh("segue add a.wav b.wav");
    until("the track is under way", || sandbox.position() > 0.0);
    sandbox.sh("segue add --replace --after track c.wav; segue quit");
    player.exit_code();
    let _player = sandbox.serve("");
    assert_eq!(sandbox.sh("segue queue --format {id}"), "1\n3\n");
    assert_eq!(sandbox.sh("segue next; segue queue --format {id}"), "3\n");
}

/// The numbers of the tracks in each round, of tracks that are a steady level each.
fn rounds(sound: &[Frame], tracks: usize) -> Vec<Vec<usize>> {
    let numbers: Vec<_> = sound.iter().step_by(100).map(|frame| (frame[0] * 32.0).round() as usize).collect();
    numbers.chunks(tracks).map(<[usize]>::to_vec).collect()
}

#[test]
fn each_round_of_a_shuffle_has_a_new_order_that_follows_the_seed() {
    let sandbox = Sandbox::new();
    for number in 1..=5 {
        sandbox.wav(format!("mix/{number}.wav"), &steady(number as f32 / 32.0, 100));
    }
    let play = |seed| {
        rounds(&sandbox.render(&format!("mix --shuffle --repeat all --seed {seed} --duration 20000f")), 5)
    };
    let got = play(1);
    assert_eq!(got, play(1));
    assert_ne!(got, play(2));
    assert!(got.iter().all(|round| (1..=5).all(|number| round.contains(&number))), "{got:?}");
    assert!(got.windows(2).all(|pair| pair[0][4] != pair[1][0]), "{got:?}");
    assert!(got.iter().collect::<std::collections::HashSet<_>>().len() > 25, "{got:?}");
}

#[test]
fn skipping_goes_through_the_same_rounds_and_back_over_their_edge() {
    let sandbox = crate::control::long_tracks();
    sandbox.sh("segue add ?.wav ?.wav ?.wav --shuffle --repeat all --seed 1; segue pause");
    let walk = |step, count| {
        sandbox.sh(&format!("for _ in $(seq {count}); do segue status --format {{id}}; segue {step}; done"))
    };
    let [first, second] = [0; 2].map(|_| walk("next", 9));
    assert_ne!(first, second);
    let third = sandbox.sh("segue queue --upcoming --format {id}");
    assert_eq!(walk("prev", 2).lines().last(), second.lines().last());
    walk("next", 2);
    assert_eq!(sandbox.sh("segue queue --upcoming --format {id}"), third);
}
