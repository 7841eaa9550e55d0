//! MySQL's type names, and Tarn's types.

use tarn_connector::{Error, Result};
use tarn_proto::{Column, DataType, TypeKind};

use crate::quote;

const TEXTUAL: &[&str] = &["char", "varchar", "tinytext", "text", "mediumtext", "longtext", "enum", "set"];
const SYNONYMS: &[(&str, &str)] = &[
    ("double precision", "double"),
    ("character varying", "varchar"),
    ("char varying", "varchar"),
    ("character", "char"),
];

/// A type taken apart. Statements are built from the parts, never from the text that was given.
#[derive(Debug, Default)]
pub struct Spelling {
    name: String,
    numbers: Vec<u32>,
    /// Of an enum or set.
    members: Vec<String>,
    unsigned: bool,
    zerofill: bool,
    character_set: Option<String>,
    collation: Option<String>,
}

impl Spelling {
    /// The type of a column that is to be created or changed.
    pub fn of(column: &Column) -> Result<Self> {
        let refuse = |problem: String| Error::invalid(format!("column {}: {problem}", column.name));
        let text = match &column.r#type {
            Some(data_type) if column.data_type.is_empty() => render(data_type).ok_or_else(|| {
                let kind = data_type.kind().as_str_name().trim_start_matches("TYPE_KIND_").to_lowercase();
                refuse(format!("MySQL has no type for this {kind}; give a `data_type`, such as json"))
            })?,
            _ => column.data_type.clone(),
        };
        // SERIAL is not only a type: it adds a key and overrides nullability.
        Self::parse(&text).filter(|spelling| spelling.name != "serial").ok_or_else(|| {
            refuse(format!(
                "{text:?} is not a type such as `int unsigned`, `decimal(10,2)` or `enum('a','b')`"
            ))
        })
    }

    /// Reads `NAME [(ARGUMENTS)] [UNSIGNED] [ZEROFILL] [CHARACTER SET X] [COLLATE Y]`, and nothing more.
    fn parse(text: &str) -> Option<Self> {
        let mut spelling = Self::default();
        let text = text.trim();
        let (name, rest) = SYNONYMS
            .iter()
            .find_map(|(long, short)| {
                let (start, rest) = text.split_at_checked(long.len())?;
                (start.eq_ignore_ascii_case(long) && !rest.starts_with(is_word_part))
                    .then_some((*short, rest))
            })
            .or_else(|| split_word(text))?;
        spelling.name = name.to_ascii_lowercase();
        let rest = match rest.trim_start().strip_prefix('(') {
            Some(arguments) => spelling.read_arguments(arguments)?,
            None => rest,
        };
        let rest = rest.to_ascii_lowercase();
        let mut words = rest.split_ascii_whitespace();
        let plain = |word: &str| word.chars().all(is_word_part).then(|| word.to_owned());
        while let Some(word) = words.next() {
            match word {
                "signed" => {}
                "unsigned" => spelling.unsigned = true,
                "zerofill" => spelling.zerofill = true,
                "character" if words.next() == Some("set") => {
                    spelling.character_set = Some(plain(words.next()?)?)
                }
                "charset" => spelling.character_set = Some(plain(words.next()?)?),
                "collate" => spelling.collation = Some(plain(words.next()?)?),
                _ => return None,
            }
        }
        Some(spelling)
    }

    /// Returns what follows the closing bracket.
    fn read_arguments<'a>(&mut self, mut rest: &'a str) -> Option<&'a str> {
        loop {
            rest = rest.trim_start();
            if matches!(self.name.as_str(), "enum" | "set") {
                let (member, after) = quote::read_literal(rest.as_bytes())?;
                self.members.push(String::from_utf8(member).ok()?);
                rest = rest.get(rest.len() - after.len()..)?;
            } else {
                let (number, after) = split_word(rest)?;
                self.numbers.push(number.parse().ok()?);
                rest = after;
            }
            match rest.trim_start().strip_prefix(',') {
                Some(more) => rest = more,
                None => return rest.trim_start().strip_prefix(')'),
            }
        }
    }

    pub fn sql(&self) -> String {
        let members = self.members.iter().map(|member| quote::literal(member));
        let arguments: Vec<String> = self.numbers.iter().map(u32::to_string).chain(members).collect();
        let parts = [
            Some(if arguments.is_empty() {
                self.name.clone()
            } else {
                format!("{}({})", self.name, arguments.join(","))
            }),
            self.unsigned.then(|| "unsigned".to_owned()),
            self.zerofill.then(|| "zerofill".to_owned()),
            self.character_set.as_ref().map(|name| format!("CHARACTER SET {}", quote::identifier(name))),
            self.collation.as_ref().map(|name| format!("COLLATE {}", quote::identifier(name))),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// Whether a column that is changed to this type goes on using its character set and collation.
    pub fn keeps_collation(&self) -> bool {
        TEXTUAL.contains(&self.name.as_str()) && self.character_set.is_none() && self.collation.is_none()
    }

    fn meaning(&self) -> Option<DataType> {
        let integer = |kind| DataType { unsigned: self.unsigned, ..DataType::of(kind) };
        let clock = |kind| DataType { precision: self.numbers.first().copied(), ..DataType::of(kind) };
        Some(match (self.name.as_str(), self.numbers.as_slice()) {
            // The server turns BOOLEAN into tinyint(1).
            ("tinyint" | "bit", [1]) if !self.unsigned => DataType::of(TypeKind::Boolean),
            ("tinyint", _) => integer(TypeKind::Byte),
            ("smallint", _) => integer(TypeKind::Short),
            ("mediumint" | "int", _) => integer(TypeKind::Integer),
            ("bigint", _) => integer(TypeKind::Long),
            ("float", _) => DataType::of(TypeKind::Float),
            ("double", _) => DataType::of(TypeKind::Double),
            ("decimal", &[precision, scale]) => DataType::decimal(precision, scale.try_into().ok()?),
            ("char", &[length]) => DataType::sized(TypeKind::Char, length),
            ("varchar", &[length]) => DataType::sized(TypeKind::Varchar, length),
            ("tinytext" | "text" | "mediumtext" | "longtext", _) => DataType::of(TypeKind::String),
            ("binary", &[length]) => DataType::sized(TypeKind::Fixed, length),
            ("varbinary" | "tinyblob" | "blob" | "mediumblob" | "longblob", _) => {
                DataType::of(TypeKind::Binary)
            }
            ("date", _) => DataType::of(TypeKind::Date),
            ("time", _) => clock(TypeKind::Time),
            ("datetime", _) => clock(TypeKind::Timestamp),
            ("timestamp", _) => clock(TypeKind::TimestampTz),
            ("uuid", _) => DataType::of(TypeKind::Uuid),
            _ => return None,
        })
    }
}

fn is_word_part(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

fn split_word(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|letter: char| !is_word_part(letter)).unwrap_or(text.len());
    (end > 0).then(|| text.split_at(end))
}

/// What a type that the server reported means, or nothing if it cannot be parsed.
pub fn read(reported: &str) -> Option<DataType> {
    // MariaDB notes a column's storage format in a comment after its type.
    let bare = reported
        .strip_suffix("*/")
        .and_then(|text| text.rsplit_once("/*"))
        .map_or(reported, |(bare, _)| bare);
    Some(Spelling::parse(bare)?.meaning().unwrap_or_else(|| DataType::external(reported)))
}

fn render(data_type: &DataType) -> Option<String> {
    let integer = |name: &str| if data_type.unsigned { format!("{name} unsigned") } else { name.to_owned() };
    let clock = |name: &str| {
        data_type.precision.map_or_else(|| name.to_owned(), |digits| format!("{name}({digits})"))
    };
    Some(match data_type.kind() {
        TypeKind::Boolean => "tinyint(1)".into(),
        TypeKind::Byte => integer("tinyint"),
        TypeKind::Short => integer("smallint"),
        TypeKind::Integer => integer("int"),
        TypeKind::Long => integer("bigint"),
        TypeKind::Float => "float".into(),
        TypeKind::Double => "double".into(),
        TypeKind::Decimal => {
            format!("decimal({},{})", data_type.precision?, data_type.scale.unwrap_or_default())
        }
        TypeKind::String => "text".into(),
        TypeKind::Varchar => format!("varchar({})", data_type.length?),
        TypeKind::Char => format!("char({})", data_type.length?),
        TypeKind::Binary => "blob".into(),
        TypeKind::Fixed => format!("binary({})", data_type.length?),
        TypeKind::Date => "date".into(),
        TypeKind::Time => clock("time"),
        TypeKind::Timestamp => clock("datetime"),
        TypeKind::TimestampTz => clock("timestamp"),
        // MariaDB has it, and MySQL refuses it.
        TypeKind::Uuid => "uuid".into(),
        TypeKind::External => data_type.external_name.clone(),
        TypeKind::Unspecified | TypeKind::List | TypeKind::Map | TypeKind::Struct => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sql(data_type: &str) -> Option<String> {
        Spelling::of(&Column { data_type: data_type.into(), ..Column::default() }).ok().map(|it| it.sql())
    }

    #[test]
    fn a_type_is_rebuilt_from_its_parts() {
        for (given, built) in [
            ("INT(11) Unsigned", "int(11) unsigned"),
            ("decimal ( 10 , 2 )", "decimal(10,2)"),
            ("Double Precision", "double"),
            ("character varying(5) charset latin1", "varchar(5) CHARACTER SET `latin1`"),
            (r"enum('é)', 'it\'s', 'a\\')", r"enum('é)','it''s','a\\')"),
        ] {
            assert_eq!(sql(given).as_deref(), Some(built));
        }
    }

    #[test]
    fn anything_beyond_a_type_is_refused() {
        for given in [
            "",
            "serial",
            "int primary key",
            "int default 1",
            "int, extra int",
            "int); drop table t; --",
            "int /*! , extra int */",
            "int # rest",
            "varchar(1 + 1)",
            "text collate a`b",
            r"enum('a\')",
            "enum('a'), extra enum('b')",
            "enum(\"a\")",
        ] {
            assert_eq!(sql(given), None, "{given}");
        }
    }

    #[test]
    fn reported_types_have_a_meaning_that_renders_back() {
        for text in [
            "tinyint(1)",
            "tinyint",
            "bigint unsigned",
            "decimal(9,2)",
            "binary(16)",
            "datetime(3)",
            "timestamp",
            "json",
        ] {
            assert_eq!(render(&read(text).unwrap()).unwrap(), text);
        }
        assert_eq!(read("varchar(9) /*M!100301 COMPRESSED*/"), Some(DataType::sized(TypeKind::Varchar, 9)));
        assert_eq!(read("vector<3>"), None);
    }
}
