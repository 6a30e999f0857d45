//! MPRIS on the session bus, so that media keys and playerctl work. It runs on its own thread and
//! is silently absent when there is no bus.

mod interfaces;

mod art;

use std::collections::HashMap;
use std::path::Path;

use zbus::blocking::Connection;
use zbus::blocking::connection::Builder;
use zbus::fdo::RequestNameFlags;

use crate::base::spawn;
use crate::player::Remote;
use interfaces::{Application, Playback, View};

const NAME: &str = "org.mpris.MediaPlayer2.segue";
const PATH: &str = "/org/mpris/MediaPlayer2";
const PLAYER: &str = "org.mpris.MediaPlayer2.Player";

pub fn offer(player: Remote) {
    // Asking zbus would cost its threads and memory even on a machine with no bus.
    let usual =
        || std::env::var_os("XDG_RUNTIME_DIR").is_some_and(|folder| Path::new(&folder).join("bus").exists());
    if std::env::var_os("DBUS_SESSION_BUS_ADDRESS").is_some() || usual() {
        let _ =
            spawn("mpris", move || drop(connect(&player).and_then(|bus| announce_changes(&bus, &player))));
    }
}

fn connect(player: &Remote) -> zbus::Result<Connection> {
    let bus = Builder::session()?
        .serve_at(PATH, Application(player.clone()))?
        .serve_at(PATH, Playback(player.clone()))?
        .build()?;
    let claim = |name: &str| bus.request_name_with_flags(name, RequestNameFlags::DoNotQueue.into());
    claim(NAME).or_else(|_| claim(&format!("{NAME}.instance{}", std::process::id())))?;
    Ok(bus)
}

fn announce_changes(bus: &Connection, player: &Remote) -> zbus::Result<()> {
    let (mut known, mut earlier) = (HashMap::new(), View::of(player));
    for () in player.watch() {
        let now = View::of(player);
        let properties = now.changing_properties();
        let changed: HashMap<_, _> =
            properties.iter().filter(|&(name, value)| known.get(name) != Some(value)).collect();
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
        // After the new track's properties, which would make a client start from 0 again.
        if now.has_jumped_since(&earlier) {
            bus.emit_signal(None::<()>, PATH, PLAYER, "Seeked", &now.position())?;
        }
        (known, earlier) = (properties, now);
    }
    Ok(())
}
