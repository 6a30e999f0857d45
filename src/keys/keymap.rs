//! The user's keys over the defaults, looked up in both directions.

use super::line::{self, TypedCommand};
use super::table::{self, Binding, KeyRow, KeyScope, TABLE};
use crate::base::{Failure, Outcome, text, words};
use crate::command::{self, KeyName};

/// What `[keys]` gives a key that is to do nothing.
const UNBOUND: &str = "none";
/// A line of `?` lists second keys only while it stays this short.
const MAX_KEYS_WIDTH: usize = 11;

/// The config file's `[keys]`, in its order. Each key has the name of its binding.
#[derive(Clone, Default)]
pub struct OwnKeys(Vec<(KeyName, String)>);

impl OwnKeys {
    pub fn bind(&mut self, key: KeyName, meaning: &str) -> Outcome {
        self.0.push((key, checked_name(meaning)?));
        Ok(())
    }

    fn get(&self, key: KeyName) -> Option<&str> {
        self.0.iter().find(|(own, _)| *own == key).map(|(_, name)| name.as_str())
    }
}

/// Checks an action or a command, and spells it as the table would.
fn checked_name(meaning: &str) -> Outcome<String> {
    let lowercase = meaning.trim().to_ascii_lowercase().replace('_', "-");
    if lowercase.is_empty() {
        return Ok(UNBOUND.into());
    }
    if lowercase == UNBOUND || table::action_names().any(|name| name == lowercase) {
        return Ok(lowercase);
    }
    let words = line::split(meaning)?;
    let verbs = command::verbs();
    if let [word] = &words[..]
        && !verbs.iter().any(|verb| word == verb.as_str())
    {
        let word = word.to_string_lossy();
        let actions: Vec<&str> = table::action_names().collect();
        let known = verbs.iter().map(String::as_str).chain(actions.iter().copied()).chain([UNBOUND]);
        let hint = match text::closest(&word, known) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("the actions are {}", actions.join(", ")),
        };
        return Err(Failure::usage(format!("unknown command or action `{word}`; {hint}")));
    }
    TypedCommand::parse(meaning)?;
    let plain = words::join(&words);
    Ok(if Binding::Command(&plain).is_built_in() { plain } else { meaning.trim().into() })
}

/// A part of `?`. Each line has keys, and what they do.
pub struct HelpGroup {
    pub title: &'static str,
    pub lines: Vec<(String, String)>,
}

pub struct Keymap {
    place: KeyScope,
    /// The keys that have a meaning here, each with its name. The user's come first.
    bound: Vec<(KeyName, String)>,
    own: OwnKeys,
}

impl Default for Keymap {
    fn default() -> Self {
        Self::new(KeyScope::Screen, &OwnKeys::default())
    }
}

impl Keymap {
    /// In the foreground, a key that was given an action of the full screen keeps its default.
    pub fn new(place: KeyScope, own: &OwnKeys) -> Self {
        let mut own = own.clone();
        own.0.retain(|(_, name)| Binding::named(name).applies_in(place));
        let mut bound = own.0.clone();
        bound.retain(|(_, name)| name != UNBOUND);
        for row in table::rows() {
            for key in row.keys(place).split_whitespace().filter_map(|name| name.parse().ok()) {
                if own.get(key).is_none() {
                    bound.push((key, row.name.into()));
                }
            }
        }
        Self { place, bound, own }
    }

    /// Whether the key itself is bound, or was unbound by the user.
    pub fn knows(&self, key: KeyName) -> bool {
        self.exactly(key).is_some() || self.own.get(key).is_some()
    }

    /// A modifier that gives a key no meaning of its own is ignored.
    pub fn get(&self, key: KeyName) -> Option<Binding<'_>> {
        let plain = key.without_modifiers();
        if self.knows(key) {
            self.exactly(key)
        } else if self.knows(plain) || self.place == KeyScope::Screen {
            self.exactly(plain)
        } else if self.own.get(plain.to_lowercase()).is_none() {
            // The foreground's own letters work with Caps Lock too.
            self.exactly(plain.to_lowercase())
        } else {
            None
        }
    }

    fn exactly(&self, key: KeyName) -> Option<Binding<'_>> {
        self.bound.iter().find(|(bound, _)| *bound == key).map(|(_, name)| Binding::named(name))
    }

    /// The same keys, less those that something else has taken.
    pub fn without(&self, is_taken: impl Fn(KeyName) -> bool) -> Self {
        let bound = self.bound.iter().filter(|(key, _)| !is_taken(*key)).cloned().collect();
        Self { place: self.place, bound, own: self.own.clone() }
    }

    fn keys_named(&self, name: &str) -> Vec<KeyName> {
        self.bound.iter().filter(|(_, bound)| bound == name).map(|(key, _)| *key).collect()
    }

    /// A key for each of these that has one, as in `J/K`.
    pub fn hint(&self, bindings: &[Binding]) -> Option<String> {
        let first_key = |binding: &Binding| Some(self.keys_named(binding.name()).first()?.symbol());
        let keys: Vec<_> = bindings.iter().filter_map(first_key).collect();
        if keys.is_empty() { None } else { Some(keys.join("/")) }
    }

    /// What one types for a binding: its key, or else the prompt's key and the command.
    pub fn way_to(&self, binding: Binding) -> Option<String> {
        match (self.hint(&[binding]), binding) {
            (None, Binding::Command(line)) => Some(self.hint(&[Binding::Prompt])? + line),
            (key, _) => key,
        }
    }

    /// What to say of a key that is not bound.
    pub fn why_nothing(&self, key: KeyName) -> String {
        match self.hint(&[Binding::Help]) {
            Some(help) => format!("`{key}` does nothing here; {help} shows the keys"),
            None => format!("`{key}` does nothing here"),
        }
    }

    /// The user's keys, each with its command or action.
    pub fn own_keys(&self) -> impl Iterator<Item = (KeyName, Binding<'_>)> {
        let own = self.bound.iter().take_while(|(key, _)| self.own.get(*key).is_some());
        own.map(|(key, name)| (*key, Binding::named(name)))
    }

    /// What `?` shows. `relabel` may give a binding other words than the table's.
    pub fn help(&self, relabel: impl Fn(Binding) -> Option<&'static str>) -> Vec<HelpGroup> {
        let own = self.own_keys().map(|(key, binding)| (key.symbol(), binding.name().into()));
        let mut groups = vec![HelpGroup { title: "Your keys", lines: own.collect() }];
        for group in &TABLE {
            let lines = group.lines.iter().filter_map(|rows| self.help_line(rows, &relabel));
            groups.push(HelpGroup { title: group.title, lines: lines.collect() });
        }
        groups.retain(|group| !group.lines.is_empty());
        groups
    }

    /// The user's keys have lines of their own, and are left out here.
    fn help_line(
        &self,
        rows: &[KeyRow],
        relabel: impl Fn(Binding) -> Option<&'static str>,
    ) -> Option<(String, String)> {
        let mut labels = Vec::new();
        let mut first_keys = Vec::new();
        let mut second_keys = Vec::new();
        for row in rows {
            let mut keys = self.keys_named(row.name);
            keys.retain(|key| self.own.get(*key).is_none());
            let Some(first) = keys.first() else { continue };
            first_keys.push(first.symbol());
            second_keys.extend(keys.get(1).map(|key| key.symbol()));
            labels.push(relabel(row.binding).unwrap_or(row.label));
        }
        if labels.is_empty() {
            return None;
        }
        let mut keys = first_keys.join(" ");
        let with_second_keys = format!("{keys} {}", second_keys.join(" "));
        if second_keys.len() == first_keys.len() && with_second_keys.chars().count() <= MAX_KEYS_WIDTH {
            keys = with_second_keys;
        }
        labels.dedup();
        Some((keys, labels.join(", ")))
    }
}
