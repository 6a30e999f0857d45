//! `--format`: text with `{field}`s that are filled in from JSON. `{{` is a brace.

use serde_json::Value;

use crate::base::text;
use crate::track::Stats;

/// The fields that `:clock` applies to, beside `time`.
const SPANS: [&str; 7] =
    ["position", "duration", "remaining", "crossfade", "stops_in", "pauses_in", "played"];

#[derive(Clone, Debug)]
pub struct Format(Vec<FormatPiece>);

#[derive(Clone, Debug)]
enum FormatPiece {
    Text(String),
    Field { name: String, as_clock: bool },
}

impl Format {
    /// `sample` has every field that there is. `what` says where they are listed.
    pub(super) fn parse(mut rest: &str, sample: &Value, what: &str) -> Result<Self, String> {
        let mut pieces = Vec::new();
        while let Some((before, after)) = rest.split_once('{') {
            pieces.push(FormatPiece::Text(before.replace("}}", "}")));
            let length = after.find(|c: char| !c.is_ascii_alphanumeric() && !"_.:".contains(c)).unwrap_or(0);
            let (field, closed) = after.split_at(length);
            let (name, modifier) = match field.split_once(':') {
                Some((name, modifier)) => (name, Some(modifier)),
                None => (field, None),
            };
            let is_known = lookup(sample, name).is_some();
            let has_odd_modifier = modifier.is_some_and(|modifier| modifier != "clock");
            // What is no field, such as `{a:1}`, is text unless it could be a misspelt one.
            if !closed.starts_with('}') || name.is_empty() || has_odd_modifier && !is_known {
                pieces.push(FormatPiece::Text("{".into()));
                rest = after.strip_prefix('{').unwrap_or(after);
                continue;
            }
            if !is_known {
                return Err(format!("{{{name}}} is not a field of {what}"));
            }
            let is_time = name == "time" || SPANS.contains(&name.rsplit('.').next().unwrap_or(name));
            if has_odd_modifier || modifier.is_some() && !is_time {
                return Err(format!("{{{field}}}: the only modifier is `:clock`, after a time"));
            }
            pieces.push(FormatPiece::Field { name: name.into(), as_clock: modifier.is_some() });
            rest = &closed[1..];
        }
        pieces.push(FormatPiece::Text(rest.replace("}}", "}")));
        Ok(Self(pieces))
    }

    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|piece| {
            if let FormatPiece::Field { name, .. } = piece { Some(name.as_str()) } else { None }
        })
    }

    /// Whether it shows any of a track's stats, which take time to read.
    pub fn has_stats(&self) -> bool {
        self.fields().any(|field| Stats::FIELDS.contains(&field))
    }

    /// What is not known is left empty.
    pub(super) fn fill(&self, fields: &Value) -> String {
        let fill = |piece: &FormatPiece| match piece {
            FormatPiece::Text(text) => text.clone(),
            FormatPiece::Field { name, as_clock } => match lookup(fields, name) {
                None | Some(Value::Null) => String::new(),
                Some(Value::String(text)) => text::printable(text),
                Some(Value::Number(number)) => {
                    number_as_text(name, number.as_f64().unwrap_or(0.0), *as_clock)
                }
                Some(other) => text::json(other),
            },
        };
        self.0.iter().map(fill).collect()
    }
}

fn number_as_text(field: &str, number: f64, as_clock: bool) -> String {
    if !as_clock {
        ((number * 1e3).round() / 1e3).to_string()
    } else if field == "time" {
        text::local_time(number).strftime("%H:%M:%S").to_string()
    } else {
        text::clock(number)
    }
}

fn lookup<'a>(fields: &'a Value, name: &str) -> Option<&'a Value> {
    fields.get(name).or_else(|| name.split('.').try_fold(fields, |fields, part| fields.get(part)))
}
