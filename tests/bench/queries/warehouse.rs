//! A generated warehouse of any size, in which all that is known of an asset follows from its number.

use fastrand::Rng;
use tarn_proto::{AssetKind, names};

use super::words::{ASPECTS, ENTITIES, TEAMS, code_name, skewed};

pub const ASSETS_A_CATALOG: usize = 50_000;
pub const ASSETS_A_SCHEMA: usize = 500;
pub const COLUMNS: usize = 10;
/// A group is tables, and then a chain of views in which each reads the one before.
const ASSETS_A_GROUP: usize = 50;
const VIEWS_A_GROUP: usize = 5;
const TABLES_A_GROUP: usize = ASSETS_A_GROUP - VIEWS_A_GROUP;
/// Shares no factor with a catalog's size, so stepping by it reaches every code name once.
const CODE_NAME_STEP: usize = 7919;

pub fn catalog_name(catalog: usize) -> String {
    format!("estate_{catalog}")
}

/// A table or view. Numbers run on from schema to schema, and from catalog to catalog.
#[derive(Clone, Copy)]
pub struct Relation(pub usize);

impl Relation {
    pub fn catalog(self) -> String {
        catalog_name(self.0 / ASSETS_A_CATALOG)
    }

    pub fn team(self) -> &'static str {
        TEAMS[self.0 / ASSETS_A_SCHEMA % TEAMS.len()]
    }

    pub fn schema(self) -> String {
        format!("{}_{}", self.team(), self.0 % ASSETS_A_CATALOG / ASSETS_A_SCHEMA)
    }

    /// The two common words of its name.
    pub fn topic(self) -> [&'static str; 2] {
        let mut random = Rng::with_seed(self.0 as u64);
        [skewed(&mut random, &ENTITIES), skewed(&mut random, &ASPECTS)]
    }

    /// The rare word of its name, which one asset in each catalog has.
    pub fn code_name(self) -> String {
        code_name((self.0 + self.0 / ASSETS_A_CATALOG) * CODE_NAME_STEP % ASSETS_A_CATALOG)
    }

    pub fn name(self) -> String {
        let [entity, aspect] = self.topic();
        format!("{entity}_{aspect}_{}", self.code_name())
    }

    pub fn full_name(self) -> String {
        names::full_name([self.catalog(), self.schema(), self.name()])
    }

    pub fn kind(self) -> AssetKind {
        if self.level().is_some() { AssetKind::View } else { AssetKind::Table }
    }

    /// For a view, how many views lie beneath it.
    fn level(self) -> Option<usize> {
        (self.0 % ASSETS_A_GROUP).checked_sub(TABLES_A_GROUP)
    }

    /// The first table of its group, whose columns the group's views pass on.
    pub fn root(self) -> Self {
        Self(self.0 - self.0 % ASSETS_A_GROUP)
    }

    /// The view of its group that has so many views beneath it.
    pub fn view_at(self, level: usize) -> Self {
        assert!(level < VIEWS_A_GROUP);
        Self(self.root().0 + TABLES_A_GROUP + level)
    }

    /// What a view joins: the view before it or else the root, a table beside it, and one in the next schema.
    pub fn bases(self) -> Option<[Self; 3]> {
        let (level, root) = (self.level()?, self.root());
        let before = level.checked_sub(1).map_or(root, |lower| self.view_at(lower));
        let beside = root.0 + 1 + level;
        let catalog_start = self.0 - self.0 % ASSETS_A_CATALOG;
        let afar = catalog_start + (beside + VIEWS_A_GROUP + ASSETS_A_SCHEMA) % ASSETS_A_CATALOG;
        Some([before, Self(beside), Self(afar)])
    }
}
