//! What the tests share: a temporary HOME to run pipelines in, and transcripts to feed them.

mod data;
mod homes;
mod random;
mod transcript;
mod world;

pub use data::{recording, recordings, shared, skip};
pub use homes::{CONFIG, files_under, homes};
pub use random::Random;
pub use transcript::Transcript;
pub use world::{Outcome, World, checkout, programs};
