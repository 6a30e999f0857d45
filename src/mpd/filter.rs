//! Filters: pairs such as `artist Björk`, and expressions such as `(!(Artist == 'Björk'))`.

use regex_lite::{Regex, RegexBuilder};

use super::catalogue::MpdCatalogue;
use super::song::Song;
use super::wire::{self, Answered, Code, Stop, expected, unquoted};
use crate::base::collate::folded;
use crate::decode::Tag;

/// In one filter, counting each pair of brackets.
const MAX_TERMS: usize = 100;
const MAX_REGEX_BYTES: usize = 64 << 10;

pub enum Filter {
    All(Vec<Filter>),
    Not(Box<Filter>),
    /// With no tag, any.
    Tag(Option<Tag>, Test),
    Uri(Test),
    /// With no slash at its end.
    Base(String),
    ModifiedSince(i64),
    AddedSince(i64),
    /// The rate and the channels, where they matter.
    Format(Option<u32>, Option<usize>),
}

pub struct Test {
    kind: Comparison,
    ignores_case: bool,
    /// Rules out most of the library's texts at once.
    may_match: Option<Box<dyn Fn(u32) -> bool>>,
}

enum Comparison {
    Equals(String),
    Contains(String),
    StartsWith(String),
    Matches(Regex),
}

/// Unlike in segue's own search, accents count.
fn without_case(text: &str) -> String {
    if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.to_uppercase().to_lowercase().replace('ς', "σ")
    }
}

impl Test {
    fn passes(&self, text: &str) -> bool {
        match (&self.kind, self.ignores_case) {
            (Comparison::Equals(wanted), false) => text == wanted,
            (Comparison::Equals(wanted), true) => without_case(text) == *wanted,
            (Comparison::Contains(wanted), false) => text.contains(wanted),
            (Comparison::Contains(wanted), true) => without_case(text).contains(wanted),
            (Comparison::StartsWith(wanted), false) => text.starts_with(wanted),
            (Comparison::StartsWith(wanted), true) => without_case(text).starts_with(wanted),
            // The crate ignores the case of ASCII alone.
            (Comparison::Matches(pattern), true) if !text.is_ascii() => {
                [text.into(), text.to_lowercase(), text.to_uppercase()]
                    .iter()
                    .any(|text| pattern.is_match(text))
            }
            (Comparison::Matches(pattern), _) => pattern.is_match(text),
        }
    }
}

impl Filter {
    pub fn admits(&self, song: &Song) -> bool {
        match self {
            Self::All(filters) => filters.iter().all(|filter| filter.admits(song)),
            Self::Not(filter) => !filter.admits(song),
            Self::Tag(wanted, test) => {
                let held = wanted.map(|tag| tag.with_stand_ins().iter().copied().find(|&tag| song.has(tag)));
                let may_match =
                    |id: Option<u32>| id.zip(test.may_match.as_ref()).is_none_or(|(id, may)| may(id));
                match held {
                    Some(None) => test.passes(""),
                    _ => song
                        .values(|tag, id| held.is_none_or(|held| held == Some(tag)) && may_match(id))
                        .any(|(_, value)| test.passes(value)),
                }
            }
            Self::Uri(test) => test.passes(&song.uri()),
            Self::Base(base) => {
                base.is_empty()
                    || song
                        .uri()
                        .strip_prefix(base)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            }
            Self::ModifiedSince(time) => song.modified().is_some_and(|modified| i64::from(modified) >= *time),
            Self::AddedSince(time) => song.added().is_some_and(|added| i64::from(added) >= *time),
            Self::Format(rate, channels) => {
                song.rate_and_channels().is_some_and(|(own_rate, own_channels)| {
                    rate.is_none_or(|rate| rate == own_rate)
                        && channels.is_none_or(|count| count == own_channels)
                })
            }
        }
    }

    /// A folder or a file that all its songs lie within.
    pub fn base(&self) -> Option<&str> {
        match self {
            Self::Base(base) => Some(base),
            Self::All(filters) => filters.iter().find_map(Self::base),
            _ => None,
        }
    }
}

pub struct FilterParser<'a> {
    catalogue: &'a MpdCatalogue,
    /// As for `search`, where a pair also matches any part of a value.
    ignores_case: bool,
    terms: usize,
}

fn malformed(what: &str) -> Stop {
    Code::Argument.ack(format_args!("the filter lacks {what}"))
}

impl<'a> FilterParser<'a> {
    pub fn new(catalogue: &'a MpdCatalogue, ignores_case: bool) -> Self {
        Self { catalogue, ignores_case, terms: 0 }
    }

    pub fn parse(mut self, mut words: &[String]) -> Answered<Filter> {
        let mut filters = Vec::new();
        while let Some((first, rest)) = words.split_first() {
            if first.starts_with('(') {
                let mut text = first.as_str();
                filters.push(self.expression(&mut text)?);
                if !text.is_empty() {
                    return Err(expected("the end of the filter", text));
                }
                words = rest;
            } else {
                let (value, rest) = rest.split_first().ok_or_else(|| malformed("a value"))?;
                self.count_term()?;
                filters.push(self.term(first, if self.ignores_case { "contains" } else { "==" }, value)?);
                words = rest;
            }
        }
        Ok(Filter::All(filters))
    }

    fn count_term(&mut self) -> Answered {
        self.terms += 1;
        if self.terms > MAX_TERMS {
            return Err(
                Code::Argument.ack(format_args!("more than the limit of {MAX_TERMS} terms in a filter"))
            );
        }
        Ok(())
    }

    fn expression(&mut self, text: &mut &str) -> Answered<Filter> {
        fn take(text: &mut &str, mark: &str) -> bool {
            let Some(rest) = text.strip_prefix(mark) else { return false };
            *text = rest.trim_start();
            true
        }
        fn word<'a>(text: &mut &'a str, is_part: impl Fn(char) -> bool) -> &'a str {
            let (word, rest) = text.split_at(text.find(|letter| !is_part(letter)).unwrap_or(text.len()));
            *text = rest.trim_start();
            word
        }
        self.count_term()?;
        if !take(text, "(") {
            return Err(malformed("a `(`"));
        }
        let filter = if text.starts_with('(') {
            let mut all = vec![self.expression(text)?];
            while take(text, "AND") {
                all.push(self.expression(text)?);
            }
            Filter::All(all)
        } else if take(text, "!") {
            Filter::Not(Box::new(self.expression(text)?))
        } else {
            let name = word(text, |letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
            let operator = word(text, |letter| !"\"' ".contains(letter));
            let (value, rest) = unquoted(text).ok_or_else(|| malformed("a value in quotes"))?;
            *text = rest.trim_start();
            self.term(name, operator, &value)?
        };
        if take(text, ")") { Ok(filter) } else { Err(malformed("a `)` or an `AND`")) }
    }

    fn term(&self, name: &str, operator: &str, value: &str) -> Answered<Filter> {
        let (is_negated, operator) = match operator {
            "!=" => (true, "=="),
            "!~" => (true, "=~"),
            other => other.strip_prefix('!').map_or((false, other), |plain| (true, plain)),
        };
        let filter = match &*name.to_ascii_lowercase() {
            "base" => Filter::Base(value.trim_end_matches('/').into()),
            "modified-since" => {
                Filter::ModifiedSince(unix_time(value).ok_or_else(|| expected("a time", value))?)
            }
            "added-since" => Filter::AddedSince(unix_time(value).ok_or_else(|| expected("a time", value))?),
            "audioformat" => audio_format(value)?,
            "file" | "filename" => Filter::Uri(self.test(operator, value)?),
            "any" => Filter::Tag(None, self.test(operator, value)?),
            _ => Filter::Tag(Some(wire::tag(name)?), self.test(operator, value)?),
        };
        Ok(if is_negated { Filter::Not(Box::new(filter)) } else { filter })
    }

    fn test(&self, operator: &str, value: &str) -> Answered<Test> {
        let lowercase = operator.to_ascii_lowercase();
        // An operator may say for itself whether case counts, as `contains_ci` does.
        let (comparison, ignores_case) = match lowercase.rsplit_once('_') {
            Some((comparison, "cs")) => (comparison, false),
            Some((comparison, "ci")) => (comparison, true),
            _ => (lowercase.as_str(), self.ignores_case),
        };
        let mut may_match = None;
        let wanted = if ignores_case { without_case(value) } else { value.into() };
        let kind = match comparison {
            "==" | "eq" => Comparison::Equals(wanted),
            "contains" => Comparison::Contains(wanted),
            "starts_with" => Comparison::StartsWith(wanted),
            "=~" => {
                let pattern = RegexBuilder::new(value)
                    .case_insensitive(ignores_case)
                    .size_limit(MAX_REGEX_BYTES)
                    .build();
                Comparison::Matches(pattern.map_err(|error| Code::Argument.ack(error))?)
            }
            _ => return Err(expected("==, !=, contains, starts_with, =~ or !~", operator)),
        };
        if ignores_case && !matches!(kind, Comparison::Matches(_)) {
            may_match = Some(Box::new(self.catalogue.index.texts_with(&folded(value))) as _);
        }
        Ok(Test { kind, ignores_case, may_match })
    }
}

/// Unix seconds, or ISO 8601, which is UTC unless it says otherwise.
fn unix_time(text: &str) -> Option<i64> {
    let in_utc = || jiff::tz::TimeZone::UTC.to_timestamp(text.parse().ok()?).ok();
    text.parse()
        .ok()
        .or_else(|| text.parse::<jiff::Timestamp>().ok().or_else(in_utc).map(|time| time.as_second()))
}

/// `RATE:BITS:CHANNELS`. segue decodes everything to floats, so any other bits match nothing.
fn audio_format(text: &str) -> Answered<Filter> {
    let [rate, bits, channels] = text.split(':').collect::<Vec<_>>()[..] else {
        return Err(expected("RATE:BITS:CHANNELS", text));
    };
    let mut wanted_rate = None;
    if !matches!(bits, "*" | "f") {
        wanted_rate = Some(0);
    } else if rate != "*" {
        wanted_rate = Some(wire::number(rate)?);
    }
    let wanted_channels = if channels == "*" { None } else { Some(wire::number(channels)?) };
    Ok(Filter::Format(wanted_rate, wanted_channels))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;

    use super::*;
    use crate::mpd::song::Describer;
    use crate::source::Location;
    use crate::track::{Entry, Label};

    /// An expression, and whether a song by "a'b" with no album passes it.
    fn expression() -> impl Strategy<Value = (String, bool)> {
        let terms = [
            (r"(artist == 'a\'b')", true),
            (r#"(AlbumArtist contains "'")"#, true),
            ("(Album != '')", false),
            ("(any =~ '^b')", false),
            ("(base 'x')", false),
        ];
        let terms = prop::sample::select(terms.to_vec()).prop_map(|(text, passes)| (text.to_owned(), passes));
        terms.prop_recursive(3, 12, 2, |inner| {
            prop_oneof![
                inner.clone().prop_map(|(text, passes)| (format!("(!{text})"), !passes)),
                (inner.clone(), inner).prop_map(|(a, b)| (format!("( {} AND {})", a.0, b.0), a.1 && b.1)),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::base::seeded(300))]

        #[test]
        fn an_expression_means_its_logic_and_a_mutated_one_never_panics((text, passes) in expression(), cut: prop::sample::Index) {
            let catalogue = MpdCatalogue::new(Arc::default());
            let label = Label { tags: [(Tag::Artist, "a'b".into())].into_iter().collect(), ..Label::default() };
            let entry = Entry::new(Location::Url("http://host/a".into()), Some(Box::new(label)), None, Arc::default());
            let song = Describer::new(&catalogue, 48_000, false).entry(&entry);
            let parse = |text: &str| FilterParser::new(&catalogue, false).parse(&[text.into()]);
            prop_assert_eq!(parse(&text).unwrap().admits(&song), passes);
            let at = cut.index(text.len());
            prop_assert!(parse(&text[..at]).is_err());
            let _ = parse(&[&text[..at], "é", &text[at + 1..]].concat()).map(|filter| filter.admits(&song));
        }
    }
}
