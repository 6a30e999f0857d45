//! The command `playlists`.

use std::path::Path;
use std::sync::Arc;

use super::entries::without_standard_input;
use super::known::{KnownEntries, TagTimeout};
use crate::base::collate::folded;
use crate::base::{Failure, Outcome};
use crate::command::{Answer, PlaylistAdd, PlaylistEdit, PlaylistListing, PlaylistsArgs};
use crate::library::rename_playlist;
use crate::playlist::stored::{self, M3uDocument};
use crate::playlist::{Expansion, expand_to_store};
use crate::track::Entry;

/// What `playlists add` needs to know of whoever carries it out.
pub struct Adder<'a> {
    /// Where relative paths start.
    pub folder: Option<&'a Path>,
    /// The tracks of the queue that are meant if the command names no source.
    pub queued: Vec<Arc<Entry>>,
    /// It gives meaning to cuts in frames.
    pub rate: u32,
    pub timeout: TagTimeout<'a>,
}

pub fn playlists(command: &PlaylistsArgs, adder: Adder, problems: &mut Vec<Failure>) -> Outcome<Answer> {
    match &command.edit {
        None => return Ok(list(problems)),
        Some(PlaylistEdit::Add(command)) => return add(command, adder, problems),
        Some(PlaylistEdit::Remove { playlist, places }) => stored::remove(playlist, places)?,
        Some(PlaylistEdit::Move { playlist, places, to }) => stored::move_to(playlist, places, *to)?,
        Some(PlaylistEdit::Rename { playlist, new }) => rename_playlist(playlist, new, problems)?,
        Some(PlaylistEdit::Delete { playlist }) => stored::delete(playlist)?,
    }
    Ok(Answer::Done)
}

fn list(problems: &mut Vec<Failure>) -> Answer {
    let mut playlists = Vec::new();
    for playlist in stored::list() {
        let tracks = stored::read(&playlist.path).map(|document| document.blocks.len());
        playlists.push(PlaylistListing {
            name: playlist.name,
            tracks: tracks.map_err(|failure| problems.push(failure)).ok(),
            path: playlist.path.to_string_lossy().into(),
        });
    }
    Answer::Playlists { playlists }
}

impl PlaylistAdd {
    /// The entries of its sources or its search. Feeds stay feeds, so nothing is fetched.
    pub fn expand(&self, folder: Option<&Path>) -> Outcome<Expansion> {
        let selection = self.selection();
        if selection.search.is_some() {
            return selection.expand(&[], folder, &|_| ());
        }
        let sources = without_standard_input(&self.sources)?;
        expand_to_store(sources, folder, self.sort.of_folders(), selection.options(folder)?)
    }
}

fn add(command: &PlaylistAdd, adder: Adder, problems: &mut Vec<Failure>) -> Outcome<Answer> {
    let mut entries = Vec::new();
    if command.takes_from_the_queue() {
        if adder.queued.is_empty() {
            return Err(Failure::new("nothing is playing; name a SOURCE"));
        }
        let own = command.selection().options(adder.folder)?;
        for entry in adder.queued {
            let options = Arc::new(own.before(&entry.options));
            if options == entry.options {
                entries.push(entry);
            } else {
                entries.push(Arc::new(Entry::new(
                    entry.location.clone(),
                    entry.label.clone(),
                    None,
                    options,
                )));
            }
        }
    } else {
        let found = command.expand(adder.folder)?;
        problems.extend(found.problems);
        entries = found.entries;
    }
    for pipe in entries.extract_if(.., |entry| entry.location.is_pipe()) {
        problems.push(pipe.blame(Failure::new("a pipe plays only once, so a playlist cannot keep it")));
    }
    if entries.is_empty() {
        return Ok(Answer::Done);
    }
    let note = note_on_a_new_name(&command.playlist);
    let known = KnownEntries::gather(entries, Some(adder.rate), adder.timeout);
    stored::append(&command.playlist, known.blocks(adder.rate))?;
    Ok(note.map_or(Answer::Done, |note| Answer::Note { note }))
}

/// Letter case and accents tell names apart, which whoever types `Mix` for `mix` may not expect.
fn note_on_a_new_name(name: &str) -> Option<String> {
    let all = stored::list();
    if all.iter().any(|playlist| playlist.name == name) {
        return None;
    }
    let alike = all.iter().find(|playlist| folded(&playlist.name) == folded(name))?;
    Some(format!("warning: `{name}` is a new playlist, beside `{}`", alike.name))
}

impl KnownEntries {
    /// The lines that a stored playlist has for each entry.
    pub fn blocks(&self, rate: u32) -> Vec<String> {
        let places = self.entries.iter().enumerate();
        places.map(|(place, entry)| M3uDocument::block_of(entry, &self.description(place), rate)).collect()
    }
}
