//! Landing an uploaded file, as a run that the call holds.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use tarn_proto::{
    Column, DataType, FileOptions, LoadPipelineRequest, LoadPipelineResponse, Metalake, Pipeline,
    PipelineRun, Privilege, Run, TypeKind, names::Collection, run::Detail,
};
use tarn_worker_api::{Chunk, ReadRows};

use super::{SavedPipeline, land::Landing, words};
use crate::{
    Caller, Code, Core, Error, Replies, Result,
    access::{Place, denied},
    db::Db,
    items::{Item, ItemKind},
    record::Record,
    runs::{Lease, Report},
};

const LONGEST_FILE_NAME: usize = 4096;

struct Upload {
    name: String,
    options: Option<FileOptions>,
    chunks: Replies<Chunk>,
}

/// For a load that another server finds in the queue. The file went with the call.
pub(crate) async fn execute(_: Core, _: Lease, _: Run, _: Arc<Report>) -> Result<()> {
    let message =
        "the load was interrupted, since its server stopped; check the destination, and load the file again";
    Err(Error::new(Code::Aborted, "LOAD_INTERRUPTED", message))
}

/// Declared fields are read as text, so that a value which does not fit rejects its row and not the file.
/// Those that the options say how to read are left to the file's reader.
fn read_as_text(fields: &[Column], options: &FileOptions) -> Vec<Column> {
    use TypeKind as T;
    let is_text = |field: &&Column| match field.r#type.as_ref().map(DataType::kind).unwrap_or_default() {
        T::List | T::Map | T::Struct | T::Binary => false,
        T::Date | T::Timestamp | T::TimestampTz => options.date_format.is_empty(),
        T::Byte | T::Short | T::Integer | T::Long | T::Float | T::Double | T::Decimal => {
            !options.decimal_comma
        }
        _ => true,
    };
    let text = |field: &Column| Column {
        data_type: "string".into(),
        r#type: Some(DataType::of(T::String)),
        ..field.clone()
    };
    fields.iter().filter(is_text).map(text).collect()
}

fn expected_columns(landing: &Landing) -> Vec<Column> {
    if landing.fields().is_empty() { landing.table_columns().to_vec() } else { Vec::new() }
}

impl Db<'_> {
    /// Nothing if it is missing in any case of its name, and the caller has asked to create it and may.
    fn pipeline_to_load(
        &mut self,
        caller: &Caller,
        request: &LoadPipelineRequest,
    ) -> Result<(Record<Metalake>, String, Option<Record<SavedPipeline>>)> {
        let (metalake, name) = Collection::Pipelines.parse(&request.name)?;
        let metalake = self.metalake(caller, &metalake)?;
        let rights = self.rights(caller, metalake.id)?;
        let record = match self.find_in_any_case::<SavedPipeline>(metalake.id, &name)? {
            _ if !request.allow_missing => {
                Some(self.permitted::<SavedPipeline>(caller, metalake.id, &name, |rights, place, what| {
                    rights.require(Privilege::RunPipeline, place, what)
                })?)
            }
            Some(saved) if rights.allows(Privilege::RunPipeline, &saved.place()) => Some(saved),
            None if rights.allows(Privilege::CreatePipeline, &Place::Metalake) => None,
            _ => {
                let (who, what) = (&rights.name, words(&name));
                return Err(denied(format!(
                    "{who} lacks RUN_PIPELINE for {what}, or CREATE_PIPELINE if it is new"
                )));
            }
        };
        self.core.require_worker()?;
        if request.file_name.len() > LONGEST_FILE_NAME {
            return Err(Error::invalid(
                "file_name",
                format!("file_name has more than {LONGEST_FILE_NAME} bytes"),
            ));
        }
        Ok((metalake, name, record))
    }

    /// Also says whether it was created.
    fn loadable_pipeline(
        &mut self,
        caller: &Caller,
        request: &LoadPipelineRequest,
    ) -> Result<(Record<SavedPipeline>, bool)> {
        let (metalake, name, found) = self.pipeline_to_load(caller, request)?;
        let is_new = found.is_none();
        let record = match found {
            Some(record) => record,
            None => {
                self.audit_detail("created");
                let given = Pipeline { label: request.label.clone(), ..Pipeline::default() };
                let record = self.put_pipeline(caller, &metalake, &name, given)?;
                self.check_default_table(caller, &metalake.name, &record)?;
                record
            }
        };
        Ok((record, is_new))
    }
}

impl Core {
    async fn land_upload(
        &self,
        lease: Lease,
        caller: &Caller,
        pipeline: &str,
        upload: Upload,
    ) -> Result<PipelineRun> {
        let Upload { name, options, chunks } = upload;
        let landing = self.check_landing(lease, caller, pipeline).await?;
        let options = options.or_else(|| landing.pipeline().file_options.clone()).unwrap_or_default();
        let fields = read_as_text(landing.fields(), &options);
        let mut job = self.job().await?;
        let file = job.upload(chunks).await?;
        let read = ReadRows {
            file: file.id,
            name,
            options: Some(options),
            expected_columns: expected_columns(&landing),
            replaced_columns: Vec::new(),
            is_for_pipeline: true,
            fields,
        };
        let records = job.call(read).await?;
        self.land(&mut job, landing, Some(records)).await
    }

    async fn run_load(
        self,
        lease: Lease,
        report: Arc<Report>,
        caller: Caller,
        pipeline: String,
        upload: Upload,
    ) -> Result<()> {
        let (result, ending) = match self.land_upload(lease, &caller, &pipeline, upload).await {
            Ok(result) => (result, Ok(())),
            Err(error) => {
                (self.read(move |db| db.landing_result(lease.run_id)).await.unwrap_or_default(), Err(error))
            }
        };
        report.update(|run| {
            (run.warning_count, run.warnings) = (result.warnings.len() as u64, result.warnings.clone());
            run.detail = Some(Detail::Pipeline(result));
        });
        ending
    }

    pub async fn load_pipeline(
        &self,
        caller: Caller,
        mut first: LoadPipelineRequest,
        rest: Replies<LoadPipelineRequest>,
    ) -> Result<LoadPipelineResponse> {
        let start = Chunk { data: std::mem::take(&mut first.data), last: first.last };
        let (loader, request) = (caller.clone(), first.clone());
        let (metalake, _, found) = self.read(move |db| db.pipeline_to_load(&loader, &request)).await?;
        let (loader, request) = (caller.clone(), first.clone());
        let (record, created) = match found {
            Some(record) => (record, false),
            None => self.write(move |db| db.loadable_pipeline(&loader, &request)).await?,
        };
        let item = Item::of_record(ItemKind::Pipeline, &metalake.name, &record);
        let name = record.name;

        let rest = rest.map_ok(|part| Chunk { data: part.data, last: part.last });
        let upload = Upload {
            name: if first.file_name.is_empty() { "upload".to_owned() } else { first.file_name },
            options: first.options,
            chunks: stream::iter([Ok(start)]).chain(rest).boxed(),
        };
        let (core, loader, id) = (self.clone(), caller.clone(), item.id);
        let work =
            move |lease: Lease, report: Arc<Report>| core.run_load(lease, report, loader, name, upload);
        let run = self.run_in_call(&caller, item, work).await?;
        let pipeline = self.read(move |db| {
            let record = db.record::<SavedPipeline>(id)?;
            record.map(|record| db.present_pipeline(&caller, &metalake, &record)).transpose()
        });
        let pipeline = pipeline.await?;
        let result = match run.detail {
            Some(Detail::Pipeline(result)) => Some(result),
            _ => None,
        };
        Ok(LoadPipelineResponse { pipeline, run: run.name, result, created })
    }
}
