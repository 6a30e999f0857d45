//! Reads the history from its end, so that its latest plays cost the same however long it is.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io;
use std::ops::ControlFlow;
use std::os::unix::fs::FileExt;

use super::play::{PlayRecord, PlaySummary};

const CHUNK_BYTES: u64 = 16 << 10;

/// Where a play is in the file. Only this is held of each, as there may be millions.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PlayOffset {
    start_millis: u64,
    offset: u64,
    length: usize,
}

fn millis(seconds: f64) -> u64 {
    (seconds * 1e3).round() as u64
}

pub(super) fn read(file: File, limit: Option<usize>) -> io::Result<impl Iterator<Item = PlayRecord>> {
    let limit = limit.unwrap_or(usize::MAX);
    let mut rows = BinaryHeap::<Reverse<PlayOffset>>::new();
    visit_lines_backwards(&file, |offset, line| {
        let Some(play) = PlaySummary::parse(line) else { return ControlFlow::Continue(()) };
        // The lines before this one ended earlier still, so none of them can have started late enough.
        if rows.len() == limit && rows.peek().is_none_or(|oldest| millis(play.ended) <= oldest.0.start_millis)
        {
            return ControlFlow::Break(());
        }
        rows.push(Reverse(PlayOffset { start_millis: millis(play.time), offset, length: line.len() }));
        if rows.len() > limit {
            rows.pop();
        }
        ControlFlow::Continue(())
    })?;
    Ok(rows.into_sorted_vec().into_iter().filter_map(move |Reverse(row)| {
        let mut line = vec![0; row.length];
        file.read_exact_at(&mut line, row.offset).ok()?;
        PlayRecord::parse(&line)
    }))
}

/// `visit` is given each line with its offset.
fn visit_lines_backwards(
    file: &File,
    mut visit: impl FnMut(u64, &[u8]) -> ControlFlow<()>,
) -> io::Result<()> {
    let mut start = file.metadata()?.len();
    // These are the bytes from `start` on that have not been visited.
    let mut bytes = Vec::new();
    while start > 0 {
        // The chunks grow with a long line, so that it is not copied over and over.
        let count = CHUNK_BYTES.max(bytes.len() as u64).min(start);
        start -= count;
        let mut chunk = vec![0; count as usize];
        file.read_exact_at(&mut chunk, start)?;
        chunk.append(&mut bytes);
        bytes = chunk;
        while let Some(newline) = memchr::memrchr(b'\n', &bytes) {
            if visit(start + newline as u64 + 1, &bytes[newline + 1..]).is_break() {
                return Ok(());
            }
            bytes.truncate(newline);
        }
    }
    let _ = visit(0, &bytes);
    Ok(())
}
