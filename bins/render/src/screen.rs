//! The output, with its width, colour, time zone and pager.

use std::env;
use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::fd::OwnedFd;
use std::process::Child;

use base::error::Result;

use crate::clock::Clock;
use crate::options::Options;
use crate::pager;
use crate::style::Style;

/// Stdout, or a pager in front of it.
pub struct Screen {
    pub style: Style,
    pub clock: Clock,
    out: BufWriter<File>,
    height: usize,
    paging: Paging,
    is_at_start: bool,
    ends_in_blank_line: bool,
}

enum Paging {
    Off,
    /// Nothing has been written yet, so a view may still ask for the pager.
    Possible,
    /// Output is buffered until it is taller than the terminal.
    IfLong {
        buffered: Vec<u8>,
        lines: usize,
    },
    On(Child),
}

impl Screen {
    pub fn open(options: &Options) -> Result<Self> {
        let is_terminal = io::stdout().is_terminal();
        let supports_escapes = is_terminal && env::var_os("TERM").is_none_or(|term| term != "dumb");
        let wants_color = env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let size = is_terminal.then(terminal_size);
        let style = Style {
            has_color: options.color.unwrap_or(supports_escapes && wants_color),
            width: options
                .width
                .map(|width| width.get().into())
                .or(size.map(|(columns, _)| columns)),
        };
        let may_page = supports_escapes && !options.no_pager && options.replay.is_none();
        Ok(Self {
            style,
            clock: options.clock.clone(),
            out: cli::stdout()?,
            height: size.map_or(usize::MAX, |(_, rows)| rows),
            paging: if may_page { Paging::Possible } else { Paging::Off },
            is_at_start: true,
            ends_in_blank_line: false,
        })
    }

    /// Sends all output to the pager, if there is a terminal and nothing has been shown on it yet.
    pub fn page(&mut self) -> io::Result<()> {
        if !matches!(self.paging, Paging::Possible | Paging::IfLong { .. }) {
            return Ok(());
        }
        let mut pager = pager::start();
        if let Some(pipe) = pager.as_mut().and_then(|pager| pager.stdin.take()) {
            self.out = BufWriter::with_capacity(self.out.capacity(), OwnedFd::from(pipe).into());
        }
        match std::mem::replace(&mut self.paging, pager.map_or(Paging::Off, Paging::On)) {
            Paging::IfLong { buffered, .. } => self.out.write_all(&buffered),
            _ => Ok(()),
        }
    }

    /// Like `page`, but only once the output is taller than the terminal.
    pub fn page_if_long(&mut self) {
        if matches!(self.paging, Paging::Possible) {
            self.paging = Paging::IfLong { buffered: Vec::new(), lines: 0 };
        }
    }

    /// Whether nothing has been written yet.
    pub fn is_at_start(&self) -> bool {
        self.is_at_start
    }

    /// A blank line, unless this is the top of the output or there has just been one.
    pub fn blank_line(&mut self) -> io::Result<()> {
        if !self.is_at_start && !self.ends_in_blank_line {
            writeln!(self)?;
            self.ends_in_blank_line = true;
        }
        Ok(())
    }

    /// Writes what is left, and waits until the reader leaves the pager.
    pub fn close(self) -> Result<()> {
        let Self { mut out, paging, .. } = self;
        if let Paging::IfLong { buffered, .. } = &paging {
            out.write_all(buffered)?;
        }
        let flushed = out.flush();
        drop(out);
        if let Paging::On(mut pager) = paging {
            pager.wait()?;
        }
        Ok(flushed?)
    }
}

impl Write for Screen {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.is_at_start &= bytes.is_empty();
        self.ends_in_blank_line &= bytes.is_empty();
        match &mut self.paging {
            Paging::IfLong { buffered, lines } => {
                buffered.extend_from_slice(bytes);
                *lines += bytes.iter().filter(|&&byte| byte == b'\n').count();
                if *lines >= self.height {
                    self.page()?;
                }
                return Ok(bytes.len());
            }
            Paging::Possible => self.paging = Paging::Off,
            Paging::Off | Paging::On(_) => {}
        }
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Columns and rows. If COLUMNS and the terminal disagree, the smaller width is used.
fn terminal_size() -> (usize, usize) {
    let size = rustix::termios::tcgetwinsize(io::stdout()).ok();
    let asked = env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let widths = [size.map(|size| size.ws_col), asked].into_iter().flatten();
    let width = widths.filter(|&width| width > 0).min().unwrap_or(80);
    let height = size.map(|size| size.ws_row).filter(|&rows| rows > 0).unwrap_or(24);
    (width.into(), height.into())
}
