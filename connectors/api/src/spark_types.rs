//! The type syntax that Hive, Spark and Unity Catalog share, such as `map<string,decimal(9,3)>`.

use tarn_proto::{Column, DataType, NestedField, TypeKind};

use crate::{Error, MAX_NESTING, Result};

/// The two differ in what a plain `timestamp` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavor {
    Hive,
    Spark,
}

/// A column with its type parsed. A type that cannot be parsed is kept as written, with a warning.
pub fn column(name: String, data_type: String, flavor: Flavor, warnings: &mut Vec<String>) -> Column {
    let parsed = parse(&data_type, flavor).unwrap_or_else(|error| {
        warnings.push(if data_type.is_empty() {
            format!("column {name} has no type")
        } else {
            format!("column {name}: {error}")
        });
        DataType::external(&data_type)
    });
    Column { name, data_type, r#type: Some(parsed), nullable: true, ..Column::default() }
}

/// The spelling of a column that is to be created, and its parsed type.
pub fn spell(column: &Column, flavor: Flavor) -> Result<(String, DataType)> {
    let text = match &column.r#type {
        Some(data_type) if column.data_type.is_empty() => render(data_type, flavor),
        _ => Ok(column.data_type.clone()),
    };
    let spelled = text.and_then(|text| parse(&text, flavor).map(|parsed| (text, parsed)));
    spelled.map_err(|error| Error::invalid(format!("column {}: {error}", column.name)))
}

pub fn parse(text: &str, flavor: Flavor) -> Result<DataType> {
    if let Some(kind) = primitive(text, flavor) {
        return Ok(DataType::of(kind));
    }
    let mut parser = Parser { rest: text, flavor };
    parser.data_type(0).filter(|_| parser.rest.trim().is_empty()).ok_or_else(|| {
        let shown = &text[..text.floor_char_boundary(200)];
        Error::invalid(format!(
            "cannot parse type {shown:?} at character {}",
            text.len() - parser.rest.len() + 1
        ))
    })
}

fn primitive(word: &str, flavor: Flavor) -> Option<TypeKind> {
    Some(match word {
        "string" => TypeKind::String,
        "int" | "integer" => TypeKind::Integer,
        "bigint" | "long" => TypeKind::Long,
        "boolean" => TypeKind::Boolean,
        "tinyint" | "byte" => TypeKind::Byte,
        "smallint" | "short" => TypeKind::Short,
        "float" | "real" => TypeKind::Float,
        "double" | "double precision" => TypeKind::Double,
        "binary" => TypeKind::Binary,
        "date" => TypeKind::Date,
        "timestamp" if flavor == Flavor::Spark => TypeKind::TimestampTz,
        "timestamp" | "timestamp_ntz" => TypeKind::Timestamp,
        "timestamp_ltz" | "timestamp with local time zone" => TypeKind::TimestampTz,
        _ => return None,
    })
}

struct Parser<'a> {
    rest: &'a str,
    flavor: Flavor,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, token: &str) -> Option<()> {
        let rest = self.rest.trim_start();
        rest.get(..token.len()).filter(|start| start.eq_ignore_ascii_case(token))?;
        self.rest = &rest[token.len()..];
        Some(())
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest.trim_start();
        let (taken, rest) = rest.split_at(rest.find(|letter| !belongs(letter)).unwrap_or(rest.len()));
        self.rest = rest;
        taken
    }

    /// A type's name, which can be several words, up to the clauses that may follow a field's type.
    fn type_name(&mut self) -> Option<String> {
        let mut words = Vec::new();
        loop {
            let before = self.rest;
            let word = self.take_while(|letter| letter.is_alphanumeric() || letter == '_').to_lowercase();
            if matches!(word.as_str(), "" | "not" | "comment") {
                self.rest = before;
                return (!words.is_empty()).then(|| words.join(" "));
            }
            words.push(word);
        }
    }

    fn data_type(&mut self, depth: usize) -> Option<DataType> {
        if depth >= MAX_NESTING {
            return None;
        }
        let start = self.rest.trim_start();
        let name = self.type_name()?;
        let known = if self.eat("<").is_some() {
            self.nested(&name, depth + 1)?
        } else if self.eat("(").is_some() {
            let arguments = self.take_while(|letter| letter != ')');
            self.eat(")")?;
            with_arguments(&name, arguments)?
        } else if matches!(name.as_str(), "decimal" | "dec" | "numeric") {
            Some(DataType::decimal(10, 0))
        } else {
            primitive(name.split(" collate ").next()?, self.flavor).map(DataType::of)
        };
        Some(known.unwrap_or_else(|| DataType::external(&start[..start.len() - self.rest.len()])))
    }

    /// Reads up to the closing `>`. The inner option is empty for a type that the model lacks.
    fn nested(&mut self, name: &str, depth: usize) -> Option<Option<DataType>> {
        let mut fields = Vec::new();
        while self.eat(">").is_none() {
            if !fields.is_empty() {
                self.eat(",")?;
            }
            let field_name = if name == "struct" { self.field_name()? } else { String::new() };
            let mut field = NestedField::new(field_name, self.data_type(depth)?, true);
            field.nullable = self.eat("not null").is_none();
            if self.eat("comment").is_some() {
                field.comment = self.string_literal()?;
            }
            fields.push(field);
        }
        Some(match (name, fields.as_mut_slice()) {
            ("struct", _) => Some(DataType::structure(fields)),
            ("array", [element]) => Some(DataType::list(element.r#type.take()?, element.nullable)),
            ("map", [key, value]) => {
                Some(DataType::map(key.r#type.take()?, value.r#type.take()?, value.nullable))
            }
            ("array" | "map", _) => return None,
            _ => None,
        })
    }

    fn field_name(&mut self) -> Option<String> {
        if self.eat("`").is_some() {
            let mut name = String::new();
            loop {
                let (part, rest) = self.rest.split_once('`')?;
                name.push_str(part);
                self.rest = rest.strip_prefix('`').unwrap_or(rest);
                if !rest.starts_with('`') {
                    self.eat(":");
                    return Some(name);
                }
                name.push('`');
            }
        }
        // Metastores write names bare, dots and spaces included. SQL leaves the colon out.
        let before = self.rest;
        let name = self.take_while(|letter| !":<>,'".contains(letter));
        if self.eat(":").is_some() {
            return Some(name.trim_end().into());
        }
        self.rest = before;
        Some(self.take_while(|letter| !letter.is_whitespace()).into())
    }

    fn string_literal(&mut self) -> Option<String> {
        self.eat("'")?;
        let mut text = String::new();
        let mut letters = self.rest.chars();
        loop {
            match letters.next()? {
                '\'' => break,
                '\\' => text.push(letters.next()?),
                letter => text.push(letter),
            }
        }
        self.rest = letters.as_str();
        Some(text)
    }
}

fn with_arguments(name: &str, arguments: &str) -> Option<Option<DataType>> {
    Some(match name {
        "decimal" | "dec" | "numeric" => {
            let (precision, scale) = arguments.split_once(',').unwrap_or((arguments, "0"));
            Some(DataType::decimal(precision.trim().parse().ok()?, scale.trim().parse().ok()?))
        }
        "varchar" => Some(DataType::sized(TypeKind::Varchar, arguments.trim().parse().ok()?)),
        "char" => Some(DataType::sized(TypeKind::Char, arguments.trim().parse().ok()?)),
        _ => None,
    })
}

pub fn render(data_type: &DataType, flavor: Flavor) -> Result<String> {
    let lacking = || Error::invalid(format!("the source has no type for {}", data_type.kind().as_str_name()));
    let part = |field: &NestedField| render(field.r#type.as_ref().ok_or_else(lacking)?, flavor);
    if data_type.unsigned {
        return Err(Error::invalid("the source has no unsigned integers"));
    }
    Ok(match (data_type.kind(), data_type.length, data_type.fields.as_slice()) {
        (TypeKind::Boolean, ..) => "boolean".into(),
        (TypeKind::Byte, ..) => "tinyint".into(),
        (TypeKind::Short, ..) => "smallint".into(),
        (TypeKind::Integer, ..) => "int".into(),
        (TypeKind::Long, ..) => "bigint".into(),
        (TypeKind::Float, ..) => "float".into(),
        (TypeKind::Double, ..) => "double".into(),
        (TypeKind::Decimal, ..) => {
            format!("decimal({},{})", data_type.precision.unwrap_or(10), data_type.scale())
        }
        (TypeKind::Varchar, Some(length), _) => format!("varchar({length})"),
        (TypeKind::Char, Some(length), _) => format!("char({length})"),
        (TypeKind::String | TypeKind::Varchar, ..) => "string".into(),
        (TypeKind::Binary, ..) => "binary".into(),
        (TypeKind::Date, ..) => "date".into(),
        (TypeKind::Timestamp, ..) if flavor == Flavor::Spark => "timestamp_ntz".into(),
        (TypeKind::TimestampTz, ..) if flavor == Flavor::Hive => "timestamp with local time zone".into(),
        (TypeKind::Timestamp | TypeKind::TimestampTz, ..) => "timestamp".into(),
        (TypeKind::List, _, [element]) => format!("array<{}>", part(element)?),
        (TypeKind::Map, _, [key, value]) => format!("map<{},{}>", part(key)?, part(value)?),
        (TypeKind::Struct, _, fields) => {
            let fields = fields.iter().map(|field| Ok(format!("{}:{}", quote(&field.name), part(field)?)));
            format!("struct<{}>", fields.collect::<Result<Vec<_>>>()?.join(","))
        }
        (TypeKind::External, ..) => data_type.external_name.clone(),
        _ => return Err(lacking()),
    })
}

fn quote(name: &str) -> String {
    if name.chars().all(|letter| letter.is_alphanumeric() || letter == '_') {
        name.into()
    } else {
        format!("`{}`", name.replace('`', "``"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spark(text: &str) -> DataType {
        parse(text, Flavor::Spark).unwrap()
    }

    #[test]
    fn a_decimal_deep_inside_is_parsed() {
        let inner = DataType::structure(vec![
            NestedField::new("p", DataType::decimal(9, 3), true),
            NestedField::new("n", DataType::sized(TypeKind::Varchar, 8), true),
        ]);
        let text = "map<string,array<struct<p:decimal(9,3),n:varchar(8)>>>";
        assert_eq!(
            spark(text),
            DataType::map(DataType::of(TypeKind::String), DataType::list(inner, true), true)
        );
        assert_eq!(render(&spark(text), Flavor::Spark).unwrap(), text);
    }

    #[test]
    fn field_names_and_clauses_are_read_in_each_style() {
        let fields = spark(r"STRUCT<y.z:int, `a``:b`: STRING NOT NULL COMMENT 'it\'s >', c BIGINT>").fields;
        let read: Vec<_> =
            fields.iter().map(|it| (it.name.as_str(), it.nullable, it.comment.as_str())).collect();
        assert_eq!(read, [("y.z", true, ""), ("a`:b", false, "it's >"), ("c", true, "")]);
    }

    #[test]
    fn types_that_the_model_lacks_keep_their_spelling() {
        for text in ["VARIANT", "interval day to second", "uniontype<int,string>", "geometry(4326)"] {
            assert_eq!(spark(text), DataType::external(text));
        }
    }

    #[test]
    fn a_column_without_a_type_is_said_to_have_none() {
        let mut warnings = Vec::new();
        column("bare".into(), String::new(), Flavor::Spark, &mut warnings);
        assert_eq!(warnings, ["column bare has no type"]);
    }

    #[test]
    fn a_broken_type_costs_a_warning_and_not_the_column() {
        let too_deep = format!("{}int{}", "array<".repeat(100_000), ">".repeat(100_000));
        for text in ["array<", "", "map<int>", "decimal(x)", "int>", "struct<`a:int>", &too_deep] {
            let mut warnings = Vec::new();
            let kept = column("bad".into(), text.into(), Flavor::Hive, &mut warnings);
            assert_eq!(
                (kept.data_type.as_str(), kept.r#type, warnings.len()),
                (text, Some(DataType::external(text)), 1)
            );
        }
    }
}
