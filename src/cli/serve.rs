//! `segue serve`: the background player.

use std::fs::File;
use std::io;

use super::config::Config;
use super::grammar::Serve;
use super::{endings, host};
use crate::base::{Exit, Outcome, spawn, system, text};
use crate::command::Switch;
use crate::ipc::{Claim, Name, Server, SocketFolder};
use crate::library::Watcher;
use crate::mpd;
use crate::output::Device;
use crate::player::{Lifetime, Remote, Restart, StateStore, play_live};
use crate::terminal::{Console, ConsoleMode};

pub fn serve(mut options: Serve, name: Name) -> Outcome<Exit> {
    if options.on_demand {
        system::close_inherited_files();
        let _ = rustix::process::setsid();
    }
    let folder = SocketFolder::open()?;
    let claim = match Claim::take(folder.clone(), &name)? {
        Some(claim) => claim,
        None if options.on_demand => return Ok(Exit::Done),
        None if options.wait => {
            text::complain(format!("a player called `{name}` is running already; waiting for it to end"));
            Claim::take_when_free(folder.clone(), &name)?
        }
        None => return Err(Claim::taken(&name)),
    };
    let mut config = Config::load()?;
    // The players beside `main` would only find its port and its outputs taken.
    if name != Name::main() {
        config.mpd = None;
    } else if options.output.targets.is_empty() {
        options.output.targets = std::mem::take(&mut config.outputs);
    }
    if !options.output.targets.is_empty() {
        host::refuse_source_rate(options.device.rate.or(config.device.rate), "an output of -o")?;
    }
    options.output.guard(true)?;
    let door = mpd::Door::bind(options.mpd.as_ref().or(config.mpd.as_ref()), config.mpd_password.clone())?;
    let (device, device_name) = find_device(&options, &config, &name)?;
    let (mut player, mixer) = options.device.player(&config, &name, device.rate, host::live_timing(&device));
    if device_name.is_some() {
        player.prepare_for(&device);
    }
    config.settings.resolve(None, device.rate)?;
    options.settings.resolve(Some("".as_ref()), device.rate)?;
    options.output.start(&mut player, device_name)?;
    player.keep_bookmarks(config.remember());
    config.plays.apply_to(&mut player)?;
    player.start_from(Restart {
        store: StateStore::of(&name.to_string()),
        changes: vec![config.settings, options.settings],
        // A player that starts on demand is there for a command, which says what is to be heard.
        autoplay: !options.on_demand && options.autoplay.or(config.autoplay) == Some(Switch::On),
    });
    let watcher = if config.watch == Some(Switch::Off) { None } else { Some(player.watch_library().clone()) };
    let remote = Remote::of(&player);
    endings::quit_on_signals(remote.clone())?;
    if let Some(failure) = door.problem() {
        text::complain(format!("warning: {failure}"));
    }
    door.open(&folder.mpd_socket(&name), remote.clone())?;
    let server = Server::start(claim, remote.clone())?;
    player.when_music_starts(server.music_marker());
    host::offer_to_desktop(&player);

    if options.on_demand {
        // Closing standard error tells the caller that the socket is ready.
        rustix::stdio::dup2_stderr(File::options().write(true).open("/dev/null")?)
            .map_err(io::Error::from)?;
        return play_live(player, mixer, device, Lifetime::WhileUsed);
    }
    let _console = Console::start(player.subscribe(), remote.clone(), ConsoleMode::Problems, None)?;
    let _interest = watcher.as_ref().map(Watcher::interest);
    spawn("restore", move || remote.restore())?;
    play_live(player, mixer, device, Lifetime::Permanent)
}

/// With other outputs, a player that finds no device takes its time from the null device, and lists none.
fn find_device(options: &Serve, config: &Config, name: &Name) -> Outcome<(Device, Option<String>)> {
    match options.device.find(config, Some(name)) {
        Ok(device) => {
            let device_name = device.name.clone();
            Ok((device, Some(device_name)))
        }
        Err(failure) if failure.exit == Exit::NoDevice && !options.output.targets.is_empty() => {
            if !options.on_demand {
                text::complain(format!("warning: {failure}; playing to the other outputs alone"));
            }
            Ok((Device::null(options.device.request(config, Some(name))), None))
        }
        Err(failure) => Err(failure),
    }
}
