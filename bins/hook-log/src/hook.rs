//! Handles one hook event.

use std::path::Path;
use std::time::Duration;

use agents::payload::{self, Occasion, Payload, PayloadReader, StartCause};
use base::error::{Error, Result};
use base::{id, text, time};
use jiff::Timestamp;
use library::home::Home;
use library::ledger::{self, Ledger};
use library::logs::log_fault;
use library::{Library, resume_command};
use library::{daemon, journal, last_config};
use records::handoff;

use crate::jobs::Job;
use crate::{archive, briefing, catch_up, context, importer};

/// How long a prompt waits for the ledger before a detached process takes over.
const LEDGER_TIMEOUT: Duration = Duration::from_millis(1500);
const MAX_FIELD_CHARS: usize = 1024;

struct Hook {
    library: Library,
    agent: &'static dyn PayloadReader,
    payload: Payload,
    cwd: String,
    session_id: Option<String>,
    /// The first prompt that the payload knows of and then the last, as the ledger holds them.
    prompts: Vec<String>,
    time: Timestamp,
}

pub fn handle(home: &Home, named_agent: Option<&str>, mut payload: Payload) -> Result<()> {
    let (library, config_fault) = match Library::open_for_archiving(home.clone()) {
        Ok(opened) => opened,
        Err(why) => {
            if payload.occasion == Occasion::Start {
                greet(None, Some(&format!("daybook is not archiving your sessions: {why}")));
            }
            return Err(why);
        }
    };
    let agent = payload.reader(named_agent)?;
    agent.interpret(&mut payload);
    payload.messages.iter_mut().for_each(|text| *text = handoff::own_words(text).into_owned());
    let here = || Some(std::env::current_dir().ok()?.to_string_lossy().into_owned());
    let cwd = payload.cwd.take().or_else(here).unwrap_or_default();

    let skips = |folder: &str| library.config.skips(folder);
    let is_skipped = skips(&cwd) || agent.starting_folder(&payload).is_some_and(skips);
    // A skipped project alone does not make daybook create any file.
    if !is_skipped || home.state().is_dir() {
        last_config::remember(home);
    }
    let session_id = payload.external_id.as_ref().map(|key| id::session_id(agent.about().id, key));
    let mut warning = None;
    if payload.occasion == Occasion::Start {
        warning = archiving_warning(home, config_fault.as_ref());
        catch_up::start_if_due(home).unwrap_or_else(|fault| log_fault(home, fault));
    }
    if is_skipped || session_id.as_ref().map_or(Ok(false), |id| library.is_forgotten(id))? {
        greet(None, warning.as_deref());
        return Ok(());
    }
    let is_prompt = |text: &&String| !payload.is_from_subagent && !text.trim().is_empty();
    let mut typed = payload.messages.iter().filter(is_prompt);
    let ends = [typed.next(), typed.next_back()].into_iter().flatten();
    let prompts = ends.map(|text| ledger::excerpt(&library.redactor, text)).collect();
    let time = Timestamp::now();
    Hook { library, agent, payload, cwd, session_id, prompts, time }.act(warning.as_deref());
    Ok(())
}

/// What the person has to know about archiving.
fn archiving_warning(home: &Home, config_fault: Option<&Error>) -> Option<String> {
    if let Some(fault) = config_fault {
        return Some(format!("daybook archives with the last settings that loaded: {fault}"));
    }
    let why = importer::last_failure(home)?;
    Some(format!("daybook's last import failed ({why}); run 'daybook import' to try again"))
}

fn greet(context: Option<&str>, warning: Option<&str>) {
    let warning = warning.map(|warning| text::one_line(warning, MAX_FIELD_CHARS));
    if let Some(output) = payload::start_output(context, warning.as_deref()) {
        crate::print(&output);
    }
}

impl Hook {
    /// A fault in one step does not stop the next.
    fn act(&self, warning: Option<&str>) {
        let Library { home, config, .. } = &self.library;
        let attempt = |step: Result<()>| step.unwrap_or_else(|fault| log_fault(home, fault));
        let occasion = self.payload.occasion;
        attempt(journal::append(home, &self.journal_entry()));
        if matches!(occasion, Occasion::Pause | Occasion::Turn) {
            attempt(self.archive());
        }
        if matches!(occasion, Occasion::Prompt | Occasion::Turn) {
            attempt(self.note_in_ledger());
        }
        if occasion == Occasion::Start {
            let context =
                self.start_context().map_err(|fault| log_fault(home, fault)).ok().flatten();
            greet(context.as_deref(), warning);
            daemon::revive(home, config);
        }
    }

    fn start_context(&self) -> Result<Option<String>> {
        match (self.payload.start_cause, &self.payload.transcript) {
            (StartCause::Compaction, Some(path)) => briefing::after_compaction(&self.library, path),
            (StartCause::New, _) if self.library.config.session_context => {
                Ok(context::recent_titles(&self.library, &self.cwd, self.session_id.as_deref()))
            }
            // A resumed session still has the titles that it was given at its start.
            _ => Ok(None),
        }
    }

    fn journal_entry(&self) -> journal::JournalEntry {
        let clean = |text: &str| text::one_line(&self.library.redactor.text(text), MAX_FIELD_CHARS);
        journal::JournalEntry {
            timestamp: format!("{:.3}", self.time),
            agent: self.agent.about().id.to_owned(),
            event: clean(&self.payload.event),
            session_id: self.session_id.clone(),
            external_id: self.payload.external_id.clone(),
            cwd: Some(clean(&self.cwd)),
            transcript: self.payload.transcript.as_ref().map(|path| clean(&path.to_string_lossy())),
            prompt: self.prompts.last().cloned(),
        }
    }

    fn archive(&self) -> Result<()> {
        // If the payload names no transcript, the agent's whole folder is imported.
        let path = self.payload.transcript.clone().or_else(|| self.agent.home());
        path.map_or(Ok(()), |path| archive::request(&self.library.home, &path))
    }

    fn note_in_ledger(&self) -> Result<()> {
        let Some((prompt, later)) = self.prompts.split_first() else { return Ok(()) };
        let (Some(external_id), Some(session_id)) = (&self.payload.external_id, &self.session_id)
        else {
            return Err(Error::new("a prompt's payload has no usable session id"));
        };
        let branch = library::project::branch_of(Path::new(&self.cwd));
        let entry = ledger::LedgerEntry {
            time: ledger::minute(self.time, &time::local_zone()),
            agent: self.agent.about().id.to_owned(),
            session_id: session_id.clone(),
            external_id: external_id.clone(),
            cwd: self.cwd.clone(),
            branch: branch.map(|name| self.library.redactor.text(&name).into_owned()),
            prompt: prompt.clone(),
            latest: later.last().cloned(),
            resume: resume_command(self.agent.about().id, external_id, Some(&self.cwd))
                .unwrap_or_default(),
        };
        let path = ledger::path()?;
        match Ledger::lock(&path, LEDGER_TIMEOUT)? {
            Some(ledger) => ledger.note(&entry),
            None => Job::Ledger { path, entry: Box::new(entry) }.start(&self.library.home, None),
        }
    }
}
