//! Adapters: the only code that knows an agent's format.

pub mod discover;
pub mod extract;
mod formats;
pub mod payload;
pub mod plugin;
mod reading;
pub mod source;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use base::error::{Error, ErrorExt, Result};

use crate::reading::patch;
use crate::source::{Files, SourceFile};

pub use formats::claude::history::is_stand_in_session;
pub use formats::events;
pub(crate) use formats::is_plainly_a_session;
pub use reading::emit::{Damage, Detail, Emitter, Mark};
pub use reading::head::Head;
pub use reading::rows::{Row, RowError, each_row};

/// One agent's format and folders.
pub trait Adapter: Sync {
    fn about(&self) -> About<'_>;

    fn as_plugin(&self) -> Option<&plugin::Plugin> {
        None
    }

    /// The agent's folder on this machine.
    fn home(&self) -> Option<PathBuf> {
        None
    }

    /// If `folder` is this agent's home, the folders in it that hold sessions. Nothing else there is read.
    fn session_folders(&self, _folder: &Path) -> Vec<PathBuf> {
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

    /// The transcripts in a file that holds several, such as an archive. `None` for any other file.
    fn unpack(&self, _file: &SourceFile, _head: &Head) -> Result<Option<Vec<Group>>> {
        Ok(None)
    }

    /// Says which session this is. It is also asked about files that `detect` would refuse.
    fn identify(&self, files: &Files, head: &Head) -> Identity;

    /// The parent's id itself, for a source that gives it in daybook's form.
    fn parent_id(&self, _files: &Files) -> Option<String> {
        None
    }

    /// Emits one session's events, in one pass. `part` names a subagent from an earlier `Outline`.
    fn read(&self, files: &Files, part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline>;

    /// The titles that the start of a file gives to other sessions, as in `Outline::lent_titles`.
    fn lent_titles(&self, _head: &Head) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Where under the agent's home a stored file belongs. `None` if it is not put back.
    fn restored_path(
        &self,
        _source: &crate::extract::Source,
        _file: &SourceFile,
    ) -> Option<PathBuf> {
        None
    }

    /// Whether a `cd` in one of the main agent's shell calls still holds in the next.
    fn keeps_shell_folder(&self) -> bool {
        false
    }

    /// The command line that resumes a session.
    fn resume(&self, _external_id: &str) -> Option<Vec<String>> {
        None
    }
}

/// How an adapter describes itself.
#[derive(Debug, Clone, Copy)]
pub struct About<'a> {
    /// Also the agent's name, and so part of every session id: it never changes.
    pub id: &'a str,
    /// Another name that `--adapter` takes.
    pub alias: Option<&'a str>,
    /// Raising it rebuilds the cache, so that old sessions gain from a better adapter.
    pub version: &'a str,
    pub format: &'a str,
    pub description: &'a str,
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
    pub branch: Option<String>,
    /// As in `Header::local_start`.
    pub local_start: Option<String>,
    /// Whether the agent could not resume from these bytes, although it has a command for that.
    pub is_not_resumable: bool,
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
    static ALL: LazyLock<Vec<&dyn Adapter>> =
        LazyLock::new(|| [&[&events::Events as &dyn Adapter], formats::BUILT_IN].concat());
    &ALL
}

/// The built-in adapters, then the plugins. Finding those means running them.
pub fn with_plugins() -> impl Iterator<Item = &'static dyn Adapter> {
    all().iter().copied().chain(plugin::all().iter().map(|plugin| plugin as &dyn Adapter))
}

pub fn built_in(name: &str) -> Option<&'static dyn Adapter> {
    let is_named = |about: About<'_>| about.id == name || about.alias == Some(name);
    all().iter().copied().find(|adapter| is_named(adapter.about()))
}

pub fn named(name: &str) -> Result<&'static dyn Adapter> {
    let adapter =
        built_in(name).or_else(|| with_plugins().find(|adapter| adapter.about().id == name));
    adapter.ok_or_else(|| {
        Error::usage(format!("no adapter is called '{name}'; there are {}", names()))
    })
}

pub fn names() -> String {
    with_plugins().map(|adapter| adapter.about().id).collect::<Vec<_>>().join(", ")
}
