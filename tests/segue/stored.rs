//! What users keep between releases: the saved queue, the config file and scripts.
//!
//! `tests/fixtures/vN` holds a file of each format that was new at the Nth change. Those files never change.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::control::long_tracks;
use crate::support::*;

const QUEUE: &str = ".local/state/segue/main.queue.json";
const POSITION: &str = ".local/state/segue/main.position.json";
const CONFIG: &str = ".config/segue/config.toml";

fn fixture(name: &str) -> String {
    fixture_of(1, name)
}

fn fixture_of(version: u32, name: &str) -> String {
    std::fs::read_to_string(format!("{PROJECT}/tests/fixtures/v{version}/{name}")).unwrap()
}

fn fields(sandbox: &Sandbox, names: &str) -> serde_json::Value {
    let status = sandbox.status();
    names.split(' ').map(|name| status[name].clone()).collect()
}

#[test]
fn resume_brings_everything_back_after_a_quit_and_after_a_crash() {
    let sandbox = long_tracks();
    sandbox.sh("segue add a.wav b.wav c.wav --start 20 --volume 40 --repeat all; segue jump 2; segue pause; segue seek 60; segue quit");
    // A player that only fired an effect leaves the saved queue alone.
    sandbox.sh("segue fx click; segue quit; segue resume");
    assert_eq!(
        fields(&sandbox, "state index queue_length duration volume repeat"),
        json!(["playing", 2, 3, 180.0, 40.0, "all"])
    );
    assert!((60.0..90.0).contains(&sandbox.position()));

    until("the queue is saved", || sandbox.text(QUEUE).contains("c.wav"));
    sandbox.sh("segue wait 1s; segue pause; segue next; segue seek 123");
    until("the position is saved", || sandbox.text(POSITION).contains("123"));
    kill_process(Pid::from_raw(sandbox.status()["pid"].as_i64().unwrap() as i32).unwrap(), Signal::KILL)
        .unwrap();
    sandbox.sh("segue play");
    assert_eq!(sandbox.status()["index"], 3);
    assert!((123.0..150.0).contains(&sandbox.position()));
}

#[test]
fn saved_state_of_version_1_opens_whole() {
    let sandbox = long_tracks();
    sandbox.sh("mv c.wav $'c \\xff.wav'");
    sandbox.write(QUEUE, fixture("main.queue.json").replace("/music/", sandbox.path("").to_str().unwrap()));
    sandbox.write(POSITION, fixture("main.position.json"));
    sandbox.sh("segue resume; segue pause");
    let want = json!([2, 4, 80.0, 50.0, "all", true, 2.0, "track"]);
    assert_eq!(
        fields(&sandbox, "index queue_length duration volume repeat shuffle crossfade replaygain"),
        want
    );
    assert!((42.0..70.0).contains(&sandbox.position()));
    assert_eq!(sandbox.sh("segue status --format '{artist} - {title}'; segue next; segue status --format '{index} {duration}'"), "Band - Two\n1 200\n");
    assert_eq!(sandbox.json("segue queue --json")[2]["duration"], 60.0);

    // A position that belongs to another queue, as after a kill between two writes, is passed over.
    sandbox.sh("segue quit");
    sandbox.write(POSITION, fixture("main.position.json").replace("77", "76"));
    sandbox.sh("segue resume");
    assert_eq!(sandbox.status()["index"], 1);
}

#[test]
fn saved_state_of_version_2_opens_whole() {
    let sandbox = long_tracks();
    sandbox.write(
        QUEUE,
        fixture_of(2, "main.queue.json").replace("/music/", sandbox.path("").to_str().unwrap()),
    );
    sandbox.write(POSITION, fixture_of(2, "main.position.json"));
    sandbox.sh("segue resume; segue pause");
    assert_eq!(fields(&sandbox, "index duration volume consume"), json!([2, 180.0, 45.0, true]));
    assert_eq!(sandbox.queue(), ["a.wav", "b.wav", "c.wav"]);
    assert_eq!(sandbox.sh("segue status --format '{next.number} {next.date}'"), "3 1999\n");
    assert!((42.0..70.0).contains(&sandbox.position()));
}

#[test]
fn saved_state_of_version_3_opens_whole() {
    let sandbox = long_tracks();
    sandbox.write(
        QUEUE,
        fixture_of(3, "main.queue.json").replace("/music/", sandbox.path("").to_str().unwrap()),
    );
    sandbox.write(POSITION, fixture_of(3, "main.position.json"));
    sandbox.sh("segue resume; segue pause");
    assert_eq!(fields(&sandbox, "index shuffle_by pauses_after_track"), json!([2, "album", true]));
    assert_eq!(
        fields(&sandbox, "speed eq"),
        json!([1.5, [{"type": "peak", "hz": 100.0, "db": 3.0, "q": 1.0}]])
    );
    assert_eq!(sandbox.sh("segue queue --upcoming --format {index}"), "1\n3\n");
}

#[test]
fn saved_state_of_version_4_opens_whole() {
    let sandbox = long_tracks();
    let queue = fixture_of(4, "main.queue.json");
    sandbox.write(QUEUE, queue.replace("/music/", sandbox.path("").to_str().unwrap()));
    sandbox.write(POSITION, fixture_of(4, "main.position.json"));
    let _player = sandbox.serve("");
    assert_eq!(
        fields(&sandbox, "index position volume repeat shuffle_by crossfade speed replaygain preamp eq"),
        json!([2, 42.0, 45.0, "all", "track", 2.0, 1.5, "album", 3.0, [{"type": "peak", "hz": 100.0, "db": 3.0, "q": 1.0}]])
    );
    assert_eq!(
        sandbox.sh("segue queue --upcoming --format '{id} {title} {album} {duration}'"),
        "3 b.wav  180\n5 Two Live 140\n6 live  \n4 One Live 60\n2 a.wav  200\n"
    );
    let mut client = mpd::MpdClient::at(&sandbox.path("segue/main.mpd"));
    assert_eq!(client.values("playlistid 5", "Prio"), ["9"]);
    sandbox.sh("segue save list.m3u8");
    for kept in [" resume", "retry=forever fallback=file://", "sort=track", "replaygain_track_gain=-3"] {
        assert!(sandbox.text("list.m3u8").contains(kept), "{kept}");
    }
}

/// A fixture of version 4 whose files are the sandbox's, and whose URLs lead to a server that has nothing.
fn podcast_fixture(sandbox: &Sandbox, port: u16, name: &str) -> String {
    fixture_of(4, name)
        .replace("/music/", sandbox.path("").to_str().unwrap())
        .replace("https://example.org", &format!("http://127.0.0.1:{port}"))
}

/// The lines of a playlist that only segue reads.
fn directives(playlist: &str) -> Vec<&str> {
    playlist.lines().filter(|line| line.starts_with("#EXTSEGUE:")).collect()
}

#[test]
fn saved_state_of_version_4_keeps_books_episodes_and_limits() {
    let sandbox = long_tracks();
    sandbox.sh("mkdir Book; mv a.wav Book/1.wav; mv b.wav Book/2.wav");
    let port = web::serve(|_, wire| web::respond(wire, "404 Not Found", "", b""));
    sandbox.write(QUEUE, podcast_fixture(&sandbox, port, "podcast.queue.json"));
    sandbox.write(POSITION, fixture_of(4, "podcast.position.json"));
    let _player = sandbox.serve("");
    assert_eq!(fields(&sandbox, "index position queue_length"), json!([1, 12.0, 6]));
    sandbox.sh("segue save list.m3u8; segue resume; segue seek 50; segue quit");
    let expected = podcast_fixture(&sandbox, port, "podcast.m3u8");
    assert_eq!(directives(&sandbox.text("list.m3u8")), directives(&expected));
    assert_eq!(sandbox.json("segue bookmarks --json")[0]["book"], sandbox.path("Book").to_str().unwrap());
}

#[test]
fn a_saved_playlist_of_version_2_keeps_episodes_and_limits() {
    let sandbox = long_tracks();
    sandbox.sh("mkdir Book; mv a.wav Book/1.wav; mv b.wav Book/2.wav");
    let port = web::serve(|_, wire| web::respond(wire, "404 Not Found", "", b""));
    let stored = podcast_fixture(&sandbox, port, "podcast.m3u8");
    sandbox.write("old.m3u8", &stored);
    sandbox.sh("segue add old.m3u8; segue save new.m3u8");
    assert_eq!(directives(&sandbox.text("new.m3u8")), directives(&stored));
}

#[test]
fn saved_state_of_version_4_keeps_an_endless_queue() {
    let sandbox = long_tracks();
    sandbox.sh("mkdir Pool; mv a.wav b.wav c.wav Pool");
    let queue = fixture_of(4, "endless.queue.json");
    sandbox.write(QUEUE, queue.replace("/music/", sandbox.path("").to_str().unwrap()));
    sandbox.write(POSITION, fixture_of(4, "endless.position.json"));
    let _player = sandbox.serve("");
    assert_eq!(sandbox.queue(), ["b.wav", "a.wav", "c.wav", "a.wav"]);
    sandbox.sh("segue jump 4");
    until("more is drawn from the folder", || sandbox.queue().len() > 4);
}

#[test]
fn a_place_that_was_saved_within_a_disc_image_is_kept() {
    let sandbox = long_tracks();
    sandbox.sh("flac -s --lax a.wav; segue add a.flac; segue pause; segue seek 150; segue quit");
    sandbox.write("sheet", "FILE a WAVE\nTRACK 1 AUDIO\nINDEX 01 0:0:0\nTRACK 2 AUDIO\nINDEX 01 1:0:0");
    sandbox.sh("metaflac --set-tag-from-file=CUESHEET=sheet a.flac; segue resume");
    until("it plays on from there", || sandbox.position() > 150.1);
    assert_eq!(sandbox.queue(), ["a.flac"]);
}

#[test]
fn a_saved_playlist_keeps_its_options() {
    let (sandbox, a) = (Sandbox::new(), noise(44_100, 1));
    sandbox.wav("a.wav", &a);
    sandbox.write("saved.m3u8", fixture_of(2, "saved.m3u8"));
    let want = [scaled(&a[4410..8820], 0.125).repeat(2), a].concat();
    assert_same(&sandbox.render("saved.m3u8"), &want);
}

#[test]
fn a_saved_volume_is_held_to_the_limit() {
    let sandbox = long_tracks();
    let loud = |name| {
        fixture_of(2, name)
            .replace("0.09112500000000001", "512000.0")
            .replace("/music/", sandbox.path("").to_str().unwrap())
    };
    sandbox.write(QUEUE, loud("main.queue.json"));
    sandbox.write(POSITION, loud("main.position.json"));
    assert_eq!(sandbox.sh("segue resume; segue status --format '{volume}'"), "200\n");
}

#[test]
fn a_queue_that_could_not_be_saved_is_tried_again_at_quit() {
    let sandbox = long_tracks();
    sandbox.write(".local/state/segue", "a file in the way");
    sandbox.sh("segue add a.wav b.wav");
    until("the save fails", || sandbox.status()["last_error"].is_string());
    sandbox.sh("rm .local/state/segue; segue quit; segue resume");
    assert_eq!(sandbox.queue(), ["a.wav", "b.wav"]);
}

#[test]
fn state_that_is_damaged_or_newer_is_kept_aside_and_reported() {
    let sandbox = long_tracks();
    let newer = fixture("main.queue.json").replace("\"version\": 1", "\"version\": 99");
    for (number, (content, cause)) in
        (1..).zip([(&newer[..], "newer"), (&newer[..99], "damaged"), ("", "damaged")])
    {
        sandbox.write(QUEUE, content);
        sandbox.fails("segue resume", 1, &[cause, &format!("kept-{number}")]);
        assert_eq!(sandbox.read(&format!("{QUEUE}.kept-{number}")), content.as_bytes());
        sandbox.sh("segue quit");
    }
    sandbox.write(QUEUE, &newer);
    sandbox.sh("segue add a.wav; segue quit");
    assert_eq!(sandbox.text(&format!("{QUEUE}.kept-4")), newer);
}

#[test]
fn a_config_file_of_version_1_gives_defaults_however_it_was_saved() {
    let (sandbox, text) = (long_tracks(), fixture("config.toml"));
    for spelling in [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        format!("\u{feff}\n{text}"),
        text.replace("repeat = \"all", "Repeat=\"ALL"),
        text,
    ] {
        sandbox.write(CONFIG, spelling);
        sandbox.sh("SEGUE_DEVICE= segue add a.wav; segue pause; segue seek 32000f");
        assert_eq!(
            fields(&sandbox, "position volume crossfade replaygain repeat shuffle"),
            json!([1.0, 60.0, 1.5, "album", "all", true])
        );
        sandbox.sh("segue quit");
    }
    sandbox.fails("SEGUE_DEVICE=environment segue a.wav", 4, &[]);
    let _player = sandbox.start("env SEGUE_DEVICE=environment segue a.wav --device null --volume 30");
    until("it plays", || sandbox.try_sh("segue status").exit == Some(0));
    assert_eq!(fields(&sandbox, "volume repeat"), json!([30.0, "all"]));
}

#[test]
fn a_wrong_config_is_named_with_its_line() {
    let sandbox = long_tracks();
    for (text, cause) in [
        ("volme = 3", "did you mean `volume`"),
        ("volume = 0.5", "50%"),
        ("voices = 0", "from 1 to 1024"),
        ("version = 2", "version 1"),
        ("repeat = all", ""),
    ] {
        sandbox.write(CONFIG, format!("# mine\n\n{text}\n"));
        sandbox.fails("segue add a.wav", 2, &["config.toml:3: ", cause]);
    }
}

#[test]
fn a_script_of_version_1_renders_the_same_whatever_the_config() {
    let (sandbox, a, hit) = (Sandbox::new(), noise(10_000, 1), noise(100, 2));
    sandbox.wav_at("a.wav", &a, 48_000);
    sandbox.wav_at("hit.wav", &hit, 48_000);
    sandbox.write("part.segue", "fx hit.wav --wait");
    sandbox.write("show.segue", fixture("show.segue"));
    sandbox.write(CONFIG, fixture("config.toml"));
    let want = [&hit.repeat(2)[..], &a[1000..5000], &hit, &scaled(&a[..4800], 0.125)].concat();
    assert_same(&sandbox.render("run show.segue"), &mixed(9100, &[(0, &want), (480, &hit), (4000, &hit)]));
}
