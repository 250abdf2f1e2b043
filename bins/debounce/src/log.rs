//! The daemon's log: bounded, redacted, and echoed to a terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::{text, time};
use library::config::Config;
use library::home::Home;
use library::logs::append_bounded;
use redact::Redactor;

const FILE_BYTES: u64 = 256 << 10;
const LINE_CHARS: usize = 1000;

#[derive(Clone)]
pub struct Log {
    path: PathBuf,
    redactor: Arc<Redactor>,
}

impl Log {
    pub fn new(home: &Home, config: &Config) -> Self {
        let redactor = Arc::new(config.redactor().unwrap_or_default());
        Self { path: home.daemon_log(), redactor }
    }

    pub fn say(&self, message: impl Display) {
        let message = text::one_line(&self.redactor.text(&message.to_string()), LINE_CHARS);
        if io::stderr().is_terminal() {
            cli::say(&message);
        }
        // Writing the log must not create a deleted library again.
        if self.path.parent().is_some_and(Path::is_dir) {
            let line = format!("{} {message}\n", time::now().strftime("%Y-%m-%d %H:%M:%S"));
            let _ = append_bounded(&self.path, line.as_bytes(), FILE_BYTES);
        }
    }
}
