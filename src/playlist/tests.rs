//! Each format, as people really save it, gives the rows of the clean file.

use proptest::prelude::*;

use super::*;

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
    let parsed = parse(bytes, format, None).unwrap();
    assert_eq!(parsed.faults, []);
    parsed
        .rows
        .into_iter()
        .map(|row| (row.target.trim().into(), row.label.and_then(|label| label.title)))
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
        parse(text.as_bytes(), format, None).unwrap().rows.iter().map(|row| row.line).collect::<Vec<_>>()
    });
    assert_eq!(lines, [[3, 4], [3, 2], [3, 5], [1, 5], [3, 4]]);
}

proptest! {
    #![proptest_config(crate::base::seeded(2000))]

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
        match parse(&bytes, format, None) {
            Ok(parsed) => prop_assert!(parsed.rows.iter().all(|row| (1..=lines).contains(&row.line))),
            Err(failure) => prop_assert!(!failure.message.is_empty()),
        }
    }
}
