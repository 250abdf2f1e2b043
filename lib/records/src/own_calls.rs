//! Recognises the tool calls whose output comes from daybook alone.
//!
//! That output quotes other sessions, so search would find the call in their place, and a summary
//! would take their words for its own. A call that also runs another program is kept whole,
//! since one output cannot be divided between its commands.

use base::shell::{self, Chain, Command};

use crate::event::ToolCall;

/// The name under which daybook's MCP server is registered.
pub const MCP_SERVER: &str = "daybook";
/// Programs that print nothing of their own, or only words that are in the command line.
const QUIET_PROGRAMS: [&str; 15] = [
    ":", "[", "[[", "cd", "echo", "exit", "export", "for", "mkdir", "printf", "read", "set",
    "sleep", "test", "true",
];
/// A script inside more `sh -c` commands than this counts as another program.
const MAX_SCRIPT_DEPTH: usize = 4;

/// Whose output a command gives. Of several commands, the greatest decides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Output {
    None,
    Daybook,
    Other,
}

pub fn is_own_call(call: &ToolCall) -> bool {
    let server = call.name.strip_prefix("mcp__").and_then(|name| name.split("__").next());
    server == Some(MCP_SERVER) || call.command.as_deref().is_some_and(only_runs_daybook)
}

fn only_runs_daybook(command_line: &str) -> bool {
    command_line.contains("daybook")
        && script_output(&shell::parse(command_line).script, 0) == Output::Daybook
}

fn script_output(script: &[Chain], depth: usize) -> Output {
    let pipelines = script.iter().flat_map(|chain| &chain.links);
    pipelines.map(|(_, pipeline)| pipeline_output(pipeline, depth)).max().unwrap_or(Output::None)
}

/// The commands after daybook in a pipeline only filter its output.
fn pipeline_output(pipeline: &[Command], depth: usize) -> Output {
    let mut output = Output::None;
    for command in pipeline {
        match command_output(command, depth) {
            // `cargo test | daybook redact --text` passes the other program's output on.
            Output::Daybook if output == Output::Other && is_redact(command) => {}
            Output::Daybook => return Output::Daybook,
            next => output = output.max(next),
        }
    }
    output
}

fn is_redact(command: &Command) -> bool {
    command.words.iter().any(|word| word.bare().map(shell::program_name) == Some("redact"))
}

fn command_output(command: &Command, depth: usize) -> Output {
    if let Some(script) = &command.subshell {
        return script_output(script, depth);
    }
    let words = command.texts();
    let invocation = shell::skip_to_program(&words);
    if let Some(script) = shell::inline_script(invocation)
        && depth < MAX_SCRIPT_DEPTH
    {
        return script_output(&shell::parse(script).script, depth + 1);
    }
    let program = invocation.first().map_or(":", String::as_str);
    let name = shell::program_name(program);
    if name == "daybook" || program.contains("/libexec/daybook/") {
        return Output::Daybook;
    }
    if !QUIET_PROGRAMS.contains(&name) {
        return Output::Other;
    }
    // `echo` prints what is substituted. `id=$(cat file)` does not.
    let prints = matches!(name, "echo" | "printf");
    let substituted = command.substitutions().map(|script| script_output(script, depth));
    substituted.filter(|&output| prints || output == Output::Daybook).max().unwrap_or(Output::None)
}
