//! A track's cover, made ready for the terminal.

mod graphics;
mod picture;

pub use graphics::Graphics;

use std::path::PathBuf;
use std::sync::Arc;

use ratatui_core::layout::Size;
use ratatui_core::style::Color;

use crate::base::Outcome;
use crate::base::colour::nearest_indexed;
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
pub struct CoverBox {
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
pub enum CoverSubject {
    Track(PathBuf),
    /// The URL that a feed or a web page names.
    Picture(Location),
}

impl CoverSubject {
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
    /// The last picture from the network. It has no bytes if it could not be fetched.
    fetched: Option<(Location, Option<Vec<u8>>)>,
    /// The last picture, with the checksum of its bytes.
    decoded: Option<(u32, Picture)>,
    painted: Option<(CoverBox, Arc<Cover>)>,
}

impl Painter {
    /// Whether painting it means a wait for the network.
    pub fn has_to_fetch(&self, subject: &CoverSubject) -> bool {
        matches!(subject, CoverSubject::Picture(url) if self.fetched.as_ref().is_none_or(|(known, _)| known != url))
    }

    /// The picture's name and its bytes. A URL that fails is reported once, and not asked again.
    fn read(&mut self, subject: &CoverSubject) -> Outcome<Option<(String, Vec<u8>)>> {
        match subject {
            CoverSubject::Track(track) => {
                let Some(found) = cover::find(track)? else { return Ok(None) };
                let (file, bytes) = found.read(track)?;
                Ok(Some((file.display().to_string(), bytes)))
            }
            CoverSubject::Picture(url) => {
                if self.has_to_fetch(subject) {
                    let (_, bytes) = self.fetched.insert((url.clone(), None));
                    *bytes = Some(cover::fetch(url)?);
                }
                let bytes = self.fetched.as_ref().and_then(|(_, bytes)| bytes.clone());
                Ok(bytes.map(|bytes| (url.to_string(), bytes)))
            }
        }
    }

    pub fn paint(&mut self, subject: &CoverSubject, frame: CoverBox) -> Outcome<Option<Arc<Cover>>> {
        let Some((name, bytes)) = self.read(subject)? else { return Ok(None) };
        let checksum = crc32fast::hash(&bytes);
        if self.decoded.as_ref().is_none_or(|(known, _)| *known != checksum) {
            self.painted = None;
            self.decoded = None;
            let picture = Picture::decode(&bytes).map_err(|failure| failure.about(name))?;
            self.decoded = picture.map(|picture| (checksum, picture));
        }
        let Some((_, picture)) = &self.decoded else { return Ok(None) };
        if self.painted.as_ref().is_none_or(|(known, _)| *known != frame) {
            self.painted = Some((frame, Arc::new(fit(picture, frame))));
        }
        Ok(self.painted.as_ref().map(|(_, cover)| cover.clone()))
    }
}

/// Makes the picture as large as the frame allows, in its own proportions.
fn fit(picture: &Picture, CoverBox { size, cell }: CoverBox) -> Cover {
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

/// With only 256 colours, it takes the nearest of their colour cube or of their greys.
fn colour(pixel @ [red, green, blue]: Rgb, true_colour: bool) -> Color {
    if true_colour {
        return Color::Rgb(red, green, blue);
    }
    Color::Indexed(nearest_indexed(pixel))
}
