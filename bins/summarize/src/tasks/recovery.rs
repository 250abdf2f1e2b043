//! The recovery classifier: which of the commands that `replay` did not understand are to be run.

use std::io;

use base::error::{Error, Result};
use base::files::{Durability, replace_file};
use base::id;
use base::lines::{write_line, write_record};
use cli::each_record;
use library::marks;
use records::recovery::{Classified, Decision, Plan, PlannedStep};
use records::summary::Estimate;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Out;
use crate::engine::schema::{list, text};
use crate::engine::{Engine, NoAnswer, Question, estimate_tokens, quote};

/// A batch ends at the first commit once it has the minimum of steps, and else at the maximum.
const MIN_BATCH_STEPS: usize = 50;
const MAX_BATCH_STEPS: usize = 100;
const MAX_EARLIER_COMMANDS: usize = 100;
const MAX_COMMAND_CHARS: usize = 4000;

const INSTRUCTIONS: &str = "\
A lost project is being rebuilt in an empty folder by replaying the steps of its sessions in order.
File edits, plain file commands, and git's add, commit, branch and tag are replayed already. For each
step marked DECIDE, say whether its command should be run again. Other steps are context.

Execute a command only if the project's files or its git history would otherwise come out wrong:
formatters, generators, scripts and one-liners that edit files, and git's merge, rebase, cherry-pick,
revert, reset, stash and checkout. Skip whatever only looks, tests, builds or installs, starts a
server, needs a remote or credentials, acts outside the project, or destroys work. A command runs
with no network, can write only in the project, and halts the replay if it fails, so skip one that
failed when it was recorded. When unsure, skip.

To run only part of a command line, copy that part into `command`, letter for letter. The rest of
the line is still replayed in the usual way. A command that is marked as cut short can only be run
in part. In `needs`, list the earlier DECIDE steps whose results the command uses: it is skipped if
any of them is. Give a short reason for every decision.";

#[derive(Deserialize)]
struct Answer {
    decisions: Vec<Verdict>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Verdict {
    index: usize,
    decision: String,
    command: Option<String>,
    needs: Vec<usize>,
    reason: String,
}

fn schema() -> Value {
    let verdict = json!({
        "type": "object",
        "required": ["index", "decision", "reason"],
        "properties": {
            "index": {"type": "integer", "description": "The number of a DECIDE step"},
            "decision": {"type": "string", "enum": ["execute", "skip"]},
            "command": text("The part to run. Leave it out to run the whole command"),
            "needs": list(json!({"type": "integer"})),
            "reason": text("One sentence"),
        },
    });
    json!({"type": "object", "required": ["decisions"], "properties": {"decisions": list(verdict)}})
}

/// What the last run for a target asked about. The answers themselves are in the engine's cache.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Inputs {
    instructions: String,
    intents: String,
    source_roots: String,
    model: String,
    /// The index and the digest of each planned step.
    planned: Vec<(usize, String)>,
    steps: usize,
}

impl Inputs {
    fn of(engine: &Engine, plan: &Plan, steps: &[PlannedStep]) -> Self {
        let digest = |value: Value| id::digest(value.to_string().as_bytes());
        let config = &engine.config;
        Self {
            instructions: digest(json!([INSTRUCTIONS, schema()])),
            intents: digest(json!(engine.options.intents)),
            source_roots: digest(json!(plan.source_roots)),
            model: digest(json!([config.model, config.effort, config.model_command])),
            planned: steps.iter().map(|step| (step.index, step.digest.clone())).collect(),
            steps: plan.steps,
        }
    }

    fn changes_since(&self, last: &Self) -> Vec<&'static str> {
        let inputs = [
            (self.planned != last.planned, "session logs"),
            (self.intents != last.intents, "custom intent"),
            (self.source_roots != last.source_roots, "source roots"),
            (self.model != last.model, "model"),
            (self.instructions != last.instructions, "instructions"),
        ];
        inputs.into_iter().filter_map(|(has_changed, name)| has_changed.then_some(name)).collect()
    }
}

pub fn run(engine: &Engine, out: &mut Out) -> Result<()> {
    let (mut plan, mut steps) = read(out)?;
    let name = format!("recovery-{}.inputs", id::digest(plan.target.as_bytes()));
    let path = marks::shared_answers(engine.home()).join(name);
    let last =
        fs_err::read(&path).ok().and_then(|bytes| serde_json::from_slice::<Inputs>(&bytes).ok());
    let mut classified = Classified::default();
    if engine.options.skips_new {
        let planned = Inputs::of(engine, &plan, &steps).planned;
        match last.as_ref().filter(|last| planned.starts_with(&last.planned)) {
            Some(last) => {
                steps.retain(|step| step.index < last.steps);
                plan.steps = plan.steps.min(last.steps);
                classified.end = Some(plan.steps);
            }
            None => cli::warn("no cached run ends inside these logs, so no step is left out"),
        }
    }
    let inputs = Inputs::of(engine, &plan, &steps);
    let changes = last.map(|last| inputs.changes_since(&last)).unwrap_or_default();
    if !changes.is_empty() {
        cli::say(format_args!("cache miss: these inputs changed: {}", changes.join(", ")));
    }

    let (instructions, schema) = (instructions(engine), schema());
    let (mut estimate, mut done) = (Estimate::default(), 0);
    for batch in batches(&steps) {
        let material = material(engine, &plan, &steps[..done], batch);
        done += batch.len();
        if !batch.iter().any(|step| needs_decision(step) && step.index >= plan.from_index) {
            continue;
        }
        let question = Question {
            instructions: &instructions,
            material: &material,
            schema: &schema,
            ..Question::default()
        };
        if engine.options.dry_run {
            estimate.calls += 1;
            estimate.input_tokens += estimate_tokens(question.prompt().len());
            continue;
        }
        let calls = engine.spent().calls;
        let answer =
            engine.ask::<Answer>(&question).map_err(|why| no_answer_error(engine, why))?.answer;
        classified.batches += 1;
        classified.cached_batches += usize::from(engine.spent().calls == calls);
        for step in batch.iter().filter(|step| needs_decision(step)) {
            write_record(out, &decision(step, &answer))?;
        }
    }
    if engine.options.dry_run {
        return write_record(out, &estimate);
    }
    replace_file(&path, &serde_json::to_vec(&inputs)?, Durability::Rebuildable)?;
    write_record(out, &classified)
}

fn read(out: &mut Out) -> Result<(Plan, Vec<PlannedStep>)> {
    let (mut plan, mut steps) = (None, Vec::new());
    each_record(io::stdin().lock(), |record| {
        match &*record.type_name {
            "plan" => plan = Some(record.parse()?),
            "step" => steps.push(record.parse()?),
            _ => write_line(out, record.line)?,
        }
        Ok(())
    })?;
    Ok((plan.ok_or_else(|| Error::new("pipe in what 'replay --plan' prints"))?, steps))
}

fn no_answer_error(engine: &Engine, why: NoAnswer) -> Error {
    let why = match &why {
        NoAnswer::Failed(failure) => &failure.message,
        NoAnswer::Stopped => engine.stopped().unwrap_or("stopped"),
    };
    Error::new(format!(
        "the classifier has no answer ({why}); run it again, and the batches that are done cost nothing"
    ))
}

fn needs_decision(step: &PlannedStep) -> bool {
    !step.unknown.is_empty()
}

fn batches(mut steps: &[PlannedStep]) -> impl Iterator<Item = &[PlannedStep]> {
    std::iter::from_fn(move || {
        let most = steps.len().min(MAX_BATCH_STEPS);
        let at_commit = (MIN_BATCH_STEPS..=most).find(|&size| steps[size - 1].commits);
        steps.split_off(..at_commit.unwrap_or(most)).filter(|batch| !batch.is_empty())
    })
}

fn instructions(engine: &Engine) -> String {
    match engine.options.intents.join("\n") {
        intent if intent.is_empty() => INSTRUCTIONS.to_owned(),
        intent => format!(
            "{INSTRUCTIONS}\n\nThe project's owner adds this, which comes before the advice above:\n{}",
            engine.redactor.text(&intent)
        ),
    }
}

/// The material does not depend on earlier answers, so each batch is cached separately.
fn material(
    engine: &Engine,
    plan: &Plan,
    earlier: &[PlannedStep],
    batch: &[PlannedStep],
) -> String {
    let mut material =
        quote::labelled("PROJECT", &engine.redacted_line(&plan.source_roots.join(" or "), 400));
    let earlier: Vec<_> = earlier.iter().filter(|step| needs_decision(step)).collect();
    for step in &earlier[earlier.len().saturating_sub(MAX_EARLIER_COMMANDS)..] {
        material += &quote::labelled(
            &format!("DECIDED EARLIER {}", step.index),
            &engine.redacted_line(&step.text, 120),
        );
    }
    for step in batch {
        if !needs_decision(step) {
            material += &quote::labelled(
                &format!("REPLAYED {}", step.index),
                &engine.redacted_line(&step.text, 200),
            );
            continue;
        }
        let command: String =
            engine.redactor.text(&step.text).chars().take(MAX_COMMAND_CHARS).collect();
        material += &quote::labelled(&format!("DECIDE {}", step.index), &command);
        let folder = step
            .folder
            .as_ref()
            .map_or("outside the project".into(), |folder| format!("./{folder}"));
        let parts: Vec<_> =
            step.unknown.iter().take(10).map(|part| engine.redacted_line(part, 80)).collect();
        let failed = if step.has_failed { "; it failed" } else { "" };
        let cut = if is_truncated(step) { "; it is cut short" } else { "" };
        let note = format!(
            "in {}{failed}{cut}; not replayed: {}",
            engine.redacted_line(&folder, 200),
            parts.join(" … ")
        );
        material += &quote::labelled("NOTE", &note);
    }
    material
}

fn is_truncated(step: &PlannedStep) -> bool {
    step.text.chars().count() > MAX_COMMAND_CHARS
}

fn decision(step: &PlannedStep, answer: &Answer) -> Decision {
    let skip = |reason: &str| Decision {
        index: step.index,
        digest: step.digest.clone(),
        reason: reason.to_owned(),
        ..Decision::default()
    };
    let Some(verdict) = answer.decisions.iter().find(|verdict| verdict.index == step.index) else {
        return skip("the model gave no answer");
    };
    let command = verdict.command.clone().filter(|command| !command.is_empty());
    match verdict.decision.as_str() {
        "execute" if command.is_none() && is_truncated(step) => {
            skip("the model saw only its start")
        }
        "execute" => Decision {
            execute: true,
            command,
            needs: verdict.needs.clone(),
            ..skip(&verdict.reason)
        },
        _ => skip(&verdict.reason),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_ends_at_the_first_commit_past_fifty_or_at_a_hundred() {
        let step = |index| PlannedStep {
            index,
            commits: [10, 59, 70].contains(&index),
            ..PlannedStep::default()
        };
        let steps: Vec<_> = (0..180).map(step).collect();
        assert_eq!(batches(&steps).map(<[_]>::len).collect::<Vec<_>>(), [60, 100, 20]);
    }
}
