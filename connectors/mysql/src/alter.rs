//! Turns a list of changes into one ALTER TABLE, so that all are made or none.

use tarn_connector::{Error, ErrorKind, Result};
use tarn_proto::{Alteration, Asset};

use crate::{
    definition::{self, Definition},
    pool::Session,
    quote,
    types::Spelling,
};

/// How many digits of a FLOAT the server shows.
const FLOAT_DIGITS_SHOWN: usize = 6;

/// Returns the table's name after the changes.
pub async fn table(
    session: &mut Session<'_>,
    schema: &str,
    asset: &Asset,
    changes: &[Alteration],
) -> Result<String> {
    let table = quote::qualified(schema, &asset.short_name);
    let shown = session.rows(&format!("SHOW CREATE TABLE {table}")).await?;
    let mut plan = Plan::new(asset, shown.first().and_then(|row| row.bytes(1)).unwrap_or_default())?;
    changes.iter().try_for_each(|change| plan.apply(change))?;
    for column in &mut plan.columns {
        if column.is_restated {
            restore_default(session, &table, column).await?;
        }
    }
    let mut clauses = plan.clauses()?;
    if plan.name != asset.short_name {
        clauses.push(format!("RENAME TO {}", quote::qualified(schema, &plan.name)));
    }
    if !clauses.is_empty() {
        session.change(&format!("ALTER TABLE {table} {}", clauses.join(", "))).await?;
    }
    Ok(plan.name)
}

struct PlannedColumn {
    /// Unset for a column that is being added.
    old_name: Option<String>,
    name: String,
    definition: Definition,
    is_key: bool,
    was_float: bool,
    is_restated: bool,
}

/// The table as it will be. One statement's clauses all speak of the table as it was, so changes
/// that build on each other are worked out here first.
struct Plan {
    name: String,
    comment: Option<String>,
    columns: Vec<PlannedColumn>,
    dropped: Vec<String>,
}

impl Plan {
    fn new(asset: &Asset, create_statement: &[u8]) -> Result<Self> {
        let plan_column = |(name, definition): (String, Definition)| PlannedColumn {
            old_name: Some(name.clone()),
            is_key: asset.table().is_some_and(|table| table.primary_key.contains(&name)),
            was_float: definition.is_float(),
            is_restated: false,
            name,
            definition,
        };
        let columns: Vec<PlannedColumn> =
            definition::columns(create_statement).into_iter().map(plan_column).collect();
        if columns.is_empty() {
            return Err(Error::from_source(format!(
                "the definition of table {} is not understood",
                asset.short_name
            )));
        }
        Ok(Self { name: asset.short_name.clone(), comment: None, columns, dropped: Vec::new() })
    }

    /// Every server ignores the case of a column's name.
    fn find(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name.to_lowercase() == name.to_lowercase())
    }

    fn index(&self, name: &str) -> Result<usize> {
        self.find(name).ok_or_else(|| Error::invalid(format!("table {} has no column {name}", self.name)))
    }

    fn check_free(&self, name: &str, except: Option<usize>) -> Result<()> {
        if self.find(name).is_some_and(|index| Some(index) != except) {
            return Err(Error::new(
                ErrorKind::AlreadyExists,
                format!("table {} already has a column {name}", self.name),
            ));
        }
        Ok(())
    }

    fn restate(&mut self, name: &str) -> Result<&mut PlannedColumn> {
        let index = self.index(name)?;
        let column = &mut self.columns[index];
        column.is_restated = true;
        Ok(column)
    }

    fn apply(&mut self, change: &Alteration) -> Result<()> {
        match change {
            Alteration::Rename(name) => self.name.clone_from(name),
            Alteration::SetComment(comment) => self.comment = Some(quote::comment(comment)?),
            Alteration::AddColumn(column) => {
                self.check_free(&column.name, None)?;
                self.columns.push(PlannedColumn {
                    old_name: None,
                    name: column.name.clone(),
                    definition: Definition::new(column, false)?,
                    is_key: false,
                    was_float: false,
                    is_restated: false,
                });
            }
            Alteration::DropColumn(name) => {
                let index = self.index(name)?;
                self.dropped.extend(self.columns.remove(index).old_name);
            }
            Alteration::RenameColumn(rename) => {
                let index = self.index(&rename.name)?;
                self.check_free(&rename.new_name, Some(index))?;
                self.columns[index].name.clone_from(&rename.new_name);
            }
            Alteration::SetColumnType(column) => {
                self.restate(&column.name)?.definition.set_type(&Spelling::of(column)?)
            }
            Alteration::SetColumnComment(column) => {
                self.restate(&column.name)?.definition.comment = Some(quote::comment(&column.comment)?);
            }
            Alteration::SetColumnNullable(column) => {
                let planned = self.restate(&column.name)?;
                // MariaDB would report success and change nothing.
                if column.nullable && (planned.is_key || planned.definition.is_auto_increment()) {
                    return Err(Error::invalid(format!(
                        "column {} is in the primary key or auto-increments, so it cannot be nullable",
                        column.name
                    )));
                }
                planned.definition.nullable = column.nullable;
            }
            Alteration::SetProperty(_) | Alteration::RemoveProperty(_) | Alteration::SetPartitionCount(_) => {
                return Err(Error::unsupported(
                    "a MySQL table's properties and partitions cannot be changed",
                ));
            }
        }
        Ok(())
    }

    fn clauses(&mut self) -> Result<Vec<String>> {
        let renames: Vec<(String, String)> = self
            .columns
            .iter()
            .filter_map(|column| Some((column.old_name.clone()?, column.name.clone())))
            .collect();
        let mut clauses: Vec<String> =
            self.dropped.iter().map(|name| format!("DROP COLUMN {}", quote::identifier(name))).collect();
        for column in &mut self.columns {
            let name = quote::identifier(&column.name);
            match column.old_name.as_deref().map(quote::identifier) {
                None => clauses.push(format!("ADD COLUMN {name} {}", column.definition.sql())),
                Some(_) if column.is_restated && column.definition.may_be_garbled() => {
                    return Err(cannot_restate(
                        &column.name,
                        "a `?` in its members or expressions may stand for another character",
                    ));
                }
                Some(old) if column.is_restated => {
                    column.definition.follow_renames(&renames);
                    clauses.push(format!("CHANGE COLUMN {old} {name} {}", column.definition.sql()));
                }
                Some(old) if old != name => clauses.push(format!("RENAME COLUMN {old} TO {name}")),
                Some(_) => {}
            }
        }
        clauses.extend(self.comment.iter().map(|comment| format!("COMMENT = {comment}")));
        Ok(clauses)
    }
}

fn cannot_restate(column: &str, reason: &str) -> Error {
    Error::invalid(format!(
        "column {column} cannot be changed without risking the rest of its definition: {reason}"
    ))
}

/// SHOW CREATE TABLE rounds a FLOAT's default, and on MariaDB shows `?` for a character beyond
/// U+FFFF. This puts the true value in their place.
async fn restore_default(session: &mut Session<'_>, table: &str, column: &mut PlannedColumn) -> Result<()> {
    let (Some(old_name), Some(default)) = (&column.old_name, column.definition.default_mut()) else {
        return Ok(());
    };
    let name = quote::identifier(old_name);
    let expression = format!("DEFAULT(t.{name})");
    if column.was_float && default.trim_matches('\'').parse::<f64>().is_ok() {
        let value = evaluate(session, table, &name, &format!("{expression} + 0e0")).await?;
        let mantissa = default.split('e').next().unwrap_or_default();
        let digits = mantissa.chars().filter(char::is_ascii_digit).skip_while(|digit| *digit == '0').count();
        match value.and_then(|bytes| String::from_utf8(bytes).ok()?.parse::<f32>().ok()) {
            Some(number) => *default = format!("{number:e}"),
            None if digits < FLOAT_DIGITS_SHOWN => {}
            None => return Err(cannot_restate(&column.name, "the server shows its default rounded")),
        }
    } else if session.server.is_mariadb && default.starts_with('\'') && default.contains('?') {
        let value = evaluate(session, table, &name, &expression).await?;
        *default =
            quote::bytes(&value.ok_or_else(|| cannot_restate(&column.name, "its default cannot be read"))?);
    }
    Ok(())
}

/// DEFAULT() needs a row. A made-up one serves, except for a NOT NULL column on MySQL.
async fn evaluate(
    session: &mut Session<'_>,
    table: &str,
    column: &str,
    expression: &str,
) -> Result<Option<Vec<u8>>> {
    let made_up = format!("(SELECT 1) AS one LEFT JOIN (SELECT {column} FROM {table} LIMIT 0) AS t ON TRUE");
    for source in [format!("{table} AS t LIMIT 1"), made_up] {
        let rows = session.rows(&format!("SELECT {expression} FROM {source}")).await?;
        if let Some(value) = rows.first().and_then(|row| row.bytes(0)) {
            return Ok(Some(value.to_vec()));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use tarn_proto::{Column, ColumnRename};

    use super::*;

    fn clauses(changes: &[Alteration]) -> Result<Vec<String>> {
        let shown = b"CREATE TABLE `t` (\n  `a` int DEFAULT '1',\n  `b` enum('?') NOT NULL\n)";
        let mut plan = Plan::new(&Asset::default(), shown)?;
        changes.iter().try_for_each(|change| plan.apply(change))?;
        plan.clauses()
    }

    fn rename(name: &str, new_name: &str) -> Alteration {
        Alteration::RenameColumn(ColumnRename { name: name.into(), new_name: new_name.into() })
    }

    fn column(name: &str) -> Column {
        Column { name: name.into(), data_type: "bigint".into(), nullable: true, ..Column::default() }
    }

    #[test]
    fn later_changes_see_earlier_ones() {
        let changes = [
            rename("A", "c"),
            Alteration::SetColumnType(column("c")),
            rename("b", "a"),
            Alteration::AddColumn(column("brief")),
            Alteration::DropColumn("brief".into()),
        ];
        assert_eq!(
            clauses(&changes).unwrap(),
            ["CHANGE COLUMN `a` `c` bigint DEFAULT '1'", "RENAME COLUMN `b` TO `a`"]
        );
    }

    #[test]
    fn impossible_and_lossy_changes_are_refused() {
        assert_eq!(clauses(&[rename("a", "B")]).unwrap_err().kind, ErrorKind::AlreadyExists);
        assert_eq!(clauses(&[rename("x", "y")]).unwrap_err().kind, ErrorKind::Invalid);
        assert_eq!(
            clauses(&[Alteration::SetColumnComment(column("b"))]).unwrap_err().kind,
            ErrorKind::Invalid
        );
    }
}
