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

const TC_GEN_LIGHTMAP = 1u;
const TC_GEN_ENVIRONMENT = 2u;
const TC_GEN_VECTOR = 3u;

// The wavelength of the engine's `tcMod turb`, in map units.
const TURBULENCE_WAVELENGTH = 1024.0;

// The engine's highlights all come from this one place.
const SPECULAR_LIGHT = vec3f(-960.0, 1980.0, 96.0);

// Positions and planes are in the model's coordinates.
struct Pass {
    clip_from_model: mat4x4f,
    // Nothing behind this plane is drawn.
    clip_plane: vec4f,
    color: vec4f,
    color_per_vertex: vec4f,
    uv_matrix: vec4f,
    uv_offset: vec2f,
    alpha_range: vec2f,

    turbulence_sine: vec4f,
    turbulence_cosine: vec4f,
    s_axis: vec3f,
    tc_gen: u32,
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

@group(1) @binding(0) var<uniform> uniforms: Pass;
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
    @location(4) clip_distance: f32,
}

// A 2 by 2 matrix is passed as its two columns in one vector.
fn times(matrix: vec4f, v: vec2f) -> vec2f {
    return matrix.xy * v.x + matrix.zw * v.y;
}

// The view depth as a share of the distance at which the fog is opaque, and the share of the way that is in the fog.
fn fog_along(position: vec3f, depth: f32) -> vec2f {
    let here = dot(uniforms.fog_surface, vec4f(position, 1.0));
    let at_eye = dot(uniforms.fog_surface, vec4f(uniforms.eye, 1.0));
    let from_outside = select(here / (here - at_eye), 0.0, here < 1.0);
    return vec2f(depth * uniforms.fog_per_unit, select(step(0.0, here), from_outside, at_eye < 0.0));
}

fn fog_opacity(fog: vec2f) -> f32 {
    return sqrt(saturate(fog.x * fog.y));
}

// No `if` here may test a uniform: Mesa's software driver would compile it again at every call.
fn with_effects(in: Vertex, plain: Fragment) -> Fragment {
    var out = plain;
    let to_eye = normalize(uniforms.eye - in.position);

    let reflected = reflect(-to_eye, in.normal);
    var uv = select(in.uv, in.lightmap_uv.xy, uniforms.tc_gen == TC_GEN_LIGHTMAP);
    uv = select(uv, 0.5 + vec2f(reflected.y, -reflected.z) / 2.0, uniforms.tc_gen == TC_GEN_ENVIRONMENT);
    uv = select(uv, in.position * mat2x3f(uniforms.s_axis, uniforms.t_axis), uniforms.tc_gen == TC_GEN_VECTOR);
    let angles = TAU * vec2f(in.position.x + in.position.z, in.position.y) / TURBULENCE_WAVELENGTH;
    let turbulence = times(uniforms.turbulence_sine, sin(angles)) + times(uniforms.turbulence_cosine, cos(angles));
    out.uv = times(uniforms.uv_matrix, uv) + uniforms.uv_offset + turbulence;
    if !IMAGE && !DENSITY {
        out.lightmap_uv = out.uv;
    }

    let highlight = saturate(dot(reflect(normalize(in.position - SPECULAR_LIGHT), in.normal), to_eye));
    out.color.a = select(out.color.a, highlight * highlight * highlight * highlight, uniforms.specular != 0u);
    out.color.a = select(out.color.a, saturate(distance(uniforms.eye, in.position) / uniforms.portal_range), uniforms.portal_range > 0.0);

    let fog = fog_along(in.position, out.clip.w);
    out.color *= 1.0 - uniforms.fog_fade.xxxy * fog_opacity(fog);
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
        uniforms.clip_from_model * vec4f(in.position, 1.0),
        uniforms.color + uniforms.color_per_vertex * in.color,
        times(uniforms.uv_matrix, in.uv) + uniforms.uv_offset,
        in.lightmap_uv.xy,
        u32(in.lightmap_uv.z),
        dot(uniforms.clip_plane, vec4f(in.position, 1.0)),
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
    // The colour changes at texels of 12, 24 and 48 units.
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
        color.a = fog_opacity(in.uv);
    }
    if DENSITY {
        color = vec4f(texel_density(in.color.xyz, in.lightmap_uv * vec2f(textureDimensions(lightmaps))), 1.0);
    }
    if DISCARDS && (in.clip_distance < 0.0 || color.a < uniforms.alpha_range.x || color.a >= uniforms.alpha_range.y) {
        discard;
    }
    return vec4f(color.rgb, select(1.0, color.a, BLENDS));
}
