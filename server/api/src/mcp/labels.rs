//! Labels, which Datris calls catalogs. The tools with that word have its names, arguments and replies.

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::json;
use tarn_proto::{LabelDeleteMode, ListLabelsRequest, SetItemLabelRequest, names::Collection};

use super::{
    compact::compact,
    paging::{page, page_size},
    tool::{Effect, Outcome, Tool},
};
use crate::{
    datris::{Catalog, catalogs, enabling},
    face::{Face, call, invalid},
};

/// Lists the labels, with how many items each has. A label groups taps, pipelines, ingestions and flows, and
/// is what other tools take as `catalog`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListLabels {
    /// Labels on a page: 50 by default, at most 200.
    #[serde(default)]
    limit: u32,
    #[serde(default)]
    page_token: String,
}

impl Tool for ListLabels {
    const NAME: &'static str = "list_labels";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, face: Face) -> Outcome {
        let (page_size, page_token) = (page_size(self.limit, 50), self.page_token);
        let found =
            call!(face.list_labels(ListLabelsRequest { parent: face.parent(), page_size, page_token }))?;
        Ok(page("labels", found.labels.iter().map(compact).collect(), &found.next_page_token))
    }
}

/// Moves one tap or one pipeline to a label, which is created if it is new, or takes its label away. How it
/// runs does not change. Labels are the user's own way of sorting, so do this only when asked.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetCatalog {
    /// Give this or `pipeline`.
    #[serde(default)]
    tap: String,
    #[serde(default)]
    pipeline: String,
    /// The label. Leave it out for none.
    #[serde(default)]
    catalog: String,
}

impl Tool for SetCatalog {
    const NAME: &'static str = "set_catalog";
    const EFFECT: Effect = Effect::Overwrites;

    async fn run(self, face: Face) -> Outcome {
        let (key, collection, name) = match (self.tap.is_empty(), self.pipeline.is_empty()) {
            (false, true) => ("tap", Collection::Taps, self.tap),
            (true, false) => ("pipeline", Collection::Pipelines, self.pipeline),
            _ => return Err(invalid("give either `tap` or `pipeline`").into()),
        };
        let item = collection.name(&face.metalake, &name);
        let item = call!(face.set_item_label(SetItemLabelRequest { item, label: self.catalog }))?;
        let label = Some(item.label).filter(|label| !label.is_empty());
        Ok(json!({key: name, "catalog": label}))
    }
}

/// Renames a label with all its items, at once. It never merges: the new name must be free. Tell the user of
/// any `affectedKeys`, which are API keys that stay narrowed to the old name.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RenameCatalog {
    /// The label.
    catalog: String,
    /// Letters, digits, `_` and `-`.
    new_name: String,
}

impl Tool for RenameCatalog {
    const NAME: &'static str = "rename_catalog";
    const EFFECT: Effect = Effect::Overwrites;

    async fn run(self, face: Face) -> Outcome {
        Ok(catalogs::renamed(Catalog::new(face, self.catalog), self.new_name).await?)
    }
}

/// Deletes a label, and leaves its items without one. It never deletes a tap, a pipeline or any data, and no
/// tool does.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeleteCatalog {
    /// The label.
    catalog: String,
}

impl Tool for DeleteCatalog {
    const NAME: &'static str = "delete_catalog";
    const EFFECT: Effect = Effect::Overwrites;

    async fn run(self, face: Face) -> Outcome {
        Ok(catalogs::deleted(Catalog::new(face, self.catalog), LabelDeleteMode::Detach, String::new())
            .await?)
    }
}

/// Sorts a label's taps into levels, each after the taps whose tables it reads, and says what each still
/// waits for. Taps that wait for each other are in `cycles`. `job` is the progress of the newest
/// `enable_catalog_ordered`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CatalogEnableOrder {
    /// The label.
    catalog: String,
}

impl Tool for CatalogEnableOrder {
    const NAME: &'static str = "catalog_enable_order";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, face: Face) -> Outcome {
        let catalog = Catalog::new(face, self.catalog);
        let mut shown = enabling::planned(&catalog).await?;
        let job = enabling::progress(catalog).await?;
        shown["job"] = job;
        Ok(shown)
    }
}

/// Starts a job that tests, enables and runs each of a label's taps in order, and skips those whose sources
/// landed no data. It returns at once. Wait for `jobId` with `get_run`, and leave those taps alone until it
/// has ended.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EnableCatalogOrdered {
    /// The label.
    catalog: String,
}

impl Tool for EnableCatalogOrdered {
    const NAME: &'static str = "enable_catalog_ordered";
    const EFFECT: Effect = Effect::Overwrites;
    const REACHES_OUT: bool = true;

    async fn run(self, face: Face) -> Outcome {
        enabling::started(Catalog::new(face, self.catalog), None, false).await
    }
}
