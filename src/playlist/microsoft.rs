//! Windows Media's playlists: ASX, its older `[Reference]` form, and WPL.
//!
//! ASX only looks like XML. Its tags are in any case, need not be closed, and hold bare ampersands,
//! so an XML parser refuses most real files. `base::xml` reads them, but takes a tag that is not closed
//! for empty, which would lose its title.

use super::ParsedRows;
use crate::base::Outcome;
use crate::base::text::{numbered_lines, strip_prefix_any_case};
use crate::decode::Tag;
use crate::track::Label;

pub(super) fn parse(text: &str) -> Outcome<ParsedRows> {
    if text.trim_start().starts_with('[') { parse_references(text) } else { parse_markup(text) }
}

/// `Ref1=URL`. Later lines are other ways to the same stream.
fn parse_references(text: &str) -> Outcome<ParsedRows> {
    let mut rows = ParsedRows::default();
    let targets = numbered_lines(text).filter_map(|(line, content)| {
        Some((line, strip_prefix_any_case(content.trim(), "ref")?.split_once('=')?.1.trim()))
    });
    if let Some((line, target)) = targets.min_by_key(|(_, target)| is_unplayable(target)) {
        rows.push(target, Label::default(), line)?;
    }
    Ok(rows)
}

fn is_unplayable(target: &str) -> bool {
    ["mms", "rtsp"].iter().any(|scheme| strip_prefix_any_case(target, scheme).is_some())
        && target.contains("://")
}

#[derive(Default)]
struct AsxEntry {
    label: Label,
    /// With its line. An entry may name several ways to one stream.
    target: Option<(String, usize)>,
}

fn parse_markup(mut text: &str) -> Outcome<ParsedRows> {
    let mut rows = ParsedRows::default();
    let mut entry = None::<AsxEntry>;
    let mut line = 1;
    let close = |entry: Option<AsxEntry>, rows: &mut ParsedRows| match entry {
        Some(AsxEntry { label, target: Some((target, line)) }) => rows.push(&target, label, line),
        _ => Ok(()),
    };
    while let Some(start) = text.find('<') {
        line += numbered_lines(&text[..=start]).count() - 1;
        text = &text[start..];
        let end =
            if text.starts_with("<!--") { text.find("-->") } else { tag_end(text) }.unwrap_or(text.len());
        let tag = &text[1..end.max(1)];
        let after = text.get(end + 1..).unwrap_or_default();
        let name = tag.split(char::is_whitespace).next().unwrap_or_default().to_ascii_lowercase();
        let content = || unescaped(after.split('<').next().unwrap_or_default());
        let target = attribute(tag, if name == "media" { "src" } else { "href" }).map(unescaped);
        match (&*name, &mut entry, target) {
            ("entry", ..) => close(entry.replace(AsxEntry::default()), &mut rows)?,
            ("/entry", ..) => close(entry.take(), &mut rows)?,
            ("title", Some(entry), _) => entry.label.tags.set(Tag::Title, &content()),
            ("author", Some(entry), _) => entry.label.tags.set(Tag::Artist, &content()),
            ("ref", Some(entry), Some(target)) => {
                entry.target.take_if(|(known, _)| is_unplayable(known));
                entry.target.get_or_insert((target, line));
            }
            ("ref" | "entryref" | "media", _, Some(target)) => {
                close(entry.take(), &mut rows)?;
                rows.push(&target, Label::default(), line)?;
            }
            ("ref" | "entryref" | "media", _, None) => {
                rows.fault(line, format!("the <{name}> names no source"))?
            }
            _ => {}
        }
        line += numbered_lines(&format!("{tag}>")).count() - 1;
        text = after;
    }
    close(entry, &mut rows)?;
    Ok(rows)
}

fn tag_end(text: &str) -> Option<usize> {
    let mut is_quoted = false;
    text.find(|character| {
        is_quoted ^= character == '"';
        character == '>' && !is_quoted
    })
}

fn attribute<'a>(tag: &'a str, wanted: &str) -> Option<&'a str> {
    let mut rest = tag;
    loop {
        let (before, value) = rest.split_once('=')?;
        let value = value.trim_start();
        let (value, after) = match value.chars().next()? {
            quote @ ('"' | '\'') => value[1..].split_once(quote)?,
            _ => value.split_once(char::is_whitespace).unwrap_or((value.trim_end_matches('/'), "")),
        };
        if before.split_whitespace().next_back().is_some_and(|name| name.eq_ignore_ascii_case(wanted)) {
            return Some(value);
        }
        rest = after;
    }
}

/// An ampersand that starts no entity stands for itself.
fn unescaped(text: &str) -> String {
    let mut parts = text.split('&');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let known = part.split_once(';').and_then(|(name, rest)| Some((entity(name)?, rest)));
        let (character, rest) = known.unwrap_or(('&', part));
        plain.push(character);
        plain.push_str(rest);
    }
    plain
}

/// ASX allows an entity's name in any letter case.
fn entity(name: &str) -> Option<char> {
    let reference = format!("&{};", name.to_ascii_lowercase());
    quick_xml::escape::unescape(&reference).ok()?.chars().next()
}
