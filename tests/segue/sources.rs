//! From a source to entries: every road gives the same tracks, in the same order.

use serde_json::Value;

use crate::library::tagged;
use crate::mpd::connect;
use crate::support::web::{respond, serve};
use crate::support::*;

const SECOND: usize = RATE as usize;

/// The files of a folder in the order in which they play.
const ORDER: [&str; 9] = [
    "2 intro.flac",
    "3 Part/a.flac",
    "3 Part/B/deep.flac",
    "3 Part/c.flac",
    "10 outro.flac",
    "Été.flac",
    "Fin/x.flac",
    "fin.flac",
    "Zoo/x.flac",
];

/// Fills `Music/f`, and returns the sound of all of it. The link comes before the folder that it leads to.
fn mixed_folder(sandbox: &Sandbox) -> Sound {
    let whole = noise(100 * ORDER.len(), 1);
    for (name, piece) in ORDER.iter().zip(whole.chunks(100)) {
        tagged(sandbox, &format!("Music/f/{name}"), piece, &[]);
    }
    sandbox.sh("cd Music/f; ln -s Zoo '1 link'; mkdir .trash; cp fin.flac .trash; cp fin.flac ._fin.flac");
    whole
}

/// One field of each track that a command lists as JSON.
fn fields(sandbox: &Sandbox, line: &str, field: &str) -> Vec<Value> {
    let tracks = sandbox.json(&format!("{line} --json"));
    tracks.as_array().unwrap().iter().map(|track| track[field].clone()).collect()
}

/// The tracks that a command lists, as paths below `Music/f`.
fn listed(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let top = format!("{}/", sandbox.path("Music/f").display());
    fields(sandbox, line, "path")
        .iter()
        .map(|path| path.as_str().unwrap().strip_prefix(&top).unwrap().into())
        .collect()
}

#[test]
fn a_folder_has_one_order_with_files_and_folders_together() {
    let sandbox = Sandbox::new();
    let whole = mixed_folder(&sandbox);
    assert_same(&sandbox.render("Music/f"), &whole);
    assert_same(&sandbox.script("play Music/f"), &whole);
    assert_eq!(listed(&sandbox, "segue info Music/f"), ORDER);
    sandbox.sh("segue add Music/f --loop forever");
    assert_eq!(listed(&sandbox, "segue queue"), ORDER);
    assert_eq!(listed(&sandbox, "segue search"), ORDER);
}

#[test]
fn mpd_shows_a_folder_in_the_order_in_which_it_plays() {
    let sandbox = Sandbox::new();
    mixed_folder(&sandbox);
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    let uris = ORDER.map(|name| format!("f/{name}"));
    assert_eq!(client.values("listall f", "file"), uris);
    client.run("add f");
    assert_eq!(client.values("playlistinfo", "file"), uris);
    let mut names = |line: &str| {
        let answer = client.ask(line);
        let names =
            answer.iter().filter_map(|it| it.strip_prefix("file: ").or(it.strip_prefix("directory: ")));
        Vec::from_iter(names.map(|name| name.trim_start_matches("f/").to_owned()))
    };
    let top = ["2 intro.flac", "3 Part", "10 outro.flac", "Été.flac", "Fin", "fin.flac", "Zoo"];
    assert_eq!(names("lsinfo f"), top);
    assert_eq!(names("listfiles f"), [&["1 link"], &top[..]].concat());

    // As in MPD, a folder's own songs go by their numbers. Those with none come first.
    sandbox.sh("metaflac --set-tag=TRACKNUMBER=1 Music/f/3*/a.flac; segue library scan");
    let by_number = ["f/3 Part/c.flac", "f/3 Part/B/deep.flac", "f/3 Part/a.flac"];
    assert_eq!(client.values("listall \"f/3 Part\"", "file"), by_number);
    client.run("clear; add \"f/3 Part\"");
    assert_eq!(client.values("playlistinfo", "file"), by_number);
}

#[test]
fn the_screen_shows_a_folder_in_the_order_in_which_it_plays() {
    let sandbox = Sandbox::new();
    mixed_folder(&sandbox);
    let terminal = Terminal::open(&sandbox);
    terminal.enter("rm -r Music/f/Zoo; mv Music/f/* Music/f/._fin.flac Music; cd Music; segue ui");
    terminal.shows("Files");
    terminal.keys("3");
    terminal.shows("10 outro.flac");
    let screen = terminal.screen();
    let places = ["2 intro.flac", "3 Part", "10 outro.flac", "Été.flac", "Fin", "fin.flac"]
        .map(|name| screen.rfind(name).unwrap());
    assert!(places.is_sorted() && !screen.contains("._fin"), "{screen}");
}

#[test]
fn sorting_by_track_keeps_two_albums_of_one_name_apart() {
    let sandbox = Sandbox::new();
    let whole = noise(600, 1);
    let order = [
        ("f", "Été", "Ann", 1),
        ("e", "ete", "Ann", 2),
        ("c", "Hits", "Ann", 1),
        ("a", "Hits", "Ann", 2),
        ("d", "Hits", "Bob", 1),
        ("b", "Hits", "Bob", 2),
    ];
    for ((name, album, artist, number), piece) in order.into_iter().zip(whole.chunks(100)) {
        let tags =
            [format!("ALBUM={album}"), format!("ALBUMARTIST={artist}"), format!("TRACKNUMBER={number}")];
        tagged(&sandbox, &format!("f/{name}.flac"), piece, &[&tags[0], &tags[1], &tags[2]]);
    }
    assert_same(&sandbox.render("f --sort track"), &whole);
}

#[test]
fn a_playlist_that_shows_only_when_it_is_opened_keeps_the_sort_and_the_options() {
    let sandbox = Sandbox::new();
    let whole = noise(400, 1);
    tagged(&sandbox, "f/b.flac", &whole[..200], &["TRACKNUMBER=1"]);
    tagged(&sandbox, "f/a.flac", &whole[200..], &["TRACKNUMBER=2"]);
    sandbox.write("list", "#EXTM3U\nf\n");
    let want = [&whole[..200], &whole[..200], &whole[200..], &whole[200..]].concat();
    assert_same(&sandbox.render("list --sort track --loop 2"), &want);
    assert_same(&sandbox.script("play list --sort track --loop 2"), &want);
    for source in ["list", "<(cat list)"] {
        assert_eq!(fields(&sandbox, &format!("segue info {source} --sort track"), "number"), [1, 2]);
    }
}

/// Its tracks are numbered from 4, as those of a second disc may be.
const SHEET: &str = "FILE disc.wav WAVE\nTRACK 4 AUDIO\nTITLE One\nINDEX 01 0:0:0\n\
                     TRACK 5 AUDIO\nTITLE Two\nINDEX 01 0:1:0\nTRACK 6 AUDIO\nTITLE Three\nINDEX 01 0:2:0\n";

/// Makes `Music/beside/disc.flac` and `Music/within/disc.flac`, and returns their second track.
fn disc_images(sandbox: &Sandbox) -> Sound {
    let whole = noise(3 * SECOND, 1);
    let overruled = SHEET.replace("0:1:0", "0:1:30");
    tagged(sandbox, "Music/beside/disc.flac", &whole, &[&format!("CUESHEET={overruled}")]);
    sandbox.write("Music/beside/any name.CUE", SHEET);
    tagged(sandbox, "Music/within/disc.flac", &whole, &[&format!("CUESHEET={SHEET}")]);
    whole[SECOND..2 * SECOND].to_vec()
}

#[test]
fn a_track_of_a_disc_image_is_a_source_on_every_road_with_no_library() {
    let sandbox = Sandbox::new();
    let second = disc_images(&sandbox);
    for folder in ["beside", "within"] {
        let source = format!("Music/{folder}/disc.flac/track0002");
        assert_same(&sandbox.render(&source), &second);
        assert_same(&sandbox.render(&format!("{source} --start 500ms")), &second[SECOND / 2..]);
        assert_same(&sandbox.script(&format!("play {source}")), &second);
        assert_eq!(fields(&sandbox, &format!("segue info {source}"), "title"), ["Two"]);
        assert_eq!(fields(&sandbox, &format!("segue info {source}"), "duration"), [1.0]);
        assert_eq!(sandbox.sh(&format!("segue chapters {source} --json")), "[]\n");
        let url = format!("file://{}", sandbox.path(&source).display());
        for line in [&source, &url, &format!("music\\{folder}\\DISC.flac\\track2")] {
            sandbox.write("list.m3u", format!("{line}\n"));
            assert_same(&sandbox.render("list.m3u"), &second);
        }
        sandbox.write("list.m3u", format!("#EXTM3U\n#EXTVLCOPT:start-time=0.5\n{source}\n"));
        assert_same(&sandbox.render("list.m3u"), &second[SECOND / 2..]);
        let added = format!("segue add --replace {source} --loop forever; segue queue --format '{{title}}'");
        assert_eq!(sandbox.sh(&added), "Two\n");
    }
    assert!(!sandbox.path(".cache/segue/library.index").exists());
}

#[test]
fn a_track_of_a_disc_image_is_a_fallback() {
    let sandbox = Sandbox::new();
    let second = disc_images(&sandbox);
    let port = serve(|_, wire| respond(wire, "503 Away", "", b""));
    let line = format!(
        "segue http://127.0.0.1:{port}/live --fallback Music/within/disc.flac/track0002 \
         --rate {RATE} --duration 3s -o out.wav"
    );
    sandbox.fails(&line, 0, &["is away"]);
    assert_same(&sandbox.output()[2 * SECOND..], &second);
}

#[test]
fn the_library_numbers_the_tracks_of_a_disc_image_as_a_path_does() {
    let sandbox = Sandbox::new();
    disc_images(&sandbox);
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    let uris = client.values("listall", "file");
    assert_eq!(uris.len(), 6);
    for uri in &uris {
        let path = sandbox.path("Music").join(uri);
        let by_path = client.values(&format!("lsinfo \"{}\"", path.display()), "Title");
        assert_eq!(by_path, client.values(&format!("lsinfo \"{uri}\""), "Title"));
        client.run(&format!("add \"{}\"", path.display()));
    }
    assert_eq!(client.values("playlistinfo", "Title"), ["One", "Two", "Three", "One", "Two", "Three"]);
    assert_eq!(client.values("playlistinfo", "file"), uris);
}

#[test]
fn a_track_that_no_sheet_has_is_refused_with_the_reason() {
    let sandbox = Sandbox::new();
    disc_images(&sandbox);
    for command in ["-o out.wav", "info", "chapters", "add"] {
        for name in [
            "beside/disc.flac/track0004",
            "within/disc.flac/track0",
            "within/disc.flac/track99999999999999999999",
        ] {
            sandbox.fails(&format!("segue {command} Music/{name}"), 1, &[name, "no such track", "3 tracks"]);
        }
    }
    let sound = noise(300, 1);
    sandbox.wav("plain/a.wav", &sound);
    sandbox.fails("segue info plain/a.wav/track0001", 1, &["a.wav/track0001: no CUE sheet divides"]);
    sandbox.fails("segue info plain/b.wav/track0001", 1, &["b.wav/track0001: No such file"]);
    sandbox.write(
        "plain/a.cue",
        b"FILE a.wav WAVE\nTRACK 1 AUDIO\nTITLE \xe9\nINDEX 01 0:0:0\nTRACK 2 AUDIO\nINDEX 01 0:1:0\n",
    );
    assert_same(&sandbox.render("plain/a.wav/track0001"), &sound);
    assert_same(&sandbox.render("plain/a.wav/track0001 --encoding windows-1252"), &sound);
    // A file may have such a name itself.
    sandbox.wav("plain/track0002", &sound);
    assert_same(&sandbox.render("plain/track0002"), &sound);
}

#[test]
fn a_sheet_that_names_its_own_folder_is_passed_over() {
    let sandbox = Sandbox::new();
    let sound = noise(300, 1);
    sandbox.wav("f/a.wav", &sound);
    sandbox.write("f/a.cue", SHEET.replace("disc.wav", "\".\""));
    assert_same(&sandbox.render("f"), &sound);
}

#[test]
fn matches_that_are_gone_are_named_and_the_rest_play() {
    let sandbox = Sandbox::new();
    let sound = noise(300, 1);
    for name in ["kept/1", "half/1", "half/2", "lost/1", "lost/2"] {
        tagged(&sandbox, &format!("Music/{name}.flac"), &sound, &[]);
    }
    sandbox
        .sh("segue library scan; rm -r Music/lost Music/half/1.flac; segue add --search kept --loop forever");
    let playing = sandbox.status()["track"]["path"].clone();
    for how in ["--replace", "--now", "--next", ""] {
        let names = ["lost/1.flac: No such file", "lost/2.flac: No such file", "segue library scan"];
        sandbox.fails(&format!("segue add {how} --search lost"), 1, &names);
        let status = sandbox.status();
        assert_eq!((&status["state"], &status["track"]["path"]), (&"playing".into(), &playing), "{how}");
        assert_eq!(sandbox.queue(), ["1.flac"], "{how}");
    }
    sandbox.fails("segue add --search half", 1, &["half/1.flac: No such file"]);
    assert_eq!(sandbox.queue(), ["1.flac", "2.flac"]);
    sandbox.fails("segue add --replace --search half --loop forever", 1, &["half/1.flac: No such file"]);
    assert_eq!(sandbox.queue(), ["2.flac"]);

    sandbox.fails("segue --search half -o out.wav", 1, &["half/1.flac: No such file"]);
    assert_same(&sandbox.output(), &sound);
    sandbox.fails("segue --search lost -o out.wav", 1, &["lost/1.flac: No such", "lost/2.flac: No such"]);
}

#[test]
fn a_queue_is_not_replaced_by_matches_that_are_gone_or_broken() {
    let sandbox = Sandbox::new();
    for name in ["kept", "bad/1", "bad/2"] {
        tagged(&sandbox, &format!("Music/{name}.flac"), &noise(300, 1), &[]);
    }
    sandbox.sh("segue library scan; rm Music/bad/1.flac; : >Music/bad/2.flac; segue add --search kept --loop forever");
    sandbox.fails(
        "segue add --replace --search bad",
        1,
        &["1.flac: No such file", "2.flac: the file is empty"],
    );
    assert_eq!(sandbox.queue(), ["kept.flac"]);
}
