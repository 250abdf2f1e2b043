//! The commands that list projects, or print all of one.

use std::collections::HashMap;
use std::io::Write;

use base::error::{Error, ErrorExt, Result};
use base::lines::write_record;
use base::time::{self, Zone};
use cli::Args;
use cli::programs::chronicle::{PROJECT, SELECT, TIMEZONE};
use library::Filter;
use library::project::Project;

use crate::chapter::Reader;

const DEFAULT_TIMELINE_LIMIT: usize = 20;

pub fn projects(args: &Args, out: &mut impl Write) -> Result<()> {
    let mut filter = filter(args)?;
    let limit = filter.limit.take().unwrap_or(usize::MAX);
    let reader = Reader::open(args)?;
    let mut projects = Project::all(&reader.catalog);
    for project in &mut projects {
        project.sessions.retain(|entry| filter.accepts(&reader.library, &reader.catalog, entry));
    }
    projects.retain(|project| !project.sessions.is_empty());
    if projects.is_empty() {
        explain_empty_result(&reader);
    }
    let mut shown = projects.iter().take(limit);
    shown.try_for_each(|project| write_record(out, &reader.project(project)))
}

pub fn timeline(args: &Args, out: &mut impl Write) -> Result<()> {
    let mut filter = filter(args)?;
    filter.limit.get_or_insert(DEFAULT_TIMELINE_LIMIT);
    let reader = Reader::open(args)?;
    let projects = Project::all(&reader.catalog);
    let numbers: HashMap<&str, _> = (projects.iter())
        .flat_map(|project| {
            project.numbered().map(move |(number, entry)| (&*entry.session.id, (project, number)))
        })
        .collect();
    let mut latest = filter.select(&reader.library, &reader.catalog).peekable();
    if latest.peek().is_none() {
        explain_empty_result(&reader);
    }
    for entry in latest {
        if let Some(&(project, number)) = numbers.get(&*entry.session.id) {
            write_record(out, &reader.chapter(project, number, entry))?;
        }
    }
    Ok(())
}

pub fn sessions(args: &Args, out: &mut impl Write) -> Result<()> {
    let name = project_name(args)?;
    let reader = Reader::open(args)?;
    let project = Project::find(&reader.catalog, name.as_deref())?;
    reader.print_list(&project, out)?;
    reader.print_details(&project, project.numbered(), out)
}

pub fn select(args: &Args, out: &mut impl Write) -> Result<()> {
    let name = project_name(args)?;
    let reader = Reader::open(args)?;
    reader.print_records(&Project::find(&reader.catalog, name.as_deref())?.sessions, out)
}

pub fn figures(args: &Args, out: &mut impl Write) -> Result<()> {
    let (name, with_records) = (project_name(args)?, args.has(SELECT));
    let reader = Reader::open(args)?;
    let project = Project::find(&reader.catalog, name.as_deref())?;
    let zone = args.get(TIMEZONE)?.map_or_else(time::local_zone, |Zone(zone)| zone);
    write_record(
        out,
        &crate::figures::count_project(&reader.library, &reader.catalog, &project, &zone)?,
    )?;
    if with_records { reader.print_records(&project.sessions, out) } else { Ok(()) }
}

fn filter(args: &Args) -> Result<Filter> {
    args.no_operands()?;
    args.filter()
}

/// The one project that the command line names, if any.
fn project_name(args: &Args) -> Result<Option<String>> {
    let mut names = args.get_all(PROJECT)?;
    names.extend(args.words());
    match names.pop() {
        Some(_) if !names.is_empty() => Err(Error::usage("name one project")),
        name => Ok(name),
    }
}

fn explain_empty_result(reader: &Reader) {
    cli::say(match reader.catalog.sessions().next() {
        Some(_) => "no session matches; 'daybook query projects' lists what there is",
        None => "the library has no sessions; run 'daybook import'",
    });
}
