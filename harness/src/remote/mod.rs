//! A real driver, reached over gRPC. Start at [`Site`], which makes a [`Volume`].
//!
//! This is the caller's side of CSI and judges nothing. It runs on one thread.

mod client;
mod config;
mod data;
mod driver;
mod kind;
mod manifest;
mod measure;
mod plugin;
mod requests;
mod run;
mod secrets;
mod site;
mod transport;
mod volume;
mod waiting;

pub(crate) use client::{Answer, Caller, Patience, Refused, Stall};
pub(crate) use config::{Config, SizeLimit};
pub(crate) use data::Canary;
pub(crate) use driver::RemoteDriver;
pub(crate) use kind::Kind;
pub(crate) use measure::{Gauge, Growth};
pub(crate) use plugin::{Plugin, Service};
pub(crate) use requests::{Expansion, GetCapacityRequest, Side};
pub(crate) use run::RealDriver;
pub(crate) use secrets::{Secret, SecretFor};
pub(crate) use site::{Site, Target};
pub(crate) use transport::Blemish;
pub(crate) use volume::{Paths, Volume};
pub(crate) use waiting::Wait;
