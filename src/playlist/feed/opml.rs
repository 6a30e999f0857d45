//! OPML, in which podcast apps export their subscriptions.

use std::collections::HashSet;

use super::FeedContext;
use crate::base::xml::Node;
use crate::base::{Failure, Outcome};
use crate::decode::Tag;
use crate::playlist::ParsedRows;
use crate::track::Label;

/// Outlines with no feed are folders. A feed that is filed in two of them counts once.
pub(super) fn feeds(root: Node, context: FeedContext) -> Outcome<ParsedRows> {
    let mut rows = ParsedRows::default();
    let mut seen = HashSet::new();
    for outline in root.descendants().filter(|node| node.is("outline")) {
        if let Some(target) = outline.attribute("xmlUrl")
            && seen.insert(target.clone())
        {
            let title = outline.attribute("text").or_else(|| outline.attribute("title"));
            let mut label = Label::default();
            label.tags.set(Tag::Title, &title.unwrap_or_default());
            context.add_row(&mut rows, &target, label, outline.line())?;
        }
    }
    if seen.is_empty() { Err(Failure::new("it names no feed: no <outline> has an xmlUrl")) } else { Ok(rows) }
}
