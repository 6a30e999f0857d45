//! `segue run`: a script, to a device, to a file or as a timeline.

use std::io::{self, IsTerminal};

use super::config::Config;
use super::grammar::{Foreground, RunArgs};
use super::printer::Printer;
use super::{endings, host, keys};
use crate::base::{Exit, Outcome, text};
use crate::ipc::{Name, Server};
use crate::output::{DEFAULT_RATE, Device, Discard};
use crate::player::{Player, Remote, Stepper, Timing};
use crate::script::{Checker, Runner, Script, ScriptStart, Venue};
use crate::terminal::{Console, ConsoleMode, Controls, TrackLog};

pub fn run(arguments: RunArgs, name: Option<Name>) -> Outcome<Exit> {
    let venue = venue_of(&arguments);
    let RunArgs { script: path, dry_run, seed, from, now, foreground: options } = arguments;
    host::refuse_source_rate(options.device.rate, "a script")?;
    options.output.guard(options.is_live())?;
    let on_device = !dry_run && options.uses_device();
    let script = if path == *"-" { None } else { Some(Script::read(&path)?) };
    let (config, mut controls) = match venue {
        Venue::RealTime => {
            let (config, controls) = real_time_config(&options)?;
            (config, Some(controls))
        }
        _ => (Config::default(), None),
    };
    // A missing device is reported after the script's own errors.
    let device = if on_device { Some(options.device.find(&config, name.as_ref())) } else { None };
    let found = device.as_ref().and_then(|found| found.as_ref().ok());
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
            for problem in &errors {
                text::complain(problem);
            }
            return Ok(Exit::Usage);
        }
    };
    if let (Some(sheet), Some(label)) = (&sheet, &from) {
        sheet.find(label, 0).map_err(|failure| failure.about(path.display()))?;
    }
    let requests = player.operator_requests();
    let device = device.transpose()?;
    let _server = if venue == Venue::RealTime {
        config.plays.apply_to(&mut player)?;
        listen_as_script(&player, name.as_ref())?
    } else {
        endings::quit_on_signals(Remote::of(&player))?;
        None
    };

    let is_typed = sheet.is_none() && io::stdin().is_terminal();
    if is_typed {
        controls = None;
    }
    // Standard output holds the answers of the script's lines.
    let show = if dry_run || is_typed { ConsoleMode::Problems } else { options.show(rate, TrackLog::Stderr) };
    let console = Console::start(player.subscribe(), Remote::of(&player), show, controls)?;
    let to_stderr = options.output.has_standard_output();
    let mut printer = Printer::new(&console, Remote::of(&player), to_stderr);
    let perform = |stepper: Stepper| {
        Runner::new(ScriptStart { sheet, checker, from, now, requests }, stepper, &mut printer)?.run()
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
    printer.finish();
    exit
}

fn venue_of(arguments: &RunArgs) -> Venue {
    if arguments.dry_run {
        Venue::DryRun
    } else if arguments.foreground.uses_device() || arguments.foreground.is_live() {
        Venue::RealTime
    } else {
        Venue::File
    }
}

/// Of the config file, only what cannot change a sample applies to a script.
fn real_time_config(options: &Foreground) -> Outcome<(Config, Controls)> {
    let takes_device = !options.has_targets();
    let file = if takes_device { Config::load()? } else { Config::load_or_warn() };
    let controls = keys::controls(file.preferences());
    let mut config = Config::default();
    if takes_device {
        config.device.device = file.device.device;
        config.device.latency = file.device.latency;
    }
    config.plays = file.plays;
    Ok((config, controls))
}

fn listen_as_script(player: &Player, name: Option<&Name>) -> Outcome<Option<Server>> {
    let server = host::listen(player, name)?;
    if let Some(server) = &server {
        server.mark_as_script();
    }
    Ok(server)
}
