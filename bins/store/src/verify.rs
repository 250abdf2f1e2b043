//! `store verify`

use std::collections::BTreeSet;
use std::io::Write;

use agents::discover::Survey;
use base::error::Result;
use base::lines::write_record;
use cli::Args;
use cli::programs::store::REPAIR;
use library::{Fault, Library};
use records::store::VerifyReport;

pub fn run(args: &Args) -> Result<u8> {
    let repair = args.has(REPAIR);
    args.no_operands()?;
    let library = Library::open_with_adapters(args.home()?)?;
    let mut verification = library.verify()?;
    let paths = |faults: &[Fault]| {
        faults.iter().map(|fault| fault.path.to_string_lossy().into_owned()).collect::<Vec<_>>()
    };
    let mut repaired = paths(&verification.faults);
    if repair && !verification.faults.is_empty() {
        let mut survey = Survey::default();
        let mut found: Vec<_> = verification
            .faults
            .iter()
            .flat_map(|fault| &fault.sources)
            // A session in a database or an export has a path inside that file's.
            .filter_map(|path| path.ancestors().find(|file| file.is_file()))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .flat_map(|path| survey.path(path))
            .collect();
        // A damaged manifest cannot say where its source is.
        if verification.faults.iter().any(|fault| fault.sources.is_empty()) && !args.names_library()
        {
            found.extend(survey.homes());
        }
        library.import(&found, None, &drop)?;
        verification = library.verify()?;
    }
    let damaged = paths(&verification.faults);
    repaired.retain(|path| !damaged.contains(path));
    verification.faults.iter().for_each(|fault| cli::fail(&fault.error));
    if repair && !damaged.is_empty() {
        cli::say(
            "no source has those bytes any more; copy the files named above from a backup of the library",
        );
    }
    let strays =
        verification.strays.iter().map(|path| path.to_string_lossy().into_owned()).collect();
    let mut out = cli::stdout()?;
    write_record(
        &mut out,
        &VerifyReport {
            sessions: verification.sessions,
            files: verification.files,
            damaged,
            repaired,
            strays,
        },
    )?;
    out.flush()?;
    Ok(cli::SUCCESS)
}
