//! Chooses the sessions that `--session` names.

use std::collections::HashSet;

use base::error::{Error, Result};
use base::id;

use super::Session;

/// Whether each session is among those named, or a subagent of one. With no names, all are.
pub fn select_sessions(sessions: &[Session], names: &[String]) -> Result<Vec<bool>> {
    let mut ids: HashSet<&str> = HashSet::new();
    for name in names {
        let is_named = |session: &&Session| {
            let ids = [Some(&session.id), session.header.source.external_id.as_ref()];
            ids.into_iter()
                .flatten()
                .any(|id| id == name || (name.len() >= 8 && id.starts_with(name)))
        };
        let mut found: Vec<&str> =
            sessions.iter().filter(is_named).map(|session| &*session.id).collect();
        found.sort_unstable();
        found.dedup();
        match found[..] {
            [id] => ids.insert(id),
            [] => {
                return Err(Error::new(format!(
                    "no session '{name}' touched the project; give 8 or more characters of an id from 'daybook list'"
                )));
            }
            _ => {
                let candidates: Vec<_> = found.into_iter().map(id::short).collect();
                return Err(Error::new(format!(
                    "'{name}' may be any of {}",
                    candidates.join(", ")
                )));
            }
        };
    }
    let is_child = |session: &&Session, ids: &HashSet<&str>| {
        !ids.contains(&*session.id)
            && session.header.parent.as_deref().is_some_and(|parent| ids.contains(parent))
    };
    while let Some(child) = sessions.iter().find(|session| is_child(session, &ids)) {
        ids.insert(&child.id);
    }
    Ok(sessions.iter().map(|session| names.is_empty() || ids.contains(&*session.id)).collect())
}
