//! A scenario with a real driver in the place of the fake one.

use resizelab_reports::run::ScenarioResult;
use resizelab_scenarios::ScenarioFile;
use resizelab_sim::properties::Settling;

use super::driver::RemoteDriver;
use crate::run::{Runner, Sim, Simulated, Stop, Subject};

impl Subject for RemoteDriver {
    /// Once answers are replayed rather than asked for, all the state that matters is on our side.
    fn is_looping(settling: &mut Settling, world: &Sim<Self>) -> bool {
        settling.is_looping(world)
    }
}

impl RemoteDriver {
    /// Runs a scenario once, and removes its volumes.
    pub fn play(self, file: &ScenarioFile, seed: u64, traced: bool) -> ScenarioResult {
        let mut runner = Runner::new(&file.scenario, self, seed, traced);
        let end = runner.play(&mut Simulated);
        let driver = &runner.world.driver().inner;
        // What follows a call that never ended says nothing about the scenario.
        let end = driver.trouble().map_or(end, |why| Err(Stop::CouldNotRun(why)));
        let unchecked = driver.unchecked();
        let mut result = runner.result(&file.source, seed, end);
        result.unchecked.extend(unchecked);
        result
    }
}
