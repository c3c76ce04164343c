//! A LightWave layer: points, polygons, and maps that give values to their corners.

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles, Vec4};
use rustc_hash::FxHashMap;

use super::chunks::{Cursor, Id};
use super::surface::Surface;
use crate::formats::model::{add_polygon, color_bytes};
use crate::geometry::{Mesh, Vertex, polygon_normal};
use crate::problem::Fallible;

/// The rest of an LWO2 polygon's first field is flags.
const CORNER_COUNT_BITS: u16 = 0x3ff;
/// Later maps of a layer are not read. Each is searched for every surface, and real layers have a few.
const MAX_MAPS: usize = 256;
/// A normal is smoothed over at most this many polygons, since the cost is the square of their number.
const MAX_SMOOTHED_POLYGONS: usize = 256;

#[derive(Default)]
pub struct Layer {
    pub number: Option<u16>,
    pub name: String,
    pub pivot: Vec3,
    pub parent: Option<u16>,
    points: Vec<Vec3>,
    pub polygons: Vec<Polygon>,
    maps: Vec<VertexMap>,
    /// Indices count from the start of the latest chunk of points, or of polygons.
    first_point: usize,
    first_polygon: usize,
}

#[derive(Default)]
pub struct Polygon {
    /// Clockwise, seen from the front.
    points: Vec<usize>,
    /// Its surface's name, as a place among the file's tags.
    pub tag: Option<usize>,
    smoothing_group: u16,
}

impl Polygon {
    /// LightWave stores points and lines as polygons too.
    pub fn has_area(&self) -> bool {
        self.points.len() >= 3
    }
}

#[derive(Clone, Copy, PartialEq)]
enum MapKind {
    Uv,
    Color,
    Normal,
}

struct VertexMap {
    kind: MapKind,
    name: String,
    /// By polygon and point. A value with no polygon is for all that have none of their own.
    values: FxHashMap<(Option<usize>, usize), Vec4>,
}

impl VertexMap {
    fn get(&self, polygon: usize, point: usize) -> Option<Vec4> {
        self.values.get(&(Some(polygon), point)).or_else(|| self.values.get(&(None, point))).copied()
    }
}

/// LightWave is left-handed and Y-up, so one swap mends both.
fn z_up(vector: Vec3) -> Vec3 {
    vector.xzy()
}

impl Layer {
    pub fn read(mut chunk: Cursor) -> Option<Self> {
        let number = chunk.short()?;
        let _flags = chunk.short()?;
        let pivot = z_up(chunk.vector()?);
        let name = chunk.name().filter(|name| !name.is_empty()).unwrap_or_else(|| format!("Layer_{number}"));
        Some(Self { number: Some(number), name, pivot, parent: chunk.short(), ..Self::default() })
    }

    pub fn read_points(&mut self, mut chunk: Cursor) -> Option<()> {
        self.first_point = self.points.len();
        while !chunk.is_empty() {
            self.points.push(z_up(chunk.vector()?));
        }
        Some(())
    }

    fn point(&self, index: usize) -> Option<usize> {
        Some(self.first_point + index).filter(|&point| point < self.points.len())
    }

    pub fn read_lwo2_polygons(&mut self, mut chunk: Cursor) -> Option<()> {
        self.first_polygon = self.polygons.len();
        // The cage of a subdivision surface is taken as it is. Curves and bones are not drawn.
        let are_faces = matches!(&chunk.bytes()?, b"FACE" | b"PTCH" | b"SUBD");
        while are_faces && !chunk.is_empty() {
            let count = chunk.short()? & CORNER_COUNT_BITS;
            let points = (0..count).map(|_| self.point(chunk.index()?)).collect::<Option<_>>()?;
            self.polygons.push(Polygon { points, ..Polygon::default() });
        }
        Some(())
    }

    pub fn read_lwob_polygons(&mut self, mut chunk: Cursor) -> Option<()> {
        while !chunk.is_empty() {
            let count = chunk.short()?;
            let points = (0..count).map(|_| self.point(chunk.short()?.into())).collect::<Option<_>>()?;
            // Surfaces count from 1. A negative one is followed by a count of detail polygons, which come next.
            let surface = chunk.short()?.cast_signed();
            if surface < 0 {
                chunk.short()?;
            }
            let tag = usize::from(surface.unsigned_abs()).checked_sub(1);
            self.polygons.push(Polygon { points, tag, smoothing_group: 0 });
        }
        Some(())
    }

    pub fn read_polygon_tags(&mut self, mut chunk: Cursor) -> Option<()> {
        let kind: Id = chunk.bytes()?;
        while matches!(&kind, b"SURF" | b"SMGP") && !chunk.is_empty() {
            let polygon = self.first_polygon + chunk.index()?;
            let tag = chunk.short()?;
            match (self.polygons.get_mut(polygon), &kind) {
                (Some(polygon), b"SURF") => polygon.tag = Some(tag.into()),
                (Some(polygon), _) => polygon.smoothing_group = tag,
                (None, _) => {}
            }
        }
        Some(())
    }

    pub fn read_map(&mut self, mut chunk: Cursor, is_by_polygon: bool) -> Option<()> {
        let id: Id = chunk.bytes()?;
        let components = usize::from(chunk.short()?);
        let kind = match (&id, components) {
            (b"TXUV", 2) => MapKind::Uv,
            (b"RGB " | b"RGBA", 3 | 4) => MapKind::Color,
            (b"NORM", 3) => MapKind::Normal,
            _ => return Some(()),
        };
        let name = chunk.name()?;
        let known = self.maps.iter().position(|map| map.kind == kind && map.name == name);
        let index = known.unwrap_or(self.maps.len());
        if index == MAX_MAPS {
            return Some(());
        }
        if known.is_none() {
            self.maps.push(VertexMap { kind, name, values: FxHashMap::default() });
        }
        while !chunk.is_empty() {
            let point = self.first_point + chunk.index()?;
            let polygon = if is_by_polygon { Some(self.first_polygon + chunk.index()?) } else { None };
            let mut value = Vec4::W;
            for axis in 0..components {
                value[axis] = chunk.float()?;
            }
            self.maps[index].values.insert((polygon, point), value);
        }
        Some(())
    }

    /// Of the maps that have a value on these polygons, the one of that name, or else the first.
    fn find_map(&self, kind: MapKind, name: Option<&str>, polygons: &[usize]) -> Option<&VertexMap> {
        let has_value = |map: &VertexMap, polygon: usize| {
            self.polygons[polygon].points.iter().any(|&point| map.get(polygon, point).is_some())
        };
        let of_kind = self.maps.iter().filter(|map| map.kind == kind);
        let used = of_kind.filter(|map| polygons.iter().any(|&polygon| has_value(map, polygon)));
        used.min_by_key(|map| Some(map.name.as_str()) != name)
    }

    /// The triangles of the polygons that have one surface.
    pub fn mesh(&self, polygons: &[usize], surface: &Surface) -> Fallible<Mesh> {
        let uv_name = surface.texture.as_ref().and_then(|texture| texture.uv_map.as_deref());
        let uvs = self.find_map(MapKind::Uv, uv_name, polygons);
        let colors = self.find_map(MapKind::Color, surface.color_map.as_deref(), polygons);
        let normals = self.find_map(MapKind::Normal, None, polygons);
        let smoothing = Smoothing::new(self, polygons, surface.smoothing_angle);

        let mut mesh = Mesh::default();
        let mut vertex_by_key = FxHashMap::default();
        for &polygon in polygons {
            let mut outline = Vec::new();
            for &point in &self.polygons[polygon].points {
                let uv = uvs.map(|map| map.get(polygon, point).unwrap_or_default());
                let uv = uv.map_or(DVec2::ZERO, |uv| DVec2::new(uv.x.into(), 1.0 - f64::from(uv.y)));
                // As in q3map2, a corner that a colour map leaves out is black.
                let color = colors.map_or(Vec4::ONE, |map| map.get(polygon, point).unwrap_or(Vec4::W));
                let color = color_bytes(color.as_dvec4());
                let given = normals.and_then(|map| z_up(map.get(polygon, point)?.truncate()).try_normalize());
                let normal = given.unwrap_or_else(|| smoothing.normal(polygon, point));
                let key =
                    (point, uv.to_array().map(f64::to_bits), normal.to_array().map(f32::to_bits), color);
                outline.push(*vertex_by_key.entry(key).or_insert_with(|| {
                    mesh.vertices
                        .push(Vertex { color, ..Vertex::new(self.points[point].as_dvec3(), uv, normal) });
                    mesh.vertices.len() as u32 - 1
                }));
            }
            add_polygon(&mut mesh, &outline)?;
        }
        Ok(mesh)
    }
}

/// A smoothing group and a position, since exporters often give each polygon points of its own.
type Joint = (u16, [u32; 3]);

/// Finds the normals of one surface from its smoothing angle.
struct Smoothing<'a> {
    layer: &'a Layer,
    min_cosine: f32,
    normal_by_polygon: FxHashMap<usize, Vec3>,
    normals_by_joint: FxHashMap<Joint, Vec<Vec3>>,
}

impl<'a> Smoothing<'a> {
    fn new(layer: &'a Layer, polygons: &[usize], angle: f32) -> Self {
        let mut smoothing = Self {
            layer,
            min_cosine: angle.min(std::f32::consts::PI).cos(),
            normal_by_polygon: FxHashMap::default(),
            normals_by_joint: FxHashMap::default(),
        };
        for &polygon in polygons {
            let points = &layer.polygons[polygon].points;
            let outline: Vec<DVec3> = points.iter().map(|&point| layer.points[point].as_dvec3()).collect();
            let normal = polygon_normal(&outline).normalize_or_zero().as_vec3();
            smoothing.normal_by_polygon.insert(polygon, normal);
            for &point in points.iter().filter(|_| angle > 0.0) {
                let joint = smoothing.joint(polygon, point);
                smoothing.normals_by_joint.entry(joint).or_default().push(normal);
            }
        }
        smoothing
    }

    fn joint(&self, polygon: usize, point: usize) -> Joint {
        // Adding zero gives -0 the bits of 0.
        let position = self.layer.points[point] + Vec3::ZERO;
        (self.layer.polygons[polygon].smoothing_group, position.to_array().map(f32::to_bits))
    }

    fn normal(&self, polygon: usize, point: usize) -> Vec3 {
        let flat = self.normal_by_polygon[&polygon];
        let neighbours = self.normals_by_joint.get(&self.joint(polygon, point)).into_iter().flatten();
        let sum: Vec3 =
            neighbours.take(MAX_SMOOTHED_POLYGONS).filter(|normal| normal.dot(flat) >= self.min_cosine).sum();
        sum.normalize_or(flat.normalize_or(Vec3::Z))
    }
}
