//! Reads the flags that choose sessions.

use base::error::Result;
use base::time::{self, DayEdge, Zone};
use library::project::ProjectNames;
use library::{FileNames, Filter};

use crate::Args;
use crate::programs::filters::{
    ADAPTER, BRANCH, FILE, LIMIT, PR, PROJECT, QUERY, ROOT, SINCE, SUBAGENTS, UNTIL,
};

/// A pull request's number, with or without its `#`.
struct Number(u64);

impl std::str::FromStr for Number {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        text.trim_start_matches('#').parse().map(Self).map_err(|_| "write its number, such as 42")
    }
}

impl Args {
    pub fn filter(&self) -> Result<Filter> {
        self.filter_in(None)
    }

    /// As `filter`. The days of `--since` and `--until` are those of `zone`, if one is given.
    pub fn filter_in(&self, zone: Option<&Zone>) -> Result<Filter> {
        let time = |flag, edge| {
            self.get::<String>(flag)?
                .map(|typed| match zone {
                    Some(Zone(zone)) => time::typed_in(&typed, edge, zone),
                    None => time::typed(&typed, edge),
                })
                .transpose()
        };
        let files = self.get_paths(FILE)?;
        let mut filter = Filter {
            projects: ProjectNames::new(self.get_all(PROJECT)?),
            branches: self.get_all(BRANCH)?,
            files: FileNames::new(files.iter().map(|path| path.to_string_lossy().into()).collect()),
            pull_requests: self.get_all(PR)?.into_iter().map(|Number(number)| number).collect(),
            query: self.get::<String>(QUERY)?.map(|text| text.to_lowercase()),
            since: time(SINCE, DayEdge::Start)?,
            until: time(UNTIL, DayEdge::End)?,
            limit: self.get(LIMIT)?,
            subagents: self.has(SUBAGENTS),
            ..Filter::default()
        };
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
            let built_in = agents::find_agent(&name);
            filter.agents.push(built_in.map_or(name, |agent| agent.about().id.to_owned()));
        }
        Ok(filter)
    }
}
