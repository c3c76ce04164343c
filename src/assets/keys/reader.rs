//! Reads one entity's keys, and records which of them nobody asked for and which numbers could not be read.

use std::borrow::Cow;

use glam::DVec3;

use crate::formats::map::Keys;
use crate::problem::{Code, EntityId, EntityLines, Fallible, Problem, Severity, Source};

pub(super) struct KeyReader<'a> {
    keys: &'a Keys,
    /// For each key, in file order.
    is_read: Vec<bool>,
    spawnflags: u32,
    spawnflags_read: u32,
    bad_numbers: Vec<BadNumber>,
}

/// A compiler's key whose value does not hold the numbers that it needs.
struct BadNumber {
    /// The key's place among the entity's keys.
    index: usize,
    name: &'static str,
    /// What the value should be, in the words of the message.
    wanted: &'static str,
    severity: Severity,
    /// Whether the map cannot be opened at all.
    is_fatal: bool,
}

/// A key that nothing has asked for.
pub(super) struct UnreadKey<'a> {
    /// Its place among the entity's keys.
    pub index: usize,
    pub name: Cow<'a, str>,
    pub value: Cow<'a, str>,
}

impl<'a> KeyReader<'a> {
    pub fn new(keys: &'a Keys) -> Self {
        let mut reader = Self {
            keys,
            is_read: vec![false; keys.0.len()],
            spawnflags: 0,
            spawnflags_read: 0,
            bad_numbers: Vec::new(),
        };
        reader.spawnflags = reader.strict_number("spawnflags").map_or(0, |flags| flags as u32);
        reader
    }

    /// Keys ignore case, and the first of two wins.
    pub fn text(&mut self, name: &str) -> Option<Cow<'a, str>> {
        for ((key, _), is_read) in self.keys.0.iter().zip(&mut self.is_read) {
            *is_read |= key.eq_ignore_ascii_case(name.as_bytes());
        }
        self.keys.get(name)
    }

    /// The values of all keys that start a certain way, in file order.
    pub fn all_starting_with(&mut self, prefix: &str) -> Vec<Cow<'a, str>> {
        let mut values = Vec::new();
        for ((key, value), is_read) in self.keys.iter().zip(&mut self.is_read) {
            if key.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix)) {
                *is_read = true;
                values.push(value);
            }
        }
        values
    }

    /// The value's first `N` words, if each is a finite number. A bad value is not reported.
    pub fn unchecked_numbers<const N: usize>(&mut self, name: &str) -> Option<[f64; N]> {
        let value = self.text(name)?;
        let mut words = value.split_ascii_whitespace();
        let mut numbers = [0.0; N];
        for number in &mut numbers {
            *number = words.next()?.parse().ok().filter(|number: &f64| number.is_finite())?;
        }
        Some(numbers)
    }

    /// Reads `N` numbers, and records a bad value with the given severity.
    fn numbers<const N: usize>(&mut self, name: &'static str, severity: Severity) -> Option<[f64; N]> {
        let index = self.keys.position(name)?;
        let numbers = self.unchecked_numbers(name);
        let has_non_finite = has_non_finite_number(&self.keys.get(name)?);
        let is_fatal = has_non_finite && severity == Severity::Error;
        if numbers.is_none() || is_fatal {
            let wanted = match N {
                _ if has_non_finite => "finite numbers",
                1 => "a number",
                _ => "three numbers",
            };
            self.record(BadNumber { index, name, wanted, severity, is_fatal });
        }
        numbers
    }

    /// Some keys are read for several settings, and are still reported only once.
    fn record(&mut self, bad: BadNumber) {
        if self.bad_numbers.iter().all(|earlier| earlier.index != bad.index) {
            self.bad_numbers.push(bad);
        }
    }

    /// A number for the compiler. A bad value is a warning.
    pub fn number(&mut self, name: &'static str) -> Option<f64> {
        self.numbers(name, Severity::Warning).map(|[number]| number)
    }

    /// Three numbers for the compiler. A bad value is a warning.
    pub fn vector(&mut self, name: &'static str) -> Option<DVec3> {
        self.numbers(name, Severity::Warning).map(DVec3::from)
    }

    /// A number that the map's geometry depends on. A bad value is an error, and NaN or infinity is fatal.
    pub fn strict_number(&mut self, name: &'static str) -> Option<f64> {
        self.numbers(name, Severity::Error).map(|[number]| number)
    }

    /// Three numbers, checked as [`KeyReader::strict_number`] checks one.
    pub fn strict_vector(&mut self, name: &'static str) -> Option<DVec3> {
        self.numbers(name, Severity::Error).map(DVec3::from)
    }

    /// A number that only the game acts on. The game has its own rules, so a bad value is not reported.
    pub fn game_number(&mut self, name: &str) -> Option<f64> {
        self.unchecked_numbers(name).map(|[number]| number)
    }

    /// A number for the compiler, and the text that follows it. A value with no number is a warning.
    pub fn number_with_suffix(&mut self, name: &'static str) -> Option<(f32, String)> {
        let index = self.keys.position(name)?;
        let value = self.text(name)?;
        let parsed = fast_float2::parse_partial::<f32, _>(&*value).ok();
        if parsed.is_none_or(|(number, _)| number.is_nan()) {
            let severity = Severity::Warning;
            self.record(BadNumber { index, name, wanted: "a number", severity, is_fatal: false });
        }
        parsed.map(|(number, length)| (number, value[length..].to_owned()))
    }

    /// The first value that `read` finds under one of a key's spellings. All the spellings count as read.
    pub fn first<T>(
        &mut self,
        names: &[&'static str],
        mut read: impl FnMut(&mut Self, &'static str) -> Option<T>,
    ) -> Option<T> {
        let mut found = None;
        for name in names {
            let value = read(self, name);
            found = found.or(value);
        }
        found
    }

    /// The first of a key's spellings whose value is not empty.
    pub fn first_text(&mut self, names: &[&'static str]) -> Option<String> {
        self.first(names, |reader, name| reader.text(name).filter(|text| !text.is_empty())).map(Into::into)
    }

    /// q3map2 takes most zeros for a key that is not there.
    pub fn nonzero(&mut self, names: &[&'static str]) -> Option<f64> {
        self.first(names, |reader, name| reader.number(name).filter(|&number| number != 0.0))
    }

    pub fn is_on(&mut self, name: &'static str) -> bool {
        self.nonzero(&[name]).is_some()
    }

    /// All the bits, for the game. This does not mark any of them as read by the compiler.
    pub fn spawnflags(&self) -> u32 {
        self.spawnflags
    }

    pub fn spawnflag(&mut self, flag: u32) -> bool {
        self.spawnflags_read |= flag;
        self.spawnflags & flag != 0
    }

    pub fn unread_spawnflags(&self) -> u32 {
        self.spawnflags & !self.spawnflags_read
    }

    pub fn unread(&self) -> impl Iterator<Item = UnreadKey<'a>> {
        let unread = self.keys.iter().enumerate().filter(|(index, _)| !self.is_read[*index]);
        unread.map(|(index, (name, value))| UnreadKey { index, name, value })
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.keys.position(name)
    }

    /// A problem for each number that could not be read, on its key's line. A fatal one is the error.
    pub fn number_problems(&self, entity: EntityId, lines: &EntityLines) -> Fallible<Vec<Problem>> {
        let mut problems = Vec::new();
        for &BadNumber { index, name, wanted, severity, is_fatal } in &self.bad_numbers {
            let (_, value) = &self.keys.0[index];
            let message = format!("`{name}` needs {wanted}, and is `{}`", String::from_utf8_lossy(value));
            let problem = Problem::new(severity, Code::Syntax, message).on_line(lines.keys[index]);
            if is_fatal {
                return Err(problem.into());
            }
            let fix = "Write it with a decimal point, and spaces between numbers.";
            problems.push(problem.blame(Source::Entity(entity)).fix(fix));
        }
        Ok(problems)
    }
}

/// Whether NaN or an infinity is among the numbers that a value starts with.
fn has_non_finite_number(value: &str) -> bool {
    let mut numbers = value.split_ascii_whitespace().map_while(|word| word.parse::<f64>().ok());
    numbers.any(|number| !number.is_finite())
}
