//! Formats text for a model, and checks the quotes that it gives back.

/// A shorter quote matches almost any text, so it counts only if it is the whole text.
const MIN_QUOTE_BYTES: usize = 6;

/// Text after a label. Its later lines are indented, so that none can be mistaken for a label.
pub fn labelled(label: &str, text: &str) -> String {
    format!("{label}: {}\n", text.replace('\n', "\n "))
}

/// Whether `text` holds `quote` word for word. Spacing and the style of quotation marks may differ.
pub fn contains_quote(text: &str, quote: &str) -> bool {
    let (text, quote) = (normalize(text), normalize(quote));
    if quote.len() < MIN_QUOTE_BYTES {
        return !quote.is_empty() && text == quote;
    }
    text.contains(&quote)
}

fn normalize(text: &str) -> String {
    let spaced = text.split_whitespace().collect::<Vec<_>>().join(" ");
    spaced.replace(['‘', '’'], "'").replace(['“', '”'], "\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_must_be_there_and_say_something() {
        assert!(contains_quote("Don’t use\n  SQLite here.", "Don't use SQLite"));
        assert!(contains_quote("Yes", "Yes"));
        for quote in ["", " ", "use", "Do use SQLite"] {
            assert!(!contains_quote("Don't use SQLite here.", quote), "{quote}");
        }
    }
}
