//! Tags in each scheme, as taggers really write them.

use serde_json::json;

use crate::support::*;

/// Those fields of each track that `info` lists, joined by bars.
pub fn info(sandbox: &Sandbox, fields: &str, arguments: &str) -> Vec<String> {
    let row = |track: &serde_json::Value| {
        Vec::from_iter(
            fields.split(' ').map(|name| track[name].as_str().map_or(track[name].to_string(), String::from)),
        )
        .join("|")
    };
    sandbox.json(&format!("segue info --json {arguments}")).as_array().unwrap().iter().map(row).collect()
}

/// An MP3 with these short frames in a tag before it.
fn with_id3(sandbox: &Sandbox, version: u8, frames: &[(&str, &[u8])]) {
    let frame = |(name, data): &(&str, &[u8])| match version {
        2 => [name.as_bytes(), &[0, 0, data.len() as u8], data].concat(),
        _ => [name.as_bytes(), &[0, 0, 0, data.len() as u8, 0, 0], data].concat(),
    };
    let body: Vec<_> = frames.iter().flat_map(frame).collect();
    let header = [b'I', b'D', b'3', version, 0, 0, 0, 0, (body.len() >> 7) as u8, body.len() as u8 & 127];
    sandbox.encode("plain.mp3", &noise(9000, 1), RATE);
    sandbox.write("a.mp3", [&header[..], &body, &sandbox.read("plain.mp3")].concat());
}

#[test]
fn every_format_gives_every_field() {
    let sandbox = Sandbox::new();
    sandbox.wav("source.wav", &noise(9000, 1));
    let tags = [
        "title=Tï",
        "artist=A",
        "album=L",
        "album_artist=B",
        "track=3/12",
        "disc=2/2",
        "date=1999",
        "genre=Jazz",
    ];
    for file in [
        "a.mp3",
        "-id3v2_version 3 b.mp3",
        "a.flac",
        "a.ogg",
        "a.opus",
        "a.m4a",
        "a.webm",
        "-write_id3v2 1 a.aiff",
        "-write_apetag 1 a.aac",
        "a.wv",
    ] {
        sandbox.sh(&format!("ffmpeg -v error -i source.wav -metadata {} {file}", tags.join(" -metadata ")));
        let found = info(
            &sandbox,
            "title artist album album_artist number disc date genre",
            file.rsplit(' ').next().unwrap(),
        );
        assert_eq!(found, ["Tï|A|L|B|3|2|1999|Jazz"], "{file}");
    }
    assert_eq!(
        sandbox.sh("segue add a.flac --loop forever; segue status --format '{disc}.{number} {genre}'"),
        "2.3 Jazz\n"
    );
}

#[test]
fn several_values_are_joined_and_padding_is_dropped() {
    let sandbox = Sandbox::new();
    with_id3(
        &sandbox,
        4,
        &[("TIT2", b"\0Song\0\0\0"), ("TPE1", b"\x01\xff\xfeA\0\0\0\xff\xfeB\0"), ("TCON", b"\x038\0Bop")],
    );
    assert_eq!(info(&sandbox, "title artist genre", "a.mp3"), ["Song|A; B|Jazz; Bop"]);
    with_id3(&sandbox, 2, &[("TT2", b"\0Old\0"), ("TCO", b"\0(17)")]);
    assert_eq!(info(&sandbox, "title genre", "a.mp3"), ["Old|Rock"]);
    sandbox.encode("a.flac", &noise(100, 1), RATE);
    sandbox.sh("metaflac --set-tag=ARTIST=A --set-tag=artist=B --set-tag=ARTIST=A a.flac");
    assert_eq!(info(&sandbox, "artist", "a.flac"), ["A; B"]);
}

#[test]
fn the_encoding_applies_only_to_text_that_claims_to_be_latin_1() {
    let sandbox = Sandbox::new();
    with_id3(&sandbox, 4, &[("TIT2", b"\0\x89\xb9\x8a\x79"), ("TPE1", "\u{3}Zoé".as_bytes())]);
    sandbox.write("a.mp3", [&sandbox.read("a.mp3")[..], b"TAG", &[0; 60], b"\x89\xb9", &[0; 63]].concat());
    assert_eq!(info(&sandbox, "title artist album", "a.mp3 --encoding shift_jis"), ["音楽|Zoé|音"]);
}

#[test]
fn replaygain_is_read_from_rva2_and_matroska() {
    let sandbox = Sandbox::new();
    with_id3(&sandbox, 4, &[("RVA2", b"album\0\x01\xb0\x00\0"), ("RVA2", b"track\0\x01\xd8\x00\x10\x40\0")]);
    sandbox.sh("ffmpeg -v error -i plain.mp3 -c:a flac -metadata REPLAYGAIN_TRACK_GAIN='-20 dB' a.mka");
    for (file, mode, gain) in [("a.mp3", "track", 0.1), ("a.mp3", "album", 0.01), ("a.mka", "album", 0.1)] {
        assert_within(
            &sandbox.render(&format!("{file} --replaygain {mode}")),
            &scaled(&sandbox.render(file), gain),
            1e-6,
        );
    }
}

#[test]
fn every_tag_is_a_field_wherever_a_track_is_shown() {
    let sandbox = Sandbox::new();
    sandbox.wav("source.wav", &noise(9000, 1));
    sandbox.sh("mkdir Music; ffmpeg -v error -i source.wav -metadata COMPOSER=Bach -metadata DISK=2 \
                -metadata MUSICBRAINZ_WORKID=w -metadata ORIGINALDATE=1721 Music/a.ogg");
    sandbox.sh("segue library add Music; segue add Music/a.ogg --loop forever");
    until("it has been read", || sandbox.status()["track"]["codec"] == "vorbis");
    let first = |command: &str| sandbox.json(&format!("segue {command} --json"))[0].clone();
    for track in [first("info Music"), first("search"), first("queue"), sandbox.status()["track"].clone()] {
        let fields = ["composer", "disc", "musicbrainz_workid", "original_date", "conductor"];
        assert_eq!(
            json!(fields.map(|field| track.get(field).expect(field))),
            json!(["Bach", 2, "w", "1721", null])
        );
    }
    let format = "--format '{composer}|{conductor}|{disc}'";
    for command in ["search", "queue", "status"] {
        assert_eq!(sandbox.sh(&format!("segue {command} {format}")), "Bach||2\n", "{command}");
    }
    let _follower = sandbox.start(&format!("segue events --only track_started {format} >heard"));
    until("the event has the tags", || {
        sandbox.sh("segue jump 1");
        sandbox.text("heard").starts_with("Bach||2\n")
    });
}
