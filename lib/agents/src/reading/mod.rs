//! What the adapters share in order to read a transcript. Nothing here knows an agent.

pub(crate) mod branches;
pub(crate) mod emit;
pub(crate) mod exports;
pub(crate) mod fields;
pub(crate) mod folders;
pub(crate) mod head;
pub(crate) mod items;
pub(crate) mod marks;
pub(crate) mod patch;
pub(crate) mod rows;
pub(crate) mod said;
mod salvage;
pub(crate) mod saved;
pub(crate) mod scan;
pub(crate) mod text;
pub(crate) mod tools;
mod unread_talk;
pub(crate) mod usage;
pub(crate) mod zip;
