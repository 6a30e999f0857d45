//! Files that are written in real time, and cannot be made again.

use rustix::process::Signal;

use crate::support::*;

const SECOND: usize = RATE as usize;

fn names(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    sandbox.sh(&format!("find {folder} -type f | LC_ALL=C sort")).lines().map(String::from).collect()
}

/// What a file holds, which need not have been completed.
fn salvaged(sandbox: &Sandbox, name: &str) -> Sound {
    sandbox.sh(&format!("segue {name} --rate {RATE} -o out.wav"));
    sandbox.output()
}

#[test]
fn every_format_plays_up_to_a_kill() {
    let (sandbox, sound) = (Sandbox::new(), noise(20 * SECOND, 1));
    sandbox.wav("a.wav", &sound);
    let formats = ["wav", "flac", "opus", "ogg", "mp3", "m4a"];
    let outputs = formats.map(|format| format!("-o air.{format}")).join(" ");
    let mut air =
        sandbox.start(&format!("segue a.wav --live --name air --bitrate 256k --tag title=Air {outputs}"));
    until("it answers", || sandbox.try_sh("segue wait 3s --name air").exit == Some(0));
    // The copies are what a power cut would leave, as ffmpeg completes its file when only segue is killed.
    sandbox.sh("mkdir cut; cp air.* cut");
    air.signal(Signal::KILL);
    air.exit_code();
    for name in ["air.wav", "air.flac"] {
        let kept = salvaged(&sandbox, name);
        assert!(kept.len() > 2 * SECOND, "{name}: {}", kept.len());
        assert_same(&kept, &sound[..kept.len()]);
    }
    for format in &formats[1..] {
        let name = format!("cut/air.{format}");
        let kept = salvaged(&sandbox, &name);
        assert!(kept.len() > SECOND + 576, "{name}: {}", kept.len());
        // An MP3 states its encoder's delay only once it is complete.
        let delay = if *format == "mp3" { 576 } else { 0 };
        assert_alike(&kept[delay..][..SECOND], &sound[..SECOND]);
        assert_eq!(sandbox.json(&format!("segue info --json {name}"))[0]["title"], "Air", "{name}");
    }
}

#[test]
fn earlier_files_are_renamed_and_none_is_replaced() {
    let sandbox = Sandbox::new();
    let sounds = [1, 2, 3].map(|seed| noise(3000, seed));
    sandbox.sh("mkdir tapes; ln -s tapes/air.flac link.flac; echo notes >tapes/air.2.flac");
    for (sound, name) in sounds.iter().zip(["link.flac", "tapes/air.flac", "link.flac"]) {
        sandbox.wav("a.wav", sound);
        sandbox.sh(&format!("segue a.wav --live -o {name}"));
    }
    for (sound, name) in sounds.iter().zip(["tapes/air.1.flac", "tapes/air.3.flac", "link.flac"]) {
        assert_same(&sandbox.render(name), sound);
    }
    assert_eq!(sandbox.text("tapes/air.2.flac"), "notes\n");
    assert_eq!(names(&sandbox, "tapes").len(), 4);
}

#[test]
fn an_output_that_is_enabled_again_starts_a_new_file_and_the_last_one_can_be_played() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(30 * SECOND, 1));
    let _player = sandbox.serve(&format!("--rate {RATE} -o air.wav"));
    sandbox.sh("segue add a.wav; segue wait 500ms; segue outputs disable 2; segue outputs enable 2");
    until("the first file is set aside", || sandbox.path("air.1.wav").exists());
    sandbox.sh("segue fx air.1.wav");
    until("the second file has sound", || {
        sandbox.path("air.wav").metadata().is_ok_and(|file| file.len() > 999)
    });
    sandbox.fails("segue fx air.wav", 1, &["-o is writing"]);
    assert!(peak(&salvaged(&sandbox, "air.1.wav")) > 0.1);
}

#[test]
fn a_name_with_the_time_starts_new_files_and_folders_with_no_frame_lost() {
    let (sandbox, sound) = (Sandbox::new(), noise(3 * SECOND, 1));
    sandbox.wav("a.wav", &sound);
    sandbox.sh("segue a.wav --live -o 'tapes/%Y%m%d-%H%M%S/100%%.flac'");
    let names = names(&sandbox, "tapes");
    assert!(names.len() >= 3 && names.iter().all(|name| name.ends_with("/100%.flac")), "{names:?}");
    assert_same(&sandbox.render(&names.join(" ")), &sound);
}

#[test]
fn a_full_disk_leaves_whole_frames_and_a_name_with_the_time_tries_again() {
    let (sandbox, sound) = (Sandbox::new(), noise(4 * SECOND, 1));
    sandbox.wav("a.wav", &sound);
    let full = "trap '' XFSZ; ulimit -f 99; segue a.wav --live -q";
    for name in ["air.wav", "air.flac"] {
        sandbox.fails(&format!("{full} -o {name}"), 1, &[name, "too large"]);
        let kept = sandbox.render(name);
        assert!(kept.len() > 8000, "{name}: {}", kept.len());
        assert_same(&kept, &sound[..kept.len()]);
    }
    sandbox.try_sh(&format!("{full} -o tapes/%Y.wav"));
    let names = names(&sandbox, "tapes");
    assert!(names.len() >= 2, "{names:?}");
    for name in names {
        assert!(locate(&sandbox.render(&name), &sound).is_some(), "{name}");
    }
}

#[test]
fn what_cannot_be_recorded_is_refused_before_any_file_is_touched() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(3000, 1));
    sandbox.sh("mkdir tapes folder.wav; echo old >tapes/air.wav; cp a.wav $(date +%Y).wav");
    for (output, exit, cause) in [
        ("nowhere/air.wav", 1, "No such file"),
        ("a.wav/%H.wav", 1, "a.wav/%H.wav"),
        ("folder.wav", 1, "directory"),
        ("air.mp3 --bitrate 400k", 1, "320k"),
        ("air.aac", 2, "no .aac"),
    ] {
        sandbox.fails(&format!("segue a.wav --live -o tapes/air.wav -o {output}"), exit, &[cause]);
    }
    sandbox.fails("segue $(date +%Y).wav --live -o %Y.wav", 2, &["overwrite"]);
    assert_eq!(sandbox.sh("ls tapes; cat tapes/*"), "air.wav\nold\n");
}
