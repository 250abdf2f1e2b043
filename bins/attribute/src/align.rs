//! Finding where the lines of a recorded hunk are in a text that has changed since.
//!
//! Runs of lines that have one best place are the anchors. The lines between them are matched by a
//! diff, so a brace or a common line counts only among its neighbours.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use records::work::{Hunk, Line, Sign};
use similar::{Algorithm, DiffOp};

/// A line that the text has more often than this starts no run.
const MAX_PLACES: usize = 64;
/// The weight that a run needs to be an anchor, unless it is the hunk's best.
const ANCHOR_WEIGHT: usize = 3;
/// How many lines may have been inserted between two anchors, for the rest to be matched there.
const MAX_INSERTED_LINES: usize = 40;
/// The same, before the first anchor and after the last.
const MAX_INSERTED_AT_EDGE: usize = 3;
/// A longer stretch with no anchor is too slow to compare, and has nothing distinctive left.
const MAX_GAP_LINES: usize = 500;

pub struct Text {
    pub lines: Vec<Line>,
    /// Where each line that has any weight is.
    places: HashMap<Line, Vec<usize>>,
}

#[derive(Default)]
pub struct Alignment {
    pub matches: Vec<Match>,
    /// The weight of the hunk's lines that were found, and of all of them.
    pub found: usize,
    pub total: usize,
}

/// A line of the hunk, found in the text.
pub struct Match {
    pub index: usize,
    pub is_added: bool,
    /// The weight of its anchor, or 0 if it is between anchors.
    pub anchor: usize,
}

/// Lines that are the same in the hunk and in the text.
struct Run {
    in_hunk: Range<usize>,
    /// Where it starts in the text.
    place: usize,
}

impl Text {
    pub fn new(lines: Vec<Line>) -> Self {
        let mut places: HashMap<Line, Vec<usize>> = HashMap::new();
        for (index, line) in lines.iter().enumerate().filter(|(_, line)| line.weight() > 0) {
            places.entry(*line).or_default().push(index);
        }
        Self { lines, places }
    }

    /// Whether it has this line, and the line has any weight.
    pub fn has(&self, line: Line) -> bool {
        self.places.contains_key(&line)
    }

    /// `copies` is how often its session made this same change. As many places may then fit it.
    pub fn align(&self, hunk: &Hunk, copies: usize) -> Vec<Alignment> {
        let (signs, lines): (Vec<Sign>, Vec<Line>) =
            hunk.lines().filter(|(sign, _)| *sign != Sign::Removed).unzip();
        let (runs, total) = (self.runs(&lines), weight(&lines));
        let alignment = |placed: Vec<Option<(usize, usize)>>| {
            let mut alignment = Alignment { total, ..Alignment::default() };
            for ((&sign, line), placed) in signs.iter().zip(&lines).zip(placed) {
                if let Some((index, anchor)) = placed {
                    alignment.found += line.weight();
                    alignment.matches.push(Match { index, is_added: sign == Sign::Added, anchor });
                }
            }
            alignment
        };
        let whole: Vec<&Run> = runs.iter().filter(|run| run.in_hunk.len() == lines.len()).collect();
        if (1..=copies).contains(&whole.len()) {
            let places = |run: &Run| {
                (run.place..).take(lines.len()).map(|place| Some((place, total))).collect()
            };
            return whole.into_iter().map(places).map(alignment).collect();
        }
        let mut placed = anchors(&lines, runs);
        self.fill_gaps(&lines, &mut placed);
        vec![alignment(placed)]
    }

    /// Every run that cannot be made longer.
    fn runs(&self, lines: &[Line]) -> Vec<Run> {
        let (mut runs, mut ends) = (Vec::new(), HashMap::new());
        for (at, line) in lines.iter().enumerate() {
            let places = self.places.get(line).filter(|places| places.len() <= MAX_PLACES);
            for &place in places.into_iter().flatten() {
                let end = ends.entry(place.wrapping_sub(at)).or_insert(0);
                if at < *end {
                    continue;
                }
                let is_same = |(one, other): &(&Line, &Line)| one == other;
                let earlier = lines[..at].iter().rev().zip(self.lines[..place].iter().rev());
                let before = earlier.take_while(is_same).count();
                *end =
                    at + lines[at..].iter().zip(&self.lines[place..]).take_while(is_same).count();
                runs.push(Run { in_hunk: at - before..*end, place: place - before });
            }
        }
        runs
    }

    fn fill_gaps(&self, lines: &[Line], placed: &mut [Option<(usize, usize)>]) {
        let mut start = 0;
        while start < lines.len() {
            let length = placed[start..].iter().take_while(|line| line.is_none()).count();
            let gap = start..start + length;
            start = gap.end + 1;
            if !(1..=MAX_GAP_LINES).contains(&length) {
                continue;
            }
            let place = |at: usize| Some(placed.get(at).copied()??.0);
            let (after, before) = (gap.start.checked_sub(1).and_then(place), place(gap.end));
            let reach = length + MAX_INSERTED_AT_EDGE;
            let windows = match (after.map(|place| place + 1), before) {
                (Some(from), Some(to))
                    if (from..from + length + MAX_INSERTED_LINES).contains(&to) =>
                {
                    [Some(from..to), None]
                }
                (from, to) => {
                    let following = from.map(|from| from..self.lines.len().min(from + reach));
                    [following, to.map(|to| to.saturating_sub(reach)..to)]
                }
            };
            let is_enclosed = windows[1].is_none() && before.is_some();
            for window in windows.into_iter().flatten() {
                let (old, new) = (&lines[gap.clone()], &self.lines[window.clone()]);
                for op in similar::capture_diff_slices(Algorithm::Myers, old, new) {
                    let DiffOp::Equal { old_index, new_index, len } = op else { continue };
                    // A brace on its own could be anybody's, unless the hunk lies on both sides of it.
                    if weight(&old[old_index..old_index + len]) == 0 && !is_enclosed {
                        continue;
                    }
                    for offset in 0..len {
                        let place = window.start + new_index + offset;
                        placed[gap.start + old_index + offset].get_or_insert((place, 0));
                    }
                }
            }
        }
    }
}

/// For each line that is in an anchor, its place and the anchor's weight.
fn anchors(lines: &[Line], mut runs: Vec<Run>) -> Vec<Option<(usize, usize)>> {
    runs.sort_by_cached_key(|run| {
        (
            Reverse(weight(&lines[run.in_hunk.clone()])),
            Reverse(run.in_hunk.len()),
            run.in_hunk.start,
        )
    });
    let (mut placed, mut taken) = (vec![None; lines.len()], HashSet::new());
    // Lines that fit several places equally well are no anchor, and neither is a part of them.
    let mut is_ambiguous = vec![false; lines.len()];
    for rivals in runs.chunk_by(|one, other| one.in_hunk == other.in_hunk) {
        let [run] = rivals else {
            is_ambiguous[rivals[0].in_hunk.clone()].fill(true);
            continue;
        };
        let is_free =
            |(at, place): &(usize, usize)| placed[*at].is_none() && !taken.contains(place);
        let free: Vec<_> = run.in_hunk.clone().zip(run.place..).filter(is_free).collect();
        let telling = free.iter().filter(|(at, _)| !is_ambiguous[*at]);
        let anchor: usize = telling.map(|&(at, _)| lines[at].weight()).sum();
        if anchor >= ANCHOR_WEIGHT || (anchor > 0 && taken.is_empty()) {
            for (at, place) in free {
                placed[at] = Some((place, anchor));
                taken.insert(place);
            }
        }
    }
    placed
}

pub fn weight(lines: &[Line]) -> usize {
    lines.iter().map(|line| line.weight()).sum()
}
