//! Vorbis comments, as FLAC, Vorbis and Opus have them, and FLAC's blocks.

use std::io::{self, Read, Write};

use super::{FRONT_COVER, cover_of};
use crate::base::text;
use crate::output::Metadata;
use crate::output::encoders::ogg::comment_block;

const LAST_BLOCK: u8 = 0x80;
const COMMENT_BLOCK: u8 = 4;
const PICTURE_BLOCK: u8 = 6;
const MAX_BLOCK_BYTES: usize = (1 << 24) - 1;

/// The tags and the chapters, each as `NAME=value`.
pub fn comments(metadata: &Metadata) -> Vec<String> {
    let mut comments =
        Vec::from_iter(metadata.tags.iter().map(|tag| format!("{}={}", tag.name.spelt(), tag.text)));
    for (number, chapter) in (1..).zip(&metadata.chapters) {
        let seconds = chapter.start.as_secs();
        let time = format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
        comments.push(format!("CHAPTER{number:03}={time}.{:03}", chapter.start.subsec_millis()));
        if let Some(title) = &chapter.title {
            comments.push(format!("CHAPTER{number:03}NAME={title}"));
        }
    }
    comments
}

pub(super) fn picture_block(metadata: &Metadata) -> Option<Vec<u8>> {
    let (media_type, picture) = cover_of(metadata)?;
    let counted = |bytes: &[u8]| [&(bytes.len() as u32).to_be_bytes(), bytes].concat();
    let mut block = u32::from(FRONT_COVER).to_be_bytes().to_vec();
    block.extend(counted(media_type.as_bytes()));
    // It has no description, and leaves its size and its colours unstated.
    block.extend([0; 20]);
    block.extend(counted(picture));
    Some(block)
}

/// Copies a FLAC file that has no tags, and adds them after its first block.
pub(super) fn copy_flac(from: &mut impl Read, to: &mut impl Write, metadata: &Metadata) -> io::Result<()> {
    // The file's mark, and STREAMINFO with its header.
    let mut head = [0; 42];
    from.read_exact(&mut head)?;
    if head[4] & LAST_BLOCK != 0 {
        return Err(super::unexpected_layout());
    }
    to.write_all(&head)?;
    let blocks = [
        (COMMENT_BLOCK, "tags", Some(comment_block(&comments(metadata)))),
        (PICTURE_BLOCK, "cover", picture_block(metadata)),
    ];
    for (kind, content, block) in blocks {
        let Some(block) = block else { continue };
        if block.len() > MAX_BLOCK_BYTES {
            text::complain(format!(
                "warning: FLAC has room for 16 MiB, so the file goes without its {content}"
            ));
            continue;
        }
        let [_, high, middle, low] = (block.len() as u32).to_be_bytes();
        to.write_all(&[kind, high, middle, low])?;
        to.write_all(&block)?;
    }
    io::copy(from, to).map(drop)
}
