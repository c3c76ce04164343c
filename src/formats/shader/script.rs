//! Finds the shaders in a script without reading them, since a map uses few of a game's thousands.

use std::ops::Range;

use crate::formats::lexer::{Lexer, Syntax, require_text, text};
use crate::formats::{name_key, without_extension};
use crate::problem::{Code, Problem, TextFile};

pub(super) const SYNTAX: Syntax = Syntax { extra_comments: false, loose_braces: true };

pub struct Script {
    pub file: TextFile,
    pub definitions: Vec<Definition>,
    /// Lost braces, and text outside any shader.
    pub problems: Vec<Problem>,
}

pub struct Definition {
    /// The name as it is compared.
    pub key: String,
    pub line: u32,
    /// From its opening brace.
    pub(super) body: Range<usize>,
    pub(super) body_line: u32,
}

impl Script {
    pub fn index(file: TextFile) -> Self {
        let (mut definitions, mut problems) = (Vec::new(), Vec::new());
        let mut lexer = Lexer::new(&file.bytes, SYNTAX);
        if let Err(problem) = require_text(&file.bytes) {
            problems.push(*problem);
        } else {
            while let Some(name) = lexer.token() {
                let line = lexer.last_line();
                if matches!(name, b"{" | b"}") || lexer.peek() != Some(b'{') {
                    let message =
                        format!("`{}` stands outside any shader", text(&name[..name.len().min(40)]));
                    if problems.last().is_none_or(|last: &Problem| last.line != Some(line)) {
                        problems.push(Problem::warning(Code::Syntax, message).on_line(line));
                    }
                    continue;
                }
                let (start, body_line) = lexer.place();
                let key = name_key(without_extension(&text(name)));
                if !skip_body(&mut lexer) {
                    let problem = Problem::warning(Code::Syntax, format!("The shader `{key}` is not closed"));
                    problems.push(
                        problem.fix("Add its `}`: without it the game drops the whole script.").on_line(line),
                    );
                }
                definitions.push(Definition { key, line, body: start..lexer.place().0, body_line });
            }
        }
        Self { file, definitions, problems }
    }
}

/// Moves past the closing brace. If that is lost, stops at the next shader and returns false.
fn skip_body(lexer: &mut Lexer) -> bool {
    let mut depth = 0;
    loop {
        let starts_line = !lexer.line_continues();
        let before = lexer.clone();
        match lexer.token() {
            None => return false,
            Some(b"{") => depth += 1,
            Some(b"}") if depth == 1 => return true,
            Some(b"}") => depth -= 1,
            // No keyword has a slash, so this is a shader's name.
            Some(word)
                if starts_line
                    && lexer.peek() == Some(b'{')
                    && word.iter().any(|c| matches!(c, b'/' | b'\\')) =>
            {
                *lexer = before;
                return false;
            }
            Some(_) => {}
        }
    }
}
