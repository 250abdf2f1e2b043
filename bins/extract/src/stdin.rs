//! Extracting what comes on stdin: session records, or a transcript itself.

use std::collections::HashSet;
use std::io::{self, BufRead, BufReader, Cursor, IsTerminal, Read};
use std::path::Path;

use agents::Adapter;
use agents::discover::{Found, Survey};
use agents::extract::Streaming;
use base::error::{Error, ErrorExt, Result};
use base::id;
use cli::{Args, each_record};
use library::{CatalogEntry, Library};
use records::build;
use records::event::{self, AdapterName, Data, Event, Header, SourceName};
use records::line::type_of;
use records::session::Session;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::paths;
use crate::printer::Printer;

/// No record of a session is longer. A transcript's first line may be.
const LONGEST_RECORD: u64 = 1 << 20;

pub fn extract(
    args: &Args,
    forced: Option<&'static dyn Adapter>,
    how: &Streaming<'_>,
    out: &mut Printer,
) -> Result<()> {
    if io::stdin().is_terminal() {
        return Err(Error::usage("name a transcript, or pipe in 'store list'"));
    }
    let (mut stdin, mut first) = (BufReader::new(io::stdin().lock()), Vec::new());
    while first.trim_ascii().is_empty()
        && stdin.by_ref().take(LONGEST_RECORD).read_until(b'\n', &mut first)? > 0
    {}
    let holds_records = if cli::opens_array(&first) {
        stdin.by_ref().take(LONGEST_RECORD).read_to_end(&mut first)?;
        is_array_from_store(&first)
    } else {
        is_from_store(&first)
    };
    let input = Cursor::new(first).chain(stdin);
    if holds_records {
        return from_library(&Library::open(args.home()?)?, input, how, out);
    }
    let found = cli::keep_going(Found::spooled(Path::new("-"), input)?.unpack())?;
    paths::extract_found(&found.unwrap_or_default(), &mut Survey::default(), forced, how, out)
}

/// Whether this is the start of what `daybook list --json` prints. Some transcripts are arrays too.
fn is_array_from_store(start: &[u8]) -> bool {
    let elements = start.trim_ascii().strip_prefix(b"[").unwrap_or_default().trim_ascii();
    let first = serde_json::Deserializer::from_slice(elements).into_iter::<&RawValue>().next();
    elements == b"]" || matches!(first, Some(Ok(record)) if is_from_store(record.get().as_bytes()))
}

fn is_from_store(line: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Identified {
        id: String,
    }
    match type_of(line).as_deref() {
        // Some agents' transcripts open with this type too, but their ids are no digests.
        Ok("session") => {
            serde_json::from_slice(line).is_ok_and(|Identified { id }| id::is_digest(&id))
        }
        Ok("import") => true,
        _ => false,
    }
}

fn from_library(
    library: &Library,
    input: impl Read,
    how: &Streaming<'_>,
    out: &mut Printer,
) -> Result<()> {
    let catalog = cli::catalog(library)?;
    let mut done = HashSet::new();
    // A subagent that is listed before its parent waits, since it may yet follow that parent.
    let mut subagents = Vec::new();
    let mut stream = |entry: &CatalogEntry, out: &mut Printer| {
        let family = catalog.family(entry);
        if done.contains(&(entry.session.id.clone(), entry.session.version)) {
            return Ok(());
        }
        done.extend(
            family.iter().map(|member| (member.session.id.clone(), member.session.version)),
        );
        let mut begun = HashSet::new();
        let streamed = library.stream(&catalog, entry, how, &mut |event| {
            if event.seq == 0 {
                begun.insert(event.session_id.clone());
            }
            out.event(event)
        });
        if streamed.as_ref().is_err_and(|error| !error.is_fatal()) {
            // A header with no end tells the later stages that the session's events are lost.
            for lost in family.iter().filter(|member| !begun.contains(&member.session.id)) {
                out.event(header_event(&lost.session))?;
            }
        }
        streamed
    };
    each_record(input, |record| {
        if record.type_name != "session" {
            return out.line(record.line);
        }
        let session: Session = record.parse()?;
        let entry = catalog
            .get_version(&session.id, session.version)
            .map_or_else(|| catalog.find(&session.id), Ok)?;
        if entry.session.parent.is_some() {
            subagents.push(entry);
            return Ok(());
        }
        stream(entry, out)?;
        if record.is_last_buffered {
            out.flush()?;
        }
        Ok(())
    })?;
    subagents.into_iter().try_for_each(|entry| cli::keep_going(stream(entry, out)).map(drop))
}

fn header_event(session: &Session) -> Event {
    let header = build!(Header {
        title: session.title.clone(),
        adapter: build!(AdapterName { id: session.agent.clone() }),
        source: build!(SourceName { external_id: session.external_id.clone() }),
        cwd: session.cwd.clone(),
        branch: session.branch.clone(),
        parent: session.parent.clone(),
        started: session.started.clone(),
        updated: session.updated.clone(),
    });
    event::new(session.id.clone(), 0, Data::Imported(Box::new(header)))
}
