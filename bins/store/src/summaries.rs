//! `store put` and `store drop`

use std::collections::HashSet;
use std::io::{self, Write};

use daybook::internal::cli::{self, Args};
use daybook::internal::library::Library;
use daybook::internal::record::each_record;
use daybook::internal::summary::Summary;
use daybook::{Result, Session};

/// Keeps the summaries on stdin. A summary is passed on once it is safe, and not before.
pub fn put(mut args: Args) -> Result<u8> {
    args.no_flags()?;
    args.no_operands()?;
    let (library, mut out) = (Library::open(args.home()?)?, cli::stdout()?);
    let read = each_record(io::stdin().lock(), |record| {
        if record.type_name == "summary" {
            library.put_summary(&record.parse()?)?;
        }
        cli::write_line(&mut out, record.line)?;
        Ok(out.flush()?)
    });
    // Hooks read titles from the cache, and cannot stop to bring it up to date.
    library.catalog()?;
    read.map(|()| cli::SUCCESS)
}

/// Deletes the summaries of the sessions that the records on stdin name, and passes the records on.
pub fn drop(mut args: Args) -> Result<u8> {
    args.no_flags()?;
    args.no_operands()?;
    let library = Library::open(args.home()?)?;
    let (mut ids, mut lines) = (HashSet::new(), Vec::new());
    each_record(io::stdin().lock(), |record| {
        match &*record.type_name {
            "session" => ids.insert(record.parse::<Session>()?.id),
            "summary" => ids.insert(record.parse::<Summary>()?.session_id),
            _ => false,
        };
        cli::write_line(&mut lines, record.line)
    })?;
    if !ids.is_empty() {
        library.drop_summaries(&ids)?;
        library.catalog()?;
    }
    let mut out = cli::stdout()?;
    out.write_all(&lines)?;
    out.flush()?;
    Ok(cli::SUCCESS)
}
