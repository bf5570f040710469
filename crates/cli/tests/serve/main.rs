//! `nivid serve`, the real binary, against clients that we did not write.

#![cfg(unix)]

mod check;
mod clients;
mod console;
mod deploy;
mod dubbo;
mod grpc;
mod http;
mod impostor;
mod legacy;
mod load;
mod log;
mod migration;
mod public;
mod resp;
mod server;
mod sharding;
mod stuck_log;
mod tenants;
mod thrift;

use nivid_testbed::tools;
