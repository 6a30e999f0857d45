//! A station that runs unattended: its days, streams that come and go, and a live output.

use std::io::BufRead;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread::sleep;
use std::time::Duration;

use rustix::process::Signal;

use crate::jingles::TRACK_OPTIONS;
use crate::support::web::{respond, send_file, serve};
use crate::support::*;

const SECOND: usize = RATE as usize;

/// A broadcast of one level on the left, in real time, while it is on air.
struct Broadcast {
    url: String,
    is_on_air: Arc<AtomicBool>,
    requests: Arc<AtomicUsize>,
}

impl Broadcast {
    /// One that `hangs` keeps its listeners connected when it goes off the air.
    fn start(is_on_air: bool, hangs: bool) -> Self {
        let is_on_air = Arc::new(AtomicBool::new(is_on_air));
        let requests = Arc::<AtomicUsize>::default();
        let on_air = is_on_air.clone();
        let count = requests.clone();
        let port = serve(move |_, wire| {
            count.fetch_add(1, SeqCst);
            if !on_air.load(SeqCst) {
                return respond(wire, "503 Away", "", b"");
            }
            respond(wire, "200 OK", "icy-name: Air\r\n", &endless_wav_header(RATE));
            let tenth = pcm(on_side(0, &steady(0.25, SECOND / 10)).as_flattened());
            for sent in 0.. {
                if !on_air.load(SeqCst) && !hangs || on_air.load(SeqCst) && wire.write_all(&tenth).is_err() {
                    break;
                }
                sleep(Duration::from_millis(if sent < 15 { 0 } else { 95 }));
            }
        });
        Self { url: format!("http://127.0.0.1:{port}/air"), is_on_air, requests }
    }
}

pub fn endless_wav_header(rate: u32) -> Vec<u8> {
    let mut header = wav(&[], 2, rate);
    let size = header.len() - 4;
    header[size..].fill(0xff);
    header
}

pub fn longest_silence(sound: &[Frame]) -> usize {
    sound.split(|frame| frame[0].abs().max(frame[1].abs()) > 1e-3).map(<[_]>::len).max().unwrap_or(0)
}

#[test]
fn a_fallback_covers_for_a_stream_that_closes_or_hangs_and_gives_way_with_a_crossfade() {
    for (hangs, player) in [(false, "serve"), (true, "run s.segue --name main")] {
        let (sandbox, pulse) = Pulse::in_new_sandbox();
        let broadcast = Broadcast::start(true, hangs);
        sandbox.wav("spare/a.wav", &on_side(1, &steady(0.25, SECOND / 3)));
        sandbox.write("s.segue", "wait go");
        let _player = sandbox.start(&format!("segue {player} 2>log"));
        until("the player answers", || sandbox.try_sh("segue status").exit == Some(0));
        let mut events = sandbox.events();
        sandbox.sh(&format!("segue add {} --fallback spare; segue wait 1s", broadcast.url));
        broadcast.is_on_air.store(false, SeqCst);
        events.names_until("stream_lost");
        until("the fallback is heard", || sandbox.status()["track"]["title"] == "a.wav");
        broadcast.is_on_air.store(true, SeqCst);
        events.names_until("stream_back");
        until("the stream is heard", || sandbox.status()["track"]["title"].is_null());
        sandbox.sh("segue wait 500ms; segue quit");

        let heard = pulse.heard(&sandbox);
        let heard = trimmed(&heard);
        let mut sides = Vec::from_iter(
            heard.iter().filter(|frame| frame[0] == 0.25 || frame[1] == 0.25).map(|it| it[1] > it[0]),
        );
        sides.dedup();
        assert_eq!(sides, [false, true, false]);
        assert!(longest_silence(heard) < 2 * SECOND && largest_step(&heard[1..]) < 0.01);
        assert!(heard.iter().filter(|frame| frame[0] > 0.05 && frame[1] > 0.05).count() > SECOND / 2);
    }
}

#[test]
fn retry_counts_the_attempts_and_forever_waits_for_a_stream_that_was_never_there() {
    let sandbox = Sandbox::new();
    let next = noise(1000, 1);
    sandbox.wav("next.wav", &next);
    let broadcast = Broadcast::start(false, false);
    for retries in [0, 2] {
        sandbox.fails(
            &format!("segue {} next.wav --retry {retries} --rate {RATE} -o out.wav", broadcast.url),
            1,
            &["503"],
        );
        assert_eq!(broadcast.requests.swap(0, SeqCst), retries + 1);
        assert_same(&sandbox.output(), &next);
    }
    sandbox.fails(
        &format!("segue add {} --fallback missing.wav", broadcast.url),
        1,
        &["--fallback", "missing.wav"],
    );

    sandbox.sh(&format!("segue add {} --retry forever; segue quit", broadcast.url));
    let _player = sandbox.serve("");
    let mut events = sandbox.events();
    sandbox.sh("segue resume");
    events.names_until("stream_lost");
    broadcast.is_on_air.store(true, SeqCst);
    assert!(!events.names_until("stream_back").contains(&"error".into()));
}

/// A file's URL, which fails at first.
fn late_file(sound: &[Frame], failures: usize) -> String {
    let file = wav(sound.as_flattened(), 2, RATE);
    let requests = AtomicUsize::new(0);
    let port = serve(move |request, wire| {
        if requests.fetch_add(1, SeqCst) < failures {
            respond(wire, "503 Away", "", b"");
        } else {
            send_file(request, wire, &file);
        }
    });
    format!("http://127.0.0.1:{port}/late.wav")
}

#[test]
fn a_file_that_comes_late_plays_once_and_a_fallback_that_fails_is_tried_again() {
    let sandbox = Sandbox::new();
    let next = noise(1000, 1);
    let late = steady(0.25, 3 * SECOND);
    sandbox.wav("next.wav", &next);
    let render = |sources: String| {
        sandbox.fails(&format!("segue {sources} --rate {RATE} -o out.wav"), 0, &["is away"]);
        sandbox.output()
    };
    let got = render(format!("{} next.wav --retry forever --duration 20s", late_file(&late, 1)));
    assert_same(&got[got.len() - next.len()..], &next);
    assert!((SECOND..3 * SECOND).contains(&got.iter().filter(|frame| frame[0] == 0.25).count()));

    let away = Broadcast::start(false, false).url;
    let spare = late_file(&late, 1);
    let got = render(format!("{away} --fallback {spare} --duration 5s"));
    assert_same(&got[9 * SECOND / 2..], &late[..SECOND / 2]);
}

#[test]
fn a_live_output_writes_silence_while_its_source_stalls_and_loses_no_frame() {
    let sandbox = Sandbox::new();
    let sound = steady(0.25, SECOND);
    sandbox.wav("a.wav", &sound);
    sandbox.sh("mkfifo late.wav");
    let mut air = sandbox.start("segue a.wav late.wav --live -o out.wav");
    until("the stall is covered", || sandbox.text("out.wav").len() > 3 * 8 * SECOND);
    sandbox.sh("cat a.wav >late.wav");
    assert_eq!(air.exit_code(), Some(0));
    let got = sandbox.output();
    assert!(longest_silence(&got) > SECOND / 2 && largest_step(&got[1..]) < 0.01);
    assert!(got.iter().filter(|frame| frame[0] > 0.125).count().abs_diff(2 * SECOND) < 10);
}

#[test]
fn a_day_takes_up_the_programme_that_is_due_and_goes_on_by_the_clock() {
    let sandbox = Sandbox::new();
    for (name, level) in [("night", 0.125), ("weekday", 0.25), ("noon", 0.5)] {
        sandbox.wav(format!("{name}.wav"), &steady(level, 5 * SECOND));
    }
    let days = [("daily 22:00", "night"), ("mon-fri 06:00", "weekday"), ("Mon,Tue 12:00", "noon")];
    sandbox.write(
        "s.segue",
        days.map(|(when, what)| format!("clock --catch-up {when} add --replace {what}.wav --fade 0\n"))
            .concat(),
    );
    for (day, levels) in [("04", [0.25, 0.5]), ("06", [0.25, 0.25]), ("03", [0.125, 0.125])] {
        let got = sandbox
            .render(&format!("run s.segue --now '2027-01-{day} 11:59:58' --duration 3s --rate {RATE}"));
        assert_same(&got, &[steady(levels[0], 2 * SECOND), steady(levels[1], SECOND)].concat());
    }
    sandbox.fails("segue run s.segue --now '2027-01-04 11:59:58' -o out.wav", 2, &["for ever"]);
    sandbox
        .write("s.segue", "clock --catch-up daily 06:00 add noon.wav\nclock --catch-up daily 06:00 volume");
    assert_eq!(
        sandbox.sh("segue run s.segue --now '2027-01-04 08:00:00' --duration 1s -o out.wav"),
        "100%\n"
    );
    assert_eq!(sandbox.output()[SECOND / 2], [0.5; 2]);
    sandbox.write("s.segue", "clock daily *:00:01 volume\nclock daily 12:00:02 quit");
    assert_eq!(sandbox.sh("segue run s.segue --now '2027-01-04 12:00:00'"), "100%\n");
}

#[test]
fn a_dry_run_lists_a_day_with_its_jingles_and_cues_and_says_when_it_was_interrupted() {
    let sandbox = Sandbox::new();
    let day = sandbox.sh(&format!(
        "segue run '{PROJECT}/samples/station.segue' --dry-run --now '2027-01-04 00:00:00' --seed 1"
    ));
    let count =
        |text: &str| day.lines().filter(|line| line.contains(text) && !line.contains("again and")).count();
    assert_eq!([count("fx ding"), count("add --replace"), count("> news")], [25, 5, 1]);
    assert!(
        count("Slow River") > 5000 && count("* click.wav") > 100 && day.ends_with("and so on, for ever\n")
    );
    assert!(day.lines().last().unwrap().contains("24:00:00.000"));
    assert!(day.contains("6:00:00.000  Mon 06:00:00") && day.contains("again and again: every 4 tracks"));

    sandbox.write("s.segue", "wait go Start\nevery 1s fx click\nwait 100000h");
    let mut run = sandbox.start("segue run s.segue --dry-run >listed");
    until("it is under way", || sandbox.text("listed").contains("fx click"));
    run.signal(Signal::INT);
    assert_eq!(run.exit_code(), Some(130));
    let listed = sandbox.text("listed");
    assert!(listed.contains("wait go Start") && listed.ends_with("interrupted\n"));
}

#[test]
fn a_live_output_takes_commands_goes_on_through_a_pause_and_keeps_its_recording() {
    let sandbox = Sandbox::new();
    let sound = noise(20_000, 1);
    sandbox.wav("a.wav", &sound);
    assert_same(&sandbox.render("a.wav a.wav --live"), &sound.repeat(2));
    let mut air = sandbox.start("segue a.wav --repeat all -o air.flac --live --name air");
    until("it answers", || sandbox.try_sh("segue wait 500ms --name air").exit == Some(0));
    sandbox.sh("segue pause; segue wait 1s; segue resume; segue wait 100ms");
    air.signal(Signal::TERM);
    assert_eq!(air.exit_code(), Some(143));
    let recorded = sandbox.render("air.flac");
    assert_same(&recorded[..sound.len()], &sound);
    assert!(longest_silence(&recorded) > SECOND * 9 / 10 && recorded.len() < 60 * SECOND);
}

#[test]
fn a_live_script_goes_through_ffmpeg_to_icecast_and_segue_plays_it_back() {
    let sandbox = Sandbox::alone();
    let port = icecast::free_port();
    let _server = icecast::start(&sandbox, port);
    sandbox.wav("a.wav", &tone(441.0, SECOND, RATE));
    sandbox.write("s.segue", "play a.wav --repeat all");
    sandbox.sh("mkfifo air");
    let _station = sandbox.start(&format!("segue run s.segue --rate {RATE} -o - --live >air"));
    let _encoder = sandbox.start(&format!(
        "ffmpeg -v error -probesize 32 -f wav -i - -b:a 192k -content_type audio/mpeg -f mp3 icecast://source:s3cret@127.0.0.1:{port}/air <air"
    ));
    until("it is on the air", || {
        sandbox.try_sh(&format!("segue http://127.0.0.1:{port}/air --duration 2s -o out.wav")).exit == Some(0)
    });
    let got = sandbox.output();
    assert_eq!(got.len(), 2 * SECOND);
    assert!(rms(&got[SECOND..], 0) > 0.2 && impurity(&got[SECOND..], 441.0, RATE) < 0.01);
}

/// The first `frames` that a script plays, whose last line is `add` with these words.
fn opening_of(sandbox: &Sandbox, settings: &str, add: &str, frames: usize) -> Sound {
    sandbox.write("s.segue", format!("{settings}\nadd {add}"));
    sandbox.fails(&format!("segue run s.segue --rate {RATE} --duration {frames}f -o out.wav"), 0, &[]);
    sandbox.output()
}

fn tag_gain(sandbox: &Sandbox, file: &str, decibels: i32) {
    sandbox.sh(&format!("metaflac --set-tag 'REPLAYGAIN_TRACK_GAIN={decibels} dB' {file}"));
}

/// The URL of radio that sends these bytes to its first listener, and is away from then on.
fn radio_of(bytes: Vec<u8>) -> String {
    let is_away = AtomicBool::new(false);
    let port = serve(move |_, wire| {
        if is_away.swap(true, SeqCst) {
            respond(wire, "503 Away", "", b"");
        } else {
            respond(wire, "200 OK", "icy-name: Air\r\n", &bytes);
        }
    });
    format!("http://127.0.0.1:{port}/air")
}

#[test]
fn a_stream_with_retry_takes_replaygain_and_every_option_of_a_track() {
    let sandbox = Sandbox::new();
    sandbox.encode("a.flac", &noise(2 * SECOND, 1), RATE);
    tag_gain(&sandbox, "a.flac", -6);
    let settings = "set replaygain track\nset preamp +2dB";
    for options in TRACK_OPTIONS {
        let want = opening_of(&sandbox, settings, &format!("a.flac {options}"), SECOND);
        for retry in ["3", "forever"] {
            let url = radio_of(sandbox.read("a.flac"));
            let got = opening_of(&sandbox, settings, &format!("{url} --retry {retry} {options}"), SECOND);
            assert_within(&got, &want, 1e-6);
        }
    }
    let url = radio_of(sandbox.read("a.flac"));
    sandbox.fails(&format!("segue {url} --retry 3 --loop 2 -o out.wav"), 1, &["cannot be looped"]);
}

#[test]
fn a_fallback_takes_the_options_of_its_stream() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(SECOND, 1));
    let away = Broadcast::start(false, false).url;
    for options in TRACK_OPTIONS.into_iter().chain(["--loop 2"]) {
        let length = SECOND * 3 / 4;
        let got = opening_of(&sandbox, "", &format!("{away} --fallback a.wav {options}"), length);
        assert_same(&got, &opening_of(&sandbox, "", &format!("a.wav {options}"), length));
    }
}

#[test]
fn a_fallback_has_the_samples_of_its_files_from_the_queue() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir spare");
    for (number, name, rate) in [(3, "a", RATE), (1, "b", 32_000), (2, "c", 32_000)] {
        let file = format!("spare/{name}.flac");
        sandbox.encode(&file, &noise(rate as usize / 2, number), rate);
        sandbox.sh(&format!("metaflac --set-tag TRACKNUMBER={number} {file}"));
    }
    // This takes the file past full scale, until the volume brings it back.
    tag_gain(&sandbox, "spare/a.flac", 24);
    for seed in [6, 7] {
        let sound = noise(SECOND * 3 / 4, seed);
        let silence = steady(0.0, SECOND / 4);
        let padded = [&silence[..], &sound, &scaled(&sound[..SECOND / 4], 0.125), &silence].concat();
        sandbox.wav(format!("padded/{seed}.wav"), &padded);
    }
    sandbox.wav("été.wav", &noise(SECOND / 2, 4));
    sandbox.write("latin.m3u", b"\xe9t\xe9.wav\nspare/b.flac\n");
    sandbox.write("a.raw", pcm(noise(SECOND / 2, 5).as_flattened()));
    let away = Broadcast::start(false, false).url;
    for (settings, source) in [
        ("set replaygain track\nset preamp -3dB\nvolume 20%", "spare"),
        ("set replaygain auto\nset crossfade 0.2\nvolume 20%", "spare --sort track"),
        ("set crossfade 3", "spare"),
        ("set crossfade auto", "padded"),
        ("", "latin.m3u --encoding windows-1252"),
        ("", "a.raw --raw s16le:22050:1"),
    ] {
        let length = SECOND * 7 / 4;
        let got = opening_of(&sandbox, settings, &format!("{away} --fallback {source}"), length);
        assert_same(&got, &opening_of(&sandbox, settings, &format!("{source} --repeat all"), length));
    }
}

#[test]
fn a_fallback_does_not_take_the_replaygain_of_its_stream() {
    let sandbox = Sandbox::new();
    let sound = noise(2 * SECOND, 1);
    sandbox.encode("air.flac", &sound, RATE);
    tag_gain(&sandbox, "air.flac", -20);
    sandbox.wav("spare.wav", &steady(0.25, SECOND));
    let url = radio_of(sandbox.read("air.flac"));
    let got =
        opening_of(&sandbox, "set replaygain track", &format!("{url} --fallback spare.wav"), 3 * SECOND);
    assert_within(&got[..SECOND], &scaled(&sound[..SECOND], 0.1), 1e-6);
    assert_same(&got[5 * SECOND / 2..], &steady(0.25, SECOND / 2));
}

#[test]
fn a_shuffled_fallback_has_a_new_order_each_round_and_follows_the_seed() {
    const FILE: usize = 1000;
    let sandbox = Sandbox::new();
    for number in 0..6 {
        let level = (number + 1) as f32 / 8.0;
        sandbox.wav(format!("spare/{}/{number}.wav", number / 2), &steady(level, FILE));
    }
    let away = Broadcast::start(false, false).url;
    let order = |options: &str| -> Vec<usize> {
        let got = opening_of(&sandbox, "", &format!("{away} --fallback spare {options}"), 48 * FILE);
        got.chunks(FILE).map(|file| (file[0][0] * 8.0) as usize - 1).collect()
    };
    let by_track = order("--shuffle --seed 1");
    let by_album = order("--shuffle=album --seed 1");
    for played in [&by_track, &by_album] {
        assert!(played.chunks(6).all(|round| (0..6).all(|number| round.contains(&number))), "{played:?}");
        assert!(played.chunks(6).any(|round| round != &played[..6]), "{played:?}");
        assert!(played.windows(2).all(|pair| pair[0] != pair[1]), "{played:?}");
    }
    assert!(by_album.chunks(2).all(|album| album[0] % 2 == 0 && album[1] == album[0] + 1), "{by_album:?}");
    assert_eq!(order("--shuffle --seed 1"), by_track);
    assert_ne!(order("--shuffle --seed 2"), by_track);
}

#[test]
fn a_fallback_follows_a_setting_that_changes_while_it_plays() {
    let sandbox = Sandbox::new();
    sandbox.encode("spare.flac", &steady(0.5, 10 * SECOND), RATE);
    tag_gain(&sandbox, "spare.flac", -20);
    let add = format!("{} --fallback spare.flac", Broadcast::start(false, false).url);
    let got = opening_of(&sandbox, "", &format!("{add}\nwait 0.2\nset replaygain track"), 3 * SECOND);
    assert_eq!(got[0], [0.5; 2]);
    assert_within(&got[5 * SECOND / 2..], &steady(0.05, SECOND / 2), 1e-6);
    assert!(largest_step(&got) < 0.01);
}

#[test]
fn a_fallback_may_be_a_playlist_on_the_network_and_passes_over_what_fails() {
    let sandbox = Sandbox::new();
    let sound = noise(SECOND / 4, 1);
    let file = wav(sound.as_flattened(), 2, RATE);
    let port = serve(move |request, wire| {
        if request.contains("/list") {
            send_file(request, wire, b"#EXTM3U\ngone.wav\na.wav\n");
        } else if request.contains("/a.wav") {
            send_file(request, wire, &file);
        } else {
            respond(wire, "404 Not Found", "", b"");
        }
    });
    let away = Broadcast::start(false, false).url;
    let add = format!("{away} --fallback http://127.0.0.1:{port}/list");
    let line = format!("segue {add} --rate {RATE} --duration {}f -o out.wav", 3 * sound.len());
    sandbox.fails(&line, 0, &["the fallback", "gone.wav", "404"]);
    assert_same(&sandbox.output(), &sound.repeat(3));
}

/// Radio that sends each listener these bytes, and then nothing. It counts those who come and who hang up.
struct HangingRadio {
    url: String,
    came: Arc<AtomicUsize>,
    left: Arc<AtomicUsize>,
}

impl HangingRadio {
    fn start(sound_for: impl Fn(usize) -> Sound + Send + Sync + 'static) -> Self {
        let came = Arc::<AtomicUsize>::default();
        let left = Arc::<AtomicUsize>::default();
        let port = serve({
            let came = came.clone();
            let left = left.clone();
            move |_, wire| {
                let sound = sound_for(came.fetch_add(1, SeqCst));
                let body = [endless_wav_header(RATE), pcm(sound.as_flattened())].concat();
                respond(wire, "200 OK", "icy-name: Air\r\n", &body);
                let _ = wire.read(&mut [0]);
                left.fetch_add(1, SeqCst);
            }
        });
        Self { url: format!("http://127.0.0.1:{port}/air"), came, left }
    }
}

#[test]
fn a_stream_that_hangs_is_closed_and_reconnected_when_its_fallback_starts() {
    let sandbox = Sandbox::new();
    sandbox.wav("spare.wav", &steady(0.125, SECOND));
    let radio = HangingRadio::start(|listener| match listener {
        0 => steady(0.25, 2 * SECOND),
        _ => steady(0.5, 10 * SECOND),
    });
    // A fallback is rendered in real time, so waiting for a timeout would leave it in the last second.
    let got = opening_of(&sandbox, "", &format!("{} --fallback spare.wav", radio.url), 7 * SECOND);
    assert_same(&got[..SECOND], &steady(0.25, SECOND));
    assert_same(&got[6 * SECOND..], &steady(0.5, SECOND));
    assert_eq!(radio.came.load(SeqCst), 2);
}

#[test]
fn a_connection_that_hangs_is_closed_when_its_track_is_left() {
    let sandbox = Sandbox::new();
    let radio = HangingRadio::start(|_| steady(0.25, 3 * SECOND / 2));
    let _player = sandbox.serve("");
    for (number, options) in ["", "--retry 3"].into_iter().enumerate() {
        sandbox.sh(&format!("segue add {} {options}; segue wait 1s; segue clear; segue wait 2s", radio.url));
        assert_eq!(radio.left.load(SeqCst), number + 1);
    }
}

#[test]
fn a_silent_stream_is_lost_until_it_has_sound_and_a_shorter_pause_is_played() {
    let sandbox = Sandbox::new();
    sandbox.wav("next.wav", &steady(0.125, SECOND));
    let hiss = |frames| scaled(&noise(frames, 2), 0.002);
    let programme = [noise(SECOND, 1), steady(0.0, SECOND / 2), noise(SECOND, 3)].concat();
    let sent = [programme.clone(), hiss(5 * SECOND / 2), steady(0.5, 9 * SECOND)].concat();
    let radio = HangingRadio::start(move |_| sent.clone());
    let render = |options: &str, exit| {
        let line = format!("segue {} next.wav {options} --duration 8s --rate {RATE} -o out.wav", radio.url);
        sandbox.fails(&line, exit, &["it is silent"]);
        let got = sandbox.output();
        assert_same(&got[..programme.len()], &programme);
        got[programme.len()..].to_vec()
    };
    // The silence lasts for two timeouts.
    for options in ["--retry 0", "--retry 1"] {
        let rest = render(&format!("{options} --silence 1s"), 1);
        assert!((19 * SECOND / 10..=2 * SECOND).contains(&rest.len()), "{}", rest.len());
        assert_same(&rest[rest.len() - SECOND..], &steady(0.125, SECOND));
    }
    let rest = render("--retry 2 --silence 1s", 0);
    assert_same(&rest[2 * SECOND..], &steady(0.5, 7 * SECOND / 2));
    assert_eq!(radio.came.load(SeqCst), 3);

    for options in ["--silence 1s", "--retry 1 --silence 0"] {
        sandbox.fails(&format!("segue add {} {options}", radio.url), 2, &["--silence"]);
    }
}

#[test]
fn a_fallback_covers_for_silence_after_a_restart_and_from_a_saved_playlist() {
    let sandbox = Sandbox::new();
    sandbox.wav("spare.wav", &steady(0.125, SECOND));
    let radio = HangingRadio::start(|_| [steady(0.25, SECOND), steady(0.0, 20 * SECOND)].concat());
    sandbox.sh(&format!("segue add {} --fallback spare.wav --silence 500ms; segue quit", radio.url));
    sandbox.sh("segue resume; segue save saved.m3u8; segue quit");
    assert!(sandbox.text("saved.m3u8").contains("spare.wav silence=0.5s\n"));
    let got = opening_of(&sandbox, "", "saved.m3u8", 2 * SECOND);
    assert_same(&got[..SECOND], &steady(0.25, SECOND));
    assert_same(&got[3 * SECOND / 2..], &steady(0.125, SECOND / 2));

    sandbox.write("bad.m3u8", "#EXTM3U\n#EXTSEGUE:version=2 silence=1s\nspare.wav\n");
    sandbox.fails("segue bad.m3u8 -o out.wav", 1, &["bad.m3u8:2", "needs `retry` or `fallback`"]);
}

#[test]
fn metadata_events_name_each_file_of_a_fallback_and_then_the_stream() {
    let sandbox = Sandbox::new();
    for folder in ["a", "b"] {
        sandbox.wav(format!("spare/{folder}/same.wav"), &steady(0.25, SECOND / 2));
    }
    let broadcast = Broadcast::start(false, false);
    let _player = sandbox.serve("");
    let mut events = sandbox.events();
    let mut next_path = || loop {
        let mut line = String::new();
        events.0.read_line(&mut line).unwrap();
        let event: serde_json::Value = serde_json::from_str(&line).unwrap();
        if event["event"] == "metadata" {
            break event["path"].as_str().unwrap().to_owned();
        }
    };
    sandbox.sh(&format!("segue add {} --fallback spare", broadcast.url));
    for folder in ["a", "b", "a"] {
        let path = next_path();
        assert!(path.ends_with(&format!("/spare/{folder}/same.wav")), "{path}");
    }
    assert_eq!(sandbox.status()["track"]["path"], broadcast.url);
    broadcast.is_on_air.store(true, SeqCst);
    assert!((0..40).any(|_| next_path() == broadcast.url));
}
