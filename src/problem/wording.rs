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

/// Capitalises the first letter, for a message that starts with something like "brush 12".
pub fn sentence(mut text: String) -> String {
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

/// Such as "1 by 128 units". An opening that is not a rectangle gets the length that gives its area.
pub fn size_of_opening(width: f64, area: f64) -> String {
    /// Lengths that round to less than 10 units are shown with one decimal.
    const MIN_WHOLE_LENGTH: f64 = 9.95;
    /// In units. It keeps the length of a hairline crack finite.
    const MIN_WIDTH: f64 = 0.01;

    let units = |length: f64| {
        if length < MIN_WHOLE_LENGTH {
            ((length * 10.0).round() / 10.0).to_string()
        } else {
            grouped(length.round() as usize)
        }
    };
    format!("{} by {} units", units(width), units(area / width.max(MIN_WIDTH)))
}

/// A point in whole units, as editors show it.
pub fn coordinates(point: glam::DVec3) -> String {
    // Adding zero turns -0 into 0.
    let point = point.round() + 0.0;
    format!("{} {} {}", point.x, point.y, point.z)
}
