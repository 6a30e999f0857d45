//! One turn of the player: what comes in, what follows from it in its order, and what goes out.

use super::Player;
use crate::base::{Failure, spawn, system};
use crate::command::{Event, State};
use crate::decode::ReplayGain;
use crate::mixer::{Happening, Order};
use crate::player::clock::Clock;
use crate::player::decoders::News;
use crate::player::music::{Request, Settings, Start};
use crate::player::notices::Notice;
use crate::player::saved::Shelf;
use crate::queue;
use crate::track::loudness::Measurement;

/// After this many jobs in a row, time moves on.
const JOBS_AT_ONCE: usize = 64;

impl Player {
    /// Makes a change, and does all that follows from it. The snapshot then shows it.
    pub(in crate::player) fn apply<T>(&mut self, change: impl FnOnce(&mut Self) -> T) -> T {
        let version = self.music.queue.version();
        let outcome = change(self);
        if self.music.queue.version() != version {
            self.shelve_undo();
        }
        if let Some(start) = self.music.transport.start.take() {
            self.last_error.take_if(|_| start == Start::NewTrack);
            self.on_music.iter().for_each(|hook| hook());
        }
        if self.is_output_disabled && self.music.transport.state == State::Playing {
            self.music.transport.pause(None);
            self.report(Failure::new("an MPD client has disabled the output; `mpc enable 1` enables it"));
        }
        self.has_changed = true;
        self.settle();
        outcome
    }

    /// The first edit displaces the saved queue, and a large one would leave `undo` holding too much.
    fn shelve_undo(&mut self) {
        let queue = &mut self.music.queue;
        if let Some(saved) = self.saved_queue.take() {
            self.shelf = queue.shelve_last_step().map(|_| saved);
        } else if queue.is_last_step_heavy()
            && let Some(step) = queue.shelve_last_step()
        {
            let (index, position) =
                step.interrupted.map(|(item, at)| (step.contents.list.find(item.id, 0), at)).unzip();
            let position = position.map_or(0.0, |at| at.duration(self.shared.rate).as_secs_f64());
            let settings = Settings { index: index.flatten(), position, ..Settings::default() };
            self.shelf = Some(Shelf::write(step.contents, settings, self.shared.store.get()));
        }
    }

    /// Runs the jobs that have come in, and returns whether there were any. Once it is quitting they
    /// are left to fail.
    pub(in crate::player) fn serve(&mut self) -> bool {
        for served in 0..JOBS_AT_ONCE {
            match self.quitting.is_none().then(|| self.inbox.try_recv().ok()).flatten() {
                Some(job) => job(self),
                None => return served > 0,
            }
        }
        std::thread::current().unpark();
        true
    }

    /// Catches up with the clock, the decoders and the mixer.
    pub(in crate::player) fn tick(&mut self, clock: Clock) {
        self.out.clock = clock;
        self.music.set_clock(clock);
        self.hear_decoders();
        while let Ok(report) = self.port.reports.pop() {
            self.hear_mixer(report.frame, &report.what);
        }
        while let Some(failure) = self.keeper.take_failure() {
            self.report(failure);
        }
        while let Some((failure, is_fatal)) = self.effects.take_trouble() {
            if is_fatal { self.report(failure) } else { self.warn(failure.message) }
        }
        self.settle();
    }

    fn hear_decoders(&mut self) {
        while let Some((play, news)) = self.decoders.next_news() {
            match news {
                News::Decoded(news) => self.music.hear_decoder(play, news),
                News::Playlist(expansion) => self.music.unfold(play, expansion),
            }
        }
    }

    pub(in crate::player) fn hear_mixer(&mut self, frame: u64, what: &Happening) {
        match what {
            Happening::VoiceStarted(voice) => self.effects.voice_started(*voice, frame, &mut self.out),
            Happening::VoiceEnded { link, by_itself } => {
                self.effects.voice_ended(link.id, frame, *by_itself, &mut self.out)
            }
            Happening::Spent(_) => {}
            Happening::Underrun => {
                self.underruns += 1;
                self.tell(frame, Notice::Event(Event::Underrun));
            }
            _ => {
                // The last word of an ended track's decoder may have arrived only just before this.
                self.hear_decoders();
                self.music.hear_mixer(frame, what);
                self.pass_on_notices();
            }
        }
    }

    fn settle(&mut self) {
        self.music.advance();
        self.pass_on_notices();
        // Before the requests, as a track that opens may be the one that was just left.
        self.keeper.note_departures(&mut self.music, self.shared.rate);
        self.decoders.follow(&self.music.shared_settings());
        self.music.take_requests().into_iter().for_each(|request| self.grant(request));
        self.measure_ahead();
        let Clock { mixed, heard, audible, .. } = self.out.clock;
        self.effects.retire(heard);
        self.publish();
        self.free_discarded();

        // When a stream is lost the output goes back, perhaps to before a notice's frame.
        let due = self.out.notices.take_due(if audible >= mixed { u64::MAX } else { audible });
        let has_changed = std::mem::take(&mut self.has_changed)
            | std::mem::take(&mut self.music.transport.has_changed)
            || !due.is_empty();
        due.into_iter().for_each(|notice| self.out.notices.send(notice));
        if has_changed {
            self.is_retitled = true;
            self.out.notices.ring_watchers();
        }
        self.keeper.write_if_due(&self.music, self.out.clock, has_changed);
        self.answer_waiters();
    }

    /// The next track has all of the current one's time to be measured in.
    fn measure_ahead(&mut self) {
        let is_wanted = self.music.replaygain() == ReplayGain::Auto
            && self.music.transport.is_audible()
            && !self.is_dry_run();
        if let Some(next) = is_wanted.then(|| self.music.following()).flatten()
            && self.measured_ahead.replace(next.id) != Some(next.id)
        {
            Measurement::start(&next.entry);
        }
    }

    fn grant(&mut self, request: Request) {
        match request {
            Request::Open { play, subject, outset } => {
                self.decoders.open(play, subject, outset, self.music.queue.random.get_seed())
            }
            Request::Close(play) => self.decoders.close(play),
            Request::UseUp(item) => item.entry.use_up(),
            Request::LineUp { play, treatment } => {
                if let Some(mut track) = self.decoders.take_track(play) {
                    track.configure(treatment);
                    self.out.orders.push_back(Order::Append(track));
                }
            }
            Request::Order(order) => self.out.orders.push_back(order),
        }
    }

    fn pass_on_notices(&mut self) {
        std::mem::take(&mut self.music.transport.notices)
            .into_iter()
            .for_each(|(frame, notice)| self.tell(frame, notice));
    }

    pub(super) fn tell(&mut self, frame: u64, notice: Notice) {
        if let Notice::Event(Event::Error { error, .. }) = &notice {
            (self.has_failed, self.last_error) = (true, Some(error.clone()));
        }
        self.out.notices.send_at(frame, notice);
    }

    /// Freeing a large queue would hold the player up, so a thread of its own does that.
    fn free_discarded(&mut self) {
        let discarded = self.music.queue.take_discarded();
        if discarded.iter().any(|contents| contents.list.len() >= queue::LARGE) {
            let _ = spawn("free", move || {
                drop(discarded);
                system::give_back_memory();
            });
        }
    }

    /// Hands the mixer as many orders as fit, all in one go. Returns whether that was all.
    pub(in crate::player) fn send_orders(&mut self) -> bool {
        let count = self.out.orders.len().min(self.port.orders.slots());
        if let Ok(slots) = self.port.orders.write_chunk_uninit(count) {
            slots.fill_from_iter(self.out.orders.drain(..count));
        }
        self.out.orders.is_empty()
    }

    /// Whether the mixer has been handed orders that it has yet to apply.
    pub(in crate::player) fn has_orders_in_flight(&self) -> bool {
        self.port.orders.slots() < self.port.orders.buffer().capacity()
    }

    /// The next frame of `now` at which it has work.
    pub(in crate::player) fn next_timer(&self) -> Option<u64> {
        [self.waiters.next_timer(), self.music.transport.next_timer(), self.keeper.due()]
            .into_iter()
            .flatten()
            .min()
    }

    /// The next frame at whose hearing it has work.
    pub(in crate::player) fn next_mark(&self) -> Option<u64> {
        let heard = self.out.clock.heard;
        let notice = self.out.notices.next_frame().filter(|&frame| frame > heard);
        [self.music.transport.next_mark(), self.effects.next_mark(heard), notice].into_iter().flatten().min()
    }
}
