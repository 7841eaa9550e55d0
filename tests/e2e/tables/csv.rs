//! CSV as people save it reads like the clean file, or is refused with the cause and the flag.

use serde_json::json;

use super::{content, query, register, save};
use crate::start_with_worker;

const CLEAN: &str = "id,name,zip,amount,day\n1,Zoë,01234,1234.5,2024-01-31\n2,Bo,99999,-2.25,2024-02-01\n";

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|letter| u8::try_from(letter).unwrap()).collect()
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn ordinary_files_read_like_the_clean_one() {
    let tarn = start_with_worker().await;
    register(&tarn, "clean.csv", CLEAN, &[]).await.exits(0);
    let clean = content(&tarn, "clean").await;
    assert_eq!(clean.columns, ["id:LONG", "name:STRING", "zip:STRING", "amount:DOUBLE", "day:DATE"]);
    assert_eq!(clean.rows[0], json!(["1", "Zoë", "01234", "1234.5", "2024-01-31"]));

    let quoted: String = CLEAN.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\", \""))).collect();
    let variants = [
        ("excel", format!("\u{feff}sep=;\r\n{}", CLEAN.replace(',', ";").replace('\n', "\r\n")).into_bytes()),
        ("unicode", utf16(&format!("\u{feff}{}", CLEAN.replace(',', "\t")))),
        ("mac", CLEAN.replace(',', "|").replace('\n', "\r").trim_end().as_bytes().to_vec()),
        ("padded", CLEAN.replace(',', " , ").replace('\n', " ,\n  \n,,,,\n").into_bytes()),
        ("quoted", quoted.into_bytes()),
        ("titled", format!("Sales report,,,,\n,,,,\n{CLEAN}").into_bytes()),
        ("exported", format!("# Exported: today\nAccount;12\n\n{}", CLEAN.replace(',', ";")).into_bytes()),
        ("grouped", format!("Details,,,Values,\n{CLEAN}").into_bytes()),
        ("numbers", CLEAN.replace("1234.5", "\"1,234.50\"").replace("-2.25", "\u{2212}225E-2").into_bytes()),
    ];
    for (name, bytes) in variants {
        let output = register(&tarn, &format!("{name}.CSV"), bytes, &[]).await.exits(0);
        assert_eq!(content(&tarn, name).await, clean, "{name}");
        let has_skipped = ["titled", "exported", "grouped"].contains(&name);
        assert_eq!(output.stderr.contains("--skip-lines"), has_skipped, "{name}: {output:?}");
    }

    let german = CLEAN.replace(',', ";").replace("1234.5", "1.234,5").replace("-2.25", "-2,25");
    let with_flags = [
        (latin1(CLEAN), "line 2 is not UTF-8", "--encoding windows-1252"),
        (utf16(CLEAN), "line 1 has NUL bytes", "--encoding utf-16le"),
        (german.into_bytes(), "line 2 has \"1.234,5\" in column \"amount\"", "--decimal-comma"),
        (
            format!("{CLEAN}Total,,,1232.25,\n").into_bytes(),
            "line 4 looks like a row of totals",
            "--skip-last-rows 1",
        ),
    ];
    for (index, (bytes, cause, flags)) in with_flags.into_iter().enumerate() {
        let name = format!("flagged{index}");
        register(&tarn, &format!("{name}.csv"), bytes, &[]).await.exits(2).saying(cause).saying(flags);
        tarn.run(&format!("table register {name}.csv {flags}")).await.exits(0);
        assert_eq!(content(&tarn, &name).await, clean, "{flags}");
    }

    let dotted = CLEAN.replace("2024-01-31", "31.01.2024").replace("2024-02-01", "01.02.2024");
    register(&tarn, "dotted.csv", dotted, &[]).await.exits(0).saying("--date-format '%d.%m.%Y'");
    assert_eq!(content(&tarn, "dotted").await.columns[4], "day:STRING");
    tarn.run("table write dotted dotted.csv --mode overwrite --date-format %d.%m.%Y").await.exits(0);
    assert_eq!(content(&tarn, "dotted").await, clean);
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn what_cannot_be_read_for_certain_is_refused_and_leaves_no_table() {
    let tarn = start_with_worker().await;
    let cases = [
        ("", "", "bad.csv: the file is empty"),
        ("a,b\n1,2\n3\n", "", "line 3 has 1 fields where line 1 has 2"),
        ("a,b\r\n1,2\r\n\r\n3,4,5\r\n6,7\r\n", "", "line 4 has 3 fields"),
        ("a,b\n1,\"open\n2,x\n", "", "line 2 opens a quote that is not closed"),
        ("a,b\n1,\"12\" pipe\n", "", "line 2 has text after a closing quote"),
        ("1,x\n2,y\n", "", "--no-header"),
        ("a;b\n1;1,234\n", "", "--type b=bigint if it is thousands"),
        ("a\n1\n300\n", "--type a=tinyint", "line 3 has \"300\" in column \"a\""),
        ("a\n1.005\n", "--type a=decimal(9,2)", "cannot be kept as a decimal(9,2)"),
        ("a\n1\n", "--type b=int", "--type names \"b\""),
        ("a\n1\n", "--type a=number!", "--type cannot make"),
        ("a\n1\n", "--encoding klingon", "is not known"),
        ("a\n1\n", "--delimiter ab", "one character"),
        ("a\n1\n", "--skip-lines 9", "nothing is left"),
        ("a\n1\n", "--format parquet", "is not Parquet"),
    ];
    for (text, flags, cause) in cases {
        let flags: Vec<&str> = flags.split_whitespace().collect();
        register(&tarn, "bad.csv", text, &flags).await.exits(2).saying(cause);
    }
    register(&tarn, "book.xlsx", "PK", &[]).await.exits(2).saying("save the sheet as CSV");
    tarn.run("table register absent.csv").await.exits(2).saying("cannot read absent.csv");
    assert_eq!(tarn.json("table list").await, json!([]));

    register(&tarn, "short.csv", "1,2\n3\n", &["--no-header", "--pad-short-rows"]).await.exits(0);
    let short = content(&tarn, "short").await;
    assert_eq!(short.columns, ["column_1:LONG", "column_2:LONG"]);
    assert_eq!(short.rows, json!([["1", "2"], ["3", null]]));
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn no_name_and_no_value_is_lost() {
    let tarn = start_with_worker().await;
    let text = ",Name ,name,\"long\nid\",score,land\n0,\" a, \"\"b\"\"\nc\",x,123456789012345678901234,n/a,NA\n1,d,y,7,5,DE\n";
    let output = register(&tarn, "odd.csv", text, &[]).await.exits(0);
    output.saying("is named \"name_2\"").saying("\"n/a\" in column \"score\", which is read as NULL");
    let odd = content(&tarn, "odd").await;
    let columns =
        ["column_1:LONG", "Name:STRING", "name_2:STRING", "long id:STRING", "score:LONG", "land:STRING"];
    assert_eq!(odd.columns, columns);
    assert_eq!(odd.rows[0], json!(["0", " a, \"b\"\nc", "x", "123456789012345678901234", null, "NA"]));

    // More than one chunk and many batches, with what decides the types at the very end.
    let padding = "x".repeat(40);
    let rows: String = (0..30_000).map(|id| format!("{id},{id},{id},{padding}\n")).collect();
    let text = format!("id,price,code,padding\n{rows}30000,0.5,about 7,x\n");
    register(&tarn, "late.csv", text, &[])
        .await
        .exits(0)
        .saying("line 30002 has \"about 7\" in column \"code\"");
    let sums = query(
        &tarn,
        "SELECT count(*) AS n, sum(id) AS ids, sum(price) AS prices, max(code) AS code FROM late",
    );
    assert_eq!(
        sums.await,
        json!([{"n": 30_001, "ids": 450_015_000, "prices": 449_985_000.5, "code": "about 7"}])
    );
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn rows_for_a_table_are_read_as_its_types() {
    let tarn = start_with_worker().await;
    let first = "id,zip,price\n1,01234,1.10\n";
    register(&tarn, "shops.csv", first, &["--type", "price=decimal(9,2)"]).await.exits(0);
    save(&tarn, "more.csv", "price,zip,id\n2,99999,2.0\n");
    tarn.run("table write shops more.csv --mode append").await.exits(0);
    let expected = json!([["1", "01234", "1.10"], ["2", "99999", "2.00"]]);
    assert_eq!(content(&tarn, "shops").await.rows, expected);

    for id in ["007", "seven"] {
        save(&tarn, "more.csv", format!("id,zip,price\n{id},1,1\n"));
        let refused = tarn.run("table write shops more.csv --mode append").await.exits(2);
        refused.saying(&format!("line 2 has \"{id}\" in column \"id\""));
    }
    assert_eq!(content(&tarn, "shops").await.rows, expected);
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_title_as_wide_as_the_table_is_pointed_out() {
    let tarn = start_with_worker().await;
    for (name, text, flag, columns) in [
        (
            "keys",
            "By:,Ann\nDate:,today\n\nname,city\nann,Rome\n",
            "--skip-lines 3",
            "name:STRING city:STRING",
        ),
        ("list", "Customer list\n\nemail\na@x.org\nb@x.org\n", "--skip-lines 2", "email:STRING"),
        ("sales", "Sales, Q1\nname,amount\nann,10\nbob,20\n", "--skip-lines 1", "name:STRING amount:LONG"),
    ] {
        register(&tarn, &format!("{name}.csv"), text, &[])
            .await
            .exits(0)
            .saying(&format!("title; give {flag} "));
        tarn.run(&format!("table write {name} {name}.csv --mode overwrite {flag}")).await.exits(0);
        assert_eq!(content(&tarn, name).await.columns.join(" "), columns);
    }
    let spaced = register(&tarn, "spaced.csv", "name,n\n\nann,n/a\n\nbob,2\n\ncy,1E5\n", &[]).await.exits(0);
    assert!(!spaced.saying("--type n=string if it is a code").stderr.contains("--skip-lines"));
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_column_without_values_keeps_its_type_in_an_overwrite() {
    let tarn = start_with_worker().await;
    register(&tarn, "t.csv", "id,price\n1,2.5\n", &[]).await.exits(0);
    for (file, text, columns) in [
        ("bare.csv", "id,price\n", ["id:LONG", "price:DOUBLE"]),
        ("half.csv", "id,price\nx,\n", ["id:STRING", "price:DOUBLE"]),
        ("half.jsonl", "{\"id\": 1, \"price\": null}\n", ["id:LONG", "price:DOUBLE"]),
    ] {
        save(&tarn, file, text);
        tarn.run(&format!("table write t {file} --mode overwrite")).await.exits(0);
        assert_eq!(content(&tarn, "t").await.columns, columns, "{file}");
    }
    tarn.run("table register bare.csv").await.exits(0).saying("new columns are text");
}
