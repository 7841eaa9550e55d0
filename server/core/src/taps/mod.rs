//! Scripts and endpoints that fetch outside data.

mod check;
mod draft;
mod edit;
mod enable;
mod feeding;
mod parameters;
mod permit;
mod present;
mod reads;
mod run;
mod save;
mod source;
mod state;
mod trial;
mod upstream;

pub(crate) use draft::Draft;
pub(crate) use parameters::check_parameters;
use prost::Message;
pub(crate) use run::execute;
pub(crate) use state::fingerprint;
use tarn_proto::{
    Audit, DeleteTapRequest, DeleteTapResponse, Metalake, Tap,
    names::{self, Collection},
};
use tarn_store::Id;

use crate::{
    Caller, Core, Error, Result,
    access::{Place, Rights},
    db::Db,
    items::{Item, ItemKind},
    record::{Body, Record},
};

#[derive(Clone, PartialEq, Message)]
pub(crate) struct SavedTap {
    /// What was declared, but for its name, schedule and label.
    #[prost(message, required, tag = "1")]
    pub tap: Tap,
    /// Its owner when it was last saved, or 0 if it had none.
    #[prost(int64, tag = "2")]
    pub saved_for: Id,
    /// The dotted names of the tables that it reads, as it spells them.
    #[prost(string, repeated, tag = "3")]
    pub reads: Vec<String>,
}

impl Body for SavedTap {
    const KIND: &'static str = "tap";

    fn audit(&mut self) -> &mut Option<Audit> {
        &mut self.tap.audit
    }
}

fn tap_words(name: &str) -> String {
    format!("tap {}", names::full_name([name]))
}

fn deleted_meanwhile() -> Error {
    Error::refused("TAP_DELETED", "the tap has been deleted")
}

impl Db<'_> {
    /// `check` comes before it says whether the tap exists.
    pub fn checked_tap(
        &mut self,
        caller: &Caller,
        resource_name: &str,
        check: impl Fn(&Rights, &Place, &str) -> Result<()>,
    ) -> Result<(Record<Metalake>, Record<SavedTap>)> {
        let (metalake, _) = Collection::Taps.parse(resource_name)?;
        let id = self.checked_item(caller, resource_name, check)?.id;
        Ok((self.metalake(caller, &metalake)?, self.tap_by_id(id)?))
    }

    fn tap_by_id(&mut self, id: Id) -> Result<Record<SavedTap>> {
        self.record(id)?.ok_or_else(deleted_meanwhile)
    }

    fn item_of_tap(&mut self, record: &Record<SavedTap>) -> Result<Item> {
        let metalake = self.resource(record.metalake_id)?.ok_or_else(deleted_meanwhile)?;
        Ok(Item::of_record(ItemKind::Tap, &metalake.name, record))
    }

    fn require_tap_owner(&mut self, caller: &Caller, record: &Record<SavedTap>) -> Result<()> {
        self.rights(caller, record.metalake_id)?.require_owner(&record.place(), &tap_words(&record.name))
    }

    /// It leaves the script repository alone.
    pub fn remove_tap(&mut self, caller: &Caller, record: &Record<SavedTap>) -> Result<()> {
        self.require_tap_owner(caller, record)?;
        self.require_idle(record.id, &tap_words(&record.name))?;
        self.forget_tap_lineage(caller, record.metalake_id, &record.name)?;
        self.forget_item(record.id)?;
        self.purge_tap_state(record.id)?;
        self.remove(caller, record)
    }
}

impl Core {
    pub async fn delete_tap(&self, caller: Caller, request: DeleteTapRequest) -> Result<DeleteTapResponse> {
        let asking = caller.clone();
        let removed = self.write(move |db| {
            let (_, record) = db.checked_tap(&asking, &request.name, Rights::require_owner)?;
            record.check_etag(&request.etag)?;
            db.remove_tap(&asking, &record).map(|()| record)
        });
        let record = removed.await?;
        if record.body.tap.script.is_empty() {
            return Ok(DeleteTapResponse::default());
        }
        Ok(DeleteTapResponse {
            warnings: self.retire_script(&caller, record.metalake_id, &record.name).await,
        })
    }
}
