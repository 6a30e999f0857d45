//! A real-time player's outputs: its device, and the plug-ins that get the same mix.
//!
//! ```text
//! audio callback ─ Tee ─ ring ─ distributor ─┐                 ┌─ a worker's thread ─ plug-in
//!                                            ├─ Fanout ─ queues┤
//! with no device: the player ─ Paced ────────┘                 └─ a worker's thread ─ plug-in
//! ```

mod distributor;
mod tee;
mod worker;

pub use tee::Intake;
pub(super) use tee::Tee;
pub use worker::OutputTrouble;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crossbeam_channel::Receiver;
use serde::{Deserialize, Serialize};

use super::plugins::{self, NowPlaying};
use super::{EncoderSettings, Monitor, Sink, Target};
use crate::audio::Frame;
use crate::base::{Failure, Outcome};
use distributor::Distributor;
use worker::{Worker, WorkerQueue};

#[derive(Debug, Serialize, Deserialize)]
pub struct OutputListing {
    /// It counts from 1.
    pub index: usize,
    pub target: String,
    #[serde(rename = "device")]
    pub is_device: bool,
    pub enabled: bool,
    pub connected: bool,
    pub listeners: Option<usize>,
}

/// An output that was lost, or is back.
pub struct OutputNews {
    pub index: usize,
    pub target: String,
    pub trouble: Option<OutputTrouble>,
}

struct DeviceOutput {
    name: String,
    is_enabled: Arc<AtomicBool>,
}

#[derive(Default)]
pub struct Outputs {
    device: Option<DeviceOutput>,
    workers: Vec<Worker>,
    /// Each piece of news has the number of its worker.
    news: Option<Receiver<(usize, Option<OutputTrouble>)>>,
    distributor: Option<Distributor>,
    playing: NowPlaying,
}

impl Outputs {
    /// `device` is the name of the player's device, if it has one. This thread is unparked when there is news.
    pub fn start(device: Option<String>, targets: &[Target], encoding: &EncoderSettings) -> Outcome<Self> {
        let device = device.map(|name| DeviceOutput { name, is_enabled: Arc::new(true.into()) });
        let mut outputs = Self { device, ..Self::default() };
        if targets.is_empty() {
            return Ok(outputs);
        }
        let (sender, news) = crossbeam_channel::unbounded();
        outputs.news = Some(news);
        for (number, target) in targets.iter().enumerate() {
            let created = plugins::create(target, encoding).map_err(|failure| failure.about(target))?;
            let worker = Worker::start(number, target.to_string(), created, encoding.rate, sender.clone())?;
            outputs.workers.push(worker);
        }
        Ok(outputs)
    }

    pub fn device_name(&self) -> Option<&str> {
        Some(&self.device.as_ref()?.name)
    }

    pub fn rename_device(&mut self, name: String) {
        if let Some(device) = &mut self.device {
            device.name = name;
        }
    }

    pub fn has_plugins(&self) -> bool {
        !self.workers.is_empty()
    }

    /// The way in for a player that keeps the time itself.
    pub fn fanout(&self) -> Fanout {
        Fanout(self.workers.iter().map(|worker| worker.queue.clone()).collect())
    }

    /// The way in for a player that goes by a device's clock. It is `None` if there is only the device.
    pub fn intake(&mut self, monitor: &Arc<Monitor>) -> Outcome<Option<Intake>> {
        if !self.has_plugins() {
            return Ok(None);
        }
        let (distributor, ring) = Distributor::start(self.fanout(), monitor.clone())?;
        self.distributor = Some(distributor);
        let is_device_enabled = self.device.as_ref().map_or_else(Arc::default, |it| it.is_enabled.clone());
        Ok(Some(Intake { ring, is_device_enabled }))
    }

    fn index_of_worker(&self, number: usize) -> usize {
        if self.device.is_some() { number + 2 } else { number + 1 }
    }

    pub fn list(&self, is_device_lost: bool) -> Vec<OutputListing> {
        let mut listings = Vec::from_iter(self.device.iter().map(|device| OutputListing {
            index: 1,
            target: device.name.clone(),
            is_device: true,
            enabled: device.is_enabled.load(SeqCst),
            connected: !is_device_lost,
            listeners: None,
        }));
        for (number, worker) in self.workers.iter().enumerate() {
            listings.push(worker.listing(self.index_of_worker(number)));
        }
        listings
    }

    /// One bit for each output, in their order, which is set while it is enabled.
    pub fn enabled(&self) -> u32 {
        let device = self.device.iter().map(|device| device.is_enabled.load(SeqCst));
        let all = device.chain(self.workers.iter().map(|worker| worker.is_enabled));
        all.enumerate().map(|(bit, is_enabled)| u32::from(is_enabled) << bit).sum()
    }

    /// To enable an output that has failed for good gives it another try.
    pub fn enable(&mut self, index: usize, is_enabled: bool) -> Outcome {
        if let Some(device) = &self.device
            && index == 1
        {
            device.is_enabled.store(is_enabled, SeqCst);
            return Ok(());
        }
        let number = index.checked_sub(self.index_of_worker(0));
        let Some(worker) = number.and_then(|number| self.workers.get_mut(number)) else {
            return Err(Failure::new(format!("there is no output {index} (see `segue outputs`)")));
        };
        worker.enable(is_enabled);
        Ok(())
    }

    pub fn announce(&mut self, playing: NowPlaying) {
        if playing != self.playing {
            for worker in &self.workers {
                worker.announce(playing.clone());
            }
            self.playing = playing;
        }
    }

    pub fn next_news(&mut self) -> Option<OutputNews> {
        let (number, trouble) = self.news.as_ref()?.try_recv().ok()?;
        let index = self.index_of_worker(number);
        let worker = &mut self.workers[number];
        worker.has_failed = matches!(trouble, Some(OutputTrouble::Final(_)));
        Some(OutputNews { index, target: worker.target.clone(), trouble })
    }

    /// Whether the sound has nowhere left to go.
    pub fn have_all_failed(&self) -> bool {
        self.device.is_none() && self.has_plugins() && self.workers.iter().all(|worker| worker.has_failed)
    }

    /// Returns once every output has written what it was given, or has been given up. News may follow.
    pub fn finish(&mut self) {
        if let Some(distributor) = self.distributor.take() {
            distributor.finish();
        }
        for worker in &self.workers {
            worker.ask_to_finish();
        }
        for worker in &self.workers {
            worker.wait_until_finished();
        }
    }
}

/// Gives each block to every plug-in, and waits for none.
pub struct Fanout(Vec<WorkerQueue>);

impl Fanout {
    fn send(&self, frames: &[Frame]) {
        let block = Arc::from(frames);
        for queue in &self.0 {
            queue.push(&block);
        }
    }
}

impl Sink for Fanout {
    fn write(&mut self, frames: &[Frame]) -> Outcome {
        self.send(frames);
        Ok(())
    }
}
