//! `add --from` and `add --bookmarked`, with which the full screen plays a list from one of its tracks.

use crate::support::*;

/// Each track lasts a minute.
pub fn with_tracks(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in names {
        sandbox.wav_at(name, &steady(0.1, 60_000), 1000);
    }
    sandbox
}

/// Waits until that file plays, within the ten seconds from `start`.
#[track_caller]
pub fn await_playing(sandbox: &Sandbox, name: &str, start: f64) {
    until(&format!("{name} plays from {start} s"), || {
        let status = sandbox.status();
        let position = status["position"].as_f64().unwrap_or(-1.0);
        status["track"]["path"].as_str().is_some_and(|path| path.ends_with(name))
            && (start..start + 10.0).contains(&position)
    });
}

pub const SHEET: &str = "FILE \"disc.wav\" WAVE\n\
    TRACK 01 AUDIO\nTITLE \"One\"\nINDEX 01 00:00:00\n\
    TRACK 02 AUDIO\nTITLE \"Two\"\nINDEX 01 00:20:00\n\
    TRACK 03 AUDIO\nTITLE \"Three\"\nINDEX 01 00:40:00\n";

#[test]
fn a_list_plays_from_its_nth_track_in_one_step_of_undo() {
    let sandbox = with_tracks(&["old.wav", "last.wav", "Day/1.wav", "Day/2.wav", "Day/3.wav"]);
    sandbox.sh("segue add old.wav last.wav; segue seek 30; segue add Day --from 2");
    await_playing(&sandbox, "2.wav", 0.0);
    assert_eq!(sandbox.queue(), ["old.wav", "1.wav", "2.wav", "3.wav", "last.wav"]);
    sandbox.sh("segue undo");
    assert_eq!(sandbox.queue(), ["old.wav", "last.wav"]);
    await_playing(&sandbox, "old.wav", 30.0);

    sandbox.fails("segue add --replace Day --from 4", 1, &["no track 4"]);
    assert_eq!(sandbox.queue(), ["old.wav", "last.wav"]);
}

#[test]
fn the_nth_source_or_row_is_found_past_missing_files_folders_and_repeats() {
    let sandbox = with_tracks(&["a.wav", "Day/1.wav", "Day/2.wav", "disc.wav"]);
    sandbox.write("list.m3u", "a.wav\ngone.wav\nDay\na.wav\nDay/1.wav\n");
    for sources in ["list.m3u", "a.wav gone.wav Day a.wav Day/1.wav"] {
        sandbox.fails(&format!("segue add --replace {sources} --from 4"), 1, &["gone.wav"]);
        assert_eq!(sandbox.status()["index"], 4, "{sources}");
    }
    sandbox.write("disc.cue", SHEET);
    sandbox.sh("segue add --replace disc.cue --from 3");
    assert_eq!(sandbox.status()["track"]["title"], "Three");
}

#[test]
fn under_shuffle_the_chosen_track_comes_first_and_all_the_others_follow() {
    let sandbox = with_tracks(&["Day/1.wav", "Day/2.wav", "Day/3.wav", "Day/4.wav", "Day/5.wav"]);
    for seed in 1..=4 {
        sandbox.sh(&format!("segue add --replace Day --shuffle --seed {seed} --from 4"));
        await_playing(&sandbox, "4.wav", 0.0);
        assert_eq!(sandbox.json("segue queue --upcoming --json").as_array().unwrap().len(), 4);
    }
    sandbox.sh("segue set shuffle album; segue add --replace Day --from 2");
    await_playing(&sandbox, "2.wav", 0.0);
}

#[test]
fn only_what_is_under_way_is_resumed_and_a_chosen_part_plays_at_its_books_speed() {
    let sandbox = with_tracks(&["Book/1.wav", "Book/2.wav", "Book/3.wav", "talk.wav", "song.wav"]);
    sandbox.sh("segue add talk.wav --resume; segue seek 40; segue wait 100ms");
    sandbox.sh("segue add --replace Book --resume --speed 1.2; segue status; segue jump 2; segue seek 30");
    sandbox.sh("segue wait 100ms; segue quit; mv talk.wav renamed.wav");

    sandbox.sh("segue add --replace --bookmarked Book/*.wav");
    await_playing(&sandbox, "2.wav", 30.0);
    sandbox.sh("segue add --replace --bookmarked Book --from 1; segue wait 100ms");
    await_playing(&sandbox, "1.wav", 0.0);
    assert_eq!(sandbox.status()["speed"], 1.2);

    sandbox.sh("segue add --replace --bookmarked renamed.wav song.wav");
    await_playing(&sandbox, "renamed.wav", 40.0);
    sandbox.sh("segue seek 20; segue wait 100ms; segue next; segue seek 30; segue wait 100ms; segue quit");
    let bookmarks = sandbox.sh("segue bookmarks");
    assert!(bookmarks.contains("0:2") && !bookmarks.contains("song.wav"), "{bookmarks}");
}
