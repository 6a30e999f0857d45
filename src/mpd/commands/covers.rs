//! `albumart` and `readpicture`, which send a picture in pieces.

use std::path::PathBuf;

use crate::base::Outcome;
use crate::mpd::catalogue::Node;
use crate::mpd::client::{Client, Named};
use crate::mpd::wire::{self, Answered, Code};
use crate::track::cover;

fn path_of(client: &Client, uri: &str) -> Answered<PathBuf> {
    match client.locate(&client.hub.catalogue(), uri)? {
        Named::Library(Node::Track(track)) => Some(track.path()),
        Named::Library(Node::Folder(folder)) => Some(folder.root().join(folder.below_root())),
        Named::Library(Node::Top) => None,
        Named::Elsewhere(location) => location.path().map(PathBuf::from),
    }
    .ok_or_else(|| Code::Missing.ack("there is no such file"))
}

/// The picture is read for its first piece, and kept until its last. Returns whether there is one.
fn send(
    client: &mut Client,
    command: &'static str,
    words: &[String],
    read: impl FnOnce(&Client) -> Answered<Outcome<Option<Vec<u8>>>>,
) -> Answered<bool> {
    let (key, offset) = ((command, words[0].clone()), wire::place(&words[1])?);
    let picture = match client.picture.take().filter(|(known, _)| *known == key && offset > 0) {
        Some((_, picture)) => Some(picture),
        None => read(client)??,
    };
    let Some(picture) = picture else { return Ok(false) };
    let rest =
        picture.get(offset..).ok_or_else(|| Code::Argument.ack("the offset is past the picture's end"))?;
    client.out.pair("size", picture.len())?;
    if let Some(media_type) = cover::media_type(&picture).filter(|_| command == "readpicture") {
        client.out.pair("type", media_type)?;
    }
    client.out.binary(&rest[..rest.len().min(client.binary_limit)])?;
    client.picture = (rest.len() > client.binary_limit).then_some((key, picture));
    Ok(true)
}

/// Clients name a song, its folder, or any name within that.
pub fn of_folder(client: &mut Client, words: &[String]) -> Answered {
    let read = |client: &Client| {
        let beside = |refusal| {
            words[0].rsplit_once('/').and_then(|(folder, _)| path_of(client, folder).ok()).ok_or(refusal)
        };
        let path = path_of(client, &words[0])
            .or_else(|refusal| if words[0].starts_with('/') { Err(refusal) } else { beside(refusal) })?;
        let folder = if path.is_dir() { Some(&*path) } else { path.parent() };
        let is_reachable = |it: &PathBuf| {
            client.mailbox.is_local || client.hub.catalogue().index.roots().any(|root| it.starts_with(root))
        };
        Ok(folder
            .and_then(cover::in_folder)
            .filter(is_reachable)
            .map(|picture| cover::read(&picture))
            .transpose())
    };
    send(client, "albumart", words, read)?
        .then_some(())
        .ok_or_else(|| Code::Missing.ack("its folder has no cover"))
}

pub fn embedded(client: &mut Client, words: &[String]) -> Answered {
    let read = |client: &Client| match path_of(client, &words[0])? {
        path if path.is_file() => Ok(cover::embedded(&path)),
        _ => Err(Code::Missing.ack("there is no such file")),
    };
    send(client, "readpicture", words, read).map(drop)
}
