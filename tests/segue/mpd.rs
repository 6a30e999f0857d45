//! MPD's clients: the real `mpc`, and bare connections for what it cannot send.

use std::net::TcpListener;

use crate::library::tagged;
use crate::support::mpd::MpdClient;
use crate::support::*;

const PLAYLISTS: &str = ".local/share/segue/playlists";
const STICKERS: &str = ".local/share/segue/stickers.json";

/// Six songs of 200 s in the music folder, which nothing has scanned yet.
pub fn with_music() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("MPD_HOST", sandbox.path("segue/main.mpd").to_str().unwrap());
    sandbox.wav_at("long.wav", &tone(100.0, 200_000, 1000), 1000);
    sandbox.sh(r#"mkdir -p Music/{Öst,Mix}; for n in 1 2 3; do
        flac -s --lax -T ARTIST=Öst -T ALBUM=Day -T TITLE=Hour$n -T TRACKNUMBER=0$n/3 -o Music/Öst/$n.flac long.wav
        flac -s --lax -T ARTIST=Ann -T ARTIST=Bob$n -T ALBUMARTIST=Various -T ALBUM=Mix -T TITLE=Duet$n -o Music/Mix/$n.flac long.wav
    done"#);
    sandbox
}

pub fn connect(sandbox: &Sandbox) -> MpdClient {
    let mut client = MpdClient::at(&sandbox.path("segue/main.mpd"));
    client.run("stats");
    until("the first scan ends", || client.values("status", "updating_db").is_empty());
    client
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[test]
fn mpc_browses_searches_and_plays_with_no_set_up() {
    let sandbox = with_music();
    let _player = sandbox.serve("");
    connect(&sandbox);
    for (line, want) in [
        ("mpc ls", "Mix\nÖst\n"),
        ("mpc list albumartist", "Various\nÖst\n"),
        ("mpc list artist album Mix", "Ann\nBob1\nBob2\nBob3\n"),
        ("mpc search any öST title 2; mpc search artist ost", "Öst/2.flac\n"),
        ("mpc find '((artist == \"Ann\") AND (!(title =~ \"[12]$\")))'", "Mix/3.flac\n"),
        ("mpc -f '%track% %title% %time%' find filename Öst/3.flac", "3 Hour3 3:20\n"),
        (
            "mpc add Öst Mix/1.flac; mpc -q play 2; mpc insert Mix/2.flac; mpc move 1 5; mpc del 3; mpc queued",
            "Ann - Duet2\n",
        ),
        ("mpc -q pause; mpc -q seek 1:00; mpc -q volume 60; mpc -q repeat on; mpc -q single on", ""),
        ("segue status --format '{state} {title} {position} {volume} {repeat}'", "paused Hour2 60 60 one\n"),
        ("segue queue --format {title}", "Hour2\nDuet2\nDuet1\nHour1\n"),
        ("segue set repeat all; segue next; mpc status '%state% %single% %songpos%'", "paused off 2\n"),
    ] {
        assert_eq!(sandbox.sh(line), want, "{line}");
    }
    sandbox.fails("mpc add Nowhere", 1, &["no such file"]);
    sandbox.sh("mv Music/Öst/3.flac Music/Öst/4.flac; mpc -q --wait update");
    assert_eq!(sandbox.sh("mpc ls Öst | tail -1"), "Öst/4.flac\n");
}

#[test]
fn what_a_client_queues_is_heard_exactly_and_a_disabled_output_is_silent() {
    let (sandbox, pulse) = Pulse::in_new_sandbox();
    let sounds = [1, 2, 3].map(|seed| noise(30_000, seed));
    for (number, sound) in sounds.iter().enumerate() {
        tagged(&sandbox, &format!("Music/{number}.flac"), sound, &[]);
    }
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    client.run("add /; rangeid 2 0.2:0.4; disableoutput 0; play 2");
    sandbox.sh("segue fx ding --wait");
    assert_eq!(sandbox.status()["state"], "paused");
    client.run("stop; enableoutput 0; swap 0 2; play 0");
    sandbox.sh("segue wait queue");
    assert_same(
        trimmed(&pulse.heard(&sandbox)),
        &[&sounds[2][..], &sounds[1][8820..17_640], &sounds[0]].concat(),
    );
}

#[test]
fn a_change_through_any_door_wakes_idle() {
    let sandbox = with_music();
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    for (line, subsystem) in [
        ("segue add Music/Öst", "playlist"),
        ("segue seek 9", "player"),
        ("segue mute", "mixer"),
        ("segue set consume on", "options"),
        ("mpc -q disable 1", "output"),
        ("mpc save x", "stored_playlist"),
        (&format!("segue save {PLAYLISTS}/y.m3u8"), "stored_playlist"),
        ("mpc sticker Öst/1.flac set a b", "sticker"),
        ("rm Music/Mix/1.flac; segue library scan", "database"),
    ] {
        client.run("idle\nnoidle");
        client.send(&format!("idle {subsystem}"));
        sandbox.sh(line);
        assert_eq!(client.answer(), [format!("changed: {subsystem}")], "{line}");
    }
    client.run("subscribe c");
    sandbox.sh("mpc sendmessage c hello");
    assert_eq!(client.values("idle message", "changed"), ["message"]);
    assert_eq!(client.ask("noidle\nreadmessages"), ["channel: c", "message: hello"]);
}

#[test]
fn plchanges_keeps_a_copy_of_the_queue_through_any_edits() {
    let sandbox = with_music();
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    let mut random = fastrand::Rng::with_seed(1);
    let mut copy = Vec::new();
    let mut version = "0".to_owned();
    for _ in 0..300 {
        let [a, b] = [0; 2].map(|_| random.usize(..8));
        let edits = [
            format!("add Öst {a}"),
            format!("move {a}:{b} 1"),
            format!("swap {a} {b}"),
            format!("delete {a}:{b}"),
            format!("shuffle {a}:{b}"),
            format!("prio {b} {a}"),
            format!("random {}", a % 2),
            "add Mix/1.flac".into(),
        ];
        client.ask(random.choice(&edits).unwrap());
        let changes = format!("plchangesposid {version}");
        copy.resize(client.values("status", "playlistlength")[0].parse().unwrap(), String::new());
        for (place, id) in client.values(&changes, "cpos").iter().zip(client.values(&changes, "Id")) {
            copy[place.parse::<usize>().unwrap()] = id;
        }
        version = client.values("status", "playlist").remove(0);
        assert_eq!(copy, client.values("playlistinfo", "Id"));
    }
    client.run("add Mix/1.flac");
    assert_eq!(client.values(&format!("plchanges {version}"), "Title"), ["Duet1"]);
}

#[test]
fn priorities_come_first_and_single_pauses_and_is_resumed() {
    let sandbox = with_music();
    let player = sandbox.serve("");
    let mut client = connect(&sandbox);
    client.run("add /; random 1; play 3; prio 1 0; prioid 9 6");
    let mut played = Vec::new();
    for _ in 0..6 {
        played.push(client.values("status", "song").remove(0));
        client.run("next");
    }
    assert_eq!(played[..3], ["3", "5", "0"]);
    played.sort();
    assert_eq!(played.concat(), "012345");
    assert_eq!(client.values("playlistinfo", "Prio"), [""; 0]);

    client.run("random 0; single oneshot; seek 0 199.9");
    until("it pauses", || sandbox.status()["state"] == "paused");
    assert_eq!(sandbox.status()["index"], 2);
    assert_eq!(client.values("status", "single"), ["0"]);
    sandbox.sh("mpc -q single on; segue quit");
    drop(player);
    sandbox.sh("segue resume");
    assert_eq!(sandbox.sh("mpc status %single%"), "on\n");
}

#[test]
fn odd_names_and_tags_stay_on_their_lines_and_can_be_asked_for() {
    let sandbox = with_music();
    sandbox.sh(r#"mkdir -p Other/Music; cd Other/Music; flac -s --lax -T $'TITLE=a\nOK\nfile: x' -o $'50%41\n\xff.flac' ../../long.wav
        cp ../../long.wav 100%.wav; cp ../../long.wav disc.wav"#);
    sandbox.write(
        "Other/Music/disc.cue",
        "FILE disc.wav WAVE\nTRACK 1 AUDIO\nINDEX 01 0:0:0\nTRACK 2 AUDIO\nTITLE B\nINDEX 01 3:0:0",
    );
    sandbox.sh("segue library add Music Other/Music");
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    assert_eq!(client.values("lsinfo", "directory"), ["Music", "Music (2)"]);
    let uris = client.values("listall \"Music (2)\"", "file");
    let names = ["50%2541%0A%FF.flac", "100%.wav", "disc.wav/track0001", "disc.wav/track0002"];
    assert_eq!(uris, names.map(|name| format!("Music (2)/{name}")));
    for uri in &uris {
        client.run(&format!("add \"{uri}\""));
    }
    client.run("save odd; clear; load odd");
    assert_eq!(client.values("playlistinfo", "file"), uris);
    assert_eq!(client.values("playlistinfo", "Title"), ["a OK file: x", "B"]);
    assert_eq!(client.values("playlistinfo", "Time"), ["200", "200", "180", "20"]);
}

#[test]
fn covers_come_whole_from_every_kind_of_tag_and_from_the_folder() {
    let sandbox = with_music();
    sandbox.wav("a.wav", &noise(2000, 1));
    sandbox.sh("mkdir -p Music/c/CD1; ffmpeg -v error -f rawvideo -pix_fmt rgb24 -s 200x200 -i /dev/urandom -frames:v 1 Music/c/Folder.PNG");
    for file in ["a.flac", "a.mp3", "-id3v2_version 3 b.mp3", "a.m4a", "-write_id3v2 1 a.aiff"] {
        sandbox.sh(&format!("cd Music/c/CD1; ffmpeg -v error -i ~/a.wav -i ../Folder.PNG -map 0 -map 1 -c:v copy -disposition:v attached_pic {file}"));
    }
    sandbox.sh("opusenc --quiet --picture Music/c/Folder.PNG a.wav Music/c/CD1/a.opus");
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    sandbox.sh("test $(mpc ls c/CD1 | wc -l) = 6; for song in $(mpc ls c/CD1); do for command in albumart readpicture; do
        mpc $command $song | cmp - Music/c/Folder.PNG; done; done");
    assert_eq!(client.ask("readpicture Mix/1.flac 0"), [""; 0]);
    sandbox.sh("truncate -s 33M Music/Mix/cover.jpg");
    assert!(client.refused("albumart Mix/1.flac 0", 52).contains("limit of 32 MiB"));
}

#[test]
fn a_playlist_from_mpd_is_edited_and_loses_nothing() {
    let sandbox = with_music();
    let file = format!("{PLAYLISTS}/Old.M3U");
    sandbox.write(&file, "\u{feff}# mine\r\nÖst/1.flac\r\n\r\ngone.flac\r\nMix/2.flac\r\n# the end\r\n");
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    let adds = "playlistadd Old Öst/3.flac\n".repeat(2);
    client.refused(&format!("command_list_begin\n{adds}playlistadd Old Nowhere\ncommand_list_end"), 50);
    client.run("playlistmove Old 2 0; playlistdelete Old 4; load Old");
    assert_eq!(client.values("playlistinfo", "Title"), ["Duet2", "Hour1", "Hour3"]);
    let new = format!("#EXTINF:200,Öst - Hour3\n{}", sandbox.path("Music/Öst/3.flac").display());
    let edited = format!("\u{feff}#EXTM3U\n# mine\nMix/2.flac\nÖst/1.flac\n\ngone.flac\n{new}\n# the end\n");
    assert_eq!(sandbox.text(&file), edited.replace('\n', "\r\n"));
    client.run("rename Old New; save Mine");
    client.refused("save New", 56);
    assert_eq!(client.values("listplaylists", "playlist"), ["Mine", "New"]);
    assert_eq!(sandbox.sh(&format!("segue info --json {PLAYLISTS}/Mine.m3u8 | grep -o Hour | wc -l")), "2\n");
}

#[test]
fn stickers_and_stored_playlists_open_from_their_first_version() {
    let sandbox = with_music();
    let fixture = |name| {
        let text = std::fs::read_to_string(format!("{PROJECT}/tests/fixtures/v3/{name}")).unwrap();
        text.replace("/home/", sandbox.path("").to_str().unwrap())
    };
    sandbox.write(STICKERS, fixture("stickers.json"));
    sandbox.write(format!("{PLAYLISTS}/Evening.m3u8"), fixture("Evening.m3u8"));
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    assert_eq!(client.values("listplaylistinfo Evening", "Title"), ["Hour2", "Radio"]);
    client.run("sticker set song Mix/1.flac rating 9");
    assert_eq!(client.values("sticker find song \"\" rating > 5", "file"), ["Mix/1.flac", "Öst/1.flac"]);
    assert!(sandbox.text(STICKERS).contains("gone.flac"));
    for (text, cause) in [("{\"version\": 1, \"son", "damaged"), ("{\"version\": 2}", "newer segue")] {
        sandbox.write(STICKERS, text);
        assert!(client.refused("sticker set song Mix/1.flac a b", 52).contains(cause));
        assert_eq!(sandbox.text(STICKERS), text);
    }
}

#[test]
fn tcp_needs_asking_for_a_password_when_open_and_reaches_only_the_library() {
    let sandbox = with_music();
    let port = free_port();
    sandbox.fails(&format!("segue serve --mpd 0.0.0.0:{port}"), 2, &["mpd-password"]);
    sandbox.write(
        ".config/segue/config.toml",
        format!("mpd = \"localhost:{port}\"\nmpd-password = \"open sesame\""),
    );
    sandbox.write(
        format!("{PLAYLISTS}/out.m3u8"),
        format!("{}\nMix/1.flac\n../../../../long.wav", sandbox.path("long.wav").display()),
    );
    sandbox.write("secret.m3u", "long.wav");
    sandbox.write("cover.png", "secret");
    let _player = sandbox.serve("");
    sandbox.sh("segue fx click --name other");
    connect(&sandbox).run(&format!("add {}; clear", sandbox.path("long.wav").display()));

    let mut client = MpdClient::on_port(port);
    for line in ["status", "idle", "add Mix", "command_list_begin\nkill\ncommand_list_end"] {
        client.refused(line, 4);
    }
    client.refused("password open", 3);
    assert_eq!(client.values("commands", "command").len(), 7);
    client.run("password \"open sesame\"; load out");
    let home = sandbox.path("").display().to_string();
    for (place, code) in [
        (home.clone(), 4),
        (format!("file://{home}"), 4),
        ("../".into(), 50),
        ("Mix/%2E%2E/%2E%2E/".into(), 50),
    ] {
        for line in [
            "add @long.wav",
            "lsinfo @long.wav",
            "playlistadd x @long.wav",
            "load @secret.m3u",
            "listplaylist @secret.m3u",
            "readpicture @long.wav 0",
            "albumart @long.wav 0",
        ] {
            client.refused(&line.replace('@', &place), code);
        }
    }
    for line in ["save ../x", "rm ../playlists/out", "rename out ../x", "update ../"] {
        client.refused(line, 2);
    }
    client.refused("config", 4);
    assert_eq!(sandbox.queue(), ["1.flac"]);
}

#[test]
fn a_port_that_is_taken_is_reported_and_opens_once_it_is_free() {
    let sandbox = with_music();
    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = other.local_addr().unwrap().port();
    sandbox.write(".config/segue/config.toml", format!("mpd = \"127.0.0.1:{port}\""));
    sandbox.fails("segue add long.wav", 0, &["warning", &format!("127.0.0.1:{port}")]);
    until("it plays", || sandbox.position() > 0.0);
    sandbox.sh("segue quit");

    let _player = sandbox.serve("");
    until("the log names the port", || sandbox.text("serve.log").contains(&format!("127.0.0.1:{port}")));
    drop(other);
    until("the port opens", || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
    assert_eq!(MpdClient::on_port(port).values("status", "playlistlength"), ["1"]);
}

#[test]
fn a_web_page_a_flood_and_a_deaf_client_get_nowhere() {
    let sandbox = with_music();
    let port = free_port();
    let _player = sandbox.serve(&format!("--mpd {port}"));
    let mut client = connect(&sandbox);
    client.run("add /");
    for start in ["POST / HTTP/1.1\r\nHost: localhost\r\n\r", "add / HTTP/1.1\r"] {
        assert_eq!(MpdClient::on_port(port).ask(&format!("{start}\nclear")), ["closed"]);
    }
    let long_list = format!(
        "command_list_begin\nclear\n{}command_list_end",
        format!("ping{}\n", "x".repeat(999)).repeat(17_000)
    );
    for (lines, limit) in [("a".repeat(2 << 20), "limit of 1 MiB"), (long_list, "limit of 16 MiB")] {
        assert!(connect(&sandbox).refused(&lines, 2).contains(limit));
    }
    assert!(client.refused(&format!("find \"{}\"", "(".repeat(100_000)), 2).contains("limit of 100"));
    let mut deaf = connect(&sandbox);
    deaf.send(&"listallinfo\n".repeat(3000));
    sandbox.sh("segue pause");
    assert_eq!(client.values("status", "playlistlength"), ["6"]);
    for name in client.values("commands", "command") {
        if ["close", "idle", "kill"].contains(&name.as_str()) {
            continue;
        }
        let answer = client.ask(&name).pop().unwrap_or_default();
        assert!(!answer.starts_with("ACK [5@") && answer != "closed", "{name}: {answer}");
    }
}
