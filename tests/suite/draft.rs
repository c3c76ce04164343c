//! Tiny maps written in code, and questions about places in them.

use std::path::PathBuf;

use glam::DVec3;
use portalscope::assets::MapFile;
use portalscope::game::Game;
use portalscope::host;
use portalscope::pipeline::{Recipe, Snapshot};
use portalscope::problem::{BrushId, Code, Problem, Source};
use portalscope::progress::Progress;
use portalscope::trace::{Hit, Scenery, SurfaceTriangle};
use portalscope::world::Moment;
use tempfile::TempDir;

pub type Point = [f64; 3];

pub const WALL: &str = "test/wall";
pub const CAULK: &str = "common/caulk";
pub const SKIP: &str = "common/skip";
pub const GLASS: &str = "test/glass";

/// The numbers of the brushes of [`Draft::room`], and of the sides of a [`block`].
pub const WEST: usize = 0;
pub const EAST: usize = 1;
pub const NORTH: usize = 3;
pub const DOWN: usize = 4;
pub const UP: usize = 5;

const SCRIPT: &str = "
textures/test/wall { { map $whiteimage } }
textures/test/glass { surfaceparm trans { map $whiteimage blendFunc add } }
";

/// A box with a shader for each side, in the order -X, +X, -Y, +Y, -Z, +Z.
pub fn block_of([x0, y0, z0]: Point, [x1, y1, z1]: Point, shaders: [&str; 6]) -> String {
    let sides = [
        [[x0, y0, z0], [x0, y1, z0], [x0, y0, z1]],
        [[x1, y0, z0], [x1, y0, z1], [x1, y1, z0]],
        [[x0, y0, z0], [x0, y0, z1], [x1, y0, z0]],
        [[x0, y1, z0], [x1, y1, z0], [x0, y1, z1]],
        [[x0, y0, z0], [x1, y0, z0], [x0, y1, z0]],
        [[x0, y0, z1], [x0, y1, z1], [x1, y0, z1]],
    ];
    let sides: String = sides.iter().zip(shaders).map(|(points, shader)| side(*points, shader)).collect();
    format!("{{\n{sides}}}\n")
}

pub fn side(points: [Point; 3], shader: &str) -> String {
    format!("{}{shader} 0 0 0 1 1 0 0 0\n", points.map(|[x, y, z]| format!("( {x} {y} {z} ) ")).concat())
}

pub fn block(min: Point, max: Point, shader: &str) -> String {
    block_of(min, max, [shader; 6])
}

/// Six shaders, all but one the same.
pub fn one_side<'a>(side: usize, shader: &'a str, others: &'a str) -> [&'a str; 6] {
    std::array::from_fn(|i| if i == side { shader } else { others })
}

/// An upright brush on an anticlockwise outline.
pub fn prism(outline: &[[f64; 2]], [z0, z1]: [f64; 2], shader: &str) -> String {
    let edges = outline.iter().zip(outline.iter().cycle().skip(1));
    let walls: String =
        edges.map(|(&[x, y], &[u, v])| side([[x, y, z0], [x, y, z1], [u, v, z0]], shader)).collect();
    let bottom = [[0., 0., z0], [1., 0., z0], [0., 1., z0]];
    let top = [[0., 0., z1], [0., 1., z1], [1., 0., z1]];
    format!("{{\n{walls}{}{}}}\n", side(bottom, shader), side(top, shader))
}

pub fn detail(brush: String) -> String {
    brush.replace(" 1 1 0 0 0", " 1 1 134217728 0 0")
}

/// A flat patch from a corner along two edges. It faces along `across × down`.
pub fn sheet(corner: Point, across: Point, down: Point, shader: &str) -> String {
    let point = |i: f64, j: f64| DVec3::from(corner) + DVec3::from(across) * i + DVec3::from(down) * j;
    let column = |i| {
        [0., 0.5, 1.]
            .map(|j| format!("( {} {} {} {i} {j} ) ", point(i, j).x, point(i, j).y, point(i, j).z))
            .concat()
    };
    let columns = [0., 0.5, 1.].map(|i| format!("( {})\n", column(i))).concat();
    format!("{{\npatchDef2\n{{\n{shader}\n( 3 3 0 0 0 )\n(\n{columns})\n}}\n}}\n")
}

/// A map, and the game folder that it is in.
pub struct Draft {
    pub folder: TempDir,
    pub world_keys: String,
    pub brushes: Vec<String>,
    pub entities: Vec<String>,
}

impl Draft {
    pub fn empty() -> Self {
        let draft = Self {
            folder: TempDir::new().unwrap(),
            world_keys: "\"_blocksize\" \"0\"\n".into(),
            brushes: Vec::new(),
            entities: Vec::new(),
        };
        draft.file("scripts/test.shader", SCRIPT)
    }

    /// Six walls, 16 thick, around a space from (-256, -256, 0) to (256, 256, 256).
    pub fn shell() -> Self {
        const THICKNESS: f64 = 16.;
        let inside_min = [-256., -256., 0.];
        let inside_max = [256., 256., 256.];
        let mut draft = Self::empty();
        for wall in 0..6 {
            let axis = wall / 2;
            let mut min = inside_min;
            let mut max = inside_max;
            min[axis] = if wall % 2 == 0 { inside_min[axis] - THICKNESS } else { inside_max[axis] };
            max[axis] = min[axis] + THICKNESS;
            let inner_side = wall ^ 1;
            draft = draft.brush(block_of(min, max, one_side(inner_side, WALL, CAULK)));
        }
        draft
    }

    /// The shell, with a player in its south-west corner as entity 1.
    pub fn room() -> Self {
        Self::shell().point("info_player_deathmatch", [-200., -200., 24.])
    }

    /// The room, divided at x = 0 by a wall with a doorway 64 wide and 96 high: brushes 6 to 8.
    pub fn two_rooms() -> Self {
        let pieces = [
            ([-8., -256., 0.], [8., -32., 256.]),
            ([-8., 32., 0.], [8., 256., 256.]),
            ([-8., -32., 96.], [8., 32., 256.]),
        ];
        pieces.into_iter().fold(Self::room(), |draft, (min, max)| draft.brush(block(min, max, WALL)))
    }

    pub fn brush(mut self, text: String) -> Self {
        self.brushes.push(text);
        self
    }

    pub fn change(mut self, brush: usize, change: impl FnOnce(String) -> String) -> Self {
        self.brushes[brush] = change(self.brushes[brush].clone());
        self
    }

    pub fn entity(mut self, class: &str, keys: &[(&str, &str)], brushes: &[String]) -> Self {
        let keys: String = keys.iter().map(|(key, value)| format!("\"{key}\" \"{value}\"\n")).collect();
        self.entities.push(format!("{{\n\"classname\" \"{class}\"\n{keys}{}}}\n", brushes.concat()));
        self
    }

    pub fn point(self, class: &str, [x, y, z]: Point) -> Self {
        self.entity(class, &[("origin", &format!("{x} {y} {z}"))], &[])
    }

    pub fn file(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
        self
    }

    pub fn script(self, text: &str) -> Self {
        self.file("scripts/own.shader", text)
    }

    pub fn text(&self) -> String {
        format!(
            "{{\n\"classname\" \"worldspawn\"\n{}{}}}\n{}",
            self.world_keys,
            self.brushes.concat(),
            self.entities.concat()
        )
    }

    pub fn save_bytes(&self, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join("maps/test.map");
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub fn save(&self) -> PathBuf {
        self.save_bytes(self.text())
    }

    /// Compiles other text in this game folder.
    pub fn compile_bytes(&self, bytes: impl AsRef<[u8]>) -> Result<Built, Box<Problem>> {
        Built::of(&MapFile::Disk(self.save_bytes(bytes)), &[])
    }

    pub fn compile(&self) -> Built {
        self.compile_bytes(self.text()).unwrap()
    }

    pub fn compile_by(&self, recipe: &Recipe) -> Built {
        Built::by(recipe, &MapFile::Disk(self.save()), &[]).unwrap()
    }

    /// The number of the first line that has some text.
    pub fn line_of(&self, text: &str) -> u32 {
        self.text().lines().position(|line| line.contains(text)).unwrap() as u32 + 1
    }
}

/// A compiled map, to ask questions of.
pub struct Built(pub Snapshot);

impl std::ops::Deref for Built {
    type Target = Snapshot;

    fn deref(&self) -> &Snapshot {
        &self.0
    }
}

impl std::fmt::Debug for Built {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.problems.fmt(f)
    }
}

/// The BSP stage alone.
pub fn bsp_only() -> Recipe {
    Recipe::bsp_only(Game::quake3())
}

/// Every stage but light.
pub fn unlit() -> Recipe {
    bsp_only().with_checks(Code::ALL).with_vis()
}

impl Built {
    /// Runs every stage but light.
    pub fn of(map: &MapFile, games: &[PathBuf]) -> Result<Self, Box<Problem>> {
        Self::by(&unlit(), map, games)
    }

    pub fn by(recipe: &Recipe, map: &MapFile, games: &[PathBuf]) -> Result<Self, Box<Problem>> {
        let compiled =
            host::driver().compile(&host::sources(map.clone(), games), recipe, &Progress::default());
        compiled.map(Self).map_err(|error| error.to_problem().into())
    }

    pub fn is_open(&self, point: Point) -> bool {
        self.geometry.cluster_at(point.into()).is_some()
    }

    pub fn area(&self, point: Point) -> u32 {
        self.geometry.tree.leaf(self.geometry.tree.leaf_at(point.into())).area.unwrap()
    }

    pub fn sees(&self, from: Point, to: Point) -> bool {
        let [from, to] = [from, to].map(|point| self.geometry.cluster_at(point.into()).unwrap());
        self.pvs.as_ref().unwrap().sees(from, to)
    }

    /// The first face that one sees from a point, looking in a direction.
    pub fn look(&self, from: Point, direction: Point) -> Option<Hit<SurfaceTriangle>> {
        let scenery = Scenery::new(&self.geometry, |_| true);
        let direction = DVec3::from(direction).normalize();
        scenery
            .at(&self.geometry, Moment::default())
            .cast(from.into(), direction, f64::INFINITY, |hit| hit.from_front)
    }

    pub fn source(&self, hit: Hit<SurfaceTriangle>) -> Source {
        self.geometry.surfaces[hit.what.surface].sources[hit.what.triangle]
    }

    pub fn shader(&self, hit: Hit<SurfaceTriangle>) -> &str {
        self.geometry.material(self.geometry.surfaces[hit.what.surface].shader).short_name()
    }

    /// The content bits that the game finds at a point.
    pub fn contents(&self, point: Point) -> u32 {
        let geometry = &self.geometry;
        let leaf = geometry.tree.leaf(geometry.tree.leaf_at(point.into()));
        let mut bits = 0;
        for &index in leaf.brushes.iter() {
            let brush = &geometry.brushes[index as usize];
            if brush.contains(point.into(), 0.0) {
                bits |= geometry.material(brush.contents).shader.contents;
            }
        }
        bits
    }

    pub fn codes(&self) -> Vec<Code> {
        self.problems.iter().map(|problem| problem.code).collect()
    }

    pub fn all(&self, code: Code) -> Vec<&Problem> {
        self.problems.iter().filter(|problem| problem.code == code).collect()
    }

    /// The one problem with a code.
    #[track_caller]
    pub fn only(&self, code: Code) -> &Problem {
        match self.all(code)[..] {
            [problem] => problem,
            _ => panic!("wanted one {code}, and got {:#?}", self.problems),
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.to_bsp().write(&mut bytes).unwrap();
        bytes
    }
}

pub fn world_brush(brush: usize) -> BrushId {
    BrushId { entity: 0, brush: brush as u32 }
}
