//! The optional file of defaults. Flags beat the environment, which beats the file.

use std::fmt::Display;
use std::fs::File;
use std::io::ErrorKind;
use std::ops::RangeInclusive;
use std::str::FromStr;

use clap::ValueEnum;
use toml::de::{DeTable, DeValue};

use crate::audio::Time;
use crate::base::{Failure, Outcome, files, limits, text};
use crate::command::{Crossfade, EqSource, QueueOptions, Shuffle, Switch};
use crate::mpd;
use crate::output::{DEFAULT_RATE, Latency};

/// The version of the file's format. A file without `version` is version 1.
const VERSION: u32 = 1;
const KEYS: [&str; 17] = [
    "version",
    "device",
    "latency",
    "voices",
    "rate",
    "volume",
    "crossfade",
    "replaygain",
    "preamp",
    "speed",
    "eq",
    "remember",
    "repeat",
    "shuffle",
    "consume",
    "mpd",
    "mpd-password",
];

#[derive(Default)]
pub struct Config {
    pub device: Option<String>,
    pub latency: Option<Latency>,
    pub voices: Option<u16>,
    pub rate: Option<u32>,
    pub queue: QueueOptions,
    pub remember: Option<Time>,
    pub mpd: Option<mpd::Address>,
    pub mpd_password: Option<String>,
}

impl Config {
    pub fn load() -> Outcome<Self> {
        let Some(path) =
            files::xdg_folder("XDG_CONFIG_HOME", ".config").map(|folder| folder.join("segue/config.toml"))
        else {
            return Ok(Self::default());
        };
        let bytes = match File::open(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Self::default());
            }
            opened => opened.map_err(Failure::from).and_then(|file| files::read_limited(file, None)),
        };
        let bytes = bytes.map_err(|failure| Failure::usage(failure.about(path.display())))?;
        let mut config = Self::parse(&bytes)
            .map_err(|(line, cause)| Failure::usage(format!("{}:{line}: {cause}", path.display())))?;
        if let Some(EqSource::File(file)) = &mut config.queue.eq {
            *file = files::under_home(file).unwrap_or_else(|| path.with_file_name("").join(&file));
        }
        Ok(config)
    }

    /// On failure, the number of the line and the cause.
    fn parse(bytes: &[u8]) -> Result<Self, (usize, String)> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        let text = text::numbered_lines(&text).map(|(_, line)| line).collect::<Vec<_>>().join("\n");
        let line_of = |offset: usize| text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
        if let Some(offset) = text.find('\u{fffd}').filter(|_| malformed) {
            return Err((line_of(offset), "not UTF-8 text; save the file as UTF-8".into()));
        }
        let table = DeTable::parse(&text)
            .map_err(|error| (line_of(error.span().map_or(0, |span| span.start)), error.message().into()))?;
        let mut rows: Vec<_> = table.get_ref().iter().collect();
        // A newer file is named as that, not by the first key that is new.
        rows.sort_by_key(|(key, _)| (key.get_ref() != "version", key.span().start));
        let mut config = Self::default();
        for (key, value) in rows {
            let plain = match value.get_ref() {
                DeValue::String(text) => text.to_string(),
                DeValue::Integer(_) | DeValue::Float(_) => text[value.span()].replace('_', ""),
                DeValue::Boolean(on) => if *on { "on" } else { "off" }.into(),
                _ => text[value.span()].into(),
            };
            config.set(key.get_ref(), &plain).map_err(|cause| (line_of(key.span().start), cause))?;
        }
        Ok(config)
    }

    /// Values are spelt as on the command line.
    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let outcome = match key.to_ascii_lowercase().as_str() {
            "version" if parsed(value) == Ok(VERSION) => Ok(()),
            "version" => Err(format!("this segue reads version {VERSION}, not {value}")),
            "device" => parsed(value).map(|device| self.device = Some(device)),
            "latency" => parsed(value).map(|latency| self.latency = Some(latency)),
            "voices" => within(value, 1..=limits::VOICES).map(|voices| self.voices = Some(voices)),
            "rate" => within(value, limits::RATES).map(|rate| self.rate = Some(rate)),
            "volume" => parsed(value).map(|volume| self.queue.volume = Some(volume)),
            "crossfade" => parsed(value).and_then(|length: Crossfade| {
                length
                    .frames(DEFAULT_RATE)
                    .map(|_| self.queue.crossfade = Some(length))
                    .map_err(|failure| failure.message)
            }),
            "replaygain" => one_of(value).map(|mode| self.queue.replaygain = Some(mode)),
            "preamp" => parsed(value).map(|level| self.queue.preamp = Some(level)),
            "speed" => parsed(value).map(|speed| self.queue.speed = Some(speed)),
            "eq" => EqSource::parse(value.into()).map(|source| self.queue.eq = Some(source)),
            "remember" => (!value.eq_ignore_ascii_case("off"))
                .then(|| parsed(value))
                .transpose()
                .map(|it| self.remember = it),
            "repeat" => one_of(value).map(|mode| self.queue.repeat = Some(mode)),
            "shuffle" => one_of(value).map(|mode: Shuffle| self.queue.shuffle = mode.by()),
            "consume" => one_of(value).map(|switch: Switch| self.queue.consume = switch == Switch::On),
            "mpd" => parsed(value).map(|address| self.mpd = Some(address)),
            "mpd-password" if value.is_empty() => {
                Err("it is empty; leave the key out for no password".into())
            }
            "mpd-password" => {
                self.mpd_password = Some(value.into());
                Ok(())
            }
            _ => {
                let hint = text::closest(key, KEYS)
                    .map_or(format!("the keys are {}", KEYS.join(", ")), |near| {
                        format!("did you mean `{near}`?")
                    });
                return Err(format!("unknown key `{key}`; {hint}"));
            }
        };
        outcome.map_err(|why| format!("{key}: {why}"))
    }

    /// The queue's options, with the file's where no flag is given.
    pub fn behind(&self, flags: QueueOptions) -> QueueOptions {
        let file = self.queue.clone();
        QueueOptions {
            shuffle: flags.shuffle.or(file.shuffle),
            consume: flags.consume || file.consume,
            seed: flags.seed,
            repeat: flags.repeat.or(file.repeat),
            crossfade: flags.crossfade.or(file.crossfade),
            replaygain: flags.replaygain.or(file.replaygain),
            preamp: flags.preamp.or(file.preamp),
            speed: flags.speed.or(file.speed),
            eq: flags.eq.or(file.eq),
            volume: flags.volume.or(file.volume),
        }
    }
}

fn parsed<T: FromStr<Err: Display>>(value: &str) -> Result<T, String> {
    value.trim().parse().map_err(|why: T::Err| why.to_string())
}

fn within<T: FromStr + PartialOrd + Display>(value: &str, range: RangeInclusive<T>) -> Result<T, String> {
    let number = value.trim().parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("expected a whole number from {} to {}", range.start(), range.end()))
}

fn one_of<T: ValueEnum>(value: &str) -> Result<T, String> {
    let names = || {
        T::value_variants()
            .iter()
            .filter_map(T::to_possible_value)
            .map(|it| it.get_name().to_owned())
            .collect::<Vec<_>>()
    };
    T::from_str(value.trim(), true).map_err(|_| format!("expected one of {}", names().join(", ")))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::seeded(400))]

        #[test]
        fn a_mutated_file_is_read_or_refused_at_one_of_its_lines(edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
            let mut bytes = include_bytes!("../../tests/fixtures/v1/config.toml").to_vec();
            edits.into_iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = byte);
            if let Err((line, cause)) = Config::parse(&bytes) {
                prop_assert!(line <= bytes.iter().filter(|byte| b"\r\n".contains(byte)).count() + 1 && !cause.is_empty());
            }
        }
    }
}
