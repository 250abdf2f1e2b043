//! The command line, and the checks that keep a recovery from harming anything.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use base::error::{Error, ErrorExt, Result};
use base::paths::{is_foreign_path, resolve_links};
use base::time::{self, DayEdge};
use cli::Args;
use cli::programs::replay as flags;
use jiff::Timestamp;
use library::home::Home;
use regex::Regex;

use crate::files::Strictness;
use crate::paths::{self, Roots};
use crate::target;

#[derive(Default)]
pub struct Options {
    pub target: PathBuf,
    pub roots: Roots,
    pub logs: Vec<PathBuf>,
    pub base: Option<PathBuf>,
    pub sessions: Vec<String>,
    pub branches: Vec<String>,
    pub patterns: Vec<Regex>,
    pub cutoff: Option<Timestamp>,
    pub start: Option<Timestamp>,
    pub from_index: Option<usize>,
    pub skips: HashSet<usize>,
    /// The commands to run, each with the part of it that was named.
    pub executes: HashMap<usize, Option<String>>,
    pub strictness: Strictness,
    pub commits: bool,
    pub force: bool,
    pub dry_run: bool,
    pub debug: bool,
    pub plan: bool,
    pub decisions: Option<PathBuf>,
    pub allows_network: bool,
    pub no_sandbox: bool,
}

impl Options {
    pub fn parse(args: &Args) -> Result<Self> {
        args.no_operands()?;
        let moment = |flag| {
            args.get::<String>(flag)?.map(|typed| time::typed(&typed, DayEdge::Start)).transpose()
        };
        let mut roots = Vec::new();
        for root in args.get_paths(flags::SOURCE_ROOT)? {
            roots.extend(spellings(&root)?);
        }
        let target = args.get_path(flags::TARGET)?.map(|target| resolve_links(&target));
        let executes = args.get_all::<String>(flags::OVERRIDE_EXECUTE)?;
        let mut options = Self {
            target: target.transpose()?.unwrap_or_default(),
            roots: Roots::new(roots),
            logs: args.get_paths(flags::LOGS_DIR)?,
            base: args.get_path(flags::BASE)?,
            sessions: args.get_all(flags::SESSION)?,
            branches: args.get_all(flags::BRANCH)?,
            patterns: Vec::new(),
            cutoff: moment(flags::CUTOFF)?,
            start: moment(flags::START)?,
            from_index: args.get(flags::FROM_INDEX)?,
            skips: args.get_all(flags::OVERRIDE_SKIP)?.into_iter().collect(),
            executes: executes.iter().map(|text| execution(text)).collect::<Result<_>>()?,
            strictness: if args.has(flags::STRICT) {
                Strictness::Everything
            } else if args.has(flags::STRICT_READS) {
                Strictness::Reads
            } else {
                Strictness::default()
            },
            commits: args.has(flags::COMMITS),
            force: args.has(flags::FORCE),
            dry_run: args.has(flags::DRY_RUN),
            debug: args.has(flags::DEBUG),
            plan: args.has(flags::PLAN),
            decisions: args.get_path(flags::DECISIONS)?,
            allows_network: args.has(flags::ALLOW_NETWORK),
            no_sandbox: args.has(flags::NO_SANDBOX),
        };
        for glob in args.get_all::<String>(flags::PATH)? {
            let inside = options.roots.relative(&glob).filter(|_| glob.starts_with('/'));
            options.patterns.push(pattern(&inside.unwrap_or(glob))?);
        }
        Ok(options)
    }

    pub fn resumes(&self) -> bool {
        self.start.is_some() || self.from_index.is_some()
    }

    /// Refuses a recovery that lacks something, or that could write over what it reads.
    pub fn check(&self, home: Option<&Home>) -> Result<()> {
        if self.target.as_os_str().is_empty() {
            return Err(Error::usage("name the folder to write with --target"));
        }
        if self.roots.iter().next().is_none() {
            return Err(Error::usage("name the folder that the project was in with --source-root"));
        }
        if let Some(index) = self.executes.keys().find(|index| self.skips.contains(index)) {
            return Err(Error::usage(format!("step {index} cannot be both skipped and executed")));
        }
        if let Some(logs) = self.logs.iter().find(|logs| !logs.exists()) {
            return Err(Error::usage(format!("--logs-dir {} does not exist", logs.display())));
        }
        if let Some(base) = self.base.as_ref().filter(|base| !base.is_dir()) {
            return Err(Error::usage(format!("--base {} is not a folder", base.display())));
        }
        let agents = agents::known_agents().iter().filter_map(|agent| agent.home());
        let guarded = (self.roots.iter().map(|root| (PathBuf::from(root), "the source root")))
            .chain(self.logs.iter().cloned().chain(agents).map(|logs| (logs, "the logs in")))
            .chain(home.map(|home| (home.root().to_owned(), "the library")))
            .chain(self.base.clone().map(|base| (base, "the base")));
        for (folder, what) in guarded {
            let real = resolve_links(&folder)?;
            if real.starts_with(&self.target) || self.target.starts_with(&real) {
                let (target, folder) = (self.target.display(), folder.display());
                return Err(Error::usage(format!(
                    "the target {target} overlaps {what} {folder}; choose a folder apart from it"
                )));
            }
        }
        if paths::is_in_git(&self.target.to_string_lossy()) {
            return Err(Error::usage("the target is inside a .git folder; choose another"));
        }
        if !(self.resumes() || self.force || target::is_empty(&self.target)?) {
            let target = self.target.display();
            return Err(Error::usage(format!(
                "{target} is not empty; go on with --from-index or --start, or write over it with --force"
            )));
        }
        Ok(())
    }
}

/// Logs may hold a folder's path as it was typed, or with its links resolved.
pub fn spellings(folder: &Path) -> Result<Vec<String>> {
    if is_foreign_path(&folder.to_string_lossy()) {
        return Ok(vec![folder.to_string_lossy().into_owned()]);
    }
    let both = [std::path::absolute(folder)?, resolve_links(folder)?];
    Ok(both.iter().map(|path| path.to_string_lossy().into_owned()).collect())
}

fn pattern(text: &str) -> Result<Regex> {
    let pattern = paths::glob(text.trim_start_matches("./").trim_end_matches('/'));
    pattern.ok_or_else(|| Error::usage(format!("--path {text} is not a pattern")))
}

fn execution(text: &str) -> Result<(usize, Option<String>)> {
    let (index, part) =
        text.split_once('=').map_or((text, None), |(index, part)| (index, Some(part)));
    let index = index.parse().map_err(|_| {
        Error::usage(format!("--override-execute {text}: write INDEX or INDEX=COMMAND"))
    })?;
    Ok((index, part.map(str::to_owned)))
}
