//! HTTP Live Streaming.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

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
        assert_alike(&heard, &want);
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
    for (lines, cause) in [
        ("#EXT-X-KEY:METHOD=AES-128,URI=\"key\"\n#EXTINF:1,\nhigh/i0.ts", "encrypted"),
        (
            &format!("#EXTINF:1,\nfile://{}", sandbox.path("high/i0.ts").display()),
            "may not name a local file",
        ),
    ] {
        sandbox.write("bad.m3u8", format!("{head}{lines}\n#EXT-X-ENDLIST\n"));
        sandbox.fails(&format!("segue {site}/bad.m3u8 -o out.wav"), 1, &["bad.m3u8", cause]);
    }
}
