//! The command that an agent runs, and how to tell it from other people's.

use std::path::{Path, PathBuf};

use base::error::Result;
use base::paths::user_home;
use library::daemon;
use library::home::Home;

use crate::place;

const PROGRAM: &str = "hook-log";

/// The words of this installation's hook.
pub fn words(agent: &str, home: &Home) -> Result<Vec<String>> {
    let program = daemon::sibling(PROGRAM)?;
    let mut words = vec![place::text(&program)?, agent];
    if let Some(library) = place::unusual_library(home) {
        words.extend(["--library", place::text(library)?]);
    }
    Ok(words.into_iter().map(str::to_owned).collect())
}

/// A hook that calls daybook.
#[derive(Debug, Clone)]
pub struct Call {
    /// As the hook names it: `hook-log`, or the driver.
    program: String,
    pub library: Option<PathBuf>,
    /// Whether the owner made it part of a longer command, which is theirs to change.
    pub is_custom: bool,
}

impl Call {
    pub fn of(words: &[String]) -> Option<Self> {
        let own = daemon::sibling(PROGRAM).ok();
        let is_ours = |(at, word): (usize, &String)| {
            let is_driver = Path::new(word).ends_with("daybook");
            let verb = if is_driver { words.get(at + 1).filter(|it| *it == PROGRAM) } else { None };
            let is_program = Path::new(word).ends_with("daybook/hook-log")
                || own.as_deref() == Some(Path::new(word));
            (is_program || verb.is_some()).then(|| (at, at + 1 + usize::from(verb.is_some())))
        };
        let (start, end) = words.iter().enumerate().find_map(is_ours)?;
        let rest: Vec<&str> = words[end..].iter().map(String::as_str).collect();
        let is_plain = matches!(
            rest.as_slice(),
            [] | ["claude" | "codex"] | ["claude" | "codex", "--library", _]
        );
        Some(Self {
            program: words[start].clone(),
            library: rest.windows(2).find(|it| it[0] == "--library").map(|it| expand(it[1])),
            is_custom: start > 0 || !is_plain,
        })
    }

    /// The program's name, if there is no such program.
    pub fn missing_program(&self) -> Option<&str> {
        let exists = match self.program.contains('/') {
            true => place::is_executable(&expand(&self.program)),
            false => place::on_path(&self.program).is_some(),
        };
        Some(self.program.as_str()).filter(|_| !exists)
    }
}

/// A path as a shell would read it in a line written by hand.
fn expand(word: &str) -> PathBuf {
    let inside = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|home| word.strip_prefix(home));
    inside.and_then(|rest| Some(user_home()?.join(rest))).unwrap_or_else(|| word.into())
}
