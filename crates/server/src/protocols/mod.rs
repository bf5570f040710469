//! The protocols, a folder each.

mod dubbo;
mod grpc;
mod http;
mod resp;
mod thrift;

use crate::protocol::Protocol;

/// Every protocol. The keys of `[server]` and the flags of `nivid serve` follow this table.
pub const PROTOCOLS: &[Protocol] = &[
    http::PROTOCOL,
    grpc::PROTOCOL,
    resp::PROTOCOL,
    thrift::PROTOCOL,
    dubbo::PROTOCOL,
];
