//! Fitting text, lists and sections into a number of bytes.

use base::text::start_within;

const GAP: &str = " […] ";
/// A section with less room would be little more than its heading.
const MIN_SECTION_BYTES: usize = 100;

pub struct Section<'a> {
    heading: &'static str,
    weight: usize,
    /// Gives whole lines, in at most this many bytes.
    write: Box<dyn Fn(usize) -> String + 'a>,
}

impl<'a> Section<'a> {
    pub fn new(heading: &'static str, weight: usize, write: impl Fn(usize) -> String + 'a) -> Self {
        Self { heading, weight, write: Box::new(write) }
    }

    fn text(&self, room: usize) -> String {
        let heading = format!("\n## {}\n", self.heading);
        let lines = (self.write)(room.saturating_sub(heading.len()));
        if lines.is_empty() { lines } else { heading + &lines }
    }
}

/// The sections in at most `room` bytes. The first is the last to be left out.
pub fn share(sections: &[Section<'_>], mut room: usize) -> String {
    let mut texts: Vec<String> = sections.iter().map(|section| section.text(room)).collect();
    let mut waiting: Vec<usize> = (0..sections.len()).filter(|&at| !texts[at].is_empty()).collect();
    // Those that want the least go first, so that what they leave is shared among the others.
    waiting.sort_by_key(|&at| (at == 0, texts[at].len() / sections[at].weight));
    let mut weights: usize = waiting.iter().map(|&at| sections[at].weight).sum();
    for at in waiting {
        let share = room.saturating_mul(sections[at].weight) / weights;
        if texts[at].len() > share {
            let is_kept = at == 0 || share >= MIN_SECTION_BYTES;
            texts[at] = if is_kept { sections[at].text(share) } else { String::new() };
        }
        room = room.saturating_sub(texts[at].len());
        weights -= sections[at].weight;
    }
    // The first may want less than its share, so the others get another chance.
    for (section, text) in sections.iter().zip(&mut texts) {
        let available = room + text.len();
        if room >= MIN_SECTION_BYTES {
            *text = section.text(available);
            room = available.saturating_sub(text.len());
        }
    }
    texts.concat()
}

/// The whole lines at the start of `text` that fit.
pub fn start(text: &str, bytes: usize) -> &str {
    start_within(text, bytes).rfind('\n').map_or("", |end| &text[..=end])
}

/// Text without its middle, if it is too long. After a pasted log, the question tends to come last.
pub fn ends(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let Some(kept) = bytes.checked_sub(GAP.len()) else { return String::new() };
    let head = start_within(text, kept * 2 / 3);
    let head = head
        .rsplit_once(char::is_whitespace)
        .filter(|(words, _)| words.len() > kept / 2)
        .map_or(head, |(words, _)| words);
    let tail =
        (text.len() - (kept - head.len())..).find_map(|at| text.get(at..)).unwrap_or_default();
    let tail = tail
        .split_once(char::is_whitespace)
        .filter(|(_, words)| words.len() > kept / 5)
        .map_or(tail, |(_, words)| words);
    format!("{}{GAP}{}", head.trim_end(), tail.trim_start())
}

/// A transcript's text with its later lines indented, so that it cannot pass for a heading or an item.
pub fn indented(text: &str) -> String {
    let mut lines = text.lines().map(str::trim_end);
    let mut indented = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        indented.extend([if line.is_empty() { "\n" } else { "\n  " }, line]);
    }
    indented
}

/// `label`, and as much of a transcript's text as fits after it. Nothing, if hardly any does.
pub fn quote(label: &str, text: &str, bytes: usize) -> String {
    const MIN_TEXT_BYTES: usize = 12;
    let (text, room) = (indented(text), bytes.saturating_sub(label.len() + 1));
    if room < MIN_TEXT_BYTES.min(text.len()).max(1) {
        return String::new();
    }
    format!("{label}{}\n", ends(&text, room))
}

/// The first items that fit, and a count of the others.
pub fn list(items: impl ExactSizeIterator<Item = String>, bytes: usize) -> String {
    let (count, mut lines) = (items.len(), String::new());
    let more = |left: usize| if left > 0 { format!("({left} more)\n") } else { String::new() };
    for (index, item) in items.enumerate() {
        let line = format!("- {item}\n");
        if lines.len() + line.len() + more(count - index - 1).len() > bytes {
            return if index == 0 { lines } else { lines + &more(count - index) };
        }
        lines += &line;
    }
    lines
}
