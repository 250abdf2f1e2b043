//! Finding the session that an id or some words name. `render` lists and asks if several match.

use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};
use std::process::{Command, Stdio};

use base::error::{Error, Result};
use base::lines::write_record;
use cli::each_record;
use library::{Catalog, CatalogEntry, Library};
use library::{daemon, ledger};
use records::session::{Hit, Session};

/// `None` if nothing matches, or the person cancels.
pub fn choose<'a>(
    library: &Library,
    catalog: &'a Catalog,
    words: &[String],
) -> Result<Option<&'a CatalogEntry>> {
    if let [name] = words {
        match catalog.find(name) {
            Ok(entry) => return Ok(Some(catalog.top(entry))),
            // Searching for an id would find the sessions that merely mention it.
            Err(why) if looks_like_id(name) => return Err(why),
            Err(_) => {}
        }
    }
    let mut named = by_title_or_ledger(catalog, words)?;
    if named.is_empty() {
        named = by_text(library, catalog, &["--exact"], words)?;
    }
    if let [only] = named[..] {
        return Ok(Some(only));
    }
    let mut found = by_text(library, catalog, &[], words)?;
    // A session may be named by its folder or its ledger line, which `search` does not read.
    let ranked: HashSet<&str> = found.iter().map(|entry| entry.session.id.as_str()).collect();
    found.extend(named.into_iter().filter(|entry| !ranked.contains(entry.session.id.as_str())));
    match found[..] {
        [] => {
            let words = words.join(" ");
            cli::say(format_args!("no session that can be resumed matches '{words}'"));
            Ok(None)
        }
        [only] => Ok(Some(only)),
        _ => ask(&found),
    }
}

fn looks_like_id(word: &str) -> bool {
    let is_id_char = |c: char| c.is_ascii_hexdigit() || c == '-' || c == '@';
    word.len() >= 8 && word.chars().all(is_id_char)
}

fn is_resumable(entry: &&CatalogEntry) -> bool {
    !entry.is_empty() && entry.record().resume.is_some()
}

/// The sessions whose title and folder, or whose ledger line, hold every word; newest first.
fn by_title_or_ledger<'a>(catalog: &'a Catalog, words: &[String]) -> Result<Vec<&'a CatalogEntry>> {
    let lines = ledger::path().map_or(Ok(Vec::new()), |path| ledger::read(&path))?;
    let in_ledger: HashSet<String> =
        ledger::find(lines, words).into_iter().map(|line| line.session_id).collect();
    let words = words.join(" ").to_lowercase();
    let matches = |entry: &&CatalogEntry| {
        let [title, cwd] = [&entry.session.title, &entry.session.cwd].map(Option::as_deref);
        let heading = format!("{} {}", title.unwrap_or(""), cwd.unwrap_or("")).to_lowercase();
        in_ledger.contains(&entry.session.id)
            || words.split_whitespace().all(|word| heading.contains(word))
    };
    Ok(catalog.sessions().filter(matches).filter(is_resumable).collect())
}

/// The sessions that `search` finds, best first.
fn by_text<'a>(
    library: &Library,
    catalog: &'a Catalog,
    flags: &[&str],
    words: &[String],
) -> Result<Vec<&'a CatalogEntry>> {
    let mut search = Command::new(daemon::sibling("search")?);
    search.arg("--library").arg(library.home.root()).args(flags).arg("--").args(words);
    let output = search.stdin(Stdio::null()).stderr(Stdio::inherit()).output();
    let output = output.map_err(|why| Error::new(format!("cannot start search: {why}")))?;
    let mut found = Vec::new();
    each_record(output.stdout.as_slice(), |record| {
        found.extend(catalog.get(&record.parse::<Hit>()?.session_id).filter(is_resumable));
        Ok(())
    })?;
    Ok(found)
}

/// Asks the person to pick one. Without a terminal, the sessions are listed in an error.
fn ask<'a>(entries: &[&'a CatalogEntry]) -> Result<Option<&'a CatalogEntry>> {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        let (count, list) = (entries.len(), render(&["--numbered"], entries)?);
        return Err(Error::new(format!(
            "{count} sessions match; give one's id, or more words:\n{}",
            String::from_utf8_lossy(&list).trim_end()
        )));
    }
    let mut chosen = None;
    each_record(render(&["--choose", "Resume"], entries)?.as_slice(), |record| {
        let id = record.parse::<Session>()?.id;
        chosen = entries.iter().copied().find(|entry| entry.session.id == id);
        Ok(())
    })?;
    Ok(chosen)
}

/// What `render` prints for these sessions. Its status 1 means that none was chosen.
fn render(flags: &[&str], entries: &[&CatalogEntry]) -> Result<Vec<u8>> {
    let mut records = Vec::new();
    entries.iter().try_for_each(|entry| write_record(&mut records, &entry.session))?;
    let mut command = Command::new(daemon::sibling("render")?);
    let spawned = command.args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|why| Error::new(format!("cannot start render: {why}")))?;
    if let Some(mut stdin) = child.stdin.take() {
        // If render has exited early, its status is the error to report.
        let _ = stdin.write_all(&records);
    }
    let output = child.wait_with_output()?;
    match output.status.code() {
        Some(0 | 1) => Ok(output.stdout),
        _ => Err(Error::new("no session was chosen")),
    }
}
