//! The command that an agent runs, and how to tell it from other people's.

use std::path::{Path, PathBuf};

use base::error::Result;
use base::files::is_executable;
use base::paths::user_home;
use library::daemon;
use library::home::Home;

use crate::place;

const PROGRAM: &str = "hook-log";

/// The words of this installation's hook.
pub fn words(agent: &str, home: &Home) -> Result<Vec<String>> {
    let program = daemon::sibling(PROGRAM)?;
    let mut words = vec![place::settings_text(&program)?, agent];
    if let Some(library) = place::non_default_library(home) {
        words.extend(["--library", place::settings_text(library)?]);
    }
    Ok(words.into_iter().map(str::to_owned).collect())
}

/// A hook that calls daybook.
#[derive(Debug, Clone)]
pub struct HookCommand {
    /// As the hook names it: `hook-log`, or the driver.
    program: String,
    pub library: Option<PathBuf>,
    /// Whether the owner made it part of a longer command, which daybook then leaves alone.
    pub is_custom: bool,
}

impl HookCommand {
    pub fn of(words: &[String]) -> Option<Self> {
        let own = daemon::sibling(PROGRAM).ok();
        let is_ours = |(at, word): (usize, &String)| {
            let is_driver = Path::new(word).ends_with("daybook");
            let has_verb = is_driver && words.get(at + 1).is_some_and(|verb| verb == PROGRAM);
            let is_program = Path::new(word).ends_with("daybook/hook-log")
                || own.as_deref() == Some(Path::new(word));
            (is_program || has_verb).then(|| (at, at + 1 + usize::from(has_verb)))
        };
        let (start, end) = words.iter().enumerate().find_map(is_ours)?;
        let rest: Vec<&str> = words[end..].iter().map(String::as_str).collect();
        let is_plain = match rest.as_slice() {
            [] => true,
            [agent] | [agent, "--library", _] => {
                agents::wiring::all().iter().any(|wiring| wiring.id() == *agent)
            }
            _ => false,
        };
        Some(Self {
            program: words[start].clone(),
            library: rest
                .windows(2)
                .find(|pair| pair[0] == "--library")
                .map(|pair| expand(pair[1])),
            is_custom: start > 0 || !is_plain,
        })
    }

    /// The program's name, if there is no such program.
    pub fn missing_program(&self) -> Option<&str> {
        let exists = if self.program.contains('/') {
            is_executable(&expand(&self.program))
        } else {
            place::on_path(&self.program).is_some()
        };
        if exists { None } else { Some(&self.program) }
    }
}

/// A path as a shell would read it in a line written by hand.
fn expand(word: &str) -> PathBuf {
    let inside = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|home| word.strip_prefix(home));
    inside.and_then(|rest| Some(user_home()?.join(rest))).unwrap_or_else(|| word.into())
}
