//! Starting an agent's program in a session's folder.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use agents::Agent;
use base::error::{Error, Result};
use base::paths::env_path;
use base::text;
use cli::Args;
use cli::programs::store::CWD;
use library::CatalogEntry;

pub struct Launcher {
    pub folder: Option<PathBuf>,
    /// The program to start in place of the agent's own.
    program: Option<PathBuf>,
}

/// The folder that `--cwd` names.
pub fn chosen_folder(args: &Args) -> Result<Option<PathBuf>> {
    match args.get_path(CWD)?.map(std::path::absolute).transpose()? {
        Some(folder) if !folder.is_dir() => {
            Err(Error::new(format!("--cwd {}: there is no such folder", folder.display())))
        }
        folder => Ok(folder),
    }
}

impl Launcher {
    pub fn new(agent: &dyn Agent, entry: &CatalogEntry, chosen_folder: Option<PathBuf>) -> Self {
        let recorded =
            entry.resume_folder().map(PathBuf::from).filter(|folder| folder.is_absolute());
        Self {
            folder: chosen_folder.or(recorded),
            program: agent.program_variable().and_then(env_path),
        }
    }

    pub fn check_folder(&self) -> Result<()> {
        match &self.folder {
            Some(folder) if !folder.is_dir() => Err(Error::new(format!(
                "the session's folder {} is gone; name another with --cwd DIR",
                folder.display()
            ))),
            _ => Ok(()),
        }
    }

    /// A line for a shell that goes to the folder, and then runs these quoted commands.
    pub fn shell_line(&self, commands: impl IntoIterator<Item = String>) -> String {
        let cd = |folder: &PathBuf| format!("cd {}", text::shell_word(&folder.to_string_lossy()));
        self.folder.iter().map(cd).chain(commands).collect::<Vec<_>>().join(" && ")
    }

    pub fn command(&self, words: &[String]) -> Command {
        let name = words.first().map_or("", String::as_str);

        // A relative path would be looked for in the session's folder.
        let absolute = |path: PathBuf| {
            if path.parent() == Some(Path::new("")) {
                path
            } else {
                std::path::absolute(&path).unwrap_or(path)
            }
        };
        let mut command = Command::new(self.program.clone().map_or_else(|| name.into(), absolute));
        command.args(words.iter().skip(1));
        // What the driver set for this one command must not affect the session's hooks and tools.
        if env_path("DAYBOOK_NO_REFRESH").is_some() {
            command.env_remove("DAYBOOK_NO_REFRESH").env_remove("DAYBOOK_HOME");
        }
        command.env_remove("DAYBOOK_VERB");
        if let Some(folder) = &self.folder {
            command.current_dir(folder).env("PWD", folder);
        }
        command
    }
}

pub fn cannot_start(words: &[String], why: io::Error) -> Error {
    let program = words.first().map_or("", String::as_str);
    Error::new(format!("cannot start {program}: {why}; is it installed, and on PATH?"))
}
