//! Lyrics from files and tags, in the status, and on the screen beside the cover, chapters and cues.

use serde_json::{Value, json};

use crate::support::*;
use crate::tag_schemes::id3;
use crate::terminal::with_songs;

/// It has `song.wav`, which lasts 100 s.
fn with_song() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.wav_at("song.wav", &tone(100.0, 100_000, 1000), 1000);
    sandbox
}

/// Each line as its time and its text.
#[track_caller]
fn lines(sandbox: &Sandbox, arguments: &str) -> Value {
    let listed = sandbox.json(&format!("segue lyrics --json {arguments}"));
    listed.as_array().unwrap().iter().map(|line| json!([line["time"], line["text"]])).collect()
}

#[track_caller]
fn lyric_at(sandbox: &Sandbox, position: f64) -> Value {
    sandbox.sh(&format!("segue pause; segue seek {position}"));
    // The status waits only a moment for the file and its lyrics, and `lyrics` waits for both.
    until("the track is open", || !sandbox.status()["duration"].is_null());
    sandbox.sh("segue lyrics");
    sandbox.status()["lyric"].clone()
}

#[test]
fn an_lrc_file_is_read_however_it_was_saved() {
    let sandbox = with_song();
    let text = "[ar:Ann]\n[Offset: +500]\n\n[00:01.5][01:00.500] Café\n[00:10:25]a <00:11.00> b\n[00:20]\n";
    let expected = json!([[1.0, "Café"], [9.75, "a b"], [19.5, ""], [60.0, "Café"]]);
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf_16 = Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [text.into(), text.replace('\n', "\r").into_bytes(), marked.into_bytes(), utf_16] {
        sandbox.write("SONG.Lrc", bytes);
        assert_eq!(lines(&sandbox, "song.wav"), expected);
        assert_eq!(lines(&sandbox, "song.wav --encoding windows-1252"), expected);
    }
    sandbox.write("SONG.Lrc", b"[00:01.00]Caf\xe9\x1b[2J");
    sandbox.fails("segue lyrics song.wav", 1, &["SONG.Lrc", "--encoding"]);
    assert_eq!(sandbox.sh("segue lyrics song.wav --encoding windows-1252"), "  0:01  Café\\u{1b}[2J\n");
    sandbox.write("SONG.Lrc", "[ti:Plain]\n\n[Verse 1: Ann]\none\n\n\ntwo\n\n");
    assert_eq!(sandbox.sh("segue lyrics song.wav"), "[Verse 1: Ann]\none\n\ntwo\n");
    assert_eq!(lines(&sandbox, "song.wav")[1], json!([null, "one"]));
}

#[test]
fn lyrics_are_found_in_each_scheme_of_tags() {
    let sandbox = Sandbox::new();
    sandbox.wav("source.wav", &noise(9000, 1));
    for (file, tag) in [
        ("a.flac", "LYRICS"),
        ("a.ogg", "UNSYNCEDLYRICS"),
        ("a.oga", "LYRICS"),
        ("a.opus", "LYRICS"),
        ("a.m4a", "lyrics"),
        ("a.mka", "LYRICS"),
        ("a.mp3", "lyrics"),
        ("a.wv", "Lyrics"),
    ] {
        sandbox
            .sh(&format!("ffmpeg -v error -i source.wav -metadata {tag}=$'[00:01]Oné\\n[00:02]Two' {file}"));
        assert_eq!(lines(&sandbox, file), json!([[1.0, "Oné"], [2.0, "Two"]]), "{file}");
    }
    sandbox.write("a.lrc", "Beside");
    assert_eq!(lines(&sandbox, "a.flac"), json!([[null, "Beside"]]));

    sandbox.sh("lame --quiet source.wav plain.mp3");
    assert_eq!(lines(&sandbox, "plain.mp3"), json!([]));
    let plain: (&str, &[u8]) = ("USLT", b"\x00engwhat\x00One\rTwo");
    let syllables: (&str, &[u8]) =
        ("SYLT", b"\x00eng\x02\x01\x00Hel\0\0\0\x01\xf4lo\0\0\0\x02\0\nyou\0\0\0\x03\xe8");
    for (frames, expected) in [
        (vec![plain], json!([[null, "One"], [null, "Two"]])),
        (vec![plain, syllables], json!([[0.5, "Hello"], [1.0, "you"]])),
    ] {
        sandbox.write("b.mp3", [id3(3, &frames), sandbox.read("plain.mp3")].concat());
        assert_eq!(lines(&sandbox, "b.mp3"), expected);
    }
}

#[test]
fn lyrics_past_the_limit_are_refused_and_the_track_plays() {
    let sandbox = with_song();
    for text in ["la\n".repeat(400_000), "[0:1]".repeat(50_000) + &"la".repeat(100_000)] {
        sandbox.write("song.lrc", text);
        sandbox.fails("segue lyrics song.wav", 1, &["song.lrc", "1 MiB"]);
    }
    sandbox.fails("segue lyrics missing.wav", 1, &["missing.wav"]);
    sandbox.sh("segue add song.wav; segue wait 100ms");
    let status = sandbox.status();
    assert_eq!(
        json!([status["state"], status["lyric"], status["last_error"]]),
        json!(["playing", null, null])
    );
    sandbox.fails("segue lyrics", 1, &["song.lrc", "1 MiB"]);
}

#[test]
fn the_lyric_follows_trims_loops_and_the_tracks_of_a_sheet() {
    let sandbox = with_song();
    sandbox.write("song.lrc", "[00:05]a\n[00:12]b\n[00:18]\n[00:30]c\n[00:55]d\n");
    sandbox.sh("segue add song.wav --start 10 --end 20 --loop 3");
    for (position, lyric) in [(0.0, json!("a")), (2.0, json!("b")), (9.0, json!(null)), (21.0, json!("a"))] {
        assert_eq!(lyric_at(&sandbox, position), lyric, "{position}");
    }
    assert_eq!(lines(&sandbox, ""), json!([[0.0, "a"], [2.0, "b"], [8.0, ""]]));

    sandbox.write(
        "disc.cue",
        "FILE song.wav WAVE\nTRACK 01 AUDIO\nINDEX 01 00:00:00\nTRACK 02 AUDIO\nINDEX 01 00:50:00\n",
    );
    sandbox.sh("segue add --replace disc.cue; segue next");
    assert_eq!([lyric_at(&sandbox, 1.0), lyric_at(&sandbox, 6.0)], [json!(null), json!("d")]);
    assert_eq!(lines(&sandbox, ""), json!([[5.0, "d"]]));
}

#[test]
fn a_follower_hears_of_each_line_and_a_script_can_ask() {
    let sandbox = with_song();
    sandbox.write("song.lrc", "[00:00]a\n[00:02]b\n[00:04]c\n");
    sandbox.sh("segue add song.wav --speed 2; segue pause; segue seek 0");
    let _follower = sandbox.start("segue status --follow --format '{lyric}' >followed");
    until("the first line", || sandbox.text("followed").ends_with("a\n"));
    sandbox.sh("segue resume");
    until("the others", || sandbox.text("followed").ends_with("a\nb\nc\n"));

    sandbox.write("s.segue", "add song.wav\nwait 3s\nlyrics\nstatus --format '{lyric}'\nstop\n");
    assert_eq!(sandbox.sh("segue run s.segue -o out.wav"), "  0:00  a\n> 0:02  b\n  0:04  c\nb\n");
}

#[test]
fn the_screen_shows_a_webp_cover_and_plays_lines_and_chapters() {
    let sandbox = with_song();
    let terminal = with_songs(&sandbox);
    sandbox.write("song.lrc", "[00:00]First line\n[00:40]Second line\n");
    sandbox.sh("flac -s -T CHAPTER001=00:00:00 -T CHAPTER002=00:01:10 -T CHAPTER002NAME=Coda --lax song.wav
        ffmpeg -v error -f lavfi -i color=0xE01090:s=64x64,format=bgra -frames:v 1 -lossless 1 cover.webp
        segue add song.flac; segue pause");
    terminal.enter("COLORTERM=truecolor ZELLIJ=0 TMUX= TERM=xterm-kitty segue ui");
    terminal.shows("Now playing");
    terminal.keys("6");
    terminal.shows("Second line");
    until("the cover", || terminal.tmux("capture-pane -pe").contains(";2;224;16;144"));
    terminal.shows("Coda");
    terminal.keys("l j Enter");
    until("the line plays", || sandbox.status()["lyric"] == "Second line");
    terminal.keys("l j Enter");
    until("the chapter plays", || sandbox.status()["chapter"]["title"] == "Coda");
}

#[test]
fn the_screen_follows_the_player_in_and_out_of_the_lyrics() {
    let sandbox = with_song();
    let terminal = with_songs(&sandbox);
    sandbox.write("song.lrc", "[00:00]First line\n[00:40]Second line\n");
    sandbox.sh("segue add song.wav; segue pause");
    terminal.enter("segue ui");
    terminal.shows("Total 1:40");
    terminal.keys("6");
    terminal.shows("Second line");
    terminal.keys("1");
    terminal.shows("Total 1:40");
    sandbox.sh("segue seek 50");
    terminal.shows("0:50");
    terminal.keys("6");
    terminal.shows("Second line");
    sandbox.sh("segue volume 40");
    terminal.shows("vol 40%");
    // The cursor has gone to the line that is being sung.
    terminal.keys("Enter");
    terminal.shows("0:40");
    sandbox.sh("segue quit");
    terminal.shows("The player has gone");
}

#[test]
fn the_screen_shows_the_cues_of_a_script_and_fires_the_standby() {
    let sandbox = Sandbox::new();
    let terminal = with_songs(&sandbox);
    sandbox.write("show.segue", "wait go storm\nwait go calm\nwait go bows\n");
    let _show = sandbox.start("segue run show.segue --name show");
    until("the show", || sandbox.try_sh("segue cues --name show").out.contains('>'));
    terminal.enter("segue ui --name show");
    terminal.shows("Now playing");
    terminal.keys("6");
    let stands_by =
        |label| terminal.screen().lines().any(|row| row.contains(label) && row.contains("standby"));
    until("the first cue", || stands_by("storm"));
    terminal.keys("Enter");
    until("the second cue", || stands_by("calm"));
}
