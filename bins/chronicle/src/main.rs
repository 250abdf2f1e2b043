//! `chronicle`: reads the library as projects, each a numbered run of sessions.

mod browse;
mod chapter;
mod dedup;
mod figures;
mod gist;
mod pages;
mod rewind;
mod stats;

use std::io::Write;
use std::process::ExitCode;

use base::error::{Error, ErrorExt};
use cli::Args;

const USAGE: &str = "\
usage: chronicle projects [FILTER...]
       chronicle timeline [FILTER...]
       chronicle sessions [PROJECT]
       chronicle rewind [--project PROJECT] [N | --since N | --diff N]
       chronicle rewind [--project PROJECT] --summary N | --delete N | --prune
       chronicle select [PROJECT]
       chronicle figures [--select] [--timezone ZONE] [PROJECT]
       chronicle stats [--by GROUP] [--timezone ZONE] [FILTER...]
       chronicle pages [--timezone ZONE] < RECORDS

Prints records about projects, as JSON lines. It calls no model. Only 'pages' writes.
A PROJECT, or --project PROJECT, is a key, a path, or a folder's name or part of one.
The default is the current folder. A FILTER is one of 'store list'.

  projects  each project, with its sessions done, pending and failed
  timeline  the latest sessions of all projects: 20, or --limit N
  sessions  one project, its sessions, and what happened in each
  rewind    one project and its sessions, numbered from the oldest
              N            what happened in that session
              --since N    what happened from that session on
              --diff N     what that session had and no earlier one did
            or session records, for the next stage to act on:
              --summary N  from that session on, each with its summary
              --delete N   that session, for 'store drop'
              --prune      those whose summary has no decision, likewise
  select    the session and summary records of one project, oldest first
  figures   the numbers for a project's charts; --select adds those records
  stats     sessions, prompts and tokens by day, project, agent or model
  pages     update the pages under projects/, and pass the records on
";

fn main() -> ExitCode {
    cli::run("chronicle", || {
        let (mut args, mut out) = (Args::new(USAGE), cli::stdout()?);
        match args.subcommand()?.as_deref() {
            Some("projects") => browse::projects(args, &mut out),
            Some("timeline") => browse::timeline(args, &mut out),
            Some("sessions") => browse::sessions(args, &mut out),
            Some("rewind") => rewind::run(args, &mut out),
            Some("select") => browse::select(args, &mut out),
            Some("figures") => browse::figures(args, &mut out),
            Some("pages") => pages::run(args, &mut out),
            Some("stats") => stats::run(args, &mut out),
            Some(other) => Err(Error::usage(format!("'{other}' is not a command of chronicle"))),
            None => Err(Error::usage("a command is needed")),
        }?;
        out.flush()?;
        Ok(cli::SUCCESS)
    })
}
