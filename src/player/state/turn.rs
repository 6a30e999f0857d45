//! One turn of the player: what comes in, what follows from it in its order, and what goes out.

use super::Player;
use crate::base::{Failure, spawn, system};
use crate::command::{Event, Settings, State};
use crate::decode::ReplayGain;
use crate::mixer::{Happening, Order};
use crate::player::clock::Clock;
use crate::player::decoders::DecoderNews;
use crate::player::history::{Recorder, Warning};
use crate::player::music::{MusicOutput, PlanRequest, Subject};
use crate::player::notices::Notice;
use crate::queue;
use crate::track::loudness::Measurement;

/// After this many jobs in a row, time moves on.
const JOBS_AT_ONCE: usize = 64;
/// Newer measurements displace older ones, so only the latest few can be under way.
const MAX_MEASURED: usize = 8;

impl Player {
    /// Makes a change, and does all that follows from it. The snapshot then shows it.
    pub(in crate::player) fn apply<T>(&mut self, change: impl FnOnce(&mut Self) -> T) -> T {
        let version = self.music.queue.version();
        let outcome = change(self);
        if self.music.queue.version() != version {
            self.keeper.move_heavy_step_to_disk(&mut self.music.queue, self.shared.rate);
            self.release_measurements();
        }
        if self.master.is_disabled && self.music.state() == State::Playing {
            self.music.pause(None);
            // The start of a track clears the last error, so that is seen to first.
            self.advance_music();
            self.report(Failure::new("every output is disabled; `segue outputs enable 1` enables the first"));
        }
        self.pending.status_changed = true;
        self.settle();
        outcome
    }

    /// Runs the jobs that have come in, and returns whether there were any. Once it is quitting they
    /// are left to fail.
    pub(in crate::player) fn serve(&mut self) -> bool {
        let mut served = 0;
        while self.quitting.is_none()
            && let Ok(job) = self.inbox.try_recv()
        {
            job(self);
            served += 1;
            if served == JOBS_AT_ONCE {
                std::thread::current().unpark();
                break;
            }
        }
        served > 0
    }

    /// Catches up with the clock, the decoders and the mixer.
    pub(in crate::player) fn tick(&mut self, clock: Clock) {
        self.out.clock = clock;
        self.music.set_clock(clock);
        self.hear_decoders();
        self.hear_outputs();
        if let Some(pool) = self.lister.take_pool() {
            self.music.renew_pool(pool);
        }
        while let Ok(report) = self.port.reports.pop() {
            self.hear_mixer(report.frame, &report.what);
        }
        while let Some(failure) = self.keeper.take_failure() {
            self.report(failure);
        }
        while let Some(warning) = self.recorder.as_ref().and_then(Recorder::take_warning) {
            self.hear_recorder(warning);
        }
        while let Some((failure, is_fatal)) = self.effects.take_trouble() {
            if is_fatal { self.report(failure) } else { self.warn(failure.message) }
        }
        self.settle();
    }

    pub(super) fn hear_recorder(&mut self, warning: Warning) {
        if warning.needs_user {
            self.health.last_error = Some(warning.message.clone());
        }
        self.warn(warning.message);
    }

    fn hear_decoders(&mut self) {
        while let Some((play, news)) = self.decoders.next_news() {
            match news {
                DecoderNews::Decoded(news) => self.music.hear_decoder(play, news),
                DecoderNews::Playlist(expansion) => self.music.unfold(play, expansion),
                DecoderNews::LeftIn(part) => self.music.start_book_in(play, part),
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
                self.health.underruns += 1;
                self.tell(frame, Notice::Event(Event::Underrun));
            }
            _ => {
                // The last word of an ended track's decoder may have arrived only just before this.
                self.hear_decoders();
                self.music.hear_mixer(frame, what);
                self.act_on_outputs();
            }
        }
    }

    fn advance_music(&mut self) {
        self.music.advance();
        self.decoders.follow(self.music.settings(), self.music.speeds());
        if let (Some(tracklist), Some(speed)) = (&mut self.tracklist, self.music.track_speed()) {
            tracklist.speed = speed;
        }
        self.act_on_outputs();
    }

    fn act_on_outputs(&mut self) {
        for output in self.music.take_outputs() {
            match output {
                MusicOutput::Request(request) => self.grant(request),
                MusicOutput::Notice { frame, notice } => self.tell(frame, notice),
                MusicOutput::Left(departure) => self.keeper.note_departure(departure, self.shared.rate),
                MusicOutput::BookSpeed(entry, speed) => {
                    self.decoders.bookmarks.note_speed(&entry, speed);
                    if let Some(bookmarker) = &mut self.keeper.bookmarker {
                        bookmarker.write_soon();
                    }
                }
                MusicOutput::Passed(milestone) => {
                    if let Some(recorder) = &mut self.recorder {
                        recorder.note(milestone, self.out.clock);
                    }
                }
                MusicOutput::TrackStarted { frame, track } => {
                    if let Some(tracklist) = &mut self.tracklist {
                        tracklist.note_start(frame, track);
                    }
                }
                MusicOutput::ListPool => {
                    if let Some(rotation) = self.music.queue.rotation() {
                        self.lister.start(rotation);
                    }
                }
                MusicOutput::JingleStarted(name) => self.pending.jingle_started = Some(name),
                MusicOutput::Remark(remark) => {
                    self.health.last_error = Some(remark.clone());
                    self.warn(remark);
                }
                MusicOutput::StatusChanged => self.pending.status_changed = true,
                MusicOutput::MusicStarted { is_new_track } => {
                    if is_new_track {
                        self.clear_error();
                    }
                    if let Some(hook) = &self.on_music {
                        hook();
                    }
                }
            }
        }
    }

    fn settle(&mut self) {
        self.advance_music();
        self.measure_ahead();
        let Clock { mixed, heard, audible, .. } = self.out.clock;
        self.effects.retire(heard);
        self.publish();
        self.free_discarded();

        // When a stream is lost the output goes back, perhaps to before a notice's frame.
        let due = self.out.notices.take_due(if audible >= mixed { u64::MAX } else { audible });
        let has_changed = std::mem::take(&mut self.pending.status_changed) || !due.is_empty();
        for notice in due {
            self.out.notices.send(notice);
        }
        if has_changed {
            self.pending.title_changed = true;
            self.announce_to_outputs();
            self.out.notices.ring_watchers();
        }
        self.keeper.write_if_due(&self.music, self.out.clock, has_changed);
        self.answer_waiters();
    }

    /// The next track has all of the current one's time to be measured in.
    fn measure_ahead(&mut self) {
        let Settings { replaygain, crossfade_auto, .. } = *self.music.settings();
        if (crossfade_auto || replaygain == ReplayGain::Auto)
            && self.music.is_audible()
            && !self.is_dry_run()
            && let Some(next) = self.music.following()
            && self.measured_ahead != Some(next.id)
        {
            self.measured_ahead = Some(next.id);
            Measurement::start(&next.entry, crossfade_auto);
            self.note_measured(next);
        }
    }

    fn note_measured(&mut self, item: queue::Item) {
        let settings = self.music.settings();
        if !settings.crossfade_auto && settings.replaygain != ReplayGain::Auto {
            return;
        }
        self.measured.retain(|other| other.id != item.id);
        if self.measured.len() == MAX_MEASURED {
            self.measured.pop_front();
        }
        self.measured.push_back(item);
    }

    /// A track that has left the queue is measured no further.
    fn release_measurements(&mut self) {
        let list = &self.music.queue.contents().list;
        self.measured.retain(|item| {
            let is_queued = list.find(item.id, 0).is_some();
            if !is_queued {
                Measurement::release(&item.entry);
            }
            is_queued
        });
    }

    fn grant(&mut self, request: PlanRequest) {
        match request {
            PlanRequest::Open { play, subject, play_start } => {
                if let Subject::Item(item) = &subject {
                    self.note_measured(item.clone());
                }
                let book = self.music.book_started_by(play);
                self.decoders.open(play, subject, play_start, book, self.music.queue.seed())
            }
            PlanRequest::Outline { play, entry, details } => self.decoders.outline(play, entry, details),
            PlanRequest::Close(play) => self.decoders.close(play),
            PlanRequest::UseUp(item) => item.entry.use_up(),
            PlanRequest::LineUp { play, treatment } => {
                if let Some(mut track) = self.decoders.take_track(play) {
                    track.configure(treatment);
                    self.out.orders.push_back(Order::Append(track.into()));
                }
            }
            PlanRequest::Order(order) => self.out.orders.push_back(order),
        }
    }

    pub(super) fn tell(&mut self, frame: u64, notice: Notice) {
        if let Notice::Event(Event::Error { error, .. }) = &notice {
            self.health.has_failed = true;
            self.health.last_error = Some(error.clone());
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
        [self.waiters.next_timer(), self.music.next_timer(), self.keeper.due()].into_iter().flatten().min()
    }

    /// The next frame at whose hearing it has work.
    pub(in crate::player) fn next_mark(&self) -> Option<u64> {
        let heard = self.out.clock.heard;
        let notice = self.out.notices.next_frame().filter(|&frame| frame > heard);
        [self.music.next_mark(), self.effects.next_mark(heard), notice].into_iter().flatten().min()
    }
}
