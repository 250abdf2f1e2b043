//! The library seen as projects, each a numbered run of sessions.

mod figures;
mod key;
mod project;
mod records;
mod zone;

pub use figures::*;
pub use key::{key, names_folder};
pub use project::Project;
pub use records::*;
pub use zone::Zone;

/// A path as seen from a project's folder, if it is inside.
pub fn relative<'a>(path: &'a str, folder: Option<&str>) -> &'a str {
    let inside = |folder: &str| path.strip_prefix(folder.trim_end_matches('/'))?.strip_prefix('/');
    folder.and_then(inside).unwrap_or(path)
}
