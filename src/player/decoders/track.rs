//! What the thread of one play does: it opens the source, and decodes it into the ring.

use std::sync::Arc;
use std::time::Duration;

use super::filler::{Filler, News, PlayerLink};
use super::station;
use crate::base::{Failure, Outcome, spawn};
use crate::decode::{ReplayGain, Tags};
use crate::player::feed::Timing;
use crate::player::jingle::Jingle;
use crate::player::music::{Decoded, Opening, Outset};
use crate::player::saved::Bookmarks;
use crate::playlist::expand_opened;
use crate::source::{Location, Watch};
use crate::track::loudness::Measurement;
use crate::track::{Cut, Details, Entry, Measured, Opened};

/// How long a live player lets a track wait for its loudness.
const LONGEST_MEASUREMENT: Duration = Duration::from_secs(1);

pub(super) fn feed_jingle(link: &PlayerLink, Jingle { frames, .. }: &Jingle) {
    let mut filler = Filler::new(link, link.pacing.rate, Opening::default());
    filler.expect(Some(frames.len() as u64));
    match link.pacing.timing {
        Timing::Dry => filler.pretend(Some(frames.len() as u64)),
        _ => filler.write(frames),
    }
    filler.finish();
}

pub(super) fn feed(link: &PlayerLink, entry: &Arc<Entry>, outset: Outset, bookmarks: &Bookmarks) -> Outcome {
    let (Outset { offset, may_resume, measures }, timing) = (outset, link.pacing.timing);
    // A dry run of a day may come to the same short track thousands of times.
    if let Some(details) =
        entry.details().filter(|it| timing == Timing::Dry && !it.facts.estimated && it.length > Some(0))
        && offset.is_zero()
        && !entry.options.track.resume
    {
        let (length, rate) = (details.length, details.facts.rate);
        let mut filler = Filler::new(link, rate, Opening { details: Some(details), ..Opening::default() });
        filler.pretend(length);
        filler.finish();
        return Ok(());
    }
    let standby = entry.options.standby.as_ref().filter(|_| matches!(entry.location, Location::Url(_)));
    let (opened, watch) = match standby {
        None => (entry.open_for(offset, &link.watch)?, link.watch.clone()),
        Some(standby) => match station::relay(link, entry, standby)? {
            Some(no_stream) => no_stream,
            None => return Ok(()),
        },
    };
    let mut cut = match opened {
        Opened::Audio(decoder) => Cut::new(decoder, entry, link.pacing.rate)?,
        Opened::List(input, format) => {
            link.send_with(News::Playlist(expand_opened(entry, *input, format)?), None);
            return Ok(());
        }
    };
    if timing.is_exact() {
        cut.measure();
    }
    let details = entry.remember(cut.details());
    let bookmark = may_resume.then(|| bookmarks.find(entry, &details, link.pacing.rate)).transpose();
    let resumed_at =
        bookmark.map_err(|failure| link.send(Decoded::Damaged(failure))).ok().flatten().flatten();
    let (offset, rate) = (resumed_at.unwrap_or(offset), details.facts.rate);
    let measured = measures.then(|| loudness(link, entry, &details)).flatten();
    cut.begin(offset.source_frames(rate, link.pacing.rate))?;

    let is_pipe = entry.location.is_pipe();
    let opening = Opening { details: Some(details.clone()), length: None, is_pipe, resumed_at, measured };
    let mut filler = Filler::new(link, rate, opening);
    let mut outcome = Ok(());
    match timing == Timing::Dry && (details.endless || cut.remaining().is_some()) {
        true => filler.pretend(cut.remaining()),
        false => {
            outcome = decode(link, &mut cut, &mut filler, &watch, details.facts.estimated.then_some(entry))
        }
    }
    if filler.written() == 0 && (offset.is_zero() || outcome.is_err()) {
        let damage = cut.decoder.take_damage().map(|damage| format!(": {damage}")).unwrap_or_default();
        return outcome.and(Err(Failure::new(format!("{}{damage}", Failure::no_audio()))));
    }
    filler.hand_over();
    // Both are sent before the end mark is set, so the player has them when the track ends.
    report_damage(link, &mut cut);
    outcome.unwrap_or_else(|failure| link.send(Decoded::Failed(failure)));
    drop(cut);
    filler.finish();
    Ok(())
}

/// `None` if its tags say, or it cannot be known in time.
fn loudness(
    link: &PlayerLink,
    entry: &Arc<Entry>,
    Details { facts, can_seek, .. }: &Details,
) -> Option<Measured> {
    let timing = link.pacing.timing;
    if !can_seek || facts.live || timing == Timing::Dry || facts.tags.replay_gain(ReplayGain::Auto).is_known()
    {
        return None;
    }
    let most = (!timing.is_exact()).then_some(LONGEST_MEASUREMENT);
    while entry.loudness(facts.stamp).is_none()
        && Measurement::start(entry).wait(most, &link.watch)
        && most.is_none()
    {}
    entry.loudness(facts.stamp)
}

fn decode(
    link: &PlayerLink,
    cut: &mut Cut,
    filler: &mut Filler,
    watch: &Watch,
    mut unmeasured: Option<&Arc<Entry>>,
) -> Outcome {
    while !watch.is_abandoned() {
        filler.expect(cut.remaining());
        let at = filler.output_frames(filler.written());
        match cut.next()? {
            [] => break,
            frames => filler.write(frames),
        }
        if let Some(tags) = watch.take_title().map(Tags::titled).or_else(|| cut.decoder.take_new_tags()) {
            link.send(Decoded::Titled { at, tags: Arc::new(tags) });
        }
        report_damage(link, cut);
        // Reading through a long file could starve the ring, so another thread does it.
        if let Some(entry) = unmeasured.take_if(|_| filler.is_handed_over() && !link.pacing.timing.is_exact())
        {
            let (entry, link, stamp) = (entry.clone(), link.clone(), cut.decoder.facts.stamp);
            let _ = spawn("measure", move || {
                entry.examine_if_local(link.pacing.rate, &link.watch);
                // The file that is playing may have been replaced since it was opened.
                let measured = entry.details().filter(|details| details.facts.stamp == stamp);
                measured.into_iter().for_each(|details| link.send(Decoded::Measured(details)));
            });
        }
    }
    Ok(())
}

fn report_damage(link: &PlayerLink, cut: &mut Cut) {
    if let Some(damage) = cut.decoder.take_damage() {
        link.send(Decoded::Damaged(Failure::new(damage)));
    }
}
