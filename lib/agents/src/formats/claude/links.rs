//! Whether new rows refer only to recent ones. One that goes back further may be a rewind.

use std::collections::HashSet;

use base::json::Field;
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Links<'a> {
    uuid: Field<'a>,
    parent_uuid: Field<'a>,
    leaf_uuid: Field<'a>,
}

pub(crate) fn stay_within(recent: &[u8], added: &[u8]) -> bool {
    let links = |rows| {
        let lines = <[u8]>::split(rows, |&byte| byte == b'\n');
        lines
            .filter_map(|line| base::json::parse::<Links<'_>>(std::str::from_utf8(line).ok()?).ok())
    };
    let mut known: HashSet<&str> = links(recent).map(|row| row.uuid.json()).collect();
    links(added).all(|row| {
        let named = [row.parent_uuid, row.leaf_uuid];
        let is_within = named.iter().all(|id| !id.is_present() || known.contains(id.json()));
        known.insert(row.uuid.json());
        is_within
    })
}
