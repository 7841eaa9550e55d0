//! What is refused, and what still works, once the log has lost its start.

use futures::TryStreamExt;
use tarn_test_support::{Tarn, run_sql};

use super::{ORDERS, Shop, diff, differences, log};
use crate::{eventually, start};

/// Dates the changes up to a sequence to 2020, and restarts the server, which prunes them.
async fn prune_through(tarn: &mut Tarn, sequence: i64) {
    let backdate = format!("UPDATE changes SET change_time = 1577836800000 WHERE sequence <= {sequence}");
    tarn.stop().await;
    match &tarn.setup.database_url {
        Some(url) => run_sql(url, &backdate).await,
        None => {
            let store = rusqlite::Connection::open(tarn.setup.data_dir().join("tarn.db")).unwrap();
            store.execute_batch(&backdate).unwrap();
        }
    }
    let restarted = tarn.setup.start(&[]).await;
    eventually("the log is pruned", async || log(&restarted).await.iter().all(|it| it.sequence > sequence))
        .await;
    *tarn = restarted;
}

#[tokio::test]
async fn what_needs_a_pruned_change_is_refused() {
    let mut shop = Shop::with_orders(&[("id", "int")]).await;
    let old_run = shop.ingest().await;
    let last_old = log(&shop.tarn).await.last().unwrap().sequence;
    shop.unity.table(ORDERS, &[("id", "bigint")]);
    let new_run = shop.ingest().await;
    prune_through(&mut shop.tarn, last_old).await;
    let (tarn, client) = (&shop.tarn, shop.tarn.client());

    assert_eq!(client.diff_run(&old_run).try_next().await.unwrap_err().reason, "CHANGES_PRUNED");
    assert_eq!(differences(&diff(tarn, &new_run).await[0]), ["ColumnWidened id int > bigint"]);

    let refusal = client.watch_changes(Some(last_old - 1)).try_next().await.unwrap_err();
    assert_eq!(refusal.reason, "CHANGES_PRUNED");
    for after in [0, last_old] {
        let reply = client.watch_changes(Some(after)).try_next().await.unwrap().unwrap();
        assert_eq!(reply.changes, log(tarn).await);
    }

    tarn.run("history shop.sales.orders --as-of 2019-12-31").await.exits(1).saying("no longer keeps");
    let then = tarn.json("history shop.sales.orders --as-of 2020-01-02").await;
    assert_eq!(then["columns"][0]["data_type"], "int");
}

#[tokio::test]
async fn a_quiet_metalake_resumes_although_others_were_pruned_further() {
    let mut tarn = start().await;
    let position = log(&tarn).await.last().unwrap().sequence;
    tarn.run("metalake create busy").await.exits(0);
    tarn.run("catalog create models --type model --metalake busy").await.exits(0);
    prune_through(&mut tarn, position + 2).await;

    let reply = tarn.client().watch_changes(Some(position)).try_next().await.unwrap().unwrap();
    assert_eq!((reply.changes.len(), reply.resume_sequence), (0, position));
    let busy = tarn.client().with_metalake("busy");
    assert_eq!(busy.watch_changes(Some(position)).try_next().await.unwrap_err().reason, "CHANGES_PRUNED");
}
