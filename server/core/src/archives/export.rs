//! From a label's items to an archive.

use tarn_connector::secrets::Redactor;
use tarn_proto::{
    ExportLabelRequest, ExportLabelResponse, Flow, Ingestion, Pipeline, Schedule, Secret, Tap,
    names::{self, AssetName},
};

use super::{
    Archive, check_item_count, credentials,
    entry::{Definition, Entry, counts_of, to_reenter, watched_tables},
    manifest,
    needs::{Secrets, left_outside, secrets_of},
    package,
};
use crate::{
    Caller, Core, Error, Result,
    access::Rights,
    db::Db,
    ingestions::SavedIngestion,
    items::{Item, ItemKind},
    labels::{SavedLabel, require_every_item},
    pipelines::SavedPipeline,
    record::{Body, Record},
    runs::Veil,
    taps::SavedTap,
};

/// A label as one transaction saw it.
struct Gathered {
    metalake: String,
    archive: Archive,
    secrets: Secrets,
    known: Redactor,
}

fn vanished(item: &Item) -> Error {
    Error::internal(format!("{} has a label, but no definition", item.words()))
}

/// What is hidden or deleted keeps its placeholder, and has to be named again after a restore.
fn portable(schedule: Schedule) -> Schedule {
    let Schedule { cadence, time_zone, paused, .. } = schedule;
    let mut schedule = Schedule { cadence, time_zone, paused, ..Schedule::default() };
    for table in watched_tables(&mut schedule) {
        if let Ok(name) = AssetName::parse(table) {
            *table = name.full_name();
        }
    }
    schedule
}

impl Db<'_> {
    /// All of them, since a part would pass for the whole.
    pub(super) fn owned_items_of(
        &mut self,
        rights: &Rights,
        label: &Record<SavedLabel>,
    ) -> Result<Vec<Item>> {
        let items = self.labelled_items(label.id)?;
        require_every_item(rights, &label.name, &items).map(|()| items)
    }

    fn record_of_item<T: Body>(&mut self, item: &Item) -> Result<Record<T>> {
        self.record(item.id)?.ok_or_else(|| vanished(item))
    }

    fn entry_of_tap(&mut self, item: &Item) -> Result<Entry> {
        let record = self.record_of_item::<SavedTap>(item)?;
        let cursor = self.tap_cursor(item.id)?;
        // As in a get: its owner need not have the use of its secret.
        let cursor = self.masked_cursor(&record, cursor)?;
        let tap = Tap { enabled: false, audit: None, ..record.body.tap };
        Ok(Entry { cursor, ..Entry::new(record.name, Definition::Tap(tap)) })
    }

    fn entry_of_ingestion(&mut self, veil: &Veil, item: &Item) -> Result<Entry> {
        let record = self.record_of_item::<SavedIngestion>(item)?;
        let mut sources = self.sources_of_item(item.metalake_id, item.id)?;
        veil.viewer_of(item.id).hide_in_sources(self, &mut sources)?;
        for source in sources.iter_mut().filter(|source| !source.connection.is_empty()) {
            source.connection = names::last_part(&source.connection);
        }
        let ingestion = Ingestion { comment: record.body.ingestion.comment, sources, ..Ingestion::default() };
        let is_schedule_apart = self.schedule_row(item.id)?.is_some_and(|row| !row.is_from_item);
        Ok(Entry { is_schedule_apart, ..Entry::new(record.name, Definition::Ingestion(ingestion)) })
    }

    /// For its owner. What was typed into it is not masked yet.
    pub(super) fn entry_of_item(&mut self, caller: &Caller, veil: &Veil, item: &Item) -> Result<Entry> {
        let entry = match item.kind {
            ItemKind::Tap => self.entry_of_tap(item)?,
            ItemKind::Pipeline => {
                let record = self.record_of_item::<SavedPipeline>(item)?;
                Entry::new(
                    record.name,
                    Definition::Pipeline(Pipeline { audit: None, ..record.body.pipeline }),
                )
            }
            ItemKind::Ingestion => self.entry_of_ingestion(veil, item)?,
            ItemKind::Flow => {
                let managed = self.managed_by_id(item.id)?.ok_or_else(|| vanished(item))?;
                let Flow { description, yaml, source_path, .. } = self.present_flow(caller, &managed)?;
                let flow = Flow { description, yaml, source_path, ..Flow::default() };
                Entry::new(managed.name.full_name(), Definition::Flow(flow))
            }
            ItemKind::Label | ItemKind::Onboarding => return Err(vanished(item)),
        };
        Ok(Entry { schedule: self.any_schedule_of(&veil.rights, item)?.map(portable), ..entry })
    }

    fn gather_label(&mut self, caller: &Caller, name: &str) -> Result<Gathered> {
        let (metalake, label) = self.named_label(caller, name)?;
        let veil = Veil::new(self, caller, metalake.id)?;
        let items = self.owned_items_of(&veil.rights, &label)?;
        check_item_count(items.len())?;
        let (mut entries, mut size) = (Vec::new(), 0);
        for item in &items {
            let entry = self.entry_of_item(caller, &veil, item)?;
            size += entry.size();
            package::check_unpacked_size(size)?;
            entries.push(entry);
        }
        let mut secrets = secrets_of(&entries);
        // Nothing says which keys a tap reads, so whoever makes its secret again is told of them all.
        for tap in entries.iter().filter_map(Entry::tap) {
            let secret = self.find::<Secret>(metalake.id, &tap.secret)?;
            if let Some(secret) = secret.filter(|secret| veil.rights.sees(&secret.place())) {
                secrets.entry(secret.name).or_default().extend(secret.body.properties.into_keys());
            }
        }
        let archive = Archive { label: label.name, is_lasting: label.body.is_lasting, entries };
        Ok(Gathered {
            metalake: metalake.name,
            archive,
            secrets,
            known: self.known_credentials(&veil.rights)?,
        })
    }
}

fn exported(gathered: Gathered) -> Result<ExportLabelResponse> {
    let Gathered { metalake, mut archive, secrets, known } = gathered;
    let (mut items, mut omitted_fields) = (Vec::new(), Vec::new());
    for entry in &mut archive.entries {
        credentials::leave_out(entry, &known);
        let item = entry.listed(&metalake, &archive.label)?;
        omitted_fields
            .extend(entry.omitted.iter().map(|field| to_reenter(&item, field, "it holds a credential")));
        items.push(item);
    }
    Ok(ExportLabelResponse {
        label: archive.label.clone(),
        counts: Some(counts_of(&items)),
        secrets: secrets.keys().cloned().collect(),
        omitted_fields,
        warnings: left_outside(&archive.entries),
        archive: package::pack(&manifest::write(archive, secrets)?)?,
    })
}

impl Core {
    pub async fn export_label(
        &self,
        caller: Caller,
        request: ExportLabelRequest,
    ) -> Result<ExportLabelResponse> {
        let gathered = self.read(move |db| db.gather_label(&caller, &request.name)).await?;
        tokio::task::spawn_blocking(move || exported(gathered)).await?
    }
}
