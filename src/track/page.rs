//! Opens what a web page plays, with the page's word where the sound has no tags.

use std::io::Cursor;
use std::sync::Arc;

use super::{Label, Opened};
use crate::base::{Failure, Kind, Outcome};
use crate::decode::{ReadOptions, Tag, Tags};
use crate::source::{About, Input, ListFormat, Location, PageLink, ReadContext, page};

/// A track as it is listed in [`ListFormat::Page`], or why it cannot be played.
pub type PageRow = Result<(Location, Label), String>;

/// A link that no longer opens is looked up again.
pub(super) fn open_track(
    link: &Arc<PageLink>,
    reading: ReadOptions,
    context: &Arc<ReadContext>,
) -> Outcome<Opened> {
    let sound = link.sound();
    let opened = match open_sound(link, reading, context) {
        Err(failure) if failure.kind != Kind::Unsupported && page::renew(link, &sound, context).is_ok() => {
            open_sound(link, reading, context)
        }
        opened => opened,
    };
    opened.map_err(|failure| failure.about("the page's sound"))
}

fn open_sound(link: &Arc<PageLink>, reading: ReadOptions, context: &Arc<ReadContext>) -> Outcome<Opened> {
    let sound = link.sound();
    let input = Input::open(&sound.location(), &context.through(link.clone()))?;
    let mut opened = Opened::from_input(input, "", reading)?;
    if let Opened::Audio(decoder) = &mut opened {
        let facts = &mut decoder.facts;
        let mut stated = tags_of(&sound.about);
        for (start, end, title) in &sound.about.chapters {
            stated.chapters.push(*start, *end, title.clone());
        }
        facts.tags = std::mem::take(&mut facts.tags).or(stated);
        if facts.length.is_none() && !facts.live {
            facts.length =
                sound.about.duration.map(|seconds| (seconds * f64::from(facts.rate)).min(1e14) as u64);
        }
    }
    Ok(opened)
}

/// The tracks as a playlist, which is then expanded like any other.
pub(super) fn open_list(tracks: &page::PageTracks) -> Outcome<Opened> {
    let row = |track: Outcome<(Location, &About)>| -> PageRow {
        let (location, about) = track.map_err(|failure| failure.message)?;
        let tags = tags_of(about);
        Ok((location, Label { tags, duration: about.duration, only_fills_gaps: true, ..Label::default() }))
    };
    let json = serde_json::to_vec(&Vec::from_iter(tracks.iter().map(row))).map_err(Failure::new)?;
    Ok(Opened::List(Box::new(Input::from_reader(Cursor::new(json))), ListFormat::Page))
}

fn tags_of(about: &About) -> Tags {
    let mut tags = Tags::default();
    let values = [
        (Tag::Title, &about.title),
        (Tag::Artist, &about.artist),
        (Tag::Album, &about.album),
        (Tag::Date, &about.date),
    ];
    for (tag, value) in values {
        tags.set(tag, value.as_deref().unwrap_or_default());
    }
    tags
}
