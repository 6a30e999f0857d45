//! The `sticker` command.

use std::cmp::Ordering;
use std::sync::Arc;

use crate::library::Index;
use crate::mpd::additions::Sticker;
use crate::mpd::client::Client;
use crate::mpd::wire::{Answered, Code, Stop, expected};

fn no_such_sticker() -> Stop {
    Code::Missing.ack("no such sticker")
}

pub fn sticker(client: &mut Client, words: &[String]) -> Answered {
    let verb = words[0].as_str();
    let kind = &words[1];
    let uri = &words[2];
    if kind != "song" {
        return Err(expected("song", kind));
    }
    match (verb, &words[3..]) {
        ("get", [name]) => get(client, uri, name),
        ("list", []) => list(client, uri),
        ("set", [name, value]) => set(client, uri, name, value),
        ("delete", []) => delete(client, uri, |_| true),
        ("delete", [name]) => delete(client, uri, |other| other == name),
        ("find", [name]) => find(client, uri, name, |_| true),
        ("find", [name, operator, wanted]) => {
            let order = ordering(operator)?;
            find(client, uri, name, |value| value.cmp(wanted) == order)
        }
        _ => Err(Code::Argument.ack("expected get, set, delete, list or find, with their arguments")),
    }
}

fn ordering(operator: &str) -> Answered<Ordering> {
    match operator {
        "=" => Ok(Ordering::Equal),
        "<" => Ok(Ordering::Less),
        ">" => Ok(Ordering::Greater),
        other => Err(expected("=, < or >", other)),
    }
}

/// The name that a song's stickers are stored under, and the index that it was found in.
fn key_of(client: &Client, uri: &str) -> Answered<(String, Arc<Index>)> {
    let catalogue = client.hub.catalogue();
    let key = catalogue.track(uri)?.sticker_key();
    Ok((key, catalogue.index))
}

fn write_sticker(client: &mut Client, name: &str, value: &str) -> Answered {
    client.out.pair("sticker", format_args!("{name}={value}"))
}

fn get(client: &mut Client, uri: &str, name: &str) -> Answered {
    let (song, index) = key_of(client, uri)?;
    let songs = client.hub.stickers.read(&index)?;
    let stickers = songs.get(&song).ok_or_else(no_such_sticker)?;
    let value = stickers.get(name).ok_or_else(no_such_sticker)?;
    write_sticker(client, name, value)
}

fn list(client: &mut Client, uri: &str) -> Answered {
    let (song, index) = key_of(client, uri)?;
    let songs = client.hub.stickers.read(&index)?;
    if let Some(stickers) = songs.get(&song) {
        for (name, value) in stickers {
            write_sticker(client, name, value)?;
        }
    }
    Ok(())
}

fn set(client: &mut Client, uri: &str, name: &str, value: &str) -> Answered {
    let (song, _) = key_of(client, uri)?;
    client.set_sticker(Sticker { song, name: name.into(), value: value.into() })
}

/// Deletes the stickers of a song whose names match.
fn delete(client: &Client, uri: &str, matches: impl Fn(&String) -> bool) -> Answered {
    let (song, index) = key_of(client, uri)?;
    let store = &client.hub.stickers;
    let has_match = store.read(&index)?.get(&song).is_some_and(|stickers| stickers.keys().any(&matches));
    if !has_match {
        return Err(no_such_sticker());
    }
    store.change(&index, |songs| songs.entry(song).or_default().retain(|name, _| !matches(name)))?;
    client.hub.look_at_files();
    Ok(())
}

/// Lists the songs below a folder that have a sticker of that name whose value matches.
fn find(client: &mut Client, folder: &str, name: &str, matches: impl Fn(&String) -> bool) -> Answered {
    let catalogue = client.hub.catalogue();
    let within = match catalogue.find(folder) {
        Ok(node) => catalogue.tracks_of(node),
        Err(_) => 0..0,
    };
    for (song, stickers) in client.hub.stickers.read(&catalogue.index)?.iter() {
        if let Some(value) = stickers.get(name)
            && matches(value)
            && let Some(track) = catalogue.index.by_sticker_key(song)
            && within.contains(&track.number)
        {
            client.out.pair("file", catalogue.track_uri(track))?;
            write_sticker(client, name, value)?;
        }
    }
    Ok(())
}
