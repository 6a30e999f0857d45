//! How many beats and consonants a change of speed drops or doubles, beside ffmpeg and SoX.

use crate::support::beats::{Pattern, drum_patterns};
use crate::support::{RATE, Sandbox, from_floats};

const SPEEDS: [f64; 8] = [0.5, 0.65, 0.8, 1.25, 1.6, 2.0, 2.5, 3.0];
const TEXT: &str = "Peter took a packet of pickled peppers to the topmost attic, but Kate kept the biggest \
    cucumber. A quick black cat got up to catch the ticket. Put the teapot back, and take a cup of cocoa to \
    the doctor at eight.";

pub fn speed() {
    let sandbox = Sandbox::new();
    println!("| Beats lost or doubled | | {} |", SPEEDS.map(|speed| speed.to_string()).join(" | "));
    println!("|---|---|{}", "---|".repeat(SPEEDS.len()));
    for pattern in drum_patterns(60).into_iter().chain([speech(&sandbox)]) {
        sandbox.wav("a.wav", &pattern.sound);
        let mut heading = format!("{}, of {}", pattern.name, pattern.beats.len());
        for (name, command) in [
            ("segue", "segue a.wav --speed $speed -o out.wav"),
            ("`atempo`", "ffmpeg -v error -y -i a.wav -af atempo=$speed -c:a pcm_f32le out.wav"),
            ("`sox tempo`", "sox -V1 a.wav -e float -b 32 out.wav tempo $speed"),
        ] {
            let faults = SPEEDS.map(|speed| {
                sandbox.sh(&format!("speed={speed}; {command}"));
                let times = pattern.times_heard(&sandbox.output(), speed);
                // A higher speed brings consonants that are alike within reach of each other.
                let is_fault = |&times: &usize| if speed > 1.0 { times == 0 } else { times != 1 };
                times.into_iter().filter(is_fault).count().to_string()
            });
            println!("| {} | {name} | {} |", std::mem::take(&mut heading), faults.join(" | "));
        }
    }
}

/// Its beats are the sounds that follow 20 ms of silence, which are mostly the bursts of stops such as "t".
fn speech(sandbox: &Sandbox) -> Pattern {
    sandbox.sh(&format!("espeak-ng -w said.wav '{TEXT}'"));
    sandbox.sh(&format!("ffmpeg -v error -i said.wav -ar {RATE} -ac 2 -f f32le said.raw"));
    let sound = from_floats(&sandbox.read("said.raw"));
    let loud = Vec::from_iter((0..sound.len()).filter(|&at| sound[at][0].abs() > 0.01));
    let beats = loud.chunk_by(|one, other| other - one < RATE as usize / 50).map(|run| run[0]).collect();
    let mut speech = Pattern { name: "Consonants", sound, beats };
    // A vowel repeats itself, and so do some of the synthesizer's bursts. Those cannot be counted.
    let mut times = speech.times_heard(&speech.sound, 1.0).into_iter();
    speech.beats.retain(|_| times.next() == Some(1));
    speech
}
