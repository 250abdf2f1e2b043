//! `store verify`

use std::io::Write;

use agents::discover::Survey;
use base::error::Result;
use base::lines::write_record;
use cli::Args;
use library::{Fault, Library};
use records::store::VerifyReport;

pub fn run(mut args: Args) -> Result<u8> {
    let mut repair = false;
    while let Some(flag) = args.next_flag()? {
        match flag.as_str() {
            "--repair" => repair = true,
            _ => return Err(args.unknown()),
        }
    }
    args.no_operands()?;
    let library = Library::open_with_adapters(args.home()?)?;
    let mut verdict = library.verify()?;
    let paths = |faults: &[Fault]| {
        faults.iter().map(|fault| fault.path.to_string_lossy().into_owned()).collect::<Vec<_>>()
    };
    let mut repaired = paths(&verdict.faults);
    if repair && !verdict.faults.is_empty() {
        let mut survey = Survey::default();
        let mut found: Vec<_> = verdict
            .faults
            .iter()
            .flat_map(|fault| &fault.sources)
            .flat_map(|path| survey.path(path))
            .collect();
        // A damaged manifest cannot say where its source is.
        if verdict.faults.iter().any(|fault| fault.sources.is_empty()) && !args.names_library() {
            found.extend(survey.homes());
        }
        library.import(&found, None, &drop)?;
        verdict = library.verify()?;
    }
    let damaged = paths(&verdict.faults);
    repaired.retain(|path| !damaged.contains(path));
    verdict.faults.iter().for_each(|fault| cli::fail(&fault.error));
    if repair && !damaged.is_empty() {
        cli::say(
            "no source has those bytes any more; copy the files named above from a backup of the library",
        );
    }
    let mut out = cli::stdout()?;
    write_record(
        &mut out,
        &VerifyReport { sessions: verdict.sessions, files: verdict.files, damaged, repaired },
    )?;
    out.flush()?;
    Ok(cli::SUCCESS)
}
