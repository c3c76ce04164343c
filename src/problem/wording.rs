//! Pieces of messages.

/// A number with commas between its thousands.
pub fn grouped(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// Such as "1 portal" or "2,517 portals".
pub fn counted(count: usize, noun: &str) -> String {
    let (stem, ending) = match noun {
        _ if count == 1 => (noun, ""),
        "leaf" => ("lea", "ves"),
        "brush" => (noun, "es"),
        "entity" => ("entit", "ies"),
        _ => (noun, "s"),
    };
    format!("{} {stem}{ending}", grouped(count))
}

/// With a capital, for a message that starts with something like "brush 12".
pub fn sentence(mut text: String) -> String {
    text.get_mut(..1).map(str::make_ascii_uppercase);
    text
}

/// Such as "1 by 128 units". What is not a rectangle gets the length that gives its area.
pub fn size_of_opening(width: f64, area: f64) -> String {
    let units = |length: f64| {
        if length < 9.95 {
            ((length * 10.0).round() / 10.0).to_string()
        } else {
            grouped(length.round() as usize)
        }
    };
    format!("{} by {} units", units(width), units(area / width.max(0.01)))
}

/// A point in whole units, as editors show it.
pub fn coordinates(point: glam::DVec3) -> String {
    let point = point.round() + 0.0;
    format!("{} {} {}", point.x, point.y, point.z)
}
