// Flat-coloured overlay triangles and hairlines.

const STRIPED = 1u;
const DOTTED = 2u;
// A veil fades as the eye comes this near, or it would cover the whole picture.
const CLEAR_WITHIN = 256.0;

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) height: f32,
    @location(1) color: vec4f,
    @location(2) @interpolate(flat) pattern: u32,
    // Below 1, it fades.
    @location(3) distance: f32,
}

struct Corner {
    @location(0) position: vec3f,
    @location(1) color: vec4f,
    @location(2) tag: u32,
}

fn projected(corner: Corner, lift: f32) -> Fragment {
    let position = placed(corner.position, corner.tag);
    return Fragment(lifted(position, lift), position.z, corner.color, own_part(corner.tag), 1.0);
}

@vertex
fn vertex(corner: Corner) -> Fragment {
    return projected(corner, 0.002);
}

@vertex
fn veil(corner: Corner) -> Fragment {
    var out = projected(corner, 0.002);
    out.distance = out.clip.w / CLEAR_WITHIN;
    return out;
}

@vertex
fn hairline(corner: Corner) -> Fragment {
    return projected(corner, 0.006);
}

// Seen through walls, and so only from nearby.
@vertex
fn nearby(corner: Corner) -> Fragment {
    var out = projected(corner, 0.006);
    out.distance = 3.0 - out.clip.w / CLEAR_WITHIN;
    return out;
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4f {
    if in.height > frame.cut {
        discard;
    }
    var strength = 1.0;
    if in.pattern == STRIPED {
        strength = mix(0.3, 1.0, stripes(in.clip.xy));
    } else if in.pattern == DOTTED {
        strength = mix(0.45, 1.8, dots(in.clip.xy));
    }
    return vec4f(in.color.rgb, min(in.color.a * strength * smoothstep(0.0, 1.0, in.distance), 1.0));
}
