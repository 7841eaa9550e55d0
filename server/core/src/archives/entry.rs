//! One item, as an archive holds it.

use prost::Message;
use tarn_proto::{
    AssetKind, FieldToReenter, Flow, Ingestion, LabelCounts, LabelItem, LabelItemKind, Pipeline, Schedule,
    Tap,
    names::{self, AssetName, SchemaName},
    schedule::Cadence,
};

use crate::{Result, items::ItemKind, labels::listed_kind, managed::complete_name};

/// What was declared, without the name, the label and the schedule.
#[allow(clippy::large_enum_variant)]
#[derive(Clone)]
pub(super) enum Definition {
    Tap(Tap),
    Pipeline(Pipeline),
    Ingestion(Ingestion),
    Flow(Flow),
}

#[derive(Clone)]
pub(super) struct Entry {
    /// Its own name, or a flow's full name.
    pub name: String,
    pub definition: Definition,
    /// The tables that it watches have their full names.
    pub schedule: Option<Schedule>,
    /// An ingestion's schedule that is not part of its file, and so outlives `tarn ingest`.
    pub is_schedule_apart: bool,
    pub cursor: Option<String>,
    /// The fields in which a credential has been masked.
    pub omitted: Vec<String>,
}

pub(super) fn asset_named(metalake: &str, kind: AssetKind, full_name: &str) -> Result<AssetName> {
    complete_name(names::parse_full_name(full_name)?, kind, &SchemaName::general(metalake))
}

pub(super) fn watched_tables(schedule: &mut Schedule) -> &mut [String] {
    match &mut schedule.cadence {
        Some(Cadence::OnUpdate(set) | Cadence::OnAll(set)) => set.tables.as_mut_slice(),
        _ => Default::default(),
    }
}

pub(super) fn counts_of(items: &[LabelItem]) -> LabelCounts {
    let count = |kind: LabelItemKind| items.iter().filter(|item| item.kind() == kind).count() as u32;
    LabelCounts {
        taps: count(LabelItemKind::Tap),
        pipelines: count(LabelItemKind::Pipeline),
        ingestions: count(LabelItemKind::Ingestion),
        flows: count(LabelItemKind::Flow),
    }
}

pub(super) fn to_reenter(item: &LabelItem, field: &str, reason: impl Into<String>) -> FieldToReenter {
    FieldToReenter { item: Some(item.clone()), field: field.into(), reason: reason.into() }
}

impl Entry {
    pub fn new(name: String, definition: Definition) -> Self {
        Self { name, definition, schedule: None, is_schedule_apart: false, cursor: None, omitted: Vec::new() }
    }

    pub fn kind(&self) -> ItemKind {
        match self.definition {
            Definition::Tap(_) => ItemKind::Tap,
            Definition::Pipeline(_) => ItemKind::Pipeline,
            Definition::Ingestion(_) => ItemKind::Ingestion,
            Definition::Flow(_) => ItemKind::Flow,
        }
    }

    pub fn tap(&self) -> Option<&Tap> {
        if let Definition::Tap(tap) = &self.definition { Some(tap) } else { None }
    }

    fn full_name(&self) -> String {
        if self.kind() == ItemKind::Flow { self.name.clone() } else { names::full_name([&self.name]) }
    }

    /// For messages, such as `tap orders`.
    pub fn words(&self) -> String {
        format!("{} {}", self.kind().word(), self.full_name())
    }

    pub fn resource_name(&self, metalake: &str) -> Result<String> {
        match self.kind().collection() {
            Some(collection) => Ok(collection.name(metalake, &self.name)),
            None => Ok(asset_named(metalake, AssetKind::Flow, &self.name)?.to_string()),
        }
    }

    pub fn listed(&self, metalake: &str, label: &str) -> Result<LabelItem> {
        Ok(LabelItem {
            name: self.resource_name(metalake)?,
            kind: listed_kind(self.kind()).into(),
            full_name: self.full_name(),
            label: label.into(),
            ..LabelItem::default()
        })
    }

    /// Less than it takes in an archive before compression.
    pub fn size(&self) -> usize {
        match &self.definition {
            Definition::Tap(tap) => tap.encoded_len(),
            Definition::Pipeline(pipeline) => pipeline.encoded_len(),
            Definition::Ingestion(ingestion) => ingestion.encoded_len(),
            Definition::Flow(flow) => flow.encoded_len(),
        }
    }
}
