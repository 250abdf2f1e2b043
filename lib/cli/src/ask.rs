//! Asking the person at the terminal, while stdin is a pipe.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;

use base::error::Result;

/// Prints `question` on stderr and returns the line that is typed.
pub fn ask(question: &str) -> Result<String> {
    // With no controlling terminal, a terminal on stderr is open for reading too.
    let from_stderr = |_| io::stderr().as_fd().try_clone_to_owned().map(File::from);
    let terminal = File::open("/dev/tty").or_else(from_stderr)?;
    io::stderr().write_all(question.as_bytes())?;
    let mut answer = String::new();
    BufReader::new(terminal).read_line(&mut answer)?;
    Ok(answer)
}
