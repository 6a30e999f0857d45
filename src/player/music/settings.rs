//! What a change of the settings does to the music.

use super::Music;
use crate::audio::{Level, Time};
use crate::base::{Failure, Outcome};
use crate::command::{EqSource, SettingsChange};
use crate::decode::ReplayGain;
use crate::mixer::Order;

/// Long enough for a low band to settle.
const EQUALISER_FADE: Time = Time::millis(50);

impl Music {
    /// The change has been resolved. If it is refused, nothing has changed.
    pub fn change_settings(&mut self, change: &SettingsChange) -> Outcome {
        // The route reads repeat, single and consume when it needs them.
        let SettingsChange {
            shuffle,
            repeat: _,
            single: _,
            consume: _,
            crossfade,
            speed,
            replaygain,
            preamp,
            eq,
            volume,
        } = change;
        let clock = self.clock();
        let crossfade = crossfade.map(|length| length.frames(clock.rate)).transpose()?;
        match eq {
            Some(EqSource::Given(equaliser)) => drop(equaliser.design(clock.rate)?),
            Some(EqSource::File(path)) => {
                return Err(Failure::new("the equaliser's file has not been read").about(path.display()));
            }
            None => {}
        }
        let before = self.settings.clone();
        self.settings.apply(change);

        if let Some(frames) = crossfade {
            self.plan.order(Order::Crossfade(frames));
        }
        if shuffle.is_some() {
            self.queue.set_shuffle(self.settings.shuffle, self.route.current.as_ref());
        }
        let begins_to_measure =
            self.settings.replaygain == ReplayGain::Auto && before.replaygain != ReplayGain::Auto;
        if begins_to_measure || self.settings.crossfade_auto != before.crossfade_auto {
            // The look-ahead was opened with another gain, or for other joins.
            self.plan.keep_to(std::iter::empty());
        }
        if replaygain.is_some() || preamp.is_some() {
            self.plan.renew_gains(&self.settings);
        }
        if speed.is_some_and(|speed| speed != before.speed) {
            self.plan.order(Order::Speed(self.settings.speed));
        }
        if eq.is_some() {
            self.renew_equaliser();
        }
        if let Some(volume) = volume {
            self.set_volume(*volume, None);
        }
        Ok(())
    }

    pub fn set_output_rate(&mut self, rate: u32) {
        self.plan.output_rate = rate;
        self.renew_equaliser();
    }

    fn renew_equaliser(&mut self) {
        let rate = self.plan.output_rate;
        let equaliser = self.settings.eq.clone().unwrap_or_default();
        // All that could be refused was checked when it was set.
        let Ok((gain, sections)) = equaliser.within(rate).design(rate) else { return };
        for section in sections {
            self.plan.order(Order::Section(section));
        }
        let fade = if self.is_audible() { self.clock().frames(EQUALISER_FADE) } else { 0 };
        self.plan.order(Order::Equalise { gain, fade });
    }

    pub fn set_volume(&mut self, volume: Level, fade: Option<Time>) {
        self.settings.volume = volume;
        self.plan.order(Order::Volume { gain: volume.amplitude(), fade: self.ramp(fade) });
    }
}
