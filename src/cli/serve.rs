//! `segue serve`: the background player.

use std::fs::File;

use super::config::Config;
use super::grammar::Serve;
use super::{endings, host};
use crate::base::{Exit, Outcome, system};
use crate::ipc::{Claim, Folder, Name, Server};
use crate::mpd;
use crate::player::{Lifetime, Remote, Store, play_live};
use crate::terminal::{Console, Show};

pub fn serve(Serve { on_demand, mpd: address, device: options }: &Serve, name: Name) -> Outcome<Exit> {
    if *on_demand {
        system::close_inherited_files();
        let _ = rustix::process::setsid();
    }
    let folder = Folder::open()?;
    let Some(claim) = Claim::take(folder.clone(), &name)? else {
        return if *on_demand { Ok(Exit::Done) } else { Err(Claim::taken(&name)) };
    };
    let mut config = Config::load()?;
    // The players beside `main` would only find its port taken.
    let address = address.as_ref().or(config.mpd.as_ref().filter(|_| name == Name::main()));
    let door = mpd::Door::bind(address, config.mpd_password.clone())?;
    let device = options.find(&config, Some(&name))?;
    let (mut player, mixer) = options.player(&config, &name, device.rate, host::live_timing(&device));
    config.queue.resolve(None, device.rate)?;
    player.keep_bookmarks(config.remember);
    player.keep_state_in(Store::of(&name.to_string()), config.queue)?;
    endings::quit_on_signals(Remote::of(&player))?;
    door.open(&folder.mpd_socket(&name), Remote::of(&player))?;
    let server = Server::start(claim, Remote::of(&player))?;
    player.when_music_starts(server.music_marker());

    let _console = match on_demand {
        // Closing standard error tells the caller that the socket is ready.
        true => rustix::stdio::dup2_stderr(File::options().write(true).open("/dev/null")?)
            .map(|()| None)
            .map_err(std::io::Error::from)?,
        false => Some(Console::start(player.subscribe(), Remote::of(&player), Show::Problems, false)?),
    };
    host::offer_to_desktop(&player);
    play_live(player, mixer, device, if *on_demand { Lifetime::WhileUsed } else { Lifetime::Permanent })
}
