//! What MPD's clients store and browse: playlists, stickers and folders.

use crate::mpd::{connect, with_music};
use crate::support::*;

const PLAYLISTS: &str = ".local/share/segue/playlists";

fn confirmed_list(lines: &[&str]) -> String {
    format!("command_list_ok_begin\n{}\ncommand_list_end", lines.join("\n"))
}

#[test]
fn a_command_list_stores_exactly_the_lines_that_it_confirms() {
    let sandbox = with_music();
    sandbox.write(format!("{PLAYLISTS}/bad.m3u"), b"caf\xe9.flac\n");
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    let answer = client.ask(&confirmed_list(&[
        "playlistadd new Mix/1.flac",
        "sticker set song Mix/1.flac rating 1",
        "playlistadd new Mix/2.flac",
        "sticker set song Mix/1.flac rating 2",
        "playlistadd bad Mix/1.flac",
        "playlistadd new Mix/3.flac",
    ]));
    assert_eq!(answer[..4], ["list_OK"; 4]);
    assert!(answer[4].starts_with("ACK [52@4] {playlistadd}"), "{answer:?}");
    assert_eq!(client.values("listplaylist new", "file"), ["Mix/1.flac", "Mix/2.flac"]);
    assert_eq!(client.values("sticker get song Mix/1.flac rating", "sticker"), ["rating=2"]);

    let add = "playlistadd other Mix/1.flac";
    let answer =
        client.ask(&confirmed_list(&[add, add, "playlistadd other Mix/2.flac 1", "listplaylist other"]));
    assert_eq!(
        answer.join(" "),
        "list_OK list_OK list_OK file: Mix/1.flac file: Mix/2.flac file: Mix/1.flac list_OK"
    );
}

#[test]
fn a_full_disk_refuses_the_first_line_that_was_not_stored() {
    let sandbox = with_music();
    sandbox.sh("segue library add Music");
    let _player = sandbox.start("bash -c 'trap \"\" XFSZ; ulimit -f 8; exec segue serve'");
    until("the player answers", || sandbox.try_sh("segue status").exit == Some(0));
    let mut client = connect(&sandbox);
    let answer = client.ask(&confirmed_list(&["playlistadd long Mix/1.flac"; 1000]));
    let confirmed = answer.len() - 1;
    assert!(answer[confirmed].starts_with(&format!("ACK [52@{confirmed}]")), "{answer:?}");
    assert_eq!(client.values("listplaylist long", "file").len(), confirmed);
}

#[test]
fn a_command_list_is_refused_at_the_line_that_overfills_a_playlist() {
    let sandbox = with_music();
    sandbox.write(format!("{PLAYLISTS}/full.m3u8"), "a\n".repeat(1_000_000 - 7));
    let _player = sandbox.serve("");
    let refusal = connect(&sandbox).refused(&confirmed_list(&["playlistadd full Mix"; 5]), 51);
    assert!(refusal.starts_with("ACK [51@2]"), "{refusal}");
    assert_eq!(sandbox.text(&format!("{PLAYLISTS}/full.m3u8")).matches(".flac").count(), 6);
}

#[test]
fn a_playlist_keeps_its_heading_through_every_edit() {
    let sandbox = with_music();
    let file = format!("{PLAYLISTS}/party.m3u8");
    let heading = "#EXTM3U by=ann\n# For Saturday\n#PLAYLIST:Party\n";
    let [a, b] = ["#EXTINF:9,A\n# loud\nMix/1.flac\n", "#EXTINF:9,B\nMix/2.flac\n"];
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    for (edit, entries) in [
        ("playlistdelete party 0", b.to_owned()),
        ("playlistmove party 0 1", format!("{b}{a}")),
        ("playlistclear party", String::new()),
    ] {
        sandbox.write(&file, format!("{heading}{a}{b}"));
        client.run(edit);
        assert_eq!(sandbox.text(&file), format!("{heading}{entries}"), "{edit}");
    }
    client.run("playlistadd party Mix/3.flac; playlistadd party Mix/1.flac 0");
    assert!(sandbox.text(&file).starts_with(&format!("{heading}#EXTINF:200,Ann")));
}

#[test]
fn filters_take_starts_with_and_plchanges_takes_minus_one() {
    let sandbox = with_music();
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    for (command, filter, count) in [
        ("find", "File starts_with 'Mix/'", 3),
        ("find", "File starts_with 'ix/'", 0),
        ("find", "Artist starts_with 'ös'", 0),
        ("search", "Artist starts_with 'ös'", 3),
        ("find", "Artist starts_with_ci 'ös'", 3),
        ("search", "Artist eq_cs 'öst'", 0),
        ("find", "Title !starts_with 'Duet1'", 5),
    ] {
        assert_eq!(client.values(&format!("{command} \"({filter})\""), "file").len(), count, "{filter}");
    }
    client.run("add Mix; status");
    assert_eq!(client.values("plchanges \"-1\"", "Pos"), ["0", "1", "2"]);
    assert_eq!(client.values("plchangesposid -1 1:", "cpos"), ["1", "2"]);
}

#[test]
fn a_folder_of_playlists_comes_and_goes_with_them() {
    let sandbox = with_music();
    sandbox.write("Music/Scans/front.jpg", "");
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    sandbox.write("Music/Lists/2020/party.m3u", "../../Mix/2.flac\n");
    sandbox.sh("segue library scan");
    assert_eq!(client.values("lsinfo", "directory"), ["Lists", "Mix", "Öst"]);
    assert_eq!(client.values("lsinfo Lists/2020", "playlist"), ["Lists/2020/party.m3u"]);
    client.run("add Lists; load Lists/2020/party.m3u");
    assert_eq!(client.values("playlistinfo", "file"), ["Mix/2.flac"]);
    sandbox.sh("rm Music/Lists/2020/party.m3u; segue library scan");
    assert_eq!(client.values("lsinfo", "directory"), ["Mix", "Öst"]);
}

#[test]
fn every_folder_is_found_among_names_that_sort_alike() {
    let sandbox = Sandbox::new();
    let folders = ["a", "A", "a b", "a/b", "a/b/2", "a/b/10", "a/b/02", "á", "a-b", "z"];
    for root in ["Two", "One"] {
        for folder in folders {
            sandbox.wav(format!("{root}/{folder}/x.wav"), &noise(100, 1));
        }
    }
    sandbox.sh("segue library add Two One");
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    for root in ["Two", "One"] {
        for folder in folders {
            let uri = format!("{root}/{folder}");
            assert_eq!(client.values(&format!("lsinfo \"{uri}\""), "file"), [format!("{uri}/x.wav")]);
        }
    }
    for missing in ["One/a/b/3", "One/Z", "One/zz", "One/a/../z"] {
        client.refused(&format!("lsinfo {missing}"), 50);
    }
}

#[test]
fn load_lists_the_entries_of_a_url_at_once() {
    let sandbox = with_music();
    let port = web::serve(|request, wire| {
        if request.starts_with("get /stations") {
            web::send_file(request, wire, b"#EXTM3U\n#EXTINF:-1,One\none\n#EXTINF:-1,Two\ntwo\n");
        } else {
            web::respond(wire, "404 Not Found", "", b"");
        }
    });
    let site = format!("http://127.0.0.1:{port}");
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    assert_eq!(client.values(&format!("listplaylistinfo {site}/stations"), "Title"), ["One", "Two"]);
    client.run(&format!("load {site}/stations.m3u 1:"));
    assert!(client.refused(&format!("load {site}/gone.m3u"), 52).contains("404"));
    assert_eq!(client.values("playlistinfo", "file"), [format!("{site}/two")]);
}

#[test]
fn stickers_follow_their_music_folder_and_no_other() {
    let sandbox = with_music();
    sandbox.sh("cp -r Music Other; segue library add Music");
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    client.run("sticker set song Mix/1.flac rating 8; sticker set song Öst/2.flac rating 4");
    let find = "sticker find song \"\" rating";

    sandbox.sh("segue library add Other; segue library remove Music");
    assert_eq!(client.values(find, "file"), [""; 0]);

    sandbox.sh("mkdir Disk; mv Music Disk/Music; segue library add Disk/Music");
    assert_eq!(client.values(find, "file"), ["Music/Mix/1.flac", "Music/Öst/2.flac"]);
    client.run("sticker delete song Music/Öst/2.flac; sticker set song Other/Mix/1.flac rating 1");

    sandbox.sh("mv Disk/Music Songs; segue library remove Disk/Music; segue library add Songs");
    assert_eq!(client.values(find, "file"), ["Other/Mix/1.flac", "Songs/Mix/1.flac"]);
    assert_eq!(client.values(find, "sticker"), ["rating=1", "rating=8"]);
}

#[test]
fn released_stickers_are_found_in_a_music_folder_that_has_moved_since() {
    let sandbox = with_music();
    let released = std::fs::read(format!("{PROJECT}/tests/fixtures/v3/stickers.json")).unwrap();
    sandbox.write(".local/share/segue/stickers.json", released);
    let _player = sandbox.serve("");
    assert_eq!(connect(&sandbox).values("sticker list song Öst/1.flac", "sticker"), ["note=a=b", "rating=8"]);
}

#[test]
fn deleteid_finds_its_song_in_a_long_shuffled_queue() {
    let sandbox = with_music();
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    client.run("random 1");
    client.run(&confirmed_list(&["add /"; 400]));
    client.run("shuffle");
    let ids = client.values("plchangesposid 0", "Id");
    let (kept, doomed): (Vec<_>, Vec<_>) = ids.into_iter().partition(|id| id.ends_with('7'));
    let lines: String = doomed.iter().map(|id| format!("deleteid {id}\n")).collect();
    client.run(&format!("command_list_begin\n{lines}command_list_end"));
    assert_eq!(client.values("plchangesposid 0", "Id"), kept);
    let upcoming = sandbox.json("segue queue --upcoming --json");
    assert_eq!(upcoming.as_array().unwrap().len(), kept.len());
}
