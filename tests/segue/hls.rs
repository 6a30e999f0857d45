//! HTTP Live Streaming.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use crate::formats::ffmpeg;
use crate::support::web::{respond, send_file, serve};
use crate::support::*;

/// Serves the sandbox's files, unless `special` has an answer for the path. Returns the address.
fn site(sandbox: &Sandbox, special: impl Fn(&str) -> Option<String> + Send + Sync + 'static) -> String {
    let folder = sandbox.path("");
    let port = serve(move |request, wire| {
        let path = &request.split(' ').nth(1).unwrap()[1..];
        match special(path).map(String::into_bytes).or(std::fs::read(folder.join(path)).ok()) {
            Some(file) => send_file(request, wire, &file),
            None => respond(wire, "404 Not Found", "", b""),
        }
    });
    format!("http://127.0.0.1:{port}")
}

fn segmented(sandbox: &Sandbox, how: &str) {
    sandbox.wav("a.wav", &noise(44_100 * 6, 1));
    sandbox.sh(&format!("mkdir -p high; ffmpeg -v error -y -i a.wav -b:a 256k -f hls -hls_time 1 -hls_list_size 0 {how} high/i.m3u8"));
}

#[test]
fn a_master_playlist_leads_to_its_best_audio_in_any_kind_of_segment() {
    let sandbox = Sandbox::new();
    let streams = [("9,CODECS=\"avc1.4d,mp4a.40.2\"", "video"), ("1", "low"), ("2", "high")];
    let lines =
        streams.map(|(facts, name)| format!("#EXT-X-STREAM-INF:BANDWIDTH={facts}\r\n{name}/i.m3u8\r\n"));
    sandbox.write("master.m3u8", format!("\u{feff}#EXTM3U\r\n{}", lines.concat()));
    let url = site(&sandbox, |_| None) + "/master.m3u8";
    for how in ["-c:a aac", "-c:a mp2", "-c:a aac -hls_flags single_file", "-c:a aac -hls_segment_type fmp4"]
    {
        segmented(&sandbox, how);
        let (heard, want) = (sandbox.render(&url), ffmpeg(&sandbox, "high/i.m3u8"));
        // MP4 states how much of its last packet is padding, which ffmpeg plays all the same.
        let padding = want.len() - heard.len();
        assert!(padding < if how.contains("fmp4") { 1024 } else { 1 }, "{how}: {padding}");
        assert_alike(&heard, &want[..heard.len()]);
        assert_same(&sandbox.render("master.m3u8"), &heard);
        assert_alike(&sandbox.render(&format!("{url} --start 200000f")), &heard[200_000..]);
        assert_eq!(
            sandbox.json(&format!("segue info --json {url}"))[0]["duration"].as_f64().unwrap().round(),
            6.0
        );
    }
}

#[test]
fn a_live_stream_is_joined_near_its_end_and_each_segment_plays_once() {
    let (sandbox, loads) = (Sandbox::new(), AtomicUsize::new(0));
    segmented(&sandbox, "-c:a aac");
    let window = move |path: &str| {
        let first = (path == "live").then(|| loads.fetch_add(1, SeqCst).saturating_sub(1).min(2))?;
        let segments =
            String::from_iter((first..first + 4).map(|number| format!("#EXTINF:1,\nhigh/i{number}.ts\n")));
        Some(format!("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:{first}\n{segments}"))
    };
    let url = site(&sandbox, window) + "/live";
    sandbox.sh("cat high/i[1-5].ts >want.ts");
    let want = sandbox.render("want.ts --duration 200000f");
    assert_same(&sandbox.render(&format!("{url} --end 200000f")), &want);
    sandbox.fails(&format!("segue {url} -o out.wav"), 2, &["--duration"]);
}

#[test]
fn what_cannot_be_fetched_or_decrypted_is_named() {
    let sandbox = Sandbox::new();
    segmented(&sandbox, "-c:a aac");
    let (site, head) = (site(&sandbox, |_| None), "#EXTM3U\n#EXT-X-TARGETDURATION:1\n");
    sandbox.fails(&format!("rm high/i3.ts; segue {site}/high/i.m3u8 -o out.wav"), 1, &["i3.ts", "404"]);
    sandbox.write("a.mpd", "<?xml version=\"1.0\"?>\n<MPD xmlns=\"urn:mpeg:dash:schema:mpd:2011\"></MPD>");
    sandbox.fails(&format!("segue {site}/a.mpd -o out.wav"), 1, &["a.mpd", "DASH"]);
    for (lines, cause) in [
        ("#EXT-X-KEY:METHOD=SAMPLE-AES,URI=\"key\"\n#EXTINF:1,\nhigh/i0.ts", "SAMPLE-AES"),
        ("#EXT-X-KEY:METHOD=AES-128,URI=\"data:;base64,AAAAAAAAAAAAAAAAAAAAAA==\"\nhigh/i0.ts", "wrong key"),
        (
            &format!("#EXTINF:1,\nfile://{}", sandbox.path("high/i0.ts").display()),
            "may not name a local file",
        ),
    ] {
        sandbox.write("bad.m3u8", format!("{head}{lines}\n#EXT-X-ENDLIST\n"));
        sandbox.fails(&format!("segue {site}/bad.m3u8 -o out.wav"), 1, &["bad.m3u8", cause]);
    }
}

/// A playlist that has ended, with these lines.
fn playlist(lines: &str) -> String {
    format!("#EXTM3U\n#EXT-X-TARGETDURATION:1.0\n{lines}#EXT-X-ENDLIST\n")
}

/// The lines for the segments of [`segmented`] with these numbers.
fn rows(numbers: impl IntoIterator<Item = usize>, title: &str) -> String {
    numbers.into_iter().map(|number| format!("#EXTINF:1,{title}\nhigh/i{number}.ts\n")).collect()
}

#[test]
fn a_playlist_plays_the_same_however_it_is_written() {
    let sandbox = Sandbox::new();
    segmented(&sandbox, "-c:a aac");
    sandbox.sh("cat high/i[0-2].ts >want.ts");
    let want = sandbox.render("want.ts");
    let clean = playlist(&rows(0..3, "Ann, Bob and Cy"));
    for text in
        [clean.replace('\n', "\r"), clean.replace('\n', " \r\n\r\n"), format!("\u{feff}{clean}"), clean]
    {
        sandbox.write("a.m3u8", text);
        assert_same(&sandbox.render("a.m3u8"), &want);
    }
}

#[test]
fn a_segment_that_holds_no_sound_is_named_and_the_rest_play() {
    let sandbox = Sandbox::new();
    segmented(&sandbox, "-c:a aac");
    sandbox.sh("cat high/i[02].ts >want.ts");
    let want = sandbox.render("want.ts");
    sandbox.write("a.m3u8", playlist(&rows(0..3, "")));
    let only_tables = sandbox.read("high/i1.ts")[..3 * 188].to_vec();
    for junk in [b"<html>Gone</html>".to_vec(), Vec::new(), vec![0; 100_000], only_tables] {
        sandbox.write("high/i1.ts", junk);
        sandbox.fails("segue a.m3u8 -o out.wav", 0, &["i1.ts", "no sound"]);
        assert_same(&sandbox.output(), &want);
    }
}

#[test]
fn a_later_map_applies_to_the_segments_after_it() {
    let sandbox = Sandbox::new();
    let mut want = Vec::new();
    let mut lines = String::new();
    for (name, codec) in [("a", "aac"), ("b", "aac -ac 1"), ("c", "alac")] {
        sandbox.wav("a.wav", &noise(30_000, 1));
        sandbox.sh(&format!(
            "ffmpeg -v error -i a.wav -c:a {codec} -hls_segment_type fmp4 -hls_fmp4_init_filename {name}.mp4 {name}.m3u8"
        ));
        want.extend(sandbox.render(&format!("{name}.m3u8")));
        lines += &format!("#EXT-X-DISCONTINUITY\n#EXT-X-MAP:URI=\"{name}.mp4\"\n#EXTINF:0.7,\n{name}0.m4s\n");
    }
    sandbox.write("all.m3u8", playlist(&lines));
    assert_same(&sandbox.render("all.m3u8"), &want);
}

#[test]
fn a_lost_segment_is_fetched_again_or_from_a_spare() {
    let sandbox = Sandbox::new();
    segmented(&sandbox, "-c:a aac");
    let want = sandbox.render("high/i.m3u8");
    let (folder, refusals) = (sandbox.path(""), AtomicUsize::new(0));
    let port = serve(move |request, wire| {
        let path = &request.split(' ').nth(1).unwrap()[1..];
        if path == "high/i2.ts" && refusals.fetch_add(1, SeqCst) < 2 {
            respond(wire, "503 Busy", "", b"");
        } else {
            send_file(request, wire, &std::fs::read(folder.join(path)).unwrap());
        }
    });
    assert_same(&sandbox.render(&format!("http://127.0.0.1:{port}/high/i.m3u8")), &want);

    sandbox.sh("cp -r high spare; rm high/i3.ts spare/i0.ts");
    let lines =
        ["down", "high", "spare"].map(|name| format!("#EXT-X-STREAM-INF:BANDWIDTH=9\n{name}/i.m3u8\n"));
    sandbox.write("master.m3u8", format!("#EXTM3U\n{}", lines.concat()));
    assert_same(&sandbox.render(&(site(&sandbox, |_| None) + "/master.m3u8")), &want);
}

#[test]
fn a_variant_that_states_no_codec_is_not_taken_for_the_best_audio() {
    let sandbox = Sandbox::new();
    segmented(&sandbox, "-c:a aac");
    sandbox.write("right.m3u8", playlist(&rows([0], "")));
    sandbox.write("wrong.m3u8", playlist(&rows([1], "")));
    let want = sandbox.render("right.m3u8");
    for (wrong, right) in
        [("200000", "64000,CODECS=\"mp4a.40.2\""), ("5000000", "900000"), ("900000", "64000")]
    {
        let tag = "#EXT-X-STREAM-INF:BANDWIDTH";
        sandbox
            .write("master.m3u8", format!("#EXTM3U\n{tag}={wrong}\nwrong.m3u8\n{tag}={right}\nright.m3u8\n"));
        assert_same(&sandbox.render("master.m3u8"), &want);
    }
}

#[test]
fn aes_128_plays_with_a_stated_iv_or_with_the_number_of_the_segment() {
    let sandbox = Sandbox::new();
    segmented(&sandbox, "-c:a aac");
    let want = sandbox.render("high/i.m3u8");
    sandbox.write("key", "0123456789abcdef");
    sandbox.write("key.txt", "../key\nkey\n000102030405060708090a0b0c0d0e0f\n");
    let url = site(&sandbox, |_| None) + "/high/i.m3u8";
    segmented(&sandbox, "-c:a aac -hls_key_info_file key.txt");
    assert_same(&sandbox.render(&url), &want);

    // With this flag, ffmpeg takes each segment's number for its IV.
    sandbox.write("key.txt", "../key\nkey\n");
    segmented(&sandbox, "-c:a aac -hls_key_info_file key.txt -start_number 7 -hls_flags periodic_rekey");
    sandbox.sh("sed -i 's/,IV=.*//' high/i.m3u8");
    assert_same(&sandbox.render(&url), &want);
}

#[test]
fn a_far_seek_goes_straight_to_its_segment_and_is_exact() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(44_100 * 30, 1));
    sandbox.sh("ffmpeg -v error -i a.wav -c:a aac -aac_coder fast -b:a 256k a.m4a");
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = asked.clone();
    let site = site(&sandbox, move |path| {
        log.lock().unwrap().push(path.to_owned());
        None
    });
    for kind in ["mpegts", "fmp4"] {
        sandbox.sh(&format!(
            "ffmpeg -v error -y -i a.m4a -c copy -hls_time 1 -hls_list_size 0 -hls_segment_type {kind} i.m3u8
            sed 's/^#EXTINF:.*/#EXTINF:0.9,/' i.m3u8 >rough.m3u8
            sed '/^#EXTINF/i #EXT-X-DISCONTINUITY' i.m3u8 >broken.m3u8"
        ));
        let whole = sandbox.render("i.m3u8");
        for name in ["i", "rough", "broken"] {
            asked.lock().unwrap().clear();
            let heard = sandbox.render(&format!("{site}/{name}.m3u8 --start 1100000f"));
            assert_alike(&heard, &whole[1_100_000..]);
            let asked = asked.lock().unwrap();
            assert!(!asked.iter().any(|path| path.starts_with("i10.")), "{kind} {name}: {asked:?}");
        }
    }
}

#[test]
fn a_playlist_may_have_200_000_segments_and_no_more() {
    let sandbox = Sandbox::new();
    segmented(&sandbox, "-c:a aac");
    sandbox.write("a.m3u8", playlist(&rows([0], "").repeat(200_000)));
    assert_eq!(sandbox.json("segue info --json a.m3u8")[0]["duration"], 200_000.0);
    sandbox.write("a.m3u8", playlist(&rows([0], "").repeat(200_001)));
    sandbox.fails("segue a.m3u8 -o out.wav", 1, &["a.m3u8", "limit of 200,000"]);
}

/// An ID3 tag for a song by Ann, which padding makes longer than a packet of MPEG-TS.
fn id3(title: &str) -> Vec<u8> {
    let mut tag = b"ID3\x04\0\0\0\0\x02\0".to_vec();
    for (id, text) in [(b"TIT2", title), (b"TPE1", "Ann")] {
        tag.extend([id, &[0, 0, 0, text.len() as u8 + 1, 0, 0, 3][..], text.as_bytes()].concat());
    }
    tag.resize(10 + 256, 0);
    tag
}

fn emsg(version: u8, title: &str) -> Vec<u8> {
    let names = b"https://aomedia.org/emsg/ID3\0\0".as_slice();
    let fields = if version == 0 { [names, &[1; 16]].concat() } else { [&[1; 20], names].concat() };
    let body = [b"emsg".as_slice(), &[version, 0, 0, 0], &fields, &id3(title)].concat();
    [&(body.len() as u32 + 4).to_be_bytes()[..], &body].concat()
}

/// One of ffmpeg's segments, with a stream of timed ID3 in its programme's table and a tag after that.
fn with_timed_id3(segment: &[u8], title: &str) -> Vec<u8> {
    let mut packets = segment.as_chunks::<188>().0.to_vec();
    for table in packets.iter_mut().filter(|packet| packet[1..3] == [0x50, 0]) {
        let checksum = 4 + usize::from(table[7]);
        table[checksum..checksum + 5].copy_from_slice(&[0x15, 0xe1, 0x02, 0xf0, 0]);
        table[7] += 5;
    }
    let mut unit = [&[0, 0, 1, 0xbd, 1, 13, 0x84, 0, 0][..], &id3(title)].concat();
    unit.resize(2 * 184, 0xff);
    let tag = [&[b'G', 0x41, 2, 0x10][..], &unit[..184], &[b'G', 1, 2, 0x11], &unit[184..]].concat();
    [packets[..3].concat(), tag, packets[3..].concat()].concat()
}

#[test]
fn the_title_follows_the_songs_in_every_form() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(44_100 * 2, 1));
    sandbox.sh("ffmpeg -v error -i a.wav -c:a aac -hls_time 0.4 -hls_list_size 0 t.m3u8 \
        -c:a aac -hls_time 0.4 -hls_list_size 0 -hls_segment_type fmp4 m.m3u8 \
        -c:a aac -f segment -segment_time 0.4 -segment_format adts b%d.aac");
    let _player = sandbox.serve("");
    for form in ["leading", "timed", "emsg", "listed"] {
        let mut lines = String::from(if form == "emsg" { "#EXT-X-MAP:URI=\"init.mp4\"\n" } else { "" });
        for (number, title) in ["One, two", "One, two", "Three", "Three"].into_iter().enumerate() {
            let segment = match form {
                "leading" => [id3(title), sandbox.read(&format!("b{number}.aac"))].concat(),
                "timed" => with_timed_id3(&sandbox.read(&format!("t{number}.ts")), title),
                "emsg" => [emsg(number as u8 / 2, title), sandbox.read(&format!("m{number}.m4s"))].concat(),
                _ => sandbox.read(&format!("t{number}.ts")),
            };
            sandbox.write(format!("{form}{number}"), segment);
            let listed =
                if form == "listed" { format!("title=\"{title}\",artist=\"Ann\"") } else { "".into() };
            lines += &format!("#EXTINF:0.4,{listed}\n{form}{number}\n");
        }
        sandbox.write(format!("{form}.m3u8"), playlist(&lines));
        let events = sandbox.events();
        sandbox.sh(&format!("segue add {form}.m3u8"));
        let songs: Vec<_> = events
            .take_while(|event| event["event"] != "track_finished")
            .filter(|event| event["event"] == "metadata")
            .map(|event| event["title"].as_str().unwrap().to_owned())
            .collect();
        assert_eq!(songs, ["One, two", "Three"], "{form}");
    }
}
