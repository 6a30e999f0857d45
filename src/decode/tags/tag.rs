//! The text tags that segue keeps.

/// Declares the tags from one table, so that no list of them can lack one.
macro_rules! tags {
    ($($tag:ident, $name:literal, $field:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Tag {
            $($tag,)*
        }

        impl Tag {
            const ALL: &[Self] = &[$(Self::$tag,)*];

            /// Its name in MPD's protocol.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$tag => $name,)*
                }
            }

            /// Its name in JSON, in `--format` and in stored files.
            pub fn field(self) -> &'static str {
                match self {
                    $(Self::$tag => $field,)*
                }
            }

            pub fn of_field(field: &str) -> Option<Self> {
                match field {
                    $($field => Some(Self::$tag),)*
                    _ => None,
                }
            }
        }
    };
}

// The library's index stores a tag's place in this table, so a new tag goes at the end.
tags! {
    Artist, "Artist", "artist";
    ArtistSort, "ArtistSort", "artist_sort";
    Album, "Album", "album";
    AlbumSort, "AlbumSort", "album_sort";
    AlbumArtist, "AlbumArtist", "album_artist";
    AlbumArtistSort, "AlbumArtistSort", "album_artist_sort";
    Title, "Title", "title";
    Track, "Track", "number";
    Name, "Name", "name";
    Genre, "Genre", "genre";
    Date, "Date", "date";
    OriginalDate, "OriginalDate", "original_date";
    Composer, "Composer", "composer";
    ComposerSort, "ComposerSort", "composer_sort";
    Performer, "Performer", "performer";
    Conductor, "Conductor", "conductor";
    Work, "Work", "work";
    Movement, "Movement", "movement";
    MovementNumber, "MovementNumber", "movement_number";
    Ensemble, "Ensemble", "ensemble";
    Location, "Location", "location";
    Grouping, "Grouping", "grouping";
    Disc, "Disc", "disc";
    Label, "Label", "label";
    ArtistId, "MUSICBRAINZ_ARTISTID", "musicbrainz_artistid";
    AlbumId, "MUSICBRAINZ_ALBUMID", "musicbrainz_albumid";
    AlbumArtistId, "MUSICBRAINZ_ALBUMARTISTID", "musicbrainz_albumartistid";
    TrackId, "MUSICBRAINZ_TRACKID", "musicbrainz_trackid";
    ReleaseTrackId, "MUSICBRAINZ_RELEASETRACKID", "musicbrainz_releasetrackid";
    WorkId, "MUSICBRAINZ_WORKID", "musicbrainz_workid";
    Comment, "Comment", "comment";
    Compilation, "Compilation", "compilation";
}

impl Tag {
    pub const COUNT: usize = Self::ALL.len();

    pub fn all() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied()
    }

    pub fn at(place: usize) -> Option<Self> {
        Self::ALL.get(place).copied()
    }

    /// Finds a tag by its name in MPD's protocol. Letter case, spaces, `_` and `-` do not count.
    pub fn named(name: &str) -> Option<Self> {
        fn letters(name: &str) -> impl Iterator<Item = u8> {
            name.bytes().filter(|byte| !b" _-".contains(byte)).map(|byte| byte.to_ascii_lowercase())
        }
        Self::all().find(|tag| letters(tag.name()).eq(letters(name)))
    }

    /// Whether its value is a number from 1, or a side of a record, and not text.
    pub fn is_number(self) -> bool {
        matches!(self, Self::Track | Self::Disc)
    }

    /// This tag, then those that stand in for it where a track lacks it.
    pub fn with_stand_ins(self) -> &'static [Self] {
        match self {
            Self::AlbumArtist => &[Self::AlbumArtist, Self::Artist],
            Self::AlbumArtistSort => {
                &[Self::AlbumArtistSort, Self::AlbumArtist, Self::ArtistSort, Self::Artist]
            }
            Self::ArtistSort => &[Self::ArtistSort, Self::Artist],
            Self::AlbumSort => &[Self::AlbumSort, Self::Album],
            Self::ComposerSort => &[Self::ComposerSort, Self::Composer],
            _ => std::slice::from_ref(&Self::ALL[self as usize]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tag_is_found_by_its_place_and_its_names() {
        for tag in Tag::all() {
            assert_eq!(Tag::at(tag as usize), Some(tag));
            assert_eq!(Tag::named(tag.name()), Some(tag));
            assert_eq!(Tag::of_field(tag.field()), Some(tag));
        }
        assert_eq!(Tag::named("MusicBrainz Album Id"), Some(Tag::AlbumId));
    }
}
