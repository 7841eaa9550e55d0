//! Kills while a start rewrites the store: to create its tables, or to change its master key.

use base64::{Engine, prelude::BASE64_STANDARD};
use futures::TryStreamExt;
use serde_json::json;
use tarn_proto::Metalake;

use super::Kills;
use crate::{
    faults::{
        METALAKE,
        ledger::{FEW_NAMES, FRESH_NAMES, Ledger},
        sized,
    },
    setup,
};

#[tokio::test]
async fn a_killed_first_start_is_completed_by_the_next() {
    let mut kills = Kills::new("the first start's migration", sized(2, 20), 30);
    loop {
        let setup = setup().await;
        let was_writing = kills.interrupt(&setup, setup.serve(&[])).await;
        let tarn = setup.start(&["--log", "info,tarn_store=debug"]).await;
        kills.count(was_writing && tarn.log().contains("migrated the store"));

        let metalakes: Vec<Metalake> = tarn.client().list_metalakes().try_collect().await.unwrap();
        assert_eq!(metalakes.iter().map(|it| it.name.as_str()).collect::<Vec<_>>(), [METALAKE]);
        let ledger = Ledger::open(&tarn, FEW_NAMES).await;
        ledger.write_many(&tarn, 10).await;
        ledger.assert_kept(&tarn).await;
        if kills.are_enough() {
            return kills.summarize(&setup, "the next start made a working store");
        }
    }
}

#[tokio::test]
async fn a_killed_change_of_the_master_key_leaves_everything_under_one_key() {
    let (old, new) = (BASE64_STANDARD.encode([1_u8; 32]), BASE64_STANDARD.encode([2_u8; 32]));
    let forth = ["--master-key", new.as_str(), "--previous-master-key", old.as_str()];
    let back = ["--master-key", old.as_str(), "--previous-master-key", new.as_str()];
    let setup = setup().await;
    let tarn = setup.start(&back[..2]).await;
    let ledger = Ledger::open(&tarn, FRESH_NAMES).await;
    // Large secrets between the small ones make the change last long enough to be hit.
    for number in 0..8 {
        ledger.write_many(&tarn, 6).await;
        let secret = json!({"properties": {"filling": "x".repeat(500_000)}});
        let request = json!({"parent": METALAKE, "secret_id": format!("large{number}"), "secret": secret});
        tarn.call("SecretService/CreateSecret", request).await.unwrap();
    }
    drop(tarn);

    let mut kills = Kills::new("a change of the master key", sized(2, 20), 30);
    while !kills.are_enough() {
        let was_writing = kills.interrupt(&setup, setup.serve(&forth)).await;
        // This start has nothing to do unless the change was committed.
        let tarn = setup.start(&back).await;
        kills.count(was_writing && !tarn.log().contains("moving the store"));
        ledger.assert_kept(&tarn).await;
    }
    assert!(setup.start(&forth).await.log().contains("moving the store"));
    ledger.assert_kept(&setup.start(&forth[..2]).await).await;
    kills.summarize(&setup, "everything could be read, under the old key or the new");
}
