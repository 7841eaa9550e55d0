//! `tarn impact`.

use clap::Args;
use tarn_client::Client;
use tarn_proto::{GetImpactRequest, ImpactedAsset};

use super::lineage::{Start, check_whole, edge_type};
use crate::{
    Format,
    failure::{Result, ignore_closed_output},
    output::{note, print, text},
};

const HEADER: [&str; 6] = ["NAME", "KIND", "DEPTH", "EDGE", "VIA", "COLUMNS"];

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    start: Start,
}

pub async fn run(Arguments { start }: Arguments, client: &Client, format: Format) -> Result {
    let name = start.resolve(client).await?.name;
    let request =
        GetImpactRequest { name, column: start.column.unwrap_or_default(), max_assets: start.limit };
    let impact = client.lineage().get_impact(request).await?.into_inner();
    if format != Format::Table {
        ignore_closed_output(format.message(&impact))?;
    } else if !impact.assets.is_empty() {
        ignore_closed_output(print(text::table(&HEADER, impact.assets.iter().map(row))))?;
    } else if !impact.truncated && !impact.has_hidden {
        note("Nothing in the index depends on it.");
    }
    if impact.has_hidden {
        note("Something that you may not see may depend on it.");
    }
    check_whole(impact.truncated)
}

fn row(impacted: &ImpactedAsset) -> Vec<String> {
    let asset = impacted.asset.clone().unwrap_or_default();
    let kind = asset.kind().word().to_owned();
    let edge = edge_type(impacted.edge_type()).to_owned();
    let via = impacted.via.clone().unwrap_or_default().full_name;
    let columns = match (impacted.uncertain, impacted.columns.is_empty()) {
        (true, _) => "(unknown)".to_owned(),
        (_, true) => "(all)".to_owned(),
        _ => impacted.columns.join(", "),
    };
    vec![asset.full_name, kind, impacted.depth.to_string(), edge, via, columns]
}
