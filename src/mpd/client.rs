//! One client, as its commands see it.

use std::path::Path;
use std::sync::Arc;

use super::additions::Additions;
use super::catalogue::{MpdCatalogue, UriNode};
use super::hub::Hub;
use super::idle::{Mailbox, STORED_PLAYLIST};
use super::song::{Describer, TagMask};
use super::wire::{Answered, Code, Out};
use crate::base::limits;
use crate::command::{Answer, Command, SettingsChange};
use crate::player::Caller;
use crate::playlist::expand;
use crate::playlist::stored::{self, Size};
use crate::source::Location;
use crate::track::{Entry, Options, Sorting};

pub struct Client {
    pub hub: Arc<Hub>,
    pub mailbox: Arc<Mailbox>,
    pub out: Out,
    pub is_admitted: bool,
    pub tags: TagMask,
    pub binary_limit: usize,
    /// The picture that it is fetching in pieces, with the command and the URI that it asked with.
    pub picture: Option<((&'static str, String), Vec<u8>)>,
    pub additions: Additions,
}

/// What a URI names.
pub enum Named<'a> {
    Library(UriNode<'a>),
    /// A URL, or for a local client any path.
    Elsewhere(Location),
}

impl Client {
    pub fn run(&self, command: Command) -> Answered {
        Ok(self.hub.player.command(command)?)
    }

    pub fn set(&self, change: SettingsChange) -> Answered {
        self.run(change.into())
    }

    pub fn ask(&self, command: Command) -> Answered<Answer> {
        let mut reply = self.hub.player.run(command, Caller::default());
        reply.problems.pop().map_or(Ok(reply.answer), |problem| Err(problem.into()))
    }

    pub fn describer<'a>(&self, catalogue: &'a MpdCatalogue, reads_files: bool) -> Describer<'a> {
        Describer::new(catalogue, self.hub.player.rate(), reads_files)
    }

    /// Every URI that may lead outside the library comes through here.
    pub fn locate<'a>(&self, catalogue: &'a MpdCatalogue, uri: &str) -> Answered<Named<'a>> {
        let is_path = uri.starts_with('/') && uri != "/";
        let url = if uri.contains("://") { Location::from_url(uri) } else { None };
        let location = match url {
            Some(url) => url.map_err(|failure| Code::Argument.ack(failure))?,
            None if is_path => Location::File(uri.into()),
            None => return catalogue.find(uri).map(Named::Library),
        };
        match location {
            Location::File(_) if !self.mailbox.is_local => {
                Err(Code::Permission.ack("over TCP, only the library can be reached"))
            }
            location => Ok(Named::Elsewhere(location)),
        }
    }

    /// A folder gives all its songs.
    pub fn entries(&self, catalogue: &MpdCatalogue, named: Named) -> Answered<Vec<Arc<Entry>>> {
        let options = Arc::<Options>::default();
        match named {
            Named::Library(node) if catalogue.tracks_of(node).len() > limits::QUEUE_ENTRIES => {
                Err(limits::too_many_entries().into())
            }
            Named::Library(node) => {
                let tops = match node {
                    UriNode::Top => catalogue.top_folders().collect(),
                    UriNode::Folder(folder) => vec![folder],
                    UriNode::Track(track) => return Ok(vec![track.entry(&options)]),
                };
                let tracks = tops.into_iter().flat_map(|top| catalogue.index.tracks_below(top));
                Ok(tracks.map(|track| track.entry(&options)).collect())
            }
            Named::Elsewhere(Location::File(path)) => {
                let mut found = expand(&[path.into()], None, Sorting::default(), Options::clone(&options))?;
                match found.problems.pop() {
                    Some(problem) if found.entries.is_empty() => Err(problem.into()),
                    _ => Ok(found.entries),
                }
            }
            Named::Elsewhere(url) => Ok(vec![Arc::new(Entry::new(url, None, None, options))]),
        }
    }

    /// Reads a stored playlist, changes it and writes it back. With `may_create`, it need not be there.
    pub fn edit_playlist(
        &self,
        path: &Path,
        may_create: bool,
        edit: impl FnOnce(&mut Vec<String>) -> Answered,
    ) -> Answered<Size> {
        let size = stored::edit(path, may_create, edit)?;
        self.playlists_have_changed();
        Ok(size)
    }

    pub fn playlists_have_changed(&self) {
        self.hub.look_at_files();
        // Two changes within one tick of the file system's clock look like one.
        self.hub.raise(STORED_PLAYLIST);
        self.hub.tell_other_doors();
    }
}
