//! The program that reaches a model.

use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use agents::model_cli::{INSTALL_COMMAND, OLDEST_VERSION, OVERRIDE_VARIABLE};
use base::paths::env_path;
use base::text::one_line;
use base::wait::wait_until;
use library::config::Config;
use library::marks::{ModelProgram, check_billing, model_program};
use records::setup::ProcessingMode;
use records::setup::Status::{Problem, Warning};

use super::{Doctor, edit_command, quoted};

const NAME: &str = "model";

const VERSION_TIMEOUT: Duration = Duration::from_secs(15);

pub fn check(doctor: &mut Doctor, config: &Config) {
    let is_needed = config.processing_mode == ProcessingMode::Background;
    let severity = if is_needed { Problem } else { Warning };
    let program = match model_program(config) {
        Ok(program) => program,
        Err(why) => {
            let fix = match (env_path(OVERRIDE_VARIABLE), &config.model_command) {
                (Some(_), _) => format!("unset {OVERRIDE_VARIABLE}"),
                (None, Some(_)) => edit_command(&doctor.home.config()),
                (None, None) => INSTALL_COMMAND.to_owned(),
            };
            return doctor.report(severity, NAME, why.to_string(), &fix);
        }
    };
    let path = program.path().to_string_lossy().into_owned();
    doctor.checkup.model_program = Some(path.clone());
    if matches!(program, ModelProgram::Command(..)) {
        return doctor.ok(NAME, format!("{path}, from model_command"));
    }
    doctor.checkup.model_version = version(program.path());
    match doctor.checkup.model_version.clone() {
        None => doctor.report(
            Warning,
            NAME,
            format!("{path} does not answer --version"),
            INSTALL_COMMAND,
        ),
        Some(version) if is_too_old(&version) => {
            let oldest = OLDEST_VERSION.map(|number| number.to_string()).join(".");
            let message = format!("{path} is {version}, and summaries need {oldest}");
            doctor.report(Warning, NAME, message, &format!("{} update", quoted(program.path())));
        }
        Some(version) => doctor.ok(NAME, format!("{path}, {version}")),
    }
    if let Err(why) = check_billing(config) {
        let message = format!("no summary is made: {why}");
        doctor.report(Warning, NAME, message, &edit_command(&doctor.home.config()));
    }
}

/// The answer goes to a file: a child that outlives the program would keep a pipe open.
fn version(program: &Path) -> Option<String> {
    let mut answer = tempfile::tempfile().ok()?;
    let mut command = Command::new(program);
    command.arg("--version").stdin(Stdio::null()).stderr(Stdio::null());
    let mut child = command.stdout(answer.try_clone().ok()?).spawn().ok()?;
    if !wait_until(VERSION_TIMEOUT, || !matches!(child.try_wait(), Ok(None))) {
        let _ = child.kill();
    }
    child.wait().ok().filter(|status| status.success())?;
    let mut text = String::new();
    answer.rewind().and_then(|()| answer.take(200).read_to_string(&mut text)).ok()?;
    let line = one_line(&text, 60);
    if line.is_empty() { None } else { Some(line) }
}

fn is_too_old(version: &str) -> bool {
    let numbers: Option<Vec<u32>> =
        version.split(['.', ' ']).take(3).map(|number| number.parse().ok()).collect();
    numbers.is_some_and(|numbers| numbers.as_slice() < OLDEST_VERSION.as_slice())
}
