//! `run --endpoint`.

use std::path::PathBuf;
use std::rc::Rc;

use resizelab_fake_csi::grpc::Endpoint;
use resizelab_reports::run::ScenarioResult;
use resizelab_scenarios::ScenarioFile;

use crate::Error;
use crate::remote::{Caller, Config, Patience, RemoteDriver, Site, Target};
use crate::run::{Plan, repeat_seeds};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "A real driver")]
pub(crate) struct Args {
    /// Call the driver at this socket instead of the fake one: unix:///path, a path, or host:port
    #[arg(long, value_name = "E")]
    endpoint: Option<Endpoint>,
    /// The node plugin's socket, if that is another one
    #[arg(long, value_name = "E", requires = "endpoint")]
    node_endpoint: Option<Endpoint>,
    /// Parameters, secrets, topology and timeouts, in the config file of `conform`
    #[arg(long, value_name = "FILE", requires = "endpoint")]
    config: Option<PathBuf>,
    /// Where volumes are staged and published. Default: the temporary directory
    #[arg(long, value_name = "DIR", requires = "endpoint")]
    mount_dir: Option<PathBuf>,
}

/// A driver that has answered. Dropping it removes the run's folder.
pub(crate) struct Real(Rc<Site>);

impl Args {
    /// `None` if the flags ask for nothing real.
    pub(crate) fn open(&self) -> Result<Option<Real>, Error> {
        let Some(endpoint) = self.endpoint.clone() else { return Ok(None) };
        let config = Config::or_default(self.config.as_deref(), self.mount_dir.clone())?;
        crate::interrupt::catch();
        let target = Target { endpoint, node_endpoint: self.node_endpoint.clone(), config };
        let real = Real(Site::open(target)?.0);
        match real.0.client.stopped() {
            Some(why) => Err(Error::could_not_run(why)),
            None => Ok(Some(real)),
        }
    }

    /// The flags as they were given, for the command that repeats a failure.
    pub(crate) fn flags(&self) -> Vec<String> {
        let endpoint = |endpoint: &Option<Endpoint>| endpoint.as_ref().map(Endpoint::to_string);
        let path = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        let flags = [
            ("--endpoint", endpoint(&self.endpoint)),
            ("--node-endpoint", endpoint(&self.node_endpoint)),
            ("--config", path(&self.config)),
            ("--mount-dir", path(&self.mount_dir)),
        ];
        flags
            .into_iter()
            .filter_map(|(flag, value)| Some([flag.to_owned(), value?]))
            .flatten()
            .collect()
    }
}

impl Real {
    pub(crate) fn run(&mut self, file: &ScenarioFile, plan: Plan) -> ScenarioResult {
        let result = repeat_seeds(file, plan, |seed| self.driver().play(file, seed, plan.traced));
        ScenarioResult { leftovers: self.leftovers(), ..result }
    }

    /// An adapter with no volumes yet.
    pub(crate) fn driver(&self) -> RemoteDriver {
        RemoteDriver::new(self.0.clone(), Caller::new(self.0.client.clone()), Patience::Full)
    }

    /// What the adapters that were dropped since the last call could not remove.
    pub(crate) fn leftovers(&self) -> Vec<String> {
        self.0.take_leftovers()
    }
}

impl Drop for Real {
    fn drop(&mut self) {
        // Whatever keeps the folder from going has been listed with its scenario.
        self.0.close();
    }
}
