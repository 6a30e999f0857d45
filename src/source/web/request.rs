//! One request: through any proxy, with any login and cookies, and along its redirects.

use std::fmt;
use std::io::{self, Read};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use percent_encoding::{CONTROLS, percent_encode};
use ureq::config::{AutoHeaderValue, Config};
use ureq::http::{Response, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::Connector;
use ureq::{Agent, Proxy, RequestBuilder};
use url::{Position, Url};

use super::icy::TitleFilter;
use super::proxy::proxy_for;
use super::wire::{Mender, SharedConnector};
use crate::base::urls;
use crate::source::PageLink;
use crate::source::context::{Disconnect, ReadContext};

const TIMEOUT: Duration = Duration::from_secs(10);
const POST_TIMEOUT: Duration = Duration::from_secs(60);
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
pub(in crate::source) struct ResponseFacts {
    /// Where the redirects ended.
    pub url: Url,
    etag: Option<String>,
    last_modified: Option<String>,
    pub length: Option<u64>,
    pub seekable: bool,
    pub live: bool,
    pub media_type: String,
    /// A station's name, in a code page that nothing states.
    pub station: Option<Vec<u8>>,
}

impl ResponseFacts {
    /// Whether two responses are of one version of a file. Each copy in a cache may have its own date,
    /// and each server of a farm its own ETag, so it is enough that one of the two is equal.
    pub fn is_same_file(&self, other: &Self) -> bool {
        let etags = agree(&self.etag, &other.etag);
        let dates = agree(&self.last_modified, &other.last_modified);
        let is_same_version = etags == Some(true) || dates.or(etags).unwrap_or(true);
        is_same_version && agree(&self.length, &other.length).unwrap_or(true)
    }
}

/// `None` unless both are known.
fn agree<T: PartialEq>(one: &Option<T>, other: &Option<T>) -> Option<bool> {
    Some(one.as_ref()? == other.as_ref()?)
}

pub(super) struct Body {
    pub reader: Box<dyn Read + Send + Sync>,
    /// Where in the file the next byte belongs.
    pub position: u64,
    /// Where it stops, if only a chunk was asked for.
    pub end: Option<u64>,
    pub since: Instant,
}

/// An answer that is no success.
#[derive(Debug)]
struct BadStatus(StatusCode);

impl fmt::Display for BadStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "the server answered {}", self.0)
    }
}

impl std::error::Error for BadStatus {}

/// The status, if the server refused the request, as it does a link that has expired.
pub(super) fn refusal(error: &io::Error) -> Option<u16> {
    let BadStatus(status) = error.get_ref()?.downcast_ref::<BadStatus>()?;
    if status.is_client_error() { Some(status.as_u16()) } else { None }
}

/// The bytes that are asked for.
#[derive(Clone, Copy)]
struct Range {
    from: u64,
    end: Option<u64>,
}

impl Range {
    fn header(self) -> String {
        let last = self.end.map(|end| (end - 1).to_string());
        format!("bytes={}-{}", self.from, last.unwrap_or_default())
    }
}

/// Begins a request that goes through the proxy for its URL, if there is one. `method` is given the address.
fn route<Kind>(
    url: &Url,
    method: impl FnOnce(&Agent, String) -> RequestBuilder<Kind>,
) -> io::Result<(Agent, RequestBuilder<Kind>)> {
    let proxy = proxy_for(url, |name| std::env::var(name).ok())?;
    let is_to_proxy = proxy.is_some() && url.scheme() == "http";
    let connector = SharedConnector.chain(Mender { is_to_proxy });
    let agent = Agent::with_parts(CONFIG.clone(), connector, DefaultResolver::default());
    let address = url.origin().ascii_serialization() + &url[Position::BeforePath..Position::AfterQuery];
    let request = match proxy {
        Some(proxy) if is_to_proxy => {
            let request = method(&agent, format!("{}/{address}", proxy.origin().ascii_serialization()))
                .header("Host", &url[Position::BeforeHost..Position::AfterPort]);
            match urls::authorization(&proxy) {
                Some(login) => request.header("Proxy-Authorization", login),
                None => request,
            }
        }
        Some(proxy) => {
            let proxy = Proxy::new(proxy.as_str()).map_err(to_io_error)?;
            method(&agent, address).config().proxy(Some(proxy)).build()
        }
        None => method(&agent, address),
    };
    Ok((agent, request))
}

/// Gives the head of the answer. It follows no redirect, so `authorization` reaches only that URL.
pub fn post_json(url: &Url, authorization: &str, body: &str) -> io::Result<Response<()>> {
    let (_, request) = route(url, |agent, address| agent.post(address))?;
    // A server that works on the request for long is waited for, as to ask again could repeat its effect.
    let request = request.config().timeout_per_read(None).timeout_global(Some(POST_TIMEOUT)).build();
    match request.header("Authorization", authorization).content_type("application/json").send(body) {
        Ok(response) => Ok(response.map(drop)),
        Err(ureq::Error::Timeout(_)) => Err(io::Error::other("timed out")),
        Err(error) => Err(to_io_error(error)),
    }
}

fn ask(url: &Url, range: Option<Range>, context: &ReadContext) -> io::Result<Exchange> {
    let (agent, mut request) = route(url, |agent, address| agent.get(address))?;
    let disconnect: Arc<Disconnect> = Arc::new(move || agent.clone().shutdown());
    context.on_abandon(&disconnect);

    let sound = context.link().map(PageLink::sound);
    for (name, value) in sound.iter().flat_map(|sound| sound.headers_for(url)) {
        request = request.header(name, value);
    }
    let cookies = sound.as_ref().map_or(context.cookies(), |sound| &sound.cookies);
    let headers = [
        ("Icy-MetaData", Some("1".into())),
        ("Range", range.map(Range::header)),
        ("Cookie", cookies.header_for(url)),
        ("Authorization", urls::authorization(url)),
    ];
    for (name, value) in headers {
        if let Some(value) = value {
            request = request.header(name, value);
        }
    }
    let response = timed(context, || request.call().map_err(to_io_error))?;
    for header in response.headers().get_all("set-cookie") {
        cookies.set(&String::from_utf8_lossy(header.as_bytes()), url);
    }
    Ok(Exchange { response, disconnect })
}

/// The response, and the URL that gave it. A login goes only to the server that it was given for.
fn follow_redirects(asked: &Url, range: Option<Range>, context: &ReadContext) -> io::Result<(Exchange, Url)> {
    let mut url = asked.clone();
    for _ in 0..=MAX_REDIRECTS {
        let exchange = ask(&url, range, context)?;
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

fn is_from_station(response: &Response<ureq::Body>) -> bool {
    response.headers().keys().any(|name| name.as_str().starts_with("icy-"))
}

/// Whether a request for all of a source has to be made again without `Range`. An empty file has no
/// such range, and some stations make up a length for it.
fn mishandles_range(response: &Response<ureq::Body>) -> bool {
    match response.status().as_u16() {
        400 | 416 | 501 => true,
        206 => is_from_station(response) || response.headers().contains_key("content-encoding"),
        _ => false,
    }
}

/// Even the whole is asked for as a range, since a server that obeys ranges need not offer them.
pub(super) fn request(url: &Url, from: u64, context: &Arc<ReadContext>) -> io::Result<(ResponseFacts, Body)> {
    let chunk_size = context.link().and_then(|link| link.sound().chunk_size);
    let end = chunk_size.map(|size| from.saturating_add(size));
    let (mut exchange, mut url) = follow_redirects(url, Some(Range { from, end }), context)?;
    if from == 0 && mishandles_range(&exchange.response) {
        drop(exchange);
        (exchange, url) = follow_redirects(&url, None, context)?;
    }
    let Exchange { response, disconnect } = exchange;
    if !response.status().is_success() {
        return Err(io::Error::other(BadStatus(response.status())));
    }
    let headers = response.headers();
    let header =
        |name| headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).trim().to_owned());
    let number = |name| header(name)?.parse::<u64>().ok();
    let is_partial = response.status() == 206;
    let range = if is_partial { header("content-range").as_deref().and_then(parse_range) } else { None };
    if is_partial && range.is_none() && from > 0 {
        return Err(io::Error::other("the server sent a part of the file, and did not say which"));
    }
    let offers_ranges = header("accept-ranges").is_some_and(|unit| unit.to_lowercase().contains("bytes"));
    let is_compressed = header("content-encoding").is_some_and(|encoding| encoding == "gzip");
    let interval = number("icy-metaint").filter(|&interval| interval > 0);
    let (position, length) = match range {
        Some(range) => range,
        None if is_compressed => (0, None),
        None => (0, number("content-length")),
    };
    let facts = ResponseFacts {
        url,
        etag: header("etag").map(|etag| etag.trim_start_matches("W/").into()),
        last_modified: header("last-modified"),
        live: length.is_none() && is_from_station(&response),
        // With titles in it, the stated length is not that of the audio.
        length: if interval.is_some() { None } else { length },
        seekable: length.is_some() && interval.is_none() && (offers_ranges || range.is_some()),
        media_type: header("content-type").unwrap_or_default().to_ascii_lowercase(),
        station: headers.get("icy-name").map(|name| name.as_bytes().to_vec()).filter(|name| !name.is_empty()),
    };
    let reader = Timed {
        reader: response.into_body().into_reader(),
        context: context.clone(),
        _disconnect: disconnect,
    };
    let reader: Box<dyn Read + Send + Sync> = match interval {
        Some(interval) => Box::new(TitleFilter::new(reader, interval, context.clone())),
        None => Box::new(reader),
    };
    let end = if is_partial { end } else { None };
    Ok((facts, Body { reader, position, end, since: Instant::now() }))
}

/// The first byte and the whole length in `bytes FIRST-LAST/LENGTH`. Servers misspell the unit.
fn parse_range(range: &str) -> Option<(u64, Option<u64>)> {
    let (first, rest) = range.trim_start_matches(|c: char| !c.is_ascii_digit()).split_once('-')?;
    let (_, length) = rest.split_once('/')?;
    Some((first.trim().parse().ok()?, length.trim().parse().ok()))
}

/// Every wait for the network is counted here, so that a server that sends very slowly times out too.
fn timed<T>(context: &ReadContext, wait: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    context.check()?;
    let begun = Instant::now();
    let outcome = wait();
    context.note_wait(begun.elapsed());
    if context.is_abandoned() {
        // The socket has been closed, which must not pass for the end of a file.
        context.check()?;
    }
    outcome
}

struct Timed<R> {
    reader: R,
    context: Arc<ReadContext>,
    /// The context can close the connection for as long as this is held.
    _disconnect: Arc<Disconnect>,
}

impl<R: Read> Read for Timed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        timed(&self.context, || self.reader.read(buffer)).map_err(|error| to_io_error(error.into()))
    }
}

fn to_io_error(error: ureq::Error) -> io::Error {
    match error {
        ureq::Error::Io(error) => error,
        ureq::Error::Timeout(_) => {
            io::Error::other(format!("timed out: no answer in {} s", TIMEOUT.as_secs()))
        }
        other => io::Error::other(other.to_string()),
    }
}
