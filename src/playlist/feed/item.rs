//! An RSS item or an Atom entry, and the elements that it has in common with its show.

use html_escape::decode_html_entities;

use super::dates::{PublicationDate, seconds_in};
use crate::base::limits;
use crate::base::xml::Node;
use crate::playlist::folder::OTHER_EXTENSIONS;
use crate::source::{AUDIO_EXTENSIONS, lowercase_extension};
use crate::track::EpisodeChapter;

/// The better ones first.
const DATES: [&str; 6] = ["pubDate", "published", "dc:date", "atom:published", "updated", "atom:updated"];

/// What it takes to order the items and tell them apart. The rest is read only for those that are kept.
pub(super) struct FeedItem<'a> {
    pub node: Node<'a>,
    /// The URL of its sound, as it is written.
    pub enclosure: String,
    pub guid: Option<String>,
    pub link: Option<String>,
    pub date: Option<PublicationDate>,
    pub season: Option<u32>,
    pub number: Option<u32>,
    /// Items play in the order of this.
    pub rank: [i64; 3],
}

/// What an enclosure holds, the best first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum EnclosureKind {
    Audio,
    Unknown,
    Video,
}

impl<'a> FeedItem<'a> {
    /// `None` if it has nothing to play, as an announcement has not.
    pub fn read(node: Node<'a>) -> Option<Self> {
        let (_, enclosure) =
            node.descendants().filter_map(enclosure).min_by(|one, other| one.0.cmp(&other.0))?;
        let number = |name| node.text_of(name)?.parse().ok();
        Some(Self {
            node,
            enclosure,
            guid: node.text_of("guid").or_else(|| node.text_of("id")),
            link: link_of(node),
            date: DATES.into_iter().find_map(|name| PublicationDate::parse(&node.text_of(name)?)),
            season: number("itunes:season"),
            number: number("itunes:episode"),
            rank: [0; 3],
        })
    }

    pub fn duration(&self) -> Option<f64> {
        let of_media = || {
            let mut contents = self.node.descendants().filter(|node| node.is("media:content"));
            contents.find_map(|content| content.attribute("duration"))
        };
        let text = self.node.text_of("itunes:duration").or_else(of_media)?;
        seconds_in(&text).filter(|&seconds| seconds > 0.0)
    }

    /// Podlove's `psc:chapters` and the `podcast:chapters` that names a file differ only in their prefix.
    fn chapter_lists(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.node.children().filter(|node| node.has_local_name("chapters"))
    }

    /// One more than the limit is kept, which shows that the episode is past it.
    pub fn chapters(&self) -> Vec<EpisodeChapter> {
        let chapter = |node: Node| {
            Some(EpisodeChapter {
                start: seconds_in(&node.attribute("start")?)?,
                title: node.attribute("title"),
            })
        };
        self.chapter_lists().flat_map(Node::children).filter_map(chapter).take(limits::CHAPTERS + 1).collect()
    }

    pub fn chapters_file(&self) -> Option<String> {
        self.chapter_lists().find_map(|list| list.attribute("url"))
    }
}

/// `None` unless the element names something that may have sound.
fn enclosure(node: Node) -> Option<(EnclosureKind, String)> {
    let url = if node.is("enclosure") || node.is("media:content") {
        node.attribute("url")?
    } else if node.has_local_name("link") && node.attribute("rel")?.eq_ignore_ascii_case("enclosure") {
        node.attribute("href")?
    } else {
        return None;
    };
    let extension = extension_of(&url);
    let stated = node.attribute("type").or_else(|| node.attribute("medium")).unwrap_or_default();
    let stated = stated.to_ascii_lowercase();
    let is_stated = |marks: &[&str]| marks.iter().any(|mark| stated.starts_with(mark));
    let medium = if AUDIO_EXTENSIONS.contains(&&*extension) || is_stated(&["audio"]) {
        EnclosureKind::Audio
    } else if is_stated(&["video"]) {
        EnclosureKind::Video
    } else if OTHER_EXTENSIONS.contains(&&*extension) || is_stated(&["image", "text", "application/pdf"]) {
        return None;
    } else {
        EnclosureKind::Unknown
    };
    Some((medium, node.within_base(url)))
}

pub(super) fn extension_of(url: &str) -> String {
    lowercase_extension(url.split(['?', '#']).next().unwrap_or_default().as_ref())
}

/// The address of its web page.
pub(super) fn link_of(node: Node) -> Option<String> {
    let is_page = |link: &Node| link.is("link") && link.attribute("rel").is_none_or(|rel| rel == "alternate");
    node.children().filter(is_page).find_map(|link| link.attribute("href").or_else(|| link.text()))
}

pub(super) fn title_of(node: Node) -> Option<String> {
    node.text_of("title").or_else(|| node.text_of("itunes:title")).map(as_name)
}

/// RSS's own `<author>` is an address for mail, and so is not used.
pub(super) fn author_of(node: Node) -> Option<String> {
    node.text_of("itunes:author").or_else(|| node.child("author")?.text_of("name")).map(as_name)
}

/// Hosts treat names as HTML, so they have entities even in CDATA, and white space that means nothing.
fn as_name(text: String) -> String {
    Vec::from_iter(decode_html_entities(&text).split_whitespace()).join(" ")
}

pub(super) fn cover_of(node: Node) -> Option<String> {
    let of_itunes =
        node.child("itunes:image").and_then(|image| image.attribute("href").or_else(|| image.text()));
    of_itunes
        .or_else(|| node.child("media:thumbnail")?.attribute("url"))
        .or_else(|| node.child("media:group")?.child("media:thumbnail")?.attribute("url"))
        .or_else(|| node.child("image")?.text_of("url"))
        .or_else(|| node.text_of("logo"))
        .or_else(|| node.text_of("icon"))
}
