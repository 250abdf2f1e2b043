//! store: keeps every byte of every session, and gives it back.

mod add;
mod choose;
mod export;
mod for_readers;
mod forget;
mod read;
mod restore;
mod resume;
mod summaries;
mod sync;
mod verify;

use std::io::Write;
use std::process::ExitCode;

use base::error::{Error, ErrorExt, Result};
use base::files::{Durability, replace_file};
use base::lines::write_record;
use cli::Args;
use library::Library;
use records::store::AdapterRecord;

const USAGE: &str = "\
usage: store add [--adapter NAME] [--max-bytes N] [--quiet] [--refresh] [PATH...]
       store list [FILTER...] [ID...]
       store cat [--file NAME] [--files] ID
       store restore ID...
       store resume [--print] [--cwd DIR] ID | WORD...
       store verify [--repair]
       store forget [--force] ID...
       store export [--format json|jsonl] [--redact] ID
       store sync OTHER
       store summaries [FILTER...] [ID...]
       store cache [ID] | identify PATH | live ID
       store put | drop | init | adapters

Keeps transcripts in the library. All but 'cat' and 'resume' print JSON lines.
An ID is 8 or more characters of either id; ID@N is version N.

  add       keep what is new in each PATH, or in every known agent's home
              --adapter NAME  read files as this format instead of detecting it
              --max-bytes N   how far a compressed file may expand (4G)
              --quiet         print nothing but errors
              --refresh       as --quiet, but trouble is only a warning, and a
                              library named by --library is left alone
  list      print session records, newest first
              --project NAME  --root DIR     --adapter NAME  --query TEXT
              --since TIME    --until TIME   --limit N       --subagents
              --all-versions  a record for each version, not only the fullest
              --require-id    refuse to list everything if no ID is given
  cat       print a transcript byte for byte, not redacted
              --files         name the session's stored files instead
              --file NAME     print that one
  restore   put deleted sessions back into the agent's folder
  resume    start the agent on a session, restoring it if need be
              --print         only print the command
              --cwd DIR       resume in this folder
  verify    check every digest; --repair mends from the sources that remain
  forget    remove sessions for good; --force even if a fork needs one
  export    print a session losslessly; --redact removes its secrets
  sync      merge this library and the one in the folder OTHER, both ways
  summaries as list, with each session's summary after it
  put       keep the summaries on stdin, and pass all records on
  drop      delete the summaries and marks of the sessions on stdin
  cache     rebuild the cache if it is stale, and print the catalog or ID's text
  identify  print the ids of the sessions in a transcript
  live      print a session's events from its agent's own file, not redacted
  init      create an empty library
  adapters  print the formats that can be read

  --library DIR  use this folder instead of $DAYBOOK_HOME or ~/.daybook
";

fn main() -> ExitCode {
    cli::run("store", || {
        let mut args = Args::new(USAGE);
        match args.subcommand()?.as_deref() {
            Some("add") => add::run(args),
            Some("list") => read::list(args),
            Some("cat") => read::cat(args),
            Some("restore") => restore::run(args),
            Some("resume") => resume::run(args),
            Some("verify") => verify::run(args),
            Some("forget") => forget::run(args),
            Some("export") => export::run(args),
            Some("sync") => sync::run(args),
            Some("summaries") => read::summaries(args),
            Some("put") => summaries::put(args),
            Some("drop") => summaries::drop(args),
            Some("cache") => args.no_flags().and_then(|()| for_readers::cache(&args)),
            Some("identify") => args.no_flags().and_then(|()| for_readers::identify(&args)),
            Some("live") => args.no_flags().and_then(|()| for_readers::live(&args)),
            Some("init") => init(args),
            Some("adapters") => adapters(args),
            Some(other) => Err(Error::usage(format!("'{other}' is not a command of store"))),
            None => Err(Error::usage("a command is needed")),
        }
    })
}

fn init(mut args: Args) -> Result<u8> {
    args.no_flags()?;
    args.no_operands()?;
    let library = Library::open_with_adapters(args.home()?)?;
    library.init()?;
    if !library.home.config().exists() {
        replace_file(
            &library.home.config(),
            b"{\n  \"skip_projects\": []\n}\n",
            Durability::Synced,
        )?;
    }
    cli::say(format_args!(
        "the library in {} is ready; 'daybook import' fills it",
        library.home.root().display()
    ));
    Ok(cli::SUCCESS)
}

fn adapters(mut args: Args) -> Result<u8> {
    args.no_flags()?;
    args.no_operands()?;
    let mut out = cli::stdout()?;
    for adapter in agents::with_plugins() {
        let about = adapter.about();
        let record = AdapterRecord {
            id: about.id.to_owned(),
            version: about.version.to_owned(),
            description: about.description.to_owned(),
            home: adapter.home().map(|home| home.to_string_lossy().into_owned()),
        };
        write_record(&mut out, &record)?;
    }
    out.flush()?;
    Ok(cli::SUCCESS)
}
