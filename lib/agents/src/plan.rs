//! The plan and the to-do list that an agent keeps through its tools.

use records::event::{Data, Event, ToolCall, ToolResult};
use serde::Deserialize;
use serde::de::IgnoredAny;

/// As they last stood.
#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// A plan or a to-do list that was written as text.
    pub text: Option<String>,
    /// Whether the person refused the call that proposed `text`.
    pub is_refused: bool,
    /// The changes whose results have not come, by call id. A call that fails changes nothing.
    pending: Vec<(String, Change)>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Step {
    #[serde(deserialize_with = "id_as_text")]
    id: Option<String>,
    #[serde(alias = "content", alias = "step", alias = "title", alias = "subject")]
    text: String,
    /// Gemini CLI has the text here. Others have details.
    description: String,
    status: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Open,
    Started,
    Done,
    Dropped,
}

enum Change {
    Replace(Vec<Step>),
    /// Steps that are new, or that change those with the same ids.
    Merge(Vec<Step>),
    /// Its id is in the call's result.
    Create(Step),
    Text(String),
}

#[derive(Deserialize)]
struct Arguments {
    #[serde(alias = "plan", alias = "todoList", alias = "items")]
    todos: Contents,
    #[serde(default)]
    merge: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Contents {
    Steps(Vec<Step>),
    Text(String),
}

/// Claude Code changes one task at a time.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TaskUpdate {
    #[serde(deserialize_with = "id_as_text")]
    task_id: Option<String>,
    #[serde(flatten)]
    step: Step,
}

impl Plan {
    pub fn observe(&mut self, event: &Event) {
        match &event.data {
            Data::ToolCall(call) => {
                self.pending.extend(change_of(call).map(|change| (call.call_id.clone(), change)));
            }
            Data::ToolResult(result) => {
                if let Some(at) = self.pending.iter().position(|(id, _)| *id == result.call_id) {
                    let (_, change) = self.pending.remove(at);
                    self.apply(change, result);
                }
            }
            // A session may stop before a call has its result.
            Data::End(_) => {
                for (_, change) in std::mem::take(&mut self.pending) {
                    self.apply(change, &ToolResult::default());
                }
            }
            _ => {}
        }
    }

    fn apply(&mut self, change: Change, result: &ToolResult) {
        match change {
            Change::Text(text) => (self.text, self.is_refused) = (Some(text), result.is_error),
            _ if result.is_error => {}
            Change::Replace(steps) => self.steps = steps,
            Change::Merge(steps) => steps.into_iter().for_each(|step| self.merge(step)),
            Change::Create(step) => {
                let output = result.content.plain();
                let id = output.split_once('#').and_then(|(_, rest)| rest.split(' ').next());
                self.merge(Step { id: id.map(str::to_owned), ..step });
            }
        }
    }

    fn merge(&mut self, step: Step) {
        match self.steps.iter_mut().find(|known| known.id.is_some() && known.id == step.id) {
            Some(known) => {
                for (old, new) in [(&mut known.text, step.text), (&mut known.status, step.status)] {
                    if !new.is_empty() {
                        *old = new;
                    }
                }
            }
            None if step.text().is_empty() => {}
            None => self.steps.push(step),
        }
    }
}

impl Step {
    pub fn text(&self) -> &str {
        if self.text.is_empty() { &self.description } else { &self.text }
    }

    pub fn status(&self) -> Status {
        match self.status.to_ascii_lowercase().replace('-', "_").as_str() {
            "completed" | "done" => Status::Done,
            "in_progress" => Status::Started,
            "cancelled" | "deleted" => Status::Dropped,
            _ => Status::Open,
        }
    }
}

/// The agents' tools differ in their names, and hardly in their arguments.
fn change_of(call: &ToolCall) -> Option<Change> {
    let name = call.name.to_ascii_lowercase();
    let is_plan_tool = name.contains("todo") || name.contains("plan") || name.starts_with("task");
    if !is_plan_tool || name.starts_with("mcp") {
        return None;
    }
    let json = call.arguments.text();
    Some(match name.as_str() {
        "taskcreate" => Change::Create(serde_json::from_str(&json).ok()?),
        "taskupdate" => {
            let TaskUpdate { task_id, step } = serde_json::from_str(&json).ok()?;
            Change::Merge(vec![Step { id: task_id, ..step }])
        }
        _ => match serde_json::from_str(&json).ok()? {
            Arguments { todos: Contents::Text(text), .. } => Change::Text(text),
            Arguments { todos: Contents::Steps(steps), merge: true } => Change::Merge(steps),
            Arguments { todos: Contents::Steps(steps), .. } => Change::Replace(steps),
        },
    })
}

fn id_as_text<'de, D: serde::Deserializer<'de>>(field: D) -> Result<Option<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Id {
        Text(String),
        Number(u64),
        Other(IgnoredAny),
    }
    Ok(match Id::deserialize(field)? {
        Id::Text(text) => Some(text),
        Id::Number(number) => Some(number.to_string()),
        Id::Other(_) => None,
    })
}
