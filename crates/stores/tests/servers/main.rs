//! Each backend against its real server.

#![cfg(unix)]

#[cfg(feature = "mysql")]
mod mysql;

#[cfg(feature = "etcd")]
mod etcd;
#[cfg(feature = "default")]
mod events;
#[cfg(feature = "default")]
mod forks;
#[cfg(any(feature = "etcd", feature = "redis", feature = "zookeeper"))]
mod histories;
#[cfg(feature = "default")]
mod pages;
#[cfg(feature = "default")]
mod passwords;
#[cfg(feature = "default")]
mod places;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(any(feature = "etcd", feature = "zookeeper"))]
mod quorum;
#[cfg(feature = "redis")]
mod redis;
#[cfg(any(feature = "mysql", feature = "postgres"))]
mod sql;
#[cfg(feature = "zookeeper")]
mod zookeeper;
