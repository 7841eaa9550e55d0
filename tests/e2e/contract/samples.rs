//! The assets and changes that every subject is given. Types are Tarn's own, not a source's.

use tarn_proto::{
    Alteration, Asset, AssetKind, Capability, Column, ColumnRename, DataType, Detail, ForeignKey, Function,
    Property, Table, TableReference, Topic, TypeKind, ViewDefinition, names::AssetName,
};

pub const COMMENT: &str = "It's a \"sample\"; 100% é";
pub const PROPERTY_VALUE: &str = "86400000";

fn column(name: &str, kind: TypeKind) -> Column {
    Column { name: name.into(), r#type: Some(DataType::of(kind)), nullable: true, ..Column::default() }
}

/// A table has the columns `id` and `n`, and a view has `id`.
pub fn plain(kind: AssetKind, name: &str) -> Asset {
    let detail = match kind {
        AssetKind::Table => return table(name, Table::default()),
        AssetKind::View => return view(name, "SELECT 1 AS id"),
        AssetKind::Function => {
            Some(Detail::Function(Function { definition: "com.example.Shout".into(), ..Function::default() }))
        }
        AssetKind::Topic => {
            Some(Detail::Topic(Topic { partition_count: 1, replication_factor: 1, ..Topic::default() }))
        }
        _ => None,
    };
    Asset { detail, ..Asset::new(kind, name) }
}

fn table(name: &str, table: Table) -> Asset {
    let id = Column { nullable: table.primary_key.is_empty(), ..column("id", TypeKind::Integer) };
    Asset {
        columns: vec![id, column("n", TypeKind::Integer)],
        detail: Some(Detail::Table(table)),
        ..Asset::new(AssetKind::Table, name)
    }
}

/// `id` is its primary key.
pub fn parent(name: &str) -> Asset {
    table(name, Table { primary_key: vec!["id".into()], ..Table::default() })
}

/// `n` refers to the parent's `id`.
pub fn child(name: &str, parent: &str) -> Asset {
    let key = ForeignKey {
        columns: vec!["n".into()],
        parent_table: Some(TableReference { table: parent.into(), ..TableReference::default() }),
        parent_columns: vec!["id".into()],
        ..ForeignKey::default()
    };
    table(name, Table { foreign_keys: vec![key], ..Table::default() })
}

pub fn view(name: &str, sql: &str) -> Asset {
    let view = Some(ViewDefinition { sql: sql.into(), ..ViewDefinition::default() });
    Asset {
        columns: vec![column("id", TypeKind::Integer)],
        detail: Some(Detail::Table(Table { view, ..Table::default() })),
        ..Asset::new(AssetKind::View, name)
    }
}

pub fn renamed(name: &AssetName) -> AssetName {
    name.schema.asset(name.kind, format!("{}_renamed", name.name))
}

/// Types only widen and only the last column goes, since some sources allow no more.
pub fn change(capability: Capability, name: &AssetName, property_key: &str) -> Alteration {
    let n = column("n", TypeKind::Integer);
    match capability {
        Capability::Rename => Alteration::Rename(renamed(name).name),
        Capability::SetComment => Alteration::SetComment(COMMENT.into()),
        Capability::SetProperties => {
            Alteration::SetProperty(Property { key: property_key.into(), value: PROPERTY_VALUE.into() })
        }
        Capability::AddColumn => Alteration::AddColumn(column("extra", TypeKind::Long)),
        Capability::DropColumn => Alteration::DropColumn(n.name),
        Capability::RenameColumn => {
            Alteration::RenameColumn(ColumnRename { name: n.name, new_name: "m".into() })
        }
        Capability::SetColumnType => Alteration::SetColumnType(column("n", TypeKind::Long)),
        Capability::SetColumnComment => Alteration::SetColumnComment(Column { comment: COMMENT.into(), ..n }),
        Capability::SetColumnNullable => Alteration::SetColumnNullable(Column { nullable: false, ..n }),
        Capability::SetPartitionCount => Alteration::SetPartitionCount(3),
        _ => panic!("the suite does not know how to try {capability:?}"),
    }
}
