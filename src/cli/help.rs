//! The parts of the help that no single command's definition holds.

use std::fmt::Write;

use clap::builder::{StyledStr, Styles};

pub const USAGE: &str = "segue [play] [OPTIONS] SOURCE...\n       segue COMMAND [OPTIONS]";
pub const DESCRIPTION: &str = "segue plays files, folders, playlists and radio with no gap between tracks, in \
    the foreground or in a background player that starts by itself. It fires sound effects over the music. \
    It runs scripts of the same commands, live or into a file, with the same samples in both.";
pub const EXAMPLES: &str = "Examples:
  segue ~/Music/album                    Play here, gapless; ? shows the keys
  segue add --search bjork               Find it in your music, and queue it
  make && segue fx success --duck -12dB  An effect over the music
  segue run show.segue -o show.wav       A cue script, to a file

`segue COMMAND --help` explains a command, and `man segue` all of them.";
pub const VALUES: &str = "Values:
  TIME    90, 1.5s, 250ms, 2m, 1h30m, 7d, 1:30, 1:02:03.5, or 4410f in frames of the output
  LEVEL   80 or 80% on a cubic curve, up to 200%; or -6dB
  RANGE   Two values to draw between, as in 2s..5s or 0.9..1.1
  SOURCE  An audio file, a folder, a playlist, a URL, or - for standard input
  QUERY   Words, as in 'bjork album:post date:1990-1999'
  SOUND   A file, a folder (a random pick), -, or a name such as ding";

/// Commands that are alike share a row, which clap's own list cannot do.
const GROUPS: &[(&str, &[(&str, &str)])] = &[
    (
        "Playing",
        &[
            ("play", "Play here; the word `play` may be left out"),
            ("add", "Queue in the background, and return at once"),
            ("ui", "Browse and play on the full screen"),
            ("pause resume toggle stop", "Hold the music, or go on with it"),
            ("next prev jump seek", "Move by track, chapter or time"),
            ("volume mute", "Change the level"),
            ("set", "Repeat, shuffle, crossfade, speed, eq and more"),
        ],
    ),
    (
        "The queue",
        &[
            ("queue save playlists", "List it; save it; edit the stored playlists"),
            ("remove move shuffle clear", "Edit it"),
            ("undo", "Take back the last edit"),
        ],
    ),
    (
        "Finding music",
        &[
            ("search library", "Search your music; choose and scan its folders"),
            ("history rating", "List what has been played; rate a track"),
            ("bookmarks", "List the books and episodes that are under way"),
            ("info chapters lyrics", "Show what is in a file"),
        ],
    ),
    (
        "Effects and shows",
        &[
            ("fx listener", "Fire and steer effects; place who hears them"),
            ("insert", "Play a jingle at the next join"),
            ("run include", "Run a cue script; give one to the player"),
            ("go cues", "Fire a script's next cue; list its cues"),
            ("reload cancel", "Read a running script again; end a schedule"),
        ],
    ),
    (
        "Players",
        &[
            ("status events wait", "See, follow or wait for what happens"),
            ("serve quit", "Run the background player attached; end one"),
            ("players devices outputs", "List each of these; switch an output on or off"),
            ("completions", "Print the completions for a shell"),
        ],
    ),
];

/// The template of `segue --help`.
pub fn overview() -> StyledStr {
    let styles = Styles::default();
    let header = styles.get_header();
    let literal = styles.get_literal();
    let mut page = StyledStr::from("{about}\n\n{usage-heading} {usage}\n");
    for (group, rows) in GROUPS {
        let _ = writeln!(page, "\n{header}{group}:{header:#}");
        for (commands, purpose) in *rows {
            let _ = writeln!(page, "  {literal}{commands:27}{literal:#}{purpose}");
        }
    }
    let _ = write!(page, "\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    page
}
