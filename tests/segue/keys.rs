//! The config file's `[keys]` and `accent`, on the full screen and in the foreground.

use std::collections::BTreeSet;

use crate::support::*;
use crate::terminal::with_songs;

fn configure(sandbox: &Sandbox, text: &str) {
    sandbox.write(".config/segue/config.toml", text);
}

fn shows_colour(terminal: &Terminal, escape: &str) {
    until(escape, || terminal.tmux("capture-pane -pe").contains(escape));
}

#[test]
fn the_screen_obeys_and_shows_the_users_keys() {
    let sandbox = Sandbox::new();
    let terminal = with_songs(&sandbox);
    configure(
        &sandbox,
        "accent = '#ff8700'\n[keys]\nb = 'next'\nd = 'none'\nX = 'remove-row'\nctrl-right = 'volume 40'\n\
         f5 = 'rating 4 ~/a.flac'\nn = 'prev'",
    );
    sandbox.sh("cp a.wav b.wav; segue add a.wav b.wav a.flac; segue pause");
    terminal.enter("COLORTERM= segue ui");
    terminal.shows("b.wav");
    shows_colour(&terminal, "38;5;208m");
    terminal.shows("X remove");
    assert!(!terminal.screen().contains("d remove"));
    terminal.keys("b C-Right F5");
    until("the rating", || sandbox.sh("segue rating a.flac").contains('4'));
    assert_eq!(sandbox.status()["index"], 2);
    assert_eq!(sandbox.status()["volume"], 40.0);
    terminal.keys("G d");
    terminal.shows("`d` does nothing here");
    terminal.keys("X");
    until("X removes", || sandbox.queue() == ["a.wav", "b.wav"]);

    terminal.tmux("resize-window -y 40");
    terminal.keys("?");
    terminal.shows("Your keys");
    let page = terminal.screen().split_whitespace().collect::<Vec<_>>().join(" ");
    for text in ["b next", "ctrl-→ volume 40", "X remove-row", " p previous"] {
        assert!(page.contains(text), "{text}: {page}");
    }
    assert!(!page.contains("browse") && !page.contains("n p "), "{page}");
}

#[test]
fn the_foreground_obeys_them_says_why_not_and_ignores_a_paste() {
    let sandbox = Sandbox::new();
    let terminal = with_songs(&sandbox);
    sandbox.write("scene.segue", "volume 33");
    configure(
        &sandbox,
        "accent = '#ff8700'\n[keys]\nb = 'next'\nq = false\nalt-x = 'leave'\nspace = 'mark'\n\
         ctrl-s = 'include scene.segue'\ntab = 'info short.wav'\nhome = 'jump 9'",
    );
    terminal.enter("COLORTERM=truecolor segue a.wav a.flac");
    terminal.shows("playing 1/2");
    terminal.keys("b Space C-s");
    terminal.shows("paused 2/2 · volume 33%");
    shows_colour(&terminal, "38;2;255;135;0m");
    for (keys, text) in [
        ("q", "`q` does nothing here"),
        ("Enter", "runs no script"),
        ("Home", " 9"),
        ("Tab", "short.wav"),
        ("?", "alt-x leave"),
    ] {
        terminal.keys(keys);
        terminal.shows(text);
    }
    assert!(!terminal.screen().contains("q quit"));
    terminal.tmux("set-buffer 'p m'");
    terminal.tmux("paste-buffer -p");
    terminal.keys("+");
    terminal.shows("paused 2/2 · volume 38%");
    terminal.keys("M-x");
    assert_eq!(terminal.assert_restored(), "0");
}

#[test]
fn a_piped_scripts_keys_win_over_the_config_file() {
    let sandbox = Sandbox::new();
    let terminal = with_songs(&sandbox);
    configure(&sandbox, "[keys]\nalt-up = 'volume 10'\nend = 'volume 20'");
    sandbox.write("s.segue", "key Alt-Up volume 70\nadd a.wav\nwait 1h\n");
    terminal.enter("cat s.segue | segue run -");
    terminal.shows("[alt-up] volume 70");
    for (key, text) in [("End", "volume 20%"), ("M-Up", "volume 70%")] {
        terminal.keys(key);
        terminal.shows(text);
    }
    terminal.keys("q");
    assert_eq!(terminal.assert_restored(), "0");
}

#[test]
fn a_mistake_in_the_keys_is_named_with_its_line() {
    let sandbox = Sandbox::new();
    for (text, cause) in [
        ("[keys]\nb = 'next'\nfoo = 'next'", "key `foo`: expected one character"),
        ("[keys]\n\nb = 'nxet'", "did you mean `next`?"),
        ("[keys]\n\nb = 'page-dwon'", "did you mean `page-down`?"),
        ("[keys]\n\nb = 'volume loud'", "loud"),
        ("[keys]\n\nb = 'events'", "for the shell"),
        ("[keys]\n\nb = 5", "in quotes"),
        ("[keys]\n\nctrl-c = 'next'", "Ctrl-C always"),
        ("[keys]\nesc = 'next'\nEscape = 'prev'", "the same key as `esc`"),
        ("[keys]\ntab = 'next'\nctrl-i = 'prev'", "the same key as `tab`"),
        ("[keys]\nb = 'next'\nb = 'prev'", "duplicate"),
        ("[keys]\n\naccent = 'red'", "above [keys]"),
        ("\n\nb = 'next'", "below a line [keys]"),
        ("\n\nkeys = 'b'", "expected [keys]"),
        ("\n\naccent = '#12345g'", "#rrggbb"),
        ("\n\naccent = 'puce'", "magenta"),
    ] {
        configure(&sandbox, text);
        sandbox.fails("segue ui", 2, &["config.toml:3:", cause]);
    }
}

#[test]
fn the_manual_lists_every_action_and_no_other() {
    let sandbox = Sandbox::new();
    configure(&sandbox, "[keys]\nb = 'zzzzzzzz'");
    let refusal = sandbox.fails("segue ui", 2, &["the actions are "]);
    let actions: BTreeSet<_> = refusal.split_once("the actions are ").unwrap().1.trim().split(", ").collect();

    let page = include_str!("../../docs/keys.md");
    let section = page.split("\n## ").find(|section| section.starts_with("Actions")).unwrap();
    let first_cells = section.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("` |"));
    let listed: BTreeSet<_> = first_cells.flat_map(|(names, _)| names.split("`, `")).collect();
    assert_eq!(listed, actions);

    let man = include_str!("../../man/sections/screen.roff").replace("\\-", "-");
    let lists = ["These actions work in both places:", "These are for the full screen:"]
        .map(|start| man.split_once(start).unwrap().1.split_once('.').unwrap().0);
    let listed: BTreeSet<_> = lists.iter().flat_map(|list| list.split(',')).map(str::trim).collect();
    assert_eq!(listed, actions);
}
