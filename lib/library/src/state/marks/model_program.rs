//! Finding the program that calls a model.

use std::path::{Path, PathBuf};

use agents::model_cli::{
    BASE_URL_VARIABLE, FOLDERS_UNDER_HOME, NAME, OVERRIDE_VARIABLE, PRODUCT, SYSTEM_FOLDERS,
    Settings,
};
use base::error::{Error, Result};
use base::files::is_executable;
use base::paths::{env_path, user_home};
use base::text;

use crate::config::{CommandLine, Config};

/// Set for the model's program, so that nothing which it starts asks a model in turn.
pub const INSIDE_MODEL: &str = "DAYBOOK_INSIDE_MODEL";
/// The model's program runs in an empty folder whose name starts with this.
pub const SCRATCH_PREFIX: &str = "daybook-model-call.";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ModelProgram {
    Claude(PathBuf),
    /// `model_command`, and its arguments.
    Command(PathBuf, Vec<String>),
}

impl ModelProgram {
    pub fn path(&self) -> &Path {
        match self {
            Self::Claude(path) | Self::Command(path, _) => path,
        }
    }
}

pub fn is_inside_model() -> bool {
    env_path(INSIDE_MODEL).is_some()
}

/// Whether a session in this folder is one of daybook's own calls, logged by `model_command`.
pub fn is_own_call(folder: &str) -> bool {
    text::project_name(folder).starts_with(SCRATCH_PREFIX)
}

/// Chooses `model_command`, else `claude`. If `$DAYBOOK_CLAUDE` is set, only that program can be
/// chosen. Nothing is started.
pub fn model_program(config: &Config) -> Result<ModelProgram> {
    let command = config.model_command.as_ref().map(model_command);
    let Some(named) = env_path(OVERRIDE_VARIABLE) else { return command.unwrap_or_else(claude) };
    let path = locate(&named).ok_or_else(|| {
        let named = named.display();
        Error::new(format!("{OVERRIDE_VARIABLE} names {named}, which is not a program; correct it"))
    })?;
    let command = command.and_then(Result::ok).filter(|command| command.path() == path);
    Ok(command.unwrap_or(ModelProgram::Claude(path)))
}

/// Fails if a call of `claude` would not go to the owner's login, and `keep_api_env` does not allow
/// that. An API key in the environment passes, since the caller removes it.
pub fn check_billing(config: &Config) -> Result<()> {
    if config.keep_api_env {
        return Ok(());
    }
    if env_path(BASE_URL_VARIABLE).is_some() {
        return Err(Error::new(format!(
            "{BASE_URL_VARIABLE} is set, and removing it could bypass a gateway that you must \
             use. Either set \"keep_api_env\": true in config.json, to call through it with \
             your API key, or unset it, to use your Claude login"
        )));
    }
    let settings = Settings::load();
    let Some(name) = settings.api_setting() else { return Ok(()) };
    Err(Error::new(format!(
        "{name} is set in {}, so {NAME} would use it in place of your Claude login. Either set \
         \"keep_api_env\": true in config.json, to allow that, or remove it there",
        settings.path.display()
    )))
}

fn claude() -> Result<ModelProgram> {
    locate(Path::new(NAME)).map(ModelProgram::Claude).ok_or_else(|| {
        Error::new(format!(
            "{NAME} was not found on PATH or in its usual folders; install {PRODUCT}, or set \
             model_command in config.json",
        ))
    })
}

fn model_command(line: &CommandLine) -> Result<ModelProgram> {
    let words = match line {
        CommandLine::Words(words) => words.clone(),
        CommandLine::Line(line) => shlex::split(line).unwrap_or_default(),
    };
    let bad = |why: &str| Error::new(format!("model_command in config.json: {why}; correct it"));
    let (name, arguments) =
        words.split_first().ok_or_else(|| bad("it is empty or has an open quote"))?;
    let path = locate(Path::new(name)).ok_or_else(|| bad(&format!("{name} is not a program")))?;
    Ok(ModelProgram::Command(path, arguments.to_vec()))
}

/// The path is absolute, since the program runs in another folder.
fn locate(name: &Path) -> Option<PathBuf> {
    let home = user_home();
    let candidates: Vec<PathBuf> = if let Ok(rest) = name.strip_prefix("~") {
        vec![home?.join(rest)]
    } else if name.components().count() > 1 {
        vec![name.to_owned()]
    } else {
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        std::env::split_paths(&search_path)
            .chain(home.iter().flat_map(|home| FOLDERS_UNDER_HOME.map(|folder| home.join(folder))))
            .chain(SYSTEM_FOLDERS.map(PathBuf::from))
            .map(|folder| folder.join(name))
            .collect()
    };
    std::path::absolute(candidates.into_iter().find(|path| is_executable(path))?).ok()
}
