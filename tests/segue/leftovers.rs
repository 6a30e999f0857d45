//! Work that nobody wants any more ends, and leaves no thread behind.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use crate::mpd::connect;
use crate::support::*;

fn threads_named(player: &Process, name: &str) -> usize {
    let threads = std::fs::read_dir(format!("/proc/{}/task", player.0.id())).unwrap().flatten();
    let names = threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("comm")).ok());
    names.filter(|own| own.trim() == name).count()
}

/// Serves an hour of sound at its own pace. The count is that of the answers that are being sent.
fn slow_site() -> (String, Arc<AtomicUsize>) {
    let sending = Arc::new(AtomicUsize::new(0));
    let count = sending.clone();
    let file = wav(noise(3_600_000, 1).as_flattened(), 2, 1000);
    let port = web::serve(move |request, wire| {
        count.fetch_add(1, SeqCst);
        let mut answer = std::io::Cursor::new(Vec::new());
        web::send_file(request, &mut answer, &file);
        for piece in answer.get_ref().chunks(2048) {
            if wire.write_all(piece).is_err() {
                break;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        count.fetch_sub(1, SeqCst);
    });
    (format!("http://127.0.0.1:{port}/long.wav"), sending)
}

#[test]
fn questions_about_a_stalled_disk_hold_one_thread_for_each_file() {
    let sandbox = Sandbox::new();
    sandbox.wav("Disk/a.wav", &noise(1000, 1));
    sandbox.wav("well.wav", &noise(RATE as usize, 1));
    sandbox.wav_at("long.wav", &noise(200_000, 1), 1000);
    let source = format!("{PROJECT}/tests/segue/support/stall.c");
    sandbox.sh(&format!("cc -shared -fPIC -Wall -Werror -o stall.so '{source}'; segue library add Disk"));
    let player = sandbox.start("env LD_PRELOAD=$HOME/stall.so segue serve");
    until("the player answers", || sandbox.try_sh("segue status").exit == Some(0));
    let mut client = connect(&sandbox);
    sandbox.write("stalled", "");
    client.run(&format!("add {}; add a.wav; play", sandbox.path("long.wav").display()));
    let mut door = sandbox.connect();
    for _ in 0..20 {
        assert_eq!(door.ask("status")["ok"], true);
    }
    until("one thread is left", || threads_named(&player, "tags") == 1);

    client.run(&format!("clear; add {}", sandbox.path("well.wav").display()));
    assert_eq!(sandbox.json("segue queue --json")[0]["duration"], 1.0);
    sandbox.sh("rm stalled");
    until("no thread is left", || threads_named(&player, "tags") == 0);
}

#[test]
fn info_stops_reading_when_its_client_leaves() {
    let sandbox = Sandbox::new();
    let (url, sending) = slow_site();
    let player = sandbox.serve("");
    let mut door = sandbox.connect();
    writeln!(door.0.get_mut(), "info --loudness {url} {url}").unwrap();
    until("it reads", || sending.load(SeqCst) > 0);
    drop(door);
    until("it stops", || sending.load(SeqCst) == 0 && threads_named(&player, "client") == 0);
}

#[test]
fn a_track_that_is_cleared_is_measured_no_further() {
    let (url, sending) = slow_site();
    for setting in ["replaygain auto", "crossfade auto"] {
        let sandbox = Sandbox::new();
        let player = sandbox.serve("");
        sandbox.sh(&format!("segue set {setting}; segue add {url} {url}"));
        until("both are measured", || threads_named(&player, "loudness") == 2);
        sandbox.sh("segue clear");
        until("it stops", || sending.load(SeqCst) == 0 && threads_named(&player, "loudness") == 0);
    }
}
