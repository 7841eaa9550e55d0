//! Discovery of a million tables, beside that of a tenth as many in the same number of schemas.

use std::{sync::Arc, time::Duration};

use crate::{
    estate::Estate,
    measure::{at_most, medians, show},
    method::turns,
    unity::{CONCURRENCY, first_run},
};

const MANY: usize = 1_000_000;
const FEW: usize = MANY / 10;

/// A first run's seconds, and the server's peak memory.
async fn discover(tables: usize) -> [f64; 2] {
    let estate = Arc::new(Estate::on_demand(tables));
    let (subject, seconds) = first_run(&estate.serve(Duration::ZERO).await, CONCURRENCY, tables).await;
    [seconds, subject.peak_megabytes()]
}

pub async fn run() {
    let [few, few_memory] = medians(turns(), async || discover(FEW).await).await;
    // It lasts long enough to even out the machine's noise by itself.
    let [many, many_memory] = discover(MANY).await;

    println!("\nA first run of {MANY} tables, beside the medians of {} runs of {FEW}", turns());
    show(&format!("{FEW} tables"), few, "s");
    show(&format!("{MANY} tables"), many, "s");
    show(&format!("peak RSS at {FEW}"), few_memory, "MB");
    show(&format!("peak RSS at {MANY}"), many_memory, "MB");
    at_most(&format!("time: {MANY} / {FEW}"), many / few, "x", 12.0);
    at_most(&format!("peak RSS: {MANY} / {FEW}"), many_memory / few_memory, "x", 1.5);
}
