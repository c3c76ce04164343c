//! Reads the values of options.

use glam::DVec3;

/// Far beyond any map or timeline, and small enough that nothing overflows.
const MAX_NUMBER: f64 = 1e9;

pub fn number(text: &str) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|number: &f64| number.abs() < MAX_NUMBER);
    number.ok_or_else(|| format!("`{text}` is not a number under a billion"))
}

pub fn number_between(min: f64, max: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        Some(number(text)?)
            .filter(|value| (min..=max).contains(value))
            .ok_or(format!("it takes {min} to {max}"))
    }
}

pub fn point(text: &str) -> Result<DVec3, String> {
    let numbers: Vec<f64> = text.split(',').map(number).collect::<Result<_, _>>()?;
    <[f64; 3]>::try_from(numbers)
        .map(DVec3::from)
        .map_err(|_| "it takes three numbers, such as 0,-128,64".into())
}

pub fn direction(text: &str) -> Result<DVec3, String> {
    point(text)?.try_normalize().ok_or_else(|| "a direction cannot be zero".into())
}
