//! The equaliser's bands: as they are typed, and as AutoEq and Equalizer APO write them.

use std::f64::consts::FRAC_1_SQRT_2;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use biquad::{Coefficients, Type};
use serde::{Deserialize, Serialize};

use crate::base::{Failure, Outcome, files, limits, text};
use crate::source::Encoding;

const MAX_DECIBELS: f64 = 60.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Curve {
    Peak,
    LowShelf,
    HighShelf,
    LowPass,
    HighPass,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Band {
    #[serde(rename = "type")]
    curve: Curve,
    hz: f64,
    db: f64,
    q: f64,
}

impl Band {
    fn checked(self) -> Result<Self, String> {
        match self {
            Self { hz, .. } if !(1.0..=400_000.0).contains(&hz) => {
                Err(format!("{hz} Hz is no frequency for a band"))
            }
            Self { q, .. } if !(0.01..=100.0).contains(&q) => Err("Q runs from 0.01 to 100".into()),
            Self { db, .. } => within_gain(db).map(|_| self),
        }
    }

    fn coefficients(self, rate: u32) -> Result<Coefficients<f64>, String> {
        let Self { curve, hz, db, q } = self.checked()?;
        let kind = match curve {
            Curve::Peak => Type::PeakingEQ(db),
            Curve::LowShelf => Type::LowShelf(db),
            Curve::HighShelf => Type::HighShelf(db),
            Curve::LowPass => Type::LowPass,
            Curve::HighPass => Type::HighPass,
        };
        Coefficients::from_normalized_params(kind, 2.0 * hz / f64::from(rate), q)
            .map_err(|_| format!("a band at {hz} Hz is not below half of the output's rate, {rate} Hz"))
    }
}

fn within_gain(decibels: f64) -> Result<f64, String> {
    Some(decibels).filter(|it| it.abs() <= MAX_DECIBELS).ok_or("a gain runs from -60 to +60 dB".into())
}

fn too_many_bands() -> String {
    format!("more than the limit of {} bands", limits::BANDS)
}

/// With no band and no preamp, it is off.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Equaliser {
    /// In decibels.
    pub preamp: f64,
    pub bands: Vec<Band>,
}

impl Equaliser {
    /// The gain before the filters, and the filters.
    pub fn design(&self, rate: u32) -> Outcome<(f64, Vec<Coefficients<f64>>)> {
        if self.bands.len() > limits::BANDS {
            return Err(Failure::new(too_many_bands()));
        }
        let sections = self.bands.iter().map(|band| band.coefficients(rate)).collect::<Result<_, _>>();
        let gain = within_gain(self.preamp).map(|decibels| 10f64.powf(decibels / 20.0));
        gain.and_then(|gain| Ok((gain, sections?))).map_err(Failure::new)
    }

    /// Without the bands that lie above all the sound that a rate can hold.
    pub fn within(&self, rate: u32) -> Self {
        let bands = self.bands.iter().filter(|band| 2.0 * band.hz < f64::from(rate));
        Self { preamp: self.preamp, bands: bands.copied().collect() }
    }

    fn read(path: &Path, rate: u32) -> Outcome<Self> {
        let read = || {
            if !path.metadata()?.is_file() {
                return Err(Failure::new("not a regular file"));
            }
            let file = File::open(path)?;
            files::read_limited(&file, Some(file.metadata()?.len()))
        };
        let bytes = read().map_err(|failure| failure.about(path.display()))?;
        let mut equaliser = Self::default();
        let mut has_settings = false;
        for (number, line) in text::numbered_lines(&Encoding::text(None, &bytes)) {
            let blame = |why| Failure::new(why).about(format!("{}:{number}", path.display()));
            has_settings |= equaliser.take_line(line, rate).map_err(blame)?;
        }
        if has_settings {
            Ok(equaliser)
        } else {
            Err(Failure::new("it has no `Filter` line").about(path.display()))
        }
    }

    /// Returns whether it was a setting.
    fn take_line(&mut self, line: &str, rate: u32) -> Result<bool, String> {
        let line = line.split('#').next().unwrap_or_default().trim().to_lowercase();
        let (key, value) = line.split_once(':').unwrap_or((&line, ""));
        match key.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter.is_whitespace()) {
            _ if line.is_empty() => return Ok(false),
            "device" => return Ok(false),
            "channel" if value.trim() == "all" => return Ok(false),
            "preamp" => {
                self.preamp = within_gain(self.preamp + figure(value.trim().trim_end_matches("db"))?)?
            }
            "filter" => {
                if let Some(band) = filter(value)? {
                    band.coefficients(rate)?;
                    self.bands.push(band);
                }
            }
            "graphiceq" => {
                return Err("a graphic equaliser is not supported; take the parametric file".into());
            }
            "channel" => return Err("filters for one channel are not supported".into()),
            _ => return Err("expected `Preamp: -6 dB` or `Filter 1: ON PK Fc 100 Hz Gain 3 dB Q 1`".into()),
        }
        if self.bands.len() > limits::BANDS { Err(too_many_bands()) } else { Ok(true) }
    }
}

/// A number, which may have a decimal comma.
fn figure(word: &str) -> Result<f64, String> {
    let number =
        word.trim().replace(',', ".").replace('−', "-").parse::<f64>().ok().filter(|it| it.is_finite());
    number.ok_or_else(|| format!("`{}` is not a number", word.trim().chars().take(40).collect::<String>()))
}

/// What follows `Filter 1:`, in lower case. `None` for one that is switched off.
fn filter(text: &str) -> Result<Option<Band>, String> {
    let text = text.replace("khz", "e3 ").replace(" e3 ", "e3 ").replace("hz", " ").replace("db", " ");
    let mut words = text.split_whitespace().filter(|&word| word != "oct");
    let curve = match (words.next(), words.next().unwrap_or_default()) {
        (Some("off"), _) | (Some("on"), "none") => return Ok(None),
        (Some("on"), "pk" | "peq") => Curve::Peak,
        (Some("on"), "ls" | "lsc" | "lsq") => Curve::LowShelf,
        (Some("on"), "hs" | "hsc" | "hsq") => Curve::HighShelf,
        (Some("on"), "lp" | "lpq") => Curve::LowPass,
        (Some("on"), "hp" | "hpq") => Curve::HighPass,
        _ => return Err("expected ON or OFF, and then one of PK, LSC, HSC, LP and HP".into()),
    };
    let mut hz = None;
    let mut db = if matches!(curve, Curve::LowPass | Curve::HighPass) { Some(0.0) } else { None };
    let mut q = if curve != Curve::Peak { Some(FRAC_1_SQRT_2) } else { None };
    while let Some(name) = words.next() {
        match (name, words.next().unwrap_or_default()) {
            ("fc", value) if value.split_once(',').is_some_and(|(_, rest)| rest.len() == 3) => {
                return Err(format!("the comma in `{value}` is ambiguous; leave it out, or write a point"));
            }
            ("fc", value) => hz = Some(figure(value)?),
            ("gain", value) => db = Some(figure(value)?),
            ("q", value) => q = Some(figure(value)?),
            ("bw", octaves) => q = Some(0.5 / (std::f64::consts::LN_2 / 2.0 * figure(octaves)?).sinh()),
            _ => return Err("after its type, a filter takes Fc, Gain, and Q or BW Oct".into()),
        }
    }
    let [hz, db, q] =
        [(hz, "Fc"), (db, "Gain"), (q, "Q")].map(|(it, name)| it.ok_or(format!("the filter has no {name}")));
    Ok(Some(Band { curve, hz: hz?, db: db?, q: q? }))
}

/// What `--eq` takes.
#[derive(Clone, Debug)]
pub enum EqSource {
    Given(Arc<Equaliser>),
    File(PathBuf),
}

impl EqSource {
    /// A word that starts with a number and has a colon is BANDS.
    pub fn parse(word: PathBuf) -> Result<Self, String> {
        let text = word.to_string_lossy().trim().to_lowercase();
        let is_bands = text.starts_with(|first: char| first.is_ascii_digit())
            && text.contains(':')
            && !text.contains('/');
        let bands = match &*text {
            "off" => Vec::new(),
            "" => return Err("expected BANDS such as 100Hz:+3dB,2kHz:-2dB:q1.4, a FILE, or `off`".into()),
            _ if !is_bands => return Ok(Self::File(word)),
            _ => text
                .split(',')
                .filter(|band| !band.trim().is_empty())
                .map(typed_band)
                .collect::<Result<_, _>>()?,
        };
        match bands.len() {
            ..=limits::BANDS => Ok(Self::Given(Arc::new(Equaliser { preamp: 0.0, bands }))),
            _ => Err(too_many_bands()),
        }
    }

    /// Reads a file, from `folder` if its path is relative, and holds the bands against the output's rate.
    pub fn resolve(&mut self, folder: Option<&Path>, rate: u32) -> Outcome {
        match (&*self, folder) {
            (Self::Given(equaliser), _) => return equaliser.design(rate).map(drop),
            (Self::File(path), None) if path.is_relative() => {
                return Err(Failure::usage("a relative path needs --cwd").about(path.display()));
            }
            (Self::File(path), _) => {
                *self =
                    Self::Given(Arc::new(Equaliser::read(&folder.unwrap_or("".as_ref()).join(path), rate)?))
            }
        }
        Ok(())
    }
}

fn typed_band(text: &str) -> Result<Band, String> {
    let malformed = || format!("`{}` is not a band such as 100Hz:+3dB or 2kHz:-2dB:q1.4", text.trim());
    let (hz, db, q) = match text.split(':').map(str::trim).collect::<Vec<_>>()[..] {
        [hz, db] => (hz, db, "1"),
        [hz, db, q] => (hz, db, q.trim_start_matches('q')),
        _ => return Err(malformed()),
    };
    let hz = hz.trim_end_matches("hz").replace('k', "e3");
    let [hz, db, q] = [&hz, db.trim_end_matches("db"), q].map(|word| figure(word).map_err(|_| malformed()));
    Band { curve: Curve::Peak, hz: hz?, db: db?, q: q? }.checked()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::seeded(400))]

        #[test]
        fn a_mutated_line_gives_a_stable_filter_or_a_refusal(edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 0..3)) {
            let mut bytes = b"Filter 12: ON LSC Fc 105 Hz Gain -5.5 dB Q 0.70".to_vec();
            edits.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte % 128);
            let mut equaliser = Equaliser::default();
            let taken = equaliser.take_line(&String::from_utf8_lossy(&bytes), 48_000);
            prop_assert!(!edits.is_empty() || taken == Ok(true));
            for section in equaliser.design(48_000).unwrap().1 {
                prop_assert!(section.a2.abs() < 1.0 && section.a1.abs() < 1.0 + section.a2);
            }
        }
    }
}
