//! Choosing a sound device, and with it a driver.

use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::DEFAULT_RATE;
use super::driver::{self, Card, Driver, Null, SoundServer, TIMEOUT, no_device};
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

pub struct DeviceRequest {
    /// Without one it is the default device.
    pub name: Option<String>,
    pub rate: Option<u32>,
    pub latency: Latency,
    /// The player's name in the desktop's mixer.
    pub application: String,
}

pub struct Device {
    pub rate: u32,
    /// In frames.
    pub(super) latency: u64,
    pub(super) driver: Arc<dyn Driver>,
}

impl Device {
    /// A sound server is preferred, unless the name starts with one of cpal's hosts, as `alsa:hw:1`
    /// does. The rate is the nearest to the one asked for that the device takes.
    pub fn find(DeviceRequest { name, rate, latency, application }: DeviceRequest) -> Outcome<Self> {
        let device = move |driver: Arc<dyn Driver>, rate, auto: Time| Self {
            rate,
            latency: latency.0.unwrap_or(auto).frames(rate),
            driver,
        };
        if name.as_deref() == Some(NULL) {
            return Ok(device(Arc::new(Null), rate.unwrap_or(DEFAULT_RATE), Latency::ON_A_SERVER));
        }
        with_timeout(move || {
            let name = name.as_deref().unwrap_or("default");
            let on_card = |host, name| {
                Card::find(host, name, rate)
                    .map(|(card, rate)| device(Arc::new(card), rate, Latency::ON_A_CARD))
            };
            if let Some((host, name)) =
                name.split_once(':').and_then(|(host, name)| Some((host.parse().ok()?, name)))
            {
                return on_card(Some(host), name);
            }
            match (SoundServer::connect(&application), text::strip_prefix_any_case(name, "pulseaudio:")) {
                (Ok(server), sink) => {
                    let (server, own_rate) = server.choose(sink.unwrap_or(name))?;
                    Ok(device(Arc::new(server), rate.unwrap_or(own_rate), Latency::ON_A_SERVER))
                }
                (Err(failure), Some(_)) => Err(failure),
                (Err(_), None) => on_card(None, name),
            }
        })
    }

    /// How many frames may be provisional at once, and so how many a ring has to keep behind the mixer.
    pub fn reach(&self) -> u64 {
        driver::reach(self.rate, self.latency)
    }

    pub(super) fn writes_ahead(&self) -> bool {
        self.driver.writes_ahead()
    }

    /// How many frames a track should have ready when it starts: a new stream takes much at once.
    pub fn head_start(&self) -> u64 {
        Time::millis(250).frames(self.rate).max(self.latency * 3 / 2)
    }
}

pub fn list_devices() -> Outcome<Vec<DeviceListing>> {
    let mut devices =
        with_timeout(|| SoundServer::connect("segue").map_or_else(|_| Card::list(), |it| it.list()))?;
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
