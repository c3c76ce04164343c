// Passes over the whole picture.

// Red counts the outward faces of shadow volumes that are drawn at a pixel, and green the inward.
@group(1) @binding(0) var counts: texture_2d<f32>;
@group(1) @binding(1) var with_volumes: texture_2d<f32>;
@group(1) @binding(2) var without_volumes: texture_2d<f32>;

@vertex
fn vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(corner & 1u, corner >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

// For a blend that turns each drawn value `d` into `d * (2 - d)`.
@fragment
fn brighten() -> @location(0) vec4f {
    return vec4f(1.0);
}

fn bytes(picture: texture_2d<f32>, pixel: vec2f) -> vec3f {
    return round(textureLoad(picture, vec2u(pixel), 0).rgb * 255.0);
}

const DIMMED = vec4f(0.0, 0.0, 0.0, 0.45);

@fragment
fn shadow_layers(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let count = u32(bytes(counts, at.xy).r);
    return select(heat(clamp(count, 1u, 4u) - 1u, at.xy), DIMMED, count == 0u);
}

@fragment
fn shadow_error(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let count = bytes(counts, at.xy);
    let change = abs(bytes(with_volumes, at.xy) - bytes(without_volumes, at.xy));
    let error = max(change.r, max(change.g, change.b));
    // These are the steps of the legend, out of 255.
    let step = u32(error > 1.0) + u32(error > 4.0) + u32(error > 16.0);
    // Where the counts differ there is a shadow, and nothing is meant to cancel.
    return select(heat(step, at.xy), DIMMED, count.r != count.g || error == 0.0);
}
