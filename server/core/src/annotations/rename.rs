//! Moving what people added to where they say that an asset or a column went.

use std::collections::{HashMap, HashSet, btree_map::Entry};

use tarn_proto::{Annotations, AssetKind, Column, ConfirmRenameRequest, Tag, names};
use tarn_store::{
    Id, ObjectState,
    attachments::{Attachment, BY_PERSON, NO_COLUMN},
};

use super::{
    Annotated, Notes, SUFFIX,
    edit::{MOST_LINKS, start_of},
};
use crate::{Caller, Core, Error, Result, db::Db, index::kind_word, record::Body};

/// The column that each old `Column.id` became.
type Successors = HashMap<u32, Column>;

fn annotatable(db: &mut Db<'_>, caller: &Caller, name: &str) -> Result<Annotated> {
    let annotated = Annotated::read(db, caller, &format!("{name}{SUFFIX}"))?;
    db.require_annotate(caller, &annotated.object, &annotated.reference.full_name)?;
    Ok(annotated)
}

fn check_succession(old: &Annotated, new: &Annotated) -> Result<()> {
    let (old_name, new_name) = (&old.reference.full_name, &new.reference.full_name);
    let kind = kind_word(old.object.kind);
    if !AssetKind::IN_SCHEMA.contains(&old.reference.kind()) {
        return Err(Error::invalid("name", format!("{old_name} is a {kind}; name an asset in a schema")));
    }
    if old.object.metalake_id != new.object.metalake_id {
        return Err(Error::invalid("new_name", "both assets must be in the same metalake"));
    }
    if old.object.state != ObjectState::Removed {
        let message = format!("{old_name} has not been removed; if it is gone, run its ingestion first");
        return Err(Error::refused("NOT_REMOVED", message));
    }
    if old.object.family != new.object.family {
        let problem = format!("{old_name} was a {kind}, and {new_name} is a {}", kind_word(new.object.kind));
        return Err(Error::invalid("new_name", problem));
    }
    if new.object.state != ObjectState::Active {
        let message = format!("{new_name} is not in the index; `tarn explain` says why");
        return Err(Error::refused("SUCCESSOR_NOT_INDEXED", message));
    }
    Ok(())
}

/// What the new one has of its own stays, and so does what it would have replaced.
fn move_notes(old: &mut Notes, new: &mut Notes, successors: &Successors) {
    if new.description.is_empty() {
        new.description = std::mem::take(&mut old.description);
    }
    for link in std::mem::take(&mut old.links) {
        if new.links.len() < MOST_LINKS && new.links.iter().all(|own| own.name != link.name) {
            new.links.push(link);
        } else {
            old.links.push(link);
        }
    }
    for (id, successor) in successors {
        if let Entry::Vacant(place) = new.columns.entry(successor.id)
            && let Some(text) = old.columns.remove(id)
        {
            place.insert(text);
        }
    }
}

/// Returns whether any moved. Within one asset, only those on the given columns do.
fn move_tags(db: &mut Db<'_>, old_id: Id, new_id: Id, successors: &Successors) -> Result<bool> {
    let mut places: HashMap<i64, i64> =
        successors.iter().map(|(id, column)| (i64::from(*id), i64::from(column.id))).collect();
    if old_id != new_id {
        places.insert(NO_COLUMN, NO_COLUMN);
    }
    let rows = db.attachments_on(&[old_id, new_id], Tag::KIND)?;
    let mut held: HashSet<Attachment> = rows.iter().map(|(row, _)| *row).collect();
    let mut has_moved = false;
    for (row, _) in rows {
        let is_theirs = row.object_id == old_id && row.ingestion_id == BY_PERSON;
        let Some(&column_id) = places.get(&row.column_id).filter(|_| is_theirs) else { continue };
        db.delete_attachment(row)?;
        let moved = Attachment { object_id: new_id, column_id, ..row };
        if held.insert(moved) {
            db.insert_attachments(&[moved])?;
        }
        has_moved = true;
    }
    Ok(has_moved)
}

/// Returns whether any tag or edge moved.
fn move_tags_and_edges(db: &mut Db<'_>, old_id: Id, new_id: Id, successors: &Successors) -> Result<bool> {
    let has_moved_tags = move_tags(db, old_id, new_id, successors)?;
    Ok(db.hand_over_edges(old_id, new_id, successors)? || has_moved_tags)
}

fn rename_asset(db: &mut Db<'_>, caller: &Caller, old: &mut Annotated, new: &mut Annotated) -> Result<()> {
    check_succession(old, new)?;
    let by_name: HashMap<&str, &Column> =
        new.definition.columns.iter().map(|column| (column.name.as_str(), column)).collect();
    let mut successors = Successors::new();
    for column in &old.definition.columns {
        if let Some(&successor) = by_name.get(column.name.as_str()) {
            successors.insert(column.id, successor.clone());
        }
    }
    let (mut left, mut notes) = (old.notes.clone(), new.notes.clone());
    move_notes(&mut left, &mut notes, &successors);
    if move_tags_and_edges(db, old.object.id, new.object.id, &successors)? || notes != new.notes {
        old.save(db, caller, left)?;
        new.save(db, caller, notes)?;
    }
    db.audit_detail(format!("{} to {}", old.reference.full_name, new.reference.full_name));
    Ok(())
}

fn rename_column(
    db: &mut Db<'_>,
    caller: &Caller,
    asset: &mut Annotated,
    old: &str,
    new: &str,
) -> Result<()> {
    let owner = &asset.reference.full_name;
    let (old_name, new_name) = (names::full_name([start_of(old)]), names::full_name([start_of(new)]));
    let columns = &asset.definition.columns;
    if columns.iter().any(|column| column.name == old) {
        let message = format!("{owner} still has column {old_name}; if it is gone, run its ingestion first");
        return Err(Error::refused("NOT_REMOVED", message));
    }
    let Some(old_id) = asset.dropped.columns.iter().find(|it| it.name == old).map(|it| it.id) else {
        return Err(Error::invalid("column", format!("{owner} has no dropped column {old_name}")));
    };
    let Some(successor) = columns.iter().find(|column| column.name == new).cloned() else {
        return Err(Error::invalid("new_column", format!("{owner} has no column {new_name}")));
    };
    let mut notes = asset.notes.clone();
    if !notes.columns.contains_key(&successor.id) {
        let text = notes.columns.remove(&old_id);
        notes.columns.extend(text.map(|text| (successor.id, text)));
    }
    let (id, successors) = (asset.object.id, Successors::from([(old_id, successor)]));
    if move_tags_and_edges(db, id, id, &successors)? || notes != asset.notes {
        asset.save(db, caller, notes)?;
    }
    db.audit_detail(format!("column {old_name} to {new_name}"));
    Ok(())
}

impl Core {
    pub async fn confirm_rename(&self, caller: Caller, request: ConfirmRenameRequest) -> Result<Annotations> {
        self.write(move |db| {
            let mut asset = annotatable(db, &caller, &request.name)?;
            match (request.new_name.is_empty(), request.column.is_empty(), request.new_column.is_empty()) {
                (false, true, true) => {
                    let mut new = annotatable(db, &caller, &request.new_name)?;
                    rename_asset(db, &caller, &mut asset, &mut new)?;
                    Ok(new.present())
                }
                (true, false, false) => {
                    rename_column(db, &caller, &mut asset, &request.column, &request.new_column)?;
                    Ok(asset.present())
                }
                _ => Err(Error::invalid("new_name", "give either new_name, or both column and new_column")),
            }
        })
        .await
    }
}
