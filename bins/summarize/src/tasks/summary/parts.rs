//! One session's summary: a call for each part, and more to merge their answers.

use library::marks;
use records::build;
use records::event::{Tokens, Usage};
use records::summary::{Answer, Cost, Estimate, FailureKind, Summary};
use serde_json::Value;

use super::questions::{Draft, MERGE, MERGE_SCHEMA, SCHEMA, SUMMARIZE};
use super::spool::Spool;
use super::transcript::{Facts, Job, Passage};
use crate::engine::{AskResult, Engine, NoAnswer, PROMPT_PREFIX, Question, estimate_tokens};

/// Smaller material is not split further: a model that cannot take this much cannot summarize.
const MIN_SPLIT_BYTES: usize = 8000;
/// What the answer about one part is expected to add to a merge.
const ANSWER_BYTES: usize = 6000;

pub fn estimate(engine: &Engine, job: &Job) -> Estimate {
    let merged = if job.parts.len() > 1 { job.parts.len() } else { 0 };
    let calls = job.parts.len() + merged.min(1);
    let overhead = PROMPT_PREFIX.len() + SUMMARIZE.len() + SCHEMA.to_string().len();
    let input_tokens = estimate_tokens(job.bytes + calls * overhead + merged * ANSWER_BYTES);
    let tokens =
        build!(Tokens { input_tokens, output_tokens: estimate_tokens(calls * ANSWER_BYTES) });
    let usage = build!(Usage { model: engine.config.model.clone(), summed: true, tokens });
    Estimate {
        session_id: Some(job.session_id.clone()),
        title: job.title.clone(),
        sessions: 1,
        calls: calls as u64,
        input_tokens,
        cost_usd: engine.config.prices.bill(&usage).rounded().cost_usd,
    }
}

pub fn summarize(engine: &Engine, job: &Job, spool: &Spool) -> AskResult<Summary> {
    let mut summarizer =
        Summarizer { engine, job, cost: Cost::default(), model: None, is_empty: true };
    let mut answers = Vec::new();
    for range in &job.parts {
        answers.extend(summarizer.summarize_part(&spool.get::<Vec<Passage>>(range)?)?);
    }
    let answer = summarizer.merge(answers)?;
    let Facts { files_changed, commands_run } = spool.get(&job.facts)?;
    engine.prune_cache(Some(&job.session_id));
    let has_claims = !answer.decisions.is_empty() || !answer.problems.is_empty();
    Ok(Summary {
        session_id: job.session_id.clone(),
        covered: job.covered.clone(),
        created: marks::timestamp(),
        model: summarizer.model,
        cost: summarizer.cost,
        // A session that changed files is not empty, whatever the model says.
        empty: summarizer.is_empty && !has_claims && files_changed.is_empty(),
        answer,
        files_changed,
        commands_run,
        ..Summary::default()
    })
}

struct Summarizer<'a> {
    engine: &'a Engine,
    job: &'a Job,
    cost: Cost,
    model: Option<String>,
    is_empty: bool,
}

impl Summarizer<'_> {
    /// One answer, or several if the model finds the passages too long and they are halved.
    fn summarize_part(&mut self, passages: &[Passage]) -> AskResult<Vec<Answer>> {
        // The material does not change as the session grows, so its finished parts stay cached.
        let mut material = format!("Folder: {}\n", self.job.cwd.as_deref().unwrap_or("unknown"));
        material.extend(passages.iter().map(Passage::to_prompt));
        let can_split = passages.len() > 1 && material.len() > MIN_SPLIT_BYTES;
        match self.ask(SUMMARIZE, &material, &SCHEMA) {
            Ok(draft) => {
                self.is_empty &= draft.empty;
                Ok(vec![draft.verified(passages)])
            }
            Err(no_answer) if can_split && is_too_long(&no_answer) => {
                let (first, second) = passages.split_at(passages.len() / 2);
                Ok([self.summarize_part(first)?, self.summarize_part(second)?].concat())
            }
            Err(no_answer) => Err(no_answer),
        }
    }

    /// The model merges the prose. Checked claims are carried over as they are, so none is lost.
    fn merge(&mut self, mut answers: Vec<Answer>) -> AskResult<Answer> {
        if answers.len() < 2 {
            return Ok(answers.pop().unwrap_or_default());
        }
        let material: String = answers.iter().map(merge_line).collect();
        let can_split = answers.len() > 2;
        if !can_split || material.len() <= self.engine.options.part_size {
            match self.ask(MERGE, &material, &MERGE_SCHEMA) {
                Ok(draft) => return Ok(with_claims(draft.verified(&[]), answers)),
                Err(no_answer) if can_split && is_too_long(&no_answer) => {}
                Err(no_answer) => return Err(no_answer),
            }
        }
        let later = answers.split_off(answers.len() / 2);
        let halves = vec![self.merge(answers)?, self.merge(later)?];
        self.merge(halves)
    }

    fn ask(&mut self, instructions: &str, material: &str, schema: &Value) -> AskResult<Draft> {
        let session_id = Some(self.job.session_id.as_str());
        let question =
            Question { instructions, material, schema, session_id, ..Question::default() };
        let reply = self.engine.ask(&question)?;
        self.cost += reply.cost;
        self.model = reply.model;
        Ok(reply.answer)
    }
}

fn is_too_long(no_answer: &NoAnswer) -> bool {
    matches!(no_answer, NoAnswer::Failed(failure) if failure.kind == FailureKind::Context)
}

/// An answer as one line for the merge, with only the headline of each claim.
fn merge_line(answer: &Answer) -> String {
    let mut fields = serde_json::json!(answer);
    let decisions = answer.decisions.iter();
    fields["decisions"] = decisions
        .map(|decision| format!("{}: {}", decision.status.name(), decision.decision))
        .collect();
    fields["problems"] = answer.problems.iter().map(|problem| problem.symptom.as_str()).collect();
    format!("{fields}\n")
}

fn with_claims(merged: Answer, parts: Vec<Answer>) -> Answer {
    let (mut decisions, mut problems) = (Vec::new(), Vec::new());
    for part in parts {
        decisions.extend(part.decisions);
        problems.extend(part.problems);
    }
    Answer { decisions, problems, ..merged }
}
