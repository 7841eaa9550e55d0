//! `tarn change`.

use clap::Subcommand;
use futures::StreamExt;
use tarn_client::{Client, Code};

use super::args::Limit;
use crate::{
    Failure, Format,
    failure::Result,
    output::{diffs::print_change, note},
};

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
    /// Print changes as they happen, one a line
    Watch {
        /// Start after this sequence instead of now. 0 starts at the oldest change that is kept
        #[arg(long, value_name = "SEQUENCE")]
        after: Option<i64>,
        #[command(flatten)]
        limit: Limit,
    },
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    match verb {
        Verb::List { after, limit } => {
            format.list(client.list_changes(after).take(limit.count()).boxed()).await
        }
        Verb::Watch { after, limit } => watch(client, after, limit.count(), format).await,
    }
}

async fn watch(client: &Client, after: Option<i64>, mut wanted: usize, format: Format) -> Result {
    let (mut replies, mut position) = (client.watch_changes(after), None);
    while wanted > 0 {
        let reply = match replies.next().await {
            Some(Ok(reply)) => reply,
            Some(Err(error)) if error.code != Code::Unavailable && !error.unreachable => {
                return Err(error.into());
            }
            Some(Err(error)) => return Err(interrupted(position, error.into())),
            None => return Err(interrupted(position, Failure::failed("the server stopped sending changes"))),
        };
        if position.is_none() && reply.changes.is_empty() {
            note(format!("Waiting for changes after sequence {}.", reply.resume_sequence));
        }
        for change in reply.changes.iter().take(wanted) {
            print_change(change, format)?;
        }
        wanted = wanted.saturating_sub(reply.changes.len());
        position = Some(reply.resume_sequence);
    }
    Ok(())
}

fn interrupted(position: Option<i64>, failure: Failure) -> Failure {
    if let Some(sequence) = position {
        note(format!("To go on from here, watch again with --after {sequence}."));
    }
    failure
}
