//! The flags that change an asset.

use clap::Args;
use tarn_proto::{Alteration, AssetChange, Column, ColumnRename, Property};

use super::{parse_column, split_name};
use crate::{
    Failure,
    commands::{args::PropertyEdits, masks::NOTHING_TO_CHANGE},
    failure::Result,
};

#[derive(Args)]
pub struct Alterations {
    /// The new comment
    #[arg(long, value_name = "TEXT")]
    comment: Option<String>,
    #[command(flatten)]
    properties: PropertyEdits,
    /// Drop a column
    #[arg(long, value_name = "NAME")]
    drop_column: Vec<String>,
    /// Rename a column. The flags below take the new name
    #[arg(long, value_name = "OLD NEW")]
    rename_column: Vec<String>,
    /// Add a column, such as 'note string'
    #[arg(long, value_name = "NAME TYPE")]
    add_column: Vec<String>,
    /// Change a column's type
    #[arg(long, value_name = "NAME TYPE")]
    column_type: Vec<String>,
    /// Change a column's comment
    #[arg(long, value_name = "NAME TEXT")]
    column_comment: Vec<String>,
    /// Let a column hold nulls
    #[arg(long, value_name = "NAME")]
    nullable: Vec<String>,
    /// Forbid nulls in a column
    #[arg(long, value_name = "NAME")]
    not_null: Vec<String>,
    /// Raise a topic's number of partitions
    #[arg(long, value_name = "N")]
    partition_count: Option<u32>,
    /// The asset's new name, in the same schema
    #[arg(long, value_name = "NAME")]
    rename: Option<String>,
}

impl Alterations {
    /// In the order that `--help` lists the flags.
    pub fn into_changes(self) -> Result<Vec<AssetChange>> {
        let mut changes: Vec<Alteration> = self.comment.into_iter().map(Alteration::SetComment).collect();
        for (key, value) in self.properties.set.parse()? {
            changes.push(Alteration::SetProperty(Property { key, value }));
        }
        changes.extend(self.properties.remove_property.into_iter().map(Alteration::RemoveProperty));
        changes.extend(self.drop_column.into_iter().map(Alteration::DropColumn));
        for text in &self.rename_column {
            let (name, rest) = split_name(text)?;
            let new_name = match split_name(rest) {
                Ok((new_name, "")) => new_name,
                _ => return Err(Failure::Usage(format!("{text:?} is not of the form 'OLD NEW'"))),
            };
            changes.push(Alteration::RenameColumn(ColumnRename { name, new_name }));
        }
        for text in &self.add_column {
            changes.push(Alteration::AddColumn(parse_column(text)?));
        }
        for text in &self.column_type {
            changes.push(Alteration::SetColumnType(parse_column(text)?));
        }
        for text in &self.column_comment {
            let (name, comment) = split_name(text)?;
            let column = Column { name, comment: comment.to_owned(), ..Column::default() };
            changes.push(Alteration::SetColumnComment(column));
        }
        for (names, nullable) in [(self.nullable, true), (self.not_null, false)] {
            let columns = names.into_iter().map(|name| Column { name, nullable, ..Column::default() });
            changes.extend(columns.map(Alteration::SetColumnNullable));
        }
        changes.extend(self.partition_count.map(Alteration::SetPartitionCount));
        changes.extend(self.rename.map(Alteration::Rename));
        if changes.is_empty() {
            return Err(Failure::usage(NOTHING_TO_CHANGE));
        }
        Ok(changes.into_iter().map(|change| AssetChange { change: Some(change) }).collect())
    }
}
