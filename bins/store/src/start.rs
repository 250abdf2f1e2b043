//! `store start`

use std::io::Write;
use std::os::unix::process::CommandExt;

use base::error::{Error, ErrorExt, Result};
use base::text;
use cli::Args;
use cli::programs::store::{PRINT, PROMPT, TO};
use library::Library;
use records::handoff;

use crate::launch::{Launcher, cannot_start, chosen_folder};

/// Starts an agent with a briefing, in the folder of the session that the briefing names.
pub fn run(args: &Args) -> Result<u8> {
    args.no_operands()?;
    let name = args.get::<String>(TO)?.unwrap_or_default();
    let prompt = text::printable(&args.get::<String>(PROMPT)?.unwrap_or_default()).into_owned();
    let starts = |agent: &'static dyn agents::Agent| Some((agent, agent.start_with_prompt()?));
    let Some((agent, start)) = agents::find_agent(&name).and_then(starts) else {
        let known = agents::known_agents().iter().copied().filter_map(starts);
        let names: Vec<_> = known.map(|(agent, _)| agent.about().id).collect();
        return Err(Error::usage(format!("--to {name}: write {}", names.join(" or "))));
    };
    let briefing =
        handoff::find(&prompt).ok_or_else(|| Error::usage("--prompt needs a briefing"))?;
    let catalog = cli::catalog(&Library::open(args.home()?)?)?;
    let launcher = Launcher::new(agent, catalog.find(briefing.session_id)?, chosen_folder(args)?);
    let words: Vec<String> = start.iter().copied().chain([&*prompt]).map(str::to_owned).collect();
    if !args.has(PRINT) {
        launcher.check_folder()?;
        return Err(cannot_start(&words, launcher.command(&words).exec()));
    }
    launcher.check_folder().unwrap_or_else(cli::warn);
    // The briefing's lines stay lines, so that it can be read before it is run.
    let command = shlex::try_join(words.iter().map(String::as_str))
        .map_err(|why| Error::new(why.to_string()))?;
    let mut out = cli::stdout()?;
    writeln!(out, "{}", launcher.shell_line([command]))?;
    out.flush()?;
    Ok(cli::SUCCESS)
}
