//! The records that end an import and a verification.

use std::io::Write;

use base::error::Result;
use records::line::Record;
use records::store::{ImportReport, VerifyReport};

use super::View;
use crate::screen::Screen;
use crate::style::Color;
use crate::words;

pub struct Import;

impl View for Import {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let report: ImportReport = record.parse()?;
        let always = [
            (report.new, "new", Color::Good),
            (report.grown, "grown", Color::Good),
            (report.unchanged, "unchanged", Color::Plain),
            (report.damaged, "damaged", Color::Bad),
        ];
        let unless_zero = [
            (report.skipped, "skipped", Color::Plain),
            (report.unread, "unread", Color::Alarm),
            (report.failed, "failed", Color::Alarm),
        ];
        let counts =
            always.into_iter().chain(unless_zero.into_iter().filter(|&(count, ..)| count > 0));
        let painted = counts.map(|(count, name, color)| {
            let color = if count == 0 { Color::Plain } else { color };
            out.style.paint(color, format!("{count} {name}")).to_string()
        });
        let line = painted.collect::<Vec<_>>().join(", ");
        out.blank_line()?;
        Ok(writeln!(out, "{line}")?)
    }
}

pub struct Verify;

impl View for Verify {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let report: VerifyReport = record.parse()?;
        let lists = [
            ("damaged", Color::Alarm, &report.damaged),
            ("repaired", Color::Good, &report.repaired),
            ("stray", Color::Bad, &report.strays),
        ];
        let mut findings = Vec::new();
        for (state, color, paths) in lists.into_iter().filter(|(.., paths)| !paths.is_empty()) {
            for path in paths {
                writeln!(out, "{}: {}", out.style.paint(color, state), words::one_line(path))?;
            }
            findings.push(format!("{} {state}", paths.len()));
        }
        let verdict = if findings.is_empty() { "all intact".into() } else { findings.join(", ") };
        if !report.strays.is_empty() {
            writeln!(
                out,
                "A stray file belongs to no session, so 'forget' leaves any text in it."
            )?;
            writeln!(out, "Delete it, unless a copy into this library is still under way.")?;
        }
        let sessions = words::count(report.sessions, "session");
        Ok(writeln!(
            out,
            "Checked {sessions} in {}: {verdict}",
            words::count(report.files, "file")
        )?)
    }
}
