//! The way from a web page to the sound of one of its tracks. It lasts only while the entry does, and is
//! never stored.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use url::Url;

use super::Location;
use super::cookies::Cookies;
use crate::base::lock;

/// These say who is asking, and go to any server that the sound leads to. Any other header may be a secret.
const PUBLIC_HEADERS: [&str; 7] =
    ["accept", "accept-language", "origin", "referer", "sec-fetch-mode", "user-agent", "x-forwarded-for"];

/// What a page says about a track. Lengths and places are in seconds.
#[derive(Default)]
pub struct About {
    pub title: Option<String>,
    pub artist: Option<String>,
    pub album: Option<String>,
    pub date: Option<String>,
    pub duration: Option<f64>,
    pub cover: Option<Location>,
    /// The start, end and title of each.
    pub chapters: Vec<(f64, Option<f64>, Option<String>)>,
}

/// Where a track's sound is for now, and how its server wants to be asked.
pub struct PageSound {
    pub about: About,
    pub(super) url: Url,
    /// The names are in lower case.
    pub(super) headers: Vec<(String, String)>,
    pub(super) cookies: Cookies,
    /// The most bytes to ask for at once. Some servers slow a longer range down.
    pub(super) chunk_size: Option<u64>,
    /// Whether any of it has been decoded.
    pub(super) has_played: AtomicBool,
}

impl PageSound {
    pub fn location(&self) -> Location {
        Location::Url(self.url.as_str().into())
    }

    pub(super) fn headers_for(&self, url: &Url) -> impl Iterator<Item = &(String, String)> {
        let is_own_server = url.origin() == self.url.origin();
        self.headers.iter().filter(move |(name, _)| is_own_server || PUBLIC_HEADERS.contains(&name.as_str()))
    }
}

/// All who read one track share its link, so a sound that one of them looks up again serves the others.
pub struct PageLink {
    /// The page, with the track's number if it has several.
    pub(super) track: Location,
    pub(super) sound: Mutex<Arc<PageSound>>,
}

impl PageLink {
    pub fn sound(&self) -> Arc<PageSound> {
        lock(&self.sound).clone()
    }
}
