//! `store export`

use std::io::Write;

use base::error::{Error, ErrorExt, Result};
use cli::Args;
use cli::programs::store::{FORMAT, REDACT};
use library::Library;
use library::export::{Export, ExportFormat};

pub fn run(args: &Args) -> Result<u8> {
    let format = match args.get::<String>(FORMAT)?.as_deref() {
        None | Some("jsonl") => ExportFormat::Jsonl,
        Some("json") => ExportFormat::Json,
        Some(other) => return Err(Error::usage(format!("'{other}' is not a format of exports"))),
    };
    let export = Export { format, redact: args.has(REDACT), notify: &cli::report };
    let [name] = &args.words()[..] else { return Err(Error::usage("name one session by its id")) };
    let library = Library::open_with_adapters(args.home()?)?;
    let catalog = cli::catalog(&library)?;
    let mut out = cli::stdout()?;
    let has_secrets = export.write(&library, &catalog, catalog.find(name)?, &mut out)?;
    out.flush()?;
    if has_secrets && !export.redact {
        cli::warn(
            "this export holds secrets; --redact removes them, and 'daybook secrets' lists them",
        );
    }
    Ok(cli::SUCCESS)
}
