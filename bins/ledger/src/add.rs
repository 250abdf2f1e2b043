//! `ledger add`

use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};

use base::error::{Error, ErrorExt, Result};
use base::id::is_plain_id;
use base::lines::write_line;
use base::time;
use cli::{Args, each_record};
use library::document::{Class, Kind};
use library::ledger::{self, Ledger};
use library::{Catalog, CatalogEntry, Library, TextReader, resume_command};
use records::hook::LedgerEntry;
use records::session::Session;

pub fn run(args: &Args) -> Result<u8> {
    args.no_operands()?;
    if io::stdin().is_terminal() {
        return Err(Error::usage("pipe sessions in: daybook store list | daybook ledger add"));
    }
    let (mut sessions, mut out) = (Vec::<Session>::new(), cli::stdout()?);
    each_record(io::stdin().lock(), |record| match &*record.type_name {
        "session" => record.parse().map(|session| sessions.push(session)),
        _ => write_line(&mut out, record.line),
    })?;
    out.flush()?;

    let (library, path) = (Library::open(args.home()?)?, ledger::path()?);
    let listed = || -> Result<HashSet<String>> {
        Ok(ledger::read(&path)?.into_iter().map(|entry| entry.session_id).collect())
    };
    let mut excluded = listed()?;
    excluded.extend(library.forgotten()?.into_iter().map(|session| session.session_id));
    sessions.retain(|session| !excluded.contains(&session.id));
    sessions.sort_by_cached_key(|session| session.started.as_deref().and_then(time::recorded));
    let (catalog, zone) = (cli::catalog(&library)?, time::local_zone());
    let entry = |session: &Session| {
        let started = session.started.as_deref().and_then(time::recorded);
        let time = started.map_or("unknown time".to_owned(), |time| ledger::minute(time, &zone));
        entry(&library, &catalog, session, time)
    };
    let mut entries: Vec<LedgerEntry> = sessions.iter().filter_map(entry).collect();

    // The lock is taken only for writing, so that hooks wait briefly. They may have added lines
    // since the ledger was read.
    if !entries.is_empty() {
        let ledger = Ledger::wait(&path)?;
        let mut listed = listed()?;
        entries.retain(|entry| listed.insert(entry.session_id.clone()));
        ledger.append(&entries)?;
    }
    crate::print(&entries)
}

/// `None` for a session that does not belong in the ledger, such as one that cannot be resumed.
fn entry(
    library: &Library,
    catalog: &Catalog,
    session: &Session,
    time: String,
) -> Option<LedgerEntry> {
    let external_id = session.external_id.as_deref().filter(|id| is_plain_id(id))?;
    let stored = catalog.get(&session.id);
    let folder = stored.and_then(|entry| entry.resume_folder()).or(session.cwd.as_deref());
    if session.resume.is_none() || folder.is_some_and(|folder| library.config.skips(folder)) {
        return None;
    }
    let prompts = match stored.map(|entry| prompts(library, entry)) {
        Some(Ok(prompts)) => prompts,
        Some(Err(why)) => {
            cli::fail(why);
            Prompts::default()
        }
        None => Prompts::default(),
    };
    let title = || Some(ledger::excerpt(&library.redactor, session.title.as_deref()?));
    let entry = LedgerEntry {
        time,
        agent: session.agent.clone(),
        cwd: folder.unwrap_or_default().to_owned(),
        branch: session.branch.as_deref().map(|name| library.redactor.text(name).into_owned()),
        prompt: prompts.first.or_else(title)?,
        latest: prompts.latest,
        // A record may come from anywhere, so its own command is not trusted.
        resume: resume_command(&session.agent, external_id, folder)?,
        ..LedgerEntry::default()
    };
    // Parsing the line fills in the ids exactly as a reader will see them.
    ledger::parse_line(&ledger::format_line(&entry))
}

/// A session's first prompt, and its latest if there are several, as the ledger holds them.
#[derive(Default)]
struct Prompts {
    first: Option<String>,
    latest: Option<String>,
}

/// Reads the cached text, which needs no adapter.
fn prompts(library: &Library, entry: &CatalogEntry) -> Result<Prompts> {
    library.scan_text(entry, &mut TextReader::default(), |prompts: &mut Prompts, block| {
        if block.class != Class::Talk {
            return;
        }
        for prompt in block.documents().filter(|document| document.kind == Kind::Prompt) {
            let slot =
                if prompts.first.is_none() { &mut prompts.first } else { &mut prompts.latest };
            *slot =
                Some(ledger::excerpt(&library.redactor, &String::from_utf8_lossy(&prompt.text)));
        }
    })
}
