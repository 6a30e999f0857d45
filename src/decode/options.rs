//! How a source is to be read. The doc comments are the help texts of the flags.

use std::fmt::{self, Display};
use std::str::FromStr;

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use crate::base::limits;
use crate::source::Encoding;

#[derive(Clone, Copy, Debug, Default, PartialEq, Args, Serialize, Deserialize)]
#[command(next_help_heading = "Reading")]
pub struct ReadOptions {
    /// Read headerless PCM, as in s16le:44100:2 (u8, s16le, s16be, u16le, s24le, s32le, f32le, f64le)
    #[arg(long, value_name = "FORMAT:RATE:CHANNELS", hide_short_help = true)]
    pub raw: Option<RawFormat>,
    /// The code page of playlists, radio titles and tags that are not Unicode, such as windows-1252
    #[arg(long, value_name = "LABEL", hide_short_help = true)]
    pub encoding: Option<Encoding>,
    /// The Vorbis decoder [default: symphonia]
    #[arg(long, value_name = "DECODER", ignore_case = true, hide_short_help = true)]
    pub vorbis: Option<Vorbis>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Vorbis {
    Symphonia,
    Lewton,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SampleEncoding {
    U8,
    S16le,
    S16be,
    U16le,
    S24le,
    S32le,
    F32le,
    F64le,
}

impl Display for SampleEncoding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RawFormat {
    pub encoding: SampleEncoding,
    pub rate: u32,
    pub channels: usize,
}

impl Display for RawFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.encoding, self.rate, self.channels)
    }
}

impl FromStr for RawFormat {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let [encoding, rate, channels] = text.split(':').collect::<Vec<_>>()[..] else {
            return Err("expected FORMAT:RATE:CHANNELS, as in s16le:44100:2".into());
        };
        let Ok(encoding) = SampleEncoding::from_str(encoding, true) else {
            return Err("the format is one of u8, s16le, s16be, u16le, s24le, s32le, f32le and f64le".into());
        };
        let rate = match rate.parse() {
            Ok(rate) if limits::RATES.contains(&rate) => rate,
            _ => {
                return Err(format!(
                    "the rate runs from {} to {}",
                    limits::RATES.start(),
                    limits::RATES.end()
                ));
            }
        };
        let channels = match channels.parse() {
            Ok(count @ 1..=limits::CHANNELS) => count,
            _ => return Err(format!("there are from 1 to {} channels", limits::CHANNELS)),
        };
        Ok(Self { encoding, rate, channels })
    }
}
