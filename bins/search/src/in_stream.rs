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
use library::store::{Library, resume_command};
use records::event::{Data, Event, Header};
use records::session::{Hit, Session};

use crate::counts::Counts;
use crate::in_library::{self, with_session};
use crate::rank::{Ranker, Tally, rounded};
use crate::{Hits, Search, snippet};

/// Whether stdin is a pipe or a file. A terminal, `/dev/null` and a parent's socket are not input.
pub fn is_piped() -> bool {
    let stdin = io::stdin().as_fd().try_clone_to_owned().map(std::fs::File::from);
    stdin.and_then(|file| file.metadata()).is_ok_and(|it| it.is_file() || it.file_type().is_fifo())
}

/// One session of the stream.
#[derive(Default)]
struct Seen {
    id: String,
    about: Hit,
    is_accepted: bool,
    tally: Tally<Hit>,
}

pub fn search(search: &Search, library: &Library, hits: &mut Hits<impl Write>) -> Result<()> {
    let (mut sessions, mut named) = (Vec::<Seen>::new(), HashSet::new());
    let (mut documents, mut lowered) = (Documents::default(), Vec::new());
    each_record(io::stdin().lock(), |record| {
        if record.type_name == "session" {
            named.insert(record.parse::<Session>()?.id);
            return Ok(());
        }
        let Some(event) = record.event()? else {
            return write_line(&mut hits.out, record.line);
        };
        if matches!(event.data, Data::Imported(_))
            || sessions.last().is_none_or(|seen| seen.id != event.session_id)
        {
            sessions.push(open(search, library, &event, &sessions));
            documents = Documents::default();
        }
        let Some((seen, document)) = sessions.last_mut().zip(documents.of(&event)) else {
            return Ok(());
        };
        if !search.classes.contains(&document.kind.class()) {
            return Ok(());
        }
        let hit = || snippet::hit(&search.query, &document, &library.redactor);
        if !search.every_match {
            seen.tally.add(&search.query, &document, &mut lowered, hit);
        } else if let Some(counts) = Counts::of(&search.query, &document, &mut lowered)
            .filter(|it| it.literal != 0 && seen.is_accepted)
        {
            // These are printed as they come, before any word's rarity is known.
            let score = rounded(counts.strengths(&search.query, &document).sum());
            hits.print(&with_session(Hit { score, ..hit() }, &seen.about))?;
        }
        Ok(())
    })?;

    let ranker = Ranker::new(&search.query, sessions.iter().map(|seen| &seen.tally));
    let accepted = sessions.iter().filter(|seen| seen.is_accepted);
    let mut ranked: Vec<_> =
        accepted.filter_map(|seen| Some((ranker.score(&seen.tally)?, &seen.about))).collect();
    ranked.sort_by(|((a, _), _), ((b, _), _)| b.total_cmp(a));
    let mut shown = HashSet::new();
    for ((score, hit), about) in
        ranked.into_iter().filter(|(_, about)| shown.insert(&about.session_id))
    {
        hits.print(&with_session(Hit { score: rounded(score), ..hit.clone() }, about))?;
    }
    if named.is_empty() { Ok(()) } else { in_library::search(search, library, Some(&named), hits) }
}

/// Starts a session. Its header may have been filtered out of the stream.
fn open(search: &Search, library: &Library, event: &Event, earlier: &[Seen]) -> Seen {
    let no_header = Header::default();
    let header = if let Data::Imported(header) = &event.data { header } else { &no_header };
    let (id, version) = (event.session_id.clone(), event.at.as_ref().map_or(1, |at| at.version));
    let parent = header.parent.as_ref().filter(|_| !search.filter.subagents);
    if let Some(parent) = parent.and_then(|parent| earlier.iter().rfind(|seen| seen.id == *parent))
    {
        let about = Hit { subagent_id: Some(id.clone()), version, ..parent.about.clone() };
        return Seen { id, about, is_accepted: parent.is_accepted, ..Seen::default() };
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
    let resumable = session.external_id.as_deref().filter(|_| header.parent.is_none());
    let resume = resumable.and_then(|external_id| {
        resume_command(&session.agent, external_id, session.cwd.as_deref())
    });
    let Session { agent, external_id, title, cwd, .. } = session;
    let about = Hit {
        session_id: id.clone(),
        external_id,
        agent,
        cwd,
        title,
        version,
        resume,
        ..Hit::default()
    };
    Seen { id, about, is_accepted, ..Seen::default() }
}
