//! A view for each type of record, and the choice between them.

mod adapters;
pub mod attribution;
mod chronicle;
pub mod events;
mod forgotten;
pub mod hits;
mod hooks;
mod json;
mod passages;
mod process;
mod recovery;
mod reports;
mod secrets;
mod sessions;
mod setup;
mod sync;

use base::error::Result;
use records::event::is_event_type;
use records::line::Record;

use crate::options::Format::{Array, Html, Json, Markdown, Text};
use crate::options::Options;
use crate::screen::Screen;

use events::Detail;

/// Shows records of one type. It is created at the first such record, and kept until the input
/// ends.
pub trait View {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()>;

    /// Prints what is buffered, because a record of another type is next.
    fn flush_pending(&mut self, _out: &mut Screen) -> Result<()> {
        Ok(())
    }

    /// The input has ended.
    fn finish(&mut self, out: &mut Screen) -> Result<()> {
        self.flush_pending(out)
    }
}

/// The name under which all types of event share a view.
const EVENTS: &str = "session.imported";

/// The view of a type in the chosen format. A record that has none is ignored.
fn view_of(type_name: &str, options: &Options) -> Option<Box<dyn View>> {
    Some(match (type_name, options.format) {
        (EVENTS, Text) => events::text(options),
        (EVENTS, Markdown) => events::markdown(options),
        (EVENTS, Html) => events::html(options),
        ("session", Text) => Box::new(sessions::Sessions::new(options)),
        ("hit", Text) => match options.part.max_bytes {
            Some(budget) => Box::new(passages::Passages::new(options.hit_commands.clone(), budget)),
            None => Box::new(hits::Hits::new(options)),
        },
        ("import", Text) => Box::new(reports::Import),
        ("sync", Text) => Box::new(sync::Synced),
        ("verify", Text) => Box::new(reports::Verify),
        ("forgotten", Text) => Box::new(forgotten::Forgotten),
        ("adapter", Text) => Box::new(adapters::Adapters::new()),
        ("secret", Text) => Box::new(secrets::Secrets::default()),
        _ => {
            let groups = [
                hooks::view_of,
                process::view_of,
                chronicle::view_of,
                recovery::view_of,
                attribution::view_of,
                setup::view_of,
            ];
            return groups.into_iter().find_map(|view_of| view_of(type_name, options));
        }
    })
}

/// The views that the input has needed so far. The one in use is last.
pub struct Views<'a> {
    options: &'a Options,
    json: Option<json::Json>,
    open: Vec<(String, Box<dyn View>)>,
}

impl<'a> Views<'a> {
    pub fn new(options: &'a Options) -> Self {
        let is_json = matches!(options.format, Json | Array);
        let json = is_json.then(|| json::Json::new(options.format == Array));
        Self { options, json, open: Vec::new() }
    }

    pub fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        if let Some(json) = &mut self.json {
            return json.show(record, out);
        }
        let shows_summary =
            self.options.format == Html || self.options.part.detail == Detail::Summary;
        let is_for_events =
            is_event_type(&record.type_name) || (shows_summary && record.type_name == "summary");
        let name = if is_for_events { EVENTS } else { &record.type_name };
        if self.open.last().is_none_or(|(current, _)| current != name) {
            let next = match self.open.iter().position(|(known, _)| known == name) {
                Some(at) => Some(self.open.remove(at)),
                None => view_of(name, self.options).map(|view| (name.to_owned(), view)),
            };
            let Some(next) = next else { return Ok(()) };
            if let Some((_, current)) = self.open.last_mut() {
                current.flush_pending(out)?;
            }
            self.open.push(next);
        }
        self.open.last_mut().map_or(Ok(()), |(_, view)| view.show(record, out))
    }

    pub fn finish(&mut self, out: &mut Screen) -> Result<()> {
        if let Some(json) = &mut self.json {
            return json.finish(out);
        }
        self.open.iter_mut().try_for_each(|(_, view)| view.finish(out))
    }
}
