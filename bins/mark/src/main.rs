//! mark: remembers what is done, failed or due.

mod lock;
mod pending;
mod record;
mod scribe;

use std::process::ExitCode;

use base::error::{Error, ErrorExt};
use cli::Args;

const USAGE: &str = "\
usage: mark pending [--force] [--retry-failed] [--limit N] [--unattended] < SESSIONS
       mark state < SESSIONS
       mark record < OUTCOMES
       mark lock [--unattended | --scribe] [--quiet] -- COMMAND...
       mark target
       mark queue [--from-line N] TRANSCRIPT|ID
       mark due [--pending] [--limit N] [TRANSCRIPT|ID]

Remembers which sessions are summarized, which failed, and how far the scribe has read.

  pending  pass on the session records that need a summary, least tried first
             --force         those that have one too
             --retry-failed  those that were given up on too
             --limit N       only the first N
             --unattended    not those that failed lately
  state    print a mark for each session: unprocessed, done, retriable or terminal
  record   take note of summaries, failures and the scribe's deliveries
  lock     run COMMAND with the processing lock held, and pass signals on to it
             --unattended    if the lock is taken, do nothing
             --scribe        take the scribe's lock, and wait only briefly for it
             --quiet         do not say that the lock is taken
  target   print the transcript or id that a hook payload on stdin names
  queue    queue a session for the scribe
             --from-line N   have it read from that line
  due      print the records of the sessions that the scribe should read
             --pending       the queue too; with no operand, all that have grown too
             --limit N       at most N (default 3)

  --library DIR  use this folder instead of $DAYBOOK_HOME or ~/.daybook
";

fn main() -> ExitCode {
    cli::run("mark", || {
        let mut args = Args::new(USAGE);
        match args.subcommand()?.as_deref() {
            Some("pending") => pending::pending(args),
            Some("state") => pending::state(args),
            Some("record") => record::run(args),
            Some("lock") => lock::run(args),
            Some("target") => scribe::target(args),
            Some("queue") => scribe::queue(args),
            Some("due") => scribe::due(args),
            Some(other) => Err(Error::usage(format!("'{other}' is not a subcommand"))),
            None => Err(Error::usage("name a subcommand")),
        }
    })
}
