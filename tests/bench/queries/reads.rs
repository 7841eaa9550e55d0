//! The timed reads. Every answer is checked, once the clock has stopped.

use std::time::Instant;

use fastrand::Rng;
use tarn_client::{Client, Response, Status};
use tarn_proto::{
    AssetKind, GetAssetRequest, GetLineageRequest, ListAssetsRequest, SearchAssetsRequest, View,
};

use super::{
    searches::{RESULTS_A_PAGE, Search},
    warehouse::{ASSETS_A_CATALOG, COLUMNS, Relation},
};
use crate::method::time_for_calls;

const ASSETS_A_PAGE: usize = 100;
const DEPTH: usize = 3;
const MOST_ROUNDS: usize = 1800;
const SECONDS_A_TURN: usize = 3;

/// The milliseconds of each call, in the order that they were made.
#[derive(Default)]
pub struct Timings {
    pub get: Vec<f64>,
    pub list: Vec<f64>,
    pub search: Vec<f64>,
    pub lineage: Vec<f64>,
}

pub async fn timed<T>(timings: &mut Vec<f64>, call: impl Future<Output = Result<Response<T>, Status>>) -> T {
    let started = Instant::now();
    let reply = call.await;
    timings.push(started.elapsed().as_secs_f64() * 1e3);
    reply.unwrap().into_inner()
}

fn resource_name(client: &Client, relation: Relation) -> String {
    client.asset_name(relation.kind(), &relation.full_name()).unwrap().to_string()
}

pub fn indexed_get(client: &Client, relation: Relation) -> GetAssetRequest {
    GetAssetRequest { name: resource_name(client, relation), view: View::Indexed.into(), as_of_time: None }
}

pub fn search_request(client: &Client, search: &Search) -> SearchAssetsRequest {
    SearchAssetsRequest {
        parent: client.metalake_name(),
        query: search.query.clone(),
        include_facets: true,
        page_size: RESULTS_A_PAGE as i32,
        ..SearchAssetsRequest::default()
    }
}

/// A full name, and how far upstream and downstream it lies.
type Reached = (String, Option<i32>, Option<i32>);

/// What lies within `DEPTH` of a view that has so many views beneath it, and one above.
fn surroundings(view: Relation) -> Vec<Reached> {
    let mut reached = vec![(view.view_at(DEPTH + 1).full_name(), None, Some(1))];
    for depth in 1..=DEPTH {
        let bases = view.view_at(DEPTH + 1 - depth).bases().unwrap();
        reached.extend(bases.map(|base| (base.full_name(), Some(depth as i32), None)));
    }
    reached.sort();
    reached
}

pub struct Reader<'a> {
    pub client: &'a Client,
    /// How many catalogs the index has in full. Names are drawn from them all.
    pub whole: usize,
    /// How many more a run is adding.
    pub growing: usize,
}

impl Reader<'_> {
    /// Makes one call at a time, and one of each read in a round, so that drift hits them alike.
    /// `goes_on` is told how many rounds are done.
    pub async fn rounds(&self, seed: u64, goes_on: impl Fn(usize) -> bool) -> Timings {
        let (mut timings, mut random, started) = (Timings::default(), Rng::with_seed(seed), Instant::now());
        let mut any = || Relation(random.usize(..self.whole * ASSETS_A_CATALOG));
        let most_time = time_for_calls(SECONDS_A_TURN);
        for round in (0..MOST_ROUNDS).take_while(|round| goes_on(*round) && started.elapsed() < most_time) {
            self.get(any(), &mut timings.get).await;
            self.list(any(), &mut timings.list).await;
            self.search(Search::at(round), &mut timings.search).await;
            self.lineage(any().view_at(DEPTH), &mut timings.lineage).await;
        }
        timings
    }

    pub async fn get(&self, relation: Relation, timings: &mut Vec<f64>) {
        let request = indexed_get(self.client, relation);
        let asset = timed(timings, self.client.assets().get_asset(request)).await;
        assert!(asset.index.is_some(), "{asset:?}");
        assert_eq!((asset.full_name, asset.columns.len()), (relation.full_name(), COLUMNS));
    }

    /// The first page of the schema that holds `member`.
    async fn list(&self, member: Relation, timings: &mut Vec<f64>) {
        let (catalog, path) = (member.catalog(), vec![member.schema()]);
        let request = ListAssetsRequest {
            parent: self.client.schema_name(&format!("{catalog}.{}", path[0])).unwrap().to_string(),
            view: View::Indexed.into(),
            page_size: ASSETS_A_PAGE as i32,
            ..ListAssetsRequest::default()
        };
        let page = timed(timings, self.client.assets().list_assets(request)).await;
        assert_eq!(page.assets.len(), ASSETS_A_PAGE);
        assert!(!page.next_page_token.is_empty());
        for asset in &page.assets {
            assert_eq!((&asset.catalog, &asset.schema_path, asset.columns.len()), (&catalog, &path, COLUMNS));
        }
    }

    async fn search(&self, search: Search, timings: &mut Vec<f64>) {
        let request = search_request(self.client, &search);
        let reply = timed(timings, self.client.search().search_assets(request)).await;
        search.check(&reply, self.whole, self.growing);
    }

    /// In both directions. The chain goes on beyond the depth, so the walk has to stop short.
    async fn lineage(&self, view: Relation, timings: &mut Vec<f64>) {
        let request = GetLineageRequest {
            name: resource_name(self.client, view),
            depth: DEPTH as i32,
            ..GetLineageRequest::default()
        };
        let lineage = timed(timings, self.client.lineage().get_lineage(request)).await;
        assert!(!lineage.truncated);
        let mut reached: Vec<Reached> = Vec::new();
        for node in lineage.nodes.into_iter().skip(1) {
            let asset = node.asset.unwrap();
            if asset.kind() != AssetKind::Bucket {
                reached.push((asset.full_name, node.upstream_depth, node.downstream_depth));
            }
        }
        reached.sort();
        assert_eq!(reached, surroundings(view), "around {}", view.full_name());
    }
}
