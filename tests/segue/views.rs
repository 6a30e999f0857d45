//! What status bars and scrobblers read: `status`, `queue`, `events` and `players`.

use serde_json::json;

use crate::control::long_tracks;
use crate::support::*;

#[test]
fn a_format_shows_times_as_clocks_and_idle_text_stands_in_for_no_music() {
    let sandbox = long_tracks();
    let bar =
        "segue status --idle quiet --format '{position:clock} {remaining:clock} {remaining} {percent}%'";
    assert_eq!(sandbox.sh(bar), "quiet\n");
    assert_eq!(
        sandbox.sh(&format!("segue add a.wav; segue pause; segue seek 65; {bar}")),
        "1:05 2:15 135 32%\n"
    );
    assert_eq!(sandbox.sh(&format!("segue stop; {bar}")), "quiet\n");
    for format in ["{position:hex}", "{title:clock}", "{titel}"] {
        sandbox.fails(&format!("segue status --format '{format}'"), 2, &[format]);
    }
}

#[test]
fn the_upcoming_tracks_are_listed_in_the_order_that_they_then_play() {
    let sandbox = long_tracks();
    sandbox.sh(&format!("segue add {} --shuffle --seed 3; segue next", "a.wav b.wav ".repeat(4)));
    let listed = sandbox.sh("segue queue --upcoming --format '{index} {title}'");
    assert_eq!(
        listed,
        sandbox.sh("for n in $(seq 6); do segue next; segue status --format '{index} {title}'; done")
    );
    assert!(!listed.lines().is_sorted());
}

#[test]
fn a_follower_hears_the_ends_of_tracks_through_two_players() {
    let sandbox = long_tracks();
    sandbox.wav("short.wav", &noise(4410, 1));
    let format = "'{event} {title} {id} {duration} {played} {time}'";
    sandbox.sh("segue add a.wav");
    let _follower = sandbox.start(&format!(
        "segue events --follow --only track_finished,TRACK_STOPPED --format {format} >heard"
    ));
    until("it follows", || {
        sandbox.sh("segue jump 1");
        sandbox.text("heard").starts_with("track_stopped a.wav 1 200 ")
    });
    // The second player starts with the saved queue, whose track has the first id.
    sandbox.sh("segue quit; segue add short.wav --replace; segue wait queue");
    until("the second player is heard", || {
        sandbox.text("heard").contains("track_finished short.wav 2 0.1 0.1 ")
    });
    let (heard, now) = (sandbox.text("heard"), std::time::UNIX_EPOCH.elapsed().unwrap().as_secs_f64());
    let time: f64 = heard.split_whitespace().last().unwrap().parse().unwrap();
    assert!((now - 600.0..now + 1.0).contains(&time) && !heard.contains("started"), "{heard}");
    sandbox.fails("segue events --only track_begun", 2, &["track_started"]);
}

#[test]
fn players_lists_each_that_runs() {
    let sandbox = long_tracks();
    assert_eq!(sandbox.json("segue players --json"), json!([]));
    sandbox.sh("segue add a.wav; segue add b.wav --name other; segue pause --name other");
    let players = sandbox.json("segue players --json");
    let row = |at: usize| json!([players[at]["name"], players[at]["state"], players[at]["track"]["path"]]);
    assert_eq!(row(0), json!(["main", "playing", sandbox.path("a.wav")]));
    assert_eq!(row(1), json!(["other", "paused", sandbox.path("b.wav")]));
    assert_eq!(players[0]["pid"], sandbox.json("segue status --json --name main")["pid"]);
}
