use tarn_proto::{DataType, TypeKind};

/// A declared type's name and meaning. SQLite accepts any words, so beyond the names that people
/// commonly use this follows its rules of affinity.
pub fn parse(declared: &str) -> (String, DataType) {
    let (name, arguments) = declared.split_once('(').unwrap_or((declared, ""));
    let name = name.trim().to_uppercase();
    let numbers: Vec<u32> =
        arguments.split([',', ')']).filter_map(|number| number.trim().parse().ok()).collect();
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let data_type = match (name.as_str(), numbers.as_slice()) {
        ("BOOLEAN" | "BOOL", _) => DataType::of(TypeKind::Boolean),
        ("DATE", _) => DataType::of(TypeKind::Date),
        ("DATETIME" | "TIMESTAMP", _) => DataType::of(TypeKind::Timestamp),
        ("DECIMAL" | "NUMERIC", &[precision]) => DataType::decimal(precision, 0),
        ("DECIMAL" | "NUMERIC", &[precision, scale]) => {
            DataType::decimal(precision, scale.try_into().unwrap_or_default())
        }
        ("VARCHAR" | "NVARCHAR", &[length]) => DataType::sized(TypeKind::Varchar, length),
        _ if has(&["INT"]) => DataType::of(TypeKind::Long),
        _ if has(&["CHAR", "CLOB", "TEXT"]) => DataType::of(TypeKind::String),
        _ if has(&["BLOB"]) => DataType::of(TypeKind::Binary),
        _ if has(&["REAL", "FLOA", "DOUB"]) => DataType::of(TypeKind::Double),
        _ => DataType::external(declared),
    };
    (name, data_type)
}

#[cfg(test)]
mod properties;
