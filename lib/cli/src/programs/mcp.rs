//! The command line of `mcp`.

use super::filters;
use crate::{Command, Flag, Program};

pub const PROJECT: Flag = filters::PROJECT.help("serve only this project's sessions").once();

pub static PROGRAM: Program = Program {
    name: "mcp",
    about: "Lets an agent search and read past sessions. It speaks the Model Context Protocol on \
        stdin and stdout. 'daybook install-mcp' registers it with Claude Code and Codex.",
    commands: &[Command::only("[FLAGS]").takes(&[&[PROJECT]])],
};
