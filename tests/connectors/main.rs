//! What is particular to each connector, tested without a Tarn server.

#![allow(clippy::unwrap_used)]

mod hive;
mod iceberg;
mod kafka;
mod mysql;
mod postgres;
mod protection;
mod storage;
