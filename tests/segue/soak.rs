//! A long run, on request: `make soak`.

use std::fs;

use crate::support::*;

/// Resident KiB, threads and open files, once the player has gone quiet.
fn footprint(sandbox: &Sandbox, pid: u32) -> [usize; 3] {
    sandbox.sh("segue wait queue; segue wait fx; sleep 1");
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let field =
        |name: &str| status.split_once(name).unwrap().1.split_whitespace().next().unwrap().parse().unwrap();
    [field("VmRSS:"), field("Threads:"), fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count()]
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
        footprints.push(footprint(&sandbox, player.0.id()));
    }
    println!("KiB, threads and files after each tenth: {footprints:?}");
    let (early, last) = (footprints[2], footprints[9]);
    assert!(last[0] < early[0] + 2048 && last[1..] == early[1..], "{footprints:?}");
    sandbox.sh("segue quit");
    assert!(counter.join().unwrap() >= 10_000);
}
