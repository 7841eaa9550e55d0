//! Attaching and detaching, many at a time.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use futures::future::join_all;
use tarn_proto::{ChangeType, TagTarget, names};
use tarn_store::{
    Id, MAX_KEYS, Object,
    attachments::{Attachment, BY_PERSON, NO_COLUMN},
};

use super::{
    Mark,
    holder::{check_markable, no_column},
};
use crate::{
    Caller, Core, Error, Result,
    access::{NO_ROW, Rights, Securable},
    db::Db,
    ids::distinct,
    index::{Author, FullNames},
    record::Record,
    text::some_of,
};

const MOST_TARGETS: usize = MAX_KEYS;
const LOOKUPS_AT_ONCE: usize = 8;
const NAMES_IN_AUDIT: usize = 10;

/// What a request to attach or detach names.
#[derive(Clone)]
pub(crate) struct Batch {
    pub parent: String,
    pub marks: Vec<String>,
    pub targets: Vec<TagTarget>,
}

/// What a batch names, as the store has it.
struct Named<T> {
    metalake_id: Id,
    marks: Vec<Record<T>>,
    /// Each object once, with the columns that were named. An empty name is the object itself.
    objects: Vec<(Securable, BTreeSet<String>)>,
}

/// The rows that a batch stands for.
struct Rows {
    objects: Vec<Object>,
    /// A person's attachment of each mark to each target.
    named: BTreeSet<Attachment>,
    /// What is on the objects now.
    held: Vec<(Attachment, String)>,
}

impl<T: Mark> Named<T> {
    fn summary(&self) -> String {
        let target = |(found, columns): &(Securable, BTreeSet<String>)| {
            let columns: Vec<String> = columns.iter().filter(|name| !name.is_empty()).cloned().collect();
            if columns.is_empty() {
                return found.what.clone();
            }
            format!("{} ({})", found.what, some_of(&columns, NAMES_IN_AUDIT))
        };
        let marks: Vec<&str> = self.marks.iter().map(|mark| mark.name.as_str()).collect();
        let targets: Vec<String> = self.objects.iter().map(target).collect();
        format!("{} {}: {}", T::KIND, some_of(&marks, NAMES_IN_AUDIT), some_of(&targets, NAMES_IN_AUDIT))
    }
}

impl Db<'_> {
    /// Checks all but the caller's sight of the objects.
    fn named_in<T: Mark>(&mut self, caller: &Caller, batch: &Batch) -> Result<Named<T>> {
        let (metalake_id, (marks_field, field)) = (self.parent(caller, &batch.parent)?.id, T::FIELDS);
        let marks = self.marks_named::<T>(caller, metalake_id, &batch.marks)?;
        if marks.is_empty() {
            return Err(Error::invalid(marks_field, format!("name at least one {}", T::KIND)));
        }
        if !(1..=MOST_TARGETS).contains(&batch.targets.len()) {
            return Err(Error::invalid(field, format!("one call takes from 1 to {MOST_TARGETS} {field}")));
        }
        let mut columns: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
        for target in &batch.targets {
            columns.entry(target.object.as_str()).or_default().insert(target.column.clone());
        }
        let mut objects = Vec::with_capacity(columns.len());
        for (name, columns) in columns {
            let found = self.securable(caller, name)?;
            check_markable(field, &found)?;
            if found.metalake.id != metalake_id {
                return Err(Error::invalid(field, format!("{} is in another metalake", found.what)));
            }
            objects.push((found, columns));
        }
        Ok(Named { metalake_id, marks, objects })
    }

    fn allowed<T: Mark>(&mut self, caller: &Caller, batch: &Batch) -> Result<Named<T>> {
        let named = self.named_in::<T>(caller, batch)?;
        let rights = self.rights(caller, named.metalake_id)?;
        named.objects.iter().try_for_each(|(found, _)| rights.require_sight(&found.place, &found.what))?;
        Ok(named)
    }

    /// An object without a row has nothing on it, and is left out.
    fn rows_of_batch<T: Mark>(&mut self, batch: &Named<T>) -> Result<Rows> {
        let (mut objects, mut named) = (Vec::new(), BTreeSet::new());
        for (found, columns) in &batch.objects {
            let Some(object) = found.object.clone() else { continue };
            let mut ids = HashMap::new();
            if columns.iter().any(|name| !name.is_empty()) {
                ids = self.column_ids(&object)?;
            }
            ids.insert(String::new(), NO_COLUMN);
            for name in columns {
                let column_id = *ids.get(name).ok_or_else(|| no_column(&found.what, name))?;
                named.extend(batch.marks.iter().map(|mark| Attachment {
                    object_id: object.id,
                    column_id,
                    mark_id: mark.id,
                    ingestion_id: BY_PERSON,
                }));
            }
            objects.push(object);
        }
        let held = self.attachments_on(&distinct(objects.iter().map(|object| object.id)), T::KIND)?;
        Ok(Rows { objects, named, held })
    }

    /// Logs the objects whose attachments changed, and returns how many attachments did.
    fn note_attachments<T: Mark>(
        &mut self,
        caller: &Caller,
        batch: &Named<T>,
        objects: &[Object],
        changed: &[Attachment],
    ) -> Result<i32> {
        let ids = distinct(changed.iter().map(|row| row.object_id));
        let (author, mut names) = (Author::person(caller, batch.metalake_id), FullNames::default());
        let (mut unlogged, mut changes) = (ids.iter().copied().collect::<HashSet<Id>>(), Vec::new());
        for object in objects.iter().filter(|object| unlogged.remove(&object.id)) {
            changes.push(author.change(ChangeType::Annotated, object, names.of(self, object)?));
        }
        self.append_changes(changes)?;
        self.audit_detail(batch.summary());
        T::refresh(self, &ids)?;
        Ok(i32::try_from(changed.len()).unwrap_or(i32::MAX))
    }
}

impl Rows {
    fn held_by_people(&self) -> HashSet<Attachment> {
        self.held.iter().map(|(row, _)| *row).filter(|row| row.ingestion_id == BY_PERSON).collect()
    }

    /// A named attachment that only an ingestion makes: its object, and its mark's name.
    fn only_given(&self, by_people: &HashSet<Attachment>) -> Option<(Id, &str)> {
        let (row, name) = self.held.iter().find(|(row, _)| {
            let own = Attachment { ingestion_id: BY_PERSON, ..*row };
            self.named.contains(&own) && !by_people.contains(&own)
        })?;
        Some((row.object_id, name.as_str()))
    }
}

impl Core {
    /// Returns how many attachments are new.
    pub(crate) async fn attach<T: Mark>(&self, caller: Caller, batch: Batch) -> Result<i32> {
        let (reader, asked) = (caller.clone(), batch.clone());
        self.read(move |db| db.named_in::<T>(&reader, &asked).map(drop)).await?;
        let mut objects: Vec<String> = batch.targets.iter().map(|target| target.object.clone()).collect();
        objects.sort_unstable();
        objects.dedup();
        // Live objects get their rows first, since no source is asked from inside a transaction.
        for names in objects.chunks(LOOKUPS_AT_ONCE) {
            let mut lookups = Vec::with_capacity(names.len());
            for name in names {
                lookups.push(self.securable(&caller, name, Rights::require_sight));
            }
            for lookup in join_all(lookups).await {
                lookup?;
            }
        }
        self.write(move |db| {
            let batch = db.allowed::<T>(&caller, &batch)?;
            if let Some((found, _)) = batch.objects.iter().find(|(found, _)| found.id == NO_ROW) {
                return Err(Error::absent(&found.what));
            }
            let rows = db.rows_of_batch(&batch)?;
            let held = rows.held_by_people();
            let new: Vec<Attachment> = rows.named.iter().copied().filter(|row| !held.contains(row)).collect();
            db.insert_attachments(&new)?;
            db.note_attachments(&caller, &batch, &rows.objects, &new)
        })
        .await
    }

    /// Returns how many attachments were there. No source is asked, so it works on what is gone too.
    pub(crate) async fn detach<T: Mark>(&self, caller: Caller, batch: Batch) -> Result<i32> {
        self.write(move |db| {
            let batch = db.allowed::<T>(&caller, &batch)?;
            let rows = db.rows_of_batch(&batch)?;
            let held = rows.held_by_people();
            if let Some((object_id, mark)) = rows.only_given(&held) {
                let object = batch.objects.iter().find(|(found, _)| found.id == object_id);
                let (mark, what) =
                    (names::full_name([mark]), object.map_or("", |(found, _)| found.what.as_str()));
                let message = format!("an ingestion puts tag {mark} on {what}; change its `tags` and run it");
                return Err(Error::refused("TAG_FROM_INGESTION", message));
            }
            let gone: Vec<Attachment> = rows.named.iter().copied().filter(|row| held.contains(row)).collect();
            for row in &gone {
                db.delete_attachment(*row)?;
            }
            db.note_attachments(&caller, &batch, &rows.objects, &gone)
        })
        .await
    }
}
