//! The flags that choose sessions. `Args::filter` reads them.

use crate::{Completion, Flag};

pub const PROJECT: Flag = Flag::value(
    "--project",
    "NAME",
    "in this project, or a folder whose path has NAME; . is the current one",
)
.completes(Completion::Projects)
.repeatable();
pub(crate) const ROOT: Flag =
    Flag::value("--root", "DIR", "run under DIR, or touched a file there").repeatable();
pub(crate) const ADAPTER: Flag =
    Flag::value("--adapter", "NAME", "of this agent").completes(Completion::Adapters).repeatable();
pub(crate) const BRANCH: Flag = Flag::value("--branch", "NAME", "on this git branch").repeatable();
pub(crate) const FILE: Flag =
    Flag::value("--file", "PATH", "changed this file, in any checkout; its end is enough")
        .repeatable();
pub(crate) const PR: Flag =
    Flag::value("--pr", "N", "opened or linked to this pull request").repeatable();
pub(crate) const QUERY: Flag = Flag::value("--query", "TEXT", "with TEXT in the title");
pub(crate) const SINCE: Flag =
    Flag::value("--since", "TIME", "active since a date, a time, or an age such as 3d");
pub(crate) const UNTIL: Flag = Flag::value("--until", "TIME", "started by then");

pub(crate) const FILTERS: &[Flag] =
    &[PROJECT, ROOT, BRANCH, FILE, PR, ADAPTER, QUERY, SINCE, UNTIL];

// Only some commands take these two.
pub(crate) const LIMIT: Flag = Flag::value("--limit", "N", "only the newest N");
pub(crate) const SUBAGENTS: Flag = Flag::switch("--subagents", "list subagents too");
