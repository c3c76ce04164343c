// Tints the world by cluster. Moving the camera changes only the small table of states.

const HIDDEN = 0u;
const HOLDS_CAMERA = 2u;
// This and the next three are the steps of a heat map.
const HEAT = 3u;

const CLUSTERS_PER_ROW = 256u;
// The tint is drawn this share of the way toward the eye, which keeps it under the other overlays.
const LIFT = 0.001;

// One texel for each cluster.
@group(1) @binding(0) var states: texture_2d<u32>;

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) height: f32,
    @location(1) color: vec4f,
    @location(2) @interpolate(flat) state: u32,
}

@vertex
fn vertex(@location(0) built: vec3f, @location(1) color: vec4f, @location(2) tag: u32) -> Fragment {
    let position = moved_with_model(built, tag);
    let cluster = tag_value(tag);
    let state = textureLoad(states, vec2u(cluster % CLUSTERS_PER_ROW, cluster / CLUSTERS_PER_ROW), 0).r;
    return Fragment(projected_nearer(position, LIFT), position.z, color, state);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4f {
    if in.height > frame.cut_height {
        discard;
    }
    if in.state >= HEAT {
        // The cluster's colour gives only the shading of the face.
        let brightness = max(in.color.r, max(in.color.g, in.color.b));
        return heat(in.state - HEAT, in.clip.xy) * vec4f(vec3f(brightness), in.color.a * 2.0);
    }
    if in.state == HIDDEN {
        return vec4f(vec3f(0.07), mix(0.55, 0.8, stripes(in.clip.xy)));
    }
    if in.state == HOLDS_CAMERA {
        return mix(in.color, vec4f(1.0, 1.0, 1.0, 0.4), dots(in.clip.xy));
    }
    return in.color;
}
