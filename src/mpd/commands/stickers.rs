//! The `sticker` command.

use std::cmp::Ordering;

use crate::mpd::client::Client;
use crate::mpd::idle::STICKER;
use crate::mpd::wire::{Answered, Code, Stop, expected};

fn no_such_sticker() -> Stop {
    Code::Missing.ack("no such sticker")
}

pub fn sticker(client: &mut Client, words: &[String]) -> Answered {
    let (catalogue, hub) = (client.hub.catalogue(), client.hub.clone());
    if words[1] != "song" {
        return Err(expected("song", &words[1]));
    }
    let song = || catalogue.track(&words[2]).map(|track| catalogue.sticker_key(track));
    let mut write =
        |(name, value): (&String, &String)| client.out.pair("sticker", format_args!("{name}={value}"));
    match (&*words[0], &words[3..]) {
        ("get", [name]) => {
            let songs = hub.stickers.read()?;
            write(songs.get(&song()?).and_then(|all| all.get_key_value(name)).ok_or_else(no_such_sticker)?)
        }
        ("list", []) => hub.stickers.read()?.get(&song()?).into_iter().flatten().try_for_each(write),
        ("set", [name, value]) => {
            client.unwritten.stickers.push([song()?, name.clone(), value.clone()]);
            Ok(())
        }
        ("delete", [] | [_]) => {
            let (song, doomed) = (song()?, words.get(3));
            let is_doomed = |name: &String| doomed.is_none_or(|doomed| doomed == name);
            if !hub.stickers.read()?.get(&song).is_some_and(|all| all.keys().any(is_doomed)) {
                return Err(no_such_sticker());
            }
            hub.stickers.change(|songs| songs.entry(song).or_default().retain(|name, _| !is_doomed(name)))?;
            hub.raise(STICKER);
            Ok(())
        }
        ("find", [name]) => find(client, &words[2], name, |_| true),
        ("find", [name, operator, wanted]) => {
            let order = match &**operator {
                "=" => Ordering::Equal,
                "<" => Ordering::Less,
                ">" => Ordering::Greater,
                other => return Err(expected("=, < or >", other)),
            };
            find(client, &words[2], name, |value| value.cmp(wanted) == order)
        }
        _ => Err(Code::Argument.ack("expected get, set, delete, list or find, with their arguments")),
    }
}

fn find(client: &mut Client, folder: &str, name: &str, admits: impl Fn(&String) -> bool) -> Answered {
    let catalogue = client.hub.catalogue();
    let within = catalogue.find(folder).map_or(0..0, |node| catalogue.tracks_of(node));
    for (song, all) in client.hub.stickers.read()?.iter() {
        if let Some(value) = all.get(name).filter(|value| admits(value))
            && let Some(track) = catalogue.by_sticker_key(song).filter(|track| within.contains(&track.number))
        {
            client.out.pair("file", catalogue.track_uri(track))?;
            client.out.pair("sticker", format_args!("{name}={value}"))?;
        }
    }
    Ok(())
}
