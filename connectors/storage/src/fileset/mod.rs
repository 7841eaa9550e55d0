//! The fileset catalog: metadata in Tarn's store, and files wherever each fileset says.

mod claims;
mod connector;
mod disk;
mod files;
mod gravitino;
mod objects;

pub use connector::connect;
