//! The index against the plain way to match, and against damage.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use proptest::collection::vec;
use proptest::prelude::*;

use super::Index;
use super::build::{Builder, Record};
use super::format::Sections;
use crate::decode::{Survey, Tags};
use crate::library::Query;

/// Few letters, so that words often meet, also across the ends of texts.
const TEXT: &str = "[abÄß ]{1,4}";
const WORDS: &str =
    r#"((not:)?(artist:|albumartist:|path:|date:|composer:)?([abs/Ä]{1,3}|"a b"|1990-1999|-1989) ){0,3}"#;
const TAGS: [&str; 6] = ["title", "artist", "album", "albumartist", "genre", "composer"];

fn tags() -> impl Strategy<Value = Tags> {
    (vec((0..TAGS.len(), TEXT), 0..5), prop::option::of(1985..2005)).prop_map(|(values, year)| {
        let mut tags = Tags::default();
        for (tag, value) in values {
            tags.add(TAGS[tag], &value);
        }
        if let Some(year) = year {
            tags.add("date", &format!("{year}-05"));
        }
        tags
    })
}

fn index() -> impl Strategy<Value = Index> {
    prop::collection::btree_map(vec(TEXT, 0..3), prop::collection::btree_map(TEXT, tags(), 1..4), 0..6)
        .prop_map(|folders| {
            let mut builder = Builder::new(&["/ab".into()]);
            for (names, files) in folders {
                let record = |(name, tags): (String, Tags)| {
                    let survey = Survey {
                        codec: "flac".into(),
                        rate: 44_100,
                        channels: 2,
                        length: Some(1 << 33),
                        tags,
                    };
                    Record { name: name.into(), stamp: 1, modified: 2, part: None, encoding: None, survey }
                };
                let path = PathBuf::from_iter(names);
                builder.add_folder((0, &path), 0, |_| 0, files.into_iter().map(record).collect()).unwrap();
            }
            builder.finish()
        })
}

impl std::fmt::Debug for Index {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_list().entries(self.tracks().map(|track| (track.path(), track.tags()))).finish()
    }
}

fn read(bytes: &[u8]) -> crate::base::Outcome<Index> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).and_then(|()| file.rewind()).unwrap();
    Sections::read(file).map(Index)
}

proptest! {
    #![proptest_config(crate::base::seeded(300))]

    #[test]
    fn a_search_finds_what_the_query_admits_in_order(index in index(), words in WORDS) {
        let query = Query::new(&words);
        let admitted = index.tracks().filter(|track| {
            query.admits(track.tags().iter(), track.path().strip_prefix("/ab").unwrap().to_str().unwrap())
        });
        let found = index.search(&query);
        prop_assert!(found.iter().map(|track| track.album().number).is_sorted());
        let by_album: Vec<_> = index.albums().flat_map(|album| album.among(&found)).map(|track| track.number).collect();
        prop_assert_eq!(by_album, found.iter().map(|track| track.number).collect::<Vec<_>>());
        let mut numbers: Vec<_> = found.iter().map(|track| track.number).collect();
        numbers.sort_unstable();
        prop_assert_eq!(numbers, admitted.map(|track| track.number).collect::<Vec<_>>());
    }

    #[test]
    fn every_track_is_found_by_its_path_and_within_its_folders(index in index()) {
        for track in index.tracks() {
            let path = track.path();
            prop_assert!(index.of_file(&path).any(|found| found.number == track.number));
            for folder in index.folders() {
                let is_within = folder.and_those_below().any(|below| below.own_tracks().contains(&track.number));
                prop_assert_eq!(is_within, path.parent().unwrap().starts_with(Path::new("/ab").join(folder.below_root())));
            }
        }
    }

    #[test]
    fn a_mutated_index_is_never_taken_for_whole(mut index in index(), place: prop::sample::Index, flip in 1..=255u8) {
        let mut bytes = Vec::new();
        index.0.write(&mut bytes).unwrap();
        prop_assert_eq!(format!("{:?}", read(&bytes).unwrap()), format!("{index:?}"));
        prop_assert!(read(&bytes[..place.index(bytes.len())]).is_err());
        *place.get_mut(&mut bytes) ^= flip;
        prop_assert!(read(&bytes).is_err());
    }
}
