//! Drives a player by a sound device's clock, with the mixer in the audio callback.

use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::clock::Clock;
use super::state::{DeviceState, Player};
use crate::audio::{Frame, Time};
use crate::base::{Exit, Outcome};
use crate::mixer::{Mixer, Pace, Provisional, Timebase};
use crate::output::{Device, Render, Speaker};

const RELEASE_AFTER: Duration = Duration::from_secs(5);
const RETIRE_AFTER: Duration = Duration::from_secs(10 * 60);
/// The least that the player sleeps for something to be heard.
const SOON: Duration = Duration::from_millis(1);

/// When a player ends without being told to.
#[derive(Clone, Copy, PartialEq)]
pub enum Lifetime {
    /// Once the music has stopped and the effects have rung out.
    UntilDone,
    /// After a long time with nothing queued or loaded, and no visit.
    WhileUsed,
    Permanent,
}

struct LiveMixer {
    mixer: Provisional,
    player: Thread,
}

impl LiveMixer {
    fn pass_on_news(&mut self) {
        if self.mixer.take_news() {
            self.player.unpark();
        }
    }
}

impl Render for LiveMixer {
    fn frame(&self) -> u64 {
        self.mixer.frame()
    }

    fn render(&mut self, out: &mut [Frame], needed: bool) -> usize {
        let made = self.mixer.render(out, if needed { Pace::Live } else { Pace::Ahead });
        self.pass_on_news();
        made
    }

    fn revise(&mut self, _: u64, edge: u64) -> bool {
        let has_new_orders = self.mixer.apply_orders_at(edge);
        self.pass_on_news();
        has_new_orders
    }

    fn postpone(&mut self, taken: u64, edge: u64) -> bool {
        self.mixer.postpone_orders(taken, edge)
    }

    fn confirm(&mut self) {
        self.mixer.confirm();
        self.pass_on_news();
    }

    fn rewind(&mut self, frame: u64) {
        self.mixer.rewind(frame);
    }

    fn finalize(&mut self, frame: u64) {
        self.mixer.finalize(frame);
        self.pass_on_news();
    }

    fn due(&self) -> Option<u64> {
        self.mixer.next_report_at()
    }
}

struct LivePlayer {
    player: Player,
    speaker: Speaker<LiveMixer>,
    /// The speaker counts the frames of the output, and this turns them into the player's.
    timebase: Timebase,
    /// How far the mixer may go back, in the player's frames.
    reach: u64,
    /// While the music waits for another rate, the speaker's frame by which the last track was over.
    track_end: Option<u64>,
    lifetime: Lifetime,
    begun: Instant,
    /// Since when nothing has been sounding.
    silent_since: Option<Instant>,
    /// Since when nothing has been queued, loaded or sounding.
    unused_since: Option<Instant>,
}

/// Returns the exit code once the player has ended and its last frame has been heard.
pub fn play_live(mut player: Player, mixer: Mixer, device: Device, lifetime: Lifetime) -> Outcome<Exit> {
    let reach = device.reach();
    let timebase = Timebase::new(device.rate);
    let callback = LiveMixer { mixer: Provisional::new(mixer, reach), player: thread::current() };
    let intake = player.intake()?;
    let speaker = Speaker::new(device, player.shared.monitor.clone(), callback, intake);
    let begun = Instant::now();
    let mut live = LivePlayer {
        player,
        speaker,
        timebase,
        reach,
        track_end: None,
        lifetime,
        begun,
        silent_since: Some(begun),
        unused_since: None,
    };
    loop {
        live.tick();
        live.player.serve();
        let all_sent = live.tend_device()?;
        live.end_if_due();
        if live.has_ended() {
            break;
        }
        let timeout = if all_sent && live.track_end.is_none() { live.time_to_sleep() } else { Some(SOON) };
        match timeout {
            Some(timeout) => thread::park_timeout(timeout),
            None => thread::park(),
        }
    }
    let LivePlayer { player, mut speaker, timebase, .. } = live;
    if speaker.is_running() && player.quitting() != Some(Exit::HungUp) {
        speaker.drain(timebase.output_frame(player.out.clock.heard));
    }
    Ok(player.close())
}

impl LivePlayer {
    fn tick(&mut self) {
        let heard = self.timebase.player_frame(self.speaker.heard());
        let now = Time::from(self.begun.elapsed()).frames(self.player.rate());
        self.player.tick(Clock {
            rate: self.player.rate(),
            now,
            mixed: self.timebase.player_frame(self.speaker.edge()),
            heard,
            audible: heard,
        });
    }

    /// Opens or releases the stream, and sends the orders. Returns whether all of them went.
    fn tend_device(&mut self) -> Outcome<bool> {
        if let Some(failure) = self.speaker.check() {
            if self.lifetime == Lifetime::UntilDone && self.speaker.heard() == 0 {
                return Err(failure);
            }
            self.player.lose_device(&failure);
            thread::current().unpark();
        }
        if let Some(device) = self.player.pending.new_device.take() {
            self.speaker.move_to(device, self.player.is_sounding());
        }
        self.follow_rate();
        let needed = self.player.needs_device();
        let wanted = needed | std::mem::take(&mut self.player.pending.expects_effects);
        if !wanted && self.silent_since.is_some_and(|since| since.elapsed() >= RELEASE_AFTER) {
            self.speaker.release();
        }
        let all_sent = self.player.send_orders();
        // Also for orders that the mixer left while this thread lagged behind its reports.
        if self.player.has_orders_in_flight() {
            self.speaker.wake();
        }
        if let Some(title) = self.player.take_title() {
            self.speaker.set_title(title);
        }
        if wanted {
            self.speaker.keep_open();
        }
        let running = self.speaker.is_running();
        self.player.set_device(if running { DeviceState::Running } else { DeviceState::Closed });
        if !running && (!needed || self.player.device() == DeviceState::Lost) {
            self.speaker.with_source(|callback| {
                callback.mixer.finish_fades();
                callback.pass_on_news();
            });
        }
        if self.player.is_sounding() {
            self.silent_since = None;
        } else if wanted || self.silent_since.is_none() {
            self.silent_since = Some(Instant::now());
        }
        Ok(all_sent)
    }

    /// Lets the stream play out and end, and then gives the mixer the rate that the next track waits for.
    fn follow_rate(&mut self) {
        let Some(rate) = self.player.music.awaited_rate() else {
            self.track_end = None;
            return;
        };
        let end = *self.track_end.get_or_insert(self.speaker.heard());
        if self.speaker.is_running() && !self.speaker.has_played(end) {
            return;
        }
        self.speaker.dismiss(self.player.is_sounding());
        if self.speaker.has_stream() {
            return;
        }
        self.timebase = self.speaker.with_source(|callback| callback.mixer.change_rate(rate, self.reach));
        self.speaker.set_rate(rate);
        self.track_end = None;
        self.player.note_output_rate(rate);
        // The clock may have gone back with the end of the stream.
        thread::current().unpark();
    }

    fn end_if_due(&mut self) {
        let player = &mut self.player;
        let due = match self.lifetime {
            Lifetime::Permanent => false,
            Lifetime::UntilDone => {
                player.music.is_over() && !player.effects.is_ringing_out(player.out.clock.heard)
            }
            Lifetime::WhileUsed => {
                let used = player.has_music_in_use()
                    || !player.effects.unfinished(None).is_empty()
                    || player.shared.sounds.has_pinned()
                    || Arc::strong_count(&player.shared.visits) > 1;
                self.unused_since = if used { None } else { self.unused_since.or(Some(Instant::now())) };
                self.unused_since.is_some_and(|since| since.elapsed() >= RETIRE_AFTER)
            }
        };
        if due && player.quitting().is_none() {
            let exit = if self.lifetime == Lifetime::UntilDone { player.verdict() } else { Exit::Done };
            player.apply(|player| player.quit(exit));
            thread::current().unpark();
        }
    }

    fn has_ended(&self) -> bool {
        let player = &self.player;
        player.quitting().is_some() && player.music.is_over() && player.effects.unfinished(None).is_empty()
    }

    /// How long nothing is due, unless the player is woken.
    fn time_to_sleep(&self) -> Option<Duration> {
        let clock = self.player.out.clock;
        let span = |frames| Time::Frames(frames).duration(clock.rate).max(SOON);
        let timer = self.player.next_timer().map(|frame| span(frame.saturating_sub(clock.now)));
        let mark = match self.player.next_mark() {
            Some(frame) if self.speaker.is_running() => Some(span(frame - clock.heard)),
            _ => None,
        };
        let retirement = self.unused_since.map(|since| RETIRE_AFTER.saturating_sub(since.elapsed()));
        [timer, mark, retirement, self.speaker.time_until_due()].into_iter().flatten().min()
    }
}
