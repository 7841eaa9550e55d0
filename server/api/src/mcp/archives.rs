//! Exporting and restoring a label, with the names, arguments and replies of Datris's tools.

use base64::{Engine, prelude::BASE64_STANDARD};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};
use tarn_core::Result;
use tarn_proto::{
    ExportLabelRequest, FieldToReenter, LabelItem, LabelItemKind, ListLabelItemsRequest, RestoreLabelRequest,
    RestoreLabelResponse, RestoreMode, StepOrigin,
    names::{Collection, last_part},
};

use super::tool::{Effect, Outcome, Tool, from_base64};
use crate::{
    datris::catalogs::{failures, name_of, names},
    face::{Face, PAGE_SIZE, all_pages, call},
};

fn to_reenter(fields: &[FieldToReenter]) -> Value {
    let each = fields.iter();
    each.map(|it| json!({"name": it.item.as_ref().map(name_of), "field": it.field, "reason": it.reason}))
        .collect()
}

fn names_of_kind(items: &[LabelItem], kind: LabelItemKind) -> Value {
    items.iter().filter(|item| item.kind() == kind).map(name_of).collect()
}

async fn items_of(face: &Face, label: &str, page_token: String) -> Result<(Vec<LabelItem>, String)> {
    let request = ListLabelItemsRequest { parent: label.to_owned(), page_size: PAGE_SIZE, page_token };
    let page = call!(face.list_label_items(request))?;
    Ok((page.items, page.next_page_token))
}

/// Packs a label's taps, pipelines, ingestions and flows into a zip file, without credentials or rows. Read
/// `manifest` to learn what is in it, and give `archiveBase64` to `restore_catalog` exactly as it is.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExportCatalog {
    /// The label.
    catalog: String,
    /// Leave out the archive itself, which can be megabytes long.
    #[serde(default)]
    manifest_only: bool,
}

impl Tool for ExportCatalog {
    const NAME: &'static str = "export_catalog";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, face: Face) -> Outcome {
        let name = Collection::Labels.name(&face.metalake, &self.catalog);
        let exported = call!(face.export_label(ExportLabelRequest { name: name.clone() }))?;
        let items = all_pages(|page_token| items_of(&face, &name, page_token)).await?;
        let manifest = json!({
            "catalog": exported.label,
            "taps": names_of_kind(&items, LabelItemKind::Tap),
            "pipelines": names_of_kind(&items, LabelItemKind::Pipeline),
            "ingestions": names_of_kind(&items, LabelItemKind::Ingestion),
            "flows": names_of_kind(&items, LabelItemKind::Flow),
            "requiredSecrets": exported.secrets,
            "omittedFields": to_reenter(&exported.omitted_fields),
            "warnings": exported.warnings,
        });
        let mut shown = json!({"manifest": manifest, "sizeBytes": exported.archive.len()});
        if !self.manifest_only {
            shown["archiveBase64"] = Value::String(BASE64_STANDARD.encode(&exported.archive));
        }
        Ok(shown)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    New,
    Overwrite,
}

/// Saves the items of an archive from `export_catalog` under a label. It never merges, and items keep their
/// names, so it is refused if one is taken. Taps come back disabled: `enable_catalog_ordered` brings them
/// into service. Tell the user of `failed`, `missingSecrets` and `fieldsToReenter`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RestoreCatalog {
    /// The label to restore it as.
    catalog: String,
    archive_base64: String,
    /// `new`, the default, needs a label that does not exist. `overwrite` replaces the label's items with the
    /// archive's, and deletes those that the archive lacks.
    mode: Option<Mode>,
    /// For `overwrite`: the label's name again. Ask the user first.
    #[serde(default)]
    confirm: String,
    /// Whether taps go on from their archived cursors. True by default.
    restore_state: Option<bool>,
    /// Have the code model write the generated rules and transforms anew.
    #[serde(default)]
    regenerate_scripts: bool,
    /// Change nothing, and list the `clashes` and what would be deleted.
    #[serde(default)]
    dry_run: bool,
}

fn present_restore(done: &RestoreLabelResponse) -> Value {
    let steps = |origin: StepOrigin| -> Value {
        let of_origin = done.steps.iter().filter(|step| step.origin() == origin);
        of_origin.map(|it| json!({"pipeline": it.pipeline, "field": it.field, "reason": it.reason})).collect()
    };
    json!({
        "catalog": last_part(&done.label),
        "restored": names(&done.restored),
        "deleted": names(&done.deleted),
        "failed": failures(&done.failed),
        "missingSecrets": done.missing_secrets,
        "uncheckedSecrets": done.unchecked_secrets,
        "fieldsToReenter": to_reenter(&done.fields_to_reenter),
        "pausedSchedules": names(&done.paused),
        "scriptsImported": steps(StepOrigin::Imported),
        "scriptsRegenerated": steps(StepOrigin::Regenerated),
        "scriptsKept": steps(StepOrigin::Kept),
        "warnings": done.warnings,
    })
}

impl Tool for RestoreCatalog {
    const NAME: &'static str = "restore_catalog";
    const EFFECT: Effect = Effect::Overwrites;
    const REACHES_OUT: bool = true;

    async fn run(self, face: Face) -> Outcome {
        let mode = match self.mode {
            Some(Mode::Overwrite) => RestoreMode::Overwrite,
            Some(Mode::New) | None => RestoreMode::Create,
        };
        let request = RestoreLabelRequest {
            parent: face.parent(),
            archive: from_base64("archive_base64", &self.archive_base64)?,
            label_id: self.catalog,
            mode: mode.into(),
            confirm: self.confirm,
            no_state: self.restore_state == Some(false),
            regenerate_scripts: self.regenerate_scripts,
            validate_only: self.dry_run,
        };
        let done = call!(face.restore_label(request))?;
        let mut shown = present_restore(&done);
        if self.dry_run {
            shown["dryRun"] = json!(true);
            shown["clashes"] = json!(done.clashes);
        }
        Ok(shown)
    }
}
