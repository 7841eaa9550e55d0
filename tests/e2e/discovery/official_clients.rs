//! The other tests mean something only if the makers' own clients accept the fake.

use tarn_test_support::{
    python,
    unity::{FakeUnity, Flavor},
};

#[tokio::test]
#[ignore = "needs a real server"]
async fn the_official_clients_accept_the_fake() {
    for (flavor, name) in [(Flavor::OpenSource, "open-source"), (Flavor::Databricks, "databricks")] {
        let unity = FakeUnity::start(flavor).await;
        unity.seed_shop();
        for number in 0..250 {
            unity.table(&format!("shop.bulk.t{number:03}"), &[("id", "bigint")]);
        }
        match flavor {
            Flavor::OpenSource => unity.require_token("dummy-token"),
            Flavor::Databricks => unity.require_oauth("dummy-client", "dummy-secret"),
        }
        // The script makes the checks, and `python` fails with it.
        let url = unity.url();
        tokio::task::spawn_blocking(move || python("check_unity_fake.py", &[name, url.as_str()]))
            .await
            .unwrap();
        assert!(unity.requests().iter().any(|seen| seen.param("schema_name") == "bulk"));
    }
}
