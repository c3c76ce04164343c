// What every pass knows about the view. It is put in front of each of the other files.

struct Frame {
    clip_from_world: mat4x4f,
    eye: vec3f,
    // Nothing above this height is drawn.
    cut_height: f32,
    size: vec2f,
    pixels_per_point: f32,
    // The colours of a heat map, the coolest first.
    heat_colors: array<vec4f, 4>,
    // The rows of a matrix that takes each model from where it was built to where it is.
    movers: array<mat3x4f, 256>,
}

@group(0) @binding(0) var<uniform> frame: Frame;

// How far apart stripes and dots are, in points.
const STRIPE_PERIOD = 12.0;
const DOT_PERIOD = 8.0;

// A tag has a model's number in its top byte, and a pattern or a cluster in the rest.
fn moved_with_model(position: vec3f, tag: u32) -> vec3f {
    return vec4f(position, 1.0) * frame.movers[tag >> 24u];
}

fn tag_value(tag: u32) -> u32 {
    return tag & 0xffffffu;
}

// Projects a point from a share of the way toward the eye, so that an overlay wins against the face that it lies on.
fn projected_nearer(position: vec3f, share: f32) -> vec4f {
    return frame.clip_from_world * vec4f(mix(position, frame.eye, share), 1.0);
}

// 1 on diagonal stripes across the screen, and 0 between them.
fn stripes(pixel: vec2f) -> f32 {
    return step(0.5, fract((pixel.x + pixel.y) / (STRIPE_PERIOD * frame.pixels_per_point)));
}

// 1 on a grid of dots across the screen, and 0 between them.
fn dots(pixel: vec2f) -> f32 {
    return 1.0 - smoothstep(0.16, 0.3, length(fract(pixel / (DOT_PERIOD * frame.pixels_per_point)) - 0.5));
}

// The colour of one of the four steps of a heat map. The top two are patterned.
fn heat(step: u32, pixel: vec2f) -> vec4f {
    let pattern = array(1.0, 1.0, 1.0 - 0.5 * dots(pixel), 0.5 + 0.5 * stripes(pixel));
    return vec4f(frame.heat_colors[step].rgb * pattern[step], 0.85);
}
