//! One request: through any proxy, with any login, and along its redirects.

use std::io::{self, Read};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{CONTROLS, percent_decode_str, percent_encode};
use ureq::config::{AutoHeaderValue, Config};
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::Connector;
use ureq::{Agent, Proxy};
use url::{Position, Url};

use super::icy::TitleFilter;
use super::proxy::proxy_for;
use super::wire::{Mender, SharedConnector};
use crate::source::watch::{Disconnect, Watch};

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 10;

static CONFIG: LazyLock<Config> = LazyLock::new(config);

fn config() -> Config {
    #[expect(deprecated, reason = "it lacks post-quantum key exchange, but the alternative needs cmake")]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    Agent::config_builder()
        .user_agent(concat!("segue/", env!("CARGO_PKG_VERSION")))
        // Some servers compress unasked, which is undone. To ask for it would cost the ranges.
        .accept_encoding(AutoHeaderValue::None)
        .timeout_resolve(Some(TIMEOUT))
        .timeout_connect(Some(TIMEOUT))
        .timeout_per_read(Some(TIMEOUT))
        .max_idle_connections(0)
        // ureq refuses a redirect with a space or an accent in it.
        .max_redirects(0)
        .proxy(None)
        .http_status_as_error(false)
        .tls_config(tls.build())
        .build()
}

/// One response. Each has an agent of its own, because ureq can close only all of an agent's sockets.
struct Exchange {
    response: Response<ureq::Body>,
    disconnect: Arc<Disconnect>,
}

/// What a response said.
#[derive(Clone)]
pub(in crate::source) struct Facts {
    pub url: Url,
    /// What tells one version of a file from another.
    pub version: Option<String>,
    pub length: Option<u64>,
    pub seekable: bool,
    pub live: bool,
    pub media_type: String,
    pub station: Option<String>,
}

pub(super) struct Body {
    pub reader: Box<dyn Read + Send + Sync>,
    /// Where in the file the next byte belongs.
    pub position: u64,
    pub since: Instant,
}

fn login(url: &Url) -> Option<String> {
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    if pair == ":" {
        return None;
    }
    let bytes: Vec<u8> = percent_decode_str(&pair).collect();
    Some(format!("Basic {}", BASE64_STANDARD.encode(bytes)))
}

fn ask(url: &Url, from: u64, watch: &Watch) -> io::Result<Exchange> {
    let proxy = proxy_for(url, |name| std::env::var(name).ok())?;
    let is_to_proxy = proxy.is_some() && url.scheme() == "http";
    let connector = SharedConnector.chain(Mender { is_to_proxy });
    let agent = Agent::with_parts(CONFIG.clone(), connector, DefaultResolver::default());
    let disconnect: Arc<Disconnect> = Arc::new({
        let agent = agent.clone();
        move || agent.clone().shutdown()
    });
    watch.on_abandon(&disconnect);

    let address = url.origin().ascii_serialization() + &url[Position::BeforePath..Position::AfterQuery];
    let mut request = agent.get(&address);
    let mut proxy_login = None;
    match proxy {
        Some(proxy) if is_to_proxy => {
            request = agent
                .get(format!("{}/{address}", proxy.origin().ascii_serialization()))
                .header("Host", &url[Position::BeforeHost..Position::AfterPort]);
            proxy_login = login(&proxy);
        }
        Some(proxy) => {
            request = request.config().proxy(Some(Proxy::new(proxy.as_str()).map_err(in_words)?)).build()
        }
        None => {}
    }
    let headers = [
        ("Icy-MetaData", Some("1".into())),
        ("Range", (from > 0).then(|| format!("bytes={from}-"))),
        ("Authorization", login(url)),
        ("Proxy-Authorization", proxy_login),
    ];
    for (name, value) in headers {
        if let Some(value) = value {
            request = request.header(name, value);
        }
    }
    let response = timed(watch, || request.call().map_err(in_words))?;
    Ok(Exchange { response, disconnect })
}

/// The response, and the URL that gave it. A login goes only to the server that it was given for.
fn follow_redirects(asked: &Url, from: u64, watch: &Watch) -> io::Result<(Exchange, Url)> {
    let mut url = asked.clone();
    for _ in 0..=MAX_REDIRECTS {
        let exchange = ask(&url, from, watch)?;
        let response = &exchange.response;
        let target = match response.headers().get("location") {
            Some(target) if response.status().is_redirection() => target,
            _ => return Ok((exchange, url)),
        };
        let target = url.join(&percent_encode(target.as_bytes(), CONTROLS).to_string()).ok();
        url = target
            .filter(|url| ["http", "https"].contains(&url.scheme()))
            .ok_or(io::Error::other("the server redirected to something that is not an HTTP URL"))?;
        let is_upgrade =
            url.host() == asked.host() && url.scheme() == "https" && url.port().or(asked.port()).is_none();
        if url.username().is_empty() && (url.origin() == asked.origin() || is_upgrade) {
            let _ = url.set_username(asked.username()).and(url.set_password(asked.password()));
        }
    }
    Err(io::Error::other(format!("more than the limit of {MAX_REDIRECTS} redirects")))
}

pub(super) fn request(url: &Url, from: u64, watch: &Arc<Watch>) -> io::Result<(Facts, Body)> {
    let (Exchange { response, disconnect }, url) = follow_redirects(url, from, watch)?;
    if !response.status().is_success() {
        return Err(io::Error::other(format!("the server answered {}", response.status())));
    }
    let headers = response.headers();
    let header =
        |name| headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).trim().to_owned());
    let number = |name| header(name)?.parse::<u64>().ok();
    let range = if response.status() == 206 { header("content-range") } else { None };
    let is_compressed = header("content-encoding").is_some_and(|encoding| encoding == "gzip");
    let interval = number("icy-metaint").filter(|&interval| interval > 0);
    let (position, length) = match range.as_deref().and_then(parse_range) {
        Some(range) => range,
        None if is_compressed => (0, None),
        None => (0, number("content-length")),
    };
    let facts = Facts {
        url,
        version: header("last-modified").or(header("etag")),
        live: length.is_none() && headers.keys().any(|name| name.as_str().starts_with("icy-")),
        // With titles in it, the stated length is not that of the audio.
        length: if interval.is_some() { None } else { length },
        seekable: length.is_some()
            && interval.is_none()
            && header("accept-ranges").is_some_and(|unit| unit == "bytes"),
        media_type: header("content-type").unwrap_or_default().to_ascii_lowercase(),
        station: header("icy-name").filter(|name| !name.is_empty()),
    };
    let reader =
        Timed { reader: response.into_body().into_reader(), watch: watch.clone(), _disconnect: disconnect };
    let reader: Box<dyn Read + Send + Sync> = match interval {
        Some(interval) => Box::new(TitleFilter::new(reader, interval, watch.clone())),
        None => Box::new(reader),
    };
    Ok((facts, Body { reader, position, since: Instant::now() }))
}

/// The first byte and the whole length in `bytes FIRST-LAST/LENGTH`.
fn parse_range(range: &str) -> Option<(u64, Option<u64>)> {
    let (first, rest) = range.strip_prefix("bytes ")?.split_once('-')?;
    let (_, length) = rest.split_once('/')?;
    Some((first.parse().ok()?, length.parse().ok()))
}

/// Every wait for the network goes through here, so that a server cannot hold a track by dripping.
fn timed<T>(watch: &Watch, wait: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    watch.check()?;
    let begun = Instant::now();
    let outcome = wait();
    watch.note_wait(begun.elapsed());
    if watch.is_abandoned() {
        // The socket has been closed, which must not pass for the end of a file.
        watch.check()?;
    }
    outcome
}

struct Timed<R> {
    reader: R,
    watch: Arc<Watch>,
    /// The watch can close the connection for as long as this is held.
    _disconnect: Arc<Disconnect>,
}

impl<R: Read> Read for Timed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        timed(&self.watch, || self.reader.read(buffer)).map_err(|error| in_words(error.into()))
    }
}

fn in_words(error: ureq::Error) -> io::Error {
    match error {
        ureq::Error::Io(error) => error,
        ureq::Error::Timeout(_) => {
            io::Error::other(format!("timed out: no answer in {} s", TIMEOUT.as_secs()))
        }
        other => io::Error::other(other.to_string()),
    }
}
