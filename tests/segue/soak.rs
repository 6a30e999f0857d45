//! A long run, on request: `make soak`.

use std::fs;
use std::io::Read;
use std::process::{ChildStdout, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use crate::station::endless_wav_header;
use crate::support::web::{respond, serve};
use crate::support::*;

/// KiB of its own, threads and open files. Mapped code is left out, as the kernel brings that in as it likes.
fn footprint(pid: u32) -> [usize; 3] {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let field =
        |name: &str| status.split_once(name).unwrap().1.split_whitespace().next().unwrap().parse().unwrap();
    [field("RssAnon:"), field("Threads:"), fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count()]
}

#[test]
#[ignore = "takes minutes; run it with `make soak`"]
fn ten_thousand_tracks_and_a_hundred_thousand_effects_leave_the_player_flat() {
    let (sandbox, _pulse) = Pulse::in_new_sandbox();
    sandbox.encode("a.ogg", &noise(400, 1), 48_000);
    sandbox.encode("b.flac", &noise(200_000, 2), RATE);
    let player = sandbox.serve("");
    let mut door = sandbox.connect();
    let here = format!("--cwd {}", sandbox.path("").display());
    let events = sandbox.events();
    let counter = thread::spawn(|| events.filter(|event| event["event"] == "track_started").count());
    let mut footprints = Vec::new();
    for round in 0..10 {
        for batch in 0..10 {
            let mut ask = |line: &str| assert_eq!(door.ask(&format!("{here} {line}"))["ok"], true, "{line}");
            ask(&format!("add --replace b.flac {}", "a.ogg ".repeat(100)));
            ask("seek 1");
            ask("next");
            (0..1000).for_each(|number| ask(&format!("fx click --pitch 1.2 --id {round}-{batch}-{number}")));
            ask("wait queue");
        }
        sandbox.sh("segue wait queue; segue wait fx; sleep 1");
        footprints.push(footprint(player.0.id()));
    }
    println!("KiB, threads and files after each tenth: {footprints:?}");
    let early = footprints[2];
    let last = footprints[9];
    assert!(last[0] < early[0] + 2048 && last[1..] == early[1..], "{footprints:?}");
    sandbox.sh("segue quit");
    assert!(counter.join().unwrap() >= 10_000);
}

/// The station runs at this low rate, at which a frame is a millisecond.
const AIR_RATE: u32 = 1000;
const SECOND: usize = AIR_RATE as usize;
const MAX_DEAD_AIR: usize = 2 * SECOND;

/// The sample station, with tracks of noise in place of its album.
struct Station {
    sandbox: Sandbox,
    script: String,
}

impl Station {
    fn new(track_seconds: usize) -> Self {
        let sandbox = Sandbox::alone();
        for (seed, name) in (1..).zip(["1-first-light", "2-slow-river", "3-home-again"]) {
            sandbox.wav_at(format!("album/{name}.ogg"), &noise(track_seconds * SECOND, seed), AIR_RATE);
        }
        sandbox.wav_at("sounds/jingle.wav", &noise(SECOND, 9), AIR_RATE);
        let script = fs::read_to_string(format!("{PROJECT}/samples/station.segue")).unwrap();
        Self { sandbox, script }
    }

    /// Writes the script with one more line, which prints `edition N` into the log at the times given.
    fn edit(&self, edition: usize, times: &str) {
        self.sandbox
            .write("new.segue", format!("{}{times} status --format 'edition {edition}'\n", self.script));
        fs::rename(self.sandbox.path("new.segue"), self.sandbox.path("station.segue")).unwrap();
    }

    fn start(&self, options: &str) -> (Process, Air) {
        let line = format!("exec segue run station.segue --rate {AIR_RATE} -o - {options} 2>log");
        let mut process =
            self.sandbox.command("bash").args(["-c", &line]).stdout(Stdio::piped()).spawn().unwrap();
        let mut pipe = process.stdout.take().unwrap();
        let mut wav_header = [0; 94];
        pipe.read_exact(&mut wav_header).unwrap();
        (Process(process), Air { pipe, silence: 0 })
    }
}

struct Air {
    pipe: ChildStdout,
    /// The frames for which it has been silent up to now.
    silence: usize,
}

impl Air {
    /// Returns the longest silence, in frames, that ends in or runs through those seconds.
    fn listen(&mut self, seconds: usize) -> usize {
        let mut bytes = vec![0; seconds * SECOND * size_of::<Frame>()];
        self.pipe.read_exact(&mut bytes).unwrap();
        let mut longest = 0;
        for frame in from_floats(&bytes) {
            self.silence = if frame[0].abs() < 1e-3 { self.silence + 1 } else { 0 };
            longest = longest.max(self.silence);
        }
        longest
    }
}

/// The week is rendered as fast as it goes, and only the stream's outages take real time. A render has no
/// socket, so a line of the script reloads it each night.
#[test]
#[ignore = "takes minutes; run it with `make soak`"]
fn a_week_of_the_station_with_edits_and_a_stream_that_keeps_dropping_has_no_dead_air_and_stays_flat() {
    static REQUESTS: AtomicUsize = AtomicUsize::new(0);
    // The stream sends ten minutes of sound, and then refuses twice.
    let port = serve(|_, wire| match REQUESTS.fetch_add(1, SeqCst) % 3 {
        0 => {
            let sound = pcm(noise(600 * SECOND, 1).as_flattened());
            respond(wire, "200 OK", "icy-name: News\r\n", &[endless_wav_header(AIR_RATE), sound].concat())
        }
        _ => respond(wire, "503 Away", "", b""),
    });
    let mut station = Station::new(180);
    station.script = station.script.replace("localhost:8000", &format!("127.0.0.1:{port}"));
    station.script += "clock daily 03:00 reload\n";
    station.edit(0, "clock daily 12:00");
    let (mut process, mut air) = station.start("--now '2027-01-04 00:00:00' --duration 169h");
    let mut longest = 0;
    let mut footprints = Vec::new();
    for day in 1..=7 {
        station.edit(day, "clock daily 12:00");
        for _ in 0..24 * 60 {
            longest = longest.max(air.listen(60));
        }
        // The full pipe holds it still.
        thread::sleep(Duration::from_secs(1));
        footprints.push(footprint(process.0.id()));
    }
    let log = station.sandbox.text("log");
    let losses = log.matches("is away").count();
    println!(
        "{losses} losses, the longest silence {longest} ms; KiB, threads and files after each day: {footprints:?}"
    );
    assert!(losses >= 35 && longest < MAX_DEAD_AIR);
    let editions: Vec<usize> =
        log.lines().filter_map(|line| line.strip_prefix("edition ")?.parse().ok()).collect();
    assert_eq!(editions, [1, 2, 3, 4, 5, 6, 7]);
    // A track may have its decoder and its file, and so may the next.
    assert!(
        (0..3).all(|part| footprints[6][part] <= footprints[1][part] + [2048, 2, 2][part]),
        "{footprints:?}"
    );
    std::io::copy(&mut air.pipe, &mut std::io::sink()).unwrap();
    assert_eq!(process.exit_code(), Some(0));
}

/// Only a real-time player waits for music that is away, and takes `reload` from a shell. So this part is
/// live, with tracks of 2 s, a stream, and a new recording each second. The files vanish at once: a disk that hangs is not tried.
#[test]
#[ignore = "takes a minute; run it with `make soak`"]
fn the_live_station_is_silent_only_while_its_disk_is_away_whatever_is_reloaded() {
    let station = Station::new(2);
    let sandbox = &station.sandbox;
    station.edit(0, "every 1s");
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let outputs = format!("-o listen://127.0.0.1:{port}/air.flac -o tapes/%H%M%S.wav");
    let (mut process, mut air) = station.start(&format!("--now '2027-01-04 10:10:00' --name air {outputs}"));
    let mut footprints = Vec::new();
    for round in 1..=3 {
        station.edit(round, "every 1s");
        sandbox.sh("segue reload");
        sandbox.fails("echo wiat >>station.segue; segue reload", 2, &["wiat"]);
        assert!(air.listen(6) < MAX_DEAD_AIR, "after the reloads of round {round}");
        assert!(sandbox.text("log").contains(&format!("edition {round}")));

        sandbox.sh("mv album away");
        let outage = air.listen(10);
        assert!(outage > MAX_DEAD_AIR, "the music outlasted its disk");
        station.edit(round, "every 1s");
        sandbox.sh("segue reload; mv away album");
        air.silence = 0;
        let delay = air.listen(6);
        println!("round {round}: {outage} ms of silence with the disk away, and {delay} ms after its return");
        assert!(delay < MAX_DEAD_AIR, "after the disk was back in round {round}");
        let heard = sandbox.render(&format!("http://127.0.0.1:{port}/air.flac --duration 2s"));
        assert!(heard.len() == 2 * SECOND && peak(&heard) > 0.01, "on the stream in round {round}");
        footprints.push(footprint(process.0.id()));
    }
    sandbox.sh("segue quit --name air");
    // No line has failed, and as in any player a `quit` passes over tracks that did.
    let mut rest = Vec::new();
    air.pipe.read_to_end(&mut rest).unwrap();
    assert_eq!(process.exit_code(), Some(0));
    assert!(
        (0..3).all(|part| footprints[2][part] <= footprints[0][part] + [2048, 4, 4][part]),
        "{footprints:?}"
    );
    let recorded = sandbox.render("tapes");
    assert_eq!(recorded.len(), 3 * 22 * SECOND + from_floats(&rest).len());
}
