//! `albumart` and `readpicture`, which send a picture in pieces.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::mpd::catalogue::UriNode;
use crate::mpd::client::{Client, Named};
use crate::mpd::wire::{self, Answered, Code, Stop};
use crate::source::Location;
use crate::track::{Entry, cover};

/// Reads the picture for a URI, if it has one.
type ReadPicture = fn(&Client, &str) -> Answered<Option<Vec<u8>>>;

pub fn of_folder(client: &mut Client, words: &[String]) -> Answered {
    let has_picture = send_piece(client, "albumart", words, read_from_folder)?;
    if !has_picture {
        return Err(Code::Missing.ack("its folder has no cover"));
    }
    Ok(())
}

/// A song with no picture gets an empty answer, not a refusal.
pub fn embedded(client: &mut Client, words: &[String]) -> Answered {
    send_piece(client, "readpicture", words, read_from_tags)?;
    Ok(())
}

/// The picture is read for its first piece, and kept until its last. Returns whether there is one.
fn send_piece(
    client: &mut Client,
    command: &'static str,
    words: &[String],
    read: ReadPicture,
) -> Answered<bool> {
    let uri = &words[0];
    let offset = wire::number::<u32>(&words[1])? as usize;
    let key = (command, uri.clone());
    let picture = match client.picture.take() {
        Some((kept_key, picture)) if kept_key == key && offset > 0 => Some(picture),
        _ => match cover_of_url(client, uri) {
            Some(url) => Some(cover::fetch(&url)?),
            None => read(client, uri)?,
        },
    };
    let Some(picture) = picture else { return Ok(false) };
    let Some(rest) = picture.get(offset..) else {
        return Err(Code::Argument.ack("the offset is past the picture's end"));
    };
    client.out.pair("size", picture.len())?;
    if command == "readpicture"
        && let Some(media_type) = cover::media_type(&picture)
    {
        client.out.pair("type", media_type)?;
    }
    client.out.binary(&rest[..rest.len().min(client.binary_limit)])?;
    if rest.len() > client.binary_limit {
        client.picture = Some((key, picture));
    }
    Ok(true)
}

/// The picture that a feed or a web page names for a URL in the queue.
fn cover_of_url(client: &Client, uri: &str) -> Option<Location> {
    if !uri.contains("://") {
        return None;
    }
    let snapshot = client.hub.player.latest();
    let is_named = |entry: &&Arc<Entry>| entry.location.path().is_none() && entry.location.address() == uri;
    let entry = snapshot.queue.list.iter().map(|item| &item.entry).find(is_named)?;
    entry.description(entry.details().as_deref()).cover
}

fn read_from_tags(client: &Client, uri: &str) -> Answered<Option<Vec<u8>>> {
    let path = path_of(client, uri)?;
    if !path.is_file() {
        return Err(no_such_file());
    }
    Ok(cover::embedded(&path)?)
}

fn read_from_folder(client: &Client, uri: &str) -> Answered<Option<Vec<u8>>> {
    let path = path_or_its_folder(client, uri)?;
    let folder = if path.is_dir() { Some(path.as_path()) } else { path.parent() };
    match folder.and_then(cover::in_folder) {
        Some(picture) if may_read(client, &picture) => Ok(Some(cover::read(&picture)?)),
        _ => Ok(None),
    }
}

/// A cover may lie above its song's folder, and so outside the library, which is all that TCP reaches.
fn may_read(client: &Client, picture: &Path) -> bool {
    client.mailbox.is_local || client.hub.catalogue().index.roots().any(|root| picture.starts_with(root))
}

/// Clients name a song, its folder, or any name within that folder.
fn path_or_its_folder(client: &Client, uri: &str) -> Answered<PathBuf> {
    let path = path_of(client, uri);
    if path.is_err()
        && !uri.starts_with('/')
        && let Some((folder_uri, _)) = uri.rsplit_once('/')
        && let Ok(folder) = path_of(client, folder_uri)
    {
        return Ok(folder);
    }
    path
}

fn path_of(client: &Client, uri: &str) -> Answered<PathBuf> {
    match client.locate(&client.hub.catalogue(), uri)? {
        Named::Library(UriNode::Track(track)) => Ok(track.path()),
        Named::Library(UriNode::Folder(folder)) => Ok(folder.root().join(folder.below_root())),
        Named::Library(UriNode::Top) => Err(no_such_file()),
        Named::Elsewhere(location) => location.path().map(PathBuf::from).ok_or_else(no_such_file),
    }
}

fn no_such_file() -> Stop {
    Code::Missing.ack("there is no such file")
}
