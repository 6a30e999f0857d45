//! XSPF: XML with a `<location>` in each `<track>`.

use roxmltree::{Document, NS_XML_URI, Node};
use url::Url;

use super::{Rows, stated_seconds};
use crate::base::text::numbered_lines;
use crate::base::{Failure, Outcome};
use crate::decode::Tag;
use crate::track::Label;

pub(super) fn parse(text: &str) -> Outcome<Rows> {
    // XML allows nothing before its declaration, but people leave empty lines there.
    let xml = text.trim_start();
    let document =
        Document::parse(xml).map_err(|error| Failure::new(format!("it is not valid XML: {error}")))?;
    let list = child(document.root_element(), "trackList").ok_or(Failure::new("it has no <trackList>"))?;
    let mut rows = Rows::default();
    // Lines are counted on from track to track, as the parser's own numbers each cost a pass over the text.
    let mut line = 1;
    let mut counted = 0;
    for track in list.children().filter(|node| is_named(node, "track")) {
        let location = child(track, "location");
        let start = text.len() - xml.len() + location.unwrap_or(track).range().start;
        line += numbered_lines(&text[counted..=start]).count() - 1;
        counted = start;
        match location.zip(text_of(track, "location")) {
            Some((location, target)) => {
                let target = location.ancestors().fold(target.to_owned(), within_base);
                rows.push(&target, label_of(track), line)?;
            }
            None => rows.fault(line, "the track has no <location>")?,
        }
    }
    Ok(rows)
}

fn label_of(track: Node) -> Label {
    let millis = text_of(track, "duration").and_then(stated_seconds);
    let mut label = Label { duration: millis.map(|millis| millis / 1000.0), ..Label::default() };
    for (tag, name) in [(Tag::Title, "title"), (Tag::Artist, "creator"), (Tag::Album, "album")] {
        if let Some(text) = text_of(track, name) {
            label.tags.set(tag, text);
        }
    }
    label
}

/// The text of a child, unless it is empty.
fn text_of<'a>(parent: Node<'a, '_>, name: &str) -> Option<&'a str> {
    let text = child(parent, name)?.text()?.trim();
    if text.is_empty() { None } else { Some(text) }
}

/// What `<?xml … encoding="…"?>` says, where that is not just the default.
pub(super) fn declared_encoding(bytes: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    let declaration = bytes.trim_ascii_start().strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    let label = str::from_utf8(declaration).ok()?.split_once("encoding")?.1.split(['"', '\'']).nth(1)?;
    // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())
        .filter(|encoding| encoding.output_encoding() != encoding_rs::UTF_8)
}

/// A relative base leaves the target relative, to the next base out or to the playlist.
fn within_base(target: String, node: Node) -> String {
    let Some(base) = node.attribute((NS_XML_URI, "base")) else { return target };
    if Url::parse(&target).is_ok() {
        return target;
    }
    match Url::parse(base) {
        Ok(base) => base.join(&target).map_or(target, String::from),
        Err(_) if target.starts_with('/') => target,
        Err(_) => base[..base.rfind('/').map_or(0, |slash| slash + 1)].to_owned() + &target,
    }
}

fn is_named(node: &Node, name: &str) -> bool {
    node.tag_name().name().eq_ignore_ascii_case(name)
}

fn child<'a, 'text>(parent: Node<'a, 'text>, name: &str) -> Option<Node<'a, 'text>> {
    parent.children().find(|node| is_named(node, name))
}
