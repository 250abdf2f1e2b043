//! `store export`

use std::io::Write;

use base::error::{Error, ErrorExt, Result};
use cli::Args;
use library::Library;
use library::export::{Export, ExportFormat};

pub fn run(mut args: Args) -> Result<u8> {
    let mut export = Export { format: ExportFormat::Jsonl, redact: false, notify: &cli::report };
    while let Some(flag) = args.next_flag()? {
        match flag.as_str() {
            "--format" => {
                export.format = match args.value::<String>()?.as_str() {
                    "jsonl" => ExportFormat::Jsonl,
                    "json" => ExportFormat::Json,
                    other => {
                        return Err(Error::usage(format!("'{other}' is not a format of exports")));
                    }
                }
            }
            "--redact" => export.redact = true,
            _ => return Err(args.unknown()),
        }
    }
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
