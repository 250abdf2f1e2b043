//! book: appends to a Book, or refuses.

mod folder;
mod live;
mod request;
mod timeline;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use base::error::{Error, ErrorExt, Result};
use base::lines::{write_line, write_record};
use base::text;
use cli::programs::book::{CALL, PROGRAM, QUOTE, SESSION, SPEAKER, TURN};
use cli::{Args, each_record};
use library::books::books_folder;
use library::config::Config;
use records::summary::{Claim, Delivery, Receipt};
use redact::Redactor;

use folder::BookFolder;

fn main() -> ExitCode {
    cli::run(&PROGRAM, run)
}

fn run(args: &Args) -> Result<u8> {
    let (home, words, mut out) = (args.home()?, args.words(), cli::stdout()?);
    let config = Config::load(&home)?;
    let writer =
        Writer { folder: BookFolder(books_folder(&home, &config)), redactor: config.redactor()? };
    match (args.command(), &words[..]) {
        ("add", [name, words]) => {
            let mut claim = Claim {
                book: name.clone(),
                claim: words.clone(),
                quote: args.get(QUOTE)?,
                session_id: args.get(SESSION)?.unwrap_or_default(),
                turn: args.get(TURN)?,
                ..Claim::default()
            };
            if let Some(speaker) = args.get::<String>(SPEAKER)? {
                claim.speaker = request::speaker(&speaker)?;
            }
            if let Some(call) = args.get::<String>(CALL)?
                && let Some(session_id) = live::session_of_call(&call, &home)?
            {
                claim.session_id = session_id;
            }
            writer.deliver(live::fill_session_and_turn(claim, &home)?, None, &mut out)?;
        }
        ("new", [name]) => writeln!(out, "{}", writer.folder.create(name)?.display())?,
        ("list", []) => writer.folder.names().try_for_each(|name| writeln!(out, "{name}"))?,
        ("", []) if !io::stdin().is_terminal() => writer.filter(&mut out)?,
        _ => {
            return Err(Error::usage(
                "give 'add NAME CLAIM', 'new NAME' or 'list', or pipe in claims",
            ));
        }
    }
    out.flush()?;
    Ok(cli::SUCCESS)
}

struct Writer {
    folder: BookFolder,
    redactor: Redactor,
}

impl Writer {
    fn filter(&self, out: &mut impl Write) -> Result<()> {
        each_record(io::stdin().lock(), |record| {
            if matches!(&*record.type_name, "claim" | "") {
                let (claim, objection) = request::read(record.parse()?);
                self.deliver(claim, objection, out)?;
            } else {
                write_line(out, record.line)?;
            }
            Ok(out.flush()?)
        })
    }

    fn deliver(&self, claim: Claim, objection: Option<String>, out: &mut impl Write) -> Result<()> {
        let line =
            |words: &str| text::one_line(&self.redactor.text(&text::printable(words)), usize::MAX);
        let claim =
            Claim { claim: line(&claim.claim), quote: claim.quote.as_deref().map(line), ..claim };
        let outcome = match objection.or_else(|| claim.objection()) {
            Some(objection) => Err(Error::new(objection)),
            None => {
                timeline::entry(&claim).and_then(|entry| self.folder.append(&claim.book, &entry))
            }
        };
        let (book, reason) =
            (line(&claim.book), outcome.as_ref().err().map(|why| line(&why.to_string())));
        if let Some(reason) = &reason {
            cli::fail(format_args!("refused for '{book}': {reason}"));
        }
        let (status, session_id) = (outcome.unwrap_or(Delivery::Refused), line(&claim.session_id));
        write_record(out, &Receipt { book, session_id, status, reason, claim: claim.claim })
    }
}
