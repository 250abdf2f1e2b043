//! Times the row skimmer beside serde_json, on the transcripts that are named as arguments.

use std::collections::HashMap;
use std::hint::black_box;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use daybook_base::json::{self, Field};

const ROUNDS: usize = 9;

/// A row split into its fields, which is the first thing that an adapter does.
type Row<'a> = HashMap<&'a str, Field<'a>>;

/// How long `parse` takes for all lines, and how many it accepts.
fn time<'a>(lines: &[&'a str], parse: fn(&'a str) -> Option<Row<'a>>) -> (Duration, usize) {
    let start = Instant::now();
    let rows = lines.iter().filter(|line| black_box(parse(line)).is_some()).count();
    (start.elapsed(), rows)
}

fn main() -> io::Result<()> {
    let paths = std::env::args_os().skip(1).filter(|argument| argument != "--bench");
    let texts: Vec<String> = paths.map(fs_err::read_to_string).collect::<io::Result<_>>()?;
    let lines: Vec<&str> = texts.iter().flat_map(|text| text.lines()).collect();
    if lines.is_empty() {
        return Err(io::Error::other("name some transcripts after --"));
    }
    let (mut skimmer, mut serde) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        skimmer.push(time(&lines, |line| json::parse(line).ok()));
        serde.push(time(&lines, |line| serde_json::from_str(line).ok()));
    }
    for (name, mut rounds) in [("skimmer", skimmer), ("serde_json", serde)] {
        rounds.sort();
        let (median, rows) = rounds[ROUNDS / 2];
        writeln!(io::stdout(), "{name:<10}  {rows} rows  {median:.0?}")?;
    }
    Ok(())
}
