//! `conform`, `driver`, `run --endpoint` and `report`, through the binary and over real sockets.

#![cfg(feature = "grpc")]

mod config;
mod defects;
mod lawful;
mod peers;
mod reports;
mod safety;
mod scenarios;
mod support;
