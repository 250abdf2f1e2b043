//! `store restore`

use std::io::{self, Read, Write};
use std::time::SystemTime;

use base::error::{Error, ErrorExt, Result};
use base::files::{Draft, Durability};
use base::lines::write_record;
use cli::Args;
use library::{CatalogEntry, Library};
use records::store::Restored;

use crate::destination::{Destination, Presence, destinations};
use crate::hand_back::HandBack;
use crate::in_use::is_in_use;

pub fn run(args: &Args) -> Result<u8> {
    if args.operands.is_empty() {
        return Err(Error::usage("name the session to restore"));
    }
    let library = Library::open(args.home()?)?;
    let catalog = cli::catalog(&library)?;
    let (mut out, mut status) = (cli::stdout()?, cli::TROUBLE);
    for name in args.words() {
        let restored = catalog
            .find(&name)
            .map(|entry| catalog.resumable(catalog.top(entry)))
            .and_then(|entry| match HandBack::plan(&library, &catalog, entry)? {
                Some(hand_back) => hand_back.execute(None),
                None => restore(entry, &destinations(&library, &catalog, entry)?, &|problem| {
                    cli::fail(problem)
                }),
            });
        if let Some(restored) = cli::keep_going(restored)? {
            status = cli::SUCCESS;
            write_record(&mut out, &restored)?;
        }
    }
    out.flush()?;
    Ok(status)
}

/// A side file that cannot be put back is given to `report`, and the rest is restored.
pub fn restore(
    entry: &CatalogEntry,
    destinations: &[Destination],
    report: &dyn Fn(String),
) -> Result<Restored> {
    let (session_id, resume) = (entry.session.id.clone(), entry.record().resume);
    let mut restored = Restored { session_id, resume, ..Restored::default() };
    for destination in destinations {
        let path = destination.path.to_string_lossy().into_owned();
        let list = match put_back(entry, destination) {
            Ok(Done::Written) => &mut restored.written,
            Ok(Done::Extended) => &mut restored.extended,
            Ok(Done::Present) => &mut restored.present,
            Ok(Done::Conflict(why)) => {
                report(format!("{path}: {why}"));
                &mut restored.conflicts
            }
            Err(why) if destination.is_essential => return Err(why.about(path)),
            Err(why) => {
                report(format!("{path}: not restored: {why}"));
                &mut restored.missing
            }
        };
        list.push(path);
    }
    // The agent's clean-up goes by modification time, and would delete the files that had survived.
    if !restored.written.is_empty() {
        for path in &restored.present {
            fs_err::File::open(path)?.file().set_modified(SystemTime::now())?;
        }
        let updated = entry.session.updated.as_deref().and_then(base::time::recorded);
        let agent = agents::find_agent(&entry.session.agent);
        if let Some(warning) =
            agent.zip(updated).and_then(|(agent, time)| agent.restore_warning(time))
        {
            cli::warn(warning);
        }
    }
    Ok(restored)
}

enum Done {
    Written,
    Extended,
    Present,
    Conflict(&'static str),
}

/// No byte of the agent's is lost: a file that is there is changed only by adding to it.
fn put_back(entry: &CatalogEntry, destination: &Destination) -> Result<Done> {
    let Destination { file, path, .. } = destination;
    let draft = || -> Result<Draft> {
        let draft = Draft::new(path)?;
        io::copy(&mut file.open()?, &mut draft.file())?;
        Ok(draft)
    };
    Ok(match destination.presence()? {
        Presence::Whole => Done::Present,
        Presence::Different => Done::Conflict("a different file is there; move it away first"),
        Presence::Absent => draft()?.commit_new(Durability::Synced).map(|_| Done::Written)?,
        _ if is_in_use(&entry.session, path) => Done::Conflict(
            "it lacks turns that the library has, but is in use; end that session first",
        ),
        Presence::Start(offset) => {
            let mut rest = file.open()?;
            io::copy(&mut rest.by_ref().take(offset), &mut io::sink())?;
            let mut log = fs_err::OpenOptions::new().append(true).open(path)?;
            io::copy(&mut rest, &mut log)?;
            log.sync_all()?;
            Done::Extended
        }
        Presence::End => draft()?.commit(Durability::Synced).map(|_| Done::Extended)?,
    })
}
