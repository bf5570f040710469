//! Compiles the definition.

fn main() {}
