//! Throwaway servers on loopback, for tests and benchmarks. Each lives in a temporary directory
//! and is killed when dropped. A server that is not installed is a panic, never a skip.

#![cfg(unix)]

mod backup;
mod certificates;
pub mod child;
mod daemon;
pub mod dubbo;
mod etcd;
mod fake_clock;
pub mod java;
mod mariadb;
mod mysql;
mod pgbouncer;
mod port;
mod postgres;
mod probe;
mod proxy;
mod redis;
mod redis_cluster;
mod redis_sentinel;
mod server;
pub mod tools;
mod zookeeper;

pub use backup::Backup;
pub use certificates::{Certificates, Issuer};
pub use daemon::{Daemon, wait_until};
pub use etcd::{Etcd, EtcdCluster};
pub use fake_clock::FakeClock;
pub use mariadb::MariaDb;
pub use mysql::MySql;
pub use nix::sys::signal::Signal;
pub use pgbouncer::PgBouncer;
pub use port::Port;
pub use postgres::Postgres;
pub use proxy::{Flow, Proxy, Traffic};
pub use redis::Redis;
pub use redis_cluster::RedisCluster;
pub use redis_sentinel::RedisSentinel;
pub use server::Server;
pub use zookeeper::ZooKeeper;
