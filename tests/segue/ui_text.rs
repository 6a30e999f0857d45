//! Text in many writing systems, on the full screen and in the foreground's display.

use crate::support::*;

const TITLES: [&str; 12] = [
    "प्यार किया तो डरना क्या",
    "আমার সোনার বাংলা",
    "தமிழ்த்தாய் வாழ்த்து",
    "น้ำตาแสงไต้",
    "السلام عليكم",
    "שָׁלוֹם עֲלֵיכֶם",
    "さくら 荒城の月",
    "\u{1112}\u{1161}\u{11ab} e\u{301}\u{323}",
    "❤\u{fe0f} 1\u{fe0f}\u{20e3} 👍🏽",
    "🇮🇳🇯🇵 👩\u{200d}🎤",
    "അവന്\u{200d}",
    "\u{202e}a\u{200f}\u{ad}\tb",
];

/// Queues a paused track of 3:20 for each title, with the artist `Band`.
fn queue(sandbox: &Sandbox, titles: &[impl AsRef<str>]) {
    sandbox.wav_at("a.wav", &tone(100.0, 200_000, 1000), 1000);
    for (number, title) in (10..).zip(titles) {
        let title = title.as_ref();
        sandbox.sh(&format!(
            "flac -s --lax --no-utf8-convert -T 'TITLE={title}' -T ARTIST=Band -o {number}.flac a.wav"
        ));
    }
    sandbox.sh("segue add ??.flac; segue pause");
}

/// The column at which `word` starts in each row that ends in a length, as `wc` counts columns.
fn columns_of(word: &str, sandbox: &Sandbox, screen: &str) -> Vec<String> {
    let rows = screen.lines().filter(|row| row.contains("3:20") && !row.contains('\u{200d}'));
    let starts = rows.filter_map(|row| row.rsplit_once(word));
    let measure = |(before, _)| {
        sandbox.write("before", before);
        sandbox.sh("LC_ALL=C.UTF-8 wc -L <before")
    };
    starts.map(measure).collect()
}

#[test]
fn titles_are_whole_keep_their_columns_and_leave_nothing_behind() {
    let sandbox = Sandbox::new();
    let long = TITLES.map(|title| title.repeat(30));
    queue(&sandbox, &[TITLES.map(String::from), long].concat());
    let terminal = Terminal::open(&sandbox);
    terminal.tmux("resize-window -x 120 -y 36");
    terminal.enter("segue ui");
    for title in &TITLES[..7] {
        terminal.shows(title);
    }
    terminal.shows("\\u{202e}a\\tb");
    terminal.keys("-N 23 j");
    until("every row is in its columns", || {
        let columns = columns_of("Band", &sandbox, &terminal.screen());
        columns.len() >= 20 && columns.iter().all(|column| *column == columns[0])
    });

    sandbox.sh("segue clear");
    terminal.shows("empty");
    let is_ours = |letter: char| letter < '\u{300}' || ('\u{2010}'..'\u{2700}').contains(&letter);
    until("no letter is left", || terminal.screen().chars().all(is_ours));
}

#[test]
fn the_caret_follows_what_is_typed() {
    let sandbox = Sandbox::new();
    let terminal = Terminal::open(&sandbox);
    terminal.enter("segue ui");
    terminal.shows("Nothing is playing");
    terminal.keys(":");
    for (text, column) in [("لا", 4), ("किया", 8), ("音", 10), ("❤\u{fe0f}", 11)] {
        terminal.keys(&format!("-l '{text}'"));
        until(text, || terminal.tmux("display -p '#{cursor_x}'") == format!("{column}\n"));
    }
    terminal.keys("Left Left Left");
    until("the caret passes whole graphemes", || terminal.tmux("display -p '#{cursor_x}'") == "6\n");
}

#[test]
fn the_foreground_draws_over_its_own_lines() {
    let sandbox = Sandbox::new();
    queue(&sandbox, &["لا".repeat(60), "বাংলা لا ".repeat(30)]);
    let terminal = Terminal::open(&sandbox);
    terminal.enter("segue 10.flac 11.flac");
    terminal.shows("Next: ");
    terminal.keys("Space - - -");
    terminal.shows("volume 85%");
    until("each line is there once", || {
        let screen = terminal.screen();
        screen.lines().filter(|row| row.contains("لا")).count() == 2 && screen.matches("3:20").count() == 1
    });
}
