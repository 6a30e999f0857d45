//! Each format, as people really save it, gives the rows of the clean file.

use std::sync::Arc;

use clap::Args;
use proptest::prelude::*;

use super::*;
use crate::decode::{ReadOptions, Tag, Tags};
use crate::source::Location;
use crate::track::{Entry, Sorting, TrackOptions};

const SAMPLES: [(ListFormat, &str); 5] = [
    (ListFormat::M3u, "#EXTM3U\n#EXTINF:12 group=\"a,b\",één, two\nsub/1.ogg\n2.ogg\n"),
    (
        ListFormat::Pls,
        "[playlist]\nFile2=2.ogg\nFile1=sub/1.ogg\nTitle1=één, two\nLength1=12\nNumberOfEntries=2\n",
    ),
    (
        ListFormat::Xspf,
        "<?xml version=\"1.0\"?>\n<playlist xmlns=\"http://xspf.org/ns/0/\"><trackList>\n<track><location>sub/1.ogg</location>\n\
         <title>één, two</title></track>\n<track><location>2.ogg</location></track>\n</trackList></playlist>\n",
    ),
    (
        ListFormat::Cue,
        "FILE \"sub/1.ogg\" WAVE\nTRACK 01 AUDIO\nTITLE \"één, two\"\nINDEX 01 00:00:00\nFILE 2.ogg WAVE\nTRACK 02 AUDIO\nINDEX 01 00:00:00\n",
    ),
    (
        ListFormat::Microsoft,
        "<asx>\n<entry><TITLE>&#233;én, two</TITLE>\n<ref href=\"sub/1.ogg\"/></entry>\n<entryref href=2.ogg>\n</asx>\n",
    ),
];

fn targets_and_titles(bytes: &[u8], format: ListFormat) -> Vec<(String, Option<String>)> {
    let parsed = parse(bytes, format, None, feed::FeedContext::NONE).unwrap();
    assert_eq!(parsed.faults, []);
    parsed
        .rows
        .into_iter()
        .map(|row| (row.target.trim().into(), row.label.and_then(|label| label.tags.text(Tag::Title))))
        .collect()
}

#[test]
fn every_spelling_gives_the_same_rows() {
    let expected = [("sub/1.ogg".to_owned(), Some("één, two".to_owned())), ("2.ogg".to_owned(), None)];
    for (format, clean) in SAMPLES {
        let keywords = ["#EXTINF", "FILE", "TRACK", "INDEX", "TITLE", "File", "Title", "trackList"];
        let texts = [
            clean.into(),
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            format!("\n \n{}", clean.replace('\n', " \t\n\n")),
            format!("\u{feff}{}", clean.trim_end()),
            keywords.iter().fold(clean.to_owned(), |text, word| text.replace(word, &word.to_lowercase())),
        ];
        let utf_16 =
            |order: fn(u16) -> [u8; 2]| format!("\u{feff}{clean}").encode_utf16().flat_map(order).collect();
        for bytes in texts
            .map(String::into_bytes)
            .into_iter()
            .chain([utf_16(u16::to_le_bytes), utf_16(u16::to_be_bytes)])
        {
            assert_eq!(targets_and_titles(&bytes, format), expected, "{:?}", String::from_utf8_lossy(&bytes));
        }
    }
}

#[test]
fn rows_know_their_lines() {
    let lines = SAMPLES.map(|(format, text)| {
        parse(text.as_bytes(), format, None, feed::FeedContext::NONE)
            .unwrap()
            .rows
            .iter()
            .map(|row| row.line)
            .collect::<Vec<_>>()
    });
    assert_eq!(lines, [[3, 4], [3, 2], [3, 5], [1, 5], [3, 4]]);
}

/// A value for each flag of an entry's options. A flag that has none here fails the test below.
const FLAG_VALUES: [(&str, &str); 11] = [
    ("start", "=7f"),
    ("end", "=1.5s"),
    ("gain", "=-6dB"),
    ("fade-in", "=0.25s"),
    ("fade-out", "=9f"),
    ("loop", "=forever"),
    ("resume", ""),
    ("raw", "=s16le:8000:1"),
    ("encoding", "=Shift_JIS"),
    ("vorbis", "=lewton"),
    ("sort", "=track"),
];

#[test]
fn every_flag_is_read_and_saved_under_its_own_name() {
    let grammar = TrackOptions::augment_args(clap::Command::new("add"));
    let grammar = Sorting::augment_args(ReadOptions::augment_args(grammar));
    let mut fields = vec!["retry=3".to_owned(), "fallback=file:///a%20b/%FF%0A".to_owned()];
    for flag in grammar.get_arguments().filter_map(clap::Arg::get_long) {
        let (_, value) = FLAG_VALUES.iter().find(|(name, _)| *name == flag).expect(flag);
        fields.push(format!("{flag}{value}"));
    }
    let row = m3u::parse(&format!("#EXTSEGUE:version=2 {}\na.wav", fields.join(" "))).unwrap().rows.remove(0);
    let options = Arc::new(Options::default().before(&row.options.unwrap()));
    let line = options::write(&Entry::new(Location::File("/a.wav".into()), None, None, options)).unwrap();
    let mut saved: Vec<_> = line.split(' ').skip(1).collect();
    saved.sort();
    fields.sort();
    assert_eq!(saved, fields);
}

proptest! {
    #![proptest_config(crate::base::seeded(2000))]

    #[test]
    fn no_tag_can_break_its_line(title in "a[a %#=,\r\n\t\u{85}\u{a0}\u{2028}é2]{0,12}a") {
        let label = Label::of_sheet(Tags::titled(title));
        let entry = Entry::new(Location::File("/a.wav".into()), Some(Box::new(label)), None, Default::default());
        let block = stored::M3uDocument::block_of(&entry, &entry.description(None), 48_000);
        let read = m3u::parse(&block).unwrap();
        prop_assert_eq!((read.rows.len(), read.faults.len()), (1, 0));
        prop_assert_eq!(&read.rows[0].label, &entry.label);
    }

    #[test]
    fn a_mutated_playlist_is_read_or_refused(sample in 0..SAMPLES.len(), edits in prop::collection::vec((0..200usize, 0..128u8, 0..3), 1..6)) {
        let (format, text) = SAMPLES[sample];
        let mut bytes = text.as_bytes().to_vec();
        for (at, byte, kind) in edits {
            let at = at % bytes.len();
            match kind {
                0 => bytes[at] = byte,
                1 => bytes.insert(at, byte),
                _ => drop(bytes.remove(at)),
            }
        }
        let lines = crate::base::text::numbered_lines(&String::from_utf8_lossy(&bytes)).count();
        match parse(&bytes, format, None, feed::FeedContext::NONE) {
            Ok(parsed) => prop_assert!(parsed.rows.iter().all(|row| (1..=lines).contains(&row.line))),
            Err(failure) => prop_assert!(!failure.message.is_empty()),
        }
    }
}
