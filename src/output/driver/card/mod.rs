//! A sound card through cpal: ALSA on Linux, and the system's own interface elsewhere.

mod callback;
mod settings;

use std::sync::{Mutex, PoisonError, RwLock};
use std::thread;
use std::time::{Duration, Instant};

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{ErrorKind, FromSample, HostId, SampleFormat, SizedSample, StreamConfig};

use super::{Driver, no_device, no_such_device};
use crate::base::{Outcome, lock, system};
use crate::output::handle::StreamHandle;
use crate::output::{DeviceListing, Rates};
use callback::Callback;

/// ALSA's PulseAudio plugin reports I/O errors until the server has first told it the time.
const ALSA_GRACE: Duration = Duration::from_millis(500);

/// It is held for writing while ALSA's `default` stands for another name.
static ALSA_DEFAULT: RwLock<()> = RwLock::new(());

pub struct Card {
    host: HostId,
    name: String,
    rates: Rates,
    /// As it was found, which saves the first stream from looking again.
    unused: Mutex<Option<cpal::Device>>,
}

impl Card {
    /// Also gives the rate that it takes: the nearest to `rate`, or its own.
    pub fn find(host: Option<HostId>, name: &str, rate: Option<u32>) -> Outcome<(Self, u32)> {
        system::silence_alsa();
        let host = host.unwrap_or_else(|| cpal::default_host().id());
        let mut card = Self { host, name: name.into(), rates: Rates::new([]), unused: Mutex::default() };
        let listed = card.look_up()?;
        let (offers, wanted) = card.with_device(listed.as_ref(), |device| {
            let wanted = match rate {
                Some(rate) => rate,
                None => device.default_output_config().map_err(no_device)?.sample_rate(),
            };
            Ok((offers(device)?, wanted))
        })?;
        card.rates = settings::rates(&offers);
        card.unused = Mutex::new(listed);
        Ok((card, settings::nearest_rate(&offers, wanted)?))
    }

    pub fn list() -> Outcome<Vec<DeviceListing>> {
        system::silence_alsa();
        let host = cpal::default_host();
        let usable = host.default_output_device().filter(|device| device.default_output_config().is_ok());
        let default = usable.as_ref().and_then(listing).map(|device| device.name);
        let found = host.output_devices().map_err(no_device)?.filter_map(|device| listing(&device));
        Ok(found.map(|it| DeviceListing { default: Some(&it.name) == default.as_ref(), ..it }).collect())
    }

    /// `None` if the host does not list it.
    fn look_up(&self) -> Outcome<Option<cpal::Device>> {
        let host = cpal::host_from_id(self.host).map_err(no_device)?;
        let name = self.name.as_str();
        if name == "default" {
            return host
                .default_output_device()
                .map(Some)
                .ok_or_else(|| no_device("there is no default output"));
        }
        let is_named = |device: &cpal::Device| {
            listing(device).is_some_and(|it| it.name == name || it.description == name)
        };
        let found = host.output_devices().map_err(no_device)?.find(is_named);
        // ALSA also takes the short forms of its names, such as `plughw:1,0`.
        Ok(found.or_else(|| host.device_by_id(&cpal::DeviceId::new(self.host, name))))
    }

    /// ALSA opens names that it does not list, such as `plug:dmix`. cpal opens only those that it lists, and
    /// `default`. So `default` is made to stand for such a name, for as long as `work` takes.
    fn with_device<T>(
        &self,
        listed: Option<&cpal::Device>,
        work: impl FnOnce(&cpal::Device) -> Outcome<T>,
    ) -> Outcome<T> {
        if let Some(device) = listed {
            let _unchanged = ALSA_DEFAULT.read().unwrap_or_else(PoisonError::into_inner);
            return work(device);
        }
        let missing = || no_such_device(self.host.name(), &self.name);
        if self.host.name() != "ALSA" {
            return Err(missing());
        }
        let host = cpal::host_from_id(self.host).map_err(no_device)?;
        let _changed = ALSA_DEFAULT.write().unwrap_or_else(PoisonError::into_inner);
        let device = if system::set_alsa_default(&self.name) { host.default_output_device() } else { None };
        let outcome = match device {
            Some(device) if offers(&device).is_ok() => work(&device),
            _ => Err(missing()),
        };
        system::reset_alsa_default();
        outcome
    }

    /// The stream plays until it is dropped.
    pub(super) fn start(&self, handle: &StreamHandle) -> Outcome<cpal::Stream> {
        let open =
            |listed: Option<cpal::Device>| self.with_device(listed.as_ref(), |it| self.open(it, handle));
        let unused = lock(&self.unused).take();
        let stream = match unused.and_then(|device| open(Some(device)).ok()) {
            Some(stream) => stream,
            None => open(self.look_up()?)?,
        };
        stream.play().map_err(no_device)?;
        Ok(stream)
    }

    /// Tries the settings from the best on, and gives the first refusal if it takes none.
    fn open(&self, device: &cpal::Device, handle: &StreamHandle) -> Outcome<cpal::Stream> {
        let mut refusal = None;
        for (format, config) in settings::to_try(&offers(device)?, handle.rate(), handle.latency)? {
            let build = match format {
                SampleFormat::F32 => Self::build::<f32>,
                SampleFormat::F64 => Self::build::<f64>,
                SampleFormat::I8 => Self::build::<i8>,
                SampleFormat::I16 => Self::build::<i16>,
                SampleFormat::I24 => Self::build::<cpal::I24>,
                SampleFormat::I32 => Self::build::<i32>,
                SampleFormat::I64 => Self::build::<i64>,
                SampleFormat::U8 => Self::build::<u8>,
                SampleFormat::U16 => Self::build::<u16>,
                SampleFormat::U24 => Self::build::<cpal::U24>,
                SampleFormat::U32 => Self::build::<u32>,
                SampleFormat::U64 => Self::build::<u64>,
                _ => continue,
            };
            match build(self, device, config, handle) {
                Ok(stream) => return Ok(stream),
                Err(error) if refusal.is_none() => refusal = Some(no_device(error)),
                Err(_) => {}
            }
        }
        Err(refusal.unwrap_or_else(settings::no_pcm))
    }

    fn build<T: SizedSample + FromSample<f32>>(
        &self,
        device: &cpal::Device,
        config: StreamConfig,
        handle: &StreamHandle,
    ) -> Result<cpal::Stream, cpal::Error> {
        let mut callback = Callback::new(handle.clone(), config.sample_rate, config.channels);
        let on_data = move |out: &mut [T], info: &cpal::OutputCallbackInfo| {
            let time = info.timestamp();
            callback.fill(out, time.playback.saturating_duration_since(time.callback));
        };
        device.build_output_stream(config, on_data, self.error_handler(handle.clone()), None)
    }

    /// Fails the stream, unless the error is one that passes.
    fn error_handler(&self, handle: StreamHandle) -> impl FnMut(cpal::Error) + Send + 'static {
        let is_alsa = self.host.name() == "ALSA";
        // The count of callbacks when the errors began, and the instant.
        let mut trouble = None;
        move |error| {
            let kind = error.kind();
            if matches!(kind, ErrorKind::Xrun | ErrorKind::DeviceChanged | ErrorKind::RealtimeDenied) {
                return;
            }
            if is_alsa && kind != ErrorKind::DeviceNotAvailable {
                // cpal tries again as soon as this returns, and would spin on a dead device.
                thread::sleep(Duration::from_millis(1));
                let callbacks = handle.progress();
                trouble.take_if(|(counted, _)| *counted != callbacks);
                if trouble.get_or_insert((callbacks, Instant::now())).1.elapsed() < ALSA_GRACE {
                    return;
                }
            }
            handle.close(Err(no_device(error)));
        }
    }
}

impl Driver for Card {
    fn rates(&self) -> Rates {
        self.rates.clone()
    }

    fn writes_ahead(&self) -> bool {
        false
    }

    fn play(&self, handle: &StreamHandle) -> Outcome {
        let _stream = self.start(handle)?;
        while !handle.is_closed() && !handle.is_leaving() {
            handle.sleep(None, None);
        }
        Ok(())
    }
}

fn offers(device: &cpal::Device) -> Outcome<Vec<cpal::SupportedStreamConfigRange>> {
    Ok(device.supported_output_configs().map_err(no_device)?.collect())
}

fn listing(device: &cpal::Device) -> Option<DeviceListing> {
    let name = device.id().ok()?.id().into();
    let description = device.description().ok()?.name().into();
    Some(DeviceListing { name, description, default: false })
}
