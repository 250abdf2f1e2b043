//! The session and the turn, for an agent that calls `book` in the middle of one.

use std::path::Path;

use agents::Detail;
use agents::discover::{Found, Survey};
use agents::extract::Source;
use base::error::Result;
use library::home::Home;
use library::store::Library;
use records::event::{Data, Origin};
use records::summary::Claim;
use records::turn::Turns;

/// Fills in what was left out, as far as the transcript can be found.
pub fn place(mut claim: Claim, home: &Home) -> Result<Claim> {
    if claim.session_id.is_empty() {
        let variables = agents::wiring::all().into_iter().map(|wiring| wiring.session_id_variable);
        let mut named = variables.flat_map(std::env::var);
        claim.session_id = named.find(|id| !id.is_empty()).unwrap_or_default();
    }
    let library = Library::open(home.clone())?;
    let Some(source) = transcript(&library, &claim.session_id) else { return Ok(claim) };
    let (mut turns, mut latest, mut quoted) = (Turns::default(), None, None);
    source.read(None, &library.redactor, Detail::Words, &mut |event| {
        turns.advance(&event);
        if turns.speaker() == claim.speaker && turns.number() > 0 {
            latest = Some(turns.number());
            if let (Data::Message(said), Some(quote)) = (&event.data, &claim.quote)
                && said.origin != Origin::Injected
                && said.content.plain().contains(quote)
            {
                quoted = latest;
            }
        }
        Ok(())
    })?;
    Ok(Claim { session_id: source.id, turn: claim.turn.or(quoted).or(latest), ..claim })
}

/// The agent's own file, since the library's copy lacks the turn that is under way.
fn transcript(library: &Library, id: &str) -> Option<Source> {
    let identify = |found: &Found| Source::identify(found, None).ok().flatten();
    let catalog = library.catalog().ok().filter(|_| !id.is_empty())?;
    if let Ok(entry) = catalog.find(id) {
        let files = Survey::default().path_with_subagents(Path::new(&entry.session.source));
        let live = files.iter().filter_map(identify).find(|source| source.id == entry.session.id);
        return live.or_else(|| library.source(entry).ok().filter(|_| entry.part.is_none()));
    }
    let files = Survey::default().homes();
    let likely = files.iter().filter(|found| found.path().to_string_lossy().contains(id));
    likely.filter_map(identify).find(|source| source.external_id.as_deref() == Some(id))
}
