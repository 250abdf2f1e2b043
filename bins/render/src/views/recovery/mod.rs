//! Views of a recovery.

mod report;

use super::View;
use crate::options::{Format, Options};

pub fn view_of(type_name: &str, options: &Options) -> Option<Box<dyn View>> {
    Some(match (type_name, options.format) {
        ("file", Format::Text) => Box::new(report::Files::new(options.clock.clone())),
        ("unreplayed", Format::Text) => Box::new(report::Omissions::default()),
        ("recovery", Format::Text) => Box::new(report::Summary),
        _ => return None,
    })
}
