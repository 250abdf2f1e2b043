//! `store sync`

use std::io::Write;
use std::path::Path;

use base::error::{Error, ErrorExt, Result};
use base::lines::write_record;
use cli::Args;
use library::Library;
use library::home::Home;

pub fn run(args: &Args) -> Result<u8> {
    let [other] = &args.operands[..] else {
        return Err(Error::usage("name the folder of the other library"));
    };
    let library = Library::open_with_adapters(args.home()?)?;
    let report = library.sync(&Library::open_with_adapters(other_home(Path::new(other))?)?)?;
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
    if home.library().is_dir()
        || home.config().is_file()
        || is_empty()
        || (!path.exists() && parent.is_dir())
    {
        return Ok(home);
    }
    let path = path.display();
    Err(Error::new(format!(
        "{path} is not a daybook library; to start one there, run 'daybook --library {path} init'"
    )))
}
