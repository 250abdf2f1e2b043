//! `story` and `recap` records.

use std::io::Write;

use base::error::Result;
use records::line::Record;
use records::summary::Prose;

use super::{View, paragraphs, write_wrapped};
use crate::screen::Screen;
use crate::style::Color;
use crate::words;

pub struct Narrative;

impl View for Narrative {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let prose: Prose = record.parse()?;
        out.page_if_long();
        out.blank_line()?;
        write_wrapped(out, "", 0, Color::Bold, &words::title(Some(&prose.title)))?;
        paragraphs(out, &prose.summary)?;
        for section in &prose.sections {
            writeln!(out)?;
            write_wrapped(out, "", 0, Color::Tool, &section.heading)?;
            section.paragraphs.iter().try_for_each(|text| paragraphs(out, text))?;
        }
        let sessions = words::count(prose.session_ids.len() as u64, "session");
        let cost = (prose.cost.usd > 0.0).then(|| format!(" for ${:.2}", prose.cost.usd));
        let model = prose.model.as_deref().unwrap_or("a model");
        writeln!(out)?;
        let credit = format!("Written by {model} from {sessions}{}.", cost.unwrap_or_default());
        write_wrapped(out, "", 0, Color::Dim, &credit)
    }
}
