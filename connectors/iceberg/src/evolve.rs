//! Turning changes into one commit. Servers accept any new schema, so the rules that keep existing
//! data readable are applied here.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use tarn_connector::{Error, ErrorKind, Result};
use tarn_proto::{Alteration, Column, DataType, TypeKind};

use crate::{
    COMMENT, NEWEST_FORMAT,
    types::{self, FieldNames, FieldWriter},
    wire,
};

/// Stands for the id of the schema that the same commit adds.
const JUST_ADDED: i32 = -1;

/// Nothing if there is nothing to commit. A rename is left to the caller.
pub fn table_commit(table: &wire::Table, changes: &[Alteration]) -> Result<Option<Value>> {
    let mut commit = Commit::default();
    if let Some(uuid) = &table.table_uuid {
        commit.requirements.push(json!({"type": "assert-table-uuid", "uuid": uuid}));
    }
    let column_changes = commit.take_properties(changes);
    if !column_changes.is_empty() {
        let mut draft = Draft::new(table)?;
        column_changes.into_iter().try_for_each(|change| draft.apply(change))?;
        draft.add_to(&mut commit)?;
    }
    Ok(commit.into_body())
}

pub fn view_commit(view: &wire::View, changes: &[Alteration]) -> Result<Option<Value>> {
    let mut commit = Commit::default();
    if let Some(uuid) = &view.view_uuid {
        commit.requirements.push(json!({"type": "assert-view-uuid", "uuid": uuid}));
    }
    if !commit.take_properties(changes).is_empty() {
        return Err(Error::unsupported("a view's columns cannot be changed"));
    }
    Ok(commit.into_body())
}

/// Each property's last value, or nothing if it ends up removed.
type Outcomes<'a> = BTreeMap<&'a str, Option<&'a str>>;

#[derive(Default)]
struct Commit {
    /// What must still hold when the server applies the updates.
    requirements: Vec<Value>,
    updates: Vec<Value>,
}

impl Commit {
    /// Adds the changes to properties and the comment, and returns those to columns.
    fn take_properties<'a>(&mut self, changes: &'a [Alteration]) -> Vec<&'a Alteration> {
        let mut outcomes = Outcomes::new();
        let mut others = Vec::new();
        for change in changes {
            match change {
                Alteration::Rename(_) => {}
                Alteration::SetComment(text) => {
                    outcomes.insert(COMMENT, (!text.is_empty()).then_some(text.as_str()));
                }
                Alteration::SetProperty(property) => {
                    outcomes.insert(property.key.as_str(), Some(property.value.as_str()));
                }
                Alteration::RemoveProperty(key) => _ = outcomes.insert(key.as_str(), None),
                other => others.push(other),
            }
        }
        let (set, removed): (Outcomes<'_>, Outcomes<'_>) =
            outcomes.into_iter().partition(|(_, value)| value.is_some());
        if !set.is_empty() {
            self.updates.push(json!({"action": "set-properties", "updates": set}));
        }
        if !removed.is_empty() {
            let keys: Vec<&str> = removed.into_keys().collect();
            self.updates.push(json!({"action": "remove-properties", "removals": keys}));
        }
        others
    }

    fn into_body(self) -> Option<Value> {
        (!self.updates.is_empty())
            .then(|| json!({"requirements": self.requirements, "updates": self.updates}))
    }
}

/// A table's next schema.
struct Draft<'a> {
    table: &'a wire::Table,
    current: &'a wire::Schema,
    last_column_id: i64,
    next: wire::Schema,
    writer: FieldWriter,
    /// A change is safe only while the table has no data.
    needs_empty_table: bool,
}

impl<'a> Draft<'a> {
    fn new(table: &'a wire::Table) -> Result<Self> {
        let format_version = table.format_version;
        if format_version > NEWEST_FORMAT {
            return Err(Error::unsupported(format!(
                "the columns of a table of format-version {format_version} cannot be changed"
            )));
        }
        let Some((current, last_column_id)) = table.current_schema().zip(table.last_column_id) else {
            return Err(Error::from_source(
                "the table's metadata lacks its current schema or last-column-id",
            ));
        };
        let writer = FieldWriter { last_id: last_column_id, format_version };
        Ok(Self { table, current, last_column_id, next: current.clone(), writer, needs_empty_table: false })
    }

    fn apply(&mut self, change: &Alteration) -> Result<()> {
        match change {
            Alteration::AddColumn(column) => self.add(column),
            Alteration::DropColumn(name) => self.remove(name),
            Alteration::RenameColumn(rename) => {
                let at = self.position(&rename.name)?;
                if rename.new_name != rename.name {
                    self.check_free(&rename.new_name)?;
                }
                self.next.fields[at].name.clone_from(&rename.new_name);
                Ok(())
            }
            Alteration::SetColumnType(column) => self.widen(column),
            Alteration::SetColumnComment(column) => {
                let at = self.position(&column.name)?;
                self.next.fields[at].doc = Some(column.comment.clone()).filter(|text| !text.is_empty());
                Ok(())
            }
            Alteration::SetColumnNullable(column) => self.set_nullable(column),
            _ => Err(Error::unsupported("an Iceberg table cannot be changed in this way")),
        }
    }

    fn position(&self, name: &str) -> Result<usize> {
        let found = self.next.fields.iter().position(|field| field.name == name);
        found.ok_or_else(|| Error::invalid(format!("the table has no column {name}")))
    }

    fn check_free(&self, name: &str) -> Result<()> {
        match self.position(name) {
            Ok(_) => {
                Err(Error::new(ErrorKind::AlreadyExists, format!("the table already has a column {name}")))
            }
            Err(_) => Ok(()),
        }
    }

    fn require_empty_table(&mut self, name: &str) -> Result<()> {
        let has_snapshots = self.table.snapshots.as_ref().is_some_and(|snapshots| !snapshots.is_empty());
        if has_snapshots || self.table.current_snapshot().is_some() {
            return Err(Error::invalid(format!(
                "column {name} must be nullable: the table has data, whose rows may lack a value for it"
            )));
        }
        self.needs_empty_table = true;
        Ok(())
    }

    fn add(&mut self, column: &Column) -> Result<()> {
        self.check_free(&column.name)?;
        if !column.nullable {
            self.require_empty_table(&column.name)?;
        }
        self.next.fields.push(self.writer.field(column)?);
        Ok(())
    }

    fn remove(&mut self, name: &str) -> Result<()> {
        let at = self.position(name)?;
        let inside = FieldNames::of(&[types::column(&self.next.fields[at], &mut Vec::new())]);
        let is_among = |ids: &[i64]| ids.iter().any(|id| inside.name(*id).is_some());
        let obstacle = if is_among(self.next.key_ids()) {
            "it is part of the table's key"
        } else if self.table.partition_fields().iter().any(|field| is_among(field.sources())) {
            "the table is partitioned by it"
        } else if self.table.sort_fields().iter().any(|field| is_among(field.sources())) {
            "the table is sorted by it"
        } else if self.next.fields.len() == 1 {
            "it is the only one"
        } else {
            self.next.fields.remove(at);
            return Ok(());
        };
        Err(Error::invalid(format!("cannot drop column {name}: {obstacle}")))
    }

    fn widen(&mut self, column: &Column) -> Result<()> {
        let at = self.position(&column.name)?;
        // Only the type is taken from this field, so its ids are not the table's.
        let wanted = FieldWriter { last_id: 0, format_version: self.writer.format_version }.field(column)?;
        let old = types::column(&self.next.fields[at], &mut Vec::new());
        let new = types::column(&wanted, &mut Vec::new());
        if old.data_type == new.data_type {
            return Ok(());
        }
        if !old.r#type.as_ref().zip(new.r#type.as_ref()).is_some_and(|(from, to)| is_promotion(from, to)) {
            return Err(Error::invalid(format!(
                "cannot change column {} from {} to {}: Iceberg only widens int to long, float to double, \
                 and a decimal's precision",
                column.name, old.data_type, new.data_type
            )));
        }
        self.next.fields[at].field_type = wanted.field_type;
        Ok(())
    }

    fn set_nullable(&mut self, column: &Column) -> Result<()> {
        let at = self.position(&column.name)?;
        if column.nullable && self.next.key_ids().contains(&self.next.fields[at].id) {
            return Err(Error::invalid(format!(
                "column {} cannot be nullable: it is part of the table's key",
                column.name
            )));
        }
        if !column.nullable && !self.next.fields[at].required {
            self.require_empty_table(&column.name)?;
        }
        self.next.fields[at].required = !column.nullable;
        Ok(())
    }

    fn add_to(mut self, commit: &mut Commit) -> Result<()> {
        let wanted = meaning(&self.next);
        if meaning(self.current) == wanted {
            return Ok(());
        }
        commit.requirements.extend([
            json!({"type": "assert-current-schema-id", "current-schema-id": self.current.schema_id}),
            json!({"type": "assert-last-assigned-field-id", "last-assigned-field-id": self.last_column_id}),
        ]);
        if self.needs_empty_table {
            commit
                .requirements
                .push(json!({"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": null}));
        }
        let known = self.table.schemas.as_deref().unwrap_or_default();
        // A server does not add a schema that it already has, so "the one just added" would name nothing.
        let schema_id = match known.iter().find(|schema| meaning(schema) == wanted) {
            Some(earlier) => earlier.schema_id,
            None => {
                let highest =
                    known.iter().map(|schema| schema.schema_id).fold(self.current.schema_id, i32::max);
                self.next.schema_id = highest.saturating_add(1);
                let (schema, last_id) = (types::schema_json(&self.next)?, self.writer.last_id);
                commit
                    .updates
                    .push(json!({"action": "add-schema", "schema": schema, "last-column-id": last_id}));
                JUST_ADDED
            }
        };
        commit.updates.push(json!({"action": "set-current-schema", "schema-id": schema_id}));
        Ok(())
    }
}

/// What two schemas share if they are the same but for their ids and their JSON's layout.
fn meaning(schema: &wire::Schema) -> (Vec<Column>, BTreeSet<i64>) {
    (types::columns(schema, &mut Vec::new()), schema.key_ids().iter().copied().collect())
}

fn is_promotion(from: &DataType, to: &DataType) -> bool {
    match (from.kind(), to.kind()) {
        (TypeKind::Integer, TypeKind::Long) | (TypeKind::Float, TypeKind::Double) => true,
        (TypeKind::Decimal, TypeKind::Decimal) => from.scale == to.scale && from.precision <= to.precision,
        _ => false,
    }
}
