//! The person's own words: which of them get the room, and how much of each.

use std::cmp::Reverse;

use base::text;
use records::event::Via;
use records::handoff;

use super::fit;
use crate::words;

pub const HEADING: &str = "What the person said, in order";
/// What a long prompt gets until every prompt of its rank has had a place.
const FIRST_SHARE_BYTES: usize = 500;
/// A prompt this short is shown with the question that it may answer.
const SHORT_PROMPT_BYTES: usize = 60;
/// The words of a correction are looked for this near the ends of a prompt, and not in a pasted log.
const OWN_WORDS_BYTES: usize = 400;

const CORRECTING_OPENINGS: [&str; 9] =
    ["no", "nope", "not", "wait", "but", "hmm", "actually", "why", "only"];
const CORRECTING_PHRASES: [&str; 24] = [
    "don't",
    "dont",
    "do not",
    "never",
    "always",
    "must",
    "instead",
    "rather",
    "stop",
    "wrong",
    "shouldn't",
    "should not",
    "revert",
    "undo",
    "avoid",
    "make sure",
    "i said",
    "i meant",
    "i told",
    "remember",
    "not what",
    "from now on",
    "prefer",
    "leave",
];
const PLEASANT_WORDS: [&str; 46] = [
    "ok", "okay", "yes", "yeah", "yep", "sure", "thanks", "thank", "you", "great", "good", "nice",
    "cool", "perfect", "awesome", "please", "continue", "go", "on", "ahead", "do", "it", "that",
    "this", "looks", "sounds", "lgtm", "hi", "hello", "very", "much", "so", "a", "lot", "keep",
    "going", "carry", "proceed", "work", "well", "done", "fine", "is", "and", "job", "cheers",
];

pub struct Prompt {
    /// `None` for one that a briefing brought from an earlier session.
    turn: Option<u64>,
    text: String,
    /// What it answers or interrupts.
    context: Option<String>,
    rank: Rank,
    /// False for the note of a refused call.
    is_message: bool,
}

/// The first gets room first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Correction,
    Request,
    Pleasantry,
}

impl Prompt {
    /// `reply` is what the agent said just before.
    pub fn new(
        turn: u64,
        text: &str,
        via: Option<Via>,
        reply: Option<&str>,
        follows_refusal: bool,
    ) -> Self {
        let question =
            reply.filter(|_| text.len() <= SHORT_PROMPT_BYTES).and_then(closing_question);
        let rank = match (rank_by_wording(text), via) {
            (_, Some(Via::Refusal | Via::Answer)) => Rank::Correction,
            (Rank::Pleasantry, _) => Rank::Pleasantry,
            (_, Some(Via::MidTurn)) => Rank::Correction,
            _ if follows_refusal => Rank::Correction,
            (rank, _) => rank,
        };
        let context = question.map(|question| format!("the agent had asked: {question}"));
        Self { turn: Some(turn), text: text.to_owned(), context, rank, is_message: true }
    }

    /// It holds the place of a text that is given under its own heading.
    pub fn brief(turn: u64, brief: &str) -> Self {
        let (text, context) =
            (text::one_line(brief, 160), "an agent wrote this; see Plan".to_owned());
        Self {
            turn: Some(turn),
            text,
            context: Some(context),
            rank: Rank::Request,
            is_message: true,
        }
    }

    pub fn refusal(turn: u64, call: &str) -> Self {
        let text = format!("(refused to let this run: {})", text::one_line(call, 100));
        Self { turn: Some(turn), text, context: None, rank: Rank::Correction, is_message: false }
    }

    /// Its item, with at most `bytes` for its text.
    fn item(&self, names_turn: bool, bytes: usize) -> String {
        let label = match self.turn {
            None => format!("- {INHERITED}: "),
            Some(turn) if names_turn => format!("- {}: ", words::turn_name(turn)),
            Some(_) => "- ".to_owned(),
        };
        let item = fit::quote(&label, &self.text, bytes);
        match self.context.as_ref().map(|context| format!("  ({context})\n")) {
            Some(context) if !item.is_empty() && item.len() + context.len() <= bytes => {
                item + &context
            }
            _ => item,
        }
    }
}

const INHERITED: &str = "In an earlier session";

/// The person's words in the briefing that a session began with, so that they outlive a second
/// hand-over and a compaction.
pub fn inherited(message: &str) -> Vec<Prompt> {
    let heading = format!("\n## {HEADING}");
    let section = handoff::find(message).and_then(|_| message.split_once(&heading));
    let items = section.and_then(|(_, rest)| rest.split("\n## ").next()).unwrap_or_default();
    let prompt = |item: &str| {
        let (_, quoted) = item.split_once(": ")?;
        let text = quoted.split("\n(").next()?.trim_end().replace("\n  ", "\n");
        Some(Prompt {
            turn: None,
            rank: rank_by_wording(&text),
            text,
            context: None,
            is_message: true,
        })
    };
    items.split("\n- ").skip(1).filter_map(prompt).collect()
}

fn rank_by_wording(prompt: &str) -> Rank {
    let own_words = fit::ends(prompt, OWN_WORDS_BYTES).to_lowercase().replace('’', "'");
    let is_in_word = |c: char| c.is_alphanumeric() || c == '\'';
    let words: Vec<&str> =
        own_words.split(|c| !is_in_word(c)).filter(|word| !word.is_empty()).collect();
    let spaced = format!(" {} ", words.join(" "));
    let thanks = words.len() < 12 && words.iter().any(|word| word.starts_with("thank"));
    let is_pleasant = |word: &&&str| PLEASANT_WORDS.contains(word);
    if words.first().is_some_and(|word| CORRECTING_OPENINGS.contains(word))
        || CORRECTING_PHRASES.iter().any(|phrase| spaced.contains(&format!(" {phrase} ")))
    {
        Rank::Correction
    } else if words.iter().filter(|word| !is_pleasant(word)).count() <= usize::from(thanks) {
        Rank::Pleasantry
    } else {
        Rank::Request
    }
}

/// The last question near the end of a reply.
fn closing_question(reply: &str) -> Option<String> {
    let line = reply.lines().rev().take(3).find(|line| line.contains(['?', '？']))?;
    let asked = &line[..line.rfind(['?', '？'])?];
    let sentence = asked.rsplit(". ").next()?;
    Some(text::one_line(&format!("{sentence}?"), 160))
}

/// The first and the last prompt always; then, rank by rank and the latest first, what fits.
pub fn section(prompts: &[Prompt], names_turns: bool, room: usize) -> String {
    let messages = || (0..prompts.len()).filter(|&at| prompts[at].is_message);
    let mut ends: Vec<usize> =
        messages().next().into_iter().chain(messages().next_back()).collect();
    ends.dedup();
    let others = |ranks: &[Rank]| {
        let is_wanted = |at: &usize| ranks.contains(&prompts[*at].rank) && !ends.contains(at);
        let mut order: Vec<usize> = (0..prompts.len()).filter(is_wanted).collect();
        order.sort_by_key(|&at| (prompts[at].rank, Reverse(at)));
        order
    };
    let whole: String = prompts.iter().map(|prompt| prompt.item(names_turns, usize::MAX)).collect();
    if whole.len() <= room {
        return whole;
    }
    let note = |count: usize| format!("({count} left out)\n");
    let note_bytes = if prompts.len() > ends.len() { note(prompts.len()).len() } else { 0 };
    let mut items = Items {
        prompts,
        names_turns,
        free: room.saturating_sub(note_bytes),
        texts: vec![String::new(); prompts.len()],
    };
    let end_share = (items.free / 4).max(FIRST_SHARE_BYTES.min(items.free / 2));
    ends.iter().for_each(|&at| items.give(at, end_share));
    let wanted = others(&[Rank::Correction, Rank::Request]);
    wanted.iter().for_each(|&at| items.give(at, FIRST_SHARE_BYTES));
    // What is left makes whole the prompts that were cut, the first before any other.
    let cut: Vec<usize> = ends
        .iter()
        .copied()
        .chain(wanted.into_iter().filter(|&at| !items.texts[at].is_empty()))
        .collect();
    for bytes in [FIRST_SHARE_BYTES * 3, usize::MAX] {
        cut.iter().for_each(|&at| items.give(at, bytes.min(items.texts[at].len() + items.free)));
    }
    others(&[Rank::Pleasantry]).into_iter().for_each(|at| items.give(at, FIRST_SHARE_BYTES));
    match items.texts.iter().filter(|text| text.is_empty()).count() {
        0 => items.texts.concat(),
        count if count < prompts.len() => items.texts.concat() + &note(count),
        _ => String::new(),
    }
}

/// The text that each prompt has got so far.
struct Items<'a> {
    prompts: &'a [Prompt],
    names_turns: bool,
    texts: Vec<String>,
    free: usize,
}

impl Items<'_> {
    /// Lets a prompt take up to `bytes`, if there is room for what it makes of them.
    fn give(&mut self, at: usize, bytes: usize) {
        let text = self.prompts[at].item(self.names_turns, bytes);
        let growth = text.len().checked_sub(self.texts[at].len());
        if let Some(free) = growth.and_then(|growth| self.free.checked_sub(growth)) {
            (self.texts[at], self.free) = (text, free);
        }
    }
}
