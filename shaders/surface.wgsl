// One stage of a Quake 3 shader.

const TAU = 6.2831853;

const BASE = 0u;
const ENVIRONMENT = 1u;
const VECTOR = 2u;
const SKY_BOX = 3u;
const CLOUDS = 4u;

struct Motion {
    matrix: vec4f,
    offset: vec2f,
    // Amplitude and phase.
    turbulence: vec2f,
}

struct Stage {
    color: vec4f,
    color_per_vertex: vec4f,
    s_axis: vec3f,
    coordinates: u32,
    t_axis: vec3f,
    cloud_height: f32,
    alpha_range: vec2f,
    lit: f32,
    motion_count: u32,
    motions: array<Motion, 4>,
}

@group(1) @binding(0) var<uniform> stage: Stage;
@group(2) @binding(0) var image: texture_2d<f32>;
@group(2) @binding(1) var image_sampler: sampler;

struct Fragment {
    // Later stages test their depth for equality with the first's.
    @builtin(position) @invariant clip: vec4f,
    @location(0) position: vec3f,
    @location(1) uv: vec2f,
    @location(2) color: vec4f,
}

fn moved(start: vec2f, position: vec3f) -> vec2f {
    var uv = start;
    for (var i = 0u; i < stage.motion_count; i++) {
        let motion = stage.motions[i];
        let phase = vec2f(position.x + position.z, position.y) / 1024.0 + motion.turbulence.y;
        uv = mat2x2f(motion.matrix.xy, motion.matrix.zw) * uv + motion.offset + motion.turbulence.x * sin(TAU * phase);
    }
    return uv;
}

// Stands in for a lightmap. Each way that a face can point gets a brightness of its own.
fn studio_light(normal: vec3f) -> f32 {
    return 0.78 + dot(normal, vec3f(0.07, 0.14, 0.22));
}

@vertex
fn vertex(
    @location(0) built: vec3f,
    @location(1) uv: vec2f,
    @location(2) normal: vec3f,
    @location(3) color: vec4f,
    @location(4) tag: u32,
) -> Fragment {
    let position = placed(built, tag);
    var generated = uv;
    if stage.coordinates == ENVIRONMENT {
        let reflected = reflect(normalize(position - frame.eye), normal);
        generated = 0.5 + vec2f(reflected.y, -reflected.z) / 2.0;
    } else if stage.coordinates == VECTOR {
        generated = vec2f(dot(position, stage.s_axis), dot(position, stage.t_axis));
    }
    let light = vec4f(vec3f(mix(1.0, studio_light(normal), stage.lit)), 1.0);
    let painted = (stage.color + stage.color_per_vertex * color) * light;
    return Fragment(frame.clip_from_world * vec4f(position, 1.0), position, moved(generated, position), painted);
}

fn tested(color: vec4f, position: vec3f) -> vec4f {
    if position.z > frame.cut || color.a < stage.alpha_range.x || color.a >= stage.alpha_range.y {
        discard;
    }
    return color;
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4f {
    return tested(textureSample(image, image_sampler, in.uv) * in.color, in.position);
}

// The box's images lie side by side in the order rt, lf, bk, ft, up, dn.
fn sky_box_uv(d: vec3f) -> vec2f {
    let size = abs(d);
    var face = select(vec3f(-d.y, d.x, 5.0), vec3f(-d.y, -d.x, 4.0), d.z > 0.0);
    if size.x >= max(size.y, size.z) {
        face = select(vec3f(d.y, d.z, 1.0), vec3f(-d.y, d.z, 0.0), d.x > 0.0);
    } else if size.y >= size.z {
        face = select(vec3f(-d.x, d.z, 3.0), vec3f(d.x, d.z, 2.0), d.y > 0.0);
    }
    let half_texel = 0.5 / f32(textureDimensions(image).y);
    let on_face = 0.5 + vec2f(face.x, -face.y) / (2.0 * max(size.x, max(size.y, size.z)));
    let uv = clamp(on_face, vec2f(half_texel), vec2f(1.0 - half_texel));
    return vec2f((face.z + uv.x) / 6.0, uv.y);
}

// Clouds lie on a sphere around a planet of radius 4096, on top of which the eye stands.
fn cloud_uv(d: vec3f) -> vec2f {
    let planet = 4096.0;
    let reach = sqrt(planet * planet * d.z * d.z + stage.cloud_height * (2.0 * planet + stage.cloud_height)) - planet * d.z;
    let normal = normalize(d * reach + vec3f(0.0, 0.0, planet));
    return moved(acos(normal.xy), frame.eye + d * 1024.0);
}

@fragment
fn sky(in: Fragment) -> @location(0) vec4f {
    let direction = normalize(in.position - frame.eye);
    let uv = select(cloud_uv(direction), sky_box_uv(direction), stage.coordinates == SKY_BOX);
    return tested(textureSample(image, image_sampler, uv) * in.color, in.position);
}
