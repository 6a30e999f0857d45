//! Drives a player by a sound device's clock, with the mixer in the audio callback.

use std::thread;
use std::time::{Duration, Instant};

use super::context::Moment;
use super::{DeviceState, Player, Remote, Timing};
use crate::audio::{Frame, Time};
use crate::base::{Exit, Outcome};
use crate::mixer::{Mixer, Pace};
use crate::output::{Device, Latency, Render, Speaker};

const RELEASE_AFTER: Duration = Duration::from_secs(5);
const RETIRE_AFTER: Duration = Duration::from_secs(10 * 60);
/// How long after an effect `--latency auto` expects another.
const EFFECTS_EXPECTED: Time = Time::millis(60_000);
const HEAD_START: Time = Time::millis(250);
/// The least that the driver sleeps for something to be heard.
const SOON: Duration = Duration::from_millis(1);

/// When a player ends without being told to.
#[derive(Clone, Copy, PartialEq)]
pub enum Tenure {
    /// Once the music has stopped and the effects have rung out.
    UntilDone,
    /// After a long time with nothing queued or loaded.
    WhileUsed,
    Permanent,
}

/// A new stream takes a whole latency's worth at once, so at least that much must be decoded.
pub fn live_timing(latency: Latency, rate: u32) -> Timing {
    let frames = latency.or(Latency::RELAXED).frames(rate) * 3 / 2;
    Timing::Live { head_start: Time::Frames(frames.max(HEAD_START.frames(rate))) }
}

struct Callback {
    mixer: Mixer,
    player: Remote,
}

impl Callback {
    fn pass_on_news(&mut self) {
        if self.mixer.take_news() {
            self.player.wake();
        }
    }
}

impl Render for Callback {
    fn render(&mut self, out: &mut [Frame]) -> usize {
        let made = self.mixer.render(out, Pace::Live);
        self.player.note_peak(self.mixer.take_peak());
        self.pass_on_news();
        made
    }
}

struct Driver {
    player: Player,
    speaker: Speaker<Callback>,
    latency: Latency,
    tenure: Tenure,
    begun: Instant,
    /// Since when nothing has been sounding.
    silent_since: Option<Instant>,
    /// Since when nothing has been queued, loaded or sounding.
    unused_since: Option<Instant>,
    /// The last effect that the device was readied for.
    readied_for: Option<u64>,
}

/// Returns the exit code once the player has ended and its last frame has been heard.
pub fn play_live(
    player: Player,
    mixer: Mixer,
    device: Device,
    latency: Latency,
    tenure: Tenure,
) -> Outcome<Exit> {
    let speaker = Speaker::new(device, Callback { mixer, player: player.remote.clone() });
    let begun = Instant::now();
    let mut driver = Driver {
        player,
        speaker,
        latency,
        tenure,
        begun,
        silent_since: Some(begun),
        unused_since: None,
        readied_for: None,
    };
    loop {
        driver.tick();
        driver.player.serve();
        let all_sent = driver.tend_device()?;
        driver.end_if_due();
        if driver.has_ended() {
            break;
        }
        match if all_sent { driver.patience() } else { Some(SOON) } {
            Some(patience) => thread::park_timeout(patience),
            None => thread::park(),
        }
    }
    let Driver { player, mut speaker, .. } = driver;
    if speaker.is_running() && player.quitting != Some(Exit::HungUp) {
        speaker.drain(player.cx.moment.heard);
    }
    Ok(player.close())
}

impl Driver {
    fn tick(&mut self) {
        let heard = self.speaker.heard();
        let now = Time::from(self.begun.elapsed()).frames(self.player.cx.rate);
        self.player.tick(Moment { now, mixed: self.speaker.mixed(), heard, audible: heard });
    }

    /// No one buffer is both cheap and prompt, so `auto` goes by whether effects are expected.
    fn buffer(&self) -> u32 {
        let Player { cx, last_effect, remote, .. } = &self.player;
        let recent =
            last_effect.is_some_and(|frame| cx.moment.now < frame + EFFECTS_EXPECTED.frames(cx.rate));
        self.latency.buffer(
            if recent || remote.sounds.has_pinned() { Latency::PROMPT } else { Latency::RELAXED },
            cx.rate,
        )
    }

    /// Opens, swaps or releases the stream, and sends the orders. Returns whether all of them went.
    fn tend_device(&mut self) -> Outcome<bool> {
        if let Some(failure) = self.speaker.check() {
            if self.tenure == Tenure::UntilDone && self.speaker.mixed() == 0 {
                return Err(failure);
            }
            self.player.lose_device(&failure);
            thread::current().unpark();
        }
        let needed = self.player.music.needs_device() || self.player.effects.needs_device();
        let wanted = needed
            | (std::mem::replace(&mut self.readied_for, self.player.last_effect) != self.player.last_effect);
        // Swapping streams would be heard, except in silence.
        let swap = wanted
            && self.silent_since.is_some()
            && self.speaker.buffer().is_some_and(|open| open != self.buffer());
        if swap || !wanted && self.silent_since.is_some_and(|since| since.elapsed() >= RELEASE_AFTER) {
            self.speaker.release();
        }
        let all_sent = self.player.send_orders();
        if wanted {
            self.speaker.keep_open(self.buffer());
        }
        let running = self.speaker.is_running();
        self.player.set_device(if running { DeviceState::Running } else { DeviceState::Closed });
        if !running && (!needed || self.player.device == DeviceState::Lost) {
            self.speaker.with_source(|callback| {
                callback.mixer.settle();
                callback.pass_on_news();
            });
        }
        let since = self.silent_since.filter(|_| !wanted).unwrap_or_else(Instant::now);
        self.silent_since = (!self.player.is_sounding()).then_some(since);
        Ok(all_sent)
    }

    fn end_if_due(&mut self) {
        let player = &mut self.player;
        let due = match self.tenure {
            Tenure::Permanent => false,
            Tenure::UntilDone => {
                player.music.is_over() && !player.effects.is_ringing_out(player.cx.moment.heard)
            }
            Tenure::WhileUsed => {
                let used = player.music.queue.len() > 0
                    || !player.effects.unfinished(None).is_empty()
                    || player.remote.sounds.has_pinned();
                self.unused_since = (!used).then(|| self.unused_since.unwrap_or_else(Instant::now));
                self.unused_since.is_some_and(|since| since.elapsed() >= RETIRE_AFTER)
            }
        };
        if due && player.quitting.is_none() {
            let failed = self.tenure == Tenure::UntilDone && player.cx.failures > 0;
            player.quit(if failed { Exit::Failed } else { Exit::Done });
            thread::current().unpark();
        }
    }

    fn has_ended(&self) -> bool {
        let player = &self.player;
        player.quitting.is_some() && player.music.is_over() && player.effects.unfinished(None).is_empty()
    }

    /// How long nothing is due, unless the player is woken.
    fn patience(&self) -> Option<Duration> {
        let (moment, rate) = (self.player.cx.moment, self.player.cx.rate);
        let span = |frames| Time::Frames(frames).duration(rate).max(SOON);
        let timer = self.player.next_timer().map(|frame| span(frame.saturating_sub(moment.now)));
        let mark = self
            .player
            .next_mark()
            .filter(|_| self.speaker.is_running())
            .map(|frame| span(frame - moment.heard));
        let retirement = self.unused_since.map(|since| RETIRE_AFTER.saturating_sub(since.elapsed()));
        [timer, mark, retirement, self.speaker.patience()].into_iter().flatten().min()
    }
}
