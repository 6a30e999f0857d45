//! An operator's controls, a schedule that changes on the air, and a station's start.

use serde_json::{Value, json};

use crate::support::*;

const SECOND: usize = RATE as usize;
const CUES: &str = "wait go 'Q1 door'\nfx hum.wav --loop forever --id door\n\
                    wait go 'Q2 rain'\nfx hum.wav --loop forever --id rain\n\
                    wait go 'Q10 bell'\nfx hum.wav --loop forever --id bell\n";

fn stage() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("SEGUE_NAME", "main");
    sandbox.wav("hum.wav", &steady(0.125, 1000));
    sandbox.wav("tick.wav", &steady(0.25, 50));
    sandbox
}

fn start(sandbox: &Sandbox, script: &str, options: &str) -> Process {
    sandbox.write("s.segue", script);
    let show = sandbox.start(&format!("segue run s.segue {options} >said 2>complaints"));
    until("it answers", || !sandbox.try_sh("segue status --json").out.is_empty());
    show
}

fn stands_by(sandbox: &Sandbox, label: &str) {
    until(label, || sandbox.status()["waiting_for"] == label);
}

fn sounds(sandbox: &Sandbox, ids: &[&str]) {
    until(&format!("the voices are {ids:?}"), || {
        let list = sandbox.json("segue fx list --json");
        let mut got: Vec<_> =
            list["voices"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap()).collect();
        got.sort();
        got == ids
    });
}

fn cues(sandbox: &Sandbox) -> Value {
    sandbox.connect().ask("cues")["cues"].clone()
}

fn ticks(sound: &[Frame]) -> Vec<usize> {
    (0..sound.len()).filter(|&at| sound[at][0] != 0.0 && (at == 0 || sound[at - 1][0] == 0.0)).collect()
}

#[test]
fn the_standby_moves_both_ways_and_any_cue_can_be_fired() {
    let sandbox = stage();
    sandbox.write("act.segue", CUES);
    let mut show = start(&sandbox, "include act.segue\nwait go\nfx stop door\n", "");
    stands_by(&sandbox, "Q1 door");
    let mut events = sandbox.events();
    sandbox.fails("segue go --back", 1, &["no cue before"]);
    sandbox.sh("segue go --skip; segue go --skip; segue go --skip");
    sandbox.fails("segue go --skip", 1, &["no cue after"]);
    sandbox.sh("segue go --back; segue go --back");
    assert_eq!(
        cues(&sandbox)[1],
        json!({"label": "Q2 rain", "file": "act.segue", "line": 3, "standby": true})
    );
    assert_eq!(cues(&sandbox)[3], json!({"label": null, "file": "s.segue", "line": 2, "standby": false}));
    sounds(&sandbox, &[]);

    sandbox.fails("segue go Q", 2, &["`Q1 door`, `Q2 rain`, `Q10 bell`"]);
    sandbox.fails("segue go Q7", 2, &["`Q7`", "`Q2 rain`"]);
    sandbox.sh("segue go Q10");
    sounds(&sandbox, &["bell"]);
    assert_eq!(events.find(|event| event["event"] == "go").unwrap()["label"], "Q10 bell");

    // The last cue stops an effect that was never started, and then the lines have run out.
    sandbox.sh("segue go");
    sandbox.fails("segue go", 1, &["no cue is waiting"]);
    sandbox.sh("segue go --back");
    stands_by(&sandbox, "");
    sandbox.sh("segue go Q1");
    sounds(&sandbox, &["bell", "door"]);
    stands_by(&sandbox, "Q2 rain");
    sandbox.sh("segue quit");
    assert_eq!(show.exit_code(), Some(0));
}

#[test]
fn a_jump_gives_the_settings_that_the_lines_above_its_cue_give() {
    let sandbox = stage();
    let script = "volume -10\nevery --id owl 1h fx ding\nwait go A\nwait go B\nvolume 0 --fade 1h\n\
                  set repeat all\nmute on\ncancel owl\nwait go C\nwait go D\n";
    let _show = start(&sandbox, script, "");
    let settings = |label: &str| {
        let status = sandbox.json(&format!("segue go {label}; segue status --json"));
        json!([status["volume"], status["repeat"], status["muted"]])
    };
    assert_eq!(settings("C"), json!([0.0, "all", true]));
    sandbox.fails("segue cancel owl", 0, &["nothing with the id `owl`"]);
    assert_eq!(settings("A"), json!([90.0, "off", false]));
    assert_eq!(sandbox.fails("segue cancel owl", 0, &[]), "");
    sandbox.fails("segue cancel bat", 1, &["`bat`"]);
}

#[test]
fn a_panic_stop_silences_all_and_drops_the_lines_up_to_the_next_cue() {
    let sandbox = stage();
    sandbox.write(
        "scene.segue",
        "wait go again\nadd hum.wav --repeat all\nfx hum.wav --loop forever --id a\nwait 1h\nquit",
    );
    let _show = start(&sandbox, "include scene.segue --loop forever", "");
    sandbox.sh("segue go");
    sounds(&sandbox, &["a"]);
    sandbox.fails("segue go", 1, &["no cue is waiting"]);
    let status = sandbox.json("segue stop --all; segue status --json");
    assert_eq!(json!([status["state"], status["waiting_for"]]), json!(["stopped", "again"]));
    sounds(&sandbox, &[]);
    sandbox.sh("segue quit");

    sandbox.sh("segue add hum.wav --repeat all; segue fx hum.wav --loop forever; segue stop --all");
    sounds(&sandbox, &[]);
    assert_eq!(sandbox.status()["state"], "stopped");
    sandbox.fails("segue reload", 1, &["no script"]);
}

#[test]
fn a_panic_stop_drops_lines_from_a_cue_but_not_from_a_line() {
    let sandbox = stage();
    let bed = "fx hum.wav --loop forever\n";
    let tick = steady(0.25, 50);
    let own = sandbox.script(&format!("{bed}wait 500f\nstop --all --fade 0\nwait 100f\nfx tick.wav"));
    assert_same(&own, &mixed(650, &[(0, &steady(0.125, 500)), (600, &tick)]));
    let scheduled =
        format!("at 500f stop --all --fade 0\n{bed}wait 550f\n{bed}wait go\nwait 100f\nfx tick.wav");
    assert_same(&sandbox.script(&scheduled), &own);
}

#[test]
fn a_panic_stop_drops_the_piped_lines_that_have_arrived() {
    let sandbox = stage();
    sandbox.write("s.segue", "fx hum.wav --loop forever --id a\nwait 1h\nquit\nwait go next\nvolume");
    let mut show = sandbox.start("segue run - <s.segue >said");
    until("it answers", || !sandbox.try_sh("segue status --json").out.is_empty());
    sounds(&sandbox, &["a"]);
    sandbox.fails("segue reload", 2, &["pipe"]);
    sandbox.sh("segue stop --all");
    stands_by(&sandbox, "next");
    sandbox.sh("segue go ne");
    assert_eq!((show.exit_code(), sandbox.text("said")), (Some(0), "100%\n".into()));
}

#[test]
fn a_reload_keeps_the_standby_or_the_nearest_cue_before_it() {
    let sandbox = stage();
    let _show = start(&sandbox, CUES, "");
    sandbox.sh("segue go");
    sandbox.write("s.segue", format!("{CUES}wiat\nfx gone.wav"));
    sandbox.fails("segue reload", 2, &["s.segue:7", "s.segue:8"]);
    assert_eq!(cues(&sandbox).as_array().unwrap().len(), 3);

    sandbox.write("s.segue", format!("wait go Q0\n{}", CUES.replace("--id rain", "--id storm")));
    assert_eq!(sandbox.fails("segue reload", 0, &[]), "");
    stands_by(&sandbox, "Q2 rain");
    sandbox.sh("segue go");
    sounds(&sandbox, &["door", "storm"]);
    sandbox.write("s.segue", CUES.replace("Q10 bell", "Q3"));
    sandbox.fails("segue reload", 0, &["`Q10 bell` is gone", "`Q2 rain`"]);
    stands_by(&sandbox, "Q2 rain");
}

#[test]
fn lines_under_way_run_on_from_the_old_text_and_its_includes() {
    let sandbox = stage();
    let script = "fx hum.wav --loop forever --id hold\nwait fx hold\ninclude part.segue\n\
                  every --id gone 1h next\nevery --id kept 1h next\nwait go A\ninclude part.segue\nwait go B";
    sandbox.write("part.segue", "fx hum.wav --loop forever --id old");
    let _show = start(&sandbox, script, "");
    sounds(&sandbox, &["hold"]);
    sandbox.write("part.segue", "fx hum.wav --loop forever --id new");
    sandbox.write("s.segue", script.replace("--id gone", "--id fresh"));
    sandbox.sh("segue reload; segue reload");
    sandbox.fails("segue cancel kept", 0, &["nothing with"]);
    sandbox.sh("segue fx stop hold");
    stands_by(&sandbox, "A");
    sounds(&sandbox, &["old"]);
    sandbox.fails("segue cancel gone", 1, &["`gone`"]);
    assert_eq!(sandbox.fails("segue cancel kept && segue cancel fresh && segue go", 0, &[]), "");
    sounds(&sandbox, &["new", "old"]);
}

#[test]
fn a_reload_changes_the_schedule_and_leaves_an_unchanged_line_in_step() {
    let sandbox = stage();
    sandbox.write("day.segue", "every --id ads 1h next");
    let script = "every 4410f fx tick.wav\nat 0 volume\nclock --catch-up daily 06:00 include day.segue\n\
                  clock --id old daily 13:00 next\nat --id end 1h quit\n";
    let options = format!("--now '2027-01-04 12:00:00' -o out.wav --live --rate {RATE}");
    let mut show = start(&sandbox, script, &options);
    sandbox.sh("segue wait 250ms");
    sandbox.write("day.segue", "every --id spots 2h next");
    let edited = script.replace("--id old", "--id new").replace("at 0 volume", "at 1f volume");
    sandbox.write("s.segue", format!("# Edited\nclock --catch-up daily 11:00 volume\n{edited}"));
    sandbox.sh("segue reload; segue wait 250ms");
    for id in ["old", "ads"] {
        sandbox.fails(&format!("segue cancel {id}"), 0, &["nothing with"]);
    }
    assert_eq!(
        sandbox.fails("segue cancel new && segue cancel spots && segue cancel end && segue quit", 0, &[]),
        ""
    );
    assert_eq!((show.exit_code(), sandbox.text("said")), (Some(0), "100%\n".into()));
    let got = ticks(&sandbox.output());
    assert!(got.len() >= 4);
    assert_eq!(got, Vec::from_iter((1..=got.len()).map(|turn| turn * 4410)));
}

#[test]
fn a_schedule_is_cancelled_or_replaced_by_its_id() {
    let sandbox = stage();
    for (script, want) in [
        ("every --id a 1000f fx tick.wav\nwait 2500f\ncancel a\nwait 3000f", &[1000, 2000][..]),
        (
            "every --id a 1000f fx tick.wav\nwait 1500f\nevery --id=a 200f fx tick.wav\nwait 500f",
            &[1000, 1700, 1900],
        ),
        ("at --id a 7d fx tick.wav\nat --id a 300f fx tick.wav", &[300]),
        ("at --id a 100f every 100f fx tick.wav\nat 350f cancel a\nwait 900f", &[200, 300]),
    ] {
        assert_eq!(ticks(&sandbox.script(script)), want, "{script}");
    }
    sandbox.write("s.segue", "clock --catch-up --id a daily 06:00 fx tick.wav\nwait 100f\ncancel a");
    assert_eq!(sandbox.render(&format!("run s.segue --now '2027-01-04 12:00' --rate {RATE}")).len(), 100);
    sandbox.write("s.segue", "every --id owl 1s next\ncancel olw");
    sandbox.fails("segue run s.segue -o out.wav", 2, &["s.segue:2", "did you mean `owl`"]);
}

#[test]
fn a_label_or_a_key_that_is_given_twice_is_warned_of() {
    let sandbox = stage();
    sandbox.write("s.segue", "key space next\nkey ' ' prev\nkey F1 next\nwait go A\nkey f1 prev\nwait go A");
    let said =
        sandbox.fails("segue run s.segue -o out.wav", 0, &["s.segue:2: the key `space`", "s.segue:6: "]);
    assert_eq!(said.lines().count(), 2, "{said}");
}

#[test]
fn every_marked_line_catches_up_and_only_the_last_programme_is_heard() {
    let sandbox = stage();
    sandbox.wav("early.wav", &steady(0.25, SECOND));
    sandbox.wav("late.wav", &steady(0.5, SECOND));
    let lines = |lines: [&str; 3]| lines.map(|line| format!("clock --catch-up daily {line}\n")).concat();
    let options = format!("--now '2027-01-04 12:00' --duration 1000f --rate {RATE}");
    for (script, level) in [
        (
            ["11:00 volume 50 --fade 1m", "10:00 add --replace late.wav", "06:00 add --replace early.wav"],
            0.0625,
        ),
        (["10:00 add late.wav", "06:00 add early.wav --volume 50", "13:00 volume 0"], 0.0625),
        (["11:00 stop --fade 10s", "10:00 add --replace late.wav", "13:00 add --replace early.wav"], 0.0),
    ] {
        sandbox.write("s.segue", lines(script));
        assert_same(&sandbox.render(&format!("run s.segue {options}")), &steady(level, 1000));
    }

    sandbox.write(
        "s.segue",
        lines(["06:00 add --replace early.wav", "10:00 add --replace gone.wav", "13:00 next"]),
    );
    sandbox.fails(&format!("segue run s.segue {options} -o out.wav --live"), 1, &["gone.wav"]);
    assert_same(&sandbox.output(), &steady(0.25, 1000));
}

#[test]
fn a_file_of_a_weekly_cue_may_come_late_and_one_that_has_gone_is_exit_1() {
    let sandbox = stage();
    sandbox.sh("mkdir empty");
    let sunday =
        "clock sun 10:00 add show.mp3\nclock sun 11:00 fx empty/\nclock sun 12:00 include late.segue\n";
    sandbox.write("s.segue", sunday);
    let run = "segue run s.segue --now '2027-01-05 12:00' --duration 100ms";
    let places = ["warning: s.segue:1", "warning: s.segue:2", "warning: s.segue:3"];
    sandbox.fails(&format!("{run} -o out.wav --live"), 0, &places);
    sandbox.fails(&format!("{run} --dry-run"), 2, &["show.mp3", "empty", "late.segue"]);

    for line in ["fx tick.wav", "add tick.wav"] {
        sandbox.wav("tick.wav", &steady(0.25, 50));
        let mut show = start(&sandbox, &format!("wait go\n{line}"), "");
        sandbox.sh("rm tick.wav; segue go");
        assert_eq!(show.exit_code(), Some(1));
        assert!(sandbox.text("complaints").contains("s.segue:2: "));
    }
}

#[test]
fn a_timed_jingle_does_not_pile_up_behind_a_long_track() {
    let sandbox = stage();
    let song = noise(10_000, 1);
    sandbox.wav("song.wav", &song);
    let got =
        sandbox.script("every --id ad 2000f insert tick.wav\nat 9000f cancel ad\nplay song.wav song.wav");
    assert_same(&got, &[&song[..], &steady(0.25, 50), &song].concat());
}
