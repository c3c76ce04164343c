//! Autodesk's FBX, binary or text. Its units are left as they are.

use glam::{DAffine3, DVec2, DVec3, DVec4};
use rustc_hash::FxHashMap;

use super::{
    FileMaterial, Model, ModelFolder, Node, Part, TriangleBudget, USER_TEXT, color_bytes, unreadable,
};
use crate::formats::lod::plain_lines;
use crate::geometry::{Mesh, Vertex};
use crate::problem::Fallible;

/// The memory that the library may use, since a small file can unpack to any size.
const MAX_BYTES: usize = 1 << 30;

fn vector(v: ufbx::Vec3) -> DVec3 {
    DVec3::new(v.x, v.y, v.z)
}

fn affine(m: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[
        m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23,
    ])
}

pub fn parse(bytes: &[u8], folder: &ModelFolder) -> Fallible<Model> {
    let limited = || ufbx::AllocatorOpts { memory_limit: MAX_BYTES, ..Default::default() };
    let options = ufbx::LoadOpts {
        file_format: ufbx::FileFormat::Fbx,
        target_axes: ufbx::CoordinateAxes::right_handed_z_up(),
        ignore_animation: true,
        temp_allocator: limited(),
        result_allocator: limited(),
        ..Default::default()
    };
    let scene = ufbx::load_memory(bytes, options).map_err(|error| unreadable("FBX", &*error.description))?;
    let sources: Vec<&ufbx::Node> =
        scene.nodes.iter().map(|node| &**node).filter(|node| !node.is_root).collect();
    let index_by_id: FxHashMap<u32, usize> =
        sources.iter().enumerate().map(|(index, node)| (node.element.typed_id, index)).collect();
    let mut budget = TriangleBudget::default();
    let mut nodes = Vec::new();
    for node in sources {
        let user_text = node.element.props.find_prop(USER_TEXT);
        nodes.push(Node {
            name: node.element.name.to_string(),
            parent: node
                .parent
                .as_ref()
                .and_then(|parent| index_by_id.get(&parent.element.typed_id))
                .copied(),
            model_from_node: affine(&node.node_to_world),
            text: user_text.map(|property| plain_lines(&property.value_str)).unwrap_or_default(),
            parts: parts(node, folder, &mut budget)?,
        });
    }
    Model::checked(nodes, "FBX")
}

fn parts(node: &ufbx::Node, folder: &ModelFolder, budget: &mut TriangleBudget) -> Fallible<Vec<Part>> {
    let Some(source) = &node.mesh else { return Ok(Vec::new()) };
    let mut parts = Vec::new();
    for faces in source.material_parts.iter() {
        budget.spend(faces.num_triangles)?;
        let mesh = triangles(source, faces).placed(affine(&node.geometry_to_world));
        if !mesh.triangles.is_empty() {
            let material = node.materials.get(faces.index as usize).map(|material| &**material);
            parts.push(part(mesh, material, folder));
        }
    }
    Ok(parts)
}

fn triangles(source: &ufbx::Mesh, part: &ufbx::MeshPart) -> Mesh {
    let mut mesh = Mesh::default();
    let mut vertex_by_key = FxHashMap::default();
    let mut corners = vec![0; source.max_face_triangles * 3];
    for &face in part.face_indices.iter() {
        let count = source.triangulate_face(&mut corners, source.faces[face as usize]) as usize;
        let mut vertex = |corner: u32| {
            let at = corner as usize;
            let uv = if source.vertex_uv.exists { source.vertex_uv[at] } else { ufbx::Vec2::default() };
            let normal =
                if source.vertex_normal.exists { vector(source.vertex_normal[at]) } else { DVec3::ZERO };
            let color = if source.vertex_color.exists {
                let ufbx::Vec4 { x, y, z, w } = source.vertex_color[at];
                color_bytes(DVec4::new(x, y, z, w))
            } else {
                [u8::MAX; 4]
            };
            let key = (
                source.vertex_indices[at],
                [uv.x, uv.y, normal.x, normal.y, normal.z].map(f64::to_bits),
                color,
            );
            *vertex_by_key.entry(key).or_insert_with(|| {
                let uv = DVec2::new(uv.x, 1.0 - uv.y);
                let position = vector(source.vertex_position[at]);
                mesh.vertices.push(Vertex { color, ..Vertex::new(position, uv, normal.as_vec3()) });
                mesh.vertices.len() as u32 - 1
            })
        };
        let triangles: Vec<[u32; 3]> =
            corners.as_chunks::<3>().0[..count].iter().map(|triangle| triangle.map(&mut vertex)).collect();
        mesh.triangles.extend(triangles);
    }
    mesh.reverse_triangles();
    mesh.fill_in_normals();
    mesh
}

fn part(mesh: Mesh, material: Option<&ufbx::Material>, folder: &ModelFolder) -> Part {
    let Some(material) = material else {
        return Part { shader: folder.shader("default", None), look: FileMaterial::plain(), mesh };
    };
    let base = &material.pbr.base_color;
    let texture = base.texture.as_deref();
    let bitmap = texture.map(|texture| {
        if texture.relative_filename.is_empty() { &*texture.filename } else { &*texture.relative_filename }
    });
    let ufbx::Vec4 { x, y, z, .. } = base.value_vec4;
    let look = FileMaterial {
        color: if base.has_value { Some(DVec3::new(x, y, z).as_vec3()) } else { FileMaterial::plain().color },
        image: texture
            .filter(|texture| !texture.content.is_empty())
            .map(|texture| texture.content.to_vec().into()),
        is_cut_out: material.pbr.opacity.texture.is_some()
            || material.fbx.transparency_color.texture.is_some(),
        is_two_sided: false,
    };
    Part { shader: folder.shader(&material.element.name, bitmap), look, mesh }
}
