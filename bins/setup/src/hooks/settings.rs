//! The `hooks` table, in an agent's JSON settings file.

use agents::wiring::HookEvent;
use base::error::{Error, Result};
use base::text::shell_word;
use serde_json::{Value, json};

use super::command::HookCommand;
use crate::json_text::At::{self, Index, Key};
use crate::json_text::JsonText;

/// One of daybook's hooks in a file.
pub struct WiredHook {
    pub event: String,
    pub call: HookCommand,
    words: Vec<String>,
    group: usize,
    index: usize,
    /// Whether it fires every time, on every version.
    always_fires: bool,
}

impl WiredHook {
    fn path(&self) -> [At<'_>; 5] {
        [Key("hooks"), Key(&self.event), Index(self.group), Key("hooks"), Index(self.index)]
    }
}

pub fn wired_hooks(settings: &JsonText) -> Result<Vec<WiredHook>> {
    let (value, mut hooks) = (settings.value()?, Vec::new());
    for (event, groups) in value["hooks"].as_object().into_iter().flatten() {
        for (group, fields) in list(groups).iter().enumerate() {
            let matches_all = matches!(fields["matcher"].as_str(), None | Some("" | "*"));
            for (index, hook) in list(&fields["hooks"]).iter().enumerate() {
                let Some(words) = words_of(hook) else { continue };
                let Some(call) = HookCommand::of(&words) else { continue };
                let always_fires = matches_all && hook.get("args").is_none();
                hooks.push(WiredHook {
                    event: event.clone(),
                    call,
                    words,
                    group,
                    index,
                    always_fires,
                });
            }
        }
    }
    Ok(hooks)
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

/// Leaves exactly one hook on each event. A correct one keeps its position.
pub fn wire(settings: &mut JsonText, events: &[HookEvent], words: &[String]) -> Result<()> {
    let command = words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ");
    let is_right =
        |hook: &WiredHook| hook.call.is_custom || (hook.always_fires && hook.words == words);
    for event in events {
        let mut present = wired_hooks(settings)?;
        present.retain(|wired| wired.event == event.name);
        let custom = present.iter().position(|wired| wired.call.is_custom);
        let kept = custom.or_else(|| present.iter().position(is_right));
        match kept {
            Some(at) => drop(present.remove(at)),
            None => add(settings, event.name, &command, event.timeout_seconds)?,
        }
        remove(settings, &present)?;
    }
    Ok(())
}

pub fn unwire(settings: &mut JsonText) -> Result<()> {
    remove(settings, &wired_hooks(settings)?)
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

/// Removes hooks, and each group, event and table that this leaves empty.
fn remove(settings: &mut JsonText, hooks: &[WiredHook]) -> Result<()> {
    // Backwards, so that the indexes of the remaining hooks stay valid.
    for wired in hooks.iter().rev().filter(|wired| !wired.call.is_custom) {
        let value = settings.value()?;
        let groups = &value["hooks"][&wired.event];
        let events = value["hooks"].as_object().map_or(0, |events| events.len());
        let depth = match (list(&groups[wired.group]["hooks"]).len(), list(groups).len(), events) {
            (1, 1, 1) => 1,
            (1, 1, _) => 2,
            (1, _, _) => 3,
            _ => 5,
        };
        settings.remove(&wired.path()[..depth])?;
    }
    Ok(())
}
