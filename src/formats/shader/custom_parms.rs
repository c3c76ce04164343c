//! `custinfoparms.txt`, in which a mod names surfaceparms of its own.
//!
//! It has two lists in braces, of content bits and then of surface bits. Each line is a name and a hexadecimal number.

use super::script::SYNTAX;
use crate::formats::lexer::{Lexer, excerpt, require_text, text};
use crate::game::SurfaceParm;
use crate::problem::{Code, Fallible, Problem, Severity, TextFile};

/// q3map2's limit.
const MAX_CUSTOM_PARMS: usize = 256;

/// The surfaceparms up to the first fault, and that fault.
pub fn read_custom_parms(file: &TextFile) -> (Vec<SurfaceParm>, Option<Problem>) {
    let mut parms = Vec::new();
    let fault = read_lists(&file.bytes, &mut parms).err();
    (parms, fault.map(|fault| Problem { severity: Severity::Warning, ..*fault }.in_file(file)))
}

fn read_lists(bytes: &[u8], parms: &mut Vec<SurfaceParm>) -> Fallible<()> {
    require_text(bytes)?;
    let mut lexer = Lexer::new(bytes, SYNTAX);
    for is_contents in [true, false] {
        lexer.expect(b'{')?;
        while !lexer.eat(b'}') {
            if parms.len() == MAX_CUSTOM_PARMS {
                let message = format!("Only the first {MAX_CUSTOM_PARMS} surfaceparms are read");
                return Err(Problem::warning(Code::Limit, message).on_line(lexer.line()).into());
            }
            let (name, bits) = read_line(&mut lexer)?;
            let (contents, surface) = if is_contents { (bits, 0) } else { (0, bits) };
            parms.push(SurfaceParm { name, contents, surface, ..SurfaceParm::default() });
        }
    }
    Ok(())
}

fn read_line(lexer: &mut Lexer) -> Fallible<(String, u32)> {
    let name = lexer.token().ok_or_else(|| lexer.unexpected("`}`"))?;
    let line = lexer.last_line();
    let number = if lexer.line_continues() { lexer.token() } else { None };
    let number = text(number.unwrap_or_default()).to_ascii_lowercase();
    let Ok(bits) = u32::from_str_radix(number.trim_start_matches("0x"), 16) else {
        let message = format!("`{}` needs a hexadecimal number, such as 0x4000", excerpt(name));
        return Err(Problem::warning(Code::Syntax, message).on_line(line).into());
    };
    Ok((text(name).to_ascii_lowercase(), bits))
}
