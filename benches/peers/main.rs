//! Measures segue beside the players that it stands in for, and prints the tables of
//! `docs/performance.md`: `make bench`. Words after `--` choose among the benchmarks.

mod rig;
#[allow(dead_code, unused_imports, reason = "the tests use the rest of it")]
#[path = "../../tests/segue/support/mod.rs"]
mod support;

use std::thread::sleep;
use std::time::{Duration, Instant};

use rig::{Cost, Ear, RATE, Rig, SONG, median, middle};
use support::sandbox::Process;
use support::{Sandbox, noise, steady, until};

const MPD_CONFIG: &str = "zeroconf_enabled \"no\"\naudio_output {\ntype \"pulse\"\nname \"bench\"\n}\n";
const MPV: &str = "mpv --no-config --really-quiet --ao=pulse";
const OGG123: &str = "ogg123 -q -d pulse";

fn main() {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let all: [(&str, fn()); 5] = [
        ("playing", playing),
        ("starting", starting),
        ("effects", effects),
        ("control", control),
        ("rendering", rendering),
    ];
    for (name, run) in
        all.into_iter().filter(|(name, _)| words.is_empty() || words.iter().any(|word| word == name))
    {
        println!("\n## {name}\n");
        run();
    }
}

type Start = fn(&Sandbox) -> Process;

const PLAYERS: [(&str, Start); 6] = [
    ("MPD", start_mpd),
    ("segue", |sandbox| sandbox.start(&format!("segue '{SONG}'"))),
    ("segue, `--device alsa:default`", |sandbox| {
        sandbox.write("alsa.conf", "pcm.default { type pulse }\n");
        sandbox.start(&format!("segue '{SONG}' --device alsa:default"))
    }),
    ("segue, ready for effects", |sandbox| {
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
fn cost_of(start: Start) -> [f64; 4] {
    let rig = Rig::new();
    let player = start(&rig.sandbox);
    sleep(Duration::from_secs(4));
    assert_ne!(rig.sandbox.sh("pactl list short sink-inputs"), "", "it is not playing");
    let [own, server] = Cost::over([player.0.id(), rig.server.0.id()], 10);
    [own.percent, own.mebibytes, own.wakeups, server.percent]
}

/// Players that run at once change each other's cost, so they take turns, in several rounds.
fn playing() {
    let rounds = [0; 5].map(|_| PLAYERS.map(|(_, start)| cost_of(start)));
    let typical =
        |player: usize| [0, 1, 2, 3].map(|figure| middle(rounds.iter().map(|round| round[player][figure])));
    let [mpd_cpu, mpd_memory, ..] = typical(0);
    println!("| Player | CPU | × MPD | Peak memory | × MPD | Wake-ups a second | The server's CPU |");
    println!("|---|---|---|---|---|---|---|");
    for (player, (name, _)) in PLAYERS.iter().enumerate() {
        let [cpu, memory, wakeups, server] = typical(player);
        println!(
            "| {name} | {cpu:.2}% | {:.2} | {memory:.1} MiB | {:.2} | {wakeups:.0} | {server:.1}% |",
            cpu / mpd_cpu,
            memory / mpd_memory
        );
    }
}

fn print_times(heading: &str, rows: &[(&str, f64)]) {
    println!("| {heading} | Time |\n|---|---|");
    rows.iter().for_each(|(name, millis)| println!("| {name} | {millis:.1} ms |"));
}

fn starting() {
    let rig = Rig::new();
    let ear = Ear::on(&rig);
    rig.sandbox.encode("a.ogg", &noise(9600, 1), RATE);
    rig.sandbox.write("long.m3u", "a.ogg\n".repeat(100_000));
    let time = |command: &str| median(11, || ear.millis_to_sound(&rig, command));
    let commands =
        [("segue", "segue a.ogg"), ("ogg123", &format!("{OGG123} a.ogg")), ("mpv", &format!("{MPV} a.ogg"))];
    let mut rows = commands.map(|(name, command)| (name, time(command))).to_vec();
    rows.push(("segue, a playlist of 100,000", time("segue long.m3u --duration 100ms")));
    print_times("From the shell to music", &rows);
}

fn effects() {
    let rig = Rig::new();
    let (ear, sandbox) = (Ear::on(&rig), &rig.sandbox);
    sandbox.wav_at("hit.wav", &noise(2400, 1), RATE);
    sandbox.wav_at("silence.wav", &steady(0.0, 48_000), RATE);
    let fire = |runs, before: &str| {
        median(runs, || (sandbox.sh(before), ear.millis_to_sound(&rig, "segue fx hit.wav")).1)
    };
    sandbox.sh("pactl upload-sample hit.wav hit; segue fx load hit.wav");
    let rows = [
        ("segue, loaded, device open", fire(21, "")),
        ("`pactl play-sample`", median(21, || ear.millis_to_sound(&rig, "pactl play-sample hit"))),
        ("segue, after the device was released", fire(5, "sleep 5.5")),
        ("segue, no player running", fire(11, "segue quit")),
        (
            "segue, over music, after `fx load`",
            fire(11, "segue quit; segue fx load hit.wav; segue add silence.wav --loop forever; sleep 0.3"),
        ),
        (
            "segue, over music that started alone",
            fire(11, "segue quit; segue add silence.wav --loop forever; sleep 0.$((RANDOM % 90 + 300))"),
        ),
    ];
    print_times("From the shell to an effect", &rows);

    sandbox.sh("segue quit; segue fx hit.wav --loop forever --volume 10");
    let player = [sandbox.status()["pid"].as_u64().unwrap() as u32];
    let one = Cost::over(player, 5)[0].percent;
    sandbox.sh("segue fx stop --all; for n in $(seq 64); do segue fx hit.wav --loop forever --volume 10 --pitch $((n + 50))e-2; done");
    println!("\n64 pitched voices add {:.1}% of a core.", Cost::over(player, 5)[0].percent - one);
}

fn control() {
    let rig = Rig::new();
    let (ear, sandbox) = (Ear::on(&rig), &rig.sandbox);
    sandbox.wav_at("a.wav", &noise(48_000, 1), RATE);
    sandbox.sh("segue add a.wav --loop forever");
    let command = median(101, || {
        let begun = Instant::now();
        assert!(sandbox.command("segue").arg("status").output().unwrap().status.success());
        begun.elapsed().as_secs_f64() * 1e3
    });
    let pause = || {
        (
            sandbox.sh("segue resume; sleep 0.$((RANDOM % 90 + 400))"),
            ear.millis_to_silence(&rig, "segue pause"),
        )
            .1
    };
    let mut pauses: Vec<_> = (0..21).map(|_| pause()).collect();
    pauses.sort_by(f64::total_cmp);
    print_times(
        "Control",
        &[
            ("`segue status`, start to exit", command),
            ("A pause is heard, median", pauses[10]),
            ("A pause is heard, worst of 21", pauses[20]),
        ],
    );
    sleep(Duration::from_secs(6));
    let player = [sandbox.status()["pid"].as_u64().unwrap() as u32];
    sleep(Duration::from_secs(1));
    println!("\nA paused player wakes {:.1} times a second.", Cost::over(player, 10)[0].wakeups);
}

fn rendering() {
    let sandbox = Sandbox::new();
    let cpu = |command: String| -> f64 {
        let said = sandbox.sh(&format!("TIMEFORMAT='%U %S'; {{ time {command} >/dev/null; }} 2>&1"));
        said.split_whitespace().map(|seconds| seconds.parse::<f64>().unwrap()).sum()
    };
    println!("| CPU to render the song | segue | ffmpeg | Ratio |\n|---|---|---|---|");
    for (name, rate) in [("At its own 48 kHz", 48_000), ("Resampled to 44.1 kHz", 44_100)] {
        let pair = || {
            [
                format!("segue '{SONG}' --rate {rate} -o -"),
                format!("ffmpeg -v error -i '{SONG}' -ar {rate} -f f32le -"),
            ]
            .map(cpu)
        };
        let pairs: Vec<_> = (0..9).map(|_| pair()).collect();
        let [own, ffmpeg] = [0, 1].map(|side| middle(pairs.iter().map(|pair| pair[side])));
        println!("| {name} | {own:.2} s | {ffmpeg:.2} s | {:.2} |", own / ffmpeg);
    }
}
