//! The ways in which terminals show pictures.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ratatui_core::layout::Size;

use super::picture::{Picture, Rgb};
use crate::base::colour::is_true_colour;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Graphics {
    Blocks { true_colour: bool },
    Kitty,
    Iterm,
    Sixel,
}

impl Graphics {
    /// Clearing the screen leaves kitty's pictures in its memory.
    pub const ERASE_KITTY: &str = "\x1b_Ga=d,d=I,i=7365,q=2\x1b\\";

    /// Chooses by the environment's variables. Only the terminal itself can say whether it has sixels.
    pub fn of(variable: impl Fn(&str) -> String, has_sixels: impl FnOnce() -> bool) -> Self {
        let kind = variable("TERM");
        let program = variable("TERM_PROGRAM") + &variable("LC_TERMINAL");
        // A multiplexer inherits the variables of a terminal whose pictures it does not pass on.
        // Zellij claims sixels whether or not that terminal has them.
        let is_direct = variable("TMUX").is_empty()
            && variable("ZELLIJ").is_empty()
            && !kind.starts_with("screen")
            && !kind.starts_with("tmux");
        if is_direct && (kind.contains("kitty") || kind.contains("ghostty")) {
            Self::Kitty
        } else if is_direct && (program.contains("iTerm") || program.contains("WezTerm")) {
            Self::Iterm
        } else if is_direct && has_sixels() {
            Self::Sixel
        } else {
            Self::Blocks { true_colour: is_true_colour(&variable("COLORTERM")) }
        }
    }

    pub(super) fn escapes(self, picture: &Picture, Size { width, height }: Size) -> String {
        match self {
            Self::Blocks { .. } => String::new(),
            Self::Sixel => sixels(picture),
            Self::Iterm => {
                let shape = format!("width={width};height={height};preserveAspectRatio=0");
                format!("\x1b]1337;File=inline=1;{shape}:{}\x07", STANDARD.encode(as_png(picture)))
            }
            Self::Kitty => {
                let png = as_png(picture);
                let mut escapes = String::new();
                let mut keys = format!("a=T,f=100,i=7365,C=1,c={width},r={height},");
                // The protocol allows 4096 letters of base 64 at a time.
                let mut chunks = png.chunks(3072).peekable();
                while let Some(chunk) = chunks.next() {
                    // Only the first chunk has the keys.
                    let keys = std::mem::take(&mut keys);
                    let more = u8::from(chunks.peek().is_some());
                    let _ = write!(escapes, "\x1b_G{keys}q=2,m={more};{}\x1b\\", STANDARD.encode(chunk));
                }
                escapes
            }
        }
    }
}

fn as_png(picture: &Picture) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, picture.width as u32, picture.height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    let _ =
        encoder.write_header().and_then(|mut writer| writer.write_image_data(picture.pixels.as_flattened()));
    bytes
}

/// The places of the pixels, in up to 256 groups of like colour. Each round halves every group along
/// the part of its colours that varies most.
fn by_colour(pixels: &[Rgb]) -> Vec<Vec<usize>> {
    let halves = |group: Vec<usize>| {
        let levels = |part: usize| group.iter().map(move |&at| pixels[at][part]);
        let spread = |&part: &usize| levels(part).max().unwrap_or(0) - levels(part).min().unwrap_or(0);
        let part = (0..3).max_by_key(spread).unwrap_or(0);
        let middle = mean(pixels, &group, part);
        <[Vec<_>; 2]>::from(group.iter().partition(|&&at| usize::from(pixels[at][part]) <= middle))
    };
    let mut groups = vec![Vec::from_iter(0..pixels.len())];
    for _ in 0..8 {
        groups = groups.into_iter().flat_map(halves).filter(|group| !group.is_empty()).collect();
    }
    groups
}

fn mean(pixels: &[Rgb], group: &[usize], part: usize) -> usize {
    group.iter().map(|&at| usize::from(pixels[at][part])).sum::<usize>() / group.len().max(1)
}

fn sixels(Picture { width, height, pixels }: &Picture) -> String {
    // A last band that is not full would reach into the row below.
    let height = height / 6 * 6;
    let width = *width;
    let mut out = format!("\x1bP0;1q\"1;1;{width};{height}");
    let mut colours = vec![0; width * height];
    for (number, group) in by_colour(&pixels[..width * height]).iter().enumerate() {
        let [red, green, blue] = [0, 1, 2].map(|part| (mean(pixels, group, part) * 100 + 127) / 255);
        let _ = write!(out, "#{number};2;{red};{green};{blue}");
        for &at in group {
            colours[at] = number;
        }
    }
    for band in colours.chunks(6 * width) {
        let mut layers = vec![Vec::new(); 256];
        for (at, &colour) in band.iter().enumerate() {
            let layer = &mut layers[colour];
            layer.resize(width, 0_u8);
            layer[at % width] |= 1 << (at / width);
        }
        for (number, layer) in layers.iter().enumerate().filter(|(_, layer)| !layer.is_empty()) {
            let _ = write!(out, "#{number}");
            for run in layer.chunk_by(u8::eq) {
                let letter = char::from(b'?' + run[0]);
                match run.len() {
                    count @ ..4 => out.extend(std::iter::repeat_n(letter, count)),
                    count => _ = write!(out, "!{count}{letter}"),
                }
            }
            out.push('$');
        }
        out.push('-');
    }
    out.pop();
    out + "\x1b\\"
}
