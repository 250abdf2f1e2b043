//! Setting text out for a model, and finding again what it says that it read there.

/// A shorter quote is found almost anywhere, and proves nothing unless it is all that was said.
const SHORTEST_QUOTE: usize = 6;

/// Text under a label. Its further lines are indented, so that none can pass for a label.
pub fn labelled(label: &str, text: &str) -> String {
    format!("{label}: {}\n", text.replace('\n', "\n "))
}

/// Whether `text` holds `quote` word for word. Spacing and the style of quotation marks may differ.
pub fn holds(text: &str, quote: &str) -> bool {
    let (text, quote) = (plain(text), plain(quote));
    if quote.len() < SHORTEST_QUOTE {
        return !quote.is_empty() && text == quote;
    }
    text.contains(&quote)
}

fn plain(text: &str) -> String {
    let spaced = text.split_whitespace().collect::<Vec<_>>().join(" ");
    spaced.replace(['‘', '’'], "'").replace(['“', '”'], "\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_must_be_there_and_say_something() {
        assert!(holds("Don’t use\n  SQLite here.", "Don't use SQLite"));
        assert!(holds("Yes", "Yes"));
        for quote in ["", " ", "use", "Do use SQLite"] {
            assert!(!holds("Don't use SQLite here.", quote), "{quote}");
        }
    }
}
