//! Charts made of plain elements, so that they reflow on a phone and need no script.

use std::io::{self, Write};

use jiff::ToSpan;
use jiff::civil::Date;
use records::figures::{Day, Share};

use crate::html::Escaped;
use crate::words;

const MIN_COLUMNS: i64 = 14;
const MAX_COLUMNS: i64 = 70;
const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

/// Text from a record, on one line and escaped.
pub fn escaped_line(text: &str) -> String {
    Escaped(&words::one_line(text)).to_string()
}

pub fn long_date(date: Date) -> String {
    date.strftime("%-d %b %Y").to_string()
}

pub fn sum(counts: impl Iterator<Item = u64>) -> u64 {
    counts.fold(0, u64::saturating_add)
}

fn percent(part: u64, whole: u64) -> f64 {
    (100.0 * part as f64 / whole.max(1) as f64).min(100.0)
}

/// The days from first to last in equal periods, the idle ones included.
pub struct Periods<'a> {
    first: Date,
    days_each: i64,
    days: Vec<Vec<&'a Day>>,
}

impl<'a> Periods<'a> {
    pub fn of(days: &'a [Day]) -> Option<Self> {
        let dated = || days.iter().filter_map(|day| Some((day.date.parse::<Date>().ok()?, day)));
        let (first, last) =
            (dated().map(|(date, _)| date).min()?, dated().map(|(date, _)| date).max()?);
        let first = first.min(last.saturating_sub((MIN_COLUMNS - 1).days()));
        let since_first = |date: Date| date.duration_since(first).as_hours() / 24;
        let span = since_first(last) + 1;
        let days_each = if span <= MAX_COLUMNS { 1 } else { 7 * (span / 7 / MAX_COLUMNS + 1) };
        let mut periods = vec![Vec::new(); (since_first(last) / days_each + 1) as usize];
        for (date, day) in dated() {
            periods[(since_first(date) / days_each) as usize].push(day);
        }
        Some(Self { first, days_each, days: periods })
    }

    /// `day`, `week`, `3 weeks`.
    pub fn unit(&self) -> String {
        match self.days_each {
            1 => "day".to_owned(),
            7 => "week".to_owned(),
            days => format!("{} weeks", days / 7),
        }
    }

    fn start(&self, index: usize) -> String {
        long_date(self.first.saturating_add((index as i64 * self.days_each).days()))
    }

    /// A column for each period. `noun` is what `count` counts.
    pub fn columns(
        &self,
        out: &mut impl Write,
        noun: &str,
        count: fn(&Day) -> u64,
    ) -> io::Result<()> {
        let total = |days: &Vec<&Day>| sum(days.iter().map(|day| count(day)));
        let totals: Vec<u64> = self.days.iter().map(total).collect();
        let peak = totals.iter().copied().max().unwrap_or(0);
        let (top, unit) = (round_up(peak), self.unit());
        let label = format!("{noun} per {unit}, at most {}", words::thousands(peak));
        write!(
            out,
            r#"<div class="plot {noun}" role="img" aria-label="{label}"><div class="scale">"#
        )?;
        for tick in [top, top / 2, 0] {
            write!(out, "<span>{}</span>", words::rounded(tick).replace(".0", ""))?;
        }
        writeln!(out, r#"</div><div class="columns">"#)?;
        for (index, &total) in totals.iter().enumerate() {
            let from = if self.days_each > 1 { "From " } else { "" };
            let (start, count) = (self.start(index), words::thousands(total));
            write!(out, r#"<div title="{from}{start}: {count} {noun}">"#)?;
            if total > 0 {
                write!(out, r#"<i style="height:{:.1}%"></i>"#, percent(total, top))?;
            }
            writeln!(out, "</div>")?;
        }
        write!(out, r#"</div><div class="axis">"#)?;
        for index in [0, (totals.len() - 1) / 2, totals.len() - 1] {
            write!(out, "<span>{}</span>", self.start(index))?;
        }
        writeln!(out, "</div></div>")
    }
}

/// A round number that is at least `peak`, and whose half is round too.
fn round_up(peak: u64) -> u64 {
    let unit = 10u64.pow(peak.max(1).ilog10());
    let steps = [2, 3, 4, 5, 6, 8, 10].into_iter().map(|step| unit.saturating_mul(step));
    steps.filter(|top| top % 2 == 0).find(|&top| top >= peak).unwrap_or(peak)
}

pub fn heat_map(out: &mut impl Write, hours: &[[u64; 24]; 7]) -> io::Result<()> {
    let peak = hours.as_flattened().iter().copied().max().unwrap_or(0);
    writeln!(out, r#"<div class="heat" role="img" aria-label="prompts by weekday and hour">"#)?;
    for (weekday, counts) in WEEKDAYS.iter().zip(hours) {
        write!(out, "<span>{weekday}</span>")?;
        for (hour, &count) in counts.iter().enumerate() {
            let prompts = words::count(count, "prompt");
            write!(out, r#"<i title="{weekday} {hour:02}:00: {prompts}""#)?;
            if count > 0 {
                let strength = 0.2 + 0.08 * percent(count, peak).sqrt();
                write!(out, r#" class="on" style="opacity:{strength:.2}""#)?;
            }
            write!(out, "></i>")?;
        }
        writeln!(out)?;
    }
    writeln!(out, "<span></span><b>00</b><b>06</b><b>12</b><b>18</b></div>")
}

/// One row of a bar chart. `label` and `note` are HTML.
pub struct Bar {
    pub label: String,
    pub note: String,
    pub value: u64,
}

pub fn bars(out: &mut impl Write, class: &str, bars: &[Bar]) -> io::Result<()> {
    let peak = bars.iter().map(|bar| bar.value).max().unwrap_or(0);
    writeln!(out, r#"<ol class="bars {class}">"#)?;
    for Bar { label, note, value } in bars {
        let width = percent(*value, peak);
        writeln!(
            out,
            r#"<li><span>{label}</span><small>{note}</small><div><i style="width:{width:.1}%"></i></div></li>"#
        )?;
    }
    writeln!(out, "</ol>")
}

/// One bar cut into parts, and its legend. `class_of` gives a part's colour by its place and name.
pub fn stacked_bar(
    out: &mut impl Write,
    parts: &[Share],
    class_of: impl Fn(usize, &str) -> &'static str,
) -> io::Result<()> {
    let whole = sum(parts.iter().map(|part| part.count));
    let shown = || {
        let coloured = parts.iter().enumerate().map(|(at, part)| (class_of(at, &part.name), part));
        coloured.filter(|(_, part)| part.count > 0)
    };
    write!(out, r#"<div class="split">"#)?;
    for (class, part) in shown() {
        write!(out, r#"<i class="{class}" style="width:{:.2}%"></i>"#, percent(part.count, whole))?;
    }
    write!(out, r#"</div><ul class="legend">"#)?;
    for (class, part) in shown() {
        let (name, count) = (escaped_line(&part.name), words::rounded(part.count));
        write!(out, r#"<li><i class="{class}"></i>{name} <b>{count}</b></li>"#)?;
    }
    writeln!(out, "</ul>")
}
