//! The other agents, and the formats that people save conversations in.

use super::{Adapter, claude, codex};

/// The particular formats come before the general ones.
pub static BUILT_IN: &[&dyn Adapter] = &[&codex::Codex, &claude::Claude];
