//! What the scribe asks, and how it checks the answers.

use base::error::{Error, Result};
use base::{id, text};
use library::books::{books_folder, list_books};
use records::summary::Claim;
use serde::Deserialize;
use serde_json::{Value, json};

use super::excerpt::Message;
use crate::engine::schema::{self, list};
use crate::engine::{Engine, Question, quote};

/// The limit on the whole prompt.
const MAX_PROMPT_CHARS: usize = 24_000;
const MIN_MATERIAL_CHARS: usize = 4000;
/// How much of the prompt the claims that are already in the Books may take, in total.
const MAX_BOOK_CHARS: usize = 4000;
const MAX_CLAIMS: usize = 3;
const MAX_OUTPUT_TOKENS: u32 = 1200;

const INSTRUCTIONS: &str = "\
The material is part of a conversation between a person and a coding agent. Pick out at most three
things that belong in the person's Books, which are listed below. Most conversations have none,
and then the right answer is an empty list.

For each, name the Book that it fits, state one claim in one sentence that stands on its own, and
give the N of its [turn N] label with a quote of 4 to 20 words copied exactly from that turn. A
claim whose quote is not found is thrown away. Quote the person for what the person decided. What
only the agent said is a report, not a fact and not the person's will: word it as the agent's
report. Never write that something was approved. Leave out what a Book already says.";

const CRITERION: &str = "\
These qualify: a rule or decision of the person's; a measurement; a cause that was established; a
source that changed a decision; a capability that was gained or lost; evidence against a claim in
a Book. These do not: progress, plans, and whatever the git history already shows.";

/// The part of the question that is the same for every session.
pub struct PromptTemplate {
    instructions: String,
    schema: Value,
    books: Vec<String>,
}

#[derive(Deserialize)]
pub struct Candidates {
    records: Vec<Candidate>,
}

#[derive(Deserialize)]
struct Candidate {
    book: String,
    claim: String,
    turn: i64,
    quote: String,
}

impl PromptTemplate {
    /// `None` if there are no Books.
    pub fn new(engine: &Engine) -> Result<Option<Self>> {
        let books = list_books(&books_folder(engine.home(), &engine.config));
        let Some(chars_per_book) = MAX_BOOK_CHARS.checked_div(books.len()) else { return Ok(None) };
        let criterion = match &engine.config.scribe_criterion {
            Some(path) => fs_err::read(engine.home().configured_path(path)).map_err(|why| {
                Error::new(format!("{why}; correct scribe_criterion in config.json"))
            })?,
            None => CRITERION.into(),
        };
        let criterion = engine.redactor.text(&text::decode(&criterion)).into_owned();
        let mut instructions = format!("{INSTRUCTIONS}\n\n{}\n\nThe Books:\n", criterion.trim());
        for (name, claims) in &books {
            instructions += &format!(
                "- {}: {}\n",
                engine.redacted_line(name, 200),
                engine.redacted_line(claims, chars_per_book)
            );
        }
        let books = books.into_iter().map(|(name, _)| name).collect();
        let template = Self { instructions, schema: answer_schema(), books };
        if template.remaining_chars() < MIN_MATERIAL_CHARS {
            return Err(Error::new(
                "the criterion and the list of Books leave too little of a call for the \
                 conversation; shorten the file that scribe_criterion names, or keep fewer Books",
            ));
        }
        Ok(Some(template))
    }

    /// The characters that are left for the conversation.
    pub fn remaining_chars(&self) -> usize {
        let overhead = self.question("").prompt() + &schema::reminder(&self.schema);
        MAX_PROMPT_CHARS.saturating_sub(overhead.chars().count())
    }

    pub fn question<'a>(&'a self, material: &'a str) -> Question<'a> {
        Question {
            instructions: &self.instructions,
            material,
            schema: &self.schema,
            effort: Some("low"),
            max_output_tokens: Some(MAX_OUTPUT_TOKENS),
            ..Question::default()
        }
    }

    /// The claims that pass the checks. The speaker and the date come from the message that is
    /// quoted.
    pub fn claims(
        &self,
        candidates: Candidates,
        messages: &[Message],
        session_id: &str,
    ) -> Vec<Claim> {
        let check = |candidate: Candidate| {
            let book = candidate.book.trim_end_matches(".md").to_owned();
            if !self.books.contains(&book) {
                return Err(format!("there is no Book called '{book}'"));
            }
            let is_source = |message: &&Message| {
                u64::try_from(candidate.turn) == Ok(message.turn)
                    && quote::contains_quote(&message.text, &candidate.quote)
            };
            let source = messages.iter().find(is_source).ok_or("its quote is not in that turn")?;
            let claim = Claim {
                book,
                claim: candidate.claim,
                speaker: source.speaker,
                session_id: session_id.to_owned(),
                turn: Some(source.turn),
                date: source.date.clone(),
                quote: Some(candidate.quote),
            };
            claim.objection().map_or(Ok(claim), Err)
        };
        let warn =
            |why| cli::warn(format_args!("{}: a claim is dropped: {why}", id::short(session_id)));
        let verified = candidates
            .records
            .into_iter()
            .filter_map(|candidate| check(candidate).map_err(warn).ok());
        verified.take(MAX_CLAIMS).collect()
    }
}

fn answer_schema() -> Value {
    let record = json!({
        "type": "object",
        "required": ["book", "claim", "turn", "quote"],
        "properties": {
            "book": schema::text("The name of a listed Book"),
            "claim": schema::text("One sentence"),
            "turn": {"type": "integer"},
            "quote": schema::text("Words copied exactly from that turn"),
        },
    });
    json!({"type": "object", "required": ["records"], "properties": {"records": list(record)}})
}
