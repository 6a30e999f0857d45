//! Choosing a sound device, and with it a driver.

use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::driver::{self, Card, ClientConfig, Driver, InterimCard, Null, SoundServer, TIMEOUT, no_device};
use super::{DEFAULT_RATE, Rate, Rates};
use crate::audio::Time;
use crate::base::{Outcome, spawn, text};

const NULL: &str = "null";

/// How much the device itself buffers: what it has taken can no longer be changed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Latency(Option<Time>);

impl Latency {
    /// PipeWire rounds this down to 1024 frames at 48 kHz. Half of that costs it twice as much.
    const ON_A_SERVER: Time = Time::millis(24);
    /// A card holds nothing else, so half of this is all that a busy machine may be late by.
    const ON_A_CARD: Time = Time::millis(48);
}

impl FromStr for Latency {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("auto") {
            return Ok(Self::default());
        }
        match text.parse::<Time>().map_err(|why| format!("{why}; or `auto`"))? {
            time if (48..=48_000).contains(&time.frames(48_000)) => Ok(Self(Some(time))),
            _ => Err("the latency runs from 1ms to 1s, or is `auto`".into()),
        }
    }
}

#[derive(Clone, Default)]
pub struct DeviceRequest {
    /// Without one it is the default device.
    pub name: Option<String>,
    pub rate: Option<Rate>,
    pub latency: Latency,
    /// The player's name in the desktop's mixer.
    pub application: String,
}

pub struct Device {
    pub name: String,
    pub rate: u32,
    /// How it was asked for, and so how another is.
    pub request: DeviceRequest,
    pub(super) driver: Arc<dyn Driver>,
}

impl Device {
    /// The rate is the nearest to the one asked for that the device takes.
    pub fn find(request: DeviceRequest) -> Outcome<Self> {
        let name = request.name.clone().unwrap_or("default".into());
        if name == NULL {
            return Ok(Self::null(request));
        }
        let asked = request.clone();
        let (driver, rate) = with_timeout(move || find_driver(asked))?;
        Ok(Self { name, rate, request, driver })
    }

    /// It keeps time and makes no sound.
    pub fn null(request: DeviceRequest) -> Self {
        let rate = request.rate.and_then(Rate::hertz).unwrap_or(DEFAULT_RATE);
        Self { name: NULL.into(), rate, request, driver: Arc::new(Null) }
    }

    pub(super) fn follows_tracks(&self) -> bool {
        self.request.rate == Some(Rate::Source)
    }

    /// The rates that it takes, if it is to follow those of the tracks.
    pub fn followed_rates(&self) -> Option<Rates> {
        if self.follows_tracks() { Some(self.driver.rates()) } else { None }
    }

    /// In frames.
    pub(super) fn latency(&self) -> u64 {
        let auto = if self.writes_ahead() { Latency::ON_A_SERVER } else { Latency::ON_A_CARD };
        self.request.latency.0.unwrap_or(auto).frames(self.rate)
    }

    /// How many frames may be provisional at once, and so how many a ring has to keep behind the mixer.
    pub fn reach(&self) -> u64 {
        driver::reach(self.rate, self.latency())
    }

    pub(super) fn writes_ahead(&self) -> bool {
        self.driver.writes_ahead()
    }

    /// How many frames a track should have ready when it starts: a new stream takes much at once.
    pub fn head_start(&self) -> u64 {
        Time::millis(250).frames(self.rate).max(self.latency() * 3 / 2)
    }
}

/// A sound server is preferred, unless the name starts with one of cpal's hosts, as `alsa:hw:1` does.
fn find_driver(request: DeviceRequest) -> Outcome<(Arc<dyn Driver>, u32)> {
    let name = request.name.as_deref().unwrap_or("default");
    let wanted_rate = request.rate.and_then(Rate::hertz);
    if let Some((host, name)) = name.split_once(':')
        && let Ok(host) = host.parse()
    {
        let (card, rate) = Card::find(Some(host), name, wanted_rate)?;
        return Ok((Arc::new(card), rate));
    }
    let config = ClientConfig::load();
    let sink = text::strip_prefix_any_case(name, "pulseaudio:");
    match SoundServer::connect(&config, &request.application) {
        Ok(server) => {
            let (server, own_rate) = server.choose(sink.unwrap_or(name))?;
            Ok((Arc::new(server), wanted_rate.unwrap_or(own_rate)))
        }
        Err(failure) if sink.is_some() || config.is_remote() => Err(failure),
        Err(_) => {
            let (card, rate) = Card::find(None, name, wanted_rate)?;
            if name == "default" {
                Ok((Arc::new(InterimCard::new(card, config, request.application)), rate))
            } else {
                Ok((Arc::new(card), rate))
            }
        }
    }
}

pub fn list_devices() -> Outcome<Vec<DeviceListing>> {
    let mut devices = with_timeout(|| {
        let config = ClientConfig::load();
        match SoundServer::connect(&config, "segue") {
            Ok(server) => server.list(),
            Err(failure) if config.is_remote() => Err(failure),
            Err(_) => Card::list(),
        }
    })?;
    devices.retain(|device| device.name != NULL);
    let description = "Keeps time and makes no sound".into();
    devices.push(DeviceListing { name: NULL.into(), description, default: false });
    Ok(devices)
}

/// Any call to a frozen sound server hangs, so it is made on a thread that can be left behind.
fn with_timeout<T: Send + 'static>(call: impl FnOnce() -> Outcome<T> + Send + 'static) -> Outcome<T> {
    let (sender, outcome) = crossbeam_channel::bounded(1);
    spawn("find-device", move || drop(sender.send(call())))?;
    outcome.recv_timeout(TIMEOUT).unwrap_or_else(|_| Err(no_device("the sound server does not answer")))
}

#[derive(Debug, Serialize, Deserialize)]
pub struct DeviceListing {
    /// What `--device` takes.
    pub name: String,
    pub description: String,
    pub default: bool,
}
