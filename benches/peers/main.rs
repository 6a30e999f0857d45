//! Measures segue beside the players that it stands in for, and prints the tables of
//! `docs/performance.md`: `make bench`. Words after `--` choose among the benchmarks.

mod feeds;
mod library;
mod outputs;
mod rig;
mod screen;
mod shows;
mod speed;
#[allow(dead_code, unused_imports, reason = "the tests use the rest of it")]
#[path = "../../tests/segue/support/mod.rs"]
mod support;

use std::thread::sleep;
use std::time::{Duration, Instant};

use rig::{ANY_SOUND, Cost, Ear, RATE, Rig, SONG, Sign, median, middle};
use support::sandbox::Process;
use support::{Pulse, Sandbox, Server, noise, on_side, scaled, trimmed, until};

const MPD_CONFIG: &str = "zeroconf_enabled \"no\"\naudio_output {\ntype \"pulse\"\nname \"bench\"\n}\n";
const SERVERS: [Server; 2] = [Server::PulseAudio, Server::PipeWire];
const MPV: &str = "mpv --no-config --really-quiet --ao=pulse";
const OGG123: &str = "ogg123 -q -d pulse";

fn main() {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let all: [(&str, fn()); 16] = [
        ("playing", playing),
        ("starting", starting),
        ("commands", commands),
        ("effects", effects),
        ("restart", restart),
        ("shows", shows::shows),
        ("outputs", outputs::outputs),
        ("flood", flood),
        ("control", control),
        ("queue", queue),
        ("rendering", rendering),
        ("speed", speed::speed),
        ("library", library::library),
        ("clients", library::clients),
        ("screen", screen::screen),
        ("feeds", feeds::feeds),
    ];
    for (name, run) in
        all.into_iter().filter(|(name, _)| words.is_empty() || words.iter().any(|word| word == name))
    {
        println!("\n## {name}\n");
        run();
    }
}

type Start = fn(&Sandbox) -> Process;

const PLAYERS: [(&str, Start); 4] = [
    ("MPD", start_mpd),
    ("segue, an effect ready", |sandbox| {
        let player = sandbox.serve("");
        sandbox.sh(&format!("segue fx load click; segue add '{SONG}'"));
        player
    }),
    ("mpv", |sandbox| sandbox.start(&format!("{MPV} '{SONG}'"))),
    ("ogg123", |sandbox| sandbox.start(&format!("{OGG123} '{SONG}'"))),
];

fn start_mpd(sandbox: &Sandbox) -> Process {
    let socket = sandbox.path("mpd.sock");
    sandbox.write("mpd.conf", format!("bind_to_address \"{}\"\n{MPD_CONFIG}", socket.display()));
    let mpd = sandbox.start("mpd --no-daemon mpd.conf 2>mpd.log");
    let play = format!("export MPD_HOST=$HOME/mpd.sock; mpc add 'file://{SONG}'; mpc play");
    until("MPD plays", || sandbox.try_sh(&play).exit == Some(0));
    mpd
}

/// The player's CPU, memory and wake-ups, and its sound server's CPU.
fn cost_of(start: Start, server: Server) -> [f64; 4] {
    let rig = Rig::new(server);
    let player = start(&rig.sandbox);
    sleep(Duration::from_secs(4));
    assert_ne!(rig.sandbox.sh("pactl list short sink-inputs"), "", "it is not playing");
    let costs = Cost::over(&Vec::from_iter([&player].into_iter().chain(&rig.server).map(|it| it.0.id())), 8);
    [costs[0].percent, costs[0].mebibytes, costs[0].wakeups, costs[1..].iter().map(|cost| cost.percent).sum()]
}

/// Players that run at once change each other's cost, so they take turns, in several rounds.
fn playing() {
    println!(
        "| Server | Player | CPU | × MPD | With the server | × MPD | Peak memory | × MPD | Wake-ups a second |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    for server in SERVERS {
        let rounds = [0; 3].map(|_| PLAYERS.map(|(_, start)| cost_of(start, server)));
        let typical = |player: usize| {
            [0, 1, 2, 3].map(|figure| middle(rounds.iter().map(|round| round[player][figure])))
        };
        let [mpd_cpu, mpd_memory, _, mpd_server] = typical(0);
        for (player, (name, _)) in PLAYERS.iter().enumerate() {
            let [cpu, memory, wakeups, of_server] = typical(player);
            let both = cpu + of_server;
            println!(
                "| {server:?} | {name} | {cpu:.2}% | {:.2} | {both:.2}% | {:.2} | {memory:.1} MiB | {:.2} | {wakeups:.0} |",
                cpu / mpd_cpu,
                both / (mpd_cpu + mpd_server),
                memory / mpd_memory
            );
        }
    }
}

fn print_times(heading: &str, rows: &[(&str, f64)]) {
    println!("| {heading} | Time |\n|---|---|");
    rows.iter().for_each(|(name, millis)| println!("| {name} | {millis:.1} ms |"));
}

fn starting() {
    let rig = Rig::new(Server::PulseAudio);
    let ear = Ear::on(&rig);
    rig.sandbox.encode("a.ogg", &noise(9600, 1), RATE);
    rig.sandbox.write("long.m3u", "a.ogg\n".repeat(100_000));
    let time = |command: &str| median(11, || ear.millis_to(ANY_SOUND, &rig, command));
    let commands =
        [("segue", "segue a.ogg"), ("ogg123", &format!("{OGG123} a.ogg")), ("mpv", &format!("{MPV} a.ogg"))];
    let mut rows = commands.map(|(name, command)| (name, time(command))).to_vec();
    rows.push(("segue, a playlist of 100,000", time("segue long.m3u --duration 100ms")));
    print_times("From the shell to music", &rows);
}

/// The music is in the left channel, and what the commands start is in the right.
fn commands() {
    println!("| Server | From the shell to | Time | × `pactl play-sample` |\n|---|---|---|---|");
    for server in SERVERS {
        let rig = Rig::new(server);
        let (ear, sandbox) = (Ear::on(&rig), &rig.sandbox);
        for (name, frames, side) in [("left.wav", 48_000, 0), ("right.wav", 48_000, 1), ("hit.wav", 2400, 1)]
        {
            sandbox.wav_at(name, &on_side(side, &noise(frames, 1)), RATE);
        }
        sandbox.sh("pactl upload-sample hit.wav hit; segue add left.wav right.wav --loop forever");
        let rows: [(&str, &str, &str, Sign); 5] = [
            ("`pactl play-sample`", "pactl play-sample hit", "", |[_, right]| right),
            ("An effect over music", "segue fx hit.wav", "", |[_, right]| right),
            ("A pause", "segue pause", "segue resume", |[left, _]| !left),
            ("A mute", "segue mute on", "segue mute off", |[left, _]| !left),
            ("A skip", "segue next", "segue prev", |[_, right]| right),
        ];
        let round =
            |_| rows.map(|(_, command, undo, sign)| (ear.millis_to(sign, &rig, command), sandbox.sh(undo)).0);
        let rounds = [0; 21].map(round);
        let time = |row: usize| middle(rounds.iter().map(|round| round[row]));
        for (row, (name, ..)) in rows.iter().enumerate() {
            println!("| {server:?} | {name} | {:.1} ms | {:.2} |", time(row), time(row) / time(0));
        }
    }
}

fn effects() {
    let rig = Rig::new(Server::PulseAudio);
    let (ear, sandbox) = (Ear::on(&rig), &rig.sandbox);
    sandbox.wav_at("hit.wav", &noise(2400, 1), RATE);
    let fire = |runs, before: &str| {
        median(runs, || (sandbox.sh(before), ear.millis_to(ANY_SOUND, &rig, "segue fx hit.wav")).1)
    };
    let rows =
        [("The device was released", fire(5, "sleep 5.5")), ("No player runs", fire(11, "segue quit"))];
    print_times("From the shell to an effect", &rows);
    drop(ear);

    sandbox.sh("segue quit; segue fx hit.wav --loop forever --volume 10");
    let player = [sandbox.status()["pid"].as_u64().unwrap() as u32];
    let one = Cost::over(&player, 5)[0].percent;
    sandbox.sh("segue fx stop --all; for n in $(seq 64); do segue fx hit.wav --loop forever --volume 10 --pitch $((n + 50))e-2; done");
    println!("\n64 pitched voices add {:.1}% of a core.", Cost::over(&player, 5)[0].percent - one);
}

/// The player with the long queue is called `long`, and the two take turns.
fn restart() {
    let rig = Rig::new(Server::PulseAudio);
    let sandbox = &rig.sandbox;
    let ear = Ear::on(&rig);
    sandbox.wav_at("hit.wav", &noise(2400, 1), RATE);
    let name = |number| format!("http://127.0.0.1:1/An_Artist/An_Album/{number:07}_-_A_Title.ogg\n");
    sandbox.write("long.m3u", String::from_iter((1..100_000).map(name)));
    sandbox.sh("export SEGUE_NAME=long; segue add hit.wav long.m3u --loop forever; segue quit");
    let fire = |name: &str| {
        let millis = ear.millis_to(ANY_SOUND, &rig, &format!("segue fx hit.wav --name {name}"));
        sandbox.sh(&format!("segue quit --name {name}"));
        millis
    };
    let pairs = [0; 21].map(|_| [fire("main"), fire("long")]);
    let first_status = || {
        sandbox.sh("segue fx hit.wav --wait --name long");
        let begun = Instant::now();
        let said =
            sandbox.command("segue").args(["status", "--name=long", "--format={queue_length}"]).output();
        let millis = begun.elapsed().as_secs_f64() * 1e3;
        assert_eq!(said.unwrap().stdout, b"100000\n");
        sandbox.sh("segue quit --name long");
        millis
    };
    let rows = [
        ("An effect, with no saved queue", middle(pairs.iter().map(|pair| pair[0]))),
        ("An effect, with a saved queue of 100,000", middle(pairs.iter().map(|pair| pair[1]))),
        ("The first `status`, which reads that queue", median(11, first_status)),
    ];
    print_times("In a player that has just started", &rows);
}

/// The effects are in the right channel, so the left must be the music, frame for frame.
fn flood() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let music = on_side(0, &noise(12 * support::RATE as usize, 1));
    sandbox.wav("music.wav", &music);
    sandbox.wav("hit.wav", &on_side(1, &scaled(&noise(support::RATE as usize / 2, 2), 0.1)));
    let player = sandbox.serve("");
    sandbox.sh("segue add music.wav");
    let (mut door, line) = (sandbox.connect(), format!("fx {}", sandbox.path("hit.wav").display()));
    let shooter = std::thread::spawn(move || {
        let begun = Instant::now();
        for shot in 1..=1100 {
            assert_eq!(door.ask(&line)["ok"], true);
            sleep((begun + shot * Duration::from_millis(10)).saturating_duration_since(Instant::now()));
        }
    });
    let cost = Cost::over(&[player.0.id()], 10)[0].percent;
    shooter.join().unwrap();
    sandbox.sh("segue wait queue");
    let is_whole = trimmed(&on_side(0, &pulse.heard(&sandbox))) == trimmed(&music);
    let verdict = if is_whole { "is whole" } else { "IS BROKEN" };
    println!(
        "100 effects a second, of 0.5 s each, take {cost:.1}% of a core. The music under them {verdict}."
    );
}

fn control() {
    let rig = Rig::new(Server::PulseAudio);
    let sandbox = &rig.sandbox;
    sandbox.sh(&format!("segue add '{SONG}'"));
    let command = median(101, || {
        let begun = Instant::now();
        assert!(sandbox.command("segue").arg("status").output().unwrap().status.success());
        begun.elapsed().as_secs_f64() * 1e3
    });
    println!("`segue status` takes {command:.1} ms from start to exit.");
    let player = [sandbox.status()["pid"].as_u64().unwrap() as u32];
    sandbox.sh("segue pause; sleep 7");
    println!("A paused player wakes {:.1} times a second.", Cost::over(&player, 10)[0].wakeups);
}

fn queue() {
    let sandbox = Sandbox::new();
    let name = |number| {
        format!("http://127.0.0.1:1/An Artist/An Album/{number:07} - A Title.ogg\n").replace(' ', "_")
    };
    sandbox.wav_at("a.wav", &noise(600_000, 1), 1000);
    sandbox.write("million.m3u", String::from_iter((0..999_900).map(name)));
    let player = sandbox.serve("");
    sandbox.sh("segue add a.wav million.m3u");
    let (mut door, add) = (sandbox.connect(), format!("add --next {}", sandbox.path("a.wav").display()));
    let mut time = |line: &str| {
        let begun = Instant::now();
        assert_eq!(door.ask(line)["ok"], true, "{line}");
        begun.elapsed().as_secs_f64() * 1e3
    };
    let edits = [
        ("`add --next`", &add[..], "undo"),
        ("`remove`", "remove 500000", "undo"),
        ("`move`, of half the queue", "move 400000-900000 2", "undo"),
        ("`undo`", "", ""),
        ("`set shuffle on`", "set shuffle on", "set shuffle off"),
        ("`shuffle`", "shuffle", "status"),
    ];
    let rows = edits.map(|(name, edit, back)| match edit {
        "" => (name, median(5, || (time("remove 2"), time("undo")).1)),
        _ => (name, median(5, || (time(edit), time(back)).0)),
    });
    print_times("In a queue of a million", &rows);
    sleep(Duration::from_secs(5));
    let peak = Cost::over(&[player.0.id()], 1)[0].mebibytes;
    let clear = time("clear");
    sleep(Duration::from_secs(5));
    let left =
        sandbox.sh(&format!("awk '/VmRSS/ {{printf \"%.0f\", $2 / 1024}}' /proc/{}/status", player.0.id()));
    println!("\nThe peak is {peak:.0} MiB. `clear` takes {clear:.1} ms and leaves {left} MiB.");
}

fn rendering() {
    let sandbox = Sandbox::new();
    let cpu = |command: String| -> f64 {
        let said = sandbox.sh(&format!("TIMEFORMAT='%U %S'; {{ time {command} >/dev/null; }} 2>&1"));
        said.split_whitespace().map(|seconds| seconds.parse::<f64>().unwrap()).sum()
    };
    let bands = (0..10).map(|octave| 31 << octave);
    let own_bands = Vec::from_iter(bands.clone().map(|hertz| format!("{hertz}:-2"))).join(",");
    let their_bands =
        Vec::from_iter(bands.map(|hertz| format!("equalizer=f={hertz}:t=q:w=1:g=-2"))).join(",");
    // With its threads, ffmpeg spends many times as long on handing small blocks over.
    let their_bands = format!("-filter_threads 1 -af {their_bands} -f f32le");
    println!("| CPU to render the song | segue | ffmpeg | Ratio |\n|---|---|---|---|");
    for (name, own, theirs) in [
        ("At its own 48 kHz", "-o -", "-f f32le"),
        ("Resampled to 44.1 kHz", "--rate 44100 -o -", "-ar 44100 -f f32le"),
        ("At speed 1.5", "--speed 1.5 -o -", "-af atempo=1.5 -f f32le"),
        ("Through ten bands", &format!("--eq {own_bands} -o -"), &their_bands),
        ("Only to measure its loudness", "info --loudness", "-af ebur128 -f null"),
    ] {
        let pair = || {
            sandbox.sh("rm -rf .cache");
            [format!("segue {own} '{SONG}'"), format!("ffmpeg -v error -i '{SONG}' {theirs} -")].map(cpu)
        };
        let pairs: Vec<_> = (0..9).map(|_| pair()).collect();
        let [own, ffmpeg] = [0, 1].map(|side| middle(pairs.iter().map(|pair| pair[side])));
        println!("| {name} | {own:.2} s | {ffmpeg:.2} s | {:.2} |", own / ffmpeg);
    }
}
