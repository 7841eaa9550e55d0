//! From a registered schema to columns.

mod avro;
mod json;
mod protobuf;

use std::collections::BTreeSet;

use tarn_proto::{Column, DataType, NestedField, TopicSchema, TypeKind};

const LONGEST_DEFINITION: usize = 1 << 20;
/// Each level is two nested messages, and protobuf decoders stop at 100.
const DEEPEST: usize = 32;
/// Roughly in bytes. Named types that each use the next one twice would otherwise fill the memory.
const LARGEST_EXPANSION: usize = 4 << 20;
const COST_OF_A_PART: usize = 128;
const MOST_WARNINGS: usize = 20;

/// A schema that another refers to.
pub struct Import {
    /// What the other calls it: a type's name, a file's path or a URL.
    pub name: String,
    pub definition: String,
}

pub struct Columns {
    pub columns: Vec<Column>,
    pub warnings: Vec<String>,
}

/// Fails only if nothing can be made of the schema. A type that cannot be read costs a warning.
pub fn read(schema: &TopicSchema, imports: &[Import]) -> Result<Columns, String> {
    let definition = schema.definition.as_str();
    if definition.len() + imports.iter().map(|import| import.definition.len()).sum::<usize>()
        > LONGEST_DEFINITION
    {
        return Err(format!("with what it refers to, it is longer than {} MiB", LONGEST_DEFINITION >> 20));
    }
    let mut expansion = Expansion::default();
    let top = match schema.format.as_str() {
        "AVRO" => avro::read(definition, imports, &mut expansion)?,
        "JSON" => json::read(definition, imports, &mut expansion)?,
        "PROTOBUF" => protobuf::read(definition, imports, &mut expansion)?,
        other => return Err(format!("format {other:?} is unknown")),
    };
    let fields = match top.shape {
        Shape::Record(fields) => fields,
        _ => {
            vec![Field { name: "value".into(), typed: top, comment: String::new(), native_id: String::new() }]
        }
    };
    Ok(Columns {
        columns: fields.into_iter().map(Field::into_column).collect(),
        warnings: expansion.warnings.into_iter().collect(),
    })
}

/// A type in the schema's words and in Tarn's.
struct Typed {
    spelling: String,
    /// Such as `record` or `array`.
    family: String,
    nullable: bool,
    shape: Shape,
}

enum Shape {
    /// Its fields keep their spellings, since they may turn out to be the columns.
    Record(Vec<Field>),
    Other(DataType),
}

impl Typed {
    fn new(family: &str, spelling: impl Into<String>, data_type: DataType) -> Self {
        Self {
            spelling: spelling.into(),
            family: family.into(),
            nullable: false,
            shape: Shape::Other(data_type),
        }
    }

    fn simple(name: &str, kind: TypeKind) -> Self {
        Self::new(name, name, DataType::of(kind))
    }

    fn external(family: &str, spelling: &str) -> Self {
        Self::new(family, spelling, DataType::external(spelling))
    }

    fn record(family: &str, spelling: &str, fields: Vec<Field>) -> Self {
        Self {
            spelling: spelling.into(),
            family: family.into(),
            nullable: false,
            shape: Shape::Record(fields),
        }
    }

    fn list(family: &str, spelling: String, element: Self) -> Self {
        let nullable = element.nullable;
        Self::new(family, spelling, DataType::list(element.into_type(), nullable))
    }

    fn map(family: &str, spelling: String, key: DataType, value: Self) -> Self {
        let nullable = value.nullable;
        Self::new(family, spelling, DataType::map(key, value.into_type(), nullable))
    }

    fn nullable_if(mut self, nullable: bool) -> Self {
        self.nullable |= nullable;
        self
    }

    /// One of several types, which is an ordinary type if all but one are null.
    fn choice(family: &str, mut branches: Vec<Self>, spell: impl Fn(&[&str]) -> String) -> Self {
        let is_null = |branch: &Self| branch.family == "null";
        let nullable = branches.iter().any(|branch| branch.nullable || is_null(branch));
        let spellings: Vec<&str> = branches.iter().map(|branch| branch.spelling.as_str()).collect();
        let spelling = spell(&spellings);
        branches.retain(|branch| !is_null(branch));
        let only = if branches.len() == 1 { branches.pop() } else { None };
        only.unwrap_or_else(|| Self::external(family, &spelling)).nullable_if(nullable)
    }

    fn into_type(self) -> DataType {
        match self.shape {
            Shape::Record(fields) => {
                DataType::structure(fields.into_iter().map(Field::into_nested).collect())
            }
            Shape::Other(data_type) => data_type,
        }
    }
}

struct Field {
    name: String,
    typed: Typed,
    comment: String,
    native_id: String,
}

impl Field {
    fn into_nested(self) -> NestedField {
        let Self { name, typed, comment, native_id } = self;
        let nullable = typed.nullable;
        NestedField { comment, native_id, ..NestedField::new(name, typed.into_type(), nullable) }
    }

    fn into_column(self) -> Column {
        let Self { name, typed, comment, native_id } = self;
        Column {
            name,
            data_type: typed.spelling.clone(),
            type_name: typed.family.to_uppercase(),
            nullable: typed.nullable,
            r#type: Some(typed.into_type()),
            comment,
            native_id,
            ..Column::default()
        }
    }
}

/// Keeps the writing out of named types finite. What may not be entered stays external.
#[derive(Default)]
struct Expansion {
    /// The types that are being read, outermost first. Those without a name are empty.
    open: Vec<String>,
    spent: usize,
    warnings: BTreeSet<String>,
}

impl Expansion {
    /// If this gives true, `leave` must follow.
    fn enter(&mut self, name: &str) -> bool {
        self.spend(name);
        if !name.is_empty() && self.open.iter().any(|open| open == name) {
            // A type that holds itself is sound, so it earns no warning.
            return false;
        }
        if self.open.len() >= DEEPEST || self.spent > LARGEST_EXPANSION {
            self.warn(
                "the schema nests too deeply or is too large, so some types are not written out".into(),
            );
            return false;
        }
        self.open.push(name.to_owned());
        true
    }

    fn leave(&mut self) {
        self.open.pop();
    }

    fn spend(&mut self, text: &str) {
        self.spent = self.spent.saturating_add(COST_OF_A_PART + text.len());
    }

    fn field(&mut self, name: &str, typed: Typed, comment: &str) -> Field {
        self.spend(&typed.spelling);
        self.spent = self.spent.saturating_add(name.len() + comment.len());
        Field { name: name.into(), typed, comment: comment.into(), native_id: String::new() }
    }

    fn unknown(&mut self, spelling: &str) -> Typed {
        self.spend(spelling);
        let spelling = &spelling[..spelling.floor_char_boundary(200)];
        self.warn(format!("type {spelling} is not defined in the schema or in what it refers to"));
        Typed::external(spelling, spelling)
    }

    fn warn(&mut self, warning: String) {
        if self.warnings.len() < MOST_WARNINGS {
            self.warnings.insert(warning);
        }
    }
}

#[cfg(test)]
mod properties;

#[cfg(test)]
mod tests;
