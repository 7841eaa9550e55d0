//! Jobs, and the edges that they report in OpenLineage events.

mod event;
mod find;
mod naming;
mod report;

use std::{cmp::Reverse, collections::BTreeMap};

use prost::Message;
use tarn_proto::{Asset, AssetKind, ChangeType, Privilege, time};
use tarn_store::{ChangeRow, Claim, Definition, Id, NameKey, Object, ObjectState, lineage::StatedEdge};

pub(super) use self::find::active_child;
use self::{
    find::Finder,
    report::{EdgeKey, LARGEST_LINEAGE, MOST_DATASETS, Report, too_much_lineage},
};
use super::{
    graph::{READS, WRITES},
    statement::Statement,
};
use crate::{
    Caller, Core, Error, Result,
    access::Place,
    db::Db,
    index::{Author, DECLARED, JOB},
};

/// The rest of a job's edges are forgotten, oldest first.
const MOST_EDGES: usize = 2 * MOST_DATASETS;

/// A row, with its body decoded.
type Reported = (StatedEdge, Statement);

fn decoded(row: StatedEdge) -> Result<Reported> {
    let statement = Statement::decode(row.body.as_slice())?;
    Ok((row, statement))
}

/// An event that leaves out a facet takes nothing away.
fn merged_job(previous: &Asset, reported: Asset) -> Asset {
    let mut job = previous.clone();
    job.properties.extend(reported.properties);
    if !reported.comment.is_empty() {
        job.comment = reported.comment;
    }
    job
}

/// The events of one run add up. A new run's columns replace those of the last.
fn merged_statement(held: Statement, mut reported: Statement, has_columns: bool) -> Statement {
    if !has_columns || held.columns_run == reported.run {
        reported.pairs.extend(held.pairs);
        reported.indirect.extend(held.indirect);
    }
    reported.columns_run = if has_columns { reported.run.clone() } else { held.columns_run };
    if reported.datasets.len() < held.datasets.len() {
        reported.datasets = held.datasets;
    }
    reported
}

pub(super) fn new_job(db: &mut Db<'_>, metalake_id: Id, name: &str) -> Result<Object> {
    let key = NameKey::new(name, true);
    let object = Object {
        id: db.new_ids(1)?,
        metalake_id,
        parent_id: metalake_id,
        family: JOB,
        kind: JOB,
        name: name.into(),
        name_key: key.folded,
        case_key: key.case,
        ..Object::default()
    };
    db.insert_objects(std::slice::from_ref(&object))?;
    Ok(object)
}

fn put_job(db: &mut Db<'_>, author: &Author, reported: Asset) -> Result<Id> {
    let (metalake_id, key) = (author.metalake_id, NameKey::new(&reported.short_name, true));
    let object = match db.child(metalake_id, JOB, &key)? {
        Some(held) => {
            let (place, what) = (Place::Root(AssetKind::Job, held.id), format!("job {}", held.name));
            db.rights(&author.caller, metalake_id)?.require(Privilege::ReportLineage, &place, &what)?;
            held
        }
        None => {
            let object = new_job(db, metalake_id, &reported.short_name)?;
            db.own(&author.caller, metalake_id, object.id)?;
            object
        }
    };
    save_job(db, author, object, reported)
}

pub(super) fn save_job(db: &mut Db<'_>, author: &Author, mut object: Object, reported: Asset) -> Result<Id> {
    let (id, was_active) = (object.id, object.state == ObjectState::Active);
    (object.state, object.observe_time) = (ObjectState::Active, time::now_millis());
    db.update_object(&object)?;

    let previous = db.bodies(&[id])?.remove(&id);
    let body = match &previous {
        Some(previous) => merged_job(&Asset::decode(previous.as_slice())?, reported).encode_to_vec(),
        None => reported.encode_to_vec(),
    };
    if was_active && previous.as_ref() == Some(&body) {
        return Ok(id);
    }
    db.delete_definitions(&[id])?;
    db.insert_definitions(&[Definition { object_id: id, body }])?;
    let claim =
        Claim { object_id: id, ingestion_id: DECLARED, marks: Vec::new(), stamp: 0, ..Claim::default() };
    db.put_claims(&[claim])?;
    let change = if was_active { ChangeType::Altered } else { ChangeType::Added };
    db.append_changes(vec![ChangeRow { previous, ..author.change(change, &object, object.name.clone()) }])?;
    db.refresh_search(&[id])?;
    Ok(id)
}

fn put_edges(db: &mut Db<'_>, metalake_id: Id, job_id: Id, report: Report) -> Result<()> {
    let mut held: BTreeMap<EdgeKey, Reported> = BTreeMap::new();
    for row in db.stated_edges_of(&[job_id], &[READS, WRITES], i64::MAX)? {
        held.insert((row.edge_type, row.edge_key), decoded(row)?);
    }
    // An event that comes late must not undo what a newer run has said.
    if held.values().any(|(_, said)| said.run != report.run && said.event_time > report.event_time) {
        return Ok(());
    }
    let mut named = Vec::new();
    for ((edge_type, edge_key), statement) in report.edges {
        let new = StatedEdge { owner_id: job_id, edge_type, edge_key, metalake_id, ..StatedEdge::default() };
        let (row, before) = held.remove(&(edge_type, edge_key)).unwrap_or((new, Statement::default()));
        named.push((row, merged_statement(before, statement, report.has_columns)));
    }

    // A run that completes replaces the inputs of earlier runs if it named any, and so too the outputs.
    let of_this_run = named.iter().chain(held.values()).filter(|(_, said)| said.run == report.run);
    let replaced: Vec<i32> =
        of_this_run.filter(|_| report.is_complete).map(|(row, _)| row.edge_type).collect();
    let mut others: Vec<Reported> = held.into_values().collect();
    others.sort_by_key(|(_, said)| Reverse(said.event_time));
    let (mut count, mut bytes) = (named.len(), 0);
    for (row, said) in others {
        if count >= MOST_EDGES || (said.run != report.run && replaced.contains(&row.edge_type)) {
            db.delete_stated_edge(row.key())?;
        } else {
            count += 1;
            bytes += row.body.len();
        }
    }
    if named.is_empty() {
        return Ok(());
    }
    let rows = Finder::new(db, metalake_id)?.settle(db, named)?;
    if bytes + rows.iter().map(|row| row.body.len()).sum::<usize>() > LARGEST_LINEAGE {
        return Err(too_much_lineage());
    }
    Ok(db.put_stated_edges(&rows)?)
}

impl Db<'_> {
    /// Leaves a tombstone, and forgets the job's edges, so that its next event starts afresh.
    pub fn remove_job(&mut self, caller: &Caller, name: &str) -> Result<()> {
        let (metalake, job) = self.locate(caller, name)?;
        let (place, what) = (Place::Root(AssetKind::Job, job.id), format!("job {}", job.name));
        let rights = self.rights(caller, metalake.id)?;
        if !rights.allows(Privilege::ReportLineage, &place) {
            rights.require(Privilege::Annotate, &place, &what)?;
        }
        if job.state != ObjectState::Active {
            return Err(Error::refused("NOT_DECLARED", format!("{what} is already removed")));
        }
        if !job.name.contains('/') {
            return Err(Error::refused(
                "NOT_DECLARED",
                format!("{what} goes when its tap or pipeline is deleted"),
            ));
        }
        self.delete_reads_and_writes(job.id)?;
        self.release(&Author::person(caller, metalake.id), &[job.id], None, ObjectState::Removed).map(drop)
    }
}

impl Core {
    /// Takes one OpenLineage event, as JSON.
    pub async fn report_lineage(&self, caller: Caller, metalake: String, event: Vec<u8>) -> Result<()> {
        let report = tokio::task::spawn_blocking(move || Report::parse(&event)).await?;
        self.write(move |db| {
            let metalake = db.metalake(&caller, &metalake)?;
            // On the metalake, so that owning a job does not outlast the privilege.
            let what = format!("metalake {}", metalake.name);
            db.rights(&caller, metalake.id)?.require(Privilege::ReportLineage, &Place::Metalake, &what)?;
            let Some((job, report)) = report? else { return Ok(()) };
            db.audit_detail(format!("job {}", job.short_name));
            let job_id = put_job(db, &Author::person(&caller, metalake.id), job)?;
            put_edges(db, metalake.id, job_id, report)
        })
        .await
    }
}
