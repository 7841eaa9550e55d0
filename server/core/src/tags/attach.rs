//! Putting tags on objects, and asking what is where.

use std::collections::{BTreeMap, HashMap};

use tarn_proto::{
    AppliedTag, AttachTagsRequest, AttachTagsResponse, DetachTagsRequest, DetachTagsResponse,
    ListObjectTagsRequest, ListObjectTagsResponse, ListTagObjectsRequest, ListTagObjectsResponse, Tag,
};
use tarn_store::attachments::NO_COLUMN;

use crate::{
    Caller, Core, Result,
    attachments::{AppliedMarks, Batch},
    paging::{Cursor, Pager},
    record::Body,
};

/// A column's own tags, and as inherited, those of its asset.
fn reaching_column(applied: AppliedMarks<'_>, asset_id: i64, column_id: i64) -> AppliedMarks<'_> {
    let mut reaching = AppliedMarks::new();
    for ((on, name), mut how) in applied {
        if on == NO_COLUMN {
            how.from = how.from.or(Some(asset_id));
            reaching.entry((column_id, name)).or_insert(how);
        } else if on == column_id {
            reaching.insert((column_id, name), how);
        }
    }
    reaching
}

impl Core {
    pub async fn attach_tags(
        &self,
        caller: Caller,
        request: AttachTagsRequest,
    ) -> Result<AttachTagsResponse> {
        let batch = Batch { parent: request.parent, marks: request.tags, targets: request.targets };
        Ok(AttachTagsResponse { attached_count: self.attach::<Tag>(caller, batch).await? })
    }

    pub async fn detach_tags(
        &self,
        caller: Caller,
        request: DetachTagsRequest,
    ) -> Result<DetachTagsResponse> {
        let batch = Batch { parent: request.parent, marks: request.tags, targets: request.targets };
        Ok(DetachTagsResponse { detached_count: self.detach::<Tag>(caller, batch).await? })
    }

    pub async fn list_object_tags(
        &self,
        caller: Caller,
        request: ListObjectTagsRequest,
    ) -> Result<ListObjectTagsResponse> {
        let holder = self.holder(&caller, &request.name, !request.column.is_empty()).await?;
        let query = ("object tags", &request.name, &request.column);
        let pager = Pager::new(query, request.page_size, &request.page_token)?;
        self.read(move |db| {
            let ids = [vec![holder.id], holder.above.clone()].concat();
            let sources = db.names_above(&holder.metalake.name, &ids)?;
            let attached = db.attached(Tag::KIND, ids)?;
            let mut applied = attached.applied(holder.id, &holder.above);
            let mut columns: HashMap<i64, &str> = HashMap::from([(NO_COLUMN, "")]);
            if request.column.is_empty() {
                columns.extend(holder.columns.iter().map(|(name, id)| (*id, name.as_str())));
            } else {
                let column_id = holder.column_id(&request.column)?;
                applied = reaching_column(applied, holder.id, column_id);
                columns.insert(column_id, &request.column);
            }

            let mut by_name = BTreeMap::new();
            for ((column_id, tag), how) in applied {
                let Some(&column) = columns.get(&column_id) else { continue };
                let shown = AppliedTag {
                    tag: tag.into(),
                    column: column.into(),
                    inherited: how.from.is_some(),
                    inherited_from: how.from.and_then(|id| sources.get(&id).cloned()).unwrap_or_default(),
                    by_person: how.by_person,
                    by_ingestion: how.by_ingestion,
                };
                by_name.insert((column, tag), shown);
            }
            let after = (pager.after.tiebreak.as_str(), pager.after.text.as_str());
            let mut tags: Vec<AppliedTag> =
                by_name.into_iter().filter(|(key, _)| *key > after).map(|(_, shown)| shown).collect();
            let next_page_token = pager
                .cut(&mut tags, |last| Cursor { tiebreak: last.column.clone(), ..Cursor::text(&last.tag) });
            Ok(ListObjectTagsResponse { tags, next_page_token })
        })
        .await
    }

    pub async fn list_tag_objects(
        &self,
        caller: Caller,
        request: ListTagObjectsRequest,
    ) -> Result<ListTagObjectsResponse> {
        self.read(move |db| {
            let page = (request.page_size, request.page_token.as_str());
            let (objects, next_page_token) =
                db.page_of_marked::<Tag>(&caller, &request.name, page, request.show_removed)?;
            Ok(ListTagObjectsResponse { objects, next_page_token })
        })
        .await
    }
}
