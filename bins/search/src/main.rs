//! search: finds sessions and ranks them, by scanning their text.

mod counts;
mod in_books;
mod in_library;
mod in_stream;
mod query;
mod rank;
mod scan;
mod snippet;

use std::io::Write;
use std::process::ExitCode;

use base::error::{Error, ErrorExt, Result};
use base::lines::write_record;
use cli::Args;
use cli::programs::search::{EXACT, IN, MATCHES, PROGRAM, REGEX};
use library::document::Class;
use library::{Filter, Library};
use records::session::Hit;

use query::{Query, Syntax};

const DEFAULT_LIMIT: usize = 20;

/// The query and the flags.
pub struct Search {
    query: Query,
    classes: Vec<Class>,
    filter: Filter,
    every_match: bool,
}

/// Prints hits, up to the limit.
pub struct HitWriter<W> {
    out: W,
    printed: usize,
    limit: usize,
}

impl<W: Write> HitWriter<W> {
    fn remaining(&self) -> usize {
        self.limit - self.printed
    }

    fn print(&mut self, hit: &Hit) -> Result<()> {
        if self.remaining() == 0 {
            return Ok(());
        }
        self.printed += 1;
        write_record(&mut self.out, hit)
    }
}

fn main() -> ExitCode {
    cli::run(&PROGRAM, |args| {
        let search = parse(args)?;
        let library = Library::open_with_adapters(args.home()?)?;
        let limit = search.filter.limit.unwrap_or(if search.every_match {
            usize::MAX
        } else {
            DEFAULT_LIMIT
        });
        let mut hits = HitWriter { out: cli::stdout()?, printed: 0, limit };
        if in_stream::is_piped() {
            in_stream::search(&search, &library, &mut hits)?;
        } else {
            in_library::search(&search, &library, None, &mut hits)?;
        }
        hits.out.flush()?;
        Ok(if hits.printed > 0 { cli::SUCCESS } else { cli::FAILURE })
    })
}

fn parse(args: &Args) -> Result<Search> {
    let syntax = match (args.has(EXACT), args.has(REGEX)) {
        (false, false) => Syntax::Words,
        (true, false) => Syntax::Phrase,
        (false, true) => Syntax::Regex,
        (true, true) => return Err(Error::usage("give --exact or --regex, not both")),
    };
    let (filter, every_match) = (args.filter()?, args.has(MATCHES));
    let places = args.get_all::<String>(IN)?;
    let mut classes = places.iter().map(|place| class(place)).collect::<Result<Vec<_>>>()?;
    if classes.is_empty() {
        classes = Class::ALL.into_iter().filter(|&class| class != Class::Paths).collect();
    }
    Ok(Search { query: Query::new(&args.words().join(" "), syntax)?, classes, filter, every_match })
}

fn class(place: &str) -> Result<Class> {
    match place {
        "talk" => Ok(Class::Talk),
        "tools" => Ok(Class::Tools),
        "reasoning" => Ok(Class::Reasoning),
        "summaries" => Ok(Class::Summaries),
        "books" => Ok(Class::Books),
        other => Err(Error::usage(format!(
            "--in takes talk, tools, reasoning, summaries or books, not '{other}'"
        ))),
    }
}
