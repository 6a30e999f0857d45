//! The library's folders in the order in which they play.
//!
//! The index keeps a folder's own tracks together, by album and number. A folder that is shown or
//! played has its files and folders together, in the order of their names, as it has on the disk.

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
        // The sort is stable, as the tracks of a disc image share one name.
        named.sort_by(|(name, _), (other, _)| name.cmp(other));
        named.into_iter().map(|(_, member)| member).collect()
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
}
