//! The simulated cluster on the wall clock, behind an HTTP face.

pub(crate) mod api;
pub(crate) mod resizer;
