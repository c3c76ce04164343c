//! Goes through a shader as the engine does, to find what it loads and where it gives up.
//!
//! The engine is stricter than `parse.rs`. It takes a fixed number of words after most keywords, whatever they are,
//! and the next word must be a keyword again.

use super::script::{Definition, Script};
use super::sky_box_images;
use super::stage::MAX_FRAMES;
use crate::formats::lexer::{Lexer, Position, Syntax, excerpt, text};
use crate::game::Game;

/// Only white space ends a word.
const SYNTAX: Syntax = Syntax { extra_comments: false, loose_braces: false };
/// A longer word is damage, and is not read again for each comment in it.
const MAX_WORD_BYTES: usize = 1024;
/// A wave is a shape, a base, an amplitude, a phase and a frequency.
const WAVE_WORDS: usize = 5;
/// A sun is a colour, a brightness and two angles.
const SUN_WORDS: usize = 6;

/// What the engine comes across in a shader.
#[derive(Debug, PartialEq)]
pub enum EngineStep {
    Image(ImageUse),
    /// It gives up, and draws its default texture in place of the shader.
    DropsShader {
        fault: ShaderFault,
        line: u32,
    },
    /// It drops the map.
    TooManyTcMods {
        line: u32,
    },
}

#[derive(Debug, PartialEq)]
pub struct ImageUse {
    pub name: String,
    /// Whether the engine gives up on the shader if the image is missing.
    pub is_required: bool,
    pub has_mipmaps: bool,
}

#[derive(Debug, PartialEq)]
pub enum ShaderFault {
    /// A word stands where a keyword should. It is as it was typed.
    UnknownWord(String),
    MissingArgument(String),
    FogColor,
    TooManyStages,
    NoStages,
    /// A keyword has taken a brace for one of its arguments.
    LostBrace,
}

impl Script {
    /// In the order of the text. It goes on past a fault, which the engine does not, so that all are found.
    pub fn engine_steps(&self, definition: &Definition, game: &Game) -> Vec<EngineStep> {
        let start = Position { offset: definition.body.start, line: definition.body_line };
        let lexer = Lexer::resume(&self.file.bytes[..definition.body.end], SYNTAX, start);
        let mut reader = Reader { words: Words::new(lexer), game, steps: Vec::new(), has_mipmaps: true };
        reader.shader(definition.line);
        reader.steps
    }

    /// The line of the first shader whose braces the engine cannot match. It then ignores the whole script.
    pub fn line_of_unmatched_braces(&self) -> Option<u32> {
        let mut words = Words::new(Lexer::new(&self.file.bytes, SYNTAX));
        while words.keyword().is_some() {
            let line = words.line;
            if words.keyword() != Some(b"{") {
                return Some(line);
            }
            let mut depth = 1;
            while depth > 0 {
                match words.keyword() {
                    Some(b"{") => depth += 1,
                    Some(b"}") => depth -= 1,
                    Some(_) => {}
                    None => return Some(line),
                }
            }
        }
        None
    }
}

struct Words<'a> {
    text: &'a [u8],
    lexer: Lexer<'a>,
    /// The line of the last word.
    line: u32,
    /// Once the engine has met the end of a line, its next argument comes from the line after.
    is_past_line_end: bool,
}

impl<'a> Words<'a> {
    fn new(lexer: Lexer<'a>) -> Self {
        Self { text: lexer.whole_text(), lexer, line: 0, is_past_line_end: false }
    }

    /// The next word, on any line.
    fn keyword(&mut self) -> Option<&'a [u8]> {
        self.is_past_line_end = false;
        let is_quoted = self.lexer.peek() == Some(b'"');
        let start = self.lexer.position();
        let word = self.lexer.token()?;
        self.line = start.line;
        // The engine takes comments out first, so one may begin in the middle of a word.
        let comment = word.windows(2).position(|pair| matches!(pair, b"//" | b"/*"));
        let Some(length) = comment.filter(|_| !is_quoted && word.len() <= MAX_WORD_BYTES) else {
            return Some(word);
        };
        self.lexer = Lexer::resume(self.text, SYNTAX, Position { offset: start.offset + length, ..start });
        Some(&word[..length])
    }

    fn argument(&mut self) -> Option<&'a [u8]> {
        if self.is_past_line_end || self.lexer.line_continues() {
            return self.keyword();
        }
        self.is_past_line_end = true;
        None
    }

    /// An argument in lower case. It is empty if the line has ended.
    fn choice(&mut self) -> String {
        text(self.argument().unwrap_or_default()).to_ascii_lowercase()
    }

    /// Returns whether the line had that many arguments.
    fn skip(&mut self, count: usize) -> bool {
        (0..count).all(|_| self.argument().is_some())
    }

    fn skip_line(&mut self) {
        while self.argument().is_some() {}
    }

    /// Returns whether there were three words in parentheses, with spaces between all five.
    fn skip_vector(&mut self) -> bool {
        self.argument() == Some(b"(") && self.skip(3) && self.argument() == Some(b")")
    }

    /// Moves on to the next line or brace, after a fault.
    fn recover(&mut self) {
        while self.lexer.line_continues() && !matches!(self.lexer.peek(), Some(b'{' | b'}')) {
            self.keyword();
        }
    }
}

struct Reader<'a> {
    words: Words<'a>,
    game: &'a Game,
    steps: Vec<EngineStep>,
    has_mipmaps: bool,
}

impl Reader<'_> {
    fn shader(&mut self, name_line: u32) {
        self.words.keyword();
        let mut stages = 0;
        let mut needs_stages = true;
        loop {
            let Some(word) = self.words.keyword() else {
                return self.fault(ShaderFault::LostBrace, name_line);
            };
            match word.first() {
                Some(b'}') => break,
                Some(b'{') => {
                    if stages == self.game.limits.stages_per_shader {
                        self.fault(ShaderFault::TooManyStages, self.words.line);
                    }
                    stages += 1;
                    self.stage();
                }
                _ => needs_stages &= !self.general_keyword(word),
            }
        }
        if stages == 0 && needs_stages {
            self.fault(ShaderFault::NoStages, name_line);
        }
    }

    /// Returns whether the keyword makes a sky or a fog, which are drawn without stages.
    fn general_keyword(&mut self, word: &[u8]) -> bool {
        let keyword = text(word).to_ascii_lowercase();
        let known = &self.game.shader_words;
        let line = self.words.line;
        match keyword.as_str() {
            "surfaceparm" => return self.words.choice() == "fog",
            "skyparms" => return self.sky_box() && self.words.skip(1) && self.sky_box(),
            "nomipmaps" => self.has_mipmaps = false,
            "deformvertexes" => {
                let count = match self.words.choice().as_str() {
                    "wave" => 1 + WAVE_WORDS,
                    "move" => 3 + WAVE_WORDS,
                    "bulge" => 3,
                    "normal" => 2,
                    _ => 0,
                };
                self.words.skip(count);
            }
            "fogparms" => {
                if !self.words.skip_vector() {
                    self.fault(ShaderFault::FogColor, line);
                } else if self.words.skip(1) {
                    self.words.skip_line();
                }
            }
            "q3map_sun" | "q3map_sunext" => {
                // These are taken even from the next line.
                for _ in 0..SUN_WORDS {
                    self.words.argument();
                }
                self.words.skip_line();
            }
            _ if let Some(&count) = known.general.get(&keyword) => _ = self.words.skip(count),
            _ if known.general_lines.iter().any(|start| keyword.starts_with(start)) => self.words.skip_line(),
            _ => self.fault(ShaderFault::UnknownWord(excerpt(word).into()), line),
        }
        false
    }

    /// Returns whether the line had a word for it.
    fn sky_box(&mut self) -> bool {
        let Some(name) = self.words.argument() else { return false };
        if name != b"-" {
            for name in sky_box_images(&text(name)) {
                self.steps.push(EngineStep::Image(ImageUse { name, is_required: false, has_mipmaps: true }));
            }
        }
        true
    }

    fn stage(&mut self) {
        let mut tc_mods = 0;
        while let Some(word) = self.words.keyword().filter(|word| !word.starts_with(b"}")) {
            if word.eq_ignore_ascii_case(b"tcmod") {
                if tc_mods == self.game.limits.tc_mods_per_stage {
                    self.steps.push(EngineStep::TooManyTcMods { line: self.words.line });
                }
                tc_mods += 1;
                self.words.skip_line();
                continue;
            }
            let line = self.words.line;
            if let Err(fault) = self.stage_keyword(word) {
                self.fault(fault, line);
            }
        }
    }

    fn stage_keyword(&mut self, word: &[u8]) -> Result<(), ShaderFault> {
        let keyword = text(word).to_ascii_lowercase();
        let missing = || ShaderFault::MissingArgument(excerpt(word).into());
        match keyword.as_str() {
            "map" | "clampmap" => {
                let name = self.words.argument().ok_or_else(missing)?;
                self.image(name);
            }
            "animmap" => {
                self.words.argument().ok_or_else(missing)?;
                let frames: Vec<&[u8]> = std::iter::from_fn(|| self.words.argument()).collect();
                for name in frames.into_iter().take(MAX_FRAMES) {
                    self.image(name);
                }
            }
            "videomap" | "alphafunc" | "depthfunc" => _ = self.words.argument().ok_or_else(missing)?,
            "blendfunc" | "rgbgen" | "alphagen" | "tcgen" | "texgen" => self.skip_function(&keyword),
            _ if let Some(&count) = self.game.shader_words.stage.get(&keyword) => _ = self.words.skip(count),
            _ => return Err(ShaderFault::UnknownWord(excerpt(word).into())),
        }
        Ok(())
    }

    /// Skips the arguments of a keyword whose first argument says how many follow.
    fn skip_function(&mut self, keyword: &str) {
        let words = &mut self.words;
        match (keyword, words.choice().as_str()) {
            ("blendfunc", "" | "add" | "filter" | "blend") => {}
            ("blendfunc", _) | ("alphagen", "const" | "portal") => _ = words.skip(1),
            ("rgbgen" | "alphagen", "wave") => _ = words.skip(WAVE_WORDS),
            ("rgbgen", "const") => _ = words.skip_vector(),
            ("tcgen" | "texgen", "vector") => {
                words.skip_vector();
                words.skip_vector();
            }
            _ => {}
        }
    }

    fn image(&mut self, name: &[u8]) {
        let name = text(name).into_owned();
        let is_built_in =
            ["$lightmap", "$whiteimage", "*white"].iter().any(|known| name.eq_ignore_ascii_case(known));
        if !is_built_in {
            self.steps.push(EngineStep::Image(ImageUse {
                name,
                is_required: true,
                has_mipmaps: self.has_mipmaps,
            }));
        }
    }

    fn fault(&mut self, fault: ShaderFault, line: u32) {
        self.words.recover();
        self.steps.push(EngineStep::DropsShader { fault, line });
    }
}
