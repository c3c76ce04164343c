//! `portalscope steps`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::options::Options;
use super::{Verdict, progress_bar, report};
use crate::analysis::replay::{Phase, Replay, StepKind};
use crate::problem::Error;
use crate::ui::app::Slides;
use crate::world::CutKind;

#[derive(Args)]
pub struct Steps {
    map: PathBuf,
    /// The first step to list or draw. Step 0 is the map before any cut
    #[arg(long, value_name = "N", default_value = "1")]
    from: usize,
    /// The last step [default: the last of all]
    #[arg(long, value_name = "N")]
    to: Option<usize>,
    /// Draw the steps, as one animated .gif or as a numbered .png for each
    #[arg(short, long, value_name = "OUT.gif")]
    output: Option<PathBuf>,
}

impl Steps {
    pub fn run(&self, options: &Options) -> Result<Verdict, Error> {
        let snapshot = options.compile_source(&self.map, &options.recipe())?;
        let replay = progress_bar::show(!options.json, |progress| {
            Replay::record(snapshot.level.clone(), None, progress)
        })?;
        let replay = std::sync::Arc::new(replay);
        let steps = self.from..=self.to.unwrap_or(usize::MAX).min(replay.steps.len());
        let slides = Slides { replay: replay.clone(), steps: steps.clone(), camera: None, height: None };
        let written = match &self.output {
            Some(path) => slides.write(path, options.overwrite())?,
            None => Vec::new(),
        };
        if options.json {
            let steps: Vec<_> = steps.filter_map(|number| step_json(&replay, number)).collect();
            report::print_json(&json!({
                "sealed": replay.geometry.is_sealed(),
                "steps": steps,
                "counts": replay.geometry.counts(),
                "written": report::written(&written),
            }))?;
        } else if written.is_empty() {
            let lines: Vec<String> =
                steps.map(|number| format!("{number:>5}  {}", replay.sentence(number))).collect();
            report::print(&lines.join("\n"))?;
        } else {
            report::print_written(&written)?;
        }
        Ok(Verdict::of_seal(&snapshot))
    }
}

fn step_json(replay: &Replay, number: usize) -> Option<serde_json::Value> {
    let step = replay.step(number)?;
    let mut entry = json!({
        "number": number,
        "stage": step.kind.phase(),
        "rebuild": step.phase() == Phase::Rebuild,
        "text": replay.sentence(number),
    });
    if let StepKind::Split(id) = step.kind {
        let node = replay.pass(number).space.tree.node(id);
        entry["by"] = json!(match node.cut.kind {
            CutKind::Block => "block",
            CutKind::Hint => "hint",
            _ => "structural",
        });
        entry["plane"] = json!(node.plane.normal.extend(node.plane.dist));
        entry["node"] = json!(id);
        entry["parent"] = json!(node.parent);
        entry["line"] = json!(replay.level.lines.line(node.cut.source));
    }
    Some(entry)
}
