//! What the tests share: a throwaway machine to run pipelines on, and transcripts to feed them.

mod random;
mod transcript;
mod world;

pub use random::Random;
pub use transcript::Transcript;
pub use world::{Outcome, World, checkout, programs, shared};
