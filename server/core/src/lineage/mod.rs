//! Where data comes from and where it goes.
//!
//! Only edges between assets are stored. A view's columns, and the links between catalogs, are worked
//! out when they are asked for, so the order of discovery does not matter. A walk stops at what the
//! caller may not see.

mod columns;
mod derived;
mod flows;
mod graph;
mod handover;
mod impact;
mod items;
mod job_columns;
mod link;
mod manual;
mod openlineage;
mod query;
mod shape;
mod statement;
mod twins;
mod views;
mod walk;

pub(crate) use flows::TableUse;
pub(crate) use items::Product;
use tarn_proto::{AssetKind, Metalake};
use tarn_store::Object;

use crate::{
    Caller, Error, Result,
    db::Db,
    index::{CATALOG, JOB, SCHEMA, kind_word},
    record::Record,
};

const DEFAULT_ASSETS: usize = 1000;
const MOST_ASSETS: usize = 10_000;
const FLOW: i32 = AssetKind::Flow as i32;

/// Whether data only passes through it. Its columns are named after what it writes.
fn is_job_or_flow(object: &Object) -> bool {
    matches!(object.kind, JOB | FLOW)
}

/// What a request's `max_assets` comes to.
fn most_assets(requested: i32) -> Result<usize> {
    match usize::try_from(requested) {
        Ok(0) => Ok(DEFAULT_ASSETS),
        Ok(count) => Ok(count.min(MOST_ASSETS)),
        Err(_) => Err(Error::invalid("max_assets", "`max_assets` cannot be negative")),
    }
}

fn check_has_lineage(field: &str, object: &Object) -> Result<()> {
    if matches!(object.kind, CATALOG | SCHEMA) {
        let kind = kind_word(object.kind);
        let problem = format!("{} is a {kind}, which has no lineage; name an asset in it", object.name);
        return Err(Error::invalid(field, problem));
    }
    Ok(())
}

impl Db<'_> {
    /// The asset, bucket or job, in any state, that a request's `name` names, if the caller may see it.
    fn walk_start(&mut self, caller: &Caller, name: &str) -> Result<(Record<Metalake>, Object)> {
        let (metalake, object) = self.locate(caller, name)?;
        check_has_lineage("name", &object)?;
        Ok((metalake, object))
    }
}
