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
use library::document::Class;
use library::{Filter, Library};
use records::session::Hit;

use query::{Query, Syntax};

const DEFAULT_LIMIT: usize = 20;

const USAGE: &str = "\
usage: search [FLAGS] WORD...

Prints a hit record for each matching session, best first. Any word may match,
in any case, even inside an identifier. It searches the library, or the events
or session records that are piped in.

  --in PLACE     talk, tools, reasoning, summaries or books; by default all
  --exact        the words are one literal phrase
  --regex        the words are one regular expression
  --matches      a hit for every matching event
  --limit N      at most N hits: 20, or with --matches all
  --subagents    a subagent is a hit of its own, not its parent's
  --project NAME  --root DIR  --adapter NAME  --query TEXT
  --since TIME    --until TIME     choose sessions, as for 'store list'
  --json         changes nothing: hits are always JSON lines
  --library DIR  search this library
";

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
    cli::run("search", || {
        let mut args = Args::new(USAGE);
        let search = parse(&mut args)?;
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

fn parse(args: &mut Args) -> Result<Search> {
    let (mut classes, mut filter, mut syntax, mut every_match) =
        (Vec::new(), Filter::default(), Syntax::Words, false);
    while let Some(flag) = args.next_flag()? {
        match flag.as_str() {
            "--in" => classes.push(match args.value::<String>()?.as_str() {
                "talk" => Class::Talk,
                "tools" => Class::Tools,
                "reasoning" => Class::Reasoning,
                "summaries" => Class::Summaries,
                "books" => Class::Books,
                other => {
                    return Err(Error::usage(format!(
                        "--in takes talk, tools, reasoning, summaries or books, not '{other}'"
                    )));
                }
            }),
            "--exact" if syntax != Syntax::Regex => syntax = Syntax::Phrase,
            "--regex" if syntax != Syntax::Phrase => syntax = Syntax::Regex,
            "--exact" | "--regex" => return Err(Error::usage("give --exact or --regex, not both")),
            "--matches" => every_match = true,
            "--json" => {}
            _ => cli::take_filter(&mut filter, &flag, args)?,
        }
    }
    if classes.is_empty() {
        classes = Class::ALL.into_iter().filter(|&class| class != Class::Paths).collect();
    }
    Ok(Search { query: Query::new(&args.words().join(" "), syntax)?, classes, filter, every_match })
}
