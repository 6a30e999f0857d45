//! The history, ratings, and the queries, sorts and fields that come from them.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::mpd::MpdClient;
use crate::support::*;

const HISTORY: &str = ".local/share/segue/history.jsonl";

/// Writes a FLAC file by "Ann", whose title is its name.
pub fn song(sandbox: &Sandbox, path: &str, seconds: f64) {
    sandbox.wav("song.wav", &noise((seconds * f64::from(RATE)) as usize, 1));
    sandbox.sh(&format!(
        "mkdir -p $(dirname {path}); flac -s -T ARTIST=Ann -T TITLE=$(basename {path} .flac) song.wav -o {path}"
    ));
}

fn titles(sandbox: &Sandbox, command: &str) -> String {
    sandbox.sh(&format!("segue {command} --format '{{title}}' | paste -sd ' '")).trim_end().into()
}

/// `a` and `b` are short, and `long` is not.
fn with_library() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, seconds) in [("a", 0.1), ("b", 0.1), ("long", 60.0)] {
        song(&sandbox, &format!("Music/{name}.flac"), seconds);
    }
    sandbox.sh(
        "touch -d '90 days ago' Music/a.flac; touch -d '2 days ago' Music/long.flac; segue library add Music",
    );
    sandbox
}

#[test]
fn every_real_time_player_keeps_the_history_and_no_render_does() {
    let sandbox = with_library();
    sandbox.write("show.segue", "insert Music/b.flac\nplay Music/a.flac\n");
    sandbox
        .sh("segue Music/a.flac -o out.wav; segue run show.segue -o out.wav; segue run show.segue --dry-run");
    assert_eq!(sandbox.sh("segue history --json"), "[]\n");

    sandbox.sh("segue Music/a.flac --name front; segue Music/b.flac -o air.wav --live --name air
         segue run show.segue --name show; segue add Music/long.flac
         until [ $(segue status --format '{position}') != 0 ]; do sleep 0.02; done; segue quit");
    let listed = sandbox.sh("segue history --format '{player} {title} {jingle} {plays}'");
    assert_eq!(listed, "main long false 0\nshow a false 2\nshow b true 2\nair b false 2\nfront a false 2\n");
    assert_eq!(sandbox.json("segue history --json --limit 2")[1]["played"], 0.1);
    assert_eq!(sandbox.path(HISTORY).metadata().unwrap().permissions().mode() & 0o777, 0o600);

    sandbox.sh("segue history clear");
    sandbox.write(".config/segue/config.toml", "history = false");
    sandbox.sh("segue Music/a.flac; segue Music/a.flac -o air.wav --live; segue run show.segue");
    assert_eq!(sandbox.sh("segue history; segue search --format '{plays}'"), "0\n0\n0\n");
}

#[test]
fn plays_and_ratings_and_times_added_are_searched_sorted_and_listed() {
    let sandbox = with_library();
    sandbox.sh(
        "ln -s Music link; segue Music/b.flac link/b.flac; sleep 1; cd Music; segue ../Music/a.flac
         segue long.flac --end 100ms; segue rating 5 long.flac; segue rating 3 ../link/a.flac; rm -r ../.cache",
    );
    for (words, found) in [
        ("plays:0", "long"),
        ("plays:2", "b"),
        ("plays:1-", "a b"),
        ("played:1h not:plays:2-", "a"),
        ("not:played:7d", "long"),
        ("rating:4-", "long"),
        ("Rating:-3 ann", "a b"),
        ("rating:0", "b"),
        ("added:30d", "b long"),
        ("not:added:1d", "a long"),
        ("--sort added", "b long a"),
        ("--sort played", "a b long"),
        ("--sort plays --limit 2", "b a"),
        ("--sort rating", "long a b"),
    ] {
        assert_eq!(titles(&sandbox, &format!("search {words}")), found, "{words}");
    }
    sandbox.fails("segue search rating:high", 1, &["`rating:` takes a number"]);
    sandbox.fails("segue Music --sort plays", 2, &["--search"]);

    let searched = sandbox.json("segue search --json rating:3")[0].clone();
    assert_eq!([&searched["rating"], &searched["plays"]], [3, 1]);
    assert!(searched["last_played"].as_u64().unwrap() > searched["added"].as_u64().unwrap());
    sandbox.sh("segue add --search 'not:b.flac' --sort rating; segue pause");
    let listings = [
        sandbox.json("segue info --json Music/a.flac")[0].clone(),
        sandbox.json("segue queue --json --search plays:1")[0].clone(),
        sandbox.status()["next"].clone(),
    ];
    for listing in listings {
        for field in ["rating", "plays", "added", "last_played"] {
            assert_eq!(listing[field], searched[field], "{field} of {listing}");
        }
    }
}

#[test]
fn a_rating_is_the_sticker_that_mpd_clients_use() {
    let sandbox = with_library();
    sandbox.fails("segue rating 4", 3, &["no player"]);
    sandbox.fails("segue rating 6 Music", 2, &["from 0 to 5"]);
    sandbox.fails("segue rating 2 gone.flac Music/b.flac", 1, &["gone.flac"]);
    sandbox.sh("segue add Music/long.flac");
    let mut client = MpdClient::at(&sandbox.path("segue/main.mpd"));
    for command in ["segue rating 1 Music/long.flac", "segue rating 4"] {
        client.send("idle sticker");
        sandbox.sh(command);
        assert_eq!(client.answer(), ["changed: sticker"]);
    }
    assert_eq!(client.values("sticker get song long.flac rating", "sticker"), ["rating=8"]);
    client.run("sticker set song a.flac rating 5; sticker set song long.flac mood calm");
    assert_eq!(sandbox.sh("segue rating; segue rating Music | cut -c1"), "4\n3\n2\n4\n");

    sandbox.write("rate.segue", "rating 1 Music\nhistory clear\n");
    sandbox.sh("segue run rate.segue --dry-run; segue rating 0");
    assert_eq!(sandbox.sh("segue rating Music | cut -c1"), "3\n2\n0\n");
    assert_eq!(client.values("sticker list song long.flac", "sticker"), ["mood=calm"]);
}

#[test]
fn mpd_clients_filter_and_sort_by_added() {
    let sandbox = with_library();
    let _player = sandbox.serve("");
    let mut client = MpdClient::at(&sandbox.path("segue/main.mpd"));
    let month_ago = sandbox.sh("date -d '30 days ago' +%s");
    let recent = format!("find \"(added-since '{}')\" sort Added", month_ago.trim());
    assert_eq!(client.values(&recent, "file"), ["long.flac", "b.flac"]);
    assert_eq!(client.values("lsinfo a.flac", "Added"), client.values("lsinfo a.flac", "Last-Modified"));
}

#[test]
fn the_tracks_of_a_disc_image_have_their_own_plays_and_ratings() {
    let sandbox = Sandbox::new();
    song(&sandbox, "Music/disc.flac", 0.4);
    let track =
        |number, title, start| format!("TRACK {number} AUDIO\nTITLE {title}\nINDEX 01 00:00:{start}\n");
    sandbox.write(
        "Music/disc.cue",
        format!("FILE disc.flac WAVE\n{}{}", track(1, "one", "00"), track(2, "two", "15")),
    );
    sandbox.sh("segue library add Music; segue --search two; segue rating 5 Music/disc.flac/track0001");
    assert_eq!(sandbox.sh("segue search --format '{title} {plays} {rating}'"), "one 0 5\ntwo 1 \n");
    assert_eq!([titles(&sandbox, "search plays:1"), titles(&sandbox, "search rating:5")], ["two", "one"]);
}

#[test]
fn the_stored_history_opens_and_a_torn_line_costs_only_itself() {
    let sandbox = with_library();
    let stored = fs::read_to_string(format!("{PROJECT}/tests/fixtures/v4/history.jsonl")).unwrap();
    sandbox.write(HISTORY, &stored);
    assert_eq!(titles(&sandbox, "history"), "Two ident.wav Three One");
    assert_eq!(titles(&sandbox, "history --limit 2"), "Two ident.wav");
    let first = sandbox.json("segue history --json")[3].clone();
    let fields = ["path", "time", "played", "number", "plays", "last_played"].map(|field| &first[field]);
    assert_eq!(json!(fields), json!(["/music/Café songs/one.flac", 1700000000.25, 200.0, 1, 1, 1700000000]));

    sandbox.write(HISTORY, &stored[..stored.len() - 40]);
    sandbox.sh("segue Music/a.flac");
    assert_eq!(titles(&sandbox, "history"), "a Two ident.wav One");

    let newer = stored.replace("\"version\":1", "\"version\":2");
    sandbox.write(HISTORY, &newer);
    sandbox.fails("segue Music/a.flac", 0, &["cannot keep the history", "newer segue"]);
    for command in ["history", "history clear", "search plays:1"] {
        sandbox.fails(&format!("segue {command}"), 1, &["history.jsonl", "newer segue"]);
    }
    assert_eq!(sandbox.text(HISTORY), newer);
}

#[test]
fn the_counts_stay_right_through_two_players_a_long_history_an_edit_and_a_move() {
    let sandbox = with_library();
    let plays = || sandbox.sh("segue search --format '{plays}' | paste -sd ' '");
    sandbox.sh("for name in a b; do segue Music/$name.flac{,,,,,,,,,} & done; wait");
    assert_eq!(plays(), "10 10 0\n");
    // This is long enough for its sums to be cached.
    sandbox.sh(&format!("for _ in $(seq 49); do tail -n 20 {HISTORY}; done > more; cat more >> {HISTORY}"));
    assert_eq!(plays(), "500 500 0\n");
    assert!(sandbox.path(".cache/segue/plays.index").exists());
    sandbox.sh("segue Music/a.flac");
    assert_eq!(plays(), "501 500 0\n");
    assert_eq!(sandbox.sh("segue history | wc -l"), "1001\n");
    sandbox.sh(&format!("sed -i s/b.flac/c.flac/ {HISTORY}"));
    assert_eq!(plays(), "501 0 0\n");

    sandbox.sh("mv Music/a.flac Music/a2.flac; segue library scan");
    assert_eq!(plays(), "501 0 0\n");
    assert!(sandbox.sh("segue history --limit 1 --format '{path}'").ends_with("/Music/a2.flac\n"));
}
