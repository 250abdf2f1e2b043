//! Code mode, in which the model calls its tools from JavaScript.
//!
//! Most scripts only wrap one command or one patch. Reading that literal makes such a call look
//! as it does outside code mode, even if the command never ends and so leaves no item.

use base::json;

use super::command::Action;
use crate::reading::patch;

const QUOTES: [char; 3] = ['"', '\'', '`'];
/// A tool of an MCP server is named `mcp__SERVER__TOOL`.
pub(super) const MCP_PREFIX: &str = "mcp__";

/// The one thing that a script does and the folder that it names, if both are spelled out.
pub(crate) fn sole_action(source: &str) -> (Option<Action>, Option<String>) {
    let Some(pieces) = pieces(source) else { return (None, None) };
    let mut uses = pieces.iter().flat_map(|piece| piece.code.split("tools.").skip(1));
    let (Some(tool), None) = (uses.next(), uses.next()) else { return (None, None) };
    if tool.starts_with("apply_patch(") {
        let mut patches = pieces.iter().filter(|piece| piece.literal.contains(patch::BEGIN));
        let (Some(piece), None) = (patches.next(), patches.next()) else { return (None, None) };
        return (decode(piece.literal).map(Action::Patch), None);
    }
    let (Some(command), true) = (property(&pieces, "cmd"), tool.starts_with("exec_command("))
    else {
        return (None, None);
    };
    let workdir = property(&pieces, "workdir");
    if workdir.is_none()
        && pieces.iter().any(|piece| piece.code.contains("workdir") || piece.is("workdir"))
    {
        return (None, None);
    }
    (Some(Action::Shell(command)), workdir)
}

/// The name of the first tool that a script calls, if it calls only those of one MCP server.
pub(super) fn first_tool_of_one_server(source: &str) -> Option<String> {
    let pieces = pieces(source)?;
    let mut uses = pieces.iter().flat_map(|piece| piece.code.split("tools.").skip(1));
    let (first, _) = uses.next()?.split_once('(')?;
    let (server, _) = first.strip_prefix(MCP_PREFIX)?.split_once("__")?;
    let prefix = format!("{MCP_PREFIX}{server}__");
    uses.all(|other| other.starts_with(&prefix)).then(|| first.to_owned())
}

/// Some code, and the string literal after it, with its quotes.
struct Piece<'a> {
    code: &'a str,
    literal: &'a str,
}

impl Piece<'_> {
    fn is(&self, text: &str) -> bool {
        self.literal.trim_matches(QUOTES) == text
    }
}

/// A script cut at its strings. `None` if a quote is left open, or there are too many to be simple.
fn pieces(mut source: &str) -> Option<Vec<Piece<'_>>> {
    const MAX_PIECES: usize = 256;
    let mut pieces = Vec::new();
    while let Some(start) = source.find(QUOTES) {
        let (code, rest) = source.split_at(start);
        let bytes = rest.as_bytes();
        let mut end = 1;
        while *bytes.get(end)? != bytes[0] {
            end += if bytes[end] == b'\\' { 2 } else { 1 };
        }
        let (literal, rest) = rest.split_at(end + 1);
        pieces.push(Piece { code, literal });
        if pieces.len() >= MAX_PIECES {
            return None;
        }
        source = rest;
    }
    pieces.push(Piece { code: source, literal: "" });
    Some(pieces)
}

/// The value of the only `name: "literal"`.
fn property(pieces: &[Piece<'_>], name: &str) -> Option<String> {
    let mut values = pieces.iter().enumerate().filter(|&(index, piece)| {
        match piece.code.trim_end().strip_suffix(':').map(str::trim_end) {
            Some("") => index.checked_sub(1).is_some_and(|before| pieces[before].is(name)),
            Some(code) => code.rsplit(['{', ',', ' ', '\n', '\t']).next() == Some(name),
            None => false,
        }
    });
    let (Some((index, piece)), None) = (values.next(), values.next()) else { return None };
    let is_whole = pieces.get(index + 1)?.code.trim_start().starts_with([',', '}']);
    if is_whole { decode(piece.literal) } else { None }
}

/// A literal's text, unless it has a placeholder or an escape that JSON lacks.
fn decode(literal: &str) -> Option<String> {
    let mut rest = literal.get(1..literal.len().checked_sub(1)?)?;
    if literal.starts_with('`') && rest.contains("${") {
        return None;
    }
    let mut text = String::with_capacity(rest.len());
    while let Some(at) = rest.find('\\') {
        let (character, length) = json::unescape(&rest[at..]);
        if length == 1 || rest[at + 1..].starts_with(['x', 'v', '0', '\n']) {
            return None;
        }
        text.push_str(&rest[..at]);
        text.push(character);
        rest = rest.get(at + length..)?;
    }
    Some(text + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(source: &str) -> Option<String> {
        match sole_action(source).0? {
            Action::Shell(command) => Some(command),
            Action::Patch(_) => None,
        }
    }

    #[test]
    fn a_literal_command_is_read_in_any_quotes() {
        for (source, expected) in [
            (
                r#"text(await tools.exec_command({"cmd": "a \"é\"\n", "workdir": "/p"}))"#,
                "a \"é\"\n",
            ),
            (r"tools.exec_command({ cmd: 'it\'s tools.py' })", "it's tools.py"),
            ("tools.exec_command({cmd:`a\nb`,tty:true})", "a\nb"),
        ] {
            assert_eq!(command(source).as_deref(), Some(expected), "{source}");
        }
    }

    #[test]
    fn a_computed_command_is_not_guessed() {
        for source in [
            "tools.exec_command({cmd})",
            r#"tools.exec_command({cmd: "rm " + name})"#,
            "tools.exec_command({cmd: `rm ${name}`})",
            r#"tools.exec_command({cmd: "ls", workdir: here})"#,
            r#"tools.exec_command({cmd: "a"}); tools.exec_command({cmd: "b"})"#,
            r#"for (const it of [{cmd: "a"}, {cmd: "b"}]) tools.exec_command(it)"#,
            r#"tools.exec_command({cmd: "open\"#,
        ] {
            assert_eq!(command(source), None, "{source}");
        }
    }
}
