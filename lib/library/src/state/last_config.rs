//! A copy of the last config.json that loaded, so that a typo does not stop archiving.

use base::error::{Error, Result};
use base::files::{Durability, replace_file};
use base::text::decode;
use redact::Redactor;

use crate::config::Config;
use crate::home::Home;

/// The settings for archiving. If config.json does not load, they are the last that did, and its
/// error comes with them. It fails if there are none, since the file may name projects to skip.
pub(crate) fn load(home: &Home) -> Result<(Config, Redactor, Option<Error>)> {
    let fault = match Config::load(home).and_then(|config| Ok((config.redactor()?, config))) {
        Ok((redactor, config)) => return Ok((config, redactor, None)),
        Err(fault) => fault,
    };
    let copy = std::fs::read(home.last_config()).ok();
    let Some(mut config) = copy.and_then(|bytes| parse(&bytes)) else { return Err(fault) };
    // The typo may have come with a new project to skip or a new secret, so those count too.
    let broken = decode(&std::fs::read(home.config()).unwrap_or_default());
    config.skip_projects.extend(listed_strings(&broken, "skip_projects"));
    let is_valid = |pattern: &String| Redactor::new(std::slice::from_ref(pattern), &[]).is_ok();
    config.redact_patterns.extend(listed_strings(&broken, "redact_patterns").filter(is_valid));
    let redactor = config.redactor()?;
    Ok((config, redactor, Some(fault)))
}

/// Copies config.json if it has changed and is valid. A failure is ignored: it only means that a
/// later typo pauses archiving.
pub fn remember(home: &Home) {
    let Ok(bytes) = std::fs::read(home.config()) else { return };
    let is_new = std::fs::read(home.last_config()).ok().as_ref() != Some(&bytes);
    // An editor may empty the file before it writes.
    if is_new && !bytes.trim_ascii().is_empty() && parse(&bytes).is_some() {
        let _ = replace_file(&home.last_config(), &bytes, Durability::Rebuildable);
    }
}

fn parse(bytes: &[u8]) -> Option<Config> {
    Config::parse(&decode(bytes)).ok().filter(|config| config.redactor().is_ok())
}

/// The strings that follow `key` in text that is nearly JSON, up to the end of its list or the next
/// key.
fn listed_strings(text: &str, key: &str) -> impl Iterator<Item = String> {
    let mut rest = text.split_once(key).map_or("", |(_, rest)| rest.trim_start_matches('"'));
    let strings = std::iter::from_fn(move || {
        rest = &rest[rest.find(['"', ']', '}'])?..];
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        let value = values.next()?.ok()?;
        rest = rest[values.byte_offset()..].trim_start();
        if rest.starts_with(':') { None } else { Some(value) }
    });
    // After a lost quote, the punctuation between two strings reads as one.
    strings.filter(|value| value.contains(char::is_alphanumeric))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_read_from_broken_json() {
        let read = |text| listed_strings(text, "skip").collect::<Vec<_>>();
        assert_eq!(read(r#"{"skip": ["a" "b]",], "model": "c"}"#), ["a", "b]"]);
        assert_eq!(read(r#"{"skip": ["a", "model": "c"}"#), ["a"]);
        assert_eq!(read(r#"{skip: "a"}"#), ["a"]);
        assert_eq!(read(r#"{"skip": ["a", b", "c"]}"#), ["a"]);
        assert!(read(r#"{"model": "c""#).is_empty());
    }
}
