//! Finding a sound device, and choosing the size of its buffer.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use cpal::traits::{DeviceTrait, HostTrait};

use super::DEFAULT_RATE;
use crate::audio::Time;
use crate::base::{Exit, Failure, Outcome, spawn, system};
use crate::command::DeviceListing;

const NULL: &str = "null";
const PATIENCE: Duration = Duration::from_secs(5);

/// From mixing a frame to hearing it. A device holds two buffers, so each is half of this.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Latency {
    #[default]
    Auto,
    Fixed(Time),
}

impl Latency {
    /// For music alone. Each buffer costs CPU, so it is as long as a prompt pause allows.
    pub const RELAXED: Time = Time::millis(176);
    /// For effects.
    pub const PROMPT: Time = Time::millis(6);
    /// For scripts, which are mixed ahead and gain nothing from a shorter one.
    pub const SCRIPTED: Time = Time::millis(60);

    pub fn or(self, automatic: Time) -> Time {
        match self {
            Self::Auto => automatic,
            Self::Fixed(time) => time,
        }
    }

    /// In frames.
    pub fn buffer(self, automatic: Time, rate: u32) -> u32 {
        (self.or(automatic).frames(rate) / 2).clamp(16, u64::from(rate) / 2) as u32
    }
}

impl FromStr for Latency {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("auto") {
            return Ok(Self::Auto);
        }
        match text.parse::<Time>().map_err(|why| format!("{why}; or `auto`"))? {
            time if (48..=48_000).contains(&time.frames(48_000)) => Ok(Self::Fixed(time)),
            _ => Err("the latency runs from 1ms to 1s, or is `auto`".into()),
        }
    }
}

pub struct Device {
    pub rate: u32,
    /// `None` is the null device.
    pub(super) address: Option<Address>,
    /// The connection that found it, which saves the first stream from making another.
    pub(super) found: Option<cpal::Device>,
}

/// Enough to find the device again. The host is kept: after PulseAudio, ALSA is no way back to it.
#[derive(Clone)]
pub(super) struct Address {
    host: cpal::HostId,
    name: Option<String>,
}

impl Device {
    /// The named device or the default one, at `rate` or its own.
    pub fn find(name: Option<&str>, rate: Option<u32>) -> Outcome<Self> {
        if name == Some(NULL) {
            return Ok(Self { rate: rate.unwrap_or(DEFAULT_RATE), address: None, found: None });
        }
        let (host, name) = match name.and_then(split_host) {
            Some((host, name)) => (Some(host), Some(name.to_owned())),
            None => (None, name.map(str::to_owned)),
        };
        with_patience(move || {
            let host =
                host.map_or_else(|| Ok(cpal::default_host()), cpal::host_from_id).map_err(no_device)?;
            let address = Address { host: host.id(), name };
            let device = address.look_in(&host)?;
            let own_rate = device.default_output_config().map_err(no_device)?.sample_rate();
            Ok(Self { rate: rate.unwrap_or(own_rate), address: Some(address), found: Some(device) })
        })
    }
}

/// `alsa:hw:1` is ALSA's `hw:1`, even while a sound server runs.
fn split_host(name: &str) -> Option<(cpal::HostId, &str)> {
    let (host, name) = name.split_once(':')?;
    Some((host.parse().ok()?, name))
}

impl Address {
    pub fn connect(&self) -> Outcome<cpal::Device> {
        self.look_in(&cpal::host_from_id(self.host).map_err(no_device)?)
    }

    fn look_in(&self, host: &cpal::Host) -> Outcome<cpal::Device> {
        let Some(name) = self.name.as_deref().filter(|&name| name != "default") else {
            return host.default_output_device().ok_or_else(|| no_device("there is no default output"));
        };
        let named = |device: &cpal::Device| {
            listing(device).is_some_and(|it| it.name == name || it.description == name)
        };
        let found = host.output_devices().map_err(no_device)?.find(named);
        // ALSA also takes the short forms of its names, such as `plughw:1,0`.
        let found = found.or_else(|| host.device_by_id(&cpal::DeviceId::new(host.id(), name)));
        found.ok_or_else(|| {
            no_device(format!("{} has none called `{name}` (see `segue devices`)", host.id().name()))
        })
    }
}

pub fn list_devices() -> Outcome<Vec<DeviceListing>> {
    let mut devices = with_patience(|| {
        let host = cpal::default_host();
        let usable = host.default_output_device().filter(|device| device.default_output_config().is_ok());
        let default = usable.as_ref().and_then(listing).map(|device| device.name);
        let found = host.output_devices().map_err(no_device)?.filter_map(|device| listing(&device));
        let marked = |device: DeviceListing| DeviceListing {
            default: Some(&device.name) == default.as_ref(),
            ..device
        };
        Ok(found.filter(|device| device.name != NULL).map(marked).collect::<Vec<_>>())
    })?;
    let description = "Keeps time and makes no sound".into();
    devices.push(DeviceListing { name: NULL.into(), description, default: false });
    Ok(devices)
}

fn listing(device: &cpal::Device) -> Option<DeviceListing> {
    let (name, description) = (device.id().ok()?.id().into(), device.description().ok()?.name().into());
    Some(DeviceListing { name, description, default: false })
}

/// Any call to a frozen sound server hangs, so it is made on a thread that can be left behind.
fn with_patience<T: Send + 'static>(call: impl FnOnce() -> Outcome<T> + Send + 'static) -> Outcome<T> {
    system::silence_alsa();
    let (sender, outcome) = crossbeam_channel::bounded(1);
    spawn("find-device", move || drop(sender.send(call())))?;
    outcome.recv_timeout(PATIENCE).unwrap_or_else(|_| Err(no_device("the sound server does not answer")))
}

pub(super) fn no_device(cause: impl Display) -> Failure {
    let cause = cause.to_string();
    let way_out = "Use --device null to keep time without sound, or -o FILE.wav to write a file";
    Failure::with_exit(Exit::NoDevice, format!("no sound device: {}. {way_out}", cause.trim_end_matches('.')))
}
