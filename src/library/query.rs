//! QUERY: the words by which music is found.

use std::ffi::OsStr;
use std::ops::RangeInclusive;

use clap::builder::{PossibleValue, TypedValueParser};

use super::conditions::{Condition, Stat};
use crate::base::collate::folded;
use crate::base::text;
use crate::decode::Tag;
use crate::track::year_of;

/// Those that completions offer. Every other tag's name works too.
pub const FIELDS: [&str; 14] = [
    "title:",
    "artist:",
    "album:",
    "albumartist:",
    "genre:",
    "date:",
    "composer:",
    "performer:",
    "path:",
    "rating:",
    "plays:",
    "added:",
    "played:",
    NOT,
];

const NOT: &str = "not:";

/// A track matches if it passes every term and every condition. With none, all do.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    pub terms: Vec<Term>,
    /// The index cannot judge these. `library::search` does.
    pub conditions: Vec<Condition>,
    typed: String,
    /// The first word before a colon that looks like a field and is none.
    unknown_field: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    /// The word is folded.
    Word(Scope, String),
    Years(RangeInclusive<u32>),
    Not(Box<Term>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Anywhere,
    Path,
    Tag(Tag),
}

impl Scope {
    pub const TAGS_OF_ANYWHERE: [Tag; 5] =
        [Tag::Title, Tag::Artist, Tag::Album, Tag::AlbumArtist, Tag::Genre];

    fn named(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "path" | "file" => Some(Self::Path),
            "year" => Some(Self::Tag(Tag::Date)),
            "number" => Some(Self::Tag(Tag::Track)),
            other => Tag::named(other).map(Self::Tag),
        }
    }

    pub fn has_path(self) -> bool {
        !matches!(self, Self::Tag(_))
    }

    /// The tags to look at, in a track that `has` some.
    pub fn tags(self, has: impl Fn(Tag) -> bool) -> &'static [Tag] {
        match self {
            Self::Anywhere => &Self::TAGS_OF_ANYWHERE,
            Self::Path => &[],
            Self::Tag(Tag::Artist) if !has(Tag::Artist) => &[Tag::AlbumArtist],
            Self::Tag(tag) => tag
                .with_stand_ins()
                .iter()
                .find(|&&tag| has(tag))
                .map(std::slice::from_ref)
                .unwrap_or_default(),
        }
    }
}

impl Term {
    fn new(scope: Scope, word: &str) -> Self {
        let year = |text: &str, open_end| match text.len() {
            0 => Some(open_end),
            4 => text.parse::<u32>().ok(),
            _ => None,
        };
        if scope == Scope::Tag(Tag::Date)
            && let Some((from, to)) = word.split_once('-')
            && let Some(from) = year(from, 0)
            && let Some(to) = year(to, 9999)
        {
            return Self::Years(from.min(to)..=from.max(to));
        }
        Self::Word(scope, folded(word))
    }

    fn admits<'a>(&self, values: impl Iterator<Item = (Tag, &'a str)> + Clone, path: &str) -> bool {
        match self {
            Term::Not(term) => !term.admits(values, path),
            Term::Years(years) => values.clone().any(|(tag, date)| {
                tag == Tag::Date && year_of(date).is_some_and(|year| years.contains(&year))
            }),
            Term::Word(scope, word) => {
                let tags = scope.tags(|wanted| values.clone().any(|(tag, _)| tag == wanted));
                let holds_word = |text: &str| folded(text).contains(word);
                values.clone().any(|(tag, value)| tags.contains(&tag) && holds_word(value))
                    || scope.has_path() && holds_word(path)
            }
        }
    }
}

/// The `bpm` of `bpm:120`, but not the `4` of `4:33` or the `Live` of `Live: 1975`.
fn would_be_field(word: &str) -> Option<&str> {
    let (name, value) = word.split_once(':')?;
    let is_a_name = (1..40).contains(&name.len()) && name.chars().all(|c| c.is_alphabetic() || c == '_');
    if is_a_name && !value.is_empty() { Some(name) } else { None }
}

impl Query {
    /// Any text is a query. What stands before a colon and names no field is part of its word, and
    /// so is a quote that is not closed.
    pub fn new(typed: &str) -> Self {
        let mut terms = Vec::new();
        let mut conditions = Vec::new();
        let mut unknown_field = None;
        let mut rest = typed.trim_start();
        while !rest.is_empty() {
            let mut is_negated = false;
            while rest.get(..NOT.len()).is_some_and(|start| start.eq_ignore_ascii_case(NOT)) {
                is_negated = !is_negated;
                rest = &rest[NOT.len()..];
            }
            let first_word = |text: &str| text.find(char::is_whitespace).unwrap_or(text.len());
            if let Some(condition) = Condition::parse(&rest[..first_word(rest)], is_negated) {
                conditions.push(condition);
                rest = rest[first_word(rest)..].trim_start();
                continue;
            }
            let field = rest[..first_word(rest)]
                .split_once(':')
                .and_then(|(name, _)| Some((Scope::named(name)?, name)));
            let (scope, value) =
                field.map_or((Scope::Anywhere, rest), |(scope, name)| (scope, &rest[name.len() + 1..]));
            let phrase = value.strip_prefix('"').and_then(|inside| inside.split_once('"'));
            let (word, after) = phrase.unwrap_or_else(|| value.split_at(first_word(value)));
            let term = Term::new(scope, word);
            if phrase.is_none() && matches!(term, Term::Word(Scope::Anywhere, _)) {
                unknown_field = unknown_field.or_else(|| would_be_field(word));
            }
            if term != Term::Word(scope, String::new()) {
                terms.push(if is_negated { Term::Not(Box::new(term)) } else { term });
            }
            rest = after.trim_start();
        }
        terms.dedup();
        conditions.dedup();
        Self { terms, conditions, typed: typed.into(), unknown_field: unknown_field.map(String::from) }
    }

    /// Whether a track passes the terms. The library has a quicker way for its own.
    pub fn admits<'a>(&self, values: impl Iterator<Item = (Tag, &'a str)> + Clone, path: &str) -> bool {
        self.terms.iter().all(|term| term.admits(values.clone(), path))
    }

    /// What to say when it found nothing. `advice` is for a query that has no unknown field.
    pub fn no_match(&self, among: &str, advice: Option<&str>) -> String {
        let typed: String = self.typed.chars().take(200).collect();
        let nothing = format!("nothing in the {among} matches `{typed}`");
        let Some(name) = &self.unknown_field else {
            // A scan changes nobody's plays or ratings.
            let may_scan_help = self.conditions.iter().all(|it| it.stat == Stat::Added);
            return match advice {
                Some(advice) if may_scan_help => format!("{nothing}; {advice}"),
                _ => nothing,
            };
        };
        if let Some(stat) = Stat::named(name) {
            return format!("{nothing}; `{name}:` takes {}", stat.expects());
        }
        let offered = FIELDS.map(|field| field.trim_end_matches(':'));
        let near = text::closest(name, offered).or_else(|| text::closest(name, Tag::all().map(Tag::field)));
        match near {
            Some(near) => format!("{nothing}; `{name}` is an unknown field, did you mean `{near}:`?"),
            None => format!("{nothing}; `{name}` is an unknown field, try one of {}", FIELDS.join(" ")),
        }
    }

    pub fn typed(&self) -> &str {
        &self.typed
    }

    pub fn joined(parts: &[Self]) -> Self {
        Self::new(&parts.iter().map(|part| &*part.typed).collect::<Vec<_>>().join(" "))
    }
}

/// Takes any text, and gives completions the names of the fields.
#[derive(Clone)]
pub struct QueryParser;

impl TypedValueParser for QueryParser {
    type Value = Query;

    fn parse_ref(
        &self,
        _: &clap::Command,
        _: Option<&clap::Arg>,
        typed: &OsStr,
    ) -> Result<Query, clap::Error> {
        Ok(Query::new(&typed.to_string_lossy()))
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue>>> {
        Some(Box::new(FIELDS.into_iter().map(PossibleValue::new)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_spans_and_phrases_are_told_from_plain_words() {
        let word = |scope, word: &str| Term::Word(scope, word.into());
        let query = Query::new(
            r#" Re:Stacks Album_Artist:"Bon  Ívər" year:1999-1990 date:2004-05 date:-1970 title: 12" "#,
        );
        let terms = [
            word(Scope::Anywhere, "re:stacks"),
            word(Scope::Tag(Tag::AlbumArtist), "bon  ivər"),
            Term::Years(1990..=1999),
            word(Scope::Tag(Tag::Date), "2004-05"),
            Term::Years(0..=1970),
            word(Scope::Anywhere, "12\""),
        ];
        assert_eq!(query.terms, terms);
    }
}
