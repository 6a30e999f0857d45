//! A track's cover, made ready for the terminal.

mod graphics;
mod picture;

pub use graphics::Graphics;

use std::path::PathBuf;
use std::sync::Arc;

use ratatui_core::layout::Size;
use ratatui_core::style::Color;

use crate::base::Outcome;
use crate::source::Location;
use crate::track::{Listing, cover};
use picture::{Picture, Rgb};

/// What one character cell can show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    pub graphics: Graphics,
    pub pixels: Size,
}

impl Default for Cell {
    fn default() -> Self {
        Self { graphics: Graphics::Blocks { true_colour: true }, pixels: Size::new(10, 20) }
    }
}

/// The room for a cover.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    pub size: Size,
    pub cell: Cell,
}

#[derive(Debug, PartialEq)]
pub struct Cover {
    /// In cells.
    pub size: Size,
    pub form: Form,
}

#[derive(Debug, PartialEq)]
pub enum Form {
    /// Two rows of pixels for each row of cells.
    Blocks(Vec<Color>),
    /// What makes the terminal draw it at the cursor.
    Escapes(String),
}

/// Where a cover comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Track(PathBuf),
    /// The URL that a feed or a web page names.
    Picture(Location),
}

impl Subject {
    pub fn of(track: &Listing) -> Self {
        match track.cover.as_deref() {
            Some(url) => Self::Picture(Location::Url(url.into())),
            None => Self::Track(track.path.as_str().into()),
        }
    }
}

/// Remembers the last cover, as an album's tracks share one.
#[derive(Default)]
pub struct Painter {
    fetched: Option<(Location, Vec<u8>)>,
    /// By the checksum of its bytes.
    decoded: Option<(u32, Picture)>,
    painted: Option<(Frame, Arc<Cover>)>,
}

impl Painter {
    /// The picture's name and its bytes.
    fn read(&mut self, subject: &Subject) -> Outcome<Option<(String, Vec<u8>)>> {
        let url = match subject {
            Subject::Track(track) => {
                let found = cover::find(track)?.map(|found| found.read(track)).transpose()?;
                return Ok(found.map(|(file, bytes)| (file.display().to_string(), bytes)));
            }
            Subject::Picture(url) => url,
        };
        let bytes = match self.fetched.take() {
            Some((known, bytes)) if known == *url => bytes,
            _ => cover::fetch(url)?,
        };
        self.fetched = Some((url.clone(), bytes.clone()));
        Ok(Some((url.to_string(), bytes)))
    }

    pub fn paint(&mut self, subject: &Subject, frame: Frame) -> Outcome<Option<Arc<Cover>>> {
        let Some((name, bytes)) = self.read(subject)? else { return Ok(None) };
        let checksum = crc32fast::hash(&bytes);
        let picture = match self.decoded.take().filter(|(known, _)| *known == checksum) {
            Some((_, picture)) => picture,
            None => {
                self.painted = None;
                match Picture::decode(&bytes).map_err(|failure| failure.about(name))? {
                    Some(picture) => picture,
                    None => return Ok(None),
                }
            }
        };
        let picture = &self.decoded.insert((checksum, picture)).1;
        self.painted.take_if(|(known, _)| *known != frame);
        Ok(Some(self.painted.get_or_insert_with(|| (frame, Arc::new(fit(picture, frame)))).1.clone()))
    }
}

/// As large as it fits, in its own proportions.
fn fit(picture: &Picture, Frame { size, cell }: Frame) -> Cover {
    let [wide, high] = [cell.pixels.width, cell.pixels.height].map(f64::from);
    let [columns, rows] = [picture.width as f64 / wide, picture.height as f64 / high];
    let scale = (f64::from(size.width) / columns).min(f64::from(size.height) / rows);
    let [width, height] = [columns, rows].map(|cells| ((cells * scale).round() as u16).max(1));
    let in_pixels = |across: u16, down: u16| {
        picture.scaled(usize::from(width) * usize::from(across), usize::from(height) * usize::from(down))
    };
    let size = Size { width, height };
    let form = match cell.graphics {
        Graphics::Blocks { true_colour } => {
            Form::Blocks(in_pixels(1, 2).pixels.into_iter().map(|pixel| colour(pixel, true_colour)).collect())
        }
        graphics => Form::Escapes(graphics.escapes(&in_pixels(cell.pixels.width, cell.pixels.height), size)),
    };
    Cover { size, form }
}

/// Of the 256 colours, the nearer of the cube's and the greys'.
fn colour(pixel @ [red, green, blue]: Rgb, true_colour: bool) -> Color {
    if true_colour {
        return Color::Rgb(red, green, blue);
    }
    let steps = pixel.map(|level| if level < 48 { 0 } else { (level.max(75) - 35) / 40 });
    let cube = steps.map(|step| if step == 0 { 0 } else { 55 + 40 * step });
    let grey = (pixel.map(u32::from).iter().sum::<u32>() / 3).saturating_sub(3).min(239) as u8 / 10;
    let miss =
        |other: Rgb| (0..3).map(|part| u32::from(pixel[part].abs_diff(other[part])).pow(2)).sum::<u32>();
    Color::Indexed(match miss([8 + 10 * grey; 3]) < miss(cube) {
        true => 232 + grey,
        false => 16 + 36 * steps[0] + 6 * steps[1] + steps[2],
    })
}
