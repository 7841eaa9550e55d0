//! `tarn run diff`.

use clap::Args;
use futures::TryStreamExt;
use tarn_client::Client;
use tarn_proto::AssetDiff;

use crate::{Format, failure::Result, output::diffs::print_diffs};

#[derive(Args)]
pub struct Arguments {
    run: String,
    /// Only changes that can break a reader
    #[arg(long)]
    breaking: bool,
}

pub async fn run(arguments: Arguments, client: &Client, format: Format) -> Result {
    let mut diffs: Vec<AssetDiff> = client.diff_run(&client.run_name(&arguments.run)).try_collect().await?;
    diffs.retain(|diff| diff.breaking || !arguments.breaking);
    print_diffs(&diffs, format)
}
