//! What ureq cannot be told to do, done on the bytes of its connection.

use std::io;
use std::sync::LazyLock;
use std::time::Instant;

use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, DefaultConnector, NextTimeout, Transport,
};

use crate::source::watch::NO_SOUND_TIMEOUT;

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

/// Rewrites `ICY 200 OK`, which ureq refuses, as the HTTP/1.0 that it stands for. It also bounds the
/// time that the head of a response may drip in.
#[derive(Debug)]
pub(super) struct Mender {
    /// ureq asks every proxy for a tunnel, which most refuse for plain HTTP. So the proxy is asked
    /// for the path `/http://host/file` instead, and this takes the first slash off.
    pub is_to_proxy: bool,
}

#[derive(Debug)]
pub(super) struct Mended<T> {
    inner: T,
    /// Whether the start of the response has been looked at for `ICY`.
    checked: bool,
    has_extra_slash: bool,
    /// When it connected. It is `None` once the head is whole.
    connected: Option<Instant>,
}

impl<T: Transport> Connector<T> for Mender {
    type Out = Mended<T>;

    fn connect(&self, _: &ConnectionDetails, inner: Option<T>) -> Result<Option<Mended<T>>, ureq::Error> {
        Ok(inner.map(|inner| Mended {
            inner,
            checked: false,
            has_extra_slash: self.is_to_proxy,
            connected: Some(Instant::now()),
        }))
    }
}

impl<T: Transport> Transport for Mended<T> {
    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        if self.connected.is_some_and(|since| since.elapsed() > NO_SOUND_TIMEOUT) {
            return Err(io::Error::other(format!(
                "it gave no whole answer in {} s",
                NO_SOUND_TIMEOUT.as_secs()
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
        if self.connected.is_some() && input.windows(2).any(|end| end == b"\n\n" || end == b"\n\r") {
            self.connected = None;
        }
        Ok(progress)
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        const SLASH: usize = "GET ".len();
        if std::mem::take(&mut self.has_extra_slash) && amount > SLASH {
            self.inner.buffers().output().copy_within(SLASH + 1..amount, SLASH);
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
