//! The format that a file's name chooses.

use std::path::Path;
use std::str::FromStr;

use crate::base::{Failure, Outcome};
use crate::source::lowercase_extension;

/// Other programs would expect these formats, so a WAV file is not written under their names.
const NOT_WRITTEN: &str = "3gp aac ac3 adts aif aifc aiff alac amr ape asf au avi caf dff dsf dts eac3 m4r m4v mka \
    mkv mov mp1 mp2 mp4 mpa mpc oma ogv pcm ra raw snd spx tak ts tta voc w64 weba webm wma wv";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileFormat {
    Wav,
    Flac,
    Opus,
    Vorbis,
    Mp3,
    Mp4,
}

impl FileFormat {
    pub fn of(name: &Path) -> Self {
        match &*lowercase_extension(name) {
            "flac" => Self::Flac,
            "opus" => Self::Opus,
            "ogg" | "oga" => Self::Vorbis,
            "mp3" => Self::Mp3,
            "m4a" | "m4b" => Self::Mp4,
            _ => Self::Wav,
        }
    }

    /// Refuses a name that promises a format which is not written.
    pub fn check_name(name: &Path) -> Outcome {
        let extension = lowercase_extension(name);
        if NOT_WRITTEN.split(' ').any(|other| other == extension) {
            let advice = "choose .wav, .flac, .opus, .ogg, .mp3, .m4a or .m4b";
            return Err(
                Failure::usage(format!("segue writes no .{extension}; {advice}")).about(name.display())
            );
        }
        Ok(())
    }

    pub fn is_lossy(self) -> bool {
        !matches!(self, Self::Wav | Self::Flac)
    }
}

/// In bits a second.
#[derive(Clone, Copy, Debug)]
pub struct Bitrate(u32);

impl Bitrate {
    pub fn bits(self) -> u32 {
        self.0
    }
}

impl FromStr for Bitrate {
    type Err = &'static str;

    /// A small number can only mean kilobits.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.to_ascii_lowercase();
        let number = text.trim_end_matches("bps").trim_end_matches('k').parse::<u32>().ok();
        let bits =
            number.map(|it| if text.contains('k') || it < 1000 { it.saturating_mul(1000) } else { it });
        bits.filter(|bits| (6000..=512_000).contains(bits))
            .map(Self)
            .ok_or("expected a bit rate from 6k to 512k")
    }
}
