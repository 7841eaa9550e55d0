//! Making the nodes that give rows into relations of a job's, for a run or for a virtual table's reader.

use std::collections::{BTreeMap, HashMap};

use tarn_proto::{
    AssetKind,
    names::{AssetName, SchemaName},
};
use tarn_store::Id;
use tarn_worker_api::{LoadFile, ReadRows, Relation, RunNode, Script};

use super::{
    action::{Action, FileSource, Parts, Python},
    file_words::with_keys_for_flags,
    graph::{Graph, Node},
};
use crate::{
    Caller, Core, Error, Result,
    managed::{Managed, complete_name},
    runs::Lease,
    sql::Trail,
    tables::StoredColumns,
    worker::Job,
};

/// What the nodes so far have given, by their places. A script may give nothing.
pub(super) type Outputs = HashMap<usize, Relation>;

pub(super) struct Setting<'a> {
    pub core: &'a Core,
    /// Whose rights the nodes have.
    pub caller: &'a Caller,
    pub flow: &'a Managed,
    pub source_path: &'a str,
    pub graph: &'a Graph,
    pub trail: &'a Trail,
    /// Unset outside a run, where nothing is published.
    pub lease: Option<Lease>,
}

#[derive(Default)]
pub(super) struct Evaluated {
    pub rows: Option<Relation>,
    pub log: String,
    /// Artifacts. So is `loaded`.
    pub published: Vec<Id>,
    pub loaded: Vec<Id>,
}

pub(super) fn failed_at(node: &Node, error: Error) -> Error {
    Error { message: format!("node {}: {error}", node.id), violations: Vec::new(), ..error }
}

impl Setting<'_> {
    pub fn home(&self) -> &SchemaName {
        &self.flow.name.schema
    }

    pub fn table_name(&self, parts: &Parts) -> Result<AssetName> {
        complete_name(parts.clone(), AssetKind::Table, self.home())
    }

    fn rows_of<'o>(&self, place: usize, outputs: &'o Outputs) -> Result<&'o Relation> {
        outputs.get(&place).ok_or_else(|| {
            let id = &self.graph.nodes[place].id;
            Error::refused("NO_OUTPUT", format!("its input {id} gave no rows; call flow.output there"))
        })
    }

    /// A writer's.
    pub fn only_input<'o>(&self, node: &Node, outputs: &'o Outputs) -> Result<&'o Relation> {
        let place = node.inputs.first().ok_or_else(|| Error::internal("a writer has no input"))?;
        self.rows_of(*place, outputs)
    }

    /// SQL is only planned, and a writer does nothing. A file's text is read for a table with the `stored`
    /// columns. `on_log` gets a running script's log.
    pub async fn evaluate(
        &self,
        job: &mut Job,
        node: &Node,
        outputs: &Outputs,
        stored: StoredColumns,
        on_log: &(dyn Fn(&str) + Sync),
    ) -> Result<Evaluated> {
        let rows = match &node.action {
            Action::Read { table, version } => {
                let name = self.table_name(table)?;
                self.core.open_table(job, self.caller, &name, *version, self.trail).await?
            }
            Action::File(file) => self.read_file(job, file, stored).await?,
            Action::Sql { text, .. } => {
                let mut locals = Vec::new();
                for &place in &node.inputs {
                    locals.push((self.graph.nodes[place].id.clone(), self.rows_of(place, outputs)?.id));
                }
                self.core.plan_sql(job, self.caller, text, self.home(), &locals, self.trail).await?
            }
            Action::Python(python) => return self.run_script(job, node, python, outputs, on_log).await,
            Action::Write(_) | Action::Virtual { .. } => return Ok(Evaluated::default()),
        };
        Ok(Evaluated { log: rows.notes.join("\n"), rows: Some(rows), ..Evaluated::default() })
    }

    async fn read_file(&self, job: &mut Job, source: &FileSource, stored: StoredColumns) -> Result<Relation> {
        let location = Some(self.locate(source).await?);
        let file = job.call(LoadFile { location, ..LoadFile::default() }).await?.id;
        let (name, options) = (source.path.clone(), Some(source.options.clone()));
        let (expected_columns, replaced_columns) = (stored.expected, stored.replaced);
        let read =
            ReadRows { file, name, options, expected_columns, replaced_columns, ..ReadRows::default() };
        match job.call(read).await {
            Ok(rows) => {
                Ok(Relation { notes: rows.notes.iter().map(|it| with_keys_for_flags(it)).collect(), ..rows })
            }
            Err(error) => Err(Error { message: with_keys_for_flags(&error.message), ..error }),
        }
    }

    /// An input that gave no rows only makes the script wait for it.
    async fn run_script(
        &self,
        job: &mut Job,
        node: &Node,
        python: &Python,
        outputs: &Outputs,
        on_log: &(dyn Fn(&str) + Sync),
    ) -> Result<Evaluated> {
        let mut inputs = BTreeMap::new();
        for place in &node.inputs {
            if let Some(rows) = outputs.get(place) {
                inputs.insert(self.graph.nodes[*place].id.clone(), rows.id);
            }
        }
        let script = Some(Script {
            name: node.id.clone(),
            code: python.code.clone(),
            packages: python.packages.clone(),
            timeout_seconds: python.timeout_seconds,
        });
        let command = RunNode { script, inputs };
        let ran = self.core.run_python(job, self.caller, self.home(), command, self.lease, on_log).await?;
        Ok(Evaluated { rows: ran.output, log: ran.log, published: ran.published, loaded: ran.loaded })
    }
}
