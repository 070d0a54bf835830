//! Seeded properties of the parsers.
