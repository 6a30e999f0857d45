//! Tells which entries of a list are feeds, and fetches those side by side, so that a slow host holds up
//! none of the others.
//!
//! Under `--resume`, a feed that stands alone is fetched early too, so that the command can say that
//! nothing is new.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use super::heard;
use super::list::ParsedList;
use crate::base::{Outcome, spawn};
use crate::source::{AUDIO_EXTENSIONS, Content, Input, ListFormat, Location, ReadContext, page, sniff};
use crate::track::{Entry, lasting_url};

/// Once no feed has come for this long, those that are missing are left for their turn.
const QUIET_TIMEOUT: Duration = Duration::from_secs(1);
/// Any more are left for their turn too. This bounds the threads and the sockets.
pub(super) const MAX_FETCHED: usize = 200;
const CONNECTIONS_TO_A_HOST: usize = 4;

pub(super) enum FetchedFeed {
    Feed(Outcome<ParsedList>),
    /// It is audio, a web page or some other list.
    Other,
    Late,
}

/// Whether `--limit` may come to mean something to it.
pub(super) fn may_hold_episodes(location: &Location) -> bool {
    !AUDIO_EXTENSIONS.contains(&&*location.extension())
}

/// Whether a row of a list in this format is worth fetching before its turn. A list of stations is not.
pub(super) fn is_likely_a_feed(entry: &Entry, list: ListFormat) -> bool {
    if !matches!(entry.location, Location::Url(_))
        || entry.episode().is_some()
        || entry.options.standby.is_some()
    {
        return false;
    }
    is_named_as_a_feed(entry, list) || (entry.options.limit.is_some() && may_hold_episodes(&entry.location))
}

fn is_named_as_a_feed(entry: &Entry, list: ListFormat) -> bool {
    list == ListFormat::Opml || matches!(&*entry.location.extension(), "rss" | "atom" | "xml")
}

/// The first feed among the `old` entries of a list that is not among the `new`. This asks no server, so
/// a feed is known by its name, or by an episode that is among the new entries or has been heard.
pub(super) fn first_missing(old: impl Iterator<Item = Entry>, new: &[Arc<Entry>]) -> Option<Location> {
    let kept: HashSet<_> = new.iter().map(|entry| &entry.location).collect();
    let mut missing = old
        .filter(|entry| entry.episode().is_none() && may_hold_episodes(&entry.location))
        .filter(|entry| !kept.contains(&entry.location))
        .peekable();
    missing.peek()?;
    let queued: HashSet<_> = new.iter().filter_map(|entry| Some(&entry.episode()?.feed)).collect();
    let mut known: HashSet<_> = queued.into_iter().map(lasting_url).collect();
    known.extend(heard::read().unwrap_or_default().into_keys());
    let is_feed = |entry: &Entry| {
        is_likely_a_feed(entry, ListFormat::M3u) || known.contains(&lasting_url(&entry.location))
    };
    missing.find(is_feed).map(|entry| entry.location.clone())
}

/// Gives what became of each, in their order.
pub(super) fn fetch_all(feeds: &[Arc<Entry>], list: ListFormat) -> Vec<FetchedFeed> {
    if feeds.is_empty() {
        return Vec::new();
    }
    let contexts = Vec::from_iter(feeds.iter().map(|_| Arc::<ReadContext>::default()));
    let mut queues = HashMap::new();
    for (place, (feed, context)) in feeds.iter().zip(&contexts).enumerate() {
        let host = feed.location.parsed_url().map(|url| url.origin());
        let (jobs, _) = queues.entry(host).or_insert_with(crossbeam_channel::unbounded);
        let _ = jobs.send((place, feed.clone(), context.clone()));
    }
    let (sender, arrivals) = crossbeam_channel::unbounded();
    for (_, jobs) in queues.into_values() {
        for _ in 0..jobs.len().min(CONNECTIONS_TO_A_HOST) {
            let jobs = jobs.clone();
            let sender = sender.clone();
            // With no thread, its feeds are late.
            let _ = spawn("feed", move || {
                for (place, feed, context) in jobs.try_iter() {
                    let _ = sender.send((place, fetch(&feed, list, &context)));
                }
            });
        }
    }
    drop(sender);
    let mut fetched = Vec::from_iter(feeds.iter().map(|_| FetchedFeed::Late));
    while let Ok((place, arrived)) = arrivals.recv_timeout(QUIET_TIMEOUT) {
        fetched[place] = arrived;
    }
    for context in &contexts {
        context.abandon();
    }
    fetched
}

fn fetch(feed: &Entry, list: ListFormat, context: &Arc<ReadContext>) -> FetchedFeed {
    let opened = Input::open(&feed.location, context)
        .and_then(|mut input| Ok((sniff(&mut input, &feed.location.extension())?, input)));
    match opened {
        Ok((Content::List(format @ ListFormat::Feed), input)) => {
            FetchedFeed::Feed(ParsedList::read(feed, input, format, feed.options.reading.encoding))
        }
        Ok(_) => FetchedFeed::Other,
        // A page in the place of a feed is its host's notice that the show is gone.
        Err(failure) if !is_named_as_a_feed(feed, list) && page::may_be_page(&feed.location, &failure) => {
            FetchedFeed::Other
        }
        Err(failure) => FetchedFeed::Feed(Err(failure)),
    }
}
