//! Where a stored file belongs in Claude Code's folder.

use std::path::{Path, PathBuf};

use base::id::is_plain_id;

use super::layout::{self, BACKUPS, PROJECTS};
use super::{Adapter, Agent, Claude, Head};
use crate::extract::Source;
use crate::source::{SourceFile, TRANSCRIPT};

const MAX_SLUG_LENGTH: usize = 200;

pub(crate) fn path(source: &Source, file: &SourceFile) -> Option<PathBuf> {
    let id = source.external_id.as_deref().filter(|id| is_plain_id(id))?;
    let was_at = &source.files.transcript.path;
    let projects = Claude.home().and_then(|home| home.canonicalize().ok());
    let projects = projects.map(|home| home.join(PROJECTS));
    let is_project = |folder: &&Path| {
        layout::is_project(folder)
            || projects.as_deref().is_some_and(|projects| folder.parent() == Some(projects))
    };
    let old_project = was_at.ancestors().skip(1).take(5).find(is_project);
    let project = Path::new(PROJECTS).join(match old_project {
        Some(folder) => folder.file_name()?.to_str()?.to_owned(),
        // It was imported from a copy.
        None => {
            let head = Head::of(&source.files.transcript).ok()?;
            slug(&Claude.identify(&source.files, &head).cwd?)
        }
    });
    Some(match file.name.split_once('/') {
        Some((BACKUPS, name)) => Path::new(BACKUPS).join(id).join(name),
        _ if file.name != TRANSCRIPT => project.join(id).join(&file.name),
        _ if source.parent.is_none() => project.join(format!("{id}.jsonl")),
        _ => {
            let folder = old_project.and_then(|old| was_at.parent()?.strip_prefix(old).ok());
            project.join(folder.unwrap_or(Path::new(""))).join(format!("agent-{id}.jsonl"))
        }
    })
}

/// Claude Code opens a transcript only to append a row. But each of its processes names its session
/// in `sessions/PID.json`.
pub(crate) fn processes(home: &Path, external_id: &str) -> Vec<i32> {
    let has_session = |path: &Path| {
        let record = std::fs::read(path).unwrap_or_default();
        memchr::memmem::find(&record, external_id.as_bytes()).is_some()
    };
    let process = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.strip_suffix(".json")?.parse().ok()?;
        has_session(&entry.path()).then_some(pid)
    };
    std::fs::read_dir(home.join("sessions"))
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(process)
        .collect()
}

/// Claude Code's name for a project's folder.
fn slug(cwd: &str) -> String {
    let kept = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
    let mut slug: String =
        cwd.encode_utf16().map(|unit| kept(unit).map_or('-', char::from)).collect();
    if slug.len() > MAX_SLUG_LENGTH {
        let mix = |hash: i32, unit: u16| hash.wrapping_mul(31).wrapping_add(unit.into());
        let hash = cwd.encode_utf16().fold(0, mix).unsigned_abs();
        let quotients =
            std::iter::successors(Some(hash), |rest| (*rest >= 36).then_some(rest / 36));
        let digits: Vec<char> =
            quotients.filter_map(|quotient| char::from_digit(quotient % 36, 36)).collect();
        slug.truncate(MAX_SLUG_LENGTH);
        slug.push('-');
        slug.extend(digits.iter().rev());
    }
    slug
}

#[cfg(test)]
mod tests {
    use super::slug;

    #[test]
    fn slugs_are_claude_codes() {
        assert_eq!(slug("/home/dev/café 😀"), "-home-dev-caf----");
        assert!(slug(&format!("/home/dev/{}", "a".repeat(191))).ends_with("a-barnga"));
    }
}
