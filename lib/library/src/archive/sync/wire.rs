//! What the two ends of a pipe say to each other: JSON lines, some followed by a file's bytes.

use std::io::{BufRead, BufReader, BufWriter, Read, Write};

use base::error::{Error, Result};
use base::text::one_line;
use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::archive::files::{ArchiveItem, Folder};

/// Raise it when a message changes, or when the archive gains a kind of file.
pub(super) const PROTOCOL: u32 = 1;
const MAX_LINE_BYTES: u64 = 16 << 20;
const MAX_FILE_BYTES: u64 = 256 << 20;
/// A login script may print something before daybook starts.
const MAX_BYTES_BEFORE_GREETING: u64 = 64 << 10;
const GREETING_START: &[u8] = br#"{"daybook":"#;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Message {
    /// The server's greeting. Every later version has to begin with it too.
    Daybook {
        protocol: u32,
        format: u32,
    },
    /// The library that the client wants. An empty folder is the default one.
    Open {
        folder: String,
    },
    Opened {
        root: String,
    },
    /// Lists, each up to an `End`.
    Intact(Name),
    Damaged(Name),
    Lacks(Name),
    /// The size of all the files that follow, up to an `End`.
    Total(u64),
    File {
        name: Name,
        bytes: u64,
    },
    End,
    Outcome(Outcome),
    /// May come from the server in place of any other.
    Failed(String),
}

/// A file's path under `library/`. Only a name that daybook could have given is read, so the other
/// side never chooses a path.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct Name(pub ArchiveItem);

impl TryFrom<String> for Name {
    type Error = &'static str;

    fn try_from(path: String) -> std::result::Result<Self, Self::Error> {
        let parse = |(folder, name): (&str, &str)| {
            ArchiveItem::parse(Folder::ALL.into_iter().find(|known| known.name() == folder)?, name)
        };
        path.split_once('/').and_then(parse).map(Self).ok_or("not the name of a library's file")
    }
}

impl From<Name> for String {
    fn from(Name(item): Name) -> Self {
        format!("{}/{}", item.folder().name(), item.file_name())
    }
}

/// One end of a pipe to another daybook. The two take turns, so neither blocks the other.
pub struct Connection {
    input: BufReader<Box<dyn Read>>,
    output: BufWriter<Box<dyn Write>>,
    is_greeted: bool,
}

impl Connection {
    pub fn new(input: impl Read + 'static, output: impl Write + 'static) -> Self {
        let input = BufReader::with_capacity(64 << 10, Box::new(input) as Box<dyn Read>);
        let output = BufWriter::with_capacity(64 << 10, Box::new(output) as Box<dyn Write>);
        Self { input, output, is_greeted: false }
    }

    /// Whether a daybook answered at the other end.
    pub fn is_greeted(&self) -> bool {
        self.is_greeted
    }

    pub(super) fn send(&mut self, message: &Message) -> Result<()> {
        self.send_bytes((serde_json::to_string(message)? + "\n").as_bytes())
    }

    pub(super) fn send_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.output.write_all(bytes).map_err(|_| self.why_closed())
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        self.output.flush().map_err(|_| self.why_closed())
    }

    /// Sends what is buffered, and waits for a message.
    pub(super) fn receive(&mut self) -> Result<Message> {
        self.flush()?;
        self.read_message()
    }

    pub(super) fn receive_bytes(&mut self, count: u64) -> Result<Vec<u8>> {
        if count > MAX_FILE_BYTES {
            return Err(unexpected());
        }
        let mut bytes = Vec::new();
        let read = self.input.by_ref().take(count).read_to_end(&mut bytes);
        if read.is_ok_and(|read| read as u64 == count) { Ok(bytes) } else { Err(cut()) }
    }

    pub(super) fn receive_greeting(&mut self) -> Result<Message> {
        let mut start = self.input.by_ref().take(MAX_BYTES_BEFORE_GREETING);
        for line in (&mut start).split(b'\n').map_while(std::io::Result::ok) {
            if let Some(at) = memchr::memmem::find(&line, GREETING_START) {
                self.is_greeted = true;
                return parse(&line[at..]);
            }
        }
        Err(Error::new("daybook did not answer"))
    }

    fn read_message(&mut self) -> Result<Message> {
        let mut line = Vec::new();
        let read = self.input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
        if read.is_err() || !line.ends_with(b"\n") {
            return Err(cut());
        }
        match parse(&line)? {
            Message::Failed(why) => Err(Error::new(one_line(&why, 1000))),
            message => Ok(message),
        }
    }

    /// A side that stops reading may have said why. This is never the error of a closed pipe, which
    /// a program takes for success.
    fn why_closed(&mut self) -> Error {
        self.read_message().err().unwrap_or_else(cut)
    }
}

fn parse(line: &[u8]) -> Result<Message> {
    serde_json::from_slice(line).map_err(|_| unexpected())
}

fn cut() -> Error {
    Error::new("the connection was cut; nothing is harmed, and another sync will finish the work")
}

pub(super) fn unexpected() -> Error {
    Error::new("the other side sent something that is not part of a sync, so the sync was stopped")
}
