//! What the scribe asks, and which of the answers it believes.

use base::error::{Error, Result};
use base::{id, text};
use library::books::{books_folder, list_books};
use library::home::configured_path;
use records::summary::Claim;
use serde::Deserialize;
use serde_json::{Value, json};

use super::stretch::Saying;
use crate::engine::schema::{self, list};
use crate::engine::{Engine, Question, quote};

/// In characters, of the whole prompt.
const LONGEST_PROMPT: usize = 24_000;
const LEAST_ROOM: usize = 4000;
/// How much the Books' own claims may take of the prompt, all together.
const BOOK_CLAIMS: usize = 4000;
const MOST_CLAIMS: usize = 3;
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
pub struct Brief {
    instructions: String,
    schema: Value,
    books: Vec<String>,
}

#[derive(Deserialize)]
pub struct Found {
    records: Vec<Candidate>,
}

#[derive(Deserialize)]
struct Candidate {
    book: String,
    claim: String,
    turn: i64,
    quote: String,
}

impl Brief {
    /// `None` if there are no Books.
    pub fn new(engine: &Engine) -> Result<Option<Self>> {
        let books = list_books(&books_folder(engine.home(), &engine.config));
        let Some(share) = BOOK_CLAIMS.checked_div(books.len()) else { return Ok(None) };
        let criterion = match &engine.config.scribe_criterion {
            Some(path) => fs_err::read(configured_path(engine.home(), path)).map_err(|why| {
                Error::new(format!("{why}; correct scribe_criterion in config.json"))
            })?,
            None => CRITERION.into(),
        };
        let criterion = engine.redactor.text(&text::decode(&criterion)).into_owned();
        let mut instructions = format!("{INSTRUCTIONS}\n\n{}\n\nThe Books:\n", criterion.trim());
        for (name, claims) in &books {
            instructions +=
                &format!("- {}: {}\n", engine.line(name, 200), engine.line(claims, share));
        }
        let books = books.into_iter().map(|(name, _)| name).collect();
        let brief = Self { instructions, schema: answer_schema(), books };
        if brief.room() < LEAST_ROOM {
            return Err(Error::new(
                "the criterion and the list of Books leave too little of a call for the \
                 conversation; shorten the file that scribe_criterion names, or keep fewer Books",
            ));
        }
        Ok(Some(brief))
    }

    /// The characters that are left for the conversation.
    pub fn room(&self) -> usize {
        let frame = self.question("").prompt() + &schema::reminder(&self.schema);
        LONGEST_PROMPT.saturating_sub(frame.chars().count())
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

    /// The claims that hold up. Who spoke, and when, is taken from where the quote is found.
    pub fn claims(&self, found: Found, sayings: &[Saying], session_id: &str) -> Vec<Claim> {
        let check = |candidate: Candidate| {
            let book = candidate.book.trim_end_matches(".md").to_owned();
            if !self.books.contains(&book) {
                return Err(format!("there is no Book called '{book}'"));
            }
            let is_source = |saying: &&Saying| {
                u64::try_from(candidate.turn) == Ok(saying.turn)
                    && quote::holds(&saying.text, &candidate.quote)
            };
            let source = sayings.iter().find(is_source).ok_or("its quote is not in that turn")?;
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
        let drop =
            |why| cli::warn(format_args!("{}: a claim is dropped: {why}", id::short(session_id)));
        let checked = found.records.into_iter().filter_map(|one| check(one).map_err(drop).ok());
        checked.take(MOST_CLAIMS).collect()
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
