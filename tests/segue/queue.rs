//! Editing the queue: ids, ranges, undo and consume, and the sleep timers.

use serde_json::json;

use crate::control::long_tracks;
use crate::support::*;

fn ids(sandbox: &Sandbox) -> String {
    sandbox.sh("segue queue --format '{id}'").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Three short tracks, each a different noise.
fn short_tracks() -> (Sandbox, [Sound; 3]) {
    let (sandbox, sounds) = (Sandbox::new(), [1, 2, 3].map(|seed| noise(5000, seed)));
    ["a.wav", "b.wav", "c.wav"].iter().zip(&sounds).for_each(|(name, sound)| sandbox.wav(name, sound));
    (sandbox, sounds)
}

#[test]
fn entries_keep_their_ids_through_edits_and_each_edit_can_be_undone() {
    let sandbox = long_tracks();
    sandbox.sh("segue add a.wav b.wav c.wav a.wav b.wav c.wav");
    let mut states = vec![ids(&sandbox)];
    for (edit, want) in [
        ("move 4-5 1", "4 5 1 2 3 6"),
        ("remove 2 4-5", "4 1 6"),
        ("add --next b.wav", "4 1 7 6"),
        ("add --replace c.wav", "8"),
        ("clear", ""),
    ] {
        sandbox.sh(&format!("segue {edit}"));
        states.push(ids(&sandbox));
        assert_eq!(states.last().unwrap(), want, "{edit}");
    }
    for want in states.iter().rev().skip(1) {
        sandbox.sh("segue undo");
        assert_eq!(&ids(&sandbox), want);
    }
    assert_eq!(sandbox.status()["track"]["id"], 1);
    sandbox.fails("segue undo; segue undo", 1, &["nothing to undo"]);
}

#[test]
fn a_command_that_fails_altogether_changes_nothing() {
    let sandbox = long_tracks();
    sandbox.write("cover.jpg", b"\xff\xd8\xff\xe0 a picture");
    sandbox.sh("segue add a.wav b.wav; segue pause; segue seek 7");
    let before = (sandbox.status(), ids(&sandbox));
    for command in [
        "add --replace cover.jpg missing.wav --volume 10 --repeat all",
        "add --now missing.wav --shuffle",
        "remove 1 3",
        "move 1-2 3",
        "jump 3",
    ] {
        sandbox.fails(&format!("segue {command}"), 1, &[]);
        assert_eq!((sandbox.status(), ids(&sandbox)), before, "{command}");
    }
    sandbox.fails("segue remove 2-1", 2, &[]);
}

#[test]
fn undo_returns_to_the_place_that_a_replace_or_a_clear_left_however_large_the_queue() {
    let sandbox = long_tracks();
    sandbox.write("large.m3u", "b.wav\n".repeat(100_000));
    for source in ["b.wav b.wav", "large.m3u"] {
        sandbox.sh(&format!("segue add --replace {source}; segue jump 2; segue pause; segue seek 77"));
        let place = "segue status --format '{state} {index}/{queue_length} {id} {path} {position}'";
        let before = sandbox.sh(place);
        for edit in ["segue clear", "segue add --replace c.wav; segue pause"] {
            assert_eq!(sandbox.sh(&format!("{edit}; segue undo; {place}")), before, "{source}");
        }
    }
}

#[test]
fn a_saved_queue_comes_back_with_toggle_and_with_undo_after_an_add() {
    let sandbox = long_tracks();
    sandbox.fails("segue toggle", 3, &["no player"]);
    sandbox.sh("segue add a.wav b.wav --volume 35; segue jump 2; segue pause; segue seek 50; segue quit");
    let place = "segue status --format '{index}/{queue_length} {volume}'";
    assert_eq!(sandbox.sh(&format!("segue toggle; {place}; segue quit")), "2/2 35\n");
    assert_eq!(sandbox.sh(&format!("segue add c.wav; {place}")), "3/3 35\n");
    until("the new queue is saved", || sandbox.text(".local/state/segue/main.queue.json").contains("c.wav"));
    assert_eq!(sandbox.sh(&format!("segue undo; {place}")), "2/2 35\n");
    assert!((50.0..80.0).contains(&sandbox.position()));
}

#[test]
fn under_consume_a_track_leaves_when_it_is_played_or_skipped_and_joins_stay_exact() {
    let (sandbox, [a, b, c]) = short_tracks();
    let heard = sandbox.script("set consume on\nset repeat all\nadd a.wav b.wav c.wav\nwait queue");
    assert_same(&heard, &[a, b, c].concat());

    let sandbox = long_tracks();
    sandbox.sh("segue add a.wav b.wav c.wav --consume; segue next");
    assert_eq!(sandbox.queue(), ["b.wav", "c.wav"]);
    sandbox.sh("segue seek 199.9");
    until("the track leaves", || sandbox.queue() == ["c.wav"]);
    assert_eq!(sandbox.sh("segue status --format '{index} {consume} {state}'"), "1 true playing\n");
}

#[test]
fn a_pause_timer_keeps_the_place_to_the_frame() {
    let (sandbox, [a, b, _]) = short_tracks();
    let gap = steady(0.0, 1000);
    let timed = "add a.wav\npause --after 2000f --fade 0\nwait 3000f\nresume --fade 0\nwait queue";
    assert_same(&sandbox.script(timed), &[&a[..2000], &gap, &a[2000..]].concat());
    let after_track = "add a.wav b.wav\npause --after track\nwait 6000f\nresume --fade 0\nwait queue";
    assert_same(&sandbox.script(after_track), &[&a[..], &gap, &b].concat());
    let cancelled = "add a.wav b.wav\npause --after track\npause --after off\nwait queue";
    assert_same(&sandbox.script(cancelled), &[a, b].concat());
}

#[test]
fn a_stop_after_the_track_fades_toward_its_end() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &steady(0.5, 8000));
    let heard = sandbox.script("add a.wav a.wav\nstop --after track --fade 4000f\nwait queue");
    assert_eq!(heard.len(), 8000);
    assert_same(&heard[..4000], &steady(0.5, 4000));
    assert!(heard[4000..].is_sorted_by(|one, next| one[0] >= next[0]) && heard[7999][0] < 0.001);
    assert!(largest_step(&heard) < 0.001);
}

#[test]
fn a_saved_playlist_plays_as_the_queue_did() {
    let (sandbox, _) = short_tracks();
    sandbox.write("raw.pcm", pcm(&[0.25; 300]));
    let adds = "add a.wav --start 10ms --end 50ms --loop 2 --gain -6dB\nadd b.wav --fade-in 20ms --fade-out 30ms\n\
                add raw.pcm --raw s16le:44100:1\nadd c.wav";
    let heard = sandbox.script(&format!("{adds}\nsave list.m3u8\nwait queue"));
    assert_same(&sandbox.render("list.m3u8"), &heard);
}

#[test]
fn a_file_that_is_replaced_between_two_plays_is_read_afresh() {
    let sandbox = Sandbox::new();
    sandbox.wav_at("slow.wav", &tone(500.0, 22_050 * 30, 22_050), 22_050);
    sandbox.wav("fast.wav", &tone(500.0, 44_100 * 20, 44_100));
    sandbox.sh("lame --quiet slow.wav a.mp3; segue add a.mp3");
    assert_eq!(sandbox.status()["track"]["rate"], 22_050);
    sandbox.sh("segue stop; lame --quiet fast.wav a.mp3; segue resume");
    let track = sandbox.status()["track"].clone();
    assert_eq!((&track["rate"], &track["duration"]), (&json!(44_100), &json!(20.0)));
}

#[test]
fn a_command_s_name_means_the_command_and_a_file_of_that_name_is_written_as_a_path() {
    let (sandbox, [a, ..]) = short_tracks();
    sandbox.sh("cp a.wav undo; mkdir go; cp a.wav go");
    for name in ["undo", "go"] {
        sandbox.fails(&format!("segue {name}"), 3, &["no player"]);
        assert_same(&sandbox.render(&format!("./{name}")), &a);
    }
}

#[test]
fn an_add_past_the_limit_is_refused_and_leaves_no_memory_behind() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(1000, 1));
    sandbox.sh("segue add a.wav --loop forever; seq -f 'http://127.0.0.1:1/%.0f.ogg' 1000000 >big.m3u");
    sandbox.fails("segue add big.m3u", 1, &["limit of 1,000,000"]);
    assert_eq!(sandbox.queue(), ["a.wav"]);
    let kibibytes =
        sandbox.sh(&format!("awk '/RssAnon/ {{print $2}}' /proc/{}/status", sandbox.status()["pid"]));
    assert!(kibibytes.trim().parse::<u64>().unwrap() < 40_000, "{kibibytes}");
}

#[test]
fn an_id_stands_for_a_place_wherever_one_is_taken() {
    let sandbox = crate::control::long_tracks();
    sandbox.sh("segue add ?.wav ?.wav; segue pause; segue remove 1");
    let ids = || sandbox.sh("segue queue --format {id} | xargs");
    sandbox.sh("segue move @6 1; segue move 2 @5; segue jump @4");
    assert_eq!(ids(), "6 3 4 5 2\n");
    assert_eq!(sandbox.status()["track"]["id"], 4);
    sandbox.fails("segue remove @1,@2", 1, &["no track with the id 1"]);
    sandbox.fails("segue remove @2-@3", 1, &["from the lower"]);
    sandbox.fails("segue jump --chapter @2", 2, &["no id"]);
    sandbox.sh("segue remove @5-@2,1");
    assert_eq!(ids(), "3 4\n");
}
