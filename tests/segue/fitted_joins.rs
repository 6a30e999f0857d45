//! `--crossfade auto`. The first track sounds on the left and the second on the right, so a mix shows both.

use crate::support::*;

const SECOND: usize = RATE as usize;
/// The loudness is measured in steps of this length.
const STEP: usize = SECOND / 20;

/// Two seconds at its level, a quiet second, and a silent one.
fn ending() -> Sound {
    let tail =
        tone(300.0, SECOND, RATE).iter().map(|frame| [(frame[0] * 4096.0).round() / 32_768.0; 2]).collect();
    on_side(0, &[tone(300.0, 2 * SECOND, RATE), tail, steady(0.0, SECOND)].concat())
}

fn song() -> Sound {
    on_side(1, &noise(3 * SECOND, 1))
}

fn after_silence(sound: &[Frame]) -> Sound {
    [&steady(0.0, SECOND), sound].concat()
}

fn two_tracks() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &ending());
    sandbox.wav("b.wav", &after_silence(&song()));
    sandbox
}

fn first_on_right(sound: &[Frame]) -> usize {
    sound.iter().position(|frame| frame[1] != 0.0).expect("the second track is missing")
}

#[test]
fn the_next_track_starts_whole_and_at_full_level_as_the_last_dies_away() {
    let got = two_tracks().render("a.wav b.wav --crossfade auto");
    let start = first_on_right(&got);
    assert!((2 * SECOND..=2 * SECOND + STEP).contains(&start), "{start}");
    assert_same(&on_side(1, &got[start..]), &song());

    let left = on_side(0, &got);
    assert_same(&left[..2 * SECOND], &ending()[..2 * SECOND]);
    let halfway = peak(&left[5 * SECOND / 2..][..STEP]) / peak(&ending()[5 * SECOND / 2..]);
    assert!((0.45..0.6).contains(&halfway), "{halfway}");
    assert_eq!(peak(&left[3 * SECOND + 2 * STEP..]), 0.0);
}

#[test]
fn a_track_that_fades_in_has_risen_when_the_last_one_ends() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &on_side(0, &noise(3 * SECOND, 2)));
    let intro = scaled(&song()[..SECOND], 0.0625);
    sandbox.wav("b.wav", &[intro, song()].concat());
    let got = sandbox.render("a.wav b.wav --crossfade auto");
    assert_same(&on_side(0, &got[..3 * SECOND]), &on_side(0, &noise(3 * SECOND, 2)));
    assert_same(&got[3 * SECOND..], &song());
}

#[test]
fn an_album_a_pipe_and_a_silent_track_are_joined_as_with_no_crossfade() {
    let sandbox = two_tracks();
    sandbox.wav("silence.wav", &steady(0.0, SECOND));
    for (name, number, sound) in
        [("1", 1, ending()), ("2", 2, after_silence(&song())), ("4", 4, after_silence(&song()))]
    {
        sandbox.encode(&format!("{name}.flac"), &sound, RATE);
        sandbox.sh(&format!("metaflac --set-tag ALBUM=Tides --set-tag TRACKNUMBER={number} {name}.flac"));
    }
    for sources in ["1.flac 2.flac", "a.wav silence.wav b.wav"] {
        assert_same(&sandbox.render(&format!("{sources} --crossfade auto")), &sandbox.render(sources));
    }
    sandbox.sh("cat b.wav | segue a.wav - --crossfade auto -o out.wav");
    assert_same(&sandbox.output(), &[ending(), after_silence(&song())].concat());
    let fitted = sandbox.render("a.wav b.wav --crossfade auto");
    assert_same(&sandbox.render("1.flac 4.flac --crossfade auto"), &fitted);
}

#[test]
fn every_way_to_the_same_join_gives_the_same_samples() {
    let sandbox = two_tracks();
    sandbox.wav("dropped.wav", &after_silence(&noise(3 * SECOND, 3)));
    sandbox.write("broken.wav", wav(&[], 2, RATE));
    let want = sandbox.render("a.wav b.wav --crossfade auto");
    for lines in [
        "set crossfade auto\nadd a.wav b.wav",
        "add a.wav b.wav\nwait 1900ms\nset crossfade auto",
        "set crossfade auto\nadd a.wav\nwait 1900ms\nadd b.wav",
        "set crossfade auto\nadd a.wav dropped.wav b.wav\nwait 1900ms\nremove 2",
        "set crossfade auto\nadd a.wav dropped.wav\nwait 1s\nadd --replace --after track b.wav",
        "set crossfade auto\nevery 1 tracks add --replace b.wav\nadd a.wav dropped.wav\nwait 4s\nquit",
    ] {
        println!("{lines}");
        let got = sandbox.script(lines);
        let length = if lines.ends_with("quit") { 4 * SECOND } else { want.len() };
        assert_same(&got, &want[..length]);
    }
    sandbox.fails("segue a.wav broken.wav b.wav --crossfade auto -o out.wav", 1, &["broken.wav"]);
    assert_same(&sandbox.output(), &want);
    let undone = sandbox.script("set crossfade auto\nadd a.wav b.wav\nwait 1900ms\nset crossfade 0");
    assert_same(&undone, &sandbox.render("a.wav b.wav"));
}

#[test]
fn a_join_keeps_its_place_in_the_track_after_a_seek_a_trim_or_a_change_of_speed() {
    let sandbox = two_tracks();
    let start = |lines: &str| first_on_right(&sandbox.script(&format!("set crossfade auto\n{lines}")));
    let plain = start("add a.wav b.wav");
    assert_eq!(start("add a.wav b.wav\nwait 500ms\nseek 1.5"), plain - SECOND);
    assert_eq!(start("add a.wav --start 500ms\nadd b.wav"), plain - SECOND / 2);
    assert_eq!(start("add a.wav --loop 2\nadd b.wav"), plain + 4 * SECOND);
    assert!(start("set speed 2\nadd a.wav b.wav").abs_diff(plain / 2) < STEP);
}

#[test]
fn a_skip_during_a_join_ends_both_of_its_tracks() {
    let sandbox = two_tracks();
    sandbox.wav("c.wav", &steady(0.25, SECOND));
    let got = sandbox.script("set crossfade auto\nadd a.wav b.wav c.wav\nwait 2200ms\nnext");
    assert_same(&got[2 * SECOND + 5 * STEP..][..SECOND / 2], &steady(0.25, SECOND / 2));
}

#[test]
fn a_jingle_is_not_overlapped_and_has_no_silence_around_it() {
    let sandbox = two_tracks();
    let jingle = steady(0.25, SECOND / 2);
    sandbox.wav("jingle.wav", &jingle);
    let got = sandbox.script("set crossfade auto\nadd a.wav b.wav\nwait 1s\ninsert jingle.wav");
    let start = locate(&jingle, &got).expect("the jingle is not whole");
    assert_same(&got[..3 * SECOND], &ending()[..3 * SECOND]);
    assert!(start <= 3 * SECOND + 2 * STEP, "{start}");
    assert_same(&got[start + jingle.len() + STEP..], &song());
}

#[test]
fn a_dry_run_finds_the_joins_of_a_render() {
    let sandbox = two_tracks();
    let got = sandbox.script("set crossfade auto\nadd a.wav b.wav --repeat all\nwait 8s\nquit");
    assert_eq!([first_on_right(&got), first_on_right(&got[6 * SECOND..])], [2 * SECOND, SECOND]);
    // The second track is opened one step before its first note.
    let log = sandbox.sh("segue run s.segue --dry-run");
    let starts: Vec<_> =
        log.lines().filter(|line| line.contains('>')).map(|line| &line.trim()[..8]).collect();
    assert_eq!(starts, ["0:00.000", "0:01.950", "0:05.000", "0:06.950"]);
}

#[test]
fn a_live_player_fits_the_join_as_a_render_does() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    sandbox.wav("a.wav", &ending());
    sandbox.wav("b.wav", &after_silence(&song()[..3 * SECOND / 2]));
    // The render leaves the measurements in the cache, so a busy machine cannot make them late.
    let want = sandbox.render("a.wav b.wav --crossfade auto");
    sandbox.sh("segue a.wav b.wav --crossfade auto");
    assert_within(trimmed(&pulse.heard(&sandbox)), trimmed(&want), 1e-4);
}
