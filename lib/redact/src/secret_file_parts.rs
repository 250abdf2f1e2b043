//! Removes the text of a secret file from a record.

use std::borrow::Cow;
use std::ops::Range;

use super::MARK;
use super::bytes::is_one_of;
use super::secret_files::{is_secret_file, string_members, without_secret_sections};
use super::shell::safe_command;

/// Keys whose values describe the call, and hold none of the file's text.
const SAFE_KEYS: &str = "path file_path filePath filename notebook_path cwd workdir glob pattern \
    description output_mode name model version gitBranch userType stop_reason";
const COMMAND_KEYS: &str = "command cmd";
/// Keys under which agents put a file's text.
const TEXT_KEYS: &str = "content contents text file_text old_string new_string oldString newString \
    old_str new_str originalFile lines snippet diff unified_diff patch input arguments stdout \
    stderr output aggregated_output formatted_output toolUseResult";

/// The parts of a line that hold a secret file.
#[derive(Debug, Default)]
pub(crate) struct SecretFileParts {
    /// Every string in these ranges is removed, unless its key is in `SAFE_KEYS`.
    pub parts: Vec<Range<usize>>,
    /// In a record of an unknown shape, only the values of `TEXT_KEYS` and `COMMAND_KEYS` are
    /// removed.
    pub is_unknown_record: bool,
}

impl SecretFileParts {
    pub(crate) fn covers(&self, string: &Range<usize>) -> bool {
        self.is_unknown_record || self.parts.iter().any(|part| part.contains(&string.start))
    }

    /// The strings of a line that hold the file's text, or a command that may write it.
    pub(crate) fn texts<'a>(&self, line: &'a str) -> impl Iterator<Item = Cow<'a, str>> {
        let whole = if self.is_unknown_record { Some(0..line.len()) } else { None };
        let parts = self.parts.iter().cloned().chain(whole);
        let is_text = |key: &[u8]| {
            key.is_empty() || is_one_of(key, TEXT_KEYS) || is_one_of(key, COMMAND_KEYS)
        };
        parts
            .flat_map(|part| string_members(&line[part]))
            .filter(move |(key, _)| is_text(key.as_bytes()))
            .filter_map(|(_, encoded)| base::json::string(encoded))
    }

    /// The replacement for a covered string, or `None` to keep it.
    pub(crate) fn replacement(&self, key: &str, text: &str) -> Option<String> {
        let is_key_in = |keys| is_one_of(key.as_bytes(), keys);
        let is_path = || is_secret_file(text) && !text.contains(['\n', '=', ' ']);
        if is_key_in(COMMAND_KEYS) {
            Some(safe_command(text))
        } else if text.is_empty()
            || is_key_in(SAFE_KEYS)
            || is_path()
            || (self.is_unknown_record && !is_key_in(TEXT_KEYS))
        {
            None
        } else {
            let patch = text.starts_with("*** Begin Patch").then(|| without_secret_sections(text));
            Some(patch.flatten().unwrap_or_else(|| MARK.to_owned()))
        }
    }
}
