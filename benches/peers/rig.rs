//! A sound server to play into, an ear on it, and a process's cost from `/proc`.

use std::fs;
use std::io::Read;
use std::process::Stdio;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;

use crate::support::sandbox::Process;
use crate::support::{Pulse, Sandbox, from_floats, peak};

pub const RATE: u32 = 48_000;
/// Ogg Vorbis at 48 kHz, from Debian's `singularity-music`.
pub const SONG: &str = "/usr/share/games/singularity/music/A New Journey.ogg";
const QUIET: Duration = Duration::from_millis(300);

pub struct Rig {
    pub sandbox: Sandbox,
    pub server: Process,
}

impl Rig {
    pub fn new() -> Self {
        let mut sandbox = Sandbox::new();
        sandbox.set("SEGUE_DEVICE", "");
        Self { server: Pulse::server(&sandbox, RATE), sandbox }
    }

    /// Starts a program with no shell in between, and says when.
    fn launch(&self, line: &str) -> (Instant, Process) {
        let mut words = line.split(' ');
        let mut command = self.sandbox.command(words.next().unwrap());
        (Instant::now(), Process(command.args(words).stdout(Stdio::null()).spawn().unwrap()))
    }
}

/// Reports each instant at which sound reaches the sink.
pub struct Ear {
    sounds: Receiver<Instant>,
    _recorder: Process,
}

impl Ear {
    pub fn on(rig: &Rig) -> Self {
        let mut parec = rig.sandbox.command("parec");
        parec.args([
            "-d",
            "out.monitor",
            "--raw",
            "--format=float32le",
            "--latency-msec=4",
            &format!("--rate={RATE}"),
        ]);
        let mut recorder = parec.stdout(Stdio::piped()).spawn().unwrap();
        let (mut pipe, (sender, sounds)) = (recorder.stdout.take().unwrap(), crossbeam_channel::unbounded());
        thread::spawn(move || {
            let mut bytes = [0; 256];
            while pipe.read_exact(&mut bytes).is_ok() {
                if peak(&from_floats(&bytes)) > 0.01 {
                    let _ = sender.send(Instant::now());
                }
            }
        });
        // An idle sink takes up to 2 s to follow its new recorder.
        sleep(Duration::from_millis(2500));
        Self { sounds, _recorder: Process(recorder) }
    }

    fn last_before_silence(&self) -> Option<Instant> {
        std::iter::from_fn(|| self.sounds.recv_timeout(QUIET).ok()).last()
    }

    pub fn millis_to_sound(&self, rig: &Rig, command: &str) -> f64 {
        self.last_before_silence();
        let (begun, mut process) = rig.launch(command);
        let heard = self.sounds.recv_timeout(Duration::from_secs(5)).expect("nothing was heard");
        assert_eq!(process.exit_code(), Some(0));
        (heard - begun).as_secs_f64() * 1e3
    }

    pub fn millis_to_silence(&self, rig: &Rig, command: &str) -> f64 {
        let (begun, _process) = rig.launch(command);
        (self.last_before_silence().expect("nothing was playing") - begun).as_secs_f64() * 1e3
    }
}

pub struct Cost {
    /// Of one core.
    pub percent: f64,
    pub wakeups: f64,
    pub mebibytes: f64,
}

impl Cost {
    /// Watches all the processes over the same seconds. Their threads must outlast that.
    pub fn over<const N: usize>(processes: [u32; N], seconds: u32) -> [Self; N] {
        let before = processes.map(|process| (process, counters(process)));
        sleep(Duration::from_secs(seconds.into()));
        let cost = |(process, before): (u32, [f64; 2])| {
            let [nanos, runs] = counters(process);
            let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
            let kibibytes: f64 =
                status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap();
            let seconds = f64::from(seconds);
            Self {
                percent: (nanos - before[0]) / seconds / 1e7,
                wakeups: (runs - before[1]) / seconds,
                mebibytes: kibibytes / 1024.0,
            }
        };
        before.map(cost)
    }
}

/// Nanoseconds on a core, and how often it was scheduled.
fn counters(process: u32) -> [f64; 2] {
    let threads = fs::read_dir(format!("/proc/{process}/task")).unwrap().flatten();
    threads.filter_map(|thread| fs::read_to_string(thread.path().join("schedstat")).ok()).fold(
        [0.0; 2],
        |sum, line| {
            let fields: Vec<f64> = line.split_whitespace().map(|field| field.parse().unwrap()).collect();
            [sum[0] + fields[0], sum[1] + fields[2]]
        },
    )
}

pub fn median(runs: usize, measure: impl FnMut() -> f64) -> f64 {
    middle(std::iter::repeat_with(measure).take(runs))
}

pub fn middle(figures: impl Iterator<Item = f64>) -> f64 {
    let mut figures: Vec<_> = figures.collect();
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}
