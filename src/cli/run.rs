//! `segue run`: a script, to a device, to a file or as a timeline.

use std::io::{self, IsTerminal, Write};

use crossbeam_channel::{after, never, select};

use super::config::Config;
use super::grammar::Run;
use super::{endings, host, keys, print};
use crate::base::{Exit, Outcome, spawn, text};
use crate::command::{Answer, Command, EventsView, KeyName, StatusView};
use crate::ipc::Name;
use crate::output::{DEFAULT_RATE, Device, Discard};
use crate::player::{Notice, Remote, Stepper, Subscription, Timing};
use crate::script::{Audience, Checker, Outset, Runner, Script, Venue};
use crate::terminal::{Console, Show};

pub fn run(
    Run { script: path, dry_run, seed, from, now, foreground: options }: Run,
    name: Option<Name>,
) -> Outcome<Exit> {
    host::refuse_source_rate(options.device.rate, "a script")?;
    options.output.guard(options.is_live())?;
    let on_device = !dry_run && options.uses_device();
    let venue = match (dry_run, on_device || options.is_live()) {
        (true, _) => Venue::DryRun,
        (_, true) => Venue::RealTime,
        (_, false) => Venue::File,
    };
    let script = if path == *"-" { None } else { Some(Script::read(&path)?) };
    // Of the config file, only what cannot change a sample applies.
    let mut config = Config::default();
    let mut controls = None;
    if venue == Venue::RealTime {
        let takes_device = on_device && !options.has_targets();
        let file = if takes_device { Config::load()? } else { Config::load_or_warn() };
        controls = Some(keys::controls(file.preferences()));
        config.plays = file.plays;
        if takes_device {
            config.device.device = file.device.device;
            config.device.latency = file.device.latency;
        }
    }
    // A missing device is reported after the script's own errors.
    let device = on_device.then(|| options.device.find(&config, name.as_ref()));
    let found = device.iter().flatten().next();
    let rate = found.map(|device| device.rate).or(options.device.hertz()).unwrap_or(DEFAULT_RATE);
    let timing = match venue {
        Venue::DryRun => Timing::Dry,
        _ if on_device => Timing::Exact { rewind: found.map_or(0, Device::reach) },
        _ => options.timing(),
    };

    let own_name = name.clone().unwrap_or_else(Name::of_this_process);
    let (mut player, mixer) = options.device.player(&config, &own_name, rate, timing);
    if let Some(device) = found {
        player.prepare_for(device);
    }
    if on_device {
        player.keep_bookmarks(None);
    }
    if let Some(seed) = seed {
        player.seed(seed);
    }
    let mut checker = Checker::new(Remote::of(&player), venue, now.is_some());
    let sheet = match script.map(|script| checker.check(script)).transpose() {
        Ok(sheet) => sheet,
        Err(errors) => {
            errors.iter().for_each(text::complain);
            return Ok(Exit::Usage);
        }
    };
    if let (Some(sheet), Some(label)) = (&sheet, &from) {
        sheet.find(label, 0).map_err(|failure| failure.about(path.display()))?;
    }
    let requests = player.operator_requests();
    let device = device.transpose()?;
    if venue == Venue::RealTime {
        config.plays.apply_to(&mut player)?;
    }
    let server = match venue {
        Venue::RealTime => host::listen(&player, name.as_ref())?,
        _ => endings::quit_on_signals(Remote::of(&player)).map(|()| None)?,
    };
    if let Some(server) = &server {
        server.mark_as_script();
    }

    let typed = sheet.is_none() && io::stdin().is_terminal();
    let show = if dry_run || typed { Show::Problems } else { options.show(rate, false) };
    let console = Console::start(player.subscribe(), Remote::of(&player), show, controls.filter(|_| !typed))?;
    let to_stderr = options.output.has_standard_output();
    let mut printer =
        Printer { console: &console, player: Remote::of(&player), to_stderr, followers: Vec::new() };
    let perform = |stepper: Stepper| {
        Runner::new(Outset { sheet, checker, from, now, requests }, stepper, &mut printer)?.run()
    };
    let duration = options.duration;
    let exit = if let Some(device) = device {
        options.output.start(&mut player, Some(device.name.clone()))?;
        perform(Stepper::on_device(player, mixer, device, duration)?)
    } else if dry_run {
        perform(Stepper::new(player, mixer, &mut Discard, duration))
    } else {
        options.write(player, |player, file| perform(Stepper::new(player, mixer, file, duration)))
    };
    for follower in printer.followers {
        let _ = follower.join();
    }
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
    fn follow(&mut self, mut lines: impl Iterator<Item = String> + Send + 'static) {
        let mut out = output(self.to_stderr);
        self.followers
            .extend(spawn("follow", move || drop(lines.try_for_each(|line| writeln!(out, "{line}")))));
    }

    fn follow_events(&mut self, view: EventsView) {
        let notices = self.player.subscribe(Subscription { is_essential: true, since: None });
        self.follow(notices.into_iter().filter_map(move |(time, notice)| {
            let Notice::Event(event) = notice else { return None };
            Some(event.into_json(time)).filter(|event| view.admits(event)).map(|event| view.line(event))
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
