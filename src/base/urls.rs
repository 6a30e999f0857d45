//! Keeps the secrets in URLs, which are their logins and queries, out of what is shown.
//!
//! It works on text, because a URL that is not valid has to be named in an error too.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use url::Url;

/// The length of the login, with its `@`, in what follows a `://`.
fn login_length(rest: &str) -> usize {
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    // What stands where the port should is a password that has one of those marks in it.
    let is_cut_short = !authority.contains(['@', ']'])
        && authority.rsplit_once(':').is_some_and(|(_, port)| port.contains(|c: char| !c.is_ascii_digit()));
    let searched = if is_cut_short { rest } else { authority };
    searched.rfind('@').map_or(0, |at| at + 1)
}

/// The part of a URL between its login and its query. Other text is given back whole.
pub fn host_and_path(url: &str) -> &str {
    let Some((_, rest)) = url.split_once("://") else { return url };
    rest[login_length(rest)..].split(['?', '#']).next().unwrap_or_default()
}

/// One URL as people are shown it. Other text is given back whole.
pub fn redact(url: &str) -> String {
    let Some((scheme, _)) = url.split_once("://") else { return url.into() };
    // A relay's path may hold another URL.
    let parts = host_and_path(url).split("://");
    parts.fold(scheme.into(), |shown, rest| shown + "://" + &rest[login_length(rest)..])
}

/// Redacts each URL in a sentence or a command line. One ends at a space, unless it is in quotes.
pub fn redact_all(mut text: &str) -> String {
    let mut shown = String::new();
    while let Some(at) = text.find("://") {
        let (before, rest) = text.split_at(at);
        let opener = before.chars().rfind(|c| !c.is_ascii_alphanumeric());
        let end = match opener {
            Some(quote @ ('"' | '\'' | '`')) => {
                let mut quotes = rest.match_indices(quote).map(|(at, _)| at);
                quotes.find(|at| !rest[at + 1..].starts_with(char::is_alphanumeric))
            }
            _ => rest.find(char::is_whitespace),
        };
        let url = rest[..end.unwrap_or(rest.len())].trim_end_matches([':', ',', ';', ')']);
        shown += before;
        shown += &redact(url);
        text = &rest[url.len()..];
    }
    shown + text
}

/// One URL as programs are given it.
pub fn without_password(url: &str) -> String {
    let mut parts = url.split("://");
    let scheme = parts.next().unwrap_or_default().to_owned();
    parts.fold(scheme, |given, rest| {
        let (login, place) = rest.split_at(login_length(rest));
        match login.split_once(':') {
            Some((user, _)) => format!("{given}://{user}@{place}"),
            None => format!("{given}://{rest}"),
        }
    })
}

/// The value of the header that carries a URL's login.
pub fn authorization(url: &Url) -> Option<String> {
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    if pair == ":" {
        return None;
    }
    let bytes: Vec<u8> = percent_decode_str(&pair).collect();
    Some(format!("Basic {}", BASE64_STANDARD.encode(bytes)))
}

/// Whether a file that stores these lines has to be private.
pub fn has_secret(text: &str) -> bool {
    let mut urls = text.lines().flat_map(|line| line.split("://").skip(1));
    urls.any(|rest| rest.contains('?') || login_length(rest) > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn people_see_no_login_or_query_and_programs_no_password() {
        for (url, for_people, for_programs) in [
            ("http://ann:p w@host/a b?t=1 2", "http://host/a b", "http://ann@host/a b?t=1 2"),
            ("http://ann:a/b?c@host/", "http://host/", "http://ann@host/"),
            ("http://host:80?to=a:b@c", "http://host:80", "http://host:80?to=a:b@c"),
            ("http://[::1]/a@b", "http://[::1]/a@b", "http://[::1]/a@b"),
            ("/music/why?.mp3", "/music/why?.mp3", "/music/why?.mp3"),
        ] {
            assert_eq!(redact(url), for_people);
            assert_eq!(without_password(url), for_programs);
        }
    }

    #[test]
    fn a_sentence_keeps_its_other_words() {
        let said = redact_all("play 'http://h/a b?t=1 2' http://key@h/b?t=3: why? See http:// or a@b");
        assert_eq!(said, "play 'http://h/a b' http://h/b: why? See http:// or a@b");
    }
}
