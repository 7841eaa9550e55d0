//! Which taps land the tables that another reads.

use std::collections::{BTreeSet, HashMap};

use tarn_proto::{
    AssetKind,
    names::{self, SchemaName},
};
use tarn_store::Id;

use super::SavedTap;
use crate::{Result, db::Db, pipelines::SavedPipeline, record::Record};

struct Producer {
    id: Id,
    name: String,
    /// In lower case.
    table: Vec<String>,
}

/// A metalake's taps with where they land, read when first needed. It lasts for one transaction.
#[derive(Default)]
pub(super) struct Producers(Option<Vec<Producer>>);

fn folded(parts: &[String]) -> Vec<String> {
    parts.iter().map(|part| part.to_lowercase()).collect()
}

/// With the parts that a short name leaves out.
pub(super) fn whole_name(parts: &[String]) -> Vec<String> {
    let Some(name) = SchemaName::general("").complete(AssetKind::Table, parts) else { return Vec::new() };
    name.schema.parts().chain([name.name.as_str()]).map(str::to_owned).collect()
}

fn read_producers(db: &mut Db<'_>, metalake_id: Id) -> Result<Vec<Producer>> {
    let mut tables = HashMap::new();
    for pipeline in db.all::<SavedPipeline>(metalake_id)? {
        let table = folded(&Db::pipeline_table(&pipeline));
        tables.insert(pipeline.name, table);
    }
    let producer = |tap: Record<SavedTap>| {
        let table = tables.get(&tap.body.tap.pipeline)?.clone();
        Some(Producer { id: tap.id, name: tap.name, table })
    };
    Ok(db.all::<SavedTap>(metalake_id)?.into_iter().filter_map(producer).collect())
}

impl Producers {
    /// The name and id of each other tap that lands a table which `reader` reads, in order of name.
    pub fn upstream_of(
        &mut self,
        db: &mut Db<'_>,
        reader: &Record<SavedTap>,
    ) -> Result<BTreeSet<(String, Id)>> {
        let mut upstream = BTreeSet::new();
        if self.0.is_none() && !reader.body.reads.is_empty() {
            self.0 = Some(read_producers(db, reader.metalake_id)?);
        }
        let all = self.0.as_deref().unwrap_or_default();
        for read in &reader.body.reads {
            let typed = folded(&names::parse_full_name(read)?);
            let whole = folded(&whole_name(&typed));
            let mut found: Vec<&Producer> = all.iter().filter(|it| it.table == whole).collect();
            // A short name may be that of a table outside Tarn. Within a label, its last part is enough.
            if found.is_empty() && typed.len() < 3 {
                for producer in all.iter().filter(|it| it.table.last() == typed.last()) {
                    if db.label_of(producer.id)? == db.label_of(reader.id)? {
                        found.push(producer);
                    }
                }
            }
            upstream
                .extend(found.into_iter().filter(|it| it.id != reader.id).map(|it| (it.name.clone(), it.id)));
        }
        Ok(upstream)
    }
}
