//! Views of what a run of the model did.

use super::View;
use crate::options::Options;

pub fn view_of(_type_name: &str, _options: &Options) -> Option<Box<dyn View>> {
    None
}
