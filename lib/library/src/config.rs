//! config.json. A missing file or key has its default, and an unknown key is ignored.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base::error::{Error, Result};
use base::files::if_exists;
use base::text;
use records::handoff;
use records::setup::ProcessingMode;
use redact::Redactor;
use serde::{Deserialize, Serialize};

use crate::home::Home;
use crate::prices::Prices;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Config {
    /// Parts of project folders' names. Their sessions are not kept.
    pub skip_projects: Vec<String>,
    /// For a folder or a project, the project that its sessions belong to.
    pub project_aliases: BTreeMap<String, String>,
    /// Regular expressions for the owner's own secrets.
    pub redact_patterns: Vec<String>,
    /// Regular expressions for what looks like a secret and is not.
    pub redact_exceptions: Vec<String>,
    /// Whether a new session is told the titles of its project's recent ones.
    pub session_context: bool,
    /// The size of the briefing that a session gets after a compaction.
    pub compaction_briefing_bytes: Option<usize>,

    pub model: Option<String>,
    pub effort: Option<String>,
    pub fallback_model: Option<String>,
    /// A program to ask instead of `claude`.
    pub model_command: Option<CommandLine>,
    /// Whether `claude` inherits the API key and base URL from the environment.
    pub keep_api_env: bool,
    /// How many counted failures make a session terminal. `None` never gives up.
    pub max_retries: Option<u32>,

    pub processing_mode: ProcessingMode,
    pub concurrency: usize,
    pub poll_interval_seconds: f64,
    pub quiet_minutes: f64,
    pub scan_interval_minutes: f64,
    pub max_calls_per_day: Option<u64>,
    /// In US dollars.
    pub max_cost_per_day: Option<f64>,
    /// Models' prices, which replace or add to the built-in ones.
    pub prices: Prices,

    /// The folder of Books, if it is not `books/`.
    pub books: Option<PathBuf>,
    /// A file that replaces the scribe's criterion.
    pub scribe_criterion: Option<PathBuf>,
}

/// A program and its arguments: a list, or one string that is split as a shell would split it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "model_command must be a string or a list of strings")]
pub enum CommandLine {
    Line(String),
    Words(Vec<String>),
}

impl Default for Config {
    fn default() -> Self {
        Self {
            skip_projects: Vec::new(),
            project_aliases: BTreeMap::new(),
            redact_patterns: Vec::new(),
            redact_exceptions: Vec::new(),
            session_context: true,
            compaction_briefing_bytes: None,
            model: None,
            effort: None,
            fallback_model: None,
            model_command: None,
            keep_api_env: false,
            max_retries: None,
            processing_mode: ProcessingMode::Foreground,
            concurrency: 5,
            poll_interval_seconds: 5.0,
            quiet_minutes: 5.0,
            scan_interval_minutes: 30.0,
            max_calls_per_day: Some(50),
            max_cost_per_day: None,
            prices: Prices::default(),
            books: None,
            scribe_criterion: None,
        }
    }
}

impl Config {
    /// `quiet_minutes` in seconds. A negative value is replaced by the default.
    pub fn quiet_seconds(&self) -> f64 {
        let minutes = if self.quiet_minutes >= 0.0 {
            self.quiet_minutes
        } else {
            Self::default().quiet_minutes
        };
        minutes * 60.0
    }

    /// The most bytes that a briefing after a compaction may have. `None` if there is to be none.
    pub fn compaction_budget(&self) -> Option<usize> {
        const DEFAULT_BYTES: usize = 4000;
        // The agents cut a hook's context that has more than 10,000.
        const MAX_BYTES: usize = 9500;
        let bytes =
            self.compaction_briefing_bytes.or(self.session_context.then_some(DEFAULT_BYTES));
        bytes.filter(|&bytes| bytes >= handoff::MIN_BYTES).map(|bytes| bytes.min(MAX_BYTES))
    }

    pub fn load(home: &Home) -> Result<Self> {
        let path: PathBuf = home.config();
        let Some(bytes) = if_exists(fs_err::read(&path))? else { return Ok(Self::default()) };
        Self::parse(&text::decode(&bytes)).map_err(|why| {
            Error::new(format!("{}: {why}; correct the file or remove it", path.display()))
        })
    }

    pub(crate) fn parse(json: &str) -> serde_json::Result<Self> {
        if json.trim().is_empty() {
            return Ok(Self::default());
        }
        // Serde would also accept an array for a struct, so this first checks for an object.
        serde_json::from_str::<serde_json::Map<_, _>>(json)?;
        serde_json::from_str(json)
    }

    /// The built-in rules, with the owner's patterns and exceptions.
    pub fn redactor(&self) -> Result<Redactor> {
        Redactor::new(&self.redact_patterns, &self.redact_exceptions)
    }

    /// Whether `skip_projects` excludes this folder.
    pub fn skips(&self, folder: &str) -> bool {
        let named = |name: &String| !name.trim().is_empty() && text::project_matches(folder, name);
        self.skip_projects.iter().any(named)
    }
}
