//! Agents' logs that no adapter reads. The generic one would misread them, so they are refused.

use base::error::Error;
use base::json::Field;
use serde::Deserialize;

use crate::Head;
use crate::reading::items::find_item;

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Probe<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    owner: Field<'a>,
    step_index: Field<'a>,
    source: Field<'a>,
    #[serde(rename = "sessionId")]
    session_id: Field<'a>,
    #[serde(rename = "workspaceDirectory")]
    workspace: Field<'a>,
}

/// The error for a file that opens like one of these logs.
pub(crate) fn refusal(head: &Head) -> Option<Error> {
    let agent = find_item(head, |text| {
        let row: Probe<'_> = base::json::parse(text).ok()?;
        if row.kind.tag() == "session_start" && row.owner.is_present() {
            Some("Factory Droid")
        } else if row.session_id.is_present() && row.workspace.is_present() {
            Some("Continue")
        } else if row.step_index.is_present() && row.source.is_present() {
            Some("Antigravity")
        } else {
            None
        }
    })?;
    Some(Error::new(format!(
        "this is a log of {agent}, which daybook does not read; '--adapter json' keeps it, and finds some of its messages"
    )))
}
