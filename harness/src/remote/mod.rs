//! A real driver, reached over gRPC.
