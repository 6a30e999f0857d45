//! What differs in a track that keeps a bookmark: its speed is its book's, and `prev` stays within it.

use std::sync::{Arc, Mutex};

use crate::control::long_tracks;
use crate::listening::book;
use crate::support::mpd::MpdClient;
use crate::support::web::{send_file, serve};
use crate::support::*;

const SECOND: usize = RATE as usize;

/// A book in two parts, and a song. Returns the song.
fn shelf(sandbox: &Sandbox) -> Sound {
    sandbox.wav("book/1.wav", &noise(2 * SECOND, 1));
    sandbox.wav("book/2.wav", &noise(2 * SECOND, 2));
    let song = noise(SECOND / 2, 3);
    sandbox.wav("song.wav", &song);
    song
}

/// Runs commands of the shell, and returns what `status` then says in this format.
#[track_caller]
fn after(sandbox: &Sandbox, commands: &str, format: &str) -> String {
    let lines = Vec::from_iter(commands.split("; ").map(|command| format!("segue {command} >/dev/null")));
    sandbox.sh(&format!("{}; segue status --format '{format}'", lines.join("; "))).trim().into()
}

#[test]
fn the_speed_changes_on_the_frame_of_the_join_and_the_music_keeps_every_sample() {
    let sandbox = Sandbox::new();
    let song = shelf(&sandbox);
    let fast = sandbox.render("book --speed 3");
    assert_same(&sandbox.render("book --resume --speed 3"), &fast);
    let want = [&song[..], &fast, &song].concat();
    assert_same(&sandbox.script("add song.wav\nwait 0.1s\nadd book --resume --speed 3\nadd song.wav"), &want);
    assert_same(
        &sandbox.script("add song.wav\nadd book --resume\nadd song.wav"),
        &sandbox.render("song.wav book song.wav"),
    );

    let changed = sandbox.script("add book\nwait 1s\nset speed 2");
    let got = sandbox.script("add book --resume\nadd song.wav\nwait 1s\nset speed 2");
    assert_same(&got, &[&changed[..], &song].concat());
}

#[test]
fn in_a_crossfade_each_track_has_its_own_speed_and_a_timer_fades_in_the_listeners_time() {
    let sandbox = Sandbox::new();
    let sound = on_side(0, &noise(24 * SECOND, 1));
    let song = on_side(1, &noise(8 * SECOND, 2));
    sandbox.wav("book.wav", &sound);
    sandbox.wav("song.wav", &song);
    sandbox.wav("silence.wav", &steady(0.0, 24 * SECOND));
    // The ring has to grow to hold 12 s of the book.
    let got = sandbox.script("add book.wav --resume --speed 4 --crossfade 3s\nadd song.wav");
    assert!(got.len().abs_diff(11 * SECOND) < SECOND / 20, "{}", got.len());
    let plain = sandbox.render("silence.wav song.wav --crossfade 3s");
    let last =
        |sound: &[Frame]| Vec::from_iter(sound[sound.len() - 8 * SECOND..].iter().map(|it| [it[1]; 2]));
    assert_within(&last(&got), &last(&plain), 0.001);

    let faded =
        |flags| sandbox.script(&format!("add book.wav --speed 4 {flags}\nstop --after track --fade 2s"));
    assert_same(&faded("--resume"), &faded(""));
}

#[test]
fn a_live_player_changes_speed_between_a_book_and_music_as_a_render_does() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    shelf(&sandbox);
    sandbox.wav("long.wav", &noise(3 * SECOND, 4));
    let rendered = sandbox.script("add long.wav\nadd book --resume --speed 4\nadd song.wav");
    sandbox.sh("segue add long.wav; segue add book --resume --speed 4; segue add song.wav");
    // Each of these has the mixer go back, also over the joins.
    while sandbox.json("segue volume 100 --fade 0; segue status --json")["state"] == "playing" {}
    assert_same(trimmed(&pulse.heard(&sandbox)), trimmed(&rendered));
}

#[test]
fn neither_speed_leaks_into_the_other_through_skips_and_a_restart() {
    let sandbox = long_tracks();
    sandbox.sh("mkdir book; cp a.wav book/1.wav; cp a.wav book/2.wav");
    for (commands, want) in [
        ("add a.wav --speed 1.2; add book --resume --speed 2; add b.wav --resume", "1 1.2"),
        ("quit; resume", "1 1.2"),
        ("next", "2 2"),
        ("seek 50; pause; set speed 1.5", "2 1.5"),
        ("next", "3 1.5"),
        ("next", "4 1.2"),
        ("jump 2; quit; resume", "2 1.5"),
        ("stop", "2 1.2"),
        ("set speed 0.8; resume", "2 1.5"),
        ("jump 4", "4 0.8"),
        ("jump 2; add --replace c.wav --speed 1.1", "1 1.1"),
        ("add --replace book --resume; jump 1", "1 1.5"),
    ] {
        assert_eq!(after(&sandbox, commands, "{index} {speed}"), want, "{commands}");
    }
    sandbox.sh("segue quit");
}

#[test]
fn under_remember_a_long_file_keeps_its_speed_until_a_flag_gives_it_another() {
    let sandbox = long_tracks();
    sandbox.wav_at("short.wav", &steady(0.1, 100_000), 1000);
    sandbox.write(".config/segue/config.toml", "remember = '3m'\nspeed = 1.1");
    for (commands, want) in [
        ("add a.wav short.wav b.wav; pause; seek 50; set speed 2", "2"),
        ("next", "1.1"),
        ("set speed 1.3; next", "1.3"),
        ("quit; add --replace a.wav", "2"),
        ("add --replace a.wav --speed 1.5", "1.5"),
    ] {
        assert_eq!(after(&sandbox, commands, "{speed}"), want, "{commands}");
    }
    sandbox.sh("segue quit");
}

#[test]
fn prev_goes_back_by_chapters_to_the_frame_and_from_the_very_start_to_the_track_before() {
    let sandbox = Sandbox::new();
    let sound = book(&sandbox, "b.mka", "-c:a flac");
    let steps = "prev --fade 0\nwait 10f\n";
    let script = format!(
        "add book.wav --start 15\nadd b.mka --resume\nnext --fade 0\nseek 12 --fade 0\n{}\
         seek 3 --fade 0\n{}stop --fade 0",
        steps.repeat(2),
        steps.repeat(2)
    );
    sandbox.write("s.segue", script);
    let got = sandbox.render("run s.segue --rate 8000");
    assert_same(&got, &[4, 0, 0, 15].map(|second| &sound[8000 * second..][..10]).concat());

    sandbox.sh("segue add b.mka --resume; segue pause; segue seek 12; segue quit");
    let _player = sandbox.serve("");
    assert_eq!(after(&sandbox, "prev", "{state} {position}"), "stopped 4");
    assert_eq!(after(&sandbox, "prev; resume", "{chapter.index}"), "1");
}

#[test]
fn prev_goes_back_30_s_through_every_door_and_loses_no_place() {
    let mut sandbox = long_tracks();
    let _bus = sandbox.start_bus();
    let _player = sandbox.serve("");
    let place = |commands| after(&sandbox, commands, "{index} {position}");
    assert_eq!(place("add a.wav b.wav --resume; add c.wav; pause; seek 150; next; seek 190; prev"), "2 160");
    assert_eq!(place("prev --chapter; prev"), "2 100");
    until("the desktop sees it", || sandbox.try_sh("playerctl status").exit == Some(0));
    sandbox.sh("playerctl previous");
    until("the media key is obeyed", || sandbox.position() == 70.0);
    assert_eq!(place("next; seek 50; prev"), "2 70");
    assert_eq!(place("prev; prev; prev"), "2 0");
    assert_eq!(place("prev"), "1 150");

    // For MPD the first track follows the last under `repeat one`, but a book still comes first.
    sandbox.sh("segue set repeat one");
    let mut client = MpdClient::at(&sandbox.path("segue/main.mpd"));
    client.run("previous");
    assert!((120.0..140.0).contains(&sandbox.position()));
    client.run("stop");
    client.run("play");
    assert!((120.0..140.0).contains(&sandbox.position()));
    sandbox.sh("segue pause; segue seek 0");
    client.run("previous");
    assert_eq!(sandbox.status()["index"], 3);
}

#[test]
fn prev_waits_for_a_book_that_is_still_opening() {
    let sandbox = long_tracks();
    let _player = sandbox.serve("");
    sandbox.sh("segue add b.wav --resume; segue add c.wav; segue pause; segue seek 150; segue next");
    let mut door = sandbox.connect();
    // Sent in one piece, they are all there before the first has opened the book.
    door.ask("prev\nprev\nprev");
    until("two steps are taken from the bookmark", || sandbox.position() == 90.0);
    assert_eq!(sandbox.status()["index"], 1);
}

#[test]
fn prev_stays_within_the_track_of_a_cue_sheet() {
    let sandbox = long_tracks();
    let tracks = "TRACK 01 AUDIO\nINDEX 01 00:00:00\nTRACK 02 AUDIO\nINDEX 01 01:40:00\n";
    sandbox.write("a.cue", format!("FILE \"a.wav\" WAVE\n{tracks}"));
    let place = |commands| after(&sandbox, commands, "{index} {position}");
    assert_eq!(place("add a.cue --resume; pause; seek 60; next; seek 40; prev"), "2 10");
    assert_eq!(place("prev"), "2 0");
    assert_eq!(place("prev"), "1 60");
    sandbox.sh("segue quit");
}

#[test]
fn a_speed_and_a_step_back_are_kept_for_a_book_whose_server_has_yet_to_answer() {
    let sandbox = long_tracks();
    let file = sandbox.read("a.wav");
    let gate = Arc::new(Mutex::new(()));
    let its_gate = gate.clone();
    let port = serve(move |request, wire| {
        drop(its_gate.lock());
        send_file(request, wire, &file);
    });
    let _player = sandbox.serve("");
    let add = format!("segue add --replace http://127.0.0.1:{port}/a.wav --resume; segue pause");
    let is_open = || sandbox.status()["duration"] == 200.0;
    sandbox.sh(&add);
    until("it is open", is_open);
    sandbox.sh("segue seek 150; segue add --replace b.wav");

    let closed = gate.lock();
    sandbox.sh(&format!("{add}; segue set speed 2; segue prev"));
    drop(closed);
    until("the step is taken from the bookmark", || sandbox.position() == 120.0);
    assert_eq!(after(&sandbox, "add --replace b.wav", "{speed}"), "1");
    sandbox.sh(&add);
    until("it has its speed again", || sandbox.status()["speed"] == 2.0);
}
