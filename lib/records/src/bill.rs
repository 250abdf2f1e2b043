//! What tokens would cost at the makers' list prices. A subscription pays differently.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Bill {
    /// In US dollars. `None` if no token has a price, which does not mean that they were free.
    pub cost_usd: Option<f64>,
    /// The tokens that the cost leaves out, because their model has no price.
    pub unpriced_tokens: u64,
}

impl Bill {
    /// Without the noise that adding floats leaves.
    pub fn rounded(self) -> Self {
        Self { cost_usd: self.cost_usd.map(|usd| (usd * 1e8).round() / 1e8), ..self }
    }
}

impl std::ops::AddAssign for Bill {
    fn add_assign(&mut self, other: Self) {
        self.cost_usd = self.cost_usd.into_iter().chain(other.cost_usd).reduce(|a, b| a + b);
        self.unpriced_tokens = self.unpriced_tokens.saturating_add(other.unpriced_tokens);
    }
}

/// `$1.25`; with a `+` if that leaves tokens out; `unpriced`; or `-` for no tokens.
impl fmt::Display for Bill {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let more = if self.unpriced_tokens > 0 { "+" } else { "" };
        match self.cost_usd {
            Some(usd) if usd > 0.0 && usd < 0.005 => write!(f, "<$0.01{more}"),
            Some(usd) => write!(f, "${usd:.2}{more}"),
            None if self.unpriced_tokens > 0 => f.write_str("unpriced"),
            None => f.write_str("-"),
        }
    }
}
