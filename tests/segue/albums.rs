//! One definition of an album for searches, shuffles, folders and the screen, and the orders of a search.

use crate::library::tagged;
use crate::support::*;

/// Each line is a file below `Music` and its tags, divided by `|`. The title is the file's name.
fn library_of(lines: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for line in lines {
        let mut parts = line.split('|');
        let path = parts.next().unwrap();
        let title = format!("TITLE={}", path.rsplit('/').next().unwrap());
        let tags: Vec<_> = parts.chain([&*title]).collect();
        tagged(&sandbox, &format!("Music/{path}.flac"), &noise(300, 1), &tags);
    }
    sandbox.sh("segue library add Music");
    sandbox
}

fn titles(sandbox: &Sandbox, line: &str) -> String {
    Vec::from_iter(sandbox.sh(&format!("{line} --format '{{title}}'")).lines()).join(" ")
}

fn album_count(sandbox: &Sandbox) -> u64 {
    sandbox.json("segue library status --json")["albums"].as_u64().unwrap()
}

const UNTIDY: [&str; 13] = [
    "best/hit2|ALBUMARTIST=The Bees|ALBUM=Best|TRACKNUMBER=2|DATE=1971",
    "best/hit1|ALBUMARTIST=The Bees|ALBUM=Best|TRACKNUMBER=1|DATE=1984",
    "debut/first|ALBUMARTIST=The Bees|ALBUMARTISTSORT=Bees, The|ALBUM=Debut|DATE=12/05/1975",
    "guests/CD1/guest1|ARTIST=Cat feat. Eve|ALBUM=Guests|TRACKNUMBER=1",
    "guests/CD1/guest2|ARTIST=Ann|ALBUM=Guests|TRACKNUMBER=2",
    "guests/CD2/guest3|ARTIST=Cat & Bob|ALBUM=Guests|TRACKNUMBER=1",
    "mix/mix1|ARTIST=Zed|ALBUM=Mix|TRACKNUMBER=1|COMPILATION=0",
    "mix/mix2|ARTIST=Ann|ALBUM=Mix|TRACKNUMBER=2",
    "flagged/only|ARTIST=Ann|ALBUM=Now|COMPILATION=1",
    "duet/duet1|ALBUMARTIST=Dan|ALBUMARTIST=Yve|ALBUM=Duets|TRACKNUMBER=1",
    "duet/duet2|ALBUMARTIST=Yve; Dan|ALBUM=Duets|TRACKNUMBER=2",
    "solo/solo|ALBUMARTIST=Dan|ALBUM=Duets|TRACKNUMBER=3|COMPILATION=0",
    "single|ARTIST=Cat|DATE=2020",
];

#[test]
fn untidy_albums_come_whole_by_sort_name_and_date() {
    let sandbox = library_of(&UNTIDY);
    let order = "first hit1 hit2 single guest1 guest2 guest3 solo duet1 duet2 mix1 mix2 only";
    assert_eq!(titles(&sandbox, "segue search"), order);
    assert_eq!(album_count(&sandbox), 7);
    assert_eq!(titles(&sandbox, "segue search compilation:1"), "only");
}

#[test]
fn the_screen_lists_an_album_once_under_each_of_its_artists() {
    let sandbox = library_of(&UNTIDY);
    let terminal = Terminal::open(&sandbox);
    terminal.enter("segue ui");
    terminal.shows("Nothing is playing");
    terminal.keys("2");
    for text in ["The Bees", "1984 Best", "Various Artists", "Yve", "13 tracks"] {
        terminal.shows(text);
    }
    assert!(!terminal.screen().contains("Zed"), "{}", terminal.screen());
    terminal.keys("G");
    terminal.shows("duet2");
    assert!(!terminal.screen().contains("solo"), "{}", terminal.screen());
}

#[test]
fn the_sides_of_a_record_play_in_order_by_every_road() {
    let sandbox = library_of(&[
        "lp/z|ALBUM=LP|TRACKNUMBER=A1",
        "lp/y|ALBUM=LP|TRACKNUMBER=a02",
        "lp/x|ALBUM=LP|TRACKNUMBER=A10",
        "lp/w|ALBUM=LP|TRACKNUMBER=B",
        "lp/v|ALBUM=LP|TRACKNUMBER=1|DISCNUMBER=C",
        "lp/u|ALBUM=LP|TRACKNUMBER=C-2",
    ]);
    assert_eq!(titles(&sandbox, "segue search"), "z y x w v u");
    sandbox.sh("segue add Music --sort track --loop forever");
    assert_eq!(titles(&sandbox, "segue queue"), "z y x w v u");
    sandbox.sh("segue add --replace Music --shuffle=album --loop forever");
    assert_eq!(titles(&sandbox, "segue queue --upcoming"), "y x w v u");
}

#[test]
fn copies_of_an_album_stay_apart_and_its_discs_together() {
    let files =
        [("a/CD2/a3", 1), ("b/CD1/b1", 1), ("b/CD1/b2", 2), ("b/CD2/b3", 1), ("c/c1", 1), ("c/c2", 2)];
    let lines =
        files.map(|(path, number)| format!("{path}|ALBUMARTIST=Ann|ALBUM=Tides|TRACKNUMBER={number}"));
    let sandbox = library_of(&lines.each_ref().map(String::as_str));
    assert_eq!(titles(&sandbox, "segue search"), "a3 b1 b2 b3 c1 c2");
    assert_eq!(album_count(&sandbox), 3);
    for seed in 1..4 {
        sandbox.sh(&format!("segue add --replace Music/b --shuffle=album --loop forever --seed {seed}"));
        sandbox.sh("segue next; segue add Music/c Music/a --loop forever");
        let upcoming = titles(&sandbox, "segue queue --upcoming");
        assert!(["b3 a3 c1 c2", "b3 c1 c2 a3"].contains(&&*upcoming), "{upcoming}");
    }
}

#[test]
fn a_compilation_is_marked_in_each_format_and_stays_so_in_a_render() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(5000, 1));
    let outputs = ["mp3", "m4a", "ogg"].map(|kind| format!("-metadata compilation=1 Music/a.{kind}"));
    sandbox.sh(&format!("mkdir Music; ffmpeg -v error -i a.wav {}", outputs.join(" ")));
    sandbox.sh("segue Music/a.ogg -o Music/b.m4a; segue Music/a.m4a -o Music/b.mp3; segue library add Music");
    assert_eq!(sandbox.sh("segue search --format '{compilation}'"), "1\n".repeat(5));
}

#[test]
fn a_search_is_sorted_limited_and_negated() {
    let sandbox =
        library_of(&["x/10|ARTIST=Ann", "x/9|ARTIST=Bob|GENRE=Live Jazz", "x/Éa|ARTIST=Ann", "y|ARTIST=Abe"]);
    for (words, found) in [
        ("", "y 10 Éa 9"),
        ("--sort name", "9 10 Éa y"),
        ("--sort NAME --limit 2", "9 10"),
        ("--limit 99 not:live", "y 10 Éa"),
        ("NOT:artist:ann not:abe", "9"),
        ("not:not:ann", "10 Éa"),
        ("'not:genre:\"live jazz\" not:' --limit 1", "y"),
    ] {
        assert_eq!(titles(&sandbox, &format!("segue search {words}")), found, "{words}");
    }
    let drawn = |seed: u32| {
        sandbox.sh(&format!(
            "segue add --replace --search '' --sort random --limit 3 --seed {seed} --loop forever"
        ));
        titles(&sandbox, "segue queue")
    };
    let draws = [1, 2, 3, 4, 1].map(drawn);
    assert!(draws.iter().all(|draw| draw.split(' ').count() == 3), "{draws:?}");
    assert!(draws[0] == draws[4] && draws.iter().any(|draw| *draw != draws[0]), "{draws:?}");

    sandbox.write("s.segue", "play --search '' --sort random --limit 2\n".repeat(4));
    let runs = [1, 1, 2].map(|seed| sandbox.sh(&format!("segue run s.segue --dry-run --seed {seed}")));
    assert!(runs[0] == runs[1] && runs[0] != runs[2], "{runs:?}");

    sandbox.fails("segue add Music --sort random", 2, &["--sort random needs --search"]);
    sandbox.fails("segue Music --limit 1 -o out.wav", 2, &["--limit needs --search"]);
    sandbox.fails("segue search --limit 0", 2, &["--limit"]);
}

#[test]
fn no_match_names_an_unknown_field_or_suggests_a_scan() {
    let sandbox = library_of(&["a|ARTIST=Re:Stacks"]);
    assert_eq!(titles(&sandbox, "segue search re:stacks"), "a");
    sandbox.fails("segue search bpm:120", 1, &["`bpm` is an unknown field", "artist:"]);
    sandbox.fails("segue add --search conducter:x", 1, &["`conducter`", "did you mean `conductor:`"]);
    for words in ["newcomer", "4:33", "title:a:b"] {
        sandbox.fails(&format!("segue search {words}"), 1, &["segue library scan"]);
    }
}
