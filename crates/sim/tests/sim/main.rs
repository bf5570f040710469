//! The simulator's runs, and the proof that it finds mistakes.

mod mistakes;
mod mutation;
mod seeds;
