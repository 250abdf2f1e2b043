//! daybook's own event stream as a source: an export, or what a plugin printed.

mod split;
mod validate;

pub(crate) use split::Splitter;

use base::error::{ErrorExt, Result};
use base::json::Field;
use base::lines::Lines;
use records::event::{Data, Event, Header};

use crate::source::{Files, SourceFile};
use crate::{About, Adapter, Agent, Emitter, Group, Head, Identity, Outline};

pub const ID: &str = "events";
/// The companion that holds a plugin's events. The transcript is then the file that it was given.
pub(crate) const CONVERTED: &str = "events";

fn is_own_event(text: &str) -> Option<bool> {
    let row: Probe<'_> = serde_json::from_str(text).ok()?;
    // ctxcrate's streams have the same envelope, and a digest in their header.
    let is_ctxcrate =
        row.data.json().contains("\"sha256\":") || row.data.json().contains("\"raw\":");
    let is_event = records::event::is_event_type(row.kind.tag())
        && row.schema_version.is_present()
        && row.session_id.is_present();
    Some(is_event && !is_ctxcrate)
}

pub(crate) struct Events;

#[derive(Default, serde::Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Probe<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    schema_version: Field<'a>,
    session_id: Field<'a>,
    data: Field<'a>,
}

impl Agent for Events {
    fn about(&self) -> About<'_> {
        About {
            id: ID,
            alias: Some("daybook"),
            version: "1",
            format: "daybook-events",
            description: "daybook's own event streams and JSON exports",
        }
    }
}

impl Adapter for Events {
    fn detect(&self, head: &Head) -> bool {
        split::is_document(head) || head.find_row(is_own_event) == Some(true)
    }

    fn unpack(&self, file: &SourceFile, head: &Head) -> Result<Option<Vec<Group>>> {
        if !self.detect(head) {
            return Ok(None);
        }
        let group = |transcript| Group {
            files: Files::new(transcript, Vec::new()),
            is_certain: true,
            may_have_parent: true,
        };
        let sessions =
            split::sessions(file, head).map_err(|error| error.about(file.path.display()))?;
        Ok(Some(sessions.into_iter().map(group).collect()))
    }

    fn identify(&self, files: &Files, _head: &Head) -> Identity {
        let Some((id, header)) = header(files) else { return Identity::default() };
        Identity {
            id: Some(id),
            external_id: header.source.external_id,
            cwd: header.cwd,
            ..Identity::default()
        }
    }

    fn parent_id(&self, files: &Files) -> Option<String> {
        header(files)?.1.parent
    }

    fn read(&self, files: &Files, _part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        let mut outline = Outline { is_not_resumable: true, ..Outline::default() };
        let mut lines = Lines::unlimited(stream(files).open()?);
        while let Some(line) = lines.next_line()? {
            let about_line =
                |error: base::error::Error| error.about(format_args!("line {}", line.number));
            let Some(event) = Event::parse(line.bytes).map_err(about_line)? else { continue };
            match event.data {
                Data::Imported(header) => {
                    outline.title.clone_from(&header.title);
                    outline.folders.extend(header.cwd.clone());
                    outline.header = Some(*header);
                }
                Data::End(_) => {}
                _ => out.forward(event, line.number)?,
            }
        }
        Ok(outline)
    }
}

fn stream(files: &Files) -> &SourceFile {
    files.get(CONVERTED).unwrap_or(&files.transcript)
}

fn header(files: &Files) -> Option<(String, Header)> {
    let event =
        Event::parse(Lines::new(stream(files).open().ok()?).next_line().ok()??.bytes).ok()??;
    let Data::Imported(header) = event.data else { return None };
    Some((event.session_id, *header))
}
