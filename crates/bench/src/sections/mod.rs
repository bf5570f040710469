//! The parts of the benchmark, a module each.

mod audit;
mod calls;
mod cli;
mod counts;
mod fill;
mod flat_out;
mod generator;
mod idle;
mod java;
mod keys;
mod node;
mod public;
mod python;
mod redis_script;
mod restart;
mod scale;
mod serve_dubbo;
mod serve_fairness;
mod serve_grpc;
mod serve_http;
mod serve_memory;
mod serve_replies;
mod serve_resp;
mod stores;
mod uuids;
mod waste;

use anyhow::Result;

use crate::report::Report;

/// `calls` comes late, because it leaves ferroid's ticker running.
pub const SECTIONS: &[Section] = &[
    flat_out::SECTION,
    idle::SECTION,
    cli::SECTION,
    audit::SECTION,
    restart::SECTION,
    counts::SECTION,
    waste::SECTION,
    stores::SECTION,
    keys::SECTION,
    redis_script::SECTION,
    serve_resp::SECTION,
    serve_http::SECTION,
    serve_grpc::SECTION,
    serve_dubbo::SECTION,
    serve_memory::SECTION,
    serve_replies::SECTION,
    serve_fairness::SECTION,
    scale::SECTION,
    fill::SECTION,
    uuids::SECTION,
    public::SECTION,
    java::SECTION,
    node::SECTION,
    generator::SECTION,
    python::SECTION,
    calls::SECTION,
];

type ChildMain = fn(&[&str]) -> Result<()>;

pub struct Section {
    pub name: &'static str,
    pub about: &'static str,
    pub run: fn(&mut Report) -> Result<()>,
    /// What a process made by [`crate::process::child`] runs.
    pub child: Option<ChildMain>,
}
