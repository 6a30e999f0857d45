//! Playlists as other programs write them, and folders.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::support::web::{respond, send_file, serve};
use crate::support::*;

/// Two tracks under `lists/`, and the sound of both.
fn two_tracks() -> (Sandbox, Sound) {
    let (sandbox, both) = (Sandbox::new(), noise(1176, 1));
    sandbox.wav("lists/sub/café 1.wav", &both[..588]);
    sandbox.wav("lists/b.wav", &both[588..]);
    (sandbox, both)
}

/// The same text as people's editors and systems would save it.
fn spellings(text: &str) -> Vec<Vec<u8>> {
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(order).collect()
    };
    let texts = [
        text.into(),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', "\n\n \n"),
        text.trim_end().into(),
        format!("\u{feff}{text}"),
        text.replace("sub/", "sub\\"),
        text.replace("sub/café", "SUB/CAFÉ"),
        text.replace('é', "e\u{301}"),
        text.replace("é 1", "%C3%A9%201"),
    ];
    texts
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
        .collect()
}

#[test]
fn every_format_plays_in_every_spelling() {
    let (sandbox, both) = two_tracks();
    for (name, text) in [
        ("list.m3u", "#EXTM3U\n#EXTINF:1,One\nsub/café 1.wav\nb.wav\n"),
        ("LIST.M3U8", "#extm3u\n#extinf:1,One\nsub/café 1.wav\nb.wav\n"),
        ("list.pls", "[playlist]\nFile2=b.wav\nFile1=sub/café 1.wav\nTitle1=One\nNumberOfEntries=2\n"),
        ("LIST.PLS", "[PLAYLIST]\nfile1 = sub/café 1.wav\nTITLE1 = One\nfile2 = b.wav\n"),
        (
            "list.cue",
            "FILE \"sub/café 1.wav\" WAVE\nTRACK 01 AUDIO\nTITLE \"One\"\nINDEX 01 00:00:00\nfile b.wav wave\n\ttrack 2 audio\n\tindex 1 0:0:0\n",
        ),
        (
            "list.xspf",
            "<playlist version=\"1\" xmlns=\"http://xspf.org/ns/0/\">\n<trackList>\n<track><title>One</title>\n\
             <location>sub/café 1.wav</location></track>\n<track><location>b.wav</location></track>\n</trackList></playlist>\n",
        ),
    ] {
        for bytes in spellings(text) {
            sandbox.write(format!("lists/{name}"), &bytes);
            assert_same(&sandbox.render(&format!("lists/{name}")), &both);
            assert_eq!(
                sandbox.json(&format!("segue info --json lists/{name}"))[0]["title"],
                "One",
                "{}",
                bytes.escape_ascii()
            );
        }
    }
}

#[test]
fn a_path_that_exists_as_written_wins() {
    let (sandbox, both) = two_tracks();
    sandbox.wav("lists/B.wav", &both[..10]);
    sandbox.wav("lists/sub\\caf%C3%A9 1.wav", &both[10..30]);
    sandbox.write("lists/list.m3u", "B.wav\nsub\\caf%C3%A9 1.wav\n");
    assert_same(&sandbox.render("lists/list.m3u"), &both[..30]);
}

#[test]
fn a_legacy_code_page_asks_for_its_name() {
    let (sandbox, both) = two_tracks();
    sandbox.write("lists/old.m3u", b"sub/caf\xe9 1.wav\nb.wav\n");
    sandbox.fails("segue lists/old.m3u -o out.wav", 1, &["old.m3u", "--encoding"]);
    assert_same(&sandbox.render("lists/old.m3u --encoding latin1"), &both);
}

#[test]
fn an_error_names_the_playlist_and_the_line_and_the_rest_plays() {
    let (sandbox, both) = two_tracks();
    sandbox.write("lists/bad.ogg", "not audio");
    sandbox.write("lists/inner.pls", "[playlist]\nFile1=bad.ogg\nFile2=b.wav\nFile3=../outer.m3u\n");
    sandbox.write(
        "outer.m3u",
        format!(
            "{}\n\ngone.wav\nlists/inner.pls\n",
            url::Url::from_file_path(sandbox.path("lists/sub/café 1.wav")).unwrap()
        ),
    );
    sandbox.fails(
        "segue outer.m3u -o out.wav",
        1,
        &["outer.m3u:3: ", "gone.wav", "inner.pls:2: ", "bad.ogg", "inner.pls:4: ", "cycle"],
    );
    assert_same(&sandbox.output(), &both);
}

#[test]
fn a_cue_sheet_finds_its_flac_and_loses_no_frame() {
    let (sandbox, whole) = (Sandbox::new(), noise(100_000, 1));
    sandbox.encode("image.flac", &whole, RATE);
    sandbox.write("disc.cue", "PERFORMER Band\nFILE image.wav WAVE\nTRACK 01 AUDIO\nINDEX 01 00:00:00\nTRACK 02 AUDIO\nINDEX 00 00:00:50\nINDEX 01 00:01:15\n");
    assert_same(&sandbox.render("disc.cue"), &whole);
    assert_same(&sandbox.script("add disc.cue\njump 2"), &whole[52_920..]);
    assert_same(&sandbox.render("disc.cue --rate 48000"), &sandbox.render("image.flac --rate 48000"));
}

#[test]
fn a_sheet_that_counts_past_a_discs_sectors_counts_finer_parts_throughout() {
    let (sandbox, whole) = (Sandbox::new(), noise(140_000, 1));
    sandbox.wav("book.wav", &whole);
    for (second, third) in [("0:1:50", "0:2:80"), ("00:01:500", "00:02:800")] {
        let tracks = format!("TRACK 2 AUDIO\nINDEX 01 {second}\nTRACK 3 AUDIO\nINDEX 01 {third}\n");
        sandbox.write("book.cue", format!("FILE book.wav WAVE\nTRACK 1 AUDIO\nINDEX 01 0:0:0\n{tracks}"));
        assert_same(&sandbox.script("add book.cue\njump 2"), &whole[66_150..]);
        assert_same(&sandbox.script("add book.cue\njump 3"), &whole[123_480..]);
    }
}

#[test]
fn a_folder_plays_once_in_natural_order() {
    let (sandbox, whole) = (Sandbox::new(), noise(400, 1));
    for (name, piece) in
        ["CD 2/2 x.wav", "CD 2/10 x.WAV", "cd 10/a.wav", "cd 10/B.wav"].iter().zip(whole.chunks(100))
    {
        sandbox.wav(format!("album/{name}"), piece);
    }
    sandbox.wav("album/.hidden/a.wav", &whole);
    sandbox.sh(
        "cd album; echo x >cover.jpg; echo x >._a.wav; ls */* >all.m3u; ln -s .. 'cd 10/up'; mkfifo pipe.wav",
    );
    assert_same(&sandbox.render("album"), &whole);
}

#[test]
fn a_saved_playlist_plays_back_whatever_the_names() {
    let (sandbox, whole) = (Sandbox::new(), noise(500, 1));
    for (name, piece) in [&b"1 #x.wav"[..], b"2\nline.wav", b"3\xff.wav", b"4%41\\.wav", b"5.wav "]
        .iter()
        .zip(whole.chunks(100))
    {
        sandbox.wav(OsStr::from_bytes(name), piece);
    }
    sandbox.sh("segue add [1-5]*; mkdir lists; segue save lists/saved.m3u8");
    assert_same(&sandbox.render("lists/saved.m3u8"), &whole);
}

#[test]
fn save_keeps_cuts_and_overwrites_only_playlists() {
    let (sandbox, a) = (Sandbox::new(), noise(90_000, 1));
    sandbox.wav("a.wav", &a);
    sandbox.write("second.m3u", "#EXTVLCOPT:start-time=1\n#EXTVLCOPT:stop-time=2\na.wav");
    sandbox.write("saved.m3u8", "old.wav");
    let played =
        sandbox.script("add a.wav --start 7f --end 0.1\nadd second.m3u --start 5f --end 9s\nsave saved.m3u8");
    assert_same(&played, &[&a[7..4410], &a[44_105..88_200]].concat());
    assert_same(&sandbox.render("saved.m3u8"), &played);
    sandbox.fails("segue add a.wav; segue save a.wav", 1, &["a.wav: it is not a playlist"]);
    sandbox.fails("segue save -", 2, &["`queue`"]);
    assert_same(&sandbox.render("a.wav"), &a);
}

#[test]
fn a_cycle_is_named_among_playlists_that_only_their_content_gives_away() {
    let (sandbox, a) = (Sandbox::new(), noise(100, 1));
    sandbox.wav("a.wav", &a);
    sandbox.write("one.txt", "#EXTM3U\na.wav\ntwo.txt");
    sandbox.write("two.txt", "#EXTM3U\none.txt");
    sandbox.fails("segue one.txt -o out.wav", 1, &["two.txt:2: ", "cycle"]);
    assert_same(&sandbox.output(), &a);
}

/// The playlist opens on one thread while the track before it ends on another, so it is tried often.
#[test]
fn a_playlist_with_no_extension_plays_whenever_it_is_recognised() {
    let (sandbox, a) = (Sandbox::new(), noise(2000, 1));
    sandbox.wav("a.wav", &a);
    sandbox.write("list", "#EXTM3U\na.wav\n");
    assert_same(&sandbox.render(&"a.wav list ".repeat(500)), &a.repeat(1000));
}

#[test]
fn a_playlists_title_does_not_repeat_the_artist() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(100, 1));
    sandbox.sh("flac -s -T ARTIST=Band a.wav");
    for (stated, title) in
        [("Band - One", "One"), ("the band - One - Live", "One - Live"), ("Bandit - One", "Bandit - One")]
    {
        sandbox.write("list.m3u", format!("#EXTINF:1,{stated}\na.flac"));
        assert_eq!(sandbox.json("segue info list.m3u --json")[0]["title"], title);
    }
}

#[test]
fn the_limits_of_nesting_size_and_count_are_named() {
    let sandbox = Sandbox::new();
    sandbox.wav("0", &noise(10, 1));
    sandbox.sh(
        "echo 0 >0.m3u; for n in $(seq 16); do echo $((n - 1)).m3u >$n.m3u; done; truncate -s 257M huge.m3u",
    );
    assert_same(&sandbox.render("15.m3u"), &noise(10, 1));
    sandbox.fails("segue 16.m3u", 1, &["limit of 16"]);
    sandbox.fails("segue huge.m3u", 1, &["huge.m3u", "limit of 256 MiB"]);
    (1..9).for_each(|depth| sandbox.write(format!("{depth}.m3u"), format!("{}.m3u\n", depth - 1).repeat(50)));
    sandbox.fails("segue 8.m3u", 1, &["limit of 1,000,000"]);
}

const SHEET: &str = "REM GENRE \"Cool Jazz\"\nPERFORMER Band\nFILE \"disc.wav\" WAVE\nTRACK 01 AUDIO\nTITLE One\nINDEX 01 00:00:00\n\
                     FILE \"disc.wav\" WAVE\nTRACK 02 AUDIO\nTITLE Twö\nREM REPLAYGAIN_TRACK_GAIN -20 dB\nINDEX 01 00:01:00\n";

#[test]
fn a_disc_image_plays_once_as_its_tracks_wherever_its_sheet_is() {
    let (sandbox, disc) = (Sandbox::new(), noise(44_100 * 3, 1));
    for folder in ["beside", "inside", "both", "block"] {
        sandbox.sh(&format!("mkdir {folder}"));
        sandbox.encode(&format!("{folder}/disc.flac"), &disc, RATE);
    }
    ["beside/disc.cue", "both/disc.cue", "both/again.CUE"]
        .into_iter()
        .for_each(|name| sandbox.write(name, SHEET));
    sandbox.sh("for n in inside both; do metaflac --no-utf8-convert --set-tag-from-file=CUESHEET=beside/disc.cue $n/disc.flac; done");
    let quieter = [&disc[..44_100], &scaled(&disc[44_100..], 0.1)].concat();
    for source in ["beside", "beside/disc.cue", "inside", "inside/disc.flac", "both"] {
        let tracks = crate::tags::info(&sandbox, "number title artist genre duration", source);
        assert_eq!(tracks, ["1|One|Band|Cool Jazz|1.0", "2|Twö|Band|Cool Jazz|2.0"], "{source}");
        assert_within(&sandbox.render(&format!("{source} --replaygain track")), &quieter, 1e-6);
    }
    sandbox.sh("grep -v REM beside/disc.cue | metaflac --import-cuesheet-from=- block/disc.flac");
    assert_eq!(crate::tags::info(&sandbox, "duration", "block"), ["1.0", "2.0"]);
    assert_same(&sandbox.render("inside/disc.flac --start 2"), &disc[88_200..]);

    sandbox.sh("iconv -f utf-8 -t latin1 both/disc.cue >beside/disc.cue");
    sandbox.fails("segue beside -o out.wav", 1, &["disc.cue", "--encoding"]);
    assert_same(&sandbox.output(), &disc);
    assert_eq!(crate::tags::info(&sandbox, "title", "beside --encoding latin1"), ["One", "Twö"]);
}

#[test]
fn a_folder_keeps_all_that_is_audio_and_no_video() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(9000, 1));
    sandbox.sh("mkdir f; cd f; video='-f lavfi -i testsrc=d=1:s=64x64'; ffmpeg -v error $video -frames 1 cover.png; \
                ffmpeg -v error -i ../a.wav 1.webm 2.mp4 3.ac3 4.caf -c:a aac 5.ts -f wv 6; \
                ffmpeg -v error -i ../a.wav -i cover.png -map 0 -map 1 -c:v copy -disposition:v attached_pic 7.mp4; \
                ffmpeg -v error -i ../a.wav $video v.mp4 v.mkv v.ogv v.ts v.avi v.wmv; ffmpeg -v error $video mute.mov; echo hi >notes");
    let names = crate::tags::info(&sandbox, "path", "f")
        .into_iter()
        .map(|path| path.rsplit('/').next().unwrap().to_owned());
    assert_eq!(Vec::from_iter(names), ["1.webm", "2.mp4", "3.ac3", "4.caf", "5.ts", "6", "7.mp4"]);
}

#[test]
fn sorting_by_track_follows_album_disc_and_number_within_each_folder() {
    let (sandbox, whole) = (Sandbox::new(), noise(5000, 1));
    let order = [
        ("f/z", "A", 1, 2),
        ("f/y", "A", 1, 10),
        ("f/x", "A", 2, 1),
        ("f/w", "B", 1, 1),
        ("f/zz/a", "A", 1, 1),
    ];
    sandbox.sh("mkdir -p f/zz");
    for ((name, album, disc, number), piece) in order.into_iter().zip(whole.chunks(1000)) {
        sandbox.encode(&format!("{name}.flac"), piece, RATE);
        sandbox.sh(&format!("metaflac --set-tag=ALBUM={album} --set-tag=DISCNUMBER={disc} --set-tag=TRACKNUMBER={number} {name}.flac"));
    }
    assert_same(&sandbox.render("f --sort track"), &whole);
    assert_same(&sandbox.render("f")[..1000], &whole[3000..4000]);
}

#[test]
fn xml_playlists_follow_their_bases_encodings_and_ampersands() {
    let (sandbox, a) = (Sandbox::new(), noise(300, 1));
    sandbox.wav("R&B/é.wav", &a);
    let xspf =
        b"<?xml version='1.0' encoding='ISO-8859-1'?><playlist xml:base='R%26B/'><trackList xml:base='x/'>\
                 <track xml:base='../'><location>\xe9.wav</location></track></trackList></playlist>";
    sandbox.sh("mkdir 'R&B/x'");
    for (name, text) in [
        ("a.xspf", &xspf[..]),
        ("a.asx", "<Asx><!-- <ref href=no> --><ENTRY><ref href='mms://x'><Ref HREF = \"R&B/é.wav\"><ref href=other></asx>".as_bytes()),
        ("b.asx", "[Reference]\r\nRef1=R&B/é.wav\r\nRef2=other\r\n".as_bytes()),
        ("wpl", b"<?wpl version=\"1.0\"?><smil><body><seq><media src=\"R&amp;B\\&#233;.wav\"/></seq></body></smil>"),
    ] {
        sandbox.write(name, text);
        assert_same(&sandbox.render(name), &a);
    }
}

#[test]
fn a_first_name_that_spells_the_mark_of_a_format_is_still_a_name() {
    let (sandbox, sound) = (Sandbox::new(), noise(500, 1));
    for name in ["./music/WAVE.wav", "./music/AVI 1.wav", "MAC OS.wav", "Creative Voices.wav", "my, ftyp.wav"]
    {
        sandbox.wav(name, &sound);
        sandbox.write("list.m3u", format!("{name}\n"));
        assert_same(&sandbox.render("list.m3u"), &sound);
        sandbox.write("names", format!("{name}\0"));
        assert_same(&sandbox.render("<names"), &sound);
    }
    sandbox.sh("cp 'MAC OS.wav' misnamed.m3u");
    assert_same(&sandbox.render("misnamed.m3u"), &sound);
}

#[test]
fn audio_of_any_format_is_not_taken_for_a_piped_list() {
    let sandbox = Sandbox::new();
    for name in ["a.wav", "a.flac", "a.ogg", "a.mp3", "a.m4a", "a.aiff", "a.mka", "a.aac"] {
        sandbox.encode(name, &noise(9000, 1), 48_000);
        sandbox.fails(&format!("segue <{name}"), 2, &["play it with `segue -`"]);
    }
}

#[test]
fn a_playlist_that_is_saved_again_keeps_its_mode() {
    let (sandbox, _) = two_tracks();
    sandbox.sh("umask 077; echo '#EXTM3U' >shared.m3u; chmod 664 shared.m3u; segue add --loop forever lists");
    assert_eq!(sandbox.sh("segue save shared.m3u; stat -c %a shared.m3u"), "664\n");
}

/// A disc image with two tracks, of which the second starts at 1 s and is 20 dB too loud.
fn disc_image(sandbox: &Sandbox) -> Sound {
    let disc = noise(2 * RATE as usize, 1);
    sandbox.wav("disc.wav", &disc);
    sandbox.write(
        "disc.cue",
        "PERFORMER \"The Band\"\nTITLE \"Live\"\nREM DATE 1999\nFILE disc.wav WAVE\n\
         TRACK 01 AUDIO\nTITLE \"One\"\nINDEX 01 00:00:00\n\
         TRACK 02 AUDIO\nTITLE \"100% Two\"\nPERFORMER \"A Guest\"\nREM REPLAYGAIN_TRACK_GAIN -20 dB\n\
         INDEX 01 00:01:00\n",
    );
    disc
}

#[test]
fn a_saved_cue_track_keeps_its_tags_its_replaygain_and_its_own_cut() {
    let sandbox = Sandbox::new();
    let disc = disc_image(&sandbox);
    sandbox.script("add disc.cue --start 7f --end 0.1\nsave saved.m3u8");
    let expected = [&disc[7..4410], &scaled(&disc[44_107..48_510], 0.1)].concat();
    assert_within(&sandbox.render("saved.m3u8 --replaygain track"), &expected, 1e-6);
    assert_eq!(
        crate::tags::info(&sandbox, "title artist album album_artist number date", "saved.m3u8"),
        ["One|The Band|Live|The Band|1|1999", "100% Two|A Guest|Live|The Band|2|1999"]
    );
    sandbox.script("add saved.m3u8\nsave again.m3u8");
    assert_eq!(sandbox.text("again.m3u8"), sandbox.text("saved.m3u8"));
}

#[test]
fn version_2_of_a_saved_playlist_opens() {
    let sandbox = Sandbox::new();
    let a = noise(2 * RATE as usize, 1);
    sandbox.wav("a.wav", &a);
    let fixture = include_str!("../fixtures/v4/options.m3u8");
    sandbox.write("old.m3u8", fixture);
    let expected = scaled(&a[48_510..57_330], 0.1).repeat(2);
    assert_within(&sandbox.render("old.m3u8 --replaygain track"), &expected, 1e-6);
    assert_eq!(crate::tags::info(&sandbox, "title artist number", "old.m3u8"), ["100% Two|The Band|2"]);
    sandbox.script("add old.m3u8\nsave new.m3u8");
    let directive = fixture.lines().find(|line| line.starts_with("#EXTSEGUE:")).unwrap();
    assert!(sandbox.text("new.m3u8").contains(directive), "{}", sandbox.text("new.m3u8"));
}

#[test]
fn a_saved_stream_keeps_its_fallback_and_its_password_to_itself() {
    let sandbox = Sandbox::new();
    let port = serve(|_, wire| respond(wire, "503 Away", "", b""));
    let fallback = format!("http://ann:secret@127.0.0.1:{port}/spare");
    sandbox.sh(&format!("umask 022; segue add http://127.0.0.1:{port}/live --fallback {fallback}"));
    assert_eq!(sandbox.sh("umask 022; segue save radio.m3u8; stat -c %a radio.m3u8"), "600\n");
    assert!(sandbox.text("radio.m3u8").contains(&format!("version=2 retry=forever fallback={fallback}\n")));
}

#[test]
fn only_a_local_playlist_may_name_a_local_fallback() {
    let sandbox = Sandbox::new();
    sandbox.wav("spare.wav", &steady(0.25, 4410));
    let away = serve(|_, wire| respond(wire, "503 Away", "", b""));
    let list = format!(
        "#EXTM3U\n#EXTSEGUE:version=2 fallback={}\nhttp://127.0.0.1:{away}/live\n",
        sandbox.path("spare.wav").display()
    );
    sandbox.write("list.m3u8", &list);
    let remote = serve(move |request, wire| send_file(request, wire, list.as_bytes()));
    sandbox.fails(
        &format!("segue http://127.0.0.1:{remote}/list.m3u8 -o out.wav"),
        1,
        &["list.m3u8:3: ", "may not name a local file"],
    );
    sandbox.sh("segue add list.m3u8");
    until("the fallback plays", || sandbox.status()["track"]["title"] == "spare.wav");
}
