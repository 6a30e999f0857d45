//! Bursts, abandoned work and clients that misbehave: the player stays small, and answers.

use std::io::Write;

use rustix::process::Signal;

use crate::control::long_tracks;
use crate::support::*;

fn threads(player: &Process) -> usize {
    std::fs::read_dir(format!("/proc/{}/task", player.0.id())).unwrap().count()
}

#[test]
fn a_burst_of_skips_and_seeks_leaves_few_threads_and_ends_in_the_right_place() {
    let sandbox = long_tracks();
    let player = sandbox.serve("");
    sandbox.write("list.m3u", "a.wav\n".repeat(1100));
    sandbox.sh("segue add list.m3u");
    let mut door = sandbox.connect();
    door.0.get_mut().write_all("next\nseek 5\n".repeat(1000).as_bytes()).unwrap();
    let most =
        door.take(2000).inspect(|answer| assert_eq!(answer["ok"], true)).map(|_| threads(&player)).max();
    assert!(most.unwrap() < 100, "{most:?} threads");
    assert_eq!(sandbox.status()["index"], 1001);
    until("it plays on", || sandbox.position() > 5.1);
}

#[test]
fn skipping_a_pipe_that_nobody_writes_leaves_no_thread() {
    let sandbox = long_tracks();
    let player = sandbox.serve("");
    sandbox.sh("mkfifo pipe; segue add a.wav pipe");
    let before = threads(&player);
    sandbox.sh("for n in $(seq 20); do segue jump 2; segue jump 1; done");
    until("the threads end", || threads(&player) <= before + 3);
}

#[test]
fn a_pipe_that_was_looked_ahead_into_plays_whole_after_a_skip() {
    let (sandbox, b) = (Sandbox::new(), noise(30_000, 2));
    sandbox.wav("a.wav", &steady(0.0, 40_000));
    sandbox.wav("b.wav", &b);
    sandbox.sh("mkfifo pipe");
    let _writer = sandbox.start("cp b.wav pipe");
    let heard = sandbox.script("add a.wav pipe\nwait 1000f\nnext --fade 0\nwait queue");
    assert_same(&heard[1000..], &b);
}

#[test]
fn the_music_goes_on_after_hundreds_of_files_have_vanished() {
    let sandbox = long_tracks();
    sandbox.wav("short.wav", &noise(100, 1));
    sandbox.write("list.m3u", format!("a.wav\n{}c.wav", "short.wav\n".repeat(600)));
    sandbox.sh("segue add list.m3u; rm short.wav; segue seek 199.8");
    until("the last track plays", || sandbox.status()["index"] == 602 && sandbox.position() > 0.0);
}

#[test]
fn clients_that_have_left_do_not_count_toward_the_limit() {
    let sandbox = long_tracks();
    sandbox.sh("segue add a.wav");
    for line in ["events\n", "wait queue\n", "status --follow\n"].repeat(200) {
        sandbox.connect().0.get_mut().write_all(line.as_bytes()).unwrap();
    }
    until("it answers", || sandbox.try_sh("segue status").exit == Some(0));
}

#[test]
fn an_events_client_that_is_dropped_says_so_and_fails() {
    let sandbox = long_tracks();
    sandbox.sh("segue add a.wav");
    let mut client = sandbox.start("segue events >heard 2>said");
    until("it listens", || sandbox.sh("segue toggle; cat heard").contains("paused"));
    client.signal(Signal::STOP);
    let mut door = sandbox.connect();
    for _ in 0..200 {
        door.0.get_mut().write_all("toggle\n".repeat(100).as_bytes()).unwrap();
        assert_eq!(door.by_ref().take(100).count(), 100);
    }
    client.signal(Signal::CONT);
    assert_eq!(client.exit_code(), Some(1));
    assert!(sandbox.text("said").contains("behind"), "{}", sandbox.text("said"));
}
