//! XSPF: XML with a `<location>` in each `<track>`.

use roxmltree::{Document, Node};

use super::{Rows, non_empty, stated_seconds};
use crate::base::text::numbered_lines;
use crate::base::{Failure, Outcome};
use crate::track::Label;

pub(super) fn parse(text: &str) -> Outcome<Rows> {
    // XML allows nothing before its declaration, but people leave empty lines there.
    let xml = text.trim_start();
    let document =
        Document::parse(xml).map_err(|error| Failure::new(format!("it is not valid XML: {error}")))?;
    let list = child(document.root_element(), "trackList").ok_or(Failure::new("it has no <trackList>"))?;
    let mut rows = Rows::default();
    // Counted on from track to track: the parser's own line numbers each cost a pass over the text.
    let (mut line, mut counted) = (1, 0);
    for track in list.children().filter(|node| is_named(node, "track")) {
        let location = child(track, "location");
        let start = text.len() - xml.len() + location.unwrap_or(track).range().start;
        line += numbered_lines(&text[counted..=start]).count() - 1;
        counted = start;
        let field = |name| child(track, name)?.text().and_then(non_empty);
        let duration = field("duration").as_deref().and_then(stated_seconds).map(|millis| millis / 1000.0);
        let label = Label {
            title: field("title"),
            artist: field("creator"),
            album: field("album"),
            duration,
            ..Label::default()
        };
        match field("location") {
            Some(target) => rows.push(&target, label, line)?,
            None => rows.fault(line, "the track has no <location>")?,
        }
    }
    Ok(rows)
}

fn is_named(node: &Node, name: &str) -> bool {
    node.tag_name().name().eq_ignore_ascii_case(name)
}

fn child<'a, 'text>(parent: Node<'a, 'text>, name: &str) -> Option<Node<'a, 'text>> {
    parent.children().find(|node| is_named(node, name))
}
