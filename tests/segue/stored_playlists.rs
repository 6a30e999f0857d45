//! `playlists` and `--playlist`.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::json;

use crate::support::*;

const FOLDER: &str = ".local/share/segue/playlists";

fn with_album() -> (Sandbox, [Sound; 4]) {
    let sandbox = Sandbox::new();
    let sounds = [1, 2, 3, 4].map(|seed| noise(2000, seed));
    for (name, sound) in ["a", "b", "c", "d"].iter().zip(&sounds) {
        sandbox.wav(format!("album/{name}.wav"), sound);
    }
    (sandbox, sounds)
}

/// The place and the file's stem of each track, as in `1a 2b`.
fn places(sandbox: &Sandbox, name: &str) -> String {
    let tracks = sandbox.json(&format!("segue info --json --playlist {name} 2>/dev/null || true"));
    let place = |track: &serde_json::Value| {
        let file = track["path"].as_str().unwrap().rsplit('/').next().unwrap();
        format!("{}{}", track["index"], file.split('.').next().unwrap())
    };
    tracks.as_array().unwrap().iter().map(place).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_playlist_is_made_edited_and_played_with_no_player() {
    let (sandbox, [a, _, c, d]) = with_album();
    sandbox.sh("segue playlists add mix album; segue playlists move mix 3-4 1; segue playlists remove mix 4");
    sandbox.sh("segue playlists rename mix 'late night'");
    assert_same(&sandbox.render("--playlist 'late night'"), &[c, d, a].concat());
    assert_eq!(sandbox.sh("segue playlists"), "    3  late night\n");
    sandbox.fails("segue playlists remove 'late night' 1 4", 1, &["no track 4", "has 3"]);
    sandbox.fails("segue playlists remove 'late night' @1", 2, &["a place in the playlist"]);
    sandbox.fails("segue add --playlist 'Late nihgt'", 1, &["did you mean `late night`?"]);
    sandbox.fails("segue playlists add new", 3, &["no player"]);
    sandbox.fails("segue playlists add new gone.wav", 1, &["gone.wav"]);
    assert_eq!(places(&sandbox, "'late night'"), "1c 2d 3a");
    sandbox.sh("segue playlists delete 'late night'");
    assert_eq!(sandbox.sh("segue playlists --json; segue players --json"), "[]\n[]\n");
}

#[test]
fn a_name_is_text_and_never_a_path() {
    let (sandbox, _) = with_album();
    sandbox.sh("for name in .. -x v1.2 add; do segue playlists add -- $name album/a.wav; done");
    assert_eq!(sandbox.sh(&format!("LC_ALL=C ls -A {FOLDER}")), "-x.m3u8\n...m3u8\nadd.m3u8\nv1.2.m3u8\n");
    assert_eq!(places(&sandbox, ".."), "1a");
    sandbox.fails("segue playlists add ../out album", 2, &["no `/`"]);
    sandbox.fails("segue playlists rename add v1.2", 1, &["`v1.2` already"]);
    assert!(sandbox.sh("segue playlists add ADD album 2>&1").contains("beside `add`"));
    assert_eq!(places(&sandbox, "add"), "1a");
}

#[test]
fn an_edit_keeps_the_rest_of_the_file_and_a_folder_has_one_place() {
    let (sandbox, _) = with_album();
    let album = sandbox.path("album").display().to_string();
    let top = "\u{feff}#EXTM3U\r\n# Mine\r\n\r\n";
    let first = format!("#EXTINF:1,One\r\n#EXTSEGUE:version=1 gain=-6dB\r\n{album}/d.wav\r\n");
    let rest = format!("\r\n# Lost\r\ngone.wav\r\n{album}\r\n");
    let file = format!("{FOLDER}/mine.m3u");
    sandbox.write(&file, format!("{top}{first}{rest}# End\r\n"));
    assert_eq!(places(&sandbox, "mine"), "1d 3a 3b 3c 3d");
    sandbox.sh("segue playlists move mine 1 3");
    assert_eq!(sandbox.text(&file), format!("{top}{rest}{first}# End\r\n"));
    sandbox.sh("segue playlists remove mine 2");
    assert_eq!(places(&sandbox, "mine"), "2d");
}

#[test]
fn edits_at_the_same_time_lose_nothing() {
    let (sandbox, _) = with_album();
    sandbox.sh("for n in $(seq 12); do segue playlists add mix album/a.wav & done; wait");
    assert_eq!(sandbox.json("segue playlists --json")[0]["tracks"], 12);
}

#[test]
fn feeds_are_stored_unfetched_with_their_options() {
    let sandbox = Sandbox::new();
    let requests = Arc::new(AtomicUsize::new(0));
    let counter = requests.clone();
    let port = web::serve(move |request, wire| {
        counter.fetch_add(1, SeqCst);
        let show = if request.contains("/one") { "one" } else { "two" };
        let item = |name| format!("<item><enclosure url='{show}-{name}.mp3' type='audio/mpeg'/></item>");
        let feed = format!("<rss><channel>{}{}{}</channel></rss>", item("x"), item("y"), item("z"));
        web::respond(wire, "200 OK", "", feed.as_bytes());
    });
    let outline = |name| format!("<outline text='{name}' xmlUrl='http://127.0.0.1:{port}/{name}.xml'/>");
    sandbox.write("shows.opml", format!("<opml><body>{}{}</body></opml>", outline("one"), outline("two")));
    sandbox.sh("segue playlists add shows shows.opml --limit 2 --resume");
    sandbox.sh(&format!("segue playlists add other http://127.0.0.1:{port}/one.xml --resume"));
    sandbox.sh("segue playlists; segue playlists move shows 2 1");
    assert_eq!(requests.load(SeqCst), 0);
    assert_eq!(places(&sandbox, "shows"), "1two-x 1two-y 2one-x 2one-y");
    sandbox.wav("a.wav", &noise(2000, 1));
    sandbox.fails("segue add a.wav; segue save --playlist shows", 1, &["subscribes to"]);
}

#[test]
fn the_current_track_keeps_its_cut_and_clients_hear_of_each_change() {
    let (sandbox, _) = with_album();
    let image = noise(4 * RATE as usize, 5);
    sandbox.wav("disc.wav", &image);
    sandbox.write(
        "disc.cue",
        "FILE disc.wav WAVE\nTRACK 01 AUDIO\nINDEX 01 00:00:00\nTRACK 02 AUDIO\nINDEX 01 00:03:00\n",
    );
    sandbox
        .sh("segue add disc.cue album/b.wav --loop 1 --repeat one; segue pause; segue jump 2; segue pause");
    let mut client = crate::mpd::connect(&sandbox);
    for line in ["playlists add best", "playlists rename best top", "save --playlist all"] {
        client.send("idle stored_playlist");
        sandbox.sh(&format!("segue {line}"));
        assert_eq!(client.answer()[0], "changed: stored_playlist");
    }
    assert_same(&sandbox.render("--playlist top"), &image[3 * RATE as usize..]);
    let mut door = sandbox.connect();
    assert_eq!(door.ask("playlists add top --queued 3")["ok"], true);
    assert_eq!(places(&sandbox, "top"), "1disc 2b");
    assert_eq!(door.ask("playlists")["playlists"][0]["tracks"], 3);
    assert_eq!(door.ask("add --playlist all --replace --from 3")["added"], 3);
    assert_eq!(sandbox.status()["index"], json!(3));
}

#[test]
fn only_a_script_in_real_time_changes_a_playlist() {
    let (sandbox, [a, ..]) = with_album();
    sandbox.sh("segue playlists add mix album/a.wav");
    let lines = "play --playlist mix\nplaylists add new album\nsave --playlist all\nplaylists delete mix\n";
    assert_same(&sandbox.script(lines), &a);
    sandbox.write("edit.segue", lines);
    sandbox.sh("segue run edit.segue --dry-run");
    assert_eq!(sandbox.sh("segue playlists"), "    1  mix\n");
    sandbox.sh("segue run edit.segue 2>&1");
    assert_eq!(sandbox.sh("segue playlists"), "    1  all\n    4  new\n");
    sandbox.write("typo.segue", "playlists remove nwe 1\n");
    sandbox.fails("segue run typo.segue", 2, &["typo.segue:1", "did you mean `new`?"]);
}
