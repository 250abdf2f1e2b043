//! Removing the encryption keys that Cursor stores among a chat's fields.

use std::borrow::Cow;

use base::json;

const SUFFIX: &str = "EncryptionKey";
/// In JSON inside a string, only these are Cursor's. Another name there is in the person's own text.
const KNOWN_NAMES: [&str; 3] = ["speculativeSummarization", "blob", "path"];

/// Replaces the value of each such field with null. It works on the text, so also on a damaged row.
pub(super) fn without_keys(text: &str) -> Cow<'_, str> {
    let (mut kept, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(SUFFIX) {
        let after = &text[start + SUFFIX.len()..];
        let escapes = after.len() - after.trim_start_matches('\\').len();
        let value =
            after[escapes..].strip_prefix('"').and_then(|rest| rest.trim_start().strip_prefix(':'));
        let Some(value) = value.map(str::trim_start).filter(|_| start >= copied) else { continue };
        let length = if escapes == 0 {
            // Where the value cannot be told from what follows it, that goes too.
            json::value_length(value).unwrap_or(value.len())
        } else {
            let quote = &after[..=escapes];
            let is_known =
                KNOWN_NAMES.iter().any(|name| text[..start].ends_with(&format!("\"{name}")));
            let Some(inner) = value.strip_prefix(quote).filter(|_| is_known) else { continue };
            inner.find(quote).map_or(value.len(), |end| end + 2 * quote.len())
        };
        let value_start = text.len() - value.len();
        kept.extend([&text[copied..value_start], "null"]);
        copied = value_start + length;
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(kept + &text[copied..]) }
}

#[cfg(test)]
mod tests {
    use super::without_keys;

    #[test]
    fn only_cursors_own_keys_go() {
        for (row, expected) in [
            (r#"{"newEncryptionKey": {"0":7},"a":1}"#, r#"{"newEncryptionKey": null,"a":1}"#),
            (r#"{"p":"{\"pathEncryptionKey\":\"k\"}"}"#, r#"{"p":"{\"pathEncryptionKey\":null}"}"#),
            (r#"{"blobEncryptionKey":"cut of"#, r#"{"blobEncryptionKey":null"#),
            (r#"{"t":"{\"dbEncryptionKey\":\"k\"}"}"#, r#"{"t":"{\"dbEncryptionKey\":\"k\"}"}"#),
            (r#"{"t":"Rename blobEncryptionKey"}"#, r#"{"t":"Rename blobEncryptionKey"}"#),
        ] {
            assert_eq!(without_keys(row), expected);
        }
    }
}
