//! Drum patterns, and a count of how often each beat is heard once the speed has been changed.

use super::sound::{Frame, RATE, Sound, mixed, scaled, tone};

/// A beat is known by its first 5 ms.
const ATTACK: usize = RATE as usize / 200;
/// It is looked for this far to either side of where it is due.
const REACH: usize = RATE as usize / 10;

pub struct Pattern {
    pub name: &'static str,
    pub sound: Sound,
    /// The frames at which its beats begin.
    pub beats: Vec<usize>,
}

/// A burst of noise that dies away by a factor of e in `decay` frames.
#[derive(Clone, Copy)]
struct Drum {
    gain: f32,
    decay: f32,
}

impl Drum {
    const CLICK: Self = Self { gain: 1.0, decay: 80.0 };
    const SNARE: Self = Self { gain: 1.0, decay: 900.0 };
    const HI_HAT: Self = Self { gain: 0.3, decay: 200.0 };

    fn strike(self, seed: u64) -> Sound {
        let level = |frame: usize| self.gain * (-(frame as f32) / self.decay).exp();
        let burst = white_noise(5000, seed).into_iter().enumerate();
        burst.map(|(index, frame)| frame.map(|sample| sample * level(index))).collect()
    }
}

fn white_noise(frames: usize, seed: u64) -> Sound {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..frames).map(|_| [random.f32() - 0.5; 2]).collect()
}

/// Clicks in silence, sixteenth notes at 120 to the minute over a chord, and a snare over noise.
pub fn drum_patterns(count: usize) -> [Pattern; 3] {
    let chord = |frames| {
        let notes = [110.0, 220.0, 277.2, 329.6].map(|hertz| scaled(&tone(hertz, frames, RATE), 0.2));
        mixed(frames, &notes.each_ref().map(|note| (0, &note[..])))
    };
    let hiss = |frames| scaled(&white_noise(frames, 0), 0.15);
    [
        Pattern::of("Clicks", &[Drum::CLICK], count, 11_311, |_| Sound::new()),
        Pattern::of("Drums over a chord", &[Drum::SNARE, Drum::HI_HAT], count, 5513, chord),
        Pattern::of("Drums over noise", &[Drum::SNARE], count, 7351, hiss),
    ]
}

impl Pattern {
    /// Each stroke has its own noise, so that none can pass for another.
    fn of(name: &'static str, drums: &[Drum], count: usize, gap: usize, bed: fn(usize) -> Sound) -> Self {
        let frames = (count + 2) * gap;
        let beats = Vec::from_iter((1..=count).map(|beat| beat * gap));
        let strokes = drums.iter().cycle().zip(1..=count as u64).map(|(drum, seed)| drum.strike(seed));
        let mut parts = Vec::from_iter(beats.iter().copied().zip(strokes));
        parts.push((0, bed(frames)));
        let sound = mixed(frames, &Vec::from_iter(parts.iter().map(|(start, part)| (*start, &part[..]))));
        Self { name, sound, beats }
    }

    /// For each beat, how often its attack is in `played` at half of its level or more.
    pub fn times_heard(&self, played: &[Frame], speed: f64) -> Vec<usize> {
        let played = treble(played);
        let times = |&beat: &usize| {
            let due = (beat as f64 / speed) as usize;
            let near = &played[due.saturating_sub(REACH).min(played.len())..(due + REACH).min(played.len())];
            copies(&treble(&self.sound[beat..=beat + ATTACK]), near)
        };
        self.beats.iter().map(times).collect()
    }
}

/// The steps of the left side, in which a held chord hardly shows.
fn treble(sound: &[Frame]) -> Vec<f32> {
    sound.windows(2).map(|pair| pair[1][0] - pair[0][0]).collect()
}

fn copies(attack: &[f32], sound: &[f32]) -> usize {
    let dot = |one: &[f32], other: &[f32]| one.iter().zip(other).map(|(a, b)| a * b).sum::<f32>();
    let energy = dot(attack, attack);
    let is_copy = |part: &[f32]| {
        let shared = dot(attack, part);
        shared > 0.5 * energy && shared > 0.7 * (energy * dot(part, part)).sqrt()
    };
    let parts = sound.windows(attack.len()).enumerate();
    let places = Vec::from_iter(parts.filter(|(_, part)| is_copy(part)).map(|(place, _)| place));
    places.chunk_by(|one, other| other - one < ATTACK / 2).count()
}
