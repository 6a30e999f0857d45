//! HTTP, HTTPS and radio, against servers on loopback.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::support::web::{range_start, respond, send_file, serve, serve_over};
use crate::support::*;

#[test]
fn a_file_plays_through_a_redirect_and_seeks_by_range() {
    let sandbox = Sandbox::new();
    let a = noise(44_100 * 30, 1);
    sandbox.encode("a.flac", &a, RATE);
    let file = sandbox.read("a.flac");
    let furthest = Arc::new(AtomicUsize::new(0));
    let half = file.len() / 2;
    let seen = furthest.clone();
    let port = serve(move |request, wire| {
        seen.fetch_max(range_start(request).unwrap_or(0), SeqCst);
        if request.contains("/old") {
            respond(wire, "302 Found", "Location: /new\r\n", b"")
        } else {
            send_file(request, wire, &file)
        }
    });
    assert_same(&sandbox.render(&format!("http://127.0.0.1:{port}/old --start 25")), &a[44_100 * 25..]);
    assert!(furthest.load(SeqCst) > half);
}

#[test]
fn a_download_that_breaks_goes_on_where_it_was() {
    let sandbox = Sandbox::new();
    let a = noise(100_000, 1);
    let file = wav(a.as_flattened(), 2, RATE);
    let port = serve(move |request, wire| match range_start(request).unwrap_or(0) {
        0 => respond(
            wire,
            "200 OK",
            &format!("Accept-Ranges: bytes\r\nContent-Length: {}\r\n", file.len()),
            &file[..150_001],
        ),
        _ => send_file(request, wire, &file),
    });
    assert_same(&sandbox.render(&format!("http://127.0.0.1:{port}/a.wav")), &a);
}

#[test]
fn a_remote_playlist_may_name_only_remote_files() {
    let sandbox = Sandbox::new();
    let a = noise(3000, 1);
    sandbox.wav("local.wav", &a);
    let list = format!(
        "#EXTM3U\na.wav\nfile://{}\nmissing.wav\n../music/a.wav\n",
        sandbox.path("local.wav").display()
    );
    let file = sandbox.read("local.wav");
    let port = serve(move |request, wire| match request.split(' ').nth(1) {
        Some("/music/list") => send_file(request, wire, list.as_bytes()),
        Some("/music/a.wav") => send_file(request, wire, &file),
        _ => respond(wire, "404 Not Found", "Content-Length: 0\r\n", b""),
    });
    let line = format!("segue local.wav http://127.0.0.1:{port}/music/list local.wav -o out.wav");
    sandbox.fails(&line, 1, &["list:3: ", "local", "list:4: ", "404"]);
    assert_same(&sandbox.output(), &a.repeat(4));
}

#[test]
fn radio_titles_reach_status_and_events_but_never_the_audio() {
    let sandbox = Sandbox::new();
    let a = noise(44_100 * 4, 1);
    sandbox.wav("a.wav", &a);
    sandbox.sh("lame --quiet -t -b 256 a.wav a.mp3");
    let mut title = b"\x02StreamTitle='It's \x1b[2JM\xe9';".to_vec();
    title.resize(33, 0);
    let audio = sandbox.read("a.mp3");
    let connections = Arc::new(AtomicUsize::new(0));
    let stream = audio.chunks(4000).collect::<Vec<_>>().join(&title[..]);
    let count = connections.clone();
    let port = serve(move |_, wire| {
        count.fetch_add(1, SeqCst);
        respond(
            wire,
            "200 OK",
            "Content-Type: audio/mpeg\r\nicy-name: Station\r\nicy-metaint: 4000\r\n",
            &stream,
        );
    });
    let url = format!("http://127.0.0.1:{port}/live");
    let once = sandbox.render("a.mp3");
    let radio = sandbox.render(&format!("{url} --duration 6s"));
    assert_same(&radio[..170_000], &once[..170_000]);
    assert!(connections.load(SeqCst) > 1 && rms(&radio[200_000..], 0) > 0.03, "it did not reconnect");
    sandbox.fails(&format!("segue {url} -o out.wav"), 2, &["--duration"]);

    let _player = sandbox.serve("");
    let mut events = sandbox.events();
    sandbox.sh(&format!("segue add {url} --encoding latin1"));
    assert_eq!(events.find(|event| event["event"] == "metadata").unwrap()["title"], "It's \x1b[2JMé");
    assert_eq!(sandbox.sh("segue status --format '{album}: {title}'"), "Station: It's \\u{1b}[2JMé\n");
    sandbox.fails("segue seek 1", 1, &["cannot seek"]);
}

#[test]
fn a_broadcast_with_no_icy_headers_goes_on_from_what_is_sent_after_a_drop() {
    let sandbox = Sandbox::new();
    let parts = [1, 2].map(|seed| noise(20_000, seed));
    let bytes = parts.clone().map(|part| pcm(part.as_flattened()));
    let connections = AtomicUsize::new(0);
    let port = serve(move |_, wire| {
        let part = &bytes[connections.fetch_add(1, SeqCst).min(1)];
        let chunk = [format!("{:x}\r\n", part.len()).as_bytes(), part, b"\r\n"].concat();
        respond(wire, "200 OK", "Transfer-Encoding: chunked\r\n", &chunk);
    });
    let heard = sandbox.render(&format!("http://127.0.0.1:{port}/ --raw s16le:44100:2 --duration 40000f"));
    assert_same(&heard, &parts.concat());
}

#[test]
fn a_stream_that_is_lost_ends_as_stopped() {
    let sandbox = Sandbox::new();
    let connections = AtomicUsize::new(0);
    let file = wav(noise(100_000, 1).as_flattened(), 2, RATE);
    let port = serve(move |_, wire| match connections.fetch_add(1, SeqCst) {
        0 => respond(wire, "200 OK", &format!("Content-Length: {}\r\n", file.len()), &file[..300_000]),
        _ => respond(wire, "404 Not Found", "", b""),
    });
    let _player = sandbox.serve("");
    let mut events = sandbox.events();
    sandbox.sh(&format!("segue add http://127.0.0.1:{port}/a.wav"));
    let names = events.names_until("queue_finished");
    assert!(names.ends_with(&["error", "track_stopped", "queue_finished"].map(String::from)), "{names:?}");
}

#[test]
fn a_server_that_never_answers_holds_up_no_command() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(44_100 * 20, 1));
    let asked = Arc::new(Mutex::new(false));
    let flag = asked.clone();
    let port = serve(move |_, _| {
        *flag.lock().unwrap() = true;
        thread::park();
    });
    let _player = sandbox.serve("");
    let mut events = sandbox.events();
    sandbox.sh(&format!("segue add http://127.0.0.1:{port}/stalled a.wav"));
    until("the request", || *asked.lock().unwrap());
    sandbox.sh("segue queue; segue pause; segue resume; segue next");
    assert_eq!(events.names_until("track_started"), ["paused", "resumed", "track_started"]);
    assert_eq!(sandbox.status()["index"], 2);
}

#[test]
fn https_plays_only_with_a_trusted_certificate() {
    let sandbox = Sandbox::new();
    let a = noise(9000, 1);
    sandbox.sh("new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'
         $new -subj /CN=authority -keyout ca.key -out ca.pem
         $new -subj /CN=server -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key \
           -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE");
    let chain = CertificateDer::from_pem_file(sandbox.path("cert.pem"));
    let key = PrivateKeyDer::from_pem_file(sandbox.path("key.pem"));
    #[expect(deprecated, reason = "it picks the one provider that is built in")]
    let config = Arc::new(
        rustls::ServerConfig::builder()
            .with_no_client_auth()
            .with_single_cert(vec![chain.unwrap()], key.unwrap())
            .unwrap(),
    );
    let file = wav(a.as_flattened(), 2, RATE);
    let port = serve_over(
        move |stream| {
            Box::new(rustls::StreamOwned::new(rustls::ServerConnection::new(config.clone()).unwrap(), stream))
        },
        move |request, wire| send_file(request, wire, &file),
    );
    sandbox.fails(&format!("segue https://127.0.0.1:{port}/a.wav -o out.wav"), 1, &["a.wav", "certificate"]);
    sandbox.sh(&format!("SSL_CERT_FILE=ca.pem segue https://127.0.0.1:{port}/a.wav -o out.wav"));
    assert_same(&sandbox.output(), &a);
}

#[test]
fn a_url_is_asked_for_before_the_long_jingle_ahead_of_it_starts() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(44_100, 1));
    sandbox.wav("jingle.wav", &noise(3 * 44_100, 2));
    let (sender, requests) = crossbeam_channel::unbounded();
    let port = serve(move |request, _| drop(sender.send(request.to_owned())));
    // Paused, the player never gets as far as the jingle.
    let _player = sandbox.serve("");
    sandbox.sh("segue add a.wav --loop 9; segue pause; segue insert jingle.wav; segue seek 8.5");
    sandbox.sh(&format!("segue add http://127.0.0.1:{port}/b.wav"));
    until("the request", || requests.try_recv().is_ok_and(|request| request.contains("/b.wav")));
}

#[test]
fn a_login_is_decoded_stays_with_its_server_and_is_never_shown() {
    let sandbox = Sandbox::new();
    let a = noise(300, 1);
    let file = wav(a.as_flattened(), 2, RATE);
    let other = serve(move |request, wire| match request.contains("authorization") {
        false if request.starts_with("get /my%20caf%c3%a9.wav ") => send_file(request, wire, &file),
        _ => respond(wire, "400 Bad Request", "", b""),
    });
    // The Base64 of "ann:p@ss/word", in lower case.
    let port = serve(move |request, wire| {
        if !request.contains("basic yw5uonbac3mvd29yza==") {
            respond(wire, "401 Unauthorized", "", b"");
        } else if request.starts_with("get /a ") {
            respond(wire, "302 Found", "Location: b\r\n", b"");
        } else {
            respond(wire, "302 Found", &format!("Location: http://127.0.0.1:{other}/my café.wav\r\n"), b"");
        }
    });
    let url = format!("http://ann:p%40ss%2Fword@127.0.0.1:{port}/a");
    assert_same(&sandbox.render(&url), &a);

    sandbox.write("s.segue", format!("play {url}"));
    let commands =
        "segue status --json; segue queue; segue save l.m3u8; segue quit; segue run s.segue --dry-run";
    let mut said = sandbox.sh(&format!("segue add {url} --loop forever; {commands}"));
    said += &sandbox.fails(
        &format!("segue {} ftp://ann:word@x/ http://ann:a/word@x/ -o out.wav", url.replace("p%40", "")),
        1,
        &["401"],
    );
    assert!(!said.contains("word") && said.contains("ann@127.0.0.1"), "{said}");
    assert_eq!(sandbox.sh("stat -c %a l.m3u8 .local/state/segue/main.queue.json"), "600\n600\n");
    assert_same(&sandbox.render("l.m3u8 --loop 1"), &a);
}

#[test]
fn plain_http_goes_through_a_proxy_without_a_tunnel_and_may_arrive_gzipped() {
    let sandbox = Sandbox::new();
    let a = noise(300, 1);
    sandbox.wav("a.wav", &a);
    sandbox.sh("gzip -k a.wav");
    let file = sandbox.read("a.wav.gz");
    let proxy = serve(move |request, wire| {
        let parts =
            ["get http://music.invalid:81/a?b http", "host: music.invalid:81", "proxy-authorization: basic"];
        if parts.iter().all(|part| request.contains(part)) {
            let headers = format!("Content-Encoding: gzip\r\nContent-Length: {}\r\n", file.len());
            respond(wire, "200 OK", &headers, &file);
        } else {
            respond(wire, "400 Bad Request", "", b"");
        }
    });
    sandbox.sh(&format!(
        "no_proxy=other http_proxy=me:pw@127.0.0.1:{proxy} segue 'http://music.invalid:81/a?b' -o out.wav"
    ));
    assert_same(&sandbox.output(), &a);
}

#[test]
fn a_chunked_download_goes_on_after_a_drop_unless_the_file_has_changed() {
    let sandbox = Sandbox::new();
    let a = noise(50_000, 1);
    let file = wav(a.as_flattened(), 2, RATE);
    let port = serve(move |request, wire| match range_start(request).filter(|&start| start > 0) {
        None => respond(
            wire,
            "200 OK",
            "Transfer-Encoding: chunked\r\nETag: 1\r\n",
            &[b"10000\r\n", &file[..65_536]].concat(),
        ),
        Some(start) => {
            let version = if request.contains("/changed") { 2 } else { 1 };
            let range = format!("Content-Range: bytes {start}-{}/{}", file.len() - 1, file.len());
            respond(wire, "206 Partial Content", &format!("{range}\r\nETag: {version}\r\n"), &file[start..]);
        }
    });
    assert_same(&sandbox.render(&format!("http://127.0.0.1:{port}/same")), &a);
    sandbox.fails(
        &format!("segue http://127.0.0.1:{port}/changed -o out.wav"),
        1,
        &["changed on the server"],
    );
}

#[test]
fn a_far_seek_asks_for_a_range() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(44_100 * 60, 1));
    sandbox.sh(
        "lame --quiet -q 9 -b 320 a.wav a.mp3; flac -s -0 a.wav; ffmpeg -v error -i a.flac -c copy a.mka",
    );
    for name in ["a.mp3", "a.flac", "a.mka"] {
        let file = sandbox.read(name);
        let ranges = Arc::new(AtomicUsize::new(0));
        let count = ranges.clone();
        let port = serve(move |request, wire| {
            let is_far =
                range_start(request).is_some_and(|start| (70..90).contains(&(100 * start / file.len())));
            count.fetch_add(is_far.into(), SeqCst);
            send_file(request, wire, &file);
        });
        let heard = sandbox.render(&format!("http://127.0.0.1:{port}/{name} --start 52"));
        assert_within(&heard, &sandbox.render(name)[44_100 * 52..], 1e-5);
        assert!(ranges.load(SeqCst) > 0, "{name}");
    }
}
