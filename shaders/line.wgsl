// Thick lines and arrowheads, as quads of a fixed width on the screen.

struct Line {
    @location(0) start: vec3f,
    @location(1) end: vec3f,
    @location(2) color: vec4f,
    // In points. If negative, this is an arrowhead at `start` that points to `end`.
    @location(3) width: f32,
    @location(4) tag: u32,
}

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) color: vec4f,
    // Pixels from the centre line, and from there to the edge, both times `w` to undo perspective.
    @location(1) across: vec3f,
}

// Just beyond the near plane, in map units.
const NEAREST = 4.01;
// Lines are drawn this share of the way toward the eye, which puts them over the other overlays.
const LIFT = 0.01;
// The dark rim on each side of a line, in pixels.
const RIM = 1.5;

// The end `a`, moved along the line until it is in front of the eye.
fn in_front(a: vec4f, b: vec4f) -> vec4f {
    return select(a, mix(a, b, (NEAREST - a.w) / (b.w - a.w)), a.w < NEAREST && a.w != b.w);
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32, line: Line) -> Fragment {
    let ends = array(
        projected_nearer(moved_with_model(line.start, line.tag), LIFT),
        projected_nearer(moved_with_model(line.end, line.tag), LIFT),
    );
    let is_arrow = line.width < 0.0;
    if ends[0].w < NEAREST && (is_arrow || ends[1].w < NEAREST) {
        return Fragment();
    }
    let start = in_front(ends[0], ends[1]);
    let end = in_front(ends[1], ends[0]);
    let along = normalize((end.xy / end.w - start.xy / start.w) * frame.size + 1e-6);

    let at_end = corner >= 2u;
    let side = f32(corner & 1u) * 2.0 - 1.0;
    let half_width = abs(line.width) * frame.pixels_per_point / 2.0;
    let edge = select(half_width, 0.0, is_arrow && at_end);
    let ahead = select(-1.0, 1.0, at_end) * half_width * select(0.5, 1.1, is_arrow);
    let pixels = vec2f(-along.y, along.x) * side * (edge + RIM) + along * ahead;

    let base = select(start, end, at_end && !is_arrow);
    let clip = base + vec4f(pixels * 2.0 / frame.size * base.w, 0.0, 0.0);
    return Fragment(clip, line.color, vec3f(side * (edge + RIM), edge, 1.0) * base.w);
}

fn shaded(in: Fragment) -> vec4f {
    let outside = (abs(in.across.x) - in.across.y) / in.across.z;
    // A dark rim keeps the line clear against any texture.
    return vec4f(in.color.rgb * saturate(0.5 - outside), in.color.a * saturate(RIM - outside));
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4f {
    return shaded(in);
}

@fragment
fn behind_walls(in: Fragment) -> @location(0) vec4f {
    return shaded(in) * vec4f(vec3f(0.85), 0.6);
}
