//! The line of a document that a hit shows.

use base::text;
use library::document::Document;
use records::session::Hit;
use redact::{MARK, Redactor};

use crate::query::{MAX_TERMS, Query};

/// How much of the document is shown, and how much of that comes before the first match.
const WINDOW_BYTES: usize = 170;
const BYTES_BEFORE_MATCH: usize = 45;
/// How many bytes an edge of the window may move to avoid cutting a word.
const MAX_EDGE_SHIFT: usize = 20;
/// How many occurrences of each term are considered. Later ones would give no better window.
const MAX_OCCURRENCES: usize = 64;

/// The fields of a hit that describe the document. The caller fills in the session's.
pub fn hit(query: &Query, document: &Document<'_>, redactor: &Redactor) -> Hit {
    let hit = Hit {
        kind: document.kind.name().to_owned(),
        seq: document.seq,
        timestamp: document.timestamp.map(str::to_owned),
        ..Hit::default()
    };
    if document.is_secret {
        return Hit { snippet: MARK.to_owned(), ..hit };
    }
    let whole = String::from_utf8_lossy(&document.text);
    let whole = redactor.text(&whole);
    // If no match is left, the words were inside a secret.
    let start = best_start(query, &whole).or_else(|| whole.find(MARK)).unwrap_or(0);
    let snippet = cut(&whole, start);
    Hit { highlights: highlights(query, &snippet), snippet, ..hit }
}

/// The first match in the window that holds the most different terms.
fn best_start(query: &Query, text: &str) -> Option<usize> {
    let (mut found, mut counts) = (Vec::new(), [0; MAX_TERMS]);
    query.find(text.as_bytes(), &mut Vec::new(), |occurrence| {
        if occurrence.is_literal && counts[occurrence.term] < MAX_OCCURRENCES {
            counts[occurrence.term] += 1;
            found.push(occurrence);
        }
    });
    found.sort_by_key(|occurrence| occurrence.range.start);
    let window_score = |index: usize| {
        let (mut best, end) =
            ([0.0_f32; MAX_TERMS], found[index].range.start + WINDOW_BYTES - BYTES_BEFORE_MATCH);
        for occurrence in found[index..].iter().take_while(|next| next.range.start < end) {
            // Longer words count for more, since they are usually rarer.
            best[occurrence.term] =
                best[occurrence.term].max(occurrence.weight * occurrence.range.len() as f32);
        }
        best.iter().sum::<f32>()
    };
    let scored = (0..found.len()).rev().map(|index| (window_score(index), index));
    let (_, index) = scored.max_by(|(a, _), (b, _)| a.total_cmp(b))?;
    Some(found[index].range.start)
}

fn cut(text: &str, first_match: usize) -> String {
    let boundary =
        |at: usize| (0..=at.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    let is_space = |at: &usize| text.as_bytes().get(*at).is_none_or(u8::is_ascii_whitespace);
    let rough_start =
        first_match.saturating_sub(BYTES_BEFORE_MATCH).min(text.len().saturating_sub(WINDOW_BYTES));
    let start = match rough_start {
        0 => 0,
        _ => boundary(
            (rough_start..rough_start + MAX_EDGE_SHIFT).find(is_space).unwrap_or(rough_start),
        ),
    };
    let rough_end = start + WINDOW_BYTES;
    let end = boundary((rough_end..rough_end + MAX_EDGE_SHIFT).find(is_space).unwrap_or(rough_end));
    let ellipsis = |omitted: &str| if omitted.trim().is_empty() { "" } else { "…" };
    format!(
        "{}{}{}",
        ellipsis(&text[..start]),
        text::one_line(&text[start..end], usize::MAX),
        ellipsis(&text[end..])
    )
}

/// The matches in a snippet, as sorted ranges of characters.
fn highlights(query: &Query, snippet: &str) -> Vec<(usize, usize)> {
    let characters =
        |bytes: usize| snippet.char_indices().take_while(|(at, _)| *at < bytes).count();
    let mut found = Vec::new();
    query.find(snippet.as_bytes(), &mut Vec::new(), |occurrence| {
        if occurrence.is_literal && !occurrence.range.is_empty() {
            found.push(occurrence);
        }
    });
    // If "to" occurs as a word, the "to" in "store" is not highlighted.
    let strongest = found.iter().map(|occurrence| occurrence.weight).fold(0.0, f32::max);
    let marked = found.iter().filter(|occurrence| occurrence.weight * 10.0 > strongest);
    let mut ranges: Vec<_> = marked
        .map(|occurrence| (characters(occurrence.range.start), characters(occurrence.range.end)))
        .collect();
    ranges.sort_unstable();
    ranges
}
