//! Browsing and searching the library.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::fs::Metadata;
use std::path::{Component, Path};
use std::sync::Arc;

use super::{playlists, queue};
use crate::base::limits;
use crate::decode::Tag;
use crate::library::{Folder, Ignored, Member, TextId, Track, spelt};
use crate::mpd::catalogue::{MpdCatalogue, UriNode};
use crate::mpd::client::{Client, Named};
use crate::mpd::filter::FilterParser;
use crate::mpd::hub::LibraryJob;
use crate::mpd::song::Song;
use crate::mpd::wire::{self, Answered, Code, expected, unix_seconds};
use crate::playlist::{self, Child};
use crate::source::Location;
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

/// The matches come folder by folder, and within one by album and number.
fn matching<'a>(
    catalogue: &'a MpdCatalogue,
    words: &[String],
    ignores_case: bool,
) -> Answered<impl Iterator<Item = Track<'a>> + use<'a>> {
    let filter = FilterParser::new(catalogue, ignores_case).parse(words)?;
    let within = catalogue.tracks_of(catalogue.find(filter.base().unwrap_or_default())?);
    Ok(within
        .map(|number| catalogue.index.track(number))
        .filter(move |&track| filter.admits(&Song::of(track, catalogue))))
}

/// A filter, with any `sort` and `window` after it.
fn select<'a>(
    catalogue: &'a MpdCatalogue,
    mut words: &[String],
    ignores_case: bool,
) -> Answered<Vec<Track<'a>>> {
    let window = option(&mut words, "window").map_or(Ok(0..usize::MAX), |word| wire::range(word))?;
    let sort = option(&mut words, "sort");
    if words.is_empty() {
        return Err(Code::Argument.ack("a filter is missing"));
    }
    let mut found: Vec<_> = match sort {
        Some(order) => sorted(matching(catalogue, words, ignores_case)?.collect(), order, catalogue)?,
        None => matching(catalogue, words, ignores_case)?.take(window.end).collect(),
    };
    found.truncate(window.end);
    Ok(found.split_off(window.start.min(found.len())))
}

/// `order` is a tag, `Last-Modified` or `Added`, with `-` before it for the reverse.
fn sorted<'a>(mut tracks: Vec<Track<'a>>, order: &str, catalogue: &MpdCatalogue) -> Answered<Vec<Track<'a>>> {
    let name = order.trim_start_matches('-');
    let is_by_added = name.eq_ignore_ascii_case("Added");
    let tag =
        if is_by_added || name.eq_ignore_ascii_case("Last-Modified") { None } else { Some(wire::tag(name)?) };
    let key = |track: &Track| match tag {
        Some(tag @ (Tag::Track | Tag::Disc)) => {
            (catalogue.index.text(track.first(tag)).parse().unwrap_or(0), "")
        }
        Some(tag) => (0, catalogue.index.text(track.first(tag))),
        None if is_by_added => (catalogue.stats.time_added(*track).unwrap_or(0), ""),
        None => (track.modified(), ""),
    };
    if order.starts_with('-') {
        tracks.sort_by_cached_key(|track| Reverse(key(track)));
    } else {
        tracks.sort_by_cached_key(key);
    }
    Ok(tracks)
}

/// The entries for a selection, and the `position` that they are to have.
pub fn select_entries<'a>(
    client: &Client,
    mut words: &'a [String],
    ignores_case: bool,
) -> Answered<(Vec<Arc<Entry>>, Option<&'a String>)> {
    let position = option(&mut words, "position");
    let catalogue = client.hub.catalogue();
    let found = select(&catalogue, words, ignores_case)?;
    if found.len() > limits::QUEUE_ENTRIES {
        return Err(limits::too_many_entries().into());
    }
    let options = Arc::default();
    Ok((found.into_iter().map(|track| track.entry(&options)).collect(), position))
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
    let empty = if held.is_none() { Some(0) } else { None };
    track.ids(held.unwrap_or(tag)).chain(empty)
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
    let catalogue = client.hub.catalogue();
    let name = &words[0];
    let mut words = &words[1..];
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
    let mut rows = HashSet::<Vec<TextId>>::new();
    let mut last = Vec::new();
    let mut picked = Vec::new();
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
    let mut above: &[&str] = &[];
    for row in &rows {
        // A group's value is written only where it changes.
        let shared = above.iter().zip(row).take_while(|(one, other)| one == other).count();
        for (tag, text) in tags.iter().zip(row).skip(shared) {
            client.out.pair(tag.name(), text)?;
        }
        above = row;
    }
    Ok(())
}

#[derive(Default)]
struct Total {
    songs: usize,
    seconds: f64,
}

impl Total {
    fn add(&mut self, track: Track) {
        self.songs += 1;
        self.seconds += track.duration().unwrap_or(0.0);
    }

    fn write(&self, client: &mut Client) -> Answered {
        client.out.pair("songs", self.songs)?;
        client.out.pair("playtime", self.seconds as u64)
    }
}

pub fn count(client: &mut Client, mut words: &[String]) -> Answered {
    let catalogue = client.hub.catalogue();
    let group = option(&mut words, "group").map(|name| wire::tag(name)).transpose()?;
    let tracks = matching(&catalogue, words, false)?;
    let Some(tag) = group else {
        let mut total = Total::default();
        for track in tracks {
            total.add(track);
        }
        return total.write(client);
    };
    let mut groups = BTreeMap::<_, Total>::new();
    for track in tracks {
        for value in values(track, tag) {
            groups.entry(catalogue.index.text(value)).or_default().add(track);
        }
    }
    for (value, total) in groups {
        client.out.pair(tag.name(), value)?;
        total.write(client)?;
    }
    Ok(())
}

fn write_folder(client: &mut Client, catalogue: &MpdCatalogue, folder: Folder, in_full: bool) -> Answered {
    client.out.pair("directory", catalogue.folder_uri(folder))?;
    if in_full { client.out.modified(folder.modified()) } else { Ok(()) }
}

fn write_member(client: &mut Client, catalogue: &MpdCatalogue, member: Member, in_full: bool) -> Answered {
    match member {
        // A sole root is the top of the tree, and has no name.
        Member::Folder(folder) if catalogue.folder_uri(folder).is_empty() => Ok(()),
        Member::Folder(folder) => write_folder(client, catalogue, folder, in_full),
        Member::Track(track) if in_full => Song::of(track, catalogue).write(&mut client.out, client.tags),
        Member::Track(track) => client.out.pair("file", catalogue.track_uri(track)),
    }
}

fn write_modified(client: &mut Client, file: &Metadata) -> Answered {
    match file.modified() {
        Ok(time) => client.out.modified(unix_seconds(time)),
        Err(_) => Ok(()),
    }
}

fn uri(words: &[String]) -> &str {
    words.first().map_or("", String::as_str)
}

/// What a folder of the library holds on the disk. One that is out of reach holds nothing.
fn on_disk(folder: Folder) -> Vec<Child> {
    let mut children = playlist::children(&folder.root().join(folder.below_root())).unwrap_or_default();
    let ignored = Ignored::within(folder.root(), folder.below_root());
    children.retain(|child| !ignored.covers(&child.path()));
    children
}

fn write_playlists(client: &mut Client, catalogue: &MpdCatalogue, folder: Folder) -> Answered {
    for child in on_disk(folder) {
        if playlist::is_playlist(child.name.as_ref()) {
            client.out.pair("playlist", catalogue.path_uri(&child.path()))?;
            if let Ok(file) = child.metadata() {
                write_modified(client, &file)?;
            }
        }
    }
    Ok(())
}

pub fn list_folder(client: &mut Client, words: &[String]) -> Answered {
    let catalogue = client.hub.catalogue();
    match client.locate(&catalogue, uri(words))? {
        Named::Library(UriNode::Top) => {
            catalogue.top_folders().try_for_each(|it| write_folder(client, &catalogue, it, true))?
        }
        Named::Library(UriNode::Folder(folder)) => {
            for member in catalogue.index.members(folder) {
                write_member(client, &catalogue, member, true)?;
            }
            write_playlists(client, &catalogue, folder)?;
        }
        Named::Elsewhere(Location::File(path))
            if !path.is_file() && playlist::split_part(&path).is_none() =>
        {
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
        UriNode::Top => catalogue.top_folders().collect(),
        UriNode::Folder(folder) => vec![folder],
        UriNode::Track(track) => return write_member(client, &catalogue, Member::Track(track), in_full),
    };
    for member in tops.into_iter().flat_map(|top| catalogue.index.tree(top)) {
        write_member(client, &catalogue, member, in_full)?;
    }
    Ok(())
}

pub fn list_files(client: &mut Client, words: &[String]) -> Answered {
    let catalogue = client.hub.catalogue();
    let folder = match catalogue.find(uri(words))? {
        UriNode::Top => {
            return catalogue.top_folders().try_for_each(|it| write_folder(client, &catalogue, it, true));
        }
        UriNode::Folder(folder) => folder,
        UriNode::Track(_) => return Err(Code::Missing.ack("that is a song, not a folder")),
    };
    for child in on_disk(folder) {
        let Ok(file) = child.metadata() else { continue };
        client.out.pair(if file.is_dir() { "directory" } else { "file" }, spelt(child.name.as_ref()))?;
        if file.is_file() {
            client.out.pair("size", file.len())?;
        }
        write_modified(client, &file)?;
    }
    Ok(())
}

/// The tags that segue keeps, whichever the client has asked to be sent.
pub fn comments(client: &mut Client, words: &[String]) -> Answered {
    let catalogue = client.hub.catalogue();
    let named = client.locate(&catalogue, &words[0])?;
    let entries = if let Named::Library(UriNode::Top | UriNode::Folder(_)) = named {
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
    let named = || match client.hub.catalogue().find(uri(words)).ok()? {
        UriNode::Top => Some("/".into()),
        UriNode::Folder(folder) => Some(folder.root().join(folder.below_root())),
        UriNode::Track(track) => Some(track.path()),
    };
    let distrusted = if rereads { named() } else { None };
    let job = client.hub.start(LibraryJob::Scan(distrusted))?;
    client.out.pair("updating_db", job)
}
