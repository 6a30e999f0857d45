//! `--rate source`, which opens the device at each track's own rate.

use crate::card::{played, with_card};
use crate::support::*;

/// A card that takes every rate, and records each stream's samples as they are.
fn with_any_rate() -> Sandbox {
    with_card(0, 2048, false)
}

#[test]
fn every_frame_arrives_as_it_is_and_joins_at_one_rate_have_no_gap() {
    let sandbox = with_any_rate();
    let whole = noise(60_000, 1);
    for (index, rate) in [96_000, 96_000, 44_100, 22_050, 22_050, 48_000].into_iter().enumerate() {
        sandbox.wav_at(format!("{index}.wav"), &whole[index * 10_000..][..10_000], rate);
    }
    sandbox.sh("segue ?.wav --rate source");
    let heard = played(&sandbox);
    assert_same(&audible(&heard), &audible(&whole));
    for joined in [&whole[..20_000], &whole[30_000..50_000]] {
        assert!(heard.windows(joined.len()).any(|window| window == joined));
    }
    assert!(sandbox.text("card.rates").ends_with("96000\n44100\n22050\n48000\n"));
}

#[test]
fn a_track_is_resampled_for_a_card_that_does_not_take_its_rate() {
    let sandbox = with_card(48_000, 1024, false);
    sandbox.wav("a.wav", &tone(1000.0, 11_025, RATE));
    sandbox.wav_at("b.wav", &tone(1000.0, 24_000, 96_000), 96_000);
    sandbox.sh("segue a.wav b.wav --rate source");
    let heard = played(&sandbox);
    assert!(heard.len().abs_diff(24_000) < 4 && impurity(&heard[500..11_500], 1000.0, 48_000) < -80.0);
}

#[test]
fn an_effect_keeps_its_pitch_across_a_change() {
    let sandbox = with_any_rate();
    sandbox.wav_at("hum.wav", &tone(1000.0, 48_000, 48_000), 48_000);
    for rate in [96_000, 22_050] {
        sandbox.wav_at(format!("{rate}.wav"), &steady(0.0, 30 * rate as usize), rate);
    }
    let _player = sandbox.serve("--rate source");
    for form in ["", "--stream"] {
        sandbox.sh(&format!("segue fx hum.wav --loop forever {form}"));
        for rate in [96_000, 22_050] {
            sandbox.sh(&format!("segue add --replace {rate}.wav"));
            until("the rate changes", || sandbox.status()["output_rate"] == rate);
            sandbox.sh("segue wait 200ms");
            played(&sandbox);
            until("it plays on", || sandbox.read("card.s16").len() > 4 * 12_000);
            assert!(impurity(&played(&sandbox)[2000..10_000], 1000.0, rate) < -60.0, "{rate} {form}");
        }
        sandbox.sh("segue fx stop --all");
    }
}

#[test]
fn the_equaliser_and_a_duration_hold_at_each_rate() {
    let sandbox = with_any_rate();
    let loud = tone(1000.0, 96_000, 96_000);
    sandbox.wav_at("a.wav", &steady(0.0, 4000), 16_000);
    sandbox.wav_at("b.wav", &loud, 96_000);
    sandbox.sh("segue a.wav b.wav --rate source --eq 1kHz:-20dB,15kHz:+1dB --duration 750ms");
    let heard = played(&sandbox);
    assert!(heard.len().abs_diff(48_000) < 10, "{}", heard.len());
    assert!((rms(&heard[9600..38_400], 0) / rms(&loud, 0) - 0.1).abs() < 0.002);
}

#[test]
fn positions_timers_and_the_saved_state_keep_their_seconds() {
    let sandbox = Sandbox::new();
    sandbox.wav_at("a.wav", &noise(20 * 96_000, 1), 96_000);
    sandbox.wav_at("b.wav", &noise(20 * 8000, 2), 8000);
    sandbox.write(".config/segue/config.toml", "rate = \"source\"\n");
    let mut player = sandbox.serve("");
    let mut events = sandbox.events();
    sandbox.sh("segue add a.wav b.wav; segue stop --after 1000s; segue seek 19.5; segue wait track");
    events.names_until("track_finished");
    events.names_until("track_started");
    sandbox.sh("segue pause; segue seek 7");
    let status = sandbox.status();
    assert_eq!((status["output_rate"].as_u64(), sandbox.position()), (Some(8000), 7.0));
    assert!((970.0..999.6).contains(&status["stops_in"].as_f64().unwrap()), "{status}");
    let begun = std::time::Instant::now();
    sandbox.sh("segue resume; segue wait 1s; segue pause; segue wait 300ms");
    let position = sandbox.position();
    assert!((7.5..7.1 + begun.elapsed().as_secs_f64()).contains(&position), "{position}");
    sandbox.sh("segue quit");
    player.exit_code();
    let _player = sandbox.serve("--rate 44100");
    assert!((sandbox.position() - position).abs() < 0.001);
}

#[test]
fn pipewire_switches_its_sink_to_the_rate() {
    let (sandbox, _pulse) = Pulse::of_kind(Server::PipeWire);
    sandbox.wav_at("a.wav", &noise(96_000, 1), 96_000);
    let _player = sandbox.serve("--rate source");
    sandbox.sh("segue add a.wav --loop forever");
    until("the sink switches", || sandbox.sh("pactl list short sinks").contains(" 96000Hz"));
}

#[test]
fn what_needs_one_rate_refuses_it() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(100, 1));
    sandbox.write("s.segue", "play a.wav\n");
    for line in ["a.wav -o b.wav", "a.wav -o b.wav --live --device null", "serve -o b.wav", "run s.segue"] {
        sandbox.fails(&format!("segue {line} --rate source"), 2, &["`source`"]);
    }
    sandbox.write(".config/segue/config.toml", "rate = \"source\"\n");
    sandbox.fails("segue serve -o b.wav", 2, &["`source`"]);
    assert!(!sandbox.path("b.wav").exists());
    sandbox.sh("segue run s.segue");
}
