//! Naming, listing and suggesting tags.

use tarn_proto::{
    AppliedTag, ListObjectTagsRequest, ListTagObjectsRequest, ListTagsRequest, SuggestTagsRequest,
    SuggestTagsResponse, Tag, TaggedObject, names::Collection,
};

use crate::{Client, Items, lists::paged, streams::replies};

impl Client {
    pub fn tag_name(&self, tag: &str) -> String {
        Collection::Tags.name(self.metalake(), tag)
    }

    pub fn list_tags(&self) -> Items<Tag> {
        paged!(self.tags(), list_tags, tags, ListTagsRequest { parent: self.metalake_name() })
    }

    /// The tags of the object with this resource name or, unless `column` is empty, of that column.
    pub fn list_object_tags(&self, object: &str, column: &str) -> Items<AppliedTag> {
        paged!(
            self.tags(),
            list_object_tags,
            tags,
            ListObjectTagsRequest { name: object.to_owned(), column: column.to_owned() }
        )
    }

    /// What the tag with this resource name is directly on.
    pub fn list_tag_objects(&self, tag: &str, with_removed: bool) -> Items<TaggedObject> {
        paged!(
            self.tags(),
            list_tag_objects,
            objects,
            ListTagObjectsRequest { name: tag.to_owned(), show_removed: with_removed }
        )
    }

    /// The columns that lineage says should have a tag. `tag` is its own name, or empty for every tag.
    pub fn suggest_tags(&self, tag: &str) -> Items<SuggestTagsResponse> {
        let (mut tags, request) =
            (self.tags(), SuggestTagsRequest { parent: self.metalake_name(), tag: tag.to_owned() });
        replies(async move { tags.suggest_tags(request).await })
    }
}
