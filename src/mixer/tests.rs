use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use assert_no_alloc::assert_no_alloc;
use proptest::prelude::*;

use super::*;
use crate::audio::Plays;

const RATE: u32 = 8000;

fn both(samples: &[f32]) -> Vec<Frame> {
    samples.iter().map(|&sample| [sample; 2]).collect()
}

fn noise(frames: usize, seed: u64) -> Vec<Frame> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..frames).map(|_| [random.f32() - 0.5, random.f32() - 0.5]).collect()
}

/// A track whose writer is still there, so that it has no end mark.
fn open_track(id: u64, frames: &[Frame], rate: u32) -> (ring::Writer, Order) {
    let (mut writer, reader) = ring::ring(rate, 0);
    assert!(writer.write(frames).is_empty());
    (writer, Order::Append(Track::new(PlayId(id), reader, rate, RATE)))
}

fn track(id: u64, frames: &[Frame], rate: u32) -> Order {
    open_track(id, frames, rate).1
}

fn voice(id: u64, sound: Vec<Frame>, plays: Plays, shape: VoiceChange) -> VoiceStart {
    let link = Arc::new(VoiceLink { id: VoiceId(id), sound: Arc::new(sound), position: 0.into() });
    VoiceStart { link, shape, relative: false, plays, fade_in: 0, duck: 1.0, after: None }
}

struct Bench {
    mixer: Mixer,
    port: Port,
}

impl Bench {
    fn with(orders: impl IntoIterator<Item = Order>) -> Self {
        let (mixer, port) = Mixer::new(RATE, 2);
        let mut bench = Self { mixer, port };
        orders.into_iter().for_each(|order| bench.order(order));
        bench
    }

    fn order(&mut self, order: Order) {
        assert!(self.port.orders.push(order).is_ok());
    }

    /// Mixes as the callback does, and aborts if that touches the heap.
    fn mix(&mut self, frames: usize, block: usize) -> Vec<Frame> {
        let mut out = vec![[f32::NAN; 2]; frames];
        for block in out.chunks_mut(block) {
            assert_eq!(assert_no_alloc(|| self.mixer.render(block, Pace::Live)), block.len());
        }
        out
    }

    /// The starts, ends and underruns so far, with their frames.
    fn reports(&mut self) -> Vec<(u64, String)> {
        let describe = |report: Report| match report.what {
            Happening::TrackStarted(PlayId(id)) => Some((report.frame, format!("start {id}"))),
            Happening::TrackEnded { track, by_itself } => {
                Some((report.frame, format!("end {} {by_itself}", track.id.0)))
            }
            Happening::VoiceEnded { link, by_itself } => {
                Some((report.frame, format!("voice {} {by_itself}", link.id.0)))
            }
            Happening::Underrun => Some((report.frame, "underrun".into())),
            _ => None,
        };
        std::iter::from_fn(|| self.port.reports.pop().ok()).filter_map(describe).collect()
    }
}

fn said(reports: &[(u64, &str)]) -> Vec<(u64, String)> {
    reports.iter().map(|&(frame, what)| (frame, what.into())).collect()
}

#[test]
fn tracks_join_on_the_frame() {
    let mut bench = Bench::with([track(1, &both(&[0.1, 0.2]), RATE), track(2, &both(&[0.3]), RATE)]);
    assert_eq!(bench.mix(5, 4), both(&[0.1, 0.2, 0.3, 0.0, 0.0]));
    assert_eq!(
        bench.reports(),
        said(&[(0, "start 1"), (2, "end 1 true"), (2, "start 2"), (3, "end 2 true")])
    );
}

#[test]
fn an_empty_ring_is_an_underrun_and_loses_no_frame() {
    let (mut writer, order) = open_track(1, &both(&[0.1, 0.2, 0.3]), RATE);
    let mut bench = Bench::with([order, track(2, &both(&[0.9]), RATE)]);
    assert_eq!(bench.mix(4, 4), both(&[0.1, 0.2, 0.0, 0.0]));
    assert_eq!(bench.reports(), said(&[(0, "start 1"), (2, "underrun")]));
    writer.write(&both(&[0.4]));
    drop(writer);
    assert_eq!(bench.mix(4, 4), both(&[0.3, 0.4, 0.9, 0.0]));
}

#[test]
fn the_decoder_sleeps_until_half_of_the_ring_is_consumed() {
    let (give, take) = crossbeam_channel::bounded(1);
    let woken = Arc::new(AtomicBool::new(false));
    let flag = woken.clone();
    let decoder = thread::spawn(move || {
        let (mut writer, order) = open_track(1, &noise(2 * RATE as usize, 1), RATE);
        assert_eq!(writer.write(&[SILENCE]).len(), 1, "the ring holds more than 2 s");
        give.send(order).unwrap();
        writer.sleep(|| false);
        flag.store(true, SeqCst);
        writer.write(&noise(2 * RATE as usize, 2)).len()
    });
    let mut bench = Bench::with([take.recv().unwrap()]);
    bench.mix(RATE as usize - 1, 100);
    thread::sleep(Duration::from_millis(100));
    assert!(!woken.load(SeqCst));
    bench.mix(1, 1);
    assert_eq!(decoder.join().unwrap(), RATE as usize, "half of the ring is refilled");
}

#[test]
fn the_limiter_holds_full_scale_and_lets_go_within_100_ms() {
    let loud = [both(&[3.0, f32::NAN, -2.0]), vec![[0.5; 2]; 900]].concat();
    let out = Bench::with([track(1, &loud, RATE)]).mix(903, 64);
    assert_eq!(out[..2], both(&[1.0, 0.0]));
    assert!(out.as_flattened().iter().all(|sample| sample.abs() <= 1.0));
    assert!(out[3][0] < 0.5);
    assert_eq!(out[803..], loud[803..]);
}

#[test]
fn a_queued_voice_starts_on_the_frame_after_the_one_before_it() {
    let first = voice(1, both(&[0.1, 0.2]), Plays::Times(2), VoiceChange::default());
    let second =
        VoiceStart { after: Some(VoiceId(1)), ..voice(2, both(&[0.7]), Plays::ONCE, VoiceChange::default()) };
    let mut bench = Bench::with([Order::StartVoice(first), Order::StartVoice(second)]);
    assert_eq!(bench.mix(6, 6), both(&[0.1, 0.2, 0.1, 0.2, 0.7, 0.0]));
}

/// The tests above prove nothing about the heap unless the guard can fail.
#[test]
fn the_allocation_guard_is_armed() {
    const PROVOKE: &str = "SEGUE_TEST_PROVOKE_GUARD";
    if std::env::var_os(PROVOKE).is_some() {
        return assert_no_alloc(|| drop(std::hint::black_box(Box::new(1))));
    }
    let mut again = std::process::Command::new("sh");
    again.args(["-c", "ulimit -c 0; exec \"$0\" --nocapture the_allocation_guard_is_armed"]);
    let output = again.arg(std::env::current_exe().unwrap()).env(PROVOKE, "1").output().unwrap();
    assert!(
        !output.status.success() && String::from_utf8_lossy(&output.stderr).contains("memory allocation")
    );
}

/// Any kind of order, made from a seed. `id` is new, and the smaller ids may be in the mixer.
fn any_order(id: u64, seed: u64) -> Order {
    let mut random = fastrand::Rng::with_seed(seed);
    let (earlier, fade, gain) = (random.u64(..=id), random.u64(..3) * random.u64(..200), random.f32() * 2.0);
    let mut shape = || VoiceChange {
        gain: random.bool().then_some(gain),
        pan: random.bool().then_some(gain - 1.0),
        pitch: random.bool().then(|| Pitch::new(0.3 + gain, 2.3)),
        at: random.bool().then_some([gain - 1.0, 0.0, -3.0]),
    };
    let (shape, length) = (shape(), 1 + random.usize(..3) * random.usize(..400));
    let steer = |order| Order::Voice { voice: VoiceId(earlier), order, fade };
    match random.u8(..20) {
        0..=3 => track(id, &noise(length, seed), [RATE, RATE, 11_025, 4000][random.usize(..4)]),
        4..=6 => {
            let plays = [Plays::ONCE, Plays::Times(3), Plays::Forever][random.usize(..3)];
            let after = random.bool().then_some(VoiceId(earlier));
            Order::StartVoice(VoiceStart {
                fade_in: fade,
                duck: gain / 2.0,
                after,
                ..voice(id, noise(length, seed), plays, shape)
            })
        }
        7 => Order::Withdraw { track: PlayId(earlier), fade },
        8 => Order::TrackGain { track: PlayId(earlier), gain, fade },
        9 => Order::Pause { paused: random.u8(..3) == 0, fade },
        10 => Order::Volume { gain, fade },
        11 => Order::Crossfade(fade),
        12 => Order::Master { gain, fade },
        13 => Order::EffectsVolume { gain, fade },
        14 => Order::Listener { at: shape.at, facing: Some([gain - 1.0, 0.0, 0.2]), fade },
        15 => steer(VoiceOrder::Change(shape)),
        16 => steer(VoiceOrder::Pause),
        17 => steer(VoiceOrder::Resume),
        18 => steer(VoiceOrder::Seek(0)),
        _ => steer(VoiceOrder::Stop),
    }
}

proptest! {
    #![proptest_config(crate::base::seeded(150))]

    #[test]
    fn any_orders_give_the_same_output_at_every_block_size_without_the_heap(
        steps in prop::collection::vec((any::<u64>(), 0..300usize), 1..40),
        block in 1..700usize,
    ) {
        let run = |block| {
            let mut bench = Bench::with([]);
            let mut out = Vec::new();
            for (id, &(seed, frames)) in (0..).zip(&steps) {
                bench.order(any_order(id, seed));
                out.extend(bench.mix(frames, block));
            }
            out.extend(bench.mix(2000, block));
            (out, bench.reports())
        };
        let (whole, pieces) = (run(usize::MAX), run(block));
        prop_assert!(whole.0.as_flattened().iter().all(|sample| sample.abs() <= 1.0));
        prop_assert_eq!(whole.0.iter().zip(&pieces.0).position(|(one, other)| one != other), None);
        prop_assert_eq!(whole.1, pieces.1);
    }

    #[test]
    fn a_signal_cut_anywhere_is_the_same_signal_through_the_resampler(
        lengths in prop::collection::vec(prop_oneof![1..4usize, 1..600usize], 1..30),
        rate in prop::sample::select(vec![RATE, 4000, 11_025, 44_100]),
    ) {
        let whole = noise(lengths.iter().sum::<usize>().min(2 * rate as usize), 7);
        let mut rest = &whole[..];
        let pieces = (0..).zip(&lengths).map(|(id, &length)| track(id, rest.split_off(..length.min(rest.len())).unwrap(), rate));
        let frames = whole.len() * RATE as usize / rate as usize + 200;
        prop_assert_eq!(Bench::with(pieces).mix(frames, 97), Bench::with([track(0, &whole, rate)]).mix(frames, 500));
    }
}
