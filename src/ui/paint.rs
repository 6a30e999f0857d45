//! The escape sequences that turn one frame into the next.
//!
//! Terminals disagree on the width of much text outside the European scripts, so nothing here relies on
//! where such a word ends. Its cells are blanked first, it is sent in one piece so that its letters join,
//! and the cursor is then moved to the next cell. A row that holds such a word, or held one, is sent whole.

use std::io::{self, Write};

use ratatui_core::backend::Backend;
use ratatui_core::buffer::{Buffer, Cell};
use ratatui_core::layout::{Position, Rect};
use ratatui_crossterm::CrosstermBackend;

use crate::base::width;

/// Writes what differs between two frames of one size. It leaves the cells under `picture` alone.
pub fn changes(out: &mut Vec<u8>, before: &Buffer, after: &Buffer, picture: Rect) -> io::Result<()> {
    for y in 0..after.area.height {
        let old = row(before, y);
        let new = row(after, y);
        if old == new {
            continue;
        }
        let is_sent_whole = !old.iter().chain(new).all(has_agreed_width);
        let mut cells = Vec::new();
        for (x, word) in words(new) {
            if !word.iter().all(has_agreed_width) {
                draw(out, y, &cells)?;
                cells.clear();
                draw_word(out, Position { x, y }, word)?;
                continue;
            }
            for (x, cell) in (x..).zip(word) {
                let is_needed = is_sent_whole || *cell != old[usize::from(x)];
                if is_needed && !picture.contains(Position { x, y }) {
                    cells.push((x, cell));
                }
            }
        }
        draw(out, y, &cells)?;
    }
    Ok(())
}

/// Shows the cursor at `at`. In a word of disputed width, sending the word up to there finds the place.
pub fn caret(out: &mut Vec<u8>, frame: &Buffer, at: Position) -> io::Result<()> {
    let line = row(frame, at.y);
    let before = &line[..line.len().min(at.x.into())];
    match words(before).last() {
        Some((x, word)) if !word.iter().all(has_agreed_width) => draw(out, at.y, &[(x, &joined(word))])?,
        _ => move_to(out, at)?,
    }
    write!(out, "\x1b[?25h")
}

pub fn move_to(out: &mut Vec<u8>, at: Position) -> io::Result<()> {
    write!(out, "\x1b[{};{}H", at.y + 1, at.x + 1)
}

fn row(frame: &Buffer, y: u16) -> &[Cell] {
    let width = usize::from(frame.area.width);
    &frame.content[usize::from(y) * width..][..width]
}

/// Whether every terminal gives this cell one column: Latin, Greek, Cyrillic, punctuation, lines and blocks.
fn has_agreed_width(cell: &Cell) -> bool {
    cell.symbol().chars().all(|letter| {
        matches!(letter, ' '..='\u{2ff}' | '\u{370}'..='\u{482}' | '\u{2010}'..='\u{2027}' | '\u{2500}'..='\u{25fc}')
    })
}

/// The number of cells that the first grapheme covers.
fn first_width(cells: &[Cell]) -> usize {
    width::of_grapheme(cells[0].symbol()).clamp(1, cells.len())
}

/// Divides a row at each blank and each change of style, and gives the parts with their columns.
fn words(row: &[Cell]) -> impl Iterator<Item = (u16, &[Cell])> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        let first = row.get(start)?;
        let continues = |cell: &Cell| cell.symbol() != " " && cell.style() == first.style();
        end += first_width(&row[start..]);
        while first.symbol() != " " && row.get(end).is_some_and(continues) {
            end += first_width(&row[end..]);
        }
        Some((start as u16, &row[start..end]))
    })
}

/// Makes one cell that holds the text of a whole word.
fn joined(word: &[Cell]) -> Cell {
    // The only blanks in a word are the cells that its wide graphemes cover.
    let text: String = word.iter().map(Cell::symbol).filter(|symbol| *symbol != " ").collect();
    let mut cell = word[0].clone();
    // After a last joiner, tmux would add whatever is drawn next to this word.
    cell.set_symbol(text.trim_end_matches('\u{200d}'));
    cell
}

fn draw_word(out: &mut Vec<u8>, at: Position, word: &[Cell]) -> io::Result<()> {
    let mut blanks = word[0].clone();
    blanks.set_symbol(&" ".repeat(word.len()));
    draw(out, at.y, &[(at.x, &blanks), (at.x, &joined(word))])
}

/// It moves the cursor to the first cell, and to each that is not beside the one before.
fn draw(out: &mut Vec<u8>, y: u16, cells: &[(u16, &Cell)]) -> io::Result<()> {
    if cells.is_empty() {
        return Ok(());
    }
    CrosstermBackend::new(out).draw(cells.iter().map(|&(x, cell)| (x, y, cell)))
}
