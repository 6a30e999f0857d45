//! The text tags that segue keeps, under the names that MPD gave them.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tag {
    Artist,
    ArtistSort,
    Album,
    AlbumSort,
    AlbumArtist,
    AlbumArtistSort,
    Title,
    Track,
    Name,
    Genre,
    Date,
    OriginalDate,
    Composer,
    ComposerSort,
    Performer,
    Conductor,
    Work,
    Movement,
    MovementNumber,
    Ensemble,
    Location,
    Grouping,
    Disc,
    Label,
    ArtistId,
    AlbumId,
    AlbumArtistId,
    TrackId,
    ReleaseTrackId,
    WorkId,
}

/// In the order of the variants. The library's index stores a tag's place here.
static NAMES: [(Tag, &str); 30] = [
    (Tag::Artist, "Artist"),
    (Tag::ArtistSort, "ArtistSort"),
    (Tag::Album, "Album"),
    (Tag::AlbumSort, "AlbumSort"),
    (Tag::AlbumArtist, "AlbumArtist"),
    (Tag::AlbumArtistSort, "AlbumArtistSort"),
    (Tag::Title, "Title"),
    (Tag::Track, "Track"),
    (Tag::Name, "Name"),
    (Tag::Genre, "Genre"),
    (Tag::Date, "Date"),
    (Tag::OriginalDate, "OriginalDate"),
    (Tag::Composer, "Composer"),
    (Tag::ComposerSort, "ComposerSort"),
    (Tag::Performer, "Performer"),
    (Tag::Conductor, "Conductor"),
    (Tag::Work, "Work"),
    (Tag::Movement, "Movement"),
    (Tag::MovementNumber, "MovementNumber"),
    (Tag::Ensemble, "Ensemble"),
    (Tag::Location, "Location"),
    (Tag::Grouping, "Grouping"),
    (Tag::Disc, "Disc"),
    (Tag::Label, "Label"),
    (Tag::ArtistId, "MUSICBRAINZ_ARTISTID"),
    (Tag::AlbumId, "MUSICBRAINZ_ALBUMID"),
    (Tag::AlbumArtistId, "MUSICBRAINZ_ALBUMARTISTID"),
    (Tag::TrackId, "MUSICBRAINZ_TRACKID"),
    (Tag::ReleaseTrackId, "MUSICBRAINZ_RELEASETRACKID"),
    (Tag::WorkId, "MUSICBRAINZ_WORKID"),
];

impl Tag {
    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.iter().map(|&(tag, _)| tag)
    }

    pub fn at(place: usize) -> Option<Self> {
        NAMES.get(place).map(|&(tag, _)| tag)
    }

    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    /// Letter case, spaces, `_` and `-` do not count.
    pub fn named(name: &str) -> Option<Self> {
        fn letters(name: &str) -> impl Iterator<Item = u8> {
            name.bytes().filter(|byte| !b" _-".contains(byte)).map(|byte| byte.to_ascii_lowercase())
        }
        Self::all().find(|tag| letters(tag.name()).eq(letters(name)))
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
            _ => std::slice::from_ref(&NAMES[self as usize].0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tag_is_found_by_its_place_and_its_name() {
        for tag in Tag::all() {
            assert_eq!([Tag::at(tag as usize), Tag::named(tag.name())], [Some(tag); 2]);
        }
        assert_eq!(Tag::named("MusicBrainz Album Id"), Some(Tag::AlbumId));
    }
}
