//! `segue run`: a script, to a device, to a file or as a timeline.

use std::io::{self, IsTerminal, Write};

use super::config::Config;
use super::grammar::Run;
use super::{endings, host, print};
use crate::base::{Exit, Outcome, spawn, text};
use crate::command::{Answer, Command};
use crate::ipc::Name;
use crate::output::{DEFAULT_RATE, Device, Discard, Relay, Sink};
use crate::player::{Notice, Remote, Stepper, Timing};
use crate::script::{Audience, Checker, Runner, Script, Venue};
use crate::terminal::{Console, Show};

pub fn run(Run { script, dry_run, seed, foreground: options }: Run, name: Option<Name>) -> Outcome<Exit> {
    let venue = match (dry_run, &options.output) {
        (true, _) => Venue::DryRun,
        (_, Some(_)) => Venue::File(options.replaced_file()?),
        (_, None) => Venue::Device,
    };
    let script = (script != *"-").then(|| Script::read(&script)).transpose()?;
    // Of the config file, only what cannot change a sample applies.
    let Config { device, latency, .. } =
        if venue == Venue::Device { Config::load()? } else { Config::default() };
    let config = Config { device, latency, ..Config::default() };
    // A missing device is reported after the script's own errors.
    let device = (venue == Venue::Device).then(|| options.device.find(&config, name.as_ref()));
    let found = device.iter().flatten().next();
    let rate = found.map(|device| device.rate).or(options.device.rate).unwrap_or(DEFAULT_RATE);
    let timing = if dry_run { Timing::Dry } else { Timing::Exact { rewind: found.map_or(0, Device::reach) } };

    let own_name = name.clone().unwrap_or_else(Name::of_this_process);
    let (mut player, mixer) = options.device.player(&config, &own_name, rate, timing);
    if let Some(seed) = seed {
        player.seed(seed);
    }
    player.spare(venue.replaced_file());
    let mut checker = Checker::new(player.remote(), venue);
    let errors = script.as_ref().map(|script| checker.check(script)).unwrap_or_default();
    errors.iter().for_each(text::complain);
    if !errors.is_empty() {
        return Ok(Exit::Usage);
    }
    let device = device.transpose()?;
    let server = match venue {
        Venue::Device => host::listen(&player, name.as_ref())?,
        _ => endings::quit_on_signals(player.remote().clone()).map(|()| None)?,
    };
    if let Some(server) = &server {
        server.mark_as_script();
    }

    let typed = script.is_none() && io::stdin().is_terminal();
    let show = if dry_run || typed { Show::Problems } else { options.show(rate, false) };
    let console =
        Console::start(player.subscribe(), player.remote().clone(), show, venue == Venue::Device && !typed)?;
    let to_stderr = options.output.as_deref().is_some_and(|path| path == "-");
    let mut printer =
        Printer { console: &console, player: player.remote().clone(), to_stderr, followers: Vec::new() };
    let monitor = player.remote().monitor.clone();
    let perform = |sink: &mut dyn Sink| {
        Runner::new(script, checker, Stepper::new(player, mixer, sink, options.duration), &mut printer)?.run()
    };
    let exit = match (device, &options.output) {
        (Some(device), _) => perform(&mut Relay::new(device, monitor)),
        (None, Some(path)) => options.write_file(path, rate, |file| perform(file)),
        (None, None) => perform(&mut Discard),
    };
    printer.followers.into_iter().for_each(|follower| drop(follower.join()));
    exit
}

/// Prints what a script's commands answer, as the shell would.
struct Printer<'a> {
    console: &'a Console,
    player: Remote,
    /// Standard output is taken by the sound.
    to_stderr: bool,
    followers: Vec<std::thread::JoinHandle<()>>,
}

fn output(to_stderr: bool) -> Box<dyn Write + Send> {
    if to_stderr { Box::new(io::stderr()) } else { Box::new(io::stdout()) }
}

impl Printer<'_> {
    /// `events` and `status --follow` go on beside the script, which does not wait for them.
    fn follow(&mut self, command: Command) {
        let (notices, player, mut out) =
            (self.player.subscribe(), self.player.clone(), output(self.to_stderr));
        let mut last = String::new();
        let follow = move || {
            for notice in notices {
                let line = match (&command, notice) {
                    (Command::Events, Notice::Event(event)) => text::json(&event),
                    (Command::Status { json, format, .. }, Notice::Changed) => match player.status() {
                        Ok(status) => print::status_line(&status, *json, format.as_deref()),
                        Err(_) => continue,
                    },
                    _ => continue,
                };
                if std::mem::replace(&mut last, line.clone()) != line || matches!(command, Command::Events) {
                    let _ = writeln!(out, "{line}");
                }
            }
        };
        self.followers.extend(spawn("follow", follow));
    }
}

impl Audience for Printer<'_> {
    fn answer(&mut self, command: &Command, answer: Answer) {
        if matches!(command, Command::Events | Command::Status { follow: true, .. }) {
            return self.follow(command.clone());
        }
        let mut text = Vec::new();
        if print::answer(&mut text, command, answer).is_ok() && !text.is_empty() {
            self.console.above(|| drop(output(self.to_stderr).write_all(&text)));
        }
    }

    fn timeline(&mut self, seconds: f64, place: &str, what: &str) {
        let millis = (seconds * 1e3).round() as u64;
        let time = format!("{}.{:03}", text::clock((millis / 1000) as f64), millis % 1000);
        let _ = writeln!(io::stdout(), "{}", text::printable(&format!("{time:>11}  {place:<20}  {what}")));
    }
}
