//! Whether an agent that wants its hooks approved will run daybook's.

use std::path::Path;

use agents::wiring::{HookTrust, HookWiring};
use base::error::{Error, Result};
use base::id;
use toml_edit::{DocumentMut, Item};

use crate::hooks::settings::WiredHook;
use crate::{place, report};

/// The events whose hooks in `file` the agent skips, since they are not approved or are switched off.
pub fn skipped_events<'a>(
    agent: &HookWiring,
    file: &Path,
    hooks: &'a [WiredHook],
) -> Result<Vec<&'a str>> {
    let Some(trust) = &agent.trust else { return Ok(Vec::new()) };
    let path = place::agent_file(agent.agent, trust.file)?;
    let config: DocumentMut = report::read(&path)?
        .unwrap_or_default()
        .parse()
        .map_err(|_| Error::new(format!("{} is not valid TOML", path.display())))?;
    let table = trust.table.iter().try_fold(config.as_item(), |table, key| table.get(key));
    // The agent may have resolved the links in its home's path.
    let real_home = place::agent_file(agent.agent, "")?.canonicalize().ok();
    let spellings = [Some(file.to_owned()), real_home.map(|home| home.join(agent.hooks_file))];
    let is_skipped = |hook: &&WiredHook| {
        let key = |file| (trust.key)(file, &hook.event, hook.group, hook.index);
        let mut states = spellings.iter().flatten().filter_map(|file| table?.get(key(file)));
        !states.any(|state| approves(trust, state, hook))
    };
    Ok(hooks.iter().filter(is_skipped).map(|hook| hook.event.as_str()).collect())
}

fn approves(trust: &HookTrust, state: &Item, hook: &WiredHook) -> bool {
    let Some(stored) = state.get(trust.hash_key).and_then(Item::as_str) else { return false };
    let is_known_form = stored.strip_prefix("sha256:").is_some_and(id::is_digest);
    // Only the hash of a hook as daybook writes it is known. For another, any hash counts.
    let has_changed = is_known_form
        && hook.plain.as_ref().is_some_and(|plain| {
            stored != (trust.hash)(&hook.event, &plain.command, plain.timeout)
        });
    !has_changed && state.get(trust.enabled_key).and_then(Item::as_bool) != Some(false)
}
