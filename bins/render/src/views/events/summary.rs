//! `--summary`: what the model wrote about a session, in place of its timeline.

use base::error::Result;
use records::summary::Summary;

use super::block::Block;
use super::printer::Printer;
use super::{Heading, Layout, Step};
use crate::options::Options;
use crate::outline::{self, Section};
use crate::screen::Screen;
use crate::style::Color;
use crate::words;

pub struct SummaryText {
    printer: Printer,
    max_bytes: Option<usize>,
    /// The session whose summary is still to come.
    waiting: Option<Heading>,
    is_first: bool,
}

impl SummaryText {
    pub fn new(options: &Options) -> Self {
        let (printer, max_bytes) = (Printer::new(&options.part), options.part.max_bytes);
        Self { printer, max_bytes, waiting: None, is_first: true }
    }

    fn report_missing(&mut self) {
        if let Some(heading) = self.waiting.take() {
            let id = words::short_id(&heading.id);
            cli::fail(format_args!("session {id} has no summary; 'daybook process' writes them"));
        }
    }
}

impl Layout for SummaryText {
    fn session(&mut self, heading: &Heading, _out: &mut Screen) -> Result<()> {
        if !heading.follows_parent {
            self.report_missing();
            self.waiting = Some(heading.clone());
        }
        Ok(())
    }

    fn entry(&mut self, _step: &Step, _out: &mut Screen) -> Result<()> {
        Ok(())
    }

    fn summary(&mut self, summary: Summary, out: &mut Screen) -> Result<()> {
        let Some(mut heading) = self.waiting.take_if(|heading| heading.id == summary.session_id)
        else {
            return Ok(());
        };
        if let Some(title) = summary.title() {
            heading.title = words::one_line(title);
        }
        out.page_if_long();
        self.printer.begin(&heading);
        self.printer
            .print(heading.block(std::mem::take(&mut self.is_first), self.max_bytes), out)?;
        let answer = &summary.answer;
        let overview =
            if summary.empty { "This session held no real work." } else { &answer.summary };
        let texts = [
            ("Summary", overview.to_owned()),
            ("What happened", answer.narrative.clone()),
            ("Tags", answer.tags.join(", ")),
        ];
        let [overview, narrative, tags] = texts.map(|(name, text)| prose(name, &text));
        let sections = outline::of_answer(answer);
        let blocks =
            [overview, narrative].into_iter().chain(sections.iter().map(section)).chain([tags]);
        // The sections are numbered in place of events, so that `--from` can name one.
        for (block, seq) in blocks.filter(|block| block.len() > 0).zip(1..) {
            self.printer.print(Block { seq, ..block }, out)?;
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Screen) -> Result<()> {
        self.report_missing();
        self.printer.finish(None, out)
    }
}

fn headed(name: &str) -> Block<'static> {
    Block { label: vec![(Color::Tool, format!("{name}:"))], ..Block::default() }
}

fn prose(name: &str, text: &str) -> Block<'static> {
    let mut block = headed(name);
    block.push(Color::Plain, outline::paragraphs(text).join("\n\n"));
    block
}

fn section(section: &Section) -> Block<'static> {
    let mut block = headed(section.heading);
    block.push(Color::Plain, "\n");
    for item in &section.items {
        let badges = (!item.badges.is_empty()).then(|| format!(" [{}]", item.badges.join(", ")));
        let color = if item.notes.is_empty() { Color::Plain } else { Color::Bold };
        block.push(
            color,
            format!("- {}{}", words::one_line(&item.text), badges.unwrap_or_default()),
        );
        for (label, note) in &item.notes {
            block.push(Color::Plain, format!("  {label}: {}", words::one_line(note)));
        }
    }
    block
}
