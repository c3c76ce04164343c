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

/// The size that is assumed for a missing image, in texels.
const DEFAULT_SIZE: UVec2 = UVec2::splat(64);
/// Longer chains of clones are cut, as cycles are.
const MAX_CLONES: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// The name as it was first spelled.
    pub name: String,
    /// The name in the map's encoding, which is what the game looks for.
    pub spelling: Box<[u8]>,
    /// The definition that q3map2 would choose.
    pub shader: Shader,
    /// The definition that the engine would choose, if that differs.
    drawn: Option<Shader>,
    /// The script and line of `shader`, unless it is a bare image.
    pub defined_at: Option<(String, u32)>,
    /// Whether the engine draws the image of that name, having no definition.
    is_bare_image: bool,
    /// The image size that texture alignment is measured in.
    pub size: UVec2,
    pub clone: Option<ShaderId>,
    pub back: Option<ShaderId>,
    /// [`Source::Block`] if nothing draws the material.
    pub first_use: Source,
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

    /// The image that colours the light which the material emits or filters.
    pub fn light_image(&self, files: &Files) -> Option<Image> {
        let Shader { editor_image, light_image, sky, .. } = &self.shader;
        let sky_box = sky.as_ref().and_then(|sky| sky.outer_box.as_deref()).map(sky_box_images);
        let sky_top = sky_box.as_ref().map(|[.., up, _]| up.as_str());
        let candidates = [
            light_image.as_deref(),
            sky_top,
            editor_image.as_deref(),
            Some(&self.name),
            self.shader.stage_images().next(),
        ];
        candidates.into_iter().flatten().find_map(|name| load_image(files, name)?.ok())
    }

    fn find_size(&self, files: &Files) -> UVec2 {
        let Shader { texture_size, editor_image, light_image, .. } = &self.shader;
        let candidates = [
            editor_image.as_deref(),
            Some(&self.name),
            light_image.as_deref(),
            self.shader.stage_images().next(),
        ];
        texture_size
            .or_else(|| candidates.into_iter().flatten().find_map(|name| image_size(files, name)))
            .unwrap_or(DEFAULT_SIZE)
    }

    pub(super) fn missing_image(&self, files: &Files) -> Option<Problem> {
        if self.is(Parms::NODRAW) || self.first_use == Source::Block {
            return None;
        }
        let is_missing = |image: &String| find_image(files, image).is_none();
        let problem = if self.is_bare_image {
            let name = &self.name;
            if !is_missing(name) {
                return None;
            }
            Problem::warning(Code::MissingAsset, format!("There is no shader or image called `{name}`"))
                .about(name)
        } else {
            let outer_box = self.drawn().sky.as_ref().and_then(|sky| sky.outer_box.as_deref());
            let sky_images = outer_box.into_iter().flat_map(sky_box_images);
            let image = self.drawn().stage_images().map(str::to_owned).chain(sky_images).find(is_missing)?;
            let message = format!("The image `{image}` of the shader `{}` is missing", self.name);
            Problem::warning(Code::MissingAsset, message).about(image)
        };
        Some(problem.fix("Check the spelling, or add the game folder that has it.").blame(self.first_use))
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

    pub fn id(&mut self, name: &str, first_use: Source) -> ShaderId {
        self.ids.get(&name_key(name)).copied().unwrap_or_else(|| self.add(name, first_use))
    }

    pub fn add_spelled(&mut self, spelling: &[u8], first_use: Source) {
        let ShaderId(id) = self.add(&String::from_utf8_lossy(spelling), first_use);
        self.list[id as usize].spelling = spelling.into();
    }

    /// Adds the shaders of a compiled map in their order, and then one for each of its fogs.
    pub fn add_stored(&mut self, bsp: &Bsp) {
        // What only brushes use needs no image.
        let mut first_uses = vec![Source::Block; bsp.shaders.len()];
        for (index, surface) in bsp.surfaces.iter().enumerate().rev() {
            if surface.vertices.count > 0 {
                first_uses[surface.shader as usize] = Source::Surface(index as u32);
            }
        }
        for (stored, first_use) in bsp.shaders.iter().zip(first_uses) {
            let ShaderId(id) = self.add(without_extension(&stored.name.text()), first_use);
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

    fn add(&mut self, name: &str, first_use: Source) -> ShaderId {
        if name.len() > Name::MAX_LENGTH && first_use != Source::Block {
            let message =
                format!("The shader name `{name}` is longer than the engine's {} bytes", Name::MAX_LENGTH);
            self.problems.push(Problem::error(Code::Limit, message).fix("Shorten it.").blame(first_use));
        }
        let mut material = Material {
            name: name.to_owned(),
            spelling: name.as_bytes().into(),
            shader: Shader::plain(self.scripts.flags()),
            drawn: None,
            defined_at: None,
            is_bare_image: true,
            size: DEFAULT_SIZE,
            clone: None,
            back: None,
            first_use,
        };
        if let Some(defined) = self.scripts.find(name, &mut self.problems, self.unsupported) {
            material.shader = defined.compiled;
            material.drawn = defined.drawn;
            material.is_bare_image = defined.is_bare_image;
            material.defined_at = Some((defined.file, defined.line));
        }
        let id = ShaderId(self.list.len() as u32);
        self.ids.entry(name_key(name)).or_insert(id);
        self.list.push(material);
        id
    }

    pub fn finish(mut self, files: &Files, problems: &mut Vec<Problem>) -> Vec<Material> {
        self.add_clone_and_back_shaders();
        self.cut_clone_cycles();
        problems.append(&mut self.problems);
        // Only brush sides are aligned in texels.
        let aligned = self
            .list
            .par_iter_mut()
            .filter(|material| material.first_use.brush().is_some() && !material.is(Parms::NODRAW));
        aligned.for_each(|material| material.size = material.find_size(files));
        self.list
    }

    /// The list grows as it is walked, since an added shader may name more.
    fn add_clone_and_back_shaders(&mut self) {
        let mut index = 0;
        while let Some(material) = self.list.get(index) {
            let first_use = material.first_use;
            let clone_name = material.shader.clone_shader.clone();
            let back_name = material.shader.back_shader.clone();
            if let Some(name) = clone_name {
                self.list[index].clone = Some(self.id(without_extension(&name), first_use));
            }
            if let Some(name) = back_name {
                self.list[index].back = Some(self.id(without_extension(&name), first_use));
            }
            index += 1;
        }
    }

    fn cut_clone_cycles(&mut self) {
        for start in 0..self.list.len() {
            let mut chain = vec![start];
            let mut last = start;
            while let Some(ShaderId(next)) = self.list[last].clone {
                let next = next as usize;
                let is_endless = chain.contains(&next) || chain.len() > MAX_CLONES;
                chain.push(next);
                if is_endless {
                    self.problems.push(self.clone_cycle_problem(&chain, &self.list[last]));
                    self.list[last].clone = None;
                    break;
                }
                last = next;
            }
        }
    }

    /// `culprit` is the material whose clone closes the `chain`.
    fn clone_cycle_problem(&self, chain: &[usize], culprit: &Material) -> Problem {
        let names: Vec<&str> = chain.iter().map(|&index| self.list[index].name.as_str()).collect();
        let message = format!("These shaders clone each other without end: {}", names.join(" > "));
        let fix = format!("Remove q3map_cloneShader from `{}`.", culprit.name);
        let (file, line) = culprit.defined_at.clone().unzip();
        Problem { file, line, ..Problem::error(Code::Syntax, message).fix(fix) }
    }
}
