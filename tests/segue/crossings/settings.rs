//! Each setting, by each door, over another value that was saved.

use std::collections::BTreeSet;

use serde_json::Value;

use self::Spelling::{Is, Lacking};
use super::{Checked, assert_no_faults, listed_under, quit, run};
use crate::support::mpd::MpdClient;
use crate::support::*;

/// The ways in which a setting is changed.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Door {
    FlagOfAdd,
    FlagOfServe,
    ConfigFile,
    Set,
    Mpd,
    Mpris,
}

/// How a protocol says something, or why it cannot.
#[derive(Clone, Copy)]
enum Spelling {
    Is(&'static str),
    Lacking(&'static str),
}

struct SettingRow {
    name: &'static str,
    /// The value that the player has saved, which the door has to override.
    saved: &'static str,
    /// The new value, as a flag and `set` take it.
    value: &'static str,
    /// The same in the config file.
    toml: &'static str,
    /// Commands, split by semicolons.
    mpd: Spelling,
    /// A property of the player, and its value as `dbus-send` takes it.
    mpris: Spelling,
    /// Fields of `status --json`.
    status: &'static str,
}

const NOT_IN_MPD: Spelling = Lacking("MPD has no such option");
const NOT_IN_MPRIS: Spelling = Lacking("MPRIS has no such property");

#[rustfmt::skip]
const SETTINGS: &[SettingRow] = &[
    SettingRow {
        name: "volume", saved: "70", value: "40", toml: "'40%'",
        mpd: Is("setvol 40"), mpris: Is("Volume variant:double:0.4"),
        status: r#"{"volume": 40.0}"#,
    },
    SettingRow {
        name: "repeat", saved: "off", value: "all", toml: "'all'",
        mpd: Is("repeat 1"), mpris: Is("LoopStatus variant:string:Playlist"),
        status: r#"{"repeat": "all"}"#,
    },
    SettingRow {
        name: "repeat", saved: "all", value: "one", toml: "'one'",
        mpd: Is("repeat 1; single 1"), mpris: Is("LoopStatus variant:string:Track"),
        status: r#"{"repeat": "one"}"#,
    },
    SettingRow {
        name: "repeat", saved: "all", value: "off", toml: "'off'",
        mpd: Is("repeat 0"), mpris: Is("LoopStatus variant:string:None"),
        status: r#"{"repeat": "off"}"#,
    },
    SettingRow {
        name: "single", saved: "off", value: "on", toml: "true",
        mpd: Is("single 1"), mpris: NOT_IN_MPRIS,
        status: r#"{"single": "on", "repeat": "off"}"#,
    },
    SettingRow {
        name: "single", saved: "on", value: "once", toml: "'once'",
        mpd: Is("single oneshot"), mpris: NOT_IN_MPRIS,
        status: r#"{"single": "once", "repeat": "off"}"#,
    },
    SettingRow {
        name: "single", saved: "on", value: "off", toml: "false",
        mpd: Is("single 0"), mpris: NOT_IN_MPRIS,
        status: r#"{"single": null}"#,
    },
    SettingRow {
        name: "shuffle", saved: "off", value: "track", toml: "true",
        mpd: Is("random 1"), mpris: Is("Shuffle variant:boolean:true"),
        status: r#"{"shuffle": true, "shuffle_by": "track"}"#,
    },
    SettingRow {
        name: "shuffle", saved: "on", value: "album", toml: "'album'",
        mpd: Lacking("MPD shuffles only by track"), mpris: Lacking("MPRIS shuffles only by track"),
        status: r#"{"shuffle": true, "shuffle_by": "album"}"#,
    },
    SettingRow {
        name: "shuffle", saved: "on", value: "off", toml: "false",
        mpd: Is("random 0"), mpris: Is("Shuffle variant:boolean:false"),
        status: r#"{"shuffle": false, "shuffle_by": null}"#,
    },
    SettingRow {
        name: "consume", saved: "off", value: "on", toml: "true",
        mpd: Is("consume 1"), mpris: NOT_IN_MPRIS,
        status: r#"{"consume": true}"#,
    },
    SettingRow {
        name: "consume", saved: "on", value: "off", toml: "false",
        mpd: Is("consume 0"), mpris: NOT_IN_MPRIS,
        status: r#"{"consume": false}"#,
    },
    SettingRow {
        name: "crossfade", saved: "5s", value: "2s", toml: "'2s'",
        mpd: Is("crossfade 2"), mpris: NOT_IN_MPRIS,
        status: r#"{"crossfade": 2.0}"#,
    },
    SettingRow {
        name: "crossfade", saved: "5s", value: "0", toml: "0",
        mpd: Is("crossfade 0"), mpris: NOT_IN_MPRIS,
        status: r#"{"crossfade": 0.0}"#,
    },
    SettingRow {
        name: "crossfade", saved: "5s", value: "auto", toml: "'auto'",
        mpd: Lacking("MPD's crossfade is a length"), mpris: NOT_IN_MPRIS,
        status: r#"{"crossfade": 0.0, "crossfade_auto": true}"#,
    },
    SettingRow {
        name: "crossfade", saved: "auto", value: "0", toml: "0",
        mpd: Is("crossfade 0"), mpris: NOT_IN_MPRIS,
        status: r#"{"crossfade": 0.0, "crossfade_auto": false}"#,
    },
    SettingRow {
        name: "speed", saved: "2", value: "1.5", toml: "1.5",
        mpd: NOT_IN_MPD, mpris: Is("Rate variant:double:1.5"),
        status: r#"{"speed": 1.5}"#,
    },
    SettingRow {
        name: "replaygain", saved: "track", value: "album", toml: "'album'",
        mpd: Is("replay_gain_mode album"), mpris: NOT_IN_MPRIS,
        status: r#"{"replaygain": "album"}"#,
    },
    SettingRow {
        name: "preamp", saved: "-2dB", value: "+3dB", toml: "'+3dB'",
        mpd: NOT_IN_MPD, mpris: NOT_IN_MPRIS,
        status: r#"{"preamp": 3.0}"#,
    },
    SettingRow {
        name: "eq", saved: "1kHz:-2dB", value: "100Hz:+3dB:q2", toml: "'100Hz:+3dB:q2'",
        mpd: NOT_IN_MPD, mpris: NOT_IN_MPRIS,
        status: r#"{"eq": [{"type": "peak", "hz": 100.0, "db": 3.0, "q": 2.0}]}"#,
    },
    SettingRow {
        name: "eq", saved: "1kHz:-2dB", value: "off", toml: "'off'",
        mpd: NOT_IN_MPD, mpris: NOT_IN_MPRIS,
        status: r#"{"eq": null}"#,
    },
];

const CONFIG: &str = ".config/segue/config.toml";
const DBUS_SEND: &str = "dbus-send --print-reply --dest=org.mpris.MediaPlayer2.segue /org/mpris/MediaPlayer2";

/// Like [`Sandbox::serve`], but a player that refuses to start fails only its row.
fn serve(sandbox: &Sandbox, flags: &str) -> Checked<Process> {
    let mut player = sandbox.start(&format!("segue serve {flags} 2>serve.log"));
    let mut has_ended = false;
    until("the player answers or ends", || {
        has_ended = player.0.try_wait().unwrap().is_some();
        has_ended || sandbox.try_sh("segue status").exit == Some(0)
    });
    if has_ended {
        Err(format!("`serve {flags}` failed: {}", sandbox.text("serve.log").trim()))
    } else {
        Ok(player)
    }
}

fn stop(sandbox: &Sandbox, mut player: Process) {
    quit(sandbox);
    player.exit_code();
}

fn check_status(sandbox: &Sandbox, row: &SettingRow, when: &str) -> Checked {
    let status = sandbox.status();
    let expected: Value = serde_json::from_str(row.status).unwrap();
    for (field, value) in expected.as_object().unwrap() {
        match status.get(field) {
            Some(got) if got == value => {}
            Some(got) => return Err(format!("{when}, `{field}` is {got}, not {value}")),
            None => return Err(format!("`status` has no `{field}`")),
        }
    }
    Ok(())
}

fn check_setting(sandbox: &Sandbox, door: Door, row: &SettingRow) -> Checked {
    let SettingRow { name, saved, value, toml, .. } = row;
    let spelling = match door {
        Door::Mpd => row.mpd,
        Door::Mpris => row.mpris,
        _ => Is(""),
    };
    let words = match spelling {
        Is(words) => words,
        Lacking(reason) => {
            println!("{name} {value} is left out: {reason}");
            return Ok(());
        }
    };

    sandbox.sh(&format!("rm -rf .local/state {CONFIG}"));
    let player = serve(sandbox, "")?;
    run(sandbox, &format!("segue add silence.wav; segue set {name} {saved}"))?;
    stop(sandbox, player);

    let flag = format!("--{name}={value}");
    if door == Door::ConfigFile {
        sandbox.write(CONFIG, format!("{name} = {toml}"));
    }
    let player = serve(sandbox, if door == Door::FlagOfServe { &flag } else { "" })?;
    match door {
        Door::FlagOfServe | Door::ConfigFile => {}
        Door::FlagOfAdd => {
            run(sandbox, &format!("segue add silence.wav {flag}"))?;
        }
        Door::Set => {
            run(sandbox, &format!("segue set {name} {value}"))?;
        }
        Door::Mpd => {
            let mut client = MpdClient::at(&sandbox.path("segue/main.mpd"));
            for command in words.split("; ") {
                if let Some(refusal) = client.ask(command).pop() {
                    return Err(refusal);
                }
            }
        }
        Door::Mpris => {
            let ping = format!("{DBUS_SEND} org.freedesktop.DBus.Peer.Ping");
            until("the player is on the bus", || sandbox.try_sh(&ping).exit == Some(0));
            let set = "org.freedesktop.DBus.Properties.Set string:org.mpris.MediaPlayer2.Player";
            run(sandbox, &format!("{DBUS_SEND} {set} string:{words}"))?;
        }
    }
    check_status(sandbox, row, "at first")?;
    stop(sandbox, player);

    sandbox.sh(&format!("rm -f {CONFIG}"));
    let _player = serve(sandbox, "")?;
    check_status(sandbox, row, "after a restart")
}

#[track_caller]
fn check_every_setting(door: Door) {
    let mut sandbox = Sandbox::new();
    sandbox.wav_at("silence.wav", &steady(0.0, 200_000), 1000);
    let _bus = if door == Door::Mpris { Some(sandbox.start_bus()) } else { None };
    let mut faults = Vec::new();
    for row in SETTINGS {
        if let Err(fault) = check_setting(&sandbox, door, row) {
            faults.push(format!("{} {}: {fault}", row.name, row.value));
        }
    }
    assert_no_faults(&faults);
}

#[test]
fn every_setting_has_a_row() {
    let help = Sandbox::new().sh("segue set --help");
    let mut settings = BTreeSet::from_iter(listed_under("Commands:", &help));
    settings.remove("help");
    // The device is not saved, and has its tests in `moving.rs`.
    settings.remove("device");
    assert_eq!(SETTINGS.iter().map(|row| row.name.to_owned()).collect::<BTreeSet<_>>(), settings);
}

#[test]
fn every_setting_is_taken_from_a_flag_of_add_and_kept() {
    check_every_setting(Door::FlagOfAdd);
}

#[test]
fn every_setting_is_taken_from_a_flag_of_serve_and_kept() {
    check_every_setting(Door::FlagOfServe);
}

#[test]
fn every_setting_is_taken_from_the_config_file_and_kept() {
    check_every_setting(Door::ConfigFile);
}

#[test]
fn every_setting_is_taken_from_set_and_kept() {
    check_every_setting(Door::Set);
}

#[test]
fn every_setting_is_taken_from_mpd_and_kept() {
    check_every_setting(Door::Mpd);
}

#[test]
fn every_setting_is_taken_from_mpris_and_kept() {
    check_every_setting(Door::Mpris);
}
