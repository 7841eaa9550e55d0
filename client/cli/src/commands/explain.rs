//! `tarn explain`.

use clap::Args;
use tarn_client::Client;
use tarn_proto::{AssetKind, ExplainNameRequest, Explanation, Finding, IndexState};

use super::args::asset_kind;
use crate::{
    Format,
    failure::Result,
    output::{print, text},
};

#[derive(Args)]
pub struct Arguments {
    /// A dotted name, a bucket's URL or a job's name. It need not exist
    name: String,
    /// Only an asset of this kind
    #[arg(long, value_parser = asset_kind())]
    kind: Option<AssetKind>,
}

pub async fn run(arguments: Arguments, client: &Client, format: Format) -> Result {
    let kind = arguments.kind.unwrap_or_default().into();
    let request = ExplainNameRequest { parent: client.metalake_name(), full_name: arguments.name, kind };
    let explanation = client.explain().explain_name(request).await?.into_inner();
    if format != Format::Table {
        return format.message(&explanation);
    }
    let findings = text::table(&["FINDING", "TIME", "WHY"], explanation.findings.iter().map(row));
    print(format!("{}\n\n{findings}", text::printable(&headline(&explanation))))
}

fn headline(explanation: &Explanation) -> String {
    let standing = match explanation.object.as_ref().map(|object| object.state()) {
        Some(IndexState::Active) => "is in the index",
        Some(IndexState::Removed | IndexState::OutOfScope) => "is no longer in the index",
        Some(IndexState::Unseen | IndexState::Unspecified) | None => "is not in the index",
    };
    format!("{} {standing}.", explanation.full_name)
}

fn row(finding: &Finding) -> Vec<String> {
    vec![text::word(finding.r#type()), text::time(finding.event_time), finding.message.clone()]
}
