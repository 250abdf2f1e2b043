//! Views of a recovery and of blame.

use super::View;
use crate::options::Options;

pub fn view_of(_type_name: &str, _options: &Options) -> Option<Box<dyn View>> {
    None
}
