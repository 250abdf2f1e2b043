//! Unified diffs, and the chunks of `apply_patch`.

use super::text::{Changed, Endings, endings, visible, with_crlf};

/// Lines to replace. Each keeps its newline, if it has one in the file.
#[derive(Debug, Default)]
pub struct Hunk {
    /// Where the old and the new lines start, from 0.
    pub old_at: usize,
    pub new_at: usize,
    pub old: Vec<String>,
    pub new: Vec<String>,
    /// For an `apply_patch` chunk: the `@@` lines, which must occur before it, in order.
    anchors: Vec<String>,
    is_at_end: bool,
}

impl Hunk {
    /// Whether it reaches the end of the file, since it has less context after it than git prints.
    pub fn is_last(&self) -> bool {
        const CONTEXT_LINES: usize = 3;
        let pairs = self.old.iter().rev().zip(self.new.iter().rev());
        pairs.take_while(|(old, new)| old == new).count() < CONTEXT_LINES
    }

    fn push(&mut self, line: &str) {
        let text = line.strip_prefix([' ', '-', '+']).unwrap_or(line);
        if !line.starts_with('+') {
            self.old.push(format!("{text}\n"));
        }
        if !line.starts_with('-') {
            self.new.push(format!("{text}\n"));
        }
    }
}

pub fn hunks(diff: &str) -> Vec<Hunk> {
    let mut hunks: Vec<Hunk> = Vec::new();
    let (mut previous, mut sizes) = ("", (0, 0));
    for line in diff.split_terminator('\n') {
        if let Some([(old_at, old), (new_at, new)]) = header(line) {
            hunks.push(Hunk { old_at, new_at, ..Hunk::default() });
            sizes = (old, new);
        } else if let Some(hunk) = hunks.last_mut() {
            if line.starts_with('\\') {
                let sides = [(&mut hunk.old, '+'), (&mut hunk.new, '-')];
                for (side, _) in sides.into_iter().filter(|side| !previous.starts_with(side.1)) {
                    side.last_mut().map(String::pop);
                }
            } else if hunk.old.len() < sizes.0 || hunk.new.len() < sizes.1 {
                hunk.push(line);
            }
        }
        previous = line;
    }
    hunks
}

/// The start and the size of each side.
fn header(line: &str) -> Option<[(usize, usize); 2]> {
    let (old, new) = line.strip_prefix("@@ -")?.split_once(" @@")?.0.split_once(" +")?;
    let range = |text: &str| {
        let (start, size) = text.split_once(',').unwrap_or((text, "1"));
        let (start, size) =
            (start.parse::<u32>().ok()? as usize, size.parse::<u32>().ok()? as usize);
        // An empty side gives the number of the line before it.
        Some((if size == 0 { start } else { start.saturating_sub(1) }, size))
    };
    Some([range(old)?, range(new)?])
}

pub fn chunks(text: &str) -> Vec<Hunk> {
    let mut chunks = vec![Hunk::default()];
    for line in text.lines() {
        let has_lines = |chunk: &Hunk| !(chunk.old.is_empty() && chunk.new.is_empty());
        if line.starts_with("@@") && chunks.last().is_some_and(has_lines) {
            chunks.push(Hunk::default());
        }
        let Some(chunk) = chunks.last_mut() else { break };
        match line.strip_prefix("@@") {
            Some(anchor) => {
                let anchor = anchor.strip_prefix(' ').filter(|anchor| !anchor.is_empty());
                chunk.anchors.extend(anchor.map(|anchor| format!("{anchor}\n")))
            }
            None if line.trim_end() == "*** End of File" => chunk.is_at_end = true,
            None if line.is_empty() && !has_lines(chunk) => {}
            None => chunk.push(line),
        }
    }
    chunks
}

/// `None` if some hunk's old lines are nowhere in the text.
pub fn apply_diff(body: &str, diff: &str) -> Option<Changed> {
    apply_hunks(body, &hunks(diff)).or_else(|| {
        // One of the two may have been recorded without its carriage returns.
        let changed = apply_hunks(&visible(body), &hunks(&visible(diff)))?.body;
        let is_crlf = endings(body) == Endings::Crlf;
        Some(Changed { body: if is_crlf { with_crlf(&changed) } else { changed }, is_sure: false })
    })
}

fn apply_hunks(body: &str, hunks: &[Hunk]) -> Option<Changed> {
    let lines: Vec<&str> = body.split_inclusive('\n').collect();
    let (mut changed, mut done) = (Changed { body: String::new(), is_sure: true }, 0);
    for hunk in hunks {
        let fits =
            |at: &usize| lines.get(*at..at + hunk.old.len()).is_some_and(|found| found == hunk.old);
        let at = if hunk.old_at >= done && fits(&hunk.old_at) {
            hunk.old_at
        } else {
            (done..=lines.len()).filter(fits).min_by_key(|at| at.abs_diff(hunk.old_at))?
        };
        changed.is_sure &= at == hunk.old_at;
        changed.body.extend(lines[done..at].iter().copied());
        changed.body.extend(hunk.new.iter().map(String::as_str));
        done = at + hunk.old.len();
    }
    changed.body.extend(lines[done..].iter().copied());
    (!hunks.is_empty()).then_some(changed)
}

/// Whether a text has a diff's new lines in their places. White space is not compared, since
/// a diff that only illustrates may have had its tabs expanded.
pub fn shows(body: &str, diff: &str) -> bool {
    let without_spaces =
        |line: &str| line.replace(|c: char| c.is_whitespace() || c == '\u{feff}', "");
    let lines: Vec<&str> = body.lines().collect();
    hunks(diff).iter().all(|hunk| {
        let mut pairs = hunk.new.iter().zip(hunk.new_at..);
        pairs.all(|(line, at)| without_spaces(line) == without_spaces(lines.get(at).unwrap_or(&"")))
    })
}

/// Applies chunks as `apply_patch` does. `None` if one's context is not there.
pub fn apply_chunks(body: &str, text: &str) -> Option<Changed> {
    let mut plain = body.replace("\r\n", "\n");
    if !plain.is_empty() && !plain.ends_with('\n') {
        plain.push('\n');
    }
    let lines: Vec<&str> = plain.split_inclusive('\n').collect();
    let (mut result, mut appended) = (String::new(), String::new());
    let (mut done, mut is_sure) = (0, endings(body) == Endings::Lf);
    for mut chunk in chunks(text) {
        let mut from = done;
        for anchor in &chunk.anchors {
            from = find_lines(&lines, std::slice::from_ref(anchor), from, false)?.0 + 1;
        }
        if chunk.old.is_empty() {
            // Before a blank last line, some versions insert and others append.
            is_sure &= chunk.new.is_empty() || lines.last() != Some(&"\n");
            appended.extend(chunk.new);
            continue;
        }
        let (at, is_literal) =
            find_lines(&lines, &chunk.old, from, chunk.is_at_end).or_else(|| {
                // A blank last line may represent the file's final newline.
                chunk.old.pop_if(|line| line == "\n")?;
                chunk.new.pop_if(|line| line == "\n");
                find_lines(&lines, &chunk.old, from, chunk.is_at_end)
            })?;
        // Versions of `apply_patch` differ on whether a loosely matched context line keeps the
        // file's text or takes the patch's.
        let is_rewritten = |(old, line): (&String, &&str)| old != line && chunk.new.contains(old);
        is_sure &= is_literal || !chunk.old.iter().zip(&lines[at..]).any(is_rewritten);
        result.extend(lines[done..at].iter().copied());
        result.extend(chunk.new);
        done = at + chunk.old.len();
    }
    result.extend(lines[done..].iter().copied());
    result.push_str(&appended);
    // A blank last line is lost by the versions that join lines and then end the file.
    is_sure &= !result.ends_with("\n\n");
    let body = if endings(body) == Endings::Crlf { with_crlf(&result) } else { result };
    Some(Changed { body, is_sure })
}

/// Finds some lines, trying looser comparisons in turn. Returns their index, and whether they
/// matched exactly.
fn find_lines(
    lines: &[&str],
    wanted: &[String],
    from: usize,
    at_end: bool,
) -> Option<(usize, bool)> {
    let comparisons: [fn(&str, &str) -> bool; 4] = [
        |a, b| a == b,
        |a, b| a.trim_end() == b.trim_end(),
        |a, b| a.trim() == b.trim(),
        |a, b| a.trim().chars().map(to_ascii).eq(b.trim().chars().map(to_ascii)),
    ];
    let last = lines.len().checked_sub(wanted.len())?;
    let first = if at_end { last.max(from) } else { from };
    comparisons.iter().zip(0..).find_map(|(is_equal, rank)| {
        let fits = |&at: &usize| wanted.iter().zip(&lines[at..]).all(|(a, b)| is_equal(a, b));
        Some(((first..=last).find(fits)?, rank == 0))
    })
}

fn to_ascii(c: char) -> char {
    match c {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2018}'..='\u{201b}' => '\'',
        '\u{201c}'..='\u{201f}' => '"',
        _ if c.is_whitespace() => ' ',
        _ => c,
    }
}
