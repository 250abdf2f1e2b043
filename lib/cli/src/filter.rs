//! Reads the flags that choose sessions.

use base::error::Result;
use base::time::{self, DayEdge};
use library::Filter;

use crate::Args;
use crate::programs::filters::{ADAPTER, LIMIT, PROJECT, QUERY, ROOT, SINCE, SUBAGENTS, UNTIL};

impl Args {
    pub fn filter(&self) -> Result<Filter> {
        let time = |flag, edge| {
            self.get::<String>(flag)?.map(|typed| time::typed(&typed, edge)).transpose()
        };
        let mut filter = Filter {
            query: self.get::<String>(QUERY)?.map(|text| text.to_lowercase()),
            since: time(SINCE, DayEdge::Start)?,
            until: time(UNTIL, DayEdge::End)?,
            limit: self.get(LIMIT)?,
            subagents: self.has(SUBAGENTS),
            ..Filter::default()
        };
        for name in self.get_all::<String>(PROJECT)? {
            filter.projects.push(match name.as_str() {
                "." => std::env::current_dir()?.to_string_lossy().into_owned(),
                _ => name,
            });
        }
        for root in self.get_paths(ROOT)? {
            if base::paths::is_foreign_path(&root.to_string_lossy()) {
                filter.roots.push(root);
                continue;
            }
            // Logs hold resolved paths, but the folder may be gone, so both spellings are tried.
            let root = std::path::absolute(root)?;
            filter.roots.extend(root.canonicalize());
            filter.roots.push(root);
        }
        for name in self.get_all::<String>(ADAPTER)? {
            // It may be a plugin's name, and this machine need not have the plugin.
            let built_in = agents::built_in(&name);
            filter.agents.push(built_in.map_or(name, |adapter| adapter.about().id.to_owned()));
        }
        Ok(filter)
    }
}
