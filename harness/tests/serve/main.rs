//! The HTTP face, `serve` and its library call, with no program but ours.

#![cfg(feature = "http")]

mod client;
mod command;
mod objects;
mod properties;
mod recorded;
mod watches;
