//! What conversations that people save have in common: free-form roles, and no id.

use base::error::Result;
use base::id;
use base::lines::Lines;
use records::event::Origin;
use sha2::{Digest, Sha256};

use crate::Identity;
use crate::source::SourceFile;

/// The role and the origin that a speaker's name stands for.
pub(crate) fn speaker(name: &str) -> Option<(&'static str, Origin)> {
    // An East Asian keyboard may type the letters in their full-width forms.
    let narrow = |c: char| match c {
        '！'..='～' => char::from_u32(u32::from(c) - 0xfee0).unwrap_or(c),
        _ => c,
    };
    let name = name.chars().map(narrow).collect::<String>().to_lowercase();
    Some(match name.trim_matches(|c: char| !c.is_alphanumeric()) {
        "user" | "human" => ("user", Origin::Human),
        "assistant" | "ai" | "model" | "agent" | "bot" => ("assistant", Origin::Agent),
        "system" => ("system", Origin::Injected),
        "developer" => ("developer", Origin::Injected),
        "tool" | "function" => ("tool", Origin::Injected),
        _ => return None,
    })
}

/// The digest of the text as UTF-8 with LF endings, so that saving it another way keeps its id.
pub(crate) fn identity(file: &SourceFile) -> Identity {
    let digest = || -> Result<Option<String>> {
        let (mut lines, mut hasher) = (Lines::new(file.open_text()?), Sha256::new());
        while let Some(line) = lines.next_line()? {
            if line.is_too_long {
                return Ok(None);
            }
            hasher.update(line.bytes.strip_suffix(b"\r").unwrap_or(line.bytes));
            hasher.update(if line.is_finished { "\n" } else { "" });
        }
        Ok(Some(id::hex(&hasher.finalize())))
    };
    // Without an id the bytes themselves are digested, and a failure to read them is reported.
    Identity { id: digest().ok().flatten(), ..Identity::default() }
}
