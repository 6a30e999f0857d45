//! What `play`, `run` and `serve` do alike to make a player and open its doors.

use super::config::Config;
use super::grammar::DeviceOptions;
use super::{endings, environment};
use crate::audio::Time;
use crate::base::{Failure, Outcome, text};
use crate::ipc::{Claim, Name, Server, SocketFolder, list_players};
use crate::mixer::Mixer;
use crate::output::{Device, DeviceRequest, Rate};
use crate::player::{Player, Remote, Setup, Timing};

const DEFAULT_VOICES: u16 = 64;

impl DeviceOptions {
    /// `player` is the name that the user gave, if any.
    pub fn find(&self, config: &Config, player: Option<&Name>) -> Outcome<Device> {
        Device::find(self.request(config, player))
    }

    pub fn request(&self, config: &Config, player: Option<&Name>) -> DeviceRequest {
        let player = player.filter(|&name| *name != Name::main());
        DeviceRequest {
            name: self
                .device
                .clone()
                .or_else(|| environment("SEGUE_DEVICE"))
                .or_else(|| config.device.device.clone()),
            rate: self.rate.or(config.device.rate),
            latency: self.latency.or(config.device.latency).unwrap_or_default(),
            application: player.map_or("segue".into(), |name| format!("segue {name}")),
        }
    }

    /// The one rate that the flag asks for, if it does.
    pub fn hertz(&self) -> Option<u32> {
        self.rate?.hertz()
    }

    pub fn player(&self, config: &Config, name: &Name, rate: u32, timing: Timing) -> (Player, Mixer) {
        let voices = self.voices.or(config.device.voices).unwrap_or(DEFAULT_VOICES).into();
        Player::new(Setup { name: name.to_string(), rate, voices, timing, list_players })
    }
}

/// `what` is something that needs one rate throughout.
pub fn refuse_source_rate(rate: Option<Rate>, what: &str) -> Outcome {
    if rate == Some(Rate::Source) {
        return Err(Failure::usage(format!(
            "the rate cannot be `source` for {what}, which keeps one rate throughout; give a number, as in --rate 48000"
        )));
    }
    Ok(())
}

pub fn live_timing(device: &Device) -> Timing {
    Timing::Live { head_start: Time::Frames(device.head_start()), rewind: device.reach() }
}

/// Gives a foreground player its socket. Unless it was named, it can play without one.
pub fn listen(player: &Player, name: Option<&Name>) -> Outcome<Option<Server>> {
    endings::quit_on_signals(Remote::of(player))?;
    let own = name.cloned().unwrap_or_else(Name::of_this_process);
    let claim =
        SocketFolder::open().and_then(|folder| Claim::take(folder, &own)?.ok_or_else(|| Claim::taken(&own)));
    match claim.and_then(|claim| Server::start(claim, Remote::of(player))) {
        Err(failure) if name.is_none() => {
            text::complain(format!("warning: {failure}; this player takes no commands"));
            Ok(None)
        }
        server => server.map(Some),
    }
}

pub fn offer_to_desktop(player: &Player) {
    #[cfg(target_os = "linux")]
    crate::mpris::offer(Remote::of(player));
    #[cfg(not(target_os = "linux"))]
    let _ = player;
}
