//! Tab in the `:` prompt. It completes as far as the offers agree, and then goes through them in turn.

use super::{App, Prompt, PromptKind};
use crate::completion::{Typed, escaped, start_of_last_word};

/// What may stand for the word before the caret.
pub struct Offers {
    pub words: Vec<String>,
    /// The one that the line has now.
    pub chosen: Option<usize>,
    /// The line up to that word.
    lead: String,
}

impl Offers {
    /// Chooses the next or the previous one, and returns the line with it.
    pub(super) fn step(&mut self, is_forward: bool) -> Option<String> {
        let last = self.words.len().checked_sub(1)?;
        let chosen = match self.chosen {
            Some(chosen) if is_forward && chosen < last => chosen + 1,
            Some(chosen) if !is_forward && chosen > 0 => chosen - 1,
            _ if is_forward => 0,
            _ => last,
        };
        self.chosen = Some(chosen);
        Some(format!("{}{}", self.lead, escaped(&self.words[chosen], None)))
    }
}

fn common_start(words: &[String]) -> &str {
    let mut common = words.first().map_or("", String::as_str);
    for word in words {
        while !word.starts_with(common) {
            common = &common[..common.floor_char_boundary(common.len() - 1)];
        }
    }
    common
}

impl Prompt {
    fn take_offers(&mut self, words: Vec<String>) {
        let lead = self.before[..start_of_last_word(&self.before)].to_owned();
        if let [only] = &words[..] {
            // A folder or a query's field goes on.
            let space = if only.ends_with(['/', ':']) || self.after.starts_with(' ') { "" } else { " " };
            self.before = format!("{lead}{}{space}", escaped(only, None));
            return;
        }
        let common = common_start(&words);
        if Typed::of(&self.before).is_some_and(|typed| common.len() > typed.last.len()) {
            self.before = format!("{lead}{}", escaped(common, None));
        }
        self.offers = Some(Offers { words, chosen: None, lead });
    }
}

impl App {
    /// `line` is what stood before the caret. If more has been typed since, the offers are dropped.
    pub(super) fn take_offers(&mut self, line: &str, words: Vec<String>) {
        if let Some(prompt) = &mut self.prompt
            && prompt.purpose == PromptKind::Command
            && prompt.before == line
        {
            prompt.take_offers(words);
        }
    }
}
