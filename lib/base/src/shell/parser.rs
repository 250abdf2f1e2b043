//! Scripts, commands, redirections and here-documents. `words.rs` has the rest of the parser.

use std::mem;
use std::ops::Range;

use super::{Chain, Command, HereDocument, Join, Parsed, Part, Redirect, Script, Word};

/// Deeper nesting ends the parse. This bounds the stack, here and in whatever walks the result.
const MAX_DEPTH: usize = 32;
/// Longest first, where one starts with another.
const REDIRECT_OPERATORS: [&str; 11] =
    ["<<<", "<<-", "<<", "&>>", "&>", ">>", ">&", ">|", ">", "<&", "<"];

pub fn parse(text: &str) -> Parsed {
    let mut parser = Parser {
        text,
        at: 0,
        depth: 0,
        is_understood: true,
        here_documents: Vec::new(),
        pending: Vec::new(),
        comments: Vec::new(),
    };
    let script = parser.whole_script();
    let Parser { here_documents, comments, is_understood, .. } = parser;
    Parsed { script, here_documents, comments, is_understood }
}

/// A here-document whose body starts on the next line.
struct PendingDocument {
    index: usize,
    is_literal: bool,
    strips_tabs: bool,
}

pub(super) struct Parser<'a> {
    pub text: &'a str,
    pub at: usize,
    pub is_understood: bool,
    depth: usize,
    here_documents: Vec<HereDocument>,
    pending: Vec<PendingDocument>,
    comments: Vec<Range<usize>>,
}

impl<'a> Parser<'a> {
    pub fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or("")
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    pub(super) fn next_char(&mut self) -> Option<char> {
        self.peek().inspect(|next| self.at += next.len_utf8())
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = self.rest().starts_with(token);
        if is_next {
            self.at += token.len();
        }
        is_next
    }

    /// Consumes the text up to the first byte that `is_end` accepts. It must answer alike for all
    /// bytes outside ASCII, so that no character is split.
    pub(super) fn take_until(&mut self, is_end: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.bytes().position(is_end).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Consumes `closer` and returns the text before it. Without one, consumes all the rest.
    pub(super) fn take_through(&mut self, closer: &str) -> &'a str {
        let rest = self.rest();
        let inside = rest.split_once(closer).map_or(rest, |(inside, _)| inside);
        self.at += inside.len();
        self.is_understood &= self.eat(closer);
        inside
    }

    /// Parses one range of the text as if nothing followed it, then returns to the current place.
    pub fn within<T>(&mut self, range: Range<usize>, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.text, self.at, mem::take(&mut self.pending));
        (self.text, self.at) = (&self.text[..range.end], range.start);
        let result = read(self);
        (self.text, self.at, self.pending) = outer;
        result
    }

    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.eat("#") {
            let start = self.at;
            self.take_until(|byte| byte == b'\n');
            self.comments.push(start..self.at);
        }
    }

    /// Skips blank lines, and reads the here-documents that start after the first of them.
    fn skip_newlines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            for pending in mem::take(&mut self.pending) {
                self.here_documents[pending.index].body = self.document_body(&pending);
            }
            self.skip_blanks();
        }
    }

    fn document_body(&mut self, pending: &PendingDocument) -> Word {
        let unindented = |line: &'a str| {
            if pending.strips_tabs { line.trim_start_matches('\t') } else { line }
        };
        let delimiter = &self.here_documents[pending.index].delimiter;
        let (mut span, mut is_closed) = (self.at..self.at, false);
        for line in self.rest().split_inclusive('\n') {
            self.at += line.len();
            is_closed = unindented(line.strip_suffix('\n').unwrap_or(line)) == delimiter;
            if is_closed {
                break;
            }
            span.end = self.at;
        }
        self.is_understood &= is_closed;
        let mut parts = Vec::new();
        if pending.is_literal {
            let lines = self.text[span.clone()].split_inclusive('\n');
            parts.push(Part::Quoted(lines.map(unindented).collect()));
        } else {
            self.within(span.clone(), |body| body.expanded_body(pending.strips_tabs, &mut parts));
        }
        Word { span, parts }
    }

    /// A script that runs to the end of the text.
    pub(super) fn whole_script(&mut self) -> Script {
        let mut script = self.script();
        // An unmatched `)` is most often the end of a `case` pattern.
        while self.eat(")") {
            self.is_understood = false;
            script.extend(self.script());
        }
        self.is_understood &= self.pending.is_empty();
        script
    }

    /// The script of a substitution, after its `(`. Its here-documents must end inside it.
    pub(super) fn substituted_script(&mut self) -> Script {
        let outer = mem::take(&mut self.pending);
        let script = self.script();
        let unread = mem::replace(&mut self.pending, outer);
        self.is_understood &= self.eat(")") && unread.is_empty();
        script
    }

    /// A script that runs to a `)` or to the end of the text.
    fn script(&mut self) -> Script {
        let mut script = Script::new();
        if self.depth == MAX_DEPTH {
            (self.at, self.is_understood) = (self.text.len(), false);
            return script;
        }
        self.depth += 1;
        self.skip_newlines();
        while self.peek().is_some_and(|next| next != ')') {
            let mut chain = self.chain();
            chain.in_background = self.eat("&");
            if !chain.in_background {
                self.eat(";");
            }
            if !chain.links.is_empty() {
                script.push(chain);
            }
            self.skip_newlines();
        }
        self.depth -= 1;
        script
    }

    fn chain(&mut self) -> Chain {
        let (mut chain, mut join) = (Chain::default(), Join::And);
        loop {
            let mut pipeline = Vec::from_iter(self.command());
            while !self.rest().starts_with("||") && (self.eat("|&") || self.eat("|")) {
                self.skip_newlines();
                pipeline.extend(self.command());
            }
            if !pipeline.is_empty() {
                chain.links.push((join, pipeline));
            }
            join = if self.eat("&&") {
                Join::And
            } else if self.eat("||") {
                Join::Or
            } else {
                return chain;
            };
            self.skip_newlines();
        }
    }

    /// `None` if an operator stands where the command should.
    fn command(&mut self) -> Option<Command> {
        self.skip_blanks();
        let mut command = Command { span: self.at..self.at, ..Command::default() };
        if let Some(arithmetic) = self.arithmetic_word() {
            command.words.push(arithmetic);
        } else if self.eat("(") {
            command.subshell = Some(self.script());
            self.is_understood &= self.eat(")");
        }
        loop {
            command.span.end = self.at;
            self.skip_blanks();
            if self.redirect(&mut command.redirects) {
                continue;
            }
            match self.peek() {
                None | Some('\n' | ';' | '&' | '|' | ')') => break,
                Some('(') => {
                    // A function, an array, or a subshell or arithmetic after a keyword.
                    self.is_understood = false;
                    let Some(arithmetic) = self.arithmetic_word() else { break };
                    command.words.push(arithmetic);
                }
                // Words after a subshell are a syntax error. They start the next command.
                Some(_) if command.subshell.is_some() => {
                    self.is_understood = false;
                    break;
                }
                Some(_) => self.push_word(&mut command.words),
            }
        }
        if command.span.is_empty() {
            self.is_understood = false;
            return None;
        }
        Some(command)
    }

    fn push_word(&mut self, words: &mut Vec<Word>) {
        let is_after_keyword = || words.iter().take(4).all(super::programs::is_keyword_word);
        let is_test = self.rest().starts_with("[[ ") && is_after_keyword();
        words.push(self.word());
        if is_test {
            // Operators mean something else between `[[` and `]]`, so all of it is one word.
            let start = self.at;
            let parts = vec![Part::Unknown(self.take_through(" ]]").to_owned())];
            words.push(Word { span: start..self.at, parts });
        }
    }

    /// Reads a redirection if one is next, and returns whether it did.
    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> bool {
        let rest = self.rest();
        let (stream, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        if !rest.starts_with(['<', '>', '&']) || rest.starts_with("<(") || rest.starts_with(">(") {
            return false;
        }
        let Some(operator) = REDIRECT_OPERATORS.into_iter().find(|sign| rest.starts_with(sign))
        else {
            return false;
        };
        self.at += stream.len() + operator.len();
        self.skip_blanks();
        let word = self.word();
        if word.parts.is_empty() {
            self.is_understood = false;
            return true;
        }
        let is_output = matches!(stream, "" | "1");
        let is_stream = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
        redirects.push(match operator {
            "<<<" => Redirect::HereString(word),
            "<<" | "<<-" => self.expect_document(&word, operator == "<<-"),
            "<" | "<&" => Redirect::Input(word),
            ">&" if word.bare().is_some_and(is_stream) => {
                if !is_output {
                    return true;
                }
                Redirect::OutputToStream
            }
            ">" | ">|" | ">>" if is_output => {
                Redirect::Output { to: word, appends: operator == ">>" }
            }
            _ => Redirect::Errors(word),
        });
        true
    }

    fn expect_document(&mut self, delimiter: &Word, strips_tabs: bool) -> Redirect {
        let is_plain = |part: &Part| matches!(part, Part::Bare(_) | Part::Quoted(_));
        self.is_understood &= delimiter.parts.iter().all(is_plain);
        let is_literal = delimiter.parts.iter().any(|part| matches!(part, Part::Quoted(_)));
        let index = self.here_documents.len();
        self.pending.push(PendingDocument { index, is_literal, strips_tabs });
        let document = HereDocument { delimiter: delimiter.text(), body: Word::default() };
        self.here_documents.push(document);
        Redirect::HereDocument(index)
    }
}
