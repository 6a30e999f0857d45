//! What a rendered file carries: its rate, channels, bits, tags, cover and chapters.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::*;

const SECOND: usize = RATE as usize;
const TAGGED_FORMATS: [&str; 5] = ["flac", "opus", "ogg", "mp3", "m4b"];

/// Each chapter's title, and its start in milliseconds.
fn chapters(sandbox: &Sandbox, name: &str) -> Value {
    let listed = sandbox.json(&format!("segue chapters --json {name}"));
    let brief = |chapter: &Value| {
        json!([chapter["title"], (chapter["start"].as_f64().unwrap() * 1e3).round() as u64])
    };
    listed.as_array().unwrap().iter().map(brief).collect()
}

fn info(sandbox: &Sandbox, name: &str) -> Value {
    sandbox.json(&format!("segue info --json {name}"))[0].take()
}

#[test]
fn the_rate_is_the_highest_among_the_local_files() {
    let (sandbox, music) = (Sandbox::new(), noise(4800, 1));
    sandbox.wav_at("intro.wav", &steady(0.0, 1600), 16_000);
    sandbox.wav_at("music.wav", &music, 48_000);
    sandbox.write("list.txt", "#EXTM3U\nmusic.wav");
    for sources in ["intro.wav music.wav intro.wav", "intro.wav list.txt intro.wav"] {
        assert_same(&sandbox.render(sources)[4800..9600], &music);
        assert_eq!(read_wav(&sandbox.read("out.wav")).1, 48_000);
    }
}

#[test]
fn one_source_keeps_its_tags_cover_and_chapters_through_a_cut_and_a_speed() {
    let sandbox = Sandbox::new();
    sandbox.wav_at("a.wav", &noise(4 * 48_000, 1), 48_000);
    // The picture is larger than an Ogg page.
    sandbox.sh("ffmpeg -v error -f lavfi -i 'nullsrc=s=400x400,geq=random(1)*255' -frames 1 art.png
        flac -s a.wav --picture art.png -T ARTIST=Ann -T ARTIST=Björk -T 'TITLE=a=b;#' -T ALBUM=Tides \
            -T TRACKNUMBER=3 -T LABEL=Own -T COMMENT=Hello -T GENRE=Folk -T DATE=1999 \
            -T CHAPTER1=00:00:00 -T 'CHAPTER1NAME=One\\' -T CHAPTER2=00:00:02 -T 'CHAPTER2NAME=Two=2;' \
            -T CHAPTER3=00:00:03.5 -T CHAPTER3NAME=Cut");
    assert!(sandbox.read("art.png").len() > 70_000);
    let options = "a.flac --start 1s --end 3s --speed 2";
    let sound = sandbox.render(options);
    for format in TAGGED_FORMATS {
        let name = format!("b.{format}");
        let bitrate = if format == "flac" { "" } else { "--bitrate 256k" };
        sandbox
            .sh(&format!("segue {options} {bitrate} --tag Year=2001 --tag genre= --tag mood=calm -o {name}"));
        let found = info(&sandbox, &name);
        let fields = ["artist", "title", "album", "number", "label", "comment", "date", "genre"];
        let want = json!(["Ann; Björk", "a=b;#", "Tides", 3, "Own", "Hello", "2001", null]);
        assert_eq!(Value::from_iter(fields.map(|field| found[field].clone())), want, "{name}");
        assert_eq!(chapters(&sandbox, &name), json!([["One\\", 0], ["Two=2;", 500]]), "{name}");
        assert_alike(&sandbox.render(&name), &sound);
        assert!(sandbox.sh(&format!("ffprobe {name} 2>&1")).contains("calm"), "{name}");
        sandbox.sh(&format!("ffmpeg -v error -y -i {name} -map 0:v -c copy got.png; cmp art.png got.png"));
    }
    assert_eq!(sandbox.sh("flac -st b.flac; ogginfo b.ogg >/dev/null; find . -name '*.partial'"), "");
}

#[test]
fn several_sources_give_a_chapter_each_and_keep_the_tags_that_they_share() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(SECOND, 1));
    sandbox
        .sh("flac -s a.wav -T ALBUM=Tides -T TITLE=One -o 1.flac; flac -s a.wav -T ALBUM=Tides -o Two.flac");
    for format in TAGGED_FORMATS {
        let name = format!("book.{format}");
        sandbox.sh(&format!("segue 1.flac Two.flac 1.flac --crossfade 200ms -o {name}"));
        assert_eq!(chapters(&sandbox, &name), json!([["One", 0], ["Two", 800], ["One", 1600]]), "{name}");
        let found = info(&sandbox, &name);
        assert_eq!(json!([found["album"], found["title"]]), json!(["Tides", null]), "{name}");
    }
}

#[test]
fn more_chapters_than_a_byte_can_count_are_all_kept() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(441, 1));
    sandbox.write("list.m3u", "a.wav\n".repeat(300));
    sandbox.sh("segue list.m3u -o b.mp3 -o b.m4b");
    for name in ["b.mp3", "b.m4b"] {
        assert_eq!(
            chapters(&sandbox, name),
            Value::from_iter((0..300).map(|place| json!(["a", place * 10])))
        );
    }
}

#[test]
fn mono_is_the_mean_of_the_two_sides_in_every_format() {
    let (sandbox, sound) = (Sandbox::new(), noise(30_001, 1));
    sandbox.wav_at("a.wav", &sound, 48_000);
    let mean = Vec::from_iter(sound.iter().map(|[left, right]| [(left + right) / 2.0; 2]));
    sandbox.sh("segue a.wav --mono --sample-format s24 --bitrate 160k $(printf -- '-o m.%s ' wav flac opus oga mp3 m4a)");
    for name in ["m.wav", "m.flac", "m.opus", "m.oga", "m.mp3", "m.m4a"] {
        assert_eq!(info(&sandbox, name)["channels"], 1, "{name}");
        let compare = if matches!(name, "m.wav" | "m.flac") { assert_same } else { assert_alike };
        compare(&sandbox.render(name), &mean);
    }
}

#[test]
fn sixteen_bits_are_dithered_repeatably_unless_the_samples_fit() {
    let (sandbox, sound) = (Sandbox::new(), noise(SECOND, 1));
    sandbox.wav("a.wav", &sound);
    sandbox.sh("segue a.wav --sample-format s16 -o b.wav");
    assert_same(&sandbox.render("b.wav"), &sound);

    sandbox.wav("level.wav", &steady(0.5, SECOND));
    let faint = "level.wav --gain -48dB --volume -48dB";
    let exact = sandbox.render(faint)[SECOND / 2][0];
    sandbox.sh(&format!(
        "segue {faint} --sample-format s16 -o c.wav; segue {faint} --sample-format s16 -o c.flac"
    ));
    let dithered = sandbox.render("c.wav");
    assert_same(&sandbox.render("c.flac"), &dithered);
    let mean = dithered.iter().map(|frame| frame[0]).sum::<f32>() / SECOND as f32;
    assert!(exact < 0.3 / 32_768.0 && (mean / exact - 1.0).abs() < 0.05, "{mean} for {exact}");
    assert!(peak(&dithered) <= 1.0 / 32_768.0);
}

#[test]
fn a_name_or_an_option_that_the_file_would_belie_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(300, 1));
    for name in ["b.aac", "b.MKA", "b.aiff", "b.wma"] {
        sandbox.fails(&format!("segue a.wav -o {name}"), 2, &[name, ".flac"]);
    }
    sandbox.fails("segue a.wav -o b.wav --tag title=x", 2, &["--tag"]);
    sandbox.fails("segue a.wav -o b.flac --tag title", 2, &["NAME=VALUE"]);
    sandbox.fails("segue a.wav -o b.flac --tag track=first", 2, &["number"]);
    assert_eq!(sandbox.sh("find . -name 'b.*'"), "");
}

#[test]
fn ctrl_c_spares_an_earlier_wav_and_keeps_the_part_of_a_new_one() {
    let (sandbox, sound) = (Sandbox::new(), noise(SECOND, 1));
    sandbox.wav("a.wav", &sound);
    sandbox.write("old.wav", "old");
    let mut render = sandbox.start("segue a.wav --repeat all --duration 10h -o old.wav -o new.wav");
    until("it writes", || sandbox.path("new.wav").metadata().is_ok_and(|file| file.len() > 500_000));
    render.signal(Signal::INT);
    assert_eq!(render.exit_code(), Some(130));
    assert_eq!(sandbox.sh("find . -name '*.partial'; cat old.wav"), "old");
    assert_same(&sandbox.render("new.wav --end 1s"), &sound);
}

#[test]
fn a_reader_that_has_had_enough_does_not_cost_the_other_files() {
    let (sandbox, sound) = (Sandbox::new(), noise(3 * SECOND, 1));
    sandbox.wav("a.wav", &sound);
    sandbox.sh("segue a.wav -o - -o b.flac | head -c 9");
    assert_same(&sandbox.render("b.flac"), &sound);
}

#[test]
fn an_ffmpeg_that_hangs_is_given_up() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(SECOND, 1));
    sandbox.write(
        "bin/ffmpeg",
        "#!/bin/sh\ncase \"$*\" in */dev/null) exec cat >/dev/null;; esac\nexec sleep 99",
    );
    sandbox.fails("chmod +x bin/ffmpeg; PATH=bin:$PATH segue a.wav -o b.mp3", 1, &["b.mp3", "done nothing"]);
    assert!(!sandbox.path("b.mp3").exists());
}
