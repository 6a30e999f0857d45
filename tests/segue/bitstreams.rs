//! DTS and AC-3 that pose as PCM, as on a DTS CD or in a recording of S/PDIF.

use crate::formats::ffmpeg;
use crate::support::*;

/// Returns the samples of a DTS CD of this sound, and what they decode to.
fn dts_cd(sandbox: &Sandbox, sound: &[Frame]) -> (Sound, Sound) {
    sandbox.wav("a.wav", sound);
    sandbox.sh("ffmpeg -v error -i a.wav -c:a dca -strict experimental -b:a 1234800 a.dts");
    let mut samples = Vec::new();
    // Each sample holds 14 bits, so seven bytes make four samples.
    for bytes in sandbox.read("a.dts").as_chunks::<7>().0 {
        let bits = bytes.iter().fold(0_u64, |bits, &byte| (bits << 8) | u64::from(byte));
        for shift in [42, 28, 14, 0] {
            let word = ((bits >> shift) << 2) as i16 >> 2;
            samples.push(f32::from(word) / 32_768.0);
        }
    }
    (samples.as_chunks().0.to_vec(), ffmpeg(sandbox, "a.dts"))
}

#[test]
fn a_dts_cd_is_decoded_from_any_lossless_carrier() {
    let sandbox = Sandbox::new();
    let (disc, want) = dts_cd(&sandbox, &noise(30_000, 1));
    sandbox.wav("disc.wav", &disc);
    sandbox.sh("flac -s -T TITLE=Song disc.wav
        ffmpeg -v error -f s16le -ar 44100 -ac 2 -i <(tail -c+45 disc.wav) disc.aiff -c:a alac disc.m4a");
    for source in ["disc.wav", "disc.flac", "disc.aiff", "disc.m4a", "- < <(cat disc.wav)"] {
        assert_within(&sandbox.render(source), &want, 1e-6);
    }
    let info = &sandbox.json("segue info --json disc.flac")[0];
    assert_eq!([&info["title"], &info["codec"]], ["Song", "dts"]);

    sandbox.fails("PATH= $(type -P segue) disc.wav a.wav -o out.wav", 1, &["disc.wav: DTS", "not installed"]);
    assert_same(&sandbox.output(), &noise(30_000, 1));
}

#[test]
fn a_dts_cd_keeps_its_time_after_silence_and_a_cut_packet_and_in_a_far_seek() {
    let sandbox = Sandbox::new();
    let (disc, _) = dts_cd(&sandbox, &noise(30_000, 1));
    let long = disc.repeat(40);
    sandbox.sh("for _ in {1..40}; do cat a.dts; done >long.dts");
    sandbox.encode("disc.flac", &[&steady(0.0, 20_000)[..], &disc[300..512], &long].concat(), RATE);
    let want = [steady(0.0, 20_212), ffmpeg(&sandbox, "long.dts")].concat();
    assert_within(&sandbox.render("disc.flac"), &want, 1e-6);
    assert_within(&sandbox.render("disc.flac --start 1100001f"), &want[1_100_001..], 1e-5);
}

#[test]
fn ac3_in_spdif_frames_is_decoded() {
    let sandbox = Sandbox::new();
    sandbox.wav_at("a.wav", &noise(30_000, 1), 48_000);
    sandbox.sh("ffmpeg -v error -i a.wav a.ac3; ffmpeg -v error -i a.ac3 -c copy -f spdif a.raw
        ffmpeg -v error -f s16le -ar 48000 -ac 2 -i a.raw framed.wav framed.flac");
    for source in ["framed.wav", "framed.flac"] {
        assert_within(&sandbox.render(source), &ffmpeg(&sandbox, "a.ac3"), 1e-6);
    }
}

#[test]
fn music_that_spells_one_mark_of_a_bitstream_stays_music() {
    let sandbox = Sandbox::new();
    let mut sound = noise(9000, 1);
    let mark = [0x1fff, -0x1800, 0x07f0].map(|word: i16| f32::from(word) / 32_768.0);
    sound.as_flattened_mut()[100..103].copy_from_slice(&mark);
    sandbox.wav("a.wav", &sound);
    assert_same(&sandbox.render("a.wav"), &sound);
}
