//! How an ingestion last saw an object that it covers.

use tarn_proto::{ChangeType, Finding, FindingType, ScopeLevel, ScopeOutcome};
use tarn_store::{Claim, Id, Object, ObjectState};

use super::{
    finding,
    reading::{LastRun, scopes_around},
    subject::{Shape, Subject},
};
use crate::{Result, db::Db, ingestions::SavedIngestion, record::Record};

const WRITES: [ChangeType; 4] =
    [ChangeType::Added, ChangeType::Altered, ChangeType::Renamed, ChangeType::Replaced];

pub(super) struct Sighting {
    /// When it was last confirmed, and then whether it has been missed since.
    pub findings: Vec<Finding>,
    /// The last run that saw the object, if that is known and none has missed it since.
    pub confirmed_by: Option<Id>,
}

/// Unset if the ingestion has no claim. `complete` is its last run, if that read all around the name.
pub(super) fn sighting(
    db: &mut Db<'_>,
    subject: &Subject,
    ingestion: &Record<SavedIngestion>,
    complete: Option<&LastRun>,
) -> Result<Option<Sighting>> {
    let Some(object) = subject.object.as_ref().filter(|row| row.state == ObjectState::Active) else {
        return Ok(None);
    };
    let mut claims = db.claims(&[object.id, object.parent_id, object.catalog_id])?;
    claims.retain(|claim| claim.ingestion_id == ingestion.id);
    let Some(own) = claims.iter().find(|claim| claim.object_id == object.id) else { return Ok(None) };
    // When a whole schema is missed, the claims of what it holds need not say so.
    let missed_by = claims.iter().filter_map(|claim| claim.missed_by_run).max();
    let seen = last_seen(db, subject, object, own, complete.filter(|_| missed_by.is_none()))?;
    let (noun, name) = (subject.noun(), &ingestion.name);
    let message = match seen {
        Some((run_id, _)) => format!("Run {run_id} of ingestion {name} last confirmed {noun}."),
        None => format!("Ingestion {name} found {noun}."),
    };
    let (run_id, millis) = (seen.map(|seen| seen.0), seen.map_or(object.observe_time, |seen| seen.1));
    let mut findings = vec![subject.dated(finding(FindingType::Confirmed, message), run_id, Some(millis))];
    if let Some(missed_by) = missed_by {
        findings.push(missed(db, subject, name, missed_by)?);
    }
    Ok(Some(Sighting { findings, confirmed_by: run_id.filter(|_| missed_by.is_none()) }))
}

/// The newest run that is known to have seen the object, and when it did.
fn last_seen(
    db: &mut Db<'_>,
    subject: &Subject,
    object: &Object,
    claim: &Claim,
    complete: Option<&LastRun>,
) -> Result<Option<(Id, i64)>> {
    let ingestion_id = claim.ingestion_id;
    let mut listings = db.confirmations(object.parent_id)?;
    listings.retain(|it| it.kind == object.kind);
    // The listing that lacked it says nothing for it, but one of its own contents does.
    if claim.missed_by_run.is_some() {
        listings = db.confirmations(object.id)?;
    }
    listings.retain(|it| it.ingestion_id == ingestion_id);
    let mut sightings: Vec<(Id, i64)> = listings.iter().map(|it| (it.run_id, it.confirm_time)).collect();
    sightings.extend(claim.seen_by_run.zip(claim.seen_time));
    // A listing that broke off confirms nothing, but may have written the object.
    if let Some(change) = db.newest_change_among(object.id, &WRITES.map(i32::from))?
        && let Some(run_id) = change.run_id
        && db.run(run_id)?.is_some_and(|run| run.item_id == ingestion_id)
    {
        sightings.push((run_id, change.change_time));
    }
    // Neither a refresh nor the listing of a source's own catalogs or buckets need leave a confirmation.
    let is_root = matches!(subject.shape, Shape::Catalog | Shape::Bucket);
    if let Some(last) = complete.filter(|last| is_root || !last.run.only.is_empty()) {
        sightings.extend(last.start_millis().map(|millis| (last.id, millis)));
    }
    Ok(sightings.into_iter().max())
}

fn missed(db: &mut Db<'_>, subject: &Subject, ingestion: &str, run_id: Id) -> Result<Finding> {
    let (scopes, _) = scopes_around(db, subject, run_id)?;
    let hold = scopes
        .iter()
        .find(|scope| scope.outcome() == ScopeOutcome::Held && scope.level() != ScopeLevel::Source);
    let noun = subject.noun();
    let found = match hold {
        Some(scope) => {
            let message = format!(
                "Run {run_id} of ingestion {ingestion} did not list {noun}, and so much of {} is missing that \
                 its removal is held. `tarn run approve {run_id}` checks again and applies it.",
                scope.target
            );
            finding(FindingType::Held, message)
        }
        None => {
            let message = format!(
                "Run {run_id} of ingestion {ingestion} did not list {noun}. It is kept, since nothing \
                 confirmed that it is gone."
            );
            finding(FindingType::Missed, message)
        }
    };
    Ok(subject.dated(found, Some(run_id), None))
}
