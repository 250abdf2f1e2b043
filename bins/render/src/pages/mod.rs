//! `--as-page`: formats the records on stdin as one of the pages under `projects/`.

mod chronicle;
mod insight;
mod session;
mod story;
mod summary;

use std::io::{Read, Write};

use base::error::{Error, Result};
use records::chronicle::PageKind;

use crate::clock::Clock;

pub fn write(kind: PageKind, input: impl Read, clock: &Clock, out: &mut impl Write) -> Result<()> {
    match kind {
        PageKind::Session => session::write(input, clock, out),
        PageKind::Chronicle => chronicle::write(input, clock, out),
        PageKind::Story => story::write(input, clock, out),
        PageKind::Insight => insight::write(input, out),
    }
}

fn missing_record(type_name: &str) -> Error {
    Error::new(format!("this page needs a {type_name} record first; see daybook-render(1)"))
}
