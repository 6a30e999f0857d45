//! Stored playlists, and the playlists that lie among the music.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{database, queue};
use crate::base::{Outcome, files};
use crate::library::{Reach, describe, rename_playlist};
use crate::mpd::catalogue::{MpdCatalogue, UriNode};
use crate::mpd::client::{Client, Named};
use crate::mpd::wire::{self, Answered, Code, Stop, unix_seconds};
use crate::playlist::stored::{self, M3uDocument};
use crate::playlist::{Expansion, expand, expand_opened};
use crate::source::{self, ListFormat, Location, lowercase_extension};
use crate::track::{Entry, Opened, Options, Sorting};

fn no_such_playlist() -> Stop {
    Code::Missing.ack("there is no such playlist")
}

fn bad_place() -> Stop {
    Code::Argument.ack("the playlist has no such place")
}

fn exists_already() -> Stop {
    Code::Exists.ack("a playlist has that name already")
}

pub fn list(client: &mut Client) -> Answered {
    stored::list().into_iter().try_for_each(|playlist| {
        client.out.pair("playlist", playlist.name)?;
        client.out.modified(unix_seconds(playlist.modified))
    })
}

/// A playlist that is not stored: a file in a folder of the library, a URL, or for a local client any file.
fn elsewhere(client: &Client, catalogue: &MpdCatalogue, name: &str) -> Answered<Location> {
    let (folder, file) = name.rsplit_once('/').unwrap_or(("", name));
    let is_a_list = ListFormat::of_extension(&lowercase_extension(file.as_ref())).is_some();
    match (client.locate(catalogue, name), catalogue.find(folder)) {
        (Ok(Named::Elsewhere(location)), _) => Ok(location),
        (Err(refusal @ Stop::Ack(Code::Permission, _)), _) => Err(refusal),
        (_, Ok(UriNode::Folder(folder))) if is_a_list => {
            Ok(Location::File(folder.root().join(folder.below_root()).join(file)))
        }
        _ => Err(no_such_playlist()),
    }
}

/// A URL is fetched now, as clients go on to pick among its entries. One that turns out to be sound,
/// as an HLS playlist does, is its own sole entry.
fn read_list(location: Location) -> Outcome<Expansion> {
    if location.path().is_some() {
        return expand(&[location.to_url().into()], None, Sorting::default(), Options::default());
    }
    let entry = Arc::new(Entry::new(location, None, None, Arc::default()));
    let found = match entry.open(&Arc::default()) {
        Ok(Opened::List(input, format)) => expand_opened(&entry, *input, format),
        Ok(Opened::Audio(_)) => Ok(Expansion { entries: vec![entry.clone()], problems: Vec::new() }),
        Err(failure) => Err(failure),
    };
    found.map_err(|failure| entry.blame(failure))
}

/// The library knows `Lists/../Album/1.flac` as `Album/1.flac`. Past a link, that may be another file,
/// and then this gives `None`, as it does for a path with no `..`.
fn without_parent_steps(entry: &Entry) -> Option<Arc<Entry>> {
    let written = entry.location.path()?;
    let direct = source::without_parent_steps(written);
    if direct == written || files::Identity::of(&direct)? != files::Identity::of(written)? {
        return None;
    }
    let location = Location::File(direct);
    Some(Arc::new(Entry::new(location, entry.label.clone(), entry.origin.clone(), entry.options.clone())))
}

fn entries_of(
    client: &Client,
    catalogue: &MpdCatalogue,
    name: &str,
    range: Range<usize>,
) -> Answered<Vec<Arc<Entry>>> {
    let entries = match stored::path_of(name).ok().filter(|path| path.exists()) {
        Some(path) => {
            // MPD's own playlists name songs by their URIs.
            let in_library = |uri: &str| Some(catalogue.track(uri).ok()?.path());
            stored::read(&path)?.entries(range, path.parent().unwrap_or(&path), in_library)
        }
        None => match elsewhere(client, catalogue, name)? {
            Location::File(path) if !path.is_file() => return Err(no_such_playlist()),
            location => {
                let mut found = read_list(location)?;
                if found.entries.is_empty()
                    && let Some(problem) = found.problems.pop()
                {
                    return Err(problem.into());
                }
                found.entries.into_iter().take(range.end).skip(range.start).collect()
            }
        },
    };
    // The library's word on a song is newer than the playlist's.
    let renewed = |entry: Arc<Entry>| {
        let entry = without_parent_steps(&entry).unwrap_or(entry);
        catalogue.index.track_of(&entry).map_or(entry.clone(), |track| track.entry(&entry.options))
    };
    Ok(entries.into_iter().map(renewed).collect())
}

pub fn show(client: &mut Client, name: &str, in_full: bool) -> Answered {
    let catalogue = client.hub.catalogue();
    let describer = client.describer(&catalogue, in_full && client.mailbox.is_local);
    for entry in entries_of(client, &catalogue, name, 0..usize::MAX)? {
        let song = describer.entry(&entry);
        if in_full {
            song.write(&mut client.out, client.tags)?;
        } else {
            client.out.pair("file", song.uri())?;
        }
    }
    Ok(())
}

/// It passes over the files that are gone, and over TCP those that the library does not have.
pub fn load(client: &mut Client, words: &[String]) -> Answered {
    let catalogue = client.hub.catalogue();
    let range = words.get(1).map_or(Ok(0..usize::MAX), |word| wire::range(word))?;
    let mut entries = entries_of(client, &catalogue, &words[0], range)?;
    let is_reachable = |path: &Path| {
        catalogue.index.of_file(path).next().is_some() || client.mailbox.is_local && path.is_file()
    };
    entries.retain(|entry| entry.location.path().is_none_or(is_reachable));
    queue::insert(client, entries, words.get(2)).map(drop)
}

fn blocks_of<'a>(client: &Client, entries: impl Iterator<Item = &'a Arc<Entry>>) -> Vec<String> {
    let index = client.hub.catalogue().index;
    let rate = client.hub.player.rate();
    entries
        .map(|entry| M3uDocument::block_of(entry, &describe(entry, Some(&index), Reach::Memory), rate))
        .collect()
}

pub fn save(client: &mut Client, words: &[String]) -> Answered {
    let path = stored::path_of(&words[0])?;
    let new = blocks_of(client, client.hub.snapshot().queue.list.iter().map(|item| &item.entry));
    client.edit_playlist(&path, true, |blocks| {
        *blocks = new;
        if path.exists() { Err(exists_already()) } else { Ok(()) }
    })?;
    Ok(())
}

fn insert(client: &mut Client, path: PathBuf, entries: &[Arc<Entry>], place: Option<&String>) -> Answered {
    let new = blocks_of(client, entries.iter());
    let Some(place) = place.map(|word| wire::place(word)).transpose()? else {
        return client.append_to_playlist(path, new);
    };
    client.edit_playlist(&path, true, |blocks| {
        if place > blocks.len() {
            return Err(bad_place());
        }
        blocks.splice(place..place, new);
        Ok(())
    })?;
    Ok(())
}

pub fn add(client: &mut Client, words: &[String]) -> Answered {
    let path = stored::path_of(&words[0])?;
    let catalogue = client.hub.catalogue();
    let entries = client.entries(&catalogue, client.locate(&catalogue, &words[1])?)?;
    insert(client, path, &entries, words.get(2))
}

pub fn add_found(client: &mut Client, words: &[String]) -> Answered {
    let path = stored::path_of(&words[0])?;
    let (entries, place) = database::select_entries(client, &words[1..], true)?;
    insert(client, path, &entries, place)
}

pub fn clear(client: &mut Client, words: &[String]) -> Answered {
    client.edit_playlist(&stored::path_of(&words[0])?, false, |blocks| {
        blocks.clear();
        Ok(())
    })?;
    Ok(())
}

pub fn delete(client: &mut Client, words: &[String]) -> Answered {
    let Range { start, end } = wire::range(&words[1])?;
    client.edit_playlist(&stored::path_of(&words[0])?, false, |blocks| {
        if start > blocks.len() {
            return Err(bad_place());
        }
        blocks.drain(start..end.min(blocks.len()));
        Ok(())
    })?;
    Ok(())
}

pub fn move_song(client: &mut Client, words: &[String]) -> Answered {
    let from = wire::place(&words[1])?;
    let only = from..from.saturating_add(1);
    stored::move_to(&words[0], &[only], wire::place(&words[2])?)?;
    client.playlists_have_changed();
    Ok(())
}

pub fn rename(client: &mut Client, words: &[String]) -> Answered {
    let mut problems = Vec::new();
    rename_playlist(&words[0], &words[1], &mut problems)?;
    client.playlists_have_changed();
    match problems.pop() {
        Some(problem) => Err(problem.into()),
        None => Ok(()),
    }
}

pub fn remove(client: &mut Client, words: &[String]) -> Answered {
    stored::delete(&words[0])?;
    client.playlists_have_changed();
    Ok(())
}
