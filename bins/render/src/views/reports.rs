//! The records that end an import and a verification.

use std::io::Write;

use base::error::Result;
use records::line::Record;
use records::store::{ImportReport, VerifyReport};

use super::View;
use crate::screen::Screen;
use crate::style::Ink;
use crate::words;

pub struct Import;

impl View for Import {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let report: ImportReport = record.parse()?;
        let always = [
            (report.new, "new", Ink::Good),
            (report.grown, "grown", Ink::Good),
            (report.unchanged, "unchanged", Ink::Plain),
            (report.damaged, "damaged", Ink::Bad),
        ];
        let rare = [(report.skipped, "skipped", Ink::Plain), (report.failed, "failed", Ink::Alarm)];
        let counts = always.into_iter().chain(rare.into_iter().filter(|count| count.0 > 0));
        let painted = counts.map(|(count, name, ink)| {
            let ink = if count == 0 { Ink::Plain } else { ink };
            out.style.paint(ink, format!("{count} {name}")).to_string()
        });
        let line = painted.collect::<Vec<_>>().join(", ");
        out.gap()?;
        Ok(writeln!(out, "{line}")?)
    }
}

pub struct Verify;

impl View for Verify {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let report: VerifyReport = record.parse()?;
        let lists =
            [("damaged", Ink::Alarm, &report.damaged), ("repaired", Ink::Good, &report.repaired)];
        let mut findings = Vec::new();
        for (state, ink, paths) in lists.into_iter().filter(|list| !list.2.is_empty()) {
            for path in paths {
                writeln!(out, "{}: {}", out.style.paint(ink, state), words::line(path))?;
            }
            findings.push(format!("{} {state}", paths.len()));
        }
        let verdict = if findings.is_empty() { "all intact".into() } else { findings.join(", ") };
        let sessions = words::count(report.sessions, "session");
        Ok(writeln!(
            out,
            "Checked {sessions} in {}: {verdict}",
            words::count(report.files, "file")
        )?)
    }
}
