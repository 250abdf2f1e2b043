//! `--numbered` and `--choose`: sessions as a numbered list, and asking a person to pick one.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::process::{Command, Stdio};

use base::error::{Error, Result};
use base::lines::write_record;
use base::text;
use records::session::Session;

use crate::clock::Clock;
use crate::words;

/// The length of the plain list. fzf gets every session.
const MAX_LISTED: usize = 20;
const MAX_FIELD_CHARS: usize = 70;

pub struct SessionList {
    sessions: Vec<Session>,
    /// One for each session.
    lines: Vec<String>,
}

impl SessionList {
    pub fn read(input: impl Read, clock: &Clock) -> Result<Self> {
        let mut sessions = Vec::new();
        cli::each_record(input, |record| {
            if record.type_name == "session" {
                sessions.push(record.parse()?);
            }
            Ok(())
        })?;
        Ok(Self::new(sessions, clock))
    }

    fn new(sessions: Vec<Session>, clock: &Clock) -> Self {
        let numbered = sessions.iter().zip(1..);
        let lines = numbered.map(|(session, number)| line(number, session, clock)).collect();
        Self { sessions, lines }
    }

    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty()
    }

    pub fn get(&self, id: &str) -> Option<&Session> {
        self.sessions.iter().find(|session| session.id == id)
    }

    /// The sessions with these ids, in that order.
    pub fn only(self, ids: &[String], clock: &Clock) -> Self {
        let mut by_id: HashMap<_, _> =
            self.sessions.into_iter().map(|session| (session.id.clone(), session)).collect();
        Self::new(ids.iter().filter_map(|id| by_id.remove(id)).collect(), clock)
    }

    /// The first lines, and a count of the rest.
    pub fn text(&self) -> String {
        let mut list: String = self.lines.iter().take(MAX_LISTED).map(String::as_str).collect();
        if self.lines.len() > MAX_LISTED {
            list += &format!("    and {} more\n", self.lines.len() - MAX_LISTED);
        }
        list
    }

    /// Prints the record of the session that the person picks. `verb` says what it is picked for.
    pub fn choose(&self, verb: &str, out: &mut impl Write) -> Result<u8> {
        if self.sessions.is_empty() {
            return Ok(cli::FAILURE);
        }
        let verb = words::one_line(verb);
        let chosen = match self.ask_fzf(&verb)? {
            Some(line) => self.numbered(&line)?,
            None => self.ask_by_number(&verb)?,
        };
        let Some(session) = chosen else { return Ok(cli::FAILURE) };
        write_record(out, session)?;
        Ok(cli::SUCCESS)
    }

    /// `None` if there is nothing to choose, or the answer is empty.
    pub fn ask_by_number(&self, verb: &str) -> Result<Option<&Session>> {
        if self.is_empty() {
            return Ok(None);
        }
        self.numbered(&cli::ask(&format!("{}{verb} which? ", self.text()))?)
    }

    /// The session whose number an answer starts with.
    fn numbered(&self, answer: &str) -> Result<Option<&Session>> {
        let Some(number) = answer.split_whitespace().next() else { return Ok(None) };
        let index = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        let session = index.and_then(|index| self.sessions.get(index));
        let not_listed = || Error::new(format!("'{number}' is not a number from the list"));
        session.map(Some).ok_or_else(not_listed)
    }

    /// The chosen line, which is empty if the person cancels. `None` if fzf cannot be started.
    fn ask_fzf(&self, verb: &str) -> Result<Option<String>> {
        let mut command = Command::new("fzf");
        command.args(["--no-sort", "--prompt", &format!("{}> ", verb.to_lowercase())]);
        let Ok(mut fzf) = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn() else {
            return Ok(None);
        };
        if let Some(mut stdin) = fzf.stdin.take() {
            // fzf may exit before it has read every line.
            let _ = stdin.write_all(self.lines.concat().as_bytes());
        }
        Ok(Some(String::from_utf8_lossy(&fzf.wait_with_output()?.stdout).into_owned()))
    }
}

fn line(number: usize, session: &Session, clock: &Clock) -> String {
    let fields = [
        &words::short_id(&session.id),
        &clock.minute(session.updated.as_deref()),
        &session.agent,
        session.project.as_deref().unwrap_or("-"),
        &words::title(session.title.as_deref()),
    ];
    let fields = fields.map(|field| text::one_line(field, MAX_FIELD_CHARS));
    format!("{number:>2}  {}\n", fields.join("  "))
}
