//! The command line and the environment of one call.

use std::env;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use agents::model_cli;
use base::error::Result;
use base::paths::env_path;
use library::config::Config;
use library::marks::{self, ModelProgram};
use tempfile::{NamedTempFile, TempDir};

use super::Question;

/// Claude Code's own default is to try a bad key for three minutes.
const API_RETRIES: (&str, &str) = ("CLAUDE_CODE_MAX_RETRIES", "3");

pub struct Invocation {
    pub command: Command,
    pub prompt: String,
    pub is_claude: bool,
    _folder: TempDir,
    _schema_file: Option<NamedTempFile>,
}

impl Invocation {
    pub fn prepare(config: &Config, question: &Question<'_>) -> Result<Self> {
        let program = marks::model_program(config)?;
        let folder = tempfile::Builder::new().prefix(marks::SCRATCH_PREFIX).tempdir()?;
        let mut command = Command::new(program.path());
        command
            .current_dir(folder.path())
            .env("PWD", folder.path())
            .env(marks::INSIDE_MODEL, "1")
            .env_remove(marks::LIFELINE)
            // Otherwise an @path in a transcript sends that file to the model.
            .env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
        let (mut prompt, mut schema_file) = (question.prompt(), None);
        match &program {
            ModelProgram::Claude(path) => for_claude(&mut command, path, config, question)?,
            ModelProgram::Command(_, arguments) => {
                schema_file = Some(for_command(&mut command, arguments, config, question)?);
                prompt += &super::schema::reminder(question.schema);
            }
        }
        let is_claude = schema_file.is_none();
        Ok(Self { command, prompt, is_claude, _folder: folder, _schema_file: schema_file })
    }
}

fn for_claude(
    command: &mut Command,
    path: &Path,
    config: &Config,
    question: &Question<'_>,
) -> Result<()> {
    marks::check_billing(config)?;
    if !config.keep_api_env {
        // Either would move the calls from a subscription to an account that pays by the token.
        for name in model_cli::API_KEY_VARIABLES {
            command.env_remove(name);
        }
    }
    command
        .args(["--safe-mode", "-p", "--tools", "", "--output-format", "json"])
        .args(["--no-session-persistence", "--json-schema", &question.schema.to_string()])
        .args(question.scribe_cap.is_some().then_some("--strict-mcp-config"))
        .env_remove(model_cli::INSIDE_SESSION_VARIABLE);
    let choices = [
        ("--model", config.model.as_deref()),
        ("--effort", question.effort.or(config.effort.as_deref())),
        ("--fallback-model", config.fallback_model.as_deref()),
    ];
    for (flag, value) in choices {
        if let Some(value) = value
            && !value.is_empty()
        {
            command.args([flag, value]);
        }
    }
    if let Some(tokens) = question.max_output_tokens {
        command.env("CLAUDE_CODE_MAX_OUTPUT_TOKENS", tokens.to_string());
    }
    if env_path(API_RETRIES.0).is_none() {
        command.env(API_RETRIES.0, API_RETRIES.1);
    }
    // A claude from npm needs the node beside it, which cron's PATH lacks.
    let inherited = env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
    let folders = env::split_paths(&inherited).chain(path.parent().map(Path::to_owned));
    command.env("PATH", env::join_paths(folders).unwrap_or_else(|_| inherited.clone()));
    Ok(())
}

/// Returns the file that holds the schema.
fn for_command(
    command: &mut Command,
    arguments: &[String],
    config: &Config,
    question: &Question<'_>,
) -> Result<NamedTempFile> {
    let (schema, mut file) = (question.schema.to_string(), NamedTempFile::new()?);
    file.write_all(schema.as_bytes())?;
    let path = file.path().to_string_lossy();
    let fill = |word: &String| word.replace("{schema_file}", &path).replace("{schema}", &schema);
    command.args(arguments.iter().map(fill));
    let tokens = question.max_output_tokens.map(|tokens| tokens.to_string());
    let variables = [
        ("DAYBOOK_SCHEMA", Some(schema.as_str())),
        ("DAYBOOK_SCHEMA_FILE", Some(&*path)),
        ("DAYBOOK_MODEL", config.model.as_deref()),
        ("DAYBOOK_EFFORT", question.effort.or(config.effort.as_deref())),
        ("DAYBOOK_MAX_OUTPUT_TOKENS", tokens.as_deref()),
    ];
    command.envs(variables.into_iter().filter_map(|(name, value)| Some((name, value?))));
    Ok(file)
}
