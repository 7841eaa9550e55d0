//! Creating and changing a pipeline.

use prost_types::FieldMask;
use tarn_proto::{
    CreatePipelineRequest, Metalake, Pipeline, Privilege, UpdatePipelineRequest, names::Collection,
};
use tarn_store::Id;

use super::{
    Aim, SavedPipeline,
    database::may_modify,
    own_table::has_default_table,
    steps::{check_generated, reuse_generated},
    validate::check_declared,
    words,
};
use crate::{
    Caller, Core, Error, Result,
    access::Place,
    db::Db,
    namespaces::metalake_words,
    record::{Record, check_name},
    update_mask::Replaced,
};

/// Models and the worker are called between an update's read and its write, so another can come between.
const MOST_ATTEMPTS: usize = 5;

/// A field that an update can name.
struct Editable {
    path: &'static str,
    copy: fn(&mut Pipeline, &Pipeline),
}

macro_rules! editable {
    ($($field:ident),*) => {
        &[$(Editable { path: stringify!($field), copy: |to, from| to.$field.clone_from(&from.$field) }),*]
    };
}

const EDITABLE: &[Editable] = editable![
    description,
    fields,
    rules,
    transform,
    destination,
    mode,
    key_columns,
    max_rejected_rows,
    max_rejected_percent,
    file_options,
    label
];

impl Editable {
    fn is_set_in(&self, given: &Pipeline) -> bool {
        let mut alone = Pipeline::default();
        (self.copy)(&mut alone, given);
        alone != Pipeline::default()
    }
}

fn edited_fields(given: &Pipeline, mask: Option<&FieldMask>) -> Result<Vec<&'static Editable>> {
    let paths = mask.map(|mask| mask.paths.as_slice()).unwrap_or_default();
    let fields: Vec<_> = EDITABLE.iter().map(|field| (field.path, field.is_set_in(given))).collect();
    let replaced = Replaced::of(paths, &fields)?;
    Ok(EDITABLE.iter().filter(|field| replaced.has(field.path)).collect())
}

/// What is saved of a pipeline that was given.
fn declared(given: &Pipeline) -> Pipeline {
    let mut kept = Pipeline::default();
    EDITABLE.iter().for_each(|field| (field.copy)(&mut kept, given));
    Pipeline { label: String::new(), ..kept }
}

/// Without what has no bearing on the rows that land.
fn behaviour(pipeline: &Pipeline) -> Pipeline {
    Pipeline { description: String::new(), ..declared(pipeline) }
}

impl Db<'_> {
    fn require_pipeline_creation(
        &mut self,
        caller: &Caller,
        metalake: &Record<Metalake>,
        label: &str,
    ) -> Result<()> {
        let rights = self.rights(caller, metalake.id)?;
        rights.require(Privilege::CreatePipeline, &Place::Metalake, &metalake_words(&metalake.name))?;
        rights.require_label(label)
    }

    /// Whether a run of it could do what the caller cannot. `id` is 0 for a new one, which they will own.
    fn runs_as_another(&mut self, caller: &Caller, metalake_id: Id, id: Id) -> Result<bool> {
        let rights = self.rights(caller, metalake_id)?;
        let is_own = id == 0 || rights.principal_id == Some(self.owner_id_of(id)?);
        Ok(!rights.is_administrator && (!is_own || !rights.narrowed_to.is_empty()))
    }

    /// What a run of one's own pipeline may write is decided when it runs.
    fn authorize_aim(
        &mut self,
        caller: &Caller,
        before: &Record<SavedPipeline>,
        after: &Pipeline,
        aim: &Aim,
    ) -> Result<()> {
        let (metalake_id, saved) = (before.metalake_id, &before.body.pipeline);
        if before.id != 0 && behaviour(saved) == behaviour(after) {
            return Ok(());
        }
        let is_anothers = self.runs_as_another(caller, metalake_id, before.id)?;
        let is_borrowing = is_anothers || self.rights(caller, metalake_id)?.label.is_some();
        if let Some(login) = aim.login().filter(|_| is_borrowing || saved.destination != after.destination) {
            self.authorize_login(caller, metalake_id, login)?;
        }
        match aim {
            Aim::Delta { table, unity } if is_borrowing => {
                // A key that is narrowed to a label may aim at a new table, which will be the label's.
                if is_anothers
                    || self.table_named_by_flow(metalake_id, &table.schema, &aim.parts())?.is_some()
                {
                    self.managed_or_free(caller, table, may_modify)?;
                }
                unity.iter().try_for_each(|name| self.authorize_unity(caller, name).map(drop))
            }
            Aim::Registered(table) if is_borrowing => self.authorize_modifying(caller, table),
            _ => Ok(()),
        }
    }

    /// Creates or replaces it. Its SQL must have been generated.
    pub fn put_pipeline(
        &mut self,
        caller: &Caller,
        metalake: &Record<Metalake>,
        name: &str,
        given: Pipeline,
    ) -> Result<Record<SavedPipeline>> {
        let mut record = match self.find::<SavedPipeline>(metalake.id, name)? {
            Some(saved) => {
                self.rights(caller, metalake.id)?.require_owner(&saved.place(), &words(name))?;
                saved
            }
            None => {
                self.require_pipeline_creation(caller, metalake, &given.label)?;
                check_name("pipeline_id", name)?;
                let rights = self.rights(caller, metalake.id)?;
                self.check_case_free::<SavedPipeline>(&rights, name)?;
                Record::new(metalake.id, name, SavedPipeline::default())
            }
        };
        let aim = Aim::of(&metalake.name, name, &given)?;
        self.authorize_aim(caller, &record, &given, &aim)?;
        check_declared(&given)?;
        check_generated(&given)?;

        record.body.pipeline = Pipeline { audit: record.body.pipeline.audit.take(), ..declared(&given) };
        self.save_runnable(caller, &mut record, |body| &mut body.saved_for)?;
        if self.label_of(record.id)? != given.label {
            self.set_label(caller, metalake.id, record.id, &given.label)?;
        }
        self.note_pipeline_lineage(caller, metalake.id, record.id, name, aim.written())?;
        Ok(record)
    }

    /// Refuses early, so that no model is called in vain.
    pub fn check_new_pipeline(
        &mut self,
        caller: &Caller,
        request: &CreatePipelineRequest,
        label: &str,
    ) -> Result<Record<Metalake>> {
        let (metalake, name) = (self.parent(caller, &request.parent)?, &request.pipeline_id);
        self.require_pipeline_creation(caller, &metalake, label)?;
        check_name("pipeline_id", name)?;
        if self.find::<SavedPipeline>(metalake.id, name)?.is_some() {
            return Err(Error::taken(format!("{} already exists", words(name))));
        }
        let rights = self.rights(caller, metalake.id)?;
        self.check_case_free::<SavedPipeline>(&rights, name)?;
        Ok(metalake)
    }
}

impl Core {
    /// Gives it with its SQL generated and checked. `saved` is what it replaces.
    pub(crate) async fn prepare_pipeline(
        &self,
        caller: &Caller,
        (metalake, name): (&str, &str),
        mut given: Pipeline,
        saved: &Pipeline,
    ) -> Result<Pipeline> {
        let aim = Aim::of(metalake, name, &given)?;
        check_declared(&given)?;
        if given.destination != saved.destination {
            let caller = caller.clone();
            self.read(move |db| db.check_catalogs_of(&caller, &aim)).await?;
        }
        reuse_generated(&mut given, saved);
        let given = self.generate_steps(caller, metalake, given).await?;
        check_generated(&given)?;
        if behaviour(&given) != behaviour(saved) {
            self.check_steps(&given).await?;
        }
        Ok(given)
    }

    pub async fn create_pipeline(
        &self,
        caller: Caller,
        mut request: CreatePipelineRequest,
    ) -> Result<Pipeline> {
        let given = request.pipeline.take().unwrap_or_default();
        let (creator, asked, label) = (caller.clone(), request.clone(), given.label.clone());
        let metalake = self.read(move |db| db.check_new_pipeline(&creator, &asked, &label)).await?;
        let names = (metalake.name.as_str(), request.pipeline_id.as_str());
        let given = self.prepare_pipeline(&caller, names, given, &Pipeline::default()).await?;
        self.write(move |db| {
            let metalake = db.check_new_pipeline(&caller, &request, &given.label)?;
            let record = db.put_pipeline(&caller, &metalake, &request.pipeline_id, given)?;
            db.check_default_table(&caller, &metalake.name, &record)?;
            db.present_pipeline(&caller, &metalake, &record)
        })
        .await
    }

    pub async fn update_pipeline(&self, caller: Caller, request: UpdatePipelineRequest) -> Result<Pipeline> {
        let (given, mut attempt) = (request.pipeline.unwrap_or_default(), 1);
        loop {
            match self.update_pipeline_once(caller.clone(), &given, request.update_mask.as_ref()).await {
                Err(error)
                    if error.reason == "ETAG_MISMATCH"
                        && given.etag.is_empty()
                        && attempt < MOST_ATTEMPTS =>
                {
                    attempt += 1;
                }
                updated => return updated,
            }
        }
    }

    async fn update_pipeline_once(
        &self,
        caller: Caller,
        given: &Pipeline,
        mask: Option<&FieldMask>,
    ) -> Result<Pipeline> {
        let (editor, name) = (caller.clone(), given.name.clone());
        let (metalake, before) = self.read(move |db| db.owned_pipeline(&editor, &name)).await?;
        before.check_etag(&given.etag)?;
        let (mut edited, mut keeps_label) = (before.body.pipeline.clone(), true);
        for field in edited_fields(given, mask)? {
            (field.copy)(&mut edited, given);
            keeps_label &= field.path != "label";
        }
        let names = (metalake.name.as_str(), before.name.as_str());
        let mut edited = self.prepare_pipeline(&caller, names, edited, &before.body.pipeline).await?;
        self.write(move |db| {
            let name = Collection::Pipelines.name(&metalake.name, &before.name);
            let (metalake, current) = db.owned_pipeline(&caller, &name)?;
            current.check_etag(&before.etag())?;
            if keeps_label {
                edited.label = db.label_of(current.id)?;
            }
            let record = db.put_pipeline(&caller, &metalake, &current.name, edited)?;
            if !has_default_table(&current.body.pipeline) {
                db.check_default_table(&caller, &metalake.name, &record)?;
            }
            db.present_pipeline(&caller, &metalake, &record)
        })
        .await
    }
}
