//! Credentials that their own shape gives away.

use std::ops::Range;

use super::bytes::*;
use super::scan::Span;
use super::values::{is_filler, is_random};

/// A prefix and what follows it. Issuers lengthen their tokens, so the whole run is taken.
pub struct Shape {
    pub prefix: &'static str,
    kind: &'static str,
    body: Body,
    shortest: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Body {
    /// Letters and digits.
    Plain,
    /// Letters and digits, of just this length: the prefix alone says little.
    Exact,
    /// Letters and digits, in parts that `_` joins.
    Parts,
    Hex,
    Url,
    /// `Url`, in parts that dots join.
    Dotted,
    Base64,
    Jwt,
}

use Body::*;

const fn shape(prefix: &'static str, body: Body, shortest: usize, kind: &'static str) -> Shape {
    Shape { prefix, kind, body, shortest }
}

/// Of two prefixes that both match, the first names the kind.
pub const SHAPES: &[Shape] = &[
    shape("sk-ant-oat", Url, 20, "anthropic-oauth-token"),
    shape("sk-ant-ort", Url, 20, "anthropic-oauth-token"),
    shape("sk-ant-", Url, 20, "anthropic-key"),
    shape("sk-proj-", Url, 20, "openai-key"),
    shape("sk-svcacct-", Url, 20, "openai-key"),
    shape("sk-admin-", Url, 20, "openai-key"),
    shape("sk-or-v1-", Plain, 32, "openrouter-key"),
    shape("sk-", Plain, 20, "api-key"),
    shape("AIza", Url, 30, "google-key"),
    shape("AQ.Ab8", Url, 30, "google-key"),
    shape("ya29.", Dotted, 20, "google-token"),
    shape("GOCSPX-", Url, 20, "google-client-secret"),
    shape("gsk_", Plain, 40, "groq-key"),
    shape("xai-", Url, 60, "xai-key"),
    shape("pplx-", Plain, 40, "perplexity-key"),
    shape("csk-", Plain, 40, "cerebras-key"),
    shape("nvapi-", Url, 40, "nvidia-key"),
    shape("hf_", Plain, 30, "huggingface-token"),
    shape("r8_", Plain, 30, "replicate-token"),
    shape("lsv2_pt_", Parts, 32, "langsmith-key"),
    shape("lsv2_sk_", Parts, 32, "langsmith-key"),
    shape("pcsk_", Parts, 50, "pinecone-key"),
    shape("ghp_", Plain, 20, "github-token"),
    shape("gho_", Plain, 20, "github-token"),
    shape("ghu_", Plain, 20, "github-token"),
    shape("ghr_", Plain, 20, "github-token"),
    shape("ghs_", Dotted, 20, "github-token"),
    shape("github_pat_", Parts, 22, "github-token"),
    shape("glpat-", Dotted, 20, "gitlab-token"),
    shape("gldt-", Dotted, 20, "gitlab-token"),
    shape("glrt-", Dotted, 20, "gitlab-token"),
    shape("npm_", Plain, 30, "npm-token"),
    shape("pypi-AgE", Url, 40, "pypi-token"),
    shape("cio", Exact, 32, "crates-token"),
    shape("rubygems_", Hex, 40, "rubygems-key"),
    shape("dckr_pat_", Url, 20, "docker-token"),
    shape("dckr_oat_", Url, 20, "docker-token"),
    shape("AKIA", Exact, 16, AWS_KEY_ID),
    shape("ASIA", Exact, 16, AWS_KEY_ID),
    shape("ABSK", Base64, 100, "aws-bedrock-key"),
    shape("dop_v1_", Hex, 40, "digitalocean-token"),
    shape("doo_v1_", Hex, 40, "digitalocean-token"),
    shape("dor_v1_", Hex, 40, "digitalocean-token"),
    shape("vcp_", Url, 40, "vercel-token"),
    shape("vck_", Url, 40, "vercel-token"),
    shape("vca_", Url, 40, "vercel-token"),
    shape("vcr_", Url, 40, "vercel-token"),
    shape("vci_", Url, 40, "vercel-token"),
    shape("sbp_", Parts, 36, "supabase-token"),
    shape("sb_secret_", Url, 24, "supabase-key"),
    shape("napi_", Plain, 48, "neon-key"),
    shape("dapi", Hex, 32, "databricks-token"),
    shape("hvs.", Url, 24, "vault-token"),
    shape("hvb.", Url, 24, "vault-token"),
    shape("dp.pt.", Plain, 40, "doppler-token"),
    shape("dp.st.", Dotted, 40, "doppler-token"),
    shape("tskey-", Url, 24, "tailscale-key"),
    shape("AGE-SECRET-KEY-1", Plain, 50, "age-key"),
    shape("sk_live_", Plain, 10, "stripe-key"),
    shape("sk_test_", Plain, 16, "stripe-key"),
    shape("rk_live_", Plain, 10, "stripe-key"),
    shape("rk_test_", Plain, 16, "stripe-key"),
    shape("whsec_", Base64, 24, "webhook-secret"),
    shape("xoxa-", Url, 20, "slack-token"),
    shape("xoxb-", Url, 20, "slack-token"),
    shape("xoxc-", Url, 20, "slack-token"),
    shape("xoxe-", Url, 20, "slack-token"),
    shape("xoxp-", Url, 20, "slack-token"),
    shape("xapp-", Url, 20, "slack-token"),
    shape("SG.", Dotted, 60, "sendgrid-key"),
    shape("lin_api_", Plain, 32, "linear-key"),
    shape("ntn_", Plain, 40, "notion-token"),
    shape("figd_", Url, 30, "figma-token"),
    shape("sntryu_", Hex, 40, "sentry-token"),
    shape("shpat_", Hex, 32, "shopify-token"),
    shape("glsa_", Parts, 32, "grafana-token"),
    shape("eyJ", Jwt, 10, "jwt"),
];

pub const AWS_KEY_ID: &str = "aws-key-id";
/// How much of a body decides whether it is a token.
const JUDGED: usize = 160;
const LONGEST_JWT_HEADER: usize = 1024;

impl Shape {
    pub fn find(&self, text: &[u8], at: usize, spans: &mut Vec<Span>) {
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
        let ends_no_word = self.prefix.len() >= 7 || self.kind == "github-token";
        if !ends_no_word && !starts_word(text, at) {
            return false;
        }
        let start = at + self.prefix.len();
        let body = &text[start..self.body_end(within(text, start, JUDGED), start)];
        let fits = match self.body {
            Exact if self.kind == AWS_KEY_ID => {
                body.len() == self.shortest && !body.iter().any(u8::is_ascii_lowercase)
            }
            Exact => body.len() == self.shortest && is_random(body),
            Jwt => has_jwt_parts(text, start),
            _ => true,
        };
        let could_be_chance = self.body != Jwt && self.prefix.bytes().all(is_base64);
        fits && body.len() >= self.shortest
            && !is_filler(body)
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

/// The shape of the token that a value starts with.
pub fn shape_of(value: &[u8]) -> Option<&'static Shape> {
    let first = *value.first()?;
    let mut likely = SHAPES.iter().filter(|shape| shape.prefix.as_bytes()[0] == first);
    likely.find(|shape| value.starts_with(shape.prefix.as_bytes()) && shape.is_at(value, 0))
}

pub fn kind_of(value: &[u8]) -> Option<&'static str> {
    shape_of(value).map(|shape| shape.kind)
}

/// A source map starts as a JWT does, but has no dots.
fn has_jwt_parts(text: &[u8], start: usize) -> bool {
    let dot = run_end(within(text, start, LONGEST_JWT_HEADER), start, is_url_safe);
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
    let humps = body.iter().filter(|next| next.is_ascii_uppercase()).count();
    let is_camel = (3..=body.len() / 4).contains(&humps)
        && body.iter().all(u8::is_ascii_alphabetic)
        && !body.windows(2).any(|pair| pair.iter().all(u8::is_ascii_uppercase));
    is_joined || is_camel
}

/// An image of some megabytes holds most short prefixes by chance.
fn is_inside_base64(text: &[u8], at: usize) -> bool {
    let lead = &text[run_start(text, at, 32, |next| is_base64(next) && next != b'=')..at];
    lead.len() == 32 && is_random(lead)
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
        at = end + line_break(text, end).max(1);
    }
    None
}

/// The bot's number, a colon, and the key.
pub fn telegram(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    let colon = trigger.start + 1;
    let start = run_start(text, colon, 17, |next| next.is_ascii_digit());
    let end = run_end(within(text, trigger.end, 48), trigger.end, is_url_safe);
    let body = &text[trigger.end..end];
    let fits = (5..=16).contains(&(colon - start)) && (32..=40).contains(&body.len());
    if fits && text[colon + 1] == b'A' && is_random(body) && !is_phrase(body) {
        spans.push(Span::new(start..end, "telegram-token"));
    }
}

/// Three characters, a digit, `Q~`, and the rest.
pub fn azure(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    let is_body = |next| is_url_safe(next) || next == b'~' || next == b'.';
    let start = run_start(text, trigger.start, 3, is_body);
    let end = run_end(within(text, trigger.end, 48), trigger.end, is_body);
    let fits = trigger.start - start == 3 && (31..=40).contains(&(end - trigger.end));
    if fits && text[trigger.start + 1] == b'Q' && !is_filler(&text[trigger.end..end]) {
        spans.push(Span::new(start..end, "azure-client-secret"));
    }
}
