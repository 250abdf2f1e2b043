//! Restoring through the agent's own import command, since daybook never writes into a database.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use agents::discover::Survey;
use agents::extract::Source;
use base::error::{Error, Result};
use base::{id, text};
use library::{Catalog, CatalogEntry, Library};
use records::store::Restored;

/// A session and its subagents, by whether the agent's database has them.
pub struct HandBack<'a> {
    entry: &'a CatalogEntry,
    present: Vec<PathBuf>,
    lost: Vec<Source>,
}

impl<'a> HandBack<'a> {
    /// `None` if the agent has no import command.
    pub fn plan(
        library: &Library,
        catalog: &Catalog,
        entry: &'a CatalogEntry,
    ) -> Result<Option<Self>> {
        let adapter = library.source(entry)?.adapter;
        if !adapter.has_import_command() {
            return Ok(None);
        }
        let mut held = Vec::new();
        for database in Survey::default().home_of(adapter) {
            held.extend(database.into_sessions()?.iter().map(|found| found.path().to_owned()));
        }
        let mut plan = Self { entry, present: Vec::new(), lost: Vec::new() };
        for member in catalog.family(entry) {
            let source = library.source(member)?;
            let is_it =
                |path: &&PathBuf| source.external_id.as_ref().is_some_and(|id| path.ends_with(id));
            match held.iter().find(is_it) {
                Some(path) => plan.present.push(path.clone()),
                None => plan.lost.push(source),
            }
        }
        Ok(Some(plan))
    }

    /// Whether the agent lacks the session itself.
    pub fn is_needed(&self) -> bool {
        self.lost.iter().any(|source| source.id == self.entry.session.id)
    }

    /// The agent files a session under the folder that its command runs in.
    pub fn execute(&self, folder: Option<&Path>) -> Result<Restored> {
        let own_folder = self.entry.resume_folder().map(Path::new).filter(|own| own.is_dir());
        let mut restored = Restored {
            session_id: self.entry.session.id.clone(),
            resume: self.entry.record().resume,
            present: self.present.iter().map(|path| path.to_string_lossy().into_owned()).collect(),
            ..Restored::default()
        };
        for source in &self.lost {
            hand_back(source, folder.or(own_folder))?;
            restored.written.push(source.files.transcript.path.to_string_lossy().into_owned());
        }
        Ok(restored)
    }
}

fn hand_back(source: &Source, folder: Option<&Path>) -> Result<()> {
    let file = tempfile::Builder::new().suffix(".json").tempfile()?;
    let mut out = BufWriter::new(file.as_file());
    let words = source.adapter.write_for_import(&source.files, &mut out)?;
    out.flush()?;
    let failed = |why: &str| {
        Error::new(format!(
            "session {} was not restored: '{}' {why}",
            id::short(&source.id),
            words.join(" ")
        ))
    };
    let Some((program, arguments)) = words.split_first() else {
        return Err(failed("is no command"));
    };
    let mut command = Command::new(program);
    command.args(arguments).arg(std::path::absolute(file.path())?).stdin(Stdio::null());
    if let Some(folder) = folder {
        command.current_dir(folder).env("PWD", folder);
    }
    let ended = command
        .output()
        .map_err(|why| failed(&format!("did not start ({why}); is it installed, and on PATH?")))?;
    if ended.status.success() {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&ended.stderr);
    let said = text::one_line(said.lines().find(|line| !line.trim().is_empty()).unwrap_or(""), 200);
    Err(failed(&format!("failed ({said}); it takes only the sessions of its own major version")))
}
