//! Naming and listing labels and their items.

use tarn_proto::{Label, LabelItem, ListLabelItemsRequest, ListLabelsRequest, names::Collection};

use crate::{Client, Items, lists::paged};

impl Client {
    /// The server cleans the name.
    pub fn label_name(&self, label: &str) -> String {
        Collection::Labels.name(self.metalake(), label)
    }

    pub fn list_labels(&self) -> Items<Label> {
        paged!(self.labels(), list_labels, labels, ListLabelsRequest { parent: self.metalake_name() })
    }

    /// Takes a label's own name, or `Uncataloged`.
    pub fn list_label_items(&self, label: &str) -> Items<LabelItem> {
        paged!(
            self.labels(),
            list_label_items,
            items,
            ListLabelItemsRequest { parent: self.label_name(label) }
        )
    }
}
