//! A simulation and conformance harness for Kubernetes CSI volume expansion.

#![warn(missing_docs)]

mod cli;
#[cfg(feature = "grpc")]
mod conform;
#[cfg(feature = "grpc")]
mod endpoint;
mod error;
mod explore;
mod files;
mod interrupt;
mod load;
#[cfg(feature = "grpc")]
mod remote;
mod run;
mod scenario;
#[cfg(feature = "http")]
mod serve;
mod suite;

#[doc(hidden)]
pub use cli::command_line;
#[cfg(feature = "grpc")]
pub use conform::{Conformance, ConformanceOutcome};
pub use error::{Error, ErrorKind};
pub use explore::{Exploration, ExplorationOutcome};
pub use scenario::{Claim, Outcome, Scenario};
#[cfg(feature = "http")]
pub use serve::api::*;
pub use suite::Suite;

/// One argument of a command that is shown to be run again.
fn quoted(argument: &str) -> String {
    shlex::try_quote(argument).map_or_else(|_| argument.to_owned(), Into::into)
}
