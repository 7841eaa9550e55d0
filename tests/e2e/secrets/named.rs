//! Keeping secrets, and referring to them in settings.

use serde_json::json;

use super::{REFERENCE, referring_to, unity_wanting};
use crate::{setup, start};

#[tokio::test]
async fn a_secret_shows_its_keys_and_is_changed_key_by_key() {
    let tarn = start().await;
    let created = tarn.json("secret create uc -p token=dummy-1 -p old.user=dummy-2").await;
    assert_eq!(created["properties"], json!({"old.user": "******", "token": "******"}));
    let echoed = tarn.call("SecretService/UpdateSecret", json!({"secret": created})).await.unwrap();
    assert_eq!(echoed["etag"], created["etag"], "masks that are sent back change nothing");

    let updated = tarn.json("secret update uc -p spare=dummy-3 --remove-property old.user").await;
    assert_eq!(updated["properties"], json!({"spare": "******", "token": "******"}));
    assert_eq!(tarn.json("secret list").await, json!([updated]));
    let stale = created["etag"].as_str().unwrap();
    tarn.run(&format!("secret delete uc --etag {stale}")).await.exits(1).saying("has changed");

    for (line, complaint) in [
        ("secret create a.b -p k=dummy", "a secret's name"),
        ("secret create other", "from 1 to 100 keys"),
        ("secret create other -p k}=dummy", "a secret's key"),
        ("secret create other -p k=", "`k` needs a value"),
        ("secret update uc -p new=******", "`new` needs a value"),
    ] {
        tarn.run(line).await.exits(2).saying(complaint);
    }
    tarn.run("secret delete uc").await.exits(0);
    tarn.run("secret get uc").await.exits(1).saying("does not exist");
}

#[tokio::test]
async fn everything_that_refers_to_a_secret_follows_it_on_every_replica() {
    let (setup, unity) = (setup().await, unity_wanting("dummy-first").await);
    let (tarn, replica) = (setup.start(&[]).await, setup.start(&[]).await);
    tarn.json("secret create uc -p token=dummy-first -p spare=dummy").await;
    let flags = referring_to(&unity);
    assert_eq!(tarn.json(&format!("catalog create shop {flags}")).await["properties"]["token"], REFERENCE);
    assert_eq!(tarn.json(&format!("connection create uc {flags}")).await["properties"]["token"], REFERENCE);
    tarn.json("catalog create shared --connection uc -p remote-catalog=shop").await;
    let source = json!({"host": unity.url(), "token": REFERENCE, "catalogs": ["analytics"]});
    let file = json!({"runs": [{"catalog": {"name": "shop"}}, {"unitycatalog": source}]}).to_string();
    let unsaved = format!("connection test {flags}");
    let calls =
        ["schema list shop", "schema list shared", "catalog test shop", "connection test uc", &unsaved];
    for line in calls {
        replica.run(line).await.exits(0);
    }
    replica.ingest(&file, 0).await;

    unity.require_token("dummy-second");
    replica.run("schema list shop").await.exits(1);
    tarn.json("secret update uc -p token=dummy-second").await;
    for line in calls {
        replica.run(line).await.exits(0);
    }
    replica.ingest(&file, 0).await;

    tarn.run("secret delete uc").await.exits(1).saying("catalog shop uses `token` of secret uc");
    tarn.run("secret update uc --remove-property token").await.exits(1).saying("uses `token`");
    tarn.json("secret update uc --remove-property spare").await;
}

#[tokio::test]
async fn a_reference_is_the_whole_of_a_secret_setting_and_stays_in_its_metalake() {
    let (tarn, unity) = (start().await, unity_wanting("dummy").await);
    tarn.json("secret create uc -p token=dummy").await;
    let host = format!("--provider unitycatalog -p host={}", unity.url());
    for (setting, complaint) in [
        ("client_id=${secret:uc.token}", "`client_id` cannot refer to a secret"),
        ("token=Bearer${secret:uc.token}", "with nothing around it"),
        ("token=${secret:uc}", "with nothing around it"),
        ("token=${secret:uc.tokn}", "has no key `tokn`"),
        ("token=${secret:other.token}", "secret other does not exist"),
    ] {
        for command in ["catalog create shop", "connection create uc", "connection test"] {
            tarn.run(&format!("{command} {host} -p {setting}")).await.exits(2).saying(complaint);
        }
    }
    let free_form = format!("catalog create shop {host} -p extra.password={REFERENCE}");
    tarn.run(&free_form).await.exits(2).saying("cannot refer to a secret");
    let file = json!({"runs": [{"unitycatalog": {"host": unity.url(), "client_id": REFERENCE}}]});
    tarn.ingest_with(&file.to_string(), &[]).await.exits(2).saying("cannot refer to a secret");

    tarn.json("metalake create other").await;
    let elsewhere = format!("catalog create shop {} --metalake other", referring_to(&unity));
    tarn.run(&elsewhere).await.exits(2).saying("secret uc does not exist");
    assert!(unity.requests().is_empty());

    // The provider checks the value, and not the reference, which is no login line.
    let kafka = format!(
        "connection create bus --provider kafka -p bootstrap.servers={} -p security.protocol=SASL_PLAINTEXT \
         -p sasl.mechanism=PLAIN -p sasl.jaas.config=${{secret:uc.login}}",
        unity.url().trim_start_matches("http://")
    );
    let login = r#"login=org.apache.kafka.common.security.plain.PlainLoginModule required username="u" password="dummy";"#;
    tarn.cli(&["secret", "update", "uc", "-p", login]).await.exits(0);
    tarn.json(&kafka).await;
    tarn.run("secret delete uc").await.exits(1).saying("connection bus uses `login`");
    tarn.run("connection delete bus").await.exits(0);
    tarn.run("secret delete uc").await.exits(0);
}

#[tokio::test]
async fn only_those_who_may_use_a_secret_choose_where_it_goes() {
    let (tarn, unity, own) = (start().await, unity_wanting("dummy").await, unity_wanting("dummy").await);
    tarn.json("secret create uc -p token=dummy").await;
    let ann = tarn.user("ann").await;
    ann.grant("CREATE_CATALOG,CREATE_CONNECTION,CREATE_INGESTION", "metalake").await;
    let (flags, denial) = (referring_to(&own), "lacks USE_SECRET for secret");
    for line in [
        format!("catalog create shop {flags}"),
        format!("catalog test shop {flags}"),
        format!("connection create uc {flags}"),
        format!("connection test {flags}"),
        format!("connection test {}", flags.replace("secret:uc", "secret:missing")),
        "secret get uc".to_owned(),
        "secret get missing".to_owned(),
    ] {
        ann.run(&line).await.exits(1).saying(denial);
    }
    let file = json!({"runs": [{"unitycatalog": {"host": own.url(), "token": REFERENCE}}]});
    std::fs::write(tarn.setup.files().join("own.yaml"), file.to_string()).unwrap();
    for line in ["ingest -c own.yaml", "ingest -c own.yaml --dry-run"] {
        ann.run(line).await.exits(1).saying(denial);
    }
    assert_eq!(ann.json("secret list").await, json!([]));

    ann.grant("USE_SECRET", "secret:uc").await;
    for command in ["catalog create shop", "connection create uc"] {
        ann.json(&format!("{command} {}", referring_to(&unity))).await;
    }
    for line in ["secret update uc -p token=other", "secret delete uc"] {
        ann.run(line).await.exits(1).saying("lacks ownership");
    }
    ann.revoke("USE_SECRET", "secret:uc").await;
    for command in ["catalog update shop", "connection update uc"] {
        for setting in [format!("host={}", own.url()), "verify_ssl=false".to_owned()] {
            ann.run(&format!("{command} -p {setting}")).await.exits(1).saying(denial);
        }
        ann.json(&format!("{command} -p page_size=10 --comment tuned")).await;
    }
    ann.run(&format!("catalog test shop {flags}")).await.exits(1).saying(denial);
    ann.json("schema list shop").await;
    assert!(own.requests().is_empty());

    ann.run("secret create mine -p token=dummy").await.exits(1).saying("lacks CREATE_SECRET");
    ann.grant("CREATE_SECRET", "metalake").await;
    ann.json("secret create mine -p token=dummy").await;
    tarn.json(&format!("catalog create hidden {}", flags.replace("secret:uc", "secret:mine"))).await;
    ann.run("secret delete mine").await.exits(1).saying("a catalog or connection uses `token`");
}
