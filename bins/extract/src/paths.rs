//! Extracting transcripts from the disk, each session followed by its subagents.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use agents::discover::{Found, Neighbourhood, Survey};
use agents::extract::{Reading, Source, Streaming};
use agents::source::SourceFile;
use agents::{Adapter, Head};
use base::error::Result;

use crate::printer::Printer;

pub fn extract(
    paths: &[PathBuf],
    forced: Option<&'static dyn Adapter>,
    how: &Streaming<'_>,
    out: &mut Printer,
) -> Result<()> {
    let mut survey = Survey::default();
    let mut found = Vec::new();
    for path in paths {
        let (before, problems) = (found.len(), survey.problems.len());
        for inside in survey.path(path).into_iter().map(Found::into_sessions) {
            inside.map_or_else(|problem| survey.problems.push(problem), |more| found.extend(more));
        }
        if found.len() == before && survey.problems.len() == problems {
            cli::warn(format_args!("{}: no transcripts here", path.display()));
        }
    }
    survey.problems.drain(..).for_each(cli::fail);
    extract_found(&found, &mut survey, forced, how, out)
}

pub fn extract_found(
    found: &[Found],
    survey: &mut Survey,
    forced: Option<&'static dyn Adapter>,
    how: &Streaming<'_>,
    out: &mut Printer,
) -> Result<()> {
    let mut related = Related::default();
    let mut asked = Vec::new();
    for found in found {
        let Some(source) = cli::keep_going(Source::identify(found, forced))?.flatten() else {
            continue;
        };
        if let Some(adapter) = found.adapter {
            related.add_neighbours(survey.around(adapter, found.path()));
        }
        related.add_child(&source);
        asked.push(source);
    }
    let ids: HashSet<&str> = asked.iter().map(|source| source.id.as_str()).collect();
    let is_top =
        |source: &&Source| source.parent.as_deref().is_none_or(|parent| !ids.contains(parent));
    let mut done = HashSet::new();
    // The second round finds nothing new, unless parents form a loop.
    for source in asked.iter().filter(is_top).chain(&asked) {
        related.stream(source, how, &mut done, out)?;
    }
    Ok(())
}

/// What the files around the transcripts add: subagents with files of their own, and titles.
#[derive(Default)]
struct Related {
    neighbourhoods: Vec<Arc<Neighbourhood>>,
    children: HashMap<String, Vec<Source>>,
    titles_by_last_row: HashMap<String, String>,
}

impl Related {
    fn add_neighbours(&mut self, around: Arc<Neighbourhood>) {
        if self.neighbourhoods.iter().rev().any(|known| Arc::ptr_eq(known, &around)) {
            return;
        }
        for found in &around.found {
            if found.group.may_have_parent {
                Source::identify(found, None)
                    .iter()
                    .flatten()
                    .for_each(|source| self.add_child(source));
            } else if let Some((adapter, head)) =
                found.adapter.zip(Head::of(&found.group.files.transcript).ok())
            {
                self.titles_by_last_row.extend(adapter.lent_titles(&head));
            }
        }
        self.neighbourhoods.push(around);
    }

    fn add_child(&mut self, source: &Source) {
        let Some(parent) = &source.parent else { return };
        let siblings = self.children.entry(parent.clone()).or_default();
        if siblings.iter().all(|sibling| sibling.id != source.id) {
            siblings.push(source.clone());
        }
    }

    fn stream<'a>(
        &'a self,
        source: &'a Source,
        how: &Streaming<'_>,
        done: &mut HashSet<(&'a Path, &'a str)>,
        out: &mut Printer,
    ) -> Result<()> {
        if !done.insert((&source.files.transcript.path, &source.id)) {
            return Ok(());
        }
        let children = |id: &str| self.children.get(id).into_iter().flatten();
        let amend = |reading: &mut Reading| {
            reading.header.children.extend(children(&reading.id).map(|child| child.id.clone()));
            let title_from_other = reading
                .outline
                .last_rows
                .iter()
                .rev()
                .find_map(|row| self.titles_by_last_row.get(row));
            if reading.outline.title.is_none()
                && reading.header.parent.is_none()
                && let Some(title) = title_from_other
            {
                reading.header.title = agents::extract::title(how.redactor, title);
            }
        };
        let streamed = source.stream(None, how, &amend, &mut |event| out.event(event));
        if cli::keep_going(streamed)?.is_some() {
            source.files.iter().filter_map(SourceFile::cut_warning).for_each(cli::warn);
        }
        children(&source.id).try_for_each(|child| self.stream(child, how, done, out))
    }
}
