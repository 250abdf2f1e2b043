//! What every layer needs, and what knows nothing of agents or sessions.

pub mod content;
pub mod error;
pub mod files;
pub mod folding;
pub mod id;
pub mod json;
pub mod lines;
pub mod parallel;
pub mod paths;
pub mod recent;
pub mod shell;
pub mod text;
pub mod time;
pub mod wait;
