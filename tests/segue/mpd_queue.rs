//! MPD's commands on the queue and the transport, each against a result that is written out here.
//! The results follow MPD 0.23, except where a comment says otherwise.

use crate::mpd::connect;
use crate::support::mpd::MpdClient;
use crate::support::*;

/// The queue that every case starts with. The library also has the song `x`.
const QUEUED: &str = "abcde";

/// A player whose songs each last 200 s and have one letter as their name and title.
struct Player {
    client: MpdClient,
    /// The ids of [`QUEUED`].
    ids: Vec<String>,
    _process: Process,
    _sandbox: Sandbox,
}

impl Player {
    fn start() -> Self {
        let sandbox = Sandbox::new();
        sandbox.wav_at("long.wav", &tone(100.0, 200_000, 1000), 1000);
        sandbox.sh(
            "mkdir Music; for n in a b c d e x; do flac -s --lax -T TITLE=$n -o Music/$n.flac long.wav; done",
        );
        let process = sandbox.serve("--rate 8000");
        let client = connect(&sandbox);
        let mut player = Self { client, ids: Vec::new(), _process: process, _sandbox: sandbox };
        player.reset();
        player
    }

    fn reset(&mut self) {
        self.client.run("stop; clear; repeat 0; single 0; consume 0; random 0");
        self.ids.clear();
        for song in QUEUED.chars() {
            self.ids.extend(self.client.values(&format!("addid {song}.flac"), "Id"));
        }
    }

    /// Puts the id of song `a` in place of `#a`, and so on.
    fn with_ids(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (song, id) in QUEUED.chars().zip(&self.ids) {
            text = text.replace(&format!("#{song}"), id);
        }
        text
    }

    /// Runs commands that are split by semicolons, up to the first refusal. Returns the last answer.
    fn run(&mut self, commands: &str) -> Vec<String> {
        let mut answer = Vec::new();
        for command in self.with_ids(commands).split("; ") {
            answer = self.client.ask(command);
            if refusal_code(&answer).is_some() {
                break;
            }
        }
        answer
    }

    /// The queue with the current song in brackets, the state, and the whole minutes that have
    /// elapsed if there are any, as in "ab[c]de play 1m".
    fn summary(&mut self) -> String {
        let status = self.client.ask("status");
        let mut titles = self.client.values("playlistinfo", "Title");
        let ids = self.client.values("playlistinfo", "Id");
        for (title, id) in titles.iter().zip(&ids) {
            if let Some(place) = QUEUED.find(title) {
                assert_eq!(*id, self.ids[place], "the id of {title} has changed");
            }
        }
        assert_eq!(field(&status, "playlistlength"), Some(&*titles.len().to_string()));
        if let Some(place) = field(&status, "song") {
            let place: usize = place.parse().unwrap();
            assert_eq!(field(&status, "songid"), Some(&*ids[place]));
            titles[place] = format!("[{}]", titles[place]);
        }
        let mut summary = format!("{} {}", titles.concat(), field(&status, "state").unwrap());
        let elapsed: f64 = field(&status, "elapsed").unwrap_or("0").parse().unwrap();
        if elapsed >= 60.0 {
            summary += &format!(" {}m", (elapsed / 60.0).floor());
        }
        summary
    }

    /// Runs each case on a fresh queue, after `setup`, and reports all for which `observe` does not
    /// give the expected text. It is given the last command's answer.
    #[track_caller]
    fn compare(&mut self, setup: &str, cases: &[(&str, &str)], observe: fn(&mut Self, &[String]) -> String) {
        let mut faults = Vec::new();
        for (commands, expected) in cases {
            self.reset();
            assert_eq!(refusal_code(&self.run(setup)), None, "{setup}");
            let answer = self.run(commands);
            let got = observe(self, &answer);
            if got != self.with_ids(expected) {
                faults.push(format!("{setup}; {commands}: expected \"{expected}\", got \"{got}\""));
            }
        }
        assert!(faults.is_empty(), "\n{}", faults.join("\n"));
    }

    /// Each case expects a summary, which ends with the code of the refusal if there is to be one.
    #[track_caller]
    fn expect_queues(&mut self, setup: &str, cases: &[(&str, &str)]) {
        self.compare(setup, cases, |player, answer| match refusal_code(answer) {
            Some(code) => format!("{}, error {code}", player.summary()),
            None => player.summary(),
        });
    }

    /// Each case expects the lines of an answer, without those that only describe the file.
    #[track_caller]
    fn expect_answers(&mut self, setup: &str, cases: &[(&str, &str)]) {
        self.compare(setup, cases, |_, answer| {
            if let Some(code) = refusal_code(answer) {
                return format!("error {code}");
            }
            let left_out = ["file: ", "Last-Modified: ", "Added: ", "Format: ", "Time: ", "duration: "];
            let mut lines = answer.to_vec();
            lines.retain(|line| !left_out.iter().any(|key| line.starts_with(key)));
            lines.join(", ")
        });
    }
}

fn field<'a>(answer: &'a [String], key: &str) -> Option<&'a str> {
    answer.iter().find_map(|line| line.strip_prefix(key)?.strip_prefix(": "))
}

fn refusal_code(answer: &[String]) -> Option<&str> {
    let (code, _) = answer.last()?.strip_prefix("ACK [")?.split_once('@')?;
    Some(code)
}

const STOPPED: &str = "stop";
const PLAYING_C: &str = "play 2";
const PAUSED_AT_C: &str = "play 2; pause 1";
const STOPPED_AT_C: &str = "play 2; stop";

#[test]
fn songs_are_deleted_by_id_and_by_range() {
    let cases = [
        ("deleteid #c", "abde stop"),
        ("move 2 0; deleteid #c", "abde stop"),
        ("deleteid #c; deleteid #c", "abde stop, error 50"),
        ("deleteid 999999", "abcde stop, error 50"),
        ("deleteid x", "abcde stop, error 2"),
        ("deleteid -1", "abcde stop, error 2"),
        ("deleteid", "abcde stop, error 2"),
        ("delete 0", "bcde stop"),
        ("delete 1:3", "ade stop"),
        ("delete 3:", "abc stop"),
        ("delete 3:99", "abc stop"),
        ("delete 2:2", "abcde stop"),
        ("delete 5", "abcde stop"),
        ("delete 5:", "abcde stop"),
        ("delete 6", "abcde stop, error 2"),
        ("delete 3:1", "abcde stop, error 2"),
    ];
    Player::start().expect_queues(STOPPED, &cases);
}

#[test]
fn songs_are_moved_and_swapped_by_id_and_by_range() {
    let cases = [
        ("moveid #a 3", "bcdae stop"),
        ("moveid #a 4", "bcdea stop"),
        ("moveid #e 0", "eabcd stop"),
        ("moveid #c 2", "abcde stop"),
        ("moveid #a 3; moveid #a 1", "bacde stop"),
        ("moveid #a 5", "abcde stop, error 2"),
        ("moveid 999999 0", "abcde stop, error 50"),
        ("move 0:2 3", "cdeab stop"),
        ("move 3:5 1", "adebc stop"),
        // MPD 0.23 refuses to move an open range.
        ("move 3: 0", "deabc stop"),
        ("move 0:2 4", "abcde stop, error 2"),
        ("move 3:9 0", "abcde stop, error 2"),
        ("move 2:2 0", "abcde stop, error 2"),
        ("move 5 0", "abcde stop, error 2"),
        ("swapid #a #d", "dbcae stop"),
        ("swapid #a #d; swapid #a #b", "dacbe stop"),
        ("swapid #a #a", "abcde stop"),
        ("swapid #a 999999", "abcde stop, error 50"),
        ("swapid 999999 #a", "abcde stop, error 50"),
        ("swap 4 1", "aecdb stop"),
        ("swap 0 5", "abcde stop, error 2"),
        ("swap 9 0", "abcde stop, error 2"),
        ("shuffle 2:2", "abcde stop"),
        ("shuffle 4:", "abcde stop"),
        ("shuffle 9:", "abcde stop, error 2"),
    ];
    Player::start().expect_queues(STOPPED, &cases);
}

#[test]
fn songs_are_added_at_a_place_and_their_ids_are_told() {
    let mut player = Player::start();
    let cases = [
        ("addid x.flac", "abcdex stop"),
        ("addid x.flac 0", "xabcde stop"),
        ("addid x.flac 5", "abcdex stop"),
        ("addid x.flac 6", "abcde stop, error 2"),
        ("addid missing.flac", "abcde stop, error 50"),
        ("addid /", "abcde stop, error 50"),
        ("add x.flac 1", "axbcde stop"),
        ("findadd title x", "abcdex stop"),
        ("findadd title X", "abcde stop"),
        ("findadd title x position 2", "abxcde stop"),
        ("searchadd title X", "abcdex stop"),
        ("searchadd title X position 0", "xabcde stop"),
        ("searchadd title X position 6", "abcde stop, error 2"),
    ];
    player.expect_queues(STOPPED, &cases);

    player.reset();
    let id = player.client.values("addid x.flac 1", "Id").remove(0);
    player.run(&format!("playid {id}"));
    assert_eq!(player.summary(), "a[x]bcde play");
}

#[test]
fn a_relative_target_counts_from_the_current_song() {
    let mut player = Player::start();
    let cases = [
        ("moveid #a +0", "b[c]ade play"),
        ("moveid #a -0", "ba[c]de play"),
        ("moveid #e +0", "ab[c]ed play"),
        ("moveid #e -0", "abe[c]d play"),
        ("moveid #a +2", "b[c]dea play"),
        ("moveid #e -2", "eab[c]d play"),
        ("moveid #a +3", "ab[c]de play, error 2"),
        ("moveid #e -3", "ab[c]de play, error 2"),
        ("moveid #c +0", "ab[c]de play, error 2"),
        ("moveid #a +0; next", "bc[a]de play"),
        // MPD 0.23.12 makes the same queue, but loses track of its current song.
        ("move 0:2 +0", "[c]abde play"),
        ("move 3:5 -0", "abde[c] play"),
        ("move 1:4 +0", "ab[c]de play, error 2"),
        ("addid x.flac +0", "ab[c]xde play"),
        ("addid x.flac -0", "abx[c]de play"),
        ("addid x.flac +2", "ab[c]dex play"),
        ("addid x.flac -2", "xab[c]de play"),
        ("addid x.flac +3", "ab[c]de play, error 2"),
        ("addid x.flac -3", "ab[c]de play, error 2"),
        ("add x.flac +1", "ab[c]dxe play"),
        ("moveid #c 0", "[c]abde play"),
        ("swapid #c #a", "[c]bade play"),
        ("swapid #c #a; next", "c[b]ade play"),
    ];
    player.expect_queues(PLAYING_C, &cases);
    player.expect_queues(PAUSED_AT_C, &[("addid x.flac +0", "ab[c]xde pause")]);
    player.expect_queues(STOPPED_AT_C, &[("addid x.flac +0", "ab[c]xde stop")]);
    let with_no_current_song =
        [("moveid #a +0", "abcde stop, error 55"), ("addid x.flac -0", "abcde stop, error 55")];
    player.expect_queues(STOPPED, &with_no_current_song);
}

#[test]
fn only_a_player_that_is_playing_goes_on_from_a_deleted_song() {
    let mut player = Player::start();
    let while_playing = [
        ("deleteid #c", "ab[d]e play"),
        ("deleteid #a", "b[c]de play"),
        ("deleteid #d; next", "abc[e] play"),
        ("seekcur 70; deleteid #a", "b[c]de play 1m"),
        ("seekcur 70; deleteid #c", "ab[d]e play"),
        ("delete 1:4", "a[e] play"),
        ("delete 2:", "ab stop"),
        ("repeat 1; delete 2:", "[a]b play"),
        ("clear", " stop"),
    ];
    player.expect_queues(PLAYING_C, &while_playing);
    let while_paused = [
        ("deleteid #c", "ab[d]e stop"),
        ("deleteid #c; play", "ab[d]e play"),
        ("deleteid #a", "b[c]de pause"),
        ("delete 1:4", "a[e] stop"),
        ("delete 2:", "ab stop"),
        ("clear", " stop"),
    ];
    player.expect_queues(PAUSED_AT_C, &while_paused);
    let while_stopped = [
        ("deleteid #c", "abde stop"),
        ("deleteid #c; play", "[a]bde play"),
        ("deleteid #a", "b[c]de stop"),
        ("delete 1:4", "ae stop"),
        ("clear", " stop"),
    ];
    player.expect_queues(STOPPED_AT_C, &while_stopped);
}

#[test]
fn next_and_previous_play_unless_the_player_is_stopped() {
    let mut player = Player::start();
    let cases = [
        ("next", "abc[d]e play"),
        ("previous", "a[b]cde play"),
        ("seekcur 70; previous", "a[b]cde play"),
        ("next; next; next", "abcde stop"),
        ("previous; previous; seekcur 70; previous", "[a]bcde play"),
        ("consume 1; next", "ab[d]e play"),
        ("consume 1; previous", "a[b]cde play"),
    ];
    player.expect_queues(PLAYING_C, &cases);
    player.expect_queues(PAUSED_AT_C, &cases);
    let at_the_ends =
        [("play 4; pause 1; next", "abcde stop"), ("play 0; pause 1; previous", "[a]bcde play")];
    player.expect_queues(STOPPED, &at_the_ends);
    player.expect_queues(STOPPED, &[("next", "abcde stop, error 55"), ("previous", "abcde stop, error 55")]);
    player.expect_queues(
        STOPPED_AT_C,
        &[("next", "ab[c]de stop, error 55"), ("previous", "ab[c]de stop, error 55")],
    );
}

#[test]
fn play_pause_and_seek_depend_on_the_state() {
    let mut player = Player::start();
    let with_no_current_song = [
        ("playid #c", "ab[c]de play"),
        ("move 2 4; playid #c", "abde[c] play"),
        ("playid", "[a]bcde play"),
        ("playid -1", "[a]bcde play"),
        ("playid 999999", "abcde stop, error 50"),
        ("play 5", "abcde stop, error 2"),
        ("play 9", "abcde stop, error 2"),
        ("seekid #c 70", "ab[c]de play 1m"),
        ("seekid 999999 70", "abcde stop, error 50"),
        ("seekid #c soon", "abcde stop, error 2"),
        ("seek 5 70", "abcde stop, error 2"),
        ("seekcur 70", "abcde stop, error 55"),
        ("pause 2", "abcde stop, error 2"),
    ];
    player.expect_queues(STOPPED, &with_no_current_song);
    let while_playing = [
        ("playid #e", "abcd[e] play"),
        ("seekcur 70; playid", "ab[c]de play 1m"),
        ("seekcur 70; playid #c", "ab[c]de play"),
        ("seekid #c 70.5", "ab[c]de play 1m"),
        ("seekid #e 130", "abcd[e] play 2m"),
        ("seek 0 70", "[a]bcde play 1m"),
        ("seekcur 70; seekcur +60", "ab[c]de play 2m"),
        ("seekcur 130; seekcur -60", "ab[c]de play 1m"),
        ("seekcur 70; seekcur -500", "ab[c]de play"),
        ("pause", "ab[c]de pause"),
        ("pause 0", "ab[c]de play"),
        ("pause 1", "ab[c]de pause"),
        ("seekcur 70; stop; play", "ab[c]de play"),
    ];
    player.expect_queues(PLAYING_C, &while_playing);
    let while_paused = [
        ("playid #e", "abcd[e] play"),
        ("seekcur 70; playid", "ab[c]de play 1m"),
        ("seekid #c 70", "ab[c]de pause 1m"),
        ("seekid #e 70", "abcd[e] pause 1m"),
        ("seekcur 70", "ab[c]de pause 1m"),
        ("pause", "ab[c]de play"),
        ("pause 0", "ab[c]de play"),
        ("pause 1", "ab[c]de pause"),
    ];
    player.expect_queues(PAUSED_AT_C, &while_paused);
    let while_stopped = [
        ("playid #e", "abcd[e] play"),
        ("playid", "ab[c]de play"),
        ("seekid #c 70", "ab[c]de play 1m"),
        ("seekid #e 70", "abcd[e] play 1m"),
        ("seekcur 70", "ab[c]de stop, error 55"),
        ("pause", "ab[c]de stop"),
        ("pause 0", "ab[c]de stop"),
        ("pause 1", "ab[c]de stop"),
    ];
    player.expect_queues(STOPPED_AT_C, &while_stopped);
}

#[test]
fn single_does_not_hold_back_next_and_previous() {
    let mut player = Player::start();
    for single in ["0", "1", "oneshot"] {
        let without_repeat = [
            ("play 2; next", "abc[d]e play"),
            ("play 2; previous", "a[b]cde play"),
            ("play 4; next", "abcde stop"),
            ("play 0; previous", "[a]bcde play"),
            ("play 2; deleteid #c", "ab[d]e play"),
            ("play 4; deleteid #e", "abcd stop"),
        ];
        player.expect_queues(&format!("single {single}"), &without_repeat);
        let with_repeat = [
            ("play 2; next", "abc[d]e play"),
            ("play 2; previous", "a[b]cde play"),
            ("play 4; next", "[a]bcde play"),
            ("play 0; previous", "abcd[e] play"),
            // With `single` too, MPD stops in these two cases.
            ("play 2; deleteid #c", "ab[d]e play"),
            ("play 4; deleteid #e", "[a]bcd play"),
        ];
        player.expect_queues(&format!("repeat 1; single {single}"), &with_repeat);
    }
}

#[test]
fn repeat_single_and_consume_decide_what_follows_the_end_of_a_song() {
    let cases = [
        ("seek 2 199.9", "abc[d]e play, single 0"),
        ("seek 4 199.9", "abcde stop, single 0"),
        ("repeat 1; seek 4 199.9", "[a]bcde play, single 0"),
        ("single 1; seek 2 199.9", "abc[d]e pause, single 1"),
        ("single 1; seek 4 199.9", "abcde stop, single 1"),
        ("single oneshot; seek 2 199.9", "abc[d]e pause, single 0"),
        ("repeat 1; single 1; seek 2 199.9", "ab[c]de play, single 1"),
        ("single 1; repeat 1; seek 4 199.9", "abcd[e] play, single 1"),
        ("repeat 1; single 1; single 0; seek 2 199.9", "abc[d]e play, single 0"),
        ("repeat 1; single 1; repeat 0; seek 2 199.9", "abc[d]e pause, single 1"),
        ("consume 1; seek 2 199.9", "ab[d]e play, single 0"),
        ("consume 1; single 1; seek 2 199.9", "ab[d]e pause, single 1"),
        ("consume 1; repeat 1; single 1; seek 2 199.9", "ab[d]e play, single 1"),
    ];
    Player::start().compare(STOPPED, &cases, |player, _| {
        until("the song ends", || {
            let elapsed = player.client.values("status", "elapsed");
            elapsed.first().is_none_or(|seconds| seconds.parse::<f64>().unwrap() < 199.0)
        });
        format!("{}, single {}", player.summary(), player.client.values("status", "single")[0])
    });
}

#[test]
fn status_names_the_next_song() {
    let cases = [
        ("stop", "none"),
        ("play 2", "3 #d"),
        ("play 2; stop", "3 #d"),
        ("play 2; moveid #a +0", "2 #a"),
        ("play 4", "none"),
        ("repeat 1; play 4", "0 #a"),
        ("single 1; play 2", "3 #d"),
        ("repeat 1; single 1; play 2", "2 #c"),
        ("repeat 1; single oneshot; play 2", "2 #c"),
        ("random 1; play 2; prioid 5 #a", "0 #a"),
        ("random 1; play 2; prioid 5 #a; prioid 6 #e", "4 #e"),
    ];
    Player::start().compare(STOPPED, &cases, |player, _| {
        let status = player.client.ask("status");
        match (field(&status, "nextsong"), field(&status, "nextsongid")) {
            (None, None) => "none".into(),
            (place, id) => format!("{} {}", place.unwrap_or("?"), id.unwrap_or("?")),
        }
    });
}

#[test]
fn the_queue_is_listed_by_id_by_range_and_by_filter() {
    let cases = [
        ("playlistid #c", "Title: c, Pos: 2, Id: #c"),
        ("move 2 0; playlistid #c", "Title: c, Pos: 0, Id: #c"),
        ("delete 0:3; playlistid", "Title: d, Pos: 0, Id: #d, Title: e, Pos: 1, Id: #e"),
        ("playlistid 999999", "error 50"),
        ("playlistinfo 1", "Title: b, Pos: 1, Id: #b"),
        ("playlistinfo 3:", "Title: d, Pos: 3, Id: #d, Title: e, Pos: 4, Id: #e"),
        ("playlistinfo 4:99", "Title: e, Pos: 4, Id: #e"),
        ("delete 1:; playlistinfo -1", "Title: a, Pos: 0, Id: #a"),
        ("playlistinfo 2:2", ""),
        ("playlistinfo 5", ""),
        ("playlistinfo 6", "error 2"),
        ("delete 1:4; playlist", "0:file: a.flac, 1:file: e.flac"),
        ("playlistfind title d", "Title: d, Pos: 3, Id: #d"),
        ("playlistfind title D", ""),
        ("playlistfind title x", ""),
        ("playlistfind colour d", "error 2"),
        ("playlistsearch title D", "Title: d, Pos: 3, Id: #d"),
        ("playlistsearch \"(file contains 'B.FL')\"", "Title: b, Pos: 1, Id: #b"),
        ("currentsong", ""),
        ("play 2; currentsong", "Title: c, Pos: 2, Id: #c"),
        ("play 2; stop; deleteid #a; currentsong", "Title: c, Pos: 1, Id: #c"),
        ("plchangesposid 0 3:", "cpos: 3, Id: #d, cpos: 4, Id: #e"),
    ];
    Player::start().expect_answers(STOPPED, &cases);
}

#[test]
fn priorities_and_ranges_stay_with_their_songs() {
    let cases = [
        ("prioid 7 #b #d; playlistid #b", "Title: b, Pos: 1, Id: #b, Prio: 7"),
        ("prioid 7 #b #d; playlistid #c", "Title: c, Pos: 2, Id: #c"),
        ("prioid 255 #b #d; moveid #d 0; playlistid #d", "Title: d, Pos: 0, Id: #d, Prio: 255"),
        ("prioid 7 #b; prioid 0 #b; playlistid #b", "Title: b, Pos: 1, Id: #b"),
        ("prio 3 0 4:; playlistinfo 3:", "Title: d, Pos: 3, Id: #d, Title: e, Pos: 4, Id: #e, Prio: 3"),
        ("prioid 256 #b", "error 2"),
        ("prioid 1 999999", "error 50"),
        ("prio 1 9", "error 2"),
        ("rangeid #b 10:20.5; playlistid #b", "Range: 10.000-20.500, Title: b, Pos: 1, Id: #b"),
        ("rangeid #b 10:; playlistid #b", "Range: 10.000-, Title: b, Pos: 1, Id: #b"),
        ("rangeid #b :20; moveid #b 4; playlistid #b", "Range: 0.000-20.000, Title: b, Pos: 4, Id: #b"),
        ("rangeid #b 10:20; rangeid #b :; playlistid #b", "Title: b, Pos: 1, Id: #b"),
        ("prioid 7 #b; rangeid #b 1:; playlistid #b", "Range: 1.000-, Title: b, Pos: 1, Id: #b, Prio: 7"),
        ("rangeid #b 20:10", "error 2"),
        ("rangeid #b 10", "error 2"),
        ("rangeid 999999 1:2", "error 50"),
        ("play 1; rangeid #b 1:2", "error 4"),
    ];
    let mut player = Player::start();
    player.expect_answers(STOPPED, &cases);

    player.reset();
    player.run("play 1; rangeid #c 10:40; next");
    assert_eq!(player.client.values("status", "duration"), ["30.000"]);
}

#[test]
fn only_a_url_can_be_given_tags() {
    let mut player = Player::start();
    let refused = [
        ("addtagid #a title z", "error 4"),
        ("cleartagid #a", "error 4"),
        ("addtagid 999999 title z", "error 50"),
        ("cleartagid 999999", "error 50"),
    ];
    player.expect_answers(STOPPED, &refused);

    let port = web::serve(|_, wire| web::respond(wire, "404 Not Found", "", b""));
    let url = format!("http://127.0.0.1:{port}/radio");
    let client = &mut player.client;
    let id = client.values(&format!("addid {url} 1"), "Id").remove(0);
    client.refused(&format!("addtagid {id} colour red"), 2);
    for (command, tags) in [
        (format!("addtagid {id} title \"The News\""), &["Title: The News"][..]),
        (format!("addtagid {id} ARTIST Öst"), &["Artist: Öst", "Title: The News"]),
        (format!("cleartagid {id} title"), &["Artist: Öst"]),
        (format!("addtagid {id} genre Talk"), &["Artist: Öst", "Genre: Talk"]),
        (format!("cleartagid {id}"), &[]),
    ] {
        client.run(&command);
        let mut expected = vec![format!("file: {url}")];
        expected.extend(tags.iter().map(|&tag| tag.to_owned()));
        expected.extend(["Pos: 1".to_owned(), format!("Id: {id}")]);
        // The protocol leaves the order of tags open.
        let mut got = client.ask(&format!("playlistid {id}"));
        got.sort();
        expected.sort();
        assert_eq!(got, expected, "{command}");
    }
}
