//! Small conveniences on the generated messages.

use std::fmt;

use crate::{
    Asset, AssetKind, DataType, Detail, NestedField, RunState, Scope, ScopeOutcome, Table, TableReference,
    TypeKind, names,
};

impl AssetKind {
    /// The kinds that a schema can hold.
    pub const IN_SCHEMA: [Self; 9] = [
        Self::Table,
        Self::View,
        Self::Volume,
        Self::Fileset,
        Self::Topic,
        Self::Function,
        Self::Model,
        Self::Flow,
        Self::Artifact,
    ];

    /// Those of them that a connector can list.
    pub const IN_SOURCE: [Self; 7] =
        [Self::Table, Self::View, Self::Volume, Self::Fileset, Self::Topic, Self::Function, Self::Model];

    /// Those of them that a managed catalog holds.
    pub const MANAGED: [Self; 4] = [Self::Table, Self::View, Self::Flow, Self::Artifact];

    /// The kind as people write it, such as `table`.
    pub fn word(self) -> &'static str {
        match self {
            Self::Unspecified => "asset",
            Self::Catalog => "catalog",
            Self::Table => "table",
            Self::View => "view",
            Self::Volume => "volume",
            Self::Fileset => "fileset",
            Self::Topic => "topic",
            Self::Function => "function",
            Self::Model => "model",
            Self::Bucket => "bucket",
            Self::Job => "job",
            Self::Flow => "flow",
            Self::Artifact => "artifact",
        }
    }

    /// Reads `KIND:NAME` for the kinds that a managed catalog holds.
    pub fn split_managed(text: &str) -> Option<(Self, &str)> {
        let (word, name) = text.split_once(':')?;
        Some((Self::MANAGED.into_iter().find(|kind| kind.word() == word)?, name))
    }

    /// The kind whose names this one shares: a view and a table cannot have the same name.
    pub fn family(self) -> Self {
        if self == Self::View { Self::Table } else { self }
    }
}

impl Asset {
    pub fn new(kind: AssetKind, short_name: impl Into<String>) -> Self {
        Self { kind: kind.into(), short_name: short_name.into(), ..Self::default() }
    }

    /// The details of a table or view.
    pub fn table(&self) -> Option<&Table> {
        match &self.detail {
            Some(Detail::Table(table)) => Some(table),
            _ => None,
        }
    }
}

impl DataType {
    pub fn of(kind: TypeKind) -> Self {
        Self { kind: kind.into(), ..Self::default() }
    }

    /// VARCHAR, CHAR or FIXED.
    pub fn sized(kind: TypeKind, length: u32) -> Self {
        Self { length: Some(length), ..Self::of(kind) }
    }

    pub fn decimal(precision: u32, scale: i32) -> Self {
        Self { precision: Some(precision), scale: Some(scale), ..Self::of(TypeKind::Decimal) }
    }

    pub fn external(name: impl Into<String>) -> Self {
        Self { external_name: name.into(), ..Self::of(TypeKind::External) }
    }

    pub fn list(element: Self, nullable: bool) -> Self {
        Self { fields: vec![NestedField::new("element", element, nullable)], ..Self::of(TypeKind::List) }
    }

    pub fn map(key: Self, value: Self, value_nullable: bool) -> Self {
        let fields =
            vec![NestedField::new("key", key, false), NestedField::new("value", value, value_nullable)];
        Self { fields, ..Self::of(TypeKind::Map) }
    }

    pub fn structure(fields: Vec<NestedField>) -> Self {
        Self { fields, ..Self::of(TypeKind::Struct) }
    }
}

impl NestedField {
    pub fn new(name: impl Into<String>, data_type: DataType, nullable: bool) -> Self {
        Self { name: name.into(), r#type: Some(data_type), nullable, ..Self::default() }
    }
}

impl TableReference {
    /// Reads `table`, `schema.table` or `catalog.schema.table`; further parts are schema levels.
    pub fn from_parts(mut parts: Vec<String>) -> Self {
        let table = parts.pop().unwrap_or_default();
        let catalog = if parts.len() > 1 { parts.remove(0) } else { String::new() };
        Self { catalog, schema_path: parts, table }
    }
}

impl fmt::Display for TableReference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let catalog = Some(&self.catalog).filter(|catalog| !catalog.is_empty());
        out.write_str(&names::full_name(catalog.into_iter().chain(&self.schema_path).chain([&self.table])))
    }
}

impl RunState {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Unspecified | Self::Queued | Self::Running)
    }
}

impl Scope {
    /// Whether something that was asked for could not be read.
    pub fn has_problem(&self) -> bool {
        self.failed > 0
            || matches!(self.outcome(), ScopeOutcome::Denied | ScopeOutcome::Failed | ScopeOutcome::Held)
    }

    /// What the scope lists, such as `tables and views of shop.sales`.
    pub fn describe(&self) -> String {
        let kinds: Vec<String> = self.kinds().map(|kind| format!("{}s", kind.word())).collect();
        match self.level() {
            _ if self.outcome() == ScopeOutcome::Held => format!("removals in {}", self.target),
            crate::ScopeLevel::Catalog => format!("schemas of {}", self.target),
            _ if kinds.is_empty() => format!("contents of {}", self.target),
            _ => format!("{} of {}", kinds.join(" and "), self.target),
        }
    }
}
