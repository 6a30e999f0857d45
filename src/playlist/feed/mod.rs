//! Podcasts: RSS and Atom feeds, whose rows are episodes, and OPML, whose rows are feeds.

mod dates;
mod identity;
mod item;
mod opml;

use url::Url;

use super::{ParsedRows, Row, decode_lossily};
use crate::base::xml::{Document, Node};
use crate::base::{Failure, Outcome};
use crate::decode::Tag;
use crate::source::{Encoding, Location};
use crate::track::{Episode, Label};
use item::FeedItem;

/// What the text of a feed does not say about it.
#[derive(Clone, Copy)]
pub(super) struct FeedContext<'a> {
    /// The feed, as it was named.
    pub location: &'a Location,
    /// Where its redirects ended. A file has none.
    pub base: Option<&'a Url>,
    pub limit: Option<u32>,
}

impl FeedContext<'_> {
    /// For a playlist that is only in memory.
    #[cfg(any(test, feature = "fuzzing"))]
    pub const NONE: FeedContext<'static> =
        FeedContext { location: &Location::Stdin, base: None, limit: None };

    /// Feeds are written by strangers, so even one that has been saved as a file may name only the network.
    fn locate(self, target: &str) -> Outcome<Location> {
        let url = match Url::options().base_url(self.base).parse(target) {
            Ok(url) if url.scheme() != "file" && url.scheme().len() > 1 => url,
            Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => {
                return Err(Failure::new("a feed or an OPML file may not name a local file"));
            }
            Err(error) => return Err(Failure::new(format!("not a valid URL: {error}"))),
        };
        Location::remote(url)
    }

    /// Adds a row for `target`, or else a fault that names it.
    fn add_row(self, rows: &mut ParsedRows, target: &str, label: Label, line: usize) -> Outcome {
        match self.locate(target) {
            Ok(location) => rows.push(&location.to_url(), label, line),
            Err(failure) => rows.fault(line, failure.about(super::shortened(target)).message),
        }
    }
}

/// Every row is an absolute URL. Bytes that are not text cost only the letters that they stood for, as
/// a listener cannot mend a feed.
pub(super) fn parse(bytes: &[u8], encoding: Option<Encoding>, context: FeedContext) -> Outcome<ParsedRows> {
    let (text, fault) = decode_lossily(bytes, encoding);
    let document = Document::parse(&text)?;
    let root = document.root();
    let mut rows = if root.is("opml") { opml::feeds(root, context)? } else { episodes(root, context)? };
    if !root.is_closed() {
        let last = root.descendants().last().unwrap_or(root);
        rows.fault(last.line(), "it is cut short, or is not valid XML from here on")?;
    }
    if let Some(fault) = fault
        && let Some(line) = rows.rows.iter().find(|row| is_garbled(row)).map(|row| row.line)
    {
        rows.fault(line, fault.message)?;
    }
    Ok(rows)
}

fn is_garbled(row: &Row) -> bool {
    let mut tags = row.label.iter().flat_map(|label| label.tags.iter());
    tags.any(|(_, text)| text.contains(char::REPLACEMENT_CHARACTER))
}

fn episodes(root: Node, context: FeedContext) -> Outcome<ParsedRows> {
    let channel = if root.is("feed") {
        Some(root)
    } else {
        root.children().find(|node| node.has_local_name("channel"))
    };
    let channel = channel.ok_or(Failure::new("it is not an RSS or Atom feed"))?;
    let show = Show::read(root, channel, context);
    let mut rows = ParsedRows::default();
    let mut items = Vec::new();
    // In RSS 1.0 the items stand beside the channel.
    for node in root.descendants().filter(|node| node.is("item") || node.is("entry")) {
        if node.is_closed() {
            if let Some(item) = FeedItem::read(node) {
                items.push(item);
            }
            rows.check_room(items.len())?;
        } else if root.is_closed() {
            rows.fault(node.line(), "the item has no end tag")?;
        }
    }
    if items.is_empty() && root.is_closed() {
        return Err(Failure::new("the feed has no episodes: none of its items has an enclosure"));
    }
    identity::drop_repeats(&mut items);
    sort(&mut items, show.is_serial);
    let guids = identity::guids(&items, item::link_of(channel).as_deref());
    let count = context.limit.map_or(usize::MAX, |limit| limit as usize);
    for (item, guid) in items.iter().zip(guids).take(count) {
        let target = show.within_bases(item.node, item.enclosure.clone());
        context.add_row(&mut rows, &target, show.label(item, guid), item.node.line())?;
    }
    Ok(rows)
}

/// An item with no date stays beside the one before it. Numbers decide between equal dates, and then
/// the feed's own order.
fn sort(items: &mut [FeedItem], is_serial: bool) {
    let mut time = items.iter().find_map(|item| item.date).map_or(0, |date| date.unix_seconds);
    let direction = if is_serial { 1 } else { -1 };
    for item in items.iter_mut() {
        time = item.date.map_or(time, |date| date.unix_seconds);
        let [season, number] = [item.season, item.number].map(|number| i64::from(number.unwrap_or(0)));
        item.rank = [time, season, number].map(|part| part * direction);
    }
    items.sort_by_key(|item| item.rank);
}

/// What the episodes of a feed share.
struct Show<'a> {
    context: FeedContext<'a>,
    /// The channel and the root, or the root alone, if they have an `xml:base`.
    bases: Vec<Node<'a>>,
    title: Option<String>,
    author: Option<String>,
    cover: Option<String>,
    is_serial: bool,
}

impl<'a> Show<'a> {
    fn read(root: Node<'a>, channel: Node<'a>, context: FeedContext<'a>) -> Self {
        let mut bases = if root.is("feed") { vec![root] } else { vec![channel, root] };
        bases.retain(|node| node.attribute("xml:base").is_some());
        Self {
            context,
            bases,
            title: item::title_of(channel),
            author: item::author_of(channel),
            cover: item::cover_of(channel),
            is_serial: channel.text_of("itunes:type").is_some_and(|kind| kind.eq_ignore_ascii_case("serial")),
        }
    }

    fn within_bases(&self, item: Node, target: String) -> String {
        self.bases.iter().fold(item.within_base(target), |target, node| node.within_base(target))
    }

    /// A cover or a file of chapters that is not on the network is passed over.
    fn label(&self, item: &FeedItem, guid: String) -> Label {
        let node = item.node;
        let locate = |target: String| self.context.locate(&self.within_bases(node, target)).ok();
        let episode = Episode {
            feed: self.context.location.clone(),
            guid,
            cover: item::cover_of(node).and_then(locate).or_else(|| locate(self.cover.clone()?)),
            chapters: item.chapters(),
            chapters_file: item.chapters_file().and_then(locate),
        };
        let mut label =
            Label { duration: item.duration(), episode: Some(Box::new(episode)), ..Label::default() };
        let texts = [
            (Tag::Title, item::title_of(node)),
            (Tag::Artist, item::author_of(node).or_else(|| self.author.clone())),
            (Tag::Album, self.title.clone()),
            (Tag::Date, item.date.map(|date| date.day.to_string())),
            (Tag::Disc, item.season.map(|season| season.to_string())),
            (Tag::Track, item.number.map(|number| number.to_string())),
        ];
        for (tag, text) in texts {
            label.tags.set(tag, &text.unwrap_or_default());
        }
        label
    }
}
