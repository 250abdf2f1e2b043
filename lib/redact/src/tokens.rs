//! Tokens that are recognised by their prefix and format.

use std::ops::Range;

use super::bytes::*;
use super::scan::Span;
use super::values::{is_masked, is_random};

/// A prefix and the body that follows it. Issuers lengthen their tokens, so there is no maximum
/// length.
pub(crate) struct TokenFormat {
    pub prefix: &'static str,
    kind: &'static str,
    body: Body,
    min_length: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Body {
    /// Letters and digits.
    Plain,
    /// Letters and digits of exactly this length, for a prefix that is too common alone.
    Exact,
    /// Letters, digits and `_`.
    Parts,
    Hex,
    Url,
    /// Runs of `Url` joined by dots.
    Dotted,
    Base64,
    Jwt,
}

use Body::*;

const fn format(
    prefix: &'static str,
    body: Body,
    min_length: usize,
    kind: &'static str,
) -> TokenFormat {
    TokenFormat { prefix, kind, body, min_length }
}

/// If two prefixes match, the first one gives the kind.
pub(crate) const TOKEN_FORMATS: &[TokenFormat] = &[
    format("sk-ant-oat", Url, 20, "anthropic-oauth-token"),
    format("sk-ant-ort", Url, 20, "anthropic-oauth-token"),
    format("sk-ant-", Url, 20, "anthropic-key"),
    format("sk-proj-", Url, 20, "openai-key"),
    format("sk-svcacct-", Url, 20, "openai-key"),
    format("sk-admin-", Url, 20, "openai-key"),
    format("sk-or-v1-", Plain, 32, "openrouter-key"),
    format("sk-", Plain, 20, "api-key"),
    format("AIza", Url, 30, "google-key"),
    format("AQ.Ab8", Url, 30, "google-key"),
    format("ya29.", Dotted, 20, "google-token"),
    format("GOCSPX-", Url, 20, "google-client-secret"),
    format("gsk_", Plain, 40, "groq-key"),
    format("xai-", Url, 60, "xai-key"),
    format("pplx-", Plain, 40, "perplexity-key"),
    format("csk-", Plain, 40, "cerebras-key"),
    format("nvapi-", Url, 40, "nvidia-key"),
    format("hf_", Plain, 30, "huggingface-token"),
    format("r8_", Plain, 30, "replicate-token"),
    format("lsv2_pt_", Parts, 32, "langsmith-key"),
    format("lsv2_sk_", Parts, 32, "langsmith-key"),
    format("pcsk_", Parts, 50, "pinecone-key"),
    format("ghp_", Plain, 20, "github-token"),
    format("gho_", Plain, 20, "github-token"),
    format("ghu_", Plain, 20, "github-token"),
    format("ghr_", Plain, 20, "github-token"),
    format("ghs_", Dotted, 20, "github-token"),
    format("github_pat_", Parts, 22, "github-token"),
    format("glpat-", Dotted, 20, "gitlab-token"),
    format("gldt-", Dotted, 20, "gitlab-token"),
    format("glrt-", Dotted, 20, "gitlab-token"),
    format("npm_", Plain, 30, "npm-token"),
    format("pypi-AgE", Url, 40, "pypi-token"),
    format("cio", Exact, 32, "crates-token"),
    format("rubygems_", Hex, 40, "rubygems-key"),
    format("dckr_pat_", Url, 20, "docker-token"),
    format("dckr_oat_", Url, 20, "docker-token"),
    format("AKIA", Exact, 16, AWS_KEY_ID),
    format("ASIA", Exact, 16, AWS_KEY_ID),
    format("ABSK", Base64, 100, "aws-bedrock-key"),
    format("dop_v1_", Hex, 40, "digitalocean-token"),
    format("doo_v1_", Hex, 40, "digitalocean-token"),
    format("dor_v1_", Hex, 40, "digitalocean-token"),
    format("vcp_", Url, 40, "vercel-token"),
    format("vck_", Url, 40, "vercel-token"),
    format("vca_", Url, 40, "vercel-token"),
    format("vcr_", Url, 40, "vercel-token"),
    format("vci_", Url, 40, "vercel-token"),
    format("sbp_", Parts, 36, "supabase-token"),
    format("sb_secret_", Url, 24, "supabase-key"),
    format("napi_", Plain, 48, "neon-key"),
    format("dapi", Hex, 32, "databricks-token"),
    format("hvs.", Url, 24, "vault-token"),
    format("hvb.", Url, 24, "vault-token"),
    format("dp.pt.", Plain, 40, "doppler-token"),
    format("dp.st.", Dotted, 40, "doppler-token"),
    format("tskey-", Url, 24, "tailscale-key"),
    format("AGE-SECRET-KEY-1", Plain, 50, "age-key"),
    format("sk_live_", Plain, 10, "stripe-key"),
    format("sk_test_", Plain, 16, "stripe-key"),
    format("rk_live_", Plain, 10, "stripe-key"),
    format("rk_test_", Plain, 16, "stripe-key"),
    format("whsec_", Base64, 24, "webhook-secret"),
    format("xoxa-", Url, 20, "slack-token"),
    format("xoxb-", Url, 20, "slack-token"),
    format("xoxc-", Url, 20, "slack-token"),
    format("xoxe-", Url, 20, "slack-token"),
    format("xoxp-", Url, 20, "slack-token"),
    format("xapp-", Url, 20, "slack-token"),
    format("SG.", Dotted, 60, "sendgrid-key"),
    format("lin_api_", Plain, 32, "linear-key"),
    format("ntn_", Plain, 40, "notion-token"),
    format("figd_", Url, 30, "figma-token"),
    format("sntryu_", Hex, 40, "sentry-token"),
    format("shpat_", Hex, 32, "shopify-token"),
    format("glsa_", Parts, 32, "grafana-token"),
    format("eyJ", Jwt, 10, "jwt"),
];

pub(crate) const AWS_KEY_ID: &str = "aws-key-id";
/// Only this much of a body is examined to decide whether it is a token.
const EXAMINED_BODY_BYTES: usize = 160;
const MAX_JWT_HEADER: usize = 1024;

impl TokenFormat {
    pub(crate) fn find(&self, text: &[u8], at: usize, spans: &mut Vec<Span>) {
        if !self.is_at(text, at) {
            return;
        }
        let end = self.body_end(text, at + self.prefix.len());
        if self.kind == AWS_KEY_ID {
            spans.extend(aws_secret_after(text, end));
        }
        spans.push(Span::new(at..end, self.kind));
    }

    fn is_at(&self, text: &[u8], at: usize) -> bool {
        let is_distinctive = self.prefix.len() >= 7 || self.kind == "github-token";
        if !is_distinctive && !starts_word(text, at) {
            return false;
        }
        let start = at + self.prefix.len();
        let body = &text[start..self.body_end(within(text, start, EXAMINED_BODY_BYTES), start)];
        let fits = match self.body {
            Exact if self.kind == AWS_KEY_ID => {
                body.len() == self.min_length && !body.iter().any(u8::is_ascii_lowercase)
            }
            Exact => body.len() == self.min_length && is_random(body),
            Jwt => has_jwt_parts(text, start),
            _ => true,
        };
        let could_be_chance = self.body != Jwt && self.prefix.bytes().all(is_base64);
        fits && body.len() >= self.min_length
            && !is_masked(body)
            && !is_phrase(body)
            && !(could_be_chance && is_inside_base64(text, at))
    }

    fn body_end(&self, text: &[u8], start: usize) -> usize {
        match self.body {
            Plain | Exact => run_end(text, start, is_alphanumeric),
            Parts => run_end(text, start, is_word),
            Hex => run_end(text, start, |next| next.is_ascii_hexdigit()),
            Url => run_end(text, start, is_url_safe),
            Base64 => run_end(text, start, is_base64),
            Dotted | Jwt => {
                let mut end = run_end(text, start, is_url_safe);
                while byte(text, end) == b'.' && is_url_safe(byte(text, end + 1)) {
                    end = run_end(text, end + 1, is_url_safe);
                }
                end
            }
        }
    }
}

/// The format of the token that a value starts with.
pub(crate) fn format_of(value: &[u8]) -> Option<&'static TokenFormat> {
    let first = *value.first()?;
    let mut likely = TOKEN_FORMATS.iter().filter(|format| format.prefix.as_bytes()[0] == first);
    likely.find(|format| value.starts_with(format.prefix.as_bytes()) && format.is_at(value, 0))
}

pub(crate) fn kind_of(value: &[u8]) -> Option<&'static str> {
    format_of(value).map(|format| format.kind)
}

/// A source map also starts with `eyJ`, but has no dots.
fn has_jwt_parts(text: &[u8], start: usize) -> bool {
    let dot = run_end(within(text, start, MAX_JWT_HEADER), start, is_url_safe);
    let payload_end = run_end(within(text, dot, 24), dot + 1, is_url_safe);
    byte(text, dot) == b'.' && (payload_end - dot > 16 || byte(text, payload_end) == b'.')
}

/// Whether a body is words, as in `your-key-goes-here` or `aLongNameInCode`.
fn is_phrase(body: &[u8]) -> bool {
    let is_plain_word = |part: &[u8]| {
        let tail = rest(part, 1);
        let capitals = tail.iter().filter(|next| next.is_ascii_uppercase()).count();
        let is_letters = part.iter().all(u8::is_ascii_alphabetic);
        let is_version = part.len() <= 5 && capitals == 0;
        is_version || (is_letters && part.len() <= 16 && (capitals == 0 || capitals == tail.len()))
    };
    let mut parts = body.split(|next| b"-_.".contains(next));
    let is_joined = parts.clone().count() >= 3 && parts.all(is_plain_word);
    let capitals = body.iter().filter(|next| next.is_ascii_uppercase()).count();
    let is_camel = (3..=body.len() / 4).contains(&capitals)
        && body.iter().all(u8::is_ascii_alphabetic)
        && !body.windows(2).any(|pair| pair.iter().all(u8::is_ascii_uppercase));
    is_joined || is_camel
}

/// A few megabytes of base64, such as an image, contain most short prefixes by chance.
fn is_inside_base64(text: &[u8], at: usize) -> bool {
    let preceding = &text[run_start(text, at, 32, |next| is_base64(next) && next != b'=')..at];
    preceding.len() == 32 && is_random(preceding)
}

/// An AWS secret has no prefix, but is often printed just after its id.
fn aws_secret_after(text: &[u8], mut at: usize) -> Option<Span> {
    let text = within(text, at, 160);
    while at < text.len() {
        let end = run_end(text, at, |next| is_base64(next) && next != b'=');
        let run = &text[at..end];
        if run.len() == 40 && run.iter().any(u8::is_ascii_uppercase) && is_random(run) {
            return Some(Span::new(at..end, "aws-secret-key"));
        }
        at = end + line_break_length(text, end).max(1);
    }
    None
}

/// A Telegram bot token: the bot's number, a colon, and the key.
pub(crate) fn telegram(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    let colon = trigger.start + 1;
    let start = run_start(text, colon, 17, |next| next.is_ascii_digit());
    let end = run_end(within(text, trigger.end, 48), trigger.end, is_url_safe);
    let body = &text[trigger.end..end];
    let fits = (5..=16).contains(&(colon - start)) && (32..=40).contains(&body.len());
    if fits && text[colon + 1] == b'A' && is_random(body) && !is_phrase(body) {
        spans.push(Span::new(start..end, "telegram-token"));
    }
}

/// An Azure client secret: three characters, a digit, `Q~`, and the rest.
pub(crate) fn azure(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    let is_body = |next| is_url_safe(next) || next == b'~' || next == b'.';
    let start = run_start(text, trigger.start, 3, is_body);
    let end = run_end(within(text, trigger.end, 48), trigger.end, is_body);
    let fits = trigger.start - start == 3 && (31..=40).contains(&(end - trigger.end));
    if fits && text[trigger.start + 1] == b'Q' && !is_masked(&text[trigger.end..end]) {
        spans.push(Span::new(start..end, "azure-client-secret"));
    }
}
