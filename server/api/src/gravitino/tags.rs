//! Tags, and the objects that they are on.

use serde_json::{Value, json};
use tarn_core::{Code, Result};
use tarn_proto::{
    AppliedTag, AttachTagsRequest, CreateTagRequest, DeleteTagRequest, DetachTagsRequest, GetTagRequest,
    ListObjectTagsRequest, ListTagObjectsRequest, ListTagsRequest, RenameTagRequest, Tag, TagTarget,
    UpdateTagRequest,
    names::{Collection, last_part},
};

use super::{
    Refusal, Reply,
    at::{At, all, peek},
    objects::{self, Association, Object},
    refusal::not_found,
    shown,
    updates::Edits,
};
use crate::face::call;

const NO_SUCH_TAG: &str = "NoSuchTagException";

fn show(tag: &Tag) -> Value {
    shown::described(&last_part(&tag.name), &tag.comment, &tag.properties, tag.audit.as_ref())
}

pub async fn list(at: &At) -> Reply {
    let tags = all!(at.list_tags(ListTagsRequest { parent: at.parent() }).tags)?;
    if at.flag("details")? {
        return Ok(json!({"tags": tags.iter().map(show).collect::<Value>()}));
    }
    Ok(shown::names(tags.iter().map(|tag| &tag.name)))
}

pub async fn get(at: &At) -> Reply {
    let tag = call!(at.get_tag(GetTagRequest { name: at.member(Collection::Tags) }))?;
    Ok(json!({"tag": show(&tag)}))
}

pub async fn create(at: &At) -> Reply {
    let body = at.body()?;
    let tag = Some(Tag {
        comment: body.optional("comment")?,
        properties: body.optional("properties")?,
        ..Tag::default()
    });
    let request = CreateTagRequest { parent: at.parent(), tag_id: body.text("name")?, tag };
    let created = call!(at.create_tag(request))?;
    Ok(json!({"tag": show(&created)}))
}

pub async fn alter(at: &At) -> Reply {
    let (name, edits, mut altered) = (at.member(Collection::Tags), Edits::of(at)?, Tag::default());
    if let Some(mask) = edits.mask() {
        let (comment, properties) = (edits.comment.unwrap_or_default(), edits.set);
        let tag = Some(Tag { name: name.clone(), comment, properties, ..Tag::default() });
        altered = call!(at.update_tag(UpdateTagRequest { tag, update_mask: Some(mask) }))?;
    }
    if let Some(new_tag_id) = edits.new_name {
        let request = RenameTagRequest { name, new_tag_id, etag: altered.etag };
        altered = call!(at.rename_tag(request))?;
    }
    Ok(json!({"tag": show(&altered)}))
}

pub async fn delete(at: &At) -> Reply {
    let request = DeleteTagRequest { name: at.member(Collection::Tags), etag: String::new() };
    at.dropped(call!(at.delete_tag(request))).await
}

pub async fn objects(at: &At) -> Reply {
    let tagged =
        all!(at.list_tag_objects(ListTagObjectsRequest { name: at.member(Collection::Tags) }).objects)?;
    let shown: Value =
        tagged.iter().filter_map(|it| objects::show(&it.object.as_ref()?.name, &it.column)).collect();
    Ok(json!({"metadataObjects": shown}))
}

async fn applied_to(at: &At, object: &Object) -> Result<Vec<AppliedTag>> {
    let (holder, part) = (object.name.clone(), object.column.clone());
    let mut applied = all!(at.list_object_tags(ListObjectTagsRequest { name: holder, column: part }).tags)?;
    // A table's list also has its columns' tags.
    applied.retain(|tag| tag.column == object.column);
    Ok(applied)
}

/// Whoever sees an object sees the names of its tags, but the rest only of those that they may apply.
async fn show_applied(at: &At, applied: &AppliedTag) -> Result<Value> {
    let name = Collection::Tags.name(&at.metalake, &applied.tag);
    let tag = match peek!(at.get_tag(GetTagRequest { name: name.clone() })) {
        Err(error) if error.code == Code::PermissionDenied => Tag { name, ..Tag::default() },
        found => found?,
    };
    let mut shown = show(&tag);
    shown["inherited"] = json!(applied.inherited);
    Ok(shown)
}

pub async fn list_on_object(at: &At) -> Reply {
    let applied = applied_to(at, &Object::in_path(at).await?).await?;
    if !at.flag("details")? {
        return Ok(json!({"names": applied.into_iter().map(|it| it.tag).collect::<Value>()}));
    }
    let mut tags = Vec::new();
    for tag in &applied {
        tags.push(show_applied(at, tag).await?);
    }
    Ok(json!({"tags": tags}))
}

pub async fn get_on_object(at: &At) -> Reply {
    let (applied, name) = (applied_to(at, &Object::in_path(at).await?).await?, at.part("name"));
    let Some(found) = applied.into_iter().find(|it| it.tag == name) else {
        return Err(Refusal::named(
            NO_SUCH_TAG,
            not_found(format!("{} has no tag {name}", at.part("object"))),
        ));
    };
    let tag = show_applied(at, &found).await?;
    Ok(json!({"tag": tag}))
}

async fn directly_on(at: &At, object: &Object) -> Result<Vec<String>> {
    Ok(applied_to(at, object).await?.into_iter().filter(|it| !it.inherited).map(|it| it.tag).collect())
}

pub async fn associate(at: &At) -> Reply {
    let object = Object::in_path(at).await?;
    let held = directly_on(at, &object).await?;
    let Association { added, removed } = Association::of(at, ["tagsToAdd", "tagsToRemove"], &held, "Tag")?;
    let targets = vec![TagTarget { object: object.name.clone(), column: object.column.clone() }];
    if !added.is_empty() {
        let request = AttachTagsRequest { parent: at.parent(), tags: added, targets: targets.clone() };
        call!(at.attach_tags(request))
            .map_err(|error| Refusal::named_if(Code::NotFound, NO_SUCH_TAG, error))?;
    }
    if !removed.is_empty() {
        call!(at.detach_tags(DetachTagsRequest { parent: at.parent(), tags: removed, targets }))?;
    }
    let names = directly_on(at, &object).await?;
    Ok(json!({"names": names}))
}
