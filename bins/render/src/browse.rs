//! `--browse` and `--rows`: picking a session in fzf, from a list that follows what is typed.
//!
//! fzf only draws. For each change of the query it runs `search` on the session records, which wait
//! in a temporary file. The commands below are constants: the query and the id reach them through
//! fzf's own quoting, and no text of a session reaches them at all.

use std::env;
use std::io::{self, IsTerminal, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use base::error::{Error, Result};
use library::daemon::sibling;
use records::session::{Hit, Session};
use signal_hook::consts::SIGINT;
use tempfile::NamedTempFile;

use crate::choose::SessionList;
use crate::clock::Clock;
use crate::words;

/// The records that match the query `$1`, or all of them.
const LIST: &str = r#"case $1 in
    *[![:space:]]*) search --limit 50 -- "$1" ;;
    *) cat ;;
  esac <"$DAYBOOK_BROWSED""#;
/// For the query `$1`, what is shown of the session `$2`.
const PREVIEW: &str = r#"show="--color always --no-pager --width $FZF_PREVIEW_COLUMNS"
  case $1 in
    *[![:space:]]*) store list "$2" | search --max-bytes 4000 -- "$1" 2>/dev/null | render --max-bytes 6000 $show ;;
    *) store list "$2" | extract | redact | render --outline $show ;;
  esac"#;
const READ: &str = "store list {1} | extract | redact | render --verb=show {1} >/dev/tty";

const COPY_KEY: &str = "ctrl-y";
const KEYS: &str = "enter: resume   ctrl-o: read   ctrl-y: copy its command   esc: leave";
/// Each takes the text on stdin. The first that succeeds is used.
const CLIPBOARDS: [&[&str]; 6] = [
    &["pbcopy"],
    &["wl-copy"],
    &["xclip", "-selection", "clipboard"],
    &["xsel", "--input", "--clipboard"],
    &["clip.exe"],
    &["tmux", "load-buffer", "-w", "-"],
];
const PROJECT_WIDTH: usize = 12;

/// Prints the id of the session that the person wants to resume, if any.
pub fn browse(
    mut input: impl Read,
    query: &str,
    clock: &Clock,
    out: &mut impl Write,
) -> Result<u8> {
    let mut file = NamedTempFile::new()?;
    io::copy(&mut input, &mut file)?;
    file.rewind()?;
    let sessions = SessionList::read(&file, clock)?;
    if sessions.is_empty() {
        cli::say("there is no session to choose from");
        return Ok(cli::FAILURE);
    }
    let is_terminal = io::stderr().is_terminal();
    let picked = if is_terminal { pick_with_fzf(file.path(), query, clock)? } else { None };
    let id = match picked {
        Some(Pick::Resume(id)) => id,
        Some(Pick::Copy(id)) => return copy_command(sessions.get(&id)).map(|()| cli::SUCCESS),
        Some(Pick::Nothing) => return Ok(cli::FAILURE),
        None => {
            let sessions = sessions.only(&matching_ids(file.path(), query)?, clock);
            if !is_terminal && !sessions.is_empty() {
                let list = sessions.text();
                let problem = "there is no terminal to ask on; give 'daybook resume' an id";
                return Err(Error::new(format!("{problem}:\n{}", list.trim_end())));
            }
            let Some(session) = sessions.ask_by_number("Resume")? else { return Ok(cli::FAILURE) };
            session.id.clone()
        }
    };
    writeln!(out, "{}", words::one_line(&id))?;
    Ok(cli::SUCCESS)
}

enum Pick {
    Resume(String),
    Copy(String),
    Nothing,
}

/// `None` if fzf cannot be started.
fn pick_with_fzf(records: &Path, query: &str, clock: &Clock) -> Result<Option<Pick>> {
    let mut rows = Vec::new();
    write_rows(list(records, query, Stdio::null())?.as_slice(), clock, &mut rows)?;
    let reload = format!("set -- {{q}}; {LIST} 2>/dev/null | render --rows");
    let mut fzf = program("fzf", records)?;
    fzf.args(["--disabled", "--no-multi", "--reverse", "--no-hscroll", "--info=inline"])
        .args(["--delimiter=\t", "--with-nth=2..", "--prompt=search> ", "--header", KEYS])
        .args(["--preview-window=down,60%", "--expect", COPY_KEY])
        .arg(format!("--query={query}"))
        .arg(format!("--preview=set -- {{q}} {{1}}; {PREVIEW}"))
        .arg(format!("--bind=change:first+reload:{reload}"))
        .arg(format!("--bind=ctrl-o:execute:{READ}"))
        .env("SHELL", "/bin/sh");
    // fzf draws again as soon as the pager ends, so the pager must stay for a short session too.
    if env::var_os("DAYBOOK_PAGER").or_else(|| env::var_os("PAGER")).is_none() {
        fzf.env("DAYBOOK_PAGER", "less -R");
    }
    fzf.env("LESS", "R");
    let Ok(mut fzf) = fzf.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn() else {
        return Ok(None);
    };
    // Ctrl-C in the pager must not end this program while fzf goes on.
    signal_hook::flag::register(SIGINT, Arc::default())?;
    if let Some(mut stdin) = fzf.stdin.take() {
        // fzf may exit before it has read every line.
        let _ = stdin.write_all(&rows);
    }
    let ended = fzf.wait_with_output()?;
    if ended.status.code() == Some(2) {
        return Err(Error::new("fzf failed; version 0.25 or later is needed"));
    }
    let answer = String::from_utf8_lossy(&ended.stdout);
    Ok(Some(match answer.lines().last().and_then(|row| row.split_once('\t')) {
        Some((id, _)) if answer.lines().any(|line| line == COPY_KEY) => Pick::Copy(id.to_owned()),
        Some((id, _)) => Pick::Resume(id.to_owned()),
        None => Pick::Nothing,
    }))
}

/// A command that finds daybook's programs and the file of records.
fn program(name: &str, records: &Path) -> Result<Command> {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let own = sibling("render")?.parent().map(Path::to_owned);
    let path = env::join_paths(own.into_iter().chain(env::split_paths(&inherited)));
    let mut command = Command::new(name);
    command.env("PATH", path.unwrap_or(inherited)).env("DAYBOOK_BROWSED", records);
    Ok(command)
}

fn list(records: &Path, query: &str, notes: Stdio) -> Result<Vec<u8>> {
    let mut shell = program("/bin/sh", records)?;
    Ok(shell.args(["-c", LIST, "sh", query]).stderr(notes).output()?.stdout)
}

/// In the order of the search. With no query, all.
fn matching_ids(records: &Path, query: &str) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    each_row(list(records, query, Stdio::inherit())?.as_slice(), |row| {
        ids.push(row.id);
        Ok(())
    })?;
    Ok(ids)
}

fn copy_command(session: Option<&Session>) -> Result<()> {
    let command = session.and_then(|session| session.resume.as_deref());
    let command = command.ok_or_else(|| Error::new("that session has no command to resume it"))?;
    let copy = |words: &&[&str]| {
        let mut program = Command::new(words[0]);
        program.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let Ok(mut child) = program.spawn() else { return false };
        let written = child.stdin.take().map(|mut stdin| stdin.write_all(command.as_bytes()));
        child.wait().is_ok_and(|status| status.success()) && matches!(written, Some(Ok(())))
    };
    let outcome = if CLIPBOARDS.iter().any(copy) { "copied" } else { "no clipboard was found for" };
    cli::say(format_args!("{outcome} this command:\n{command}"));
    Ok(())
}

/// A session or a hit, as a line of the list.
struct Row {
    id: String,
    time: Option<String>,
    project: Option<String>,
    title: Option<String>,
}

fn each_row(input: impl Read, mut visit: impl FnMut(Row) -> Result<()>) -> Result<()> {
    cli::each_record(input, |record| match &*record.type_name {
        "session" => {
            let Session { id, updated, project, title, .. } = record.parse()?;
            visit(Row { id, time: updated, project, title })
        }
        "hit" => {
            let Hit { session_id, timestamp, project, title, .. } = record.parse()?;
            visit(Row { id: session_id, time: timestamp, project, title })
        }
        _ => Ok(()),
    })
}

/// For each session or hit: its id, a tab, and what the list shows of it.
pub fn write_rows(input: impl Read, clock: &Clock, out: &mut impl Write) -> Result<()> {
    each_row(input, |Row { id, time, project, title }| {
        let day =
            clock.local(time.as_deref()).map_or(String::new(), |time| time.date().to_string());
        let project = words::one_line(project.as_deref().unwrap_or("-"));
        let project = words::truncate_front(&project, PROJECT_WIDTH);
        let padding = " ".repeat(PROJECT_WIDTH.saturating_sub(words::width(&project)));
        let (id, title) = (words::one_line(&id), words::title(title.as_deref()));
        Ok(writeln!(out, "{id}\t{day:10}  {project}{padding}  {title}")?)
    })
}
