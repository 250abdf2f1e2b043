//! Who wrote the text of a `user` row. Most such rows are not written by a person.

use std::borrow::Cow;

use records::event::Origin;

/// Text that the harness writes as a user message, with no flag on the row.
const INJECTED_PREFIXES: [&str; 11] = [
    "<local-command-",
    "<bash-stdout>",
    "<bash-stderr>",
    "<ide_",
    "<session-start-hook>",
    "<user-prompt-submit-hook>",
    "[Request interrupted by user",
    "Caveat: The messages below were generated",
    SUMMARY_PREFIX,
    "Operation stopped by hook",
    "Stop hook feedback:",
];

/// What the harness queues when work in the background ends.
const NOTIFICATIONS: [&str; 3] =
    ["<task-notification>", "<bash-notification>", "<agent-notification>"];

pub(crate) const SUMMARY_PREFIX: &str =
    "This session is being continued from a previous conversation";

/// The elements that hold another session's message, and what may stand before the first.
const TEAMMATE_TAGS: [&str; 3] = ["teammate-message", "cross-session-message", "agent-message"];
const TEAMMATE_PREFIX: &str = "Another Claude session sent a message";

/// Accepting a plan sends it back as a prompt, but the agent wrote it.
const PLAN_PREFIX: &str = "Implement the following plan:";

/// Elements that the harness may put before or after what was typed, in the same block.
const CONTEXT_TAGS: [&str; 3] = ["system-reminder", "ide_opened_file", "ide_selection"];

/// What a row says of its own author.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Author {
    Human,
    Harness,
    /// The parent agent, briefing a subagent.
    Parent,
    Unknown,
}

/// Splits one block of text into messages.
pub(crate) fn messages(text: &str, author: Author) -> Vec<(Origin, Cow<'_, str>)> {
    if author == Author::Harness {
        return vec![(Origin::Injected, text.into())];
    }
    let (before, said, after) = split_context(text);
    let [before, after] = [before, after]
        .map(|context| (!context.is_empty()).then(|| (Origin::Injected, context.into())));
    let said = (!said.trim().is_empty()).then(|| attribute(said, author));
    [before, said, after].into_iter().flatten().collect()
}

fn attribute(text: &str, author: Author) -> (Origin, Cow<'_, str>) {
    let opening = text.trim_start();
    if opening.starts_with("<command-") {
        // A command that prompts the model opens with its message; `/clear` and its kind do not.
        let is_prompt = author == Author::Human
            || (author == Author::Unknown && opening.starts_with("<command-message>"));
        return match element(text, "command-name") {
            Some(name) if is_prompt => {
                let line = format!(
                    "/{} {}",
                    name.trim_start_matches('/'),
                    element(text, "command-args").unwrap_or("")
                );
                (Origin::Human, line.trim_end().to_owned().into())
            }
            _ => (Origin::Injected, text.into()),
        };
    }
    let origin = match author {
        Author::Human => Origin::Human,
        _ if INJECTED_PREFIXES.iter().any(|known| opening.starts_with(known)) => Origin::Injected,
        _ if is_notification(opening) => Origin::Injected,
        Author::Parent => Origin::Agent,
        _ if opening.starts_with(PLAN_PREFIX) => Origin::Agent,
        _ => Origin::Human,
    };
    (origin, text.into())
}

pub(crate) fn is_notification(text: &str) -> bool {
    let opening = text.trim_start();
    NOTIFICATIONS.iter().any(|tag| opening.starts_with(tag)) || !from_teammates(opening).is_empty()
}

/// Whether text of unknown origin holds words of the person's.
pub(crate) fn is_typed(text: &str) -> bool {
    messages(text, Author::Unknown).iter().any(|(origin, _)| *origin == Origin::Human)
}

/// The sender and the words of each message, if a block is from other agents.
pub(crate) fn from_teammates(text: &str) -> Vec<(Option<&str>, &str)> {
    let mut rest = text.trim_start();
    if rest.starts_with(TEAMMATE_PREFIX) {
        rest = rest.split_once('\n').map_or("", |(_, elements)| elements.trim_start());
    }
    let mut messages = Vec::new();
    while let Some(opened) = rest.strip_prefix('<')
        && let Some(tag) = TEAMMATE_TAGS.iter().find(|tag| opened.starts_with(**tag))
        // The tag's `summary` may hold a `>`.
        && let Some((attributes, inside)) = opened.split_once("\">").or_else(|| opened.split_once('>'))
    {
        let (words, after) = inside.split_once(&format!("</{tag}>")).unwrap_or((inside, ""));
        let value = |name| attributes.split_once(name)?.1.split('"').next();
        messages.push((value(" teammate_id=\"").or_else(|| value(" from=\"")), words.trim()));
        rest = after.trim_start();
    }
    messages
}

/// The context elements that open a block, what stands between, and those that close it.
fn split_context(text: &str) -> (&str, &str, &str) {
    let tags = || CONTEXT_TAGS.iter().map(|tag| (format!("<{tag}>"), format!("</{tag}>")));
    if !text.trim_start().starts_with('<') && !text.trim_end().ends_with('>') {
        return ("", text, "");
    }
    let (mut start, mut end) = (0, text.len());
    while let Some((_, close)) =
        tags().find(|(open, _)| text[start..].trim_start().starts_with(open))
    {
        start = text[start..].find(&close).map_or(end, |at| start + at + close.len());
    }
    while let Some(at) = tags()
        .filter(|(_, close)| text[start..end].trim_end().ends_with(close))
        .find_map(|(open, _)| text[start..end].rfind(&format!("\n{open}")))
    {
        end = start + at;
    }
    let said = if (start, end) == (0, text.len()) { text } else { text[start..end].trim() };
    (text[..start].trim(), said, text[end..].trim())
}

/// The text inside the first `<tag>`.
pub(crate) fn element<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.split_once(&format!("</{tag}>"))?.0.trim())
}

/// The heading of an accepted plan.
pub(crate) fn plan_title(text: &str) -> Option<&str> {
    let first_line = text.strip_prefix(PLAN_PREFIX)?.trim_start().lines().next()?;
    let title = first_line.trim_start_matches('#').trim();
    if title.is_empty() { None } else { Some(title) }
}
