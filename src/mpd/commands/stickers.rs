//! The `sticker` command.

use std::cmp::Ordering;

use crate::mpd::client::Client;
use crate::mpd::idle::STICKER;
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

/// The name that a song's stickers are stored under.
fn key_of(client: &Client, uri: &str) -> Answered<String> {
    let catalogue = client.hub.catalogue();
    Ok(catalogue.sticker_key(catalogue.track(uri)?))
}

fn write_sticker(client: &mut Client, name: &str, value: &str) -> Answered {
    client.out.pair("sticker", format_args!("{name}={value}"))
}

fn get(client: &mut Client, uri: &str, name: &str) -> Answered {
    let songs = client.hub.stickers.read()?;
    let stickers = songs.get(&key_of(client, uri)?).ok_or_else(no_such_sticker)?;
    let value = stickers.get(name).ok_or_else(no_such_sticker)?;
    write_sticker(client, name, value)
}

fn list(client: &mut Client, uri: &str) -> Answered {
    let songs = client.hub.stickers.read()?;
    if let Some(stickers) = songs.get(&key_of(client, uri)?) {
        for (name, value) in stickers {
            write_sticker(client, name, value)?;
        }
    }
    Ok(())
}

/// The session writes the sticker, together with those that follow it in a command list.
fn set(client: &mut Client, uri: &str, name: &str, value: &str) -> Answered {
    let song = key_of(client, uri)?;
    client.unwritten.stickers.push([song, name.into(), value.into()]);
    Ok(())
}

/// Deletes the stickers of a song whose names match.
fn delete(client: &Client, uri: &str, matches: impl Fn(&String) -> bool) -> Answered {
    let song = key_of(client, uri)?;
    let store = &client.hub.stickers;
    let has_match = store.read()?.get(&song).is_some_and(|stickers| stickers.keys().any(&matches));
    if !has_match {
        return Err(no_such_sticker());
    }
    store.change(|songs| songs.entry(song).or_default().retain(|name, _| !matches(name)))?;
    client.hub.raise(STICKER);
    Ok(())
}

/// Lists the songs below a folder that have a sticker of that name whose value matches.
fn find(client: &mut Client, folder: &str, name: &str, matches: impl Fn(&String) -> bool) -> Answered {
    let catalogue = client.hub.catalogue();
    let within = match catalogue.find(folder) {
        Ok(node) => catalogue.tracks_of(node),
        Err(_) => 0..0,
    };
    for (song, stickers) in client.hub.stickers.read()?.iter() {
        if let Some(value) = stickers.get(name)
            && matches(value)
            && let Some(track) = catalogue.by_sticker_key(song)
            && within.contains(&track.number)
        {
            client.out.pair("file", catalogue.track_uri(track))?;
            write_sticker(client, name, value)?;
        }
    }
    Ok(())
}
