//! The command line of `extract`.

use crate::{Command, Completion, Flag, Program};

pub const ADAPTER: Flag =
    Flag::value("--adapter", "NAME", "read files as this format instead of detecting it")
        .completes(Completion::Adapters);
pub const MAX_BYTES: Flag =
    Flag::value("--max-bytes", "SIZE", "how far a compressed file may expand (default 4G)");
pub const RAW: Flag = Flag::switch("--raw", "add each source row as data.raw");

pub static PROGRAM: Program = Program {
    name: "extract",
    about: "Prints the events of transcripts as JSON lines, not redacted. A PATH is a file, a \
        folder, an agent's home, or - for stdin. With no PATH, stdin holds a transcript, or session \
        records from 'store list' or\n'daybook list --json'.",
    commands: &[Command::only("[FLAGS] [PATH...]").takes(&[&[ADAPTER, RAW, MAX_BYTES]])],
};
