//! What a feed says about one of its episodes, besides the tags.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::{Failure, Outcome, files, limits, spawn, urls};
use crate::decode::ChapterMarks;
use crate::source::{Input, Location, ReadContext};

/// The sound waits for its chapters no longer than this.
const CHAPTERS_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Episode {
    /// As it was named, before any redirect.
    pub feed: Location,
    /// It tells the episode from the feed's others, whatever its URL becomes.
    pub guid: String,
    /// Its own, or else the show's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cover: Option<Location>,
    /// Those that the feed itself lists.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub chapters: Vec<EpisodeChapter>,
    /// The JSON that `podcast:chapters` names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chapters_file: Option<Location>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EpisodeChapter {
    /// In seconds.
    pub start: f64,
    pub title: Option<String>,
}

#[derive(Deserialize)]
struct ChaptersFile {
    chapters: Vec<FileChapter>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileChapter {
    start_time: f64,
    end_time: Option<f64>,
    title: Option<String>,
    /// One that is not in the table of contents only changes the picture.
    toc: Option<bool>,
}

impl Episode {
    pub fn new(feed: Location) -> Self {
        Self { feed, guid: String::new(), cover: None, chapters: Vec::new(), chapters_file: None }
    }

    pub(super) fn has_secret(&self) -> bool {
        let locations = [Some(&self.feed), self.cover.as_ref(), self.chapters_file.as_ref()];
        locations.into_iter().flatten().any(Location::has_secret) || urls::has_secret(&self.guid)
    }

    /// The chapters in the feed, or else those of the file that it names, which this fetches.
    pub(super) fn marks(&self) -> Outcome<ChapterMarks> {
        if self.chapters.is_empty()
            && let Some(file) = &self.chapters_file
        {
            let json = fetch(file, limits::CHAPTERS_FILE_BYTES, CHAPTERS_TIMEOUT);
            return json.and_then(|json| read_chapters(&json)).map_err(|failure| failure.about(file));
        }
        let mut marks = ChapterMarks::default();
        for chapter in &self.chapters {
            marks.push(chapter.start, None, chapter.title.clone());
        }
        Ok(marks)
    }
}

/// All of a small file that a feed or a web page names.
pub(super) fn fetch(url: &Location, limit: u64, timeout: Duration) -> Outcome<Vec<u8>> {
    if !matches!(url, Location::Url(_)) {
        return Err(Failure::new("a feed may not name a local file"));
    }
    let context = Arc::<ReadContext>::default();
    let (sender, answer) = crossbeam_channel::bounded(1);
    spawn("fetch", {
        let url = url.clone();
        let context = context.clone();
        move || _ = sender.send(download(&url, limit, &context))
    })?;
    let answer = answer.recv_timeout(timeout);
    context.abandon();
    answer.map_err(|_| Failure::new(format!("timed out: no answer in {} s", timeout.as_secs())))?
}

fn download(url: &Location, limit: u64, context: &Arc<ReadContext>) -> Outcome<Vec<u8>> {
    let input = Input::open(url, context)?;
    let size = input.length();
    files::read_at_most(input, size, limit)
}

fn read_chapters(json: &[u8]) -> Outcome<ChapterMarks> {
    let file: ChaptersFile = serde_json::from_str(&encoding_rs::UTF_8.decode(json).0)
        .map_err(|error| Failure::new(format!("it is not a file of chapters: {error}")))?;
    let mut marks = ChapterMarks::default();
    for chapter in file.chapters.into_iter().filter(|chapter| chapter.toc != Some(false)) {
        marks.push(chapter.start_time, chapter.end_time, chapter.title);
    }
    Ok(marks)
}
