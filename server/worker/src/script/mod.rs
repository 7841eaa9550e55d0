//! Running users' Python. Only `node` knows of flows.

mod interpreter;
mod launch;
mod node;
mod options;
mod packages;
mod sandbox;

pub use launch::install_packages;
pub(crate) use launch::launch;
pub use node::run_node;
pub use options::ScriptOptions;
pub use sandbox::Confine;
pub(crate) use sandbox::{LOG_IS_CUT, Process};
