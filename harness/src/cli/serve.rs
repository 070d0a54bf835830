//! `resizelab serve`.

use super::Exit;
use crate::Error;

#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn execute(_: Args) -> Result<Exit, Error> {
    Err(Error::could_not_run("this build has no `serve` command"))
}
