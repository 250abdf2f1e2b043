//! A session's title: the agent's own, else the first prompt that says something.

use base::text;
use records::event::{Data, Event, Origin, Via};
use records::handoff;
use redact::Redactor;

use crate::Marks;

const MAX_TITLE_CHARS: usize = 140;
const MAX_CANDIDATES: usize = 2000;
/// A prompt that has no other words says nothing of its subject.
const FILLER: [&str; 48] = [
    "a", "again", "ahead", "all", "and", "both", "carry", "continue", "do", "done", "fine", "go",
    "going", "good", "great", "hello", "hey", "hi", "image", "it", "keep", "lgtm", "looks", "n",
    "next", "no", "nope", "now", "ok", "okay", "on", "please", "proceed", "resume", "retry",
    "sounds", "sure", "thank", "thanks", "that", "there", "to", "try", "y", "yeah", "yep", "yes",
    "you",
];

/// Text as a title. It is redacted before it is cut, since half a token cannot be recognised.
pub fn title(redactor: &Redactor, text: &str) -> Option<String> {
    let redacted = redactor.text(text);
    let line = match split_pastes(&redacted) {
        Some((typed, _)) if says_something(&typed) => text::one_line(&typed, MAX_TITLE_CHARS),
        Some((_, whole)) => text::one_line(&whole, MAX_TITLE_CHARS),
        None => text::one_line(&redacted, MAX_TITLE_CHARS),
    };
    if line.is_empty() || handoff::is_cut_from_briefing(&line) { None } else { Some(line) }
}

/// Whether a prompt holds nothing, or only the tags of a paste.
pub(crate) fn is_blank(prompt: &str) -> bool {
    split_pastes(prompt).map_or(prompt.trim().is_empty(), |(_, whole)| whole.trim().is_empty())
}

/// For a prompt with pastes in it: what was typed around them, and all of it without their tags.
fn split_pastes(prompt: &str) -> Option<(String, String)> {
    let (first, rest) = prompt.split_once("<pasted_content")?;
    let (mut typed, mut whole) = (first.to_owned(), first.to_owned());
    let after_tag = |text| str::split_once(text, '>').map_or("", |(_, after)| after);
    for element in rest.split("<pasted_content").map(after_tag) {
        let (pasted, closing) = element.split_once("</pasted_content").unwrap_or((element, ""));
        typed.extend([" ", after_tag(closing)]);
        whole.extend([" ", pasted, " ", after_tag(closing)]);
    }
    Some((typed, whole))
}

fn says_something(prompt: &str) -> bool {
    let mut words = prompt.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let is_filler = |word: &str| {
        word.bytes().all(|byte| byte.is_ascii_digit())
            || FILLER.iter().any(|filler| filler.eq_ignore_ascii_case(word))
    };
    !text::is_bare_command(prompt) && !words.all(is_filler)
}

struct Candidate {
    seq: u64,
    title: String,
    /// Whether it is a brief, or means little without the call that it responds to.
    is_second_choice: bool,
}

/// The prompts that could be the title. Whether one stood is known only at the end.
#[derive(Default)]
pub(crate) struct Candidates(Vec<Candidate>);

impl Candidates {
    pub(crate) fn observe(&mut self, event: &Event, redactor: &Redactor) {
        let Data::Message(said) = &event.data else { return };
        let is_brief = said.origin == Origin::Agent && said.role != "assistant";
        if (said.origin == Origin::Human || is_brief)
            && self.0.len() < MAX_CANDIDATES
            && let Some(title) = title(redactor, &said.content.plain())
        {
            // A teammate's session is about its brief, whatever the person adds later.
            let opens_session = said.via == Some(Via::Teammate) && self.0.is_empty();
            let is_response = matches!(said.via, Some(Via::Refusal | Via::Answer));
            let is_second_choice = (is_brief && !opens_session) || is_response;
            self.0.push(Candidate { seq: event.seq, title, is_second_choice });
        }
    }

    pub(crate) fn best(self, marks: &Marks) -> Option<String> {
        let rank = |Candidate { seq, title, is_second_choice }: &Candidate| {
            let (is_copied, is_rewound) =
                (marks.copied.contains(*seq), marks.rewound.contains(*seq));
            (!says_something(title), is_copied, is_rewound, *is_second_choice)
        };
        self.0.into_iter().min_by_key(rank).map(|candidate| candidate.title)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_and_assent_say_nothing() {
        for prompt in ["/review", "yes and yes", "OK, go ahead!", "[Image #1]", "2", "/pr:comments"]
        {
            assert!(!says_something(prompt), "{prompt}");
        }
        for prompt in ["/review the cache", "/etc/hosts", "继续修复缓存", "go build", "no tests"]
        {
            assert!(says_something(prompt), "{prompt}");
        }
    }
}
