//! The decoder threads that fill the rings of one mixer, and their news.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use crossbeam_channel::{Receiver, Sender};

use super::filler::{DecoderMessage, DecoderNews, PlayerLink};
use crate::base::{Outcome, spawn};
use crate::mixer::{MixerTrack, PlayId};
use crate::output::Rates;
use crate::player::decoder_thread::{DecoderThread, Pacing};
use crate::player::joins;
use crate::player::music::Decoded;
use crate::source::ReadContext;
use crate::track::{Details, Entry};

struct OpenPlay {
    link: PlayerLink,
    /// `None` if the thread could not be started.
    decoder_thread: Option<DecoderThread>,
    /// The ring, from when the play has opened until it goes to the mixer.
    track: Option<Box<MixerTrack>>,
}

pub(super) struct DecoderThreads {
    plays: HashMap<PlayId, OpenPlay>,
    sender: Sender<DecoderMessage>,
    receiver: Receiver<DecoderMessage>,
    pacing: Pacing,
}

impl DecoderThreads {
    pub fn new(pacing: Pacing) -> Self {
        let (sender, receiver) = crossbeam_channel::unbounded();
        Self { plays: HashMap::new(), sender, receiver, pacing }
    }

    pub fn pacing(&self) -> &Pacing {
        &self.pacing
    }

    pub fn set_output_rates(&mut self, rates: Option<Rates>) {
        self.pacing.output_rates = rates;
    }

    /// Sets how many frames of output each ring holds on top of its 2 s.
    pub fn set_reserve(&self, frames: u64) {
        if self.pacing.reserve.swap(frames, SeqCst) != frames {
            for decoder_thread in self.plays.values().filter_map(|play| play.decoder_thread.as_ref()) {
                decoder_thread.thread.unpark();
            }
        }
    }

    /// Runs `work` on a new thread. Its failure becomes the play's news.
    pub fn start(
        &mut self,
        id: PlayId,
        context: Arc<ReadContext>,
        work: impl FnOnce(&PlayerLink) -> Outcome + Send + 'static,
    ) {
        let link = PlayerLink {
            id,
            news: self.sender.clone(),
            pacing: self.pacing.clone(),
            context: context.clone(),
        };
        let its_link = link.clone();
        let started = DecoderThread::start(context, move || {
            if let Err(failure) = work(&its_link) {
                its_link.send(Decoded::Failed(failure));
            }
        });
        let decoder_thread = match started {
            Ok(decoder_thread) => Some(decoder_thread),
            Err(failure) => {
                link.send(Decoded::Failed(failure));
                None
            }
        };
        self.plays.insert(id, OpenPlay { link, decoder_thread, track: None });
    }

    /// Measures the track of a play on another thread, and sends its outline as the play's news.
    pub fn outline(&self, id: PlayId, entry: Arc<Entry>, details: Arc<Details>) {
        let Some(play) = self.plays.get(&id) else { return };
        let link = play.link.clone();
        let started = spawn("outline", move || {
            let outline = joins::outline(&entry, &details, link.pacing.rate, None, &link.context);
            link.send(Decoded::Outlined(outline));
        });
        if started.is_err() {
            play.link.send(Decoded::Outlined(None));
        }
    }

    pub fn close(&mut self, id: PlayId) {
        self.plays.remove(&id);
    }

    pub fn take_track(&mut self, id: PlayId) -> Option<Box<MixerTrack>> {
        self.plays.get_mut(&id)?.track.take()
    }

    /// The news of a play that has been closed is passed over.
    pub fn next_news(&mut self) -> Option<(PlayId, DecoderNews)> {
        for DecoderMessage { id, news, track } in self.receiver.try_iter() {
            if let Some(play) = self.plays.get_mut(&id) {
                if track.is_some() {
                    play.track = track;
                }
                return Some((id, news));
            }
        }
        None
    }
}
