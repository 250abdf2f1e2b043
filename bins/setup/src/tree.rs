//! The installed files: `libexec/daybook`, and those elsewhere that its `files` lists.

use std::path::{Component, Path, PathBuf};
use std::process::Command;

use base::error::{Error, ErrorExt, Result};
use base::files::{Draft, Durability};
use cli::Args;
use library::daemon;
use records::setup::Outcome;
use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::hooks::skill;
use crate::report::{self, Report};
use crate::service::Service;

const PROGRAMS: &str = "libexec/daybook";

pub struct Tree {
    prefix: PathBuf,
    /// Relative to the prefix.
    files: Vec<PathBuf>,
}

impl Tree {
    /// The installation that this program is part of. `None` in a checkout.
    pub fn own() -> Result<Option<Self>> {
        let program = daemon::sibling("setup")?;
        let prefix =
            program.ancestors().nth(3).filter(|prefix| program.starts_with(prefix.join(PROGRAMS)));
        prefix.map_or(Ok(None), Self::at)
    }

    fn at(prefix: &Path) -> Result<Option<Self>> {
        let Some(list) = report::read(&prefix.join(PROGRAMS).join("files"))? else {
            return Ok(None);
        };
        let is_inside =
            |file: &PathBuf| file.components().all(|part| matches!(part, Component::Normal(_)));
        let files =
            list.lines().filter(|line| !line.is_empty()).map(PathBuf::from).filter(is_inside);
        Ok(Some(Self { prefix: prefix.to_owned(), files: files.collect() }))
    }

    pub fn programs(&self) -> PathBuf {
        self.prefix.join(PROGRAMS)
    }

    /// Leaves `render`, since the workflow may not have started it yet. The workflow removes it last.
    pub fn remove(&self, report: &Report) -> Result<()> {
        if !report.dry_run {
            self.remove_files_except(&[])?;
            for entry in fs_err::read_dir(self.programs())? {
                match entry?.path() {
                    path if path.ends_with("render") => {}
                    path if path.is_dir() => fs_err::remove_dir_all(path)?,
                    path => fs_err::remove_file(path)?,
                }
            }
        }
        report.step("command", Outcome::Removed, &self.prefix.join("bin/daybook"));
        report.step("programs", Outcome::Removed, &self.programs());
        report.step("daybook's files in", Outcome::Removed, &self.prefix.join("share"));
        Ok(())
    }

    fn remove_files_except(&self, kept: &[PathBuf]) -> Result<()> {
        for file in self.files.iter().filter(|file| !kept.contains(file)) {
            Report::default().remove_file(&self.prefix.join(file))?;
            // Other programs share the other folders.
            for folder in file.ancestors().filter(|folder| folder.starts_with("share/daybook")) {
                let _ = std::fs::remove_dir(self.prefix.join(folder));
            }
        }
        Ok(())
    }
}

/// Everything is copied beside its place first, so that a full disk leaves the old version whole.
pub fn install(args: &Args) -> Result<u8> {
    let [prefix] = args.operands.as_slice() else { return Err(Error::usage("name one prefix")) };
    let release = Tree::own()?.ok_or_else(|| {
        Error::new("this program is not part of a release; use install.sh or 'make install'")
    })?;
    let prefix = Path::new(prefix);
    fs_err::create_dir_all(prefix.join("libexec"))?;
    let programs = fs_err::canonicalize(prefix.join("libexec"))?.join("daybook");
    let old = Tree::at(prefix)?;
    let staging = tempfile::Builder::new().prefix(".daybook").tempdir_in(prefix.join("libexec"))?;
    let staged = staging.path().join("new");
    copy_folder(&release.programs(), &staged)?;
    let stage = |file: &PathBuf| stage_file(&release.prefix.join(file), &prefix.join(file));
    let files: Vec<_> = release.files.iter().map(stage).collect::<Result<_>>()?;

    let mut paused = Service::all(&args.home()?, &programs)?;
    paused.retain(|service| daemon::daemon_pid(&service.home).is_some());
    let swapped = paused.iter().try_for_each(pause).and_then(|()| {
        swap(&staged, &programs)?;
        files.into_iter().try_for_each(|draft| draft.commit(Durability::Synced).map(drop))
    });
    for service in &paused {
        resume(service, &programs).unwrap_or_else(cli::fail);
    }
    swapped?;
    old.as_ref().map_or(Ok(()), |old| old.remove_files_except(&release.files))?;
    for agent in agents::wiring::all() {
        skill::refresh(agent).unwrap_or_else(cli::warn);
    }
    let outcome = if old.is_some() { Outcome::Updated } else { Outcome::Added };
    let mut report = Report::default();
    report.step(concat!("daybook ", env!("CARGO_PKG_VERSION")), outcome, &programs);
    if !paused.is_empty() {
        report.note("The daemon was stopped and started again.");
    }
    Ok(cli::SUCCESS)
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    fs_err::create_dir(to)?;
    for entry in fs_err::read_dir(from)? {
        let entry = entry?;
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        match entry.file_type()? {
            kind if kind.is_dir() => copy_folder(&from, &to)?,
            kind if kind.is_symlink() => fs_err::os::unix::fs::symlink(from.read_link()?, to)?,
            _ => copy_synced(&from, &to)?,
        }
    }
    Ok(())
}

fn stage_file(from: &Path, place: &Path) -> Result<Draft> {
    fs_err::create_dir_all(place.parent().unwrap_or(place))?;
    let (mut source, draft) = (fs_err::File::open(from)?, Draft::with_prefix(place, ".daybook")?);
    std::io::copy(&mut source, &mut draft.file())?;
    draft.file().set_permissions(source.metadata()?.permissions())?;
    // A full disk may only show when the bytes are flushed.
    draft.file().sync_all()?;
    Ok(draft)
}

fn copy_synced(from: &Path, to: &Path) -> Result<()> {
    fs_err::copy(from, to)?;
    Ok(fs_err::File::open(to)?.sync_all()?)
}

/// Exchanges two folders in one step, so that a hook finds its program at every instant.
fn swap(staged: &Path, place: &Path) -> Result<()> {
    if !place.exists() {
        return Ok(fs_err::rename(staged, place)?);
    }
    if renameat_with(CWD, staged, CWD, place, RenameFlags::EXCHANGE).is_ok() {
        return Ok(());
    }
    // Some file systems, such as NFS, cannot exchange.
    let aside = staged.with_file_name("old");
    fs_err::rename(place, &aside)?;
    Ok(fs_err::rename(staged, place).inspect_err(|_| drop(std::fs::rename(&aside, place)))?)
}

fn pause(service: &Service) -> Result<()> {
    if service.is_installed() {
        service.manager.stop(&service.name).unwrap_or_else(cli::warn);
    }
    daemon::stop(&service.home).map(drop)
}

fn resume(service: &Service, programs: &Path) -> Result<()> {
    if service.is_installed() && service.manager.start(&service.name, &service.file).is_ok() {
        return Ok(());
    }
    daemon::start(Command::new(programs.join("debounce")), &service.home).map(drop)
}
