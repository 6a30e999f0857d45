//! Podcasts: RSS, Atom and OPML.

use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::web::{respond, send_file, serve};
use crate::support::*;

const PICTURE: &[u8] = include_bytes!("../../samples/album/cover.png");

/// A web server for a sandbox's files, which notes each path that it is asked for.
struct Site {
    sandbox: Sandbox,
    url: String,
    asked: Arc<Mutex<Vec<String>>>,
}

impl Site {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let (folder, asked) = (sandbox.path(""), Arc::<Mutex<Vec<String>>>::default());
        let noted = asked.clone();
        let port = serve(move |request, wire| {
            let path = &request.split([' ', '?']).nth(1).unwrap()[1..];
            noted.lock().unwrap().push(path.into());
            match (path, std::fs::read(folder.join(path))) {
                ("hung.xml", _) => std::thread::sleep(Duration::from_secs(60)),
                ("moved.xml", _) => respond(wire, "302 Found", "Location: /new/feed.xml\r\n", b""),
                ("local.xml", _) => respond(wire, "302 Found", "Location: file:///feed.xml\r\n", b""),
                ("huge.xml", _) => {
                    let start = format!("<rss>{}", " ".repeat(1 << 16));
                    respond(wire, "200 OK", "Content-Length: 67108865\r\n", start.as_bytes());
                }
                ("page", Ok(file)) => {
                    respond(wire, "200 OK", "Content-Type: text/html; charset=windows-1251\r\n", &file);
                }
                (_, Ok(file)) => send_file(request, wire, &file),
                (_, Err(_)) => respond(wire, "404 Not Found", "", b""),
            }
        });
        Self { sandbox, url: format!("http://127.0.0.1:{port}"), asked }
    }

    /// Writes a feed, and gives its URL.
    fn feed(&self, name: &str, channel: &str) -> String {
        self.sandbox.write(name, format!("<rss><channel><title>Show</title>\n{channel}</channel></rss>"));
        format!("{}/{name}", self.url)
    }

    fn count(&self, path: &str) -> usize {
        self.asked.lock().unwrap().iter().filter(|asked| *asked == path).count()
    }

    /// One field of each track that `info` lists.
    #[track_caller]
    fn listed(&self, arguments: &str, field: &str) -> Value {
        column(&self.sandbox.json(&format!("segue info --json {arguments}")), field)
    }
}

fn column(rows: &Value, field: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

/// Its sound is `NAME.wav`, and it is from that day of a month.
fn item(name: &str, day: u32, more: &str) -> String {
    format!(
        "<item><title>{name}</title><pubDate>{day} Mar 2026 06:00 GMT</pubDate>\
         <enclosure url='{name}.wav'/>{more}</item>\n"
    )
}

fn three_items() -> String {
    [item("b", 2, ""), item("c", 3, ""), item("a", 1, "")].concat()
}

#[test]
fn a_feed_plays_in_its_own_order_up_to_the_limit_by_each_road() {
    let site = Site::new();
    let sandbox = &site.sandbox;
    let [a, b, c] = [1, 2, 3].map(|seed| noise(3000, seed));
    for (name, sound) in [("a.wav", &a), ("b.wav", &b), ("c.wav", &c)] {
        sandbox.wav(name, sound);
    }
    let feed = site.feed("feed.xml", &three_items());
    let serial = site.feed("serial.xml", &format!("<itunes:type>Serial</itunes:type>{}", three_items()));
    assert_eq!(site.listed(&format!("{feed} {serial} --limit 2"), "title"), json!(["c", "b", "a", "b"]));
    assert_eq!(site.count("b.wav"), 0);
    assert!(!sandbox.sh(&format!("segue info {feed}")).contains("format"));

    let newest = [&c[..], &b].concat();
    assert_same(&sandbox.render(&serial), &[&a[..], &b, &c].concat());
    assert_same(&sandbox.render(&format!("{feed} --limit 2")), &newest);
    assert_same(&sandbox.script(&format!("play {feed} --limit 2")), &newest);

    // The feed is far enough back in the queue to stay a feed.
    sandbox.wav("long.wav", &noise(5 * RATE as usize, 4));
    sandbox.sh(&format!("segue add long.wav --loop forever; segue add {feed} --limit 2; segue quit"));
    sandbox.sh("segue serve >/dev/null 2>&1 & until segue status; do sleep 0.05; done; segue save saved.m3u; segue quit");
    let saved = sandbox.text("saved.m3u");
    assert!(saved.ends_with(&format!("#EXTSEGUE:version=2 limit=2\n{feed}\n")), "{saved}");
    sandbox.write("saved.m3u", &saved[saved.rfind("#EXTSEGUE").unwrap()..]);
    assert_same(&sandbox.render("saved.m3u"), &newest);
    sandbox.fails("segue a.wav --limit 1 -o out.wav", 2, &["--limit needs --search or a feed"]);
}

#[test]
fn a_sloppy_feed_gives_what_its_host_meant() {
    let site = Site::new();
    let prologue = format!(
        "\u{feff}\n\n<?xml version='1.0'?><?xml-stylesheet href='a.xsl'?><!--{}-->",
        " ".repeat(5000)
    );
    let feed = r#"<RSS xmlns:it="http://www.itunes.com/DTDs/Podcast-1.0.dtd"><channel>
        <image><title>Logo</title><url>show.png</url></image><title>Q&A&nbsp;caf&eacute;</title>
        <item><title>News only</title><enclosure url="notes.pdf" type="application/pdf"/></item>
        <item><title><![CDATA[<1> &amp; 2]]></title><pubDate>Tues, 3 March 2026 1:00 PM EST</pubDate>
            <description>One<br>two <p>it's</description><it:duration>62:03</it:duration>
            <enclosure url="1.mp4" type="video/mp4"/><enclosure url=" 1.mp3?a=1&copy=2&amp;b " type="audio/mpeg"></item>
        <item><title>I <3 it</title><pubDate>2026-03-03T18:30:00+01:00</pubDate><itunes:image href="/own.png"/>
            <media:group><media:content url="2.jpg"/><media:content url="//host/2" duration="90"/></media:group></item>
        <item><title>Old&#27;</title><dc:date>Feb 28, 26</dc:date><itunes:duration>1:02:03</itunes:duration>
            <enclosure url="3.ogg"/></item>
        </channel></RSS>"#;
    site.sandbox.write("new/feed.xml", prologue + feed);
    let url = &site.url;
    let tracks = site.sandbox.json(&format!("segue info --json {url}/moved.xml"));
    for (field, expected) in [
        ("title", json!(["<1> & 2", "I <3 it", "Old&#27;"])),
        ("album", json!(["Q&A café", "Q&A café", "Q&A café"])),
        ("date", json!(["2026-03-03", "2026-03-03", "2026-02-28"])),
        ("duration", json!([3723.0, 90.0, 3723.0])),
        (
            "path",
            json!([format!("{url}/new/1.mp3?a=1&copy=2&b"), "http://host/2", format!("{url}/new/3.ogg")]),
        ),
        ("cover", json!(["new/show.png", "own.png", "new/show.png"].map(|name| format!("{url}/{name}")))),
    ] {
        assert_eq!(column(&tracks, field), expected, "{field}");
    }
}

#[test]
fn atom_and_other_encodings_are_feeds_too_even_when_served_as_html() {
    let site = Site::new();
    let atom = |title: &[u8]| {
        let start =
            b"<a:feed xmlns:a='http://www.w3.org/2005/Atom' xml:base='http://host/x/'><a:entry><a:title>";
        [
            start,
            title,
            b"</a:title><a:link href='page'/><a:link rel='enclosure' href='1.mp3'/></a:entry></a:feed>",
        ]
        .concat()
    };
    site.sandbox.write("page", atom(b"\xff"));
    site.sandbox
        .write("declared", [&b"<?xml version='1.0' encoding='KOI8-R'?>"[..], &atom(b"\xd1")].concat());
    let sources = format!("{}/page declared", site.url);
    assert_eq!(site.listed(&sources, "title"), json!(["я", "я"]));
    assert_eq!(site.listed("declared", "path"), json!(["http://host/x/1.mp3"]));
    let said = site.sandbox.try_sh("segue info page");
    assert!(said.err.contains("--encoding") && said.out.contains("1.mp3"), "{}{}", said.out, said.err);
}

#[test]
fn an_episode_is_known_by_the_first_name_that_is_its_own() {
    let site = Site::new();
    let items = [
        item("a", 9, "<guid>one</guid><link>http://host/a</link>"),
        item("a", 9, "<guid>one</guid>"),
        item("b", 8, "<guid>same</guid><link>http://host/b</link>"),
        item("c", 7, "<guid>same</guid><link>http://host/all</link>"),
        item("d", 6, "<link>http://host/all</link>").replace(".wav", ".wav?token=1"),
    ];
    let feed = site.feed("feed.xml", &items.concat());
    site.sandbox.wav("a.wav", &noise(5 * RATE as usize, 1));
    site.sandbox.sh(&format!("segue add {feed} --loop forever"));
    until("the feed is read", || site.sandbox.queue().len() == 4);
    let saved = site.sandbox.sh("segue save saved.m3u; grep -o 'guid=[^ ]*' saved.m3u");
    assert_eq!(saved, "guid=one\nguid=http://host/b\nguid=c.wav\nguid=d.wav\n");
}

#[test]
fn an_episode_keeps_its_label_through_a_restart_and_a_save() {
    let site = Site::new();
    let sandbox = &site.sandbox;
    sandbox.wav("a.wav", &noise(30 * RATE as usize, 1));
    let more = "<guid>a #1%</guid><itunes:duration>30.5</itunes:duration><itunes:image href='c.png'/><psc:chapters>\
                <psc:chapter start='0' title='In, out'/><psc:chapter start='00:00:20.5' title='100%'/></psc:chapters>";
    let feed = site.feed("feed.xml", &item("a", 1, more));
    let opened = || until("the episode plays", || sandbox.status()["track"]["codec"].is_string());
    sandbox.sh(&format!("segue add '{feed}?token=secret' --loop forever"));
    opened();
    let shown = sandbox.sh("segue save first.m3u; segue status --json; segue queue; segue quit");
    assert!(!shown.contains("secret"), "{shown}");
    assert_eq!(sandbox.path("first.m3u").metadata().unwrap().permissions().mode() & 0o077, 0);

    let _player = sandbox.serve("");
    let fields = |file: &str| sandbox.sh(&format!("segue save {file}; grep EXTSEGUE {file}"));
    let first = sandbox.sh("grep EXTSEGUE first.m3u");
    assert_eq!(fields("restarted.m3u"), first);
    sandbox.sh("segue add --replace first.m3u");
    opened();
    assert_eq!(fields("again.m3u"), first);
    let chapters = sandbox.json("segue chapters --json");
    assert_eq!(column(&chapters, "title"), json!(["In, out", "100%"]));
    assert_eq!(column(&chapters, "start"), json!([0.0, 20.5]));
    assert_eq!(site.listed("first.m3u", "duration"), json!([30.5]));
    assert_eq!(site.listed("first.m3u", "cover"), json!([format!("{}/c.png", site.url)]));
    assert_eq!(site.count("feed.xml"), 1);
}

#[test]
fn chapters_and_covers_are_fetched_when_they_are_needed() {
    let site = Site::new();
    let sandbox = &site.sandbox;
    sandbox.wav("a.wav", &noise(RATE as usize, 1));
    sandbox
        .sh("ffmpeg -v error -i a.wav -metadata CHAPTER001=00:00:00 -metadata CHAPTER001NAME=Own own.flac");
    sandbox.write("c.png", PICTURE);
    let chapters =
        json!([{ "startTime": 0, "title": "One" }, { "startTime": 0.2, "toc": false }, { "startTime": 0.5 }]);
    sandbox.write("c.json", json!({ "version": "1.2.0", "chapters": chapters }).to_string());
    let episode = item("a", 1, "<podcast:chapters url='c.json'/><itunes:image href='c.png'/>");
    let feed = site.feed("feed.xml", &episode);
    let with_own = site.feed("own.xml", &episode.replace("a.wav", "own.flac"));
    sandbox.sh(&format!("segue info {feed}; segue {with_own} -o own.wav"));
    assert_eq!(site.count("c.json"), 0);

    sandbox.sh(&format!("segue {feed} -o out.flac; metaflac --export-picture-to=got.png out.flac"));
    assert_eq!(sandbox.read("got.png"), PICTURE);
    assert_eq!(column(&sandbox.json("segue chapters out.flac --json"), "start"), json!([0.0, 0.5]));

    let hung = site.feed("late.xml", &item("a", 1, "<podcast:chapters url='hung.xml'/>"));
    sandbox.fails(&format!("segue {hung} -o out.wav"), 0, &["without its chapters", "hung.xml"]);
    assert_same(&sandbox.output(), &noise(RATE as usize, 1));

    let _player = sandbox.serve("");
    sandbox.sh(&format!("segue add {feed} --loop forever"));
    until("the feed is read", || sandbox.queue() == ["a.wav"]);
    let mut mpd = crate::mpd::connect(sandbox);
    assert_eq!(
        mpd.values(&format!("readpicture {}/a.wav {}", site.url, PICTURE.len()), "type"),
        ["image/png"]
    );
}

#[test]
fn subscriptions_play_past_a_feed_that_hangs_or_fails() {
    let site = Site::new();
    let (sandbox, url) = (&site.sandbox, &site.url);
    let mut feeds = vec![format!("{url}/hung.xml"), format!("{url}/gone.xml?token=secret")];
    feeds.extend((0..28).map(|show| {
        site.feed(&format!("{show}.xml"), &(item(&format!("{show}"), 2, "") + &item("old", 1, "")))
    }));
    let outlines = String::from_iter(feeds.iter().map(|feed| format!("<outline XMLURL=\"{feed}\"/>\n")));
    let opml = format!("<opml><body><outline text='A & B'>{outlines}</outline>{outlines}</body></opml>");
    sandbox.write("shows.opml", &opml);
    sandbox.write("shows.m3u", feeds.join("\n"));
    sandbox.wav("0.wav", &noise(5 * RATE as usize, 1));
    let mut expected = Vec::from_iter((0..28).map(|show| format!("{show}.wav")));
    expected.push("hung.xml".into());
    for list in ["shows.opml", "shows.m3u"] {
        let line = format!("segue add --replace {list} --limit 1 --loop forever");
        let complaint = sandbox.fails(&line, 1, &[&format!("{list}:2: "), "gone.xml", "404"]);
        assert!(!complaint.contains("secret"), "{complaint}");
        assert_eq!(sandbox.queue(), expected);
    }
    sandbox.write("s.segue", "wait 1h\nadd shows.opml --limit 1\n");
    sandbox.fails("segue run s.segue --dry-run --duration 1s", 0, &["warning", "gone.xml"]);
    sandbox.fails("segue save shows.opml", 1, &["will not overwrite"]);
    assert_eq!(sandbox.text("shows.opml"), opml);
}

#[test]
fn what_is_new_is_found_in_opml_in_a_stored_playlist_and_in_one_feed() {
    let site = Site::new();
    let sandbox = &site.sandbox;
    for name in ["a.wav", "b.wav", "c.wav"] {
        sandbox.wav(name, &steady(0.1, 4000));
    }
    let one = site.feed("one.xml", &item("a", 1, ""));
    let two = site.feed("two.xml", &item("b", 1, ""));
    let stored = ".local/share/segue/playlists/Shows.m3u";
    sandbox.write(stored, format!("{one}\n{two}\n"));
    sandbox.write("lone.m3u", &one);
    let outlines = format!("<outline xmlUrl='{one}'/><outline xmlUrl='{two}'/>");
    sandbox.write("shows.opml", format!("<opml><body>{outlines}</body></opml>"));
    let hear = |source: &str| {
        sandbox.sh(&format!("segue add --replace {source} --resume; segue wait queue"));
        sandbox.queue()
    };
    assert_eq!(hear("shows.opml"), ["a.wav", "b.wav"]);
    sandbox.sh("segue quit");
    sandbox.fails(&format!("segue add {stored} --resume"), 0, &["nothing is new in 2 feeds"]);
    site.feed("two.xml", &(item("b", 1, "") + &item("c", 2, "")));
    assert_eq!(hear(stored), ["c.wav"]);
    sandbox.fails("segue add shows.opml --resume", 0, &["nothing is new in 2 feeds"]);
    for source in [one.as_str(), "lone.m3u"] {
        sandbox.fails(&format!("segue add --replace {source} --resume"), 0, &["one.xml", "nothing is new"]);
    }
    sandbox.fails(&format!("segue add {}/gone.xml --resume", site.url), 1, &["gone.xml", "404"]);
    assert_eq!(sandbox.queue(), ["c.wav"]);
}

#[test]
fn asking_again_for_what_is_new_queues_no_episode_twice() {
    let site = Site::new();
    let sandbox = &site.sandbox;
    for name in ["a.wav", "b.wav", "c.wav"] {
        sandbox.wav(name, &steady(0.1, 30 * RATE as usize));
    }
    let add = format!("segue add {} --resume", site.feed("one.xml", &(item("a", 1, "") + &item("b", 2, ""))));
    sandbox.sh(&format!("{add}; segue pause"));
    sandbox.fails(&add, 0, &["in the queue already"]);
    site.feed("one.xml", &three_items());
    sandbox.sh(&add);
    assert_eq!(sandbox.queue(), ["b.wav", "a.wav", "c.wav"]);
}

#[test]
fn neither_save_nor_an_mpd_client_turns_subscriptions_into_episodes() {
    let site = Site::new();
    let sandbox = &site.sandbox;
    sandbox.wav("a.wav", &steady(0.1, 30 * RATE as usize));
    let [named, bare] = ["one.xml", "two"].map(|name| site.feed(name, &item("a", 1, "")));
    let _player = sandbox.serve("");
    sandbox.sh(&format!("segue add {bare}"));
    until("the feed is read", || sandbox.queue() == ["a.wav"]);
    for feed in [&named, &bare] {
        sandbox.write("shows.m3u", feed);
        sandbox.fails("segue save shows.m3u", 1, &["shows.m3u", feed, "will not overwrite"]);
        assert_eq!(&sandbox.text("shows.m3u"), feed);
    }
    sandbox.sh("segue save episodes.m3u && segue save episodes.m3u");

    let stored = ".local/share/segue/playlists/Shows.m3u";
    sandbox.write(stored, format!("{named}\n"));
    let mut client = crate::mpd::connect(sandbox);
    client.run(&format!("playlistadd Shows {bare}; playlistmove Shows 1 0"));
    client.refused("save Shows", 56);
    assert_eq!(sandbox.text(stored), format!("#EXTM3U\n{bare}\n{named}\n"));
}

#[test]
fn a_feed_may_not_name_a_local_file() {
    let site = Site::new();
    let sandbox = &site.sandbox;
    sandbox.wav("a.wav", &noise(300, 1));
    let path = sandbox.path("a.wav").display().to_string();
    let local = format!("<itunes:image href='file://{path}'/><podcast:chapters url='file://{path}'/>");
    let items = [item("a", 2, &local), item("b", 1, "").replace("b.wav", &format!("file://{path}"))];
    let feed = site.feed("feed.xml", &items.concat());
    let said = sandbox.try_sh(&format!("segue info --json {feed}"));
    assert!(
        said.err.contains("feed.xml:3: ") && said.err.contains("may not name a local file"),
        "{}",
        said.err
    );
    assert_eq!(column(&serde_json::from_str(&said.out).unwrap(), "cover"), json!([null]));

    sandbox.write("a.opml", format!("<opml><outline xmlUrl='{path}'/><outline xmlUrl='a.wav'/></opml>"));
    sandbox.write("a.m3u", format!("#EXTSEGUE:version=2 feed={feed} cover=file://{path}\n"));
    for source in ["feed.xml", "a.opml", "a.m3u"] {
        sandbox.fails(&format!("segue {source} -o out.wav"), 1, &["may not name a local file"]);
        assert!(!sandbox.path("out.wav").exists(), "{source}");
    }
    sandbox.fails(&format!("segue info {}/local.xml", site.url), 1, &["not an HTTP URL"]);
}

#[test]
fn a_feed_that_is_too_large_empty_or_cut_short_is_named() {
    let site = Site::new();
    let sandbox = &site.sandbox;
    sandbox.fails(&format!("segue info {}/huge.xml", site.url), 1, &["huge.xml", "limit of 64 MiB"]);
    let blog = site.feed("blog.xml", "<item><title>Words</title></item>");
    sandbox.fails(&format!("segue info {blog}"), 1, &["blog.xml", "no episodes"]);
    sandbox.write("cut.xml", format!("<rss><channel>{}<item><enclosure url='b.w", item("a", 1, "")));
    let said = sandbox.try_sh(&format!("segue info {}/cut.xml", site.url));
    assert!(said.err.contains("cut short") && said.out.contains("a.wav"), "{}{}", said.out, said.err);
}
