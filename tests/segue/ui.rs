//! The full screen in a real terminal, and what it asks of the socket.

use serde_json::json;

use crate::support::*;
use crate::terminal::with_songs;

#[test]
fn a_first_run_scans_finds_a_song_plays_it_and_leaves_it_playing() {
    let sandbox = Sandbox::new();
    let terminal = with_songs(&sandbox);
    sandbox.sh("mkdir -p Music/roads; mv a.flac Music/roads; mv short.wav Music");
    sandbox.sh(
        "ffmpeg -v error -f lavfi -i color=0xE01090:s=64x64,format=rgb24 -frames:v 1 Music/roads/cover.png",
    );
    terminal.enter("COLORTERM=truecolor segue ui");
    terminal.shows("scan");
    terminal.keys("Enter");
    terminal.shows("2 tracks");
    terminal.keys("/ r o a d s Enter Enter 1");
    until("the cover", || terminal.tmux("capture-pane -pe").contains(";2;224;16;144"));
    terminal.shows("Night \\u{1b}]2;owned");
    assert_eq!(sandbox.queue(), ["a.flac"]);
    assert!(!terminal.tmux("display -p '#{pane_title}'").contains("owned"));

    terminal.keys(": 'add missing.ogg' Enter");
    terminal.shows("No such file");
    terminal.keys(": 'volume 40' Enter q");
    assert_eq!(terminal.assert_restored(), "0");
    let status = sandbox.status();
    assert_eq!((&status["state"], &status["volume"]), (&json!("playing"), &json!(40.0)));
}

#[test]
fn it_follows_edits_outlives_the_player_and_draws_nothing_while_paused() {
    let sandbox = Sandbox::new();
    let terminal = with_songs(&sandbox);
    terminal.enter("segue ui");
    terminal.shows("Nothing is playing");
    sandbox.sh("segue add a.wav short.wav a.flac; segue pause");
    terminal.shows("Night");
    terminal.keys("g j J");
    until("J moves", || sandbox.queue() == ["a.wav", "a.flac", "short.wav"]);
    terminal.keys("k d");
    until("d removes", || sandbox.queue() == ["a.wav", "short.wav"]);
    until("the row goes", || !terminal.screen().contains("Night"));
    for size in ["-x 1 -y 1", "-x 80 -y 24"] {
        terminal.tmux(&format!("resize-window {size}"));
    }
    terminal.shows("short.wav");
    sandbox.sh("segue wait 500ms");
    terminal.tmux(&format!("pipe-pane 'cat >{}'", sandbox.path("drawn").display()));
    sandbox.sh("segue wait 1.2s");
    assert_eq!(sandbox.text("drawn"), "");

    sandbox.sh("segue quit");
    terminal.shows("player has");
    sandbox.sh("segue add a.flac");
    terminal.shows("Night");
}

#[test]
fn the_terminal_is_restored_after_ctrl_z_and_signals() {
    let sandbox = Sandbox::new();
    let terminal = with_songs(&sandbox);
    let is_on_other_screen = || terminal.tmux("display -p '#{alternate_on}#{mouse_any_flag}'") != "00\n";
    terminal.enter("NO_COLOR=1 bash -c \"echo \\$\\$ >pid; exec segue ui\"");
    terminal.shows("Nothing is playing");
    assert!(is_on_other_screen() && !terminal.tmux("capture-pane -pe").contains("[36m"));
    terminal.keys("C-z");
    terminal.assert_restored();
    assert!(!is_on_other_screen());
    terminal.enter("fg");
    terminal.shows("Nothing is playing");
    sandbox.sh("kill $(cat pid)");
    assert_eq!(terminal.assert_restored(), "143");
    assert!(!is_on_other_screen());
    sandbox.fails("segue ui", 2, &["needs a terminal"]);
}

#[test]
fn the_socket_gives_a_window_of_the_queue_and_says_when_it_changes() {
    let sandbox = Sandbox::new();
    for name in ["ant", "bee", "cat", "cow", "eel"] {
        sandbox.wav_at(format!("{name}.wav"), &tone(100.0, 100_000, 1000), 1000);
    }
    sandbox.sh("segue add ???.wav; segue pause");
    let mut door = sandbox.connect();
    let mut listed = |options: &str| {
        let answer = door.ask(&format!("queue {options}"));
        json!([
            answer["total"],
            Vec::from_iter(answer["queue"].as_array().unwrap().iter().map(|it| &it["index"]))
        ])
    };
    assert_eq!(listed("--rows 2-3"), json!([5, [2, 3]]));
    assert_eq!(listed("--rows 5-99"), json!([5, [5]]));
    assert_eq!(listed("--rows 9"), json!([5, []]));
    assert_eq!(listed("--search t.wav --rows 2-9"), json!([2, [3]]));
    assert_eq!(listed("--upcoming --search t.wav"), json!([1, [3]]));

    let before = door.ask("status --follow --keep");
    sandbox.sh("segue move 4 5");
    door.find(|status| status["queue_version"] != before["queue_version"]).unwrap();
    sandbox.sh("segue save list.m3u8");
    door.find(|status| status["files_version"] != before["files_version"]).unwrap();
}

#[test]
fn a_row_of_a_playlist_is_queued_with_its_saved_options() {
    let sandbox = Sandbox::new();
    let terminal = with_songs(&sandbox);
    let list = format!("#EXTSEGUE:version=1 gain=-6dB loop=3\n{}\n", sandbox.path("a.wav").display());
    sandbox.write(".local/share/segue/playlists/mine.m3u", list);
    terminal.enter("segue ui");
    terminal.shows("Nothing is playing");
    terminal.keys("4");
    terminal.shows("mine");
    terminal.keys("l");
    terminal.shows("a.wav");
    terminal.keys("a");
    until("it is queued", || sandbox.queue() == ["a.wav"]);
    assert!(sandbox.sh("segue save out.m3u; cat out.m3u").contains("gain=-6dB loop=3"));
}
