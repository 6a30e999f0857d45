//! Makes the sample album, its cover, the weather and the built-in sounds: `make samples`. It needs `oggenc`.
//!
//! The album is one piece of music, cut in the middle of notes, so that a gap is easy to hear.

use std::f64::consts::TAU;
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

const RATE: usize = 44_100;
const COVER_SIDE: u32 = 400;
const BEAT: f64 = 0.625;
/// Each track's title, and the beat on which it ends.
const TRACKS: [(&str, f64); 3] = [("First Light", 10.3), ("Slow River", 21.7), ("Home Again", 37.0)];
/// MIDI notes for a bar each: the bass, then the chord.
const CHORDS: [[u8; 4]; 8] = [
    [48, 60, 64, 67],
    [45, 60, 64, 69],
    [41, 60, 65, 69],
    [43, 59, 62, 67],
    [40, 59, 64, 67],
    [45, 60, 64, 69],
    [43, 60, 62, 67],
    [48, 60, 64, 67],
];
/// The beat, the note and its length in beats.
const MELODY: [(f64, u8, f64); 14] = [
    (2.0, 76, 2.0),
    (4.0, 72, 3.0),
    (7.0, 74, 1.0),
    (8.0, 77, 1.5),
    (9.5, 76, 2.5),
    (12.0, 74, 3.0),
    (15.0, 76, 1.0),
    (16.0, 79, 3.0),
    (19.0, 76, 1.0),
    (20.0, 81, 1.0),
    (21.0, 76, 3.0),
    (24.0, 74, 2.0),
    (26.0, 79, 2.0),
    (28.0, 72, 6.0),
];

/// A timbre: its partials as (ratio, level), the time it takes to rise, and how fast it dies away.
struct Instrument {
    partials: &'static [(f64, f64)],
    attack: f64,
    decay: f64,
}

const PAD: Instrument =
    Instrument { partials: &[(1.0, 1.0), (1.003, 0.5), (2.0, 0.2), (3.0, 0.05)], attack: 0.5, decay: 0.1 };
const PLUCK: Instrument =
    Instrument { partials: &[(1.0, 1.0), (2.0, 0.35), (3.0, 0.12), (4.0, 0.05)], attack: 0.004, decay: 3.5 };
const FLUTE: Instrument =
    Instrument { partials: &[(1.0, 1.0), (2.0, 0.12), (3.0, 0.06)], attack: 0.09, decay: 0.35 };
const BELL: Instrument =
    Instrument { partials: &[(1.0, 1.0), (2.0, 0.3), (3.01, 0.12), (4.2, 0.05)], attack: 0.002, decay: 6.0 };
const TICK: Instrument =
    Instrument { partials: &[(1.0, 1.0), (1.6, 0.5), (2.7, 0.25)], attack: 0.0004, decay: 110.0 };

struct Tape(Vec<[f64; 2]>);

impl Tape {
    fn of(seconds: f64) -> Self {
        Self(vec![[0.0; 2]; frame(seconds)])
    }

    /// Times are in seconds, and `pan` runs from -1 to 1.
    fn note(&mut self, instrument: &Instrument, note: u8, start: f64, length: f64, level: f64, pan: f64) {
        let hertz = 440.0 * 2f64.powf((f64::from(note) - 69.0) / 12.0);
        for (index, out) in self.0.iter_mut().skip(frame(start)).take(frame(length)).enumerate() {
            let time = index as f64 / RATE as f64;
            let release = ((length - time) / (length * 0.3)).min(1.0);
            let envelope = (time / instrument.attack).min(1.0) * release * release;
            // Higher partials die sooner, as they do on a string.
            let partial = |&(ratio, level): &(f64, f64)| {
                level * (TAU * hertz * ratio * time).sin() * (-instrument.decay * ratio.sqrt() * time).exp()
            };
            let sample = level * envelope * instrument.partials.iter().map(partial).sum::<f64>();
            *out = [out[0] + sample * (1.0 - pan).min(1.0), out[1] + sample * (1.0 + pan).min(1.0)];
        }
    }
}

fn frame(seconds: f64) -> usize {
    (seconds * RATE as f64).round() as usize
}

fn piece() -> Tape {
    let mut tape = Tape::of(TRACKS[2].1 * BEAT);
    for (bar, [bass, chord @ ..]) in CHORDS.into_iter().enumerate() {
        let (start, last) = (bar as f64 * 4.0 * BEAT, bar + 1 == CHORDS.len());
        let length = if last { 9.0 } else { 5.0 } * BEAT;
        tape.note(&PAD, bass, start, length, 0.11, 0.0);
        for (note, pan) in chord.into_iter().zip([-0.5, 0.1, 0.5]) {
            tape.note(&PAD, note, start, length, 0.04, pan);
        }
        for (step, place) in [0, 1, 2, 1, 0, 2, 1, 2].into_iter().enumerate().take(if last { 3 } else { 8 }) {
            let pan = if step % 2 == 0 { -0.4 } else { 0.4 };
            tape.note(&PLUCK, chord[place], start + step as f64 * BEAT / 2.0, 1.4, 0.09, pan);
        }
    }
    for (beat, note, beats) in MELODY {
        tape.note(&FLUTE, note, beat * BEAT, (beats + 0.4) * BEAT, 0.15, 0.0);
    }
    tape
}

/// Each note is (MIDI note, start), and rings to the end of the sound.
fn chime(instrument: &Instrument, notes: &[(u8, f64)], seconds: f64, level: f64) -> Tape {
    let mut tape = Tape::of(seconds);
    notes.iter().for_each(|&(note, start)| tape.note(instrument, note, start, seconds - start, level, 0.0));
    tape
}

/// 16-bit WAV of the first `channels` channels.
fn wav(frames: &[[f64; 2]], channels: usize) -> Vec<u8> {
    let samples = frames.iter().flat_map(|frame| &frame[..channels]);
    let data: Vec<_> =
        samples.flat_map(|sample| ((sample * 32_767.0).round() as i16).to_le_bytes()).collect();
    let [riff, format, kind, rate, byte_rate, sizes, length] = [
        36 + data.len(),
        16,
        1 | channels << 16,
        RATE,
        RATE * 2 * channels,
        (2 * channels) | 16 << 16,
        data.len(),
    ]
    .map(|field| (field as u32).to_le_bytes());
    [&b"RIFF"[..], &riff, b"WAVEfmt ", &format, &kind, &rate, &byte_rate, &sizes, b"data", &length, &data]
        .concat()
}

/// A sun that rises between three ridges, and its light on a river.
fn cover_at(x: f64, y: f64) -> [f64; 3] {
    const HORIZON: f64 = 0.64;
    let mix = |from: [f64; 3], to: [f64; 3], share: f64| {
        [0, 1, 2].map(|part| from[part] + (to[part] - from[part]) * share.clamp(0.0, 1.0))
    };
    let edge = |distance: f64| 0.5 + distance * f64::from(COVER_SIDE);
    let depth = (y - HORIZON).max(0.0);
    let (x, y) = (x + 0.09 * depth * (70.0 * depth.sqrt()).sin(), y.min(HORIZON) - depth);
    let dusk = mix([38.0, 36.0, 96.0], [214.0, 84.0, 118.0], y / 0.42);
    let sky = mix(dusk, [255.0, 186.0, 104.0], (y - 0.36) / 0.26);
    let mut colour = mix(sky, [255.0, 238.0, 190.0], edge(0.15 - (x - 0.5).hypot(y - 0.44)));
    for (ridge, shade) in [(0.0, [150.0, 70.0, 120.0]), (1.0, [92.0, 48.0, 104.0]), (2.0, [44.0, 30.0, 74.0])]
    {
        let sides =
            (x - 0.5).abs() * (0.36 - 0.07 * ridge) + 0.018 * (x * (13.0 + 4.0 * ridge) + ridge).sin();
        colour = mix(colour, shade, edge(y - (0.55 + 0.045 * ridge - sides)));
    }
    mix(colour, [22.0, 26.0, 70.0], if depth > 0.0 { 0.25 + depth } else { 0.0 })
}

fn write_cover(path: &Path) -> io::Result<()> {
    let steps = || (0..COVER_SIDE).map(|step| f64::from(step) / f64::from(COVER_SIDE));
    let pixels = steps().flat_map(|y| steps().flat_map(move |x| cover_at(x, y))).map(|level| level as u8);
    let mut png = png::Encoder::new(fs::File::create(path)?, COVER_SIDE, COVER_SIDE);
    png.set_color(png::ColorType::Rgb);
    Ok(png.write_header()?.write_image_data(&Vec::from_iter(pixels))?)
}

/// Noise through a low-pass filter, with a `level` at each second. It is cut from a longer run whose end
/// is folded over its start, so it loops.
fn weather(seconds: f64, smoothing: f64, level: impl Fn(f64) -> f64) -> Tape {
    let (mut random, mut last, fold) = (fastrand::Rng::with_seed(1), 0.0, frame(0.2));
    let mut next = |_| {
        last += smoothing * (random.f64() - 0.5 - last);
        last / smoothing.sqrt()
    };
    let run = Vec::from_iter((0..frame(seconds) + fold).map(&mut next));
    let sample = |at: usize| {
        let (rise, fall) = ((at as f64 / fold as f64).min(1.0) * TAU / 4.0).sin_cos();
        [(run[at] * rise + run.get(frame(seconds) + at).unwrap_or(&0.0) * fall)
            * level(at as f64 / RATE as f64); 2]
    };
    Tape((0..frame(seconds)).map(sample).collect())
}

fn encode(path: &Path, serial: &str, tags: &[&str], wav: &[u8]) -> io::Result<()> {
    let mut oggenc = Command::new("oggenc");
    let mut child = oggenc
        .args(["-Q", "-q7", "-s", serial])
        .args(tags)
        .arg("-o")
        .arg(path)
        .arg("-")
        .stdin(Stdio::piped())
        .spawn()?;
    child.stdin.take().map_or(Ok(()), |mut pipe| pipe.write_all(wav))?;
    if child.wait()?.success() { Ok(()) } else { Err(io::Error::other("oggenc failed")) }
}

fn main() -> io::Result<()> {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("samples");
    let (album, sounds) = (samples.join("album"), samples.join("sounds"));
    [&album, &sounds, &samples.join("weather")].into_iter().try_for_each(fs::create_dir_all)?;
    for (name, tape) in [
        ("ding", chime(&BELL, &[(84, 0.0)], 0.7, 0.35)),
        ("success", chime(&BELL, &[(72, 0.0), (76, 0.09), (79, 0.18), (84, 0.27)], 0.9, 0.22)),
        ("error", chime(&PLUCK, &[(63, 0.0), (57, 0.16)], 0.65, 0.27)),
        ("click", chime(&TICK, &[(91, 0.0)], 0.05, 0.3)),
    ] {
        fs::write(sounds.join(format!("{name}.wav")), wav(&tape.0, 1))?;
    }

    let rumble =
        |time: f64| (time / 0.06).min(1.0) * (1.0 - time / 3.0).powi(2) * (0.8 + 0.25 * (11.0 * time).sin());
    for (name, tape) in [("rain", weather(4.0, 0.35, |_| 0.2)), ("thunder", weather(3.0, 0.015, rumble))] {
        encode(&samples.join(format!("weather/{name}.ogg")), "1", &[], &wav(&tape.0, 1))?;
    }
    write_cover(&album.join("cover.png"))?;
    let (piece, mut start) = (piece(), 0);
    for (number, (title, last_beat)) in (1..).zip(TRACKS) {
        let (end, number) = (frame(last_beat * BEAT), number.to_string());
        let path = album.join(format!("{number}-{}.ogg", title.to_lowercase().replace(' ', "-")));
        let tags = ["-t", title, "-a", "segue", "-l", "Three Joins", "-N", &number];
        encode(&path, &number, &tags, &wav(&piece.0[start..end], 2))?;
        start = end;
    }
    Ok(())
}
