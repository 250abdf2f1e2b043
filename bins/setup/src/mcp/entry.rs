//! daybook's entry in an agent's table of MCP servers, in a JSON or a TOML file.

use std::collections::BTreeMap;
use std::path::Path;

use agents::wiring::{McpWiring, Syntax};
use base::error::{Error, Result};
use records::own_calls::MCP_SERVER;
use serde::{Deserialize, Serialize};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, value};

use crate::json_text::{At, JsonText};

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
}

impl Entry {
    /// Whether it starts a daybook's server.
    pub fn is_daybook(&self) -> bool {
        Path::new(&self.command).ends_with("daybook") && self.args.iter().any(|word| word == "mcp")
    }
}

/// The file that holds the table. An edit leaves the rest of it as it is.
pub enum ServerFile {
    Json(JsonText, &'static str),
    Toml(Box<DocumentMut>, &'static str),
}

impl ServerFile {
    pub fn parse(wiring: &McpWiring, text: Option<&str>) -> Result<Self> {
        Ok(match wiring.syntax {
            Syntax::Json => Self::Json(JsonText::parse(text)?, wiring.table),
            Syntax::Toml => {
                let document = text.unwrap_or_default().parse::<DocumentMut>();
                Self::Toml(document.map_err(|why| Error::new(why.message()))?.into(), wiring.table)
            }
        })
    }

    pub fn text(&self) -> String {
        match self {
            Self::Json(document, _) => document.text().to_owned(),
            Self::Toml(document, _) => document.to_string(),
        }
    }

    pub fn entry(&self) -> Result<Option<Entry>> {
        match self {
            Self::Json(document, table) => {
                Ok(Option::deserialize(&document.value()?[table][MCP_SERVER])?)
            }
            Self::Toml(document, table) => {
                let item = document.get(table).and_then(|servers| servers.get(MCP_SERVER));
                Ok(item.and_then(Item::as_table_like).map(toml_entry))
            }
        }
    }

    /// Sets the entry's own keys, and keeps those that the owner added, such as an approval.
    pub fn set(&mut self, entry: &Entry) -> Result<()> {
        match self {
            Self::Json(document, table) => {
                let (servers, own) = (At::Key(table), At::Key(MCP_SERVER));
                let found = document.value()?;
                if found[*table].is_null() {
                    return document.set(&[servers], &BTreeMap::from([(MCP_SERVER, entry)]));
                } else if found[*table][MCP_SERVER].is_null() {
                    return document.set(&[servers, own], entry);
                }
                document.set(&[servers, own, At::Key("command")], &entry.command)?;
                document.set(&[servers, own, At::Key("env")], &entry.env)
            }
            Self::Toml(document, table) => {
                let own = subtable(subtable(document.as_table_mut(), table)?, MCP_SERVER)?;
                own.insert("command", value(&entry.command));
                own.insert("args", value(Array::from_iter(&entry.args)));
                own.insert("env", value(InlineTable::from_iter(&entry.env)));
                Ok(())
            }
        }
    }

    pub fn remove(&mut self) -> Result<()> {
        match self {
            Self::Json(document, table) => document.remove(&[At::Key(table), At::Key(MCP_SERVER)]),
            Self::Toml(document, table) => {
                subtable(document.as_table_mut(), table)?.remove(MCP_SERVER);
                Ok(())
            }
        }
    }
}

fn toml_entry(table: &dyn TableLike) -> Entry {
    let words = table.get("args").and_then(Item::as_array).into_iter().flatten();
    let variables = table.get("env").and_then(Item::as_table_like).into_iter();
    let variable = |(name, value): (&str, &Item)| Some((name.into(), value.as_str()?.into()));
    Entry {
        command: table.get("command").and_then(Item::as_str).unwrap_or_default().to_owned(),
        args: words.filter_map(|word| Some(word.as_str()?.to_owned())).collect(),
        env: variables.flat_map(TableLike::iter).filter_map(variable).collect(),
    }
}

/// The table under `key`. A new one gets a header only once it has values of its own.
fn subtable<'a>(table: &'a mut dyn TableLike, key: &str) -> Result<&'a mut dyn TableLike> {
    let mut new = Table::new();
    new.set_implicit(true);
    let item = table.entry(key).or_insert(Item::Table(new));
    item.as_table_like_mut().ok_or_else(|| Error::new(format!("{key} should be a table")))
}
