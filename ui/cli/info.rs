//! `portalscope info`

use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::{Options, Verdict, Work, report};
use crate::analysis::limits::{self, Gauge};
use crate::formats::bsp::LumpSize;
use crate::problem::Fallible;
use crate::problem::grouped;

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
    limits: Vec<Gauge>,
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
        let snapshot =
            options.compile(path, Work { vis: true, light: Some(Default::default()), ..Work::default() })?;
        let lumps = snapshot.lump_table();
        Ok(Self {
            file: snapshot.level.file.name.clone(),
            bytes: lumps.iter().map(|lump| lump.bytes).sum(),
            lumps,
            limits: limits::of_world(&snapshot.world),
            leaks: snapshot.is_unsealed(),
        })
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
    lines.extend([String::new(), row("limit", &|_| ["used".into(), "of".into()])]);
    for (index, Gauge { name, .. }) in tables[0].limits.iter().enumerate() {
        let cells =
            |gauge: Gauge| [format!("{}%", (100 * gauge.count).div_ceil(gauge.most)), grouped(gauge.most)];
        lines.push(row(name, &|table| cells(table.limits[index])));
    }
    lines.join("\n")
}
