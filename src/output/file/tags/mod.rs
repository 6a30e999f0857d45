//! Gives a complete file its tags, cover and chapters.
//!
//! ffmpeg could do some of that, but it takes one value for a tag, drops the names that MP4 has no
//! code for, and cannot be counted on to keep the exact length of an MP3 that it copies.

mod id3;
mod mp4;
mod ogg;
mod vorbis;

pub(super) use vorbis::comments;

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};

use super::{FileFormat, Metadata, ffmpeg};
use crate::base::Outcome;
use crate::base::files::Replacement;
use crate::track::cover;

/// The picture type that ID3 and FLAC give a front cover.
const FRONT_COVER: u8 = 3;

/// Returns the file that is to take the place of the untagged one.
pub(super) fn add(
    plain: Replacement,
    format: FileFormat,
    metadata: &Metadata,
    rate: u32,
) -> Outcome<Replacement> {
    if metadata.is_empty() {
        return Ok(plain);
    }
    match format {
        FileFormat::Wav => Ok(plain),
        FileFormat::Flac => rewrite(&plain, |from, to| vorbis::copy_flac(from, to, metadata)),
        FileFormat::Opus | FileFormat::Vorbis => rewrite(&plain, |from, to| ogg::copy(from, to, metadata)),
        FileFormat::Mp3 => rewrite(&plain, |from, to| {
            to.write_all(&id3::tag(metadata))?;
            io::copy(from, to).map(drop)
        }),
        FileFormat::Mp4 => {
            let mut file = plain;
            if !metadata.chapters.is_empty() {
                let with_chapters = Replacement::of(file.target())?;
                ffmpeg::copy_with_chapters(
                    file.file.path(),
                    with_chapters.file.path(),
                    &metadata.chapters,
                    rate,
                )?;
                file = with_chapters;
            }
            mp4::set_tags(file.file.as_file(), metadata)?;
            Ok(file)
        }
    }
}

fn rewrite(
    plain: &Replacement,
    copy: impl FnOnce(&mut BufReader<File>, &mut BufWriter<File>) -> io::Result<()>,
) -> Outcome<Replacement> {
    let tagged = Replacement::of(plain.target())?;
    let mut writer = BufWriter::new(tagged.file.as_file().try_clone()?);
    copy(&mut BufReader::new(File::open(plain.file.path())?), &mut writer)?;
    writer.flush()?;
    Ok(tagged)
}

/// The cover's media type, and its bytes.
fn cover_of(metadata: &Metadata) -> Option<(&'static str, &[u8])> {
    let picture = metadata.cover.as_deref()?;
    Some((cover::media_type(picture)?, picture))
}

fn unexpected_layout() -> io::Error {
    io::Error::other("the encoder wrote a file that cannot be tagged")
}
