//! The help, the man page, the completions, and the examples in the manual.

use std::fs;

use crate::support::*;

#[test]
fn the_man_page_is_current_and_formats_without_warnings() {
    let sandbox = Sandbox::new();
    let page = std::fs::read_to_string(format!("{PROJECT}/man/segue.1")).unwrap();
    assert!(sandbox.sh("segue manual") == page, "run `make man`");
    let said = sandbox.try_sh(&format!("groff -man -ww -Tutf8 -P-cbu '{PROJECT}/man/segue.1'"));
    assert_eq!(said.err, "");
    assert!(
        ["EXAMPLES", "EXIT STATUS", "segue fx play SOUND", "--retrigger"]
            .iter()
            .all(|part| said.out.contains(part))
    );
}

#[test]
fn help_is_short_or_full_and_a_typo_gets_a_suggestion() {
    let sandbox = Sandbox::new();
    assert!(
        !sandbox.sh("segue play -h").contains("--vorbis")
            && sandbox.sh("segue play --help").contains("--vorbis")
    );
    assert!(sandbox.sh("segue").contains("Examples:"));
    sandbox.fails("segue puase", 1, &["segue pause"]);
    sandbox.fails("segue a.ogg --shufle", 2, &["--shuffle"]);
}

#[test]
fn completions_offer_commands_and_options_in_bash_and_exist_for_the_others() {
    let sandbox = Sandbox::new();
    let complete = |words: &str| {
        let call = "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _segue segue ${COMP_WORDS[-1]} ${COMP_WORDS[-2]}";
        sandbox.sh(&format!("set +e; source <(segue completions bash); COMP_WORDS=(segue {words}); {call}; echo ${{COMPREPLY[@]}}"))
    };
    assert_eq!(
        [complete("togg"), complete("--cross"), complete("fx --retr")],
        ["toggle\n", "--crossfade\n", "--retrigger\n"]
    );
    assert!(
        ["zsh", "fish"]
            .iter()
            .all(|shell| sandbox.sh(&format!("segue completions {shell}")).contains("crossfade"))
    );
}

#[test]
fn the_overview_names_each_command_and_fits_two_small_screens() {
    let sandbox = Sandbox::new();
    let help = sandbox.sh("segue --help");
    assert!(help.lines().count() <= 50 && help.lines().all(|line| line.len() <= 80), "{help}");
    let rows = help[..help.find("Options:").unwrap()].lines().filter_map(|line| line.strip_prefix("  "));
    let rows = rows.filter_map(|row| row.split("  ").next());
    let mut listed: Vec<_> = rows.flat_map(str::split_whitespace).collect();
    let page = sandbox.sh("segue manual");
    let titles = page.lines().filter_map(|line| line.strip_prefix(".SS \"segue "));
    let mut described: Vec<_> = titles.filter_map(|title| title.split([' ', '"']).next()).collect();
    described.dedup();
    listed.sort();
    described.sort();
    assert_eq!(listed, described);
}

/// The programs that the examples call beside segue, and a limit on those that go on until they are ended.
const STAND_INS: &str = r#"
    make() { :; }; sudo() { :; }; cargo() { :; }; systemctl() { :; }
    fzf() { sed -n 1p; }; espeak-ng() { cat speech.wav; }; generate-cues() { echo fx ding; }
    segue() { timeout 3 segue "$@" || (($? == 124)); }
"#;

/// Holds every file that an example names.
fn a_readers_home() -> Sandbox {
    let sandbox = Sandbox::new();
    let (short, long) = (noise(4800, 1), noise(5 * RATE as usize, 2));
    sandbox.wav("short.wav", &short);
    sandbox.wav("speech.wav", &short);
    sandbox.encode("a.ogg", &short, RATE);
    sandbox.encode("b.mp3", &short, RATE);
    sandbox.encode("rain.ogg", &long, RATE);
    sandbox.write("party.m3u", "talk.mp3\ntalk.mp3\ntalk.mp3\n");
    sandbox.write("side-a.cue", "FILE short.wav WAVE\nTRACK 01 AUDIO\nINDEX 01 00:00:00\n");
    sandbox.write("storm.segue", "fx thunder.ogg\n");
    sandbox.write("station.segue", "play a.ogg\n");
    sandbox.write("show.segue", "play a.ogg\n");
    sandbox.write("phones/ParametricEQ.txt", fenced(&page("docs/listening.md"), "text").concat());
    sandbox.sh(&format!(
        "cp -r '{PROJECT}/samples' .; mkdir -p .config/segue Music/album album jingles music morning night
         cp phones/ParametricEQ.txt .config/segue/phones.txt
         flac -s --lax -T ARTIST=Björk -T ALBUM=Post -T TITLE=Hyperballad -T DATE=1995 short.wav -o Music/album/1.flac
         for copy in {{album,jingles,music,morning,night,Music}}/1.ogg {{theme,thunder}}.ogg; do cp a.ogg $copy; done
         for copy in {{announcement,intro,engine}}.wav; do cp short.wav $copy; done
         ffmpeg -v error -f lavfi -i anullsrc=r=8000:cl=mono -t 300 talk.mp3 -t 1 book.m4b"
    ));
    sandbox
}

fn page(name: &str) -> String {
    fs::read_to_string(format!("{PROJECT}/{name}")).unwrap()
}

fn all_pages() -> String {
    let names = fs::read_dir(format!("{PROJECT}/docs")).unwrap().map(|file| file.unwrap().file_name());
    let names = names.map(|name| format!("docs/{}", name.display())).filter(|name| name.ends_with(".md"));
    names.chain(["README.md".into()]).map(|name| page(&name)).collect()
}

fn fenced(page: &str, language: &str) -> Vec<String> {
    let rests = page.split(&format!("```{language}\n")).skip(1).map(String::from).collect::<Vec<_>>();
    rests.iter().map(|rest| rest.split("```").next().unwrap().into()).collect()
}

/// Left out are those that need a server or a terminal, which have tests of their own.
#[test]
fn the_examples_for_the_shell_run() {
    let sandbox = a_readers_home();
    let roff = page("man/segue.1").replace("\\(ti", "~").replace("\\(aq", "'").replace("\\-", "-");
    let of_man_page = roff.split(".SH EXAMPLES").nth(1).unwrap().split(".EX\n").skip(1);
    let mut examples = fenced(&all_pages(), "sh");
    examples.extend(of_man_page.map(|rest| rest.split(".EE").next().unwrap().into()));
    examples.retain(|example| !example.contains("://"));
    assert!(examples.len() > 20);
    // Otherwise whichever example is the first to search would say that it scans.
    sandbox.sh("segue library add Music");
    for example in examples {
        let lines: Vec<_> = example.lines().filter(|line| !line.starts_with("segue ui")).collect();
        let said =
            sandbox.try_sh(&format!("{STAND_INS}\nsegue add party.m3u\n{}\nsegue quit", lines.join("\n")));
        assert!(said.exit == Some(0) && !said.err.contains("segue:"), "{example}{}", said.err);
    }
}

#[test]
fn the_examples_of_scripts_and_of_the_config_file_are_taken() {
    let sandbox = a_readers_home();
    let scripts = fenced(&all_pages(), "segue");
    assert!(scripts.len() > 4);
    for script in scripts {
        sandbox.write("example.segue", &script);
        let said = sandbox.try_sh("segue run example.segue --dry-run --duration 10m");
        assert!(said.exit == Some(0) && said.out.contains("example.segue:"), "{script}{}", said.err);
    }
    sandbox.write(".config/segue/config.toml", fenced(&page("docs/setup.md"), "toml").concat());
    assert_eq!(sandbox.sh("segue add talk.mp3; segue status --format '{volume} {repeat}'"), "80 all\n");
}
