//! Registering a CSV file of 2 GB.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
};

use crate::{
    measure::{at_most, seconds, show},
    server::Server,
};

const BYTES: usize = 2_000_000_000;

/// Returns the number of rows. The token does not compress, so the Parquet files are large too.
fn write_orders(path: &Path) -> u64 {
    let mut file = BufWriter::new(File::create(path).unwrap());
    writeln!(file, "id,zip,ordered_on,amount,paid,token,note").unwrap();
    let (mut rows, mut bytes) = (0_u64, 0);
    while bytes < BYTES {
        rows += 1;
        let noise = rows.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let line = format!(
            "{rows},{:05},2026-{:02}-{:02},{}.{:02},{},t{noise:016x},\"order {rows}, for shelf {}\"\n",
            noise % 99_999,
            noise % 12 + 1,
            noise % 28 + 1,
            noise % 9973,
            noise % 97,
            noise.is_multiple_of(3),
            noise % 1009,
        );
        file.write_all(line.as_bytes()).unwrap();
        bytes += line.len();
    }
    file.flush().unwrap();
    rows
}

pub async fn run() {
    let server = Server::start();
    let rows = write_orders(&server.file("orders.csv"));
    let floor = seconds(async {
        let records = csv::Reader::from_path(server.file("orders.csv")).unwrap().into_byte_records();
        assert_eq!(records.count() as u64, rows);
    })
    .await;
    let registering = seconds(async { _ = server.json(&["table", "register", "orders.csv"]) }).await;
    let peak = server.worker_peak_megabytes();
    assert_eq!(server.count_rows("orders"), rows);

    println!("\nRegistering a CSV file of 2 GB, with {rows} rows");
    show("splitting it into fields, and keeping nothing", floor, "s");
    show("registering it", registering, "s");
    show("  as a ratio", registering / floor, "x");
    at_most("the worker's peak RSS", peak, "MB", 600.0);
}
