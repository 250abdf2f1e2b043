//! search: finds sessions and ranks them, by scanning their text.

mod corpus;
mod counts;
mod english;
mod excerpt;
mod find;
mod matches;
mod output;
mod passages;
mod phrase;
mod query;
mod rank;
mod scan;
mod spelling;
mod stream;
mod term;
mod text;

use std::io::Write;
use std::mem::ManuallyDrop;
use std::process::ExitCode;

use base::error::{Error, ErrorExt, Result};
use cli::Args;
use cli::programs::render::JSON;
use cli::programs::search::{EXACT, IN, MATCHES, MAX_BYTES, PROGRAM, REGEX};
use library::document::Class;
use library::{Catalog, Filter, Library, TextSpool};

use corpus::Target;
use output::{Budget, HitWriter};
use query::{MAX_TERMS, Query, Syntax};
use stream::Stream;

const DEFAULT_LIMIT: usize = 20;

/// The query and the flags.
pub struct Search<'a> {
    library: &'a Library,
    query: Query,
    classes: Vec<Class>,
    filter: Filter,
    every_match: bool,
    /// The most sessions to show, or the most hits with `every_match`.
    limit: usize,
    budget: Option<Budget>,
}

impl Search<'_> {
    /// Tells the person something about the query, which may itself hold a secret.
    fn note(&self, message: &str) {
        cli::say(self.library.redactor.text(message));
    }
}

fn main() -> ExitCode {
    cli::run(&PROGRAM, |args| {
        let library = Library::open_with_adapters(args.home()?)?;
        let mut search = parse(args, &library)?;
        if search.query.is_shortened {
            search.note(&format!("only the first {MAX_TERMS} words are searched for"));
        }
        let max_hits = if search.every_match { search.limit } else { usize::MAX };
        let mut hits = HitWriter::new(cli::stdout()?, max_hits, search.budget);
        if stream::is_piped() {
            search_stream(&mut search, &mut hits)?;
        } else {
            search_library(&mut search, &mut hits)?;
        }
        hits.out.flush()?;
        Ok(if hits.printed > 0 { cli::SUCCESS } else { cli::FAILURE })
    })
}

fn search_library(search: &mut Search<'_>, hits: &mut HitWriter<impl Write>) -> Result<()> {
    // Freeing a large catalog takes longer than ending the process does.
    let catalog = ManuallyDrop::new(cli::catalog(search.library)?);
    let mut targets = corpus::stored(search.library, &catalog, &search.filter, None);
    if targets.is_empty() && search.classes != [Class::Books] {
        cli::explain_no_sessions(search.library, &catalog);
    }
    if search.classes.contains(&Class::Books) && !search.filter.narrows() && !catalog.is_confined {
        targets.extend(corpus::books(search.library));
    }
    print_hits(search, &targets, hits)
}

fn search_stream(search: &mut Search<'_>, hits: &mut HitWriter<impl Write>) -> Result<()> {
    let mut stream = Stream::default();
    let spool = &TextSpool::write(|spool| stream.read(search, spool, hits))?;
    if !stream.sessions.is_empty() && search.filter.needs_library() {
        return Err(Error::usage(
            "--file and --pr do not work on events; give them to 'store list'",
        ));
    }
    let ids = &stream.library_ids;
    let catalog = if ids.is_empty() { Catalog::default() } else { cli::catalog(search.library)? };
    let mut targets = corpus::stored(search.library, &catalog, &search.filter, Some(ids));
    targets.extend(
        stream
            .sessions
            .iter()
            .filter_map(|session| Some(Target::Piped { spool, start: session.start?, session })),
    );
    print_hits(search, &targets, hits)
}

fn print_hits(
    search: &mut Search<'_>,
    targets: &[Target<'_>],
    hits: &mut HitWriter<impl Write>,
) -> Result<()> {
    let mut found = find::find(search, targets)?;
    if search.every_match {
        return matches::print(search, found, hits);
    }
    found.keep_best(search.limit);
    let best = match search.budget {
        Some(budget) => passages::passages(search, &found, budget.bytes()),
        None => passages::snippets(search, &found),
    };
    best.iter().try_for_each(|hit| hits.print(hit))
}

fn parse<'a>(args: &Args, library: &'a Library) -> Result<Search<'a>> {
    let syntax = match (args.has(EXACT), args.has(REGEX)) {
        (false, false) => Syntax::Words,
        (true, false) => Syntax::Exact,
        (false, true) => Syntax::Regex,
        (true, true) => return Err(Error::usage("give --exact or --regex, not both")),
    };
    let (filter, every_match) = (args.filter()?, args.has(MATCHES));
    let limit = filter.limit.unwrap_or(if every_match { usize::MAX } else { DEFAULT_LIMIT });
    let budget = args.get(MAX_BYTES)?.map(if args.has(JSON) { Budget::Json } else { Budget::Text });
    let places = args.get_all::<String>(IN)?;
    let mut classes = places.iter().map(|place| class(place)).collect::<Result<Vec<_>>>()?;
    if classes.is_empty() {
        classes = Class::ALL.into_iter().filter(|&class| class != Class::Paths).collect();
    }
    let query = Query::new(&args.words().join(" "), syntax)?;
    Ok(Search { library, query, classes, filter, every_match, limit, budget })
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
