//! Taps and pipelines in lineage. Each is a job named `tap:T` or `pipeline:P`, which no reported job can be,
//! since those have a slash. Their edges follow names, which may dangle.

use std::collections::BTreeMap;

use prost::Message;
use tarn_proto::{
    Asset, AssetKind,
    names::{self, SchemaName},
};
use tarn_store::{Id, NameKey, Object, ObjectState, UNRESOLVED, lineage::StatedEdge};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    graph::{READS, WRITES},
    openlineage::{new_job, save_job},
    statement::{Dataset, Statement},
};
use crate::{
    Caller, Result,
    db::Db,
    index::{Author, JOB},
};

/// What a pipeline writes.
pub(crate) enum Product {
    /// The parts of its name.
    Table(Vec<String>),
    /// By the conventions of OpenLineage, so that it is found if a catalog has it.
    Dataset { namespace: String, name: String },
}

/// An item's kind, such as `tap`, with its id and name.
type Declarer<'a> = (&'a str, Id, &'a str);

fn job_name(kind: &str, name: &str) -> String {
    format!("{kind}:{}", name.replace('%', "%25").replace('/', "%2F"))
}

fn declared() -> Statement {
    Statement { is_of_flow: true, ..Statement::default() }
}

impl Db<'_> {
    fn job_called(&mut self, metalake_id: Id, name: &str) -> Result<Option<Object>> {
        Ok(self.child(metalake_id, JOB, &NameKey::new(name, true))?)
    }

    fn target_declared(&mut self, metalake_id: Id, said: &Statement) -> Result<Option<Id>> {
        if said.job.is_empty() {
            return self.table_named_by_flow(metalake_id, &SchemaName::general(""), &said.table);
        }
        Ok(self
            .job_called(metalake_id, &said.job)?
            .filter(|job| job.state == ObjectState::Active)
            .map(|job| job.id))
    }

    /// Those of a job or a flow.
    pub fn delete_reads_and_writes(&mut self, owner_id: Id) -> Result<()> {
        for edge in self.stated_edges_of(&[owner_id], &[READS, WRITES], i64::MAX)? {
            self.delete_stated_edge(edge.key())?;
        }
        Ok(())
    }

    fn declare_job(
        &mut self,
        author: &Author,
        (kind, id, name): Declarer<'_>,
        edges: Vec<(i32, Statement)>,
    ) -> Result<()> {
        let metalake_id = author.metalake_id;
        let mut asset = Asset::new(AssetKind::Job, job_name(kind, name));
        asset.properties.insert("integration".into(), "tarn".into());
        asset.properties.insert("job_type".into(), kind.into());
        let job = match self.job_called(metalake_id, &asset.short_name)? {
            Some(job) => job,
            None => new_job(self, metalake_id, &asset.short_name)?,
        };
        let job_id = save_job(self, author, job, asset)?;
        if self.owner_id_of(job_id)? != self.owner_id_of(id)? {
            self.disown(&[job_id])?;
            self.own_like_item(id, job_id)?;
        }

        let mut rows = BTreeMap::new();
        for (edge_type, said) in edges {
            // Negative, so that it is no target's id.
            let edge_key = xxh3_64(said.reference().as_bytes()) as i64 | i64::MIN;
            let target_id = self.target_declared(metalake_id, &said)?.unwrap_or(UNRESOLVED);
            let row = StatedEdge {
                owner_id: job_id,
                edge_type,
                edge_key,
                metalake_id,
                target_id,
                body: said.encode_to_vec(),
            };
            rows.insert(row.key(), row);
        }
        self.delete_reads_and_writes(job_id)?;
        Ok(self.put_stated_edges(&rows.into_values().collect::<Vec<_>>())?)
    }

    fn retire_job(&mut self, caller: &Caller, metalake_id: Id, name: &str) -> Result<()> {
        let Some(job) = self.job_called(metalake_id, name)?.filter(|job| job.state == ObjectState::Active)
        else {
            return Ok(());
        };
        self.delete_reads_and_writes(job.id)?;
        self.release(&Author::person(caller, metalake_id), &[job.id], None, ObjectState::Removed)?;
        self.disown(&[job.id])
    }

    /// `reads` are the parts of the names in its queries. `pipeline` may be empty.
    pub fn note_tap_lineage(
        &mut self,
        caller: &Caller,
        metalake_id: Id,
        tap_id: Id,
        tap_name: &str,
        reads: &[Vec<String>],
        pipeline: &str,
    ) -> Result<()> {
        let tables = reads.iter().filter(|parts| !names::full_name(parts.iter()).contains('\0'));
        let mut edges: Vec<(i32, Statement)> =
            tables.map(|parts| (READS, Statement { table: parts.clone(), ..declared() })).collect();
        if !pipeline.is_empty() {
            edges.push((WRITES, Statement { job: job_name("pipeline", pipeline), ..declared() }));
        }
        self.declare_job(&Author::person(caller, metalake_id), ("tap", tap_id, tap_name), edges)
    }

    pub fn forget_tap_lineage(&mut self, caller: &Caller, metalake_id: Id, tap_name: &str) -> Result<()> {
        self.retire_job(caller, metalake_id, &job_name("tap", tap_name))
    }

    pub fn note_pipeline_lineage(
        &mut self,
        caller: &Caller,
        metalake_id: Id,
        id: Id,
        name: &str,
        product: Option<Product>,
    ) -> Result<()> {
        let is_dataset = matches!(product, Some(Product::Dataset { .. }));
        let said = product.map(|product| match product {
            Product::Table(table) => Statement { table, ..declared() },
            Product::Dataset { namespace, name } => {
                Statement { datasets: vec![Dataset { namespace, name }], ..declared() }
            }
        });
        let edges = said.into_iter().map(|said| (WRITES, said)).collect();
        self.declare_job(&Author::person(caller, metalake_id), ("pipeline", id, name), edges)?;
        if is_dataset {
            self.resolve_reported_edges(metalake_id)
        } else {
            self.resolve_item_edges(metalake_id)
        }
    }

    /// The indexed table that a pipeline says it writes.
    pub fn declared_destination(&mut self, metalake_id: Id, pipeline: &str) -> Result<Option<Id>> {
        let Some(job) = self.job_called(metalake_id, &job_name("pipeline", pipeline))? else {
            return Ok(None);
        };
        let edge = self.stated_edges_of(&[job.id], &[WRITES], 1)?.pop();
        Ok(edge.map(|edge| edge.target_id).filter(|id| *id != UNRESOLVED))
    }

    pub fn forget_pipeline_lineage(&mut self, caller: &Caller, metalake_id: Id, name: &str) -> Result<()> {
        self.retire_job(caller, metalake_id, &job_name("pipeline", name))
    }

    /// Joins taps and pipelines to what has appeared since they named it.
    pub(super) fn resolve_item_edges(&mut self, metalake_id: Id) -> Result<()> {
        let mut resolved = Vec::new();
        for row in self.loose_edges_of_items(metalake_id, JOB)? {
            if let Some(target_id) =
                self.target_declared(metalake_id, &Statement::decode(row.body.as_slice())?)?
            {
                resolved.push(StatedEdge { target_id, ..row });
            }
        }
        Ok(self.put_stated_edges(&resolved)?)
    }
}
