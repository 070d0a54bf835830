//! The library's way to start a cluster.
