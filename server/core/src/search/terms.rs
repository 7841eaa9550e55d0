//! The terms that an asset is found by. Each is a letter that says where it is from, then a word.

use std::{
    collections::HashMap,
    hash::{BuildHasherDefault, Hasher},
};

use prost::Message;
use tarn_proto::{Asset, AssetKind, DataType, TypeKind};
use tarn_store::Id;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::split::Split;

/// Keeps an asset's terms under PostgreSQL's limit of 1 MiB for a `tsvector`.
const MOST_BYTES: usize = 400 << 10;

/// Where in an asset a word is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Name,
    Column,
    Text,
}

impl Field {
    fn letter(self) -> char {
        match self {
            Self::Name => 'n',
            Self::Column => 'c',
            Self::Text => 't',
        }
    }

    pub fn term(self, word: &str) -> String {
        format!("{}{word}", self.letter())
    }
}

/// What matches only as a whole, though in any case.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Label {
    Kind,
    Provider,
    Catalog,
    Schema,
    Tag,
    WholeName,
}

impl Label {
    pub fn word(self) -> &'static str {
        match self {
            Self::Kind => "kind",
            Self::Provider => "provider",
            Self::Catalog => "catalog",
            Self::Schema => "schema",
            Self::Tag => "tag",
            Self::WholeName => "name",
        }
    }

    /// A hash, since a value may be of any length and hold anything.
    pub fn term(self, value: &str) -> String {
        format!("l{:x}", xxh3_64_with_seed(value.to_lowercase().as_bytes(), xxh3_64(self.word().as_bytes())))
    }
}

/// What an asset is tied to by id, which no rename changes.
#[derive(Clone, Copy)]
pub(super) enum Link {
    Own,
    /// Its parent, and its catalog.
    Scope,
    /// A tag on the asset or one of its columns.
    Tag,
}

impl Link {
    pub fn term(self, id: Id) -> String {
        let letter = match self {
            Self::Own => 'i',
            Self::Scope => 's',
            Self::Tag => 'g',
        };
        format!("{letter}{id}")
    }
}

/// The term that every asset has.
pub(super) const EVERY_ASSET: &str = "e";

/// Names with the same words have the same term. One that has only symbols stands for itself.
pub(super) fn whole_name_term(name: &str) -> String {
    let split = Split::of(name);
    Label::WholeName.term(if split.joined().is_empty() { name } else { split.joined() })
}

/// An asset's terms, made ahead of the transaction that stores them.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct Words {
    /// Each is followed by a space.
    #[prost(string, tag = "1")]
    pub terms: String,
}

impl Words {
    /// The asset must have its names.
    pub fn of(asset: &Asset) -> Self {
        Self::annotated(asset, &[])
    }

    /// What matters most comes first, in case the asset has more words than fit.
    pub(super) fn annotated(asset: &Asset, descriptions: &[String]) -> Self {
        let seen = HashMap::with_capacity_and_hasher(16 + 4 * asset.columns.len(), BuildHasherDefault::new());
        let mut terms = Collector { seen, ..Collector::default() };
        let catalog = match asset.kind() {
            AssetKind::Bucket | AssetKind::Job => None,
            _ => Some(&asset.catalog),
        };
        terms.push(EVERY_ASSET);
        terms.push(&whole_name_term(&asset.short_name));
        terms.push(&Label::Kind.term(asset.kind().word()));
        if let Some(catalog) = catalog {
            terms.push(&Label::Catalog.term(catalog));
        }
        if !asset.schema_path.is_empty() {
            terms.push(&Label::Schema.term(&asset.schema_path.join(".")));
        }

        terms.add_name(Field::Name, &asset.short_name);
        asset.columns.iter().for_each(|column| terms.add_name(Field::Column, &column.name));
        asset.columns.iter().flat_map(|column| &column.r#type).for_each(|tree| terms.add_nested_names(tree));
        for name in catalog.into_iter().chain(&asset.schema_path) {
            terms.add_name(Field::Text, name);
        }
        let column_comments = asset.columns.iter().map(|column| &column.comment);
        for text in descriptions.iter().chain([&asset.comment]).chain(column_comments) {
            terms.add(Field::Text, text, false);
        }
        Self { terms: terms.terms }
    }
}

/// For keys that are hashes already.
#[derive(Default)]
struct Hashed(u64);

impl Hasher for Hashed {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = xxh3_64_with_seed(bytes, self.0);
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// Takes the fields in their order.
#[derive(Default)]
struct Collector {
    terms: String,
    /// The last field that had each word, by the word's hash.
    seen: HashMap<u64, Field, BuildHasherDefault<Hashed>>,
    split: Split,
}

impl Collector {
    fn push(&mut self, term: &str) {
        if self.terms.len() < MOST_BYTES {
            self.terms.push_str(term);
            self.terms.push(' ');
        }
    }

    fn add_name(&mut self, field: Field, name: &str) {
        self.add(field, name, true);
    }

    fn add(&mut self, field: Field, text: &str, is_name: bool) {
        self.split.read(&text[..text.floor_char_boundary(MOST_BYTES)]);
        for word in self.split.keys(is_name) {
            if self.terms.len() >= MOST_BYTES {
                return;
            }
            // No query looks at the text without looking at the names too.
            let before = self.seen.insert(xxh3_64(word.as_bytes()), field);
            if before.is_none_or(|before| before != field && field != Field::Text) {
                self.terms.push(field.letter());
                self.terms.push_str(word);
                self.terms.push(' ');
            }
        }
    }

    fn add_nested_names(&mut self, tree: &DataType) {
        for field in &tree.fields {
            if tree.kind() == TypeKind::Struct {
                self.add_name(Field::Column, &field.name);
            }
            if let Some(inner) = &field.r#type {
                self.add_nested_names(inner);
            }
        }
    }
}
