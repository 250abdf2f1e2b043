//! A chat's rows in `state.vscdb`. Only the keys named here are read: others hold sign-in tokens,
//! and most of a store that may reach 100 GB.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::Path;

use base::json::{self, Field, Shape};
use rusqlite::Connection;
use serde::Deserialize;

use super::Cursor;
use super::bubbles::Bubble;
use super::keys::without_keys;
use crate::Adapter;
use crate::database::rows::{each, number, text, write_json};
use crate::database::{DatabaseReader, Queried, Tables};
use crate::reading::fields::{self, list, object};
use crate::source::Stamp;

const CHAT: &str = "composerData:";
const BUBBLE: &str = "bubbleId:";
const REQUEST_CONTEXT: &str = "messageRequestContext:";
const FILE_CONTENT: &str = "composer.content.";

/// A chat's own row, its header, or an object in those.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Chat<'a> {
    composer_id: Field<'a>,
    created_at: Field<'a>,
    full_conversation_headers_only: Field<'a>,
    bubble_id: Field<'a>,
    /// The messages themselves, in the oldest chats.
    conversation: Field<'a>,
    sub_composer_ids: Field<'a>,
    subagent_composer_ids: Field<'a>,
    subagent_info: Field<'a>,
    parent_composer_id: Field<'a>,
    workspace_identifier: Field<'a>,
    uri: Shape<Location<'a>>,
    all_composers: Field<'a>,
    project_layouts: Field<'a>,
    list_dir_v2_result: Shape<Location<'a>>,
    before_content_id: Field<'a>,
    after_content_id: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Location<'a> {
    fs_path: Field<'a>,
    directory_tree_root: Field<'a>,
    abs_path: Field<'a>,
}

/// What other rows say of a chat.
#[derive(Default, Clone)]
struct Links {
    folder: Option<String>,
    parent: Option<String>,
}

impl Links {
    fn add(&mut self, chat: &Chat<'_>) {
        let folder = object::<Chat<'_>>(chat.workspace_identifier).uri.fs_path.string();
        let parent = object::<Chat<'_>>(chat.subagent_info).parent_composer_id.string();
        *self =
            Self { folder: folder.or(self.folder.take()), parent: parent.or(self.parent.take()) };
    }
}

impl DatabaseReader for Cursor {
    fn adapter(&self) -> &'static dyn Adapter {
        &Self
    }

    fn recognize(&self, _path: &Path, tables: &[String]) -> Option<Box<dyn Tables>> {
        let is_ours = tables.iter().any(|table| table == "cursorDiskKV");
        is_ours.then(|| Box::new(Store { tables: tables.to_vec(), links: None }) as _)
    }
}

struct Store {
    tables: Vec<String>,
    /// By chat. They are read when the first chat is.
    links: Option<HashMap<String, Links>>,
}

/// Calls `visit` with the rest of each key that starts with `prefix`, which ends in a colon, and
/// with the row of the key and `columns`.
fn each_key(
    db: &Connection,
    prefix: &str,
    columns: &str,
    mut visit: impl FnMut(&str, &rusqlite::Row<'_>),
) -> Queried<()> {
    let sql =
        format!("SELECT key, {columns} FROM cursorDiskKV WHERE key > ?1 AND key < ?2 ORDER BY key");
    let end = format!("{};", prefix.strip_suffix(':').unwrap_or(prefix));
    each(db, &sql, &[prefix, &end], |row| {
        text(row, 0).strip_prefix(prefix).into_iter().for_each(|rest| visit(rest, row));
        Ok(())
    })
}

fn value(db: &Connection, key: &str) -> Queried<Option<String>> {
    let mut found = None;
    each(db, "SELECT value FROM cursorDiskKV WHERE key = ?1 AND value NOTNULL", &[key], |row| {
        found = Some(text(row, 0).into_owned());
        Ok(())
    })?;
    Ok(found)
}

impl Store {
    fn read_links(&self, db: &Connection) -> Queried<HashMap<String, Links>> {
        let mut links: HashMap<String, Links> = HashMap::new();
        // The headers moved to a table of their own in version 3.12.
        let headers = [
            ("ItemTable", "SELECT '', value FROM ItemTable WHERE key = 'composer.composerHeaders'"),
            ("composerHeaders", "SELECT composerId, value FROM composerHeaders"),
        ];
        for (_, sql) in
            headers.iter().filter(|(name, _)| self.tables.iter().any(|table| table == name))
        {
            each(db, sql, &[], |row| {
                let value = text(row, 1);
                let header: Chat<'_> = json::parse(&value).unwrap_or_default();
                links.entry(text(row, 0).into_owned()).or_default().add(&header);
                for header in list::<Chat<'_>>(header.all_composers) {
                    links.entry(header.composer_id.tag().to_owned()).or_default().add(&header);
                }
                Ok(())
            })?;
        }
        each_key(db, CHAT, "value", |id, row| {
            let value = text(row, 1);
            let chat: Chat<'_> = json::parse(&value).unwrap_or_default();
            let lists = [chat.sub_composer_ids, chat.subagent_composer_ids];
            for child in lists.into_iter().filter_map(Field::parse::<Vec<String>>).flatten() {
                links.entry(child).or_default().parent = Some(id.to_owned());
            }
        })?;
        Ok(links)
    }
}

impl Tables for Store {
    /// A write replaces a row, which gives it a new number.
    fn list(&mut self, db: &Connection) -> Queried<BTreeMap<String, Stamp>> {
        let mut stamps: BTreeMap<String, Stamp> = BTreeMap::new();
        for prefix in [CHAT, BUBBLE] {
            each_key(db, prefix, "rowid, octet_length(value)", |key, row| {
                let id = key.split(':').next().unwrap_or(key);
                if prefix == CHAT && number(row, 2) > 0 {
                    stamps.insert(id.to_owned(), Stamp::default());
                }
                if let Some(stamp) = stamps.get_mut(id) {
                    stamp.add_row(number(row, 1), number(row, 2));
                }
            })?;
        }
        Ok(stamps)
    }

    fn write(&mut self, db: &Connection, id: &str, rows: &mut dyn Write) -> Queried<Vec<u8>> {
        let own_row = value(db, &format!("{CHAT}{id}"))?.unwrap_or_default();
        let own_row = without_keys(&own_row);
        let parsed = json::parse::<Chat<'_>>(&own_row);
        let (is_listed, chat) = (parsed.is_ok(), parsed.unwrap_or_default());
        let order = bubble_order(db, id, &chat)?;
        let inline: Vec<Field<'_>> = chat.conversation.parse().unwrap_or_default();
        // A draft has no messages.
        if order.is_empty() && inline.is_empty() {
            return Ok(Vec::new());
        }

        let all_links = self.links.take().map_or_else(|| self.read_links(db), Ok)?;
        let mut links = self.links.insert(all_links).get(id).cloned().unwrap_or_default();
        links.add(&chat);
        let folder = links
            .folder
            .map_or_else(|| folder_shown_to_model(db, id), |folder| Ok(Some(folder)))?;
        let time = fields::timestamp(chat.created_at);
        let head = serde_json::json!({
            "cursorChat": id, "createdAt": time, "folder": folder, "parent": links.parent,
        });
        writeln!(rows, "{head}")?;
        for bubble in inline {
            write_bubble(db, bubble.json(), true, rows)?;
        }
        for (bubble_id, is_in_chat) in order {
            if let Some(bubble) = value(db, &format!("{BUBBLE}{id}:{bubble_id}"))? {
                write_bubble(db, &without_keys(&bubble), is_in_chat || !is_listed, rows)?;
            }
        }
        Ok(own_row.into_owned().into_bytes())
    }
}

/// The ids of a chat's bubbles, and whether it still lists each. Going back to an earlier prompt
/// leaves rows that it does not list, and those are put where their times say.
fn bubble_order(db: &Connection, id: &str, chat: &Chat<'_>) -> Queried<Vec<(String, bool)>> {
    let mut times = HashMap::new();
    each_key(db, &format!("{BUBBLE}{id}:"), "value", |bubble_id, row| {
        let value = text(row, 1);
        if !value.is_empty() {
            let bubble: Bubble<'_> = json::parse(&value).unwrap_or_default();
            times.insert(bubble_id.to_owned(), fields::timestamp(bubble.created_at));
        }
    })?;
    let headers = list::<Chat<'_>>(chat.full_conversation_headers_only);
    let listed: Vec<_> =
        headers.iter().filter_map(|header| times.remove_entry(header.bubble_id.tag())).collect();
    let mut unlisted: Vec<_> =
        times.into_iter().map(|(bubble_id, time)| (time, bubble_id)).collect();
    unlisted.sort_unstable();
    let (mut unlisted, mut order) = (unlisted.into_iter().peekable(), Vec::new());
    for (bubble_id, time) in listed {
        let earlier = std::iter::from_fn(|| unlisted.next_if(|(other, _)| *other < time));
        order.extend(earlier.map(|(_, bubble_id)| (bubble_id, false)));
        order.push((bubble_id, true));
    }
    order.extend(unlisted.map(|(_, bubble_id)| (bubble_id, false)));
    Ok(order)
}

/// Writes `{"bubble":…}`, with the whole file `before` and `after` an edit where Cursor kept them.
fn write_bubble(
    db: &Connection,
    bubble: &str,
    is_in_chat: bool,
    out: &mut dyn Write,
) -> Queried<()> {
    out.write_all(br#"{"bubble":"#)?;
    write_json(bubble, out)?;
    let parsed: Bubble<'_> = json::parse(bubble).unwrap_or_default();
    let result = parsed.tool_former_data.result;
    let result = result.str().unwrap_or_else(|| result.json().into());
    let result: Chat<'_> = json::parse(&result).unwrap_or_default();
    for (name, key) in [("before", result.before_content_id), ("after", result.after_content_id)] {
        if key.tag().starts_with(FILE_CONTENT)
            && let Some(content) = value(db, key.tag())?
        {
            write!(out, r#","{name}":{}"#, serde_json::json!(content))?;
        }
    }
    Ok(out.write_all(if is_in_chat { b"}\n" } else { b",\"unlisted\":true}\n" })?)
}

/// Older chats name no folder, but each request gave the model a listing of it.
fn folder_shown_to_model(db: &Connection, id: &str) -> Queried<Option<String>> {
    let root_in = |context: &str| {
        let layouts: Vec<String> =
            json::parse::<Chat<'_>>(context).ok()?.project_layouts.parse()?;
        let layout: Chat<'_> = json::parse(layouts.first()?).ok()?;
        object::<Location<'_>>(layout.list_dir_v2_result.directory_tree_root).abs_path.string()
    };
    let mut folder = None;
    each_key(db, &format!("{REQUEST_CONTEXT}{id}:"), "value", |_, row| {
        folder = folder.take().or_else(|| root_in(&text(row, 1)));
    })?;
    Ok(folder)
}
