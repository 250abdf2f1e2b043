//! When a session began and ended, without the rows whose clock was wild.

use base::time;
use jiff::{SignedDuration, Timestamp};
use records::event::Event;

/// Clocks and zones disagree by less than this.
const TOLERANCE: SignedDuration = SignedDuration::from_hours(26);
/// The start of 2001. An earlier time comes from a clock that was never set.
const EARLIEST: Timestamp = Timestamp::constant(978_307_200, 0);

/// A time, and its text as recorded.
type Recorded = (Timestamp, String);

/// The earliest and the latest. Clocks step backwards, so these need not be the first and the last.
#[derive(Default)]
struct Ends(Option<(Recorded, Recorded)>);

impl Ends {
    fn include(&mut self, time: Recorded) {
        match &mut self.0 {
            None => self.0 = Some((time.clone(), time)),
            Some((first, _)) if time.0 < first.0 => *first = time,
            Some((_, last)) if time.0 > last.0 => *last = time,
            Some(_) => {}
        }
    }
}

pub(crate) struct TimeRange {
    now: Timestamp,
    believed: Ends,
    /// The times in the future or the distant past. They are used if there are no others.
    impossible: Ends,
    previous: Option<Timestamp>,
    /// The latest row's time. It is judged when the next is known.
    pending: Option<Recorded>,
    line: u64,
}

impl TimeRange {
    pub(crate) fn new() -> Self {
        let (believed, impossible) = Default::default();
        Self { now: Timestamp::now(), believed, impossible, previous: None, pending: None, line: 0 }
    }

    pub(crate) fn observe(&mut self, event: &Event) {
        let Some(text) = event.timestamp.as_deref() else { return };
        // An event that is emitted late repeats the time of a row that was judged already.
        let line = event.at.as_ref().map_or(self.line, |at| at.line);
        let is_judged = line < self.line && self.previous.is_some();
        self.line = self.line.max(line);
        if self.pending.as_ref().is_some_and(|(_, pending)| pending == text) {
            return;
        }
        let Some(time) = time::recorded(text) else { return };
        let is_far = |other: Timestamp| time.duration_since(other).abs() > TOLERANCE;
        if time < EARLIEST || time.duration_since(self.now) > TOLERANCE {
            self.impossible.include((time, text.to_owned()));
        } else if !is_judged {
            self.judge_pending(Some(time));
            self.pending = Some((time, text.to_owned()));
        } else if !self.previous.is_some_and(is_far) {
            self.believed.include((time, text.to_owned()));
        }
    }

    /// A time is wild if it lies far outside the span between its neighbours.
    fn judge_pending(&mut self, next: Option<Timestamp>) {
        let Some((time, text)) = self.pending.take() else { return };
        let is_wild = self.previous.zip(next).is_some_and(|(before, after)| {
            let nearest = time.clamp(before.min(after), before.max(after));
            time.duration_since(nearest).abs() > TOLERANCE
        });
        if !is_wild {
            self.previous = Some(time);
            self.believed.include((time, text));
        }
    }

    /// The earliest and the latest time, as recorded.
    pub(crate) fn finish(mut self) -> (Option<String>, Option<String>) {
        self.judge_pending(None);
        self.believed.0.or(self.impossible.0).map(|(first, last)| (first.1, last.1)).unzip()
    }
}
