//! Enough of the shell's grammar to see what a command line does to files.
//!
//! Loops and conditions are not nested: their keywords stay words, and the interpreter counts them.

use std::ops::Range;

const DEEPEST: usize = 32;

pub struct Parsed {
    pub script: Script,
    /// The bodies of here-documents, which come after the commands that use them.
    pub documents: Vec<Word>,
}

pub type Script = Vec<Chain>;

/// Pipelines joined by `&&` and `||`.
#[derive(Default)]
pub struct Chain {
    pub links: Vec<(Join, Vec<Command>)>,
    pub in_background: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Join {
    And,
    Or,
}

#[derive(Default)]
pub struct Command {
    /// Where it is in the text.
    pub span: Range<usize>,
    pub words: Vec<Word>,
    pub subshell: Option<Script>,
    pub redirects: Vec<Redirect>,
}

pub enum Redirect {
    /// Standard output, alone, into a file.
    Output {
        to: Word,
        appends: bool,
    },
    /// Some other stream into a file.
    Errors(Word),
    /// Standard output into another stream.
    Diverted,
    Input(Word),
    Document(usize),
    Line(Word),
}

pub type Word = Vec<Part>;

pub enum Part {
    Bare(String),
    Quoted(String),
    Variable { name: String, is_quoted: bool },
    Output { script: Script, is_quoted: bool },
    Unknown,
}

/// `None` for text that is no command line, or that uses more of the grammar.
pub fn parse(text: &str) -> Option<Parsed> {
    let mut parser = Parser { text, at: 0, depth: 0, documents: Vec::new(), awaited: Vec::new() };
    let script = parser.script()?;
    let is_whole = parser.rest().is_empty() && parser.awaited.is_empty();
    is_whole.then_some(Parsed { script, documents: parser.documents })
}

/// A here-document whose body starts on the next line.
struct Awaited {
    index: usize,
    end: String,
    is_literal: bool,
    strips_tabs: bool,
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    documents: Vec<Word>,
    awaited: Vec<Awaited>,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or("")
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn next(&mut self) -> Option<char> {
        self.peek().inspect(|c| self.at += c.len_utf8())
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.rest().starts_with(token);
        self.at += if is_next { token.len() } else { 0 };
        is_next
    }

    /// The text before `end`, which is passed too.
    fn through(&mut self, end: &str) -> Option<&'a str> {
        let (before, _) = self.rest().split_once(end)?;
        self.at += before.len() + end.len();
        Some(before)
    }

    fn blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.peek() == Some('#') {
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
        }
    }

    fn newlines(&mut self) -> Option<()> {
        self.blanks();
        while self.eat("\n") {
            for awaited in std::mem::take(&mut self.awaited) {
                let body = self.document(&awaited)?;
                *self.documents.get_mut(awaited.index)? = body;
            }
            self.blanks();
        }
        Some(())
    }

    fn document(&mut self, awaited: &Awaited) -> Option<Word> {
        let mut body = String::new();
        loop {
            let line = self.rest().split_inclusive('\n').next()?;
            self.at += line.len();
            let line = if awaited.strips_tabs { line.trim_start_matches('\t') } else { line };
            if line.strip_suffix('\n').unwrap_or(line) == awaited.end {
                break;
            }
            body.push_str(line);
        }
        if awaited.is_literal {
            return Some(vec![Part::Quoted(body)]);
        }
        let (documents, depth) = (std::mem::take(&mut self.documents), self.depth);
        let mut inner = Parser { text: &body, at: 0, depth, documents, awaited: Vec::new() };
        let mut word = Word::new();
        inner.quoted(None, &mut word)?;
        self.documents = inner.documents;
        Some(word)
    }

    fn script(&mut self) -> Option<Script> {
        self.depth = Some(self.depth + 1).filter(|&depth| depth < DEEPEST)?;
        let mut script = Script::new();
        self.newlines()?;
        while self.peek().is_some_and(|c| c != ')') {
            let mut chain = self.chain()?;
            chain.in_background = self.eat("&");
            let _ = chain.in_background || self.eat(";");
            script.push(chain);
            self.newlines()?;
        }
        self.depth -= 1;
        Some(script)
    }

    fn chain(&mut self) -> Option<Chain> {
        let (mut chain, mut join) = (Chain::default(), Join::And);
        loop {
            let mut pipeline = vec![self.command()?];
            while !self.rest().starts_with("||") && (self.eat("|&") || self.eat("|")) {
                self.newlines()?;
                pipeline.push(self.command()?);
            }
            chain.links.push((join, pipeline));
            join = match () {
                () if self.eat("&&") => Join::And,
                () if self.eat("||") => Join::Or,
                () => return Some(chain),
            };
            self.newlines()?;
        }
    }

    fn command(&mut self) -> Option<Command> {
        self.blanks();
        let mut command = Command { span: self.at..self.at, ..Command::default() };
        if self.eat("(") {
            command.subshell = Some(self.script()?);
            self.eat(")").then_some(())?;
        }
        loop {
            command.span.end = self.at;
            self.blanks();
            if self.redirect(&mut command.redirects)? {
                continue;
            }
            if self.peek().is_none_or(|c| "\n;&|)".contains(c)) {
                return Some(command).filter(|command| !command.span.is_empty());
            }
            let is_test = self.rest().starts_with("[[ ");
            command.words.push(self.word().filter(|_| command.subshell.is_none())?);
            if is_test {
                self.through("]]")?;
            }
        }
    }

    /// Whether there was one.
    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Option<bool> {
        let operator = self.rest().trim_start_matches(|c: char| c.is_ascii_digit());
        let stream = self.rest().strip_suffix(operator)?;
        let operators = ["<<<", "<<-", "<<", "&>>", "&>", ">>", ">&", ">|", ">", "<&", "<"];
        let found = operators.into_iter().find(|it| operator.starts_with(it));
        let is_substitution = operator.starts_with("<(") || operator.starts_with(">(");
        let Some(operator) = found.filter(|_| !is_substitution) else { return Some(false) };
        self.at += stream.len() + operator.len();
        self.blanks();
        let (word, is_output) = (self.word()?, matches!(stream, "" | "1"));
        let is_stream = |text: &str| text.chars().all(|c| c.is_ascii_digit() || c == '-');
        let names_stream = matches!(&word[..], [Part::Bare(text)] if is_stream(text));
        redirects.extend(match operator {
            "<<<" => Some(Redirect::Line(word)),
            "<<" | "<<-" => Some(self.await_document(&word, operator == "<<-")?),
            "<" | "<&" => Some(Redirect::Input(word)),
            ">&" if names_stream => is_output.then_some(Redirect::Diverted),
            ">" | ">|" | ">>" if is_output => {
                Some(Redirect::Output { to: word, appends: operator == ">>" })
            }
            _ => Some(Redirect::Errors(word)),
        });
        Some(true)
    }

    fn await_document(&mut self, word: &Word, strips_tabs: bool) -> Option<Redirect> {
        let (mut end, index) = (String::new(), self.documents.len());
        for part in word {
            let (Part::Bare(text) | Part::Quoted(text)) = part else { return None };
            end.push_str(text);
        }
        let is_literal = word.iter().any(|part| matches!(part, Part::Quoted(_)));
        self.awaited.push(Awaited { index, end, is_literal, strips_tabs });
        self.documents.push(vec![Part::Unknown]);
        Some(Redirect::Document(index))
    }

    fn word(&mut self) -> Option<Word> {
        let mut word = Word::new();
        if self.eat("<(") || self.eat(">(") {
            return Some(vec![self.output(false)?, Part::Unknown]);
        }
        while let Some(c) = self.peek().filter(|&c| !" \t\n;&|()<>".contains(c)) {
            self.next();
            match c {
                '\'' => word.push(Part::Quoted(self.through("'")?.to_owned())),
                '"' => self.quoted(Some('"'), &mut word)?,
                '\\' if self.eat("\n") => {}
                '\\' => word.push(Part::Quoted(self.next()?.into())),
                '$' | '`' => word.push(self.expansion(c, false)?),
                _ => match word.last_mut() {
                    Some(Part::Bare(text)) => text.push(c),
                    _ => word.push(Part::Bare(c.into())),
                },
            }
        }
        Some(word).filter(|word| !word.is_empty())
    }

    /// The inside of double quotes, or with no `end`, of a here-document.
    fn quoted(&mut self, end: Option<char>, word: &mut Word) -> Option<()> {
        let mut text = String::new();
        loop {
            match self.next() {
                next if next == end => break,
                Some('\\') if self.eat("\n") => {}
                Some('\\') if self.peek().is_some_and(|c| "$`\\".contains(c) || Some(c) == end) => {
                    text.extend(self.next())
                }
                Some(c @ ('$' | '`')) => {
                    word.push(Part::Quoted(std::mem::take(&mut text)));
                    word.push(self.expansion(c, true)?);
                }
                other => text.push(other?),
            }
        }
        word.push(Part::Quoted(text));
        Some(())
    }

    fn expansion(&mut self, sign: char, is_quoted: bool) -> Option<Part> {
        let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let variable = |name: &str| Part::Variable { name: name.to_owned(), is_quoted };
        Some(match self.peek() {
            _ if sign == '`' => {
                // The quoting inside backticks is their own, so the command is taken for an unknown one.
                self.through("`")?;
                let command = Command { words: vec![vec![Part::Unknown]], ..Command::default() };
                let chain = Chain { links: vec![(Join::And, vec![command])], in_background: false };
                Part::Output { script: vec![chain], is_quoted }
            }
            _ if self.eat("((") => self.through("))").map(|_| Part::Unknown)?,
            _ if self.eat("(") => self.output(is_quoted)?,
            _ if self.eat("{") => variable(self.through("}")?),
            Some('\'') if !is_quoted => {
                self.next();
                let mut text = String::new();
                while let Some(c) = Some(self.next()?).filter(|&c| c != '\'') {
                    text.push(c);
                    text.extend(if c == '\\' { self.next() } else { None });
                }
                let text = super::printing::unescape(&text.replace("\\'", "'"));
                text.map_or(Part::Unknown, Part::Quoted)
            }
            Some(c) if is_name(c) => {
                let name = self.rest().split(|c| !is_name(c)).next()?;
                self.at += name.len();
                variable(name)
            }
            Some(c) if "?$!#@*-".contains(c) => self.next().map(|_| Part::Unknown)?,
            Some(c) if c == '[' || (c == '"' && !is_quoted) => Part::Unknown,
            _ => Part::Quoted("$".to_owned()),
        })
    }

    fn output(&mut self, is_quoted: bool) -> Option<Part> {
        let outer = std::mem::take(&mut self.awaited);
        let script = self.script()?;
        let inner = std::mem::replace(&mut self.awaited, outer);
        (self.eat(")") && inner.is_empty()).then_some(Part::Output { script, is_quoted })
    }
}
