//! Views of what a run of the model did.

mod batch;
mod scribe;

use super::View;
use crate::options::{Format, Options};

pub fn view_of(type_name: &str, options: &Options) -> Option<Box<dyn View>> {
    Some(match (type_name, options.format) {
        ("estimate", Format::Text) => Box::new(batch::Estimates::new()),
        ("mark", Format::Text) => Box::new(batch::Marks { only_given_up: options.brief }),
        ("batch", Format::Text) => Box::new(batch::Counts),
        ("receipt", Format::Text) => Box::new(scribe::Receipts),
        ("extraction", Format::Text) => Box::new(scribe::Extractions),
        _ => return None,
    })
}
