//! Building and checking the small part of JSON Schema that the tasks use.

use serde_json::{Value, json};

pub fn text(description: &str) -> Value {
    json!({"type": "string", "description": description})
}

pub fn list(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

/// Ends the prompt for a program that may have no other way to take a schema.
pub fn reminder(schema: &Value) -> String {
    format!("\nAnswer with one JSON object that fits this schema, and nothing else:\n{schema}\n")
}

/// Small models write null for a field that they mean to leave out.
pub fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}

/// Checks `type`, `enum`, `required`, `properties` and `items`.
pub fn check(value: &Value, schema: &Value) -> Result<(), String> {
    check_at("answer", value, schema)
}

fn check_at(path: &str, value: &Value, schema: &Value) -> Result<(), String> {
    let has_type = match schema["type"].as_str() {
        Some("object") => value.is_object(),
        Some("array") => value.is_array(),
        Some("string") => value.is_string(),
        Some("boolean") => value.is_boolean(),
        Some("integer") => value.is_i64() || value.is_u64(),
        Some("number") => value.is_number(),
        _ => true,
    };
    if !has_type {
        return Err(format!("the model's {path} is not of type {}", schema["type"]));
    }
    if schema["enum"].as_array().is_some_and(|choices| !choices.contains(value)) {
        return Err(format!("the model's {path} is none of {}", schema["enum"]));
    }
    let mut required = schema["required"].as_array().into_iter().flatten().flat_map(Value::as_str);
    if let Some(name) = required.find(|name| value.get(name).is_none()) {
        return Err(format!("the model's {path} has no {name}"));
    }
    for (name, field) in value.as_object().into_iter().flatten() {
        check_at(&format!("{path}.{name}"), field, &schema["properties"][name])?;
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        check_at(&format!("{path}[{index}]"), item, &schema["items"])?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_names_the_path_of_the_value() {
        let item = json!({"type": "object", "required": ["status"], "properties": {"status": {"enum": ["made"]}}});
        let schema = json!({"type": "object", "properties": {"all": list(item)}});
        let error = |value| check(&value, &schema).err().unwrap_or_default();
        assert_eq!(error(json!({"all": [{"status": "made"}], "more": 1})), "");
        assert_eq!(error(json!({"all": [{}]})), "the model's answer.all[0] has no status");
        assert!(error(json!({"all": [{"status": 1}]})).contains("all[0].status is none of"));
        assert!(error(json!({"all": "x"})).contains("all is not of type \"array\""));
    }
}
