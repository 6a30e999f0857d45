//! The cookies of one source. They last while it is read, and are never stored.

use std::sync::Mutex;

use cookie_store::{Cookie, CookieStore};
use url::Url;

use crate::base::lock;

/// A station may set a new one with each segment, for days.
const MAX_COOKIES: usize = 100;

#[derive(Default)]
pub(super) struct Cookies(Mutex<Option<Box<CookieStore>>>);

impl Cookies {
    /// Takes in a `Set-Cookie` header that came from `url`. One that is not valid is passed over.
    pub fn set(&self, header: &str, url: &Url) {
        let Ok(cookie) = Cookie::parse(header.to_owned(), url) else { return };
        let mut store = lock(&self.0);
        let store = store.get_or_insert_default();
        let replaces_one = store
            .iter_any()
            .any(|old| old.name() == cookie.name() && old.domain == cookie.domain && old.path == cookie.path);
        if replaces_one || store.iter_any().count() < MAX_COOKIES {
            let _ = store.insert(cookie, url);
        }
    }

    /// The `Cookie` header of a request for `url`.
    pub fn header_for(&self, url: &Url) -> Option<String> {
        let store = lock(&self.0);
        let pairs = store.as_ref()?.get_request_values(url).map(|(name, value)| format!("{name}={value}"));
        let header = pairs.collect::<Vec<_>>().join("; ");
        if header.is_empty() { None } else { Some(header) }
    }
}
