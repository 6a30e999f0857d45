//! `--endless`: the order of its draws, and how it meets the queue's commands, a restart and the disk.

use std::collections::HashSet;

use serde_json::json;

use crate::support::mpd::MpdClient;
use crate::support::*;

const SHORT: usize = RATE as usize / 10;

/// Tracks that each have a level of their own, by as many artists as there are letters in `artists`.
fn collection(artists: &str, frames: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir Music");
    for (number, artist) in artists.chars().enumerate() {
        let name = format!("Music/{number}.flac");
        sandbox.encode(&name, &track(number, frames), RATE);
        sandbox.sh(&format!("metaflac --set-tag=ARTIST={artist} {name}"));
    }
    sandbox
}

fn track(number: usize, frames: usize) -> Sound {
    steady((number + 1) as f32 / 32.0, frames)
}

/// The numbers of the short tracks in a sound. Each must be whole, with no gap before the next.
#[track_caller]
fn order_in(sound: &[Frame]) -> Vec<usize> {
    let mut order = Vec::new();
    for piece in sound.chunks_exact(SHORT) {
        let number = (piece[0][0] * 32.0).round() as usize - 1;
        assert_within(piece, &track(number, SHORT), 1e-4);
        order.push(number);
    }
    order
}

fn long_collection() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["Music/a", "Music/b", "Music/c", "Music/d", "Music/e", "Music/f", "wish"] {
        sandbox.wav_at(format!("{name}.wav"), &steady(0.1, 120_000), 1000);
    }
    sandbox
}

fn current(sandbox: &Sandbox) -> String {
    sandbox.status()["track"]["path"].as_str().unwrap().rsplit('/').next().unwrap().to_owned()
}

fn skip_through(sandbox: &Sandbox, count: usize) -> Vec<String> {
    let skip = |_| {
        sandbox.sh("segue next");
        current(sandbox)
    };
    (0..count).map(skip).collect()
}

#[test]
fn one_seed_gives_one_gapless_order_that_keeps_tracks_and_artists_apart() {
    let artists = "aAaaaaabbcde";
    let sandbox = collection(artists, SHORT);
    let sound = sandbox.render("Music --endless --seed 1 --duration 15s");
    let order = order_in(&sound);
    assert_eq!((order.len(), order.iter().collect::<HashSet<_>>().len()), (150, 12));
    let artist = |number: usize| artists.as_bytes()[number].to_ascii_lowercase();
    for stretch in order.windows(7) {
        assert!(!stretch[1..].contains(&stretch[0]) && artist(stretch[0]) != artist(stretch[1]), "{order:?}");
    }
    assert_ne!(order_in(&sandbox.render("Music --endless --seed 2 --duration 15s")), order);

    sandbox.write("s.segue", "add Music --endless --repeat all\nwait 2s\nset shuffle on\n");
    assert_same(&sandbox.render(&format!("run s.segue --rate {RATE} --seed 1 --duration 15s")), &sound);
    sandbox.sh("segue Music --endless --seed 1 --duration 1s --live -o live.wav");
    assert_same(&read_wav(&sandbox.read("live.wav")).0, &sound[..RATE as usize]);
}

#[test]
fn a_render_with_no_end_is_refused() {
    let sandbox = collection("ab", SHORT);
    sandbox.fails("segue Music --endless -o out.wav", 2, &["for ever"]);
    let cues = ["next", "remove 1", "set repeat off", "add --replace Music --endless"];
    let with_cues = cues.map(|cue| format!("every 1s {cue}\nadd Music --endless"));
    for script in
        with_cues.into_iter().chain(["add Music --endless".into(), "play Music --endless\nquit".into()])
    {
        sandbox.write("s.segue", script);
        sandbox.fails("segue run s.segue -o out.wav", 2, &["for ever"]);
    }
    assert!(!sandbox.path("out.wav").exists());
    sandbox.write("s.segue", "add Music --endless\nwait 1s\nclear");
    sandbox.sh("segue run s.segue --dry-run; segue run s.segue -o out.wav");
    sandbox.fails("cat Music/0.flac | segue - --endless", 2, &["pipe"]);
}

#[test]
fn what_is_added_plays_once_before_the_next_draw() {
    let sandbox = collection("abcd", SHORT);
    sandbox.wav("wish.wav", &track(20, SHORT));
    let mut order = order_in(&sandbox.render("Music --endless --seed 3 --duration 1900ms"));
    order.insert(5, 20);
    sandbox.write("s.segue", "add Music --endless --shuffle --seed 3\nwait 450ms\nadd wish.wav");
    assert_eq!(order_in(&sandbox.render(&format!("run s.segue --rate {RATE} --duration 2s"))), order);
}

#[test]
fn broken_files_are_named_once_and_leave_no_gap() {
    let sandbox = collection("abc", SHORT);
    sandbox.write("Music/broken.flac", "fLaC and no more");
    let said = sandbox.fails("segue Music --endless --duration 3s -o out.wav", 1, &[]);
    assert_eq!(said.matches("broken.flac").count(), 1, "{said}");
    assert_eq!(order_in(&sandbox.output()).len(), 30);

    // Tracks with no frames would go round for ever without filling the render.
    sandbox.wav("Empty/none.wav", &[]);
    sandbox.fails("segue Empty --endless --duration 3s -o none.wav", 1, &["none.wav"]);
    sandbox.fails("segue Music --endless --start 5s --duration 3s -o none.wav", 1, &["0.flac"]);
}

#[test]
fn it_keeps_a_hundred_finished_entries_and_ends_at_clear_or_replace() {
    let sandbox = long_collection();
    let state = || {
        let status = sandbox.status();
        json!([status["endless"], status["state"], status["index"], status["queue_length"]])
    };
    sandbox.sh("segue add Music --endless");
    assert_eq!(state(), json!([true, "playing", 1, 4]));
    let mut door = sandbox.connect();
    for _ in 0..120 {
        assert_eq!(door.ask("next")["ok"], true);
    }
    assert_eq!(state(), json!([true, "playing", 101, 104]));
    sandbox.sh("segue remove 1-104");
    assert_eq!(state(), json!([true, "playing", 1, 4]));
    sandbox.sh("segue add wish.wav; segue next; segue undo");
    assert_eq!(state(), json!([true, "playing", 2, 5]));

    sandbox.sh("segue add --replace wish.wav");
    assert_eq!(state(), json!([false, "playing", 1, 1]));
    sandbox.sh("segue undo");
    assert_eq!(state(), json!([true, "playing", 2, 5]));
    sandbox.sh("segue clear");
    assert_eq!(state(), json!([false, "stopped", null, 0]));
}

#[test]
fn a_search_goes_on_after_a_restart_as_it_would_have() {
    let sandbox = long_collection();
    sandbox.sh("segue library add Music; segue add --search wav --endless --seed 5");
    let unbroken = skip_through(&sandbox, 12);
    sandbox.sh("segue add --replace --search wav --endless --seed 5");
    let mut order = skip_through(&sandbox, 4);
    sandbox.sh("segue quit");

    let _player = sandbox.serve("");
    sandbox.sh("segue resume");
    let wish = sandbox.path("wish.wav");
    MpdClient::at(&sandbox.path("segue/main.mpd")).run(&format!("add {}", wish.display()));
    assert_eq!(skip_through(&sandbox, 1), ["wish.wav"]);
    order.extend(skip_through(&sandbox, 1));
    until("the search is made again", || sandbox.queue().len() == 10);
    order.extend(skip_through(&sandbox, 7));
    assert_eq!(order, unbroken);
}

#[test]
fn new_files_join_in_and_it_waits_while_every_file_is_away() {
    let sandbox = collection("abc", SHORT);
    let _player = sandbox.serve("");
    sandbox.sh("segue add Music --endless");
    sandbox.wav("new.wav", &track(9, SHORT));
    sandbox.sh("mv new.wav Music/");
    until("the new file is drawn", || sandbox.queue().contains(&"new.wav".into()));

    sandbox.sh("mv Music Away");
    let version = || sandbox.status()["queue_version"].as_u64().unwrap();
    until("the draws come to rest", || {
        let before = version();
        sandbox.sh("sleep 1.5");
        version() == before
    });
    assert_eq!(sandbox.status()["state"], "playing");
    let at_rest = version();
    sandbox.sh("mv Away Music");
    until("the music goes on", || version() > at_rest + 5);
}

#[test]
fn it_follows_a_source_that_is_renamed_and_repeats_no_track_sooner_for_it() {
    let sandbox = long_collection();
    sandbox.sh("mkdir All; mv Music All/Old; segue library add All; segue add All/Old --endless --seed 2");
    sandbox.sh("mv All/Old All/New; segue library scan");
    let is_in_the_new_folder = |track: &serde_json::Value| track["path"].as_str().unwrap().contains("/New/");
    let has_followed =
        || sandbox.json("segue queue --json").as_array().unwrap().iter().all(is_in_the_new_folder);
    until("the queue follows", has_followed);
    let mut order = vec![current(&sandbox)];
    order.extend(skip_through(&sandbox, 12));
    assert!(order.windows(4).all(|row| !row[1..].contains(&row[0])), "{order:?}");
    assert!(has_followed() && sandbox.queue().len() < 20, "{:?}", sandbox.queue());

    sandbox.wav("All/New/fresh.wav", &track(9, 30 * SHORT));
    until("a new file there is drawn", || skip_through(&sandbox, 1) == ["fresh.wav"]);
}
