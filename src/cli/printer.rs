//! What a running script shows: the answers of its lines, and a dry run's timeline.

use std::io::{self, Write};

use crossbeam_channel::{after, never, select};

use super::print;
use crate::base::{spawn, text};
use crate::command::{Answer, Command, EventsView, KeyName, StatusView};
use crate::player::{Notice, Remote, Subscription};
use crate::script::Audience;
use crate::terminal::Console;

/// Prints what a script's commands answer, as the shell would.
pub struct Printer<'a> {
    console: &'a Console,
    player: Remote,
    /// Standard output is taken by the sound.
    to_stderr: bool,
    followers: Vec<std::thread::JoinHandle<()>>,
}

fn output(to_stderr: bool) -> Box<dyn Write + Send> {
    if to_stderr { Box::new(io::stderr()) } else { Box::new(io::stdout()) }
}

impl<'a> Printer<'a> {
    pub fn new(console: &'a Console, player: Remote, to_stderr: bool) -> Self {
        Self { console, player, to_stderr, followers: Vec::new() }
    }

    /// Waits until the last events have been printed.
    pub fn finish(self) {
        for follower in self.followers {
            let _ = follower.join();
        }
    }

    /// `events` and `status --follow` go on beside the script, which does not wait for them.
    fn follow(&mut self, lines: impl Iterator<Item = String> + Send + 'static) {
        let mut out = output(self.to_stderr);
        let print = move || {
            for line in lines {
                if writeln!(out, "{line}").is_err() {
                    break;
                }
            }
        };
        if let Ok(follower) = spawn("follow", print) {
            self.followers.push(follower);
        }
    }

    fn follow_events(&mut self, view: EventsView) {
        let notices = self.player.subscribe(Subscription { is_essential: true, since: None });
        self.follow(notices.into_iter().filter_map(move |(time, notice)| {
            let Notice::Event(event) = notice else { return None };
            let event = event.into_json(time);
            if view.admits(&event) { Some(view.line(event)) } else { None }
        }));
    }

    fn follow_status(&mut self, view: StatusView) {
        let player = self.player.clone();
        let changes = player.watch();
        let mut next_lyric = never();
        let lines = std::iter::from_fn(move || {
            select! {
                recv(changes) -> change => change.ok()?,
                recv(next_lyric) -> _ => {}
            }
            let (status, lyric_holds) = player.full_status(&player.snapshot(), &view);
            next_lyric = lyric_holds.map_or_else(never, after);
            Some(print::status_line(&status, &view))
        });
        let mut last = None;
        self.follow(lines.filter(move |line| last.replace(line.clone()).as_ref() != Some(line)));
    }
}

impl Audience for Printer<'_> {
    fn answer(&mut self, command: &Command, answer: Answer) {
        match command {
            Command::Events(view) => return self.follow_events(view.clone()),
            Command::Status(view) if view.follow => return self.follow_status(view.clone()),
            _ => {}
        }
        let mut text = Vec::new();
        if print::answer(&mut text, command, answer).is_ok() && !text.is_empty() {
            self.console.above(|| drop(output(self.to_stderr).write_all(&text)));
        }
    }

    fn timeline(&mut self, seconds: f64, time_of_day: Option<String>, place: &str, what: &str) {
        let millis = (seconds * 1e3).round() as u64;
        let time = format!("{}.{:03}", text::clock((millis / 1000) as f64), millis % 1000);
        let day = time_of_day.map(|time| format!("  {time}")).unwrap_or_default();
        let _ =
            writeln!(io::stdout(), "{}", text::printable(&format!("{time:>11}{day}  {place:<20}  {what}")));
    }

    fn agenda(&mut self, cues: Vec<String>, keys: Vec<(KeyName, String)>) {
        self.console.set_agenda(cues, keys);
    }

    fn take_key(&mut self) -> Option<KeyName> {
        self.console.take_key()
    }
}
