//! How many indexed gets a server answers in a second, beside how many health checks.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use fastrand::Rng;
use futures::future::try_join_all;
use tarn_proto::{GetAssetRequest, GetProviderRequest};
use tarn_test_support::Tarn;

use super::{reads::indexed_get, warehouse::Relation};
use crate::{measure::medians, method::turns, subject::Health};

pub const CONCURRENCY: usize = 16;
const TURN_TIME: Duration = Duration::from_secs(1);
/// Made beforehand, so that the client spends no more on a get than it must.
const NAMES: usize = 50_000;

/// Each call is given a number of its own.
async fn calls_a_second<F>(call: impl Fn(usize) -> F + Clone + Send + Sync + 'static) -> f64
where
    F: Future<Output = ()> + Send + 'static,
{
    let started = Instant::now();
    let callers = (0..CONCURRENCY).map(|caller| {
        let call = call.clone();
        tokio::spawn(async move {
            let mut count: usize = 0;
            while started.elapsed() < TURN_TIME {
                call(count * CONCURRENCY + caller).await;
                count += 1;
            }
            count
        })
    });
    let calls: usize = try_join_all(callers).await.unwrap().into_iter().sum();
    calls as f64 / started.elapsed().as_secs_f64()
}

/// The rates of the health check, of a call that reads no store, and of the get, each over one connection.
pub async fn health_and_get(tarn: &Tarn, assets: usize, seed: u64) -> [f64; 3] {
    let health = Health::of(tarn).await;
    let check = move |_: usize| health.clone().check();

    let client = tarn.client();
    let describe = move |_: usize| {
        let mut service = client.providers();
        async move {
            let reply = service.get_provider(GetProviderRequest { name: "providers/model".into() }).await;
            assert!(!reply.unwrap().into_inner().description.is_empty());
        }
    };

    let (client, mut random) = (tarn.client(), Rng::with_seed(seed));
    let requests: Arc<[GetAssetRequest]> =
        (0..NAMES).map(|_| indexed_get(&client, Relation(random.usize(..assets)))).collect();
    let get = move |number: usize| {
        let (mut service, request) = (client.assets(), requests[number % NAMES].clone());
        async move {
            let name = request.name.clone();
            let reply = service.get_asset(request).await.unwrap();
            assert_eq!(reply.into_inner().name, name);
        }
    };

    medians(turns(), async || {
        let checks = calls_a_second(check.clone()).await;
        [checks, calls_a_second(describe.clone()).await, calls_a_second(get.clone()).await]
    })
    .await
}
