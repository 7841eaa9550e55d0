//! Search queries and assets' names: no term holds what a store would take for syntax.

#![no_main]
#![allow(dead_code, reason = "it includes whole files of other crates")]

extern crate self as tarn_connector;
extern crate self as tarn_store;

#[path = "../../../server/core/src/search/query.rs"]
mod query;
mod refusal;
#[path = "../../../server/core/src/search/split.rs"]
mod split;
#[path = "../../../server/core/src/search/terms.rs"]
mod terms;

use refusal::{Error, Result};
use search::Condition;
use tarn_proto::{Asset, AssetKind};

pub type Id = i64;

pub struct Provider {
    name: &'static str,
}

impl Provider {
    fn is_named(&self, name: &str) -> bool {
        self.name == name
    }
}

static HIVE: Provider = Provider { name: "hive" };

mod search {
    #[derive(Clone, Debug)]
    pub enum Condition {
        Term(String),
        Prefix(String),
        All(Vec<Condition>),
        Any(Vec<Condition>),
        Without(Box<Condition>, Box<Condition>),
    }
}

mod db {
    pub struct Db<'a>(pub &'a str);
}

mod labels {
    pub fn clean_name(typed: &str) -> crate::Result<String> {
        Ok(typed.to_owned())
    }
}

mod tags {
    use crate::{Result, db::Db, search::Condition};

    /// The name of the only tag.
    pub struct Tags<'a>(pub &'a str);

    impl Tags<'_> {
        pub fn condition(&self, _: &mut Db<'_>, is_wanted: impl Fn(&str) -> bool) -> Result<Condition> {
            let tagged = is_wanted(self.0).then(|| Condition::Term("g1".into()));
            Ok(Condition::Any(tagged.into_iter().collect()))
        }
    }
}

fn check_term(term: &str) {
    let is_plain = |byte: u8| !byte.is_ascii() || byte.is_ascii_lowercase() || byte.is_ascii_digit();
    assert!(!term.is_empty() && term.bytes().all(is_plain), "{term:?}");
}

fn check(condition: &Condition) {
    match condition {
        Condition::Term(term) | Condition::Prefix(term) => check_term(term),
        Condition::All(parts) | Condition::Any(parts) => parts.iter().for_each(check),
        Condition::Without(kept, left_out) => [kept, left_out].into_iter().for_each(|part| check(part)),
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    terms::Words::of(&Asset::new(AssetKind::Table, text)).terms.split_terminator(' ').for_each(check_term);
    if let Ok(mut query) = query::Query::parse(text, &[&HIVE]) {
        query.look_up_tags(&mut db::Db(""), &tags::Tags("GoldTier")).unwrap();
        query.mentions(&split::Split::of(text));
        check(&query.condition());
        query.tiers().iter().for_each(|tier| check(&tier.condition));
    }
});
