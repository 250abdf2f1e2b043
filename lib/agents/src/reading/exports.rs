//! A chat service's data export: a list of conversations, in a JSON file or in a ZIP.
//!
//! Each conversation becomes a source of its own, with its fields on the first line and a message on
//! each line after. So an export that repeats a conversation adds nothing.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Write};
use std::path::Path;
use std::sync::Arc;

use base::error::{Error, Result};
use base::id::fingerprint;
use base::json::{self, Field};
use memchr::memmem;

use super::folders::name;
use super::scan::{Kind, scan, write_compact};
use super::{fields, salvage, zip};
use crate::source::{Bytes, Files, SourceFile, Spool, TRANSCRIPT};
use crate::{Group, Head, Identity};

/// An object's fields, sorted by name.
pub(crate) type Fields<'a> = BTreeMap<String, Field<'a>>;

pub(crate) struct Export {
    /// The field of a conversation that holds its messages. It tells the services apart.
    pub messages_key: &'static str,
    /// A field that each conversation has as well.
    pub time_key: &'static str,
    pub id_keys: &'static [&'static str],
    /// The messages, in the order in which they are to be read.
    pub messages: for<'a> fn(Field<'a>, &Fields<'a>) -> Vec<Field<'a>>,
}

impl Export {
    pub(crate) fn detect(&self, head: &Head) -> bool {
        self.detect_conversation(head) || self.detect_list(head)
    }

    pub(crate) fn identify(&self, head: &Head) -> Identity {
        fields::identity(head.find_row(|text| self.id(&json::parse(text).ok()?)), None)
    }

    /// Whether the file starts as this service's list of conversations, or as one of them.
    fn detect_list(&self, head: &Head) -> bool {
        // The first conversation may be longer than the head, so it is closed at its messages.
        let list = head.bytes.trim_ascii_start();
        let first = list.strip_prefix(b"[").unwrap_or(list).trim_ascii_start();
        let key = format!("\"{}\"", self.messages_key);
        memmem::find_iter(first, key.as_bytes()).any(|start| {
            let closed = format!("{}{key}:0}}", String::from_utf8_lossy(&first[..start]));
            json::parse::<Fields<'_>>(&closed).is_ok()
                && memmem::find(first, format!("\"{}\"", self.time_key).as_bytes()).is_some()
        })
    }

    /// Whether the file is one conversation, as `unpack` gives it.
    fn detect_conversation(&self, head: &Head) -> bool {
        let is_ours = |text: &str| {
            let fields: Fields<'_> = json::parse(text).ok()?;
            Some(fields.get(SPLIT_KEY).is_some_and(|split| split.tag() == self.messages_key))
        };
        head.find_row(is_ours) == Some(true)
    }

    fn id(&self, fields: &Fields<'_>) -> Option<String> {
        self.id_keys.iter().find_map(|key| fields.get(*key)?.string())
    }

    /// The conversations in a file. `None` if it is not this service's export.
    pub(crate) fn unpack(&self, file: &SourceFile, head: &Head) -> Result<Option<Vec<Group>>> {
        let lists = if zip::detect(head) {
            zip::members(file, is_list_name, |_| false)?
        } else if self.detect_list(head) && !self.detect_conversation(head) {
            vec![file.clone()]
        } else {
            return Ok(None);
        };
        let mut groups = None;
        for list in lists {
            if self.detect_list(&Head::of(&list)?) {
                self.split(&list, groups.get_or_insert_default())?;
            }
        }
        Ok(groups)
    }

    fn split(&self, list: &SourceFile, groups: &mut Vec<Group>) -> Result<()> {
        let mut file = tempfile::tempfile()?;
        let (spool, mut end) = (Spool::whole(file.try_clone()?), 0);
        let mut add = |place: String, bytes: Bytes| {
            let path = list.path.join(place.replace('/', "_"));
            let source = SourceFile { name: TRANSCRIPT.to_owned(), path, bytes };
            let files = Files::new(source, Vec::new());
            groups.push(Group { files, is_certain: true, may_have_parent: false });
        };
        let failure = scan(BufReader::new(list.open_text()?), &mut |item| {
            let (text, _) = salvage::clean(item.bytes);
            let Some((id, rows)) = self.rows(&text) else {
                let what = match item.kind {
                    Kind::Cut => "the export is cut off; the conversations before this were read",
                    _ => "a conversation is damaged, or has no id; the others were read",
                };
                add(format!("line {}", item.line), Bytes::Elsewhere(Arc::new(Unreadable(what))));
                return None;
            };
            let range = end..end + rows.len() as u64;
            end = range.end;
            add(id, Bytes::Elsewhere(Arc::new(spool.share(range, fingerprint(&rows)))));
            file.write_all(&rows).err()
        })?;
        failure.map_or(Ok(()), |why| Err(why.into()))
    }

    fn rows(&self, conversation: &str) -> Option<(String, Vec<u8>)> {
        let mut fields: Fields<'_> = json::parse(conversation).ok()?;
        let messages = (self.messages)(fields.remove(self.messages_key)?, &fields);
        let mut rows = Vec::with_capacity(conversation.len());
        let mut write = || -> io::Result<()> {
            write!(rows, r#"{{"{SPLIT_KEY}":"{}""#, self.messages_key)?;
            for (key, value) in fields.iter().filter(|(_, value)| value.is_present()) {
                write!(rows, ",{}:", serde_json::json!(key))?;
                write_compact(value.json().as_bytes(), &mut rows)?;
            }
            rows.extend(b"}\n");
            for message in &messages {
                write_compact(message.json().as_bytes(), &mut rows)?;
                rows.push(b'\n');
            }
            Ok(())
        };
        write().ok()?;
        Some((self.id(&fields)?, rows))
    }
}

/// The first row's field that names the list whose items follow.
pub(crate) const SPLIT_KEY: &str = "daybook_rows";

/// `conversations.json`, or `conversations-000.json` and onward. The rest is account data.
fn is_list_name(member: &str) -> bool {
    let name = name(Path::new(member));
    name.starts_with("conversations") && name.ends_with(".json")
}

/// A conversation that fails when it is opened, so that it is counted and the others are kept.
#[derive(Debug)]
struct Unreadable(&'static str);

impl crate::source::Open for Unreadable {
    fn open(&self) -> Result<Box<dyn io::Read>> {
        Err(Error::new(self.0))
    }
}
