//! Editing the queue and stored playlists from the full screen, and the commands that serve it.

use crate::support::*;

const FOLDER: &str = ".local/share/segue/playlists";

/// Five tracks of 100 seconds each.
fn with_animals() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["ant", "bee", "cat", "cow", "eel"] {
        sandbox.wav_at(format!("{name}.wav"), &tone(100.0, 100_000, 1000), 1000);
    }
    sandbox
}

fn open_screen<'a>(sandbox: &'a Sandbox, first_words: &str) -> Terminal<'a> {
    let terminal = Terminal::open(sandbox);
    terminal.enter("segue ui");
    terminal.shows(first_words);
    terminal
}

fn stems<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let stems: Vec<_> = names.map(|name| name.rsplit('/').next().unwrap().trim_end_matches(".wav")).collect();
    stems.join(" ")
}

#[track_caller]
fn queue_becomes(sandbox: &Sandbox, wanted: &str) {
    until(wanted, || stems(sandbox.queue().iter().map(String::as_str)) == wanted);
}

#[track_caller]
fn playlist_becomes(sandbox: &Sandbox, name: &str, wanted: &str) -> String {
    let read = || std::fs::read_to_string(sandbox.path(format!("{FOLDER}/{name}.m3u8"))).unwrap_or_default();
    until(wanted, || stems(read().lines().filter(|line| !line.starts_with('#'))) == wanted);
    read()
}

#[test]
fn marked_rows_of_the_queue_move_and_go_together_and_undo_says_so() {
    let sandbox = with_animals();
    sandbox.sh("segue add ???.wav; segue pause");
    let terminal = open_screen(&sandbox, "Total 8:20");
    terminal.keys("g j v v J");
    queue_becomes(&sandbox, "ant cow bee cat eel");
    terminal.keys("J J");
    terminal.shows("no row below");
    queue_becomes(&sandbox, "ant cow eel bee cat");
    terminal.keys("d");
    terminal.shows("Total 5:00");
    queue_becomes(&sandbox, "ant cow eel");
    terminal.keys("u");
    terminal.shows("Undid removing 2 tracks");
    queue_becomes(&sandbox, "ant cow eel bee cat");
}

#[test]
fn a_narrowed_queue_moves_past_the_next_match_and_removes_only_its_matches() {
    let sandbox = with_animals();
    sandbox.sh("segue add ???.wav; segue pause");
    let terminal = open_screen(&sandbox, "eel");
    terminal.keys("/ t . w a v Enter J");
    queue_becomes(&sandbox, "bee cat ant cow eel");
    terminal.keys("D");
    queue_becomes(&sandbox, "bee cow eel");
}

#[test]
fn tracks_are_rated_and_added_to_exactly_the_playlist_that_was_typed() {
    let sandbox = with_animals();
    sandbox.sh("segue add --gain=-6dB ???.wav; segue pause; segue playlists add bestial eel.wav");
    let terminal = open_screen(&sandbox, "eel");
    terminal.keys("g j v v '*' 4");
    let ratings = || sandbox.sh("segue queue --format '{rating},'").replace('\n', "");
    until("the marked are rated", || ratings() == ",4,4,,,");
    terminal.keys("P");
    terminal.shows("bestial");
    terminal.keys("b e s t Enter");
    assert!(playlist_becomes(&sandbox, "best", "cow").contains("gain=-6dB"));
    terminal.shows("★★★★");

    terminal.keys("3");
    terminal.shows(" MB");
    terminal.keys("g P i a l Down Enter");
    playlist_becomes(&sandbox, "bestial", "eel ant");
    terminal.keys("g j j j j '*' 2 g j '*' 0");
    until("the files are rated", || ratings() == ",,4,,2,");

    terminal.keys("4 G l");
    terminal.shows("2 tracks");
    terminal.keys("G '*' 5 P b e s t Enter");
    playlist_becomes(&sandbox, "best", "cow ant");
    assert_eq!(ratings(), "5,,4,,2,");
}

#[test]
fn several_ratings_are_changed_only_after_a_yes() {
    let sandbox = with_animals();
    sandbox.sh("segue add ???.wav; segue pause; segue playlists add mix ant.wav bee.wav cat.wav");
    sandbox.sh("segue rating 2 ant.wav; segue rating 5 bee.wav");
    let ratings = || sandbox.sh("segue queue --format '{rating},'").replace('\n', "");
    let terminal = open_screen(&sandbox, "eel");
    terminal.keys("g v v '*' 0");
    terminal.shows("Remove 2 ratings?");
    terminal.keys("n");
    terminal.shows("No rating was changed");
    assert_eq!(ratings(), "2,5,,,,");

    terminal.keys("4");
    terminal.shows("3 tracks");
    terminal.keys("'*' 5");
    until("one rating is changed with no question", || ratings() == "5,5,5,,,");
    terminal.keys("'*' 3");
    terminal.shows("Replace 3 ratings?");
    terminal.keys("y");
    until("the playlist is rated", || ratings() == "3,3,3,,,");
    terminal.keys("l v v '*' 1");
    terminal.shows("Replace 2 ratings?");
    terminal.keys("y");
    until("its rows are rated", || ratings() == "1,1,3,,,");
}

#[test]
fn undo_among_the_playlists_leaves_the_queue_alone() {
    let sandbox = with_animals();
    sandbox.sh("segue add c??.wav; segue pause; segue playlists add mix ant.wav bee.wav");
    let terminal = open_screen(&sandbox, "cow");
    terminal.keys("4");
    terminal.shows("bee");
    terminal.keys("l d");
    terminal.shows("Removed ant");
    terminal.keys("u");
    terminal.shows("edits of a playlist cannot be undone");
    queue_becomes(&sandbox, "cat cow");
}

#[test]
fn a_playlist_is_edited_played_renamed_and_deleted() {
    let sandbox = with_animals();
    sandbox.sh("segue playlists add mix ant.wav bee.wav; segue playlists add mix --loop 2 c??.wav eel.wav");
    let terminal = open_screen(&sandbox, "Nothing is playing");
    terminal.keys("4");
    terminal.shows("eel");
    terminal.keys("l J J d K");
    let text = playlist_becomes(&sandbox, "mix", "bee cow cat eel");
    assert_eq!(text.matches("loop=2").count(), 3);
    terminal.keys("Enter");
    queue_becomes(&sandbox, "bee cow cat eel");
    assert_eq!(sandbox.status()["index"], 2);
    terminal.keys("v j v x");
    queue_becomes(&sandbox, "cow eel");

    terminal.keys("e C-u n e w Enter");
    playlist_becomes(&sandbox, "new", "bee cow cat eel");
    until("the old name goes", || !terminal.screen().lines().any(|line| line.starts_with(" mix")));
    terminal.keys("h d n");
    terminal.shows("Nothing was deleted");
    terminal.keys("d");
    terminal.shows("Delete the playlist new?");
    terminal.keys("y");
    terminal.shows("There are no playlists yet");
}

#[test]
fn an_edit_is_refused_if_the_playlist_has_changed_since_it_was_shown() {
    let sandbox = with_animals();
    // The player watches only the folder, so it cannot see this file change.
    sandbox.sh(&format!("ls $PWD/???.wav >real; mkdir -p {FOLDER}; ln -s $PWD/real {FOLDER}/mix.m3u8"));
    let terminal = open_screen(&sandbox, "Nothing is playing");
    terminal.keys("4");
    terminal.shows("eel");
    sandbox.sh("segue wait 300ms; sed -i 1d real");
    terminal.keys("l d");
    terminal.shows("changed elsewhere");
    playlist_becomes(&sandbox, "mix", "bee cat cow eel");
}

#[test]
fn the_queue_shows_which_track_failed_until_it_plays() {
    let sandbox = with_animals();
    sandbox.sh("segue add ant.wav bee.wav cat.wav cow.wav; segue pause; mv cat.wav gone");
    let terminal = open_screen(&sandbox, "cow");
    sandbox.try_sh("segue jump 3");
    until("the row is marked", || {
        terminal.screen().lines().any(|line| line.contains("✗  cat.wav") && line.contains("No such file"))
    });
    sandbox.sh("mv gone cat.wav; segue jump 3; segue resume");
    until("the mark goes", || !terminal.screen().contains('✗'));
    assert!(!sandbox.sh("segue queue --json").contains("\"error\""));
}

#[test]
fn the_commands_behind_the_screens_edits_serve_the_shell_too() {
    let sandbox = with_animals();
    sandbox.sh("ls ???.wav >all.m3u; segue add all.m3u --rows 1,3-4; segue pause");
    queue_becomes(&sandbox, "ant cat cow");
    sandbox.fails("segue add all.m3u --rows 6", 1, &["no row 6"]);
    sandbox.fails("segue add ant.wav --rows 1", 2, &["one playlist"]);
    assert_eq!(sandbox.sh("segue queue --time"), "5:00\n");
    sandbox.sh("segue add --loop forever bee.wav");
    assert_eq!(sandbox.sh("segue queue --time"), "5:00 and 1 track of unknown length\n");
    assert!(sandbox.try_sh("segue undo --verbose").err.contains("Undid adding 1 track"));

    sandbox.sh("segue add --replace --shuffle all.m3u; segue pause");
    let upcoming = || sandbox.sh("segue queue --upcoming --format {id}");
    let last = upcoming().lines().last().unwrap().to_owned();
    sandbox.sh(&format!("segue move @{last} next"));
    assert_eq!(upcoming().lines().next(), Some(&*last));
    assert_eq!(sandbox.try_sh("segue undo").err, "");
    assert_eq!(upcoming().lines().last(), Some(&*last));
}
