//! What the thread of one play does: it cuts a source of frames as the entry says, and feeds the ring.

use std::sync::Arc;
use std::time::Duration;

use super::filler::{DecoderNews, Filler, PlayerLink};
use crate::audio::Time;
use crate::base::files::Stamp;
use crate::base::{Failure, Outcome, spawn};
use crate::decode::ReplayGain;
use crate::player::decoder_thread::{Pacing, Timing};
use crate::player::joins::Fitted;
use crate::player::music::{BookStart, Decoded, Opening, PlayStart};
use crate::player::saved::Bookmarks;
use crate::playlist::expand_opened;
use crate::track::{Cut, Details, Entry, FrameSource, Measured, Opened};

/// How long a live player lets a track wait for its loudness.
const MEASUREMENT_TIMEOUT: Duration = Duration::from_secs(1);
/// A file that has not changed for this long is no longer being written.
const SETTLING_TIME: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy)]
pub(super) struct PlayDecoder<'a> {
    pub link: &'a PlayerLink,
    pub entry: &'a Arc<Entry>,
    pub is_jingle: bool,
    pub play_start: PlayStart,
    pub bookmarks: &'a Bookmarks,
}

impl PlayDecoder<'_> {
    /// A dry run of a day may come to the same short track thousands of times, so it opens it only once.
    /// Returns whether that has seen to the play.
    pub fn pretend_from_memory(self) -> bool {
        let is_from_start = self.play_start.offset.is_zero() && !self.entry.options.track.resume;
        if self.link.pacing.timing != Timing::Dry || !is_from_start {
            return false;
        }
        let Some(details) = self.entry.details() else { return false };
        let Some(length) = details.length else { return false };
        if details.facts.estimated || length == 0 {
            return false;
        }
        let rate = details.facts.rate;
        let fitted = self.fit(&details);
        let moved_to = fitted.skips_to();
        let skipped = moved_to.map_or(0, |offset| offset.source_frames(rate, self.link.pacing.rate));
        let opening = Opening { details: Some(details), moved_to, fitted, ..Opening::default() };
        let mut filler = Filler::new(self.link, rate, opening);
        filler.pretend(Some(length.saturating_sub(skipped)));
        filler.finish();
        true
    }

    /// Returns whether the book was left in another part, which the player is then told of. Bookmarks that
    /// cannot be read are reported when the track looks for its own.
    pub fn gives_way_to_part(self, book: &BookStart) -> bool {
        match self.bookmarks.part_to_resume(book) {
            Ok(Some(part)) if !Arc::ptr_eq(&part.entry, self.entry) => {
                self.link.send_with(DecoderNews::LeftIn(part.clone()), None);
                true
            }
            _ => false,
        }
    }

    pub fn open_and_fill(self) -> Outcome {
        self.fill_from_opened(self.entry.open_for(self.play_start.offset, &self.link.context)?)
    }

    /// A playlist goes back to the player, which puts its entries in the place of this one.
    pub fn fill_from_opened(self, opened: Opened) -> Outcome {
        match opened {
            Opened::Audio(decoder) => self.fill_from(decoder),
            Opened::List(input, format) => {
                self.link.send_with(DecoderNews::Playlist(expand_opened(self.entry, *input, format)?), None);
                Ok(())
            }
        }
    }

    /// Fails only if it has no frames to give. A later failure is sent as news.
    pub fn fill_from(self, source: Box<dyn FrameSource>) -> Outcome {
        let Self { link, entry, play_start, .. } = self;
        let timing = link.pacing.timing;
        let mut cut = Cut::new(source, entry, link.pacing.rate)?;
        if timing.is_exact() {
            cut.measure();
        }
        let details = entry.remember(cut.details());
        let rate = details.facts.rate;
        self.bookmarks.identify(entry, &details, link.pacing.rate);
        let bookmark = self.bookmark(&details);
        // The edges of a track say nothing of the place where it was left.
        let fitted = if bookmark.is_some() { Fitted::default() } else { self.fit(&details) };
        let moved_to = bookmark.or(fitted.skips_to());
        let offset = moved_to.unwrap_or(play_start.offset);
        let measured = self.loudness(&*cut.source);
        cut.begin(offset.source_frames(rate, link.pacing.rate))?;

        let is_pipe = entry.location.is_pipe();
        let opening = Opening {
            details: Some(details.clone()),
            is_pipe,
            moved_to,
            book_speed: self.or_warn(self.bookmarks.speed(entry)),
            measured,
            fitted,
            ..Opening::default()
        };
        let mut filler = Filler::new(link, rate, opening);
        let outcome = if timing == Timing::Dry && (details.endless || cut.remaining().is_some()) {
            filler.pretend(cut.remaining());
            Ok(())
        } else {
            self.fill(&mut cut, &mut filler, details.facts.estimated && !timing.is_exact())
        };
        if filler.written() == 0 && (offset.is_zero() || outcome.is_err()) {
            outcome?;
            return Err(match cut.source.take_damage() {
                Some(damage) => Failure::new(format!("{}: {damage}", Failure::no_audio())),
                None if cut.starts_late() => Failure::new("the start is past its end"),
                None => Failure::no_audio(),
            });
        }
        filler.hand_over();
        // These are sent before the end mark is set, so the player has them when the track ends.
        let ends_in_damage = self.report_damage(&mut *cut.source);
        if is_cut_short(&details, cut.length(), ends_in_damage) && !self.is_all_there_is(&details) {
            link.send(Decoded::CutShort);
        }
        if let Err(failure) = outcome {
            link.send(Decoded::Failed(failure));
        }
        drop(cut);
        filler.finish();
        Ok(())
    }

    /// Whether a book's file that ends too soon is damaged for good, and is not just being copied.
    fn is_all_there_is(self, details: &Details) -> bool {
        let (Some(key), Some(path)) = (self.entry.bookmark_key(), self.entry.location.path()) else {
            return false;
        };
        let Ok(file) = path.metadata() else { return false };
        let age = file.modified().ok().and_then(|time| time.elapsed().ok());
        details.facts.stamp == Some(Stamp::of(&file))
            && age.is_some_and(|age| age > SETTLING_TIME)
            && self.bookmarks.largest_size(&key).is_ok_and(|size| size <= Some(file.len()))
    }

    fn bookmark(self, details: &Details) -> Option<Time> {
        if !self.play_start.may_resume {
            return None;
        }
        self.or_warn(self.bookmarks.find(self.entry, details, self.link.pacing.rate))
    }

    /// Bookmarks that cannot be read cost a warning, and the track plays as if it had none.
    fn or_warn<T>(self, found: Outcome<Option<T>>) -> Option<T> {
        found.unwrap_or_else(|failure| {
            self.link.send(Decoded::Damaged(failure));
            None
        })
    }

    fn fit(self, details: &Details) -> Fitted {
        let Pacing { rate, timing, .. } = self.link.pacing;
        match self.play_start.fit {
            None => Fitted::default(),
            Some(fit) if self.is_jingle => fit.for_jingle(),
            Some(fit) => fit.for_track(self.entry, details, rate, timing.is_exact(), &self.link.context),
        }
    }

    /// `None` if it is not wanted, or the tags give it, or it cannot be known in time.
    fn loudness(self, source: &dyn FrameSource) -> Option<Measured> {
        let timing = self.link.pacing.timing;
        let is_tagged = source.facts().tags.replay_gain(ReplayGain::Auto).is_known();
        if !self.play_start.measures || timing == Timing::Dry || is_tagged {
            return None;
        }
        let timeout = if timing.is_exact() { None } else { Some(MEASUREMENT_TIMEOUT) };
        source.loudness(self.entry, timeout, &self.link.context)
    }

    fn fill(self, cut: &mut Cut<dyn FrameSource>, filler: &mut Filler, mut needs_length: bool) -> Outcome {
        while !self.link.context.is_abandoned() {
            if let Some(remaining) = cut.remaining() {
                filler.expect(remaining);
            }
            let at = filler.output_frames(filler.written());
            let frames = cut.next()?;
            if frames.is_empty() {
                break;
            }
            filler.write(frames);
            if let Some(title) = cut.source.take_new_title() {
                self.link.send(Decoded::Titled { at, title: Arc::new(title) });
            }
            self.report_damage(&mut *cut.source);
            if needs_length && filler.is_handed_over() {
                needs_length = false;
                self.measure_length_apart(cut.source.facts().stamp);
            }
        }
        Ok(())
    }

    /// Reading through a long file could starve the ring, so another thread does it.
    fn measure_length_apart(self, stamp: Option<Stamp>) {
        let entry = self.entry.clone();
        let link = self.link.clone();
        let _ = spawn("measure", move || {
            entry.examine_if_local(link.pacing.rate, &link.context);
            // The file that is playing may have been replaced since it was opened.
            if let Some(details) = entry.details()
                && details.facts.stamp == stamp
            {
                link.send(Decoded::Measured(details));
            }
        });
    }

    /// Returns whether there was any.
    fn report_damage(self, source: &mut dyn FrameSource) -> bool {
        let Some(damage) = source.take_damage() else { return false };
        self.link.send(Decoded::Damaged(Failure::new(damage)));
        true
    }
}

/// Whether a source that has ended after `length` frames has more to it. A local file may state only the
/// length that it has so far, so there damage at the end is enough.
fn is_cut_short(stated: &Details, length: Option<u64>, ends_in_damage: bool) -> bool {
    let second = u64::from(stated.facts.rate);
    let is_short = length.zip(stated.length).map(|(found, stated)| found.saturating_add(second) < stated);
    if ends_in_damage {
        stated.facts.stamp.is_some() || is_short != Some(false)
    } else {
        !stated.facts.estimated && is_short == Some(true)
    }
}
