//! One line of the ledger:
//!
//! ```text
//! - **TIME** · **AGENT** · `FOLDER` (`BRANCH`) — PROMPT — latest: PROMPT — resume: `COMMAND`
//! ```

use base::{id, text};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use records::hook::LedgerEntry;
use redact::Redactor;

const PROMPT_CHARS: usize = 140;
const LATEST: &str = " — latest: ";
const RESUME: &str = " — resume: `";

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

/// `None` if the line is not a ledger entry.
pub fn parse_line(line: &str) -> Option<LedgerEntry> {
    split(line).map(|(entry, _)| entry)
}

fn split(line: &str) -> Option<(LedgerEntry, Parts<'_>)> {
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
        // This reader cannot decode a folder that is quoted as `$'…'`.
        [cd, folder, ..] if cd == "cd" && !folder.starts_with('$') => folder,
        _ => shown_folder,
    };
    let entry = LedgerEntry {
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
pub(super) fn rewrite(entry: &LedgerEntry, line: &str, latest: &str) -> Option<String> {
    let (found, parts) = split(line)?;
    // An agent with both its hooks and `notify` wired reports each prompt twice.
    let wiring = agents::find_agent(&entry.agent).and_then(|agent| agent.hook_wiring());
    let may_repeat = wiring.is_some_and(|wiring| wiring.notify.is_some());
    let is_first_prompt = may_repeat && parts.latest.is_none() && found.prompt == latest;
    if found.session_id != entry.session_id {
        None
    } else if is_first_prompt {
        Some(line.to_owned())
    } else {
        Some([parts.head, LATEST, latest, parts.tail].concat())
    }
}

/// `line` with the prompts of the entry that `change` makes of it, and nothing else changed.
pub(super) fn with_prompts(
    line: &str,
    change: impl Fn(LedgerEntry) -> LedgerEntry,
) -> Option<String> {
    let (entry, parts) = split(line)?;
    let start = parts.head.strip_suffix(&entry.prompt)?;
    let LedgerEntry { prompt, latest, .. } = change(entry);
    let latest = latest.map(|latest| format!("{LATEST}{latest}")).unwrap_or_default();
    Some([start, &prompt, &latest, parts.tail].concat())
}

/// Redacts an entry. Lines that other loggers wrote may hold secrets.
pub fn redacted(entry: LedgerEntry, redactor: &Redactor) -> LedgerEntry {
    let clean = |text: String| redactor.text(&text).into_owned();
    LedgerEntry { prompt: clean(entry.prompt), latest: entry.latest.map(clean), ..entry }
}

/// The command up to its closing backtick, and its words. A quoted folder may hold backticks too.
fn command(text: &str) -> Option<(&str, Vec<String>)> {
    text.match_indices('`').find_map(|(end, _)| Some((&text[..end], shlex::split(&text[..end])?)))
}

/// The entry as a line of Markdown, without its newline.
pub fn format_line(entry: &LedgerEntry) -> String {
    let code = |text: &str| text::printable(text).replace(['\n', '\t'], " ").replace('`', "'");
    let mut line =
        format!("- **{}** · **{}** · `{}`", entry.time, code(&entry.agent), code(&entry.cwd));
    if let Some(branch) = &entry.branch {
        line += &format!(" (`{}`)", code(branch));
    }
    line += &format!(" — {}", entry.prompt);
    if let Some(latest) = &entry.latest {
        line += &format!("{LATEST}{latest}");
    }
    line + &format!("{RESUME}{}`", entry.resume)
}
