//! The full screen beside ncmpcpp, each on a pseudo-terminal that `script` makes.

use std::io::{Read, Write};
use std::process::Stdio;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;

use crate::library::{TRACKS, start_mpd};
use crate::rig::{Cost, SONG, median};
use crate::support::collection::generate;
use crate::support::{Process, Sandbox};

const ARTIST: &str = "Maxstack";
/// What ends each of segue's frames.
const FRAME_END: &str = "\x1b[?2026l";

pub struct Screen {
    script: Process,
    drawn: Receiver<(Instant, Vec<u8>)>,
}

impl Screen {
    pub fn open(sandbox: &Sandbox, program: &str) -> Self {
        let line = format!("stty cols 160 rows 48; echo $$ >pid; echo started; exec {program}");
        let mut script = sandbox.command("script");
        script.args(["-qc", &line, "/dev/null"]).env("TERM", "xterm-256color");
        let mut script = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut pipe, (sender, drawn)) = (script.stdout.take().unwrap(), crossbeam_channel::unbounded());
        thread::spawn(move || {
            let mut bytes = [0; 1 << 16];
            while let Ok(count @ 1..) = pipe.read(&mut bytes) {
                let _ = sender.send((Instant::now(), bytes[..count].to_vec()));
            }
        });
        Self { script: Process(script), drawn }
    }

    fn when_it_shows(&self, text: &str) -> Instant {
        let mut all = Vec::new();
        loop {
            let (at, bytes) = self.drawn.recv_timeout(Duration::from_secs(20)).expect(text);
            all.extend(bytes);
            if String::from_utf8_lossy(&all).contains(text) {
                return at;
            }
        }
    }

    /// Returns when they were typed.
    pub fn type_in(&mut self, keys: &str) -> Instant {
        let begun = Instant::now();
        self.script.0.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
        begun
    }

    /// Returns the milliseconds until the next frame.
    fn press(&mut self, keys: &str) -> f64 {
        sleep(Duration::from_millis(300));
        self.drawn.try_iter().for_each(drop);
        let begun = self.type_in(keys);
        (self.when_it_shows(FRAME_END) - begun).as_secs_f64() * 1e3
    }
}

pub fn screen() {
    let mut sandbox = Sandbox::new();
    let title = generate(&sandbox, "Music", 2 * TRACKS).swap_remove(777).title;
    sandbox.sh(&format!("cp '{SONG}' Music/song.ogg; segue library scan"));
    let _servers = [sandbox.serve(""), start_mpd(&mut sandbox)];
    sandbox.sh("segue add Music/song.ogg Music; segue pause; mpc add song.ogg; mpc add /");
    let first_frame = median(9, || {
        let screen = Screen::open(&sandbox, "segue ui");
        let begun = screen.when_it_shows("started");
        (screen.when_it_shows(ARTIST) - begun).as_secs_f64() * 1e3
    });
    println!(
        "| With {} tracks | |\n|---|---|\n| The first frame with a track | {first_frame:.0} ms |",
        2 * TRACKS
    );
    let mut screen = Screen::open(&sandbox, "segue ui");
    screen.when_it_shows(ARTIST);
    println!("| A key in the queue | {:.1} ms |", median(9, || screen.press("j")));
    for (view, keys) in [("queue", "/"), ("library", "\r2/")] {
        screen.press(keys);
        let slowest =
            title.chars().take(8).map(|letter| screen.press(&letter.to_string())).fold(0.0, f64::max);
        println!("| The slowest of eight letters typed in the {view} | {slowest:.1} ms |");
    }
    screen.press("\r1");
    sleep(Duration::from_secs(1));
    let own = sandbox.text("pid").trim().parse().unwrap();
    println!("| Wake-ups a second while paused | {:.1} |", Cost::over(&[own], 5)[0].wakeups);
    sandbox.sh("segue resume; mpc play");
    let _theirs = Screen::open(&sandbox, "ncmpcpp");
    sleep(Duration::from_secs(15));
    let costs = Cost::over(&[own, sandbox.text("pid").trim().parse().unwrap()], 10);
    for (name, cost) in ["segue ui", "ncmpcpp"].into_iter().zip(costs) {
        println!("| {name} while playing | {:.3}% of a core, {:.0} MiB |", cost.percent, cost.mebibytes);
    }
}
