//! An entry as a line of Markdown, and its place in a Book.

use base::error::{Error, Result};
use base::{id, text, time};
use jiff::civil::Date;
use library::books::Book;
use records::summary::Claim;
use records::turn::Speaker;

const MAX_QUOTE_CHARS: usize = 300;

pub struct BookEntry {
    line: String,
    /// A comment that ends the line. It is the same whenever that session makes that claim.
    marker: String,
}

/// The claim and the quote must be on one line each.
pub fn entry(claim: &Claim) -> Result<BookEntry> {
    let is_id = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    let session = claim.session_id.as_str();
    if !(1..=128).contains(&session.len()) || !session.chars().all(is_id) {
        return Err(Error::new(
            "an entry names its session; give its id as sessionId or --session",
        ));
    }
    let date: Date = match &claim.date {
        Some(date) => date.parse().map_err(|_| Error::new("write the date as 2026-03-01"))?,
        None => time::now().date(),
    };
    let who = match claim.speaker {
        Speaker::Person => "the person said",
        Speaker::Agent => "the agent reported",
    };
    let turn = claim.turn.map_or("unknown".to_owned(), |turn| turn.to_string());
    let name = if id::is_digest(session) { id::short(session) } else { session };
    // The speaker comes before the claim, so that the claim's text cannot pose as another speaker.
    let mut line =
        format!("- {date}, session {name}, turn {turn}, {who}: {}", escape_markdown(&claim.claim));
    if let Some(quote) = claim.quote.as_deref().filter(|quote| !quote.is_empty()) {
        line += &format!(" (\"{}\")", escape_markdown(&text::one_line(quote, MAX_QUOTE_CHARS)));
    }
    let digest = id::digest(format!("{session} {}", claim.claim).as_bytes());
    Ok(BookEntry { line, marker: format!("<!-- daybook {} -->", &digest[..16]) })
}

/// Escapes text so that it cannot become a link, an image, a tag or a comment.
fn escape_markdown(line: &str) -> String {
    line.replace('\\', "\\\\").replace('[', "\\[").replace('`', "\\`").replace('<', "&lt;")
}

/// The Book with the entry at the end of its Timeline; `None` if it has the entry already.
pub fn with_entry(text: &str, entry: &BookEntry) -> Result<Option<String>> {
    let timeline = Book::parse(text).map(|book| book.timeline).ok_or_else(|| {
        Error::new(
            "the file is not a Book: it needs a '---' line, then a '## Timeline' heading, and no \
             open block of code",
        )
    })?;
    if text.contains(&entry.marker) {
        return Ok(None);
    }
    let (before, after) = text.split_at(timeline.end);
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let follows_entry = before.lines().next_back().is_some_and(|line| line.starts_with("- "));
    let gap = newline.repeat(usize::from(!before.ends_with('\n')) + usize::from(!follows_entry));
    Ok(Some(format!("{before}{gap}{} {}{newline}{after}", entry.line, entry.marker)))
}
