//! The body of a PUT: `{"updates": [{"@type": …}, …]}`.

use prost_types::FieldMask;
use tarn_core::{Error, Result};
use tarn_proto::{Alteration, Properties, Property};

use super::{at::At, fields::Fields, refusal::unsupported};

pub struct Update<'a> {
    pub kind: String,
    pub fields: Fields<'a>,
}

pub fn updates(at: &At) -> Result<Vec<Update<'_>>> {
    let listed = at.body()?.some_objects("updates")?;
    listed.into_iter().map(|fields| fields.text("@type").map(|kind| Update { kind, fields })).collect()
}

impl Update<'_> {
    pub fn unsupported(&self) -> Error {
        unsupported(format!("Tarn cannot apply the update `{:.100}` here", self.kind))
    }

    /// One of the four that most objects take. Any other is refused.
    pub fn common(&self) -> Result<Alteration> {
        let fields = self.fields;
        match self.kind.as_str() {
            "rename" => fields.text("newName").map(Alteration::Rename),
            "updateComment" => fields.optional("newComment").map(Alteration::SetComment),
            "removeComment" => Ok(Alteration::SetComment(String::new())),
            "setProperty" => Ok(Alteration::SetProperty(Property {
                key: fields.text("property")?,
                value: fields.required("value")?,
            })),
            "removeProperty" => fields.text("property").map(Alteration::RemoveProperty),
            _ => Err(self.unsupported()),
        }
    }
}

/// What a list of updates comes to, for the resources that take a mask.
#[derive(Default)]
pub struct Edits {
    pub new_name: Option<String>,
    pub comment: Option<String>,
    pub set: Properties,
    pub removed: Vec<String>,
}

impl Edits {
    pub fn of(at: &At) -> Result<Self> {
        let mut edits = Self::default();
        for update in updates(at)? {
            edits.add(&update)?;
        }
        Ok(edits)
    }

    pub fn add(&mut self, update: &Update<'_>) -> Result<()> {
        match update.common()? {
            Alteration::Rename(name) => self.new_name = Some(name),
            Alteration::SetComment(comment) => self.comment = Some(comment),
            Alteration::SetProperty(Property { key, value }) => {
                self.removed.retain(|removed| *removed != key);
                self.set.insert(key, value);
            }
            Alteration::RemoveProperty(key) => {
                self.set.remove(&key);
                self.removed.push(key);
            }
            _ => return Err(update.unsupported()),
        }
        Ok(())
    }

    /// Nothing if only the name changes.
    pub fn mask(&self) -> Option<FieldMask> {
        let keys = self.set.keys().chain(&self.removed).map(|key| format!("properties.{key}"));
        let paths: Vec<String> = self.comment.iter().map(|_| "comment".to_owned()).chain(keys).collect();
        (!paths.is_empty()).then_some(FieldMask { paths })
    }
}
