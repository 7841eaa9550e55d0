//! How tags look to people.

use tarn_proto::{
    AppliedTag, AssetKind, ObjectReference, Tag, TagSuggestion, TaggedObject,
    names::{full_name, last_part},
};

use crate::output::{
    Facts, Show,
    text::{fact, marks, properties, word},
};

impl Show for Tag {
    const HEADER: &'static [&'static str] = &["NAME", "COMMENT"];

    fn row(&self) -> Vec<String> {
        vec![last_part(&self.name), self.comment.clone()]
    }

    fn more_facts(&self) -> Facts {
        let creator = self.audit.as_ref().map(|audit| audit.creator.clone()).unwrap_or_default();
        [properties(&self.properties), vec![fact("creator", creator), fact("etag", &self.etag)]].concat()
    }
}

impl Show for AppliedTag {
    const HEADER: &'static [&'static str] = &["TAG", "COLUMN", "INHERITED FROM", "GIVEN BY"];

    fn row(&self) -> Vec<String> {
        let givers = marks(&[(self.by_person, "person"), (self.by_ingestion, "ingestion")]);
        vec![self.tag.clone(), self.column.clone(), self.inherited_from.clone(), givers]
    }
}

impl Show for ObjectReference {
    const HEADER: &'static [&'static str] = &["NAME", "KIND", "STATE"];

    fn row(&self) -> Vec<String> {
        let kind = if self.kind() == AssetKind::Unspecified { "schema" } else { self.kind().word() };
        vec![self.full_name.clone(), kind.into(), word(self.state())]
    }
}

impl Show for TaggedObject {
    const HEADER: &'static [&'static str] = &["NAME", "KIND", "STATE", "COLUMN"];

    fn row(&self) -> Vec<String> {
        [self.object.clone().unwrap_or_default().row(), vec![self.column.clone()]].concat()
    }
}

fn column_name(step: &TaggedObject) -> String {
    let object = step.object.as_ref().map_or("", |object| object.full_name.as_str());
    format!("{object}.{}", full_name([&step.column]))
}

impl Show for TagSuggestion {
    const HEADER: &'static [&'static str] = &["TAG", "COLUMN", "PATH"];

    fn row(&self) -> Vec<String> {
        let path: Vec<String> = self.path.iter().map(column_name).collect();
        vec![self.tag.clone(), self.target.as_ref().map(column_name).unwrap_or_default(), path.join(" -> ")]
    }
}
