//! The session and the turn, for an agent that calls `book` in the middle of one.

use base::error::Result;
use library::Library;
use library::home::Home;
use records::event::{Data, Event, Origin};
use records::summary::Claim;
use records::turn::Turns;

/// A session that is making a call is among the few that were active last.
const ACTIVE_SESSIONS: usize = 5;

/// The recent session that made a tool call, itself or through a subagent.
pub fn session_of_call(call_id: &str, home: &Home) -> Result<Option<String>> {
    let library = Library::open(home.clone())?;
    let Ok(catalog) = cli::catalog(&library) else { return Ok(None) };
    for entry in catalog.sessions().take(ACTIVE_SESSIONS) {
        let mut has_call = false;
        each_live_event(&library, &entry.session.id, |event| {
            has_call |= matches!(event.data, Data::ToolCall(call) if call.call_id == call_id);
        })?;
        if has_call {
            return Ok(Some(entry.session.id.clone()));
        }
    }
    Ok(None)
}

/// Fills in the claim's session and turn, if they are missing and the transcript can be found.
pub fn fill_session_and_turn(mut claim: Claim, home: &Home) -> Result<Claim> {
    if claim.session_id.is_empty() {
        let variables = agents::wiring::all().into_iter().map(|wiring| wiring.session_id_variable);
        let mut named = variables.flat_map(std::env::var);
        claim.session_id = named.find(|id| !id.is_empty()).unwrap_or_default();
    }
    if claim.session_id.is_empty() {
        return Ok(claim);
    }
    let library = Library::open(home.clone())?;
    let Ok(catalog) = cli::catalog(&library) else { return Ok(claim) };
    let name = catalog
        .find(&claim.session_id)
        .map_or(&claim.session_id, |entry| &entry.session.id)
        .clone();
    let (mut turns, mut latest, mut quoted) = (Turns::default(), None, None);
    each_live_event(&library, &name, |event| {
        turns.advance(&event);
        if turns.speaker() == claim.speaker && turns.number() > 0 {
            latest = Some(turns.number());
            if claim.quote.as_deref().is_some_and(|quote| says(&event, quote)) {
                quoted = latest;
            }
        }
        claim.session_id = event.session_id;
    })?;
    Ok(Claim { turn: claim.turn.or(quoted).or(latest), ..claim })
}

fn each_live_event(library: &Library, name: &str, mut take: impl FnMut(Event)) -> Result<()> {
    library.run_store("live", &[name.as_ref()], |events| {
        cli::each_record(events, |record| {
            record.event().map(|event| event.into_iter().for_each(&mut take))
        })
    })
}

fn says(event: &Event, quote: &str) -> bool {
    matches!(&event.data, Data::Message(message)
        if message.origin != Origin::Injected && message.content.plain().contains(quote))
}
