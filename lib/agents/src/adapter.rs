//! The trait that finds and reads an agent's transcripts, and the types that it returns.

use std::io::Write;
use std::path::{Path, PathBuf};

use base::error::{Error, ErrorExt, Result};

use crate::extract::Source;
use crate::formats::ADAPTERS;
use crate::source::{Files, SourceFile};
use crate::{Agent, Emitter, Head, plugin};

/// Finds and reads one agent's transcripts.
pub trait Adapter: Agent {
    fn as_plugin(&self) -> Option<&plugin::Plugin> {
        None
    }

    /// If `folder` is this agent's home, the folders in it that hold sessions. Nothing else there is read.
    fn session_folders(&self, _folder: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// As `session_folders`, for a folder that is known to be its home, whatever its name.
    fn own_folders(&self, home: &Path) -> Vec<PathBuf> {
        self.session_folders(home)
    }

    /// More homes on this machine, and databases that are outside its home.
    fn other_homes(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Takes the paths that it knows by name out of a sorted list, and groups them by transcript.
    /// It opens no transcript: this runs before every search.
    fn group(&self, _paths: &mut Vec<PathBuf>) -> Vec<Group> {
        Vec::new()
    }

    /// The files and folders to give `group`, so that it finds what belongs with this transcript.
    fn surroundings(&self, _transcript: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether the start of a file is in this format.
    fn detect(&self, head: &Head) -> bool;

    /// As `detect`, for a file that nobody named and that may be a README or a settings file.
    fn detect_strictly(&self, head: &Head) -> bool {
        head.starts_as_json() && self.detect(head)
    }

    /// Whether the name alone marks a file as one of the agent's exports.
    fn is_export_name(&self, _path: &Path) -> bool {
        false
    }

    /// Whether its format is another agent's, so that only a file's place says that it is this one's.
    fn shares_format(&self) -> bool {
        false
    }

    /// Whether it reads any JSON or any Markdown. A plugin that knows such a file is preferred.
    fn is_generic(&self) -> bool {
        false
    }

    /// If `group` is the agent's prompt history, a stand-in for each session whose transcript is gone.
    /// A stand-in holds only prompts. An import asks for them last, and only if the history changed.
    fn stand_ins(&self, _group: &Group) -> Option<Result<Vec<Group>>> {
        None
    }

    /// The transcripts in a file that holds several, such as an archive. `None` for any other file.
    fn unpack(&self, _file: &SourceFile, _head: &Head) -> Result<Option<Vec<Group>>> {
        Ok(None)
    }

    /// Identifies the session. It is also asked about files that `detect` would refuse.
    fn identify(&self, files: &Files, head: &Head) -> Identity;

    /// The parent's id itself, for a source that gives it in daybook's form.
    fn parent_id(&self, _files: &Files) -> Option<String> {
        None
    }

    /// Emits one session's events, in one pass. `part` names a subagent from an earlier `Outline`.
    fn read(&self, files: &Files, part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline>;

    /// Whether the rows that were `added` to a log give the same events after its first rows and
    /// the `recent` ones as after all of it. A large log is then not read again at every turn.
    fn can_read_on(&self, _files: &Files, _recent: &[u8], _added: &[u8]) -> bool {
        false
    }

    /// Whether a transcript has the id of the session in `main`, but is only a part of it.
    /// Version 0.1.0 stored such a file as another version of the session.
    fn is_part_of(&self, _transcript: &SourceFile, _main: &Files) -> bool {
        false
    }

    /// The titles that the start of a file gives to other sessions. See `Outline::lent_titles`.
    fn lent_titles(&self, _head: &Head) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Where under the agent's chosen folder, or else its home, a stored file belongs. `None` if it is not put back.
    fn restored_path(&self, _source: &Source, _file: &SourceFile) -> Option<PathBuf> {
        None
    }

    /// Whether the agent takes a session back through a command, and not as files.
    fn has_import_command(&self) -> bool {
        false
    }

    /// Writes the file that that command takes, and returns the words that go before its path.
    fn write_for_import(&self, _files: &Files, _out: &mut dyn Write) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

/// Files that belong together, judged by their names.
#[derive(Debug, Clone)]
pub struct Group {
    pub files: Files,
    /// Whether the name alone marks it as a transcript, so that it is kept even if no row can be read.
    pub is_certain: bool,
    /// Whether it might be a subagent of another group.
    pub may_have_parent: bool,
}

/// Which session a transcript is. Keys become ids through `id::session_id`.
#[derive(Debug, Clone, Default)]
pub struct Identity {
    /// The id itself, for a source that brings one in daybook's form. It must be a digest.
    pub id: Option<String>,
    /// Unique among the agent's sessions. Without one, the content's digest is the id.
    pub key: Option<String>,
    pub external_id: Option<String>,
    /// The key of the session that started this subagent.
    pub parent: Option<String>,
    /// The key of the session whose bytes this one needs in order to resume.
    pub base: Option<String>,
    /// The project, for `skip_projects`.
    pub cwd: Option<String>,
}

/// What an adapter knows once it has read a session to its end.
#[derive(Debug, Clone, Default)]
pub struct Outline {
    /// The header itself, from a source that is an event stream.
    pub header: Option<records::event::Header>,
    /// The agent's own title, whole and unredacted.
    pub title: Option<String>,
    /// The folders that the session was started or resumed in, the latest last.
    pub folders: Vec<String>,
    /// The folder that it began in.
    pub cwd: Option<String>,
    /// The first branch that it was on.
    pub branch: Option<String>,
    /// The branches that it was on later.
    pub later_branches: Vec<String>,
    /// The URL of its repository's remote. It may hold a credential.
    pub remote: Option<String>,
    /// As in `Header::local_start`.
    pub local_start: Option<String>,
    /// Whether the agent could not resume from these bytes, although it has a command for that.
    pub is_not_resumable: bool,
    /// As in `Identity::parent`. It corrects a session that was stored without one.
    pub parent: Option<String>,
    /// As in `Header::internal`.
    pub is_internal: bool,
    /// The key of the session that it was forked from.
    pub forked_from: Option<String>,
    /// Subagents whose rows are among these same files.
    pub parts: Vec<Part>,
    /// Titles found here for other sessions, each with the id of the row that it ends on.
    pub lent_titles: Vec<(String, String)>,
    /// The ids of the last rows, by which another transcript may title this one.
    pub last_rows: Vec<String>,
}

/// A subagent that is kept with its parent's files.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct Part {
    /// What `Adapter::read` takes: the name of the subagent's own file, if it has one.
    pub name: String,
    pub external_id: String,
}

/// The built-in adapters, in the order in which they are asked about a file.
pub fn all() -> &'static [&'static dyn Adapter] {
    ADAPTERS
}

/// The built-in adapters, then the plugins. Each plugin is run, to ask for its id.
pub fn with_plugins() -> impl Iterator<Item = &'static dyn Adapter> {
    all().iter().copied().chain(plugin::all().iter().map(|plugin| plugin as &dyn Adapter))
}

/// The built-in adapter with this id or alias. `find_agent` links less, if no transcript is read.
pub fn built_in(name: &str) -> Option<&'static dyn Adapter> {
    all().iter().copied().find(|adapter| adapter.about().is_named(name))
}

/// The built-in adapter or the plugin that `--adapter` names.
pub fn named(name: &str) -> Result<&'static dyn Adapter> {
    let adapter =
        built_in(name).or_else(|| with_plugins().find(|adapter| adapter.about().id == name));
    adapter.ok_or_else(|| {
        Error::usage(format!("no adapter is called '{name}'; there are {}", names()))
    })
}

pub(crate) fn names() -> String {
    with_plugins().map(|adapter| adapter.about().id).collect::<Vec<_>>().join(", ")
}
