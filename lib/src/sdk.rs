//! The library as other Rust programs see it.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use agents::discover::Survey;
use agents::extract::{Notice, Streaming};
use base::error::{Error, Result};
use library::export::{Export, ExportFormat};
use library::home::Home;
use library::{Filter, Progress};
use records::event::{Data, Event};
use records::session::Session;
use records::timeline::{Pace, Timeline, TimelineEntry};
use redact::StreamRedactor;

/// A folder of sessions. Other processes may use it at the same time.
///
/// Wherever a method takes an `id`, it may be 8 or more characters of daybook's id or of the agent's.
pub struct Library(library::Library);

/// What an import did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Imported {
    /// The sessions that are new or have grown.
    pub sessions: Vec<Session>,
    /// Damage that was read around, each with its file and line.
    pub warnings: Vec<String>,
    /// The files that could not be read. The rest were kept.
    pub failures: Vec<Error>,
}

/// One entry of a session's timeline, redacted.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// The event that it shows.
    pub seq: u64,
    /// As the source recorded it.
    pub timestamp: Option<String>,
    /// Such as `User`, `Shell` or `Test failed`.
    pub label: &'static str,
    /// The tool or the file, and what was said or printed.
    pub text: String,
}

impl Library {
    /// Opens daybook's folder, such as `~/.daybook`. Nothing is created before the first import.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        library::Library::open_with_adapters(Home::at(folder.as_ref())).map(Self)
    }

    /// Keeps what is new in a transcript, a folder of them, or an agent's home.
    pub fn import(&self, path: impl AsRef<Path>) -> Result<Imported> {
        let mut survey = Survey::default();
        let found = survey.path_with_subagents(path.as_ref());
        let imported = Mutex::new(Imported { failures: survey.problems, ..Imported::default() });
        self.0.import(&found, None, &|progress| match (progress, imported.lock()) {
            (Progress::Stored(session), Ok(mut imported)) => imported.sessions.push(*session),
            (Progress::Warning(warning), Ok(mut imported)) => imported.warnings.push(warning),
            (Progress::Failure(failure), Ok(mut imported)) => imported.failures.push(failure),
            _ => {}
        })?;
        Ok(imported.into_inner().unwrap_or_default())
    }

    /// The sessions, newest first, without subagents.
    pub fn list(&self) -> Result<Vec<Session>> {
        Ok(Filter::default()
            .select(&self.0, &self.0.catalog()?)
            .map(library::CatalogEntry::record)
            .collect())
    }

    /// The transcript as the agent wrote it.
    pub fn transcript(&self, id: &str) -> Result<impl Read + use<>> {
        self.0.transcript(self.0.catalog()?.find(id)?)?.open()
    }

    /// Gives `visit` a session's events and then its subagents', not redacted. An error from `visit` ends it.
    pub fn read(&self, id: &str, mut visit: impl FnMut(Event) -> Result<()>) -> Result<()> {
        let catalog = self.0.catalog()?;
        let mut stopped = None;
        let mut visit = |event| match &stopped {
            None => visit(event).inspect_err(|error| stopped = Some(error.clone())),
            Some(error) => Err(error.clone()),
        };
        strictly(|notify| {
            self.0.stream(
                &catalog,
                catalog.find(id)?,
                &Streaming { redactor: &self.0.redactor, raw: false, notify },
                &mut visit,
            )
        })
    }

    /// Writes a lossless export, which is not redacted.
    pub fn export(&self, id: &str, format: ExportFormat, mut out: impl Write) -> Result<()> {
        let catalog = self.0.catalog()?;
        strictly(|notify| {
            Export { format, redact: false, notify }
                .write(&self.0, &catalog, catalog.find(id)?, &mut out)
                .map(drop)
        })
    }

    /// Gives `show` each step after its recorded gap, divided by `speed` and at most `max_delay` long.
    pub fn play(
        &self,
        id: &str,
        speed: f64,
        max_delay: Duration,
        mut show: impl FnMut(Step) -> Result<()>,
    ) -> Result<()> {
        if !(speed.is_finite() && speed > 0.0) {
            return Err(Error::new("the speed must be above 0"));
        }
        let (mut timeline, mut pace) = (Timeline::default(), Pace::new(speed, max_delay));
        let mut redactor = StreamRedactor::new(&self.0.redactor);
        let mut play = |entry: TimelineEntry| {
            if entry.kind.is_background() {
                return Ok(());
            }
            std::thread::sleep(pace.pause_before(&entry));
            let text =
                base::text::printable([entry.subject, entry.body].join("\n").trim()).into_owned();
            show(Step {
                seq: entry.seq,
                timestamp: entry.timestamp,
                label: entry.kind.label(),
                text,
            })
        };
        self.read(id, |event| match event.data {
            Data::End(_) => std::mem::take(&mut timeline).finish().map_or(Ok(()), &mut play),
            _ => timeline.push(redactor.event(event)?).try_for_each(&mut play),
        })
    }
}

/// A program would report a subagent that cannot be read, and go on. A caller gets the error.
fn strictly(stream: impl FnOnce(&dyn Fn(Notice)) -> Result<()>) -> Result<()> {
    let failure = std::cell::OnceCell::new();
    stream(&|notice| {
        if let Notice::Failure(error) = notice {
            failure.get_or_init(|| error);
        }
    })?;
    failure.into_inner().map_or(Ok(()), Err)
}
