//! A session's summary at the top of its page: the decisions in view, and the rest folded.

use std::io::{self, Write};

use records::summary::{Citation, Summary};

use super::anchor;
use crate::html::Escaped;
use crate::outline::{self, DECISIONS, Item, SOURCE, Section};
use crate::words;

/// `session_ids` are those of the page, in order.
pub fn write(out: &mut impl Write, summary: &Summary, session_ids: &[String]) -> io::Result<()> {
    let link = |citation: &Citation| {
        let id = citation.subagent_id.as_ref().unwrap_or(&summary.session_id);
        let session = session_ids.iter().position(|known| known == id)? + 1;
        (citation.turn > 0).then(|| anchor(session, citation.turn))
    };
    let answer = &summary.answer;
    let (decisions, others): (Vec<_>, Vec<_>) =
        outline::of_answer(answer).into_iter().partition(|section| section.heading == DECISIONS);
    writeln!(out, "<section class=\"summary\">\n<h2>Summary</h2>")?;
    paragraphs(out, &answer.summary)?;
    decisions.iter().try_for_each(|decisions| section(out, decisions, &link))?;
    if !others.is_empty() || !answer.narrative.trim().is_empty() {
        writeln!(out, "<details><summary>What happened, and other notes</summary>")?;
        paragraphs(out, &answer.narrative)?;
        others.iter().try_for_each(|other| section(out, other, &link))?;
        writeln!(out, "</details>")?;
    }
    writeln!(out, "</section>")
}

fn paragraphs(out: &mut impl Write, prose: &str) -> io::Result<()> {
    outline::paragraphs(prose).iter().try_for_each(|text| writeln!(out, "<p>{}</p>", Escaped(text)))
}

fn section(
    out: &mut impl Write,
    section: &Section,
    link: &dyn Fn(&Citation) -> Option<String>,
) -> io::Result<()> {
    writeln!(out, "<h2>{}</h2>\n<ul>", Escaped(section.heading))?;
    for Item { text, badges, notes, citation } in &section.items {
        write!(out, "<li>{}", Escaped(&words::one_line(text)))?;
        badges.iter().try_for_each(|badge| write!(out, " <mark>{badge}</mark>"))?;
        for (label, note) in notes {
            let note = Escaped(&words::one_line(note)).to_string();
            match citation.as_ref().and_then(link).filter(|_| *label == SOURCE) {
                Some(anchor) => write!(out, "<small><a href=\"#{anchor}\">{note}</a></small>")?,
                None => write!(out, "<small>{label}: {note}</small>")?,
            }
        }
        writeln!(out, "</li>")?;
    }
    writeln!(out, "</ul>")
}
