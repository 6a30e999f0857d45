//! Lets a listener's order into frames that a script has already mixed.
//!
//! A script cannot take back the lines that it has run, so its clock and its effects stay as they
//! were. Only the music and the master are mixed anew, from the last thing that they did at the
//! earliest. This runs on the script's thread, and may allocate.

use std::collections::VecDeque;

use super::{Mixer, Pace, State};
use crate::audio::{Frame, SILENCE};

/// A script with denser cues than this allows for cannot be gone back in as far.
const MAX_TAKES: usize = 256;

pub struct Retakes {
    /// The state before each block, oldest first.
    takes: VecDeque<State>,
    /// The `rewind` of the mixer's tracks.
    reach: u64,
}

impl Retakes {
    pub fn new(reach: u64) -> Self {
        Self { takes: VecDeque::new(), reach }
    }

    /// Like [`Mixer::render`], and remembers how the block began.
    pub fn render(&mut self, mixer: &mut Mixer, out: &mut [Frame], pace: Pace) -> usize {
        mixer.apply_orders();
        self.save(mixer);
        let made = mixer.mix(out, pace, 0);
        mixer.finalize();
        made
    }

    fn save(&mut self, mixer: &mut Mixer) {
        mixer.look();
        let (frame, is_full) = (mixer.frame(), self.takes.len() == MAX_TAKES);
        if self.takes.pop_back_if(|last| last.frame == frame).is_none() {
            self.takes.pop_front_if(|first| is_full || first.frame + self.reach < frame);
        }
        self.takes.push_back(mixer.state.clone());
    }

    /// Applies the mixer's orders, none of which is for a voice, at `frame` or as soon after it as
    /// it can. Returns that frame and the new frames from there to where the mixer stood.
    pub fn apply_orders_at(&mut self, mixer: &mut Mixer, frame: u64) -> (u64, Vec<Frame>) {
        self.save(mixer);
        let end = mixer.frame();
        self.takes.retain(|take| take.frame + self.reach >= end);
        let earliest = self.takes.front().map_or(end, |first| first.frame).max(mixer.music_changed_at);
        let cut = frame.max(earliest).min(end);
        let later = self.takes.split_off(self.takes.partition_point(|take| take.frame <= cut));
        if let Some(last) = self.takes.back() {
            mixer.state.copy_from(last);
            mixer.mix_again_up_to(cut);
        }
        // The player has had the reports of the frames before the cut, and all those of the voices.
        mixer.reporter.held.clear();
        mixer.apply_orders();
        let mut frames = vec![SILENCE; (end - cut) as usize];
        for take in later {
            self.save(mixer);
            let stretch = (mixer.frame() - cut) as usize..(take.frame - cut) as usize;
            mixer.mix(&mut frames[stretch], Pace::Live, usize::MAX);
            mixer.state.voices.copy_from(&take.voices);
            mixer.reporter.held.retain(|report| !report.what.is_of_a_voice());
            mixer.finalize();
        }
        (cut, frames)
    }
}
