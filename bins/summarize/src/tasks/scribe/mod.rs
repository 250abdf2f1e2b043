//! The scribe: claims for the owner's Books, from the next unread excerpt of each session.

mod excerpt;
mod question;

use std::collections::HashSet;
use std::io::{self, Write};

use base::error::{Error, Result};
use base::id;
use base::lines::{write_line, write_record};
use cli::each_record;
use library::marks;
use library::marks::scribe::{self, Notes, Progress, Request};
use records::event::{Data, Event};
use records::mark::{Extraction, Status};
use records::summary::Failure;

use super::Out;
use crate::engine::{Engine, NoAnswer};
use excerpt::{Excerpt, Message, Start};
use question::PromptTemplate;

/// With fewer unread characters than this, a session waits until it has more.
const MIN_UNREAD_CHARS: u64 = 300;

pub fn run(engine: &Engine, out: &mut Out) -> Result<()> {
    let Some(template) = PromptTemplate::new(engine)? else {
        if !engine.options.quiet {
            cli::say("there are no Books, so nothing is spent; 'daybook book new NAME' starts one");
        }
        return Ok(());
    };
    let (mut jobs, mut unredacted_error) = (Vec::<Job>::new(), None);
    each_record(io::stdin().lock(), |record| {
        let Some(event) = record.event()? else { return write_line(out, record.line) };
        if let Data::Imported(header) = &event.data {
            unredacted_error = unredacted_error.take().or(engine.require_redacted(header).err());
            let family = jobs.last_mut().zip(header.parent.as_ref());
            match family.filter(|(job, parent)| job.members.contains(*parent)) {
                Some((job, _)) => drop(job.members.insert(event.session_id.clone())),
                None => jobs.push(Job::new(engine, &template, &event, header.cwd.as_deref())?),
            }
        }
        if let Some(job) = jobs.last_mut().filter(|job| job.members.contains(&event.session_id)) {
            job.take(&event);
        }
        Ok(())
    })?;
    unredacted_error.map_or(Ok(()), Err)?;
    for job in jobs {
        cli::keep_going(job.run(engine, &template, out))?;
        out.flush()?;
    }
    Ok(())
}

struct Job {
    session_id: String,
    members: HashSet<String>,
    notes: Notes,
    /// Whether the owner said where to start.
    is_restarted: bool,
    excerpt: Excerpt,
    events: u64,
    is_complete: bool,
}

impl Job {
    fn new(
        engine: &Engine,
        template: &PromptTemplate,
        first: &Event,
        cwd: Option<&str>,
    ) -> Result<Self> {
        let session_id = first.session_id.clone();
        if !id::is_digest(&session_id) {
            return Err(Error::new(
                "the sessionId is not daybook's; pipe the events through extract",
            ));
        }
        let notes = Notes::of(engine.home(), &session_id);
        let from_line = engine.options.from_line.or_else(|| notes.request()?.from_line);
        let start = match (from_line, notes.receipt()?) {
            (Some(line), _) => Start::Line(line),
            (None, Some(receipt)) => receipt.to.map_or(Start::Unknown, Start::After),
            (None, None) => Start::Line(0),
        };
        let mut excerpt = Excerpt::new(start, template.remaining_chars());
        excerpt.is_own_call = cwd.is_some_and(marks::is_own_call);
        let (members, is_restarted) = (HashSet::from([session_id.clone()]), from_line.is_some());
        Ok(Self {
            session_id,
            members,
            notes,
            is_restarted,
            excerpt,
            events: 0,
            is_complete: false,
        })
    }

    fn take(&mut self, event: &Event) {
        let is_subagent = event.session_id != self.session_id;
        self.excerpt.take(event, is_subagent);
        if !is_subagent {
            self.events += 1;
            self.is_complete = matches!(&event.data, Data::End(end) if end.events == self.events);
        }
    }

    fn run(&self, engine: &Engine, template: &PromptTemplate, out: &mut Out) -> Result<()> {
        let (progress, name) = (self.notes.progress()?, id::short(&self.session_id));
        let waiting = |out: &mut Out, reason: &str| {
            let extraction = Extraction { reason: Some(reason.to_owned()), ..self.extraction() };
            write_record(out, &extraction)
        };
        if !self.is_restarted
            && let Some(extraction) = &progress.undelivered
        {
            if engine.options.dry_run {
                return waiting(out, "its claims would be delivered, with no call");
            }
            return deliver(extraction, out);
        }
        if !self.is_complete {
            return Err(Error::new(format!("session {name} is cut short in the input")));
        }
        if self.excerpt.is_start_unknown() {
            self.mark_not_due(engine, progress)?;
            return Err(Error::new(format!(
                "what was read of session {name} is not known; say where to start, with \
                 'daybook scribe {name} --from-line N'"
            )));
        }
        if self.excerpt.is_own_call {
            self.mark_not_due(engine, progress)?;
            return waiting(out, "it is one of daybook's own calls");
        }
        if self.excerpt.characters < MIN_UNREAD_CHARS {
            self.mark_not_due(engine, progress)?;
            return waiting(out, &format!("fewer than {MIN_UNREAD_CHARS} characters are unread"));
        }
        if progress.is_resting(scribe::interval()?) {
            return waiting(out, "the last call about it was within DAYBOOK_SCRIBE_INTERVAL");
        }
        if engine.options.dry_run {
            if marks::Spending::today(engine.home())?.scribe_calls >= scribe::calls_per_day()? {
                return waiting(out, "DAYBOOK_SCRIBE_CALLS_PER_DAY is reached");
            }
            return write_record(out, &Extraction { status: Status::Due, ..self.extraction() });
        }
        self.extract(engine, template, progress, out)
    }

    fn extract(
        &self,
        engine: &Engine,
        template: &PromptTemplate,
        before: Progress,
        out: &mut Out,
    ) -> Result<()> {
        let material: String = self.excerpt.messages.iter().map(Message::to_prompt).collect();
        let mut question = template.question(&material);
        question.session_id = Some(&self.session_id);
        question.scribe_cap = Some(scribe::calls_per_day()?);
        // Saved before the call, so that the interval starts even if the call crashes.
        let attempt = Progress { attempted: Some(marks::timestamp()), ..Progress::default() };
        self.notes.save_progress(&attempt)?;
        let calls = engine.spent().calls;
        match engine.ask(&question) {
            Ok(reply) => {
                let extraction = Extraction {
                    status: Status::Extracted,
                    created: Some(marks::timestamp()),
                    cost: reply.cost,
                    claims: template.claims(reply.answer, &self.excerpt.messages, &self.session_id),
                    ..self.extraction()
                };
                let undelivered = Some(extraction.clone());
                self.notes.save_progress(&Progress { undelivered, ..attempt })?;
                self.clear_from_line()?;
                deliver(&extraction, out)
            }
            Err(no_answer) => {
                if engine.spent().calls == calls {
                    self.notes.save_progress(&before)?;
                }
                let NoAnswer::Failed(failure) = no_answer else { return Ok(()) };
                engine.report(id::short(&self.session_id), &failure);
                write_record(out, &Failure { session_id: self.session_id.clone(), ..*failure })
            }
        }
    }

    /// Takes the session off the list of those that are due, until it grows.
    fn mark_not_due(&self, engine: &Engine, progress: Progress) -> Result<()> {
        if engine.options.dry_run {
            return Ok(());
        }
        if let Some(request) = self.notes.request().filter(|request| request.from_line.is_some()) {
            self.notes.save_request(&Request { activity: 0, ..request })?;
        }
        self.notes.save_progress(&Progress { read_up_to: self.excerpt.activity, ..progress })
    }

    fn clear_from_line(&self) -> Result<()> {
        let request = self.notes.request().filter(|request| request.from_line.is_some());
        request.map_or(Ok(()), |request| {
            self.notes.save_request(&Request { from_line: None, ..request })
        })
    }

    fn extraction(&self) -> Extraction {
        Extraction {
            session_id: self.session_id.clone(),
            from: self.excerpt.from.clone(),
            to: self.excerpt.to.clone(),
            characters: self.excerpt.characters,
            more: self.excerpt.characters_after >= MIN_UNREAD_CHARS,
            activity: self.excerpt.activity,
            ..Extraction::default()
        }
    }
}

/// Prints the claims for `book`. The extraction comes last, so that `mark record` sees their
/// receipts before it.
fn deliver(extraction: &Extraction, out: &mut Out) -> Result<()> {
    extraction.claims.iter().try_for_each(|claim| write_record(out, claim))?;
    write_record(out, extraction)
}
