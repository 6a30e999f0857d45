//! Web pages, whose sound yt-dlp finds. Each file imports only from those below it in this list.

mod recent;

mod answer;
mod process;

use std::sync::{Arc, Mutex};

use super::link::{About, PageLink, PageSound};
use super::{AUDIO_EXTENSIONS, Location, ReadContext};
use crate::base::{Failure, Kind, Outcome, lock};
use answer::PageTrack;

/// In a URL's fragment, it names a track that has no page of its own, from 1.
const TRACK_FIELD: &str = "segue-track=";
/// The statuses with which sites turn away all but browsers.
const BROWSERS_ONLY: [u16; 4] = [403, 406, 412, 429];

pub enum PageContent {
    Track(Arc<PageLink>),
    List(PageTracks),
}

/// The tracks of a page that has several.
pub struct PageTracks {
    page: String,
    items: Arc<[PageTrack]>,
}

impl PageTracks {
    /// Where each is, and what the page says about it.
    pub fn iter(&self) -> impl Iterator<Item = Outcome<(Location, &About)>> {
        let separator = if self.page.contains('#') { '&' } else { '#' };
        self.items.iter().zip(1_usize..).map(move |(item, number)| match item {
            PageTrack::Page(location, about) => Ok((location.clone(), &**about)),
            PageTrack::Sound(sound) => {
                let url = format!("{}{separator}{TRACK_FIELD}{number}", self.page);
                Ok((Location::Url(url.into()), &sound.about))
            }
            PageTrack::Unplayable(failure) => Err(failure.clone()),
        })
    }
}

/// Whether a source that failed in this way is worth asking yt-dlp about.
pub fn may_be_page(location: &Location, failure: &Failure) -> bool {
    match failure.kind {
        Kind::WebPage => matches!(location, Location::Url(_)),
        Kind::Refused(status) => {
            BROWSERS_ONLY.contains(&status) && !AUDIO_EXTENSIONS.contains(&&*location.extension())
        }
        _ => false,
    }
}

/// Whether it names one track of a page by its number.
pub fn is_numbered_track(location: &Location) -> bool {
    matches!(location, Location::Url(url) if split_number(url).1.is_some())
}

fn split_number(url: &str) -> (&str, Option<usize>) {
    if let Some((before, digits)) = url.rsplit_once(TRACK_FIELD)
        && before.contains('#')
        && let Some(page) = before.strip_suffix(['#', '&'])
        && let Ok(number) = digits.parse()
    {
        return (page, Some(number));
    }
    (url, None)
}

/// Finds what a page plays. Abandoning `context` ends yt-dlp.
pub fn look_up(location: &Location, context: &ReadContext) -> Outcome<PageContent> {
    let url = location.to_url();
    let (page, number) = split_number(&url);
    let items = recent::items_of(page, None, context)?;
    if number.is_none() && !matches!(*items, [PageTrack::Sound(_) | PageTrack::Unplayable(_)]) {
        return Ok(PageContent::List(PageTracks { page: page.into(), items }));
    }
    let sound = Mutex::new(sound_among(&items, number)?);
    Ok(PageContent::Track(Arc::new(PageLink { track: location.clone(), sound })))
}

/// Looks up again a link whose sound was found `dead`. It fails if there is no other to be had yet.
pub fn renew(link: &PageLink, dead: &Arc<PageSound>, context: &ReadContext) -> Outcome {
    if !Arc::ptr_eq(&link.sound(), dead) {
        return Ok(());
    }
    let url = link.track.to_url();
    let (page, number) = split_number(&url);
    let sound = sound_among(&recent::items_of(page, Some(dead), context)?, number)?;
    if Arc::ptr_eq(&sound, dead) {
        return Err(Failure::new("the page was looked up a moment ago"));
    }
    *lock(&link.sound) = sound;
    Ok(())
}

fn sound_among(items: &[PageTrack], number: Option<usize>) -> Outcome<Arc<PageSound>> {
    let number = number.unwrap_or(1);
    match number.checked_sub(1).and_then(|place| items.get(place)) {
        Some(PageTrack::Sound(sound)) => Ok(sound.clone()),
        Some(PageTrack::Unplayable(failure)) => Err(failure.clone()),
        Some(PageTrack::Page(..)) | None => Err(Failure::new(format!("the page has no track {number}"))),
    }
}
