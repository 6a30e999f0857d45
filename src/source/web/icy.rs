//! The titles that SHOUTcast and Icecast put inside the audio.

use std::io::{self, Read};
use std::sync::Arc;

use crate::source::ReadContext;

/// Passes on the audio, and hands the titles between its stretches to the context.
pub(super) struct TitleFilter<R> {
    stream: R,
    interval: u64,
    until_title: u64,
    context: Arc<ReadContext>,
}

impl<R: Read> TitleFilter<R> {
    pub fn new(stream: R, interval: u64, context: Arc<ReadContext>) -> Self {
        Self { stream, interval, until_title: interval, context }
    }
}

impl<R: Read> Read for TitleFilter<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.until_title == 0 {
            // One byte gives the size of the block, in units of 16 bytes.
            let mut size = [0];
            if self.stream.read(&mut size)? == 0 {
                return Ok(0);
            }
            let mut block = vec![0; 16 * usize::from(size[0])];
            self.stream.read_exact(&mut block)?;
            if !block.is_empty()
                && let Some(title) = stream_title(&self.context.text(&block))
            {
                self.context.announce(title.into());
            }
            self.until_title = self.interval;
        }
        let read = (&mut self.stream).take(self.until_title).read(buffer)?;
        self.until_title -= read as u64;
        Ok(read)
    }
}

/// Quotes inside a title are not escaped, so it ends only at the next field or the end.
fn stream_title(block: &str) -> Option<&str> {
    let (_, rest) = block.trim_end_matches('\0').split_once("StreamTitle='")?;
    let is_field = |text: &str| {
        let name = text.trim_start().split_once("='").map(|(name, _)| name);
        name.is_some_and(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)))
    };
    let before_field = rest.match_indices("';").map(|(at, _)| at).find(|at| is_field(&rest[at + 2..]));
    let end = before_field.or(rest.rfind("';")).or(rest.rfind('\''));
    let title = rest[..end.unwrap_or(rest.len())].trim();
    if title.is_empty() { None } else { Some(title) }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::base::seeded(500))]

        #[test]
        fn a_mutated_block_gives_a_part_of_itself_or_nothing(block in "(StreamTitle='|';|[a-bé='; \0]){0,12}") {
            assert!(stream_title(&block).is_none_or(|title| block.contains(title) && !title.is_empty()));
        }
    }

    #[test]
    fn a_title_may_hold_quotes_and_semicolons() {
        assert_eq!(stream_title("StreamTitle='It's; a';b';StreamUrl='x';\0\0"), Some("It's; a';b"));
        assert_eq!(stream_title("StreamTitle='Don't';adw_ad='true';length='3';"), Some("Don't"));
        assert_eq!(stream_title("StreamTitle='';\0"), None);
    }
}
