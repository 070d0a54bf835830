//! `resizelab report`.

use std::io::Read;
use std::path::{Path, PathBuf};

use resizelab_reports::Report;
use resizelab_reports::render::{Comparison, SAVED_BYTES_MAX, read_saved};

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

/// The exit status is that of rendering, whatever the reports say.
pub(super) fn execute(args: Args) -> Result<Exit, Error> {
    let output = args.output.open()?;
    let mut columns = Vec::new();
    for path in &args.files {
        let reports = read(path, &label(path, &args.files));
        columns.extend(reports.map_err(|e| Error::bad_input(format!("{}: {e}", path.display())))?);
    }
    if let [(_, report)] = &columns[..] {
        output.write_report(report)?;
    } else {
        let comparison = Comparison::new(columns).ok_or_else(|| {
            Error::bad_input("these reports are from different commands, and cannot be compared")
        })?;
        output.write_with(|format| comparison.render(format))?;
    }
    Ok(Exit::Passed)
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
