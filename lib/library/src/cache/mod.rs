//! The cache, `cache/`: the catalog, and the text that search scans. All of it is derived from the
//! archive, so it may be deleted at any time.
//!
//! Reading the cache needs no adapter. Only `rebuild` and `index` read transcripts.

mod anchor;
pub(crate) mod bloom;
pub(crate) mod catalog;
mod catalog_file;
pub(crate) mod copies;
mod current;
pub(crate) mod entry;
pub(crate) mod forks;
pub(crate) mod index;
mod last;
pub(crate) mod rebuild;
pub(crate) mod recent;
pub(crate) mod saved;
pub(crate) mod scan;
mod shared_text;
pub(crate) mod sources;
mod tail;
mod tallies;
pub(crate) mod text_file;
pub(crate) mod versions;
pub(crate) mod via_store;
pub(crate) mod work;
