//! A connection's own settings, and what the server says of itself.

use std::thread;
use std::time::Duration;

use crate::base::text::equal_in_constant_time;
use crate::decode::Tag;
use crate::library::spelt;
use crate::mpd::client::Client;
use crate::mpd::song::TagMask;
use crate::mpd::wire::{self, Answered, Code, expected};
use crate::source::AUDIO_EXTENSIONS;

/// The delay slows down guessing.
const WRONG_PASSWORD_DELAY: Duration = Duration::from_millis(500);
const MIN_BINARY_LIMIT: usize = 64;
/// Clients ask for these whether or not a server keeps them.
const TAGS_NOT_KEPT: [&str; 5] =
    ["TitleSort", "Mood", "ShowMovement", "DiscSubtitle", "MUSICBRAINZ_RELEASEGROUPID"];

pub fn password(client: &mut Client, words: &[String]) -> Answered {
    let password = client.hub.password.as_deref();
    if !password.is_some_and(|password| equal_in_constant_time(password, &words[0])) {
        thread::sleep(WRONG_PASSWORD_DELAY);
        return Err(Code::Password.ack("incorrect password"));
    }
    client.is_admitted = true;
    Ok(())
}

pub fn binary_limit(client: &mut Client, words: &[String]) -> Answered {
    let limit = wire::number::<u32>(&words[0])? as usize;
    if limit < MIN_BINARY_LIMIT {
        return Err(expected(&format!("{MIN_BINARY_LIMIT} or more"), &words[0]));
    }
    client.binary_limit = limit;
    Ok(())
}

fn mask_of(names: &[String]) -> Answered<TagMask> {
    let mut mask = TagMask(0);
    for name in names {
        if !TAGS_NOT_KEPT.iter().any(|known| name.eq_ignore_ascii_case(known)) {
            mask.0 |= 1 << wire::tag(name)? as u32;
        }
    }
    Ok(mask)
}

pub fn tag_types(client: &mut Client, words: &[String]) -> Answered {
    let Some((verb, names)) = words.split_first() else {
        for tag in Tag::all() {
            if client.tags.has(tag) {
                client.out.pair("tagtype", tag.name())?;
            }
        }
        return Ok(());
    };
    client.tags = match verb.as_str() {
        "all" if names.is_empty() => TagMask::ALL,
        "clear" if names.is_empty() => TagMask(0),
        "enable" if !names.is_empty() => TagMask(client.tags.0 | mask_of(names)?.0),
        "disable" if !names.is_empty() => TagMask(client.tags.0 & !mask_of(names)?.0),
        _ => return Err(Code::Argument.ack("expected all, clear, or enable or disable with tags")),
    };
    Ok(())
}

pub fn config(client: &mut Client, _: &[String]) -> Answered {
    if let Some(root) = client.hub.catalogue().sole_root() {
        client.out.pair("music_directory", spelt(root))?;
    }
    Ok(())
}

/// Only a local client is told where the music lies on the disk.
pub fn mounts(client: &mut Client, _: &[String]) -> Answered {
    client.out.pair("mount", "")?;
    if client.mailbox.is_local
        && let Some(root) = client.hub.catalogue().sole_root()
    {
        client.out.pair("storage", spelt(root))?;
    }
    Ok(())
}

pub fn partition(_: &mut Client, words: &[String]) -> Answered {
    if words[0] != "default" {
        return Err(Code::Missing.ack("there is only the partition \"default\""));
    }
    Ok(())
}

pub fn url_handlers(client: &mut Client, _: &[String]) -> Answered {
    if client.mailbox.is_local {
        client.out.pair("handler", "file://")?;
    }
    client.out.pair("handler", "http://")?;
    client.out.pair("handler", "https://")
}

pub fn decoders(client: &mut Client, _: &[String]) -> Answered {
    client.out.pair("plugin", "segue")?;
    for extension in AUDIO_EXTENSIONS {
        client.out.pair("suffix", extension)?;
    }
    Ok(())
}
