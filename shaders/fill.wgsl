// Flat-coloured overlay triangles and hairlines.

const STRIPED = 1u;
const DOTTED = 2u;
// A translucent polygon fades within this many units of the eye, or it would cover the whole picture.
// A nearby hairline fades out between two and three times as far.
const FADE_DISTANCE = 256.0;
// Shapes are drawn this share of the way toward the eye. Hairlines go further, to lie over fills.
const FILL_LIFT = 0.002;
const HAIRLINE_LIFT = 0.006;

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) height: f32,
    @location(1) color: vec4f,
    @location(2) @interpolate(flat) pattern: u32,
    // The shape fades as this goes from 1 to 0.
    @location(3) visibility: f32,
}

struct Corner {
    @location(0) position: vec3f,
    @location(1) color: vec4f,
    @location(2) tag: u32,
}

fn projected(corner: Corner, lift: f32) -> Fragment {
    let position = moved_with_model(corner.position, corner.tag);
    return Fragment(projected_nearer(position, lift), position.z, corner.color, tag_value(corner.tag), 1.0);
}

@vertex
fn vertex(corner: Corner) -> Fragment {
    return projected(corner, FILL_LIFT);
}

@vertex
fn translucent(corner: Corner) -> Fragment {
    var out = projected(corner, FILL_LIFT);
    out.visibility = out.clip.w / FADE_DISTANCE;
    return out;
}

@vertex
fn hairline(corner: Corner) -> Fragment {
    return projected(corner, HAIRLINE_LIFT);
}

// These show through walls, so distant ones would be clutter.
@vertex
fn nearby_hairline(corner: Corner) -> Fragment {
    var out = projected(corner, HAIRLINE_LIFT);
    out.visibility = 3.0 - out.clip.w / FADE_DISTANCE;
    return out;
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4f {
    if in.height > frame.cut_height {
        discard;
    }
    var strength = 1.0;
    if in.pattern == STRIPED {
        strength = mix(0.3, 1.0, stripes(in.clip.xy));
    } else if in.pattern == DOTTED {
        strength = mix(0.45, 1.8, dots(in.clip.xy));
    }
    return vec4f(in.color.rgb, min(in.color.a * strength * smoothstep(0.0, 1.0, in.visibility), 1.0));
}
