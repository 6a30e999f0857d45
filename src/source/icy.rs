//! What SHOUTcast and Icecast add to HTTP: a status line of their own, and titles inside the audio.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::Instant;

use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, NextTimeout, Transport};

use super::watch::{MOST_FRUITLESS, Watch};

/// Passes on the audio, and hands the titles between its stretches to the watch.
pub(super) struct TitleFilter<R> {
    stream: R,
    interval: u64,
    until_title: u64,
    watch: Arc<Watch>,
}

impl<R: Read> TitleFilter<R> {
    pub fn new(stream: R, interval: u64, watch: Arc<Watch>) -> Self {
        Self { stream, interval, until_title: interval, watch }
    }
}

impl<R: Read> Read for TitleFilter<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.until_title == 0 {
            let mut sixteens = [0];
            if self.stream.read(&mut sixteens)? == 0 {
                return Ok(0);
            }
            let mut block = vec![0; 16 * usize::from(sixteens[0])];
            self.stream.read_exact(&mut block)?;
            if let Some(title) = stream_title(&self.watch.text(&block)) {
                self.watch.announce(title.into());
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
    let end = rest.find("';Stream").or(rest.rfind("';")).or(rest.rfind('\''));
    Some(rest[..end.unwrap_or(rest.len())].trim()).filter(|title| !title.is_empty())
}

/// Rewrites `ICY 200 OK`, which ureq refuses, as the HTTP/1.0 that it stands for. It also bounds the
/// time that the head of a response may drip in.
#[derive(Debug)]
pub(super) struct StatusLineMender;

#[derive(Debug)]
pub(super) struct Mended<T> {
    inner: T,
    checked: bool,
    /// Until the head is whole.
    connected: Option<Instant>,
}

impl<T: Transport> Connector<T> for StatusLineMender {
    type Out = Mended<T>;

    fn connect(&self, _: &ConnectionDetails, inner: Option<T>) -> Result<Option<Mended<T>>, ureq::Error> {
        Ok(inner.map(|inner| Mended { inner, checked: false, connected: Some(Instant::now()) }))
    }
}

impl<T: Transport> Transport for Mended<T> {
    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        if self.connected.is_some_and(|since| since.elapsed() > MOST_FRUITLESS) {
            return Err(io::Error::other(format!(
                "it gave no whole answer in {} s",
                MOST_FRUITLESS.as_secs()
            ))
            .into());
        }
        let mut progress = self.inner.await_input(timeout)?;
        while !self.checked && progress && self.inner.buffers().input().len() < 4 {
            progress = self.inner.await_input(timeout)?;
        }
        let buffers = self.inner.buffers();
        if !std::mem::replace(&mut self.checked, true)
            && let Some(rest) = buffers.input().strip_prefix(b"ICY ")
        {
            let mended = [b"HTTP/1.0 ", rest].concat();
            buffers.input_consume(rest.len() + 4);
            let room = buffers.input_append_buf().get_mut(..mended.len());
            room.ok_or(io::Error::other("the response's head is too long"))?.copy_from_slice(&mended);
            buffers.input_appended(mended.len());
        }
        let input = buffers.input();
        self.connected.take_if(|_| input.windows(2).any(|end| end == b"\n\n" || end == b"\n\r"));
        Ok(progress)
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        self.inner.transmit_output(amount, timeout)
    }

    fn is_open(&mut self) -> bool {
        self.inner.is_open()
    }

    fn is_tls(&self) -> bool {
        self.inner.is_tls()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_may_hold_quotes_and_semicolons() {
        assert_eq!(stream_title("StreamTitle='It's; a';b';StreamUrl='x';\0\0"), Some("It's; a';b"));
        assert_eq!(stream_title("StreamTitle='';\0"), None);
    }
}
