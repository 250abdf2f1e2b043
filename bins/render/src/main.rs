//! `render`: shows any of daybook's records to a person.

mod briefing;
mod browse;
mod choose;
mod clock;
mod handover;
mod html;
mod markdown;
mod options;
mod outline;
mod pager;
mod pages;
mod screen;
mod style;
mod table;
mod views;
mod words;

use std::io::{self, Read, Write};
use std::process::ExitCode;

use base::error::Result;
use cli::Args;
use cli::programs::render::PROGRAM;

use choose::SessionList;
use options::{Mode, Options};
use screen::Screen;
use views::Views;

fn main() -> ExitCode {
    cli::run(&PROGRAM, run)
}

fn run(args: &Args) -> Result<u8> {
    let options = Options::parse(args)?;
    let (input, clock) = (io::stdin().lock(), &options.clock);
    let mut out = Screen::open(&options)?;
    let status = match &options.mode {
        Mode::Show => show(input, &options, &mut out).map(|()| cli::SUCCESS),
        Mode::UpdatePages(home) => {
            let show = |records| show(records, &options, &mut out);
            handover::through_chronicle_pages(home, options.zone_name.as_deref(), show)
        }
        Mode::Briefing(briefing) => briefing.write(input, clock, &mut out).map(|()| cli::SUCCESS),
        Mode::Page(kind) => pages::write(*kind, input, clock, &mut out).map(|()| cli::SUCCESS),
        Mode::Numbered => {
            out.write_all(SessionList::read(input, clock)?.text().as_bytes())?;
            Ok(cli::SUCCESS)
        }
        Mode::Browse(query) => browse::browse(input, query, clock, &mut out),
        Mode::Rows => browse::write_rows(input, clock, &mut out).map(|()| cli::SUCCESS),
        Mode::Choose(verb) => SessionList::read(input, clock)?.choose(verb, &mut out),
    };
    // The pager is waited for even after an error.
    let closed = out.close();
    status.and_then(|status| closed.map(|()| status))
}

fn show(input: impl Read, options: &Options, out: &mut Screen) -> Result<()> {
    let mut views = Views::new(options);
    let read = cli::each_record(input, |record| {
        let shown = views.show(record, out);
        if record.is_last_buffered {
            out.flush()?;
        }
        shown
    });
    // What was read before an error is still shown.
    let finished = views.finish(out);
    read.and(finished)
}
