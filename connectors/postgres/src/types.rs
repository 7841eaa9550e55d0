//! Between PostgreSQL's types and Tarn's.

use std::sync::LazyLock;

use regex::Regex;
use tarn_connector::{Error, Result};
use tarn_proto::{Column, DataType, TypeKind};

const MOST_SECOND_DIGITS: u32 = 6;

/// One type name and nothing else. A type cannot be quoted or sent as a parameter, so this is what
/// keeps constraints, defaults, comments and further columns out of a statement.
static TYPE_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let word = r#"(?:[a-z_][a-z0-9_]*|"(?:[^"\x00]|"")+")"#;
    let modifier = "(?:-?[0-9]+|[a-z_][a-z0-9_]*)";
    let modifiers = format!(r"(?: *\( *{modifier}(?: *, *{modifier})* *\))?");
    let unit = "(?:year|month|day|hour|minute|second)";
    let forms = [
        format!(r"{word}(?:\.{word})?{modifiers}"),
        format!("(?:character|char|bit) +varying{modifiers}"),
        format!("(?:timestamp|time){modifiers} +with(?:out)? +time +zone"),
        format!("interval +{unit}(?: +to +{unit})?{modifiers}"),
        "double +precision".to_owned(),
    ];
    let pattern = format!(r"(?i)^(?:{})(?:(?: *\[[0-9]*\])*| +array)$", forms.join("|"));
    Regex::new(&pattern).expect("the pattern is valid")
});

/// Takes `timestamp(3) with time zone` apart into `timestamp with time zone` and `[3]`.
fn split_modifiers(spelled: &str) -> (String, Vec<i32>) {
    let parts = spelled.split_once('(').and_then(|(before, rest)| Some((before, rest.split_once(')')?)));
    match parts {
        Some((before, (inside, after))) if !before.contains('"') => {
            (format!("{before}{after}"), inside.split(',').filter_map(|it| it.trim().parse().ok()).collect())
        }
        _ => (spelled.to_owned(), Vec::new()),
    }
}

/// The family of a type that `format_type` has spelled.
pub fn family(spelled: &str) -> String {
    if spelled.ends_with("[]") {
        return "ARRAY".into();
    }
    let (name, _) = split_modifiers(spelled);
    if name.contains(['.', '"']) { name } else { name.to_uppercase() }
}

/// Reads what `format_type` writes with no search path, where only built-in types lack a schema.
pub fn parse(spelled: &str) -> DataType {
    if spelled.ends_with("[]") {
        return DataType::list(parse(spelled.trim_end_matches("[]")), true);
    }
    let (name, numbers) = split_modifiers(spelled);
    let first = numbers.first().and_then(|&number| u32::try_from(number).ok());
    let with_precision = |kind: TypeKind| DataType { precision: first, ..DataType::of(kind) };
    match (name.as_str(), first) {
        ("boolean", _) => DataType::of(TypeKind::Boolean),
        ("smallint", _) => DataType::of(TypeKind::Short),
        ("integer", _) => DataType::of(TypeKind::Integer),
        ("bigint", _) => DataType::of(TypeKind::Long),
        ("real", _) => DataType::of(TypeKind::Float),
        ("double precision", _) => DataType::of(TypeKind::Double),
        ("numeric", _) => DataType { scale: numbers.get(1).copied(), ..with_precision(TypeKind::Decimal) },
        ("character varying", Some(length)) => DataType::sized(TypeKind::Varchar, length),
        ("character", Some(length)) => DataType::sized(TypeKind::Char, length),
        ("text" | "character varying" | "bpchar", _) => DataType::of(TypeKind::String),
        ("bytea", _) => DataType::of(TypeKind::Binary),
        ("date", _) => DataType::of(TypeKind::Date),
        ("time without time zone", _) => with_precision(TypeKind::Time),
        ("timestamp without time zone", _) => with_precision(TypeKind::Timestamp),
        ("timestamp with time zone", _) => with_precision(TypeKind::TimestampTz),
        ("uuid", _) => DataType::of(TypeKind::Uuid),
        _ => DataType::external(spelled),
    }
}

/// A column's type as it is safe to put in a statement.
pub fn spell(column: &Column) -> Result<String> {
    let spelled = match (column.data_type.trim(), &column.r#type) {
        ("", Some(data_type)) => render(data_type),
        ("", None) => Err("it has no type".to_owned()),
        (given, _) => Ok(given.to_owned()),
    };
    let problem = match spelled {
        Ok(spelled) if TYPE_NAME.is_match(&spelled) => return Ok(spelled),
        Ok(spelled) => format!("{spelled:?} is not the name of a type"),
        Err(problem) => problem,
    };
    Err(Error::invalid(format!("column {}: {problem}", column.name)))
}

fn render(data_type: &DataType) -> Result<String, String> {
    if data_type.unsigned {
        return Err("PostgreSQL has no unsigned integers".into());
    }
    let sized = |name: &str, size: Option<u32>| match size {
        Some(size) => format!("{name}({size})"),
        None => name.to_owned(),
    };
    let timed = |name: &str| match data_type.precision {
        Some(digits) if digits > MOST_SECOND_DIGITS => {
            Err(format!("PostgreSQL keeps at most {MOST_SECOND_DIGITS} digits after the second"))
        }
        digits => Ok(sized(name, digits)),
    };
    Ok(match data_type.kind() {
        TypeKind::Boolean => "boolean".into(),
        TypeKind::Short => "smallint".into(),
        TypeKind::Integer => "integer".into(),
        TypeKind::Long => "bigint".into(),
        TypeKind::Float => "real".into(),
        TypeKind::Double => "double precision".into(),
        TypeKind::Decimal => match (data_type.precision, data_type.scale) {
            (Some(precision), Some(scale)) => format!("numeric({precision},{scale})"),
            (None, Some(_)) => return Err("a decimal with a scale needs a precision".into()),
            (precision, None) => sized("numeric", precision),
        },
        TypeKind::String => "text".into(),
        TypeKind::Varchar => sized("varchar", data_type.length),
        TypeKind::Char => sized("char", data_type.length),
        TypeKind::Binary => "bytea".into(),
        TypeKind::Date => "date".into(),
        TypeKind::Time => timed("time")?,
        TypeKind::Timestamp => timed("timestamp")?,
        TypeKind::TimestampTz => timed("timestamptz")?,
        TypeKind::Uuid => "uuid".into(),
        TypeKind::List => render_list(data_type)?,
        TypeKind::External => data_type.external_name.trim().to_owned(),
        other => {
            let word = other.as_str_name().trim_start_matches("TYPE_KIND_").to_lowercase();
            return Err(format!("PostgreSQL has no {word} type"));
        }
    })
}

fn render_list(list: &DataType) -> Result<String, String> {
    match list.fields.first().map(|element| (element.r#type.as_ref(), element.nullable)) {
        Some((Some(element), _)) if element.kind() == TypeKind::List => {
            Err("PostgreSQL has no arrays of arrays".into())
        }
        Some((Some(element), true)) => Ok(format!("{}[]", render(element)?)),
        Some((Some(_), false)) => Err("the elements of a PostgreSQL array are always nullable".into()),
        _ => Err("a list needs the type of its elements".into()),
    }
}

#[cfg(test)]
mod properties;

#[cfg(test)]
mod tests {
    use super::*;

    fn spell_text(data_type: &str) -> Result<String> {
        spell(&Column { data_type: data_type.into(), ..Column::default() })
    }

    fn spell_type(data_type: DataType) -> Result<String> {
        spell(&Column { r#type: Some(data_type), ..Column::default() })
    }

    #[test]
    fn every_form_of_type_name_is_accepted() {
        for name in [
            "INT",
            "numeric(10, -2)",
            "double precision[]",
            "character varying(20)[3][]",
            "timestamp(3) with time zone",
            "interval day to second(2)",
            "integer array",
            "public.geometry(Point,4326)",
            r#""My schema"."a "";-- b""#,
        ] {
            assert_eq!(spell_text(name).unwrap(), name);
        }
    }

    #[test]
    fn anything_more_than_a_type_name_is_refused() {
        for text in [
            "",
            "int); DROP TABLE t; --",
            "int, extra text",
            "int DEFAULT f()",
            "int REFERENCES t",
            "int USING 1",
            "int --",
            "int /*",
            "int\nNOT NULL",
            "numeric(1--2)",
            "numeric((SELECT 1))",
            "varchar('1')",
            "\"open",
            "\"a\" DEFAULT \"b\"",
            "a$$",
        ] {
            assert!(spell_text(text).is_err(), "{text}");
            assert!(spell_type(DataType::list(DataType::external(text), true)).is_err(), "{text}");
        }
    }

    #[test]
    fn the_servers_spellings_are_understood() {
        let instant = DataType { precision: Some(3), ..DataType::of(TypeKind::TimestampTz) };
        for (spelled, expected_family, expected) in [
            ("numeric(10,-2)", "NUMERIC", DataType::decimal(10, -2)),
            ("numeric", "NUMERIC", DataType::of(TypeKind::Decimal)),
            ("timestamp(3) with time zone", "TIMESTAMP WITH TIME ZONE", instant),
            ("character(2)[]", "ARRAY", DataType::list(DataType::sized(TypeKind::Char, 2), true)),
            ("app.text", "app.text", DataType::external("app.text")),
            ("app.\"a(1)\"", "app.\"a(1)\"", DataType::external("app.\"a(1)\"")),
        ] {
            assert_eq!(family(spelled), expected_family);
            assert_eq!(parse(spelled), expected);
        }
    }

    #[test]
    fn types_that_would_not_be_kept_are_refused() {
        let integer = || DataType::of(TypeKind::Integer);
        for data_type in [
            DataType::of(TypeKind::Byte),
            DataType { unsigned: true, ..integer() },
            DataType { precision: Some(9), ..DataType::of(TypeKind::Timestamp) },
            DataType::map(integer(), integer(), true),
            DataType::list(integer(), false),
            DataType::list(DataType::list(integer(), true), true),
        ] {
            assert!(spell_type(data_type.clone()).is_err(), "{data_type:?}");
        }
    }
}
