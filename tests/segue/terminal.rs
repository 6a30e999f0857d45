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
