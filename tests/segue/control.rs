//! A running player, steered from the shell and through its socket.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;

use rustix::process::Signal;
use serde_json::json;

use crate::support::*;

/// Tracks that outlast any test.
pub fn long_tracks() -> Sandbox {
    let sandbox = Sandbox::new();
    ["a.wav", "b.wav", "c.wav"].iter().for_each(|name| sandbox.wav_at(name, &steady(0.1, 200_000), 1000));
    sandbox
}

#[test]
fn without_a_player_commands_are_exit_3_and_without_a_device_exit_4() {
    let sandbox = long_tracks();
    for command in ["status", "next", "quit", "events", "wait queue", "fx stop --all", "pause --name other"] {
        sandbox.fails(&format!("segue {command}"), 3, &["no player"]);
    }
    for command in ["a.wav", "run - </dev/null"] {
        sandbox.fails(&format!("SEGUE_DEVICE= segue {command}"), 4, &["--device null", "-o"]);
    }
    for command in ["add a.wav", "fx ding", "serve"] {
        let said = sandbox.fails(&format!("SEGUE_DEVICE= segue {command}"), 4, &["SEGUE_DEVICE=null"]);
        assert!(!said.contains("--device"), "{command} refuses that flag: {said}");
    }
    assert_eq!(sandbox.json("segue devices --json")[0]["name"], "null");
}

#[test]
fn the_unit_waits_for_a_player_that_a_command_started_and_then_takes_its_place() {
    let sandbox = long_tracks();
    let unit = include_str!("../../packaging/segue.service");
    let start = unit.lines().find_map(|line| line.strip_prefix("ExecStart=@PREFIX@/bin/")).unwrap();
    sandbox.sh("segue add a.wav; touch unit.log");
    let mut service = sandbox.start(&format!("{start} 2>unit.log"));
    until("it waits", || sandbox.text("unit.log").contains("waiting for it to end"));
    assert_eq!(sandbox.status()["state"], "playing");
    sandbox.sh("segue quit");
    until("it has taken over", || sandbox.try_sh("segue status").exit == Some(0));
    assert_eq!(sandbox.queue(), ["a.wav"]);
    sandbox.sh("segue quit");
    assert_eq!(service.exit_code(), Some(0));
}

#[test]
fn twenty_first_commands_start_one_player_past_a_stale_socket() {
    let sandbox = long_tracks();
    drop(sandbox.serve(""));
    assert!(sandbox.path("segue/main.sock").exists());
    // `cat` ends only if the player holds neither its pipe nor a further descriptor for it.
    sandbox.sh("{ for n in $(seq 20); do segue add a.wav & done; wait; } 2>&1 7>&1 | cat");
    assert_eq!(sandbox.status()["queue_length"], 20);
    sandbox.fails("segue serve", 1, &["running already"]);
    sandbox.sh("segue quit");
    sandbox.fails("segue status", 3, &[]);
}

#[test]
fn a_socket_folder_that_others_can_write_to_is_refused() {
    let sandbox = long_tracks();
    sandbox.fails("mkdir -m 777 segue; segue add a.wav", 1, &["other users can write"]);
    sandbox.fails("rmdir segue; mkdir elsewhere; ln -s elsewhere segue; segue status", 1, &["refused"]);
    assert_eq!(sandbox.sh("rm segue; segue add a.wav; stat -c %a segue"), "700\n");
}

#[test]
fn status_reflects_each_command_once_it_has_answered() {
    let sandbox = long_tracks();
    for (command, want) in [
        (
            "add a.wav b.wav c.wav",
            json!({"state": "playing", "index": 1, "queue_length": 3, "duration": 200.0}),
        ),
        ("pause", json!({"state": "paused"})),
        ("next", json!({"state": "paused", "index": 2, "position": 0.0})),
        ("seek 1:30", json!({"position": 90.0})),
        ("seek -10", json!({"position": 80.0})),
        ("seek 25%", json!({"position": 50.0})),
        ("move 2 1", json!({"index": 1, "position": 50.0})),
        ("volume 50", json!({"volume": 50.0})),
        ("volume -5", json!({"volume": 45.0})),
        ("volume +90", json!({"volume": 100.0})),
        ("volume --to -18.0618dB", json!({"volume": 50.0})),
        ("mute", json!({"muted": true})),
        ("set repeat all", json!({"repeat": "all"})),
        ("prev", json!({"index": 3})),
        ("set shuffle on", json!({"shuffle": true, "index": 3})),
        ("toggle", json!({"state": "playing"})),
        ("stop --after track", json!({"stops_after_track": true, "stops_in": null})),
        ("stop", json!({"state": "stopped", "index": 3, "queue_length": 3, "position": 0.0})),
        ("jump 1", json!({"state": "playing", "index": 1})),
        ("remove 1", json!({"state": "playing", "queue_length": 2})),
        ("clear", json!({"state": "stopped", "index": null, "queue_length": 0, "track": null})),
    ] {
        sandbox.sh(&format!("segue {command}"));
        let status = sandbox.status();
        want.as_object()
            .unwrap()
            .iter()
            .for_each(|(field, value)| assert_eq!(status[field], *value, "{field} after {command}"));
    }
    assert_eq!(sandbox.sh("segue volume"), "50%\n");
    sandbox.fails("segue jump 1", 1, &["no track 1"]);
    sandbox.fails("segue status --format {nope}", 2, &["{nope}"]);
}

#[test]
fn the_queue_is_edited_and_any_file_name_survives() {
    let sandbox = long_tracks();
    sandbox.wav(OsStr::from_bytes(b"odd/it's \"a\"\n$x \xff.wav"), &noise(100, 1));
    sandbox.fails("segue add a.wav gone.wav b.wav", 1, &["gone.wav"]);
    sandbox.sh("segue add --next c.wav; cd odd; segue add ./*; find . -type f -print0 | segue add; segue remove 3; segue move 4 2");
    let odd = "it's \"a\"\n$x \u{fffd}.wav";
    assert_eq!(sandbox.queue(), ["a.wav", odd, "c.wav", odd]);
    assert_eq!(sandbox.json("segue queue --json")[1]["duration"], 100.0 / 44_100.0);
    assert_eq!(sandbox.sh("segue queue").lines().count(), 4);
    sandbox.sh("segue jump 3; segue shuffle");
    assert_eq!((sandbox.queue()[0].as_str(), &sandbox.status()["index"]), ("c.wav", &json!(1)));
    sandbox.sh("yes a.wav | head -200000 | segue add || test $? = 141");
    assert_eq!(sandbox.status()["queue_length"], 200_004);
}

#[test]
fn events_tell_finished_from_stopped_and_report_late_failures() {
    let sandbox = long_tracks();
    sandbox.wav("short.wav", &noise(2000, 1));
    sandbox.write("bad.ogg", "not audio");
    let mut player = sandbox.serve("");
    let mut events = sandbox.events();
    sandbox.sh("segue add short.wav bad.ogg; segue wait queue");
    assert_eq!(
        events.names_until("queue_finished"),
        ["track_started", "track_finished", "error", "queue_finished"]
    );
    assert!(sandbox.sh("segue status").ends_with("bad.ogg: not a known audio format\n"));
    sandbox.sh("segue add a.wav b.wav");
    assert!(sandbox.status()["last_error"].is_null());
    let started = events.next().unwrap();
    assert_eq!((&started["index"], &started["path"]), (&json!(3), &json!(sandbox.path("a.wav"))));
    sandbox.sh("segue seek 9; segue next");
    assert_eq!(events.names_until("track_started"), ["track_stopped", "track_started"]);
    sandbox.sh("segue pause; segue quit");
    assert_eq!(events.map(|event| event["event"].clone()).collect::<Vec<_>>(), ["paused", "track_stopped"]);
    assert_eq!(player.exit_code(), Some(0));
}

#[test]
fn the_socket_answers_every_line_and_outlives_wrong_ones() {
    let sandbox = long_tracks();
    let _player = sandbox.serve("");
    let (mut door, mut deaf) = (sandbox.connect(), sandbox.connect());
    deaf.0.get_mut().write_all("status\n".repeat(3000).as_bytes()).unwrap();
    for wrong in ["puase", "add a.wav", "add 'open", "seek", "at 1 stop", "fx -", &"x".repeat(3 << 20)] {
        let answer = door.ask(wrong);
        assert!(answer["ok"] == false && answer["error"].is_string(), "{answer}");
    }
    assert_eq!(door.ask(&format!("add {}/$'\\x61'.wav\r", sandbox.path("").display()))["ok"], true);
    assert_eq!(door.ask(&format!("--sources {}", sandbox.path("b.wav").display()))["ok"], true);
    assert_eq!(door.ask("add --nope")["ok"], false);
    assert_eq!(door.ask(&format!("add {}", sandbox.path("c.wav").display()))["added"], 1);
    assert_eq!(door.ask("volume 50% --fade 2s")["volume"], 50.0);
    assert_eq!(door.ask("status")["state"], "playing");
}

#[test]
fn commands_go_to_the_player_that_last_started_music() {
    let sandbox = long_tracks();
    let name = || sandbox.status()["name"].as_str().unwrap().to_owned();
    sandbox.sh("segue add a.wav; SEGUE_NAME=den segue add b.wav");
    assert_eq!(name(), "den");
    let mut foreground = sandbox.start("segue c.wav");
    until("it takes over", || name() == format!("fg-{}", foreground.0.id()));
    sandbox.write("s.segue", "play a.wav");
    let mut script = sandbox.start("segue run s.segue --name show");
    until("the script plays", || sandbox.try_sh("segue status --name show").out.contains("playing"));
    sandbox.sh("segue add a.wav; segue quit");
    assert_eq!((foreground.exit_code(), name()), (Some(0), "den".into()));
    assert_eq!(sandbox.json("segue --name=main status --json")["queue_length"], 2);
    script.signal(Signal::TERM);
    assert_eq!(script.exit_code(), Some(143));
}

/// Returns once the script stands at its first cue, which has the script's name as its label.
fn start_show(sandbox: &Sandbox, name: &str, lines: &str) -> Process {
    sandbox.write(format!("{name}.segue"), format!("wait go {name}\n{lines}"));
    let script = sandbox.start(&format!("segue run {name}.segue --name {name} 2>{name}.log"));
    until("it waits", || {
        sandbox.try_sh(&format!("segue status --name {name}")).out.contains("waiting for go")
    });
    script
}

#[test]
fn a_lone_script_answers_questions_and_is_named_to_other_commands() {
    let sandbox = long_tracks();
    let _bar = sandbox.start("segue status --follow --format {name} >bar");
    let bar_shows = |name| until(name, || sandbox.text("bar").lines().last() == Some(name));
    let _show = start_show(&sandbox, "show", "add a.wav\nwait go\nwait go Last");
    bar_shows("show");
    assert_eq!(sandbox.sh("segue cues"), "> show.segue:1  show\n  show.segue:3\n  show.segue:4  Last\n");
    sandbox.sh("segue go");
    until("it plays", || sandbox.status()["state"] == "playing");
    assert_eq!(sandbox.queue(), ["a.wav"]);
    let _events = sandbox.start("segue events --since 0 --format {event} >events");
    until("its events come", || sandbox.text("events").contains("track_started"));
    for command in ["stop", "volume 50", "fx stop --all", "quit"] {
        sandbox.fails(&format!("segue {command}"), 3, &["script", "`--name show`"]);
    }
    sandbox.fails("segue status --name other", 3, &["no player called `other`"]);

    sandbox.sh("segue add b.wav");
    bar_shows("main");
    assert_eq!(sandbox.queue(), ["b.wav"]);
    sandbox.sh("segue reload; segue go --skip");
    let last = &sandbox.json("segue cues --json")[2];
    assert_eq!(json!([last["label"], last["line"], last["standby"]]), json!(["Last", 4, true]));
    sandbox.sh("segue quit");
    bar_shows("show");
}

#[test]
fn several_scripts_need_a_name_and_one_that_has_died_does_not_count() {
    let sandbox = long_tracks();
    let mut one = start_show(&sandbox, "one", "play a.wav");
    let mut two = start_show(&sandbox, "two", "play b.wav");
    for command in ["status", "queue", "events", "cues", "go", "reload", "cancel x"] {
        sandbox.fails(&format!("segue {command}"), 2, &["several scripts", "`--name one` or `--name two`"]);
    }
    sandbox.sh("segue go --name one");
    until("the first plays", || sandbox.sh("segue status --name one").contains("playing"));
    sandbox.sh("segue go");
    until("the second plays", || sandbox.sh("segue status --name two").contains("playing"));
    one.signal(Signal::KILL);
    assert_eq!(one.exit_code(), None);
    assert_eq!(sandbox.status()["name"], "two");
    two.signal(Signal::KILL);
    assert_eq!(two.exit_code(), None);
    sandbox.fails("segue go", 3, &["no player is running"]);
}

#[test]
fn a_script_s_tracks_are_in_the_events_of_all_and_on_its_standard_error() {
    let sandbox = long_tracks();
    sandbox.wav("short.wav", &noise(2000, 1));
    let _log = sandbox.start("segue events --follow --only track_started --format {title} >heard");
    sandbox.sh("segue add a.wav");
    until("the log has begun", || sandbox.sh("segue jump 1; sleep 0.1; cat heard").contains("a.wav"));
    let _show = start_show(&sandbox, "show", "play short.wav b.wav");
    sandbox.sh("segue go");
    until("the log has both", || sandbox.text("heard").ends_with("short.wav\nb.wav\n"));
    until("the script lists both", || sandbox.text("show.log") == "1. short.wav\n2. b.wav\n");
}

#[test]
fn follow_prints_each_change_through_players_coming_and_going() {
    let sandbox = long_tracks();
    let _follower = sandbox.start("segue status --follow --format '{state} {title}' >bar");
    for (command, line) in [
        ("true", "stopped "),
        ("segue add a.wav b.wav", "playing a.wav"),
        ("segue next", "playing b.wav"),
        ("segue quit", "stopped "),
        ("segue add c.wav --name den", "playing c.wav"),
    ] {
        sandbox.sh(command);
        until(line, || sandbox.text("bar").lines().last() == Some(line));
    }
    let bar = sandbox.text("bar");
    assert!(bar.lines().zip(bar.lines().skip(1)).all(|(one, next)| one != next), "{bar}");
}

#[test]
fn a_wait_ends_when_its_track_is_stopped() {
    let sandbox = long_tracks();
    sandbox.sh("segue add a.wav b.wav; segue wait fx; segue wait 10ms");
    let (mut track, mut queue) = (sandbox.start("segue wait track"), sandbox.start("segue wait queue"));
    sandbox.sh("segue wait 500ms; segue seek 5; segue wait 300ms");
    assert!(track.0.try_wait().unwrap().is_none());
    sandbox.sh("segue next");
    assert!(track.exit_code() == Some(0) && queue.0.try_wait().unwrap().is_none());
    sandbox.sh("segue stop --after 1h");
    assert!((3000.0..=3600.0).contains(&sandbox.status()["stops_in"].as_f64().unwrap()));
    sandbox.sh("segue stop --after 10ms");
    assert_eq!(queue.exit_code(), Some(0));
}

#[test]
fn add_warns_of_a_file_that_is_not_audio_and_replaces_no_queue_with_it() {
    let sandbox = long_tracks();
    sandbox.write("cover.jpg", "not audio");
    sandbox.write("show.segue", "fx ding");
    let said =
        sandbox.fails("segue add a.wav cover.jpg show.segue", 0, &["warning: cover.jpg: ", "`segue run`"]);
    assert_eq!(said.lines().count(), 2, "{said}");
    sandbox.fails("segue add --replace cover.jpg", 1, &["cover.jpg: "]);
    sandbox.fails("head -c 30 a.wav >cut.wav; segue add --replace cut.wav", 1, &["cut.wav: "]);
    assert_eq!(sandbox.queue(), ["a.wav", "cover.jpg", "show.segue"]);
}

#[test]
fn a_suspended_player_holds_up_no_command() {
    let sandbox = long_tracks();
    let suspend = |player: &sandbox::Process| {
        player.signal(Signal::STOP);
        until("it has stopped", || sandbox.text(&format!("/proc/{}/stat", player.0.id())).contains(") T "));
    };
    let foreground = sandbox.start("segue a.wav b.wav");
    until("it plays", || sandbox.try_sh("segue status").out.contains("playing"));
    let _follower = sandbox.start("segue status --follow --format {state} >bar");
    let bar_shows = |state| until(state, || sandbox.text("bar").lines().last() == Some(state));
    bar_shows("playing");
    suspend(&foreground);
    bar_shows("stopped");
    sandbox.fails("segue next", 1, &["suspended", &format!("kill -CONT {}", foreground.0.id())]);
    let main = sandbox.serve("");
    sandbox.sh("segue fx ding --id bell; segue fx stop bell");
    assert_eq!(sandbox.status()["name"], "main");
    suspend(&main);
    sandbox.fails("segue add c.wav", 1, &["`main` is suspended"]);
    [&main, &foreground].iter().for_each(|player| player.signal(Signal::CONT));
    let status = sandbox.status();
    assert_eq!((&status["pid"], &status["index"]), (&json!(foreground.0.id()), &json!(1)));
}

#[test]
fn a_near_miss_points_to_the_right_words() {
    let sandbox = long_tracks();
    for (words, exit, hint) in [
        ("repeat all", 1, "`segue set repeat all`"),
        ("play 3", 1, "`segue jump 3`"),
        ("shuffle on", 2, "`set shuffle`"),
        ("add a.wav --device null", 2, "`segue serve`"),
        ("fx stop", 2, "--all"),
        ("status --name den", 3, "`segue add --name den SOURCE`"),
    ] {
        sandbox.fails(&format!("segue {words}"), exit, &[hint]);
    }
}
