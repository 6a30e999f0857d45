//! What a stream costs: to Icecast beside liquidsoap, and to many listeners.

use std::fs;
use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::thread::{self, sleep};
use std::time::Duration;

use crate::rig::{Cost, SONG};
use crate::support::icecast::{self, free_port};
use crate::support::{Pulse, RATE, Sandbox, noise, trimmed, until};

pub fn outputs() {
    to_icecast();
    println!();
    to_listeners();
}

/// Connects a listener, if the stream is on the air.
fn listen(port: u16, name: &str) -> Option<TcpStream> {
    let mut socket = TcpStream::connect(("127.0.0.1", port)).ok()?;
    write!(socket, "GET /{name} HTTP/1.0\r\n\r\n").ok()?;
    let mut status = [0; 12];
    socket.read_exact(&mut status).ok()?;
    status.ends_with(b"200").then_some(socket)
}

/// The CPU and the peak memory of a process and its children.
fn cost_with_children(process: u32, seconds: u32) -> [f64; 2] {
    let threads = fs::read_dir(format!("/proc/{process}/task")).unwrap().flatten();
    let children = threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    let mut family = vec![process];
    family.extend(String::from_iter(children).split_whitespace().map(|child| child.parse::<u32>().unwrap()));
    let costs = Cost::over(&family, seconds);
    [costs.iter().map(|cost| cost.percent).sum(), costs.iter().map(|cost| cost.mebibytes).sum()]
}

/// Both work at the song's 48 kHz, and encode at 128 kbit/s.
fn to_icecast() {
    println!("| To Icecast | CPU | liquidsoap | Ratio | Peak memory | liquidsoap | Ratio |");
    println!("|---|---|---|---|---|---|---|");
    for (name, extension, encoder) in [
        ("MP3", "mp3", "%mp3(bitrate=128, samplerate=48000)"),
        ("Opus", "opus", "%opus(bitrate=128, samplerate=48000, channels=2)"),
    ] {
        let sandbox = Sandbox::new();
        let port = free_port();
        let _server = icecast::start(&sandbox, port);
        sandbox.write(
            "air.liq",
            format!(
                "settings.init.allow_root.set(true)\nsettings.frame.audio.samplerate.set(48000)\n\
                 output.icecast({encoder}, host=\"127.0.0.1\", port={port}, password=\"s3cret\", \
                 mount=\"theirs.{extension}\", single(\"{SONG}\"))\n"
            ),
        );
        let cost = |line: &str, mount: &str| {
            let source = sandbox.start(line);
            until("it is on the air", || listen(port, &format!("{mount}.{extension}")).is_some());
            sleep(Duration::from_secs(3));
            cost_with_children(source.0.id(), 10)
        };
        let target = format!("icecast://source:s3cret@127.0.0.1:{port}/own.{extension}");
        let [cpu, memory] = cost(&format!("segue '{SONG}' --quiet --bitrate 128k -o {target}"), "own");
        let [their_cpu, their_memory] = cost("liquidsoap air.liq", "theirs");
        println!(
            "| {name} | {cpu:.2}% | {their_cpu:.2}% | {:.2} | {memory:.1} MiB | {their_memory:.1} MiB | {:.2} |",
            cpu / their_cpu,
            memory / their_memory
        );
    }
}

fn to_listeners() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let port = free_port();
    let music = noise(18 * RATE as usize, 1);
    sandbox.wav("music.wav", &music);
    let player = sandbox.serve(&format!("-o listen://127.0.0.1:{port}/air.opus"));
    sandbox.sh("segue add music.wav");
    let cost_with = |listeners: usize| {
        let count = || sandbox.json("segue outputs --json")[1]["listeners"].as_u64().unwrap() as usize;
        for _ in count()..listeners {
            thread::spawn(move || io::copy(&mut listen(port, "air.opus").unwrap(), &mut io::sink()));
        }
        until("they all listen", || count() == listeners);
        let [cpu, _] = cost_with_children(player.0.id(), 7);
        assert_eq!(count(), listeners);
        cpu
    };
    let [one, hundred] = [1, 100].map(cost_with);
    sandbox.sh("segue wait queue");
    let is_whole = trimmed(&pulse.heard(&sandbox)) == trimmed(&music);
    println!(
        "One listener to Opus takes {one:.1}% of a core, and 100 take {:.1}% more. The speaker's sound {}.",
        hundred - one,
        if is_whole { "is whole" } else { "IS BROKEN" }
    );
}
