//! A script on a device: how soon its operator is heard, and what it costs beside a background player.

use std::thread::sleep;
use std::time::Duration;

use crate::rig::{Cost, Ear, RATE, Rig, SONG, Sign, middle};
use crate::screen::Screen;
use crate::support::{noise, on_side, until};
use crate::{SERVERS, Start};

const RUNS: usize = 21;
const EFFECT: Sign = |[_, right]| right;

pub fn shows() {
    operator();
    println!();
    cost();
}

/// The music and a metronome are in the left channel, and what the operator fires is in the right.
fn operator() {
    println!("| Server | To sound, from | Time | × `pactl play-sample` |\n|---|---|---|---|");
    for server in SERVERS {
        let rig = Rig::new(server);
        let sandbox = &rig.sandbox;
        let ear = Ear::on(&rig);
        for (name, frames, side) in [("music.wav", 48_000, 0), ("tick.wav", 480, 0), ("hit.wav", 2400, 1)] {
            sandbox.wav_at(name, &on_side(side, &noise(frames, 1)), RATE);
        }
        let cues = String::from_iter((0..=RUNS).map(|cue| format!("wait go {cue}\nfx hit.wav\n")));
        let standing = "add music.wav --loop forever\nevery 100ms fx tick.wav\nkey h fx hit.wav";
        sandbox.write("show.segue", format!("{standing}\n{cues}"));
        sandbox.sh("pactl upload-sample hit.wav hit");
        let mut terminal = Screen::open(sandbox, "segue run show.segue");
        until("it stands by", || sandbox.try_sh("segue cues").exit == Some(0));
        let rounds = [0; RUNS].map(|_| {
            let sample = ear.millis_to(EFFECT, &rig, "pactl play-sample hit");
            let go = ear.millis_to(EFFECT, &rig, "segue go");
            [sample, go, ear.millis_from(EFFECT, || terminal.type_in("h"))]
        });
        let time = |row: usize| middle(rounds.iter().map(|round| round[row]));
        for (row, name) in ["`pactl play-sample`", "`segue go`", "A key"].into_iter().enumerate() {
            println!("| {server:?} | {name} | {:.1} ms | {:.2} |", time(row), time(row) / time(0));
        }
    }
}

fn cost() {
    let background: Start = |sandbox| {
        let player = sandbox.serve("");
        sandbox.sh(&format!("segue add '{SONG}'"));
        player
    };
    let script: Start = |sandbox| {
        sandbox.write("song.segue", format!("play '{SONG}'"));
        sandbox.start("segue run song.segue --quiet")
    };
    println!("| CPU to play the song | A background player | A script | Ratio |\n|---|---|---|---|");
    for server in SERVERS {
        let cpu = |start: Start| {
            let rig = Rig::new(server);
            let player = start(&rig.sandbox);
            sleep(Duration::from_secs(3));
            Cost::over(&[player.0.id()], 6)[0].percent
        };
        let rounds = [0; 3].map(|_| [cpu(background), cpu(script)]);
        let [background, script] = [0, 1].map(|side| middle(rounds.iter().map(|round| round[side])));
        println!("| {server:?} | {background:.2}% | {script:.2}% | {:.2} |", script / background);
    }
}
