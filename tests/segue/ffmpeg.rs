//! Formats that play through an installed ffmpeg.

use serde_json::json;

use crate::formats::ffmpeg;
use crate::support::web::{send_file, serve};
use crate::support::*;

#[test]
fn tags_cuts_loops_pipes_and_urls_work_through_it() {
    let (sandbox, a) = (Sandbox::new(), noise(8000 * 70, 1));
    sandbox.wav_at("a.wav", &a, 8000);
    sandbox.sh("ffmpeg -v error -i a.wav -metadata title=Sóng -metadata disc=2 -metadata REPLAYGAIN_TRACK_GAIN=-20 ./-a:b.wv");
    let file = sandbox.read("-a:b.wv");
    let port = serve(move |request, wire| send_file(request, wire, &file));
    for source in ["./-a:b.wv", "- <./-a:b.wv", &format!("http://127.0.0.1:{port}/a")] {
        assert_same(&sandbox.render(source), &a);
        assert_same(
            &sandbox.render(&format!("{source} --start 500003f --end 520000f")),
            &a[500_003..520_000],
        );
    }
    assert_same(&sandbox.render("./-a:b.wv --start 9s --loop 2"), &a[72_000..].repeat(2));
    assert_within(&sandbox.render("./-a:b.wv --replaygain track"), &scaled(&a, 0.1), 1e-6);
    let both = sandbox.json(&format!("segue info --json ./-a:b.wv http://127.0.0.1:{port}/a"));
    assert_eq!(both[0]["title"], both[1]["title"]);
    let info = &both[0];
    assert_eq!(
        json!([info["title"], info["disc"], info["codec"], info["duration"]]),
        json!(["Sóng", 2, "wavpack", 70.0])
    );
}

#[test]
fn it_also_takes_codecs_that_lie_in_a_known_container() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(30_000, 1));
    for (file, codec) in [
        ("a.wma", "wmav2"),
        ("a.mka", "ac3"),
        ("a.ts", "ac3"),
        ("a.mp4", "eac3"),
        ("a.tta", "tta"),
        ("a.mov", "pcm_s16le"),
        ("b.wav", "ac3"),
    ] {
        sandbox.sh(&format!("ffmpeg -v error -i a.wav -c:a {codec} {file}"));
        assert_within(&sandbox.render(file), &ffmpeg(&sandbox, file), 1e-6);
    }
}

#[test]
fn without_it_the_error_names_the_format_and_the_rest_plays() {
    let (sandbox, a) = (Sandbox::new(), noise(9000, 1));
    ["a.wma", "a.flac"].into_iter().for_each(|name| sandbox.encode(name, &a, RATE));
    sandbox.fails(
        "PATH= $(type -P segue) a.wma a.flac -o out.wav",
        1,
        &["a.wma: WMA", "ffmpeg", "not installed"],
    );
    assert_same(&sandbox.output(), &a);
    sandbox.fails("truncate -s 90 a.wma; segue a.wma -o out.wav", 1, &["a.wma: WMA", "ffmpeg"]);
}

#[test]
fn it_reads_only_the_source_that_it_is_given() {
    let sandbox = Sandbox::new();
    sandbox.wav("other.wav", &noise(9000, 1));
    sandbox.write("list.mp3", "ffconcat version 1.0\nfile other.wav\n#\x01\n");
    sandbox.fails("segue list.mp3 -o out.wav", 1, &["list.mp3: not a known audio format"]);
}

#[test]
fn it_ends_when_its_track_does() {
    let sandbox = Sandbox::new();
    sandbox.encode("a.wv", &steady(0.1, 8000 * 200), 8000);
    let player = sandbox.serve("");
    let children = || {
        sandbox
            .sh(&format!("cat /proc/{}/task/*/children 2>&- || :", player.0.id()))
            .split_whitespace()
            .count()
    };
    sandbox.sh("segue add a.wv a.wv; segue next; segue seek 100");
    until("one decodes", || sandbox.position() > 100.0 && children() == 1);
    sandbox.sh("segue stop");
    until("none is left", || children() == 0);
}

#[test]
fn one_that_hangs_costs_only_its_track_and_a_slow_source_is_no_hang() {
    let (sandbox, a) = (Sandbox::new(), noise(9000, 1));
    sandbox.wav("a.wav", &a);
    sandbox.encode("a.wv", &a, RATE);
    sandbox.write("silent/ffmpeg", "#!/bin/sh\nsleep 50\n");
    sandbox.write("stuck/ffmpeg", "#!/bin/sh\nPATH=${PATH#*:} ffmpeg \"$@\"\nexec >&-\nsleep 50\n");
    // Each takes as long as the timeout, so they run side by side.
    sandbox.sh("chmod +x */ffmpeg
        for how in silent stuck; do PATH=$PWD/$how:$PATH segue a.wv a.wav -o $how.wav 2>$how.log & done
        (head -c 5000 a.wv; sleep 17; tail -c +5001 a.wv) | segue - -o out.wav
        wait");
    assert_same(&sandbox.output(), &a);
    for (how, want) in [("silent", a.clone()), ("stuck", a.repeat(2))] {
        let log = sandbox.text(&format!("{how}.log"));
        assert!(log.contains("a.wv") && log.contains("ffmpeg has not answered for 15 s"), "{log}");
        assert_same(&read_wav(&sandbox.read(&format!("{how}.wav"))).0, &want);
    }
}
