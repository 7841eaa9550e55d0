//! Thrift's binary protocol, without generated types.
//!
//! A change to a table sends the whole table back, so the fields that a newer metastore added must
//! survive the trip. Generated types would drop them.

mod codec;
mod value;

pub use codec::{Message, MessageKind};
pub use value::{Struct, Value};
