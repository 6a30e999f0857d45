//! Who sees which part of a URL: people, programs, and the readers of stored files.

use crate::mpd::connect;
use crate::support::web::{respond, send_file, serve};
use crate::support::*;

/// The host and port of a server that has a sound at every path but `/gone`.
fn host() -> String {
    let file = wav(noise(44_100 * 15, 1).as_flattened(), 2, RATE);
    let port = serve(move |request, wire| {
        if request.starts_with("get /gone") {
            respond(wire, "404 Not Found", "", b"");
        } else {
            send_file(request, wire, &file);
        }
    });
    format!("127.0.0.1:{port}")
}

#[test]
fn people_are_shown_no_query_and_no_login() {
    let mut sandbox = Sandbox::new();
    sandbox.set("DBUS_SESSION_BUS_ADDRESS", &format!("unix:path={}", sandbox.path("bus").display()));
    let _bus = sandbox.start_bus();
    let host = host();
    let url = |name: &str| format!("'http://s3cret:s3cret@{host}/{name}?q=a b&token=/s3cret'");
    let [song, gone] = ["my song.wav", "gone for good"].map(url);
    let _player = sandbox.serve("");
    sandbox.sh(&format!("segue add {song} --loop forever; segue fx play {song} --loop forever"));
    until("the desktop knows it", || sandbox.try_sh("playerctl metadata").out.contains("my song.wav"));
    assert_eq!(sandbox.sh("segue status --format {title}"), "my song.wav\n");
    assert_eq!(sandbox.sh("playerctl metadata xesam:url"), format!("http://{host}/my%20song.wav\n"));

    sandbox.write("s.segue", format!("play {song}\n"));
    for line in [
        "segue status".into(),
        "segue queue".into(),
        "segue players".into(),
        "segue fx list".into(),
        "segue run s.segue --dry-run".into(),
        format!("segue info {song}"),
        format!("segue {song} -o out.wav --duration 1 --repeat {song}"),
        format!("segue pause {song}"),
    ] {
        let said = sandbox.try_sh(&format!("{line} 2>&1")).out;
        assert!(said.contains("my song.wav") && !said.contains("s3cret"), "{line}: {said}");
    }
    for command in ["info", "fx play", "-o out.wav"] {
        let said = sandbox.fails(&format!("segue {command} {gone}"), 1, &["/gone for good: ", "404"]);
        assert!(!said.contains("s3cret"), "{said}");
    }
}

#[test]
fn programs_get_a_url_as_it_was_given_less_its_password() {
    let sandbox = Sandbox::new();
    let host = host();
    let given = [
        format!("HTTP://{host}"),
        format!("http://ann:open sesame@{host}/café jazz?to=a:b@c#charset=latin1"),
    ];
    let want = given.clone().map(|url| url.replace(":open sesame", ""));
    let paths = || sandbox.sh("segue queue --format {path}").lines().map(String::from).collect::<Vec<_>>();
    let mut player = sandbox.serve("");
    let mut client = connect(&sandbox);
    for url in &given {
        client.run(&format!("add \"{url}\""));
    }
    assert_eq!(client.values("playlistinfo", "file"), want);
    assert_eq!(paths(), want);

    sandbox.sh("segue save list.m3u8; segue quit");
    player.exit_code();
    let _player = sandbox.serve("");
    assert_eq!(paths(), want);
    sandbox.sh("segue add --replace list.m3u8");
    assert_eq!(paths(), want);
}

#[test]
fn a_playlist_is_private_if_it_has_a_query_or_a_login() {
    let sandbox = Sandbox::new();
    let host = host();
    let _player = sandbox.serve("");
    let mut client = connect(&sandbox);
    let urls = [format!("{host}/a@b"), format!("{host}/a b?key"), format!("key@{host}/a")];
    for (number, (url, mode)) in urls.iter().zip(["644\n", "600\n", "600\n"]).enumerate() {
        let stored = format!(".local/share/segue/playlists/{number}.m3u8");
        sandbox.write(&stored, "#EXTM3U\n");
        sandbox.write("list.m3u8", "#EXTM3U\n");
        sandbox.sh(&format!(
            "chmod 644 list.m3u8 {stored}; segue add --replace 'http://{url}'; segue save list.m3u8"
        ));
        client.run(&format!("playlistadd {number} \"http://{url}\""));
        assert_eq!(sandbox.sh(&format!("stat -c %a list.m3u8 {stored}")), mode.repeat(2), "{url}");
    }
}
