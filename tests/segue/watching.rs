//! The library follows the disk: watching, files that move, and disks that go.

use std::fs::{self, File};
use std::io::Write;
use std::thread::sleep;
use std::time::Duration;

use crate::library::tagged;
use crate::support::mpd::MpdClient;
use crate::support::*;

const DATA: &str = ".local/share/segue";
/// A watcher would have scanned by then.
const SETTLING: Duration = Duration::from_millis(2500);

/// Each song is 200 s long, and has its file's name as its title.
fn with_songs(paths: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.wav_at("long.wav", &tone(100.0, 200_000, 1000), 1000);
    for path in paths {
        sandbox.sh(&format!(
            "mkdir -p $(dirname {path}); flac -s --lax -T TITLE=$(basename {path} .flac) -o {path} long.wav"
        ));
    }
    sandbox
}

/// Each line that a command prints, with the paths taken from the sandbox.
fn lines(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let home = sandbox.path("").display().to_string();
    sandbox.try_sh(line).out.replace(&home, "").lines().map(String::from).collect()
}

fn queue(sandbox: &Sandbox) -> Vec<String> {
    lines(sandbox, "segue queue --format {path}")
}

#[track_caller]
fn until_library_is(sandbox: &Sandbox, paths: &[&str]) {
    until(&format!("the library is {paths:?}"), || lines(sandbox, "segue search | sort") == paths);
}

/// Gives each song a sticker that holds the path that it has now.
fn label(sandbox: &Sandbox, paths: &[&str]) {
    let song = |path: &&str| (sandbox.path(path).display().to_string(), serde_json::json!({"was": path}));
    let songs: serde_json::Map<_, _> = paths.iter().map(song).collect();
    sandbox.write(
        format!("{DATA}/stickers.json"),
        serde_json::json!({"version": 1, "songs": songs}).to_string(),
    );
}

/// The songs whose stickers have followed them, as "OLD NEW".
fn followed(sandbox: &Sandbox) -> Vec<String> {
    let home = sandbox.path("").display().to_string();
    let file = sandbox.json(&format!("cat {DATA}/stickers.json"));
    let mut moved = Vec::new();
    for (path, stickers) in file["songs"].as_object().unwrap() {
        let (old, new) = (stickers["was"].as_str().unwrap(), path.replace(&home, ""));
        if old != new {
            moved.push(format!("{old} {new}"));
        }
    }
    moved.sort();
    moved
}

#[test]
fn serve_scans_at_its_start_and_then_sees_each_change() {
    let sandbox = with_songs(&["m/a.flac", "new/deep/b.flac", "other/c.flac"]);
    sandbox.sh("segue library add m; cp m/a.flac m/early.flac");
    let _player = sandbox.serve("");
    until_library_is(&sandbox, &["m/a.flac", "m/early.flac"]);
    sandbox.sh("mv new m; rm m/early.flac");
    until_library_is(&sandbox, &["m/a.flac", "m/new/deep/b.flac"]);
    sandbox.sh("metaflac --remove-tag=title --set-tag=title=Retagged m/new/deep/b.flac");
    until("the new tag", || sandbox.try_sh("segue search retagged").exit == Some(0));
    sandbox.sh("segue library add other; echo new >m/.mpdignore");
    until_library_is(&sandbox, &["m/a.flac", "other/c.flac"]);
    sandbox.sh("mv other away");
    until("the missing folder is told of", || sandbox.text("serve.log").contains("keeps what it knew"));
    sandbox.sh("cp m/a.flac away/d.flac; mv away other");
    until_library_is(&sandbox, &["m/a.flac", "other/c.flac", "other/d.flac"]);
}

#[test]
fn a_player_on_demand_watches_only_for_a_client_and_none_does_if_that_is_off() {
    let sandbox = with_songs(&["m/a.flac"]);
    sandbox.sh("segue library add m; segue add m; cp m/a.flac m/b.flac");
    sleep(SETTLING);
    assert_eq!(lines(&sandbox, "segue search"), ["m/a.flac"]);
    let client = MpdClient::at(&sandbox.path("segue/main.mpd"));
    until_library_is(&sandbox, &["m/a.flac", "m/b.flac"]);
    drop(client);
    sandbox.sh("rm m/b.flac");
    sleep(SETTLING);
    assert_eq!(lines(&sandbox, "segue search").len(), 2);
    let screen = sandbox.start("segue status --follow --keep");
    until_library_is(&sandbox, &["m/a.flac"]);
    drop(screen);

    sandbox.write(".config/segue/config.toml", "watch = false\n");
    sandbox.sh("segue quit; cp m/a.flac m/c.flac");
    until("the player has gone", || sandbox.try_sh("flock -n segue/main.lock true").exit == Some(0));
    let _player = sandbox.serve("");
    let _client = MpdClient::at(&sandbox.path("segue/main.mpd"));
    sleep(SETTLING);
    assert_eq!(lines(&sandbox, "segue search"), ["m/a.flac"]);
}

#[test]
fn a_watcher_sleeps_and_wakes_a_client_only_for_a_change() {
    let sandbox = with_songs(&["m/a.flac"]);
    sandbox.sh("segue library add m");
    let player = sandbox.serve("");
    let mut client = MpdClient::at(&sandbox.path("segue/main.mpd"));
    client.send("idle");
    sandbox.sh("echo words >m/notes.txt");
    sleep(SETTLING);
    assert_eq!(client.ask("noidle"), [""; 0]);
    let switches = || {
        let tasks = format!("/proc/{}/task/*/status", player.0.id());
        sandbox.sh(&format!("grep ctxt $(grep -l 'Name:.watch' {tasks})"))
    };
    until("the watcher sleeps", || {
        let before = switches();
        sleep(Duration::from_millis(1500));
        switches() == before
    });
    client.send("idle");
    sandbox.sh("cp m/a.flac m/b.flac");
    assert_eq!(client.answer(), ["changed: database"]);
    assert_eq!(client.ask("idle update\nnoidle"), [""; 0]);
}

#[test]
fn a_file_that_is_being_copied_in_is_not_reported_and_ends_with_its_tags() {
    let sandbox = with_songs(&["m/a.flac", "whole.flac"]);
    sandbox.sh("segue library add m");
    let _player = sandbox.serve("");
    let bytes = sandbox.read("whole.flac");
    let mut file = File::create(sandbox.path("m/slow.flac")).unwrap();
    file.write_all(&bytes[..20]).unwrap();
    sandbox.sh("cp m/a.flac m/b.flac");
    until_library_is(&sandbox, &["m/a.flac", "m/b.flac"]);
    sandbox.fails("segue library scan", 0, &["slow.flac is still being written"]);
    file.write_all(&bytes[20..]).unwrap();
    drop(file);
    until("its tags", || lines(&sandbox, "segue search title:whole") == ["m/slow.flac"]);
    assert_eq!(sandbox.text("serve.log"), "");
}

#[test]
fn a_running_queue_playlists_stickers_and_bookmarks_follow_a_move() {
    let sandbox = with_songs(&["m/Old/a.flac", "m/Old/b.flac", "m/c.flac"]);
    let list = format!("{DATA}/playlists/kept.m3u8");
    let b = sandbox.path("m/Old/b.flac").display().to_string();
    sandbox
        .write(&list, format!("#EXTM3U\r\n# Mine\r\n{b}\r\nOld/a.flac\r\nfile://{b}\r\ngone.flac\r\nc.flac"));
    label(&sandbox, &["m/Old/b.flac", "m/c.flac"]);
    sandbox.sh("segue library add m; segue add --resume m/Old; segue seek 50; segue next; segue seek 70");
    sandbox.sh("segue pause; segue remove 1");
    until("the bookmarks", || sandbox.text(&format!("{DATA}/bookmarks.json")).contains("b.flac"));
    sandbox.sh("mv m/Old m/New; segue library scan");
    until("the queue follows", || queue(&sandbox) == ["m/New/b.flac"]);
    assert_eq!(lines(&sandbox, "segue status --format '{state} {path}'"), ["paused m/New/b.flac"]);
    sandbox.sh("segue seek 90; segue undo");
    assert_eq!(queue(&sandbox), ["m/New/a.flac", "m/New/b.flac"]);
    sandbox.sh("segue jump 1");
    until("it goes on from its bookmark", || sandbox.position() >= 50.0);
    assert!(sandbox.status()["last_error"].is_null());
    assert_eq!(followed(&sandbox), ["m/Old/b.flac m/New/b.flac"]);
    assert_eq!(
        lines(&sandbox, &format!("cat {list}")),
        ["#EXTM3U", "# Mine", "m/New/b.flac", "New/a.flac", "m/New/b.flac", "gone.flac", "c.flac"]
    );
}

#[test]
fn a_saved_queue_follows_each_move_once_by_either_spelling_of_its_folder() {
    let sandbox = with_songs(&["real/a.flac", "real/b.flac"]);
    sandbox.sh("ln -s real m; segue library add m; segue add m/a.flac real/b.flac; segue quit");
    sandbox.sh("cd m; mv a.flac t; mv b.flac a.flac; mv t b.flac; segue library scan");
    sandbox.sh("mv m/a.flac m/c.flac; segue library scan");
    for _ in 0..2 {
        sandbox.sh("segue resume");
        assert_eq!(queue(&sandbox), ["m/b.flac", "real/c.flac"]);
        assert_eq!(lines(&sandbox, "segue queue --format {title}; segue quit"), ["a", "b"]);
    }
}

#[test]
fn moves_open_from_their_first_version() {
    let sandbox = with_songs(&["m/a.flac"]);
    sandbox.sh("segue add m; segue quit; mv m/a.flac 'm/b c.flac'");
    let fixture = fs::read_to_string(format!("{PROJECT}/tests/fixtures/v4/moves.json")).unwrap();
    let moves = fixture.replace("/home/", sandbox.path("").to_str().unwrap());
    sandbox.write(".local/state/segue/moves/1700000000000000.json", moves);
    sandbox.sh("segue resume");
    assert_eq!(queue(&sandbox), ["m/b c.flac"]);
}

#[test]
fn a_move_is_followed_only_where_it_is_sure() {
    let cases: [(&str, &[&str]); 12] = [
        ("cp -p m/a.flac m/c.flac", &[]),
        ("ln m/a.flac m/c.flac", &[]),
        ("mkdir m/z; cp m/a.flac m/z; rm m/a.flac", &[]),
        ("mkdir m/z; rm m/x/twin.flac; cp -p m/y/twin.flac m/z", &[]),
        ("mkdir m/v m/w; cp -p m/a.flac m/v; cp -p m/a.flac m/w; rm m/a.flac", &[]),
        ("mkdir m/z; cp -p m/b.flac m/z/a.flac; rm m/a.flac", &[]),
        ("mv m/a.flac m/a.old.flac; cp m/a.old.flac m/a.flac", &[]),
        ("mkdir m/z; cp -p m/a.flac m/z; rm m/a.flac", &["m/a.flac m/z/a.flac"]),
        ("mv m/x m/q; mv m/y m/p", &["m/x/twin.flac m/q/twin.flac", "m/y/twin.flac m/p/twin.flac"]),
        ("mv m/b.flac m/c.flac; mv m/a.flac m/b.flac", &["m/a.flac m/b.flac", "m/b.flac m/c.flac"]),
        ("mv m/a.flac m/c.flac; rm -r .cache", &["m/a.flac m/c.flac"]),
        ("mv m/a.flac .; segue library scan; mv a.flac m/c.flac", &["m/a.flac m/c.flac"]),
    ];
    for (change, moves) in cases {
        let sandbox = with_songs(&["m/a.flac", "m/b.flac", "m/x/twin.flac"]);
        sandbox.sh("cp -a m/x m/y; segue library add m");
        label(&sandbox, &["m/a.flac", "m/b.flac", "m/x/twin.flac", "m/y/twin.flac"]);
        sandbox.sh(&format!("{change}; segue library scan"));
        assert_eq!(followed(&sandbox), moves, "{change}");
    }
}

#[test]
fn a_disk_that_is_unmounted_keeps_its_tracks_and_its_data() {
    let sandbox = with_songs(&["m/a.flac", "m/plain/b.flac"]);
    let disk = tempfile::tempdir_in("/dev/shm").unwrap();
    tagged(&sandbox, &format!("{}/c.flac", disk.path().display()), &noise(300, 1), &[]);
    sandbox.sh(&format!("ln -s {} m/disk; segue library add m", disk.path().display()));
    label(&sandbox, &["m/disk/c.flac"]);
    sandbox.sh("cp -p m/disk/c.flac m; rm m/disk m/plain/b.flac; mkdir m/disk");
    for _ in 0..2 {
        sandbox.fails("segue library scan", 1, &["m/disk: it is empty", "keeps what it knew of it, 1 file"]);
        until_library_is(&sandbox, &["m/a.flac", "m/c.flac", "m/disk/c.flac"]);
    }
    sandbox.sh("rmdir m/disk; segue library scan");
    until_library_is(&sandbox, &["m/a.flac", "m/c.flac"]);
    assert_eq!(followed(&sandbox), [""; 0]);
}

#[test]
fn the_times_of_adding_are_private_and_never_written_over_unread() {
    let sandbox = with_songs(&["m/a.flac"]);
    let path = format!("{DATA}/added");
    assert_eq!(sandbox.sh(&format!("segue library add m >/dev/null; stat -c %a {path}")), "600\n");
    let good = sandbox.read(&path);
    let mut newer = good.clone();
    newer[12] = 2;
    sandbox.sh("cp m/a.flac m/b.flac");
    for (bytes, cause) in [(&good[..good.len() - 20], "damaged"), (&newer, "newer segue")] {
        sandbox.write(&path, bytes);
        sandbox.fails("segue library scan", 1, &["added: ", cause]);
        assert_eq!(sandbox.read(&path), bytes);
        assert_eq!(lines(&sandbox, "segue search").len(), 2);
    }
}

fn times_added(sandbox: &Sandbox) -> Vec<String> {
    lines(sandbox, "segue search --format '{title} {added}' | sort")
}

#[test]
fn the_time_of_adding_and_the_history_outlast_a_move_new_tags_and_the_index() {
    let sandbox = with_songs(&["m/a.flac", "b.flac"]);
    sandbox.sh("touch -d @1000000000 m/a.flac b.flac; segue library add m; mv b.flac m");
    sandbox.sh("segue library scan & segue library scan; wait");
    let times = times_added(&sandbox);
    assert_eq!(times[0], "a 1000000000");
    assert_eq!(lines(&sandbox, "segue search added:1h"), ["m/b.flac"]);
    sandbox.sh("segue m/a.flac --end 0.2");
    sandbox.sh("mkdir m/new; mv m/*.flac m/new; rm -r .cache; segue library scan");
    sandbox.sh("metaflac --set-tag=genre=Pop m/new/a.flac; segue library scan");
    assert_eq!(times_added(&sandbox), times);
    assert_eq!(lines(&sandbox, "segue history --format {path}"), ["m/new/a.flac"]);
}

#[test]
fn the_times_of_adding_open_from_their_first_version() {
    let sandbox = with_songs(&["m/a.flac", "m/b.flac"]);
    sandbox.write(format!("{DATA}/added"), fs::read(format!("{PROJECT}/tests/fixtures/v4/added")).unwrap());
    // This is the one path to the sandbox that the fixture can know.
    sandbox.sh("segue library add /proc/self/cwd/m");
    assert_eq!(times_added(&sandbox), ["a 1500000000", "b 1600000000"]);
}
