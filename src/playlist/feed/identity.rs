//! What each episode of a feed is known by.

use std::collections::{HashMap, HashSet};

use super::item::{FeedItem, extension_of};
use crate::source::AUDIO_EXTENSIONS;

/// Leaves out an item that has both the guid and the enclosure of an earlier one.
pub(super) fn drop_repeats(items: &mut Vec<FeedItem>) {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert((item.guid.clone(), item.enclosure.clone())));
}

/// For each item its guid, or else its link, or else its enclosure. One that several items share is no
/// name for any of them: to hear one would hide the others. Nor is a link to the show's own page.
pub(super) fn guids<'a>(items: &'a [FeedItem], show_link: Option<&str>) -> Vec<String> {
    let names = |item: &'a FeedItem| {
        let link = item.link.as_deref().filter(|link| Some(*link) != show_link);
        [item.guid.as_deref(), link, file_of(&item.enclosure)].into_iter().enumerate()
    };
    let mut counts = HashMap::<_, usize>::new();
    for name in items.iter().flat_map(names) {
        *counts.entry(name).or_default() += 1;
    }
    let guid = |item: &'a FeedItem| {
        let own = names(item).filter(|name| counts[name] == 1).find_map(|(_, name)| name);
        own.unwrap_or(&item.enclosure).to_owned()
    };
    items.iter().map(guid).collect()
}

/// The URL of an audio file without its query, in which hosts put tokens that change.
fn file_of(enclosure: &str) -> Option<&str> {
    if AUDIO_EXTENSIONS.contains(&&*extension_of(enclosure)) { enclosure.split('?').next() } else { None }
}
