//! What a background player is after a restart, and what it does while its music is away.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::control::long_tracks;
use crate::support::mpd::MpdClient;
use crate::support::*;

const CONFIG: &str = ".config/segue/config.toml";
const POSITION: &str = ".local/state/segue/main.position.json";

fn fields(sandbox: &Sandbox, names: &str) -> Value {
    let status = sandbox.status();
    names.split(' ').map(|name| status[name].clone()).collect()
}

fn mpd(sandbox: &Sandbox) -> MpdClient {
    MpdClient::at(&sandbox.path("segue/main.mpd"))
}

#[test]
fn every_client_finds_the_queue_its_ids_its_order_its_priorities_and_its_place() {
    let sandbox = long_tracks();
    sandbox.sh("segue add a.wav b.wav c.wav a.wav b.wav c.wav; segue remove 1,6; segue jump @3");
    sandbox.sh("segue pause; segue seek 60; segue set shuffle on");
    mpd(&sandbox).run("prioid 7 2; prioid 9 5");
    sandbox.sh("segue quit");
    let _player = sandbox.serve("");

    let mut client = mpd(&sandbox);
    assert_eq!(client.values("playlistinfo", "Id"), ["2", "3", "4", "5"]);
    assert_eq!(client.values("playlistinfo", "Prio"), ["7", "9"]);
    assert_eq!(sandbox.sh("segue queue --upcoming --format {id}"), "3\n5\n2\n4\n");
    assert_eq!(fields(&sandbox, "state index position"), json!(["stopped", 2, 60.0]));
    assert_eq!(client.values(&format!("addid {}", sandbox.path("a.wav").display()), "Id"), ["7"]);
    client.run("stop; play; pause 1");
    assert_eq!(fields(&sandbox, "state index queue_length"), json!(["paused", 2, 5]));
    assert!((60.0..90.0).contains(&sandbox.position()));
}

#[test]
fn add_appends_and_plays_what_it_added_and_undo_goes_back_to_the_place() {
    let sandbox = long_tracks();
    sandbox.fails("segue resume", 0, &["nothing to resume"]);
    sandbox.sh("segue add a.wav b.wav --repeat all; segue pause; segue seek 60; segue quit; segue add c.wav");
    assert_eq!(sandbox.queue(), ["a.wav", "b.wav", "c.wav"]);
    assert_eq!(fields(&sandbox, "state index repeat"), json!(["playing", 3, "all"]));
    sandbox.sh("segue pause; segue undo");
    assert_eq!(fields(&sandbox, "queue_length index position"), json!([2, 1, 60.0]));
    sandbox.sh("segue quit; segue add --replace c.wav");
    assert_eq!(fields(&sandbox, "queue_length repeat"), json!([1, "all"]));
}

#[test]
fn the_last_of_saved_state_config_flag_and_command_wins() {
    let sandbox = long_tracks();
    sandbox.sh("segue add a.wav --volume 10 --speed 1.1 --crossfade 1s --preamp 1dB --shuffle --consume");
    sandbox.sh("segue quit");
    sandbox.write(CONFIG, "volume = 20\nspeed = 1.2\ncrossfade = 2\nshuffle = false");
    let _player = sandbox.serve("--volume 30 --speed 1.3 --consume=off");
    sandbox.sh("segue volume 40; segue resume");
    assert_eq!(
        fields(&sandbox, "preamp crossfade shuffle speed consume volume"),
        json!([1.0, 2.0, false, 1.3, false, 40.0])
    );
}

#[test]
fn autoplay_goes_on_only_with_music_that_a_signal_or_a_crash_ended() {
    let sandbox = long_tracks();
    let mut player = sandbox.serve("");
    sandbox.sh("segue add a.wav; segue seek 60");
    player.signal(Signal::TERM);
    player.exit_code();

    // A player that starts for an effect is not there for the music.
    sandbox.write(CONFIG, "autoplay = true");
    sandbox.sh("segue fx click --wait");
    assert_eq!(sandbox.status()["state"], "stopped");
    sandbox.sh("segue quit");
    let mut player = sandbox.serve("");
    sandbox.sh("segue resume; segue seek 123");
    until("that is saved", || sandbox.text(POSITION).contains("\"position\":123"));
    player.signal(Signal::KILL);
    player.exit_code();

    let mut player = sandbox.serve("");
    assert_eq!(sandbox.status()["state"], "playing");
    assert!((123.0..150.0).contains(&sandbox.position()));
    player.signal(Signal::TERM);
    player.exit_code();
    let mut player = sandbox.serve("");
    assert_eq!(sandbox.status()["state"], "playing");
    sandbox.sh("segue quit");
    player.exit_code();
    let _player = sandbox.serve("");
    assert_eq!(sandbox.status()["state"], "stopped");
}

#[test]
fn an_effect_does_not_wait_for_the_saved_queue() {
    let sandbox = Sandbox::new();
    // Reading a FIFO that nobody writes never ends.
    sandbox.sh("mkdir -p .local/state/segue; mkfifo .local/state/segue/main.queue.json");
    let _player = sandbox.start("segue serve");
    until("it listens", || sandbox.path("segue/main.sock").exists());
    assert_eq!(sandbox.sh("segue fx click --wait --id first --print-id"), "first\n");
}

#[test]
fn the_place_is_kept_while_the_files_are_away_and_through_a_restart_meanwhile() {
    let sandbox = long_tracks();
    sandbox.sh(
        "mkdir disk; mv ?.wav disk; segue add disk; segue jump 2; segue pause; segue seek 60; segue quit",
    );
    sandbox.sh("mv disk away; segue resume; segue wait queue");
    assert_eq!(fields(&sandbox, "state index position"), json!(["stopped", 2, 60.0]));
    sandbox.sh("segue quit; mv away disk; segue resume; segue pause");
    assert_eq!(sandbox.status()["index"], 2);
    assert!((60.0..90.0).contains(&sandbox.position()));
}

#[test]
fn the_shuffled_order_is_kept_while_the_files_are_away() {
    let sandbox = long_tracks();
    sandbox.sh("mkdir disk; mv ?.wav disk; segue add disk disk --shuffle --repeat all --seed 1");
    sandbox.sh("segue next; segue next; segue pause");
    let upcoming = || sandbox.sh("segue queue --upcoming --format '{index}'");
    let before = upcoming();
    sandbox.sh("segue quit; mv disk away; segue resume");
    until("it has given up", || sandbox.status()["state"] == "stopped");
    sandbox.sh("mv away disk; segue resume; segue pause");
    assert_eq!(upcoming(), before);
}

#[test]
fn music_on_repeat_waits_for_its_disk_and_names_each_file_once() {
    let sandbox = long_tracks();
    sandbox.sh("mkdir disk; mv ?.wav disk; segue add disk --repeat all");
    let mut events = sandbox.events();
    sandbox.sh("segue wait 100ms; mv disk away; segue next; segue wait 2500ms");
    assert_eq!(fields(&sandbox, "state index"), json!(["playing", 2]));
    // The track at which it waits never comes back, so the next one plays.
    sandbox.sh("rm away/b.wav; mv away disk");
    events.names_until("track_stopped");
    assert_eq!(events.names_until("track_started"), ["error", "error", "error", "track_started"]);
    assert_eq!(sandbox.status()["index"], 3);
}

#[test]
fn a_player_of_another_version_is_named_and_can_be_ended() {
    use std::io::{BufRead, BufReader, Write};

    let sandbox = Sandbox::new();
    sandbox.sh("mkdir -m 700 segue");
    let socket = std::os::unix::net::UnixListener::bind(sandbox.path("segue/main.sock")).unwrap();
    std::thread::spawn(move || {
        for mut client in socket.incoming().flatten() {
            let _ = BufReader::new(&client).read_line(&mut String::new());
            let _ = client.write_all(b"{\"ok\":true,\"kind\":\"done\"}\n");
        }
    });
    sandbox.fails("segue status", 1, &["another version", "`segue quit`"]);
    assert_eq!(sandbox.sh("segue quit 2>&1"), "");
}
