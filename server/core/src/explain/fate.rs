//! What happened to an object, whichever ingestions cover it.

use tarn_proto::{AssetKind, ChangeType, Finding, FindingType, names};
use tarn_store::{ChangeRow, Object, ObjectState};

use super::{
    finding,
    subject::{Shape, Subject},
};
use crate::{
    Result,
    access::Rights,
    db::Db,
    history::Sight,
    index::{FullNames, is_declaration},
};

/// Things of other kinds may have had the same name.
const RENAMES_READ: i64 = 20;

pub(super) fn of(db: &mut Db<'_>, rights: &Rights, subject: &Subject) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    if let Some(object) = &subject.object {
        findings.extend(match object.state {
            ObjectState::Active => declaration(db, subject, object)?,
            ObjectState::Removed => Some(departure(db, subject, object, ChangeType::Removed)?),
            ObjectState::OutOfScope => Some(departure(db, subject, object, ChangeType::OutOfScope)?),
            ObjectState::Unindexed => None,
        });
    }
    findings.extend(rename(db, rights, subject)?);
    Ok(findings)
}

fn author(change: &ChangeRow) -> String {
    change.run_id.map_or_else(|| change.actor.clone(), |id| format!("run {id}"))
}

fn declaration(db: &mut Db<'_>, subject: &Subject, object: &Object) -> Result<Option<Finding>> {
    let is_declared = db.claims(&[object.id])?.iter().any(is_declaration);
    let message = match subject.shape {
        Shape::Job => "The job reported its lineage.".into(),
        Shape::Catalog | Shape::Schema => format!("Something in {} is declared.", subject.noun()),
        Shape::Bucket | Shape::Asset => format!("Someone declared {}, so no run removes it.", subject.noun()),
    };
    Ok(is_declared.then(|| finding(FindingType::Declared, message)))
}

fn departure(db: &mut Db<'_>, subject: &Subject, object: &Object, how: ChangeType) -> Result<Finding> {
    // The log may have been pruned since.
    let change = db.newest_change_among(object.id, &[how.into()])?;
    let by = change.as_ref().map(|change| format!(" by {}", author(change))).unwrap_or_default();
    let noun = subject.noun();
    let found = if how == ChangeType::Removed {
        let message = format!("Removed{by}. If {noun} returns, it gets its annotations back.");
        finding(FindingType::Removed, message)
    } else {
        let message =
            format!("Taken out of scope{by}: no ingestion covered {noun} any more. It may well still exist.");
        finding(FindingType::OutOfScope, message)
    };
    let (run_id, millis) = change.map_or((None, None), |change| (change.run_id, Some(change.change_time)));
    Ok(subject.dated(found, run_id, millis))
}

/// The newest rename of what had the name. For a name without a row, its schema and catalog count too.
fn rename(db: &mut Db<'_>, rights: &Rights, subject: &Subject) -> Result<Option<Finding>> {
    let mut sight = Sight::new(rights);
    let whole = subject.parts.len();
    let mut lengths = vec![whole, 1 + subject.schema_path().len(), 1];
    lengths.retain(|length| *length == whole || subject.object.is_none());
    lengths.dedup();
    for length in lengths {
        let Some((start, rest)) = subject.parts.split_at_checked(length).filter(|_| length > 0) else {
            continue;
        };
        let old_name = names::full_name(start);
        for change in db.renames_away_from(subject.metalake_id, &old_name, RENAMES_READ)? {
            let Some(renamed) = db.object(change.object_id)? else { continue };
            if !sight.sees(db, &renamed)? || !sight.sees_named(db, &renamed, &old_name)? {
                continue;
            }
            let now = FullNames::default().of(db, &renamed)?;
            let kind = AssetKind::try_from(renamed.kind).unwrap_or_default();
            if now == old_name || (rest.is_empty() && !subject.could_be(&[kind])) {
                continue;
            }
            let message = format!(
                "The {} that was {old_name} was renamed by {}, and is now {now}.",
                change.kind,
                author(&change)
            );
            let new_full_name =
                if rest.is_empty() { now } else { format!("{now}.{}", names::full_name(rest)) };
            let found = Finding { new_full_name, ..finding(FindingType::Renamed, message) };
            return Ok(Some(subject.dated(found, change.run_id, Some(change.change_time))));
        }
    }
    Ok(None)
}
