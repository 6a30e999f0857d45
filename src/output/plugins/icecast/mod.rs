//! A source for an Icecast server.
//!
//! In Ogg, each title starts a new link. The titles of MP3 are sent by `metadata.rs`.

mod metadata;
mod server;

use std::time::{Duration, Instant};

use url::Url;

use super::{NowPlaying, Plugin};
use crate::audio::Frame;
use crate::base::{Failure, Outcome};
use crate::output::EncoderSettings;
use crate::output::encoders::{StreamEncoder, StreamFormat};
use crate::source::{Backoff, Retries};
use metadata::TitleSender;
use server::{HttpAnswer, IcecastConnection, IcecastServer};

pub(super) struct Icecast {
    server: IcecastServer,
    format: StreamFormat,
    on_air: Option<OnAir>,
    backoff: Backoff,
    connected_at: Option<Instant>,
    login: Login,
}

/// A login that has never worked is a mistake. One that has may be refused by a server that is being set up.
#[derive(Clone, Copy, PartialEq)]
enum Login {
    Untried,
    Wrong,
    HasWorked,
}

struct OnAir {
    connection: IcecastConnection,
    encoder: StreamEncoder,
    titles: Titles,
}

enum Titles {
    /// Ogg has them in the headers of each link. These are the comments of a link that is to start.
    InLinks(Option<Vec<String>>),
    ByRequest(TitleSender),
}

impl Icecast {
    pub fn new(url: &Url, encoding: &EncoderSettings) -> Outcome<Self> {
        Ok(Self {
            server: IcecastServer::new(url)?,
            format: StreamFormat::of(url.path(), encoding)?,
            on_air: None,
            backoff: Backoff::new(Some(Retries::Forever)),
            connected_at: None,
            login: Login::Untried,
        })
    }

    fn take_mount(&mut self) -> Outcome<IcecastConnection> {
        if self.login == Login::Wrong {
            self.login = Login::Untried;
        }
        let headers = format!("Content-Type: {}\r\nIce-Public: 0\r\n", self.format.media_type());
        let (connection, HttpAnswer { status, text }) =
            self.server.ask("PUT", self.server.mount(), &headers)?;
        let cause = match status {
            200..300 => {
                self.login = Login::HasWorked;
                return Ok(connection);
            }
            401 => {
                if self.login == Login::Untried {
                    self.login = Login::Wrong;
                }
                "the server refused the user name or the password".into()
            }
            403 | 409 if text.contains("in use") => "the mount is in use by another source".into(),
            403 if text.contains("too many sources") => "the server has too many sources".into(),
            _ => format!("the server refused the stream, with status {status}"),
        };
        Err(Failure::new(cause))
    }
}

impl Plugin for Icecast {
    fn open(&mut self, playing: &NowPlaying) -> Outcome {
        let connection = self.take_mount()?;
        let encoder = StreamEncoder::start(&self.format, playing.vorbis_comments())?;
        let titles = if self.format.is_ogg() {
            Titles::InLinks(None)
        } else {
            let sender = TitleSender::start(self.server.clone())?;
            sender.send(playing.icy_title());
            Titles::ByRequest(sender)
        };
        self.on_air = Some(OnAir { connection, encoder, titles });
        self.connected_at = Some(Instant::now());
        Ok(())
    }

    fn write(&mut self, frames: &[Frame]) -> Outcome {
        // After a failure nothing is left, so that closing does not wait for the server again.
        let Some(mut on_air) = self.on_air.take() else { return Ok(()) };
        if let Titles::InLinks(next) = &mut on_air.titles
            && let Some(comments) = next.take()
        {
            let ended = std::mem::replace(&mut on_air.encoder, StreamEncoder::start(&self.format, comments)?);
            // An encoder that dies now costs only the end of its link.
            on_air.connection.send(&ended.finish().unwrap_or_default())?;
        }
        on_air.connection.send(&on_air.encoder.encode(frames)?)?;
        self.on_air = Some(on_air);
        Ok(())
    }

    fn announce(&mut self, playing: &NowPlaying) -> Outcome {
        match self.on_air.as_mut().map(|on_air| &mut on_air.titles) {
            Some(Titles::InLinks(next)) => *next = Some(playing.vorbis_comments()),
            Some(Titles::ByRequest(sender)) => sender.send(playing.icy_title()),
            None => {}
        }
        Ok(())
    }

    fn close(&mut self) -> Outcome {
        let Some(OnAir { mut connection, encoder, .. }) = self.on_air.take() else { return Ok(()) };
        connection.send(&encoder.finish()?)
    }

    fn retry_after(&mut self) -> Option<Duration> {
        if self.login == Login::Wrong {
            return None;
        }
        if self.connected_at.take().is_some_and(|time| time.elapsed() > Backoff::STEADY) {
            self.backoff.reset();
        }
        self.backoff.after_failure()
    }
}
