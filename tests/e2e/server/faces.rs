//! What the server does for all the faces that are not its own API.

use tarn_test_support::TOKEN;

use super::{LIST_METALAKES, get, metrics, post, verdict};
use crate::start;

#[tokio::test]
async fn a_token_is_taken_as_a_password_on_gravitinos_routes_alone() {
    let tarn = start().await;
    let with_password = |password: &str| get(&tarn, "/api/metalakes").basic_auth("anyone", Some(password));
    assert_eq!(verdict(with_password(TOKEN)).await, "200");
    for password in ["dummy", ""] {
        assert_eq!(verdict(with_password(password)).await, "401", "{password:?}");
    }
    for header in ["Basic !", "Basic bm8gY29sb24=", "Basic /w=="] {
        assert_eq!(
            verdict(get(&tarn, "/api/metalakes").header("authorization", header)).await,
            "401",
            "{header}"
        );
    }
    assert_eq!(verdict(get(&tarn, "/api/metalakes").basic_auth(TOKEN, None::<&str>)).await, "401");
    let elsewhere = post(&tarn, LIST_METALAKES).basic_auth("anyone", Some(TOKEN));
    assert_eq!(verdict(elsewhere).await, "401 TOKEN_MISSING");
}

#[tokio::test]
async fn requests_are_counted_by_face_and_never_by_path() {
    let tarn = start().await;
    for name in ["made_up_1", "made_up_2"] {
        for prefix in
            ["/ui", "/api/metalakes", "/api/2.1/unity-catalog", "/iceberg/v1", "/api/v1/catalog", "/other"]
        {
            verdict(get(&tarn, &format!("{prefix}/{name}"))).await;
        }
    }
    let metrics = metrics(&tarn).await;
    let mut counted: Vec<&str> =
        metrics.lines().filter_map(|line| line.strip_prefix("tarn_http_requests_total")).collect();
    counted.sort_unstable();
    let expected = [("console", 200), ("datris", 401), ("gravitino", 401), ("iceberg", 401), ("unity", 401)];
    assert_eq!(counted, expected.map(|(face, status)| format!(r#"{{face="{face}",status="{status}"}} 2"#)));
    assert!(!metrics.contains("made_up"), "{metrics}");
}
