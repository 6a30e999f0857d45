//! A connection's own settings, and what the server says of itself.

use std::thread;
use std::time::Duration;

use crate::decode::Tag;
use crate::mpd::catalogue::spelt;
use crate::mpd::client::Client;
use crate::mpd::song::TagMask;
use crate::mpd::wire::{self, Answered, Code, expected};
use crate::playlist::AUDIO_EXTENSIONS;

/// It slows down guessing.
const AFTER_A_WRONG_PASSWORD: Duration = Duration::from_millis(500);
/// Clients ask for these whether or not a server keeps them.
const TAGS_NOT_KEPT: [&str; 6] =
    ["Comment", "TitleSort", "Mood", "ShowMovement", "DiscSubtitle", "MUSICBRAINZ_RELEASEGROUPID"];

pub fn password(client: &mut Client, words: &[String]) -> Answered {
    // Every byte is compared, so the time tells nothing.
    let is_it = |password: &String| {
        let difference =
            password.bytes().zip(words[0].bytes()).fold(0, |all, (one, other)| all | one ^ other);
        (difference == 0) & (password.len() == words[0].len())
    };
    if !client.hub.password.as_ref().is_some_and(is_it) {
        thread::sleep(AFTER_A_WRONG_PASSWORD);
        return Err(Code::Password.ack("incorrect password"));
    }
    client.is_admitted = true;
    Ok(())
}

pub fn binary_limit(client: &mut Client, words: &[String]) -> Answered {
    let limit = Some(wire::place(&words[0])?).filter(|&limit| limit >= 64);
    limit.map(|limit| client.binary_limit = limit).ok_or_else(|| expected("64 or more", &words[0]))
}

pub fn tag_types(client: &mut Client, words: &[String]) -> Answered {
    let Some((verb, names)) = words.split_first() else {
        return Tag::all()
            .filter(|&tag| client.tags.has(tag))
            .try_for_each(|tag| client.out.pair("tagtype", tag.name()));
    };
    let kept =
        names.iter().filter(|name| !TAGS_NOT_KEPT.iter().any(|known| name.eq_ignore_ascii_case(known)));
    let named = kept.map(|name| wire::tag(name)).try_fold(0, |all, tag| tag.map(|tag| all | 1 << tag as u32));
    client.tags = match (&**verb, names.is_empty()) {
        ("all", true) => TagMask::ALL,
        ("clear", true) => TagMask(0),
        ("enable", false) => TagMask(client.tags.0 | named?),
        ("disable", false) => TagMask(client.tags.0 & !named?),
        _ => return Err(Code::Argument.ack("expected all, clear, or enable or disable with tags")),
    };
    Ok(())
}

pub fn config(client: &mut Client, _: &[String]) -> Answered {
    client.hub.catalogue().sole_root().map_or(Ok(()), |root| client.out.pair("music_directory", spelt(root)))
}

/// Where the music lies on the disk is told only to a local client.
pub fn mounts(client: &mut Client, _: &[String]) -> Answered {
    client.out.pair("mount", "")?;
    let catalogue = client.hub.catalogue();
    catalogue
        .sole_root()
        .filter(|_| client.mailbox.is_local)
        .map_or(Ok(()), |root| client.out.pair("storage", spelt(root)))
}

pub fn partition(_: &mut Client, words: &[String]) -> Answered {
    if words[0] == "default" {
        Ok(())
    } else {
        Err(Code::Missing.ack("there is only the partition \"default\""))
    }
}

pub fn url_handlers(client: &mut Client, _: &[String]) -> Answered {
    let local = client.mailbox.is_local.then_some("file://");
    local.into_iter().chain(["http://", "https://"]).try_for_each(|scheme| client.out.pair("handler", scheme))
}

pub fn decoders(client: &mut Client, _: &[String]) -> Answered {
    client.out.pair("plugin", "segue")?;
    AUDIO_EXTENSIONS.into_iter().try_for_each(|extension| client.out.pair("suffix", extension))
}
