//! `store sync`

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use base::error::{Error, ErrorExt, Result};
use base::lines::write_record;
use base::paths::{is_within, normalize, user_home};
use cli::Args;
use cli::programs::store::{REMOTE_PROGRAM, SERVE};
use indicatif::ProgressBar;
use library::home::Home;
use library::{Connection, Library, SyncProgress};

use crate::add::progress_bar;
use crate::ssh::Remote;

pub fn run(args: &Args) -> Result<u8> {
    if args.has(SERVE) {
        return serve(args);
    }
    let [other] = &args.operands[..] else {
        return Err(Error::usage("name the other library: a folder, or [USER@]HOST:[DIR]"));
    };
    let library = Library::open_with_adapters(args.home()?)?;
    let mut bar = ProgressBar::hidden();
    let observe = &mut |progress| match progress {
        SyncProgress::Moved(bytes) => bar.inc(bytes),
        _ if !io::stderr().is_terminal() => {}
        SyncProgress::Sending(bytes) => bar = progress_bar("sending", bytes),
        SyncProgress::Receiving(bytes) => bar = progress_bar("receiving", bytes),
    };
    let report = match Remote::parse(other)? {
        Some(remote) => {
            remote.sync(&library, args.get::<String>(REMOTE_PROGRAM)?.as_deref(), observe)?
        }
        None => {
            library.sync(&Library::open_with_adapters(local_home(Path::new(other))?)?, observe)?
        }
    };
    drop(bar);
    report.damaged.iter().for_each(|path| {
        cli::fail(format_args!(
            "{path}: damaged or missing, and not copied; run 'daybook verify --repair' there"
        ))
    });
    cli::catalog(&library)?;
    let mut out = cli::stdout()?;
    write_record(&mut out, &report)?;
    out.flush()?;
    Ok(cli::SUCCESS)
}

fn serve(args: &Args) -> Result<u8> {
    args.no_operands()?;
    let open = |folder: &str| {
        let folder = Path::new(folder);
        let home = if folder.as_os_str().is_empty() {
            args.home()?
        } else {
            let in_home = folder.strip_prefix("~").unwrap_or(folder);
            other_home(&user_home().unwrap_or_default().join(in_home))?
        };
        Library::open_with_adapters(home)
    };
    let is_done = library::serve_sync(&mut Connection::new(io::stdin(), cli::stdout()?), open);
    Ok(if is_done { cli::SUCCESS } else { cli::TROUBLE })
}

/// A new folder named like `me@laptop` would look like a copy on another machine.
fn local_home(path: &Path) -> Result<Home> {
    let name = path.to_string_lossy();
    if name.contains('@') && !name.contains('/') && !path.exists() {
        return Err(Error::usage(format!(
            "for another machine write {name}: with the colon, and for a new folder here ./{name}"
        )));
    }
    other_home(path)
}

/// A sync copies unredacted text, so a folder that holds something else is refused.
fn other_home(path: &Path) -> Result<Home> {
    let path = std::path::absolute(path)?;
    let (home, parent) = (Home::at(&path), path.parent().unwrap_or(&path));
    if Home::at(parent).library() == path && path.is_dir() && !home.library().exists() {
        return Ok(Home::at(parent));
    }
    let is_empty = || {
        path.read_dir().is_ok_and(|mut entries| {
            entries.all(|entry| {
                entry.is_ok_and(|entry| entry.file_name().as_encoded_bytes().starts_with(b"."))
            })
        })
    };
    // Outside HOME, a missing parent may be a drive that is not mounted.
    let is_in_home =
        |home: PathBuf| is_within(&normalize(&path.to_string_lossy()), &home.to_string_lossy());
    let can_be_made = parent.is_dir() || user_home().is_some_and(is_in_home);
    if home.library().is_dir()
        || home.config().is_file()
        || is_empty()
        || (!path.exists() && can_be_made)
    {
        return Ok(home);
    }
    let path = path.display();
    Err(Error::new(format!(
        "{path} is not a daybook library; to start one there, run 'daybook --library {path} init'"
    )))
}
