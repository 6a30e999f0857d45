//! A tagged collection of any size, made in seconds. Each format is encoded once, and a track is that
//! file with its own tags written over placeholders.

use symphonia::core::checksum::Crc32;
use symphonia::core::io::Monitor;

use super::{Sandbox, noise};

/// The albums take these in turn.
const FORMATS: [&str; 8] = ["flac", "mp3", "flac", "ogg", "mp3", "m4a", "flac", "opus"];
const SYLLABLES: [&str; 16] =
    ["ba", "be", "ö", "da", "é", "fa", "go", "hi", "ka", "lo", "ma", "ñ", "ri", "sa", "to", "zu"];
const GENRES: [&str; 5] = ["Blues", "Metal", "Disco", "Indie", "Salsa"];
const TAGS: [(&str, &str); 7] = [
    ("title", "<title~~~~~~~~~~~~~~~>"),
    ("artist", "<artist~~~~~>"),
    ("album_artist", "<owner~~~~~~>"),
    ("album", "<album~~~~~~~~~~~~>"),
    ("genre", "<gen>"),
    ("date", "1897"),
    ("track", "7654"),
];

pub struct Song {
    pub path: String,
    pub title: String,
    pub artist: String,
    pub album: String,
    pub date: String,
    pub number: usize,
}

/// Ten tracks to an album and four albums to an artist, as `FOLDER/ARTIST/YEAR - ALBUM/NN TITLE`.
pub fn generate(sandbox: &Sandbox, folder: &str, count: usize) -> Vec<Song> {
    sandbox.wav("blank.wav", &noise(2000, 1));
    let options = TAGS.map(|(tag, blank)| format!("-metadata '{tag}={blank}'")).join(" ");
    let outputs = ["flac", "mp3", "ogg", "m4a", "opus"]
        .map(|kind| format!("{options} -metadata_header_padding 0 blank.{kind}"));
    sandbox.sh(&format!("ffmpeg -v error -y -i blank.wav {}", outputs.join(" ")));
    let blanks = FORMATS.map(|format| sandbox.read(&format!("blank.{format}")));
    let mut random = fastrand::Rng::with_seed(1);
    let mut name = |words: usize| {
        let mut word = || String::from_iter((0..3).map(|_| SYLLABLES[random.usize(..SYLLABLES.len())]));
        Vec::from_iter((0..words).map(|_| word())).join(" ")
    };
    let mut artist = String::new();
    let mut album = String::new();
    let song = |serial: usize| {
        let number = serial % 10 + 1;
        let disc = serial / 10;
        if serial.is_multiple_of(40) {
            artist = name(2);
        }
        if number == 1 {
            album = name(2) + " songs";
        }
        let title = name(3) + " 1";
        let date = (1960 + disc * 7 % 60).to_string();
        let format = FORMATS[disc % FORMATS.len()];
        let mut bytes = blanks[disc % FORMATS.len()].clone();
        let values =
            [&title, &artist, &artist, &album, GENRES[disc % GENRES.len()], &date, &format!("{number:04}")];
        for ((_, blank), value) in TAGS.iter().zip(values) {
            match (*blank, format) {
                ("7654", "m4a") => {
                    overwrite(&mut bytes, &[0, 0, 0x1d, 0xe6, 0, 0], &[0, 0, 0, number as u8, 0, 0])
                }
                _ => overwrite(&mut bytes, blank.as_bytes(), value.as_bytes()),
            }
        }
        renew_ogg_checksums(&mut bytes);
        let path = format!("{folder}/{artist}/{date} - {album}/{number:02} {title}.{format}");
        sandbox.write(&path, bytes);
        Song { path, title, artist: artist.clone(), album: album.clone(), date, number }
    };
    (0..count).map(song).collect()
}

fn overwrite(bytes: &mut [u8], old: &[u8], new: &[u8]) {
    let at = memchr::memmem::find(bytes, old).unwrap();
    bytes[at..at + old.len()].copy_from_slice(new);
}

fn renew_ogg_checksums(mut pages: &mut [u8]) {
    while pages.starts_with(b"OggS") {
        let body = 27 + usize::from(pages[26]);
        let (page, rest) =
            pages.split_at_mut(body + pages[27..body].iter().copied().map(usize::from).sum::<usize>());
        let mut checksum = Crc32::new(0);
        page[22..26].fill(0);
        checksum.process_buf_bytes(page);
        page[22..26].copy_from_slice(&checksum.crc().to_le_bytes());
        pages = rest;
    }
}
