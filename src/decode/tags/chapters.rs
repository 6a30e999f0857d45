//! Chapters, as a file states them: in any order, and in parts.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::audio::Time;
use crate::base::limits;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mark {
    /// In seconds.
    pub start: Option<f64>,
    pub end: Option<f64>,
    pub title: Option<String>,
}

/// The marks, by whatever tells them apart in the file. One more than the limit is kept, which shows
/// that the file is past it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks(Option<Arc<BTreeMap<String, Mark>>>);

impl Marks {
    pub fn iter(&self) -> impl Iterator<Item = &Mark> {
        self.0.iter().flat_map(|marks| marks.values())
    }

    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |marks| marks.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn or(self, other: Self) -> Self {
        Self(self.0.or(other.0))
    }

    fn entry(&mut self, key: String) -> Option<&mut Mark> {
        if self.len() > limits::CHAPTERS {
            return None;
        }
        Some(Arc::make_mut(self.0.get_or_insert_default()).entry(key).or_default())
    }

    pub fn push(&mut self, start: f64, end: Option<f64>, title: Option<String>) {
        let title =
            title.map(|title| title.trim_matches(['\0', ' ']).to_owned()).filter(|title| !title.is_empty());
        if let Some(mark) = self.entry(format!("{:05}", self.len())) {
            *mark = Mark { start: Some(start), end, title };
        }
    }

    /// Takes a comment such as `CHAPTER001=00:01:30.5` or `CHAPTER001NAME=Two`, by what follows `CHAPTER`.
    pub(super) fn add_comment(&mut self, key: &str, value: &str) -> Option<()> {
        let number = key.strip_suffix("NAME").unwrap_or(key);
        number.parse::<u64>().ok()?;
        if number == key {
            let start = value.replace(',', ".").parse::<Time>().ok()?.duration(1).as_secs_f64();
            self.entry(number.into())?.start = Some(start);
        } else {
            self.entry(number.into())?.title = Some(value.into());
        }
        Some(())
    }
}
