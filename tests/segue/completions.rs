//! Tab in real shells, and in the full screen's `:`.

use crate::support::*;
use crate::terminal::with_songs;

const ODD_NAME: &str = "late \"night\" $(touch x); it's *!";

/// The shell is started by `start`. `segue` there is a function that writes its words down.
fn names_stay_text_in(start: &[&str]) {
    let sandbox = Sandbox::new();
    let terminal = with_songs(&sandbox);
    sandbox.write(format!(".local/share/segue/playlists/{ODD_NAME}.m3u8"), "");
    sandbox.write(".local/share/segue/sounds/door bell.wav", "");
    sandbox.sh("segue add --name kitchen a.wav");
    for line in start {
        terminal.enter(line);
    }
    terminal.enter("touch started");
    until("the shell starts", || sandbox.path("started").exists());
    for (keys, expected) in [
        ("'segue add --playlist la'", format!("add\n--playlist\n{ODD_NAME}\n")),
        ("'segue --playlist=la'", format!("--playlist={ODD_NAME}\n")),
        ("'segue playlists delete \"late '", format!("playlists\ndelete\n{ODD_NAME}\n")),
        ("'segue fx door\\ b'", "fx\ndoor bell\n".into()),
        ("'segue status --name k'", "status\n--name\nkitchen\n".into()),
        ("'segue info shor'", "info\nshort.wav\n".into()),
        ("'segue a.wav shor'", "a.wav\nshort.wav\n".into()),
        ("'segue shor'", "short.wav\n".into()),
        ("'segue togg'", "toggle\n".into()),
    ] {
        terminal.keys(&format!("{keys} Tab"));
        terminal.keys("Enter");
        until(keys, || sandbox.text("words").ends_with("end\n"));
        assert_eq!(sandbox.sh("sed '$d' words; rm words"), expected, "{}", terminal.screen());
    }
    assert_eq!(sandbox.json("segue players --json").as_array().unwrap().len(), 1);
}

#[test]
fn bash_completes_names_as_text() {
    names_stay_text_in(&[
        "source <(segue completions bash)",
        "segue() { printf \"%s\\n\" \"$@\" end >words; }",
    ]);
}

#[test]
fn zsh_completes_names_as_text() {
    names_stay_text_in(&[
        "zsh -f",
        "autoload compinit; compinit -uD; source <(segue completions zsh)",
        "segue() { printf \"%s\\n\" \"$@\" end >words; }",
    ]);
}

#[test]
fn fish_completes_names_as_text() {
    let sandbox = Sandbox::new();
    sandbox.write(format!(".local/share/segue/playlists/{ODD_NAME}.m3u8"), "");
    let offered = |line: &str| {
        sandbox.sh(&format!("fish -Nc 'segue completions fish | source; complete -C \"{line}\"' | cut -f1"))
    };
    assert_eq!(offered("segue add --playlist la"), format!("{ODD_NAME}\n"));
    assert_eq!(offered("segue playlists move "), format!("{ODD_NAME}\n"));
    assert_eq!(offered("segue fx din"), "ding\n");
    assert_eq!(offered("segue set device nul"), "null\n");
}

#[test]
fn tab_in_the_prompt_completes_commands_options_names_and_paths() {
    let sandbox = Sandbox::new();
    let terminal = with_songs(&sandbox);
    sandbox.sh("mkdir 'My Music'; cp a.wav 'My Music/it is.wav'; cp a.wav 'My Music/it was.wav'");
    sandbox.sh("segue playlists add 'late night' a.flac");
    terminal.enter("segue ui");
    terminal.shows("Nothing is playing");
    for (keys, shown) in [
        (": ad Tab", ":add\n"),
        ("-- --pl Tab", ":add --playlist\n"),
        ("l Tab", ":add --playlist late\\ night"),
        ("Enter", "Night"),
        (": 'add ~/my' Tab", ":add ~/My\\ Music/"),
        ("Tab", "it is.wav   it was.wav"),
        ("Tab Tab", "Music/it\\ was.wav"),
    ] {
        terminal.keys(keys);
        until(shown, || (terminal.screen().trim_end().to_owned() + "\n").contains(shown));
    }
    terminal.keys("Enter");
    until("it is queued", || sandbox.queue() == ["a.flac", "it was.wav"]);
    terminal.keys(": xyz Tab");
    terminal.shows("nothing to complete");
}
