//! Playing through cpal into an ALSA card that takes one rate, one format and one period.

use crate::support::*;

/// With `plug`, which converts the rate and the format, this is how Debian sets ALSA up.
pub fn with_card(rate: u32, period: u32, plug: bool) -> Sandbox {
    let mut sandbox = Sandbox::alone();
    sandbox.set("SEGUE_DEVICE", "");
    let source = format!("{PROJECT}/tests/segue/support/card.c");
    sandbox.sh(&format!("cc -shared -fPIC -DPIC -Wall -Wextra -Werror -o card.so '{source}' -lasound"));
    let default = if plug { "type plug, slave.pcm { type fixed }" } else { "type fixed" };
    let library = sandbox.path("card.so");
    sandbox.write("alsa.conf", format!("pcm_type.fixed.lib {library:?}\npcm.default {{ {default} }}\n"));
    sandbox.write("card.settings", format!("{rate} {period}"));
    sandbox
}

/// What the card has played since the last call.
pub fn played(sandbox: &Sandbox) -> Sound {
    let bytes = sandbox.read("card.s16");
    sandbox.write("card.s16", "");
    let sample = |&bytes| f32::from(i16::from_le_bytes(bytes)) / 32_768.0;
    trimmed(Vec::from_iter(bytes.as_chunks().0.iter().map(sample)).as_chunks().0).to_vec()
}

#[test]
fn music_effects_and_scripts_are_exact_whatever_period_the_card_insists_on() {
    for (rate, period, plug) in [(48_000, 1024, true), (44_100, 940, false), (48_000, 6000, true)] {
        let (sandbox, sound) = (with_card(rate, period, plug), noise(20_000, 1));
        sandbox.wav_at("a.wav", &sound, rate);
        for line in ["segue a.wav", "echo play a.wav | segue run -", "segue fx a.wav --wait; segue quit"] {
            sandbox.sh(line);
            assert_same(&played(&sandbox), &sound);
        }
    }
}

#[test]
fn a_rate_that_the_card_refuses_gives_way_to_the_one_it_takes() {
    let sandbox = with_card(48_000, 1024, false);
    sandbox.wav("a.wav", &tone(1000.0, 22_050, RATE));
    sandbox.sh("segue a.wav --rate 44100");
    let heard = played(&sandbox);
    assert!(heard.len().abs_diff(24_000) < 3 && impurity(&heard[500..23_500], 1000.0, 48_000) < -80.0);
}

#[test]
fn a_card_that_comes_back_at_another_rate_keeps_the_pitch() {
    let sandbox = with_card(44_100, 1024, false);
    sandbox.wav("a.wav", &tone(1000.0, 44_100, RATE));
    let _player = sandbox.serve("");
    let mut events = sandbox.events();
    sandbox.sh("segue add a.wav --loop forever; segue wait 200ms; rm card.settings");
    events.names_until("device_lost");
    played(&sandbox);
    sandbox.write("card.settings", "96000 2048");
    events.names_until("device_back");
    until("it plays on", || sandbox.read("card.s16").len() > 4 * 60_000);
    // A busy machine may starve a card's short buffer, so one clean stretch is enough.
    let is_pure = |stretch| impurity(stretch, 1000.0, 96_000) < -80.0;
    assert!(played(&sandbox).chunks_exact(9600).any(is_pure));
}
