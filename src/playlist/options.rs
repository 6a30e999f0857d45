//! An entry's options in a saved playlist: a comment that other players pass over, such as
//! `#EXTSEGUE:version=1 gain=-6dB loop=2`. The names and the values are those of the flags.

use std::fmt::Display;
use std::str::FromStr;

use clap::ValueEnum;

use crate::decode::Vorbis;
use crate::track::Options;

pub(super) const DIRECTIVE: &str = "#EXTSEGUE:";
const VERSION: &str = "1";

/// Each as `NAME=VALUE`.
pub fn saved_options(Options { track, reading, .. }: &Options) -> impl Iterator<Item = String> + use<> {
    fn field(name: &str, value: Option<impl Display>) -> Option<String> {
        value.map(|value| format!("{name}={value}"))
    }
    let fields = [
        field("gain", track.gain),
        field("fade-in", track.fade_in),
        field("fade-out", track.fade_out),
        field("loop", track.plays),
        field("raw", reading.raw),
        field("encoding", reading.encoding.map(<&str>::from)),
        field("vorbis", reading.vorbis.and_then(|it| Some(it.to_possible_value()?.get_name().to_owned()))),
    ];
    fields.into_iter().flatten()
}

/// What follows the directive, unless there is nothing to say.
pub(super) fn write(options: &Options) -> Option<String> {
    let fields = Vec::from_iter(saved_options(options));
    (!fields.is_empty()).then(|| format!("version={VERSION} {}", fields.join(" ")))
}

pub(super) fn read(text: &str) -> Result<Options, String> {
    fn set<T: FromStr<Err: Display>>(slot: &mut Option<T>, value: &str) -> Result<(), String> {
        value.parse().map(|value| *slot = Some(value)).map_err(|why: T::Err| why.to_string())
    }
    let Options { mut track, mut reading, standby } = Options::default();
    for field in text.split_whitespace() {
        let (name, value) = field.split_once('=').unwrap_or((field, ""));
        let outcome = match name.to_ascii_lowercase().as_str() {
            "version" if value == VERSION => Ok(()),
            "version" => Err(format!("this segue reads version {VERSION}")),
            "gain" => set(&mut track.gain, value),
            "fade-in" => set(&mut track.fade_in, value),
            "fade-out" => set(&mut track.fade_out, value),
            "loop" => set(&mut track.plays, value),
            "raw" => set(&mut reading.raw, value),
            "encoding" => set(&mut reading.encoding, value),
            "vorbis" => Vorbis::from_str(value, true).map(|decoder| reading.vorbis = Some(decoder)),
            _ => Err("no such option".into()),
        };
        outcome.map_err(|why| format!("`{field}`: {why}; the entry plays without its options"))?;
    }
    Ok(Options { track, reading, standby })
}
