//! `store put` and `store drop`

use std::collections::HashSet;
use std::io::{self, Write};

use base::error::Result;
use base::lines::write_line;
use cli::{Args, each_record};
use library::Library;
use records::session::Session;
use records::summary::Summary;

/// Stores the summaries on stdin. A summary is passed on only after it is on disk.
pub fn put(args: &Args) -> Result<u8> {
    args.no_operands()?;
    let (library, mut out) = (Library::open_with_adapters(args.home()?)?, cli::stdout()?);
    let read = each_record(io::stdin().lock(), |record| {
        if record.type_name == "summary" {
            library.put_summary(&record.parse()?)?;
        }
        write_line(&mut out, record.line)?;
        Ok(out.flush()?)
    });
    // This updates the cache. Hooks read titles from it, and have no time to rebuild it.
    cli::catalog(&library)?;
    read.map(|()| cli::SUCCESS)
}

/// Deletes the summaries of the sessions that the records on stdin name, and passes the records on.
pub fn drop(args: &Args) -> Result<u8> {
    args.no_operands()?;
    let library = Library::open_with_adapters(args.home()?)?;
    let (mut ids, mut lines) = (HashSet::new(), Vec::new());
    each_record(io::stdin().lock(), |record| {
        match &*record.type_name {
            "session" => ids.insert(record.parse::<Session>()?.id.parse()?),
            "summary" => ids.insert(record.parse::<Summary>()?.session_id.parse()?),
            _ => false,
        };
        write_line(&mut lines, record.line)
    })?;
    if !ids.is_empty() {
        library.drop_summaries(&ids)?;
        cli::catalog(&library)?;
    }
    let mut out = cli::stdout()?;
    out.write_all(&lines)?;
    out.flush()?;
    Ok(cli::SUCCESS)
}
