//! The rows of the plain lists, as they are read from the disk.

use crate::player;
use crate::playlist::stored;
use crate::ui::messages::ListRow;

pub fn playlists() -> Vec<ListRow> {
    stored::list()
        .into_iter()
        .map(|it| ListRow { name: it.name, source: it.path.into(), ..ListRow::default() })
        .collect()
}

pub fn sounds() -> Vec<ListRow> {
    player::sound_names().into_iter().map(|name| ListRow { name, ..ListRow::default() }).collect()
}
