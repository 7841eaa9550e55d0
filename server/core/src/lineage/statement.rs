//! What is stored with an edge that a person, a job or a flow stated.

use prost::Message;
use tarn_proto::names;

#[derive(Clone, PartialEq, Message)]
pub(super) struct Statement {
    #[prost(message, repeated, tag = "1")]
    pub pairs: Vec<Pair>,
    /// The target's columns that only decide which rows arrive.
    #[prost(message, repeated, tag = "2")]
    pub indirect: Vec<ColumnRef>,
    /// How a job names the target, and then its symlinks.
    #[prost(message, repeated, tag = "3")]
    pub datasets: Vec<Dataset>,
    /// The job's run that last reported the edge.
    #[prost(string, tag = "4")]
    pub run: String,
    #[prost(int64, tag = "5")]
    pub event_time: i64,
    /// The job's run that reported the columns.
    #[prost(string, tag = "6")]
    pub columns_run: String,
    /// Or of a tap or pipeline: it is declared, and not reported.
    #[prost(bool, tag = "7")]
    pub is_of_flow: bool,
    /// How a flow names the target. Empty if the edge goes by the target's id.
    #[prost(string, repeated, tag = "8")]
    pub table: Vec<String>,
    /// More columns may be used than the edge has.
    #[prost(bool, tag = "9")]
    pub is_partial: bool,
    /// The name of the job that is the target, as a tap's pipeline is.
    #[prost(string, tag = "10")]
    pub job: String,
}

impl Statement {
    /// The target, as the job or flow names it.
    pub fn reference(&self) -> String {
        if !self.job.is_empty() {
            return self.job.clone();
        }
        self.datasets.first().map_or_else(|| names::full_name(&self.table), Dataset::joined)
    }

    pub fn drop_repeats(&mut self) {
        self.pairs.sort();
        self.pairs.dedup();
        self.indirect.sort();
        self.indirect.dedup();
    }
}

/// A column at each end of an edge.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Message)]
pub(super) struct Pair {
    #[prost(message, required, tag = "1")]
    pub target: ColumnRef,
    #[prost(message, required, tag = "2")]
    pub owner: ColumnRef,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Message)]
pub(super) struct ColumnRef {
    #[prost(string, tag = "1")]
    pub name: String,
    /// Its `Column.id`, by which it is found after a rename. 0 if the index did not have it.
    #[prost(uint32, tag = "2")]
    pub id: u32,
}

impl ColumnRef {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), id: 0 }
    }
}

/// A name by the conventions of OpenLineage.
#[derive(Clone, PartialEq, Message)]
pub(super) struct Dataset {
    #[prost(string, tag = "1")]
    pub namespace: String,
    #[prost(string, tag = "2")]
    pub name: String,
}

impl Dataset {
    /// The two parts as one, which for a storage location is its URL.
    pub fn joined(&self) -> String {
        if self.name.starts_with('/') && !self.namespace.contains(':') {
            return format!("{}:{}", self.namespace, self.name);
        }
        let namespace = self.namespace.strip_suffix('/').unwrap_or(&self.namespace);
        format!("{namespace}/{}", self.name.trim_start_matches('/'))
    }
}
