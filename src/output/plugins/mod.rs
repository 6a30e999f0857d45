//! The kinds of live output. Each runs on a thread of its own, where it may block.

mod icecast;
mod listen;
mod pipe;
mod recording;
mod titles;

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::Duration;

use super::{EncoderSettings, Target};
use crate::audio::Frame;
use crate::base::Outcome;
use icecast::Icecast;
use listen::Listen;
use pipe::PipeOutput;
use recording::Recording;

/// What is playing. It is the user's text, and may hold anything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NowPlaying {
    pub title: String,
    pub artist: Option<String>,
    pub album: Option<String>,
}

/// It is opened, written to and closed, perhaps many times. After any failure it is closed.
pub(super) trait Plugin: Send {
    fn open(&mut self, playing: &NowPlaying) -> Outcome;

    /// The frames come in real time, with silence for a pause.
    fn write(&mut self, frames: &[Frame]) -> Outcome;

    /// It applies from the next frame on.
    fn announce(&mut self, _: &NowPlaying) -> Outcome {
        Ok(())
    }

    fn close(&mut self) -> Outcome;

    /// How long to wait after a failure before it is opened again. With `None` it has failed for good.
    fn retry_after(&mut self) -> Option<Duration>;
}

pub(super) struct Created {
    pub plugin: Box<dyn Plugin>,
    /// The count of listeners, which only an output that serves them itself knows.
    pub listeners: Option<Arc<AtomicUsize>>,
}

/// It fails for what is wrong whatever the time, so that the player does not start.
pub(super) fn create(target: &Target, encoding: &EncoderSettings) -> Outcome<Created> {
    let plugin: Box<dyn Plugin> = match target {
        Target::File(path) => Box::new(Recording::new(path, encoding)?),
        Target::Pipe(path) => Box::new(PipeOutput::new(path)?),
        Target::Icecast(url) => Box::new(Icecast::new(url, encoding)?),
        Target::Listen(url) => {
            let server = Listen::new(url, encoding)?;
            let listeners = Some(server.listener_count.clone());
            return Ok(Created { plugin: Box::new(server), listeners });
        }
    };
    Ok(Created { plugin, listeners: None })
}
