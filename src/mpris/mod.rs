//! MPRIS on the session bus, so that media keys and playerctl work. It runs on its own thread and
//! is silently absent when there is no bus.

mod interfaces;

mod art;

use std::collections::HashMap;
use std::env;
use std::path::Path;

use zbus::blocking::Connection;
use zbus::blocking::connection::Builder;
use zbus::fdo::RequestNameFlags;

use crate::base::spawn;
use crate::player::Remote;
use interfaces::{Application, MprisStatus, PlayerInterface};

const NAME: &str = "org.mpris.MediaPlayer2.segue";
const PATH: &str = "/org/mpris/MediaPlayer2";
const PLAYER: &str = "org.mpris.MediaPlayer2.Player";

pub fn offer(player: Remote) {
    if !has_session_bus() {
        return;
    }
    let _ = spawn("mpris", move || {
        if let Ok(bus) = connect(&player) {
            let _ = announce_changes(&bus, &player);
        }
    });
}

/// Asking zbus would cost its threads and memory even on a machine with no bus.
fn has_session_bus() -> bool {
    env::var_os("DBUS_SESSION_BUS_ADDRESS").is_some()
        || env::var_os("XDG_RUNTIME_DIR").is_some_and(|folder| Path::new(&folder).join("bus").exists())
}

fn connect(player: &Remote) -> zbus::Result<Connection> {
    let bus = Builder::session()?
        .serve_at(PATH, Application(player.clone()))?
        .serve_at(PATH, PlayerInterface(player.clone()))?
        .build()?;
    let claim = |name: &str| bus.request_name_with_flags(name, RequestNameFlags::DoNotQueue.into());
    if claim(NAME).is_err() {
        // Another player has the plain name.
        claim(&format!("{NAME}.instance{}", std::process::id()))?;
    }
    Ok(bus)
}

fn announce_changes(bus: &Connection, player: &Remote) -> zbus::Result<()> {
    let mut announced = HashMap::new();
    let mut earlier = MprisStatus::of(player);
    for () in player.watch() {
        let now = MprisStatus::of(player);
        let properties = now.changing_properties();
        let changed: HashMap<_, _> =
            properties.iter().filter(|&(name, value)| announced.get(name) != Some(value)).collect();
        if !changed.is_empty() {
            let invalidated: [&str; 0] = [];
            bus.emit_signal(
                None::<()>,
                PATH,
                "org.freedesktop.DBus.Properties",
                "PropertiesChanged",
                &(PLAYER, changed, &invalidated[..]),
            )?;
        }
        // This comes after the properties, because a new track makes a client count from 0 again.
        if now.has_jumped_since(&earlier) {
            bus.emit_signal(None::<()>, PATH, PLAYER, "Seeked", &now.position())?;
        }
        announced = properties;
        earlier = now;
    }
    Ok(())
}
