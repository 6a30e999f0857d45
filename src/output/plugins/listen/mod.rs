//! Serves the stream over HTTP. No socket ever blocks, so the plug-in's own thread serves them all.
//!
//! Ogg is one link from start to end, as browsers stop at a second. So every format has its titles in ICY.
//!
//! Ten times a second, the thread accepts, reads and writes whatever its sockets allow.

mod history;
mod listener;
mod request;

use std::collections::VecDeque;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use url::Url;

use super::{NowPlaying, Plugin};
use crate::audio::{Frame, Time};
use crate::base::{Failure, Outcome, limits, sockets};
use crate::output::EncoderSettings;
use crate::output::encoders::{StreamEncoder, StreamFormat};
use history::StreamHistory;
use listener::HttpListener;
use request::{HttpCaller, RequestVerdict, ServedResource};

const USUAL_PORT: u16 = 8000;
/// The sockets are served once for this much sound, since each write to one has its cost.
const ROUND: Time = Time::millis(100);
/// The most connections that have yet to complete a request. The oldest gives way to a new one.
const MAX_CALLERS: usize = 128;
const RETRY_DELAY: Duration = Duration::from_secs(1);

pub(super) struct Listen {
    addresses: Vec<SocketAddr>,
    /// There are none while it is closed, so that a caller is refused at once.
    ports: Vec<TcpListener>,
    resource: ServedResource,
    format: StreamFormat,
    title: String,
    on_air: Option<(StreamEncoder, HttpAudience)>,
    pub listener_count: Arc<AtomicUsize>,
}

struct HttpAudience {
    history: StreamHistory,
    callers: VecDeque<HttpCaller>,
    listeners: Vec<HttpListener>,
    frames_since_round: u64,
}

fn bind(addresses: &[SocketAddr]) -> Outcome<Vec<TcpListener>> {
    let ports = sockets::bind_all(addresses).map_err(|error| Failure::io("cannot listen there", &error))?;
    for port in &ports {
        port.set_nonblocking(true)?;
    }
    Ok(ports)
}

impl Listen {
    pub fn new(url: &Url, encoding: &EncoderSettings) -> Outcome<Self> {
        let format = StreamFormat::of(url.path(), encoding)?;
        let resource = ServedResource::new(url, format.media_type())?;
        let addresses = url.socket_addrs(|| Some(USUAL_PORT))?;
        Ok(Self {
            ports: bind(&addresses)?,
            addresses,
            resource,
            format,
            title: String::new(),
            on_air: None,
            listener_count: Arc::default(),
        })
    }
}

impl HttpAudience {
    fn admit(&mut self, ports: &[TcpListener], resource: &ServedResource) {
        for port in ports {
            let sockets = port.incoming().take(MAX_CALLERS).map_while(Result::ok);
            self.callers.extend(sockets.filter_map(|socket| HttpCaller::new(socket).ok()));
        }
        for mut caller in std::mem::take(&mut self.callers) {
            match caller.hear(resource, self.listeners.len() < limits::LISTENERS) {
                RequestVerdict::Incomplete => self.callers.push_back(caller),
                RequestVerdict::Over => {}
                RequestVerdict::Listens { head, wants_titles } => {
                    self.listeners.push(HttpListener::new(caller.socket, head, wants_titles, &self.history));
                }
            }
        }
        self.callers.drain(..self.callers.len().saturating_sub(MAX_CALLERS));
    }

    fn send(&mut self, title: &str) {
        self.listeners.retain_mut(|listener| listener.send(&self.history, title).is_ok());
    }
}

impl Plugin for Listen {
    fn open(&mut self, playing: &NowPlaying) -> Outcome {
        let ports = std::mem::take(&mut self.ports);
        let ports = if ports.is_empty() { bind(&self.addresses)? } else { ports };
        let encoder = StreamEncoder::start(&self.format, Vec::new())?;
        let audience = HttpAudience {
            history: StreamHistory::new(&self.format),
            callers: VecDeque::new(),
            listeners: Vec::new(),
            frames_since_round: 0,
        };
        self.ports = ports;
        self.on_air = Some((encoder, audience));
        self.announce(playing)
    }

    fn write(&mut self, frames: &[Frame]) -> Outcome {
        let Some((encoder, audience)) = &mut self.on_air else { return Ok(()) };
        audience.history.push(encoder.encode(frames)?, frames.len());
        audience.frames_since_round += frames.len() as u64;
        if audience.frames_since_round >= ROUND.frames(self.format.rate()) {
            audience.frames_since_round = 0;
            audience.admit(&self.ports, &self.resource);
            audience.send(&self.title);
            self.listener_count.store(audience.listeners.len(), SeqCst);
        }
        Ok(())
    }

    fn announce(&mut self, playing: &NowPlaying) -> Outcome {
        self.title = playing.icy_title();
        Ok(())
    }

    fn close(&mut self) -> Outcome {
        self.ports.clear();
        self.listener_count.store(0, SeqCst);
        let Some((encoder, mut audience)) = self.on_air.take() else { return Ok(()) };
        audience.history.push(encoder.finish()?, 0);
        audience.send(&self.title);
        Ok(())
    }

    fn retry_after(&mut self) -> Option<Duration> {
        Some(RETRY_DELAY)
    }
}
