//! Finding music: scans, queries, the index's file, and shuffling by album.

use serde_json::{Value, json};

use crate::support::collection::generate;
use crate::support::*;

const INDEX: &str = ".cache/segue/library.index";
const FOLDERS: &str = ".local/share/segue/library.json";

pub fn tagged(sandbox: &Sandbox, path: &str, sound: &[Frame], tags: &[&str]) {
    sandbox.wav("source.wav", sound);
    let tags = String::from_iter(tags.iter().map(|tag| format!(" -T '{tag}'")));
    sandbox.sh(&format!("mkdir -p \"$(dirname '{path}')\"; flac -sf{tags} -o '{path}' source.wav"));
}

fn titles(sandbox: &Sandbox, query: &str) -> Vec<String> {
    sandbox
        .try_sh(&format!("segue search {query} --format '{{title}}'"))
        .out
        .lines()
        .map(String::from)
        .collect()
}

fn count(sandbox: &Sandbox) -> Value {
    sandbox.json("segue library status --json")["tracks"].clone()
}

/// The bytes that a command reads from all files.
fn bytes_read(sandbox: &Sandbox, line: &str) -> u64 {
    sandbox
        .sh(&format!("{line} >/dev/null; awk '/rchar/ {{print $2}}' /proc/$$/io; true"))
        .trim()
        .parse()
        .unwrap()
}

#[test]
fn the_first_search_scans_the_music_folder_and_any_spelling_finds_a_song() {
    let sandbox = Sandbox::new();
    sandbox.fails("segue search x", 1, &["Music: No such file", "library add FOLDER"]);
    sandbox.write(".config/user-dirs.dirs", "# mine\r\nXDG_MUSIC_DIR=\"$HOME/Mü sik\"\r\n");
    generate(&sandbox, "Mü sik", 80);
    let tags = [
        "TITLE=Jóga",
        "ARTIST=Björk",
        "ARTIST=Guest; Star",
        "ALBUM=Straße",
        "DATE=1997-09-22",
        "COMPOSER=Sjón",
    ];
    tagged(&sandbox, "Mü sik/Odd/b.flac", &noise(500, 1), &tags);
    let said = sandbox.try_sh("segue search BJORK");
    assert_eq!(said.out, format!("{}\n", sandbox.path("Mü sik/Odd/b.flac").display()));
    assert!(said.err.contains("scanning"), "{}", said.err);
    let finding = [
        "'bjo\u{308}rk joga'",
        "strasse",
        "albumartist:guest",
        "composer:sjon",
        "odd/b.f",
        "'artist:\"t; s\"'",
    ];
    for query in finding.into_iter().chain(["joga date:1990-1999", "joga year:1997-", "joga date:1997-09"]) {
        assert_eq!(titles(&sandbox, query), ["Jóga"], "{query}");
    }
    for query in ["album:joga", "sjon", "joga date:1998-2000", "sik", "%", "'\"'"] {
        sandbox.fails(&format!("segue search {query}"), 1, &["nothing in the library matches"]);
    }
    sandbox.fails("segue search artst:bjork", 1, &["did you mean `artist:`"]);
    sandbox.fails("segue add bjork joga", 1, &["segue add --search 'bjork joga'"]);
    assert_eq!(sandbox.try_sh("segue search --json nothing").out, "[]\n");
    let want = json!({"tracks": 81, "albums": 9, "artists": 4, "folders": [sandbox.path("Mü sik")]});
    assert_eq!(sandbox.json("segue library status --json"), want);
}

#[test]
fn the_index_says_of_each_format_what_info_does_and_in_the_order_of_albums() {
    let sandbox = Sandbox::new();
    let mut songs = generate(&sandbox, "m", 160);
    let plain = |name: &str| name.replace('ö', "o").replace('é', "e").replace('ñ', "n");
    songs.sort_by_key(|song| (plain(&song.artist), song.date.clone(), plain(&song.album), song.number));
    sandbox.sh("segue library add m");
    assert_eq!(titles(&sandbox, ""), Vec::from_iter(songs.iter().map(|song| song.title.clone())));

    let others = [
        "-ac 1 m/x1.m4a",
        "-c:a alac m/x2.m4a",
        "-ar 22050 m/x3.m4a",
        "m/x.wav",
        "m/x.aiff",
        "m/x.wv",
        "-ac 6 m/x.ogg",
    ];
    sandbox.sh(&format!(
        "ffmpeg -v error -i blank.wav {}; cat blank.ogg m/x.ogg >m/chain.ogg",
        others.join(" ")
    ));
    sandbox.sh("segue library scan");
    let all = |line| {
        let mut tracks = sandbox.json(line).as_array().unwrap().clone();
        tracks.sort_by_key(|track| track["path"].to_string());
        // Headers do not tell the exact length of these.
        tracks
            .iter_mut()
            .filter(|it| ["chain.ogg", "x.wv"].iter().any(|end| it["path"].as_str().unwrap().ends_with(end)))
            .for_each(|track| track["duration"] = Value::Null);
        tracks
    };
    let (indexed, read) = (all("segue search --json"), all("segue info --json m"));
    assert_eq!(indexed.len(), 168);
    indexed.iter().zip(read).for_each(|(indexed, read)| assert_eq!(*indexed, read));
}

#[test]
fn a_scan_reads_no_cover_and_no_file_that_has_not_changed() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(200_000, 1));
    sandbox.sh(
        "mkdir m; ffmpeg -v error -f rawvideo -pix_fmt rgb24 -s 1000x1000 -i /dev/urandom -frames:v 1 c.png",
    );
    for file in ["a.flac", "a.mp3", "a.m4a"] {
        sandbox.sh(&format!("ffmpeg -v error -i a.wav -i c.png -map 0 -map 1 -c:v copy -disposition:v attached_pic -metadata title=T m/{file}"));
    }
    sandbox.sh("opusenc --quiet --picture c.png --title T a.wav m/a.opus");
    let idle = bytes_read(&sandbox, "segue library status");
    sandbox.sh("test $(find m -size +2500k | wc -l) = 4");
    assert!(bytes_read(&sandbox, "segue library add m") < idle + 300_000);
    assert_eq!(titles(&sandbox, ""), ["T"; 4]);
    assert!(bytes_read(&sandbox, "segue library scan") < idle + 4000);
    // As a tagger does that keeps the file's time.
    sandbox
        .sh("metaflac --preserve-modtime --remove-tag=title --set-tag=title=U m/a.flac; segue library scan");
    assert_eq!(titles(&sandbox, "title:u"), ["U"]);
}

#[test]
fn a_scan_names_bad_files_follows_changes_and_keeps_what_is_unmounted() {
    let sandbox = Sandbox::new();
    let songs = generate(&sandbox, "disk", 30);
    generate(&sandbox, "usb", 10);
    sandbox.write("disk/broken.flac", "fLaC\0\0\0\0\0");
    sandbox.sh("cd disk; ln -s . loop; ln -s ../usb usb; ln -s nowhere dangling; mkfifo pipe.flac; ln -s */19* alias || true");
    sandbox.sh("cp blank.flac $'disk/caf\\xe9.flac'; cp blank.flac $'disk/two\\nlines.flac'");
    assert_eq!(sandbox.fails("segue library add disk", 1, &["broken.flac: "]).lines().count(), 1);
    assert_eq!(count(&sandbox), 42);
    assert_eq!(sandbox.sh("segue search '<title' | segue -o out.wav; segue search '<title' | wc -l"), "2\n");
    assert_eq!(sandbox.output().len(), 4000);

    sandbox.sh(&format!(
        "rm disk/broken.flac '{}'; segue library add disk/usb/.. disk 2>&1 || true",
        songs[0].path
    ));
    sandbox.sh("segue library remove .; segue library add disk; mv usb away");
    sandbox.fails("segue library scan", 1, &["disk/usb: No such file", "keeps what it knew of it, 10 files"]);
    assert_eq!((count(&sandbox), titles(&sandbox, &songs[0].title).len()), (json!(41), 1));
    sandbox.fails("mv disk gone; segue library scan", 1, &["disk: No such file"]);
    sandbox.fails("mkdir disk; segue library scan", 1, &["disk: it holds no music", "41 files"]);
    sandbox.fails("segue library add missing", 1, &["missing: No such file"]);
    sandbox.fails("segue library remove gone", 1, &["not a folder of the library"]);
    sandbox.sh("segue library add away");
    assert_eq!(count(&sandbox), 51);
    sandbox.sh("rmdir disk; segue library remove disk/");
    assert_eq!(count(&sandbox), 10);
}

#[test]
fn the_tracks_of_a_disc_image_are_found_and_played_one_by_one() {
    let (sandbox, sound) = (Sandbox::new(), noise(3 * 44_100, 1));
    let sheet = "TITLE Disc\nFILE a.wav WAVE\nTRACK 1 AUDIO\nTITLE One\nINDEX 01 0:0:0\nTRACK 2 AUDIO\nTITLE Two\nINDEX 01 0:1:0\n";
    tagged(&sandbox, "Music/beside/a.flac", &sound, &["ARTIST=Band"]);
    tagged(&sandbox, "Music/within/a.flac", &sound, &[&format!("CUESHEET={sheet}")]);
    sandbox.write("Music/beside/a.cue", sheet);
    sandbox.sh("segue library scan");
    assert_eq!(sandbox.sh("segue search band --format '{number} {title} {duration}'"), "1 One 1\n2 Two 2\n");
    assert_same(&sandbox.render("--search 'beside two'"), &sound[44_100..]);
    assert_same(&sandbox.script("play --search 'within one'"), &sound[..44_100]);
    sandbox.write("Music/beside/a.cue", sheet.replace("Two", "Second"));
    sandbox.sh("segue library scan");
    assert_eq!(titles(&sandbox, "beside"), ["One", "Second"]);
    sandbox.fails("segue --search one -o Music/beside/a.flac", 2, &["overwrite"]);
}

#[test]
fn an_index_that_cannot_be_used_is_rebuilt_and_scans_at_once_do_no_harm() {
    let sandbox = Sandbox::new();
    generate(&sandbox, "m", 2000);
    sandbox.sh("for n in 1 2 3; do segue library add m & done; wait");
    let good = sandbox.read(INDEX);
    let [mut flipped, mut newer] = [good.clone(), good.clone()];
    (flipped[good.len() / 2], newer[12]) = (!good[good.len() / 2], 99);
    for (bytes, cause) in
        [(&flipped[..], "damaged"), (&good[..5000], "damaged"), (&newer, "another version"), (b"", "damaged")]
    {
        sandbox.write(INDEX, bytes);
        sandbox.fails("test $(segue search | wc -l) = 2000", 0, &["library.index", cause, "rebuilt"]);
    }
    // Each scan has to read every file again, while a search goes on and another scan is killed.
    let searches = "for wait in 0.01 0.03 0.1 0.2; do find m -type f -exec touch {} +
        segue library scan & segue library scan >/dev/null & sleep $wait; segue search | wc -l; kill -9 $! || true; wait; done";
    assert_eq!(sandbox.sh(searches).lines().filter(|line| *line == "2000").count(), 4);
    sandbox.sh("rm -r .cache; touch .cache");
    sandbox.fails("test $(segue search | wc -l) = 2000", 0, &["cannot write"]);
}

#[test]
fn a_scan_that_is_killed_while_it_writes_the_index_leaves_the_last_one() {
    let sandbox = Sandbox::new();
    generate(&sandbox, "m", 500);
    sandbox.sh("segue library add m");
    let good = sandbox.read(INDEX);
    tagged(&sandbox, "m/new.flac", &noise(300, 1), &["TITLE=Newcomer"]);
    let partial_sizes = || sandbox.sh("find .cache/segue -name '*.partial' -printf '%s\\n'");
    // The kernel kills a process in the write that would take a file past its limit.
    for kibibytes in [1, good.len() / 2048, good.len() / 1024] {
        let signal =
            sandbox.sh(&format!("(ulimit -c 0 -f {kibibytes}; exec segue library scan) || kill -l $?"));
        assert_eq!(signal, "XFSZ\n");
        assert_eq!(partial_sizes(), format!("{}\n", kibibytes * 1024), "it was not writing the index");
        assert!(sandbox.read(INDEX) == good, "the last index has changed");
        let said = sandbox.try_sh("segue search");
        assert_eq!((said.out.lines().count(), &*said.err), (500, ""));
    }
    sandbox.sh("segue library scan");
    assert_eq!(titles(&sandbox, "newcomer"), ["Newcomer"]);
    assert_eq!(partial_sizes(), "");
}

#[test]
fn the_list_of_folders_opens_from_version_1_and_is_never_written_over_unread() {
    let sandbox = Sandbox::new();
    generate(&sandbox, "music", 10);
    sandbox.sh("mkdir $'caf\\xe9'; cp blank.flac $'caf\\xe9'");
    let fixture = std::fs::read_to_string(format!("{PROJECT}/tests/fixtures/v3/library.json")).unwrap();
    let list = fixture.replace("/home/", sandbox.path("").to_str().unwrap());
    sandbox.write(FOLDERS, format!("\u{feff}{}", list.replace('\n', "\r\n")));
    assert_eq!(count(&sandbox), 11);
    for (text, cause) in [(&list[..30], "damaged"), (&list.replace("1,", "2,"), "newer segue")] {
        sandbox.write(FOLDERS, text);
        sandbox.fails("segue library add music", 1, &["library.json: ", cause]);
        assert_eq!(sandbox.text(FOLDERS), text);
    }
}

#[test]
fn a_player_takes_tags_from_the_index_and_notices_a_new_one() {
    let sandbox = Sandbox::new();
    let songs = generate(&sandbox, "Music", 200);
    sandbox.fails("segue add --search nothing-like-it", 1, &["nothing in the library"]);
    sandbox.fails("segue status", 3, &[]);
    sandbox.write(".config/segue/config.toml", "watch = false\n");
    let player = sandbox.serve("");
    sandbox.sh("segue add blank.flac --loop forever; segue add --search ''");
    let read = || {
        sandbox
            .sh(&format!("awk '/rchar/ {{print $2}}' /proc/{}/io", player.0.id()))
            .trim()
            .parse::<u64>()
            .unwrap()
    };
    sandbox.sh("segue pause");
    let before = read();
    let listed = sandbox.sh("segue queue --format '{title}' | tail -n +2");
    assert_eq!(Vec::from_iter(listed.lines()), titles(&sandbox, ""));
    assert_eq!(sandbox.status()["next"]["title"], listed.lines().next().unwrap());
    assert!(read() - before < 100_000, "the files were read");

    tagged(&sandbox, &songs[0].path, &noise(441_000, 1), &["TITLE=Changed"]);
    assert!(sandbox.sh("segue queue").contains("Changed"));
    sandbox.fails("segue add --search changed", 1, &["nothing"]);
    sandbox.sh("segue library scan; segue add --search changed; segue jump --search chang");
    let first = sandbox.status()["index"].as_u64().unwrap();
    assert_eq!(sandbox.sh("segue jump --search title:changed; segue status --format '{index}'"), "202\n");
    assert_eq!(
        sandbox.sh("segue jump --search changed; segue status --format '{index}'"),
        format!("{first}\n")
    );
    sandbox.fails("segue jump --search nothing-like-it", 1, &["nothing in the queue"]);
}

#[test]
fn albums_are_shuffled_whole_by_their_tags_or_their_folders() {
    let sandbox = Sandbox::new();
    let sounds = [0, 1, 2, 3].map(|album| [0, 1, 2].map(|track| noise(300, 10 * album + track)));
    for (track, number) in [(0, "1"), (1, "2"), (2, "10")] {
        let number = format!("TRACKNUMBER={number}");
        tagged(&sandbox, &format!("m/flat/{}a.flac", 9 - track), &sounds[0][track], &["ALBUM=A", &number]);
        tagged(&sandbox, &format!("m/flat/{track}b.flac"), &sounds[1][track], &["ALBUM=B", &number]);
        tagged(&sandbox, &format!("m/double/CD {}/x.flac", track + 1), &sounds[2][track], &["ALBUM=A"]);
        tagged(&sandbox, &format!("m/untagged/{track}.flac"), &sounds[3][track], &[]);
    }
    let albums = sounds.map(|tracks| tracks.concat());
    let order = |seed| {
        let heard = sandbox.render(&format!("m --shuffle=album --seed {seed}"));
        Vec::from_iter(
            heard
                .chunks(900)
                .map(|part| albums.iter().position(|album| album == part).expect("a broken album")),
        )
    };
    let orders = [1, 2, 3, 1].map(order);
    assert!(orders.iter().all(|order| (0..4).all(|album| order.contains(&album)) && order.len() == 4));
    assert!(orders[0] == orders[3] && (orders[0] != orders[1] || orders[0] != orders[2]), "{orders:?}");
    // Without `=`, the word is a source.
    assert_eq!(
        sandbox.sh("mv m album; segue --shuffle album -o - | wc -c"),
        sandbox.sh("segue album -o - | wc -c")
    );
}

#[test]
fn album_shuffle_finishes_the_current_album_takes_in_more_and_is_resumed() {
    let sandbox = Sandbox::new();
    let songs = generate(&sandbox, "m", 100);
    sandbox.write("list", Vec::from_iter(songs.iter().map(|song| &song.path[..])).join("\n"));
    sandbox.sh("head -55 list | segue add --loop forever; segue jump 13; segue set shuffle album");
    sandbox.sh("tail -45 list | head -20 | segue add; segue quit; segue resume; tail -25 list | segue add");
    assert_eq!(sandbox.status()["shuffle_by"], "album");
    let places = sandbox.sh("segue queue --upcoming --format '{index}'");
    let places: Vec<usize> = places.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!((&places[..7], places.len()), (&[14, 15, 16, 17, 18, 19, 20][..], 97));
    assert!(
        places[7..]
            .chunks(10)
            .all(|album| album.iter().copied().eq(album[0]..album[0] + 10) && album[0] % 10 == 1)
    );
    assert!(!places.is_sorted());
    assert_eq!(sandbox.sh("segue set shuffle on; segue status --format '{shuffle_by}'"), "track\n");
}

#[test]
fn a_resumed_queue_is_shuffled_again_by_the_tags_of_its_albums() {
    let sandbox = Sandbox::new();
    for (place, album) in "ABABABAB".chars().enumerate() {
        let tags = [format!("ALBUM={album}"), format!("TRACKNUMBER={place}")];
        tagged(&sandbox, &format!("flat/{place}.flac"), &noise(300, 1), &[&tags[0], &tags[1]]);
    }
    sandbox.sh("segue add flat --loop forever --shuffle=album; segue quit; segue resume; segue shuffle");
    let albums = sandbox.sh("segue queue --upcoming --format '{album}'").replace('\n', "");
    assert!(["AAABBBB", "BBBAAAA"].contains(&&*albums), "{albums}");
}

#[test]
fn a_year_is_shown_however_its_date_is_spelt() {
    let sandbox = Sandbox::new();
    tagged(&sandbox, "m/a.flac", &noise(300, 1), &["TITLE=Song", "DATE=12/05/1997"]);
    let terminal = Terminal::open(&sandbox);
    terminal.enter("segue library add m && segue search song");
    terminal.shows("1997");
}

#[test]
fn completions_offer_the_fields_of_a_query() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish"] {
        assert!(
            sandbox.sh(&format!("segue completions {shell}")).replace('\\', "").contains("albumartist:"),
            "{shell}"
        );
    }
}

#[test]
fn a_stored_playlist_may_name_files_from_the_top_of_the_library() {
    let (sandbox, sound) = (Sandbox::new(), noise(300, 1));
    tagged(&sandbox, "m/album/a.flac", &sound, &[]);
    sandbox.write(".local/share/segue/playlists/old.m3u", "album/a.flac\n");
    sandbox.sh("segue library add m; cp .local/share/segue/playlists/old.m3u .");
    assert_same(&sandbox.render(".local/share/segue/playlists/old.m3u"), &sound);
    sandbox.fails("segue old.m3u -o out.wav", 1, &["album/a.flac: No such file"]);
}
