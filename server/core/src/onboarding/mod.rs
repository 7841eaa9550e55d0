//! From a request in English, or an OpenAPI document, to taps and pipelines under one label.

pub(crate) mod advice;
mod build;
mod choices;
mod draft;
mod job;
mod naming;
mod needs;
mod openapi;
mod present;
mod proposal;
mod run;
mod schedule;
mod secrecy;
mod source;
mod standing;

use std::collections::BTreeMap;

pub(crate) use job::{close, execute, rewind};
use prost::Message;
use tarn_proto::{
    Audit, BuiltTap, CreateOnboardingRequest, Dataset, DeleteOnboardingRequest, GetOnboardingRequest,
    ListOnboardingsRequest, ListOnboardingsResponse, Metalake, Onboarding, Privilege, Schedule,
    UpdateOnboardingRequest, names::Collection,
};
use tarn_store::Id;

use crate::{
    Caller, Core, Error, Result,
    access::Place,
    db::Db,
    items::{Item, ItemKind},
    members::Members,
    namespaces::metalake_words,
    record::{Body, Record},
};

/// Leaves room in the record for what becomes of the datasets.
const LARGEST_ONBOARDING: usize = 1536 << 10;
/// Each is read whole.
const LARGEST_PAGE: i32 = 50;

#[derive(Clone, PartialEq, Message)]
pub(crate) struct SavedOnboarding {
    /// The choices, the chat and the datasets.
    #[prost(message, required, tag = "1")]
    onboarding: Onboarding,
    /// 0 until a tap of it has joined the label.
    #[prost(int64, tag = "2")]
    label_id: Id,
    /// By dataset id.
    #[prost(btree_map = "string, message", tag = "3")]
    progress: BTreeMap<String, Progress>,
    /// The credential that the running build acts with. It holds no secret.
    #[prost(string, tag = "4")]
    builder: String,
}

/// What has been done for one dataset. Anything that its tap can tell is read from the tap.
#[derive(Clone, PartialEq, Message)]
struct Progress {
    #[prost(message, required, tag = "1")]
    build: BuiltTap,
    /// 0 if it has no tap. It tells the tap from a later one of the same name.
    #[prost(int64, tag = "2")]
    tap_id: Id,
    /// The digest of the draft that its newest build was asked for with.
    #[prost(uint64, tag = "3")]
    tried: u64,
    /// That of the draft which its tap was built from. A build that fails leaves a working tap alone.
    #[prost(uint64, tag = "4")]
    drafted: u64,
    /// What step 5 last gave it, which may have no cadence.
    #[prost(message, optional, tag = "5")]
    scheduled: Option<Schedule>,
    #[prost(bool, tag = "6")]
    has_run: bool,
    /// Why its pipeline could not be created.
    #[prost(string, tag = "7")]
    link_problem: String,
    /// Why its run could not be started.
    #[prost(string, tag = "8")]
    run_problem: String,
}

impl Progress {
    fn forget_problems(&mut self) {
        (self.link_problem, self.run_problem) = (String::new(), String::new());
    }
}

impl Body for SavedOnboarding {
    const KIND: &'static str = "onboarding";

    fn audit(&mut self) -> &mut Option<Audit> {
        &mut self.onboarding.audit
    }
}

fn dataset_of<'a>(onboarding: &'a Onboarding, id: &str) -> Option<&'a Dataset> {
    onboarding.datasets.iter().find(|dataset| dataset.id == id)
}

fn selected(onboarding: &Onboarding) -> impl Iterator<Item = &Dataset> {
    onboarding.selected_datasets.iter().filter_map(move |id| dataset_of(onboarding, id))
}

/// For a request that names some of the selection.
fn check_selected(onboarding: &Onboarding, ids: &[String]) -> Result<()> {
    match ids.iter().find(|id| !onboarding.selected_datasets.contains(id)) {
        Some(id) => Err(Error::invalid("datasets", format!("dataset {id:.100} is not selected"))),
        None => Ok(()),
    }
}

/// An onboarding, as one of its owners has it within one transaction.
struct Opened {
    caller: Caller,
    metalake: Record<Metalake>,
    record: Record<SavedOnboarding>,
}

impl Opened {
    fn new(
        db: &mut Db<'_>,
        caller: &Caller,
        metalake: Record<Metalake>,
        mut record: Record<SavedOnboarding>,
    ) -> Result<Self> {
        if let Some(label) = db.resource(record.body.label_id)? {
            record.body.onboarding.label = label.name;
        }
        Ok(Self { caller: caller.clone(), metalake, record })
    }

    /// Only its owners see one.
    fn named(db: &mut Db<'_>, caller: &Caller, name: &str) -> Result<Self> {
        let (metalake, record) = db.member::<SavedOnboarding>(caller, Collection::Onboardings, name)?;
        Self::new(db, caller, metalake, record)
    }

    /// For a change, which has to wait for a build.
    fn idle(db: &mut Db<'_>, caller: &Caller, name: &str) -> Result<Self> {
        let opened = Self::named(db, caller, name)?;
        db.require_idle(opened.record.id, &opened.item().words()).map(|()| opened)
    }

    fn item(&self) -> Item {
        Item::of_record(ItemKind::Onboarding, &self.metalake.name, &self.record)
    }

    fn onboarding(&self) -> &Onboarding {
        &self.record.body.onboarding
    }

    fn progress_mut(&mut self, dataset: &str) -> &mut Progress {
        self.record.body.progress.entry(dataset.to_owned()).or_default()
    }

    fn require_on_metalake(&self, db: &mut Db<'_>, privilege: Privilege) -> Result<()> {
        let what = metalake_words(&self.metalake.name);
        db.rights(&self.caller, self.metalake.id)?.require(privilege, &Place::Metalake, &what)
    }

    fn save(&mut self, db: &mut Db<'_>) -> Result<()> {
        db.save(&self.caller, &mut self.record)
    }

    /// After the choices, the chat or the datasets have changed.
    fn save_grown(mut self, db: &mut Db<'_>) -> Result<Onboarding> {
        if self.onboarding().encoded_len() > LARGEST_ONBOARDING {
            let problem = format!(
                "an onboarding's chat, datasets and choices may come to at most {} KiB; give a smaller document, \
                 or take a long list from a table's column",
                LARGEST_ONBOARDING >> 10
            );
            return Err(Error::invalid("onboarding", problem));
        }
        self.save(db)?;
        self.present(db)
    }
}

impl Db<'_> {
    /// The ids of the metalake and of an onboarding that the caller may see.
    pub fn onboarding_ids(&mut self, caller: &Caller, name: &str) -> Result<(Id, Id)> {
        Opened::named(self, caller, name).map(|opened| (opened.metalake.id, opened.record.id))
    }
}

impl Core {
    pub async fn list_onboardings(
        &self,
        caller: Caller,
        request: ListOnboardingsRequest,
    ) -> Result<ListOnboardingsResponse> {
        self.read(move |db| {
            let size =
                if request.page_size == 0 { LARGEST_PAGE } else { request.page_size.min(LARGEST_PAGE) };
            let Members { metalake, page, next_page_token, .. } =
                db.members::<SavedOnboarding>(&caller, &request.parent, size, &request.page_token)?;
            let mut onboardings = Vec::new();
            for record in page {
                onboardings.push(Opened::new(db, &caller, metalake.clone(), record)?.summary(db)?);
            }
            Ok(ListOnboardingsResponse { onboardings, next_page_token })
        })
        .await
    }

    pub async fn get_onboarding(&self, caller: Caller, request: GetOnboardingRequest) -> Result<Onboarding> {
        self.read(move |db| Opened::named(db, &caller, &request.name)?.present(db)).await
    }

    pub async fn create_onboarding(
        &self,
        caller: Caller,
        request: CreateOnboardingRequest,
    ) -> Result<Onboarding> {
        self.write(move |db| {
            let (metalake, given) =
                (db.parent(&caller, &request.parent)?, request.onboarding.unwrap_or_default());
            let record = Record::new(metalake.id, request.onboarding_id, SavedOnboarding::default());
            let mut opened = Opened { caller, metalake, record };
            opened.require_on_metalake(db, Privilege::CreateTap)?;
            if opened.record.name.is_empty() {
                opened.record.name = naming::onboarding_name(&given.label, db.new_ids(1)?);
            }
            naming::check_onboarding_name(&opened.record.name)?;
            db.insert(&opened.caller, &mut opened.record)?;
            db.own(&opened.caller, opened.metalake.id, opened.record.id)?;
            // A narrowed key could begin one, and never get at it again.
            db.rights(&opened.caller, opened.metalake.id)?
                .require_owner(&opened.record.place(), "an onboarding")?;
            opened.choose(db, &given, &["*".to_owned()])?;
            opened.save_grown(db)
        })
        .await
    }

    pub async fn update_onboarding(
        &self,
        caller: Caller,
        request: UpdateOnboardingRequest,
    ) -> Result<Onboarding> {
        let (given, mask) = (request.onboarding.unwrap_or_default(), request.update_mask.unwrap_or_default());
        self.write(move |db| {
            let mut opened = Opened::idle(db, &caller, &given.name)?;
            opened.record.check_etag(&given.etag)?;
            opened.choose(db, &given, &mask.paths)?;
            opened.save_grown(db)
        })
        .await
    }

    pub async fn delete_onboarding(&self, caller: Caller, request: DeleteOnboardingRequest) -> Result<()> {
        self.write(move |db| {
            let Opened { record, .. } = Opened::idle(db, &caller, &request.name)?;
            record.check_etag(&request.etag)?;
            db.forget_item(record.id)?;
            db.remove(&caller, &record)
        })
        .await
    }
}
