//! 3ds Max's ASCII scene export: `*KEYWORD` values and nested `{ }` blocks.

use glam::{DAffine3, DVec2, DVec3, Vec3};
use rustc_hash::FxHashMap;

use super::{FileMaterial, Model, Node, Part, color_bytes, cut_cycles, shader_name};
use crate::formats::lexer::{Lexer, Syntax, require_text, text};
use crate::geometry::{Mesh, Vertex, triangle_normal};
use crate::problem::{Code, Fallible, Problem};

const SYNTAX: Syntax = Syntax { extra_comments: false, loose_braces: true };
/// 3ds Max nests blocks about six deep. The limit keeps a damaged file from overflowing the stack.
const MAX_DEPTH: u32 = 64;
/// A stated face normal that is this many radians from the face's real one is in another space.
const MAX_NORMAL_ERROR: f64 = 0.1;
/// The file's normals are ignored if more than one face in this many has such a normal.
const FACES_PER_WRONG_NORMAL: usize = 10;

#[derive(Default)]
struct Material {
    name: String,
    bitmap: Option<String>,
    color: Option<Vec3>,
    submaterials: Vec<Material>,
}

#[derive(Default)]
struct Object {
    name: String,
    parent: Option<String>,
    rows: Option<[DVec3; 4]>,
    material: usize,
    positions: Vec<DVec3>,
    uvs: Vec<DVec2>,
    colors: Vec<DVec3>,
    faces: Vec<Face>,
    /// Normals that the exporter gave, by face and vertex. Some give them by vertex alone.
    normals: FxHashMap<(Option<usize>, usize), Vec3>,
    /// The face that the vertex normals being read belong to, if they belong to one.
    normals_face: Option<usize>,
    normals_read: usize,
    /// What the exporter says that each face's normal is.
    stated_normals: Vec<(usize, DVec3)>,
}

/// Corners are counter-clockwise, as in the file.
#[derive(Default)]
struct Face {
    line: u32,
    positions: [usize; 3],
    uvs: Option<[usize; 3]>,
    colors: Option<[usize; 3]>,
    smoothing: u32,
    material: usize,
}

pub fn parse(bytes: &[u8], folder: &str) -> Fallible<Model> {
    require_text(bytes)?;
    let mut reader =
        Reader { bytes, lexer: Lexer::new(bytes, SYNTAX), depth: 0, object_depth: 0, has_mesh: false };
    if reader.lexer.peek() != Some(b'*') {
        return Err(reader.lexer.unexpected("an ASE keyword"));
    }
    let mut materials = Vec::new();
    let mut objects = Vec::new();
    reader.entries(|reader, keyword| {
        match keyword {
            b"*MATERIAL_LIST" => materials = reader.material()?.submaterials,
            _ if is_object(keyword) => reader.object(None, &mut objects)?,
            _ => {}
        }
        Ok(())
    })?;

    let index: FxHashMap<&str, usize> =
        objects.iter().enumerate().rev().map(|(i, object)| (object.name.as_str(), i)).collect();
    let mut nodes: Vec<Node> = Vec::new();
    for object in &objects {
        nodes.push(Node {
            name: object.name.clone(),
            parent: object.parent.as_deref().and_then(|parent| index.get(parent)).copied(),
            model_from_node: object
                .rows
                .map_or(DAffine3::IDENTITY, |[x, y, z, at]| DAffine3::from_cols(x, y, z, at)),
            text: String::new(),
            parts: object.parts(materials.get(object.material), folder)?,
        });
    }
    cut_cycles(&mut nodes);
    Ok(Model { nodes })
}

fn is_object(keyword: &[u8]) -> bool {
    matches!(keyword, b"*GEOMOBJECT" | b"*HELPEROBJECT" | b"*GROUP")
}

struct Reader<'a> {
    bytes: &'a [u8],
    lexer: Lexer<'a>,
    depth: u32,
    /// The depth at which objects are listed: that of the group being read, if any.
    object_depth: u32,
    has_mesh: bool,
}

impl Reader<'_> {
    /// Calls `entry` for each keyword to the end of the block, and skips what it leaves unread.
    ///
    /// Some exporters leave a closing brace out, so the next object ends a block too.
    fn entries(&mut self, mut entry: impl FnMut(&mut Self, &[u8]) -> Fallible<()>) -> Fallible<()> {
        loop {
            match self.lexer.peek() {
                None if self.depth == 0 => return Ok(()),
                // The last object may lack its brace. A file that ends any deeper was cut short.
                None if self.depth == 1 && self.has_mesh => return Ok(()),
                None => return Err(self.lexer.unexpected("`}`")),
                Some(b'{') => self.block(&mut |_, _| Ok(()))?,
                Some(b'}') if self.depth > 0 => return self.lexer.expect(b'}'),
                Some(first) => {
                    let start = self.lexer.position();
                    let token = self.lexer.token().unwrap_or_default();
                    if self.depth > self.object_depth && is_object(token) && first == b'*' {
                        self.lexer = Lexer::resume(self.bytes, SYNTAX, start);
                        return Ok(());
                    }
                    if first == b'*' {
                        entry(self, token)?;
                    }
                }
            }
        }
    }

    fn block(&mut self, entry: &mut dyn FnMut(&mut Self, &[u8]) -> Fallible<()>) -> Fallible<()> {
        self.lexer.expect(b'{')?;
        if self.depth == MAX_DEPTH {
            let message = format!("Blocks are nested more than {MAX_DEPTH} deep");
            return Err(Problem::error(Code::Limit, message).on_line(self.lexer.last_line()).into());
        }
        self.depth += 1;
        self.entries(entry)?;
        self.depth -= 1;
        Ok(())
    }

    fn name(&mut self) -> String {
        text(self.lexer.token().unwrap_or_default()).into_owned()
    }

    fn index(&mut self) -> Fallible<usize> {
        Ok(self.lexer.number()? as usize)
    }

    fn indices(&mut self) -> Fallible<[usize; 3]> {
        Ok([self.index()?, self.index()?, self.index()?])
    }

    /// A list entry: its number, which is its place, and then its value.
    fn listed<const N: usize>(&mut self) -> Fallible<[f64; N]> {
        self.index()?;
        self.lexer.numbers()
    }

    fn material(&mut self) -> Fallible<Material> {
        let mut material = Material::default();
        self.block(&mut |reader, keyword| {
            match keyword {
                b"*MATERIAL_NAME" => material.name = reader.name(),
                b"*MATERIAL_DIFFUSE" => {
                    material.color = reader.lexer.numbers().ok().map(|rgb| DVec3::from(rgb).as_vec3())
                }
                b"*MATERIAL" | b"*SUBMATERIAL" => {
                    reader.index()?;
                    material.submaterials.push(reader.material()?);
                }
                b"*MAP_DIFFUSE" => material.bitmap = reader.material()?.bitmap,
                b"*BITMAP" => material.bitmap = Some(reader.name()).filter(|name| name != "None"),
                _ => {}
            }
            Ok(())
        })?;
        Ok(material)
    }

    /// A group is a name, and a block that holds a dummy of that name and the group's members.
    fn object(&mut self, group: Option<&str>, objects: &mut Vec<Object>) -> Fallible<()> {
        if self.lexer.peek() == Some(b'"') {
            let name = self.name();
            self.object_depth += 1;
            self.block(&mut |reader, keyword| match keyword {
                _ if is_object(keyword) => reader.object(Some(&name), objects),
                _ => Ok(()),
            })?;
            self.object_depth -= 1;
            return Ok(());
        }
        let mut object = Object::default();
        self.block(&mut |reader, keyword| reader.object_entry(keyword, &mut object))?;
        object.parent = object.parent.or(group.filter(|&group| group != object.name).map(str::to_owned));
        objects.push(object);
        Ok(())
    }

    fn object_entry(&mut self, keyword: &[u8], object: &mut Object) -> Fallible<()> {
        match keyword {
            b"*NODE_TM" | b"*MESH" | b"*MESH_VERTEX_LIST" | b"*MESH_FACE_LIST" | b"*MESH_TVERTLIST"
            | b"*MESH_TFACELIST" | b"*MESH_CVERTLIST" | b"*MESH_CFACELIST" | b"*MESH_NORMALS" => {
                self.block(&mut |reader, keyword| reader.object_entry(keyword, object))?;
                self.has_mesh |= keyword == b"*MESH";
            }
            b"*NODE_NAME" if object.name.is_empty() => object.name = self.name(),
            b"*NODE_PARENT" => object.parent = Some(self.name()),
            [b'*', b'T', b'M', b'_', b'R', b'O', b'W', row @ b'0'..=b'3'] => {
                let rows = object.rows.get_or_insert([DVec3::X, DVec3::Y, DVec3::Z, DVec3::ZERO]);
                rows[usize::from(row - b'0')] = self.lexer.numbers()?.into();
            }
            b"*MATERIAL_REF" => object.material = self.index()?,
            b"*MESH_VERTEX" => object.positions.push(self.listed()?.into()),
            b"*MESH_TVERT" => object.uvs.push(self.listed().map(|[u, v]| DVec2::new(u, 1.0 - v))?),
            b"*MESH_VERTCOL" => object.colors.push(self.listed()?.into()),
            b"*MESH_FACE" => object.faces.push(self.face()?),
            b"*MESH_FACENORMAL" => {
                // Normals follow their face in threes. Where all faces come first, they are by vertex.
                let face = self.index()?;
                object.stated_normals.push((face, self.lexer.numbers().unwrap_or_default().into()));
                object.normals_face = (face == object.normals_read / 3).then_some(face);
            }
            b"*MESH_VERTEXNORMAL" => {
                let key = (object.normals_face, self.index()?);
                let normal = DVec3::from(self.lexer.numbers().unwrap_or_default());
                object.normals.insert(key, normal.as_vec3());
                object.normals_read += 1;
            }
            _ => self.face_entry(keyword, &mut object.faces)?,
        }
        Ok(())
    }

    fn face_entry(&mut self, keyword: &[u8], faces: &mut [Face]) -> Fallible<()> {
        match (keyword, faces) {
            (b"*MESH_MTLID", [.., face]) => face.material = self.index()?,
            (b"*MESH_SMOOTHING", [.., face])
                if self.lexer.peek().is_some_and(|next| next.is_ascii_digit()) =>
            {
                let groups = self.name();
                let groups = groups
                    .split(',')
                    .filter_map(|group| group.parse::<u32>().ok())
                    .filter(|&group| group > 0);
                face.smoothing = groups.fold(0, |bits, group| bits | 1 << (group % 32));
            }
            (b"*MESH_TFACE" | b"*MESH_CFACE", faces) => {
                let face = self.index()?;
                let corners = Some(self.indices()?);
                match faces.get_mut(face) {
                    Some(face) if keyword == b"*MESH_TFACE" => face.uvs = corners,
                    Some(face) => face.colors = corners,
                    None => {}
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn face(&mut self) -> Fallible<Face> {
        let mut face = Face { line: self.lexer.line(), ..Face::default() };
        self.index()?;
        self.lexer.eat(b':');
        for (corner, label) in face.positions.iter_mut().zip(*b"ABC") {
            self.lexer.expect(label)?;
            self.lexer.expect(b':')?;
            *corner = self.index()?;
        }
        Ok(face)
    }
}

impl Object {
    fn parts(&self, material: Option<&Material>, folder: &str) -> Fallible<Vec<Part>> {
        if let Some(face) =
            self.faces.iter().find(|face| face.positions.iter().any(|&i| i >= self.positions.len()))
        {
            return Err(Problem::error(Code::Syntax, "This face uses a vertex that is not listed")
                .on_line(face.line)
                .into());
        }
        let normals = Normals::new(self);
        let submaterials = material.map_or(&[][..], |material| {
            if material.submaterials.is_empty() {
                std::slice::from_ref(material)
            } else {
                &material.submaterials
            }
        });
        let mut meshes = vec![Mesh::default(); submaterials.len().max(1)];
        let mut vertex_by_key = FxHashMap::default();
        for (index, face) in self.faces.iter().enumerate() {
            let part = face.material % meshes.len();
            let mesh = &mut meshes[part];
            let triangle = [0, 2, 1].map(|corner| {
                let at = face.positions[corner];
                let normal = normals.at(index, at);
                let uv = face.uvs.and_then(|uvs| self.uvs.get(uvs[corner])).copied().unwrap_or_default();
                let color =
                    face.colors.and_then(|colors| self.colors.get(colors[corner])).unwrap_or(&DVec3::ONE);
                let color = color_bytes(color.extend(1.0));
                let key =
                    (part, at, uv.to_array().map(f64::to_bits), normal.to_array().map(f32::to_bits), color);
                *vertex_by_key.entry(key).or_insert_with(|| {
                    mesh.vertices.push(Vertex { color, ..Vertex::new(self.positions[at], uv, normal) });
                    mesh.vertices.len() as u32 - 1
                })
            });
            mesh.triangles.push(triangle);
        }

        let mut parts = Vec::new();
        for (index, mesh) in meshes.into_iter().enumerate() {
            if mesh.triangles.is_empty() {
                continue;
            }
            parts.push(match submaterials.get(index) {
                Some(Material { name, bitmap, color, .. }) => Part {
                    shader: shader_name(name, bitmap.as_deref(), folder),
                    look: FileMaterial::colored(*color),
                    mesh,
                },
                None => {
                    Part { shader: shader_name("default", None, folder), look: FileMaterial::plain(), mesh }
                }
            });
        }
        Ok(parts)
    }
}

/// Finds an object's vertex normals: the file's if they can be trusted, or else by smoothing groups.
struct Normals<'a> {
    object: &'a Object,
    /// Each is twice as long as its face's area.
    face_normals: Vec<DVec3>,
    trusts_file: bool,
    /// For each vertex, the sum of its faces' normals for each set of smoothing groups that they have.
    smoothed: FxHashMap<usize, Vec<(u32, DVec3)>>,
}

impl<'a> Normals<'a> {
    fn new(object: &'a Object) -> Self {
        let normal_of = |face: &Face| -triangle_normal(face.positions.map(|i| object.positions[i]));
        let face_normals: Vec<DVec3> = object.faces.iter().map(normal_of).collect();

        // 3ds Max gives normals in the node's space and positions in the world's, so a turned node's normals are wrong.
        let is_wrong = |(face, stated): &&(usize, DVec3)| {
            face_normals.get(*face).is_some_and(|real| real.angle_between(*stated) > MAX_NORMAL_ERROR)
        };
        let wrong = object.stated_normals.iter().filter(is_wrong).count();
        let trusts_file = wrong * FACES_PER_WRONG_NORMAL <= object.stated_normals.len();

        let mut smoothed: FxHashMap<usize, Vec<(u32, DVec3)>> = FxHashMap::default();
        for (face, normal) in object.faces.iter().zip(&face_normals).filter(|(face, _)| face.smoothing != 0) {
            for vertex in face.positions {
                let sums = smoothed.entry(vertex).or_default();
                match sums.iter_mut().find(|(groups, _)| *groups == face.smoothing) {
                    Some((_, sum)) => *sum += normal,
                    None => sums.push((face.smoothing, *normal)),
                }
            }
        }
        Self { object, face_normals, trusts_file, smoothed }
    }

    fn at(&self, face: usize, vertex: usize) -> Vec3 {
        let given = |face| self.object.normals.get(&(face, vertex))?.try_normalize();
        if self.trusts_file
            && let Some(normal) = given(Some(face)).or_else(|| given(None))
        {
            return normal;
        }
        let smoothing = self.object.faces[face].smoothing;
        let sums = self.smoothed.get(&vertex).into_iter().flatten();
        let sum: DVec3 = sums.filter(|(groups, _)| groups & smoothing != 0).map(|(_, sum)| sum).sum();
        sum.normalize_or(self.face_normals[face].normalize_or(DVec3::Z)).as_vec3()
    }
}
