//! The tags that ingestions give.

use std::collections::{BTreeSet, HashMap};

use prost::Message;
use tarn_proto::{IndexEntry, IngestionSource, Privilege, Tag, names};
use tarn_store::{
    Claim, Id,
    attachments::{Attachment, NO_COLUMN},
};

use crate::{
    Caller, Error, Result,
    access::{Place, denied},
    db::Db,
    index::Author,
    record::{Record, check_name},
};

impl Db<'_> {
    /// Attaches the tags in these claims, whose ingestion must have none on their objects yet.
    pub fn give_tags(&mut self, author: &Author, claims: &[Claim]) -> Result<()> {
        let (mut ids, mut rows) = (HashMap::<String, Id>::new(), Vec::new());
        for claim in claims.iter().filter(|claim| !claim.marks.is_empty()) {
            let (object_id, ingestion_id) = (claim.object_id, claim.ingestion_id);
            let names: BTreeSet<String> =
                IndexEntry::decode(claim.marks.as_slice())?.tags.into_iter().collect();
            // A placeholder can be filled with anything.
            for name in names.into_iter().filter(|name| check_name("tags", name).is_ok()) {
                let mark_id = match ids.get(&name) {
                    Some(id) => *id,
                    None => self.given_tag_id(author, ingestion_id, &name)?,
                };
                ids.insert(name, mark_id);
                rows.push(Attachment { object_id, column_id: NO_COLUMN, mark_id, ingestion_id });
            }
        }
        Ok(self.insert_attachments(&rows)?)
    }

    /// A tag that is missing is created, and belongs to the ingestion's owner.
    fn given_tag_id(&mut self, author: &Author, ingestion_id: Id, name: &str) -> Result<Id> {
        if let Some(tag) = self.find::<Tag>(author.metalake_id, name)? {
            return Ok(tag.id);
        }
        let mut tag = Record::new(author.metalake_id, name, Tag::default());
        self.insert(&author.caller, &mut tag)?;
        self.own_like_item(ingestion_id, tag.id)?;
        Ok(tag.id)
    }

    /// An ingestion names its tags, so its next run would undo a rename or a deletion.
    pub(super) fn check_not_given(&mut self, tag: &Record<Tag>) -> Result<()> {
        if !self.is_given_by_ingestion(tag.id)? {
            return Ok(());
        }
        let name = names::full_name([&tag.name]);
        let message = format!("an ingestion gives tag {name}; first take it out of its `tags`, and run it");
        Err(Error::refused("TAG_FROM_INGESTION", message))
    }

    /// Whoever adds a tag to an ingestion must be allowed to do by hand what its runs will do.
    pub fn require_given_tags(
        &mut self,
        caller: &Caller,
        metalake_id: Id,
        old: &[IngestionSource],
        new: &[IngestionSource],
    ) -> Result<()> {
        let rights = self.rights(caller, metalake_id)?;
        let may_create = rights.allows(Privilege::CreateTag, &Place::Metalake);
        let kept: BTreeSet<&String> = old.iter().flat_map(|source| &source.tags).collect();
        for name in new.iter().flat_map(|source| &source.tags).filter(|name| !kept.contains(name)) {
            let (is_allowed, needed) = if name.contains("${") {
                let may_apply = rights.allows(Privilege::ApplyTag, &Place::Metalake);
                (may_create && may_apply, "CREATE_TAG and APPLY_TAG on the metalake")
            } else {
                let tag = self.find::<Tag>(metalake_id, name)?;
                let is_allowed =
                    tag.map_or(may_create, |tag| rights.allows(Privilege::ApplyTag, &tag.place()));
                (is_allowed, "APPLY_TAG, or CREATE_TAG if it is new,")
            };
            if !is_allowed {
                return Err(denied(format!("{} lacks {needed} for tag {name:.255}", caller.name())));
            }
        }
        Ok(())
    }
}
