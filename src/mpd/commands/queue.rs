//! Listing the queue and editing it.

use std::ops::Range;
use std::sync::Arc;

use crate::audio::Time;
use crate::command::{Answer, Command, Destination, Fade, State};
use crate::decode::{Tag, Tags};
use crate::mpd::catalogue::UriNode;
use crate::mpd::client::{Client, Named};
use crate::mpd::filter::FilterParser;
use crate::mpd::places::{InsertAt, Pick, PickParser, out_of_range, with_id, within};
use crate::mpd::song::Song;
use crate::mpd::wire::{self, Answered, Code, expected};
use crate::player::Snapshot;
use crate::queue::{Item, MoveTo, Place};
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

pub fn list(client: &mut Client, words: &[String], pick: PickParser) -> Answered {
    let pick = words.first().map_or(Ok(Pick::ALL), |word| pick(word))?;
    let snapshot = client.hub.snapshot();
    let range = pick.indexes(&snapshot)?;
    write_items(client, &snapshot, items(&snapshot, range))
}

pub fn list_files(client: &mut Client, _: &[String]) -> Answered {
    let snapshot = client.hub.snapshot();
    let catalogue = client.hub.catalogue();
    let describer = client.describer(&catalogue, false);
    items(&snapshot, 0..usize::MAX).try_for_each(|(place, item)| {
        client.out.pair(&format!("{place}:file"), describer.entry(&item.entry).uri())
    })
}

pub fn changes(client: &mut Client, words: &[String], in_full: bool) -> Answered {
    // MPD reads -1 as the greatest version, and clients send it to get the whole queue.
    let version = if words[0] == "-1" { u32::MAX } else { wire::number(&words[0])? };
    let range = words.get(1).map_or(Ok(0..usize::MAX), |word| wire::range(word))?;
    let (snapshot, versions) = client.hub.snapshot_with_versions();
    let changed = items(&snapshot, range).filter(|&(place, _)| versions.has_changed_since(version, place));
    if in_full {
        return write_items(client, &snapshot, changed);
    }
    for (place, item) in changed {
        client.out.pair("cpos", place)?;
        client.out.pair("Id", item.id)?;
    }
    Ok(())
}

pub fn find(client: &mut Client, words: &[String], ignores_case: bool) -> Answered {
    let snapshot = client.hub.snapshot();
    let catalogue = client.hub.catalogue();
    let filter = FilterParser::new(&catalogue, ignores_case).parse(words)?;
    let describer = client.describer(&catalogue, true);
    let songs =
        items(&snapshot, 0..usize::MAX).map(|(place, item)| (describer.item(item, &snapshot), item, place));
    songs
        .filter(|(song, ..)| filter.admits(song))
        .try_for_each(|(song, item, place)| write_item(client, &song, item, place, &snapshot))
}

pub fn insert(client: &Client, entries: Vec<Arc<Entry>>, target: Option<&String>) -> Answered<Answer> {
    let snapshot = client.hub.player.latest();
    let at = match target.map(|word| InsertAt::parse(word)).transpose()? {
        None => Destination::End,
        Some(InsertAt::After(0)) if snapshot.current.is_some() => Destination::Next,
        Some(target) => Destination::Index(target.index(&snapshot, &(0..0))?),
    };
    client.ask(Command::Enqueue { entries, at })
}

pub fn add(client: &mut Client, words: &[String]) -> Answered {
    let catalogue = client.hub.catalogue();
    insert(client, client.entries(&catalogue, client.locate(&catalogue, &words[0])?)?, words.get(1)).map(drop)
}

pub fn add_one(client: &mut Client, words: &[String]) -> Answered {
    let catalogue = client.hub.catalogue();
    let entries = match client.locate(&catalogue, &words[0])? {
        Named::Library(UriNode::Top | UriNode::Folder(_)) => Vec::new(),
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

/// Only music that is playing moves on from a song that is deleted.
pub fn delete(client: &mut Client, words: &[String], pick: PickParser) -> Answered {
    let pick = pick(&words[0])?;
    let snapshot = client.hub.player.latest();
    let Some(places) = pick.places(&snapshot)? else { return Ok(()) };
    let indexes = pick.indexes(&snapshot)?;
    if snapshot.current.as_ref().is_some_and(|current| indexes.contains(&current.place)) {
        match snapshot.bare_status().state {
            State::Playing => {}
            State::Paused => client.run(Command::Stop { after: None, all: false, fade: Fade::default() })?,
            State::Stopped => client.run(Command::Deselect)?,
        }
    }
    client.run(Command::Remove { places: vec![places] })
}

pub fn move_to(client: &mut Client, words: &[String], pick: PickParser) -> Answered {
    let pick = pick(&words[0])?;
    let target = InsertAt::parse(&words[1])?;
    let snapshot = client.hub.player.latest();
    let moved = pick.indexes(&snapshot)?;
    // Unlike elsewhere, a range that states its end must not reach past the queue's.
    if matches!(&pick, Pick::Range(asked) if asked.end != moved.end && asked.end != usize::MAX) {
        return Err(out_of_range());
    }
    let places = pick.places(&snapshot)?.ok_or_else(out_of_range)?;
    let to = MoveTo::Place(Place::Index(target.index(&snapshot, &moved)?));
    client.run(Command::Move { places: vec![places], to })
}

pub fn swap(client: &mut Client, words: &[String], pick: PickParser) -> Answered {
    client.run(Command::Swap(pick(&words[0])?.place(), pick(&words[1])?.place()))
}

pub fn shuffle(client: &mut Client, words: &[String]) -> Answered {
    let pick = words.first().map_or(Ok(Pick::ALL), |word| within(word))?;
    match pick.places(&client.hub.player.latest())? {
        Some(places) => client.run(Command::ShuffleWithin(places)),
        None => Ok(()),
    }
}

pub fn prioritise(client: &mut Client, words: &[String], pick: PickParser) -> Answered {
    let priority = wire::number(&words[0])?;
    let snapshot = client.hub.player.latest();
    let mut places = Vec::new();
    for word in &words[1..] {
        places.extend(pick(word)?.places(&snapshot)?);
    }
    client.run(Command::Prioritise { places, priority })
}

/// Replaces an item's entry with one of another label and other options.
fn revise(
    client: &Client,
    id: &str,
    change: impl FnOnce(&Entry, bool) -> Answered<(Option<Box<Label>>, Options)>,
) -> Answered {
    let pick = with_id(id)?;
    let snapshot = client.hub.snapshot();
    let Item { id, entry } = pick.item(&snapshot)?.clone();
    let is_playing = snapshot.current.as_ref().is_some_and(|it| it.track.item.id == id && it.play.is_some());
    let (label, options) = change(&entry, is_playing)?;
    let entry = Entry::new(entry.location.clone(), label, entry.origin.clone(), Arc::new(options));
    client.run(Command::Revise(Item { id, entry: Arc::new(entry) }))
}

/// One end of a song's range. Nothing and 0 both leave it open.
fn bound(word: &str) -> Answered<Option<Time>> {
    if word.is_empty() {
        return Ok(None);
    }
    Ok(Some(wire::seconds(word)?).filter(|time| !time.is_zero()))
}

pub fn cut(client: &mut Client, words: &[String]) -> Answered {
    let (start, end) = words[1].split_once(':').ok_or_else(|| expected("START:END", &words[1]))?;
    let start = bound(start)?;
    let end = bound(end)?;
    revise(client, &words[0], |entry, is_playing| {
        let track = TrackOptions { start, end, ..entry.options.track };
        track.check()?;
        if is_playing {
            return Err(Code::Permission.ack("the song that is playing cannot be cut"));
        }
        Ok((entry.label.clone(), Options { track, ..Options::clone(&entry.options) }))
    })
}

fn relabel(client: &Client, id: &str, change: impl FnOnce(Tags) -> Tags) -> Answered {
    revise(client, id, |entry, _| match entry.location.path() {
        Some(_) => Err(Code::Permission.ack("only a URL can be given tags")),
        None => {
            let mut label = Label::of_sheet(change(entry.labelled(Tags::default())));
            label.episode = entry.episode().cloned().map(Box::new);
            Ok((Some(Box::new(label)), Options::clone(&entry.options)))
        }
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
