//! The story, the recap and the insight: one piece of prose about many sessions.

use std::collections::HashMap;
use std::io;

use base::error::{Error, Result};
use base::lines::{write_line, write_record};
use base::{id, text, time};
use cli::each_record;
use library::marks;
use records::session::Session;
use records::summary::{Estimate, Insight, Prose, Recap, Section, Story, Summary};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Out;
use crate::engine::schema::{list, text};
use crate::engine::{Engine, NoAnswer, Question, estimate_tokens, quote};

const STORY: &str = "\
Tell the history of this project as one story, for a developer who joins it today. Go in order of
time, in chapters that follow the phases of the work and not one session each. Dwell on why: the
decisions, what was tried and dropped, and the problems that changed the course. End with where
the project stands and what is still open.";

const RECAP: &str = "\
The person is coming back to this work after a break. In under 400 words, tell them what these
sessions changed, what was decided and why, and what is unfinished and should come next.";

const INSIGHT: &str = "\
Write the commentary for a page of charts about this project. In three to five short sections,
point out what no single session shows: recurring themes and troubles, the decisions that shaped
the most, how the way of working changed, and what deserves attention now. Name the sessions that
bear each point out by their dates. Do not count things: the charts do.";

const RULES: &str = "\
The material is a list of a person's sessions with coding agents, oldest first. Use only what it
says. Of a session that has only a title, nothing more is known. A claim that is marked unverified
could not be found in the log, so hedge it or leave it out. Write plain text with no Markdown or
HTML, in the language of the material.";

pub fn story(engine: &Engine, out: &mut Out) -> Result<()> {
    write(engine, out, STORY, |prose| Story { prose })
}

pub fn recap(engine: &Engine, out: &mut Out) -> Result<()> {
    write(engine, out, RECAP, |prose| Recap { prose })
}

pub fn insight(engine: &Engine, out: &mut Out) -> Result<()> {
    write(engine, out, INSIGHT, |prose| Insight { prose })
}

#[derive(Deserialize)]
struct Written {
    title: String,
    summary: String,
    sections: Vec<Section>,
}

fn schema() -> Value {
    let section = json!({
        "type": "object",
        "required": ["heading", "paragraphs"],
        "properties": {"heading": text("A few words"), "paragraphs": list(text("A paragraph"))},
    });
    json!({
        "type": "object",
        "required": ["title", "summary", "sections"],
        "properties": {
            "title": text("At most ten words"),
            "summary": text("The gist, in one paragraph"),
            "sections": list(section),
        },
    })
}

fn write<R: Serialize>(
    engine: &Engine,
    out: &mut Out,
    aim: &str,
    record: fn(Prose) -> R,
) -> Result<()> {
    let told = read(engine, out)?;
    let (material, schema) = (material(&told, engine.options.part_size), schema());
    let instructions = format!("{aim}\n\n{RULES}");
    let question = Question {
        instructions: &instructions,
        material: &material,
        schema: &schema,
        ..Question::default()
    };
    if engine.options.dry_run {
        let (sessions, input_tokens) =
            (told.len() as u64, estimate_tokens(question.prompt().len()));
        let estimate = Estimate { sessions, calls: 1, input_tokens, ..Estimate::default() };
        return write_record(out, &estimate);
    }
    let reply = match engine.ask::<Written>(&question) {
        Ok(reply) => reply,
        Err(NoAnswer::Failed(failure)) => {
            engine.report(&format!("no {} was written", failure.task), &failure);
            return write_record(out, &failure);
        }
        Err(NoAnswer::Stopped) => return Ok(()),
    };
    engine.tidy(None);
    let cwd = told.first().and_then(|first| first.session.cwd.clone());
    let prose = Prose {
        session_ids: told.iter().map(|one| one.session.id.clone()).collect(),
        cwd: cwd.filter(|cwd| told.iter().all(|one| one.session.cwd.as_ref() == Some(cwd))),
        created: marks::timestamp(),
        model: reply.model,
        cost: reply.cost,
        title: text::one_line(&reply.answer.title, 200),
        summary: reply.answer.summary,
        sections: reply.answer.sections,
        ..Prose::default()
    };
    write_record(out, &record(prose))
}

/// A session, and what the model may be told of it: redacted lines, the most telling first.
#[derive(Default)]
struct Told {
    session: Session,
    title: Option<String>,
    lines: Vec<String>,
}

/// The sessions on stdin, oldest first.
fn read(engine: &Engine, out: &mut Out) -> Result<Vec<Told>> {
    let mut told = HashMap::<String, Told>::new();
    each_record(io::stdin().lock(), |record| {
        match &*record.type_name {
            "session" => {
                let session: Session = record.parse()?;
                let one = told.entry(session.id.clone()).or_default();
                one.title = one.title.take().or_else(|| session.title.clone());
                one.session = session;
            }
            "summary" => {
                let summary: Summary = record.parse()?;
                let one = told.entry(summary.session_id.clone()).or_default();
                one.session.id.clone_from(&summary.session_id);
                one.title = summary.title().map(str::to_owned).or(one.title.take());
                one.lines = lines(engine, &summary);
            }
            _ => write_line(out, record.line)?,
        }
        Ok(())
    })?;
    let mut told: Vec<Told> = told.into_values().collect();
    told.sort_by_cached_key(|Told { session, .. }| {
        (session.started.as_deref().and_then(time::recorded), session.id.clone())
    });
    for Told { session, title, lines } in &mut told {
        let day = session.started.as_deref().and_then(|time| time.get(..10)).unwrap_or("undated");
        let about = format!("{} {day} {}", id::short(&session.id), title.as_deref().unwrap_or(""));
        lines.insert(0, quote::labelled("SESSION", &engine.line(&about, 200)));
    }
    if told.is_empty() {
        return Err(Error::new("there are no sessions to tell of; see 'daybook query projects'"));
    }
    Ok(told)
}

fn lines(engine: &Engine, summary: &Summary) -> Vec<String> {
    let answer = &summary.answer;
    let doubt = |is_verified: bool| if is_verified { "" } else { ", unverified" };
    let mut lines = vec![("Summary".to_owned(), answer.summary.clone())];
    for one in &answer.decisions {
        let label = format!("Decision ({}{})", one.status.name(), doubt(one.citation.verified));
        let others = one.alternatives.iter().map(|other| format!(" Instead of: {other}"));
        lines.push((
            label,
            format!("{} Why: {}{}", one.decision, one.reason, String::from_iter(others)),
        ));
    }
    for one in &answer.problems {
        let words = format!("{} Cause: {} Fix: {}", one.symptom, one.diagnosis, one.fix);
        lines.push((format!("Problem{}", doubt(one.citation.verified)), words));
    }
    for (heading, notes) in answer.notes() {
        lines.push((heading.to_owned(), notes.join(" | ")));
    }
    lines.push(("Narrative".to_owned(), answer.narrative.clone()));
    let said = lines.into_iter().filter(|(_, words)| !summary.empty && !words.is_empty());
    said.map(|(label, words)| format!(" {label}: {}\n", engine.line(&words, 2000))).collect()
}

/// As many lines about every session as fit in one call. If titles alone do not, the latest do.
fn material(told: &[Told], room: usize) -> String {
    let size = |depth: usize, told: &[Told]| -> usize {
        told.iter().flat_map(|one| one.lines.iter().take(depth)).map(String::len).sum()
    };
    let deepest = told.iter().map(|one| one.lines.len()).max().unwrap_or(1);
    let depth = (1..=deepest).take_while(|&depth| size(depth, told) <= room).last().unwrap_or(1);
    let skipped = (0..told.len()).find(|&start| size(depth, &told[start..]) <= room).unwrap_or(0);
    if skipped > 0 {
        cli::warn(format_args!("the {skipped} oldest sessions do not fit, and are left out"));
    }
    told[skipped..].iter().flat_map(|one| one.lines.iter().take(depth)).cloned().collect()
}
