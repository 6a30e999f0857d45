//! The code page of text that is not Unicode.

use std::str::FromStr;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use serde::{Deserialize, Serialize};

use crate::base::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&str")]
pub struct Encoding(pub &'static encoding_rs::Encoding);

impl Encoding {
    /// Text in the encoding that was asked for, or else in UTF-8.
    pub fn text(asked: Option<Self>, bytes: &[u8]) -> std::borrow::Cow<'_, str> {
        asked.map_or(encoding_rs::UTF_8, |label| label.0).decode(bytes).0
    }

    /// As `text`, with the fault if some of the bytes are no text in that encoding.
    pub fn checked_text(asked: Option<Self>, bytes: &[u8]) -> (std::borrow::Cow<'_, str>, Option<Failure>) {
        let (text, used, malformed) = asked.map_or(encoding_rs::UTF_8, |label| label.0).decode(bytes);
        if !malformed && !text.contains('\0') {
            return (text, None);
        }
        let example = if text.contains('\0') { "utf-16le" } else { "windows-1252" };
        let fault = format!("it is not {} text; name its encoding, as in --encoding {example}", used.name());
        (text, Some(Failure::new(fault)))
    }

    /// A station's text, in the encoding that was asked for, or else in the likeliest.
    pub(super) fn station_text(asked: Option<Self>, bytes: &[u8]) -> std::borrow::Cow<'_, str> {
        let guess = || {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Allow);
            detector.feed(bytes, true);
            detector.guess(None, Utf8Detection::Allow)
        };
        asked.map_or_else(guess, |label| label.0).decode(bytes).0
    }
}

impl FromStr for Encoding {
    type Err = &'static str;

    fn from_str(label: &str) -> Result<Self, Self::Err> {
        let known = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        known.map(Self).ok_or("expected a label such as utf-8, windows-1252 or shift_jis")
    }
}

impl TryFrom<String> for Encoding {
    type Error = &'static str;

    fn try_from(label: String) -> Result<Self, Self::Error> {
        label.parse()
    }
}

impl From<Encoding> for &str {
    fn from(encoding: Encoding) -> Self {
        encoding.0.name()
    }
}
