//! How Codex records that a hook was approved. Checked against 0.177.3.

use std::path::Path;

use base::id;
use serde_json::json;

use crate::wiring::HookTrust;

pub(super) const TRUST: HookTrust = HookTrust {
    file: "config.toml",
    table: &["hooks", "state"],
    hash_key: "trusted_hash",
    enabled_key: "enabled",
    key,
    hash,
};

fn key(file: &Path, event: &str, group: usize, index: usize) -> String {
    format!("{}:{}:{group}:{index}", file.display(), snake_case(event))
}

/// Codex hashes compact JSON with sorted keys.
fn hash(event: &str, command: &str, timeout: u64) -> String {
    let hook = json!({"async": false, "command": command, "timeout": timeout, "type": "command"});
    let identity = json!({"event_name": snake_case(event), "hooks": [hook]});
    format!("sha256:{}", id::digest(identity.to_string().as_bytes()))
}

fn snake_case(event: &str) -> String {
    let mut snake = String::new();
    for letter in event.chars() {
        if letter.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_and_the_hash_are_those_that_codex_lists() {
        assert_eq!(
            key(Path::new("/h.json"), "UserPromptSubmit", 1, 0),
            "/h.json:user_prompt_submit:1:0"
        );
        assert_eq!(
            hash("SessionEnd", "/opt/daybook/hook-log codex", 3),
            "sha256:2ea0153c6a70552f639c6c72c73e666a82357d4fed4747c0a77446216c0b5aa9"
        );
    }
}
