//! A simulation and conformance harness for Kubernetes CSI volume expansion.

#![warn(missing_docs)]

mod cli;
#[cfg(feature = "grpc")]
mod conform;
mod error;
mod interrupt;
#[cfg(feature = "grpc")]
mod remote;

#[doc(hidden)]
pub use cli::command_line;
pub use error::{Error, ErrorKind};

/// One argument of a command that is shown to be run again.
fn quoted(argument: &str) -> String {
    shlex::try_quote(argument).map_or_else(|_| argument.to_owned(), Into::into)
}
