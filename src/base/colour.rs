//! Colours as users name them, and as terminals can show them.

use std::str::FromStr;

const NAMES: [&str; 8] = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];
const EXPECTED: &str = "expected \"#rrggbb\", or black, red, green, yellow, blue, magenta, cyan or white, \
    perhaps after bright-";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Colour {
    /// One of the terminal's 256. The first 16 follow its theme.
    Indexed(u8),
    Rgb([u8; 3]),
}

impl Colour {
    /// The nearest colour that this process's terminal can show.
    pub fn for_terminal(self) -> Self {
        match self {
            Self::Rgb(rgb) if !is_true_colour(&std::env::var("COLORTERM").unwrap_or_default()) => {
                Self::Indexed(nearest_indexed(rgb))
            }
            _ => self,
        }
    }
}

impl FromStr for Colour {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some(digits) = text.strip_prefix('#')
            && digits.len() == 6
            && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
        {
            let [_, red, green, blue] = u32::from_str_radix(digits, 16).map_err(|_| EXPECTED)?.to_be_bytes();
            return Ok(Self::Rgb([red, green, blue]));
        }
        let name = text.to_ascii_lowercase().replace([' ', '-', '_'], "");
        let (name, first_index) = match name.as_str() {
            "grey" | "gray" => ("black", 8),
            name => name.strip_prefix("bright").map_or((name, 0), |rest| (rest, 8)),
        };
        let position = NAMES.iter().position(|known| *known == name).ok_or(EXPECTED)?;
        Ok(Self::Indexed(first_index + position as u8))
    }
}

/// Whether this value of `COLORTERM` promises every colour.
pub fn is_true_colour(colorterm: &str) -> bool {
    matches!(colorterm, "truecolor" | "24bit")
}

/// The nearest of the 256 colours, which hold a cube of six steps a side and then 24 greys.
pub fn nearest_indexed(rgb: [u8; 3]) -> u8 {
    let steps = rgb.map(|level| if level < 48 { 0 } else { (level.max(75) - 35) / 40 });
    let cube = steps.map(|step| if step == 0 { 0 } else { 55 + 40 * step });
    let mean = rgb.map(u32::from).iter().sum::<u32>() / 3;
    let grey = mean.saturating_sub(3).min(239) as u8 / 10;
    let distance =
        |other: [u8; 3]| (0..3).map(|part| u32::from(rgb[part].abs_diff(other[part])).pow(2)).sum::<u32>();
    if distance([8 + 10 * grey; 3]) < distance(cube) {
        232 + grey
    } else {
        16 + 36 * steps[0] + 6 * steps[1] + steps[2]
    }
}
