//! A sound server to play into, an ear on it, and a process's cost from `/proc`.

use std::fs;
use std::io::Read;
use std::process::Stdio;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;

use crate::support::sandbox::Process;
use crate::support::{Sandbox, Server, from_floats, rms};

pub const RATE: u32 = 48_000;
/// Ogg Vorbis at 48 kHz, from Debian's `singularity-music`.
pub const SONG: &str = "/usr/share/games/singularity/music/A New Journey.ogg";
const QUIET: Duration = Duration::from_millis(300);

pub struct Rig {
    pub sandbox: Sandbox,
    pub server: Vec<Process>,
}

impl Rig {
    pub fn new(server: Server) -> Self {
        let mut sandbox = Sandbox::new();
        sandbox.set("SEGUE_DEVICE", "");
        Self { server: server.start(&sandbox, RATE), sandbox }
    }

    /// Starts a program with no shell in between, and says when.
    fn launch(&self, line: &str) -> (Instant, Process) {
        let mut words = line.split(' ');
        let mut command = self.sandbox.command(words.next().unwrap());
        (Instant::now(), Process(command.args(words).stdout(Stdio::null()).spawn().unwrap()))
    }
}

/// What to listen for, given whether the left and the right channel sound.
pub type Sign = fn([bool; 2]) -> bool;
pub const ANY_SOUND: Sign = |[left, right]| left || right;

/// Reports each short stretch as it reaches the sink.
pub struct Ear {
    stretches: Receiver<(Instant, [bool; 2])>,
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
        let (mut pipe, (sender, stretches)) =
            (recorder.stdout.take().unwrap(), crossbeam_channel::unbounded());
        thread::spawn(move || {
            let mut bytes = [0; 256];
            while pipe.read_exact(&mut bytes).is_ok() {
                let frames = from_floats(&bytes);
                let _ = sender.send((Instant::now(), [0, 1].map(|side| rms(&frames, side) > 0.002)));
            }
        });
        // An idle sink takes up to 2 s to follow its new recorder.
        sleep(Duration::from_millis(2500));
        Self { stretches, _recorder: Process(recorder) }
    }

    /// From starting a command until the sign, which is first left to be absent for a while.
    pub fn millis_to(&self, sign: Sign, rig: &Rig, command: &str) -> f64 {
        let mut process = None;
        let millis = self.millis_from(sign, || {
            let (begun, launched) = rig.launch(command);
            process = Some(launched);
            begun
        });
        assert_eq!(process.unwrap().exit_code(), Some(0));
        millis
    }

    /// The same for anything that `act` does. It returns when it began.
    pub fn millis_from(&self, sign: Sign, act: impl FnOnce() -> Instant) -> f64 {
        self.stretches.try_iter().for_each(drop);
        let (mut last, calm) = (Instant::now(), QUIET + Duration::from_millis(fastrand::u64(..50)));
        while let Ok((at, sides)) = self.stretches.recv()
            && at < last + calm
        {
            last = if sign(sides) { at } else { last };
        }
        let begun = act();
        let soon = self.stretches.iter().take_while(|&(at, _)| at < begun + Duration::from_secs(5));
        let (heard, _) = { soon }.find(|&(_, sides)| sign(sides)).expect("nothing changed");
        (heard - begun).as_secs_f64() * 1e3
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
    pub fn over(processes: &[u32], seconds: u32) -> Vec<Self> {
        let before = Vec::from_iter(processes.iter().map(|&process| (process, counters(process))));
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
        before.into_iter().map(cost).collect()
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
