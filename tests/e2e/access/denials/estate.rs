//! One of everything, under names that an unprivileged caller must never be sent.

use serde_json::{Value, json};
use tarn_test_support::{
    Tarn,
    unity::{FakeUnity, Flavor},
};

use crate::start;

/// How every hidden name starts.
pub const HIDDEN: &str = "hush_";

/// In the order that they are filled in.
const NAMES: [(&str, &str); 10] = [
    ("$TABLE", "$SALES/tables/hush_ledger"),
    ("$SALES", "$SHOP/schemas/hush_sales"),
    ("$SHOP", "$M/catalogs/hush_shop"),
    ("$CHURN", "$ML/schemas/hush_prod/models/hush_churn"),
    ("$ML", "$M/catalogs/hush_ml"),
    ("$INGESTION", "$M/ingestions/hush_ingestion"),
    ("$USER", "$M/users/hush_user"),
    ("$GROUP", "$M/groups/hush_group"),
    ("$ROLE", "$M/roles/hush_user"),
    ("$M", "metalakes/default"),
];

const COMMANDS: [&str; 17] = [
    "metalake create hush_metalake",
    "metalake create elsewhere",
    "user create stranger --metalake elsewhere",
    "owner set metalake --user stranger --metalake elsewhere",
    "group create hush_group",
    "group add hush_group hush_user",
    "role grant hush_user ALL hush_shop",
    "schedule set hush_ingestion 1d",
    "label set hush_ingestion hush_label",
    "label create hush_spare",
    "pipeline create hush_pipeline",
    "catalog create hush_ml --type model",
    "schema create hush_ml.hush_prod",
    "asset create hush_ml.hush_prod.hush_churn --kind model",
    "model-version create hush_ml.hush_prod.hush_churn --uri s3://models/1",
    "schema create hush_files.hush_raw",
    "asset create hush_files.hush_raw.hush_scans --kind fileset",
];

const CALLS: &str = r#"
ConnectionService/CreateConnection {"parent": "$M", "connection_id": "hush_connection", "connection": $UNITY}
WebhookService/CreateWebhook {"parent": "$M", "webhook_id": "hush_webhook", "webhook": $WEBHOOK}
SecretService/CreateSecret {"parent": "$M", "secret_id": "hush_secret", "secret": {"properties": {"key": "dummy"}}}
TapService/CreateTap {"parent": "$M", "tap_id": "hush_tap", "tap": {"script": "def fetch(): return []"}}
OnboardingService/CreateOnboarding {"parent": "$M", "onboarding_id": "hush_onboarding", "onboarding": {"label": "hush_onboarded"}}
TagService/CreateTag {"parent": "$M", "tag_id": "hush_tag"}
TagService/AttachTags {"parent": "$M", "tags": ["hush_tag"], "targets": [{"object": "$TABLE", "column": "hush_id"}]}
PolicyService/CreatePolicy {"parent": "$M", "policy_id": "hush_policy", "policy": $POLICY}
PolicyService/AttachPolicies {"parent": "$M", "policies": ["hush_policy"], "objects": ["$SHOP"]}
AnnotationService/DeclareAsset {"parent": "$SALES", "asset": {"kind": "ASSET_KIND_TABLE", "short_name": "hush_declared"}}
LineageService/CreateEdge {"from": "$SALES/tables/hush_copy", "to": "$SALES/tables/hush_declared"}
LineageService/CreateEdge {"from": "$TABLE", "to": "$SALES/tables/hush_copy", "columns": [{"from": "hush_id", "to": "hush_id"}]}
"#;

pub struct Estate {
    pub tarn: Tarn,
    /// The token of a member of `default` who has no privilege.
    pub member: String,
    /// The token of the owner of another metalake.
    pub stranger: String,
    unity: FakeUnity,
    run: String,
}

impl Estate {
    pub async fn new() -> Self {
        let (tarn, unity) = (start().await, FakeUnity::start(Flavor::OpenSource).await);
        for table in ["hush_shop.hush_sales.hush_ledger", "hush_shop.hush_sales.hush_copy"] {
            unity.table(table, &[("hush_id", "int")]);
        }
        let yaml = format!("name: hush_ingestion\nruns:\n- unitycatalog:\n    host: {}\n", unity.url());
        let run = tarn.ingest(&yaml, 0).await["name"].as_str().unwrap().to_owned();
        let member = tarn.user("member").await.token;
        tarn.user("hush_user").await;
        let location = format!("location={}", tarn.setup.files().join("lake").display());
        tarn.cli(&["catalog", "create", "hush_files", "--type", "fileset", "-p", &location]).await.exits(0);
        for line in COMMANDS {
            tarn.run(line).await.exits(0);
        }
        let key = tarn.json("key create stranger --user stranger --metalake elsewhere").await;
        let estate = Self { tarn, member, stranger: key["token"].as_str().unwrap().to_owned(), unity, run };
        for (method, request) in CALLS.lines().filter_map(|line| line.split_once(' ')) {
            let reply = estate.tarn.call(method, estate.request(request)).await;
            assert!(reply.is_ok(), "{method}: {reply:?}");
        }
        estate
    }

    /// Fills in a request's `$WORDS`.
    pub fn request(&self, template: &str) -> Value {
        let url = self.unity.url();
        let unity = json!({"provider": "unitycatalog", "properties": {"host": url}});
        // Paused, so nothing is sent.
        let webhook = json!({"url": url, "secret": format!("whsec_{}", "A".repeat(32)), "paused": true});
        let policy = json!({"type": "POLICY_TYPE_REQUIRE_DESCRIPTION", "kinds": ["table"]});
        let named = NAMES.iter().fold(template.to_owned(), |text, (word, name)| text.replace(word, name));
        let text = named
            .replace("$RUN", &self.run)
            .replace("$UNITY", &unity.to_string())
            .replace("$WEBHOOK", &webhook.to_string())
            .replace("$POLICY", &policy.to_string());
        serde_json::from_str(&text).unwrap_or_else(|error| panic!("{error}: {text}"))
    }
}
