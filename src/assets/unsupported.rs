//! Gathers the compiler's words that nothing consumed, and reports each once, with a count.

use rustc_hash::FxHashMap;

use crate::problem::{Code, Problem, Severity, Source, TextFile, counted};

/// q3map2 too makes no flares unless it is asked to, so losing these is only worth a note.
const FLARE_WORDS: [&str; 4] = ["q3map_flare", "q3map_flareshader", "_flare", "_flareshader"];

pub(super) enum Word {
    Class(String),
    /// A key that q3map2 acts on.
    Key(&'static str),
    /// A key that looks like a compiler's, and that q3map2 does not know.
    UnknownKey(String),
    Spawnflag {
        classname: String,
        flag: u32,
    },
    /// The `targetname` of a light.
    LightName,
    ShaderKeyword(String),
}

#[derive(Default)]
pub(super) struct Unsupported {
    /// In the order of their first uses.
    tallies: Vec<Tally>,
    index_by_subject: FxHashMap<String, usize>,
}

struct Tally {
    word: Word,
    /// It has the place of the first use, and no text yet.
    first: Problem,
    count: usize,
}

impl Unsupported {
    pub fn add_in_map(&mut self, word: Word, culprit: Source, line: Option<u32>) {
        self.add(word, |problem| Problem { line, ..problem.blame(culprit) });
    }

    pub fn add_in_script(&mut self, word: Word, script: &TextFile, line: u32) {
        self.add(word, |problem| problem.on_line(line).in_file(script));
    }

    fn add(&mut self, word: Word, locate: impl FnOnce(Problem) -> Problem) {
        let subject = word.subject();
        let index = *self.index_by_subject.entry(subject.to_ascii_lowercase()).or_insert(self.tallies.len());
        if index == self.tallies.len() {
            let first = locate(Problem::warning(Code::Unsupported, "").about(subject));
            self.tallies.push(Tally { word, first, count: 0 });
        }
        self.tallies[index].count += 1;
    }

    pub fn into_problems(self) -> impl Iterator<Item = Problem> {
        self.tallies.into_iter().map(Tally::into_problem)
    }
}

impl Word {
    /// What an `.intended` file calls it.
    fn subject(&self) -> String {
        match self {
            Self::Class(name) | Self::UnknownKey(name) | Self::ShaderKeyword(name) => name.clone(),
            Self::Key(name) => (*name).to_owned(),
            Self::Spawnflag { classname, flag } => format!("spawnflag {flag} of {classname}"),
            Self::LightName => "targetname of light".to_owned(),
        }
    }
}

impl Tally {
    fn into_problem(self) -> Problem {
        let entities = counted(self.count, "entity");
        let message = match &self.word {
            Word::Class(name) => {
                format!("`{name}` is not supported, so the map is compiled without {entities}")
            }
            Word::Key(name) => format!("`{name}` is not supported, and is ignored on {entities}"),
            Word::UnknownKey(name) => format!("`{name}` is no key of q3map2's, and is ignored on {entities}"),
            Word::Spawnflag { classname, flag } => {
                format!("Spawnflag {flag} of `{classname}` is not supported, and is ignored on {entities}")
            }
            Word::LightName => {
                format!(
                    "Switchable lights are not supported, so `targetname` is ignored on {}",
                    counted(self.count, "light")
                )
            }
            Word::ShaderKeyword(name) => {
                format!("`{name}` is not supported, and is ignored in {}", counted(self.count, "shader"))
            }
        };
        let problem = Problem { message, count: Some(self.count), ..self.first };
        let is_flare = FLARE_WORDS.contains(&&*self.word.subject().to_ascii_lowercase());
        match self.word {
            _ if is_flare => Problem { severity: Severity::Note, ..problem }
                .fix("q3map2 also ignores it, unless given `-flares`."),
            Word::UnknownKey(_) => Problem { severity: Severity::Note, ..problem }.fix("Check its spelling."),
            Word::ShaderKeyword(_) => {
                problem.fix("Check its spelling. If it is right, q3map2's result will differ here.")
            }
            _ => problem,
        }
    }
}
