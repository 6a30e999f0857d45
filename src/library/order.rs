//! The library's folders in the order in which they play.
//!
//! It is the order of `--sort track`. Files and folders come together, by name, and then a folder's own
//! tracks take the places of its files by album and number, as MPD's clients expect.

use super::format::track;
use super::index::{Folder, Index, Track};
use crate::base::collate::SortName;

#[derive(Clone, Copy)]
pub enum Member<'a> {
    Track(Track<'a>),
    Folder(Folder<'a>),
}

impl<'a> Member<'a> {
    fn sort_name(self) -> SortName<'a> {
        match self {
            Self::Track(track) => {
                let folded = track.index.folded(track.column(track::NAME));
                SortName::with_folded(track.file_name().as_os_str(), folded)
            }
            Self::Folder(folder) => SortName::new(folder.below_root().file_name().unwrap_or_default()),
        }
    }
}

impl Index {
    /// A folder's own tracks and the folders right below it.
    pub fn members<'a>(&'a self, folder: Folder<'a>) -> Vec<Member<'a>> {
        let tracks = folder.own_tracks().map(|number| Member::Track(self.track(number)));
        let all = tracks.chain(folder.children().map(Member::Folder));
        let mut named: Vec<_> = all.map(|member| (member.sort_name(), member)).collect();
        named.sort_by(|(name, _), (other, _)| name.cmp(other));
        let mut by_tags = folder.own_tracks().map(|number| Member::Track(self.track(number)));
        let in_order = named.into_iter().filter_map(|(_, member)| match member {
            Member::Track(_) => by_tags.next(),
            Member::Folder(_) => Some(member),
        });
        in_order.collect()
    }

    /// The folder itself and all that is below it. Each folder is followed by its members.
    pub fn tree<'a>(&'a self, top: Folder<'a>) -> impl Iterator<Item = Member<'a>> {
        let mut pending = vec![Member::Folder(top)];
        std::iter::from_fn(move || {
            let member = pending.pop()?;
            if let Member::Folder(folder) = member {
                pending.extend(self.members(folder).into_iter().rev());
            }
            Some(member)
        })
    }

    /// The tracks in a folder and below it.
    pub fn tracks_below<'a>(&'a self, top: Folder<'a>) -> impl Iterator<Item = Track<'a>> {
        self.tree(top).filter_map(|member| match member {
            Member::Track(track) => Some(track),
            Member::Folder(_) => None,
        })
    }

    /// Every track, folder by folder.
    pub(super) fn tracks_in_order(&self) -> impl Iterator<Item = Track<'_>> {
        let tops = self.folders().filter(|folder| folder.below_root().as_os_str().is_empty());
        tops.flat_map(|top| self.tracks_below(top))
    }
}
