//! Checking an event, and turning it into a job and its edges.

use std::collections::BTreeMap;

use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use tarn_connector::secrets;
use tarn_proto::{Asset, AssetKind, time};
use xxhash_rust::xxh3::xxh3_64;

use super::event::{ColumnLineage, Event, EventDataset, EventType, InputField, Job};
use crate::{
    Code, Error, Result,
    lineage::{
        graph::{READS, WRITES},
        statement::{ColumnRef, Dataset, Pair, Statement},
    },
};

pub(super) const MOST_DATASETS: usize = 1000;
/// Of one job, in bytes.
pub(super) const LARGEST_LINEAGE: usize = 16 << 20;
const MOST_SYMLINKS: usize = 16;
/// A job's name must fit twice in an entry of a PostgreSQL index.
const LONGEST_NAME: usize = 1024;
const LONGEST_DESCRIPTION: usize = 64 << 10;

/// An edge's type, and a hash of its dataset's name.
pub(super) type EdgeKey = (i32, i64);

#[derive(Default)]
pub(super) struct Report {
    pub run: String,
    pub event_time: i64,
    /// Whether the run has said all that it will.
    pub is_complete: bool,
    /// Whether the event has column lineage.
    pub has_columns: bool,
    pub edges: BTreeMap<EdgeKey, Statement>,
    column_bytes: usize,
}

pub(super) fn too_much_lineage() -> Error {
    Error::invalid(
        "outputs",
        format!("a job's column lineage may take at most {} MiB", LARGEST_LINEAGE >> 20),
    )
}

fn check_text(field: &str, text: &str) -> Result<()> {
    let problem = if text.is_empty() {
        "is empty".into()
    } else if text.len() > LONGEST_NAME {
        format!("is longer than {LONGEST_NAME} bytes")
    } else if text.contains('\0') {
        "holds a NUL character".into()
    } else {
        return Ok(());
    };
    Err(Error::invalid(field, format!("`{field}` {problem}")))
}

/// Some producers leave out the offset. A clock that runs ahead must not make later runs look old.
fn event_time(text: Option<&str>) -> Result<i64> {
    let Some(text) = text else { return Ok(time::now_millis()) };
    let in_utc = || text.parse::<DateTime>().and_then(|local| TimeZone::UTC.to_timestamp(local)).ok();
    match text.parse::<Timestamp>().ok().or_else(in_utc) {
        Some(parsed) => Ok(parsed.as_millisecond().min(time::now_millis())),
        None => Err(Error::invalid("eventTime", "`eventTime` is not a time such as 2026-01-31T12:00:00Z")),
    }
}

fn dataset(field: &str, mut namespace: String, mut name: String) -> Result<Dataset> {
    check_text(&format!("{field}.namespace"), &namespace)?;
    check_text(&format!("{field}.name"), &name)?;
    secrets::mask_in_place(&mut namespace);
    secrets::mask_in_place(&mut name);
    Ok(Dataset { namespace, name })
}

fn job_asset(job: Job) -> Result<Asset> {
    let Dataset { namespace, name } = dataset("job", job.namespace, job.name)?;
    let mut asset = Asset::new(AssetKind::Job, format!("{namespace}/{name}"));
    check_text("job", &asset.short_name)?;
    let facets = job.facets.unwrap_or_default();
    asset.comment = facets.documentation.and_then(|facet| facet.description).unwrap_or_default();
    asset.comment.truncate(asset.comment.floor_char_boundary(LONGEST_DESCRIPTION));
    let kind = facets.job_type.unwrap_or_default();
    for (key, value) in [
        ("namespace", Some(namespace)),
        ("integration", kind.integration),
        ("job_type", kind.job_type),
        ("processing_type", kind.processing_type),
    ] {
        let Some(value) = value.filter(|value| !value.is_empty()) else { continue };
        check_text("job.facets.jobType", &value)?;
        asset.properties.insert(key.into(), value);
    }
    Ok(asset)
}

impl Report {
    /// A dataset event gives nothing, since it relates no two things.
    pub fn parse(json: &[u8]) -> Result<Option<(Asset, Self)>> {
        let event: Event = serde_json::from_slice(json).map_err(|error| {
            let message = format!("the body is not an OpenLineage event in JSON: {error}");
            Error::new(Code::InvalidArgument, "INVALID_JSON", message)
        })?;
        let job = match event.job {
            Some(job) => job_asset(job)?,
            None if event.dataset.is_some() => return Ok(None),
            None => return Err(Error::invalid("job", "the event has no `job`")),
        };
        let mut report = Self {
            event_time: event_time(event.event_time.as_deref())?,
            is_complete: event.run.is_none() || event.event_type == Some(EventType::Complete),
            // A job event counts as a whole run of its own.
            run: event.run.map_or_else(|| fastrand::u128(..).to_string(), |run| run.run_id),
            ..Self::default()
        };
        check_text("run.runId", &report.run)?;
        for (field, edge_type, listed) in
            [("inputs", READS, event.inputs), ("outputs", WRITES, event.outputs)]
        {
            for (place, listed) in listed.into_iter().flatten().enumerate() {
                report.add_dataset(&format!("{field}[{place}]"), edge_type, listed)?;
            }
        }
        Ok(Some((job, report)))
    }

    fn edge(&mut self, edge_type: i32, dataset: &Dataset) -> Result<&mut Statement> {
        let key = (edge_type, xxh3_64(format!("{}\0{}", dataset.namespace, dataset.name).as_bytes()) as i64);
        if self.edges.len() == MOST_DATASETS && !self.edges.contains_key(&key) {
            return Err(Error::invalid(
                "inputs",
                format!("an event may name at most {MOST_DATASETS} datasets"),
            ));
        }
        Ok(self.edges.entry(key).or_insert_with(|| Statement {
            datasets: vec![dataset.clone()],
            run: self.run.clone(),
            event_time: self.event_time,
            ..Statement::default()
        }))
    }

    fn add_dataset(&mut self, field: &str, edge_type: i32, listed: EventDataset) -> Result<()> {
        let (own, facets) =
            (dataset(field, listed.namespace, listed.name)?, listed.facets.unwrap_or_default());
        let (edge, symlinks) = (self.edge(edge_type, &own)?, format!("{field}.facets.symlinks"));
        for link in facets.symlinks.and_then(|facet| facet.identifiers).unwrap_or_default() {
            let link = dataset(&symlinks, link.namespace, link.name)?;
            if !edge.datasets.contains(&link) {
                edge.datasets.push(link);
            }
            if edge.datasets.len() > 1 + MOST_SYMLINKS {
                return Err(Error::invalid(
                    symlinks,
                    format!("a dataset may have at most {MOST_SYMLINKS} symlinks"),
                ));
            }
        }
        match facets.column_lineage.filter(|_| edge_type == WRITES) {
            Some(lineage) => self.add_columns(&format!("{field}.facets.columnLineage"), &own, lineage),
            None => Ok(()),
        }
    }

    fn add_columns(&mut self, field: &str, output: &Dataset, lineage: ColumnLineage) -> Result<()> {
        self.has_columns = true;
        for (column, sources) in lineage.fields.unwrap_or_default() {
            check_text(&format!("{field}.fields"), &column)?;
            let written = ColumnRef::named(format!("{}.{column}", output.name));
            for input in sources.input_fields.unwrap_or_default() {
                let written = Some(&written).filter(|_| !input.is_indirect());
                self.add_input(field, input, written)?;
            }
            self.pay(written.name.len() + column.len())?;
            self.edge(WRITES, output)?.pairs.push(Pair { target: ColumnRef::named(column), owner: written });
        }
        for input in lineage.dataset.unwrap_or_default() {
            self.add_input(field, input, None)?;
        }
        Ok(())
    }

    /// The dataset becomes an input, if the event does not list it as one.
    fn add_input(&mut self, field: &str, input: InputField, written: Option<&ColumnRef>) -> Result<()> {
        check_text(&format!("{field}.field"), &input.field)?;
        self.pay(input.field.len() + written.map_or(0, |written| written.name.len()))?;
        let edge = self.edge(READS, &dataset(field, input.namespace, input.name)?)?;
        let target = ColumnRef::named(input.field);
        match written {
            Some(written) => edge.pairs.push(Pair { target, owner: written.clone() }),
            None => edge.indirect.push(target),
        }
        Ok(())
    }

    /// Each pair repeats its output's name, so a small event can ask for much memory.
    fn pay(&mut self, bytes: usize) -> Result<()> {
        self.column_bytes += bytes;
        if self.column_bytes > LARGEST_LINEAGE { Err(too_much_lineage()) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn parse(event: &Value) -> Result<Option<(Asset, Report)>> {
        Report::parse(event.to_string().as_bytes())
    }

    fn input(field: &str, kind: &str, subtype: &str) -> Value {
        let transformations = json!([{"type": kind, "subtype": subtype}]);
        json!({"namespace": "n", "name": "raw", "field": field, "transformations": transformations})
    }

    #[test]
    fn column_lineage_passes_through_the_jobs_own_columns() {
        let lineage = json!({
            "fields": {"total": {"inputFields": [input("price", "DIRECT", "AGGREGATION"), input("day", "INDIRECT", "FILTER")]}},
            "dataset": [input("shop", "INDIRECT", "GROUP_BY")],
        });
        let event = json!({
            "eventType": "COMPLETE",
            "eventTime": "2020-01-01T00:00:00.250",
            "run": {"runId": "r"},
            "job": {"namespace": "etl", "name": "sum", "facets": null},
            "inputs": null,
            "outputs": [{"namespace": "n", "name": "sums", "facets": {"columnLineage": lineage}}],
        });
        let (job, report) = parse(&event).unwrap().unwrap();
        assert_eq!((job.short_name.as_str(), report.event_time), ("etl/sum", 1_577_836_800_250));
        let pair =
            |target: &str| Pair { target: ColumnRef::named(target), owner: ColumnRef::named("sums.total") };
        let edges: Vec<&Statement> = report.edges.values().collect();
        assert_eq!(edges.len(), 2);
        assert_eq!(edges[0].pairs, [pair("price")]);
        assert_eq!(edges[0].indirect, [ColumnRef::named("day"), ColumnRef::named("shop")]);
        assert_eq!(edges[1].pairs, [pair("total")]);
    }

    #[test]
    fn a_bad_event_is_refused_with_its_cause() {
        let job = json!({"namespace": "etl", "name": "sum"});
        let many: Vec<Value> =
            (0..=MOST_DATASETS).map(|n| json!({"namespace": "n", "name": n.to_string()})).collect();
        for (event, cause) in [
            (json!("text"), "expected an object"),
            (json!({}), "no `job`"),
            (json!({"job": {"namespace": "etl"}}), "missing field `name`"),
            (json!({"job": {"namespace": "etl", "name": "a\0"}}), "`job.name` holds a NUL"),
            (json!({"job": job, "eventTime": "noon"}), "`eventTime`"),
            (json!({"job": job, "eventType": "DONE"}), "`DONE`"),
            (json!({"job": job, "inputs": [{"namespace": "n", "name": ""}]}), "`inputs[0].name` is empty"),
            (json!({"job": job, "inputs": many}), "at most 1000 datasets"),
        ] {
            let error = parse(&event).err().unwrap();
            assert_eq!(error.code, Code::InvalidArgument);
            assert!(error.message.contains(cause), "{}", error.message);
        }
    }
}
