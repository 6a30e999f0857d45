//! XSPF: XML with a `<location>` in each `<track>`.

use super::{ParsedRows, stated_seconds};
use crate::base::xml::{Document, Node};
use crate::base::{Failure, Outcome};
use crate::decode::Tag;
use crate::track::Label;

pub(super) fn parse(text: &str) -> Outcome<ParsedRows> {
    let document = Document::parse(text)?;
    let root = document.root();
    if !root.is_closed() {
        return Err(Failure::new("it is not valid XML: it is cut short"));
    }
    let list = root.child("trackList").ok_or(Failure::new("it has no <trackList>"))?;
    let mut rows = ParsedRows::default();
    for track in list.children().filter(|node| node.is("track")) {
        let location = track.child("location");
        let line = location.unwrap_or(track).line();
        match location.zip(location.and_then(Node::text)) {
            Some((location, target)) => {
                let outwards = [location, track, list, root].into_iter();
                let target = outwards.fold(target, |target, node| node.within_base(target));
                rows.push(&target, label_of(track), line)?;
            }
            None => rows.fault(line, "the track has no <location>")?,
        }
    }
    Ok(rows)
}

fn label_of(track: Node) -> Label {
    let millis = track.text_of("duration").as_deref().and_then(stated_seconds);
    let mut label = Label { duration: millis.map(|millis| millis / 1000.0), ..Label::default() };
    for (tag, name) in [(Tag::Title, "title"), (Tag::Artist, "creator"), (Tag::Album, "album")] {
        if let Some(text) = track.text_of(name) {
            label.tags.set(tag, &text);
        }
    }
    label
}
