//! Iceberg's types as text, such as `map<string, list<decimal(9, 2) not null>>`.

use tarn_connector::{Error, MAX_NESTING, Result};
use tarn_proto::{DataType, NestedField, TypeKind};

const NANOSECONDS: u32 = 9;

/// A type that has no parts, as a schema's JSON names it.
pub fn primitive(text: &str) -> Option<DataType> {
    let nanoseconds = |kind| DataType { precision: Some(NANOSECONDS), ..DataType::of(kind) };
    let (name, arguments) = text.split_at(text.find(['(', '[']).unwrap_or(text.len()));
    Some(match (name.trim().to_ascii_lowercase().as_str(), arguments) {
        ("boolean", "") => DataType::of(TypeKind::Boolean),
        ("int" | "integer", "") => DataType::of(TypeKind::Integer),
        ("long" | "bigint", "") => DataType::of(TypeKind::Long),
        ("float", "") => DataType::of(TypeKind::Float),
        ("double", "") => DataType::of(TypeKind::Double),
        ("string", "") => DataType::of(TypeKind::String),
        ("binary", "") => DataType::of(TypeKind::Binary),
        ("uuid", "") => DataType::of(TypeKind::Uuid),
        ("date", "") => DataType::of(TypeKind::Date),
        ("time", "") => DataType::of(TypeKind::Time),
        ("timestamp", "") => DataType::of(TypeKind::Timestamp),
        ("timestamptz", "") => DataType::of(TypeKind::TimestampTz),
        ("timestamp_ns", "") => nanoseconds(TypeKind::Timestamp),
        ("timestamptz_ns", "") => nanoseconds(TypeKind::TimestampTz),
        ("decimal", _) => {
            let inside = arguments.strip_prefix('(')?.strip_suffix(')')?;
            let (precision, scale) = inside.split_once(',').unwrap_or((inside, "0"));
            DataType::decimal(precision.trim().parse().ok()?, scale.trim().parse().ok()?)
        }
        ("fixed", _) => {
            let length = arguments.strip_prefix('[')?.strip_suffix(']')?;
            DataType::sized(TypeKind::Fixed, length.trim().parse().ok()?)
        }
        (name @ ("variant" | "unknown"), "") => DataType::external(name),
        (name @ ("geometry" | "geography"), _) => DataType::external(format!("{name}{arguments}")),
        _ => return None,
    })
}

/// The name of a type that has no parts, if Iceberg has one that keeps its values and its limits.
pub fn primitive_name(data_type: &DataType) -> Option<String> {
    if data_type.unsigned {
        return None;
    }
    let name = match (data_type.kind(), data_type.precision) {
        (TypeKind::Boolean, _) => "boolean",
        (TypeKind::Integer, _) => "int",
        (TypeKind::Long, _) => "long",
        (TypeKind::Float, _) => "float",
        (TypeKind::Double, _) => "double",
        (TypeKind::String, _) => "string",
        (TypeKind::Varchar, _) if data_type.length.is_none() => "string",
        (TypeKind::Binary, _) => "binary",
        (TypeKind::Uuid, _) => "uuid",
        (TypeKind::Date, _) => "date",
        (TypeKind::Time, None | Some(0..=6)) => "time",
        (TypeKind::Timestamp, None | Some(0..=6)) => "timestamp",
        (TypeKind::Timestamp, Some(7..=NANOSECONDS)) => "timestamp_ns",
        (TypeKind::TimestampTz, None | Some(0..=6)) => "timestamptz",
        (TypeKind::TimestampTz, Some(7..=NANOSECONDS)) => "timestamptz_ns",
        (TypeKind::Decimal, Some(precision @ 1..=38)) => {
            return Some(format!("decimal({precision}, {})", data_type.scale()));
        }
        (TypeKind::Fixed, _) => return data_type.length.map(|length| format!("fixed[{length}]")),
        (TypeKind::External, _) => data_type.external_name.as_str(),
        _ => return None,
    };
    Some(name.to_owned())
}

pub fn render(data_type: &DataType) -> String {
    let bare = |field: &NestedField| field.r#type.as_ref().map(render).unwrap_or_default();
    let part = |field: &NestedField| bare(field) + if field.nullable { "" } else { " not null" };
    match (data_type.kind(), data_type.fields.as_slice()) {
        (TypeKind::List, [element]) => format!("list<{}>", part(element)),
        (TypeKind::Map, [key, value]) => format!("map<{}, {}>", bare(key), part(value)),
        (TypeKind::Struct, fields) => {
            let fields: Vec<String> =
                fields.iter().map(|field| format!("{}: {}", quote(&field.name), part(field))).collect();
            format!("struct<{}>", fields.join(", "))
        }
        (kind, _) => primitive_name(data_type).unwrap_or_else(|| kind_word(kind)),
    }
}

pub fn kind_word(kind: TypeKind) -> String {
    kind.as_str_name().trim_start_matches("TYPE_KIND_").to_lowercase()
}

fn is_word_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn quote(name: &str) -> String {
    if !name.is_empty() && name.chars().all(is_word_letter) {
        name.into()
    } else {
        format!("`{}`", name.replace('`', "``"))
    }
}

pub fn parse(text: &str) -> Result<DataType> {
    let mut parser = Parser { rest: text };
    parser.data_type(0).filter(|_| parser.rest.trim().is_empty()).ok_or_else(|| {
        let shown = &text[..text.floor_char_boundary(200)];
        Error::invalid(format!(
            "{shown:?} is not an Iceberg type, such as long, string, decimal(9, 2), timestamptz or list<int>"
        ))
    })
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, token: &str) -> Option<()> {
        let (start, rest) = self.rest.trim_start().split_at_checked(token.len())?;
        start.eq_ignore_ascii_case(token).then(|| self.rest = rest)
    }

    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let (word, rest) = text.split_at(text.find(|letter| !is_word_letter(letter)).unwrap_or(text.len()));
        self.rest = rest;
        word
    }

    fn data_type(&mut self, depth: usize) -> Option<DataType> {
        if depth >= MAX_NESTING {
            return None;
        }
        let start = self.rest.trim_start();
        let name = self.word().to_ascii_lowercase();
        if self.eat("<").is_some() {
            return self.nested(&name, depth + 1);
        }
        for (open, close) in [("(", ')'), ("[", ']')] {
            if self.eat(open).is_some() {
                self.rest = self.rest.split_once(close)?.1;
            }
        }
        primitive(&start[..start.len() - self.rest.len()])
    }

    /// Reads up to the closing `>`.
    fn nested(&mut self, name: &str, depth: usize) -> Option<DataType> {
        let mut fields = Vec::new();
        while self.eat(">").is_none() {
            if !fields.is_empty() {
                self.eat(",")?;
            }
            let field_name = if name == "struct" { self.field_name()? } else { String::new() };
            let data_type = self.data_type(depth)?;
            fields.push(NestedField::new(field_name, data_type, self.eat("not null").is_none()));
        }
        if name == "struct" {
            return Some(DataType::structure(fields));
        }
        match (name, fields.as_mut_slice()) {
            ("list" | "array", [element]) => Some(DataType::list(element.r#type.take()?, element.nullable)),
            ("map", [key, value]) => {
                Some(DataType::map(key.r#type.take()?, value.r#type.take()?, value.nullable))
            }
            _ => None,
        }
    }

    fn field_name(&mut self) -> Option<String> {
        let name = match self.eat("`") {
            Some(()) => self.quoted()?,
            None => self.word().to_owned(),
        };
        self.eat(":")?;
        Some(name)
    }

    /// Reads up to the closing backtick. Two in a row stand for one.
    fn quoted(&mut self) -> Option<String> {
        let mut parts = Vec::new();
        loop {
            let (part, rest) = self.rest.split_once('`')?;
            parts.push(part);
            self.rest = rest.strip_prefix('`').unwrap_or(rest);
            if !rest.starts_with('`') {
                return Some(parts.join("`"));
            }
        }
    }
}

#[cfg(test)]
mod properties;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_rendered_can_be_parsed_again() {
        for text in [
            "fixed[16]",
            "timestamptz_ns",
            "geography(srid:4326, spherical)",
            "map<string, list<decimal(9, 2) not null>>",
            "struct<id: long not null, `a.``b`: struct<at: timestamptz>>",
        ] {
            assert_eq!(render(&parse(text).unwrap()), text);
        }
    }

    #[test]
    fn common_sql_spellings_are_accepted() {
        assert_eq!(render(&parse(" ARRAY< BIGINT > ").unwrap()), "list<long>");
        assert_eq!(render(&parse("struct<a:Decimal (9)>").unwrap()), "struct<a: decimal(9, 0)>");
    }

    #[test]
    fn broken_and_foreign_types_are_refused() {
        let too_deep = "list<".repeat(100_000);
        for text in
            ["", "list<", "map<int>", "int>", "varchar(8)", "fixed[x]", "struct<`a:int>", "é", &too_deep]
        {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
