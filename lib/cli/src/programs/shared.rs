//! The flags that every command takes.

use crate::Flag;

pub const LIBRARY: Flag =
    Flag::value("--library", "DIR", "use this folder instead of $DAYBOOK_HOME or ~/.daybook");
pub const PLUGIN: Flag = Flag::value("--plugin", "PROGRAM", "read one more format").repeatable();
pub const HELP: Flag = Flag::switch("--help", "describe the command").alias("-h");
pub const VERSION: Flag = Flag::switch("--version", "print the version").alias("-V");
const EXEC_PATH: Flag = Flag::switch("--exec-path", "print the folder of the programs");
pub(crate) const VERB: Flag =
    Flag::value("--verb", "NAME", "read the rest as that verb's command line");

/// The driver acts on these before it starts a workflow. scripts/daybook names them too.
pub const OF_DRIVER: &[Flag] = &[LIBRARY, PLUGIN, HELP, VERSION, EXEC_PATH];
pub(crate) const OF_PROGRAMS: &[Flag] = &[LIBRARY, PLUGIN, HELP, VERSION, VERB];
