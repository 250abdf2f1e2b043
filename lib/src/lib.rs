//! Keep, find and read the sessions of coding agents.
//!
//! The public API is what this page lists, and later versions keep it working.
//!
//! # Import, list and read
//!
//! ```
//! use daybook::{Data, Library, Origin};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let folder = scratch.path();
//! # let claude_home = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/demo/claude");
//! let library = Library::open(folder)?;
//! assert_eq!(library.import(claude_home)?.sessions.len(), 2);
//!
//! let newest = &library.list()?[0];
//! assert_eq!(newest.title.as_deref(), Some("Totals are a cent off"));
//!
//! let mut prompts = Vec::new();
//! library.read(&newest.id, |event| {
//!     if let Data::Message(message) = event.data
//!         && message.origin == Origin::Human
//!     {
//!         prompts.push(message.content.text().into_owned());
//!     }
//!     Ok(())
//! })?;
//! assert_eq!(prompts[1], "Good. Why not Decimal?");
//! # Ok::<(), daybook::Error>(())
//! ```
//!
//! # Export and play back
//!
//! ```
//! use std::{fs::File, time::Duration};
//! use daybook::{ExportFormat, Library};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let folder = scratch.path();
//! # let library = Library::open(folder.join("mine"))?;
//! # library.import(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/demo/claude"))?;
//! # let id = library.list()?.remove(0).id;
//! let file = folder.join("session.json");
//! library.export(&id, ExportFormat::Json, File::create(&file)?)?;
//!
//! let theirs = Library::open(folder.join("theirs"))?;
//! assert_eq!(theirs.import(&file)?.sessions[0].id, id);
//!
//! let mut labels = Vec::new();
//! theirs.play(&id, 4.0, Duration::from_millis(1), |step| {
//!     labels.push(step.label);
//!     Ok(())
//! })?;
//! assert_eq!(labels[..3], ["User", "Shell", "Test failed"]);
//! # Ok::<(), daybook::Error>(())
//! ```

mod sdk;

pub use base::content::Content;
pub use base::error::{Error, Result};
pub use library::export::ExportFormat;
pub use records::event::{
    AdapterName, At, Data, Edit, End, Event, FileChange, FileOp, Header, Message, Origin,
    PullRequest, SourceEvent, SourceName, Tokens, ToolCall, ToolKind, ToolResult, Usage, Via,
};
pub use records::session::Session;
pub use sdk::{Imported, Library, Step};
