//! The `hooks` table, in an agent's JSON settings file.

use agents::wiring::HookWiring;
use base::error::{Error, Result};
use base::text::shell_word;
use serde::Deserialize;
use serde_json::{Value, json};

use super::command::HookCommand;
use crate::json_text::At::{self, Index, Key};
use crate::json_text::JsonText;

/// Stands where daybook's hook was in a group, if other hooks follow that must not move.
const PLACEHOLDER_COMMAND: &str = "true # keeps the next hooks in place";

/// A hook with no other fields than those that daybook writes.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlainHook {
    #[serde(rename = "type")]
    _kind: String,
    pub command: String,
    pub timeout: u64,
}

/// One of daybook's hooks in a file.
pub struct WiredHook {
    pub event: String,
    pub call: HookCommand,
    words: Vec<String>,
    pub group: usize,
    pub index: usize,
    /// `None` if it has a matcher or other fields.
    pub plain: Option<PlainHook>,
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
            let has_matcher = !fields["matcher"].is_null();
            for (index, hook) in list(&fields["hooks"]).iter().enumerate() {
                let Some(words) = words_of(hook) else { continue };
                let Some(call) = HookCommand::of(&words) else { continue };
                let always_fires = matches_all(fields) && hook.get("args").is_none();
                hooks.push(WiredHook {
                    event: event.clone(),
                    call,
                    words,
                    group,
                    index,
                    plain: if has_matcher { None } else { PlainHook::deserialize(hook).ok() },
                    always_fires,
                });
            }
        }
    }
    Ok(hooks)
}

fn matches_all(group: &Value) -> bool {
    matches!(group["matcher"].as_str(), None | Some("" | "*"))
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
pub fn wire(settings: &mut JsonText, agent: &HookWiring, words: &[String]) -> Result<()> {
    let command = words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ");
    let is_right =
        |hook: &WiredHook| hook.call.is_custom || (hook.always_fires && hook.words == words);
    for event in agent.events {
        let mut present = wired_hooks(settings)?;
        present.retain(|wired| wired.event == event.name);
        let custom = present.iter().position(|wired| wired.call.is_custom);
        let kept = custom.or_else(|| present.iter().position(is_right));
        if let Some(at) = kept {
            present.remove(at);
        }
        remove(settings, agent, &present)?;
        if kept.is_none() {
            let hook =
                json!({"type": "command", "command": command, "timeout": event.timeout_seconds});
            if agent.trust.is_none() || !fill_vacancy(settings, event.name, &hook)? {
                add(settings, event.name, &hook)?;
            }
        }
    }
    Ok(())
}

pub fn unwire(settings: &mut JsonText, agent: &HookWiring) -> Result<()> {
    remove(settings, agent, &wired_hooks(settings)?)
}

/// Puts a hook where `remove` left room, so that its earlier approval holds. Returns whether it did.
fn fill_vacancy(settings: &mut JsonText, event: &str, hook: &Value) -> Result<bool> {
    let vacancy = |(group, fields): (usize, &Value)| {
        let hooks = fields["hooks"].as_array()?;
        let placeholder = hooks.iter().position(|hook| hook["command"] == PLACEHOLDER_COMMAND);
        let index = if hooks.is_empty() { 0 } else { placeholder? };
        if matches_all(fields) { Some((group, index)) } else { None }
    };
    let found = list(&settings.value()?["hooks"][event]).iter().enumerate().find_map(vacancy);
    let Some((group, index)) = found else { return Ok(false) };
    settings.set(&[Key("hooks"), Key(event), Index(group), Key("hooks"), Index(index)], hook)?;
    Ok(true)
}

fn add(settings: &mut JsonText, event: &str, hook: &Value) -> Result<()> {
    let group = json!({"hooks": [hook]});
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

/// Removes hooks, and each group, event and table that this leaves empty. If the agent trusts
/// hooks by their position, those that follow stay where they are.
fn remove(settings: &mut JsonText, agent: &HookWiring, hooks: &[WiredHook]) -> Result<()> {
    // Backwards, so that the indexes of the remaining hooks stay valid.
    for wired in hooks.iter().rev().filter(|wired| !wired.call.is_custom) {
        let value = settings.value()?;
        let groups = &value["hooks"][&wired.event];
        let events = value["hooks"].as_object().map_or(0, |events| events.len());
        let in_group = list(&groups[wired.group]["hooks"]).len();
        if agent.trust.is_some() && wired.index + 1 < in_group {
            settings
                .set(&wired.path(), &json!({"type": "command", "command": PLACEHOLDER_COMMAND}))?;
            continue;
        }
        let must_keep_group = agent.trust.is_some() && wired.group + 1 < list(groups).len();
        let depth = match (in_group, list(groups).len(), events) {
            (1, 1, 1) => 1,
            (1, 1, _) => 2,
            (1, _, _) if !must_keep_group => 3,
            _ => 5,
        };
        settings.remove(&wired.path()[..depth])?;
    }
    Ok(())
}
