//! One line of the ledger:
//!
//! ```text
//! - **TIME** · **AGENT** · `FOLDER` (`BRANCH`) — PROMPT — latest: PROMPT — resume: `COMMAND`
//! ```

use std::fmt;

use base::{id, text};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use redact::Redactor;
use serde::{Deserialize, Serialize};

const PROMPT_CHARS: usize = 140;
const LATEST: &str = " — latest: ";
const RESUME: &str = " — resume: `";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "ledger", default, rename_all = "camelCase")]
pub struct LedgerEntry {
    /// Local, to the minute.
    pub time: String,
    pub agent: String,
    pub session_id: String,
    pub external_id: String,
    pub cwd: String,
    pub branch: Option<String>,
    pub prompt: String,
    pub latest: Option<String>,
    pub resume: String,
}

/// A prompt as the ledger holds it. It is redacted whole, since half a token cannot be recognised.
pub fn excerpt(redactor: &Redactor, prompt: &str) -> String {
    // An escape in the middle of a token would hide it, and then be removed.
    let printable = text::printable(prompt);
    text::one_line(&redactor.text(&printable), PROMPT_CHARS).replace('`', "'").replace('—', "-")
}

pub fn minute(time: Timestamp, zone: &TimeZone) -> String {
    zone.to_datetime(time).strftime("%Y-%m-%d %H:%M").to_string()
}

/// A line, cut around the one part that is ever rewritten.
struct Parts<'a> {
    head: &'a str,
    latest: Option<&'a str>,
    tail: &'a str,
}

impl LedgerEntry {
    /// `None` for any other line.
    pub fn parse(line: &str) -> Option<Self> {
        Self::split(line).map(|(entry, _)| entry)
    }

    fn split(line: &str) -> Option<(Self, Parts<'_>)> {
        let (time, rest) =
            line.trim_start_matches('\u{feff}').strip_prefix("- **")?.split_once("** · **")?;
        let (agent, rest) = rest.split_once("** · `")?;
        let (place, rest) =
            rest.split_at(["` — ", "`) — "].iter().filter_map(|end| rest.find(end)).min()?);
        let (shown_folder, branch) = match place.rsplit_once("` (`") {
            Some((folder, branch)) if rest.starts_with("`)") => (folder, Some(branch)),
            _ => (place, None),
        };
        let rest = rest.split_once(" — ")?.1;
        let (prompts, tail) = rest.split_at(rest.find(RESUME)?);
        let (prompt, latest) = match prompts.split_once(LATEST) {
            Some((prompt, latest)) => (prompt, Some(latest)),
            None => (prompts, None),
        };
        let (resume, words) = command(tail.strip_prefix(RESUME)?)?;
        let external_id = words.last()?.rsplit('=').next()?;
        let cwd = match words.as_slice() {
            // A folder that is spelled `$'…'` is more than this reader can decode.
            [cd, folder, ..] if cd == "cd" && !folder.starts_with('$') => folder,
            _ => shown_folder,
        };
        let entry = Self {
            time: time.to_owned(),
            agent: agent.to_owned(),
            session_id: id::session_id(agent, external_id),
            external_id: external_id.to_owned(),
            cwd: cwd.to_owned(),
            branch: branch.map(str::to_owned),
            prompt: prompt.to_owned(),
            latest: latest.map(str::to_owned),
            resume: resume.to_owned(),
        };
        let head = line.get(..line.len() - rest.len() + prompt.len())?;
        Some((entry, Parts { head, latest, tail }))
    }

    /// `line` with this latest prompt and nothing else changed, if it is this session's.
    pub(super) fn rewrite(&self, line: &str, latest: &str) -> Option<String> {
        let (found, parts) = Self::split(line)?;
        // With both its hooks and `notify` wired, Codex reports each prompt twice.
        let is_first_prompt =
            self.agent == "codex" && parts.latest.is_none() && found.prompt == latest;
        (found.session_id == self.session_id).then(|| match is_first_prompt {
            true => line.to_owned(),
            false => [parts.head, LATEST, latest, parts.tail].concat(),
        })
    }

    /// The entry without its secrets: other loggers do not remove them.
    pub fn redacted(self, redactor: &Redactor) -> Self {
        let clean = |text: String| redactor.text(&text).into_owned();
        Self { prompt: clean(self.prompt), latest: self.latest.map(clean), ..self }
    }
}

/// The command up to its closing backtick, and its words. A quoted folder may hold backticks too.
fn command(text: &str) -> Option<(&str, Vec<String>)> {
    text.match_indices('`').find_map(|(end, _)| Some((&text[..end], shlex::split(&text[..end])?)))
}

impl fmt::Display for LedgerEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let code = |text: &str| text::printable(text).replace(['\n', '\t'], " ").replace('`', "'");
        write!(f, "- **{}** · **{}** · `{}`", self.time, code(&self.agent), code(&self.cwd))?;
        if let Some(branch) = &self.branch {
            write!(f, " (`{}`)", code(branch))?;
        }
        write!(f, " — {}", self.prompt)?;
        if let Some(latest) = &self.latest {
            write!(f, "{LATEST}{latest}")?;
        }
        write!(f, "{RESUME}{}`", self.resume)
    }
}
