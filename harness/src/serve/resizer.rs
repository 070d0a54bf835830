//! `run --resizer-bin`.

use resizelab_reports::run::ScenarioResult;
use resizelab_scenarios::ScenarioFile;

use crate::Error;
use crate::run::Plan;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Args {}

pub(crate) enum Real {}

impl Args {
    /// `None` if the flags ask for nothing real.
    pub(crate) fn open(&self, _driver: &crate::endpoint::Args) -> Result<Option<Real>, Error> {
        Ok(None)
    }

    /// The flags as they were given, for the command that repeats a failure.
    pub(crate) fn flags(&self) -> Vec<String> {
        Vec::new()
    }
}

impl Real {
    pub(crate) fn run(&mut self, _: &ScenarioFile, _: Plan) -> ScenarioResult {
        match *self {}
    }
}
