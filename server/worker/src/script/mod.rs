//! Running users' Python. Only `node` knows of flows.

mod interpreter;
mod node;
mod options;
mod packages;
mod sandbox;

pub use node::run_node;
pub use options::ScriptOptions;
pub use sandbox::Confine;
