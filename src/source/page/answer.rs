//! yt-dlp's JSON. Each site fills in other fields, so one that is missing or of another type is passed over.

use std::cmp::Reverse;
use std::sync::Arc;

use serde_json::Value;
use ureq::http::{HeaderName, HeaderValue};
use url::Url;

use crate::base::{Failure, Outcome, limits, urls};
use crate::source::Location;
use crate::source::cookies::Cookies;
use crate::source::link::{About, PageSound};

const PROTOCOLS: [&str; 4] = ["http", "https", "m3u8", "m3u8_native"];
/// These would need ffmpeg.
const FOREIGN_CODECS: [&str; 6] = ["ac-3", "ac3", "ac-4", "ec-3", "eac3", "dts"];
/// The request sets these itself.
const OWN_HEADERS: [&str; 8] = [
    "accept-encoding",
    "connection",
    "content-length",
    "cookie",
    "host",
    "icy-metadata",
    "range",
    "transfer-encoding",
];

/// One track of a page.
pub(super) enum PageTrack {
    Sound(Arc<PageSound>),
    /// It has a page of its own, which is looked up in its turn.
    Page(Location, Box<About>),
    Unplayable(Failure),
}

pub(super) fn read(json: &[u8]) -> Outcome<Arc<[PageTrack]>> {
    let info: Value = serde_json::from_slice(json)
        .map_err(|error| Failure::new(format!("yt-dlp's answer cannot be read: {error}")))?;
    let mut items = Vec::new();
    gather(&info, &Value::Null, &mut items)?;
    if items.is_empty() { Err(Failure::new("yt-dlp found no tracks in it")) } else { Ok(items.into()) }
}

/// Lists within a list are flattened. The parser has bounded their depth.
fn gather(info: &Value, list: &Value, items: &mut Vec<PageTrack>) -> Outcome {
    if let Some(entries) = info["entries"].as_array() {
        for entry in entries {
            gather(entry, info, items)?;
        }
        return Ok(());
    }
    if items.len() == limits::QUEUE_ENTRIES {
        return Err(limits::too_many_entries());
    }
    items.push(item(info, list).unwrap_or_else(PageTrack::Unplayable));
    Ok(())
}

fn item(info: &Value, list: &Value) -> Outcome<PageTrack> {
    if !info.is_object() {
        return Err(Failure::new("yt-dlp could not read this track"));
    }
    let about = about(info, list);
    if matches!(info["_type"].as_str(), Some("url" | "url_transparent")) {
        return Ok(PageTrack::Page(Location::remote(web_url(&info["url"])?)?, Box::new(about)));
    }
    let format = best_format(info)?;
    let url = web_url(&format["url"])?;
    let field = |name: &str| if format[name].is_null() { &info[name] } else { &format[name] };
    let headers = field("http_headers").as_object().into_iter().flatten();
    let headers = Vec::from_iter(headers.filter_map(|(name, value)| header(name, value.as_str()?)));

    let cookies = Cookies::default();
    // Old versions give the cookies as a header, and later ones in a field, with their scopes.
    for (_, pairs) in headers.iter().filter(|(name, _)| name == "cookie") {
        for pair in pairs.split(';') {
            cookies.set(&format!("{}; Path=/", pair.trim()), &url);
        }
    }
    for cookie in scoped_cookies(format["cookies"].as_str().unwrap_or_default()) {
        cookies.set(&cookie, &url);
    }

    let chunk_size = field("downloader_options")["http_chunk_size"].as_f64().filter(|&size| size >= 1.0);
    Ok(PageTrack::Sound(Arc::new(PageSound {
        about,
        url,
        headers: headers.into_iter().filter(|(name, _)| !OWN_HEADERS.contains(&name.as_str())).collect(),
        cookies,
        chunk_size: chunk_size.map(|size| size as u64),
        has_played: false.into(),
    })))
}

fn web_url(value: &Value) -> Outcome<Url> {
    let url = value.as_str().and_then(|text| Url::parse(text).ok());
    url.filter(|url| ["http", "https"].contains(&url.scheme()))
        .ok_or(Failure::new("a web page may name only http:// and https:// URLs, and no local file"))
}

/// Sound alone comes first. Of videos, the one with the best sound does, and then the smallest.
fn best_format(info: &Value) -> Outcome<&Value> {
    let listed = info["formats"].as_array().filter(|formats| !formats.is_empty());
    let formats = listed.map_or(std::slice::from_ref(info), Vec::as_slice);
    let with_sound = || formats.iter().filter(|format| format["acodec"] != "none");
    let is_readable = |format: &&Value| {
        let has_protocol = format["protocol"].as_str().is_none_or(|protocol| PROTOCOLS.contains(&protocol));
        has_protocol && format["has_drm"] != true && web_url(&format["url"]).is_ok()
    };
    let rank = |format: &&Value| {
        let number = |name: &str| format[name].as_f64().unwrap_or_default() as i64;
        let codec = format["acodec"].as_str().unwrap_or_default();
        let is_native = !FOREIGN_CODECS.iter().any(|foreign| codec.starts_with(foreign));
        let is_only_sound = format["vcodec"] == "none";
        let video = (number("language_preference"), number("abr"), Reverse(number("height")));
        (is_only_sound, is_native, if is_only_sound { None } else { Some(video) })
    };
    // yt-dlp lists the best last, and the last of equals is the one that is taken.
    if let Some(best) = with_sound().filter(is_readable).max_by_key(rank) {
        return Ok(best);
    }
    let Some(format) = with_sound().next_back().filter(|format| format["url"].is_string()) else {
        return Err(Failure::new("yt-dlp found no sound in it"));
    };
    web_url(&format["url"])?;
    if format["has_drm"] == true {
        return Err(Failure::new("its sound has DRM, which is not supported"));
    }
    Err(Failure::new(format!(
        "its sound comes by {}; only plain HTTP and HLS are supported",
        format["protocol"]
    )))
}

/// `None` if a request cannot carry it.
fn header(name: &str, value: &str) -> Option<(String, String)> {
    let name = HeaderName::try_from(name).ok()?;
    HeaderValue::try_from(value).ok()?;
    // The referrer is the page's URL, whose login is only for the page's server.
    let value = if name == "referer" { urls::without_password(value) } else { value.into() };
    Some((name.as_str().into(), value))
}

/// Divides `a=1; Domain=.host; Path=/; Secure; b=2; …` into `Set-Cookie` headers.
fn scoped_cookies(field: &str) -> Vec<String> {
    let mut cookies: Vec<String> = Vec::new();
    for part in field.split("; ").filter(|part| !part.is_empty()) {
        let (name, value) = part.split_once('=').unwrap_or((part, ""));
        match (name, cookies.last_mut()) {
            // A domain with no dot in front means that one host, as a header with no domain does.
            ("Domain", Some(_)) if !value.starts_with('.') => {}
            ("Expires" | "Version", Some(_)) => {}
            ("Domain" | "Path" | "Secure", Some(cookie)) => *cookie += &format!("; {part}"),
            _ => cookies.push(format!("{name}={}", unquoted(value))),
        }
    }
    cookies
}

/// Python puts a value with odd characters in quotes, with backslashes and octal escapes.
fn unquoted(value: &str) -> String {
    let Some(mut rest) = value.strip_prefix('"').and_then(|inside| inside.strip_suffix('"')) else {
        return value.into();
    };
    let mut plain = String::new();
    while let Some((before, escape)) = rest.split_once('\\') {
        plain += before;
        let octal = escape.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok());
        let Some(character) = octal.map(char::from).or(escape.chars().next()) else { return plain };
        plain.push(character);
        rest = &escape[if octal.is_some() { 3 } else { character.len_utf8() }..];
    }
    plain + rest
}

fn about(info: &Value, list: &Value) -> About {
    let text = |names: &[&str]| {
        names.iter().find_map(|&name| info[name].as_str().filter(|text| !text.is_empty())).map(String::from)
    };
    let cover = |info: &Value| {
        let best = info["thumbnails"].as_array().and_then(|thumbnails| thumbnails.last());
        let url = web_url(&info["thumbnail"]).ok().or_else(|| web_url(&best?["url"]).ok());
        Location::remote(url?).ok()
    };
    let chapter = |chapter: &Value| {
        let title = chapter["title"].as_str().map(String::from);
        Some((chapter["start_time"].as_f64()?, chapter["end_time"].as_f64(), title))
    };
    let date = text(&["release_date", "upload_date"])
        .and_then(|digits| jiff::civil::Date::strptime("%Y%m%d", digits).ok());
    About {
        title: text(&["track", "title"]),
        artist: text(&["artist", "creator", "uploader", "channel"]),
        album: text(&["album", "series"]),
        date: date.map(|date| date.to_string()),
        duration: info["duration"].as_f64().filter(|&seconds| seconds > 0.0 && info["is_live"] != true),
        cover: cover(info).or_else(|| cover(list)),
        chapters: info["chapters"].as_array().into_iter().flatten().filter_map(chapter).collect(),
    }
}
