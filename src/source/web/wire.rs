//! What ureq cannot be told to do, done on the bytes of its connection.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::LazyLock;
use std::time::Instant;

use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, DefaultConnector, NextTimeout, Transport,
};

use super::head::{self, ResponseHead};
use crate::source::context::NO_SOUND_TIMEOUT;

const MAX_HEAD_BYTES: usize = 64 << 10;

/// ureq's own connector, as one for all agents, so that the system's certificates are read only once.
#[derive(Debug)]
pub(super) struct SharedConnector;

impl Connector for SharedConnector {
    type Out = Box<dyn Transport>;

    fn connect(
        &self,
        details: &ConnectionDetails,
        inner: Option<()>,
    ) -> Result<Option<Self::Out>, ureq::Error> {
        static CONNECTOR: LazyLock<DefaultConnector> = LazyLock::new(DefaultConnector::new);
        CONNECTOR.connect(details, inner)
    }
}

/// Mends the head of a response before ureq sees it, and limits the time that it may take to arrive.
#[derive(Debug)]
pub(super) struct Mender {
    /// ureq asks every proxy for a tunnel, which most refuse for plain HTTP. So the proxy is asked
    /// for the path `/http://host/file` instead, and this takes the first slash off.
    pub is_to_proxy: bool,
}

#[derive(Debug)]
pub(super) struct Mended<T> {
    inner: T,
    has_extra_slash: bool,
    has_read_head: bool,
    /// What was read with the head, and ureq has not yet been given.
    pending: VecDeque<u8>,
}

impl<T: Transport> Connector<T> for Mender {
    type Out = Mended<T>;

    fn connect(&self, _: &ConnectionDetails, inner: Option<T>) -> Result<Option<Mended<T>>, ureq::Error> {
        Ok(inner.map(|inner| Mended {
            inner,
            has_extra_slash: self.is_to_proxy,
            has_read_head: false,
            pending: VecDeque::new(),
        }))
    }
}

impl<T: Transport> Mended<T> {
    /// The mended head, and whatever came with it.
    fn read_head(&mut self, timeout: NextTimeout) -> Result<Vec<u8>, ureq::Error> {
        let begun = Instant::now();
        let mut received = Vec::new();
        let fault = loop {
            if !self.inner.await_input(timeout)? {
                break "the server closed the connection before it had answered".into();
            }
            let buffers = self.inner.buffers();
            let count = buffers.input().len();
            received.extend(buffers.input());
            buffers.input_consume(count);
            match head::mend(&received) {
                ResponseHead::Mended(mended) => return Ok(mended),
                ResponseHead::NotHttp => break "the server's answer is not HTTP".into(),
                ResponseHead::Incomplete if received.len() > MAX_HEAD_BYTES => {
                    break format!("the server's headers are over {} KiB", MAX_HEAD_BYTES >> 10);
                }
                ResponseHead::Incomplete if begun.elapsed() > NO_SOUND_TIMEOUT => {
                    break format!("it gave no whole answer in {} s", NO_SOUND_TIMEOUT.as_secs());
                }
                ResponseHead::Incomplete => {}
            }
        };
        Err(io::Error::other(fault).into())
    }
}

impl<T: Transport> Transport for Mended<T> {
    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        if !self.has_read_head {
            self.pending = self.read_head(timeout)?.into();
            self.has_read_head = true;
        }
        if self.pending.is_empty() {
            self.pending.shrink_to_fit();
            return self.inner.await_input(timeout);
        }
        let buffers = self.inner.buffers();
        let count = self.pending.read(buffers.input_append_buf())?;
        buffers.input_appended(count);
        Ok(count > 0)
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        if std::mem::take(&mut self.has_extra_slash)
            && let Some(slash) = memchr::memchr(b'/', &self.inner.buffers().output()[..amount])
        {
            self.inner.buffers().output().copy_within(slash + 1..amount, slash);
            return self.inner.transmit_output(amount - 1, timeout);
        }
        self.inner.transmit_output(amount, timeout)
    }

    fn is_open(&mut self) -> bool {
        self.inner.is_open()
    }

    fn is_tls(&self) -> bool {
        self.inner.is_tls()
    }
}
