//! MPD's commands on the options, the library, stored playlists and the connection, each against an
//! answer that is written out here.

use crate::mpd::{connect, with_music};
use crate::support::mpd::MpdClient;
use crate::support::*;

/// Runs the commands in turn, and reports every answer that is not the expected one. An answer is
/// its lines but for the times, or "error" and the code of the refusal.
#[track_caller]
fn expect_answers(client: &mut MpdClient, steps: &[(&str, &str)]) {
    let mut faults = Vec::new();
    for (command, expected) in steps {
        let mut lines = client.ask(command);
        lines.retain(|line| !line.starts_with("Last-Modified: ") && !line.starts_with("Added: "));
        let refusal = lines.last().and_then(|line| line.strip_prefix("ACK [")?.split_once('@'));
        let got = match refusal {
            Some((code, _)) => format!("error {code}"),
            None => lines.join(", "),
        };
        if got != *expected {
            faults.push(format!("{command}: expected \"{expected}\", got \"{got}\""));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn the_volume_the_options_and_the_output_are_set_and_told() {
    let sandbox = with_music();
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    let output =
        |enabled| format!("outputid: 0, outputname: segue main, plugin: segue, outputenabled: {enabled}");
    let steps = [
        ("getvol", "volume: 100"),
        ("setvol 40", ""),
        ("setvol 101", "error 2"),
        ("setvol -1", "error 2"),
        ("getvol", "volume: 40"),
        ("volume -15", ""),
        ("getvol", "volume: 25"),
        ("volume -100", ""),
        ("getvol", "volume: 0"),
        ("volume 101", "error 2"),
        ("volume +70", ""),
        ("volume +70", ""),
        ("getvol", "volume: 100"),
        ("replay_gain_status", "replay_gain_mode: off"),
        ("replay_gain_mode album", ""),
        ("replay_gain_mode loud", "error 2"),
        ("replay_gain_status", "replay_gain_mode: album"),
        ("crossfade 3", ""),
        ("crossfade 31", "error 2"),
        ("crossfade -1", "error 2"),
        ("repeat 2", "error 2"),
        ("random on", "error 2"),
        ("consume yes", "error 2"),
        ("single twice", "error 2"),
        ("outputs", &output(1)),
        ("toggleoutput 0", ""),
        ("outputs", &output(0)),
        ("toggleoutput 0", ""),
        ("outputs", &output(1)),
        ("toggleoutput 1", "error 50"),
    ];
    expect_answers(&mut client, &steps);

    client.run("setvol 30; repeat 1; random 1; consume 1; single oneshot");
    let mut status = client.ask("status");
    status.retain(|line| !line.starts_with("playlist: "));
    assert_eq!(
        status.join(", "),
        "volume: 30, repeat: 1, random: 1, single: oneshot, consume: 1, partition: default, \
         playlistlength: 0, state: stop, xfade: 3"
    );

    sandbox.sh("segue mute");
    expect_answers(&mut client, &[("getvol", "volume: 0"), ("setvol 20", ""), ("getvol", "volume: 20")]);
    assert_eq!(sandbox.status()["muted"], false);
}

#[test]
fn an_error_is_shown_until_it_is_cleared() {
    let sandbox = with_music();
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    client.run("add Mix");
    sandbox.sh("rm Music/Mix/1.flac");
    client.run("play 0");
    until("the next song plays", || client.values("status", "song") == ["1"]);
    assert!(client.values("status", "error")[0].contains("1.flac"));
    client.run("clearerror");
    assert_eq!(client.values("status", "error"), [""; 0]);
}

#[test]
fn the_library_is_counted_listed_and_read_again() {
    let sandbox = with_music();
    sandbox.write("Music/Words/notes.txt", "12345");
    sandbox.sh("cp Music/Mix/1.flac Music/Words/.hidden.flac; mkdir Music/Solo; mv Music/Words Music/Solo");
    sandbox.sh("flac -s --lax -T TITLE=Aaa -o Music/Solo/1.flac long.wav");
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    let steps = [
        ("count artist Öst", "songs: 3, playtime: 600"),
        ("count artist öst", "songs: 0, playtime: 0"),
        ("count artist Ann title Duet2", "songs: 1, playtime: 200"),
        (
            "count group album",
            "Album: , songs: 1, playtime: 200, Album: Day, songs: 3, playtime: 600, \
             Album: Mix, songs: 3, playtime: 600",
        ),
        ("count colour red", "error 2"),
        ("list title album Day", "Title: Hour1, Title: Hour2, Title: Hour3"),
        ("listfiles Nowhere", "error 50"),
        ("listfiles", "directory: Mix, directory: Öst, directory: Solo"),
        ("readcomments Öst/2.flac", "ARTIST: Öst, ALBUM: Day, TITLE: Hour2, TRACK: 2"),
        ("readcomments Öst", "error 50"),
        ("readcomments Öst/9.flac", "error 50"),
        ("rescan ../", "error 2"),
    ];
    expect_answers(&mut client, &steps);
    assert_eq!(client.values("listfiles Solo", "directory"), ["Words"]);
    assert_eq!(client.values("listfiles Solo", "file"), ["1.flac"]);
    assert_eq!(
        client.values("listfiles Solo", "size"),
        [sandbox.read("Music/Solo/1.flac").len().to_string()]
    );
    assert_eq!(client.values("stats", "songs"), ["7"]);
    assert_eq!(client.values("stats", "db_playtime"), ["1400"]);

    // The file keeps its size and its time of change, so only `rescan` reads it.
    sandbox.sh("metaflac --preserve-modtime --remove-tag=TITLE --set-tag=TITLE=Bbb Music/Solo/1.flac");
    assert_eq!(client.values("rescan Solo", "updating_db").len(), 1);
    until("the scan ends", || client.values("status", "updating_db").is_empty());
    assert_eq!(client.values("lsinfo Solo/1.flac", "Title"), ["Bbb"]);
}

#[test]
fn a_stored_playlist_is_filled_by_a_search_loaded_in_part_and_cleared() {
    let sandbox = with_music();
    let _player = sandbox.serve("");
    let steps = [
        ("searchaddpl list title hour sort -Title window 0:2", ""),
        ("searchaddpl list title DUET1 position 1", ""),
        ("searchaddpl list title duet1 position 4", "error 2"),
        ("listplaylist list", "file: Öst/3.flac, file: Mix/1.flac, file: Öst/2.flac"),
        ("load list 2:", ""),
        ("load list 0:2 0", ""),
        ("load list 1:1", ""),
        ("load list 0: +0", "error 55"),
        ("playlist", "0:file: Öst/3.flac, 1:file: Mix/1.flac, 2:file: Öst/2.flac"),
        ("playlistclear list", ""),
        ("listplaylist list", ""),
        ("listplaylists", "playlist: list"),
        ("rm list", ""),
        ("listplaylists", ""),
        ("rm list", "error 50"),
        ("playlistclear list", "error 50"),
        ("load list", "error 50"),
    ];
    expect_answers(&mut connect(&sandbox), &steps);
}

#[test]
fn the_server_tells_what_it_has() {
    let sandbox = with_music();
    let mut player = sandbox.serve("");
    let mut client = connect(&sandbox);
    let music = sandbox.path("Music").display().to_string();
    let steps = [
        ("ping", ""),
        ("ping 1", "error 2"),
        ("pong", "error 5"),
        ("notcommands", ""),
        ("config", &format!("music_directory: {music}")),
        ("listmounts", &format!("mount: , storage: {music}")),
        ("listpartitions", "partition: default"),
        ("partition default", ""),
        ("partition kitchen", "error 50"),
        ("urlhandlers", "handler: file://, handler: http://, handler: https://"),
        ("command_list_ok_begin\nping\ngetvol\ncommand_list_end", "list_OK, volume: 100, list_OK"),
    ];
    expect_answers(&mut client, &steps);
    assert_eq!(client.values("decoders", "plugin"), ["segue"]);
    let suffixes = client.values("decoders", "suffix");
    for suffix in ["flac", "m4a", "mp3", "ogg", "opus", "wav"] {
        assert!(suffixes.contains(&suffix.to_owned()), "{suffix}");
    }
    let refusal = client.refused("command_list_begin\nsetvol 5\ndeleteid 9\nsetvol 6\ncommand_list_end", 50);
    assert!(refusal.starts_with("ACK [50@1] {deleteid} "), "{refusal}");
    expect_answers(&mut client, &[("getvol", "volume: 5"), ("close", "closed")]);
    expect_answers(&mut connect(&sandbox), &[("kill", "closed")]);
    assert_eq!(player.exit_code(), Some(0));
}

#[test]
fn a_client_chooses_its_tags_and_the_size_of_its_pieces() {
    let sandbox = with_music();
    sandbox.write("Music/Mix/cover.jpg", "a".repeat(64) + "bbbbbb");
    let _player = sandbox.serve("");
    let song = |tags| format!("file: Öst/2.flac, Format: 1000:f:2, {tags}Time: 200, duration: 200.000");
    let steps = [
        ("tagtypes clear", ""),
        ("tagtypes", ""),
        ("lsinfo Öst/2.flac", &song("")),
        ("tagtypes enable title Album Mood", ""),
        ("tagtypes", "tagtype: Album, tagtype: Title"),
        ("tagtypes disable ALBUM", ""),
        ("tagtypes enable colour", "error 2"),
        ("tagtypes enable", "error 2"),
        ("tagtypes some", "error 2"),
        ("lsinfo Öst/2.flac", &song("Title: Hour2, ")),
        ("tagtypes all", ""),
        ("lsinfo Öst/2.flac", &song("Artist: Öst, Album: Day, Title: Hour2, Track: 2, ")),
        ("binarylimit 63", "error 2"),
        ("binarylimit 64", ""),
        ("albumart Mix/1.flac 0", &format!("size: 70, binary: 64, {}", "a".repeat(64))),
        ("albumart Mix/1.flac 64", "size: 70, binary: 6, bbbbbb"),
        ("albumart Mix/1.flac 71", "error 2"),
        ("albumart Öst/1.flac 0", "error 50"),
    ];
    expect_answers(&mut connect(&sandbox), &steps);
}

#[test]
fn messages_reach_those_who_have_subscribed() {
    let sandbox = with_music();
    let _player = sandbox.serve("");
    let mut reader = connect(&sandbox);
    let mut writer = connect(&sandbox);
    let subscribing = [
        ("subscribe news", ""),
        ("subscribe news", "error 56"),
        ("subscribe \"two words\"", "error 2"),
        ("subscribe alerts", ""),
    ];
    expect_answers(&mut reader, &subscribing);
    let sending = [
        ("channels", "channel: alerts, channel: news"),
        ("sendmessage news one", ""),
        ("sendmessage alerts \"and two\"", ""),
        ("sendmessage other three", "error 50"),
        ("readmessages", ""),
    ];
    expect_answers(&mut writer, &sending);
    let reading = [
        ("readmessages", "channel: news, message: one, channel: alerts, message: and two"),
        ("readmessages", ""),
        ("unsubscribe news", ""),
        ("unsubscribe news", "error 50"),
    ];
    expect_answers(&mut reader, &reading);
    expect_answers(&mut writer, &[("channels", "channel: alerts"), ("sendmessage news four", "error 50")]);
}

#[test]
fn stickers_are_set_listed_found_and_deleted() {
    let sandbox = with_music();
    let _player = sandbox.serve("");
    let steps = [
        ("sticker set song Mix/1.flac rating 3", ""),
        ("sticker set song Mix/1.flac mood calm", ""),
        ("sticker set song Öst/1.flac rating 5", ""),
        ("sticker set song Mix/9.flac rating 5", "error 50"),
        ("sticker set album Mix rating 5", "error 2"),
        ("sticker get song Mix/1.flac rating", "sticker: rating=3"),
        ("sticker get song Mix/2.flac rating", "error 50"),
        ("sticker list song Mix/1.flac", "sticker: mood=calm, sticker: rating=3"),
        ("sticker find song Öst rating", "file: Öst/1.flac, sticker: rating=5"),
        ("sticker find song \"\" rating < 4", "file: Mix/1.flac, sticker: rating=3"),
        ("sticker find song \"\" rating = 5", "file: Öst/1.flac, sticker: rating=5"),
        ("sticker find song \"\" rating ~ 5", "error 2"),
        ("sticker delete song Mix/1.flac rating", ""),
        ("sticker delete song Mix/1.flac rating", "error 50"),
        ("sticker list song Mix/1.flac", "sticker: mood=calm"),
        ("sticker delete song Mix/1.flac", ""),
        ("sticker list song Mix/1.flac", ""),
    ];
    expect_answers(&mut connect(&sandbox), &steps);
}
