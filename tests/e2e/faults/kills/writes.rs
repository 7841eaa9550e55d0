//! Kills among API writes.

use super::{Kills, WriteLock};
use crate::{
    faults::{
        ledger::{FEW_NAMES, Ledger},
        load::{Load, assert_cut_off},
        sized, sleep_up_to, soon,
    },
    setup,
};

#[tokio::test]
async fn every_acknowledged_write_outlives_a_kill() {
    let (setup, mut kills) = (setup().await, Kills::new("writes", sized(4, 60), 0));
    let mut tarn = setup.start(&[]).await;
    let (ledger, lock) = (Ledger::open(&tarn, FEW_NAMES).await, WriteLock::of(&setup).await);
    let mut unanswered = 0;
    while !kills.are_enough() {
        let (earlier, load) = (ledger.acknowledged(), Load::of_writes(&tarn, &ledger));
        soon("writes are acknowledged", async || ledger.acknowledged() >= earlier + 10).await;
        sleep_up_to(200, &mut kills.dice).await;
        let load = load.unbroken().await;
        lock.until_held(tarn.pid()).await;
        drop(tarn);

        // The clients share this thread, so none has begun a call since the kill.
        let errors = load.stop().await;
        errors.iter().for_each(assert_cut_off);
        unanswered += errors.len();
        kills.count(!errors.is_empty());
        tarn = setup.start(&[]).await;
        ledger.assert_kept(&tarn).await;
    }
    let kept = ledger.acknowledged();
    kills
        .summarize(&setup, &format!("{kept} acknowledged writes kept, {unanswered} cut off whole or absent"));
}
