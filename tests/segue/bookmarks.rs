//! Books of many parts, what a bookmark outlives, heard episodes, and the command `bookmarks`.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::web::{send_file, serve};
use crate::support::*;

const DATA: &str = ".local/share/segue";
/// The rate of the parts, which last a minute each.
const LOW_RATE: u32 = 1000;

fn with_book() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["Book/1.wav", "Book/2.wav", "Book/3.wav", "Book/4.wav", "song.wav"] {
        sandbox.wav_at(name, &steady(0.1, 60_000), LOW_RATE);
    }
    sandbox
}

/// Runs commands that are divided by semicolons.
fn run(sandbox: &Sandbox, commands: &str) {
    for command in commands.split(';') {
        sandbox.sh(&format!("segue {command}"));
    }
}

fn file_name(path: &Value) -> &str {
    path.as_str().unwrap_or_default().rsplit('/').next().unwrap()
}

/// Each as its file's name and the tens of seconds into it.
fn listed(sandbox: &Sandbox) -> Vec<String> {
    let all = sandbox.json("segue bookmarks --json");
    let line = |it: &Value| format!("{} {}", file_name(&it["path"]), tens(&it["position"]));
    all.as_array().unwrap().iter().map(line).collect()
}

fn tens(position: &Value) -> u64 {
    position.as_f64().unwrap_or_default() as u64 / 10 * 10
}

fn playing(sandbox: &Sandbox) -> String {
    let status = sandbox.status();
    format!("{} {}", file_name(&status["track"]["path"]), tens(&status["position"]))
}

/// The first track that a render would play.
fn start_of(sandbox: &Sandbox, source: &str) -> String {
    sandbox.write("s.segue", format!("add {source} --resume\nwait 1f\nstatus --json\nstop --fade 0"));
    let status = sandbox.json("segue run s.segue --rate 8000 -o out.wav");
    format!("{} {}", file_name(&status["track"]["path"]), tens(&status["position"]))
}

fn leave_in_part_3(sandbox: &Sandbox, source: &str) {
    run(sandbox, &format!("add --replace {source} --resume; status; jump 3; seek 30; wait 100ms; quit"));
}

#[test]
fn a_book_goes_on_in_its_part_by_every_road() {
    let sandbox = with_book();
    leave_in_part_3(&sandbox, "Book");
    assert_eq!(sandbox.render("Book --resume").len() / 10_000, 8);
    assert_eq!(start_of(&sandbox, "Book --shuffle"), "3.wav 30");

    run(&sandbox, "add --replace Book --resume");
    assert_eq!((playing(&sandbox), sandbox.queue().len()), ("3.wav 30".into(), 4));
    run(&sandbox, "add --replace song.wav; add Book --resume; next");
    assert_eq!(playing(&sandbox), "3.wav 30");
    run(&sandbox, "jump 1; quit; resume; seek 59.7");
    until("the song has ended", || !playing(&sandbox).starts_with("song"));
    assert_eq!(playing(&sandbox), "3.wav 30");

    // A part that is asked for plays, and the book goes on from there.
    run(&sandbox, "jump 1; jump 2");
    assert_eq!(playing(&sandbox), "1.wav 0");
    run(&sandbox, "seek 59.7");
    until("the part has ended", || !playing(&sandbox).starts_with("1.wav"));
    assert_eq!(playing(&sandbox), "2.wav 0");
}

#[test]
fn a_book_that_is_a_list_goes_on_in_its_part() {
    let sandbox = with_book();
    let list = "#EXTM3U\nBook/4.wav\nBook/2.wav\nBook/1.wav\nBook/3.wav\n";
    sandbox.write("list.m3u", list);
    sandbox.write("nameless", list);
    let track = |n: usize| format!("TRACK 0{} AUDIO\nINDEX 01 00:{:02}:00\n", n + 1, n * 5);
    sandbox.write("song.cue", format!("FILE song.wav WAVE\n{}", String::from_iter((0..3).map(track))));
    let folder = sandbox.path("");
    let port = serve(move |request, wire| {
        let name = request.split(' ').nth(1).unwrap()[1..].replace("book", "Book");
        send_file(request, wire, &std::fs::read(folder.join(name)).unwrap());
    });
    let url = format!("http://127.0.0.1:{port}/list.m3u");
    for (source, start) in
        [("list.m3u", "1.wav 30"), ("nameless", "1.wav 30"), (&url, "1.wav 30"), ("song.cue", "song.wav 30")]
    {
        leave_in_part_3(&sandbox, source);
        assert_eq!(start_of(&sandbox, source), start, "{source}");
        run(&sandbox, &format!("bookmarks remove {source}"));
        assert_eq!(listed(&sandbox), [""; 0], "{source}");
    }
}

#[test]
fn a_book_is_found_again_after_its_parts_have_changed_and_starts_over_after_its_end() {
    let sandbox = with_book();
    leave_in_part_3(&sandbox, "Book");
    sandbox.sh("cp song.wav Book/0.wav; mv Book/3.wav 'Book/3 Three.wav'");
    assert_eq!(start_of(&sandbox, "Book"), "3 Three.wav 30");
    sandbox.sh("mv Book Moved");
    assert_eq!(start_of(&sandbox, "Moved"), "3 Three.wav 30");
    sandbox.sh("mv Moved Book; mv Book/3*.wav 3.wav");
    assert_eq!(start_of(&sandbox, "Book"), "4.wav 0");

    sandbox.sh("mv 3.wav Book/");
    run(&sandbox, "add --replace Book --resume; stop --after track; seek 59.8; wait queue; quit");
    assert_eq!(start_of(&sandbox, "Book"), "4.wav 0");
    run(&sandbox, "add --replace Book --resume; seek 59.8; wait queue; quit");
    assert_eq!(start_of(&sandbox, "Book"), "0.wav 0");
    sandbox.sh("cp song.wav Book/5.wav");
    assert_eq!(start_of(&sandbox, "Book"), "5.wav 0");
}

#[test]
fn a_book_follows_a_move_in_the_library_while_it_is_queued() {
    let sandbox = with_book();
    sandbox.sh("mkdir m; mv Book m; for n in 1 2 3 4; do head -c $n song.wav >> m/Book/$n.wav; done");
    sandbox.sh("touch -d yesterday m/Book/*");
    run(&sandbox, "library add m; add m/Book --resume; jump 2; set speed 1.5; seek 20; pause");
    until("it is kept", || listed(&sandbox).contains(&"2.wav 20".into()));
    sandbox.sh("mv m/Book m/New; segue library scan");
    until("the queue follows", || sandbox.status()["track"]["path"].as_str().unwrap().contains("New"));
    run(&sandbox, "jump 3; seek 30; wait 100ms; quit");
    assert!(!sandbox.text(&format!("{DATA}/bookmarks.json")).contains("m/Book"));
    assert_eq!(start_of(&sandbox, "m/New"), "3.wav 30");
    assert_eq!(sandbox.json("segue bookmarks --json")[0]["speed"], 1.5);
}

#[test]
fn a_stored_playlist_takes_its_place_and_its_speed_to_its_new_name() {
    let sandbox = with_book();
    let latest = || {
        let bookmark = &sandbox.json("segue bookmarks --json")[0];
        format!("{} {}", file_name(&bookmark["book"]), bookmark["speed"])
    };
    run(&sandbox, "playlists add first Book");
    leave_in_part_3(&sandbox, "--playlist first --speed 1.5");
    run(&sandbox, "playlists rename first second");
    assert_eq!(latest(), "second.m3u8 1.5");
    run(&sandbox, "add --replace --playlist second --resume");
    assert_eq!(playing(&sandbox), "3.wav 30");
    assert_eq!(sandbox.status()["speed"], 1.5);

    // A player that has it queued goes on under the new name.
    run(&sandbox, "pause; wait 500ms; playlists rename second third; wait 200ms");
    run(&sandbox, "jump 2; seek 20; wait 100ms; quit");
    assert_eq!(latest(), "third.m3u8 1.5");
    assert_eq!(start_of(&sandbox, "--playlist third"), "2.wav 20");
}

#[test]
fn bookmarks_of_version_1_lead_to_the_furthest_part() {
    let sandbox = with_book();
    let url = |name| format!("file://{}", sandbox.path(name).display());
    let file = json!({ "version": 1, "bookmarks": { url("Book/1.wav"): 2, url("Book/3.wav"): 30.5 } });
    sandbox.write(format!("{DATA}/bookmarks.json"), file.to_string());
    assert_eq!(start_of(&sandbox, "Book"), "3.wav 30");
    run(&sandbox, "add song.wav --resume; seek 10; wait 100ms; quit");
    assert_eq!(listed(&sandbox), ["song.wav 10", "1.wav 0", "3.wav 30"]);
}

#[test]
fn a_bookmark_outlives_a_file_that_is_cut_short_and_an_end_but_not_a_seek_past_the_end() {
    let sandbox = Sandbox::new();
    let play = |options: &str| sandbox.try_sh(&format!("segue {options} --resume --device null"));
    for name in ["a.wav", "a.flac", "a.mp3", "a.ogg"] {
        sandbox.encode(name, &noise(8000 * 30, 1), 8000);
        run(&sandbox, &format!("add --replace {name} --resume; seek 20; wait 100ms; quit"));
        play(&format!("{name} --end 0.2"));
        sandbox.sh(&format!("cp {name} whole; truncate -s $(($(wc -c < whole) / 4)) {name}"));
        play(&format!("{name} --duration 0.5"));
        assert_eq!(listed(&sandbox), [format!("{name} 20")]);
        sandbox.sh(&format!("cp whole {name}"));
        play(&format!("{name} --end 21"));
        assert_eq!(sandbox.json("segue bookmarks --json")[0]["position"].as_f64().unwrap().round(), 21.0);
        run(&sandbox, &format!("add --replace {name} --resume; pause; seek 99; quit"));
        assert_eq!(listed(&sandbox), [""; 0], "{name}");
    }
    sandbox.sh("truncate -s 9000 a.wav");
    play("a.wav");
    assert_eq!(listed(&sandbox), ["a.wav 0"]);
}

#[test]
fn a_file_that_has_long_ended_in_damage_is_finished_unless_it_was_once_larger() {
    let sandbox = Sandbox::new();
    let play = |name: &str| sandbox.try_sh(&format!("segue {name} --resume --speed 4 --device null"));
    for name in ["a.wav", "a.flac", "a.mp3"] {
        sandbox.encode(name, &noise(8000 * 8, 1), 8000);
        let cut = format!("cp {name} whole; truncate -s $(($(wc -c < whole) / 4)) {name}");
        let age = format!("touch -d yesterday {name}");
        run(&sandbox, &format!("add --replace {name} --resume; pause; seek 1; quit"));
        sandbox.sh(&format!("{cut}; {age}"));
        for _ in 0..2 {
            play(name);
            assert_eq!(listed(&sandbox).len(), 1, "{name} was once larger");
        }
        run(&sandbox, &format!("bookmarks remove {name}"));
        sandbox.sh(&format!("touch {name}"));
        play(name);
        assert_eq!(listed(&sandbox).len(), 1, "{name} may still grow");
        sandbox.sh(&age);
        play(name);
        assert_eq!(listed(&sandbox), [""; 0], "{name}");
    }
}

#[test]
fn a_bookmark_that_could_not_be_written_is_tried_again_at_quit() {
    let sandbox = with_book();
    sandbox.write(DATA, "in the way");
    run(&sandbox, "add song.wav --resume; seek 40; pause");
    until("the failure is told", || !sandbox.status()["last_error"].is_null());
    sandbox.sh(&format!("rm {DATA}; segue quit"));
    assert_eq!(listed(&sandbox), ["song.wav 40"]);
}

#[test]
fn a_book_on_a_stalled_disk_holds_up_no_other_book_and_no_quit() {
    let sandbox = with_book();
    let source = format!("{PROJECT}/tests/segue/support/stall.c");
    sandbox.sh(&format!("cc -shared -fPIC -Wall -Werror -o stall.so '{source}'; mv Book Disk"));
    let mut player = sandbox.start("env LD_PRELOAD=$HOME/stall.so segue serve");
    until("the player answers", || sandbox.try_sh("segue status").exit == Some(0));
    run(&sandbox, "add Disk --resume; seek 20");
    until("it is kept", || listed(&sandbox) == ["1.wav 20"]);
    sandbox.write("stalled", "");
    run(&sandbox, "add --replace song.wav --resume; seek 10; wait 100ms; quit");
    assert_eq!(player.exit_code(), Some(0));
    assert_eq!(listed(&sandbox), ["song.wav 10", "1.wav 20"]);
    assert!(sandbox.sh("segue history").contains("1.wav"));
}

#[test]
fn bookmarks_are_listed_and_removed_by_every_door_and_stay_removed() {
    let sandbox = with_book();
    assert_eq!(sandbox.sh("segue bookmarks --json"), "[]\n");
    let path = format!("{DATA}/bookmarks.json");
    sandbox.write(&path, include_str!("../fixtures/v4/bookmarks.json"));
    let shown = sandbox.sh("segue bookmarks");
    assert!(shown.lines().next().unwrap().ends_with("Episode 2  https://example.org/2.mp3"), "{shown}");
    let disc = json!({
        "path": "/music/disc.flac", "title": null, "position": 12.25, "duration": 60.0, "speed": 1.5,
        "time": 1767225700.0, "book": "/music/disc.cue",
    });
    assert_eq!(sandbox.json("segue bookmarks --json")[1], disc);
    sandbox.fails("segue bookmarks remove /mus", 1, &["/mus", "no bookmark"]);
    run(&sandbox, "bookmarks remove https://example.org/2.mp3");
    assert_eq!(sandbox.path(&path).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    sandbox.write("s.segue", "bookmarks remove /music/disc.cue\nbookmarks --json");
    sandbox.sh("segue run s.segue --dry-run");
    assert_eq!(listed(&sandbox), ["disc.flac 10", "a.wav 0"]);
    assert_eq!(sandbox.json("segue run s.segue --device null")[0]["title"], "Départ");

    run(&sandbox, "add Book --resume; seek 20");
    until("it is kept", || listed(&sandbox)[0] == "1.wav 20");
    let mut door = sandbox.connect();
    assert_eq!(door.ask("bookmarks")["bookmarks"][1]["title"], "Départ");
    door.ask("pause");
    assert_eq!(door.ask(&format!("bookmarks remove {}", sandbox.path("Book").display()))["ok"], true);
    run(&sandbox, "wait 400ms; quit");
    assert_eq!(listed(&sandbox), ["a.wav 0"]);
}

#[test]
fn episodes_that_were_heard_are_left_out() {
    let sandbox = Sandbox::new();
    let short = wav(&[0.1; 200], 1, LOW_RATE);
    let port = serve(move |request, wire| {
        if request.contains(".wav") {
            return send_file(request, wire, &short);
        }
        send_file(request, wire, feed("").as_bytes());
    });
    let site = format!("http://127.0.0.1:{port}");
    let url = format!("'{site}/feed?key=secret'");
    sandbox.sh(&format!("segue {url} --resume --limit 1 --device null"));
    assert_eq!(start_of(&sandbox, &url), "two.wav 0");
    sandbox.sh(&format!("segue {url} --resume --device null"));
    let said = sandbox.fails(&format!("segue {url} --resume --device null"), 0, &["nothing is new"]);
    assert!(!said.contains("secret"));
    run(&sandbox, &format!("add {url} --resume; wait queue"));
    assert!(sandbox.status()["last_error"].as_str().unwrap().contains("nothing is new"));
    assert_eq!(sandbox.queue().len(), 0);
    run(&sandbox, &format!("bookmarks remove {site}/feed"));
    assert_eq!(start_of(&sandbox, &url), "one.wav 0");

    sandbox.write("feed.rss", feed(&site));
    let fixture = include_str!("../fixtures/v4/episodes.json");
    sandbox.write(
        format!("{DATA}/episodes.json"),
        fixture.replace("/music/", sandbox.path("").to_str().unwrap()),
    );
    assert_eq!(start_of(&sandbox, "feed.rss"), "two.wav 0");
    sandbox.fails("segue add feed.rss --resume --limit 1", 0, &["feed.rss", "nothing is new"]);
}

fn feed(site: &str) -> String {
    let item = |(guid, day)| {
        format!(
            "<item><title>{guid}</title><guid>{guid}</guid><pubDate>{day} Jan 2024 10:00:00 GMT</pubDate>\
             <enclosure url='{site}/{guid}.wav' type='audio/wav'/></item>"
        )
    };
    let items = [("one", "Tue, 02"), ("two", "Mon, 01")].map(item).concat();
    format!("<?xml version='1.0'?><rss version='2.0'><channel><title>Show</title>{items}</channel></rss>")
}
