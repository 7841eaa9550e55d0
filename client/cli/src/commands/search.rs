//! `tarn search`.

use clap::Args;
use tarn_client::Client;
use tarn_proto::{SearchAssetsResponse, SearchResult};

use crate::{
    Format,
    failure::Result,
    output::{note, print, text},
};

const HEADER: [&str; 5] = ["NAME", "KIND", "PROVIDER", "COLUMNS", "COMMENT"];

#[derive(Args)]
pub struct Arguments {
    /// Words or their starts, and the filters kind:, provider:, catalog:, schema:, tag:, name: and column:
    #[arg(required_unless_present_any = ["regex", "facets"])]
    query: Vec<String>,
    /// Only assets in whose own name this regular expression is found
    #[arg(long, value_name = "PATTERN")]
    regex: Option<String>,
    /// Also count the matches by kind, provider, catalog and tag
    #[arg(long)]
    facets: bool,
    /// Show at most this many
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Show every match
    #[arg(long, conflicts_with = "limit")]
    all: bool,
}

pub async fn run(arguments: Arguments, client: &Client, format: Format) -> Result {
    let limit = if arguments.all { usize::MAX } else { arguments.limit };
    let (query, regex) = (arguments.query.join(" "), arguments.regex.unwrap_or_default());
    let reply = client.search_best(&query, &regex, arguments.facets, limit).await?;
    if format != Format::Table {
        return format.message(&reply);
    }
    if reply.total_size == 0 && reply.next_page_token.is_empty() {
        note("Nothing in the index matches.");
        return Ok(());
    }
    print(text::table(&HEADER, reply.results.iter().map(row)))?;
    if arguments.facets {
        print(format!("\n{}", facet_table(&reply)))?;
    }
    if !reply.next_page_token.is_empty() {
        let bound = if reply.counts_are_lower_bounds { "at least " } else { "" };
        let (shown, total) = (reply.results.len(), reply.total_size);
        note(format!("Showing {shown} of {bound}{total} matches; --limit or --all shows more."));
    }
    Ok(())
}

fn row(result: &SearchResult) -> Vec<String> {
    let asset = result.asset.clone().unwrap_or_default();
    let kind = asset.kind().word().to_owned();
    let columns = text::brief(&result.matched_columns.join(", "));
    vec![asset.full_name, kind, result.provider.clone(), columns, text::brief(&result.comment)]
}

fn facet_table(reply: &SearchAssetsResponse) -> String {
    let more = if reply.counts_are_lower_bounds { "+" } else { "" };
    let mut rows = Vec::new();
    for facet in &reply.facets {
        for value in &facet.values {
            rows.push(vec![format!("{}:{}", facet.field, value.value), format!("{}{more}", value.count)]);
        }
    }
    text::table(&["FILTER", "MATCHES"], rows)
}
