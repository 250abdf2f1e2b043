//! Adapters from outside: programs that describe themselves, recognise a file and print its events.
//!
//! A plugin runs once, at import. Its events are stored beside the file, so reading the session
//! never needs it again.

use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use base::content::Content;
use base::error::{Error, ErrorExt, Result};
use base::files::is_executable;
use base::lines::Lines;
use base::{id, time, wait};
use records::build;
use records::event::{self, AdapterName, At, Data, End, Event, Header, SCHEMA_VERSION};
use records::line::unknown_schema;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::events::{CONVERTED, Splitter};
use crate::extract::{self, Notice};
use crate::source::{Bytes, Files, SourceFile};
use crate::{About, Adapter, Agent, Emitter, Head, Identity, Outline};

const PROGRAM_PREFIX: &str = "daybook-adapter-";
/// For `describe` and `detect`. `extract` has no time limit.
const TIMEOUT: Duration = Duration::from_secs(10);

static NAMED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static PROBLEMS: Mutex<Vec<Notice>> = Mutex::new(Vec::new());

/// What went wrong with the plugins that could not describe themselves. Each is given once.
pub fn take_problems() -> Vec<Notice> {
    std::mem::take(&mut PROBLEMS.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Adds the plugin of a `--plugin` flag. It has no effect once the plugins have been listed.
pub fn register(program: PathBuf) {
    NAMED.lock().into_iter().for_each(|mut named| named.push(program.clone()));
}

/// The plugins that were named, then those on PATH.
pub(crate) fn all() -> &'static [Plugin] {
    static PLUGINS: OnceLock<Vec<Plugin>> = OnceLock::new();
    PLUGINS.get_or_init(|| {
        let paths = |name: &str| {
            std::env::var_os(name).map_or(Vec::new(), |list| std::env::split_paths(&list).collect())
        };
        let mut named = NAMED.lock().map_or(Vec::new(), |named| named.clone());
        named.extend(paths("DAYBOOK_PLUGINS"));
        let on_path = paths("PATH")
            .into_iter()
            .filter(|folder| folder.is_absolute())
            .flat_map(|folder| programs_in(&folder));
        let mut plugins: Vec<Plugin> = Vec::new();
        let mut problems = PROBLEMS.lock().unwrap_or_else(PoisonError::into_inner);
        for (program, is_named) in named
            .into_iter()
            .map(|program| (program, true))
            .chain(on_path.map(|program| (program, false)))
        {
            match Plugin::describe(&program)
                .map_err(|error| error.about(format_args!("plugin {}", program.display())))
            {
                Ok(plugin)
                    if plugins
                        .iter()
                        .all(|known| known.description.id != plugin.description.id) =>
                {
                    plugins.push(plugin)
                }
                Ok(_) => {}
                Err(error) if is_named => problems.push(Notice::Failure(error)),
                Err(error) => problems.push(Notice::Damage(error.to_string())),
            }
        }
        plugins
    })
}

fn programs_in(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let named = entries.filter(|entry| {
        entry.file_name().as_encoded_bytes().starts_with(PROGRAM_PREFIX.as_bytes())
    });
    let mut programs: Vec<PathBuf> =
        named.map(|entry| entry.path()).filter(|path| is_executable(path)).collect();
    programs.sort();
    programs
}

#[derive(Deserialize)]
struct Description {
    id: String,
    version: String,
    #[serde(default)]
    description: String,
}

pub struct Plugin {
    program: PathBuf,
    description: Description,
}

/// A line of a plugin's output. daybook supplies the rest of the envelope.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PluginEvent<'a> {
    #[serde(rename = "type")]
    type_name: String,
    schema_version: Option<u64>,
    timestamp: Option<String>,
    at: Option<At>,
    #[serde(borrow)]
    data: &'a RawValue,
}

impl Plugin {
    fn describe(program: &Path) -> Result<Self> {
        let (program, mut output) = (std::path::absolute(program)?, tempfile::tempfile()?);
        let status = wait(
            Command::new(&program)
                .arg("describe")
                .stdin(Stdio::null())
                .stdout(output.try_clone()?)
                .spawn()?,
        )?;
        output.rewind()?;
        let description: Description = serde_json::from_reader(std::io::BufReader::new(output))
            .map_err(|why| {
                Error::new(format!(
                    "'describe' must print an id and a version as JSON ({status}; {why})"
                ))
            })?;
        let id = &description.id;
        if id.is_empty()
            || !id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        {
            return Err(Error::new("its id may hold only letters, digits, - and _"));
        }
        if super::built_in(id).is_some() {
            return Err(Error::new(format!("the id '{id}' belongs to a built-in adapter")));
        }
        Ok(Self { program, description })
    }

    pub(crate) fn detects(&self, file: &SourceFile) -> Result<bool> {
        let ask = |path: &Path| wait(self.command("detect", path).stdout(Stdio::null()).spawn()?);
        with_path(file, ask)
            .map(|status| status.success())
            .map_err(|error| self.name_in_error(error))
    }

    /// The file, with the plugin's events for it as a companion.
    pub(crate) fn convert(&self, files: &Files) -> Result<Files> {
        let run = |path: &Path| {
            let mut output = tempfile::tempfile()?;
            let status = self.command("extract", path).stdout(output.try_clone()?).status()?;
            if !status.success() {
                return Err(Error::new(format!("'extract' failed ({status})")));
            }
            output.rewind()?;
            self.to_session(files, output)
        };
        let events =
            with_path(&files.transcript, run).map_err(|error| self.name_in_error(error))?;
        Ok(Files::new(
            files.transcript.clone(),
            vec![SourceFile { name: CONVERTED.to_owned(), ..events }],
        ))
    }

    /// Checks the plugin's events, and completes their envelopes.
    fn to_session(&self, files: &Files, output: impl Read) -> Result<SourceFile> {
        let (mut lines, mut splitter) = (Lines::new(output), Splitter::new()?);
        let (mut session_id, mut seq) = (String::new(), 0);
        let mut add = |session_id: &str, timestamp, at, data, raw| {
            let event = build!(Event {
                timestamp,
                at,
                raw,
                ..event::new(session_id.to_owned(), seq, data)
            });
            seq += 1;
            splitter.add(&serde_json::to_vec(&event)?).map(|()| seq)
        };
        let mut count = 0;
        while let Some(line) = lines.next_line()? {
            if line.bytes.trim_ascii().is_empty() && !line.is_too_long {
                continue;
            }
            let about_line =
                |error: Error| error.about(format_args!("output line {}", line.number));
            let (draft, mut data, raw) = parse(line.bytes).map_err(about_line)?;
            match (&mut data, count) {
                (Data::Imported(header), 0) => session_id = self.stamp_header(header, files)?,
                (_, 0) => {
                    return Err(about_line(Error::new("the first event must be session.imported")));
                }
                (Data::Imported(_), _) => {
                    return Err(about_line(Error::new(
                        "a file is one session, but a second one begins",
                    )));
                }
                (Data::End(_), _) => continue,
                _ => {}
            }
            // A plugin sees one file, and need not know of versions.
            let at = draft.at.map(|at| build!(At { version: at.version.max(1), ..at }));
            count = add(&session_id, draft.timestamp, at, data, raw)?;
        }
        if count > 0 {
            add(&session_id, None, None, Data::End(build!(End { events: count + 1 })), None)?;
        }
        splitter.finish(&files.transcript.path).map(|mut sessions| sessions.swap_remove(0))
    }

    /// Puts this plugin's name on a header, so that the session cannot pass for another agent's.
    /// Returns the session's id.
    fn stamp_header(&self, header: &mut Header, files: &Files) -> Result<String> {
        let Description { id: agent, version, .. } = &self.description;
        header.adapter = build!(AdapterName { id: agent.clone(), version: version.clone() });
        header.parent = header.parent.as_ref().map(|parent| id::session_id(agent, parent));
        (header.children, header.forked_from, header.redacted) = (Vec::new(), None, false);
        if header.source.format.is_empty() {
            header.source.format.clone_from(agent);
        }
        header
            .source
            .external_id
            .as_ref()
            .map_or_else(|| extract::content_digest(files), |own| Ok(id::session_id(agent, own)))
    }

    fn command(&self, verb: &str, path: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.arg(verb).arg(path).stdin(Stdio::null());
        command
    }

    fn name_in_error(&self, error: Error) -> Error {
        error.about(format_args!("plugin {}", self.program.display()))
    }
}

fn parse(line: &[u8]) -> Result<(PluginEvent<'_>, Data, Option<Content>)> {
    let draft: PluginEvent<'_> =
        serde_json::from_slice(line).map_err(|why| Error::new(format!("not an event: {why}")))?;
    if let Some(version) = draft.schema_version.filter(|&version| version != SCHEMA_VERSION) {
        return Err(unknown_schema(version));
    }
    if let Some(bad) = draft.timestamp.as_deref().filter(|text| time::recorded(text).is_none()) {
        return Err(Error::new(format!("'{bad}' is not an ISO 8601 time")));
    }
    let (data, raw) = event::parse_data(&draft.type_name, draft.data.get())?;
    Ok((draft, data, raw))
}

/// Gives `use_path` an absolute path to the file's bytes, a temporary one if they came from a pipe.
fn with_path<T>(file: &SourceFile, use_path: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    if matches!(file.bytes, Bytes::Disk | Bytes::Log) {
        return use_path(&file.path);
    }
    let mut copy = tempfile::NamedTempFile::new()?;
    std::io::copy(&mut file.open()?, &mut copy)?;
    use_path(copy.path())
}

fn wait(mut child: Child) -> Result<ExitStatus> {
    if let Some(status) = wait::poll(TIMEOUT, || Ok(child.try_wait()?))? {
        return Ok(status);
    }
    child.kill()?;
    child.wait()?;
    Err(Error::new(format!("no answer in {} seconds", TIMEOUT.as_secs())))
}

/// So that `--adapter` and `daybook adapters` can name a plugin. Once it has run, its events are read.
impl Agent for Plugin {
    fn about(&self) -> About<'_> {
        let Description { id, version, description } = &self.description;
        About { id, alias: None, version, format: id, description }
    }
}

impl Adapter for Plugin {
    fn as_plugin(&self) -> Option<&Plugin> {
        Some(self)
    }

    fn detect(&self, _head: &Head) -> bool {
        false
    }

    fn identify(&self, files: &Files, head: &Head) -> Identity {
        super::events::Events.identify(files, head)
    }

    fn read(&self, files: &Files, part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        super::events::Events.read(files, part, out)
    }
}
