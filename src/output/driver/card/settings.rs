//! Picks a rate, a format and a period from what a card offers.

use std::cmp::Reverse;

use cpal::{
    BufferSize, SampleFormat, StreamConfig, SupportedBufferSize, SupportedStreamConfigRange as Offer,
};

use crate::audio::rescale;
use crate::base::{Failure, Outcome};
use crate::output::Rates;
use crate::output::driver::no_device;

/// A card that refuses this many of its own offers is not going to take another.
const MAX_OFFERS: usize = 4;

fn pcm(offers: &[Offer]) -> impl Iterator<Item = &Offer> {
    offers.iter().filter(|offer| !offer.sample_format().is_dsd())
}

pub(super) fn no_pcm() -> Failure {
    no_device("it takes no PCM at a usable rate")
}

pub(super) fn rates(offers: &[Offer]) -> Rates {
    Rates::new(pcm(offers).map(|offer| offer.min_sample_rate()..=offer.max_sample_rate()))
}

pub(super) fn nearest_rate(offers: &[Offer], wanted: u32) -> Outcome<u32> {
    rates(offers).nearest(wanted).ok_or_else(no_pcm)
}

/// The settings for a stream, best first. `latency` is in frames at `rate`.
///
/// cpal states a card's periods before the rate is fixed and checks them after, so a period in the
/// stated range may yet be refused. Each format is therefore also tried with the card's own period.
pub(super) fn to_try(
    offers: &[Offer],
    rate: u32,
    latency: u64,
) -> Outcome<Vec<(SampleFormat, StreamConfig)>> {
    let sample_rate = nearest_rate(offers, rate)?;
    // A card holds two periods.
    let period = (rescale(latency, rate, sample_rate) / 2).max(16) as u32;
    let mut fitting: Vec<_> = pcm(offers).filter(|offer| offer.contains_rate(sample_rate)).collect();
    fitting.sort_by_key(|offer| {
        let format = offer.sample_format();
        let channels = offer.channels();
        (
            channels < 2,
            channels,
            format != SampleFormat::F32,
            Reverse(format.bits_per_sample()),
            format.is_uint(),
        )
    });
    let settings = |offer: &Offer| {
        let nearest = match *offer.buffer_size() {
            SupportedBufferSize::Range { min, max } => period.max(min).min(max),
            SupportedBufferSize::Unknown => period,
        };
        let config = |buffer_size| StreamConfig { channels: offer.channels(), sample_rate, buffer_size };
        [BufferSize::Fixed(nearest), BufferSize::Default].map(|size| (offer.sample_format(), config(size)))
    };
    Ok(fitting.into_iter().take(MAX_OFFERS).flat_map(settings).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offer(format: SampleFormat, channels: u16, rate: u32) -> Offer {
        Offer::new(channels, rate, rate, SupportedBufferSize::Range { min: 1024, max: 4096 }, format)
    }

    #[test]
    fn pcm_in_stereo_comes_first_with_the_nearest_period_and_then_the_cards_own() {
        let offers = [
            offer(SampleFormat::DsdU32, 2, 44_100),
            offer(SampleFormat::F32, 6, 48_000),
            offer(SampleFormat::I16, 2, 48_000),
            offer(SampleFormat::I32, 2, 48_000),
            offer(SampleFormat::F32, 2, 32_000),
        ];
        let tried = to_try(&offers, 44_100, 100).unwrap();
        let summary =
            |(format, it): &(_, StreamConfig)| (*format, it.channels, it.sample_rate, it.buffer_size);
        assert_eq!(
            tried.iter().map(summary).take(3).collect::<Vec<_>>(),
            [
                (SampleFormat::I32, 2, 48_000, BufferSize::Fixed(1024)),
                (SampleFormat::I32, 2, 48_000, BufferSize::Default),
                (SampleFormat::I16, 2, 48_000, BufferSize::Fixed(1024)),
            ]
        );
        assert_eq!(nearest_rate(&offers, 96_000), Ok(48_000));
        assert!(to_try(&offers[..1], 44_100, 100).unwrap_err().message.contains("no PCM"));
    }
}
