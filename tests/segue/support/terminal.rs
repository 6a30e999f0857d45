//! A real shell in a real terminal, which is tmux.

use super::{Process, Sandbox, until};

pub struct Terminal<'a> {
    sandbox: &'a Sandbox,
    _server: Process,
}

impl<'a> Terminal<'a> {
    pub fn open(sandbox: &'a Sandbox) -> Self {
        let terminal = Self { sandbox, _server: sandbox.start("tmux -S tmux.sock -f /dev/null -D") };
        until("tmux starts", || sandbox.path("tmux.sock").exists());
        terminal.tmux("new-session -d -x 80 -y 24 'PS1=\"ready$ \" HISTFILE= bash --norc'");
        terminal.shows("ready$");
        terminal.enter("stty -g >modes-before");
        terminal
    }

    pub fn tmux(&self, arguments: &str) -> String {
        self.sandbox.sh(&format!("tmux -S tmux.sock {arguments}"))
    }

    pub fn enter(&self, line: &str) {
        self.tmux(&format!("send-keys '{line}' Enter"));
    }

    pub fn keys(&self, keys: &str) {
        self.tmux(&format!("send-keys {keys}"));
    }

    pub fn screen(&self) -> String {
        self.tmux("capture-pane -p")
    }

    #[track_caller]
    pub fn shows(&self, text: &str) {
        until(text, || self.screen().contains(text));
    }

    /// Returns the last command's exit code.
    pub fn assert_restored(&self) -> String {
        until("the prompt", || self.screen().trim_end().ends_with("ready$"));
        self.enter("code=$?; stty -g >modes; echo $code >code");
        until("the shell runs", || self.sandbox.text("code").ends_with('\n'));
        assert_eq!(self.sandbox.text("modes"), self.sandbox.text("modes-before"));
        assert_eq!(self.tmux("display -p '#{cursor_flag}'"), "1\n");
        self.sandbox.sh("cat code; rm code").trim().into()
    }
}
