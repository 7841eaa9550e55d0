//! How tables, their versions and writes look.

use indicatif::HumanBytes;
use tarn_proto::{
    Column, ManagedTable, Properties, TableVersion, WriteTableResponse,
    names::{AssetName, last_part},
};

use crate::output::{
    Facts, Show,
    text::{brief, fact, printable_lines, table, time, yes_no},
};

pub fn full_name(resource_name: &str) -> String {
    AssetName::parse(resource_name).map_or_else(|_| resource_name.to_owned(), |name| name.full_name())
}

pub fn full_names(resource_names: &[String]) -> String {
    resource_names.iter().map(|name| full_name(name)).collect::<Vec<_>>().join(", ")
}

fn number(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn pairs(properties: &Properties) -> String {
    properties.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" ")
}

fn columns_of(table: &ManagedTable) -> &[Column] {
    table.asset.as_ref().map(|asset| asset.columns.as_slice()).unwrap_or_default()
}

fn column_table(columns: &[Column]) -> Option<String> {
    (!columns.is_empty()).then(|| table(Column::HEADER, columns.iter().map(Column::row)))
}

impl Show for ManagedTable {
    const HEADER: &'static [&'static str] =
        &["NAME", "TYPE", "VERSION", "ROWS", "COLUMNS", "SIZE", "COMMENT"];

    fn row(&self) -> Vec<String> {
        vec![
            full_name(&self.name),
            String::from(if self.version.is_some() { "physical" } else { "virtual" }),
            number(self.version),
            number(self.row_count),
            columns_of(self).len().to_string(),
            number(self.size_bytes.map(HumanBytes)),
            self.comment.clone(),
        ]
    }

    fn more_facts(&self) -> Facts {
        let mut facts = Vec::new();
        if let Some(asset) = &self.asset {
            facts.extend([
                fact("location", &asset.storage_location),
                fact("created", time(asset.create_time)),
                fact("updated", time(asset.update_time)),
                fact("tags", asset.index.as_ref().map(|entry| entry.tags.join(", ")).unwrap_or_default()),
            ]);
        }
        facts.extend([
            fact("source flow", full_name(&self.source_flow)),
            fact("source run", last_part(&self.source_run)),
            fact("producer flow", full_name(&self.producer_flow)),
            fact("consumer flows", full_names(&self.consumer_flows)),
        ]);
        facts.extend(self.version.is_none().then(|| fact("optimized", yes_no(self.optimized))));
        facts.extend(self.blockers.iter().map(|blocker| fact("blocked by", blocker)));
        facts.push(fact("etag", &self.etag));
        facts
    }

    fn sections(&self) -> Vec<String> {
        let sql = (!self.sql.is_empty()).then(|| printable_lines(&self.sql));
        column_table(columns_of(self)).into_iter().chain(sql).collect()
    }
}

impl Show for WriteTableResponse {
    const HEADER: &'static [&'static str] = &["TABLE", "VERSION", "ROWS", "ADDED", "UPDATED", "DELETED"];

    fn row(&self) -> Vec<String> {
        let table = self.table.as_ref();
        vec![
            table.map(|table| full_name(&table.name)).unwrap_or_default(),
            number(table.and_then(|table| table.version)),
            number(table.and_then(|table| table.row_count)),
            self.rows_added.to_string(),
            self.rows_updated.to_string(),
            self.rows_deleted.to_string(),
        ]
    }

    fn sections(&self) -> Vec<String> {
        self.table.iter().filter_map(|table| column_table(columns_of(table))).collect()
    }
}

impl Show for TableVersion {
    const HEADER: &'static [&'static str] =
        &["VERSION", "TIME", "OPERATION", "ADDED", "UPDATED", "DELETED", "USER", "RUN", "PARAMETERS"];

    fn row(&self) -> Vec<String> {
        vec![
            self.version.to_string(),
            time(self.commit_time),
            self.operation.clone(),
            number(self.metrics.get("num_added_rows")),
            number(self.metrics.get("num_updated_rows")),
            number(self.metrics.get("num_deleted_rows")),
            self.metadata.get("userName").cloned().unwrap_or_default(),
            number(self.metadata.get("tarnRunId")),
            brief(&pairs(&self.parameters)),
        ]
    }
}
