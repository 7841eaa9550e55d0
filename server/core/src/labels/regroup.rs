//! Renaming a label, moving all its items, and deleting it.

use tarn_proto::{
    DeleteLabelRequest, DeleteLabelResponse, LabelDeleteMode, Metalake, MoveLabelItemsRequest,
    MoveLabelItemsResponse, Privilege, RenameLabelRequest, RenameLabelResponse,
};

use super::{
    SavedLabel, clean_name, clean_name_or_none,
    items::listed_all,
    name::{shown, words},
    require_every_item,
};
use crate::{Caller, Core, Error, Result, db::Db, items::Item, record::Record};

/// A label that the caller may change, with all its items.
pub(super) struct Changeable {
    pub metalake: Record<Metalake>,
    pub label: Record<SavedLabel>,
    pub items: Vec<Item>,
    /// The keys that are narrowed to its present name.
    pub keys: Vec<String>,
}

impl Db<'_> {
    pub(super) fn changeable_label(&mut self, caller: &Caller, name: &str, etag: &str) -> Result<Changeable> {
        let (metalake, label) = self.named_label(caller, name)?;
        let (rights, items) = (self.rights(caller, metalake.id)?, self.labelled_items(label.id)?);
        if items.is_empty() {
            rights.require(Privilege::ManageLabels, &label.place(), &words(&label.name))?;
        }
        require_every_item(&rights, &label.name, &items)?;
        label.check_etag(etag)?;
        self.check_label_unlocked(&label)?;
        let keys = self.keys_narrowed_to(&rights, &metalake.name, &label.name)?;
        Ok(Changeable { metalake, label, items, keys })
    }

    fn detach_label(&mut self, caller: &Caller, request: &DeleteLabelRequest) -> Result<DeleteLabelResponse> {
        let Changeable { metalake, label, items, keys } =
            self.changeable_label(caller, &request.name, &request.etag)?;
        if !items.is_empty() {
            self.rights(caller, metalake.id)?.require_label("")?;
        }
        self.assign_label(caller, &items, None)?;
        self.touch_items(caller, &items)?;
        if self.resource(label.id)?.is_some() {
            self.remove_label_record(caller, &label)?;
        }
        self.audit_detail("detach");
        let detached = listed_all(&items, "");
        Ok(DeleteLabelResponse { detached, affected_keys: keys, ..DeleteLabelResponse::default() })
    }
}

impl Core {
    pub async fn rename_label(
        &self,
        caller: Caller,
        request: RenameLabelRequest,
    ) -> Result<RenameLabelResponse> {
        self.write(move |db| {
            let Changeable { metalake, mut label, mut items, mut keys } =
                db.changeable_label(&caller, &request.name, &request.etag)?;
            let rights = db.rights(&caller, metalake.id)?;
            rights.require_label(&request.new_label_id)?;
            let name = clean_name(&request.new_label_id)?;
            db.check_label_name_free(&rights, &name, label.id)?;
            if name == label.name {
                (items, keys) = (Vec::new(), Vec::new());
            }
            label.name = name;
            db.save(&caller, &mut label)?;
            db.touch_items(&caller, &items)?;
            db.audit_detail(format!("to {}", label.name));
            Ok(RenameLabelResponse {
                renamed: listed_all(&items, &label.name),
                failed: Vec::new(),
                affected_keys: keys,
                label: Some(db.present_label(&rights, &metalake.name, label)?),
            })
        })
        .await
    }

    pub async fn move_label_items(
        &self,
        caller: Caller,
        request: MoveLabelItemsRequest,
    ) -> Result<MoveLabelItemsResponse> {
        self.write(move |db| {
            let (metalake, from, items, affected_keys) =
                match db.metalake_if_uncataloged(&caller, &request.name)? {
                    Some(metalake) => {
                        let rights = db.rights(&caller, metalake.id)?;
                        let mut items = db.uncataloged_items(&rights)?;
                        items.retain(|item| rights.owns(&item.place));
                        (metalake, String::new(), items, Vec::new())
                    }
                    None => {
                        let source = db.changeable_label(&caller, &request.name, &request.etag)?;
                        (source.metalake, source.label.name, source.items, source.keys)
                    }
                };
            if request.target.trim().is_empty() {
                return Err(Error::invalid("target", "a move needs a label to move to, or Uncataloged"));
            }
            let name = clean_name_or_none(&request.target)?;
            if name == from {
                return Err(Error::invalid("target", format!("the items are in {} already", shown(&from))));
            }
            // With nothing to move no label is made, which would take MANAGE_LABELS.
            if !items.is_empty() {
                let target = db.label_to_join(&caller, metalake.id, &name)?;
                db.assign_label(&caller, &items, target.as_ref())?;
                db.touch_items(&caller, &items)?;
            }
            db.audit_detail(format!("to {}", shown(&name)));
            Ok(MoveLabelItemsResponse { moved: listed_all(&items, &name), affected_keys })
        })
        .await
    }

    pub async fn delete_label(
        &self,
        caller: Caller,
        request: DeleteLabelRequest,
    ) -> Result<DeleteLabelResponse> {
        match LabelDeleteMode::try_from(request.mode) {
            Ok(LabelDeleteMode::Cascade) => self.cascade_label(caller, request).await,
            Ok(_) => self.write(move |db| db.detach_label(&caller, &request)).await,
            Err(_) => {
                let mode = request.mode;
                self.read(move |db| db.named_label(&caller, &request.name).map(drop)).await?;
                Err(Error::invalid("mode", format!("{mode} is not a mode; use DETACH or CASCADE")))
            }
        }
    }
}
