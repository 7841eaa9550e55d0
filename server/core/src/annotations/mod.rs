//! What people add to the index: descriptions, links and declared assets.

mod declare;
mod dropped;
mod edit;
mod notes;
mod rename;

pub(crate) use dropped::Dropped;
use notes::Notes;
use prost::Message;
use tarn_proto::{
    Annotations, Asset, Audit, ChangeType, GetAnnotationsRequest, ObjectReference, Privilege, Schema,
    UpdateAnnotationsRequest, time,
};
use tarn_store::{Object, annotations::AnnotationRow};

use crate::{
    Caller, Code, Core, Error, Result,
    access::Places,
    db::Db,
    index::{Author, SCHEMA, kind_word},
};

const SUFFIX: &str = "/annotations";

/// An object, with what its source and people say of it.
struct Annotated {
    object: Object,
    reference: ObjectReference,
    /// For a schema, only the comment is set.
    definition: Asset,
    dropped: Dropped,
    /// 0 until someone has written something.
    version: i64,
    notes: Notes,
}

impl Annotated {
    fn read(db: &mut Db<'_>, caller: &Caller, name: &str) -> Result<Self> {
        let Some(owner) = name.strip_suffix(SUFFIX) else {
            let problem = format!("the name must be that of an asset or schema, followed by {SUFFIX}");
            return Err(Error::invalid("name", problem));
        };
        let (metalake, object) = db.locate(caller, owner)?;
        let reference =
            db.references(&metalake.name, std::slice::from_ref(&object))?.pop().unwrap_or_default();
        let body = db.bodies(&[object.id])?.remove(&object.id).unwrap_or_default();
        let definition = if object.kind == SCHEMA {
            Asset { comment: Schema::decode(body.as_slice())?.comment, ..Asset::default() }
        } else {
            Asset::decode(body.as_slice())?
        };
        let dropped = Dropped::decode(body.as_slice())?;
        let (version, notes) = match db.annotation_rows(&[object.id])?.pop() {
            Some(row) => (row.version, Notes::decode(row.body.as_slice())?),
            None => (0, Notes::default()),
        };
        Ok(Self { object, reference, definition, dropped, version, notes })
    }

    fn etag(&self) -> String {
        format!("{}-{}", self.object.id, self.version)
    }

    /// An empty etag matches any.
    fn check_etag(&self, etag: &str) -> Result<()> {
        if etag.is_empty() || etag == self.etag() {
            return Ok(());
        }
        let name = &self.reference.full_name;
        let message = format!("the annotations of {name} have changed since they were read; read them again");
        Err(Error::new(Code::Aborted, "ETAG_MISMATCH", message))
    }

    fn save(&mut self, db: &mut Db<'_>, caller: &Caller, mut notes: Notes) -> Result<()> {
        notes.forget_lost(&self.definition.columns, &self.dropped);
        edit::check_size(notes.encoded_len())?;
        let (by, now) = (caller.name(), Some(time::now()));
        let audit = notes.audit.get_or_insert_with(|| Audit {
            creator: by.into(),
            create_time: now,
            ..Audit::default()
        });
        (audit.updater, audit.update_time) = (by.into(), now);
        self.version += 1;
        self.notes = notes;

        let (object_id, body) = (self.object.id, self.notes.encode_to_vec());
        db.put_annotation_row(&AnnotationRow { object_id, version: self.version, body })?;
        let author = Author::person(caller, self.object.metalake_id);
        let change = author.change(ChangeType::Annotated, &self.object, self.reference.full_name.clone());
        db.append_changes(vec![change])?;
        db.refresh_search(&[object_id])
    }

    fn present(self) -> Annotations {
        let etag = self.etag();
        let column_descriptions = self.notes.by_column_name(&self.definition.columns);
        let commented = self.definition.columns.into_iter().filter(|column| !column.comment.is_empty());
        Annotations {
            name: format!("{}{SUFFIX}", self.reference.name),
            description: self.notes.description,
            column_descriptions,
            external_links: self.notes.links,
            object: Some(self.reference),
            comment: self.definition.comment,
            column_comments: commented.map(|column| (column.name, column.comment)).collect(),
            audit: self.notes.audit,
            etag,
        }
    }
}

impl Db<'_> {
    /// An owner has that privilege too.
    fn require_annotate(&mut self, caller: &Caller, object: &Object, full_name: &str) -> Result<()> {
        let (place, what) =
            (Places::default().of(self, object)?, format!("{} {full_name}", kind_word(object.kind)));
        self.rights(caller, object.metalake_id)?.require(Privilege::Annotate, &place, &what)
    }
}

impl Core {
    pub async fn get_annotations(
        &self,
        caller: Caller,
        request: GetAnnotationsRequest,
    ) -> Result<Annotations> {
        self.read(move |db| Annotated::read(db, &caller, &request.name).map(Annotated::present)).await
    }

    pub async fn update_annotations(
        &self,
        caller: Caller,
        request: UpdateAnnotationsRequest,
    ) -> Result<Annotations> {
        let (given, mask) =
            (request.annotations.unwrap_or_default(), request.update_mask.unwrap_or_default());
        self.write(move |db| {
            let mut annotated = Annotated::read(db, &caller, &given.name)?;
            db.require_annotate(&caller, &annotated.object, &annotated.reference.full_name)?;
            annotated.check_etag(&given.etag)?;
            let notes = edit::apply(&annotated, &given, mask.paths)?;
            if notes != annotated.notes {
                annotated.save(db, &caller, notes)?;
            }
            Ok(annotated.present())
        })
        .await
    }
}
