//! A CSI driver as a plain state machine: [`FakeDriver`], set up by [`Settings`] or a [`Profile`].
//! [`Faulty`] injects faults in front of any driver.
//!
//! This crate is an internal part of `resizelab` and makes no promise of stability.

mod faults;
mod machine;
mod profiles;
mod settings;

pub use faults::{AlteredReply, Fault, Faulty};
pub use machine::FakeDriver;
pub use profiles::Profile;
pub use settings::*;
