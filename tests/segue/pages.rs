//! Web pages, which play through yt-dlp. A script stands in for it where no page of our own can make the
//! real one give the answer.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::web::{Wire, range_start, respond, send_file, serve};
use crate::support::*;

const SECOND: usize = RATE as usize;

fn path_of(request: &str) -> &str {
    request.split([' ', '?']).nth(1).unwrap()
}

fn wav_file(sound: &Sound) -> Vec<u8> {
    wav(sound.as_flattened(), 2, RATE)
}

fn send_page(wire: &mut dyn Wire, headers: &str, body: &str) {
    let page = format!("<!doctype html><html><head><title>A page</title></head><body>{body}</body></html>");
    respond(wire, "200 OK", &format!("Content-Type: text/html\r\n{headers}"), page.as_bytes());
}

/// Puts a script in the place of yt-dlp. Each run adds a line to `runs`.
fn stand_in(sandbox: &mut Sandbox, script: &str) {
    sandbox.write("bin/yt-dlp", format!("#!/bin/bash\necho \"$* < $(cat)\" >>~/runs\n{script}\n"));
    let path = sandbox.sh("chmod +x bin/yt-dlp; printf %s \"$PWD/bin:$PATH\"");
    sandbox.set("PATH", &path);
}

/// In the answer, `RUN` stands for the number of the run, from 1.
fn answer_with(sandbox: &mut Sandbox, answer: &Value) {
    sandbox.write("answer.json", answer.to_string());
    stand_in(sandbox, "sed s/RUN/$(wc -l <~/runs)/g ~/answer.json");
}

fn runs(sandbox: &Sandbox) -> usize {
    sandbox.text("runs").lines().count()
}

#[test]
fn the_real_program_finds_the_tracks_of_a_page_that_serves_only_browsers_and_writes_nothing() {
    let (sandbox, a, b) = (Sandbox::new(), noise(9000, 1), noise(7000, 2));
    let files = [wav_file(&a), wav_file(&b)];
    let port = serve(move |request, wire| match path_of(request) {
        "/album" if !request.contains("user-agent: segue") => send_page(
            wire,
            "Set-Cookie: pass=a/b=\r\n",
            "<audio src=\"/a.wav\"></audio><audio src=\"/b.wav\"></audio>",
        ),
        "/a.wav" if request.contains("cookie: pass=a/b=") => send_file(request, wire, &files[0]),
        "/b.wav" if request.contains("referer: http") => send_file(request, wire, &files[1]),
        _ => respond(wire, "403 Forbidden", "", b""),
    });
    sandbox.write(".config/yt-dlp/config", "--no-simulate --write-info-json --print-to-file title titles");
    let files = || sandbox.sh("find . -type f ! -name out.wav ! -path '*/segue/*' | sort");
    let before = files();
    let page = format!("http://127.0.0.1:{port}/album");
    assert_same(&sandbox.render(&page), &[a, b].concat());
    assert_eq!(files(), before);
    let second = &sandbox.json(&format!("segue info --json {page}"))[1];
    assert_eq!(
        json!([second["path"], second["title"]]),
        json!([format!("{page}#segue-track=2"), "A page (2)"])
    );
}

#[test]
fn a_page_that_cannot_play_gets_one_line_with_no_secret() {
    let sandbox = Sandbox::new();
    let port = serve(|_, wire| send_page(wire, "", "Only words."));
    let play = format!("$(type -P segue) 'http://127.0.0.1:{port}/watch?key=hush' -o out.wav");
    let error = sandbox.fails(&play, 1, &["yt-dlp: Unsupported URL"]);
    assert!(!error.contains("hush") && error.lines().count() == 1, "{error}");
    sandbox.fails(&format!("PATH= {play}"), 1, &["a web page", "yt-dlp", "not installed"]);
    sandbox.write("page.html", "<html><audio src=\"a.wav\"></audio></html>");
    assert!(!sandbox.fails("segue page.html -o out.wav", 1, &["a web page, not audio"]).contains("yt-dlp"));
}

#[test]
fn a_page_s_secrets_are_not_among_the_arguments() {
    let mut sandbox = Sandbox::new();
    let port = serve(|_, wire| send_page(wire, "", ""));
    stand_in(&mut sandbox, "exit 1");
    let page = format!("http://ann:hush@127.0.0.1:{port}/watch?key=hush");
    sandbox.fails(&format!("segue '{page}' -o out.wav"), 1, &["yt-dlp"]);
    let run = sandbox.text("runs");
    let (arguments, input) = run.split_once(" < ").unwrap();
    assert!(!arguments.contains("hush"), "{arguments}");
    assert_eq!(input.trim_end(), page);
}

#[test]
fn the_best_sound_is_fetched_in_chunks_and_its_secrets_stay_with_its_host() {
    let (mut sandbox, a) = (Sandbox::new(), noise(SECOND, 1));
    let file = wav_file(&a);
    let requests = Arc::new(Mutex::new(Vec::new()));
    let seen = requests.clone();
    let store = serve(move |request, wire| {
        seen.lock().unwrap().push(request.to_owned());
        let start = range_start(request).unwrap();
        let last: usize = request
            .split_once(&format!("bytes={start}-"))
            .unwrap()
            .1
            .lines()
            .next()
            .unwrap()
            .parse()
            .unwrap();
        let part = &file[start..file.len().min(last + 1)];
        let range = format!("Content-Range: bytes {start}-{}/{}\r\n", start + part.len() - 1, file.len());
        respond(wire, "206 Partial Content", &range, part);
    });
    let port = serve(move |request, wire| match path_of(request) {
        "/best" if request.contains("cookie: pass=1") && request.contains("x-key: 2") => {
            respond(wire, "302 Found", &format!("Location: http://localhost:{store}/\r\n"), b"")
        }
        _ => send_page(wire, "", ""),
    });
    let site = format!("http://127.0.0.1:{port}");
    let answer = json!({
        "title": "Talk", "uploader": "Ann", "thumbnail": format!("{site}/cover.png"),
        "chapters": [{ "start_time": 0.5, "title": "Late" }],
        "formats": [
            { "url": format!("{site}/worse"), "vcodec": "none" },
            {
                "url": format!("{site}/best"), "vcodec": "none",
                "http_headers": { "User-Agent": "Browser", "Cookie": "pass=1", "X-Key": "2" },
                "downloader_options": { "http_chunk_size": 50_000 },
            },
            { "url": format!("{site}/dash"), "vcodec": "none", "protocol": "http_dash_segments" },
            { "url": format!("{site}/video"), "vcodec": "h264", "acodec": "aac" },
        ],
    });
    answer_with(&mut sandbox, &answer);
    assert_same(&sandbox.render(&format!("{site}/watch")), &a);
    assert!(sandbox.text("runs").ends_with(&format!(" < {site}/watch\n")));
    let requests = requests.lock().unwrap().clone();
    assert!(requests.len() >= 4, "{requests:?}");
    for request in requests {
        assert!(
            request.contains("user-agent: browser")
                && !request.contains("cookie")
                && !request.contains("x-key")
        );
    }
    let info = &sandbox.json(&format!("segue info --json {site}/watch"))[0];
    assert_eq!(json!([info["title"], info["artist"]]), json!(["Talk", "Ann"]));
    assert_eq!(info["cover"], format!("{site}/cover.png"));
    assert!(sandbox.sh(&format!("segue chapters {site}/watch")).contains("Late"));
}

#[test]
fn a_page_is_looked_up_in_its_turn_and_again_only_when_its_link_is_dead() {
    let mut sandbox = Sandbox::new();
    let file = wav_file(&steady(0.1, SECOND * 60));
    let valid = Arc::new(AtomicUsize::new(1));
    let link = valid.clone();
    let port = serve(move |request, wire| match path_of(request)[1..].parse::<usize>() {
        Ok(number) if number >= link.load(SeqCst) => send_file(request, wire, &file),
        Ok(_) => respond(wire, "403 Forbidden", "", b""),
        Err(_) => send_page(wire, "", ""),
    });
    answer_with(&mut sandbox, &json!({ "url": format!("http://127.0.0.1:{port}/RUN") }));
    let _player = sandbox.serve("");
    sandbox.sh(&format!("segue add http://127.0.0.1:{port}/page{{1..500}}"));
    until("it plays", || sandbox.position() > 0.0);
    sandbox.sh("segue queue; segue seek 20");
    until("it plays on", || sandbox.position() > 20.1);
    let before = runs(&sandbox);
    assert!(before <= 2, "{before}");
    valid.store(before + 1, SeqCst);
    sandbox.sh("segue seek 40");
    until("it plays from a new link", || sandbox.position() > 40.1);
    assert_eq!(sandbox.text("runs").matches("/page1\n").count(), 2);
    sandbox.sh("segue save list.m3u");
    assert!(sandbox.text("list.m3u").contains("/page1\n") && sandbox.queue()[0] == "page1");
}

#[test]
fn a_link_that_expires_within_a_file_or_an_hls_stream_is_renewed() {
    let (mut sandbox, a) = (Sandbox::new(), noise(SECOND * 4, 1));
    sandbox.wav("a.wav", &a);
    sandbox.sh("ffmpeg -v error -i a.wav -c:a aac -hls_time 1 -hls_playlist_type vod s.m3u8");
    let folder = sandbox.path("");
    let port = serve(move |request, wire| {
        let Some((run, name)) = path_of(request)[1..].split_once('/') else { return send_page(wire, "", "") };
        let file = std::fs::read(folder.join(name)).unwrap();
        match (run, name) {
            ("1", "a.wav") if range_start(request) == Some(0) => {
                let headers = format!("Accept-Ranges: bytes\r\nContent-Length: {}\r\n", file.len());
                respond(wire, "200 OK", &headers, &file[..file.len() / 2])
            }
            ("1", "a.wav" | "s2.ts") => respond(wire, "410 Gone", "", b""),
            _ => send_file(request, wire, &file),
        }
    });
    for name in ["a.wav", "s.m3u8"] {
        sandbox.write("runs", "");
        answer_with(&mut sandbox, &json!({ "url": format!("http://127.0.0.1:{port}/RUN/{name}") }));
        assert_same(&sandbox.render(&format!("http://127.0.0.1:{port}/watch")), &sandbox.render(name));
        assert_eq!(runs(&sandbox), 2, "{name}");
    }
}

#[test]
fn a_page_may_not_name_a_file_or_itself_or_go_on_for_ever() {
    let mut sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(9000, 1));
    let port = serve(|_, wire| send_page(wire, "", ""));
    let page = format!("http://127.0.0.1:{port}/watch");
    let file = sandbox.path("a.wav").display().to_string();
    let list_of = |url: &str| json!({ "entries": [{ "_type": "url", "url": url }] });
    for (answer, error) in [
        (json!({ "url": format!("file://{file}") }), "no local file"),
        (json!({ "url": file }), "no local file"),
        (list_of(&format!("file://{file}")), "no local file"),
        (json!({ "url": page }), "a web page, not audio"),
        (list_of(&page), "a cycle"),
        (list_of(&format!("{page}RUN")), "deeper than the limit of 4"),
    ] {
        answer_with(&mut sandbox, &answer);
        sandbox.fails(&format!("segue {page} -o out.wav"), 1, &[error]);
    }
    stand_in(&mut sandbox, "yes");
    sandbox.fails(&format!("segue {page} -o out.wav"), 1, &["limit of 32 MiB"]);
}

#[test]
fn it_and_its_children_end_with_the_track_and_with_a_killed_player() {
    let mut sandbox = Sandbox::new();
    let port = serve(|_, wire| send_page(wire, "", ""));
    stand_in(&mut sandbox, "sleep 50 & echo $! >~/child; wait");
    let player = sandbox.serve("");
    let is_running = || {
        let state = sandbox.text(&format!("/proc/{}/stat", sandbox.text("child").trim()));
        state.contains("(sleep) S")
    };
    sandbox.sh(&format!("segue add http://127.0.0.1:{port}/watch"));
    until("it runs", is_running);
    sandbox.sh("segue stop");
    until("it ends", || !is_running());
    sandbox.sh("segue play");
    until("it runs again", is_running);
    player.signal(Signal::KILL);
    until("it ends with the player", || !is_running());
}

#[test]
fn a_station_that_answers_with_an_error_page_starts_no_storm() {
    let mut sandbox = Sandbox::new();
    stand_in(&mut sandbox, "exit 1");
    let file = wav_file(&noise(SECOND / 2, 1));
    let has_played = AtomicBool::new(false);
    let errors = Arc::new(AtomicUsize::new(0));
    let count = errors.clone();
    let port = serve(move |request, wire| {
        if path_of(request) == "/drops" && !has_played.swap(true, SeqCst) {
            return respond(wire, "200 OK", "icy-name: Radio\r\n", &file);
        }
        count.fetch_add(1, SeqCst);
        send_page(wire, "", "Back soon.");
    });
    for (name, most_runs) in [("drops", 0), ("away", 2)] {
        errors.store(0, SeqCst);
        let _player = sandbox.start(&format!("segue http://127.0.0.1:{port}/{name} --retry forever 2>log"));
        until("it has tried often", || errors.load(SeqCst) >= 4);
        assert!(runs(&sandbox) <= most_runs, "{name}");
    }
}
