//! What is left of a record that holds the text of a secret file.

use std::ops::Range;

use super::MARK;
use super::bytes::is_one_of;
use super::files::{is_secret_file, without_secret_sections};
use super::shell::safe_command;

/// What says where and how, and is no part of the file.
const KEPT: &str = "path file_path filePath filename notebook_path cwd workdir glob pattern \
    description output_mode name model version gitBranch userType stop_reason";
const COMMANDS: &str = "command cmd";
/// Where agents put a file's text.
const TEXTS: &str = "content contents text file_text old_string new_string oldString newString \
    old_str new_str originalFile lines snippet diff unified_diff patch input arguments stdout \
    stderr output aggregated_output formatted_output toolUseResult";

/// The parts of a line that hold a secret file.
#[derive(Debug, Default)]
pub struct Concealment {
    /// Every string in these goes, unless its key is known to be safe.
    pub parts: Vec<Range<usize>>,
    /// In a record of an unknown shape, only the keys that are known to hold text lose it.
    pub is_unknown_record: bool,
}

impl Concealment {
    pub fn covers(&self, string: &Range<usize>) -> bool {
        self.is_unknown_record || self.parts.iter().any(|part| part.contains(&string.start))
    }

    /// What takes the place of a string that this covers; `None` if it stays.
    pub fn replacement(&self, key: &str, text: &str) -> Option<String> {
        let is = |keys| is_one_of(key.as_bytes(), keys);
        let is_path = || is_secret_file(text) && !text.contains(['\n', '=', ' ']);
        if is(COMMANDS) {
            Some(safe_command(text))
        } else if text.is_empty() || is(KEPT) || is_path() || (self.is_unknown_record && !is(TEXTS))
        {
            None
        } else {
            let patch = text.starts_with("*** Begin Patch").then(|| without_secret_sections(text));
            Some(patch.flatten().unwrap_or_else(|| MARK.to_owned()))
        }
    }
}
