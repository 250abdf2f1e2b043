//! `render`: shows any of daybook's records to a person.

mod clock;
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

use std::io::{self, IsTerminal, Read, Write};
use std::process::ExitCode;

use options::Options;
use pages::Pages;
use screen::Screen;
use views::Views;

fn main() -> ExitCode {
    cli::run("render", || {
        let options = Options::parse()?;
        let mut out = Screen::open(&options)?;
        let mut views = Views::new(&options);
        let mut pages = options.pages.clone().map(Pages::new);
        // `--pages` has work to do without any input.
        let input = io::stdin().lock().take(if io::stdin().is_terminal() { 0 } else { u64::MAX });
        let read = cli::each_record(input, |record| {
            pages.iter_mut().try_for_each(|pages| pages.note(record))?;
            let shown = views.show(record, &mut out);
            if record.is_last_buffered {
                out.flush()?;
            }
            shown
        });
        // What was read before a fault is still shown and written, and the pager is always waited for.
        let written = pages.map_or(Ok(()), |pages| {
            pages.write(&options.clock, &mut |page| views.show_own(page, &mut out))
        });
        let finished = views.finish(&mut out);
        let closed = out.close();
        written.and(read).and(finished).and(closed).map(|()| cli::SUCCESS)
    })
}
