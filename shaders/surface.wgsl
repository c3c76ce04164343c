// One pass of a Quake 3 shader. As in the engine, all but the texels is worked out at vertices.

// A pipeline has only the parts that its pass needs, since a software rasteriser runs every branch.
override IMAGE: bool;
override LIGHTMAP: bool;
override FOG: bool;
override DENSITY: bool;
override TINTED: bool;
override EFFECTS: bool;
override DISCARDS: bool;
override BLENDS: bool;

const TAU = 6.2831853;

const FROM_LIGHTMAP = 1u;
const FROM_REFLECTION = 2u;
const FROM_AXES = 3u;

// The engine's highlights all come from this one place.
const SPECULAR_LIGHT = vec3f(-960.0, 1980.0, 96.0);

// Places are in the model's own coordinates.
struct Pass {
    clip_from_model: mat4x4f,
    // Nothing behind this plane is drawn.
    keep: vec4f,
    color: vec4f,
    color_per_vertex: vec4f,
    uv_matrix: vec4f,
    uv_offset: vec2f,
    alpha_range: vec2f,

    turbulence_sine: vec4f,
    turbulence_cosine: vec4f,
    s_axis: vec3f,
    coordinates: u32,
    t_axis: vec3f,
    specular: u32,
    eye: vec3f,
    // Zero unless alpha grows with distance.
    portal_range: f32,
    // Gives how deep in the fog a place is.
    fog_surface: vec4f,
    // How much colour and alpha fade in fog.
    fog_fade: vec2f,
    fog_per_unit: f32,
}

@group(1) @binding(0) var<uniform> own: Pass;
@group(1) @binding(1) var lightmaps: texture_2d_array<f32>;
@group(1) @binding(2) var lightmap_sampler: sampler;
@group(2) @binding(0) var image: texture_2d<f32>;
@group(2) @binding(1) var image_sampler: sampler;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) uv: vec2f,
    // The third is the page.
    @location(2) lightmap_uv: vec3f,
    @location(3) normal: vec3f,
    @location(4) color: vec4f,
}

struct Fragment {
    // Later passes test their depth for equality with the first's.
    @builtin(position) @invariant clip: vec4f,
    @location(0) color: vec4f,
    @location(1) uv: vec2f,
    @location(2) lightmap_uv: vec2f,
    @location(3) @interpolate(flat) page: u32,
    @location(4) kept: f32,
}

fn times(matrix: vec4f, v: vec2f) -> vec2f {
    return matrix.xy * v.x + matrix.zw * v.y;
}

// The view depth in lengths of the fog's own, and the share of the way that is in the fog.
fn fog_along(position: vec3f, depth: f32) -> vec2f {
    let here = dot(own.fog_surface, vec4f(position, 1.0));
    let at_eye = dot(own.fog_surface, vec4f(own.eye, 1.0));
    let from_outside = select(here / (here - at_eye), 0.0, here < 1.0);
    return vec2f(depth * own.fog_per_unit, select(step(0.0, here), from_outside, at_eye < 0.0));
}

fn thickness(fog: vec2f) -> f32 {
    return sqrt(saturate(fog.x * fog.y));
}

// No `if` here may test a uniform: Mesa's software driver would compile it again at every call.
fn with_effects(in: Vertex, plain: Fragment) -> Fragment {
    var out = plain;
    let to_eye = normalize(own.eye - in.position);

    let reflected = reflect(-to_eye, in.normal);
    var uv = select(in.uv, in.lightmap_uv.xy, own.coordinates == FROM_LIGHTMAP);
    uv = select(uv, 0.5 + vec2f(reflected.y, -reflected.z) / 2.0, own.coordinates == FROM_REFLECTION);
    uv = select(uv, in.position * mat2x3f(own.s_axis, own.t_axis), own.coordinates == FROM_AXES);
    let angles = TAU * vec2f(in.position.x + in.position.z, in.position.y) / 1024.0;
    let turbulence = times(own.turbulence_sine, sin(angles)) + times(own.turbulence_cosine, cos(angles));
    out.uv = times(own.uv_matrix, uv) + own.uv_offset + turbulence;
    if !IMAGE && !DENSITY {
        out.lightmap_uv = out.uv;
    }

    let gleam = saturate(dot(reflect(normalize(in.position - SPECULAR_LIGHT), in.normal), to_eye));
    out.color.a = select(out.color.a, gleam * gleam * gleam * gleam, own.specular != 0u);
    out.color.a = select(out.color.a, saturate(distance(own.eye, in.position) / own.portal_range), own.portal_range > 0.0);

    let fog = fog_along(in.position, out.clip.w);
    out.color *= 1.0 - own.fog_fade.xxxy * thickness(fog);
    if FOG {
        out.uv = fog;
    }
    if DENSITY {
        out.color = vec4f(in.position, 1.0);
    }
    return out;
}

@vertex
fn vertex(in: Vertex) -> Fragment {
    let plain = Fragment(
        own.clip_from_model * vec4f(in.position, 1.0),
        own.color + own.color_per_vertex * in.color,
        times(own.uv_matrix, in.uv) + own.uv_offset,
        in.lightmap_uv.xy,
        u32(in.lightmap_uv.z),
        dot(own.keep, vec4f(in.position, 1.0)),
    );
    if EFFECTS {
        return with_effects(in, plain);
    }
    return plain;
}

fn texel_density(position: vec3f, texel: vec2f) -> vec3f {
    let area = length(cross(dpdx(position), dpdy(position))) / abs(determinant(mat2x2f(dpdx(texel), dpdy(texel))));
    let colors = array(vec3f(0.3, 0.55, 1.0), vec3f(0.45, 0.8, 0.45), vec3f(1.0, 0.7, 0.2), vec3f(1.0, 0.3, 0.3));
    let is_odd = fract((floor(texel.x) + floor(texel.y)) / 2.0) > 0.25;
    // Far squares would shimmer.
    let shade = mix(select(1.0, 0.6, is_odd), 0.8, saturate(length(fwidth(texel))));
    return colors[u32(clamp(log2(sqrt(area) / 6.0), 0.0, 3.0))] * shade;
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4f {
    var color = select(vec4f(1.0), in.color, TINTED);
    if IMAGE {
        color *= textureSample(image, image_sampler, in.uv);
    }
    if LIGHTMAP {
        color *= textureSample(lightmaps, lightmap_sampler, in.lightmap_uv, in.page);
    }
    if FOG {
        color.a = thickness(in.uv);
    }
    if DENSITY {
        color = vec4f(texel_density(in.color.xyz, in.lightmap_uv * 128.0), 1.0);
    }
    if DISCARDS && (in.kept < 0.0 || color.a < own.alpha_range.x || color.a >= own.alpha_range.y) {
        discard;
    }
    return vec4f(color.rgb, select(1.0, color.a, BLENDS));
}
