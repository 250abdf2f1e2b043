//! The flags that choose sessions.

use base::error::Result;
use base::time::{self, DayEdge};
use library::store::Filter;

use crate::Args;

/// Takes `flag` if it is a filter's, and otherwise fails as for any unknown flag.
pub fn take_filter(filter: &mut Filter, flag: &str, args: &mut Args) -> Result<()> {
    match flag {
        "--project" => filter.projects.push(match args.value::<String>()? {
            here if here == "." => std::env::current_dir()?.to_string_lossy().into_owned(),
            name => name,
        }),
        "--root" => {
            // Logs hold resolved paths, but the folder may be gone, so both spellings are tried.
            let root = std::path::absolute(args.path()?)?;
            filter.roots.extend(root.canonicalize());
            filter.roots.push(root);
        }
        "--adapter" => {
            {
                // It may be a plugin's name, and this machine need not have the plugin.
                let name: String = args.value()?;
                filter.agents.push(
                    agents::built_in(&name).map_or(name, |adapter| adapter.about().id.to_owned()),
                );
            }
        }
        "--query" => filter.query = Some(args.value::<String>()?.to_lowercase()),
        "--since" => filter.since = Some(time::typed(&args.value::<String>()?, DayEdge::Start)?),
        "--until" => filter.until = Some(time::typed(&args.value::<String>()?, DayEdge::End)?),
        "--limit" => filter.limit = Some(args.value()?),
        "--subagents" => filter.subagents = true,
        _ => return Err(args.unknown()),
    }
    Ok(())
}
