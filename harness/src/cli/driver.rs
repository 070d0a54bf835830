//! `resizelab driver`.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use resizelab_fake_csi::grpc::{Endpoint, Server, Standalone};
use resizelab_fake_csi::{Defect, Profile};

use super::{Exit, output};
use crate::conform::Model;
use crate::{Error, interrupt};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Where to listen: unix:///path, a path, or 127.0.0.1:port
    #[arg(long, value_name = "E")]
    endpoint: Endpoint,
    #[command(flatten)]
    model: ModelArgs,
}

#[derive(clap::Args)]
#[group(multiple = false)]
pub(super) struct ModelArgs {
    /// Use the fake driver with this profile; `resizelab profiles` lists them
    #[arg(long, value_name = "NAME", ignore_case = true, hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(Profile::NAMES).try_map(|name| Profile::from_name(&name).ok_or("unknown")))]
    profile: Option<Profile>,
    /// Use the fake driver with this planted defect; docs/fake-driver.md lists them
    #[arg(long, value_name = "NAME", ignore_case = true, hide_possible_values = true)]
    #[arg(value_parser = defect_names().try_map(|name| Defect::named(&name).ok_or("unknown")))]
    defect: Option<&'static Defect>,
}

fn defect_names() -> PossibleValuesParser {
    PossibleValuesParser::new(Defect::all().iter().map(|d| PossibleValue::new(d.name.as_str())))
}

impl ModelArgs {
    pub(super) fn chosen(&self) -> Option<Model> {
        self.profile.map(Model::from).or(self.defect.map(Model::from))
    }
}

pub(super) fn execute(args: Args) -> Result<Exit, Error> {
    let model = args.model.chosen().unwrap_or_else(|| Profile::Generic.into());
    let name = model.behaviour.name.clone();
    let backend = Standalone::from(model.behaviour);
    interrupt::catch();
    let bound = Server::bind(&args.endpoint, Arc::new(backend), model.wire);
    let running = bound.and_then(Server::spawn).map_err(|cause| {
        let message = format!("cannot listen on {}: {cause}", args.endpoint);
        if cause.kind() == ErrorKind::InvalidInput {
            Error::bad_input(message)
        } else {
            Error::could_not_run(message)
        }
    })?;
    output::note(format_args!("{} listens on {}", name.escape_debug(), running.endpoint()));
    while !interrupt::requested() {
        std::thread::sleep(Duration::from_millis(25));
    }
    Ok(Exit::Passed)
}
