//! Checks each key of config.json.

use base::error::{Error, Result};
use base::files::if_exists;
use base::text::{decode, one_line};
use library::config::Config;
use records::setup::Status::{Problem, Warning};
use serde_json::{Map, Value, json};

use super::{Doctor, edit_command};
use crate::json_text::JsonText;

const NAME: &str = "config";

/// Returns the settings that are valid, with defaults for the rest.
pub fn check(doctor: &mut Doctor) -> Config {
    let path = doctor.home.config();
    let (place, fix) = (path.display(), edit_command(&path));
    let read = || -> Result<_> {
        let bytes = if_exists(fs_err::read(&path))?;
        let text = JsonText::parse(bytes.as_deref().map(decode).as_deref())?;
        Ok((serde_json::from_value::<Map<_, _>>(text.value()?)?, text))
    };
    let (mut settings, text) = match read() {
        Ok(read) => read,
        Err(why) => {
            doctor.report(Problem, NAME, format!("{place}: {why}"), &fix);
            return Config::default();
        }
    };
    let (known, before) = (json!(Config::default()), doctor.checkup.checks.len());
    settings.retain(|key, value| {
        let (status, fault) = match (known.get(key), validate(key, value)) {
            (None, _) => (Warning, format!("unknown key {key}{}", suggestion(key, &known))),
            (_, Ok(())) => return true,
            (_, Err(why)) => {
                (Problem, format!("{key} is {}: {why}", one_line(&value.to_string(), 40)))
            }
        };
        let line = text.line_of(key).unwrap_or(1);
        doctor.report(status, NAME, format!("{place} line {line}: {fault}"), &fix);
        false
    });
    match Config::load(&doctor.home) {
        Ok(config) => doctor.checkup.mode = Some(config.processing_mode),
        // The file can be invalid although each key is valid, as when a key occurs twice.
        Err(why) if doctor.checkup.checks.iter().all(|check| check.status != Problem) => {
            doctor.report(Problem, NAME, why.to_string(), &fix);
        }
        Err(_) => {}
    }
    if doctor.checkup.checks.len() == before {
        doctor.ok(NAME, format!("{place}{}", if path.exists() { "" } else { " (none: defaults)" }));
    }
    serde_json::from_value(settings.into()).unwrap_or_default()
}

fn validate(key: &str, value: &Value) -> Result<()> {
    serde_json::from_value::<Config>(json!({key: value}))?.redactor()?;
    let cannot_be_zero =
        matches!(key, "concurrency" | "poll_interval_seconds" | "scan_interval_minutes");
    match value.as_f64() {
        Some(number) if number <= 0.0 && cannot_be_zero => Err(Error::new("it must be above 0")),
        Some(number) if number < 0.0 => Err(Error::new("it must be 0 or more")),
        _ => Ok(()),
    }
}

fn suggestion(key: &str, known: &Value) -> String {
    let names: Vec<&str> =
        known.as_object().into_iter().flatten().map(|(name, _)| name.as_str()).collect();
    let nearest = similar::get_close_matches(key, &names, 1, 0.7);
    nearest.first().map(|name| format!("; did you mean {name}?")).unwrap_or_default()
}
