//! The Kubernetes side of volume expansion, as state machines that read no clock and open no socket.
//!
//! This crate is an internal part of `resizelab` and makes no promise of stability.

pub mod csi;
mod ids;
pub mod keyword;
mod quantity;
mod time;

pub use ids::*;
pub use quantity::{Bytes, Quantity, QuantityError};
pub use time::{Duration, Instant};
