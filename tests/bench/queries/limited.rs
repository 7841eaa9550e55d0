//! Users who may see a tenth of the index, beside the administrator.

use std::time::Instant;

use fastrand::Rng;
use tarn_client::Client;
use tarn_proto::SearchAssetsResponse;
use tarn_test_support::{Person, Tarn};

use super::{
    LARGE, WARM_UP_ROUNDS,
    reads::{Reader, Timings, indexed_get, search_request, timed},
    searches::{RESULTS_A_PAGE, Search},
    warehouse::{ASSETS_A_CATALOG, ASSETS_A_SCHEMA, Relation, catalog_name},
};
use crate::method::time_for_calls;

const ASSETS: usize = LARGE * ASSETS_A_CATALOG;
const MOST_ROUNDS: usize = 1800;
const SECONDS_A_TURN: usize = 5;
const READING: &str = "USE_SCHEMA,SELECT_TABLE,SELECT_VIEW";

#[derive(Clone, Copy)]
pub enum Tenth {
    /// The last to be discovered, which a search reaches last.
    Catalog,
    /// Every tenth, so that every part of the index is mostly hidden.
    Schemas,
}

impl Tenth {
    pub fn name(self) -> &'static str {
        match self {
            Self::Catalog => "one-catalog",
            Self::Schemas => "tenth-schemas",
        }
    }

    fn has(self, relation: Relation) -> bool {
        match self {
            Self::Catalog => relation.0 / ASSETS_A_CATALOG == LARGE - 1,
            Self::Schemas => relation.0 / ASSETS_A_SCHEMA % 10 == 9,
        }
    }

    /// The full names of its schemas.
    fn schemas(self) -> Vec<String> {
        let firsts = (0..ASSETS).step_by(ASSETS_A_SCHEMA).map(Relation).filter(|first| self.has(*first));
        firsts.map(|first| format!("{}.{}", first.catalog(), first.schema())).collect()
    }

    async fn user(self, tarn: &Tarn) -> Person {
        let person = tarn.user(self.name()).await;
        let (used, read) = match self {
            Self::Catalog => (catalog_name(LARGE - 1), vec![catalog_name(LARGE - 1)]),
            Self::Schemas => ("metalake".to_owned(), self.schemas()),
        };
        person.grant("USE_CATALOG", &used).await;
        for scope in &read {
            person.grant(READING, scope).await;
        }
        person
    }

    /// Any asset that is inside the tenth, or any that is outside.
    fn draw(self, random: &mut Rng, is_inside: bool) -> Relation {
        let mut drawn = std::iter::repeat_with(|| Relation(random.usize(..ASSETS)));
        drawn.find(|relation| self.has(*relation) == is_inside).unwrap()
    }
}

/// The limited user's reply has nothing hidden, and lacks nothing that the administrator's shows of the tenth.
fn check(query: &str, limited: &SearchAssetsResponse, whole: &SearchAssetsResponse, schemas: &[String]) {
    let names = |reply: &SearchAssetsResponse| -> Vec<String> {
        reply.results.iter().map(|result| result.asset.as_ref().unwrap().full_name.clone()).collect()
    };
    let is_inside = |name: &String| schemas.iter().any(|schema| name.rsplit_once('.').unwrap().0 == schema);
    let found = names(limited);
    assert!(found.iter().all(is_inside), "{query} gave something hidden: {found:?}");
    let best: Vec<String> = names(whole).into_iter().filter(is_inside).collect();
    assert!(found.starts_with(&best), "{query} gave {found:?}, which does not start with {best:?}");

    assert_eq!(found.len(), RESULTS_A_PAGE.min(limited.total_size as usize), "{query}");
    assert!(limited.total_size <= whole.total_size, "{query}");
    assert!(!whole.counts_are_lower_bounds || !found.is_empty(), "{query} gave nothing");
    let catalogs = &limited.facets.iter().find(|facet| facet.field == "catalog").unwrap().values;
    assert_eq!(catalogs.iter().map(|it| it.count).sum::<i32>(), limited.total_size, "{query}");
    for catalog in catalogs {
        let start = format!("{}.", catalog.value);
        assert!(schemas.iter().any(|schema| schema.starts_with(&start)), "{query} counts {catalog:?}");
    }
}

/// Each makes the same searches, and they take turns to go first, so that neither warms the other's caches more.
async fn rounds(clients: [&Client; 2], tenth: Tenth, seed: u64, count: usize) -> [Timings; 2] {
    let (mut timings, schemas) = (<[Timings; 2]>::default(), tenth.schemas());
    let (mut random, started) = (Rng::with_seed(seed), Instant::now());
    let most_time = time_for_calls(SECONDS_A_TURN);
    for round in (0..count).take_while(|_| started.elapsed() < most_time) {
        let (search, mut replies) = (Search::at(round), <[SearchAssetsResponse; 2]>::default());
        let order = [round % 2, 1 - round % 2];
        for who in order {
            let reader = Reader { client: clients[who], whole: LARGE, growing: 0 };
            reader.get(tenth.draw(&mut random, true), &mut timings[who].get).await;
        }
        for who in order {
            let request = search_request(clients[who], &search);
            replies[who] =
                timed(&mut timings[who].search, clients[who].search().search_assets(request)).await;
        }
        search.check(&replies[0], LARGE, 0);
        check(&search.query, &replies[1], &replies[0], &schemas);
        let hidden = indexed_get(clients[1], tenth.draw(&mut random, false));
        let refusal = clients[1].assets().get_asset(hidden).await.unwrap_err();
        assert_eq!(refusal.code(), tonic::Code::PermissionDenied, "{refusal:?}");
    }
    timings
}

/// The gets and searches of the administrator, and then those of a new user who may see the tenth.
pub async fn beside_administrator(tarn: &Tarn, tenth: Tenth, seed: u64) -> [Timings; 2] {
    let person = tenth.user(tarn).await;
    let (administrator, limited) = (tarn.client(), person.client());
    rounds([&administrator, &limited], tenth, !seed, WARM_UP_ROUNDS).await;
    rounds([&administrator, &limited], tenth, seed, MOST_ROUNDS).await
}
