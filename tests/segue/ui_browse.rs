//! The library and the files on the full screen.

use crate::play_from::{SHEET, await_playing, with_tracks};
use crate::support::*;

/// Makes `Music/FOLDER/TITLE.flac` from `a.wav`, for each title.
fn album(sandbox: &Sandbox, folder: &str, titles: &[&str], tags: &str) {
    for (number, title) in (1..).zip(titles) {
        sandbox.sh(&format!(
            "mkdir -p Music/{folder}; \
             flac -s --lax -T TITLE={title} -T TRACKNUMBER={number} {tags} a.wav -o Music/{folder}/{title}.flac"
        ));
    }
}

fn with_library() -> Sandbox {
    let sandbox = with_tracks(&["a.wav", "Music/Demos/take.wav"]);
    let ann = "-T 'ARTIST=The Anns' -T 'ARTISTSORT=Anns, The'";
    let day = format!("{ann} -T ALBUM=Day -T DATE=2001 -T 'GENRE=Folk; Jazz' -T COMPOSER=Satie");
    album(&sandbox, "Day", &["Dawn", "Noon", "Dusk"], &day);
    album(&sandbox, "Night", &["Moon"], &format!("{ann} -T ALBUM=Night -T DATE=2002 -T GENRE=folk"));
    album(&sandbox, "Sea", &["Wave", "Tide"], "-T ARTIST=Bob -T ALBUM=Sea -T GENRE=Rock");
    sandbox.sh("segue library add Music");
    sandbox
}

fn open<'a>(sandbox: &'a Sandbox, view: &str, text: &str) -> Terminal<'a> {
    let terminal = Terminal::open(sandbox);
    terminal.enter("segue ui");
    terminal.shows("Nothing is playing");
    terminal.keys(view);
    terminal.shows(text);
    terminal
}

#[track_caller]
fn await_queue(sandbox: &Sandbox, titles: &[&str]) {
    let files: Vec<_> = titles.iter().map(|title| format!("{title}.flac")).collect();
    until(&format!("the queue is {titles:?}"), || sandbox.queue() == files);
}

#[track_caller]
fn assert_above(terminal: &Terminal, upper: &str, lower: &str) {
    let screen = terminal.screen();
    assert!(screen.find(upper).unwrap() < screen.find(lower).unwrap(), "{screen}");
}

#[test]
fn enter_plays_the_whole_album_from_a_track_and_the_other_keys_keep_to_their_rows() {
    let sandbox = with_library();
    let terminal = open(&sandbox, "2", "By artist");
    terminal.keys("G");
    terminal.shows("Demos/");
    assert_above(&terminal, "The Anns", "Bob");
    terminal.keys("/ noon Enter l l Enter");
    await_playing(&sandbox, "Noon.flac", 0.0);
    await_queue(&sandbox, &["Dawn", "Noon", "Dusk"]);
    terminal.keys("Escape");
    terminal.shows("All tracks");
    terminal.keys("a");
    await_queue(&sandbox, &["Dawn", "Noon", "Dusk", "Noon"]);

    terminal.keys("h k l G x");
    await_playing(&sandbox, "Moon.flac", 0.0);
    await_queue(&sandbox, &["Dawn", "Noon", "Dusk", "Moon"]);
    terminal.keys("g v h h j v x");
    await_queue(&sandbox, &["Dawn", "Wave", "Tide"]);
}

#[test]
fn each_way_to_browse_is_named_is_searched_and_leads_to_the_current_track() {
    let sandbox = with_library();
    let terminal = open(&sandbox, "2", "By artist");
    terminal.keys("o");
    terminal.shows("no current track");
    sandbox.sh("segue add Music/Sea/Tide.flac; segue pause; segue rating 4 Music/Day/Dusk.flac");
    terminal.shows("Tide");
    for (heading, row) in [
        ("By album", "Night · The Anns"),
        ("By genre", "Jazz"),
        ("By composer", "Satie"),
        ("Recently added", "Sea · Bob"),
        ("By rating", "★★★★"),
        ("By artist", "Bob"),
    ] {
        terminal.keys("b");
        terminal.shows(heading);
        terminal.shows(row);
        terminal.keys("/ moon Enter");
        terminal.shows("Moon");
        until("the others go", || !terminal.screen().contains("Sea ·"));
        terminal.keys("o");
        terminal.shows("Wave");
    }
    sandbox.sh("segue add --now a.wav");
    terminal.shows("a.wav");
    terminal.keys("o");
    terminal.shows("not in the library");
}

#[test]
fn the_cursor_and_the_marks_outlast_a_scan_and_a_rating() {
    let sandbox = with_library();
    let terminal = open(&sandbox, "2", "By artist");
    terminal.keys("j l l v");
    terminal.shows("Tide");
    album(&sandbox, "Air", &["Gust"], "-T ARTIST=Abe -T ALBUM=Air");
    sandbox.sh("segue library scan; segue rating 3 Music/Sea/Tide.flac");
    terminal.shows("Abe");
    terminal.shows("★★★");
    terminal.keys("a a");
    await_queue(&sandbox, &["Wave", "Tide"]);
}

#[test]
fn the_files_show_bookmarks_and_play_from_them_and_from_a_cue_track() {
    let sandbox = with_tracks(&["Book/1.wav", "Book/2.wav", "Disc/disc.wav", "talk.wav", "zed.wav"]);
    sandbox.write("Disc/disc.cue", SHEET);
    sandbox.sh("segue add talk.wav --resume; segue seek 40; segue pause; segue wait 100ms");
    sandbox.sh("segue add --replace Book --resume; segue status; segue jump 2; segue seek 20; segue pause");
    sandbox.sh("segue wait 100ms; segue clear; segue quit");
    let terminal = open(&sandbox, "3", "bookmark at 0:4");
    terminal.shows("bookmark at 0:2");
    terminal.keys("/ Book Enter x");
    await_playing(&sandbox, "2.wav", 20.0);
    terminal.keys("/ C-u talk Enter x");
    await_playing(&sandbox, "talk.wav", 40.0);
    assert_eq!(sandbox.queue(), ["talk.wav", "zed.wav"]);

    terminal.keys("/ C-u Disc Enter l");
    terminal.shows("02 Two");
    terminal.keys("j j x");
    until("the second track plays", || sandbox.status()["track"]["title"] == "Two");
    assert_eq!(sandbox.queue().len(), 3);
    terminal.keys("h");
    terminal.shows("zed.wav");
    terminal.shows("Two");
    terminal.keys("o");
    terminal.shows("03 Three");
    terminal.keys("j Enter");
    until("the third track plays", || sandbox.status()["track"]["title"] == "Three");
}
