//! Export ZIPs: a root log, `subagents/<id>/` logs, and attachments.

use std::collections::BTreeMap;
use std::path::Path;

use base::error::Result;

use super::{check_version, rank};
use crate::reading::folders::name;
use crate::reading::zip::members;
use crate::source::{Files, SourceFile, TRANSCRIPT};
use crate::{Group, Head};

/// The sessions in a ZIP, the root first and with the attachments. `None` if it holds no log.
pub(crate) fn unpack(zip: &SourceFile) -> Result<Option<Vec<Group>>> {
    let (mut logs, mut attachments) = (BTreeMap::new(), Vec::new());
    for file in members(zip, |_| true, |member| rank(name(Path::new(member))).is_some())? {
        let path = Path::new(&file.name);
        match rank(name(path)) {
            Some(rank) if !path.starts_with("files") => {
                let folder = path.with_file_name("");
                logs.entry(folder).or_insert_with(BTreeMap::new).insert(rank, file);
            }
            _ if path.starts_with("media") || path.starts_with("files") => attachments.push(file),
            _ => {}
        }
    }
    let mut groups = Vec::new();
    for (_, mut log) in logs.into_values().filter_map(|mut generations| generations.pop_last()) {
        check_version(&log, &Head::of(&log)?)?;
        log.name = TRANSCRIPT.to_owned();
        if groups.is_empty() {
            log.path.clone_from(&zip.path);
        }
        let files = Files::new(log, std::mem::take(&mut attachments));
        groups.push(Group { files, is_certain: true, may_have_parent: false });
    }
    Ok(if groups.is_empty() { None } else { Some(groups) })
}
