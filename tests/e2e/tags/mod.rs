//! Tags: attaching them, what they survive, who sees them, and suggestions.

mod access;
mod attaching;
mod ingestions;
mod suggesting;
mod surviving;

use serde_json::Value;
use tarn_test_support::{Tarn, unity::Flavor};

use crate::discovery::{Lake, NO_RETRIES, items, sorted, text};

const NOTHING: [&str; 0] = [];

/// Has discovered these tables, each with the columns `id` and `mail`, and has the tags `pii` and `gold`.
async fn lake_with(tables: &[&str]) -> Lake {
    let lake = Lake::with_tables(Flavor::OpenSource, &[]).await;
    tables.iter().for_each(|table| add(&lake, table));
    lake.ingest(&[NO_RETRIES], 0).await;
    lake.tarn.json("tag create pii").await;
    lake.tarn.json("tag create gold").await;
    lake
}

fn add(lake: &Lake, table: &str) {
    lake.unity.table(table, &[("id", "int"), ("mail", "string")]);
}

/// As `TAG`, `TAG on COLUMN` or `TAG from OBJECT`, in the order of the reply.
fn applied(reply: &Value) -> Vec<String> {
    let line = |tag: &Value| match (text(&tag["tag"]), text(&tag["column"]), text(&tag["inherited_from"])) {
        (name, "", "") => name.to_owned(),
        (name, column, "") => format!("{name} on {column}"),
        (name, _, source) => format!("{name} from {source}"),
    };
    items(reply).iter().map(line).collect()
}

async fn tags_of(tarn: &Tarn, object: &str) -> Vec<String> {
    applied(&tarn.json(&format!("tag list {object}")).await)
}

/// As `OBJECT` or `OBJECT COLUMN`.
fn spot(tagged: &Value) -> String {
    format!("{} {}", text(&tagged["object"]["full_name"]), text(&tagged["column"])).trim_end().to_owned()
}

async fn objects_of(tarn: &Tarn, tag: &str) -> Vec<String> {
    sorted(items(&tarn.json(&format!("tag objects {tag}")).await).iter().map(spot))
}
