//! `uninstall`

use std::path::Path;

use base::error::{Error, ErrorExt, Result};
use base::files::if_exists;
use base::paths::user_home;
use cli::Args;
use cli::programs::setup::{DRY_RUN, PURGE, YES};
use library::Library;
use library::daemon::sibling;
use library::home::{DEFAULT_NAME, Home};
use records::setup::Outcome;

use crate::doctor::sessions;
use crate::report::{Report, count};
use crate::service::Service;
use crate::tree::Tree;
use crate::{background, hooks, mcp};

pub fn run(args: &Args) -> Result<u8> {
    let mut report = Report::new(args.has(DRY_RUN));
    let (purge, is_sure) = (args.has(PURGE), args.has(YES));
    args.no_operands()?;
    let home = args.home()?;
    let has_data = home.root().is_dir();
    if purge && has_data {
        refuse_shared_folder(&home)?;
        report.note(what_would_be_lost(&home));
        report.print_notes();
    }
    if purge && !is_sure && !report.dry_run {
        return Err(Error::usage("nothing was removed: --purge cannot be undone, and needs --yes"));
    }

    let tree = Tree::own()?;
    let programs = tree.as_ref().map_or_else(|| sibling(""), |tree| Ok(tree.programs()))?;
    for service in Service::all(&home, &programs)? {
        // With the hooks gone, nothing starts a daemon whatever the mode.
        background::switch_off(&service.home, &report)
            .unwrap_or_else(|why| cli::warn(format_args!("{why}; it was left as it is")));
        background::remove_service(&service, &report)?;
    }
    hooks::remove(&home, None, &mut report)?;
    mcp::remove(&report)?;
    if has_data {
        if purge && !report.dry_run {
            remove_data(&home)?;
        }
        report.step("data", if purge { Outcome::Removed } else { Outcome::Kept }, home.root());
    }
    match tree {
        Some(tree) => tree.remove(&report)?,
        None => report
            .note(format!("The programs in {} were not installed, and stay.", programs.display())),
    }
    Ok(cli::SUCCESS)
}

/// In a folder that is not daybook's own, `projects` and `cache` belong to something else.
fn refuse_shared_folder(home: &Home) -> Result<()> {
    let root = fs_err::canonicalize(home.root())?;
    let holds_home = user_home()
        .and_then(|user| user.canonicalize().ok())
        .is_some_and(|user| user.starts_with(&root));
    let is_library = home.format_file().is_file() || home.root().ends_with(DEFAULT_NAME);
    if holds_home || !is_library {
        return Err(Error::new(format!(
            "nothing was removed: {} is not daybook's own folder; leave out --purge",
            root.display()
        )));
    }
    Ok(())
}

fn what_would_be_lost(home: &Home) -> String {
    let sessions = match Library::open(home.clone()).and_then(|library| library.catalog()) {
        Ok(catalog) => {
            let all = || sessions::listed(&catalog);
            let only_here = all().filter(|entry| entry.record().source_gone).count();
            let verb = if only_here == 1 { "exists" } else { "exist" };
            let all = count(all().count() as u64, "session");
            format!("Purging deletes {all}, of which {only_here} {verb} nowhere else")
        }
        Err(why) => format!("Purging deletes sessions that may exist nowhere else ({why})"),
    };
    let is_book = |path: &Path| path.extension().is_some_and(|extension| extension == "md");
    let files = std::fs::read_dir(home.books()).into_iter().flatten().flatten();
    match files.filter(|file| is_book(&file.path())).count() as u64 {
        0 => format!("{sessions}."),
        books => format!("{sessions}, and {}.", count(books, "Book")),
    }
}

/// Only what daybook put there: the folder itself stays if it holds anything else.
fn remove_data(home: &Home) -> Result<()> {
    for folder in [home.library(), home.cache(), home.state(), home.projects(), home.books()] {
        if_exists(fs_err::remove_dir_all(folder))?;
    }
    if_exists(fs_err::remove_file(home.config()))?;
    let _ = std::fs::remove_dir(home.root());
    Ok(())
}
