//! The optional file of defaults. Flags beat the environment, which beats the file.
//!
//! Each key is read as the flag of its name, so the two cannot differ in spelling or in limits.

use std::collections::HashMap;
use std::error::Error;
use std::fs::File;
use std::io::ErrorKind;

use clap::Args;
use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::error::{ContextKind, ContextValue};
use toml::de::{DeTable, DeValue};
use url::Url;

use super::grammar::DeviceOptions;
use crate::audio::Time;
use crate::base::colour::Colour;
use crate::base::{Failure, Outcome, files, text};
use crate::command::{EqSource, KeyName, SettingsChange, Switch, flags_of, set_flag};
use crate::keys::{OwnKeys, Preferences};
use crate::mpd;
use crate::output::{DEFAULT_RATE, Target};
use crate::player::{Account, Player};
use crate::source::Encoding;

/// The version of the file's format. A file without `version` is version 1.
const VERSION: u32 = 1;

#[derive(Default, Args)]
pub struct Config {
    #[arg(long, value_parser = version)]
    version: Option<u32>,
    #[command(flatten)]
    pub device: DeviceOptions,
    #[command(flatten)]
    pub settings: SettingsChange,
    #[arg(long, ignore_case = true)]
    pub autoplay: Option<Switch>,
    #[arg(long, ignore_case = true)]
    pub watch: Option<Switch>,
    #[arg(long, value_parser = remember)]
    remember: Option<Remember>,
    #[arg(long, value_parser = OsStringValueParser::new().try_map(Target::parse))]
    pub outputs: Vec<Target>,
    #[arg(long)]
    pub encoding: Option<Encoding>,
    #[arg(long)]
    pub mpd: Option<mpd::TcpAddress>,
    #[arg(long, value_parser = password)]
    pub mpd_password: Option<String>,
    #[command(flatten)]
    pub plays: PlayRecords,
    #[arg(long)]
    accent: Option<Colour>,
    #[arg(skip)]
    keys: OwnKeys,
}

// Where a real-time player notes what it plays. These keys change no sample, so every such player reads them.
#[derive(Default, Args)]
pub struct PlayRecords {
    #[arg(long, ignore_case = true)]
    history: Option<Switch>,
    #[arg(long, value_parser = token)]
    listenbrainz_token: Option<String>,
    #[arg(long, value_parser = api_root)]
    listenbrainz_url: Option<Url>,
}

impl PlayRecords {
    pub fn apply_to(self, player: &mut Player) -> Outcome {
        let account = self.listenbrainz_token.map(|token| Account::new(token, self.listenbrainz_url));
        player.record_plays(self.history != Some(Switch::Off), account)
    }
}

/// The length from which a file keeps a bookmark unasked, unless that is off.
#[derive(Clone, Copy)]
struct Remember(Option<Time>);

fn version(text: &str) -> Result<u32, String> {
    if text.parse() == Ok(VERSION) {
        Ok(VERSION)
    } else {
        Err(format!("this segue reads version {VERSION}, not {text}"))
    }
}

fn remember(text: &str) -> Result<Remember, &'static str> {
    if text.eq_ignore_ascii_case("off") { Ok(Remember(None)) } else { Ok(Remember(Some(text.parse()?))) }
}

fn password(text: &str) -> Result<String, &'static str> {
    if text.is_empty() { Err("it is empty; leave the key out for no password") } else { Ok(text.into()) }
}

fn token(text: &str) -> Result<String, &'static str> {
    if text.is_empty() {
        return Err("it is empty; leave the key out to send nothing");
    }
    if !text.chars().all(|c| c.is_ascii_graphic()) {
        return Err("expected the token alone, which has no spaces and is ASCII");
    }
    Ok(text.into())
}

fn api_root(text: &str) -> Result<Url, &'static str> {
    match Url::parse(text) {
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            Err("it cannot have a login, as the token is sent in its place")
        }
        Ok(url) if ["http", "https"].contains(&url.scheme()) => Ok(url),
        _ => Err("expected a URL that starts with https:// or http://"),
    }
}

/// What is wrong with the file.
struct Mistake {
    line: usize,
    cause: String,
}

impl Config {
    pub fn load() -> Outcome<Self> {
        let Some(folder) = files::xdg_folder("XDG_CONFIG_HOME", ".config") else {
            return Ok(Self::default());
        };
        let folder = folder.join("segue");
        let path = folder.join("config.toml");
        let bytes = match File::open(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Self::default());
            }
            opened => opened.map_err(Failure::from).and_then(|file| files::read_limited(file, None)),
        };
        let bytes = bytes.map_err(|failure| Failure::usage(failure.about(path.display())))?;
        let mut config = Self::parse(&bytes).map_err(|Mistake { line, cause }| {
            Failure::usage(format!("{}:{line}: {cause}", path.display()))
        })?;
        if let Some(EqSource::File(file)) = &mut config.settings.eq {
            *file = files::under_home(file).unwrap_or_else(|| folder.join(&file));
        }
        for target in &mut config.outputs {
            if let Target::File(path) | Target::Pipe(path) = target {
                *path = files::under_home(path).unwrap_or_else(|| folder.join(&path));
            }
        }
        Ok(config)
    }

    /// For a live output, which takes only the records and the preferences, and so plays whatever is
    /// wrong with the file.
    pub fn load_or_warn() -> Self {
        Self::load().unwrap_or_else(|failure| {
            text::complain(format!(
                "warning: {failure}; this player keeps no history, and has the default keys"
            ));
            let plays = PlayRecords { history: Some(Switch::Off), ..PlayRecords::default() };
            Self { plays, ..Self::default() }
        })
    }

    pub fn preferences(&self) -> Preferences {
        Preferences { keys: self.keys.clone(), accent: self.accent }
    }

    pub fn remember(&self) -> Option<Time> {
        self.remember?.0
    }

    fn parse(bytes: &[u8]) -> Result<Self, Mistake> {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        let text = text::numbered_lines(&text).map(|(_, line)| line).collect::<Vec<_>>().join("\n");
        let mistake = |offset: usize, cause: String| {
            let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
            Mistake { line, cause }
        };
        if is_malformed && let Some(offset) = text.find('\u{fffd}') {
            return Err(mistake(offset, "not UTF-8 text; save the file as UTF-8".into()));
        }
        let table = DeTable::parse(&text)
            .map_err(|error| mistake(error.span().map_or(0, |span| span.start), error.message().into()))?;
        let mut rows: Vec<_> = table.get_ref().iter().collect();
        // A newer file is named as that, not by the first key that is new.
        rows.sort_by_key(|(key, _)| (key.get_ref() != "version", key.span().start));
        let mut config = Self::default();
        let mut spellings = HashMap::new();
        for (key, value) in rows {
            if key.get_ref().eq_ignore_ascii_case("keys") {
                let DeValue::Table(keys) = value.get_ref() else {
                    return Err(mistake(
                        key.span().start,
                        "expected [keys], with a line for each key".into(),
                    ));
                };
                let mut keys: Vec<_> = keys.iter().collect();
                keys.sort_by_key(|(name, _)| name.span().start);
                for (name, meaning) in keys {
                    let bound = config.bind(name.get_ref(), meaning.get_ref(), &mut spellings);
                    bound.map_err(|cause| {
                        mistake(name.span().start, format!("key `{}`: {cause}", name.get_ref()))
                    })?;
                }
                continue;
            }
            if let DeValue::Array(list) = value.get_ref()
                && key.get_ref().eq_ignore_ascii_case("outputs")
            {
                for item in list.iter() {
                    let target = item.get_ref().as_str().ok_or("expected text in quotes".to_owned());
                    let target = target.and_then(|text| Target::parse(text.trim().into()));
                    config.outputs.push(
                        target.map_err(|cause| mistake(item.span().start, format!("outputs: {cause}")))?,
                    );
                }
                continue;
            }
            let spelt = match value.get_ref() {
                DeValue::String(text) => text.to_string(),
                DeValue::Integer(_) | DeValue::Float(_) => text[value.span()].replace('_', ""),
                DeValue::Boolean(true) => "on".into(),
                DeValue::Boolean(false) => "off".into(),
                _ => text[value.span()].into(),
            };
            config.set(key.get_ref(), &spelt).map_err(|cause| mistake(key.span().start, cause))?;
        }
        Ok(config)
    }

    /// Takes a line of `[keys]`. `spellings` has the keys so far, as the file wrote them.
    fn bind(
        &mut self,
        name: &str,
        meaning: &DeValue,
        spellings: &mut HashMap<KeyName, String>,
    ) -> Result<(), String> {
        let key = match name.parse::<KeyName>() {
            Ok(key) => key,
            Err(_) if setting_names().iter().any(|setting| setting.eq_ignore_ascii_case(name)) => {
                return Err("this is a setting, which must stand above [keys]".into());
            }
            Err(cause) => return Err(cause.into()),
        };
        if let Some(earlier) = spellings.insert(key, name.into()) {
            return Err(format!("it is the same key as `{earlier}` above"));
        }
        let meaning = match meaning {
            DeValue::String(text) => text.as_ref(),
            DeValue::Boolean(false) => "",
            _ => return Err("expected a command or an action in quotes".into()),
        };
        self.keys.bind(key, meaning).map_err(|failure| failure.message)
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let name = key.to_ascii_lowercase();
        let keys = setting_names();
        if !keys.contains(&name) {
            let hint = match text::closest(key, keys.iter().map(String::as_str).chain(["keys"])) {
                _ if key.parse::<KeyName>().is_ok() => {
                    "a key of the keyboard is bound below a line [keys]".into()
                }
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("the keys are {}", keys.join(", ")),
            };
            return Err(format!("unknown key `{key}`; {hint}"));
        }
        let value = if name == "mpd-password" { value } else { value.trim() };
        set_flag(self, &name, value.as_ref()).map_err(|error| format!("{key}: {}", cause_of(&error)))?;
        // The limit is checked here too, where the line is known.
        match self.settings.crossfade.map(|length| length.frames(DEFAULT_RATE)) {
            Some(Err(failure)) => Err(format!("{key}: {failure}")),
            _ => Ok(()),
        }
    }
}

fn setting_names() -> Vec<String> {
    flags_of::<Config>().get_arguments().filter_map(clap::Arg::get_long).map(String::from).collect()
}

/// Unlike clap's own message, this names no flag and repeats no value, which may be a secret.
fn cause_of(error: &clap::Error) -> String {
    match (error.source(), error.get(ContextKind::ValidValue)) {
        (Some(cause), _) => cause.to_string(),
        (None, Some(ContextValue::Strings(names))) if !names.is_empty() => {
            format!("expected one of {}", names.join(", "))
        }
        _ => "it needs a value".into(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::seeded(400))]

        #[test]
        fn a_mutated_file_is_read_or_refused_at_one_of_its_lines(edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
            let mut bytes = include_bytes!("../../tests/fixtures/v1/config.toml").to_vec();
            edits.into_iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = byte);
            if let Err(Mistake { line, cause }) = Config::parse(&bytes) {
                prop_assert!(line <= bytes.iter().filter(|byte| b"\r\n".contains(byte)).count() + 1 && !cause.is_empty());
            }
        }
    }
}
