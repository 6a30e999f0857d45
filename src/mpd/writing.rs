//! Writes a client's additions to stored playlists and stickers, at once or together.

use std::path::{Path, PathBuf};

use super::additions::{Additions, PendingAdditions, Sticker};
use super::client::Client;
use super::wire::{Answered, Stop};
use crate::playlist::stored::Size;

/// The first line of a command list whose addition could not be written, and why.
pub struct Unwritten {
    pub line: usize,
    pub stop: Stop,
}

impl Client {
    pub fn append_to_playlist(&mut self, path: PathBuf, blocks: Vec<String>) -> Answered {
        let additions = &mut self.additions;
        let Some(size) = additions.sizes.get_mut(&path) else {
            let size = self.write_blocks(&path, blocks)?;
            self.additions.sizes.insert(path, size);
            return Ok(());
        };
        *size = size.with(&blocks)?;
        additions.waiting_bytes += blocks.iter().map(String::len).sum::<usize>();
        additions.blocks.entry(path).or_insert(PendingAdditions::at(additions.line)).items.extend(blocks);
        Ok(())
    }

    pub fn set_sticker(&mut self, sticker: Sticker) -> Answered {
        let additions = &mut self.additions;
        if !additions.has_written_stickers {
            additions.has_written_stickers = true;
            return self.write_stickers(vec![sticker]);
        }
        additions.waiting_bytes += sticker.song.len() + sticker.name.len() + sticker.value.len();
        additions.stickers.get_or_insert(PendingAdditions::at(additions.line)).items.push(sticker);
        Ok(())
    }

    /// Writes all that waits, and ends the run. A file that fails does not keep the others from being
    /// written, so every line before the one that is named has been stored.
    pub fn write_additions(&mut self) -> Result<(), Unwritten> {
        let Additions { blocks, stickers, .. } = std::mem::take(&mut self.additions);
        let mut failures = Vec::new();
        for (path, batch) in blocks {
            if let Err(stop) = self.write_blocks(&path, batch.items) {
                failures.push(Unwritten { line: batch.first_line, stop });
            }
        }
        if let Some(batch) = stickers
            && let Err(stop) = self.write_stickers(batch.items)
        {
            failures.push(Unwritten { line: batch.first_line, stop });
        }
        match failures.into_iter().min_by_key(|failure| failure.line) {
            Some(first) => Err(first),
            None => Ok(()),
        }
    }

    fn write_blocks(&self, path: &Path, new: Vec<String>) -> Answered<Size> {
        self.edit_playlist(path, true, |blocks| {
            blocks.extend(new);
            Ok(())
        })
    }

    fn write_stickers(&self, stickers: Vec<Sticker>) -> Answered {
        self.hub.stickers.change(&self.hub.catalogue().index, |songs| {
            for Sticker { song, name, value } in stickers {
                songs.entry(song).or_default().insert(name, value);
            }
        })?;
        self.hub.look_at_files();
        Ok(())
    }
}
