//! The default card, for a player that started before the sound server, until that is there.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use super::{Card, ClientConfig, Driver, SoundServer};
use crate::base::Outcome;
use crate::output::Rates;
use crate::output::handle::StreamHandle;

const LOOK_INTERVAL: Duration = Duration::from_secs(2);

pub struct InterimCard {
    card: Card,
    config: ClientConfig,
    application: String,
    /// Once there is one, the player stays with it, and waits for it when it restarts.
    server: OnceLock<SoundServer>,
}

impl InterimCard {
    pub fn new(card: Card, config: ClientConfig, application: String) -> Self {
        Self { card, config, application, server: OnceLock::new() }
    }

    fn has_found_server(&self) -> bool {
        let server = SoundServer::connect(&self.config, &self.application);
        if let Ok((server, _)) = server.and_then(|server| server.choose("default")) {
            let _ = self.server.set(server);
        }
        self.server.get().is_some()
    }
}

impl Driver for InterimCard {
    fn rates(&self) -> Rates {
        self.card.rates()
    }

    fn writes_ahead(&self) -> bool {
        self.server.get().is_some()
    }

    /// It ends the stream when it finds the server, as the next one is opened with another latency.
    fn play(&self, handle: &StreamHandle) -> Outcome {
        if let Some(server) = self.server.get() {
            return server.play(handle);
        }
        if self.has_found_server() {
            return Ok(());
        }
        let _stream = self.card.start(handle)?;
        let mut looked_at = Instant::now();
        while !handle.is_closed() && !handle.is_leaving() {
            handle.sleep(None, Some(LOOK_INTERVAL));
            if looked_at.elapsed() >= LOOK_INTERVAL {
                if self.has_found_server() {
                    break;
                }
                looked_at = Instant::now();
            }
        }
        Ok(())
    }
}
