//! Changes to a table or view. The metastore takes the whole object back, so they apply as one.

use tarn_connector::{Error, ErrorKind, Result};
use tarn_proto::{Alteration, Properties};

use crate::{
    idl::{field, order, storage, table},
    read::{self, COMMENT, LAST_DDL_TIME, Origin},
    thrift::Struct,
    write,
};

/// Fields that are not changed stay as they were sent, whether Tarn knows them or not.
pub fn apply(sent: Struct, changes: &[Alteration]) -> Result<Struct> {
    let mut draft = Draft {
        parameters: sent.properties(table::PARAMETERS),
        columns: sent.child(table::STORAGE).children(storage::COLUMNS).cloned().collect(),
        partition_keys: sent.children(table::PARTITION_KEYS).cloned().collect(),
        table: sent,
    };
    let origin = Origin::of(&draft.table, &draft.parameters);
    for change in changes {
        draft.check_is_safe(origin, change)?;
        draft.apply(change)?;
    }
    // The metastore sets the time only where it is missing.
    draft.parameters.remove(LAST_DDL_TIME);
    let stored = draft.table.child(table::STORAGE).clone().with(storage::COLUMNS, draft.columns);
    Ok(draft
        .table
        .with(table::STORAGE, stored)
        .with(table::PARTITION_KEYS, draft.partition_keys)
        .with(table::PARAMETERS, draft.parameters))
}

pub fn is_to_columns(change: &Alteration) -> bool {
    !matches!(
        change,
        Alteration::Rename(_)
            | Alteration::SetComment(_)
            | Alteration::SetProperty(_)
            | Alteration::RemoveProperty(_)
    )
}

struct Draft {
    table: Struct,
    parameters: Properties,
    columns: Vec<Struct>,
    partition_keys: Vec<Struct>,
}

fn is_named(column: &Struct, name: &str) -> bool {
    column.text(field::NAME).eq_ignore_ascii_case(name)
}

fn no_column(name: &str) -> Error {
    Error::invalid(format!("there is no column {name}"))
}

impl Draft {
    /// Refuses what would leave the metastore at odds with another copy of the table's metadata.
    fn check_is_safe(&self, origin: Origin, change: &Alteration) -> Result<()> {
        let is_view = read::is_view(&self.table);
        let is_managed = self.table.text(table::TYPE) == "MANAGED_TABLE"
            || self.parameters.contains_key(write::TRANSLATED);
        let problem = match (origin, change) {
            // Writing the object back could also undo a commit that was made meanwhile.
            (Origin::Iceberg, _) => "Iceberg keeps its metadata in files; change it with an Iceberg engine",
            (Origin::Delta, _) => "Delta keeps its metadata in its log; change it with a Delta engine",
            (Origin::Trino, Alteration::SetComment(_)) => "Trino keeps a view's comment in its encoded text",
            (Origin::Spark, Alteration::Rename(_)) if is_managed => {
                "Spark records the folder that a rename would move; rename it with Spark"
            }
            _ if !is_to_columns(change) => return Ok(()),
            _ if is_view => "a view's columns follow from its SQL",
            (Origin::Spark, _) => "Spark keeps its own copy of the columns; change them with Spark",
            _ if self.parameters.keys().any(|key| key.starts_with("avro.schema.")) => {
                "its columns follow from its Avro schema"
            }
            _ => return Ok(()),
        };
        Err(Error::invalid(format!("cannot change {}: {problem}", self.table.text(table::NAME))))
    }

    fn apply(&mut self, change: &Alteration) -> Result<()> {
        match change {
            Alteration::Rename(name) => self.table.set(table::NAME, name.as_str()),
            Alteration::SetComment(comment) if comment.is_empty() => _ = self.parameters.remove(COMMENT),
            Alteration::SetComment(comment) => _ = self.parameters.insert(COMMENT.into(), comment.clone()),
            Alteration::SetProperty(property) if write::is_storage_property(&property.key) => {
                return Err(Error::invalid(format!("{} is fixed when a table is created", property.key)));
            }
            Alteration::SetProperty(property) => {
                self.parameters.insert(property.key.clone(), property.value.clone());
            }
            Alteration::RemoveProperty(key) => _ = self.parameters.remove(key),
            Alteration::AddColumn(column) => {
                self.check_is_free(&column.name)?;
                self.columns.push(write::column(column, &[])?);
            }
            Alteration::DropColumn(name) => {
                let position = self.changeable(name)?;
                if self.columns.len() == 1 {
                    return Err(Error::invalid("a Hive table needs a column that it is not partitioned by"));
                }
                self.columns.remove(position);
            }
            Alteration::RenameColumn(rename) => {
                let position = self.changeable(&rename.name)?;
                self.check_is_free(&rename.new_name)?;
                self.columns[position].set(field::NAME, rename.new_name.to_lowercase().as_str());
            }
            Alteration::SetColumnType(column) => {
                let position = self.changeable(&column.name)?;
                self.columns[position].set(field::TYPE, write::spelled_type(column)?.as_str());
            }
            Alteration::SetColumnComment(column) => {
                let mut all = self.columns.iter_mut().chain(&mut self.partition_keys);
                let found =
                    all.find(|it| is_named(it, &column.name)).ok_or_else(|| no_column(&column.name))?;
                found.set(field::COMMENT, column.comment.as_str());
            }
            Alteration::SetColumnNullable(_) | Alteration::SetPartitionCount(_) => {
                return Err(Error::unsupported("a Hive table cannot be changed in that way"));
            }
        }
        Ok(())
    }

    fn check_is_free(&self, name: &str) -> Result<()> {
        if self.columns.iter().chain(&self.partition_keys).any(|column| is_named(column, name)) {
            return Err(Error::new(ErrorKind::AlreadyExists, format!("there is already a column {name}")));
        }
        Ok(())
    }

    /// The position of a column that the layout of the files does not depend on.
    fn changeable(&self, name: &str) -> Result<usize> {
        let stored = self.table.child(table::STORAGE);
        let shapes_files = self.partition_keys.iter().any(|key| is_named(key, name))
            || stored.texts(storage::BUCKET_COLUMNS).iter().any(|it| it.eq_ignore_ascii_case(name))
            || stored
                .children(storage::SORT_COLUMNS)
                .any(|it| it.text(order::COLUMN).eq_ignore_ascii_case(name));
        if shapes_files {
            return Err(Error::invalid(format!(
                "the table is partitioned, bucketed or sorted by column {name}"
            )));
        }
        self.columns.iter().position(|column| is_named(column, name)).ok_or_else(|| no_column(name))
    }
}
