//! The `hooks` table, which Claude Code's settings.json and Codex's hooks.json share.

use base::error::{Error, Result};
use base::text::shell_word;
use serde_json::{Value, json};

use super::command::Call;
use crate::json_text::At::{self, Index, Key};
use crate::json_text::JsonText;

/// Only names that old versions know: one that they do not voids the whole file.
pub const EVENTS: [&str; 5] =
    ["SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"];

/// One of daybook's hooks in a file.
pub struct Entry {
    pub event: String,
    pub call: Call,
    words: Vec<String>,
    group: usize,
    index: usize,
    /// Whether it fires every time, on every version.
    is_general: bool,
}

impl Entry {
    fn path(&self) -> [At<'_>; 5] {
        [Key("hooks"), Key(&self.event), Index(self.group), Key("hooks"), Index(self.index)]
    }
}

pub fn entries(settings: &JsonText) -> Result<Vec<Entry>> {
    let (value, mut entries) = (settings.value()?, Vec::new());
    for (event, groups) in value["hooks"].as_object().into_iter().flatten() {
        for (group, fields) in list(groups).iter().enumerate() {
            let matches_all = matches!(fields["matcher"].as_str(), None | Some("" | "*"));
            for (index, hook) in list(&fields["hooks"]).iter().enumerate() {
                let Some(words) = words_of(hook) else { continue };
                let Some(call) = Call::of(&words) else { continue };
                let is_general = matches_all && hook.get("args").is_none();
                entries.push(Entry { event: event.clone(), call, words, group, index, is_general });
            }
        }
    }
    Ok(entries)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn words_of(hook: &Value) -> Option<Vec<String>> {
    let command = hook["command"].as_str()?;
    let Some(args) = hook["args"].as_array() else { return shlex::split(command) };
    let args = args.iter().filter_map(Value::as_str);
    Some(std::iter::once(command).chain(args).map(str::to_owned).collect())
}

/// Leaves exactly one hook on each event. One that is right already stays where it is.
pub fn wire(settings: &mut JsonText, words: &[String]) -> Result<()> {
    let command = words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ");
    let is_right = |it: &Entry| it.call.is_custom || (it.is_general && it.words == words);
    for event in EVENTS {
        let mut present = entries(settings)?;
        present.retain(|entry| entry.event == event);
        let custom = present.iter().position(|entry| entry.call.is_custom);
        let keeper = custom.or_else(|| present.iter().position(is_right));
        match keeper {
            Some(at) => drop(present.remove(at)),
            // Codex allows SessionEnd no more than 3 s.
            None => add(settings, event, &command, if event == "SessionEnd" { 3 } else { 10 })?,
        }
        remove(settings, &present)?;
    }
    Ok(())
}

pub fn unwire(settings: &mut JsonText) -> Result<()> {
    remove(settings, &entries(settings)?)
}

fn add(settings: &mut JsonText, event: &str, command: &str, timeout: u32) -> Result<()> {
    let group = json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]});
    let value = settings.value()?;
    match (&value["hooks"], &value["hooks"][event]) {
        (Value::Null, _) => settings.set(&[Key("hooks")], &json!({event: [group]})),
        (Value::Object(_), Value::Null) => settings.set(&[Key("hooks"), Key(event)], &[group]),
        (Value::Object(_), Value::Array(groups)) => {
            settings.set(&[Key("hooks"), Key(event), Index(groups.len())], &group)
        }
        (Value::Object(_), _) => Err(Error::new(format!("hooks.{event} should be a list"))),
        _ => Err(Error::new("hooks should be an object")),
    }
}

/// Removes hooks, and whatever held nothing else.
fn remove(settings: &mut JsonText, entries: &[Entry]) -> Result<()> {
    // From the end, so that the places of the others hold.
    for entry in entries.iter().rev().filter(|entry| !entry.call.is_custom) {
        let value = settings.value()?;
        let groups = &value["hooks"][&entry.event];
        let events = value["hooks"].as_object().map_or(0, |events| events.len());
        let depth = match (list(&groups[entry.group]["hooks"]).len(), list(groups).len(), events) {
            (1, 1, 1) => 1,
            (1, 1, _) => 2,
            (1, _, _) => 3,
            _ => 5,
        };
        settings.remove(&entry.path()[..depth])?;
    }
    Ok(())
}
