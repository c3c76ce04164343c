//! `portalscope info`

use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::{Options, Verdict, report};
use crate::assets::read_file;
use crate::formats::bsp::{self, Bsp, LumpSize};
use crate::problem::Fallible;
use crate::progress::Stage;
use crate::ui::grouped;

#[derive(Args)]
pub struct Info {
    /// A .bsp, or a map, which is compiled in memory
    #[arg(required = true, num_args = 1..=2, value_name = "FILE")]
    files: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Table {
    file: String,
    bytes: usize,
    lumps: Vec<LumpSize>,
    #[serde(skip)]
    leaks: bool,
}

impl Info {
    pub fn run(&self, options: &Options) -> Fallible<Verdict> {
        let tables: Vec<Table> =
            self.files.iter().map(|path| Table::of(path, options)).collect::<Fallible<_>>()?;
        if options.json {
            report::print_json(&json!({ "files": tables }));
        } else {
            report::print(&side_by_side(&tables));
        }
        Ok(if tables.iter().any(|table| table.leaks) { Verdict::Faulty } else { Verdict::Fine })
    }
}

impl Table {
    fn of(path: &Path, options: &Options) -> Fallible<Self> {
        let file = read_file(path)?;
        let is_compiled = bsp::identify(&file.bytes).is_some()
            || path.extension().is_some_and(|found| found.eq_ignore_ascii_case("bsp"));
        let (bsp, leaks) = if is_compiled {
            (Bsp::parse(&file.bytes).map_err(|problem| problem.in_file(&file))?, false)
        } else {
            let snapshot = options.compile(path, Stage::Vis)?;
            (snapshot.world.to_bsp(snapshot.pvs.as_deref()), !snapshot.world.sealed)
        };
        let lumps = bsp.lump_table();
        Ok(Self { file: file.name, bytes: lumps.iter().map(|lump| lump.bytes).sum(), lumps, leaks })
    }
}

fn side_by_side(tables: &[Table]) -> String {
    let row = |name: &str, cells: &dyn Fn(&Table) -> [String; 2]| {
        let cells = tables.iter().map(cells).map(|[count, bytes]| format!("{count:>13}{bytes:>13}"));
        format!("{name:<14}{}", cells.collect::<String>())
    };
    let heading = |table: &Table| format!("{}{}", table.file, if table.leaks { " (not sealed)" } else { "" });
    let mut lines = vec![tables.iter().map(heading).collect::<Vec<_>>().join("  |  ")];
    lines.push(row("lump", &|_| ["count".into(), "bytes".into()]));
    for (index, lump) in tables[0].lumps.iter().enumerate() {
        lines.push(row(&lump.name.replace('_', " "), &|table| {
            [table.lumps[index].count, table.lumps[index].bytes].map(grouped)
        }));
    }
    lines.push(row("total", &|table| [String::new(), grouped(table.bytes)]));
    lines.join("\n")
}
