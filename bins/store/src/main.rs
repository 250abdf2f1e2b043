//! store: keeps every byte of every session, and gives it back.

mod add;
mod choose;
mod destination;
mod export;
mod for_readers;
mod forget;
mod hand_back;
mod in_use;
mod launch;
mod read;
mod restore;
mod resume;
mod ssh;
mod start;
mod summaries;
mod sync;
mod verify;

use std::io::Write;
use std::process::ExitCode;

use base::error::Result;
use base::files::{Durability, replace_file};
use base::lines::write_record;
use cli::Args;
use cli::programs::store::PROGRAM;
use library::Library;
use records::store::AdapterRecord;

fn main() -> ExitCode {
    cli::run(&PROGRAM, |args| match args.command() {
        "add" => add::run(args),
        "list" => read::list(args),
        "cat" => read::cat(args),
        "restore" => restore::run(args),
        "resume" => resume::run(args),
        "start" => start::run(args),
        "verify" => verify::run(args),
        "forget" => forget::run(args),
        "export" => export::run(args),
        "sync" => sync::run(args),
        "summaries" => read::summaries(args),
        "put" => summaries::put(args),
        "drop" => summaries::drop(args),
        "cache" => for_readers::cache(args),
        "identify" => for_readers::identify(args),
        "live" => for_readers::live(args),
        "init" => init(args),
        "adapters" => adapters(args),
        _ => Err(args.unknown_command()),
    })
}

fn init(args: &Args) -> Result<u8> {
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
    library::last_config::remember(&library.home);
    cli::say(format_args!(
        "the library in {} is ready; 'daybook import' fills it",
        library.home.root().display()
    ));
    Ok(cli::SUCCESS)
}

fn adapters(args: &Args) -> Result<u8> {
    args.no_operands()?;
    let mut out = cli::stdout()?;
    for adapter in agents::with_plugins() {
        let (about, support) = (adapter.about(), adapter.support());
        let record = AdapterRecord {
            id: about.id.to_owned(),
            version: about.version.to_owned(),
            description: about.description.to_owned(),
            home: adapter.home().map(|home| home.to_string_lossy().into_owned()),
            checked: (!support.checked.is_empty()).then(|| support.checked.to_owned()),
            works: support.works().into_iter().map(str::to_owned).collect(),
        };
        write_record(&mut out, &record)?;
    }
    out.flush()?;
    Ok(cli::SUCCESS)
}
