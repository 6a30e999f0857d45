use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use assert_no_alloc::assert_no_alloc;
use proptest::prelude::*;

use super::*;
use crate::audio::Plays;

const RATE: u32 = 8000;
const REACH: u64 = 2000;

fn both(samples: &[f32]) -> Vec<Frame> {
    samples.iter().map(|&sample| [sample; 2]).collect()
}

fn noise(frames: usize, seed: u64) -> Vec<Frame> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..frames).map(|_| [random.f32() - 0.5, random.f32() - 0.5]).collect()
}

/// A track whose writer is still there, so that it has no end mark.
fn open_track(id: u64, frames: &[Frame], rate: u32) -> (ring::Writer, Order) {
    let buffering = Buffering { reserve: 0, rewind: REACH, refill: 200 };
    let (mut writer, track) = MixerTrack::new(PlayId(id), rate, RATE, buffering);
    assert!(writer.write(frames).is_empty());
    (writer, Order::Append(track.into()))
}

fn track(id: u64, frames: &[Frame], rate: u32) -> Order {
    open_track(id, frames, rate).1
}

fn voice(id: u64, sound: Vec<Frame>, plays: Plays, shape: VoiceChange) -> VoiceStart {
    let link = VoiceLink::new(VoiceId(id), Material::Whole(Arc::new(sound)), 0);
    let (grouping, group_gain) = (Grouping { group: 0, ducks: MUSIC, duck: 1.0 }, Ramp::steady(1.0));
    VoiceStart { link, shape, relative: false, plays, fade_in: 0, grouping, group_gain, after: None }
}

/// Its writer is still there, so that it has no end mark.
fn open_stream(id: u64, frames: &[Frame]) -> (ring::Writer, Arc<VoiceLink>) {
    let setup = stream::StreamSetup {
        rate: RATE,
        origin: 0,
        rewind: REACH,
        is_awaited: false,
        writer: thread::current(),
    };
    let (mut writer, stream) = stream::EffectStream::new(setup, ());
    assert!(writer.write(frames).is_empty());
    (writer, VoiceLink::new(VoiceId(id), Material::Streamed(stream), 0))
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
            let mut done = 0;
            while done < block.len() {
                done += assert_no_alloc(|| self.mixer.render_to_report(&mut block[done..], Pace::Live));
            }
        }
        out
    }

    fn reports(&mut self) -> Vec<(u64, String)> {
        reports(&mut self.port)
    }
}

/// The starts, ends and underruns so far, with their frames.
fn reports(port: &mut Port) -> Vec<(u64, String)> {
    let describe = |report: Report| {
        let what = match &report.what {
            Happening::TrackStarted(PlayId(id)) => format!("start {id}"),
            Happening::TrackEnded { track, by_itself } => format!("end {} {by_itself}", track.0),
            Happening::VoiceEnded { link, by_itself } => format!("voice {} {by_itself}", link.id.0),
            Happening::Underrun => "underrun".into(),
            _ => return None,
        };
        Some((report.frame, what))
    };
    std::iter::from_fn(|| port.reports.pop().ok()).filter_map(describe).collect()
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
fn at_speed_it_does_not_matter_when_the_next_track_is_lined_up() {
    let mix = |crossfade, is_early: bool| {
        let mut next = Some(track(2, &noise(4000, 2), RATE));
        let mut bench = Bench::with([Order::Crossfade(crossfade), track(1, &noise(4000, 1), RATE)]);
        let (mut out, mut done) = (vec![SILENCE; 6000], 0);
        next.take_if(|_| is_early).into_iter().for_each(|order| bench.order(order));
        for (speed, until) in [(3.0, 200), (1.5, 6000)] {
            bench.order(Order::Speed(speed.into()));
            while done < until {
                bench.mixer.apply_orders();
                let made = bench
                    .mixer
                    .render_to_report(&mut out[done..until], Pace::Exact { more_coming: next.is_some() });
                next.take_if(|_| made == 0).into_iter().for_each(|order| bench.order(order));
                done += made;
            }
        }
        out
    };
    assert!([0, 400].iter().all(|&crossfade| mix(crossfade, true) == mix(crossfade, false)));
}

#[test]
fn an_underrun_fades_out_waits_for_its_refill_and_fades_in_with_no_frame_lost() {
    let (mut writer, order) = open_track(1, &[[0.5; 2]; 101], RATE);
    let mut bench = Bench::with([order, track(2, &both(&[0.9]), RATE)]);
    let ramp = Vec::from_iter((0..64).map(|step| step as f32 / 128.0));
    let down = Vec::from_iter(ramp.iter().map(|level| 0.5 - level));
    assert_eq!(bench.mix(110, 7), both(&[&[0.5; 36], &down[..], &[0.0; 10]].concat()));
    assert_eq!(bench.reports(), said(&[(0, "start 1"), (36, "underrun")]));
    writer.write(&[[0.5; 2]; 200]);
    assert_eq!(bench.mix(10, 7), [SILENCE; 10]);
    writer.write(&[[0.5; 2]; 1]);
    assert_eq!(bench.mix(64, 7), both(&ramp));
    drop(writer);
    assert_eq!(bench.mix(140, 7), both(&[&[0.5; 138], &[0.9, 0.0][..]].concat()));
}

#[test]
fn frames_that_are_not_needed_yet_stop_short_of_an_underrun() {
    let whole = noise(600, 1);
    let (mut writer, order) = open_track(1, &whole[..301], RATE);
    let Bench { mixer, mut port } = Bench::with([order]);
    let (mut mixer, mut out) = (Provisional::new(mixer, REACH), vec![SILENCE; 600]);
    mixer.apply_orders_at(0);
    assert_eq!(mixer.render(&mut out, Pace::Ahead), 236);
    mixer.confirm();
    writer.write(&whole[301..]);
    drop(writer);
    assert_eq!(mixer.render(&mut out[236..], Pace::Ahead), 364);
    assert_eq!(
        (out, reports(&mut port), mixer.next_report_at()),
        (whole, said(&[(0, "start 1")]), Some(600))
    );
}

#[test]
fn the_decoder_sleeps_until_half_of_the_ring_is_consumed() {
    let (give, take) = crossbeam_channel::bounded(1);
    let woken = Arc::new(AtomicBool::new(false));
    let flag = woken.clone();
    let decoder = thread::spawn(move || {
        let (mut writer, order) = open_track(1, &noise(2 * RATE as usize + REACH as usize, 1), RATE);
        assert_eq!(writer.write(&[SILENCE]).len(), 1, "the ring holds more than 2 s and its past");
        give.send(order).unwrap();
        writer.sleep(|| false);
        flag.store(true, SeqCst);
        writer.write(&noise(2 * RATE as usize, 2)).len()
    });
    let mut bench = Bench::with([take.recv().unwrap()]);
    bench.mix(RATE as usize + REACH as usize - 1, 100);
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

#[test]
fn a_streamed_voice_that_runs_dry_fades_out_holds_up_nothing_and_loses_no_frame() {
    let (mut writer, link) = open_stream(1, &[[0.5; 2]; 200]);
    let start = VoiceStart { link, ..voice(1, both(&[0.0]), Plays::ONCE, VoiceChange::default()) };
    let mut bench = Bench::with([Order::StartVoice(start)]);
    let ramp = Vec::from_iter((0..64).map(|step| step as f32 / 128.0));
    let down = Vec::from_iter(ramp.iter().map(|level| 0.5 - level));
    assert_eq!(bench.mix(210, 7), both(&[&[0.5; 136], &down[..], &[0.0; 10]].concat()));
    writer.write(&[[0.5; 2]; 70]);
    drop(writer);
    assert_eq!(bench.mix(71, 7), both(&[&ramp[..], &[0.5; 6], &[0.0]].concat()));
    assert_eq!(bench.reports(), said(&[(280, "voice 1 true")]));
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
    let (shape, length) = (shape(), 1 + random.usize(..3) * random.usize(..900));
    let steer = |order| Order::Voice { voice: VoiceId(earlier), order, fade };
    match random.u8(..32) {
        28..=31 => {
            let start = random.u64(..600);
            let join = Join {
                after: PlayId(id.saturating_sub(random.u64(1..5))),
                start,
                fade: start + fade,
                end: start + length as u64,
            };
            let mut order = track(id, &noise(length, seed), RATE);
            if let Order::Append(delivery) = &mut order {
                delivery.track.as_mut().unwrap().start.join = Some(join);
            }
            order
        }
        25 => steer(VoiceOrder::GroupGain(gain)),
        26 => Order::StartVoice(VoiceStart {
            link: open_stream(id, &noise(length, seed)).1,
            ..voice(id, both(&[0.0]), Plays::ONCE, shape)
        }),
        27 => Order::Relink { link: open_stream(earlier, &noise(length, seed)).1, fade },
        21 | 22 => Order::Speed([0.5, 1.0, 1.37, 4.0][random.usize(..4)].into()),
        23 => Order::Section(Section { a1: -0.4 * f64::from(gain), a2: 0.1, b0: 0.7, b1: 0.2, b2: -0.1 }),
        24 => Order::Equalise { gain: gain.into(), fade },
        0..=3 => track(id, &noise(length, seed), [RATE, RATE, 11_025, 4000][random.usize(..4)]),
        4..=6 => {
            let plays = [Plays::ONCE, Plays::Times(3), Plays::Forever][random.usize(..3)];
            let after = random.bool().then_some(VoiceId(earlier));
            Order::StartVoice(VoiceStart {
                fade_in: fade,
                grouping: Grouping { group: random.u64(..3), ducks: random.u64(..4), duck: gain / 2.0 },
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
        19 => Order::FadeToEnd { track: PlayId(earlier), end: length as u64, fade },
        _ => steer(VoiceOrder::Stop),
    }
}

/// As the player gives them, the filters of an equaliser come with the order that takes them up.
fn whole_change(id: u64, seed: u64) -> Vec<Order> {
    match any_order(id, seed) {
        section @ Order::Section(_) => vec![section, Order::Equalise { gain: 1.0, fade: 10 }],
        order => vec![order],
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
    fn passing_over_reports_what_mixing_does_on_the_same_frames(
        steps in prop::collection::vec((any::<u64>(), 0..900usize), 1..40),
    ) {
        let run = |advance: fn(&mut Mixer, usize) -> usize| {
            let mut bench = Bench::with([]);
            for (id, &(seed, mut frames)) in (0..).zip(&steps) {
                bench.order(any_order(id, seed));
                while frames > 0 {
                    frames -= advance(&mut bench.mixer, frames);
                }
            }
            bench.reports()
        };
        const PACE: Pace = Pace::Exact { more_coming: false };
        let mixed = run(|mixer, frames| mixer.render_to_report(&mut vec![SILENCE; frames], PACE));
        prop_assert_eq!(run(|mixer, frames| mixer.pass_over(frames, PACE)), mixed);
    }

    #[test]
    fn any_orders_with_any_write_ahead_give_the_plain_mix_without_the_heap(
        steps in prop::collection::vec((any::<u64>(), 0..300usize, 0..2500usize, 0..400u64), 1..40),
    ) {
        let Bench { mixer, mut port } = Bench::with([]);
        let (mut mixer, mut plain) = (Provisional::new(mixer, REACH), Bench::with([]));
        let (mut sent, mut expected) = (vec![[f32::NAN; 2]; 20_000], Vec::new());
        for (id, &(seed, frames, ahead, unheard)) in (0..).zip(&steps) {
            // An order lands where it was asked to, but after what the one before it started.
            let cut = expected.len() as u64;
            prop_assert!(port.orders.push(any_order(id, seed)).is_ok());
            prop_assert!(assert_no_alloc(|| mixer.apply_orders_at(cut)));
            prop_assert!((cut..=cut + 32).contains(&mixer.frame()));
            expected.extend(plain.mix((mixer.frame() - cut) as usize, 100));
            let (cut, edge) = (expected.len(), expected.len() + frames);
            plain.order(any_order(id, seed));
            expected.extend(plain.mix(frames, 100));
            assert_no_alloc(|| {
                mixer.render(&mut sent[cut..edge], Pace::Live);
                mixer.confirm();
                mixer.finalize((edge as u64).saturating_sub(unheard));
                mixer.render(&mut sent[edge..edge + ahead], Pace::Ahead);
            });
        }
        expected.extend(plain.mix(3000, 100));
        let rest = mixer.frame() as usize..expected.len();
        assert_no_alloc(|| (mixer.render(&mut sent[rest], Pace::Live), mixer.finalize(u64::MAX)));
        prop_assert_eq!(expected.iter().zip(&sent).position(|(one, other)| one != other), None);
        prop_assert_eq!(reports(&mut port), plain.reports());
    }

    #[test]
    fn orders_that_came_late_give_the_mix_that_had_them_at_the_new_edge(
        steps in prop::collection::vec((any::<u64>(), 0..80usize, 1..80usize), 1..20),
    ) {
        let Bench { mixer, mut port } = Bench::with([]);
        let mut mixer = Provisional::new(mixer, REACH);
        let mut plain = Bench::with([]);
        let mut sent = vec![[f32::NAN; 2]; 20_000];
        let mut expected = Vec::new();
        for (id, &(seed, missed, margin)) in (0..).zip(&steps) {
            let cut = expected.len();
            let taken = cut + missed;
            let edge = taken + margin;
            assert_no_alloc(|| mixer.render(&mut sent[cut..cut + 500], Pace::Live));
            for order in whole_change(id, seed) {
                prop_assert!(port.orders.push(order).is_ok());
            }
            assert_no_alloc(|| {
                assert!(mixer.apply_orders_at(cut as u64));
                mixer.render(&mut [SILENCE; 300], Pace::Live);
                assert!(mixer.postpone_orders(taken as u64, edge as u64));
                mixer.render(&mut sent[taken..edge + 200], Pace::Live);
                mixer.confirm();
                mixer.finalize(u64::MAX);
            });
            expected.extend(plain.mix(edge - cut, 100));
            whole_change(id, seed).into_iter().for_each(|order| plain.order(order));
            expected.extend(plain.mix(200, 100));
        }
        prop_assert_eq!(expected.iter().zip(&sent).position(|(one, other)| one != other), None);
        prop_assert_eq!(reports(&mut port), plain.reports());
    }

    #[test]
    fn an_operators_order_in_a_scripts_past_gives_the_mix_that_had_it_there(
        steps in prop::collection::vec((any::<u64>(), 1..60usize), 1..12),
        (kind, back) in (0..4u8, 0..700u64),
    ) {
        let late_order = || match kind {
            0 => Order::Pause { paused: true, fade: 64 },
            1 => Order::Volume { gain: 0.3, fade: 64 },
            2 => Order::Master { gain: 0.0, fade: 64 },
            _ => track(98, &noise(100, 2), RATE),
        };
        let music = || track(99, &noise(9000, 1), 11_025);
        // Of the first three steps, any; after that only effects, which do not hold the order back.
        let order = |id, seed| Some(any_order(id, seed)).filter(|order| id < 3 || order.is_for_voices());
        let Bench { mixer, mut port } = Bench::with([music()]);
        let mut mixer = Provisional::new(mixer, REACH);
        let mut sent = vec![SILENCE; 1500];
        let mut mix_up_to = |mixer: &mut Provisional, end: usize| {
            while (mixer.frame() as usize) < end {
                let rest = &mut sent[mixer.frame() as usize..end];
                mixer.render_to_report(rest, Pace::Exact { more_coming: false }, true);
                mixer.deliver_reports();
            }
        };
        let mut end = 0;
        let mut orders_of_music_end = 0;
        for (id, &(seed, frames)) in (0..).zip(&steps) {
            if let Some(order) = order(id, seed) {
                prop_assert!(port.orders.push(order).is_ok());
            }
            mixer.stamp_orders_at(end as u64);
            if id < 3 {
                orders_of_music_end = end as u64 + 200;
            }
            end += frames;
            mix_up_to(&mut mixer, end);
        }
        let asked = (end as u64).saturating_sub(back);
        let cut = asked.max(mixer.first_provisional());
        prop_assert!(cut <= asked.max(orders_of_music_end));
        prop_assert!(port.orders.push(late_order()).is_ok());
        mixer.stamp_orders_at(cut);
        mix_up_to(&mut mixer, end + 500);

        let mut plain = Bench::with([music()]);
        let mut expected = Vec::new();
        for (id, &(seed, frames)) in (0..).zip(steps.iter().chain([&(0, 500)])) {
            if id < steps.len() as u64 && let Some(order) = order(id, seed) {
                plain.order(order);
            }
            for _ in 0..frames {
                if expected.len() as u64 == cut {
                    plain.order(late_order());
                }
                expected.extend(plain.mix(1, 1));
            }
        }
        prop_assert_eq!(expected.iter().zip(&sent).position(|(one, other)| one != other), None);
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
