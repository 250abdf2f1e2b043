//! The makers' list prices, and the owner's own.
//!
//! `table.json` has the form of `prices` in config.json. Its figures are those that LiteLLM 1.114.2
//! collects from the makers' price lists, and for retired models and rates those of LiteLLM 1.81.9.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use records::bill::Bill;
use records::event::{Tokens, Usage};
use serde::{Deserialize, Serialize};

/// When the table was last compared with its source.
pub const DATE: &str = "2026-12-26";
pub(crate) const TABLE_JSON: &str = include_str!("table.json");

static TABLE: LazyLock<Prices> =
    LazyLock::new(|| serde_json::from_str(TABLE_JSON).expect("a test parses the table"));

/// Prices by model. `None` takes a model's price away.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(try_from = "BTreeMap<String, Option<Price>>")]
pub struct Prices(BTreeMap<String, Option<Price>>);

/// In US dollars for a million tokens.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Price {
    input: f64,
    output: f64,
    cache_read: Option<f64>,
    cache_write: Option<f64>,
    cache_write_1h: Option<f64>,
    /// The rates for the whole of a request that has more input than their `above`.
    long_context: Option<Box<Price>>,
    above: Option<u64>,
    /// The factor for the faster mode.
    fast: Option<f64>,
}

impl TryFrom<BTreeMap<String, Option<Price>>> for Prices {
    type Error = String;

    fn try_from(prices: BTreeMap<String, Option<Price>>) -> Result<Self, String> {
        let checked =
            |(model, price): (String, Option<Price>)| match price.as_ref().and_then(Price::fault) {
                Some(fault) => Err(format!("the price of {model} {fault}")),
                None => Ok((spelling(&model), price)),
            };
        prices.into_iter().map(checked).collect::<Result<_, _>>().map(Self)
    }
}

impl Price {
    fn fault(&self) -> Option<&'static str> {
        let is_negative = |price: &Self| {
            let optional = [price.cache_read, price.cache_write, price.cache_write_1h, price.fast];
            optional.into_iter().flatten().chain([price.input, price.output]).any(|rate| rate < 0.0)
        };
        let long = self.long_context.as_deref();
        if is_negative(self) || long.is_some_and(is_negative) {
            Some("is negative")
        } else if self.above.is_some() || long.is_some_and(|long| long.above.is_none()) {
            Some("must have 'above' inside 'long_context'")
        } else {
            None
        }
    }

    /// A cache rate that is not listed is that of plain input.
    fn of(&self, tokens: Tokens) -> f64 {
        let for_an_hour = tokens.cache_write_1h_tokens.min(tokens.cache_write_tokens);
        let cache_write = self.cache_write.unwrap_or(self.input);
        let items = [
            (tokens.input_tokens, self.input),
            (tokens.output_tokens, self.output),
            (tokens.cache_read_tokens, self.cache_read.unwrap_or(self.input)),
            (tokens.cache_write_tokens - for_an_hour, cache_write),
            (for_an_hour, self.cache_write_1h.unwrap_or(cache_write)),
        ];
        items.into_iter().map(|(count, rate)| count as f64 * rate).sum::<f64>() / 1e6
    }
}

impl Prices {
    /// What one reply would cost, at these prices or else the table's.
    pub fn bill(&self, usage: &Usage) -> Bill {
        let total = usage.tokens.total();
        if total == 0 {
            return Bill::default();
        }
        let Some(price) = usage.model.as_deref().and_then(|model| self.find(model)) else {
            return Bill { cost_usd: None, unpriced_tokens: total };
        };
        let input = total.saturating_sub(usage.tokens.output_tokens);
        let applies =
            |long: &&Price| !usage.summed && long.above.is_some_and(|above| input > above);
        let rates = price.long_context.as_deref().filter(applies).unwrap_or(price);
        let factor = if usage.fast { price.fast.unwrap_or(1.0) } else { 1.0 };
        Bill { cost_usd: Some(rates.of(usage.tokens) * factor), unpriced_tokens: 0 }
    }

    fn find(&self, model: &str) -> Option<&Price> {
        let whole = spelling(model);
        let names = [whole.as_str(), family(&whole)];
        let mut found =
            [self, &TABLE].into_iter().flat_map(|prices| names.map(|name| prices.0.get(name)));
        found.find_map(|price| price)?.as_ref()
    }
}

/// Some agents write `claude-opus-4.5` for `claude-opus-4-5`.
fn spelling(model: &str) -> String {
    model.trim().to_lowercase().replace('.', "-")
}

/// A model's name without its provider, its release date and its channel.
fn family(model: &str) -> &str {
    let name = model.rsplit('/').next().unwrap_or(model);
    let name = name.rsplit("anthropic-").next().unwrap_or(name);
    let mut name = name.split(['@', '[']).next().unwrap_or(name);
    for suffix in ["-v1:0", "-v2:0", "-v1", "-latest", "-customtools", "-preview"] {
        name = name.strip_suffix(suffix).unwrap_or(name);
    }
    let is_date = |end: &str| end.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
    match name.rsplit_once("-20") {
        Some((undated, end)) if matches!(end.len(), 6 | 8) && is_date(end) => undated,
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_found_in_each_providers_spelling_and_never_by_a_prefix() {
        let prices = Prices::default();
        let input_price = |model| prices.find(model).map(|price| price.input);
        for model in [
            "claude-opus-4-5-20251101",
            "anthropic/Claude-Opus-4.5",
            "us.anthropic.claude-opus-4-5-20251101-v1:0",
            "claude-opus-4-5@20251101",
            "claude-opus-4-6[1m]",
            "gpt-5.5-2026-04-23",
        ] {
            assert_eq!(input_price(model), Some(5.0), "{model}");
        }
        assert_eq!(input_price("claude-opus-4-20250514"), Some(15.0));
        for model in ["claude-opus-4-99", "gpt-5-unheard-of", "opus", ""] {
            assert_eq!(input_price(model), None, "{model}");
        }
    }
}
