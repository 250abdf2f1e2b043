//! Who wrote the text of a `user` row. Mostly it was not a person.

use std::borrow::Cow;

use records::event::Origin;

/// Text that the harness writes in the person's name, with no flag on the row.
const HARNESS_OPENINGS: [&str; 15] = [
    "<local-command-",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "<bash-notification>",
    "<agent-notification>",
    "<teammate-message",
    "<ide_",
    "<session-start-hook>",
    "<user-prompt-submit-hook>",
    "[Request interrupted by user",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "Operation stopped by hook",
    "Stop hook feedback:",
];

/// Accepting a plan sends it back as a prompt, but the agent wrote it.
const PLAN_OPENING: &str = "Implement the following plan:";

/// Elements that the harness may put before or after what was typed, in the same block.
const CONTEXT_TAGS: [&str; 3] = ["system-reminder", "ide_opened_file", "ide_selection"];

/// What a row says of its own author.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    Human,
    Harness,
    /// The parent agent, briefing a subagent.
    Parent,
    None,
}

/// One block of text as the messages in it.
pub fn messages(text: &str, claim: Claim) -> Vec<(Origin, Cow<'_, str>)> {
    if claim == Claim::Harness {
        return vec![(Origin::Injected, text.into())];
    }
    let (before, said, after) = split_context(text);
    let [before, after] =
        [before, after].map(|it| (!it.is_empty()).then(|| (Origin::Injected, it.into())));
    let said = (!said.trim().is_empty()).then(|| attribute(said, claim));
    [before, said, after].into_iter().flatten().collect()
}

fn attribute(text: &str, claim: Claim) -> (Origin, Cow<'_, str>) {
    let opening = text.trim_start();
    if opening.starts_with("<command-") {
        // A command that prompts the model opens with its message; `/clear` and its kind do not.
        let is_prompt = claim == Claim::Human
            || (claim == Claim::None && opening.starts_with("<command-message>"));
        return match element(text, "command-name").filter(|_| is_prompt) {
            Some(name) => {
                let line = format!(
                    "/{} {}",
                    name.trim_start_matches('/'),
                    element(text, "command-args").unwrap_or("")
                );
                (Origin::Human, line.trim_end().to_owned().into())
            }
            None => (Origin::Injected, text.into()),
        };
    }
    let origin = match claim {
        Claim::Human => Origin::Human,
        _ if HARNESS_OPENINGS.iter().any(|known| opening.starts_with(known)) => Origin::Injected,
        Claim::Parent => Origin::Agent,
        _ if opening.starts_with(PLAN_OPENING) => Origin::Agent,
        _ => Origin::Human,
    };
    (origin, text.into())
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
pub fn element<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.split_once(&format!("</{tag}>"))?.0.trim())
}

/// The heading of an accepted plan.
pub fn plan_title(text: &str) -> Option<&str> {
    let first_line = text.strip_prefix(PLAN_OPENING)?.trim_start().lines().next()?;
    Some(first_line.trim_start_matches('#').trim()).filter(|title| !title.is_empty())
}
