//! PNG, JPEG and WebP into pixels, and pixels to another size.

use std::io::Cursor;

use image_webp::WebPDecoder;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::base::{Failure, Outcome, limits};
use crate::decode::guarded;
use crate::track::cover::media_type;

/// No terminal shows a cover larger, so a larger one is kept at this size.
const MAX_SIDE: usize = 1200;

pub type Rgb = [u8; 3];

pub struct Picture {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<Rgb>,
}

fn damaged(error: impl std::fmt::Display) -> Failure {
    Failure::new(format!("the cover cannot be shown: {}", error.to_string().trim()))
}

impl Picture {
    /// `None` for a picture of another format.
    pub fn decode(bytes: &[u8]) -> Outcome<Option<Self>> {
        let (width, height, samples) = match media_type(bytes) {
            Some("image/png") => guarded(|| png(bytes))?,
            Some("image/jpeg") => guarded(|| jpeg(bytes))?,
            Some("image/webp") => guarded(|| webp(bytes))?,
            _ => return Ok(None),
        };
        let channels = samples.len().checked_div(width * height).filter(|&count| count > 0);
        let channels = channels.ok_or(damaged("it is empty"))?;
        // What is transparent goes over grey, as the terminal's background is not known.
        let over_grey =
            |level: u8, alpha: u8| (128 + (i32::from(level) - 128) * i32::from(alpha) / 255) as u8;
        let pixel = |at: usize| match samples[at * channels..][..channels] {
            [grey] => [grey; 3],
            [grey, alpha] => [over_grey(grey, alpha); 3],
            [red, green, blue, alpha] => [red, green, blue].map(|level| over_grey(level, alpha)),
            ref rgb => [rgb[0], rgb[1], rgb[2]],
        };
        let shrunk = |side: usize| (side * MAX_SIDE / width.max(height)).clamp(1, side);
        Ok(Some(resample([width, height], pixel, [shrunk(width), shrunk(height)])))
    }

    pub fn scaled(&self, width: usize, height: usize) -> Self {
        resample([self.width, self.height], |at| self.pixels[at], [width, height])
    }
}

/// Each new pixel is the mean of those that it covers.
fn resample(from: [usize; 2], pixel: impl Fn(usize) -> Rgb, [width, height]: [usize; 2]) -> Picture {
    let span =
        |at: usize, old: usize, new: usize| at * old / new..((at + 1) * old / new).max(at * old / new + 1);
    let mut pixels = Vec::with_capacity(width * height);
    for y in 0..height {
        let rows = span(y, from[1], height);
        for x in 0..width {
            let columns = span(x, from[0], width);
            let mut sum = [0; 3];
            for row in rows.clone() {
                for column in columns.clone() {
                    let old = pixel(row * from[0] + column);
                    sum = [0, 1, 2].map(|part| sum[part] + usize::from(old[part]));
                }
            }
            pixels.push(sum.map(|total| (total / (rows.len() * columns.len())) as u8));
        }
    }
    Picture { width, height, pixels }
}

fn png(bytes: &[u8]) -> Outcome<(usize, usize, Vec<u8>)> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
    limits::check_picture(width.into(), height.into())?;
    let mut reader = decoder.read_info().map_err(damaged)?;
    let mut samples = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut samples).map_err(damaged)?;
    samples.truncate(frame.buffer_size());
    Ok((frame.width as usize, frame.height as usize, samples))
}

/// Of an animation it gives the first frame.
fn webp(bytes: &[u8]) -> Outcome<(usize, usize, Vec<u8>)> {
    let mut decoder = WebPDecoder::new(Cursor::new(bytes)).map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    limits::check_picture(width.into(), height.into())?;
    let mut samples = vec![0; decoder.output_buffer_size().unwrap_or(0)];
    decoder.read_image(&mut samples).map_err(damaged)?;
    Ok((width as usize, height as usize, samples))
}

fn jpeg(bytes: &[u8]) -> Outcome<(usize, usize, Vec<u8>)> {
    let any_size = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder =
        JpegDecoder::new_with_options(Cursor::new(bytes), any_size.jpeg_set_out_colorspace(ColorSpace::RGB));
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    limits::check_picture(width as u64, height as u64)?;
    Ok((width, height, decoder.decode().map_err(damaged)?))
}
