//! ListenBrainz's API: the JSON of a listen, and what an answer means.

use std::time::Duration;

use serde_json::{Map, Value, json};
use url::Url;

use crate::base::{cause, text};
use crate::decode::Tag;
use crate::library::history::PlayRecord;
use crate::source::post_json;

const DEFAULT_ROOT: &str = "https://api.listenbrainz.org";
/// The wait after a 429 that names none.
const DEFAULT_WAIT: Duration = Duration::from_secs(10);
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

/// It has no `Debug` or `Display`, so that nothing can print the token.
pub struct Account {
    token: String,
    endpoint: Url,
}

pub(super) enum SubmissionVerdict {
    Accepted,
    /// The service will never take at least one of these listens.
    Refused,
    BadToken,
    /// It may work later. The text says why it did not.
    Failed(String),
}

pub(super) struct Response {
    pub verdict: SubmissionVerdict,
    /// How long the service wants no further request.
    pub wait: Duration,
}

impl Account {
    /// `root` is the part of the API's URLs before `/1/`.
    pub fn new(token: String, root: Option<Url>) -> Self {
        let mut endpoint = root.unwrap_or_else(|| Url::parse(DEFAULT_ROOT).expect("valid"));
        endpoint.set_path(&format!("{}/1/submit-listens", endpoint.path().trim_end_matches('/')));
        Self { token, endpoint }
    }

    pub(super) fn announce(&self, play: &PlayRecord) -> Response {
        self.post("playing_now", vec![json!({ "track_metadata": metadata(play) })])
    }

    pub(super) fn submit(&self, plays: &[PlayRecord]) -> Response {
        let listen =
            |play: &PlayRecord| json!({ "listened_at": play.time as u64, "track_metadata": metadata(play) });
        self.post(if plays.len() == 1 { "single" } else { "import" }, plays.iter().map(listen).collect())
    }

    /// The body of an answer is never read, as it may repeat the token.
    fn post(&self, listen_type: &str, payload: Vec<Value>) -> Response {
        let body = text::json(&json!({ "listen_type": listen_type, "payload": payload }));
        let answer = match post_json(&self.endpoint, &format!("Token {}", self.token), &body) {
            Ok(answer) => answer,
            Err(error) => {
                return Response { verdict: SubmissionVerdict::Failed(cause(&error)), wait: Duration::ZERO };
            }
        };
        let number = |name: &str| answer.headers().get(name)?.to_str().ok()?.trim().parse::<u64>().ok();
        let mut wait = Duration::ZERO;
        if answer.status() == 429 || number("x-ratelimit-remaining") == Some(0) {
            let stated = number("x-ratelimit-reset-in").or(number("retry-after"));
            wait = stated.map_or(DEFAULT_WAIT, Duration::from_secs).min(LONGEST_WAIT);
        }
        let verdict = match answer.status().as_u16() {
            200..300 => SubmissionVerdict::Accepted,
            400 | 413 => SubmissionVerdict::Refused,
            401 => SubmissionVerdict::BadToken,
            _ => SubmissionVerdict::Failed(format!("the server answered {}", answer.status())),
        };
        Response { verdict, wait }
    }
}

/// Whether it is something that the service takes.
pub(super) fn is_song(play: &PlayRecord) -> bool {
    !play.jingle && play.tags.has(Tag::Title) && play.tags.any_artist().is_some()
}

/// It holds nothing of the file's path or URL.
fn metadata(play: &PlayRecord) -> Value {
    let tags = &play.tags;
    // The service refuses a whole listen for one id that is not a UUID.
    let ids = |tag| tags.values(tag).filter(|id| is_uuid(id)).collect::<Vec<_>>();
    let artist_ids = Some(ids(Tag::ArtistId)).filter(|ids| !ids.is_empty());
    let millis = play.duration.map(|seconds| (seconds * 1e3).round() as u64).filter(|&millis| millis > 0);
    let additional_info = without_nulls([
        ("media_player", json!("segue")),
        ("submission_client", json!("segue")),
        ("submission_client_version", json!(env!("CARGO_PKG_VERSION"))),
        ("duration_ms", json!(millis)),
        ("tracknumber", json!(tags.text(Tag::Track))),
        ("artist_mbids", json!(artist_ids)),
        ("release_mbid", json!(ids(Tag::AlbumId).first())),
        ("recording_mbid", json!(ids(Tag::TrackId).first())),
        ("track_mbid", json!(ids(Tag::ReleaseTrackId).first())),
    ]);
    // A station's name stands where the album would, and its songs have no length.
    let release = if play.duration.is_some() { tags.text(Tag::Album) } else { None };
    without_nulls([
        ("artist_name", json!(tags.any_artist())),
        ("track_name", json!(tags.text(Tag::Title))),
        ("release_name", json!(release)),
        ("additional_info", additional_info),
    ])
}

fn without_nulls(fields: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    let known = fields.into_iter().filter(|(_, value)| !value.is_null());
    known.map(|(name, value)| (name.to_owned(), value)).collect::<Map<_, _>>().into()
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}
