//! The fileset catalog: metadata in Tarn's store, and files wherever each fileset says.

mod claims;
mod connector;
mod disk;
mod files;
mod objects;

pub use connector::connect;
