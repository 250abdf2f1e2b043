//! `--numbered` and `--choose`: sessions as a numbered list, and asking a person to pick one.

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
        let numbered = sessions.iter().zip(1..);
        let lines = numbered.map(|(session, number)| line(number, session, clock)).collect();
        Ok(Self { sessions, lines })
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
        let answer = match self.ask_fzf(&verb)? {
            Some(answer) => answer,
            None => cli::ask(&format!("{}{verb} which? ", self.text()))?,
        };
        let Some(number) = answer.split_whitespace().next() else { return Ok(cli::FAILURE) };
        let index = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        let session = index.and_then(|index| self.sessions.get(index));
        let not_listed = || Error::new(format!("'{number}' is not a number from the list"));
        write_record(out, session.ok_or_else(not_listed)?)?;
        Ok(cli::SUCCESS)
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
