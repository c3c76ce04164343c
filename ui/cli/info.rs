//! `portalscope info`

use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::options::Options;
use super::{Verdict, report};
use crate::analysis::limits::{self, Gauge};
use crate::compile::light::Quality;
use crate::formats::bsp::LumpSize;
use crate::problem::{Error, grouped};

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
    is_unsealed: bool,
}

impl Info {
    pub fn run(&self, options: &Options) -> Result<Verdict, Error> {
        let tables: Vec<Table> =
            self.files.iter().map(|path| Table::of(path, options)).collect::<Result<_, _>>()?;
        if options.json {
            report::print_json(&json!({ "files": tables }))?;
        } else {
            report::print(&side_by_side(&tables))?;
        }
        Ok(Verdict::faulty_if(tables.iter().any(|table| table.is_unsealed)))
    }
}

impl Table {
    fn of(path: &Path, options: &Options) -> Result<Self, Error> {
        let snapshot =
            options.compile(path, &options.recipe().with_vis().with_light(Some(Quality::default())))?;
        let lumps = snapshot.lump_table();
        Ok(Self {
            file: snapshot.level.file.name.clone(),
            bytes: lumps.iter().map(|lump| lump.bytes).sum(),
            lumps,
            limits: limits::gauges(&snapshot.level, &snapshot.geometry, snapshot.light.as_deref()),
            is_unsealed: snapshot.is_unsealed(),
        })
    }

    fn heading(&self) -> String {
        format!("{}{}", self.file, if self.is_unsealed { " (not sealed)" } else { "" })
    }
}

fn side_by_side(tables: &[Table]) -> String {
    let row = |name: &str, cells: &dyn Fn(&Table) -> [String; 2]| {
        let cells = tables.iter().map(cells).map(|[count, bytes]| format!("{count:>13}{bytes:>13}"));
        format!("{name:<14}{}", cells.collect::<String>())
    };
    let headings: Vec<String> = tables.iter().map(Table::heading).collect();
    let mut lines = vec![headings.join("  |  ")];

    lines.push(row("lump", &|_| ["count".into(), "bytes".into()]));
    for (index, lump) in tables[0].lumps.iter().enumerate() {
        let cells = |table: &Table| [table.lumps[index].count, table.lumps[index].bytes].map(grouped);
        lines.push(row(&lump.name.replace('_', " "), &cells));
    }
    lines.push(row("total", &|table| [String::new(), grouped(table.bytes)]));

    lines.push(String::new());
    lines.push(row("limit", &|_| ["used".into(), "of".into()]));
    for (index, Gauge { name, .. }) in tables[0].limits.iter().enumerate() {
        let cells =
            |gauge: Gauge| [format!("{}%", (100 * gauge.count).div_ceil(gauge.most)), grouped(gauge.most)];
        lines.push(row(name, &|table| cells(table.limits[index])));
    }
    lines.join("\n")
}
