//! A chat's state, folded from its log of changes. The older form is the state itself.

use std::collections::BTreeMap;
use std::fmt;

use base::error::Result;
use base::json::{self, Field};
use serde::Deserialize;

use crate::reading::items::{each_item, find_header};
use crate::source::SourceFile;
use crate::{Emitter, Head, Row};

/// A path longer than this is none of VS Code's.
const MAX_PATH_LENGTH: usize = 32;

/// A row of the log. `k` is a path of keys and indexes, and `v` the value.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Change<'a> {
    kind: Field<'a>,
    k: Field<'a>,
    v: Field<'a>,
    /// The length to cut a list to, before `v` is appended.
    i: Field<'a>,
    /// The fields of the state, or of a request.
    session_id: Field<'a>,
    custom_title: Field<'a>,
    requests: Field<'a>,
    request_id: Field<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Set,
    Append,
    Remove,
}

/// A JSON value that is parsed only as deep as a change reaches into it.
pub(super) enum Node {
    Text(String),
    Object(BTreeMap<String, Node>),
    List(Vec<Node>),
}

impl Node {
    fn of(value: Field<'_>) -> Self {
        Self::Text(if value.is_present() { value.json() } else { "null" }.to_owned())
    }

    fn items(list: Field<'_>) -> impl Iterator<Item = Field<'_>> {
        list.parse::<Vec<_>>().unwrap_or_default().into_iter()
    }

    fn as_list(&mut self) -> Option<&mut Vec<Self>> {
        if let Self::Text(text) = self {
            let items: Option<Vec<Field<'_>>> = json::parse::<Field<'_>>(text).ok()?.parse();
            *self = Self::List(items.unwrap_or_default().into_iter().map(Self::of).collect());
        }
        if let Self::List(items) = self { Some(items) } else { None }
    }

    fn child(&mut self, key: Field<'_>) -> Option<&mut Self> {
        let Some(name) = key.string() else {
            let (items, index) = (self.as_list()?, key.u64()? as usize);
            if index == items.len() {
                items.push(Self::of(Field::default()));
            }
            return items.get_mut(index);
        };
        if let Self::Text(text) = self {
            let fields: BTreeMap<String, Field<'_>> = json::parse(text).unwrap_or_default();
            *self = Self::Object(
                fields.into_iter().map(|(name, value)| (name, Self::of(value))).collect(),
            );
        }
        let Self::Object(fields) = self else { return None };
        Some(fields.entry(name).or_insert_with(|| Self::of(Field::default())))
    }

    fn apply(
        &mut self,
        path: &[Field<'_>],
        operation: Operation,
        change: &Change<'_>,
    ) -> Option<()> {
        let node = path.iter().try_fold(self, |node, &key| node.child(key))?;
        if operation != Operation::Append {
            *node = Self::of(change.v);
            return Some(());
        }
        let items = node.as_list()?;
        items.truncate(change.i.u64().map_or(usize::MAX, |length| length as usize));
        items.extend(Self::items(change.v).map(Self::of));
        Some(())
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |index: usize| if index > 0 { "," } else { "" };
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Object(fields) => {
                f.write_str("{")?;
                for (index, (name, value)) in fields.iter().enumerate() {
                    write!(f, "{}{}:{value}", comma(index), serde_json::json!(name))?;
                }
                f.write_str("}")
            }
            Self::List(items) => {
                f.write_str("[")?;
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", comma(index))?;
                }
                f.write_str("]")
            }
        }
    }
}

/// A prompt with all that answered it.
pub(super) struct Request {
    /// The line that added it.
    pub line: u64,
    id: Option<String>,
    pub value: Node,
}

#[derive(Default)]
pub(super) struct State {
    pub title: Option<String>,
    /// Every request that the log has held, in order.
    pub requests: Vec<Request>,
    /// Which of them the state's list has now. The others were taken back. `None` stands for one
    /// that was lost with the log's first row.
    pub current: Vec<Option<usize>>,
    has_first_row: bool,
}

pub(super) fn session_id(file: &SourceFile) -> Option<String> {
    find_header(file, &Head::of(file).ok()?, |text| {
        let change: Change<'_> = json::parse(text).ok()?;
        let state = if change.kind.u64() == Some(0) { change.v.parse()? } else { change };
        state.session_id.string()
    })
}

impl State {
    pub(super) fn fold(file: &SourceFile, out: &mut Emitter<'_>) -> Result<Self> {
        let mut state = Self::default();
        each_item(file, out, |row, out| {
            let change: Change<'_> = json::parse(row.text)?;
            out.begin_row(row, None, None);
            if !state.has_first_row
                && change.k.is_present()
                && state.requests.is_empty()
                && out.damage.is_empty()
            {
                out.report(
                    &file.path,
                    row.line,
                    "the chat's first row is missing, with what it held",
                );
            }
            if state.change(&change, row).is_none() {
                out.report(
                    &file.path,
                    row.line,
                    "a change does not fit the chat, and was not applied",
                );
            }
            Ok(())
        })?;
        Ok(state)
    }

    fn change(&mut self, change: &Change<'_>, row: &Row<'_>) -> Option<()> {
        let operation = match change.kind.u64() {
            Some(0) => {
                let state: Change<'_> = change.v.parse()?;
                self.current.clear();
                self.begin(&state, row.line);
                return Some(());
            }
            Some(1) => Operation::Set,
            Some(2) => Operation::Append,
            Some(3) => Operation::Remove,
            Some(_) => return None,
            None if change.request_id.is_present() => {
                self.push(json::parse(row.text).ok()?, row.line);
                return Some(());
            }
            None => {
                if change.session_id.is_present() || change.requests.is_present() {
                    self.begin(change, row.line);
                }
                return Some(());
            }
        };
        let path: Vec<Field<'_>> =
            change.k.parse().filter(|path: &Vec<_>| path.len() <= MAX_PATH_LENGTH)?;
        match (path.first()?.tag(), &path[1..]) {
            ("customTitle", []) => self.title = change.v.string(),
            ("requests", []) => {
                let kept = if operation == Operation::Append { change.i.u64() } else { Some(0) };
                if let Some(kept) = kept {
                    self.reach(kept as usize);
                    self.current.truncate(kept as usize);
                }
                Node::items(change.v).for_each(|request| self.push(request, row.line));
            }
            ("requests", [index, inner @ ..]) => {
                let index = index.u64()? as usize;
                self.reach(index.checked_add(1)?);
                let known = self.current.get_mut(index)?;
                let place = *known.get_or_insert_with(|| {
                    self.requests.push(Request {
                        line: row.line,
                        id: None,
                        value: Node::of(Field::default()),
                    });
                    self.requests.len() - 1
                });
                self.requests.get_mut(place)?.value.apply(inner, operation, change)?;
            }
            _ => {}
        }
        Some(())
    }

    fn begin(&mut self, state: &Change<'_>, line: u64) {
        self.has_first_row = true;
        self.title = state.custom_title.string();
        Node::items(state.requests).for_each(|request| self.push(request, line));
    }

    /// Without its first row, a log shows how many requests that held only by the indexes it uses.
    fn reach(&mut self, length: usize) {
        const MAX_LOST_REQUESTS: usize = 100_000;
        if !self.has_first_row && length <= MAX_LOST_REQUESTS {
            let lost = length.saturating_sub(self.current.len());
            self.current.splice(..0, std::iter::repeat_n(None, lost));
        }
    }

    /// A request that was cut from the list may come back changed, which is no rewind.
    fn push(&mut self, request: Field<'_>, line: u64) {
        let id = request.parse::<Change<'_>>().and_then(|fields| fields.request_id.string());
        let value = Node::of(request);
        let earlier = self.requests.iter().rposition(|known| id.is_some() && known.id == id);
        match earlier {
            Some(place) => self.requests[place].value = value,
            None => self.requests.push(Request { line, id, value }),
        }
        self.current.push(earlier.or(Some(self.requests.len() - 1)));
    }
}
