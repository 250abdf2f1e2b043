//! `render`: shows any of daybook's records to a person.

mod clock;
mod html;
mod markdown;
mod options;
mod pager;
mod screen;
mod style;
mod table;
mod views;
mod words;

use std::io::{self, Write};
use std::process::ExitCode;

use daybook::internal::{cli, record};

use options::Options;
use screen::Screen;
use views::Views;

fn main() -> ExitCode {
    cli::run("render", || {
        let options = Options::parse()?;
        let mut out = Screen::open(&options)?;
        let mut views = Views::new(&options);
        let read = record::each_record(io::stdin().lock(), |record| {
            let shown = views.show(record, &mut out);
            if record.is_last_buffered {
                out.flush()?;
            }
            shown
        });
        // What was read before a fault is still shown, and the pager is always waited for.
        let finished = views.finish(&mut out);
        let closed = out.close();
        read.and(finished).and(closed).map(|()| cli::SUCCESS)
    })
}
