//! Drives a player by a sound device's clock, with the mixer in the audio callback.

use std::thread;
use std::time::{Duration, Instant};

use super::context::Moment;
use super::{DeviceState, Player, Remote};
use crate::audio::{Frame, Time};
use crate::base::{Exit, Outcome};
use crate::mixer::{Mixer, Pace, Provisional};
use crate::output::{Device, Render, Speaker};

const RELEASE_AFTER: Duration = Duration::from_secs(5);
const RETIRE_AFTER: Duration = Duration::from_secs(10 * 60);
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

struct Callback {
    mixer: Provisional,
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
    fn frame(&self) -> u64 {
        self.mixer.frame()
    }

    fn render(&mut self, out: &mut [Frame], needed: bool) -> usize {
        let made = self.mixer.render(out, if needed { Pace::Live } else { Pace::Ahead });
        self.pass_on_news();
        made
    }

    fn revise(&mut self, _: u64, edge: u64) -> bool {
        let has_obeyed = self.mixer.obey_at(edge);
        self.pass_on_news();
        has_obeyed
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

struct Driver {
    player: Player,
    speaker: Speaker<Callback>,
    tenure: Tenure,
    begun: Instant,
    /// Since when nothing has been sounding.
    silent_since: Option<Instant>,
    /// Since when nothing has been queued, loaded or sounding.
    unused_since: Option<Instant>,
}

/// Returns the exit code once the player has ended and its last frame has been heard.
pub fn play_live(player: Player, mixer: Mixer, device: Device, tenure: Tenure) -> Outcome<Exit> {
    let callback = Callback { mixer: Provisional::new(mixer, device.reach()), player: player.remote.clone() };
    let (speaker, begun) = (Speaker::new(device, player.remote.monitor.clone(), callback), Instant::now());
    let mut driver = Driver { player, speaker, tenure, begun, silent_since: Some(begun), unused_since: None };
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
        self.player.tick(Moment { now, mixed: self.speaker.edge(), heard, audible: heard });
    }

    /// Opens or releases the stream, and sends the orders. Returns whether all of them went.
    fn tend_device(&mut self) -> Outcome<bool> {
        if let Some(failure) = self.speaker.check() {
            if self.tenure == Tenure::UntilDone && self.speaker.heard() == 0 {
                return Err(failure);
            }
            self.player.lose_device(&failure);
            thread::current().unpark();
        }
        let needed = self.player.music.needs_device() || self.player.effects.needs_device();
        let wanted = needed | std::mem::take(&mut self.player.expects_effects);
        if !wanted && self.silent_since.is_some_and(|since| since.elapsed() >= RELEASE_AFTER) {
            self.speaker.release();
        }
        let all_sent = self.player.send_orders();
        // Also for orders that the mixer left while this thread lagged behind its reports.
        if self.player.port.orders.slots() < self.player.port.orders.buffer().capacity() {
            self.speaker.wake();
        }
        self.player.take_title().into_iter().for_each(|title| self.speaker.set_title(title));
        if wanted {
            self.speaker.keep_open();
        }
        let running = self.speaker.is_running();
        self.player.set_device(if running { DeviceState::Running } else { DeviceState::Closed });
        if !running && (!needed || self.player.device == DeviceState::Lost) {
            self.speaker.with_source(|callback| {
                callback.mixer.finish_fades();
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
