//! The versions of artifacts.

use diesel::prelude::*;

use crate::{Id, MAX_KEYS, Result, Tx, prepared::Keyed};

diesel::table! {
    artifact_versions (artifact_id, version) {
        artifact_id -> BigInt,
        version -> BigInt,
        flow_id -> BigInt,
        body -> Binary,
    }
}

#[derive(Clone, Debug, Queryable, Insertable)]
#[diesel(table_name = artifact_versions, treat_none_as_default_value = false)]
pub struct VersionRow {
    pub artifact_id: Id,
    pub version: i64,
    /// The flow that published it.
    pub flow_id: Id,
    pub body: Vec<u8>,
}

impl Tx {
    pub fn artifact_version(&mut self, artifact_id: Id, version: i64) -> Result<Option<VersionRow>> {
        on_db!(self, |c| artifact_versions::table.find((artifact_id, version)).first(c).optional())
    }

    /// Newest first.
    pub fn artifact_versions_before(
        &mut self,
        artifact_id: Id,
        before: i64,
        limit: i64,
    ) -> Result<Vec<VersionRow>> {
        let page = artifact_versions::table
            .filter(artifact_versions::artifact_id.eq(artifact_id))
            .filter(artifact_versions::version.lt(before))
            .order(artifact_versions::version.desc())
            .limit(limit);
        on_db!(self, |c| page.load(c))
    }

    pub fn count_artifact_versions(&mut self, artifact_id: Id) -> Result<i64> {
        let own = artifact_versions::table.filter(artifact_versions::artifact_id.eq(artifact_id));
        on_db!(self, |c| own.count().get_result(c))
    }

    /// Those that have a version from this flow.
    pub fn artifacts_published_by(&mut self, flow_id: Id) -> Result<Vec<Id>> {
        let published = artifact_versions::table.filter(artifact_versions::flow_id.eq(flow_id));
        on_db!(self, |c| published.select(artifact_versions::artifact_id).distinct().load(c))
    }

    pub fn insert_artifact_version(&mut self, row: &VersionRow) -> Result<()> {
        insert_rows!(self, artifact_versions::table, std::slice::from_ref(row))
    }

    pub fn purge_artifact_version(&mut self, artifact_id: Id, version: i64) -> Result<()> {
        on_db!(self, |c| diesel::delete(artifact_versions::table.find((artifact_id, version))).execute(c))
            .map(drop)
    }

    pub fn purge_artifact_versions(&mut self, artifact_ids: &[Id]) -> Result<()> {
        for ids in artifact_ids.chunks(MAX_KEYS) {
            let own = artifact_versions::table.filter(artifact_versions::artifact_id.among(ids));
            on_db!(self, |c| diesel::delete(own).execute(c))?;
        }
        Ok(())
    }
}
