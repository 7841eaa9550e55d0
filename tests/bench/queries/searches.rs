//! The fixed mix of searches, and what each must find.

use fastrand::Rng;
use tarn_proto::{SearchAssetsResponse, SearchMatch};

use super::{
    warehouse::{ASSETS_A_CATALOG, Relation},
    words::{ATTRIBUTES, CODE_NAMES_A_STEM, stem},
};

/// The mix goes through these in turn.
pub const TERMS: [&str; 3] = ["rare", "common", "prefix"];
pub const RESULTS_A_PAGE: usize = 20;

enum Matches {
    InEachCatalog(usize),
    AtLeast(usize),
}

pub struct Search {
    pub query: String,
    best: SearchMatch,
    matches: Matches,
}

impl Search {
    /// Its words are from the first catalog, so it is the same at every size.
    pub fn at(turn: usize) -> Self {
        use Matches::{AtLeast, InEachCatalog};
        use SearchMatch::{Columns, NamePrefixes, NameWords};

        let mut random = Rng::with_seed(turn as u64);
        let relation = Relation(random.usize(..ASSETS_A_CATALOG));
        let ([entity, aspect], code_name) = (relation.topic(), relation.code_name());
        let (attribute, _) = ATTRIBUTES[random.usize(..ATTRIBUTES.len())];
        let (query, best, matches) = match (TERMS[turn % TERMS.len()], turn / TERMS.len() % 3) {
            ("rare", _) => (code_name, NameWords, InEachCatalog(1)),
            ("common", 0) => (entity.to_owned(), NameWords, AtLeast(1000)),
            ("common", 1) => (attribute.to_owned(), Columns, AtLeast(1000)),
            ("common", _) => (format!("{entity} {aspect}"), NameWords, AtLeast(1)),
            (_, 0) => (entity[..2].to_owned(), NamePrefixes, AtLeast(1000)),
            (_, 1) => (entity[..3].to_owned(), NamePrefixes, AtLeast(1000)),
            _ => (stem(&code_name).to_owned(), NamePrefixes, InEachCatalog(CODE_NAMES_A_STEM)),
        };
        Self { query, best, matches }
    }

    /// The index has `whole` catalogs, and any part of `growing` more.
    pub fn check(&self, reply: &SearchAssetsResponse, whole: usize, growing: usize) {
        let (query, total) = (&self.query, reply.total_size as usize);
        let (least, most) = match self.matches {
            Matches::InEachCatalog(count) => (count * whole, count * (whole + growing)),
            Matches::AtLeast(count) => (count, usize::MAX),
        };
        assert!((least..=most).contains(&total), "{query} has {total} matches");

        let ranks: Vec<i32> = reply.results.iter().map(|result| result.r#match).collect();
        assert!(ranks.len() >= least.min(RESULTS_A_PAGE), "{query} gave {} results", ranks.len());
        assert!(ranks[0] == i32::from(self.best) && ranks.is_sorted(), "{query} is ranked {ranks:?}");

        for field in ["kind", "provider", "catalog"] {
            let facet = reply.facets.iter().find(|facet| facet.field == field).unwrap();
            let counted: i32 = facet.values.iter().map(|value| value.count).sum();
            assert_eq!(counted, reply.total_size, "{query}, by {field}");
        }
    }
}
