use deltalake::{
    arrow::{
        array::{ArrayRef, BooleanArray, Float64Array, Int64Array, StringArray},
        datatypes::DataType,
        json::LineDelimitedWriter,
    },
    delta_datafusion::DeltaSessionContext,
};
use serde_json::{Value, json};
use tarn_worker_api::QualityRule;

use super::*;

/// Of one field, `X`.
fn steps(data_type: &str, rules: &[&str], transform: &str) -> Steps {
    Steps {
        fields: vec![Column { name: "X".into(), data_type: data_type.into(), ..Column::default() }],
        rules: rules
            .iter()
            .map(|sql| QualityRule { sql: sql.to_string(), ..QualityRule::default() })
            .collect(),
        transform: transform.into(),
        ..Steps::default()
    }
}

/// Gives the values of `X` that would land, or why none do.
async fn refined(texts: &[&str], steps: Steps, limits: Limits) -> (Result<Value, String>, Rejects) {
    let context = DeltaSessionContext::default().into_inner();
    let texts: ArrayRef = Arc::new(StringArray::from(texts.to_vec()));
    let source = context.read_batch(RecordBatch::try_from_iter([("x", texts)]).unwrap()).unwrap();
    let tally = Arc::new(Mutex::new(Tally::new(limits)));
    let landed = async {
        let (frame, _) = plan(&context, source, None, &steps, tally.clone()).await?;
        let mut writer = LineDelimitedWriter::new(Vec::new());
        for batch in frame.collect().await? {
            writer.write(&batch)?;
        }
        let lines = String::from_utf8(writer.into_inner()).unwrap();
        let values = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["X"].clone());
        Ok::<Value, Error>(values.collect())
    };
    let landed = landed.await.map_err(|error| error.message);
    let rejects = tally.lock().rejects().clone();
    (landed, rejects)
}

#[tokio::test]
async fn a_value_that_does_not_fit_rejects_its_record_alone() {
    for (data_type, texts, expected) in [
        ("int", &["1", "1.5", " 3.0 ", "many", "", "3000000000"][..], json!([1, 3, null])),
        ("date", &["2024-02-30", "2024-02-29", "2024-02-29 10:00"][..], json!(["2024-02-29"])),
        ("binary", &["AQI=", "?"][..], json!(["0102"])),
        ("array<int>", &["[1,2]", "[1.5]", "[1", "[3] [4]", "7", "[5]"][..], json!([[1, 2], [5]])),
        ("struct<a:int>", &[r#"{"a":"x"}"#, r#"{"a":1}"#][..], json!([{"a": 1}])),
        ("map<string,boolean>", &[r#"{"k":true}"#, r#"{"k":2}"#][..], json!([{"k": true}])),
    ] {
        let (landed, rejects) = refined(texts, steps(data_type, &[], ""), Limits::default()).await;
        assert_eq!(rejects.rejected_count as usize, texts.len() - expected.as_array().unwrap().len());
        assert_eq!(landed, Ok(expected), "{data_type}");
        assert_eq!(rejects.sample[0].reasons, [format!("field X does not fit its type, {data_type}")]);
    }
}

/// A tap's numbers and booleans are judged without being spelled first.
#[test]
fn a_value_fits_just_as_its_text_does() {
    let integers = [0, -7, 3_000_000_000, (1 << 53) + 1, i64::MIN];
    let floats = [-0.0, 3.0, 0.1 + 0.2, 1e300, 5e-324, f64::NEG_INFINITY];
    let mut values: Vec<ArrayRef> = vec![Arc::new(BooleanArray::from(vec![true]))];
    values.extend(integers.map(|it: i64| Arc::new(Int64Array::from(vec![it])) as ArrayRef));
    values.extend(floats.map(|it: f64| Arc::new(Float64Array::from(vec![it])) as ArrayRef));
    for word in ["boolean", "int", "bigint", "float", "double", "decimal(20,2)", "string", "date"] {
        let to = columns::parse_type(word).unwrap();
        for value in &values {
            let text = deltalake::arrow::compute::cast(value.as_ref(), &DataType::Utf8).unwrap();
            assert_eq!(cast::cast(value, &to).ok(), cast::cast(&text, &to).ok(), "{value:?} as {word}");
        }
    }
}

#[tokio::test]
async fn false_null_and_an_error_reject_naming_the_rule() {
    let rules = ["records.x < 9;", "10 / coalesce(x, 1) > 0 AND now() > '2020-01-01'"];
    let (landed, rejects) =
        refined(&["1", "9", "", "0", "2"], steps("int", &rules, ""), Limits::default()).await;
    assert_eq!(landed, Ok(json!([1, 2])));
    let numbers: Vec<u64> = rejects.sample.iter().map(|it| it.number).collect();
    assert_eq!((rejects.read_count, numbers), (5, vec![2, 3, 4]));
    assert_eq!(rejects.sample[0].record, r#"{"x":"9"}"#);
    assert_eq!(rejects.sample[1].reasons, ["rule `records.x < 9;` is not met"]);
    assert!(rejects.sample[2].reasons[0].contains("Divide by zero"), "{rejects:?}");
}

#[tokio::test]
async fn each_record_counts_once_however_the_transform_reads() {
    for (transform, expected) in [
        ("SELECT a.x FROM records a JOIN records b ON a.x = b.x", json!([1])),
        ("SELECT * FROM records LIMIT 0", json!([])),
    ] {
        let (landed, rejects) = refined(&["1", "no"], steps("int", &[], transform), Limits::default()).await;
        assert_eq!((landed, rejects.read_count, rejects.rejected_count), (Ok(expected), 2, 1), "{transform}");
    }
}

#[tokio::test]
async fn a_limit_fails_the_read_and_the_sample_is_bounded() {
    for limits in
        [Limits { rows: Some(1499), ..Limits::default() }, Limits { refuses_all: true, ..Limits::default() }]
    {
        let (landed, rejects) = refined(&["no"; 1500], steps("int", &[], "SELECT 1 AS x"), limits).await;
        assert!(landed.unwrap_err().starts_with("1500 of 1500 rows were rejected"));
        assert_eq!(rejects.sample.len(), 1000);
    }
}

#[tokio::test]
async fn steps_reach_nothing_but_the_records() {
    for (rule, transform, expected) in [
        ("x > 0) FROM records --", "", "one condition"),
        ("x IN (SELECT x FROM records)", "", "one row at a time"),
        ("sum(x) > 0", "", "one row at a time"),
        ("x + 1", "", "true or false"),
        ("input_file_name() = ''", "", "input_file_name"),
        ("true", "SELECT * FROM 'rows.csv'", "there is no table"),
        ("true", "DROP TABLE records", "only one query"),
        ("true", "EXPLAIN SELECT * FROM records", "EXPLAIN"),
    ] {
        let message =
            refined(&["1"], steps("int", &[rule], transform), Limits::default()).await.0.unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}
