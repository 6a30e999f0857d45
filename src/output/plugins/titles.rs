//! What is playing, in the forms that streams carry.

use super::NowPlaying;

/// Two of these fit an ICY block, and also Icecast's 4 KiB for a request when every byte is escaped.
const MAX_FIELD_BYTES: usize = 480;

/// The text on one line, and no longer than a stream can carry.
fn field(text: &str) -> String {
    let text = text.trim();
    text[..text.floor_char_boundary(MAX_FIELD_BYTES)].replace(char::is_control, " ")
}

impl NowPlaying {
    /// As in `Artist - Title`. ICY has no escapes, and `';` ends a title, so a space parts the two.
    pub(super) fn icy_title(&self) -> String {
        let fields = self.artist.iter().chain([&self.title]).map(|text| field(text));
        let line = Vec::from_iter(fields.filter(|text| !text.is_empty())).join(" - ").replace("';", "' ;");
        line[..line.floor_char_boundary(2 * MAX_FIELD_BYTES + " - ".len())].into()
    }

    pub(super) fn vorbis_comments(&self) -> Vec<String> {
        let fields =
            [("TITLE", Some(&self.title)), ("ARTIST", self.artist.as_ref()), ("ALBUM", self.album.as_ref())];
        let comment = |(name, text): (&str, Option<&String>)| {
            text.filter(|text| !text.is_empty()).map(|text| format!("{name}={}", field(text)))
        };
        fields.into_iter().filter_map(comment).collect()
    }
}
