//! Browsing and searching the library.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::ops::Range;
use std::path::{Component, Path};
use std::sync::Arc;

use super::{playlists, queue};
use crate::base::limits;
use crate::decode::Tag;
use crate::library::{Folder, TextId, Track};
use crate::mpd::catalogue::{Catalogue, Node, spelt};
use crate::mpd::client::{Client, Named};
use crate::mpd::filter::Parser;
use crate::mpd::hub::Job;
use crate::mpd::song::Song;
use crate::mpd::wire::{self, Answered, Code, expected, unix_seconds};
use crate::source::{ListFormat, lowercase_extension};
use crate::track::Entry;

/// Takes `NAME VALUE` off the end of the words.
fn option<'a>(words: &mut &'a [String], name: &str) -> Option<&'a String> {
    match *words {
        [rest @ .., key, value] if key == name => {
            *words = rest;
            Some(value)
        }
        _ => None,
    }
}

/// In the order of the folders.
fn matching<'a>(
    catalogue: &'a Catalogue,
    words: &[String],
    ignores_case: bool,
) -> Answered<impl Iterator<Item = Track<'a>> + use<'a>> {
    let filter = Parser::new(catalogue, ignores_case).parse(words)?;
    let within = catalogue.tracks_of(catalogue.find(filter.base().unwrap_or_default())?);
    Ok(within
        .map(|number| catalogue.index.track(number))
        .filter(move |&track| filter.admits(&Song::of(track, catalogue))))
}

/// A filter, with any `sort` and `window` after it.
fn select<'a>(
    catalogue: &'a Catalogue,
    mut words: &[String],
    ignores_case: bool,
) -> Answered<Vec<Track<'a>>> {
    let window = option(&mut words, "window").map_or(Ok(0..usize::MAX), |word| wire::range(word))?;
    let sort = option(&mut words, "sort").map(|word| (word.starts_with('-'), word.trim_start_matches('-')));
    if words.is_empty() {
        return Err(Code::Argument.ack("a filter is missing"));
    }
    let tag = sort
        .filter(|(_, name)| !name.eq_ignore_ascii_case("Last-Modified"))
        .map(|(_, name)| wire::tag(name))
        .transpose()?;
    let mut found: Vec<_> = matching(catalogue, words, ignores_case)?
        .take(if sort.is_some() { usize::MAX } else { window.end })
        .collect();
    let key = |track: &Track| match tag.map(|tag| (tag, catalogue.index.text(track.first(tag)))) {
        Some((Tag::Track | Tag::Disc, number)) => (number.parse().unwrap_or(0), ""),
        Some((_, text)) => (0, text),
        None => (track.modified(), ""),
    };
    match sort {
        Some((true, _)) => found.sort_by_cached_key(|track| Reverse(key(track))),
        Some((false, _)) => found.sort_by_cached_key(key),
        None => {}
    }
    found.truncate(window.end);
    Ok(found.split_off(window.start.min(found.len())))
}

/// The entries for a selection, and the `position` that they are to have.
pub fn select_entries<'a>(
    client: &Client,
    mut words: &'a [String],
    ignores_case: bool,
) -> Answered<(Vec<Arc<Entry>>, Option<&'a String>)> {
    let (position, catalogue, options) =
        (option(&mut words, "position"), client.hub.catalogue(), Arc::default());
    match select(&catalogue, words, ignores_case)? {
        found if found.len() > limits::QUEUE_ENTRIES => Err(limits::too_many_entries().into()),
        found => Ok((found.into_iter().map(|track| track.entry(&options)).collect(), position)),
    }
}

pub fn find(client: &mut Client, words: &[String], ignores_case: bool) -> Answered {
    let catalogue = client.hub.catalogue();
    let found = select(&catalogue, words, ignores_case)?;
    found.into_iter().try_for_each(|track| Song::of(track, &catalogue).write(&mut client.out, client.tags))
}

pub fn find_and_add(client: &mut Client, words: &[String], ignores_case: bool) -> Answered {
    let (entries, position) = select_entries(client, words, ignores_case)?;
    queue::insert(client, entries, position).map(drop)
}

/// The values of a tag or of its stand-in. A song with none has the empty one.
fn values(track: Track, tag: Tag) -> impl Iterator<Item = TextId> {
    let held = tag.with_stand_ins().iter().copied().find(|&tag| track.has(tag));
    track.ids(held.unwrap_or(tag)).chain(held.is_none().then_some(0))
}

/// Visits every way to pick one value of each tag.
fn combinations(track: Track, tags: &[Tag], picked: &mut Vec<TextId>, visit: &mut impl FnMut(&[TextId])) {
    let Some((&tag, rest)) = tags.split_first() else { return visit(picked) };
    for value in values(track, tag) {
        picked.push(value);
        combinations(track, rest, picked, visit);
        picked.pop();
    }
}

pub fn list(client: &mut Client, words: &[String]) -> Answered {
    let (catalogue, name, mut words) = (client.hub.catalogue(), &words[0], &words[1..]);
    if ["file", "filename"].iter().any(|file| name.eq_ignore_ascii_case(file)) {
        return matching(&catalogue, words, false)?
            .try_for_each(|it| client.out.pair("file", catalogue.track_uri(it)));
    }
    // The outermost group comes first, and is named last.
    let tags = std::iter::from_fn(|| option(&mut words, "group"))
        .chain([name])
        .map(|it| wire::tag(it))
        .collect::<Answered<Vec<_>>>()?;
    if tags.iter().collect::<HashSet<_>>().len() < tags.len() {
        return Err(Code::Argument.ack("a tag is named twice"));
    }
    let by_artist;
    if let ([artist], Some(Tag::Album)) = (words, tags.last())
        && !artist.starts_with('(')
    {
        by_artist = ["artist".into(), artist.clone()];
        words = &by_artist;
    }
    let (mut rows, mut last, mut picked) = (HashSet::<Vec<TextId>>::new(), Vec::new(), Vec::new());
    for track in matching(&catalogue, words, false)? {
        // Neighbours are mostly of one album.
        combinations(track, &tags, &mut picked, &mut |row| {
            if row != last {
                last = row.into();
                rows.insert(row.into());
            }
        });
    }
    let texts = |row: Vec<TextId>| row.into_iter().map(|id| catalogue.index.text(id)).collect::<Vec<_>>();
    let mut rows: Vec<_> = rows.into_iter().map(texts).collect();
    rows.sort_unstable();
    rows.iter().try_fold(&[][..], |above: &[&str], row| {
        let shared = above.iter().zip(row).take_while(|(one, other)| one == other).count();
        tags.iter()
            .zip(row)
            .skip(shared)
            .try_for_each(|(tag, text)| client.out.pair(tag.name(), text))
            .map(|()| &row[..])
    })?;
    Ok(())
}

pub fn count(client: &mut Client, mut words: &[String]) -> Answered {
    let (catalogue, group) =
        (client.hub.catalogue(), option(&mut words, "group").map(|it| wire::tag(it)).transpose()?);
    let mut groups = BTreeMap::from_iter(group.is_none().then_some(("", (0, 0.0))));
    for track in matching(&catalogue, words, false)? {
        for value in group.into_iter().flat_map(|tag| values(track, tag)).chain(group.is_none().then_some(0))
        {
            let (songs, seconds) = groups.entry(catalogue.index.text(value)).or_default();
            (*songs, *seconds) = (*songs + 1, *seconds + track.duration().unwrap_or(0.0));
        }
    }
    groups.into_iter().try_for_each(|(value, (songs, seconds)): (_, (usize, f64))| {
        group.map(|tag| client.out.pair(tag.name(), value)).transpose()?;
        client.out.pair("songs", songs)?;
        client.out.pair("playtime", seconds as u64)
    })
}

fn write_folder(client: &mut Client, catalogue: &Catalogue, folder: Folder, in_full: bool) -> Answered {
    client.out.pair("directory", catalogue.folder_uri(folder))?;
    if in_full { client.out.modified(folder.modified()) } else { Ok(()) }
}

fn write_tracks(client: &mut Client, catalogue: &Catalogue, numbers: Range<u32>, in_full: bool) -> Answered {
    numbers.map(|number| catalogue.index.track(number)).try_for_each(|track| match in_full {
        true => Song::of(track, catalogue).write(&mut client.out, client.tags),
        false => client.out.pair("file", catalogue.track_uri(track)),
    })
}

fn uri(words: &[String]) -> &str {
    words.first().map_or("", String::as_str)
}

/// What a folder of the library holds on the disk, but for what is hidden.
fn on_disk(folder: Folder) -> impl Iterator<Item = fs::DirEntry> {
    let all = fs::read_dir(folder.root().join(folder.below_root())).into_iter().flatten().flatten();
    all.filter(|found| !found.file_name().as_encoded_bytes().starts_with(b"."))
}

pub fn list_folder(client: &mut Client, words: &[String]) -> Answered {
    let catalogue = client.hub.catalogue();
    match client.locate(&catalogue, uri(words))? {
        Named::Library(Node::Top) => {
            catalogue.top_folders().try_for_each(|it| write_folder(client, &catalogue, it, true))?
        }
        Named::Library(Node::Folder(folder)) => {
            write_tracks(client, &catalogue, folder.own_tracks(), true)?;
            folder.children().try_for_each(|child| write_folder(client, &catalogue, child, true))?;
            let is_a_list = |path: &Path| {
                ListFormat::of_extension(&lowercase_extension(path)).is_some_and(|it| !it.is_cue())
            };
            for path in on_disk(folder).map(|found| found.path()).filter(|path| is_a_list(path)) {
                client.out.pair("playlist", catalogue.path_uri(&path))?;
                path.metadata()
                    .and_then(|it| it.modified())
                    .map_or(Ok(()), |it| client.out.modified(unix_seconds(it)))?;
            }
        }
        Named::Elsewhere(location) if location.path().is_some_and(|path| !path.is_file()) => {
            return Err(Code::Missing.ack("there is no such file"));
        }
        named => {
            let describer = client.describer(&catalogue, true);
            let entries = client.entries(&catalogue, named)?;
            entries
                .iter()
                .try_for_each(|entry| describer.entry(entry).write(&mut client.out, client.tags))?;
        }
    }
    if matches!(uri(words), "" | "/") { playlists::list(client) } else { Ok(()) }
}

pub fn list_all(client: &mut Client, words: &[String], in_full: bool) -> Answered {
    let catalogue = client.hub.catalogue();
    let tops: Vec<_> = match catalogue.find(uri(words))? {
        Node::Top => catalogue.top_folders().collect(),
        Node::Folder(folder) => vec![folder],
        track => return write_tracks(client, &catalogue, catalogue.tracks_of(track), in_full),
    };
    tops.into_iter().flat_map(Folder::and_those_below).try_for_each(|folder| {
        if !catalogue.folder_uri(folder).is_empty() {
            write_folder(client, &catalogue, folder, in_full)?;
        }
        write_tracks(client, &catalogue, folder.own_tracks(), in_full)
    })
}

pub fn list_files(client: &mut Client, words: &[String]) -> Answered {
    let catalogue = client.hub.catalogue();
    let folder = match catalogue.find(uri(words))? {
        Node::Top => {
            return catalogue.top_folders().try_for_each(|it| write_folder(client, &catalogue, it, true));
        }
        Node::Folder(folder) => folder,
        Node::Track(_) => return Err(Code::Missing.ack("that is a song, not a folder")),
    };
    for (name, file) in
        on_disk(folder).filter_map(|found| Some((found.file_name(), found.path().metadata().ok()?)))
    {
        client.out.pair(if file.is_dir() { "directory" } else { "file" }, spelt(name.as_ref()))?;
        file.is_file().then(|| client.out.pair("size", file.len())).transpose()?;
        file.modified().map_or(Ok(()), |time| client.out.modified(unix_seconds(time)))?;
    }
    Ok(())
}

/// The tags that segue keeps, whichever the client has asked to be sent.
pub fn comments(client: &mut Client, words: &[String]) -> Answered {
    let catalogue = client.hub.catalogue();
    let named = client.locate(&catalogue, &words[0])?;
    let entries = if let Named::Library(Node::Top | Node::Folder(_)) = named {
        Vec::new()
    } else {
        client.entries(&catalogue, named)?
    };
    let [entry] = &entries[..] else { return Err(Code::Missing.ack("that is not one song")) };
    let song = client.describer(&catalogue, true).entry(entry);
    song.values(|_, _| true)
        .try_for_each(|(tag, value)| client.out.pair(&tag.name().to_ascii_uppercase(), value))
}

/// A scan always looks at the whole library, which is quick. The URI only says what to read again.
pub fn update(client: &mut Client, words: &[String], rereads: bool) -> Answered {
    if uri(words) != "/"
        && !Path::new(uri(words)).components().all(|part| matches!(part, Component::Normal(_)))
    {
        return Err(expected("a path within the library", uri(words)));
    }
    let distrusted = || match client.hub.catalogue().find(uri(words)).ok()? {
        Node::Top => Some("/".into()),
        Node::Folder(folder) => Some(folder.root().join(folder.below_root())),
        Node::Track(track) => Some(track.path()),
    };
    let job = client.hub.start(Job::Scan(rereads.then(distrusted).flatten()))?;
    client.out.pair("updating_db", job)
}
