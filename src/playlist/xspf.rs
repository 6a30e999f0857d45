//! XSPF: XML with a `<location>` in each `<track>`.

use roxmltree::{Document, NS_XML_URI, Node};
use url::Url;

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
            Some(target) => {
                rows.push(&location.iter().flat_map(Node::ancestors).fold(target, within_base), label, line)?
            }
            None => rows.fault(line, "the track has no <location>")?,
        }
    }
    Ok(rows)
}

/// What `<?xml … encoding="…"?>` says, where that is not just the default.
pub(super) fn declared_encoding(bytes: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    let declaration = bytes.trim_ascii_start().strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    let label = str::from_utf8(declaration).ok()?.split_once("encoding")?.1.split(['"', '\'']).nth(1)?;
    // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())
        .filter(|it| it.output_encoding() != encoding_rs::UTF_8)
}

/// A relative base leaves the target relative, to the next base out or to the playlist.
fn within_base(target: String, node: Node) -> String {
    let Some(base) = node.attribute((NS_XML_URI, "base")).filter(|_| Url::parse(&target).is_err()) else {
        return target;
    };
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
