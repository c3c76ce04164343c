//! Reads a `.map`. Each side is read in its own dialect.
//!
//! One unreadable brush or patch is skipped with a problem. Damage that leaves the rest in doubt,
//! such as a lost brace or a file cut short by a save in progress, fails the whole read.

use glam::{DVec2, DVec3, DVec4, Vec3};
use rustc_hash::FxHashMap;

use super::{Entity, Keys, Map, Primitive, Projection, ShaderId, Side, UsedShader};
use crate::formats::lexer::{Lexer, Position, Syntax, excerpt, require_text, text};
use crate::formats::{name_key, without_extension};
use crate::geometry::{Patch, Vertex};
use crate::problem::{
    BrushId, BrushLines, Code, EntityId, EntityLines, Fallible, Problem, Source, SourceLines,
};

/// q3map2's limit for one brush.
pub const MAX_SIDES: usize = 1024;
/// The editors' limit, in control points along one edge.
const MAX_PATCH_SIZE: f64 = 31.0;
/// Most brushes are boxes, so room for this many sides is reserved.
const USUAL_SIDES: usize = 6;
/// The bit of a side's contents that editors set on detail brushes.
pub(super) const DETAIL_BIT: i64 = 0x800_0000;
const PARENS: [u8; 2] = *b"()";
const SYNTAX: Syntax = Syntax { extra_comments: true, loose_braces: false };

pub struct Parsed {
    pub map: Map,
    pub lines: SourceLines,
    pub problems: Vec<Problem>,
}

pub fn parse(bytes: &[u8]) -> Fallible<Parsed> {
    require_text(bytes)?;
    let mut parser = Parser {
        lexer: Lexer::new(bytes, SYNTAX),
        spellings: FxHashMap::default(),
        shader_ids: FxHashMap::default(),
        parsed: Parsed { map: Map::default(), lines: SourceLines::default(), problems: Vec::new() },
    };
    while parser.lexer.peek().is_some() {
        parser.entity()?;
    }
    let Parsed { map, lines, .. } = &parser.parsed;
    match map.entities.first() {
        None => Err(Problem::error(Code::Syntax, "The file has no entities").on_line(1).into()),
        Some(first) if !first.keys.is("worldspawn") => {
            Err(Problem::error(Code::Syntax, "The first entity is not worldspawn")
                .on_line(lines.entities[0].line)
                .into())
        }
        Some(_) => Ok(parser.parsed),
    }
}

/// Whether an entity, or a directive such as `$include`, is the first thing in a file.
pub fn starts_as_map(bytes: &[u8]) -> bool {
    matches!(Lexer::new(bytes, SYNTAX).peek(), Some(b'{' | b'$'))
}

/// The range and the bits of a side's contents number, if it has one. `offset` is from [`BrushLines::flags`].
pub(super) fn contents_of(text: &[u8], offset: usize) -> Option<(std::ops::Range<usize>, i64)> {
    let mut lexer = Lexer::resume(text, SYNTAX, Position { offset, line: 0 });
    let start = lexer.position().offset;
    let bits = lexer.number().ok()? as i64;
    Some((start..lexer.offset(), bits))
}

/// A side's shader as the engine names it: under `textures/`, with forward slashes and no extension.
///
/// The engine finds no name with `./` or `//` in an archive, so those steps are left out.
fn full_shader_name(spelling: &[u8]) -> Box<[u8]> {
    let typed = text(spelling);
    let extension_length = typed.len() - without_extension(&typed).len();
    let stem = &spelling[..spelling.len().saturating_sub(extension_length)];
    let parts = stem.split(|byte| matches!(byte, b'/' | b'\\'));
    let parts: Vec<&[u8]> = parts.filter(|part| !matches!(*part, b"" | b".")).collect();
    [&b"textures/"[..], &parts.join(&b'/')].concat().into()
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    /// Saves normalising a name on each of its thousands of uses.
    spellings: FxHashMap<&'a [u8], ShaderId>,
    shader_ids: FxHashMap<String, ShaderId>,
    parsed: Parsed,
}

impl Parser<'_> {
    fn entity(&mut self) -> Fallible<()> {
        let id = self.parsed.map.entities.len() as EntityId;
        let mut keys = Keys::default();
        let mut primitives = Vec::new();
        let mut lines = EntityLines { line: self.lexer.line(), ..EntityLines::default() };
        if self.lexer.clone().token().is_some_and(|token| token.eq_ignore_ascii_case(b"$include")) {
            let problem =
                Problem::error(Code::Unsupported, "`$include` is not supported").on_line(lines.line);
            return Err(problem.fix("Import that file into the map.").into());
        }
        self.lexer.expect(b'{')?;
        while !self.lexer.eat(b'}') {
            match self.lexer.peek() {
                Some(b'{') => {
                    let mut brush_lines = BrushLines {
                        line: self.lexer.line(),
                        sides: Vec::with_capacity(USUAL_SIDES),
                        flags: Vec::with_capacity(USUAL_SIDES),
                    };
                    self.reject_nested_entity(lines.line)?;
                    let brush = BrushId { entity: id, brush: primitives.len() as u32 };
                    primitives.push(self.primitive_or_skip(brush, &mut brush_lines)?);
                    lines.brushes.push(brush_lines);
                }
                Some(b'(') => return Err(self.lexer.unexpected("a key, or `{` to begin a brush")),
                Some(_) => self.key(&mut keys, &mut lines)?,
                None => {
                    let wanted = format!("the `}}` of the entity from line {}", lines.line);
                    return Err(self.lexer.unexpected(&wanted));
                }
            }
        }
        lines.end = self.lexer.offset() as u32 - 1;
        self.parsed.map.entities.push(Entity { keys, primitives: primitives.into() });
        self.parsed.lines.entities.push(lines);
        Ok(())
    }

    /// A brace with a key after it begins an entity, so the open entity has lost its closing brace.
    fn reject_nested_entity(&mut self, open_entity_line: u32) -> Fallible<()> {
        let mut ahead = self.lexer.clone();
        if ahead.eat(b'{') && ahead.peek() == Some(b'"') {
            let message =
                format!("An entity begins here, and the one from line {open_entity_line} has no `}}`");
            return Err(Problem::error(Code::Syntax, message).on_line(self.lexer.line()).into());
        }
        Ok(())
    }

    fn key(&mut self, keys: &mut Keys, lines: &mut EntityLines) -> Fallible<()> {
        let line = self.lexer.line();
        let key = self.lexer.string()?;
        if !self.lexer.line_continues() {
            let message = format!("The key `{}` has no value", excerpt(key));
            return Err(Problem::error(Code::Syntax, message).on_line(line).into());
        }
        let value = self.lexer.string()?;
        // The entity lump has no escapes, so it could not hold these.
        if [key, value].iter().any(|word| word.contains(&b'"') || word.contains(&0)) {
            let problem = Problem::error(Code::Syntax, "A key or value has a quote or a zero byte inside it");
            return Err(problem
                .on_line(line)
                .fix("Remove it: the game cannot read it, even after a backslash.")
                .into());
        }
        if !key.is_empty() && !value.is_empty() {
            keys.0.push((key.into(), value.into()));
            lines.keys.push(line);
        }
        Ok(())
    }

    fn primitive_or_skip(&mut self, id: BrushId, lines: &mut BrushLines) -> Fallible<Primitive> {
        self.lexer.expect(b'{')?;
        let start = self.lexer.clone();
        let problem = match self.primitive(id, lines) {
            Ok(primitive) => return Ok(primitive),
            Err(problem) => problem,
        };
        let not_finite = self.lexer.any_number().is_some_and(|number| !number.is_finite());
        self.lexer = start;
        if not_finite || !self.skip_primitive() {
            return Err(if problem.code == Code::Syntax { problem } else { self.lexer.unexpected("`}`") });
        }
        let message = format!("{}, so {id} is left out", problem.message);
        self.parsed.problems.push(Problem { message, ..*problem }.blame(Source::Brush(id)));
        Ok(Primitive::Skipped)
    }

    /// Moves past the closing brace, or returns false if that seems to be lost.
    fn skip_primitive(&mut self) -> bool {
        // Only a named kind of primitive has braces inside it.
        let may_nest = self.lexer.peek() != Some(b'(');
        let mut depth = 1;
        while depth > 0 {
            match self.lexer.token() {
                Some(b"{") if may_nest => depth += 1,
                Some(b"{") | None => return false,
                Some(b"}") => depth -= 1,
                Some(_) => {}
            }
        }
        true
    }

    fn primitive(&mut self, id: BrushId, lines: &mut BrushLines) -> Fallible<Primitive> {
        if matches!(self.lexer.peek(), Some(b'(' | b'}')) {
            return self.brush(id, lines);
        }
        if matches!(self.lexer.peek(), Some(b'{') | None) {
            return Err(self.lexer.unexpected("a brush or a patch"));
        }
        let kind = self.lexer.token().unwrap_or_default();
        let is_patch = kind.eq_ignore_ascii_case(b"patchDef2");
        if !is_patch && !kind.eq_ignore_ascii_case(b"brushDef") {
            let message = format!("`{}` is not a Quake 3 primitive", excerpt(kind));
            let problem = Problem::warning(Code::Unsupported, message).about(excerpt(kind));
            return Err(problem.on_line(self.lexer.last_line()).into());
        }
        self.lexer.expect(b'{')?;
        let primitive = if is_patch { self.patch(id)? } else { self.brush(id, lines)? };
        self.lexer.expect(b'}')?;
        Ok(primitive)
    }

    fn brush(&mut self, id: BrushId, lines: &mut BrushLines) -> Fallible<Primitive> {
        let mut sides = Vec::with_capacity(USUAL_SIDES);
        while !self.lexer.eat(b'}') {
            if self.lexer.peek() != Some(b'(') {
                let wanted = format!("a side, or the `}}` of the brush from line {}", lines.line);
                return Err(self.lexer.unexpected(&wanted));
            }
            if sides.len() == MAX_SIDES {
                let message = format!("A brush may have at most {MAX_SIDES} sides");
                return Err(Problem::error(Code::Limit, message).on_line(lines.line).into());
            }
            lines.sides.push(self.lexer.line());
            sides.push(self.side(Source::Side(id, sides.len() as u16), lines)?);
        }
        Ok(Primitive::Brush(sides))
    }

    fn side(&mut self, source: Source, lines: &mut BrushLines) -> Fallible<Side> {
        let points = [self.point()?, self.point()?, self.point()?];
        let matrix = if self.lexer.eat(b'(') {
            let s = self.point()?;
            let t = self.point()?;
            self.lexer.expect(b')')?;
            Some(Projection::BrushDef { s, t })
        } else {
            None
        };
        let shader = self.shader(source)?;
        let projection = match matrix {
            Some(matrix) => matrix,
            None if self.lexer.peek() == Some(b'[') => {
                let u = DVec4::from(self.lexer.enclosed(*b"[]")?);
                let v = DVec4::from(self.lexer.enclosed(*b"[]")?);
                let [_rotation, x, y] = self.lexer.numbers()?;
                Projection::Valve { u, v, scale: DVec2::new(x, y) }
            }
            None => {
                let [u, v, rotation, x, y] = self.lexer.numbers()?;
                Projection::Classic { shift: DVec2::new(u, v), rotation, scale: DVec2::new(x, y) }
            }
        };
        // Contents, surface flags and a value may follow. Only one bit of the first still matters.
        lines.flags.push(self.lexer.offset() as u32);
        let mut contents = None;
        while !matches!(self.lexer.peek(), Some(b'(' | b'}' | b'{') | None) {
            contents = contents.or(Some(self.lexer.number()?));
        }
        let detail = contents.is_some_and(|contents| contents as i64 & DETAIL_BIT != 0);
        Ok(Side { points, shader, projection, detail })
    }

    fn point(&mut self) -> Fallible<DVec3> {
        self.lexer.enclosed(PARENS).map(DVec3::from)
    }

    fn patch(&mut self, id: BrushId) -> Fallible<Primitive> {
        let shader = self.shader(Source::Patch(id))?;
        let [width, height, ..] = self.lexer.enclosed::<5>(PARENS)?;
        if [width, height].iter().any(|size| size % 2.0 != 1.0 || !(3.0..=MAX_PATCH_SIZE).contains(size)) {
            let message = format!(
                "A patch's sizes must be odd and from 3 to {MAX_PATCH_SIZE}, not {width} by {height}"
            );
            return Err(Problem::error(Code::BadBrush, message).on_line(self.lexer.last_line()).into());
        }
        let width = width as usize;
        let height = height as usize;
        let mut points = vec![Vertex::new(DVec3::ZERO, DVec2::ZERO, Vec3::ZERO); width * height];
        self.lexer.expect(b'(')?;
        for column in 0..width {
            self.lexer.expect(b'(')?;
            for row in 0..height {
                let [x, y, z, s, t] = self.lexer.enclosed(PARENS)?;
                points[row * width + column] = Vertex::new(DVec3::new(x, y, z), DVec2::new(s, t), Vec3::ZERO);
            }
            self.lexer.expect(b')')?;
        }
        self.lexer.expect(b')')?;
        self.lexer.expect(b'}')?;
        Ok(Primitive::Patch(shader, Patch { width, height, points }))
    }

    fn shader(&mut self, source: Source) -> Fallible<ShaderId> {
        let spelling = self.lexer.token().ok_or_else(|| self.lexer.unexpected("a shader name"))?;
        if let Some(&id) = self.spellings.get(spelling) {
            return Ok(id);
        }
        let name = full_shader_name(spelling);
        let shaders = &mut self.parsed.map.shaders;
        let new_id = ShaderId(shaders.len() as u32);
        let id = *self.shader_ids.entry(name_key(&text(&name))).or_insert(new_id);
        if id == new_id {
            shaders.push(UsedShader { name, first_use: source });
        }
        self.spellings.insert(spelling, id);
        Ok(id)
    }
}
