//! The bindings, run against real stores, servers and frameworks.

#![cfg(unix)]

mod behaviour;
mod bridge;
mod faults;
mod jar;
mod node;
mod python;
mod readme;
mod shardingsphere;
mod site;
mod spring;
mod spring_orders;
mod vesta;
