//! What folders and the library leave out, and CUE sheets as old programs wrote them.

use crate::support::*;
use crate::tags::info;

fn with_files(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in names {
        sandbox.wav(format!("Music/{name}"), &noise(100, 1));
    }
    sandbox
}

/// The sorted paths below `Music` that a command prints.
fn listed(sandbox: &Sandbox, command: &str) -> Vec<String> {
    let text = sandbox.sh(command);
    let mut paths: Vec<String> =
        text.lines().map(|line| line.split_once("/Music/").unwrap().1.into()).collect();
    paths.sort();
    paths
}

fn scanned(sandbox: &Sandbox) -> Vec<String> {
    listed(sandbox, "segue library scan >&2; segue search")
}

#[test]
fn an_ellipsis_hides_nothing_and_bins_are_left_out() {
    let kept = ["...And So On/1.wav", "Band/..2.wav", "recycle/1.wav"];
    let left_out = [
        ".Trash/1.wav",
        "Band/._..2.wav",
        "#recycle/1.wav",
        "@Recycle/1.wav",
        "Band/@eaDir/1.wav",
        "$Recycle.Bin/1.wav",
    ];
    let sandbox = with_files(&[&kept[..], &left_out].concat());
    assert_eq!(scanned(&sandbox), kept);
    let mut played = info(&sandbox, "path", "Music");
    played.sort();
    assert_eq!(Vec::from_iter(played.iter().map(|path| path.split_once("/Music/").unwrap().1)), kept);
}

#[test]
fn mpdignore_holds_in_its_folder_and_below() {
    let kept = ["#1.wav", "A/1.wav", "B/Demos/1.wav", "B/take1.wav"];
    let ignored =
        ["A/deep/x.old.wav", "A/take1.wav", "A/Demos/1.wav", "B/Car/1.wav", "Gig [Live]/1.wav", "[x] y.wav"];
    let sandbox = with_files(&[&kept[..], &ignored].concat());
    assert_eq!(scanned(&sandbox).len(), 10);
    let rules = "\u{feff}*.old.wav \r\n\r\n#1.wav\r\nCar/\r\nA/Demos\r\nGig [Live]\r\n\\[x\\]*\r\n[\r\n";
    sandbox.write("Music/.mpdignore", rules);
    sandbox.write("Music/A/.mpdignore", "take[0-9].wa?");
    assert_eq!(scanned(&sandbox), kept);
    assert_eq!(info(&sandbox, "path", "Music").len(), 10, "a folder that is named plays whole");

    sandbox.write("Music/A/.mpdignore", b"ok\ncaf\xe9\n");
    sandbox.fails("segue library scan", 1, &["A/.mpdignore", "line 2", "UTF-8"]);
    sandbox.write("Music/.mpdignore", "*");
    sandbox.sh("segue library scan");
    assert_eq!(sandbox.json("segue library status --json")["tracks"], 0);
}

#[test]
fn a_client_is_not_shown_the_playlists_that_mpdignore_names() {
    let sandbox = with_files(&["A/1.wav"]);
    sandbox.sh("echo 1.wav | tee Music/A/kept.m3u Music/A/old.m3u; echo 'old.*' >Music/.mpdignore");
    sandbox.sh("segue library scan");
    let _player = sandbox.serve("");
    assert_eq!(crate::mpd::connect(&sandbox).values("lsinfo A", "playlist"), ["A/kept.m3u"]);
}

#[test]
fn a_sheet_may_name_a_track_again_after_its_pregap() {
    let sandbox = Sandbox::new();
    let sound = noise(44_100 * 3, 1);
    sandbox.wav("1.wav", &sound[..88_200]);
    sandbox.wav("2.wav", &sound[88_200..]);
    sandbox.write(
        "a.cue",
        "FILE 1.wav WAVE\nTRACK 01 AUDIO\nTITLE One\nINDEX 01 00:00:00\nTRACK 02 AUDIO\nTITLE Two\nINDEX 00 00:01:00\n\
         FILE 2.wav WAVE\nTRACK 02 AUDIO\nINDEX 01 00:00:00\n",
    );
    assert_eq!(info(&sandbox, "number title duration", "a.cue"), ["1|One|2.0", "2|Two|1.0"]);
    assert_same(&sandbox.render("a.cue"), &sound);
}

/// Writes a sheet of two tracks in windows-1251.
fn write_cyrillic_sheet(sandbox: &Sandbox, name: &str, image: &str) {
    let text = format!(
        "FILE \"{image}\" WAVE\nTRACK 01 AUDIO\nTITLE Раз\nINDEX 01 00:00:00\nTRACK 02 AUDIO\nTITLE Two\nINDEX 01 00:01:00\n"
    );
    sandbox.write(name, encoding_rs::WINDOWS_1251.encode(&text).0);
}

#[test]
fn a_sheet_in_an_old_code_page_divides_its_image_whatever_that_is_called() {
    for (sheet, image) in [("a.cue", "disc.wav"), ("a.cue", "Хор 1.wav"), ("Хор.cue", "Хор.wav")] {
        let sandbox = with_files(&["Фон.wav"]);
        sandbox.wav(format!("Music/{image}"), &noise(44_100 * 3, 1));
        write_cyrillic_sheet(&sandbox, &format!("Music/{sheet}"), image);
        sandbox.fails("segue library scan", 1, &[sheet, "config key `encoding`"]);
        let tracks = sandbox.sh("segue search --format '{number} {duration}' | sort");
        assert!(tracks.ends_with("\n1 1\n2 2\n") && tracks.lines().count() == 3, "{image}: {tracks}");
    }
}

#[test]
fn the_key_encoding_reads_the_library_again_and_its_tracks_play_alike() {
    let sandbox = Sandbox::new();
    sandbox.wav("Music/Хор.wav", &noise(44_100 * 3, 1));
    write_cyrillic_sheet(&sandbox, "Music/a.cue", "Хор.wav");
    sandbox.encode("plain.mp3", &noise(9000, 1), RATE);
    let tag = [&b"TAG\xc4\xe2\xe0"[..], &[0; 122]].concat();
    sandbox.write("Music/old.mp3", [sandbox.read("plain.mp3"), tag].concat());
    sandbox.fails("segue library scan", 1, &["a.cue"]);
    let titles = || sandbox.sh("segue search --format '{title}' | sort");

    sandbox.write(".config/segue/config.toml", "encoding = \"windows-1251\"\n");
    sandbox.sh("segue library scan");
    assert_eq!(titles(), "Two\nДва\nРаз\n");
    sandbox.sh("segue add --search old.mp3 --loop forever");
    until("it plays", || sandbox.position() > 0.0);
    assert_eq!(sandbox.status()["track"]["title"], "Два");

    sandbox.write(".config/segue/config.toml", "encoding = \"klingon\"\n");
    sandbox.fails("segue library scan", 1, &["config.toml:1", "encoding"]);
    assert_eq!(titles(), "Two\nДва\nРаз\n");
}
