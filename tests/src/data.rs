//! Recordings of real agents, and what a test does when something that it needs is missing.
//!
//! A recording is a folder. `home` is the agent's own folder after a scripted session, and
//! `tree-before` and `tree-after` are the project's real files. tests/fixtures/recordings holds two
//! small recordings and excerpts of two more. The full set is in the optional folder ../shared.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use crate::checkout;

/// Prefixes of the recordings in ../shared whose format has no adapter.
const UNSUPPORTED: &[&str] = &["continue-", "droid-"];

/// Reports that a check cannot run here. With CI=true it fails, since CI must run every check.
#[track_caller]
pub fn skip(reason: &str) {
    let is_ci = std::env::var_os("CI").is_some_and(|value| value == "true");
    assert!(!is_ci, "CI=true allows no skipped test: {reason}");
    // The test runner would hide the output of `eprintln!`.
    let _ = writeln!(std::io::stderr(), "skipped: {reason}");
}

/// A path in ../shared. If it is missing, this calls [`skip`].
#[track_caller]
pub fn shared(path: &str) -> Option<PathBuf> {
    let found = checkout().join("../shared").join(path).canonicalize().ok();
    if found.is_none() {
        skip(&format!("../shared/{path} is not there"));
    }
    found
}

/// A recording, or a path in one: from the fixtures if they have it, else from ../shared.
#[track_caller]
pub fn recording(path: &str) -> Option<PathBuf> {
    let fixture = fixtures().join(path);
    if fixture.exists() { Some(fixture) } else { shared(&format!("recordings/{path}")) }
}

/// Every recording in a supported format, from both the fixtures and ../shared.
#[track_caller]
pub fn recordings() -> Vec<PathBuf> {
    let mut found = Vec::new();
    for folder in [Some(fixtures()), shared("recordings")].into_iter().flatten() {
        for entry in fs::read_dir(folder).expect("a folder of recordings") {
            let entry = entry.expect("a recording");
            let name = entry.file_name().to_string_lossy().into_owned();
            if entry.path().is_dir() && !UNSUPPORTED.iter().any(|prefix| name.starts_with(prefix)) {
                found.push(entry.path());
            }
        }
    }
    found.sort();
    found
}

fn fixtures() -> PathBuf {
    checkout().join("tests/fixtures/recordings")
}
