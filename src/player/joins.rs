//! `--crossfade auto`: what the queue and a fallback share in fitting each join to its two tracks.
//!
//! A track is measured while it plays, which gives its outro. The next is opened shortly before that, and
//! its decoder decides whether the join is fitted. If so, it opens past its silence, and the mixer is told
//! where to start it. So a join belongs to the later play, and an edit that withdraws that play undoes it.
//!
//! The rings need no more room for this. An exact mixer stops at the earliest frame that a join could have,
//! until it knows what follows.

use std::sync::Arc;
use std::time::Duration;

use crate::audio::{Time, rescale};
use crate::mixer::{Join, PlayId};
use crate::source::ReadContext;
use crate::track::loudness::Measurement;
use crate::track::{AlbumPlace, Details, Entry, Outline, Outro, Overlap, safe_from_joins};

/// How far the measuring of a play's track has come.
#[derive(Clone, Copy, Default)]
pub enum Outlining {
    #[default]
    Unasked,
    Pending,
    /// A track that is silent, or could not be measured, has none.
    Known(Option<Outline>),
}

impl Outlining {
    /// Returns whether the caller is to have the track measured now.
    pub fn begin(&mut self, details: &Details) -> bool {
        let begins = matches!(self, Self::Unasked) && can_be_measured(details);
        if begins {
            *self = Self::Pending;
        }
        begins
    }

    pub fn is_pending(self) -> bool {
        matches!(self, Self::Pending)
    }

    pub fn outro(self) -> Option<Outro> {
        if let Self::Known(outline) = self { outline?.outro } else { None }
    }

    /// The position up to which the track can play before what follows has to be known.
    pub fn safe_until(self, details: &Details, rate: u32) -> Option<u64> {
        if self.is_pending() {
            return Some(safe_from_joins(rescale(details.length?, details.facts.rate, rate)));
        }
        Some(self.outro()?.earliest_join)
    }
}

/// Radio and a pipe cannot be read twice.
fn can_be_measured(details: &Details) -> bool {
    details.can_seek && !details.facts.live
}

/// Measures a track, unless that has been done. With no `timeout` it waits for as long as that takes.
pub fn outline(
    entry: &Arc<Entry>,
    details: &Details,
    rate: u32,
    timeout: Option<Duration>,
    context: &ReadContext,
) -> Option<Outline> {
    if !can_be_measured(details) {
        return None;
    }
    let measured = Measurement::wait_for(entry, details.facts.stamp, timeout, context)?;
    Outline::of(entry, details, measured, rate)
}

/// The play of a track that another is to be fitted to.
#[derive(Clone, Copy)]
pub struct Predecessor {
    pub play: PlayId,
    /// The position at which that play began.
    pub offset: u64,
    pub outro: Outro,
    pub album: AlbumPlace,
}

impl Predecessor {
    fn join(&self, overlap: Overlap) -> Join {
        let played = |position: u64| position.saturating_sub(self.offset);
        Join {
            after: self.play,
            start: played(overlap.start),
            fade: played(overlap.fade),
            end: played(overlap.end),
        }
    }
}

/// Asks a play's decoder to fit the start of its sound to what comes before.
#[derive(Clone, Copy)]
pub struct Fit {
    /// It is `None` after a jingle, which nothing overlaps.
    pub after: Option<Predecessor>,
    /// How long a live player lets the measurement take.
    pub timeout: Duration,
}

/// What came of a [`Fit`]. The default is a join as with no crossfade.
#[derive(Clone, Copy, Default)]
pub struct Fitted {
    pub outline: Option<Outline>,
    pub join: Option<Join>,
}

impl Fitted {
    /// Where the track starts, if it begins with silence.
    pub fn skips_to(&self) -> Option<Time> {
        let start = self.outline?.start;
        if start > 0 { Some(Time::Frames(start)) } else { None }
    }
}

impl Fit {
    pub fn for_jingle(self) -> Fitted {
        let join = self.after.and_then(|after| Some(after.join(after.outro.before_jingle()?)));
        Fitted { outline: None, join }
    }

    /// An exact player waits for the measurement however long it takes.
    pub fn for_track(
        self,
        entry: &Arc<Entry>,
        details: &Details,
        rate: u32,
        is_exact: bool,
        context: &ReadContext,
    ) -> Fitted {
        if self.after.is_some_and(|after| entry.album_of(details).follows(after.album)) {
            return Fitted::default();
        }
        let timeout = if is_exact { None } else { Some(self.timeout) };
        let outline = outline(entry, details, rate, timeout, context);
        let join = self.after.and_then(|after| Some(after.join(after.outro.under(&outline?, rate)?)));
        Fitted { outline, join }
    }
}
