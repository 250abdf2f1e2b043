//! All that daybook knows of each agent.
//!
//! - `formats/` has one folder for each agent. Its `mod.rs` lists them.
//! - `agent`, `adapter`, `payload` and `wiring` declare what such a folder provides.
//! - `reading/` holds the helpers that adapters share.
//! - `discover`, `source` and `extract` find transcripts, open them and turn them into events.
//! - `database/` gives each session in a SQLite store as such a transcript.

mod adapter;
mod agent;
mod database;
pub mod discover;
pub mod extract;
mod formats;
pub mod payload;
pub mod plan;
pub mod plugin;
mod reading;
pub mod source;
mod time_range;
mod title;
mod unread;
pub mod wiring;

pub use adapter::{Adapter, Group, Identity, Outline, Part, all, built_in, named, with_plugins};
pub use agent::{About, Agent, Retention, Support, find_agent, is_stand_in_session, known_agents};
pub use formats::claude::program as model_cli;
pub use formats::events;
pub use reading::emit::{Detail, Emitter};
pub use reading::head::Head;
pub use reading::marks::Marks;
pub use unread::{UnreadStore, unread_stores};

use reading::emit::RowPosition;
use reading::patch;
use reading::rows::{Row, RowError, each_row};
