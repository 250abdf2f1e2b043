//! The tools, and the verb that each one runs. Every session pays for these texts, so they are short.

use serde_json::{Map, Value, json};

/// Codex shows only about the first 250 characters.
pub const INSTRUCTIONS: &str = "Memory of this person's past coding-agent sessions, deleted ones \
    too. To recall earlier work or why something was decided: search, then show around the hit. A \
    line such as `daybook show ID --at 19` in a result means: call show with those arguments.";

const SEARCH_BYTES: usize = 4000;
const READ_BYTES: usize = 8000;

pub struct Tool {
    pub name: &'static str,
    about: &'static str,
    pub parameters: &'static [Parameter],
    pub action: Action,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// Runs the verb of the tool's name, and frames what it prints.
    Read {
        default_bytes: usize,
        /// What to try if it finds nothing, or prints more than fits.
        advice: &'static str,
    },
    AddToBook,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    /// Unless it is an operand, it is also the flag's name, with `_` for `-`.
    pub name: &'static str,
    pub kind: Kind,
    about: &'static str,
    pub is_operand: bool,
    pub is_required: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Integer,
    Switch,
}

impl Parameter {
    const fn new(name: &'static str, kind: Kind, about: &'static str) -> Self {
        Self { name, kind, about, is_operand: false, is_required: false }
    }

    const fn text(name: &'static str, about: &'static str) -> Self {
        Self::new(name, Kind::Text, about)
    }

    const fn operand(self) -> Self {
        Self { is_operand: true, ..self }
    }

    const fn required(self) -> Self {
        Self { is_required: true, ..self.operand() }
    }

    pub fn flag(&self) -> String {
        format!("--{}", self.name.replace('_', "-"))
    }
}

pub const MAX_BYTES: Parameter = Parameter::new("max_bytes", Kind::Integer, "up to 30000");
const PROJECT: Parameter = Parameter::text("project", "a name, or . for this one");
const SINCE: Parameter = Parameter::text("since", "a date, or an age such as 3d");
const UNTIL: Parameter = Parameter::text("until", "");
const ADAPTER: Parameter = Parameter::text("adapter", "the agent, such as codex");
const BRANCH: Parameter = Parameter::text("branch", "");
const FILE: Parameter = Parameter::text("file", "sessions that changed it");
const PR: Parameter = Parameter::new("pr", Kind::Integer, "");
const LIMIT: Parameter = Parameter::new("limit", Kind::Integer, "");

pub static TOOLS: [Tool; 6] = [
    Tool {
        name: "search",
        about: "Start here. The best passages of past sessions for a few words, a question or a \
            pasted error. They often hold the answer; if not, call show with a hit's id and at.",
        parameters: &[
            Parameter::text("query", "").required(),
            Parameter::text("in", "talk, tools, reasoning, summaries or books"),
            Parameter::new("exact", Kind::Switch, "a literal phrase"),
            PROJECT,
            SINCE,
            UNTIL,
            ADAPTER,
            BRANCH,
            FILE,
            PR,
            LIMIT,
            MAX_BYTES,
        ],
        action: Action::Read { default_bytes: SEARCH_BYTES, advice: "Try other words or filters." },
    },
    Tool {
        name: "show",
        about: "Read part of a session: at a search hit, or its outline and then some turns.",
        parameters: &[
            Parameter::text("id", "or last").required(),
            Parameter::text("at", "a hit's number, or a turn such as T005"),
            Parameter::new("outline", Kind::Switch, "a line for each prompt"),
            Parameter::text("turns", "such as 5-9"),
            Parameter::new("last", Kind::Integer, "the last N prompts, with their replies"),
            Parameter::new("talk", Kind::Switch, "leave out tool calls"),
            Parameter::new("summary", Kind::Switch, ""),
            Parameter::text("from", "where a cut result says to go on"),
            MAX_BYTES,
        ],
        action: Action::Read { default_bytes: READ_BYTES, advice: "Try outline, then turns." },
    },
    Tool {
        name: "list",
        about: "Recent sessions, newest first.",
        parameters: &[PROJECT, SINCE, UNTIL, ADAPTER, BRANCH, FILE, PR, LIMIT, MAX_BYTES],
        action: Action::Read {
            default_bytes: READ_BYTES,
            advice: "Try other filters; until reaches older sessions.",
        },
    },
    Tool {
        name: "why",
        about: "Which session made a commit or wrote a line, and what the person asked for. Give \
            commit, or file and line.",
        parameters: &[
            Parameter::text("commit", "a revision or range; default HEAD").operand(),
            Parameter::text("file", "").operand(),
            Parameter::new("line", Kind::Integer, "").operand(),
            MAX_BYTES,
        ],
        action: Action::Read {
            default_bytes: READ_BYTES,
            advice: "Try one commit or one line, or search for its words.",
        },
    },
    Tool {
        name: "handoff",
        about: "A briefing for carrying on a session: the person's words, plan, files and last state.",
        parameters: &[Parameter::text("id", "default: this project's newest").operand(), MAX_BYTES],
        action: Action::Read { default_bytes: READ_BYTES, advice: "Try an id from list." },
    },
    Tool {
        name: "book_add",
        about: "Append a lasting rule, decision or finding to a Book, a notes file that the person \
            started. A wrong name lists the Books.",
        parameters: &[
            Parameter::text("book", "").required(),
            Parameter::text("claim", "one sentence").required(),
            Parameter::text("speaker", "person, only for what they said; default agent"),
            Parameter::text("quote", "their exact words"),
        ],
        action: Action::AddToBook,
    },
];

pub fn named(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

impl Tool {
    /// A server that is confined to a project offers no choice of project.
    pub fn offered(&self, is_confined: bool) -> impl Iterator<Item = &'static Parameter> {
        let is_offered =
            move |parameter: &&Parameter| !is_confined || parameter.name != PROJECT.name;
        self.parameters.iter().filter(is_offered)
    }

    /// Its entry in `tools/list`.
    pub fn description(&self, is_confined: bool) -> Value {
        let mut properties = Map::new();
        for parameter in self.offered(is_confined) {
            let mut schema = json!({"type": parameter.kind.json_type()});
            if !parameter.about.is_empty() {
                schema["description"] = parameter.about.into();
            }
            properties.insert(parameter.name.to_owned(), schema);
        }
        let required = self.parameters.iter().filter(|parameter| parameter.is_required);
        let required: Vec<&str> = required.map(|parameter| parameter.name).collect();
        let annotations = match self.action {
            Action::Read { .. } => json!({"readOnlyHint": true}),
            Action::AddToBook => {
                json!({"readOnlyHint": false, "destructiveHint": false, "openWorldHint": false})
            }
        };
        json!({
            "name": self.name,
            "description": self.about,
            "inputSchema": {"type": "object", "properties": properties, "required": required},
            "annotations": annotations,
        })
    }
}

impl Kind {
    pub fn json_type(self) -> &'static str {
        match self {
            Self::Text => "string",
            Self::Integer => "integer",
            Self::Switch => "boolean",
        }
    }
}
