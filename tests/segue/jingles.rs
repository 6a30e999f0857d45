//! A jingle plays as the same file does from the queue.

use crate::support::*;

const SECOND: usize = RATE as usize;

/// Every option of a track but `--resume`, alone and together.
pub const TRACK_OPTIONS: [&str; 8] = [
    "",
    "--start 0.25",
    "--end 0.5",
    "--gain -6dB",
    "--fade-in 0.2",
    "--end 0.75 --fade-out 0.2",
    "--end 0.3 --loop 3",
    "--start 1000f --end 0.5 --loop 2 --gain +3dB --fade-in 0.1 --fade-out 0.6",
];

fn sandbox_with_song() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.wav("song.wav", &noise(SECOND / 5, 1));
    sandbox
}

/// Plays `jingle` between two songs, and compares that with `track` in the same place of the queue.
#[track_caller]
fn assert_as_from_the_queue(sandbox: &Sandbox, settings: &str, jingle: &str, track: &str) -> Sound {
    let queued = sandbox.script(&format!("{settings}\nadd song.wav\nadd {track}\nadd song.wav"));
    let inserted = sandbox.script(&format!("{settings}\nadd song.wav song.wav\ninsert {jingle}"));
    assert_same(&inserted, &queued);
    inserted
}

#[test]
fn a_jingle_takes_every_option_of_a_track_at_any_rate() {
    let sandbox = sandbox_with_song();
    for rate in [RATE, 32_000] {
        sandbox.wav_at("jingle.wav", &noise(rate as usize, 2), rate);
        for options in TRACK_OPTIONS {
            let sound = format!("jingle.wav {options}");
            assert_as_from_the_queue(&sandbox, "", &sound, &sound);
        }
    }
}

#[test]
fn a_jingle_takes_replaygain_from_its_tags_or_from_a_measurement() {
    let sandbox = sandbox_with_song();
    sandbox.wav_at("plain.wav", &tone(1000.0, 32_000, 32_000), 32_000);
    sandbox.encode("tagged.flac", &noise(SECOND, 2), RATE);
    sandbox.sh("metaflac --set-tag 'REPLAYGAIN_TRACK_GAIN=-6 dB' --set-tag 'REPLAYGAIN_ALBUM_GAIN=-9 dB' tagged.flac");
    let built_in = format!("'{PROJECT}/samples/sounds/ding.wav'");
    for (mode, jingle, track) in [
        ("track", "tagged.flac", "tagged.flac"),
        ("album", "tagged.flac --gain -2dB", "tagged.flac --gain -2dB"),
        ("auto", "plain.wav --end 0.2", "plain.wav --end 0.2"),
        ("auto", "ding", &built_in),
    ] {
        let settings = format!("set replaygain {mode}\nset preamp +1dB");
        let evened = assert_as_from_the_queue(&sandbox, &settings, jingle, track);
        let untouched = assert_as_from_the_queue(&sandbox, "", jingle, track);
        assert_ne!(peak(&evened[SECOND / 5..evened.len() - SECOND / 5]), peak(&untouched[SECOND / 5..]));
    }
}

#[test]
fn a_sound_serves_as_an_effect_and_as_a_jingle_and_keeps_the_format_that_it_was_loaded_with() {
    let sandbox = sandbox_with_song();
    sandbox.write("hit.raw", pcm(noise(8000, 2).as_flattened()));
    let raw = "hit.raw --raw s16le:32000:2";
    assert_as_from_the_queue(&sandbox, &format!("fx load {raw}"), "hit.raw", raw);
    let effect = sandbox.script(&format!("fx {raw}"));
    let after_a_jingle = sandbox.script(&format!("insert {raw}\nfx {raw}"));
    assert_same(&after_a_jingle, &effect);
}

#[test]
fn options_that_leave_nothing_of_a_jingle_are_refused_by_the_command() {
    let sandbox = sandbox_with_song();
    let _player = sandbox.serve("");
    sandbox.fails("segue insert song.wav --start 5", 1, &["song.wav", "past its end"]);
    sandbox.fails("segue insert - --start 5 <song.wav", 1, &["standard input", "past its end"]);
    sandbox.fails("segue insert song.wav --start 0.1 --end 0.05", 2, &["--end"]);
    sandbox.sh("segue insert - --loop 2 <song.wav");
}

#[test]
fn an_endless_jingle_plays_until_it_is_skipped_and_a_render_refuses_it() {
    let sandbox = sandbox_with_song();
    let song = noise(SECOND / 5, 1);
    let jingle = noise(1000, 2);
    sandbox.wav("jingle.wav", &jingle);
    let start = "add song.wav song.wav\ninsert jingle.wav --loop forever";
    let got = sandbox.script(&format!("{start}\nwait {}f\nnext --fade 0", song.len() + 200 * jingle.len()));
    assert_same(&got, &[song.clone(), jingle.repeat(200), song].concat());

    sandbox.write("s.segue", start);
    sandbox.fails("segue run s.segue -o out.wav", 2, &["for ever"]);
    assert!(sandbox.sh("segue run s.segue --dry-run").ends_with("and so on, for ever\n"));
}
