//! `store resume`

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use base::error::{Error, ErrorExt, Result};
use base::{id, text};
use cli::Args;
use cli::programs::store::PRINT;
use library::{Catalog, CatalogEntry, Library};

use crate::choose::choose;
use crate::destination::{Destination, Presence, compare, destinations};
use crate::hand_back::HandBack;
use crate::launch::{Launcher, cannot_start, chosen_folder};
use crate::restore::restore;

/// The steps that resume a session.
struct Plan<'a> {
    entry: &'a CatalogEntry,
    launcher: Launcher,
    /// Empty if the agent has all that it needs.
    to_restore: Vec<Destination>,
    /// In place of those, if the agent's database lacks the session. It would start an empty one.
    hand_back: Option<HandBack<'a>>,
    /// How the agent's own transcript compares with the library's.
    presence: Presence,
    /// If they differ, what the person can do.
    choice: Option<String>,
    before_resume: Option<Vec<String>>,
    resume: Vec<String>,
}

pub fn run(args: &Args) -> Result<u8> {
    let cwd = chosen_folder(args)?;
    if args.words().concat().trim().is_empty() {
        return Err(Error::usage("name a session, by its id or by some words"));
    }
    let library = Library::open(args.home()?)?;
    let catalog = cli::catalog(&library)?;
    let Some(entry) = choose(&library, &catalog, &args.words())? else { return Ok(cli::FAILURE) };
    let plan = Plan::new(&library, &catalog, catalog.resumable(entry), cwd)?;
    if args.has(PRINT) { plan.print() } else { plan.execute() }
}

impl<'a> Plan<'a> {
    fn new(
        library: &Library,
        catalog: &Catalog,
        entry: &'a CatalogEntry,
        cwd: Option<PathBuf>,
    ) -> Result<Self> {
        let (source, short) = (library.source(entry)?, id::short(&entry.session.id));
        // If its database cannot be read, the agent may still have the session.
        let hand_back = HandBack::plan(library, catalog, entry).map_err(cli::warn).ok().flatten();
        let files = if hand_back.is_some() {
            Ok(Vec::new())
        } else {
            destinations(library, catalog, entry)
        };
        let mut destinations = match files {
            // Some agents' files cannot be put back, but the agent still has these.
            Err(_) if !entry.is_not_resumable && !entry.record().source_gone => Vec::new(),
            other => other?,
        };
        let cannot_resume = || {
            Error::new(format!(
                "session {short} cannot be resumed; 'daybook show {short}' prints it"
            ))
        };
        let external_id =
            entry.record().resume.and(source.external_id.as_deref()).ok_or_else(cannot_resume)?;
        let resume = source.adapter.resume(external_id).ok_or_else(cannot_resume)?;
        let before_resume = destinations
            .last()
            .and_then(|destination| source.adapter.before_resume(external_id, &destination.path));
        // If the library's copy is damaged, the agent's will do.
        let presence_of =
            |destination: &Destination| destination.presence().unwrap_or(Presence::Whole);
        let essential = destinations.iter().filter(|destination| destination.is_essential);
        let presences: Vec<Presence> = essential.map(presence_of).collect();
        let presence = presences.last().copied().unwrap_or(Presence::Whole);
        let choice = match destinations.last() {
            Some(own) if presence == Presence::Different => {
                Some(describe_choice(library, catalog, entry, &own.path, &resume))
            }
            _ => None,
        };
        if choice.is_none() {
            warn_of_branches(catalog, entry);
        }
        if presences
            .iter()
            .all(|presence| matches!(presence, Presence::Whole | Presence::Different))
        {
            destinations.clear();
        }
        Ok(Self {
            entry,
            launcher: Launcher::new(source.adapter, entry, cwd),
            to_restore: destinations,
            hand_back: hand_back.filter(HandBack::is_needed),
            presence,
            choice,
            before_resume,
            resume,
        })
    }

    fn lacks_turns(&self) -> bool {
        matches!(self.presence, Presence::Start(_) | Presence::End)
    }

    fn print(&self) -> Result<u8> {
        self.launcher.check_folder().unwrap_or_else(cli::warn);
        if let Some(choice) = &self.choice {
            cli::warn(choice);
        } else if !self.to_restore.is_empty() || self.hand_back.is_some() {
            let short = id::short(&self.entry.session.id);
            let lost = if self.lacks_turns() { "lacks some of its turns" } else { "has lost it" };
            cli::warn(format_args!("the agent {lost}; run 'daybook restore {short}' first"));
        }
        let steps = self.before_resume.iter().chain([&self.resume]).map(|words| quote(words));
        let mut out = cli::stdout()?;
        writeln!(out, "{}", self.launcher.shell_line(steps))?;
        out.flush()?;
        Ok(cli::SUCCESS)
    }

    /// On success, the agent replaces this process.
    fn execute(&self) -> Result<u8> {
        self.launcher.check_folder()?;
        if let Some(choice) = &self.choice {
            return Err(Error::new(choice.clone()));
        }
        if let Some(hand_back) = &self.hand_back {
            let restored = hand_back.execute(self.launcher.folder.as_deref())?;
            cli::say(format_args!("restored {} from the library", id::short(&restored.session_id)));
        }
        if let Some(own) = self.to_restore.last() {
            let restored = restore(self.entry, &self.to_restore, &|problem| cli::warn(problem))?;
            let short = id::short(&restored.session_id);
            if restored.conflicts.iter().any(|path| Path::new(path) == own.path) {
                return Err(Error::new(format!(
                    "{short} is not resumed, since it would lack those turns"
                )));
            }
            if self.lacks_turns() {
                cli::say(format_args!("added the turns of {short} that only the library had"));
            } else {
                cli::say(format_args!("restored {short} from the library"));
            }
        }
        if let Some(words) = &self.before_resume {
            let status =
                self.launcher.command(words).status().map_err(|why| cannot_start(words, why))?;
            if !status.success() {
                return Err(Error::new(format!("'{}' failed ({status})", words.join(" "))));
            }
        }
        Err(cannot_start(&self.resume, self.launcher.command(&self.resume).exec()))
    }
}

/// Says that the agent's file is not the version to resume, and how to go on from either.
fn describe_choice(
    library: &Library,
    catalog: &Catalog,
    entry: &CatalogEntry,
    path: &Path,
    resume: &[String],
) -> String {
    let name = |version: &CatalogEntry| {
        format!("{}@{}", id::short(&version.session.id), version.session.version)
    };
    let is_there = |version: &&CatalogEntry| {
        let presence = library.transcript(version).and_then(|stored| compare(&stored, path));
        matches!(presence, Ok(Presence::Whole))
    };
    let from_file = match catalog.versions(entry).into_iter().find(is_there) {
        Some(version) => format!("daybook resume {}", name(version)),
        None => quote(resume),
    };
    format!(
        "the agent's file has diverged from version {0}, which 'daybook show {0}' prints.\n  \
         To go on from the agent's file: {from_file}\n  \
         To go on from {0}: move {1} away, then daybook resume {0}",
        name(entry),
        path.display()
    )
}

fn warn_of_branches(catalog: &Catalog, entry: &CatalogEntry) {
    let short = id::short(&entry.session.id);
    let is_branch = |version: &&CatalogEntry| version.standing.is_branch && entry.is_current;
    for branch in catalog.versions(entry).into_iter().filter(is_branch) {
        let (own, other) = (entry.session.version, branch.session.version);
        cli::warn(format_args!(
            "the session has diverged: this is {short}@{own}, and lacks the last turns of \
             {short}@{other}. To go on from those, run 'daybook resume {short}@{other}'"
        ));
    }
}

fn quote(words: &[String]) -> String {
    words.iter().map(|word| text::shell_word(word)).collect::<Vec<_>>().join(" ")
}
