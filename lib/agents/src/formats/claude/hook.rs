//! Claude Code's hooks: where they are wired, and what their payloads mean.

use base::paths::{env_path, user_home};
use records::event::Origin;

use super::speaker::{self, Author};
use super::{Claude, HOME_VARIABLE, program};
use crate::payload::{Payload, PayloadReader};
use crate::wiring::{COMMON_EVENTS, HookWiring, McpWiring, Syntax};

const SESSION_ID_VARIABLE: &str = "CLAUDE_CODE_SESSION_ID";

pub(crate) static WIRING: HookWiring = HookWiring {
    agent: &Claude,
    name: program::PRODUCT,
    is_default: true,
    hooks_file: "settings.json",
    events: COMMON_EVENTS,
    disable_key: "disableAllHooks",
    approval_command: None,
    trust: None,
    notify: None,
    skill_file: "skills/daybook/SKILL.md",
    mcp: McpWiring {
        file: || Some(env_path(HOME_VARIABLE).or_else(user_home)?.join(".claude.json")),
        syntax: Syntax::Json,
        table: "mcpServers",
        program: program::NAME,
        scope: &["--scope", "user"],
        approval: "A new Claude Code session asks before it uses these tools, and 'claude -p' \
            refuses them. To allow them, put this in its settings.json:",
        approval_setting: r#""permissions": {"allow": ["mcp__daybook"]}"#,
        // The server outlives `/clear`, so its session variable may be out of date.
        session_key: None,
        call_key: Some("claudecode/toolUseId"),
    },
    session_id_variable: SESSION_ID_VARIABLE,
    hook_variables: &[
        "CLAUDECODE",
        "CLAUDE_CODE_ENTRYPOINT",
        SESSION_ID_VARIABLE,
        "CLAUDE_PROJECT_DIR",
    ],
};

impl PayloadReader for Claude {
    /// A transcript is kept in a folder that is named after where its session began.
    fn starting_folder<'a>(&self, payload: &'a Payload) -> Option<&'a str> {
        payload.transcript.as_deref()?.parent()?.file_name()?.to_str()
    }

    /// The prompt hook fires for notifications too.
    fn interpret(&self, payload: &mut Payload) {
        let parts =
            payload.messages.iter().flat_map(|text| speaker::messages(text, Author::Unknown));
        let typed = parts.filter(|(origin, _)| *origin != Origin::Injected);
        payload.messages = typed.map(|(_, text)| without_paste_tags(&text)).collect();
    }
}

fn without_paste_tags(text: &str) -> String {
    let mut pieces = text.split("<pasted_content id=\"");
    let first = pieces.next().unwrap_or_default();
    let pastes = pieces.map(|piece| piece.split_once("\">").map_or(piece, |(_, paste)| paste));
    let text = std::iter::once(first).chain(pastes).collect::<String>();
    let mut pieces = text.split("</pasted_content");
    let first = pieces.next().unwrap_or_default();
    let after = pieces.map(|piece| piece.split_once('>').map_or(piece, |(_, rest)| rest));
    std::iter::once(first).chain(after).collect()
}
