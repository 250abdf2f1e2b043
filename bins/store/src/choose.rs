//! Which session a person means, by an id or by words.

use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};
use std::process::{Command, Stdio};

use base::error::{Error, Result};
use base::{id, text, time};
use cli::each_record;
use library::store::{Catalog, CatalogEntry, Library};
use library::{daemon, ledger};
use records::session::Hit;

const LISTED: usize = 20;
const TITLE_CHARS: usize = 70;

/// `None` if nothing matches, or the person backs out.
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
    let mut found = by_heading(catalog, words)?;
    for syntax in [&["--exact"][..], &[]] {
        if found.is_empty() {
            found = by_text(library, catalog, syntax, words)?;
        }
    }
    let index = match found.len() {
        0 => {
            let words = words.join(" ");
            cli::say(format_args!("no session that can be resumed matches '{words}'"));
            None
        }
        1 => Some(0),
        _ => ask(&lines(&found))?,
    };
    Ok(index.and_then(|index| found.get(index).copied()))
}

fn looks_like_id(word: &str) -> bool {
    let is_id_char = |c: char| c.is_ascii_hexdigit() || c == '-' || c == '@';
    word.len() >= 8 && word.chars().all(is_id_char)
}

fn is_resumable(entry: &&CatalogEntry) -> bool {
    !entry.is_empty() && entry.record().resume.is_some()
}

/// The sessions whose title and folder, or whose ledger line, hold every word; newest first.
fn by_heading<'a>(catalog: &'a Catalog, words: &[String]) -> Result<Vec<&'a CatalogEntry>> {
    let lines = ledger::path().map_or(Ok(Vec::new()), |path| ledger::read(&path))?;
    let in_ledger: HashSet<String> =
        ledger::find(lines, words).into_iter().map(|line| line.session_id).collect();
    let words = words.join(" ").to_lowercase();
    let matches = |entry: &&CatalogEntry| {
        let [title, cwd] = [&entry.session.title, &entry.session.cwd].map(|it| it.as_deref());
        let heading = format!("{} {}", title.unwrap_or(""), cwd.unwrap_or("")).to_lowercase();
        in_ledger.contains(&entry.session.id)
            || words.split_whitespace().all(|word| heading.contains(word))
    };
    Ok(catalog.sessions().filter(matches).filter(is_resumable).collect())
}

/// What `search` finds, best first.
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

/// A numbered line for each.
fn lines(entries: &[&CatalogEntry]) -> Vec<String> {
    let zone = time::local_zone();
    let line = |(index, entry): (usize, &&CatalogEntry)| {
        let session = &entry.session;
        let updated = session.updated.as_deref().and_then(time::recorded);
        let fields = [
            id::short(&session.id),
            &updated.map(|time| ledger::minute(time, &zone)).unwrap_or_default(),
            &session.agent,
            session.project.as_deref().unwrap_or("-"),
            session.title.as_deref().unwrap_or("(untitled)"),
        ];
        format!("{:>2}  {}", index + 1, fields.map(|it| text::one_line(it, TITLE_CHARS)).join("  "))
    };
    entries.iter().enumerate().map(line).collect()
}

/// The index of the line that the person picks.
fn ask(lines: &[String]) -> Result<Option<usize>> {
    let mut list = lines[..lines.len().min(LISTED)].join("\n");
    if lines.len() > LISTED {
        list += &format!("\n    and {} more", lines.len() - LISTED);
    }
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        let count = lines.len();
        return Err(Error::new(format!(
            "{count} sessions match; give one's id, or more words:\n{list}"
        )));
    }
    let mut answer = String::new();
    let mut fzf = Command::new("fzf");
    fzf.args(["--no-sort", "--prompt", "resume> "]).stdin(Stdio::piped()).stdout(Stdio::piped());
    if let Ok(mut fzf) = fzf.spawn() {
        // It may exit before it has read them all.
        let _ = fzf.stdin.take().map(|mut stdin| writeln!(stdin, "{}", lines.join("\n")));
        answer = String::from_utf8_lossy(&fzf.wait_with_output()?.stdout).into_owned();
    } else {
        write!(io::stderr(), "{list}\nResume which? ")?;
        io::stdin().read_line(&mut answer)?;
    }
    let Some(number) = answer.split_whitespace().next() else { return Ok(None) };
    match number.parse::<usize>() {
        Ok(number @ 1..) if number <= lines.len() => Ok(Some(number - 1)),
        _ => Err(Error::new(format!("'{number}' is not a number from the list"))),
    }
}
