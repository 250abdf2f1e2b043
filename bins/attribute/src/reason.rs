//! Finding the prompt that asked for a change, and what the agent said about it.

use std::collections::HashMap;

use base::error::Result;
use base::{text, time};
use jiff::Timestamp;
use library::TextReader;
use library::document::{Class, Kind};
use redact::Redactor;

use crate::history::{History, Step};

const MAX_QUOTE_CHARS: usize = 400;
const MAX_GO_AHEAD_BYTES: usize = 200;
/// Words that agree, choose or urge, and do not say what is wanted.
const GO_AHEAD_WORDS: &str = "a about above actually add address after again agree agreed ah ahead all \
    alright also an and any apply approach approved are as awesome back be before begin both build but \
    by can carry change changes clear code commit compact continue cool correct could d did do does doing \
    done else exactly execute finish fine first fix fixed fixes fixing for from get go going good got great \
    have here hm hmm i idea if implement implementation implementing in is issue issues it item items \
    its just k keep last left let lets lgtm like ll look looks m make makes me my need next nice no \
    now of off oh ok okay on one ones option options our perfect phase plan please pls point proceed \
    proposal proposed push re ready recommendation recommended remaining rest resume retry right s \
    said same second sense should so solution sorry sound sounds start step steps suggest suggested \
    suggestion suggestions sure t task thank thanks that the them then these think third this those \
    three to too try two u up us ve want was way we well what where will with work works would y \
    ya yea yeah yep yes you your yup b c four five six skip \
    ja bitte mach machen das es weiter gut genau si sí vale dale hazlo adelante por favor oui vas \
    fais le accord sim pode да давай продолжай делай 好 好的 是 是的 可以 继续 请继续 开始 开始吧 行 \
    はい お願いします 続けて 進めて 네 응 진행해 계속";

/// A prompt, a brief or a reply.
pub struct Said {
    pub seq: u64,
    time: Option<Timestamp>,
    kind: Kind,
    /// Whether it is a prompt such as "ok, do it", which only lets the agent go on.
    is_go_ahead: bool,
    text: String,
}

impl Said {
    pub fn new(seq: u64, timestamp: Option<&str>, kind: Kind, text: &str) -> Self {
        let (time, is_go_ahead) =
            (timestamp.and_then(time::recorded), kind == Kind::Prompt && is_go_ahead(text));
        Self { seq, time, kind, is_go_ahead, text: text.to_owned() }
    }

    /// The same with only its quote, so that a long stream takes little memory.
    pub fn shortened(self, redactor: &Redactor) -> Self {
        Self { text: self.quote(redactor), ..self }
    }

    pub fn quote(&self, redactor: &Redactor) -> String {
        text::one_line(&redactor.text(&self.text), MAX_QUOTE_CHARS)
    }
}

fn is_go_ahead(prompt: &str) -> bool {
    let says_nothing = |word: &str| {
        word.chars().all(char::is_numeric) || GO_AHEAD_WORDS.split(' ').any(|known| known == word)
    };
    prompt.len() <= MAX_GO_AHEAD_BYTES
        && prompt.to_lowercase().split(|c: char| !c.is_alphanumeric()).all(says_nothing)
}

/// Why a step was taken.
pub struct Reason<'a> {
    pub prompt: Option<&'a Said>,
    /// The latest prompt before the step, if that is not `prompt`.
    pub go_ahead: Option<&'a Said>,
    /// The agent's words just before the step, or else just after it.
    pub said: Option<&'a Said>,
}

/// Reads each author's talk from the library once.
pub struct Reasons<'a> {
    history: &'a History<'a>,
    talks: HashMap<usize, Vec<Said>>,
    reader: TextReader,
}

impl<'a> Reasons<'a> {
    pub fn new(history: &'a History<'a>) -> Self {
        Self { history, talks: HashMap::new(), reader: TextReader::default() }
    }

    pub fn of<T>(&mut self, step: &Step<T>) -> Result<Reason<'_>> {
        let top = self.history.authors[step.author].top;
        self.load(step.author)?;
        self.load(top)?;
        let talk = |author| self.talks.get(&author).unwrap_or(&self.history.authors[author].talk);
        let own = talk(step.author);
        let (before, after) = own.split_at(own.partition_point(|said| said.seq < step.seq));
        // A subagent's events are numbered apart, so only the time places them among its parent's.
        let is_earlier = |said: &Said| said.time.is_none_or(|time| time <= step.time);
        let asked = if top == step.author {
            before
        } else {
            &talk(top)[..talk(top).iter().rposition(is_earlier).map_or(0, |at| at + 1)]
        };
        let prompts = || asked.iter().filter(|said| said.kind == Kind::Prompt);
        let latest = prompts().next_back();
        // A session that starts from an accepted plan may have no other request.
        let brief = || asked.iter().find(|said| said.kind == Kind::Brief);
        let request = prompts().rfind(|said| !said.is_go_ahead).or_else(brief);
        let mut around = [before.last(), after.first()].into_iter().flatten();
        Ok(Reason {
            prompt: request.or(latest),
            go_ahead: latest.filter(|latest| latest.is_go_ahead && request.is_some()),
            said: around.find(|said| said.kind == Kind::Reply),
        })
    }

    fn load(&mut self, author: usize) -> Result<()> {
        let Some(entry) = self.history.authors[author].entry else { return Ok(()) };
        if self.talks.contains_key(&author) {
            return Ok(());
        }
        let library = self.history.library;
        let talk = library.scan_text(entry, &mut self.reader, |talk: &mut Vec<Said>, block| {
            if block.class != Class::Talk {
                return;
            }
            for document in block.documents().filter(|document| document.kind != Kind::Title) {
                let text = String::from_utf8_lossy(&document.text);
                talk.push(Said::new(document.seq, document.timestamp, document.kind, &text));
            }
        })?;
        self.talks.insert(author, talk);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::is_go_ahead;

    #[test]
    fn a_prompt_that_names_nothing_is_a_go_ahead() {
        for prompt in [
            "ok, let's implement this",
            "Yes please!",
            "do 1 and 3",
            "Option B",
            "好的，继续",
            "👍",
        ] {
            assert!(is_go_ahead(prompt), "{prompt}");
        }
        for prompt in ["Add tests", "ok, but use Decimal", "fix the login", "把税率改成二"] {
            assert!(!is_go_ahead(prompt), "{prompt}");
        }
    }
}
