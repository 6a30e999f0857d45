//! The state and its drawing, with no terminal and no player.

use std::sync::Arc;

use proptest::prelude::*;
use ratatui_core::buffer::Buffer;
use ratatui_core::layout::{Rect, Size};
use ratatui_core::style::Color;
use ratatui_crossterm::crossterm::event::{
    Event, KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};

use super::app::App;
use super::cover::{Cell, Cover, CoverBox, CoverSubject, Form, Graphics, Painter};
use super::draw;
use super::messages::{ListRow, News, QueueRows, Task};
use crate::base::words;
use crate::command::{State, Status};
use crate::track::Listing;

/// An app, with a stand-in for the player that answers its questions about the queue.
struct Rig {
    app: App,
    queue: Vec<Listing>,
    area: Rect,
    /// The commands and other tasks so far.
    sent: Vec<String>,
}

impl Rig {
    fn with(titles: impl IntoIterator<Item = String>) -> Self {
        let track = |(place, title)| Listing {
            title: Some(title),
            artist: Some("Ar\u{301}tist".into()),
            duration: Some(200.0),
            id: Some(place as u64),
            index: Some(place),
            ..Listing::default()
        };
        let queue: Vec<_> = (1..).zip(titles).map(track).collect();
        let status = Status {
            state: State::Playing,
            track: queue.first().cloned(),
            index: queue.first().map(|_| 1),
            duration: Some(200.0),
            queue_length: queue.len(),
            ..Status::default()
        };
        let mut rig =
            Self { app: App::new("/music".into(), true), queue, area: Rect::new(0, 0, 80, 24), sent: vec![] };
        rig.app.handle(News::Status(Box::new(status)));
        rig.frame();
        rig.sent.clear();
        rig
    }

    fn numbered(count: usize) -> Self {
        Self::with((1..=count).map(|number| format!("Song {number}")))
    }

    fn frame(&mut self) -> Buffer {
        loop {
            self.app.settle();
            let mut buffer = Buffer::empty(self.area);
            let layout = draw::screen(&self.app, &mut buffer, Cell::default());
            self.app.adopt(layout);
            let tasks = self.app.take_tasks();
            if tasks.is_empty() {
                return buffer;
            }
            tasks.into_iter().for_each(|task| self.carry_out(task));
        }
    }

    /// Commands are never answered, as if the player were slow.
    fn carry_out(&mut self, task: Task) {
        match task {
            Task::Rows(window) => {
                assert!(window.rows.len() <= 4 * usize::from(self.area.height).max(1) + 1);
                let found = self.queue.iter().filter(|it| it.title_or_file_name().contains(&window.search));
                let tracks = found.clone().take(window.rows.end).skip(window.rows.start).cloned().collect();
                self.app.handle(News::Rows(QueueRows { total: found.count(), window, tracks, unread: 0 }));
            }
            Task::Send(order) => self.sent.push(words::join(&[order.words, order.sources].concat())),
            Task::AddUpTime => {}
            other => self.sent.push(format!("{other:?}")),
        }
    }

    /// All at once, as when they are typed faster than frames are drawn.
    fn press(&mut self, keys: &str) -> Vec<String> {
        for letter in keys.chars() {
            let code = match letter {
                '\n' => KeyCode::Enter,
                '\x1b' => KeyCode::Esc,
                '↑' => KeyCode::Up,
                '←' => KeyCode::Left,
                other => KeyCode::Char(other),
            };
            self.app.handle(News::Input(Event::Key(code.into())));
        }
        self.frame();
        std::mem::take(&mut self.sent)
    }

    fn click(&mut self, column: u16, row: u16) -> Vec<String> {
        let (kind, modifiers) = (MouseEventKind::Down(MouseButton::Left), KeyModifiers::NONE);
        self.app.handle(News::Input(Event::Mouse(MouseEvent { kind, column, row, modifiers })));
        self.press("")
    }

    fn lines(&mut self) -> Vec<String> {
        let buffer = self.frame();
        buffer.area.rows().map(|row| row.positions().map(|at| buffer[at].symbol()).collect()).collect()
    }

    fn shows(&mut self, text: &str) -> bool {
        self.lines().iter().any(|line| line.contains(text))
    }
}

#[test]
fn a_long_queue_is_fetched_only_around_the_cursor() {
    let mut rig = Rig::numbered(100_000);
    assert!(rig.shows("Song 14") && rig.shows("100000 tracks"));
    assert_eq!(rig.press("Gk\n"), ["jump @99999"]);
    rig.app.handle(News::Answered);
    assert!(rig.shows("Song 99990"));
}

#[test]
fn quick_edits_each_mean_the_row_that_was_seen() {
    let mut rig = Rig::numbered(30);
    assert_eq!(rig.press("jddJJK"), ["remove @2", "remove @3", "move @4 @5", "move @4 @6", "move @4 @6"]);
    let lines = rig.lines();
    assert!(lines[4].contains("2  Song 5") && lines[5].contains("3  Song 4"), "{lines:#?}");

    let mut rig = Rig::numbered(30);
    assert_eq!(rig.press("/5\njdd"), ["remove @15", "remove @25"]);
}

#[test]
fn the_prompt_edits_recalls_and_never_takes_pasted_text_for_keys() {
    let mut rig = Rig::numbered(3);
    assert_eq!(rig.press(":volume 0←4\n:↑\n:next\x1b"), [r#"Type("volume 40")"#; 2]);
    rig.app.handle(News::Input(Event::Paste("ddq\n".into())));
    assert_eq!(rig.press(""), [""; 0]);
    rig.app.handle(News::Playlists(vec![ListRow { name: "Old".into(), ..ListRow::default() }]));
    rig.press("");
    assert_eq!(rig.press("wOld\nnwNew\nwOld\ny"), [r#"Save("New")"#, r#"Save("Old")"#]);
}

#[test]
fn the_mouse_seeks_chooses_and_plays() {
    let mut rig = Rig::numbered(5);
    assert_eq!(rig.click(40, 22), ["seek 50.000%"]);
    assert_eq!([rig.click(50, 5), rig.click(50, 5)], [vec![], vec!["jump @3"]]);
    assert_eq!(rig.click(25, 0), [r#"ListFolder("/music")"#]);
}

#[test]
fn files_are_narrowed_opened_and_queued() {
    let mut rig = Rig::numbered(0);
    assert!(rig.shows("The queue is empty") && rig.shows("choose from your files"));
    let item = |name: &str| ListRow {
        name: name.into(),
        source: format!("/music/{name}").into(),
        is_folder: !name.contains('.'),
        ..ListRow::default()
    };
    rig.press("3");
    rig.app.handle(News::Folder("/music".into(), ["Abba", "Björk", "a.ogg", "b.ogg"].map(item).into()));
    assert_eq!(
        rig.press("/OGG\naA\x1b"),
        ["add --bookmarked /music/a.ogg", "add --bookmarked --next /music/b.ogg"]
    );
    assert_eq!(rig.press("/bjork\nl"), [r#"ListFolder("/music/Björk")"#]);
}

#[test]
fn wide_and_combining_letters_keep_the_columns_and_tags_stay_text() {
    let mut rig = Rig::with(["音楽".repeat(40), "e\u{301}\u{301}x".into(), "\x1b[2J\n".into()]);
    let buffer = rig.frame();
    let artist = |y| (0..80).rfind(|&x| buffer[(x, y)].symbol() == "r\u{301}");
    assert!(artist(3).is_some() && [artist(4), artist(5)] == [artist(3); 2]);
    assert!(rig.shows("\\u{1b}[2J\\n"));
}

#[test]
fn a_player_that_goes_and_its_errors_are_told() {
    let mut rig = Rig::numbered(3);
    rig.app.handle(News::Problem(format!("/{}/a.ogg: it is damaged", "long".repeat(50))));
    rig.app.handle(News::Note("Queued".into()));
    assert!(rig.shows("a.ogg: it is damaged"));
    rig.app.handle(News::Detached);
    assert!(rig.shows("The player has gone") && !rig.shows("Song"));
}

#[test]
fn a_cover_keeps_its_shape_and_colours_in_every_form() {
    let folder = tempfile::tempdir().unwrap();
    let write = |width, height, pixels: &[u8]| {
        let mut encoder =
            png::Encoder::new(std::fs::File::create(folder.path().join("Cover.PNG")).unwrap(), width, height);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header().unwrap();
        let _ = writer.write_image_data(pixels).or_else(|_| writer.write_chunk(png::chunk::IDAT, &[]));
    };
    let track = folder.path().join("a.wav");
    std::fs::write(&track, "").unwrap();
    let paint = |graphics| {
        let frame = CoverBox { size: Size::new(4, 9), cell: Cell { graphics, ..Cell::default() } };
        let painted = Painter::default().paint(&CoverSubject::Track(track.clone()), frame);
        painted.map(|cover| Arc::into_inner(cover.unwrap()).unwrap())
    };
    write(2, 1, &[255, 0, 0, 0, 0, 255]);
    let blocks = |left, right| Cover {
        size: Size::new(4, 1),
        form: Form::Blocks([left, left, right, right].repeat(2)),
    };
    assert_eq!(
        paint(Graphics::Blocks { true_colour: true }),
        Ok(blocks(Color::Rgb(255, 0, 0), Color::Rgb(0, 0, 255)))
    );
    assert_eq!(
        paint(Graphics::Blocks { true_colour: false }),
        Ok(blocks(Color::Indexed(196), Color::Indexed(21)))
    );
    for (graphics, part) in [
        (Graphics::Sixel, "#0;2;100;0;0#1;2;0;0;100#0!20~!20?$#1!20?!20~$"),
        (Graphics::Kitty, "c=4,r=1,q=2,m=0;iVBOR"),
        (Graphics::Iterm, "width=4;height=1;preserveAspectRatio=0:iVBOR"),
    ] {
        assert!(
            matches!(paint(graphics).unwrap().form, Form::Escapes(text) if text.contains(part)),
            "{graphics:?}"
        );
    }
    write(9000, 9000, &[]);
    assert!(
        paint(Graphics::Kitty)
            .unwrap_err()
            .message
            .contains("Cover.PNG: the cover is larger than the limit of 64")
    );
}

proptest! {
    #![proptest_config(crate::base::seeded(300))]

    #[test]
    fn any_keys_draw_at_any_size(
        keys in "[1-6jkhlgGdDJKaAouwvxPey*?/: \n\x1b音]{0,30}",
        (width, height) in prop_oneof![(1..12_u16, 1..14_u16), (1..200_u16, 1..60_u16)],
        tracks in 0..40_usize,
        has_colour: bool,
    ) {
        let mut rig = Rig::numbered(tracks);
        let items = || Vec::from_iter((0..tracks).map(|it| ListRow { name: format!("音{it}"), ..ListRow::default() }));
        for news in [News::Folder("/music".into(), items()), News::Playlists(items()), News::Sounds(items())] {
            rig.app.handle(news);
        }
        (rig.area, rig.app.has_colour) = (Rect::new(0, 0, width, height), has_colour);
        for key in keys.chars() {
            rig.press(&key.to_string());
            rig.click(width / 2, height / 2);
        }
        prop_assert!(has_colour || rig.frame().content.iter().all(|cell| cell.fg == Color::Reset));
        prop_assert!(rig.lines().concat().trim() != "" || width < 3);
    }
}
