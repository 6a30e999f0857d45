//! A long run, on request: `make soak`.

use std::fs;
use std::io::Read;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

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
    let (mut door, here) = (sandbox.connect(), format!("--cwd {}", sandbox.path("").display()));
    let events = sandbox.events();
    let counter = std::thread::spawn(|| events.filter(|event| event["event"] == "track_started").count());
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
    let (early, last) = (footprints[2], footprints[9]);
    assert!(last[0] < early[0] + 2048 && last[1..] == early[1..], "{footprints:?}");
    sandbox.sh("segue quit");
    assert!(counter.join().unwrap() >= 10_000);
}

/// The sample station is rendered as fast as it goes, at a low rate and with longer tracks in place of its
/// album. Only the stream's outages take real time.
#[test]
#[ignore = "takes minutes; run it with `make soak`"]
fn a_week_of_the_station_with_a_stream_that_keeps_dropping_has_no_dead_air_and_stays_flat() {
    const RATE: u32 = 1000;
    const DAY: usize = 86_400 * RATE as usize;
    static REQUESTS: AtomicUsize = AtomicUsize::new(0);
    let sandbox = Sandbox::alone();
    // Ten minutes of sound, and then two refusals.
    let port = serve(|_, wire| match REQUESTS.fetch_add(1, SeqCst) % 3 {
        0 => {
            let sound = pcm(noise(600 * RATE as usize, 1).as_flattened());
            respond(wire, "200 OK", "icy-name: News\r\n", &[endless_wav_header(RATE), sound].concat())
        }
        _ => respond(wire, "503 Away", "", b""),
    });
    for (seed, name) in (1..).zip(["1-first-light", "2-slow-river", "3-home-again"]) {
        sandbox.wav_at(format!("album/{name}.ogg"), &noise(180 * RATE as usize, seed), RATE);
    }
    sandbox.wav_at("sounds/jingle.wav", &noise(3000, 9), RATE);
    let script = fs::read_to_string(format!("{PROJECT}/samples/station.segue")).unwrap();
    sandbox.write("station.segue", script.replace("localhost:8000", &format!("127.0.0.1:{port}")));
    let mut run = sandbox.command("segue");
    run.args([
        "run",
        "station.segue",
        "--now",
        "2027-01-04 00:00:00",
        "--duration",
        "169h",
        "--rate",
        "1000",
        "-o",
        "-",
    ]);
    let mut station = Process(
        run.stdout(Stdio::piped()).stderr(fs::File::create(sandbox.path("log")).unwrap()).spawn().unwrap(),
    );
    let (mut air, mut minute) = (station.0.stdout.take().unwrap(), vec![0; 60 * 8 * RATE as usize]);
    let (mut silence, mut longest, mut footprints) = (0, 0, Vec::new());
    air.read_exact(&mut [0; 94]).unwrap();
    for _ in 0..7 {
        for _ in 0..DAY * 8 / minute.len() {
            air.read_exact(&mut minute).unwrap();
            for frame in from_floats(&minute) {
                silence = if frame[0].abs() < 1e-3 { silence + 1 } else { 0 };
                longest = longest.max(silence);
            }
        }
        // The full pipe holds it still.
        std::thread::sleep(std::time::Duration::from_secs(1));
        footprints.push(footprint(station.0.id()));
    }
    let losses = sandbox.text("log").matches("is away").count();
    println!(
        "{losses} losses, the longest silence {longest} ms; KiB, threads and files after each day: {footprints:?}"
    );
    assert!(losses >= 35 && longest < 2 * RATE as usize);
    // A track may have its decoder and its file, and so may the next.
    assert!(
        (0..3).all(|part| footprints[6][part] <= footprints[1][part] + [2048, 2, 2][part]),
        "{footprints:?}"
    );
    std::io::copy(&mut air, &mut std::io::sink()).unwrap();
    assert_eq!(station.exit_code(), Some(0));
}
