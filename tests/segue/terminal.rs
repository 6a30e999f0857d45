//! The display and the keys, in a real terminal with a real shell.

use crate::support::*;

pub fn with_songs(sandbox: &Sandbox) -> Terminal<'_> {
    sandbox.wav_at("a.wav", &tone(100.0, 200_000, 1000), 1000);
    sandbox.wav("short.wav", &noise(2000, 1));
    sandbox.sh("flac -s --lax -T $'TITLE=Night \\e]2;owned\\aDrive' -T ARTIST=音楽 -T ALBUM=Roads a.wav");
    Terminal::open(sandbox)
}

#[test]
fn the_display_shows_the_track_and_every_key_works_with_a_piped_list() {
    let sandbox = Sandbox::new();
    let terminal = with_songs(&sandbox);
    terminal.enter("printf \"%s\\n\" short.wav a.flac a.wav | segue");
    for text in [
        "✓ short.wav",
        "Night \\u{1b}]2;owned\\u{7}Drive",
        "音楽 · Roads",
        "3:20",
        "playing 2/3",
        "Next: a.wav",
    ] {
        terminal.shows(text);
    }
    assert!(!terminal.tmux("display -p '#{pane_title}'").contains("owned"));
    for (keys, text) in [
        ("Space n", "paused 3/3"),
        ("Right Right Right Left", "0:10 "),
        ("Down Down - Up", "volume 90%"),
        ("+ p", "paused 2/3 · volume 95%"),
        ("s r m", "muted · shuffle · repeat all"),
        ("?", "q quit"),
    ] {
        terminal.tmux(&format!("send-keys {keys}"));
        terminal.shows(text);
    }
    terminal.tmux("resize-window -x 30");
    until("a narrow display", || {
        terminal.screen().contains("…") && terminal.screen().matches("paused").count() == 1
    });
    assert_eq!(terminal.screen().matches("Night").count(), 1);

    terminal.tmux(&format!("pipe-pane 'cat >{}'", sandbox.path("drawn").display()));
    sandbox.sh("segue wait 700ms");
    assert_eq!(sandbox.text("drawn"), "", "it draws while paused");
    terminal.tmux("send-keys q");
    assert_eq!(terminal.assert_restored(), "0");
}

#[test]
fn a_script_binds_named_keys_and_esc_stops_all() {
    let sandbox = Sandbox::new();
    let terminal = with_songs(&sandbox);
    let mut keys: Vec<_> = (1..=12).map(|number| format!("F{number}")).collect();
    keys.extend(["Space", "Enter", "PageUp", "PageDown"].map(String::from));
    let mut script = String::new();
    for (volume, key) in (11..).zip(&keys) {
        script += &format!("key {} volume {volume}\n", key.to_lowercase());
    }
    sandbox.write("s.segue", script + "add a.wav\nfx short.wav --loop forever\nwait 1h");
    terminal.enter("segue run s.segue");
    terminal.shows("[pagedown] volume 26");
    for (volume, key) in (11..).zip(&keys) {
        terminal.keys(key);
        terminal.shows(&format!("playing 1/1 · volume {volume}%"));
    }
    // These are F2 of the Linux console, then Delete, which is no key here, and Up.
    terminal.keys("-H 1b 5b 5b 42");
    terminal.shows("playing 1/1 · volume 12%");
    terminal.keys("DC Up");
    terminal.shows("playing 1/1 · volume 17%");
    // With no cue to stand by at, the script has nothing left to do.
    terminal.keys("Escape");
    assert_eq!(terminal.assert_restored(), "0");
}

#[test]
fn an_operator_runs_a_show_from_the_keys() {
    let sandbox = Sandbox::new();
    let terminal = with_songs(&sandbox);
    let cue = |number| format!("wait go Q{number}\nfx short.wav --loop forever --id Q{number}\n");
    sandbox.write("s.segue", (1..=9).map(cue).collect::<String>() + "wait 1h\nwait go End");
    let sounding = || {
        let voices = sandbox.json("segue fx list --json --name show")["voices"].clone();
        Vec::from_iter(
            voices.as_array().unwrap().iter().map(|voice| voice["id"].as_str().unwrap().to_owned()),
        )
    };
    let enter = |keys| {
        sandbox.sh("sleep 0.5");
        terminal.keys(keys);
    };
    terminal.enter("segue run s.segue --name show");
    terminal.shows("Waiting for Q1: Enter to go\n> Q1\n  Q2\n  Q3\n  Q4\n  Q5\n\n");
    terminal.keys("Down Down Down Up - - + ?");
    for text in ["  Q2\n> Q3\n  Q4\n  Q5\n  Q6\n", "volume 95%", "↑/↓ cue back, skip", "esc stop all"] {
        terminal.shows(text);
    }
    assert!(sounding().is_empty());
    terminal.keys("Enter Enter -");
    terminal.shows("volume 90%");
    terminal.shows("> Q4");
    assert_eq!(sounding(), ["Q3"]);

    // The key that answers the question does nothing else.
    terminal.keys("q");
    terminal.shows("Quit the show?");
    terminal.keys("Escape");
    terminal.shows("Waiting for Q4");
    assert_eq!(sounding(), ["Q3"]);
    terminal.keys("Escape");
    until("all is stopped", || sounding().is_empty());

    terminal.keys("Down Down Down Down Down");
    terminal.shows("> Q9");
    enter("Enter");
    terminal.shows("No cue is waiting");
    enter("Enter");
    terminal.shows("segue: no cue");
    terminal.keys("Escape");
    terminal.shows("Waiting for End");
    terminal.keys("q y");
    assert_eq!(terminal.assert_restored(), "0");
}

#[test]
fn job_control_and_signals_leave_the_terminal_as_it_was() {
    let sandbox = Sandbox::new();
    let terminal = with_songs(&sandbox);
    terminal.enter("NO_COLOR=1 segue a.flac");
    terminal.shows("playing");
    assert!(!terminal.tmux("capture-pane -pe").contains('\x1b'));
    terminal.tmux("send-keys C-z");
    terminal.assert_restored();
    terminal.enter("bg");
    let position = sandbox.position();
    until("it plays in the background", || sandbox.position() > position + 1.0);
    terminal.assert_restored();
    terminal.enter("clear; fg");
    terminal.shows("playing");
    terminal.tmux("send-keys Space");
    terminal.shows("paused");
    terminal.tmux("send-keys C-c");
    assert_eq!(terminal.assert_restored(), "130");

    terminal.enter("clear; segue a.flac");
    terminal.shows("playing");
    sandbox.sh(&format!("kill {}", sandbox.status()["pid"]));
    assert_eq!(terminal.assert_restored(), "143");
}

#[test]
fn ctrl_z_takes_back_what_was_sent_and_the_music_goes_on_from_there() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let (terminal, whole) = (with_songs(&sandbox), noise(44_100 * 20, 1));
    sandbox.wav("music.wav", &whole);
    terminal.enter("segue music.wav");
    until("it is under way", || trimmed(&pulse.so_far(&sandbox)).len() > 20_000);
    terminal.tmux("send-keys C-z");
    terminal.shows("Stopped");
    until("the stream is closed", || sandbox.sh("pactl list short sink-inputs").is_empty());
    let before = pulse.heard(&sandbox);
    let stopped_at = trimmed(&before).len();
    assert!(peak(&trimmed(&before)[stopped_at - 10..]) < 0.01, "it did not fade out");
    terminal.enter("fg");
    until("it plays on", || trimmed(&pulse.so_far(&sandbox)[before.len()..]).len() > 2000);
    let back_at =
        locate(&trimmed(&pulse.so_far(&sandbox)[before.len()..])[1000..1064], &whole).unwrap() - 1000;
    assert!((stopped_at - 4410..=stopped_at).contains(&back_at), "{stopped_at} {back_at}");
    terminal.tmux("send-keys q");
}

#[test]
fn a_long_render_has_a_bar() {
    let sandbox = Sandbox::new();
    let terminal = with_songs(&sandbox);
    terminal.enter("segue a.wav --repeat all --duration 9999h --rate 48000 -o /dev/null");
    terminal.shows(" written ");
    terminal.tmux("send-keys C-c");
    assert_eq!(terminal.assert_restored(), "130");
}
