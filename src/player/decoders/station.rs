//! A stream with `--retry` or `--fallback`. To the player it is one track, through any number of
//! connections. While the stream is away its ring is filled all the same, so a script's clock runs on.

use std::collections::VecDeque;
use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, select};

use super::fallback::Fallback;
use super::filler::{Filler, PlayerLink};
use super::tuner::{BLOCKS_A_SECOND, NoStream, Reception, tune};
use crate::audio::{Frame, Ramp, SILENCE, Time};
use crate::base::{Failure, Outcome};
use crate::command::Event;
use crate::decode::{Facts, Tags};
use crate::player::feed::Timing;
use crate::player::music::{Decoded, Opening};
use crate::source::Retries;
use crate::track::{Details, Entry, Standby, TrackOptions};

const BLOCK: Duration = Duration::from_millis(1000 / BLOCKS_A_SECOND as u64);
/// How long a first connection is waited for before the fallback begins.
const FIRST_PATIENCE: Duration = Duration::from_millis(1200);
/// A stream is away once it has been silent this long, and what it sent has all but run out.
const SILENCE_OF_A_LOSS: Duration = Duration::from_millis(700);
const LAST_MOMENT: Duration = Duration::from_millis(400);
/// A ring that is full holds at least this much.
const FULL_RING: Duration = Duration::from_secs(2);
/// A stream that is back takes over once it has this much in hand, and crosses over half of that.
const BLOCKS_IN_HAND: usize = 2 * BLOCKS_A_SECOND as usize;

/// Plays it until it is given up or no longer wanted. If it turns out to be no stream, that is returned.
pub(super) fn relay(link: &PlayerLink, entry: &Arc<Entry>, standby: &Standby) -> Outcome<Option<NoStream>> {
    let (rate, timing) = (link.pacing.rate, link.pacing.timing);
    let fills_gaps = standby.retries == Retries::Forever || standby.fallback.is_some();
    if timing == Timing::Dry && fills_gaps {
        let details = Arc::new(details(entry, None, rate));
        let (length, opening) = (details.length, Opening { details: Some(details), ..Opening::default() });
        let mut filler = Filler::new(link, rate, opening);
        filler.pretend(length);
        filler.finish();
        return Ok(None);
    } else if timing == Timing::Dry {
        return Ok(Some((entry.open(&link.watch)?, link.watch.clone())));
    }
    let (reception, no_stream) = tune(entry.clone(), standby.retries, rate, link.watch.clone())?;
    let (facts, loss) = loop {
        let first = select! {
            recv(no_stream) -> found => match found {
                Ok(found) => return Ok(Some(found)),
                Err(_) => reception.recv_timeout(BLOCK),
            },
            recv(reception) -> first => first.map_err(Into::into),
            default(FIRST_PATIENCE) => Err(RecvTimeoutError::Timeout),
        };
        match first {
            Ok(Reception::Connected(facts)) => break (Some(*facts), None),
            Ok(Reception::GaveUp(failure)) => return Err(failure),
            Ok(Reception::Lost(failure)) if fills_gaps => break (None, Some(failure)),
            Err(RecvTimeoutError::Timeout) if fills_gaps => {
                break (None, Some(Failure::new("it does not answer")));
            }
            Err(RecvTimeoutError::Disconnected) => return Ok(None),
            _ if link.watch.is_abandoned() => return Ok(None),
            _ => {}
        }
    };
    drop(no_stream);
    let details = entry.remember(details(entry, facts, rate));
    let mut station = Station {
        link,
        entry,
        title: None,
        filler: Filler::new(link, rate, Opening { details: Some(details.clone()), ..Opening::default() }),
        length: details.length,
        fallback: fills_gaps.then(|| Fallback::new(standby.fallback.clone(), rate, link.watch.clone())),
        reception,
        in_hand: VecDeque::new(),
        runs_out: Instant::now(),
        is_over: false,
    };
    let outcome = station.run(loss);
    station.filler.hand_over();
    outcome.unwrap_or_else(|failure| link.send(Decoded::Failed(failure)));
    station.filler.finish();
    Ok(None)
}

/// Its frames are the output's, whatever the stream's are.
fn details(entry: &Entry, facts: Option<Facts>, rate: u32) -> Details {
    let (codec, channels, tags) =
        facts.map_or((String::new(), 2, Tags::default()), |it| (it.codec, it.channels, it.tags));
    let facts =
        Facts { codec, rate, channels, length: None, estimated: false, live: true, tags, stamp: None };
    let TrackOptions { start, end, .. } = entry.options.track;
    let length = end.map(|end| end.frames(rate).saturating_sub(start.map_or(0, |start| start.frames(rate))));
    Details { facts, length, can_seek: false, endless: length.is_none(), chapters: Default::default() }
}

struct Station<'a> {
    link: &'a PlayerLink,
    entry: &'a Entry,
    filler: Filler<'a>,
    length: Option<u64>,
    /// Without one, a gap is an underrun.
    fallback: Option<Fallback>,
    reception: Receiver<Reception>,
    /// The stream's blocks that have not been written. On air the last is kept back, to fade out on.
    in_hand: VecDeque<Vec<Frame>>,
    title: Option<Arc<Tags>>,
    /// About when what has been written will have been played.
    runs_out: Instant,
    is_over: bool,
}

impl Station<'_> {
    fn run(&mut self, mut loss: Option<Failure>) -> Outcome {
        let path = self.entry.location.to_string();
        while !self.is_done() {
            let Some(failure) = loss.take() else {
                loss = self.play_stream()?;
                continue;
            };
            self.link.send(Decoded::Event(Event::StreamLost { path: path.clone(), error: failure.message }));
            self.cover_until_back()?;
            if !self.is_done() {
                self.link.send(Decoded::Event(Event::StreamBack { path: path.clone() }));
            }
        }
        Ok(())
    }

    fn is_done(&self) -> bool {
        self.is_over
            || self.link.watch.is_abandoned()
            || self.length.is_some_and(|it| self.filler.written() >= it)
    }

    /// Takes in one thing from the tuner. Gives the cause if that was a loss.
    fn receive(&mut self, patience: Duration) -> Outcome<Option<Failure>> {
        match self.reception.recv_timeout(patience) {
            Ok(Reception::Sound(block)) => self.in_hand.push_back(block),
            Ok(Reception::Title(tags)) => self.title = Some(tags.into()),
            Ok(Reception::Lost(failure)) => return Ok(Some(failure)),
            Ok(Reception::GaveUp(failure)) => return Err(failure),
            Ok(Reception::Connected(_)) | Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => self.is_over = true,
        }
        Ok(None)
    }

    /// Returns why it is away.
    fn play_stream(&mut self) -> Outcome<Option<Failure>> {
        let (mut last_sound, mut told) = (Instant::now(), None);
        let loss = loop {
            let held = self.in_hand.len();
            match self.receive(BLOCK) {
                Ok(None) if !self.is_done() => {}
                other => break other,
            }
            if let Some(title) =
                self.title.clone().filter(|it| told.as_ref().is_none_or(|old| !Arc::ptr_eq(old, it)))
            {
                self.tell_title(told.insert(title).clone());
            }
            let has_more = self.in_hand.len() > held;
            while let Some(block) = (self.in_hand.len() > 1).then(|| self.in_hand.pop_front()).flatten() {
                self.write(block);
            }
            if has_more {
                last_sound = Instant::now();
            } else if self.fallback.is_some()
                && last_sound.elapsed() > SILENCE_OF_A_LOSS
                && Instant::now() + LAST_MOMENT > self.runs_out
            {
                break Ok(Some(Failure::new("it has run dry")));
            }
        };
        let mut rest = Vec::from_iter(self.in_hand.drain(..).flatten());
        Ramp::between(1.0, 0.0, rest.len() as u64).apply(&mut rest);
        self.write(rest);
        loss
    }

    fn cover_until_back(&mut self) -> Outcome {
        let (size, is_real_time) =
            ((self.link.pacing.rate / BLOCKS_A_SECOND) as usize, self.link.pacing.timing.is_real_time());
        let (mut fade_in, needed) =
            (Ramp::between(0.0, 1.0, size as u64), if self.fallback.is_some() { BLOCKS_IN_HAND } else { 1 });
        self.fallback.iter_mut().for_each(Fallback::take_over);
        while self.in_hand.len() < needed && !self.is_done() {
            // Where nothing else keeps time, a short gap would be filled with hours.
            let is_due = is_real_time || Instant::now() >= self.runs_out;
            if self.fallback.is_some() && is_due && self.reception.is_empty() {
                let mut block = self.of_fallback(size);
                fade_in.apply(&mut block);
                self.write(block);
            } else if self.receive(BLOCK)?.is_some() {
                self.in_hand.clear();
            }
        }
        let mut incoming = Vec::from_iter(self.in_hand.drain(..self.in_hand.len().div_ceil(2)).flatten());
        let (mut outgoing, length) = (self.of_fallback(incoming.len()), incoming.len() as f32);
        fade_in.apply(&mut outgoing);
        for (index, (new, old)) in incoming.iter_mut().zip(outgoing).enumerate() {
            let (rise, fall) = (index as f32 / length * FRAC_PI_2).sin_cos();
            *new = [0, 1].map(|side| new[side] * rise + old[side] * fall);
        }
        self.write(incoming);
        self.title.get_or_insert_with(|| {
            self.entry.details().map(|it| it.facts.tags.clone()).unwrap_or_default().into()
        });
        Ok(())
    }

    fn of_fallback(&mut self, count: usize) -> Vec<Frame> {
        let Some(fallback) = &mut self.fallback else { return vec![SILENCE; count] };
        let (frames, tags, failure) =
            (fallback.next(count), fallback.new_tags.take(), fallback.failure.take());
        failure.into_iter().for_each(|failure| self.link.send(Decoded::Damaged(failure)));
        tags.into_iter().for_each(|tags| self.tell_title(tags.into()));
        frames
    }

    fn tell_title(&self, tags: Arc<Tags>) {
        self.link.send(Decoded::Titled { at: self.filler.written(), tags });
    }

    /// With the entry's own end and fades.
    fn write(&mut self, mut frames: Vec<Frame>) {
        let (rate, first) = (self.link.pacing.rate, self.filler.written());
        let [fade_in, fade_out] = [self.entry.options.track.fade_in, self.entry.options.track.fade_out]
            .map(|fade| fade.map_or(0, |fade| fade.frames(rate)) as f32);
        let left = self.length.map(|length| length - first);
        frames.truncate(left.map_or(usize::MAX, |left| left as usize));
        for (index, frame) in (0..).zip(&mut frames).filter(|_| fade_in + fade_out > 0.0) {
            let falling = left.map_or(1.0, |left| (left - index - 1) as f32 / fade_out);
            let gain = 1_f32.min((first + index) as f32 / fade_in).min(falling);
            *frame = frame.map(|sample| sample * gain);
        }
        self.filler.expect(left);
        self.filler.write(&frames);
        let now = Instant::now();
        self.runs_out =
            (self.runs_out.max(now) + Time::Frames(frames.len() as u64).duration(rate)).min(now + FULL_RING);
    }
}
