//! A summary in Markdown, for a session's page and for chronicle.md.

use std::io::{self, Write};

use records::summary::Summary;

use crate::markdown::{code, inline};
use crate::outline::{self, Section};

pub fn paragraphs(out: &mut impl Write, prose: &str) -> io::Result<()> {
    outline::paragraphs(prose).iter().try_for_each(|text| writeln!(out, "{}\n", inline(text)))
}

/// What the model wrote. `hashes` sets the level of the headings.
pub fn write(out: &mut impl Write, summary: &Summary, hashes: &str) -> io::Result<()> {
    let answer = &summary.answer;
    if summary.empty {
        return writeln!(out, "This session held no real work.\n");
    }
    paragraphs(out, &answer.summary)?;
    if !answer.tags.is_empty() {
        let tags: Vec<_> = answer.tags.iter().map(|tag| code(tag)).collect();
        writeln!(out, "Tags: {}\n", tags.join(" "))?;
    }
    if !answer.narrative.trim().is_empty() {
        writeln!(out, "{hashes} What happened\n")?;
        paragraphs(out, &answer.narrative)?;
    }
    outline::of_answer(answer).iter().try_for_each(|part| section(out, part, hashes))
}

pub fn section(out: &mut impl Write, section: &Section, hashes: &str) -> io::Result<()> {
    if section.items.is_empty() {
        return Ok(());
    }
    writeln!(out, "{hashes} {}\n", section.heading)?;
    items(out, section)
}

pub fn items(out: &mut impl Write, section: &Section) -> io::Result<()> {
    for item in &section.items {
        let text = if section.is_code { code(&item.text) } else { inline(&item.text) };
        let stress = if item.notes.is_empty() || text.is_empty() { "" } else { "**" };
        write!(out, "- {stress}{text}{stress}")?;
        if !item.badges.is_empty() {
            write!(out, " ({})", item.badges.join(", "))?;
        }
        writeln!(out)?;
        for (label, note) in &item.notes {
            writeln!(out, "  - {label}: {}", inline(note))?;
        }
    }
    writeln!(out)
}
