//! What real servers do: cookies, changing redirects, validators, ranges, loose headers and code pages.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use crate::support::web::{Wire, range_start, respond, send_file, serve};
use crate::support::*;

const SECOND: usize = 44_100;

fn wav_file(sound: &[[f32; 2]]) -> Vec<u8> {
    wav(sound.as_flattened(), 2, RATE)
}

fn path_of(request: &str) -> &str {
    request.split(' ').nth(1).unwrap()
}

fn redirect(wire: &mut dyn Wire, target: &str) {
    respond(wire, "302 Found", &format!("Location: {target}\r\n"), b"");
}

/// Obeys a range without saying that it would.
fn send_range(request: &str, wire: &mut dyn Wire, file: &[u8], headers: &str) {
    let start = range_start(request).unwrap();
    let range = format!("Content-Range: bytes {start}-{}/{}\r\n", file.len() - 1, file.len());
    respond(wire, "206 Partial Content", &(range + headers), &file[start..]);
}

#[test]
fn cookies_go_back_within_their_source_and_path() {
    let sandbox = Sandbox::new();
    let a = noise(SECOND * 6, 1);
    let file = wav_file(&a);
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let port = serve(move |request, wire| {
        let cookie = request.lines().find_map(|line| line.strip_prefix("cookie: ")).unwrap_or_default();
        log.lock().unwrap().push(format!("{} {cookie}", path_of(request)));
        if path_of(request) != "/gate" {
            return send_file(request, wire, &file);
        }
        let cookies = [
            "pass=old",
            "pass=abc; HttpOnly",
            "far=1; Path=/far",
            "gone=1; Max-Age=0",
            "x=1; Domain=a.invalid",
        ];
        let headers = cookies.map(|cookie| format!("Set-Cookie: {cookie}\r\n")).concat();
        respond(wire, "302 Found", &(headers + "Location: /a.wav\r\n"), b"");
    });
    let heard =
        sandbox.render(&format!("http://127.0.0.1:{port}/gate http://127.0.0.1:{port}/b.wav --start 5"));
    assert_same(&heard, &a[SECOND * 5..].repeat(2));
    let mut seen = seen.lock().unwrap().clone();
    seen.sort();
    seen.dedup();
    assert_eq!(seen, ["/a.wav pass=abc", "/b.wav ", "/gate "]);
}

#[test]
fn a_podcast_stays_with_the_edition_that_it_was_sent_to() {
    let sandbox = Sandbox::new();
    let talk = noise(SECOND * 30, 1);
    let editions = [0, 1, 2].map(|number| wav_file(&talk[..SECOND * (28 + number)]));
    let visits = Arc::new(AtomicUsize::new(0));
    let count = visits.clone();
    let port = serve(move |request, wire| match path_of(request)[1..].parse::<usize>() {
        Ok(number) => send_file(request, wire, &editions[number]),
        Err(_) => redirect(wire, &format!("/{}", count.fetch_add(1, SeqCst) % 3)),
    });
    let url = format!("http://127.0.0.1:{port}/episode");
    assert_same(&sandbox.render(&format!("{url} --start 27")), &talk[SECOND * 27..SECOND * 28]);

    let _player = sandbox.serve("");
    sandbox.sh(&format!("segue add {url}"));
    until("it plays", || sandbox.position() > 0.0);
    let before = (visits.load(SeqCst), sandbox.status()["duration"].clone());
    sandbox.sh("segue seek 15");
    until("it plays on", || sandbox.position() > 15.1);
    assert_eq!((visits.load(SeqCst), sandbox.status()["duration"].clone()), before);
}

#[test]
fn a_link_that_has_expired_is_renewed() {
    let sandbox = Sandbox::new();
    let a = noise(SECOND * 6, 1);
    let file = wav_file(&a);
    let valid = AtomicUsize::new(0);
    let port = serve(move |request, wire| match path_of(request)[1..].parse::<usize>() {
        Ok(link) if valid.compare_exchange(link, link + 1, SeqCst, SeqCst).is_ok() => {
            send_file(request, wire, &file)
        }
        Ok(_) => respond(wire, "403 Forbidden", "", b""),
        Err(_) => redirect(wire, &format!("/{}", valid.load(SeqCst))),
    });
    assert_same(&sandbox.render(&format!("http://127.0.0.1:{port}/a --start 5")), &a[SECOND * 5..]);
}

#[test]
fn a_range_that_was_not_offered_is_used_while_the_etag_or_the_date_holds() {
    let sandbox = Sandbox::new();
    let a = noise(SECOND * 6, 1);
    let file = wav_file(&a);
    let furthest = Arc::new(AtomicUsize::new(0));
    let seen = furthest.clone();
    let port = serve(move |request, wire| {
        let start = range_start(request).unwrap();
        seen.fetch_max(start, SeqCst);
        let (etag, date) = match path_of(request) {
            "/same-etag" => (0, start),
            "/same-date" => (start, 0),
            _ => (start, start),
        };
        send_range(request, wire, &file, &format!("ETag: \"{etag}\"\r\nLast-Modified: {date}\r\n"));
    });
    for name in ["same-etag", "same-date"] {
        assert_same(&sandbox.render(&format!("http://127.0.0.1:{port}/{name} --start 5")), &a[SECOND * 5..]);
        assert!(furthest.swap(0, SeqCst) > SECOND * 4 * 4, "{name}");
    }
    sandbox.fails(&format!("segue http://127.0.0.1:{port}/new --start 5 -o out.wav"), 1, &["changed on the"]);
}

#[test]
fn a_server_that_mishandles_a_range_is_asked_without_one() {
    let sandbox = Sandbox::new();
    let a = noise(300, 1);
    let file = wav_file(&a);
    let port = serve(move |request, wire| match (range_start(request), path_of(request)) {
        (None, _) => send_file(request, wire, &file),
        (_, "/refuses") => respond(wire, "416 No", "", b""),
        _ => respond(wire, "206 Partial", "icy-br: 128\r\nContent-Range: bytes 0-999999/1000000\r\n", b""),
    });
    for name in ["refuses", "invents"] {
        assert_same(&sandbox.render(&format!("http://127.0.0.1:{port}/{name}")), &a);
    }
}

#[test]
fn loose_headers_are_taken() {
    let sandbox = Sandbox::new();
    let a = noise(SECOND, 1);
    for head in [
        "HTTP/1.1 200 OK\r\nX-About: Jazz,\r\n all night\r\n\r\n",
        "HTTP/1.1 200 OK\r\nno colon\r\nTwo Words: x\r\nServer : x\r\n: x\r\n\r\n",
        "HTTP/1.1 200 OK\r\nX-About: a\x01\0b\x7f\r\n\r\n",
        "HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\n",
        "HTTP/1.1 200 OK\r\nContent-Length: 5\r\nContent-Length: 6\r\n\r\n",
        "\r\nhttp/1.0  200\nServer: x\n\n",
        "HTTP/1.1 103 Early Hints\r\n\r\nHTTP/2 200\r\nno colon\r\n\r\n",
        "HTTP/1.0 200 OK\r\nContent-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n",
    ] {
        let mut body = wav_file(&a);
        if head.contains("chunked") {
            body = [format!("{:x}\r\n", body.len()).as_bytes(), &body, b"\r\n0\r\n\r\n"].concat();
        }
        let port = serve(move |_, wire| drop(wire.write_all(&[head.as_bytes(), &body].concat())));
        assert_same(&sandbox.render(&format!("http://127.0.0.1:{port}/a.wav")), &a);
    }
    let port = serve(|_, wire| drop(wire.write_all(b"220 mail is ready\r\n")));
    sandbox.fails(&format!("segue http://127.0.0.1:{port}/a.wav -o out.wav"), 1, &["a.wav", "not HTTP"]);
}

#[test]
fn a_stations_code_page_is_guessed_unless_its_url_names_one() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(SECOND * 4, 1));
    sandbox.sh("lame --quiet -t a.wav a.mp3");
    let audio = sandbox.read("a.mp3");
    let _player = sandbox.serve("");
    for (encoding, text, fragment) in [
        (encoding_rs::UTF_8, "Flûte en ré", ""),
        (encoding_rs::WINDOWS_1252, "Flûte en ré", ""),
        (encoding_rs::WINDOWS_1251, "Кино - Группа крови", ""),
        (encoding_rs::SHIFT_JIS, "さくら", ""),
        // The guess for this one is Cyrillic.
        (encoding_rs::SHIFT_JIS, "上を向いて歩こう", "#charset=shift_jis"),
        (encoding_rs::MACINTOSH, "Été à Noël", "#charset=macintosh"),
    ] {
        let bytes = encoding.encode(text).0;
        let mut title = [b"\x04StreamTitle='", &bytes[..], b"';"].concat();
        title.resize(65, 0);
        let stream = audio.chunks(4000).collect::<Vec<_>>().join(&title[..]);
        let answer =
            [b"ICY 200 OK\r\nicy-metaint:4000\r\nicy-name:", &bytes[..], b"\r\n\r\n", &stream].concat();
        let port = serve(move |_, wire| drop(wire.write_all(&answer)));
        sandbox.sh(&format!("segue add --replace 'http://127.0.0.1:{port}/live{fragment}'"));
        until(encoding.name(), || {
            let track = &sandbox.status()["track"];
            let is_this_one = track["path"].as_str().is_some_and(|path| path.contains(&format!(":{port}/")));
            is_this_one && track["title"] == text && track["album"] == text
        });
    }
    let port = serve(|_, _| {});
    sandbox.fails(&format!("segue info 'http://127.0.0.1:{port}/#charset=runes'"), 1, &["#charset=runes"]);
}
