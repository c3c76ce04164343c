//! The shaders that one map uses, with everything that they refer to looked up.

use glam::UVec2;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::files::Files;
use super::images::{Image, find_image, image_size, load_image};
use super::scripts::Scripts;
use super::unsupported::Unsupported;
use crate::formats::bsp::{Bsp, Name};
use crate::formats::map::ShaderId;
use crate::formats::model::FileMaterial;
use crate::formats::shader::{AlphaTest, Cull, RgbGen, Shader, ShaderStage, Texture, sky_box_images};
use crate::formats::{name_key, without_extension};
use crate::game::Parms;
use crate::problem::{Code, Problem, Source};

/// What a missing image is taken to measure.
const DEFAULT_SIZE: UVec2 = UVec2::splat(64);
/// Longer chains of clones are cut, like circles.
const MOST_CLONES: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// As it was first spelled.
    pub name: String,
    /// The same in the map's own encoding, which is what the game looks for.
    pub spelling: Box<[u8]>,
    /// The definition that q3map2 would choose.
    pub shader: Shader,
    /// The engine's choice, if that is another one.
    drawn: Option<Shader>,
    /// The script and line of `shader`, unless it is a bare image.
    pub defined_at: Option<(String, u32)>,
    /// The image size that texture alignment is measured in.
    pub size: UVec2,
    pub clone: Option<ShaderId>,
    pub back: Option<ShaderId>,
    /// Its first use, or the block grid if nothing draws it.
    pub user: Source,
}

impl Material {
    pub fn is(&self, parms: Parms) -> bool {
        self.shader.is(parms)
    }

    /// The definition that the engine draws.
    pub fn drawn(&self) -> &Shader {
        self.drawn.as_ref().unwrap_or(&self.shader)
    }

    pub(super) fn draw_as(&mut self, look: &FileMaterial) {
        let stage = ShaderStage {
            texture: Texture::image(&self.name, false),
            rgb_gen: Some(RgbGen::ExactVertex),
            alpha_test: look.is_cut_out.then_some(AlphaTest::HalfOrMore),
            ..ShaderStage::default()
        };
        let cull = if look.is_two_sided { Cull::ShowBoth } else { Cull::ShowFront };
        self.drawn = Some(Shader { stages: vec![stage], cull, ..Shader::default() });
    }

    /// Whether what is behind it shows. Sky and mirrors draw their own background.
    pub fn is_see_through(&self) -> bool {
        let shader = self.drawn();
        let first_is_clear =
            shader.stages.first().is_some_and(|first| first.blend.is_some() || first.alpha_test.is_some());
        first_is_clear && shader.sky.is_none() && !self.is(Parms::SKY | Parms::PORTAL | Parms::NODRAW)
    }

    /// Whether it hides what is behind it. Windows, grates, flames and fog do not.
    pub fn hides(&self) -> bool {
        let is_fog = self.drawn().stages.is_empty() && self.drawn().fog.is_some();
        !(self.is_see_through() || is_fog || self.is(Parms::AUTOSPRITE | Parms::NODRAW))
    }

    /// The name without the `textures/` that editors leave out.
    pub fn short_name(&self) -> &str {
        self.name.strip_prefix("textures/").unwrap_or(&self.name)
    }

    /// The image whose colour it glows in, and filters light by.
    pub fn light_image(&self, files: &Files) -> Option<Image> {
        let Shader { editor_image, light_image, sky, .. } = &self.shader;
        let sky_box = sky.as_ref().and_then(|sky| sky.outer_box.as_deref()).map(sky_box_images);
        let sky_top = sky_box.as_ref().map(|[.., up, _]| up.as_str());
        let own = [
            light_image.as_deref(),
            sky_top,
            editor_image.as_deref(),
            Some(&self.name),
            self.shader.stage_images().next(),
        ];
        own.into_iter().flatten().find_map(|name| load_image(files, name)?.ok())
    }

    fn measure(&self, files: &Files) -> UVec2 {
        let Shader { texture_size, editor_image, light_image, .. } = &self.shader;
        let own = [
            editor_image.as_deref(),
            Some(&self.name),
            light_image.as_deref(),
            self.shader.stage_images().next(),
        ];
        texture_size
            .or_else(|| own.into_iter().flatten().find_map(|name| image_size(files, name)))
            .unwrap_or(DEFAULT_SIZE)
    }

    pub(super) fn missing_image(&self, files: &Files) -> Option<Problem> {
        if self.is(Parms::NODRAW) || self.user == Source::Block {
            return None;
        }
        let is_missing = |image: &String| find_image(files, image).is_none();
        let problem = if self.defined_at.is_none() {
            let name = Some(&self.name).filter(|name| is_missing(name))?;
            Problem::warning(Code::MissingAsset, format!("There is no shader or image called `{name}`"))
                .about(name)
        } else {
            let outer_box = self.drawn().sky.as_ref().and_then(|sky| sky.outer_box.as_deref());
            let sky_images = outer_box.into_iter().flat_map(sky_box_images);
            let image = self.drawn().stage_images().map(str::to_owned).chain(sky_images).find(is_missing)?;
            let message = format!("The image `{image}` of the shader `{}` is missing", self.name);
            Problem::warning(Code::MissingAsset, message).about(image)
        };
        Some(problem.fix("Check the spelling, or add the game folder that has it.").blame(self.user))
    }
}

/// Gives each name one [`ShaderId`], in order of first use.
pub(super) struct Materials<'a> {
    scripts: &'a Scripts,
    unsupported: &'a mut Unsupported,
    list: Vec<Material>,
    ids: FxHashMap<String, ShaderId>,
    problems: Vec<Problem>,
}

impl<'a> Materials<'a> {
    pub fn new(scripts: &'a Scripts, unsupported: &'a mut Unsupported) -> Self {
        Self { scripts, unsupported, list: Vec::new(), ids: FxHashMap::default(), problems: Vec::new() }
    }

    pub fn id(&mut self, name: &str, user: Source) -> ShaderId {
        self.ids.get(&name_key(name)).copied().unwrap_or_else(|| self.add(name, user))
    }

    pub fn add_spelled(&mut self, spelling: &[u8], user: Source) {
        let ShaderId(id) = self.add(&String::from_utf8_lossy(spelling), user);
        self.list[id as usize].spelling = spelling.into();
    }

    /// Adds the shaders of a compiled map in their order, and then one for each of its fogs.
    pub fn add_stored(&mut self, bsp: &Bsp) {
        // What only brushes use needs no image.
        let mut users = vec![Source::Block; bsp.shaders.len()];
        for (index, surface) in bsp.surfaces.iter().enumerate().rev() {
            if surface.vertices.count > 0 {
                users[surface.shader as usize] = Source::Surface(index as u32);
            }
        }
        for (stored, user) in bsp.shaders.iter().zip(users) {
            let ShaderId(id) = self.add(without_extension(&stored.name.text()), user);
            self.list[id as usize].shader.set_stored_flags(
                stored.contents,
                stored.surface_flags,
                self.scripts.flags(),
            );
        }
        for fog in &bsp.fogs {
            self.add(&fog.shader.text(), Source::Block);
        }
    }

    fn add(&mut self, name: &str, user: Source) -> ShaderId {
        if name.len() > Name::LONGEST && user != Source::Block {
            let message =
                format!("The shader name `{name}` is longer than the engine's {} bytes", Name::LONGEST);
            self.problems.push(Problem::error(Code::Limit, message).fix("Shorten it.").blame(user));
        }
        let (shader, drawn, defined_at) = match self.scripts.find(name, &mut self.problems, self.unsupported)
        {
            Some(defined) => (defined.compiled, defined.drawn, Some((defined.file, defined.line))),
            None => (Shader::plain(self.scripts.flags()), None, None),
        };
        let id = ShaderId(self.list.len() as u32);
        self.ids.entry(name_key(name)).or_insert(id);
        let name = name.to_owned();
        self.list.push(Material {
            spelling: name.as_bytes().into(),
            name,
            shader,
            drawn,
            defined_at,
            size: DEFAULT_SIZE,
            clone: None,
            back: None,
            user,
        });
        id
    }

    pub fn finish(mut self, files: &Files, problems: &mut Vec<Problem>) -> Vec<Material> {
        self.follow_copies();
        self.cut_clone_circles();
        problems.append(&mut self.problems);
        // Only brush sides are aligned in texels.
        let aligned =
            self.list.par_iter_mut().filter(|own| own.user.brush().is_some() && !own.is(Parms::NODRAW));
        aligned.for_each(|material| material.size = material.measure(files));
        self.list
    }

    fn follow_copies(&mut self) {
        let mut next = 0;
        while let Some(Material { shader, user, .. }) = self.list.get(next) {
            let (names, user) = ([shader.clone_shader.clone(), shader.back_shader.clone()], *user);
            let [clone, back] = names.map(|name| name.map(|name| self.id(without_extension(&name), user)));
            (self.list[next].clone, self.list[next].back) = (clone, back);
            next += 1;
        }
    }

    fn cut_clone_circles(&mut self) {
        for start in 0..self.list.len() {
            let mut chain = vec![start];
            while let Some(ShaderId(next)) = self.list[chain[chain.len() - 1]].clone {
                if !chain.contains(&(next as usize)) && chain.len() <= MOST_CLONES {
                    chain.push(next as usize);
                    continue;
                }
                let names: Vec<&str> =
                    chain.iter().chain([&(next as usize)]).map(|&i| self.list[i].name.as_str()).collect();
                let message = format!("These shaders clone each other without end: {}", names.join(" > "));
                let last = &mut self.list[chain[chain.len() - 1]];
                let (file, line) = last.defined_at.clone().unzip();
                let problem = Problem::error(Code::Syntax, message)
                    .fix(format!("Remove q3map_cloneShader from `{}`.", last.name));
                self.problems.push(Problem { file, line, ..problem });
                last.clone = None;
            }
        }
    }
}
