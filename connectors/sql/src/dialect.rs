use sqlparser::{
    ast::{Ident, ObjectName, Table, With},
    dialect::{
        self, DatabricksDialect, GenericDialect, HiveDialect, MySqlDialect, PostgreSqlDialect, SQLiteDialect,
        SparkSqlDialect,
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Spark,
    Hive,
    Postgres,
    MySql,
    Sqlite,
    /// What Tarn's own worker runs.
    DataFusion,
    /// Standard SQL, which serves for Trino and for dialects that have no grammar of their own.
    Generic,
}

impl Dialect {
    pub fn named(name: &str) -> Self {
        match name.to_ascii_lowercase().as_str() {
            "spark" | "databricks" => Self::Spark,
            "hive" => Self::Hive,
            "postgresql" | "postgres" => Self::Postgres,
            "mysql" | "mariadb" => Self::MySql,
            "sqlite" => Self::Sqlite,
            "datafusion" => Self::DataFusion,
            _ => Self::Generic,
        }
    }

    /// Whether a name must match in case, once [`crate::tables_read`] has folded what it should.
    pub fn matches_case(self) -> bool {
        self == Self::Postgres
    }

    /// The grammars to try, since none of them covers all that its engine accepts.
    pub(crate) fn grammars(self) -> &'static [&'static dyn dialect::Dialect] {
        match self {
            Self::Spark => &[&SparkSqlDialect {}, &DatabricksDialect {}, &GenericDialect {}],
            Self::Hive => &[&HiveDialect {}, &SparkSqlDialect {}, &GenericDialect {}],
            Self::Postgres => &[&PostgreSqlDialect {}, &GenericDialect {}],
            Self::MySql => &[&MySqlDialect {}, &GenericDialect {}],
            Self::Sqlite => &[&SQLiteDialect {}, &GenericDialect {}],
            Self::DataFusion => &[&GenericDialect {}],
            Self::Generic => &[&GenericDialect {}, &PostgreSqlDialect {}],
        }
    }

    pub(crate) fn fold(self, ident: &Ident) -> String {
        match (self, ident.quote_style) {
            (Self::Postgres, None) => ident.value.to_ascii_lowercase(),
            _ => ident.value.clone(),
        }
    }

    /// None if a part is computed, as in `IDENTIFIER('t')`.
    pub(crate) fn fold_name(self, name: &ObjectName) -> Option<Vec<String>> {
        name.0.iter().map(|part| Some(self.fold(part.as_ident()?))).collect()
    }

    /// The name in `TABLE s.t`.
    pub(crate) fn fold_table(self, table: &Table) -> Vec<String> {
        table.schema_name.iter().chain(&table.table_name).map(|part| self.fold(part)).collect()
    }

    /// Whether the CTEs of one `WITH` see themselves and each other. SQLite needs no `RECURSIVE`.
    pub(crate) fn is_recursive(self, with: &With) -> bool {
        with.recursive || self == Self::Sqlite
    }

    /// Whether `a.b` can be the field `b` of the column `a`.
    pub(crate) fn has_dotted_fields(self) -> bool {
        matches!(self, Self::Spark | Self::Hive | Self::DataFusion | Self::Generic)
    }
}
