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
use cli::{Args, each_record};
use library::books::books_folder;
use library::config::Config;
use records::summary::{Claim, Delivery, Receipt};
use redact::Redactor;

use folder::BookFolder;

const USAGE: &str = "\
usage: daybook book add [FLAGS] NAME CLAIM
       daybook book new NAME
       daybook book list
       daybook book < RECORDS

Appends claims to the Timeline of a Book, and prints a receipt for each. It changes
nothing that is already there, and only 'new', which is for the owner, makes a Book.

  add   append one claim
          --speaker WHO  who said it: person, or agent (the default)
          --quote TEXT   their own words
          --session ID   where (default: the agent's session that runs this)
          --turn N       in which turn (default: their latest, or the one with the quote)
  new   start a Book, and print its path
  list  print the names of the Books

  --library DIR  use this folder instead of $DAYBOOK_HOME or ~/.daybook
";

fn main() -> ExitCode {
    cli::run("book", run)
}

fn run() -> Result<u8> {
    let (mut args, mut claim) = (Args::new(USAGE), Claim::default());
    while let Some(flag) = args.next_flag()? {
        match flag.as_str() {
            "--speaker" => claim.speaker = request::speaker(&args.value::<String>()?)?,
            "--quote" => claim.quote = Some(args.value()?),
            "--session" => claim.session_id = args.value()?,
            "--turn" => claim.turn = Some(args.value()?),
            _ => return Err(args.unknown()),
        }
    }
    let (home, words, mut out) = (args.home()?, args.words(), cli::stdout()?);
    let config = Config::load(&home)?;
    let writer =
        Writer { folder: BookFolder(books_folder(&home, &config)), redactor: config.redactor()? };
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["add", name, words] => {
            let claim = Claim { book: name.to_owned(), claim: words.to_owned(), ..claim };
            writer.deliver(live::fill_session_and_turn(claim, &home)?, None, &mut out)?;
        }
        _ if claim != Claim::default() => return Err(Error::usage("those flags go with 'add'")),
        ["new", name] => writeln!(out, "{}", writer.folder.create(name)?.display())?,
        ["list"] => writer.folder.names().try_for_each(|name| writeln!(out, "{name}"))?,
        [] if !io::stdin().is_terminal() => writer.filter(&mut out)?,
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
