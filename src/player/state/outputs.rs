//! The player's side of its outputs: their titles, their switches and their news.

use super::{DeviceState, Player};
use crate::base::{Exit, Failure, Outcome};
use crate::command::Event;
use crate::output::{
    Fanout, Intake, Metadata, NowPlaying, OutputListing, OutputNews, OutputTrouble, Outputs,
};
use crate::player::notices::Notice;
use crate::player::tracklist::Tracklist;

impl Player {
    pub fn set_outputs(&mut self, outputs: Outputs) {
        self.outputs = outputs;
        self.publish();
    }

    /// Has a render describe its file by the tracks that it plays.
    pub fn keep_tracklist(&mut self) {
        self.tracklist = Some(Tracklist::default());
    }

    /// `end` is the length of the render.
    pub(in crate::player) fn take_metadata(&mut self, end: u64) -> Option<Metadata> {
        Some(self.tracklist.take()?.into_metadata(end, self.rate()))
    }

    pub fn fanout(&self) -> Fanout {
        self.outputs.fanout()
    }

    pub(in crate::player) fn intake(&mut self) -> Outcome<Option<Intake>> {
        self.outputs.intake(&self.shared.monitor)
    }

    pub(in crate::player) fn list_outputs(&self) -> Vec<OutputListing> {
        self.outputs.list(self.device == DeviceState::Lost)
    }

    pub(in crate::player) fn enable_output(&mut self, index: usize, is_enabled: bool) -> Outcome {
        self.outputs.enable(index, is_enabled)?;
        self.master.is_disabled = self.outputs.enabled() == 0;
        // The order also has the driver look at the device's switch.
        self.set_master_gain(None);
        Ok(())
    }

    /// The last title stays while nothing plays, and while a track's tags are being read.
    pub(super) fn announce_to_outputs(&mut self) {
        if self.outputs.has_plugins()
            && let Some(current) = self.music.current()
            && current.play.is_some()
            && !current.is_opening
        {
            let listing = current.track.listing();
            let title = listing.title_or_file_name().into();
            self.outputs.announce(NowPlaying { title, artist: listing.artist, album: listing.album });
        }
    }

    /// Returns whether the news was of an output that has failed for good.
    pub(super) fn hear_outputs(&mut self) -> bool {
        let mut has_any_failed = false;
        while let Some(OutputNews { index, target, trouble }) = self.outputs.next_news() {
            let lost = |failure: &Failure| {
                Notice::Event(Event::OutputLost {
                    index,
                    target: target.clone(),
                    error: failure.message.clone(),
                })
            };
            let notice = match &trouble {
                None => Notice::Event(Event::OutputBack { index, target: target.clone() }),
                Some(OutputTrouble::Lost(failure) | OutputTrouble::Final(failure)) => lost(failure),
                Some(OutputTrouble::StillLost(failure)) => Notice::Warning(format!("{target}: {failure}")),
            };
            self.out.notices.send(notice);
            self.pending.status_changed = true;
            if let Some(OutputTrouble::Final(failure)) = trouble {
                has_any_failed = true;
                self.health.has_failed = true;
                self.health.last_error = Some(failure.about(&target).message);
                self.end_if_no_output_is_left();
            }
        }
        has_any_failed
    }

    fn end_if_no_output_is_left(&mut self) {
        if self.outputs.have_all_failed() && self.quitting.is_none() {
            self.report(Failure::new("no output is left to play to"));
            self.quit(Exit::Failed);
        }
    }

    /// Returns whether they all took the end of the sound.
    pub(super) fn finish_outputs(&mut self) -> bool {
        // An earlier failure says nothing about the end, so its news is taken first.
        self.hear_outputs();
        self.outputs.finish();
        let has_any_failed = self.hear_outputs();
        !has_any_failed
    }
}
