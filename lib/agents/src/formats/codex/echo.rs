//! Removes from a script's output the output of its commands, which their own results hold.

use std::borrow::Cow;
use std::collections::VecDeque;

use base::text::start_within;

use super::output::{self, Output};

const MAX_OUTPUTS: usize = 64;
/// Well above what a model is shown of one output, so an echo of a longer one was cut anyway.
const MAX_OUTPUT_BYTES: usize = 64 << 10;
/// Text shorter than this may be among a script's own words by chance.
const DISTINCT_BYTES: usize = 32;

/// The output of the items since a script began.
#[derive(Default)]
pub(crate) struct Echoes {
    scripts: usize,
    outputs: VecDeque<String>,
}

impl Echoes {
    pub(crate) fn begin_script(&mut self) {
        self.scripts += 1;
    }

    pub(crate) fn note(&mut self, output: &str) {
        if self.scripts == 0 {
            return;
        }
        if self.outputs.len() == MAX_OUTPUTS {
            self.outputs.pop_front();
        }
        self.outputs.push_back(start_within(output.trim(), MAX_OUTPUT_BYTES).to_owned());
    }

    /// Leaves only the script's own output.
    pub(crate) fn end_script(&mut self, blocks: &mut Vec<Cow<'_, str>>) {
        blocks.retain(|block| !self.is_echo(Output::of_command(block).text.trim()));
        for block in blocks {
            for output in self.outputs.iter().filter(|output| output.len() >= DISTINCT_BYTES) {
                if block.contains(output.as_str()) {
                    *block = block.replacen(output.as_str(), "", 1).into();
                }
            }
        }
        self.scripts = self.scripts.saturating_sub(1);
        if self.scripts == 0 {
            self.outputs.clear();
        }
    }

    fn is_echo(&self, text: &str) -> bool {
        let cut = if output::is_truncated(text) { text.split_once("\n\n") } else { None };
        let start = cut.and_then(|(_, body)| body.as_bytes().get(..DISTINCT_BYTES));
        let is_start_of =
            |output: &str| start.is_some_and(|start| output.as_bytes().starts_with(start));
        // A patch that worked answers with an empty object.
        self.outputs.iter().any(|output| text == output || text == "{}" || is_start_of(output))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_cut_and_embedded_echoes_go() {
        let long = "a line that is long enough to be distinct";
        let mut echoes = Echoes::default();
        echoes.begin_script();
        echoes.note("ok\n");
        echoes.note(&format!("{long}\n"));
        let cut = format!("Warning: truncated output\nTotal output lines: 9\n\n{}…", &long[..35]);
        let mut blocks = vec!["ok\n".into(), cut.into(), format!("ok: {long}").into()];
        echoes.end_script(&mut blocks);
        assert_eq!(blocks, ["ok: "]);
    }
}
