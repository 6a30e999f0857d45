//! Keeps a long buffer full, and writes over it when the source changes.
//!
//! ```text
//!   heard      taken   edge        needed                      wanted
//! ────┼──────────┼──────┼────────────┼───────────────────────────┼──▶
//!      the sink's margin  made even   made as far as the decoders
//!      latency            if silent   have come
//! ```
//!
//! After a command, the loop writes a little and then more, so that a burst of commands is cheap. It then
//! asks the sink again how far it has come. If the sink took the first frames of the change before they
//! arrived, the loop moves the orders to a later frame and writes again. So an effect comes late and whole.

use std::thread;
use std::time::{Duration, Instant};

use super::margin::Margin;
use crate::audio::{DECLICK, Frame, Ramp, SILENCE, Time};
use crate::base::{Outcome, system};
use crate::output::handle::StreamHandle;

/// How far ahead it writes while nothing changes.
const LEAD: Time = Time::millis(1000);
/// What is kept written past the sink's next burst, whatever that takes.
pub const GUARD: Time = Time::millis(30);
/// After a change it writes no more than this, or than the time since the change before. Then it
/// stays `GROWTH` times as far ahead as the change is old. So a burst of commands is cheap.
const FIRST_LEAD: Time = Time::millis(100);
const GROWTH: u64 = 8;
/// Bluetooth's latency, and to spare. What a still slower sink holds counts as final.
const SLOW_SINK: Time = Time::millis(300);
/// One write stays within the 64 KiB of PulseAudio's blocks.
const BLOCK: usize = 8000;
/// How often one change is written, if it keeps coming late.
const MAX_TRIES: usize = 3;
const SOON: Duration = Duration::from_millis(1);

/// The most frames that are provisional at once, on a sink of that latency.
pub fn reach(rate: u32, latency: u64) -> u64 {
    [LEAD, GUARD, FIRST_LEAD, SLOW_SINK].map(|time| time.frames(rate)).iter().sum::<u64>() + 3 * latency
}

/// A device's queue of frames, numbered from the start of the stream.
pub(super) trait Buffer {
    fn progress(&mut self) -> Outcome<SinkProgress>;

    /// Writes at a frame no later than the end, and drops whatever followed.
    fn write(&mut self, at: u64, frames: &[Frame]) -> Outcome;

    /// Sleeps until the handle is woken, or for so long.
    fn wait(&mut self, handle: &StreamHandle, timeout: Duration) -> Outcome;
}

/// In frames.
pub(super) struct SinkProgress {
    pub taken: u64,
    /// How many of those are yet to be heard.
    pub unheard: u64,
    /// The most that the sink should take at once.
    pub burst: u64,
    /// The most that the buffer holds.
    pub capacity: u64,
}

/// Frames here are the source's.
struct AheadWriter<'a, B> {
    buffer: B,
    handle: &'a StreamHandle,
    margin: Margin,
    block: Vec<Frame>,
    /// The frame at which the stream began.
    start: u64,
    taken: u64,
    written: u64,
    begun: Instant,
    /// When the source last changed, in frames since `begun`.
    changed_at: u64,
    time_between_changes: u64,
}

/// Where the sink stands, in the source's frames. Before the first one sounds, `heard` lies before it.
struct SinkPositions {
    heard: i64,
    edge: u64,
    needed: u64,
    full: u64,
}

pub(super) fn play(buffer: impl Buffer, handle: &StreamHandle) -> Outcome {
    system::ask_for_real_time();
    let mut writer = AheadWriter {
        buffer,
        handle,
        margin: Margin::new(handle.rate(), handle.latency),
        block: vec![SILENCE; BLOCK],
        start: handle.start,
        taken: handle.start,
        written: handle.start,
        begun: Instant::now(),
        changed_at: 0,
        time_between_changes: u64::MAX,
    };
    while !handle.is_closed() {
        if handle.is_leaving() {
            return writer.fade_out();
        }
        let timeout = writer.top_up()?;
        writer.buffer.wait(handle, timeout.max(SOON))?;
    }
    Ok(())
}

impl<B: Buffer> AheadWriter<'_, B> {
    fn frames(&self, time: Time) -> u64 {
        time.frames(self.handle.rate())
    }

    fn now(&self) -> u64 {
        self.frames(self.begun.elapsed().into())
    }

    fn look(&mut self) -> Outcome<SinkPositions> {
        let SinkProgress { taken, unheard, burst, capacity } = self.buffer.progress()?;
        let taken = self.written.min(self.start + taken);
        if taken > self.taken {
            self.handle.note_progress();
        }
        self.taken = taken;
        let hidden = self.margin.hidden_burst(unheard, burst);
        let edge = self.margin.edge(self.now(), taken, burst) + hidden;
        let burst = burst + hidden;
        self.handle.set_period(burst);
        let full = taken.saturating_add(capacity);
        let needed = full.min(edge + burst + self.frames(GUARD));
        Ok(SinkPositions { heard: taken as i64 - unheard as i64, edge, needed, full })
    }

    /// Returns how long nothing more is due.
    fn top_up(&mut self) -> Outcome<Duration> {
        let SinkPositions { heard, edge, needed, full } = self.look()?;
        let now = self.now();
        let is_new = self.written == self.start;
        let sure = heard.max(0) as u64;
        self.handle.set_clock(heard, edge.saturating_sub(sure));

        let slowest = self.handle.latency + self.frames(SLOW_SINK);
        let revised = self.handle.with_source(|source| {
            source.finalize(sure.max(edge.saturating_sub(slowest)));
            (source.revise(self.taken, edge), source.frame())
        });
        let Some((has_changed, cut)) = revised else { return Ok(SOON) };
        if has_changed && !is_new {
            self.time_between_changes = now - self.changed_at;
            self.changed_at = now;
        }
        let overwrites = cut < self.written;
        self.write_up_to(needed, true)?;
        if overwrites {
            self.make_sure_of_change(cut)?;
        }
        self.handle.with_source(|source| source.confirm());
        if is_new {
            self.handle.note_progress();
        }
        let first_lead = self.time_between_changes.min(self.frames(FIRST_LEAD));
        let lead = first_lead.max(GROWTH * (now - self.changed_at));
        self.write_up_to(full.min(needed + lead.min(self.frames(LEAD))), false)?;
        // Until the sink has taken something, it may be asleep, and then the clock must not run.
        self.handle.set_limit(if self.taken > self.start { self.written } else { self.start });

        let spare = self.written.saturating_sub(needed);
        let until_refill = if self.taken > self.start { spare / 2 } else { 0 };
        let mut timeout = until_refill.max(self.frames(GUARD) / 3);
        if let Some(due) = self.handle.with_source(|source| source.due()).flatten() {
            timeout = timeout.min((due as i64 - heard).max(0) as u64);
        }
        Ok(Time::Frames(timeout.saturating_sub(self.now() - now)).duration(self.handle.rate()))
    }

    /// If the sink took the first frames of a change before they came, the change is made again later.
    fn make_sure_of_change(&mut self, mut cut: u64) -> Outcome {
        for _ in 0..MAX_TRIES {
            let taken = self.start + self.buffer.progress()?.taken;
            self.margin.learn(cut, taken);
            if taken <= cut {
                break;
            }
            let edge = taken + self.margin.after_a_miss();
            if self.handle.with_source(|source| source.postpone(taken, edge)) != Some(true) {
                break;
            }
            self.write_up_to(edge + self.handle.period() + self.frames(GUARD), true)?;
            cut = edge;
        }
        Ok(())
    }

    fn write_up_to(&mut self, end: u64, needed: bool) -> Outcome {
        while let Some((at, made @ 1..)) = self.render_up_to(end, needed) {
            self.send(at, made)?;
        }
        Ok(())
    }

    /// Fills the start of the block. Returns the number of its first frame, and how many it holds.
    fn render_up_to(&mut self, end: u64, needed: bool) -> Option<(u64, usize)> {
        self.handle.with_source(|source| {
            let at = source.frame();
            let count = end.saturating_sub(at).min(BLOCK as u64) as usize;
            (at, self.handle.render(source, &mut self.block[..count], needed))
        })
    }

    fn send(&mut self, at: u64, count: usize) -> Outcome {
        self.written = at + count as u64;
        self.buffer.write(at - self.start, &self.block[..count])
    }

    /// Takes back what was sent, and ends with a ramp that the next stream will play again.
    fn fade_out(&mut self) -> Outcome {
        let SinkPositions { heard, edge, needed, .. } = self.look()?;
        self.handle.with_source(|source| source.rewind(edge));
        let Some((at, made)) = self.render_up_to(needed, true) else { return Ok(()) };
        let ramp = self.frames(DECLICK);
        Ramp::between(1.0, 0.0, ramp).apply(&mut self.block[..made]);
        self.send(at, made)?;
        let unheard = ((at + 2 * ramp) as i64 - heard).max(0) as u64;
        thread::sleep(Time::Frames(unheard).duration(self.handle.rate()));
        self.handle.with_source(|source| source.finalize(at));
        Ok(())
    }
}
