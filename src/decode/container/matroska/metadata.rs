//! The tags, the chapters, the lyrics and the cover of a Matroska file.

use super::ebml::{ElementHeader, all, find_number, find_text};
use super::head::MatroskaHead;
use super::id;
use crate::base::Outcome;
use crate::decode::span::Span;
use crate::decode::tags::{ChapterMarks, Extras, Tags, look_at};
use crate::source::Input;

/// A tag describes an album unless it names another level. That of a track is lower.
const ALBUM_LEVEL: u64 = 50;

pub(super) fn read_tags(head: &MatroskaHead, extras: &mut Extras) -> Tags {
    let level = |tag| find_number(tag, &[id::TARGETS, id::TARGET_TYPE_VALUE]).unwrap_or(ALBUM_LEVEL);
    // ffmpeg puts a track's tags at the album's level. That means the album only beside a lower one.
    let has_levels = all(&head.tags, id::TAG).any(|tag| level(tag) < ALBUM_LEVEL);
    let mut tags = Tags::default();
    for tag in all(&head.tags, id::TAG) {
        let targets = |kind| find_number(tag, &[id::TARGETS, kind]).is_some_and(|uid| uid != 0);
        if targets(id::TAG_CHAPTER_UID) || targets(id::TAG_ATTACHMENT_UID) {
            continue;
        }
        let is_of_album = has_levels && level(tag) >= ALBUM_LEVEL;
        for simple in all(tag, id::SIMPLE_TAG) {
            let name = find_text(simple, &[id::TAG_NAME]).to_ascii_uppercase();
            let text = find_text(simple, &[id::TAG_STRING]);
            tags.add(common_name(&name, is_of_album), &text);
            extras.offer_text(&name, &text);
        }
    }
    let mut of_segment = Tags::default();
    of_segment.add("title", &find_text(&head.info, &[id::TITLE]));
    of_segment.chapters = read_chapters(&head.chapters);
    tags.or(of_segment)
}

/// What other schemes call a tag whose meaning here depends on its level.
fn common_name(name: &str, is_of_album: bool) -> &str {
    match name {
        "TITLE" if is_of_album => "album",
        "ARTIST" if is_of_album => "album artist",
        "PART_NUMBER" if is_of_album => "disc",
        "REPLAYGAIN_GAIN" if is_of_album => "replaygain album gain",
        "REPLAYGAIN_PEAK" if is_of_album => "replaygain album peak",
        "REPLAYGAIN_GAIN" => "replaygain track gain",
        "REPLAYGAIN_PEAK" => "replaygain track peak",
        _ => name,
    }
}

/// The chapters are those of the default edition, or else of the first.
fn read_chapters(chapters: &[u8]) -> ChapterMarks {
    let editions = || all(chapters, id::EDITION_ENTRY);
    let default = editions().find(|edition| find_number(edition, &[id::EDITION_FLAG_DEFAULT]) == Some(1));
    let mut marks = ChapterMarks::default();
    let Some(edition) = default.or_else(|| editions().next()) else { return marks };
    for atom in all(edition, id::CHAPTER_ATOM) {
        let is_hidden = find_number(atom, &[id::CHAPTER_FLAG_HIDDEN]) == Some(1);
        let is_enabled = find_number(atom, &[id::CHAPTER_FLAG_ENABLED]).is_none_or(|flag| flag == 1);
        if is_hidden || !is_enabled {
            continue;
        }
        let seconds = |time| find_number(atom, &[time]).map(|nanos| nanos as f64 / 1e9);
        let title = find_text(atom, &[id::CHAPTER_DISPLAY, id::CHAP_STRING]);
        marks.push(
            seconds(id::CHAPTER_TIME_START).unwrap_or(0.0),
            seconds(id::CHAPTER_TIME_END),
            Some(title),
        );
    }
    marks
}

/// Offers the lyrics of a local file, and each picture that is attached to it. The front is the one that is named `cover`.
pub fn read_extras(input: &mut Input, extras: &mut Extras) -> Outcome {
    let mut head = MatroskaHead::read(input)?;
    if head.tags.is_empty() {
        head.tags = head.fetch(id::TAGS, input)?;
    }
    read_tags(&head, extras);
    let Some(place) = head.attachments_place() else { return Ok(()) };
    look_at(input, place, u64::MAX, |rest| {
        let Some((id::ATTACHMENTS, attachments)) = elements(rest).next() else { return };
        for (kind, file) in elements(attachments) {
            if kind == id::ATTACHED_FILE {
                offer_attachment(file, extras);
            }
        }
    })?;
    Ok(())
}

fn offer_attachment(file: Span, extras: &mut Extras) -> Option<()> {
    let field = |wanted| elements(file).find(|&(kind, _)| kind == wanted).map(|(_, body)| body);
    if field(id::FILE_MEDIA_TYPE)?.read(6).eq_ignore_ascii_case(b"image/") {
        let is_front = field(id::FILE_NAME)?.read(6).eq_ignore_ascii_case(b"cover.");
        extras.offer_picture(is_front, field(id::FILE_DATA)?);
    }
    Some(())
}

/// The id and the body of each element. No body is read, as fonts and pictures are large.
fn elements(mut rest: Span) -> impl Iterator<Item = (u64, Span)> {
    std::iter::from_fn(move || {
        let header = ElementHeader::parse(&rest.read(ElementHeader::MAX_BYTES as u64))?;
        let (body, after) = rest.after(header.bytes as u64).split(header.size?)?;
        rest = after;
        Some((header.id, body))
    })
}
