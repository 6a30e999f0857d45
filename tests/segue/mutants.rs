//! Files with a few bytes changed, through every reader of audio and of tags. `make fuzz` runs more.

use crate::support::*;

/// A name, and how ffmpeg makes it.
const KINDS: [(&str, &str); 15] = [
    ("wav", ""),
    ("mp3.wav", "-c:a libmp3lame"),
    ("aiff", "-write_id3v2 1"),
    ("flac", "-frame_size 576"),
    ("ogg", ""),
    ("opus", ""),
    ("mp3", "-write_id3v1 1"),
    ("v3.mp3", "-id3v2_version 3"),
    ("aac", "-write_apetag 1"),
    ("m4a", ""),
    ("dash.m4a", "-frag_duration 30000"),
    ("webm", "-cluster_time_limit 30"),
    ("vorbis.mka", ""),
    ("flac.mka", "-c:a flac"),
    ("ts", "-c:a aac"),
];

#[test]
fn mutated_audio_never_costs_the_next_track() {
    let (sandbox, last) = (Sandbox::new(), noise(500, 2));
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    // The silence lets the limiter recover from whatever noise a mutant ends in.
    sandbox.wav_at("last.wav", &[&steady(0.0, 9600)[..], &last].concat(), 48_000);
    sandbox.wav_at("source.wav", &noise(6000, 1), 48_000);
    for (kind, how) in KINDS {
        sandbox.sh(&format!(
            "ffmpeg -v error -i source.wav -metadata title=Tï -metadata genre=17 -bitexact {how} clean.{kind}"
        ));
        let clean = sandbox.read(&format!("clean.{kind}"));
        for seed in 0..rounds {
            let mut random = fastrand::Rng::with_seed(seed);
            (0..60).for_each(|number| {
                sandbox.write(format!("mutants/{number}.bin"), mutated(&clean, &mut random))
            });
            // With no PATH, nothing goes to ffmpeg.
            let said = sandbox.try_sh("ulimit -v 2000000; PATH= $(type -P segue) mutants/* last.wav --end 1 --rate 48000 -o out.wav");
            // Only symphonia's readers, and the decoders behind them, are let off with a caught panic.
            let may_panic = ["ogg", "opus", "m4a", "dash.m4a", "vorbis.mka", "flac.mka"].contains(&kind);
            let is_fair = |line: &str| line.contains(".bin: ") && (may_panic || !line.contains("broke down"));
            assert!(
                matches!(said.exit, Some(0 | 1)) && said.err.lines().all(is_fair),
                "{kind}, seed {seed}: {}",
                said.err
            );
            assert!(sandbox.output().ends_with(&last), "{kind}, seed {seed}");

            let scan = format!(
                "cp clean.{kind} mutants; ulimit -v 2000000; PATH= $(type -P segue) library add mutants"
            );
            let said = sandbox.try_sh(&scan);
            assert!(
                matches!(said.exit, Some(0 | 1)) && said.err.lines().all(is_fair),
                "{kind}, seed {seed}: {}",
                said.err
            );
            sandbox.sh(&format!("segue search clean.{kind}; rm mutants/clean.{kind}"));
        }
    }
}

fn mutated(clean: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = clean.to_vec();
    for _ in 0..random.usize(1..4) {
        // Headers are at the start, and some at the end.
        let reach = 100 << random.u8(..5);
        let near = random.usize(..bytes.len().min(reach));
        let at = if random.u8(..3) == 0 { bytes.len() - 1 - near } else { near };
        bytes[at] = [0, 0xff, 0x7f, random.u8(..)][random.usize(..4)];
    }
    bytes.truncate(if random.u8(..6) == 0 { random.usize(..bytes.len()) } else { usize::MAX });
    bytes
}
