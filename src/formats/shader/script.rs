//! Finds the shaders in a script without reading them, since a map uses few of a game's thousands.

use std::ops::Range;

use crate::formats::lexer::{Lexer, Syntax, excerpt, require_text, text};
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
    /// The bytes of the definition, from its opening brace.
    pub(super) body: Range<usize>,
    pub(super) body_line: u32,
}

impl Script {
    pub fn index(file: TextFile) -> Self {
        let mut problems = Vec::new();
        let definitions = match require_text(&file.bytes) {
            Ok(()) => find_definitions(&file.bytes, &mut problems),
            Err(problem) => {
                problems.push(*problem);
                Vec::new()
            }
        };
        Self { file, definitions, problems }
    }
}

fn find_definitions(bytes: &[u8], problems: &mut Vec<Problem>) -> Vec<Definition> {
    let mut definitions = Vec::new();
    let mut lexer = Lexer::new(bytes, SYNTAX);
    while let Some(name) = lexer.token() {
        let line = lexer.last_line();
        if matches!(name, b"{" | b"}") || lexer.peek() != Some(b'{') {
            let is_line_reported = problems.last().is_some_and(|last| last.line == Some(line));
            if !is_line_reported {
                let message = format!("`{}` stands outside any shader", excerpt(name));
                problems.push(Problem::warning(Code::Syntax, message).on_line(line));
            }
            continue;
        }
        let start = lexer.position();
        let key = name_key(without_extension(&text(name)));
        if !skip_body(&mut lexer) {
            let problem = Problem::warning(Code::Syntax, format!("The shader `{key}` is not closed"));
            problems
                .push(problem.fix("Add its `}`: without it the game drops the whole script.").on_line(line));
        }
        let body = start.offset..lexer.position().offset;
        definitions.push(Definition { key, line, body, body_line: start.line });
    }
    definitions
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
