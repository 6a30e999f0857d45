//! The life of one stream, on a thread of its own: opening and dropping it can both hang.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::{Duration, Instant};

use cpal::traits::{DeviceTrait, StreamTrait};
use cpal::{BufferSize, ErrorKind, FromSample, SampleFormat, SizedSample, StreamConfig, SupportedBufferSize};

use super::Render;
use super::device::{Address, no_device};
use super::pump::{Pump, Shared, Vitals};
use crate::audio::seconds;
use crate::base::Outcome;

/// ALSA's PulseAudio plugin reports I/O errors until the server has first told it the time.
const ALSA_GRACE: Duration = Duration::from_millis(500);

pub(super) struct Backend<R> {
    pub shared: Arc<Shared<R>>,
    pub vitals: Arc<Vitals>,
    pub buffer: u32,
}

impl<R: Render> Backend<R> {
    /// Plays until the stream is closed and this thread unparked.
    pub fn run(self, address: Option<Address>, found: Option<cpal::Device>) {
        let Some(address) = address else { return self.keep_time() };
        let opened = found.and_then(|device| self.open(&device).ok());
        match opened.map_or_else(|| self.open(&address.connect()?), Ok) {
            Ok(_stream) => {
                while !self.vitals.closed.load(SeqCst) {
                    thread::park();
                }
            }
            Err(failure) => self.vitals.fail(failure, &self.shared.owner),
        }
    }

    /// The null device.
    fn keep_time(&self) {
        let mut pump = Pump::new(self.shared.clone(), self.vitals.clone(), 2);
        let mut out = vec![0f32; 2 * self.buffer as usize];
        let period = Duration::from_secs_f64(seconds(self.buffer.into(), self.shared.rate));
        let mut due = Instant::now();
        while !self.vitals.closed.load(SeqCst) {
            pump.fill(&mut out, Duration::ZERO);
            // After a long stop, such as Ctrl-Z, it goes on from now instead of catching up.
            due = if due.elapsed() > Duration::from_millis(500) { Instant::now() } else { due } + period;
            thread::sleep(due.saturating_duration_since(Instant::now()));
        }
    }

    fn open(&self, device: &cpal::Device) -> Outcome<cpal::Stream> {
        let rate = self.shared.rate;
        let offers = device.supported_output_configs().map_err(no_device)?;
        let best = offers.filter(|offer| offer.contains_rate(rate)).max_by_key(|offer| {
            let format = offer.sample_format();
            (offer.channels() == 2, offer.channels() > 2, format == SampleFormat::F32, format.sample_size())
        });
        let best = best.ok_or_else(|| no_device(format!("it cannot play at {rate} Hz")))?;
        let buffer = match *best.buffer_size() {
            SupportedBufferSize::Range { min, max } => self.buffer.max(min).min(max),
            SupportedBufferSize::Unknown => self.buffer,
        };
        let config = StreamConfig {
            channels: best.channels(),
            sample_rate: rate,
            buffer_size: BufferSize::Fixed(buffer),
        };
        let build = match best.sample_format() {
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
            other => return Err(no_device(format!("it takes only {other}, which is not PCM"))),
        };
        let stream = build(self, device, config).map_err(no_device)?;
        stream.play().map_err(no_device)?;
        Ok(stream)
    }

    fn build<T: SizedSample + FromSample<f32>>(
        &self,
        device: &cpal::Device,
        config: StreamConfig,
    ) -> Result<cpal::Stream, cpal::Error> {
        let mut pump = Pump::new(self.shared.clone(), self.vitals.clone(), config.channels);
        let on_data = move |out: &mut [T], info: &cpal::OutputCallbackInfo| {
            let time = info.timestamp();
            pump.fill(out, time.playback.saturating_duration_since(time.callback));
        };
        let alsa = device.id().is_ok_and(|id| id.host().name() == "ALSA");
        device.build_output_stream(config, on_data, self.error_handler(alsa), None)
    }

    /// Fails the stream, unless the error is one that passes.
    fn error_handler(&self, alsa: bool) -> impl FnMut(cpal::Error) + Send + 'static {
        let (vitals, owner, keeper) = (self.vitals.clone(), self.shared.owner.clone(), thread::current());
        // The count of callbacks when the errors began, and the instant.
        let mut trouble = None;
        move |error| {
            let kind = error.kind();
            if matches!(kind, ErrorKind::Xrun | ErrorKind::DeviceChanged | ErrorKind::RealtimeDenied) {
                return;
            }
            if alsa && kind != ErrorKind::DeviceNotAvailable {
                // cpal tries again as soon as this returns, and would spin on a dead device.
                thread::sleep(Duration::from_millis(1));
                let callbacks = vitals.callbacks.load(SeqCst);
                trouble.take_if(|(counted, _)| *counted != callbacks);
                if trouble.get_or_insert((callbacks, Instant::now())).1.elapsed() < ALSA_GRACE {
                    return;
                }
            }
            vitals.fail(no_device(error), &owner);
            keeper.unpark();
        }
    }
}
