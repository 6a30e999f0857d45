//! Listing the queue, and the edits that need more than places.

use std::ops::Range;
use std::sync::Arc;

use crate::command::{Answer, Pick, Wordless};
use crate::decode::{Tag, Tags};
use crate::mpd::catalogue::Node;
use crate::mpd::client::{Client, Named};
use crate::mpd::filter::Parser;
use crate::mpd::song::Song;
use crate::mpd::wire::{self, Answered, Code, expected};
use crate::player::Snapshot;
use crate::queue::Item;
use crate::track::{Entry, Label, Options, TrackOptions};

/// What a stream's entry can be told of itself.
const LABELS: [Tag; 8] =
    [Tag::Title, Tag::Artist, Tag::Album, Tag::AlbumArtist, Tag::Track, Tag::Disc, Tag::Date, Tag::Genre];

pub fn write_item(
    client: &mut Client,
    song: &Song,
    item: &Item,
    place: usize,
    snapshot: &Snapshot,
) -> Answered {
    song.write(&mut client.out, client.tags)?;
    client.out.pair("Pos", place)?;
    client.out.pair("Id", item.id)?;
    snapshot.priorities.get(&item.id).map_or(Ok(()), |priority| client.out.pair("Prio", priority))
}

fn place_of(snapshot: &Snapshot, id: u64) -> Answered<usize> {
    snapshot.queue.list.find(id, 0).ok_or_else(|| Code::Missing.ack("that track is not in the queue"))
}

fn items(snapshot: &Snapshot, range: Range<usize>) -> impl Iterator<Item = (usize, &Item)> {
    range.clone().zip(snapshot.queue.list.iter_from(range.start.min(snapshot.queue.list.len())))
}

fn write_items<'a>(
    client: &mut Client,
    snapshot: &Snapshot,
    items: impl Iterator<Item = (usize, &'a Item)>,
) -> Answered {
    let mut items = items.peekable();
    // A client that only watches an empty queue does not have the library read.
    let Some(catalogue) = items.peek().map(|_| client.hub.catalogue()) else { return Ok(()) };
    let describer = client.describer(&catalogue, true);
    items.try_for_each(|(place, item)| {
        write_item(client, &describer.item(item, snapshot), item, place, snapshot)
    })
}

pub fn list(client: &mut Client, pick: Option<Pick>) -> Answered {
    let snapshot = client.hub.snapshot();
    let range = match pick.unwrap_or(Pick::Places(0..usize::MAX)) {
        Pick::Id(id) => place_of(&snapshot, id).map(|place| place..place + 1)?,
        Pick::Places(range) if range.start <= snapshot.queue.list.len() => range,
        Pick::Places(_) => return Err(Code::Argument.ack("the queue has no such place")),
    };
    write_items(client, &snapshot, items(&snapshot, range))
}

pub fn list_files(client: &mut Client, _: &[String]) -> Answered {
    let (snapshot, catalogue) = (client.hub.snapshot(), client.hub.catalogue());
    let describer = client.describer(&catalogue, false);
    items(&snapshot, 0..usize::MAX).try_for_each(|(place, item)| {
        client.out.pair(&format!("{place}:file"), describer.entry(&item.entry).uri())
    })
}

pub fn changes(client: &mut Client, words: &[String], in_full: bool) -> Answered {
    let (version, range) =
        (wire::number(&words[0])?, words.get(1).map_or(Ok(0..usize::MAX), |it| wire::range(it))?);
    let (snapshot, versions) = client.hub.snapshot_with_versions();
    let mut changed =
        items(&snapshot, range).filter(|&(place, _)| versions.has_changed_since(version, place));
    match in_full {
        true => write_items(client, &snapshot, changed),
        false => changed
            .try_for_each(|(place, item)| client.out.pair("cpos", place).and(client.out.pair("Id", item.id))),
    }
}

pub fn find(client: &mut Client, words: &[String], ignores_case: bool) -> Answered {
    let (snapshot, catalogue) = (client.hub.snapshot(), client.hub.catalogue());
    let (filter, describer) =
        (Parser::new(&catalogue, ignores_case).parse(words)?, client.describer(&catalogue, true));
    let songs =
        items(&snapshot, 0..usize::MAX).map(|(place, item)| (describer.item(item, &snapshot), item, place));
    songs
        .filter(|(song, ..)| filter.admits(song))
        .try_for_each(|(song, item, place)| write_item(client, &song, item, place, &snapshot))
}

pub fn insert(client: &Client, entries: Vec<Arc<Entry>>, target: Option<&String>) -> Answered<Answer> {
    client.order_with(Wordless::Insert(target.map(|word| wire::target(word)).transpose()?), entries)
}

pub fn add(client: &mut Client, words: &[String]) -> Answered {
    let catalogue = client.hub.catalogue();
    insert(client, client.entries(&catalogue, client.locate(&catalogue, &words[0])?)?, words.get(1)).map(drop)
}

pub fn add_one(client: &mut Client, words: &[String]) -> Answered {
    let catalogue = client.hub.catalogue();
    let entries = match client.locate(&catalogue, &words[0])? {
        Named::Library(Node::Top | Node::Folder(_)) => Vec::new(),
        named => client.entries(&catalogue, named)?,
    };
    if entries.len() != 1 {
        return Err(Code::Missing.ack("that is not one song"));
    }
    match insert(client, entries, words.get(1))? {
        Answer::Added { id: Some(id), .. } => client.out.pair("Id", id),
        _ => Ok(()),
    }
}

pub fn prioritise(client: &mut Client, words: &[String], pick: fn(&str) -> Answered<Pick>) -> Answered {
    let picks = words[1..].iter().map(|word| pick(word)).collect::<Answered<_>>()?;
    client.order(Wordless::Prioritise(picks, wire::number(&words[0])?))
}

/// Replaces an item's entry with one of another label and other options.
fn revise(
    client: &Client,
    id: &str,
    change: impl FnOnce(&Entry, bool) -> Answered<(Option<Box<Label>>, Options)>,
) -> Answered {
    let (id, snapshot) = (wire::number::<u32>(id)?.into(), client.hub.snapshot());
    let is_playing = snapshot.current.as_ref().is_some_and(|it| it.track.item.id == id && it.play.is_some());
    let Some(Item { entry, .. }) = snapshot.queue.list.get(place_of(&snapshot, id)?) else { return Ok(()) };
    let (label, options) = change(entry, is_playing)?;
    let entry = Entry::new(entry.location.clone(), label, entry.origin.clone(), Arc::new(options));
    client.order_with(Wordless::Revise(id), vec![Arc::new(entry)]).map(drop)
}

pub fn cut(client: &mut Client, words: &[String]) -> Answered {
    let (start, end) = words[1].split_once(':').ok_or_else(|| expected("START:END", &words[1]))?;
    let time = |word: &str| {
        (!word.is_empty()).then(|| wire::seconds(word)).transpose().map(|it| it.filter(|it| !it.is_zero()))
    };
    let (start, end) = (time(start)?, time(end)?);
    revise(client, &words[0], |entry, is_playing| {
        let track = TrackOptions { start, end, ..entry.options.track };
        track.check()?;
        match is_playing {
            true => Err(Code::Permission.ack("the song that is playing cannot be cut")),
            false => Ok((entry.label.clone(), Options { track, ..Options::clone(&entry.options) })),
        }
    })
}

fn relabel(client: &Client, id: &str, change: impl FnOnce(Tags) -> Tags) -> Answered {
    revise(client, id, |entry, _| match entry.location.path() {
        Some(_) => Err(Code::Permission.ack("only a URL can be given tags")),
        None => Ok((
            Some(Box::new(Label::of_sheet(change(entry.labelled(Tags::default()))))),
            Options::clone(&entry.options),
        )),
    })
}

/// segue keeps a station's name as its album.
fn label_tag(word: &str) -> Answered<Tag> {
    let tag = wire::tag(word).map(|tag| if tag == Tag::Name { Tag::Album } else { tag })?;
    if LABELS.contains(&tag) { Ok(tag) } else { Err(expected("a tag that a URL can be given", word)) }
}

pub fn add_tag(client: &mut Client, words: &[String]) -> Answered {
    let tag = label_tag(&words[1])?;
    relabel(client, &words[0], |mut tags| {
        tags.add(tag.name(), &words[2]);
        tags
    })
}

pub fn clear_tag(client: &mut Client, words: &[String]) -> Answered {
    let doomed = words.get(1).map(|word| label_tag(word)).transpose()?;
    let is_kept = |tag| doomed.is_some_and(|doomed| doomed != tag);
    relabel(client, &words[0], |tags| {
        tags.iter().filter(|&(tag, _)| is_kept(tag)).map(|(tag, it)| (tag, it.into())).collect()
    })
}
