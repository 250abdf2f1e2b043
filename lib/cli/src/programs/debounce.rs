//! The command line of `debounce`.

use crate::{Command, Flag, Program};

pub const BG: Flag = Flag::switch("--bg", "detach from the terminal");
pub const STOP: Flag = Flag::switch("--stop", "stop the daemon and whatever it is running");
pub(crate) const STATUS: Flag =
    Flag::switch("--status", "say whether one is running, and exit 1 if not");

pub const ACTIONS: &[Flag] = &[BG, STOP, STATUS];

pub static PROGRAM: Program = Program {
    name: "debounce",
    about: "Follows the hook journal, and runs COMMAND once every session has been quiet for \
        quiet_minutes, and every scan_interval_minutes. It does nothing unless processing_mode is \
        background. The default COMMAND is\n'daybook process --unattended --quiet'.",
    commands: &[Command::only("[--bg] [-- COMMAND...]\n--stop | --status").takes(&[ACTIONS])],
};
