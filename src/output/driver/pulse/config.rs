//! The user's choice of a sound server and a sink, from where libpulse reads it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::address::ServerAddress;
use crate::base::files;

const COOKIE_BYTES: usize = 256;

#[derive(Clone)]
pub struct ClientConfig {
    /// The first that answers is taken.
    pub(super) servers: Vec<ServerAddress>,
    pub(super) sink: Option<String>,
    cookie_files: Vec<PathBuf>,
}

impl ClientConfig {
    /// The environment wins over `client.conf`.
    pub fn load() -> Self {
        let mut keys = read_client_conf();
        let server = variable("PULSE_SERVER").or(keys.remove("default-server"));
        let named_cookies = [variable("PULSE_COOKIE"), keys.remove("cookie-file")];
        let mut cookie_files = Vec::from_iter(named_cookies.into_iter().flatten().map(PathBuf::from));
        if let Some(folder) = config_folder() {
            cookie_files.push(folder.join("cookie"));
        }
        if let Some(home) = env::home_dir() {
            cookie_files.push(home.join(".pulse-cookie"));
        }
        Self {
            servers: server.map_or_else(local_servers, |list| ServerAddress::list(&list)),
            sink: variable("PULSE_SINK").or(keys.remove("default-sink")),
            cookie_files,
        }
    }

    /// Whether the user wants the sound on another machine, so that this one's card is no substitute.
    pub fn is_remote(&self) -> bool {
        self.servers.iter().any(|server| matches!(server, ServerAddress::Network(_)))
    }

    /// A server of the same user asks for none, but the protocol has no way to leave it out.
    pub(super) fn cookie(&self) -> Vec<u8> {
        let mut cookie = self.cookie_files.iter().find_map(|path| fs::read(path).ok()).unwrap_or_default();
        cookie.resize(COOKIE_BYTES, 0);
        cookie
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn config_folder() -> Option<PathBuf> {
    Some(files::xdg_folder("XDG_CONFIG_HOME", ".config")?.join("pulse"))
}

/// The user's own server comes before the one for the whole system.
fn local_servers() -> Vec<ServerAddress> {
    let own = variable("PULSE_RUNTIME_PATH").or_else(|| Some(variable("XDG_RUNTIME_DIR")? + "/pulse"));
    let folders = own.into_iter().chain(["/var/run/pulse".into()]);
    folders.map(|folder| ServerAddress::Socket(Path::new(&folder).join("native"))).collect()
}

/// Only the first `client.conf` that exists is read, and then the files of its `client.conf.d`.
fn read_client_conf() -> HashMap<String, String> {
    let candidates = [
        variable("PULSE_CLIENTCONFIG").map(PathBuf::from),
        variable("PULSE_CONFIG_PATH").map(|folder| Path::new(&folder).join("client.conf")),
        env::home_dir().map(|home| home.join(".pulse/client.conf")),
        config_folder().map(|folder| folder.join("client.conf")),
    ];
    let own = candidates.into_iter().flatten().find(|path| path.exists());
    let main = own.unwrap_or_else(|| "/etc/pulse/client.conf".into());
    let listing = fs::read_dir(main.with_added_extension("d")).into_iter().flatten().flatten();
    let mut additions = Vec::from_iter(listing.map(|entry| entry.path()));
    additions.retain(|path| path.extension().is_some_and(|extension| extension == "conf"));
    additions.sort();

    let mut keys = HashMap::new();
    for path in [main].into_iter().chain(additions) {
        let bytes = fs::read(path).unwrap_or_default();
        for line in encoding_rs::UTF_8.decode(&bytes).0.lines() {
            let before_comment = line.split(['#', ';']).next().unwrap_or_default();
            if let Some((key, value)) = before_comment.split_once('=') {
                keys.insert(key.trim().to_owned(), value.trim().to_owned());
            }
        }
    }
    keys.retain(|_, value| !value.is_empty());
    keys
}
