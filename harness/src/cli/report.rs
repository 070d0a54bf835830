//! `resizelab report`.

use std::io::Read;
use std::path::{Path, PathBuf};

use resizelab_reports::explore::{ExploreReport, SearchResult};
use resizelab_reports::render::{Comparison, SAVED_BYTES_MAX, read_saved};
use resizelab_reports::{Body, Report};

use super::Exit;
use super::output::OutputArgs;
use crate::Error;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Reports that `--report FILE.json` or `--format json` wrote. Several make a comparison table
    #[arg(value_name = "JSON", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
}

/// The exit status is that of rendering, whatever the reports say, unless they are the shards of
/// one search: merging those is its gate in CI.
pub(super) fn execute(args: Args) -> Result<Exit, Error> {
    let output = args.output.open()?;
    let mut columns = Vec::new();
    for path in &args.files {
        let reports = read(path, &label(path, &args.files));
        columns.extend(reports.map_err(|e| Error::bad_input(format!("{}: {e}", path.display())))?);
    }
    if let [(_, report)] = &columns[..] {
        output.write_report(report)?;
    } else if let Some(shards) = columns.iter().map(|(_, report)| shard(report)).collect() {
        let merged = ExploreReport::merge(shards).map_err(Error::bad_input)?;
        let exit = match merged.result {
            SearchResult::Pass => Exit::Passed,
            SearchResult::Fail => Exit::Failed,
            SearchResult::Partial => Exit::CouldNotRun,
        };
        return output.write(Body::Explore(merged)).map(|()| exit);
    } else {
        let comparison = Comparison::new(columns).ok_or_else(|| {
            Error::bad_input("these reports are from different commands, and cannot be compared")
        })?;
        output.write_with(|format| comparison.render(format))?;
    }
    Ok(Exit::Passed)
}

fn shard(report: &Report) -> Option<ExploreReport> {
    match &report.body {
        Body::Explore(explore) if explore.shards.is_some() => Some(explore.clone()),
        _ => None,
    }
}

fn read(path: &Path, label: &str) -> Result<Vec<(String, Report)>, Box<dyn std::error::Error>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(SAVED_BYTES_MAX + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > SAVED_BYTES_MAX {
        return Err(format!("it is larger than {} MiB", SAVED_BYTES_MAX >> 20).into());
    }
    Ok(read_saved(&bytes, label)?)
}

/// The file's name, or its path where another file has that name too.
fn label(path: &Path, all: &[PathBuf]) -> String {
    let shared = all.iter().any(|other| other != path && other.file_stem() == path.file_stem());
    path.file_stem().filter(|_| !shared).unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}
