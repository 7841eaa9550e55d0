//! The kinds of object, and how their names nest.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Catalog,
    Schema,
    Table,
    Volume,
    Function,
    Model,
    Version,
}

/// A version is reached only through its model.
const NAMED: [Kind; 6] =
    [Kind::Catalog, Kind::Schema, Kind::Table, Kind::Volume, Kind::Function, Kind::Model];

impl Kind {
    pub fn named(word: &str) -> Self {
        NAMED.into_iter().find(|kind| kind.word() == word).unwrap_or_else(|| panic!("unknown kind {word:?}"))
    }

    pub fn of_collection(collection: &str) -> Option<Self> {
        let word = collection.strip_suffix('s')?;
        NAMED.into_iter().find(|kind| kind.word() == word)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Catalog => "catalog",
            Self::Schema => "schema",
            Self::Table => "table",
            Self::Volume => "volume",
            Self::Function => "function",
            Self::Model => "model",
            Self::Version => "version",
        }
    }

    /// As error messages spell it.
    pub fn title(self) -> &'static str {
        match self {
            Self::Catalog => "Catalog",
            Self::Schema => "Schema",
            Self::Table => "Table",
            Self::Volume => "Volume",
            Self::Function => "Function",
            Self::Model => "Registered model",
            Self::Version => "Model version",
        }
    }

    pub fn list_key(self) -> String {
        match self {
            Self::Model => "registered_models".to_owned(),
            Self::Version => "model_versions".to_owned(),
            _ => format!("{}s", self.word()),
        }
    }

    pub fn id_key(self) -> String {
        match self {
            Self::Catalog | Self::Model | Self::Version => "id".to_owned(),
            _ => format!("{}_id", self.word()),
        }
    }

    /// The fields that name the ancestors, outermost first.
    pub fn parent_keys(self) -> &'static [&'static str] {
        match self {
            Self::Catalog => &[],
            Self::Schema => &["catalog_name"],
            Self::Version => &["catalog_name", "schema_name", "model_name"],
            _ => &["catalog_name", "schema_name"],
        }
    }

    pub fn children(self) -> &'static [Self] {
        match self {
            Self::Catalog => &[Self::Schema],
            Self::Schema => &[Self::Table, Self::Volume, Self::Function, Self::Model],
            Self::Model => &[Self::Version],
            _ => &[],
        }
    }

    pub fn parent(self) -> Option<Self> {
        NAMED.into_iter().find(|kind| kind.children().contains(&self))
    }

    /// Whether `full_name` has the right number of parts.
    pub fn fits(self, full_name: &str) -> bool {
        full_name.split('.').count() == self.parent_keys().len() + 1
    }
}

/// The parent's full name, which is empty for a catalog, and the object's own name.
pub fn split_name(full_name: &str) -> (&str, &str) {
    full_name.rsplit_once('.').unwrap_or(("", full_name))
}

/// What stands for a version's name. Padded, so that versions sort by number.
pub fn version_key(number: i64) -> String {
    format!("{number:019}")
}

pub fn version_name(model: &str, number: i64) -> String {
    format!("{model}.{}", version_key(number))
}
