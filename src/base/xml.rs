//! XML as people and podcast hosts write it, for XSPF, feeds, OPML and OverDrive's markers.
//!
//! Strict parsers refuse many real feeds, and so do the crates for feeds that are built on them. Here
//! quick-xml reads each tag, and the rest is forgiven: HTML's entities, a bare `&` or `<`, a prefix that
//! nothing declares, names in any letter case, and tags that are not closed.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use html_escape::decode_html_entities;
use quick_xml::Reader;
use quick_xml::events::Event;
use quick_xml::events::attributes::Attributes;

use crate::base::text::numbered_lines;
use crate::base::{Failure, Outcome};

/// An element that lies deeper is taken for empty, which bounds the search for what an end tag closes.
const MAX_DEPTH: usize = 64;
/// The prefix that each namespace usually has, by a part of its address in lower case.
const USUAL_PREFIXES: [(&str, &str); 5] = [
    ("itunes.com/dtds", "itunes"),
    ("yahoo.com/mrss", "media"),
    ("w3.org/2005/atom", "atom"),
    ("purl.org/dc/elements", "dc"),
    ("xspf.org", ""),
];

pub struct Document<'a> {
    text: &'a str,
    /// In the order of their start tags, so those within an element come right after it.
    elements: Vec<Element>,
    /// The usual prefix for each one that the document declares.
    prefixes: HashMap<&'a str, &'static str>,
}

/// Its ranges are of the text, which the limit on a playlist keeps within 32 bits.
struct Element {
    /// The name and the attributes.
    tag: Range<u32>,
    name_length: u32,
    content: Range<u32>,
    line: u32,
    /// The place of the first element that is not within it.
    next: u32,
    is_closed: bool,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document<'a>,
    place: usize,
}

/// Each tag, comment and CDATA section, with where it lies. It ends at one that is cut short.
fn markup(text: &str) -> impl Iterator<Item = (Range<usize>, Event<'_>)> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let opens =
            |&at: &usize| text[at + 1..].starts_with(|c: char| c.is_alphabetic() || "_/!?".contains(c));
        let start = memchr::memchr_iter(b'<', &text.as_bytes()[from..]).map(|at| from + at).find(opens)?;
        let mut reader = Reader::from_str(&text[start..]);
        reader.config_mut().allow_unmatched_ends = true;
        let event = reader.read_event().ok()?;
        from = start + reader.buffer_position() as usize;
        Some((start..from, event))
    })
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Outcome<Self> {
        let mut document = Self { text, elements: Vec::new(), prefixes: HashMap::new() };
        let mut open = Vec::new();
        let mut line = 1;
        let mut counted = 0;
        for (span, event) in markup(text) {
            match &event {
                Event::Start(tag) | Event::Empty(tag) => {
                    line += numbered_lines(&text[counted..=span.start]).count() - 1;
                    counted = span.start;
                    let place = document.elements.len();
                    let is_closed = matches!(event, Event::Empty(_));
                    let start = span.start as u32 + 1;
                    document.elements.push(Element {
                        tag: start..start + tag.len() as u32,
                        name_length: tag.name().0.len() as u32,
                        content: span.end as u32..span.end as u32,
                        line: line as u32,
                        next: place as u32 + 1,
                        is_closed,
                    });
                    document.note_prefixes(place);
                    if !is_closed && open.len() < MAX_DEPTH {
                        open.push(place);
                    }
                }
                Event::End(tag) => {
                    let is_its_start = |&place: &usize| document.name(place).eq_ignore_ascii_case(tag);
                    // Those that are still open within it stay empty, as HTML's `<br>` is.
                    if let Some(depth) = open.iter().rposition(is_its_start) {
                        document.end(open[depth], span.start).is_closed = true;
                        open.truncate(depth);
                    }
                }
                _ => {}
            }
        }
        for place in open {
            document.end(place, text.len());
        }
        if document.elements.is_empty() { Err(Failure::new("it is not valid XML")) } else { Ok(document) }
    }

    fn end(&mut self, place: usize, at: usize) -> &mut Element {
        let next = self.elements.len() as u32;
        let element = &mut self.elements[place];
        element.content.end = at as u32;
        element.next = next;
        element
    }

    fn note_prefixes(&mut self, place: usize) {
        if !self.part(&self.elements[place].tag).contains("xmlns:") {
            return;
        }
        for (name, address) in self.attributes(place) {
            let address = address.to_ascii_lowercase();
            if let Some(prefix) = name.strip_prefix("xmlns:")
                && let Some(&(_, usual)) = USUAL_PREFIXES.iter().find(|(mark, _)| address.contains(mark))
            {
                self.prefixes.insert(prefix, usual);
            }
        }
    }

    fn part(&self, range: &Range<u32>) -> &'a str {
        &self.text[range.start as usize..range.end as usize]
    }

    fn name(&self, place: usize) -> &'a str {
        let element = &self.elements[place];
        &self.part(&element.tag)[..element.name_length as usize]
    }

    /// The names, and the values as they are written.
    fn attributes(&self, place: usize) -> impl Iterator<Item = (&'a str, Cow<'a, str>)> + use<'a> {
        let element = &self.elements[place];
        let mut attributes = Attributes::html(self.part(&element.tag), element.name_length as usize);
        attributes.with_checks(false);
        attributes.flatten().map(|attribute| (attribute.key.0, attribute.value))
    }

    pub fn root(&self) -> Node<'_> {
        Node { document: self, place: 0 }
    }
}

/// The prefix, which may be empty, and the local name.
fn split_name(name: &str) -> (&str, &str) {
    name.split_once(':').unwrap_or(("", name))
}

impl<'a> Node<'a> {
    fn element(self) -> &'a Element {
        &self.document.elements[self.place]
    }

    pub fn line(self) -> usize {
        self.element().line as usize
    }

    /// Whether it has its end tag, which the last elements of a file that is cut short lack.
    pub fn is_closed(self) -> bool {
        self.element().is_closed
    }

    /// `name` has the prefix that is usual for its namespace, or none for the namespace of the root.
    pub fn is(self, name: &str) -> bool {
        let (wanted, local) = split_name(name);
        if !self.has_local_name(local) {
            return false;
        }
        let (prefix, _) = split_name(self.document.name(self.place));
        let (of_root, _) = split_name(self.document.name(0));
        let usual = self.document.prefixes.get(prefix).copied().unwrap_or(prefix);
        usual.eq_ignore_ascii_case(wanted) || (wanted.is_empty() && prefix == of_root)
    }

    /// Whether it has this name in any namespace.
    pub fn has_local_name(self, name: &str) -> bool {
        split_name(self.document.name(self.place)).1.eq_ignore_ascii_case(name)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let at = move |place| {
            if place < self.element().next as usize { Some(Self { place, ..self }) } else { None }
        };
        std::iter::successors(at(self.place + 1), move |child| at(child.element().next as usize))
    }

    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.place + 1..self.element().next as usize).map(move |place| Self { place, ..self })
    }

    pub fn child(self, name: &str) -> Option<Self> {
        self.children().find(|child| child.is(name))
    }

    /// An empty one counts as missing.
    pub fn attribute(self, name: &str) -> Option<String> {
        let (_, value) =
            self.document.attributes(self.place).find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        unless_empty(&decode_html_entities(&value))
    }

    /// All the text within it, without any tags, unless that is empty.
    pub fn text(self) -> Option<String> {
        let content = self.document.part(&self.element().content);
        let mut text = String::new();
        let mut from = 0;
        for (span, event) in markup(content) {
            text.push_str(&decode_html_entities(&content[from..span.start]));
            if let Event::CData(data) = event {
                text.push_str(&data);
            }
            from = span.end;
        }
        text.push_str(&decode_html_entities(&content[from..]));
        unless_empty(&text)
    }

    /// The text of the first child of that name that has any.
    pub fn text_of(self, name: &str) -> Option<String> {
        self.children().filter(|child| child.is(name)).find_map(Self::text)
    }

    /// What `target` means within this element, by its `xml:base`. A relative base leaves the target
    /// relative, to the next base out or to the document.
    pub fn within_base(self, target: String) -> String {
        let Some(base) = self.attribute("xml:base") else { return target };
        if url::Url::parse(&target).is_ok() {
            return target;
        }
        match url::Url::parse(&base) {
            Ok(base) => base.join(&target).map_or(target, String::from),
            Err(_) if target.starts_with('/') => target,
            Err(_) => base[..base.rfind('/').map_or(0, |slash| slash + 1)].to_owned() + &target,
        }
    }
}

fn unless_empty(text: &str) -> Option<String> {
    let text = text.trim();
    if text.is_empty() { None } else { Some(text.into()) }
}

/// What `<?xml … encoding="…"?>` says, where that is not just the default.
pub fn declared_encoding(bytes: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    let declaration = bytes.trim_ascii_start().strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    let label = str::from_utf8(declaration).ok()?.split_once("encoding")?.1.split(['"', '\'']).nth(1)?;
    // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())
        .filter(|encoding| encoding.output_encoding() != encoding_rs::UTF_8)
}
