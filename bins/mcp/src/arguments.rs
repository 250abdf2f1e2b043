//! From a tool call's arguments to the words of a command line.
//!
//! A value is joined to its flag by `=`, and operands follow `--`, so no value can become a flag.

use base::error::{Error, Result};
use base::text::one_line;
use serde_json::{Map, Value};

use crate::tools::{Kind, MAX_BYTES, Parameter};

#[derive(Default)]
pub struct Arguments {
    pub flags: Vec<String>,
    /// In the order in which the tool declares them.
    operands: Vec<(&'static str, String)>,
    pub max_bytes: Option<usize>,
}

impl Arguments {
    pub fn read(parameters: &[&Parameter], mut given: Map<String, Value>) -> Result<Self> {
        let mut arguments = Self::default();
        for parameter in parameters {
            let name = parameter.name;
            match word(parameter, given.shift_remove(name).unwrap_or_default())? {
                None if parameter.is_required => return Err(Error::new(format!("give {name}"))),
                None => {}
                Some(word) if parameter.is_operand => arguments.operands.push((name, word)),
                Some(word) if name == MAX_BYTES.name => arguments.max_bytes = word.parse().ok(),
                Some(_) if parameter.kind == Kind::Switch => arguments.flags.push(parameter.flag()),
                Some(word) => arguments.flags.push(format!("{}={word}", parameter.flag())),
            }
        }
        // Ignoring a misspelled filter would answer another question than the one that was asked.
        let Some(unknown) = given.keys().next() else { return Ok(arguments) };
        let names: Vec<&str> = parameters.iter().map(|parameter| parameter.name).collect();
        let (unknown, names) = (one_line(unknown, 40), names.join(", "));
        Err(Error::new(format!("there is no argument '{unknown}'; there are {names}")))
    }

    pub fn operand(&self, name: &str) -> Option<&str> {
        self.operands.iter().find(|(given, _)| *given == name).map(|(_, word)| word.as_str())
    }

    pub fn operands(&self) -> Vec<String> {
        self.operands.iter().map(|(_, word)| word.clone()).collect()
    }
}

/// The value as text, or `None` if it asks for nothing. Models send null, "" and false for that,
/// and they mix up numbers and strings.
fn word(parameter: &Parameter, value: Value) -> Result<Option<String>> {
    match (parameter.kind, value) {
        (_, Value::Null) | (Kind::Switch, Value::Bool(false)) => Ok(None),
        (_, Value::String(text)) if text.trim().is_empty() => Ok(None),
        (Kind::Switch, Value::Bool(true)) => Ok(Some(String::new())),
        // A command line cannot hold a NUL.
        (Kind::Text, Value::String(text)) => Ok(Some(text.replace('\0', " "))),
        (Kind::Integer, Value::String(text)) if text.parse::<u64>().is_ok() => Ok(Some(text)),
        (Kind::Text | Kind::Integer, Value::Number(number)) if number.is_u64() => {
            Ok(Some(number.to_string()))
        }
        (Kind::Integer, _) => {
            Err(Error::new(format!("give {} as a whole number, 0 or more", parameter.name)))
        }
        (kind, _) => Err(Error::new(format!("give {} as a {}", parameter.name, kind.json_type()))),
    }
}
