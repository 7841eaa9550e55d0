//! What onboarding asks of a model. Each answer is checked, and none is trusted.

mod build;
mod conversation;
mod datris;
mod phrases;
mod suggest;
mod survey;
mod text;

pub(crate) use conversation::chat;
pub use datris::{Discovered, OrderedTap, TapOrder};
pub(crate) use phrases::plain_cron;
pub(crate) use suggest::{cron, list_of};
pub(crate) use survey::datasets;
