//! Deleting a label with its items and their data. Some of that is outside the store, so each item goes
//! by its own call, with all the checks of that call, and one that fails stops no other.

use std::collections::BTreeMap;

use tarn_proto::{
    AssetKind, DeleteFlowRequest, DeleteIngestionRequest, DeleteLabelRequest, DeleteLabelResponse,
    DeletePipelineRequest, DeleteTapRequest, LabelItemFailure, PipelineDeletion,
};
use tarn_store::Id;

use super::{SavedLabel, items::listed_item, name::words, regroup::Changeable};
use crate::{
    Caller, Code, Core, Error, Result,
    access::Rights,
    db::Db,
    index::Author,
    ingestions::SavedIngestion,
    items::{Item, ItemKind},
    managed::Managed,
    namespaces::{asset_words, is_owner},
    pipelines::SavedPipeline,
    record::Record,
    taps::SavedTap,
};

/// What feeds or reads another item goes before it.
const ORDER: [ItemKind; 4] = [ItemKind::Tap, ItemKind::Flow, ItemKind::Pipeline, ItemKind::Ingestion];

/// A table or artifact that one of the label's flows has written.
struct Written {
    asset: Managed,
    /// Whether one of them also made it.
    is_made: bool,
}

/// How the deletion of one item ended.
enum Fate {
    Deleted {
        warnings: Vec<String>,
    },
    /// Someone else has moved or deleted it.
    Left,
}

/// What the caller may be told of an error.
fn cause(error: Error) -> String {
    if error.code != Code::Internal {
        return error.message;
    }
    tracing::error!(%error, "cannot delete what a label holds");
    "an internal error, which the server's log explains".into()
}

impl Db<'_> {
    /// The item as it is now, with its etag, if it is still the label's. Moving it changes that etag.
    fn still_labelled(&mut self, label: &Record<SavedLabel>, item_id: Id) -> Result<Option<(Item, String)>> {
        let Some(item) = self.item(item_id)? else { return Ok(None) };
        // Before the label, since on PostgreSQL a move can come between two reads.
        let etag = match item.kind {
            ItemKind::Tap => self.record::<SavedTap>(item_id)?.map(|it| it.etag()),
            ItemKind::Pipeline => self.record::<SavedPipeline>(item_id)?.map(|it| it.etag()),
            ItemKind::Ingestion => self.record::<SavedIngestion>(item_id)?.map(|it| it.etag()),
            ItemKind::Flow => self.managed_by_id(item_id)?.map(|it| it.etag()),
            ItemKind::Label | ItemKind::Onboarding => None,
        };
        if self.label_of(item_id)? != label.name {
            return Ok(None);
        }
        self.check_label_unlocked(label)?;
        self.require_idle(item_id, &item.words())?;
        Ok(etag.map(|etag| (item, etag)))
    }

    /// A virtual table is left out, since it goes with its flow.
    fn written_by(&mut self, item: &Item) -> Result<Vec<Written>> {
        let mut written = Vec::new();
        if item.kind == ItemKind::Flow {
            for product in self.products_of(&[item.id])? {
                let asset =
                    self.managed_by_id(product.object_id)?.filter(|it| it.name.kind != AssetKind::View);
                written.extend(asset.map(|asset| Written { asset, is_made: product.is_creator }));
            }
        }
        Ok(written)
    }

    /// After the flows have gone. Gives a warning if it stays.
    fn drop_written(
        &mut self,
        caller: &Caller,
        rights: &Rights,
        written: &Written,
    ) -> Result<Option<String>> {
        let then = &written.asset;
        let now = self.managed_by_id(then.object.id)?;
        let Some(now) = now.filter(|now| now.asset.create_time == then.asset.create_time) else {
            return Ok(None);
        };
        if !rights.sees(&now.place) {
            return Ok(Some("something that a flow wrote is kept, since you cannot see it".into()));
        }
        let why = if !written.is_made {
            "it was there before the label's flows wrote to it"
        } else if !self.producers_of(now.object.id)?.is_empty() {
            "another item has written to it too"
        } else {
            is_owner(rights, &now.place, &asset_words(&now.name))?;
            now.held.check_writable()?;
            if now.name.kind != AssetKind::Table || self.readers_of(&now)?.is_empty() {
                return self.drop_managed(&Author::person(caller, rights.metalake_id), &now).map(|()| None);
            }
            "a virtual table or a flow that remains reads it"
        };
        Ok(Some(format!("{} is kept: {why}", asset_words(&now.name))))
    }

    /// Gives a warning if items that the cascade knew nothing of keep it.
    fn end_cascade(
        &mut self,
        caller: &Caller,
        label: &Record<SavedLabel>,
        failed: usize,
    ) -> Result<Option<String>> {
        let Some(now) = self.record::<SavedLabel>(label.id)?.filter(|now| now.name == label.name) else {
            return Ok(None);
        };
        let left = self.item_labels_under(label.id, i64::MAX)?.len();
        if left == 0 {
            self.check_label_unlocked(&now)?;
            self.remove_label_record(caller, &now)?;
        }
        Ok((left > failed)
            .then(|| format!("{} stays, since an item joined it meanwhile", words(&label.name))))
    }
}

impl Core {
    /// Adds to `written` what a flow that it deletes has written.
    async fn delete_labelled(
        &self,
        caller: &Caller,
        label: &Record<SavedLabel>,
        item_id: Id,
        written: &mut BTreeMap<Id, Written>,
    ) -> Result<Fate> {
        let (caller, label) = (caller.clone(), label.clone());
        let found = self.read(move |db| {
            let Some((item, etag)) = db.still_labelled(&label, item_id)? else { return Ok(None) };
            let outputs = db.written_by(&item)?;
            Ok(Some((item, etag, outputs)))
        });
        let Some((Item { kind, name, .. }, etag, outputs)) = found.await? else { return Ok(Fate::Left) };
        let warnings = match kind {
            ItemKind::Tap => self.delete_tap(caller, DeleteTapRequest { name, etag }).await?.warnings,
            ItemKind::Pipeline => {
                let what = PipelineDeletion::ConfigAndData.into();
                self.delete_pipeline(caller, DeletePipelineRequest { name, etag, what }).await?.warnings
            }
            ItemKind::Ingestion => self
                .delete_ingestion(caller, DeleteIngestionRequest { name, etag })
                .await
                .map(|()| Vec::new())?,
            ItemKind::Flow => self
                .delete_flow(caller, DeleteFlowRequest { name, etag, force: false })
                .await
                .map(|()| Vec::new())?,
            ItemKind::Label | ItemKind::Onboarding => return Ok(Fate::Left),
        };
        for output in outputs {
            let is_made = output.is_made;
            written.entry(output.asset.object.id).or_insert(output).is_made |= is_made;
        }
        Ok(Fate::Deleted { warnings })
    }

    pub(super) async fn cascade_label(
        &self,
        caller: Caller,
        request: DeleteLabelRequest,
    ) -> Result<DeleteLabelResponse> {
        let asker = caller.clone();
        let checked = self.write(move |db| {
            let found = db.changeable_label(&asker, &request.name, &request.etag)?;
            if request.confirm != found.label.name {
                let problem = format!(
                    "a cascade deletes the label's items and their data, so `confirm` must be exactly {}",
                    found.label.name
                );
                return Err(Error::invalid("confirm", problem));
            }
            db.audit_detail("cascade");
            // A key that is narrowed to the label stops reaching a flow's tables once the flow has gone.
            Ok((db.rights(&asker, found.metalake.id)?, found))
        });
        let (rights, Changeable { label, items, keys, .. }) = checked.await?;
        let mut reply = DeleteLabelResponse { affected_keys: keys, ..DeleteLabelResponse::default() };
        let mut written = BTreeMap::new();
        for kind in ORDER {
            let mut waiting: Vec<Item> = items.iter().filter(|item| item.kind == kind).cloned().collect();
            while !waiting.is_empty() {
                let (count, mut refused) = (waiting.len(), Vec::new());
                for item in std::mem::take(&mut waiting) {
                    match self.delete_labelled(&caller, &label, item.id, &mut written).await {
                        Ok(Fate::Deleted { warnings }) => {
                            reply.deleted.push(listed_item(&item, ""));
                            reply.warnings.extend(warnings);
                        }
                        Ok(Fate::Left) => {
                            reply
                                .warnings
                                .push(format!("{} left the label meanwhile, and was skipped", item.words()));
                        }
                        Err(error) => refused.push((item, error)),
                    }
                }
                // A flow whose virtual table another reads can go once that one has.
                let may_retry = kind == ItemKind::Flow && refused.len() < count;
                for (item, error) in refused {
                    if may_retry {
                        waiting.push(item);
                    } else {
                        reply.failed.push(LabelItemFailure {
                            item: Some(listed_item(&item, &label.name)),
                            error: cause(error),
                        });
                    }
                }
            }
        }
        for output in written.into_values() {
            let (caller, rights, what) = (caller.clone(), rights.clone(), asset_words(&output.asset.name));
            let dropped = self.write(move |db| db.drop_written(&caller, &rights, &output)).await;
            reply
                .warnings
                .extend(dropped.unwrap_or_else(|error| Some(format!("{what} is kept: {}", cause(error)))));
        }
        let failed = reply.failed.len();
        let ended = self.write(move |db| db.end_cascade(&caller, &label, failed)).await;
        reply
            .warnings
            .extend(ended.unwrap_or_else(|error| Some(format!("the label stays: {}", cause(error)))));
        reply.warnings.dedup();
        Ok(reply)
    }
}
