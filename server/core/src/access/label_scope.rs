//! How far a key that is narrowed to a label reaches. It adds nothing to what its user holds.

use std::collections::HashSet;

use tarn_proto::Privilege;
use tarn_store::Id;

use super::Place;

/// What it takes on the metalake to make items, and the label itself.
const MAKING: [Privilege; 6] = [
    Privilege::CreateTap,
    Privilege::CreatePipeline,
    Privilege::CreateIngestion,
    Privilege::WriteScript,
    Privilege::UseLanguageModel,
    Privilege::ManageLabels,
];

#[derive(Default)]
pub(crate) struct LabelScope {
    /// No label need have it.
    pub name: String,
    /// The label, its items, its ingestions' own connections, and what its items have produced.
    pub ids: HashSet<Id>,
    /// The schemas that lead to those, each with its catalog.
    pub schemas: HashSet<(Id, String)>,
}

impl LabelScope {
    pub(super) fn holds(&self, place: &Place) -> bool {
        matches!(place, Place::Member(_, id) | Place::Asset { id, .. } if self.ids.contains(id))
    }

    pub(super) fn covers(&self, privilege: Privilege, place: &Place) -> bool {
        match (privilege, place) {
            (_, Place::Metalake) => MAKING.contains(&privilege),
            (Privilege::UseCatalog, Place::Catalog(id)) => {
                self.schemas.iter().any(|(catalog_id, _)| catalog_id == id)
            }
            (Privilege::UseSchema | Privilege::CreateFlow, Place::Schema { catalog_id, name }) => {
                self.schemas.contains(&(*catalog_id, name.clone()))
            }
            _ => self.holds(place),
        }
    }
}
