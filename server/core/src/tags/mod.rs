//! Tags: words on catalogs, schemas, assets and columns.

mod attach;
mod given;
mod read;
mod suggest;

pub(crate) use read::ObjectTags;
use tarn_proto::{
    Audit, CreateTagRequest, DeleteTagRequest, GetTagRequest, ListTagsRequest, ListTagsResponse, Privilege,
    RenameTagRequest, Tag, UpdateTagRequest, names::Collection,
};
use tarn_store::Id;

use crate::{
    Caller, Core, Result,
    attachments::Mark,
    db::Db,
    members::Members,
    namespaces::{Edit, masked},
    record::{Body, Record},
};

impl Body for Tag {
    const KIND: &'static str = "tag";

    fn audit(&mut self) -> &mut Option<Audit> {
        &mut self.audit
    }
}

impl Mark for Tag {
    const COLLECTION: Collection = Collection::Tags;
    const CREATE: Privilege = Privilege::CreateTag;
    const APPLY: Privilege = Privilege::ApplyTag;
    const FIELDS: (&'static str, &'static str) = ("tags", "targets");

    fn refresh(db: &mut Db<'_>, object_ids: &[Id]) -> Result<()> {
        db.refresh_search(object_ids)
    }
}

fn present(metalake: &str, record: Record<Tag>) -> Tag {
    Tag {
        name: Collection::Tags.name(metalake, &record.name),
        id: record.id.to_string(),
        etag: record.etag(),
        properties: masked(None, record.body.properties),
        ..record.body
    }
}

impl Core {
    pub async fn list_tags(&self, caller: Caller, request: ListTagsRequest) -> Result<ListTagsResponse> {
        self.read(move |db| {
            let Members { metalake, page, next_page_token, .. } =
                db.members::<Tag>(&caller, &request.parent, request.page_size, &request.page_token)?;
            let tags = page.into_iter().map(|record| present(&metalake.name, record)).collect();
            Ok(ListTagsResponse { tags, next_page_token })
        })
        .await
    }

    pub async fn get_tag(&self, caller: Caller, request: GetTagRequest) -> Result<Tag> {
        self.read(move |db| {
            let (metalake, record) = db.member::<Tag>(&caller, Collection::Tags, &request.name)?;
            Ok(present(&metalake.name, record))
        })
        .await
    }

    pub async fn create_tag(&self, caller: Caller, request: CreateTagRequest) -> Result<Tag> {
        self.write(move |db| {
            let metalake = db.parent_of_new_mark::<Tag>(&caller, &request.parent)?;
            let Tag { comment, properties, .. } = request.tag.unwrap_or_default();
            let body = Tag { comment, properties, ..Tag::default() };
            let mut record = Record::new(metalake.id, request.tag_id, body);
            db.insert_mark(&caller, &mut record)?;
            Ok(present(&metalake.name, record))
        })
        .await
    }

    pub async fn update_tag(&self, caller: Caller, request: UpdateTagRequest) -> Result<Tag> {
        let Tag { name, comment, properties, etag, .. } = request.tag.unwrap_or_default();
        let edit = Edit { comment, properties, mask: request.update_mask };
        self.write(move |db| {
            let (metalake, mut record) = db.owned_mark::<Tag>(&caller, &name, &etag)?;
            edit.apply_plain(&mut record.body.comment, &mut record.body.properties)?;
            db.save(&caller, &mut record)?;
            Ok(present(&metalake.name, record))
        })
        .await
    }

    pub async fn rename_tag(&self, caller: Caller, request: RenameTagRequest) -> Result<Tag> {
        self.write(move |db| {
            let (metalake, mut record) = db.owned_mark::<Tag>(&caller, &request.name, &request.etag)?;
            if record.name != request.new_tag_id {
                db.check_not_given(&record)?;
                db.rename_mark(&caller, &mut record, request.new_tag_id)?;
            }
            Ok(present(&metalake.name, record))
        })
        .await
    }

    pub async fn delete_tag(&self, caller: Caller, request: DeleteTagRequest) -> Result<()> {
        self.write(move |db| {
            let (_, record) = db.owned_mark::<Tag>(&caller, &request.name, &request.etag)?;
            db.check_not_given(&record)?;
            db.remove_mark(&caller, &record)
        })
        .await
    }
}
