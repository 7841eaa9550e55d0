//! Labels: the one group that an item belongs to. Items point at a label's id, so no rename can lose one.

mod assign;
mod cascade;
mod items;
mod name;
mod products;
mod reach;
mod regroup;

pub(crate) use items::{listed_item, listed_kind};
pub(crate) use name::{clean_name, clean_name_or_none};
use prost::Message;
use tarn_proto::{
    Audit, CreateLabelRequest, GetLabelRequest, Label, ListLabelsRequest, ListLabelsResponse, Metalake,
    Privilege, names::Collection,
};
use tarn_store::Id;

use self::name::words;
use crate::{
    Caller, Core, Error, Result,
    access::{NO_ROW, Place, Rights, denied},
    db::Db,
    items::Item,
    members::Members,
    record::{Body, Record},
};

#[derive(Clone, PartialEq, Message)]
pub(crate) struct SavedLabel {
    #[prost(message, tag = "1")]
    pub audit: Option<Audit>,
    /// It was created empty, and so does not go with its last item.
    #[prost(bool, tag = "2")]
    pub is_lasting: bool,
}

impl Body for SavedLabel {
    const KIND: &'static str = "label";
    const DECIDES_ACCESS: bool = true;

    fn audit(&mut self) -> &mut Option<Audit> {
        &mut self.audit
    }
}

/// It neither names nor counts them. `label` is its words, and `noun` is `item` or `tap`.
pub(crate) fn holds_unseen(rights: &Rights, label: &str, noun: &str) -> Error {
    denied(format!(
        "{label} holds {noun}s that {} cannot see, and this takes ownership of every {noun}; ask the \
         metalake's owner to do it, or to move them to another label",
        rights.name
    ))
}

pub(crate) fn require_every_item(rights: &Rights, label: &str, items: &[Item]) -> Result<()> {
    if !items.iter().all(|item| rights.sees(&item.place)) {
        return Err(holds_unseen(rights, &words(label), "item"));
    }
    if !items.iter().all(|item| rights.owns(&item.place)) {
        return Err(denied(format!("{} lacks ownership of every item of {}", rights.name, words(label))));
    }
    Ok(())
}

impl Db<'_> {
    /// A label that the caller may see: by one of its items, or by MANAGE_LABELS.
    pub fn named_label(
        &mut self,
        caller: &Caller,
        resource_name: &str,
    ) -> Result<(Record<Metalake>, Record<SavedLabel>)> {
        let (metalake, typed) = Collection::Labels.parse(resource_name)?;
        let metalake = self.metalake(caller, &metalake)?;
        let name = clean_name(&typed)?;
        let found = self.find::<SavedLabel>(metalake.id, &name)?;
        let place = Place::Member(SavedLabel::KIND, found.as_ref().map_or(NO_ROW, |label| label.id));
        self.rights(caller, metalake.id)?.require_sight(&place, &words(&name))?;
        Ok((metalake, found.ok_or_else(|| Error::not_found(SavedLabel::KIND, &name))?))
    }

    pub fn check_label_unlocked(&mut self, label: &Record<SavedLabel>) -> Result<()> {
        let Some(run) = self.active_run_of(label.id)? else { return Ok(()) };
        let message = format!(
            "{} is being enabled in run {1}; wait for it, or stop it with `tarn run cancel {1}`",
            words(&label.name),
            run.id
        );
        Err(Error::refused("LABEL_LOCKED", message))
    }

    /// Fails if a label other than `own_id` has the name, in any case.
    fn check_label_name_free(&mut self, rights: &Rights, name: &str, own_id: Id) -> Result<()> {
        let folded = name.to_lowercase();
        let labels = self.resources(rights.metalake_id, SavedLabel::KIND, "", i64::MAX)?;
        let message = match labels.iter().find(|it| it.id != own_id && it.name.to_lowercase() == folded) {
            None => return Ok(()),
            Some(other) if other.name == name => format!("{} already exists", words(name)),
            Some(other) if rights.sees(&Place::Member(SavedLabel::KIND, other.id)) => {
                format!(
                    "{name} differs only by case from {}; spell it so, or choose another name",
                    words(&other.name)
                )
            }
            Some(_) => {
                format!("{name} differs only by case from a label that you cannot see; choose another name")
            }
        };
        Err(Error::taken(message))
    }

    /// A stranger's item would keep the others' owners from changing, enabling or exporting the label.
    fn check_may_join(&mut self, rights: &Rights, label: &Record<SavedLabel>) -> Result<()> {
        if rights.sees(&label.place()) {
            return Ok(());
        }
        // A key that is good only for creating does not see even what it has made.
        let rows = self.item_labels_under(label.id, i64::MAX)?;
        if rows.is_empty() || rows.iter().any(|row| rights.owned.contains_key(&row.item_id)) {
            return Ok(());
        }
        Err(denied(format!(
            "the name {} is taken by a label that {} cannot see; choose another, since joining it takes \
             sight of one of its items, or MANAGE_LABELS",
            label.name, rights.name
        )))
    }

    /// What [`Self::ensure_label`] would refuse of a clean name, without making the label.
    pub fn check_label_can_be_joined(&mut self, caller: &Caller, metalake_id: Id, name: &str) -> Result<()> {
        let rights = self.rights(caller, metalake_id)?;
        rights.require_label(name)?;
        match self.find::<SavedLabel>(metalake_id, name)? {
            Some(label) => self.check_may_join(&rights, &label),
            None => self.check_label_name_free(&rights, name, NO_ROW),
        }
    }

    fn insert_label(
        &mut self,
        caller: &Caller,
        metalake_id: Id,
        name: String,
        is_lasting: bool,
    ) -> Result<Record<SavedLabel>> {
        let rights = self.rights(caller, metalake_id)?;
        self.check_label_name_free(&rights, &name, NO_ROW)?;
        let mut label = Record::new(metalake_id, name, SavedLabel { audit: None, is_lasting });
        self.insert(caller, &mut label).map(|()| label)
    }

    /// The label, which is made if it is new. The caller is about to give it an item.
    pub fn ensure_label(
        &mut self,
        caller: &Caller,
        metalake_id: Id,
        typed: &str,
    ) -> Result<Record<SavedLabel>> {
        let rights = self.rights(caller, metalake_id)?;
        rights.require_label(typed)?;
        let name = clean_name(typed)?;
        match self.find::<SavedLabel>(metalake_id, &name)? {
            Some(label) => self.check_may_join(&rights, &label).map(|()| label),
            None => self.insert_label(caller, metalake_id, name, false),
        }
    }

    /// It must have no items.
    fn remove_label_record(&mut self, caller: &Caller, label: &Record<SavedLabel>) -> Result<()> {
        self.purge_runs_and_schedules(&[label.id])?;
        self.remove(caller, label)
    }

    fn present_label(&mut self, rights: &Rights, metalake: &str, label: Record<SavedLabel>) -> Result<Label> {
        let active_run = self.active_run_of(label.id)?;
        Ok(Label {
            name: Collection::Labels.name(metalake, &label.name),
            id: label.id.to_string(),
            counts: Some(self.count_labelled(rights, label.id)?),
            lasting: label.body.is_lasting,
            active_run: active_run
                .map(|run| Collection::Runs.name(metalake, &run.id.to_string()))
                .unwrap_or_default(),
            etag: label.etag(),
            audit: label.body.audit,
        })
    }
}

impl Core {
    pub async fn list_labels(
        &self,
        caller: Caller,
        request: ListLabelsRequest,
    ) -> Result<ListLabelsResponse> {
        self.read(move |db| {
            let Members { metalake, rights, page, next_page_token } =
                db.members::<SavedLabel>(&caller, &request.parent, request.page_size, &request.page_token)?;
            let labels = page
                .into_iter()
                .map(|label| db.present_label(&rights, &metalake.name, label))
                .collect::<Result<_>>()?;
            let uncataloged =
                request.page_token.is_empty().then(|| db.count_uncataloged(&rights)).transpose()?;
            Ok(ListLabelsResponse { labels, next_page_token, uncataloged })
        })
        .await
    }

    pub async fn get_label(&self, caller: Caller, request: GetLabelRequest) -> Result<Label> {
        self.read(move |db| {
            let (metalake, label) = db.named_label(&caller, &request.name)?;
            let rights = db.rights(&caller, metalake.id)?;
            db.present_label(&rights, &metalake.name, label)
        })
        .await
    }

    pub async fn create_label(&self, caller: Caller, request: CreateLabelRequest) -> Result<Label> {
        self.write(move |db| {
            let metalake = db.parent(&caller, &request.parent)?;
            let rights = db.rights(&caller, metalake.id)?;
            rights.require(Privilege::ManageLabels, &Place::Metalake, "this metalake")?;
            rights.require_label(&request.label_id)?;
            let label = db.insert_label(&caller, metalake.id, clean_name(&request.label_id)?, true)?;
            db.present_label(&rights, &metalake.name, label)
        })
        .await
    }
}
