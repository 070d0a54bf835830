//! The command line. Each command has a file with its `Args` and its `execute`.

#[cfg(feature = "grpc")]
mod conform;
#[cfg(feature = "grpc")]
mod driver;
mod output;
mod report;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use resizelab_reports::terminal::visible;

use crate::{Error, ErrorKind};

/// Simulates Kubernetes CSI volume expansion, and tests real drivers and resizers against it.
#[derive(Parser)]
#[command(name = "resizelab", version, after_help = EXIT_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Judge a driver by the expansion rules of CSI and of Kubernetes
    #[cfg(feature = "grpc")]
    Conform(conform::Args),
    /// Serve the fake CSI driver over gRPC
    #[cfg(feature = "grpc")]
    Driver(driver::Args),
    /// Render saved JSON reports again, or merge several
    Report(report::Args),
}

const EXIT_HELP: &str = "Exit status: 0 passed; 1 an expectation, property or rule failed; \
    2 bad input or usage; 3 could not run, or nothing was checked.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Passed = 0,
    Failed = 1,
    BadInput = 2,
    CouldNotRun = 3,
}

/// The `main` of the `resizelab` binary.
pub fn command_line() -> ExitCode {
    let result = match Cli::parse().command {
        #[cfg(feature = "grpc")]
        Command::Conform(args) => conform::execute(args),
        #[cfg(feature = "grpc")]
        Command::Driver(args) => driver::execute(args),
        Command::Report(args) => report::execute(args),
    };
    ExitCode::from(result.unwrap_or_else(|error| complain(&error)) as u8)
}

fn complain(error: &Error) -> Exit {
    let lines: Vec<String> = error.to_string().lines().map(visible).collect();
    output::note(format_args!("error: {}", lines.join("\n")));
    match error.kind() {
        ErrorKind::BadInput => Exit::BadInput,
        ErrorKind::CouldNotRun => Exit::CouldNotRun,
    }
}
