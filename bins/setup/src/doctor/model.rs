//! The program that reaches a model.

use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use base::paths::env_path;
use base::text::one_line;
use base::wait::wait_until;
use library::config::Config;
use library::marks::{ModelProgram, model_program};
use records::setup::ProcessingMode;
use records::setup::Status::{Problem, Warning};

use super::{Doctor, edit, word};

const NAME: &str = "model";
const INSTALL: &str = "npm install -g @anthropic-ai/claude-code";
/// The first with every flag that `summarize` passes.
const OLDEST_CLAUDE: [u32; 3] = [2, 1, 205];
const ANSWER_WAIT: Duration = Duration::from_secs(15);

pub fn check(doctor: &mut Doctor, config: &Config) {
    let is_needed = config.processing_mode == ProcessingMode::Background;
    let severity = if is_needed { Problem } else { Warning };
    let program = match model_program(config) {
        Ok(program) => program,
        Err(why) => {
            let fix = match (env_path("DAYBOOK_CLAUDE"), &config.model_command) {
                (Some(_), _) => "unset DAYBOOK_CLAUDE".to_owned(),
                (None, Some(_)) => edit(&doctor.home.config()),
                (None, None) => INSTALL.to_owned(),
            };
            return doctor.found(severity, NAME, why.to_string(), &fix);
        }
    };
    let path = program.path().to_string_lossy().into_owned();
    doctor.checkup.model_program = Some(path.clone());
    let ModelProgram::Claude(claude) = &program else {
        return doctor.ok(NAME, format!("{path}, from model_command"));
    };
    doctor.checkup.model_version = version(claude);
    match doctor.checkup.model_version.clone() {
        None => doctor.found(Warning, NAME, format!("{path} does not answer --version"), INSTALL),
        Some(version) if is_too_old(&version) => {
            let oldest = OLDEST_CLAUDE.map(|number| number.to_string()).join(".");
            let message = format!("{path} is {version}, and summaries need {oldest}");
            doctor.found(Warning, NAME, message, &format!("{} update", word(claude)));
        }
        Some(version) => doctor.ok(NAME, format!("{path}, {version}")),
    }
    if env_path("ANTHROPIC_BASE_URL").is_some() && !config.keep_api_env {
        let message = "ANTHROPIC_BASE_URL is set and keep_api_env is not, so no summary is made";
        doctor.found(Warning, NAME, message, &edit(&doctor.home.config()));
    }
}

/// The answer goes to a file, which no lingering child of the program can keep open against us.
fn version(claude: &Path) -> Option<String> {
    let mut answer = tempfile::tempfile().ok()?;
    let mut command = Command::new(claude);
    command.arg("--version").stdin(Stdio::null()).stderr(Stdio::null());
    let mut child = command.stdout(answer.try_clone().ok()?).spawn().ok()?;
    if !wait_until(ANSWER_WAIT, || !matches!(child.try_wait(), Ok(None))) {
        let _ = child.kill();
    }
    child.wait().ok().filter(|status| status.success())?;
    let mut text = String::new();
    answer.rewind().and_then(|()| answer.take(200).read_to_string(&mut text)).ok()?;
    Some(one_line(&text, 60)).filter(|line| !line.is_empty())
}

fn is_too_old(version: &str) -> bool {
    let numbers: Option<Vec<u32>> =
        version.split(['.', ' ']).take(3).map(|it| it.parse().ok()).collect();
    numbers.is_some_and(|numbers| numbers.as_slice() < OLDEST_CLAUDE.as_slice())
}
