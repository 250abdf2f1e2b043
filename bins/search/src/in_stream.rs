//! Searching what is piped in: events, or the sessions that records name.

use std::collections::HashSet;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;

use agents::extract;
use base::error::Result;
use base::lines::write_line;
use cli::each_record;
use library::document::Documents;
use library::{Library, resume_command};
use records::event::{Data, Event, Header};
use records::session::{Hit, Session};

use crate::counts::Counts;
use crate::in_library::{self, with_session};
use crate::rank::{Ranker, SessionCounts, rounded_score};
use crate::{HitWriter, Search, snippet};

/// Whether stdin is a pipe or a file. A terminal, `/dev/null` and a parent's socket are not input.
pub fn is_piped() -> bool {
    let stdin = io::stdin().as_fd().try_clone_to_owned().map(std::fs::File::from);
    stdin
        .and_then(|file| file.metadata())
        .is_ok_and(|metadata| metadata.is_file() || metadata.file_type().is_fifo())
}

/// One session of the stream.
#[derive(Default)]
struct StreamSession {
    id: String,
    /// The fields that every hit in it has.
    session_fields: Hit,
    is_accepted: bool,
    counts: SessionCounts<Hit>,
}

pub fn search(search: &Search, library: &Library, hits: &mut HitWriter<impl Write>) -> Result<()> {
    let (mut sessions, mut library_ids) = (Vec::<StreamSession>::new(), HashSet::new());
    let (mut documents, mut lowered) = (Documents::default(), Vec::new());
    each_record(io::stdin().lock(), |record| {
        if record.type_name == "session" {
            library_ids.insert(record.parse::<Session>()?.id);
            return Ok(());
        }
        let Some(event) = record.event()? else {
            return write_line(&mut hits.out, record.line);
        };
        if matches!(event.data, Data::Imported(_))
            || sessions.last().is_none_or(|session| session.id != event.session_id)
        {
            sessions.push(start_session(search, library, &event, &sessions));
            documents = Documents::default();
        }
        let Some((current, document)) = sessions.last_mut().zip(documents.of(&event)) else {
            return Ok(());
        };
        if !search.classes.contains(&document.kind.class()) {
            return Ok(());
        }
        let hit = || snippet::hit(&search.query, &document, &library.redactor);
        if !search.every_match {
            current.counts.add(&search.query, &document, &mut lowered, hit);
        } else if let Some(counts) = Counts::of(&search.query, &document, &mut lowered)
            && counts.has_literal()
            && current.is_accepted
        {
            // These are printed as they come, so their scores cannot use any word's IDF.
            let score = rounded_score(counts.term_scores(&search.query, &document).sum());
            hits.print(&with_session(Hit { score, ..hit() }, &current.session_fields))?;
        }
        Ok(())
    })?;

    let ranker = Ranker::new(&search.query, sessions.iter().map(|session| &session.counts));
    let accepted = sessions.iter().filter(|session| session.is_accepted);
    let mut ranked: Vec<_> = accepted
        .filter_map(|session| Some((ranker.score(&session.counts)?, &session.session_fields)))
        .collect();
    ranked.sort_by(|((a, _), _), ((b, _), _)| b.total_cmp(a));
    let mut shown = HashSet::new();
    for ((score, hit), session_fields) in
        ranked.into_iter().filter(|(_, session_fields)| shown.insert(&session_fields.session_id))
    {
        hits.print(&with_session(
            Hit { score: rounded_score(score), ..hit.clone() },
            session_fields,
        ))?;
    }
    if library_ids.is_empty() {
        Ok(())
    } else {
        in_library::search(search, library, Some(&library_ids), hits)
    }
}

/// Starts a session. Its header may have been filtered out of the stream.
fn start_session(
    search: &Search,
    library: &Library,
    event: &Event,
    earlier: &[StreamSession],
) -> StreamSession {
    let no_header = Header::default();
    let header = if let Data::Imported(header) = &event.data { header } else { &no_header };
    let (id, version) = (event.session_id.clone(), event.at.as_ref().map_or(1, |at| at.version));
    if !search.filter.subagents
        && let Some(parent_id) = &header.parent
        && let Some(parent) = earlier.iter().rfind(|session| session.id == *parent_id)
    {
        let session_fields =
            Hit { subagent_id: Some(id.clone()), version, ..parent.session_fields.clone() };
        return StreamSession {
            id,
            session_fields,
            is_accepted: parent.is_accepted,
            ..StreamSession::default()
        };
    }
    let mut session = Session::default();
    (session.agent, session.external_id) =
        (header.adapter.id.clone(), header.source.external_id.clone());
    session.title =
        header.title.as_deref().and_then(|title| extract::title(&library.redactor, title));
    (session.cwd, session.started, session.updated) =
        (header.cwd.clone(), header.started.clone(), header.updated.clone());
    let filter = &search.filter;
    let is_accepted = filter.passes(&session)
        && (filter.roots.is_empty()
            || header.cwd.as_deref().is_some_and(|cwd| filter.is_under_root(cwd)));
    let resume = match (&session.external_id, &header.parent) {
        (Some(external_id), None) => {
            resume_command(&session.agent, external_id, session.cwd.as_deref())
        }
        _ => None,
    };
    let Session { agent, external_id, title, cwd, .. } = session;
    let session_fields = Hit {
        session_id: id.clone(),
        external_id,
        agent,
        cwd,
        title,
        version,
        resume,
        ..Hit::default()
    };
    StreamSession { id, session_fields, is_accepted, ..StreamSession::default() }
}
