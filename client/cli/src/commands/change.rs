//! `tarn change`.

use clap::Subcommand;
use futures::StreamExt;
use tarn_client::Client;

use super::args::Limit;
use crate::{Format, failure::Result};

#[derive(Subcommand)]
pub enum Verb {
    /// List changes, oldest first
    List {
        /// Only changes with a greater sequence
        #[arg(long, value_name = "SEQUENCE", default_value_t = 0)]
        after: i64,
        #[command(flatten)]
        limit: Limit,
    },
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let Verb::List { after, limit } = verb;
    let changes = client.list_changes(after).take(limit.count()).boxed();
    format.list(changes).await
}
