// Tints the world by cluster. Moving the camera changes only the small table of states.

const HIDDEN = 0u;
const OWN = 2u;
// This and the next three are the steps of a heat map.
const HEAT = 3u;

// One texel for each cluster, in rows of 256.
@group(1) @binding(0) var states: texture_2d<u32>;

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) height: f32,
    @location(1) color: vec4f,
    @location(2) @interpolate(flat) state: u32,
}

@vertex
fn vertex(@location(0) built: vec3f, @location(1) color: vec4f, @location(2) tag: u32) -> Fragment {
    let position = placed(built, tag);
    let cluster = own_part(tag);
    return Fragment(lifted(position, 0.001), position.z, color, textureLoad(states, vec2u(cluster % 256u, cluster / 256u), 0).r);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4f {
    if in.height > frame.cut {
        discard;
    }
    if in.state >= HEAT {
        return heat(in.state - HEAT, in.clip.xy) * vec4f(vec3f(max(in.color.r, max(in.color.g, in.color.b))), in.color.a * 2.0);
    }
    if in.state == HIDDEN {
        return vec4f(vec3f(0.07), mix(0.55, 0.8, stripes(in.clip.xy)));
    }
    if in.state == OWN {
        return mix(in.color, vec4f(1.0, 1.0, 1.0, 0.4), dots(in.clip.xy));
    }
    return in.color;
}
