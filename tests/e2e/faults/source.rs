//! A catalog on the fake Unity Catalog that changes at random, and knows what the index should hold.

use std::{collections::BTreeMap, mem, time::Duration};

use fastrand::Rng;
use serde_json::json;
use tarn_test_support::{
    Tarn,
    unity::{FakeUnity, Fault, Flavor},
};

use super::{
    assert_same, dice,
    index::{assert_search_agrees, indexed, new_text},
    runs,
};

const SCHEMAS: usize = 4;

pub struct Source {
    pub unity: FakeUnity,
    /// Of the catalog, and of its ingestion.
    pub name: &'static str,
    dice: Rng,
    serial: usize,
    /// Of every table and view, by full name.
    comments: BTreeMap<String, String>,
    /// The tables that no view reads.
    loose: Vec<String>,
}

impl Source {
    pub async fn new(name: &'static str, tables: usize) -> Self {
        let unity = FakeUnity::start(Flavor::OpenSource).await;
        let mut source =
            Self { unity, name, dice: dice(name), serial: 0, comments: BTreeMap::new(), loose: Vec::new() };
        for _ in 0..tables {
            let table = source.new_table();
            source.loose.push(table);
        }
        source.grow();
        source
    }

    /// With small pages, so that a run has many steps, and with no holds to hide a wrong removal.
    pub async fn save(&self, tarn: &Tarn) {
        let settings =
            json!({"host": self.unity.url(), "page_size": 10, "concurrency": 2, "hold_removals_above": 1});
        runs::save(tarn, "create", &json!({"name": self.name, "runs": [{"unitycatalog": settings}]})).await;
    }

    /// Makes runs last long enough for a fault to meet them.
    pub fn slow_down(&self) {
        self.unity.intercept(|_| Some(Fault::Delay(Duration::from_millis(40))));
    }

    fn new_name(&mut self) -> String {
        self.serial += 1;
        format!("{}.s{}.t{}", self.name, self.dice.usize(..SCHEMAS), self.serial)
    }

    fn set_comment(&mut self, name: &str) {
        self.serial += 1;
        let comment = new_text(&mut self.dice, self.serial);
        self.unity.put("table", name, json!({"comment": comment}));
        self.comments.insert(name.to_owned(), comment);
    }

    /// Gives it another second column, and another comment.
    fn put_table(&mut self, name: &str) {
        let column = format!("c{}", self.serial);
        self.unity.table(name, &[("id", "int"), (column.as_str(), "string")]);
        self.set_comment(name);
    }

    fn new_table(&mut self) -> String {
        let name = self.new_name();
        self.put_table(&name);
        name
    }

    /// Adds a table and a view of it, which a run may meet in either order.
    pub fn grow(&mut self) {
        let (table, view) = (self.new_table(), self.new_name());
        self.unity.view(&view, &format!("SELECT id FROM {table}"));
        self.set_comment(&view);
    }

    /// Drops, adds, renames, rebuilds and alters about half of the tables.
    pub fn change(&mut self) {
        for mut table in mem::take(&mut self.loose) {
            match self.dice.u8(..20) {
                0 => {
                    self.unity.remove("table", &table);
                    self.comments.remove(&table);
                    table = self.new_table();
                }
                1 => {
                    let (renamed, comment) = (self.new_name(), self.comments.remove(&table).unwrap());
                    self.unity.rename_table(&table, &renamed);
                    self.comments.insert(renamed.clone(), comment);
                    table = renamed;
                }
                2 => {
                    self.unity.remove("table", &table);
                    self.put_table(&table);
                }
                3..10 => self.put_table(&table),
                _ => {}
            }
            self.loose.push(table);
        }
        self.grow();
    }

    pub async fn assert_indexed(&self, tarn: &Tarn) {
        let (assets, prefix) = (indexed(&tarn.client()).await, format!("{}.", self.name));
        let own = assets.iter().filter(|(name, _)| name.starts_with(&prefix));
        assert_same(
            "the index beside its source",
            own.map(|(name, asset)| format!("{name}: {}", asset.comment)).collect(),
            self.comments.iter().map(|(name, comment)| format!("{name}: {comment}")).collect(),
        );
        assert_search_agrees(tarn).await;
    }

    /// A new run succeeds, and leaves the index as the source is.
    pub async fn assert_discovered(&self, tarn: &Tarn) {
        runs::discover(tarn, self.name).await;
        self.assert_indexed(tarn).await;
    }
}
