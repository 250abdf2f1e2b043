//! Reading what is piped in: events, or records that name sessions of the library.

use std::collections::HashSet;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;

use agents::{Marks, extract};
use base::error::Result;
use base::lines::write_line;
use base::text;
use cli::each_record;
use library::document::Documents;
use library::{SpoolWriter, resume_command};
use records::event::{Data, Event, Header};
use records::session::{Hit, Session};

use crate::Search;
use crate::matches::Matcher;
use crate::output::HitWriter;

/// Whether stdin is a pipe or a file. A terminal, `/dev/null` and a parent's socket are not input.
pub fn is_piped() -> bool {
    let stdin = io::stdin().as_fd().try_clone_to_owned().map(std::fs::File::from);
    stdin
        .and_then(|file| file.metadata())
        .is_ok_and(|metadata| metadata.is_file() || metadata.file_type().is_fifo())
}

#[derive(Default)]
pub struct Stream {
    pub sessions: Vec<StreamSession>,
    /// The sessions that session records named.
    pub library_ids: HashSet<String>,
}

#[derive(Default)]
pub struct StreamSession {
    id: String,
    /// The fields that every hit in it has.
    pub fields: Hit,
    pub marks: Marks,
    is_accepted: bool,
    /// Where its text starts in the spool, if it is to be ranked.
    pub start: Option<u64>,
}

impl Stream {
    /// Reads stdin into the spool. With `--matches` nothing is ranked, so hits are printed at once.
    pub fn read(
        &mut self,
        search: &Search<'_>,
        spool: &mut SpoolWriter<'_>,
        hits: &mut HitWriter<impl Write>,
    ) -> Result<()> {
        let (mut documents, mut matcher) = (Documents::default(), Matcher::new(search, None));
        each_record(io::stdin().lock(), |record| {
            if record.type_name == "session" {
                self.library_ids.insert(record.parse::<Session>()?.id);
                return Ok(());
            }
            let Some(event) = record.event()? else {
                return write_line(&mut hits.out, record.line);
            };
            if matches!(event.data, Data::Imported(_))
                || self.sessions.last().is_none_or(|session| session.id != event.session_id)
            {
                let mut session = start_session(search, &event, &self.sessions);
                if session.is_accepted && !search.every_match {
                    session.start = Some(spool.start_text()?);
                }
                self.sessions.push(session);
                documents = Documents::default();
            }
            let Some((session, document)) = self.sessions.last_mut().zip(documents.of(&event))
            else {
                return Ok(());
            };
            if !session.is_accepted || !search.classes.contains(&document.kind.class()) {
                Ok(())
            } else if search.every_match {
                let hit = matcher.hit(&document, &session.fields);
                hit.map_or(Ok(()), |hit| hits.print(&Hit { rewound: event.rewound, ..hit }))
            } else {
                if event.rewound {
                    session.marks.rewound.insert(event.seq..event.seq.saturating_add(1));
                }
                spool.add(document)
            }
        })
    }
}

/// Starts a session. Its header may have been filtered out of the stream.
fn start_session(search: &Search<'_>, event: &Event, earlier: &[StreamSession]) -> StreamSession {
    let no_header = Header::default();
    let header = if let Data::Imported(header) = &event.data { header } else { &no_header };
    let (id, version) = (event.session_id.clone(), event.at.as_ref().map_or(1, |at| at.version));
    if !search.filter.subagents
        && let Some(parent_id) = &header.parent
        && let Some(parent) = earlier.iter().rfind(|session| session.id == *parent_id)
    {
        let fields = Hit { subagent_id: Some(id.clone()), version, ..parent.fields.clone() };
        return StreamSession {
            id,
            fields,
            is_accepted: parent.is_accepted,
            ..StreamSession::default()
        };
    }
    let mut session = Session::default();
    (session.agent, session.external_id) =
        (header.adapter.id.clone(), header.source.external_id.clone());
    session.title =
        header.title.as_deref().and_then(|title| extract::title(&search.library.redactor, title));
    (session.cwd, session.started, session.updated) =
        (header.cwd.clone(), header.started.clone(), header.updated.clone());
    session.branch.clone_from(&header.branch);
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
    let fields = Hit {
        session_id: id.clone(),
        external_id,
        agent,
        // Only the library knows the repository.
        project: cwd.as_deref().map(|cwd| text::project_name(cwd).to_owned()),
        cwd,
        title,
        version,
        resume,
        ..Hit::default()
    };
    StreamSession { id, fields, is_accepted, ..StreamSession::default() }
}
