//! Roles, owners, and the reasons for a decision.

use std::time::Duration;

use serde_json::{Value, json};
use tarn_test_support::{
    Person, RealServer, Tarn,
    unity::{FakeUnity, Flavor},
};

use crate::{setup, start};

const METALAKE: &str = "metalakes/default";
const SHOP: &str = "metalakes/default/catalogs/shop";
const ORDERS: &str = "metalakes/default/catalogs/shop/schemas/sales/tables/orders";
const READ: &str = "USE_CATALOG,USE_SCHEMA,SELECT_TABLE";

async fn ingest(tarn: &Tarn, unity: &FakeUnity) {
    tarn.ingest(&format!("name: lake\nruns:\n- unitycatalog:\n    host: {}\n", unity.url()), 0).await;
}

async fn estate(tarn: &Tarn) -> FakeUnity {
    let unity = FakeUnity::start(Flavor::OpenSource).await;
    for table in ["shop.sales.orders", "shop.sales.refunds", "vault.pay.salaries"] {
        unity.table(table, &[("id", "int")]);
    }
    ingest(tarn, &unity).await;
    unity
}

async fn run_all(tarn: &Tarn, lines: &[&str]) {
    for line in lines {
        tarn.run(line).await.exits(0);
    }
}

fn grant_line(grant: &Value) -> String {
    let effect = if grant["deny"] == true { "DENY" } else { "ALLOW" };
    let privilege = grant["privilege"].as_str().unwrap().trim_start_matches("PRIVILEGE_");
    format!("{effect} {privilege} {}", grant["full_name"].as_str().unwrap())
}

fn grants(role: &Value) -> Vec<String> {
    role["grants"].as_array().unwrap().iter().map(grant_line).collect()
}

async fn reads(person: &Person, table: &str) -> bool {
    let reply = person.call("AssetService/GetAsset", json!({"name": table})).await;
    reply.inspect_err(|refusal| assert_eq!(refusal.status, "PERMISSION_DENIED", "{refusal:?}")).is_ok()
}

async fn is_refused(person: &Person, line: &str) {
    person.run(line).await.exits(1).saying(&format!("{} lacks", person.name));
}

#[tokio::test]
async fn a_role_reads_back_as_declared_and_is_replaced_under_its_etag() {
    let tarn = start().await;
    let unity = estate(&tarn).await;
    let all = json!({"object": SHOP, "privilege": "PRIVILEGE_ALL"});
    let denial = json!({"object": ORDERS, "privilege": "PRIVILEGE_MODIFY_TABLE", "deny": true});
    let request = json!({"parent": METALAKE, "role_id": "r", "role": {"grants": [denial, all, all]}});
    let created = tarn.call("RoleService/CreateRole", request).await.unwrap();
    assert_eq!(grants(&created), ["ALLOW ALL shop", "DENY MODIFY_TABLE shop.sales.orders"]);
    ingest(&tarn, &unity).await;
    assert_eq!(tarn.json("role get r").await, created);

    let update = |role: &Value| json!({"role": role, "update_mask": "grants"});
    assert_eq!(tarn.call("RoleService/UpdateRole", update(&created)).await.unwrap(), created);
    let fewer = json!({"name": created["name"], "etag": created["etag"], "grants": [all]});
    assert_eq!(
        grants(&tarn.call("RoleService/UpdateRole", update(&fewer)).await.unwrap()),
        ["ALLOW ALL shop"]
    );
    assert_eq!(
        tarn.call("RoleService/UpdateRole", update(&created)).await.unwrap_err().reason,
        "ETAG_MISMATCH"
    );
    assert_eq!(grants(&tarn.json("role update r --comment new").await), ["ALLOW ALL shop"]);

    tarn.run("role grant r SELECT_TABLE,USE_CATALOG shop.sales.orders")
        .await
        .exits(2)
        .saying("means nothing");
    tarn.run("role grant r SELECT_VIEW shop.sales.orders")
        .await
        .exits(2)
        .saying("means nothing on this table");
    tarn.run("role grant r CREATE_CATALOG shop").await.exits(2).saying("means nothing on this catalog");
    tarn.run("role grant r SELEKT shop").await.exits(2).saying("there is no privilege");
    tarn.run("role grant r SELECT_TABLE shop.sales.ordrs").await.exits(1).saying("does not exist");
    run_all(&tarn, &["metalake create other"]).await;
    tarn.run("role grant r ALL metalakes/other").await.exits(2).saying("another metalake");
    assert_eq!(grants(&tarn.json("role get r").await), ["ALLOW ALL shop"]);

    unity.table("shop.sales.unindexed", &[("id", "int")]);
    run_all(&tarn, &["role deny r ALL shop.sales.unindexed", "role grant r VIEW_RUNS ingestion:lake"]).await;
    let role = tarn.json("role revoke r ALL shop").await;
    assert_eq!(grants(&role), ["DENY ALL shop.sales.unindexed", "ALLOW VIEW_RUNS ingestion:lake"]);
    run_all(&tarn, &["role delete r"]).await;
    tarn.run("role get r").await.exits(1).saying("does not exist");
}

#[tokio::test]
async fn users_and_groups_hold_roles_and_a_denial_wins() {
    let tarn = start().await;
    let _unity = estate(&tarn).await;
    let ann = tarn.user("ann").await;
    let grant = format!("role grant readers {READ} shop");
    run_all(&tarn, &["group create staff", "group add staff ann", "role create readers", &grant]).await;
    assert!(!reads(&ann, ORDERS).await);
    run_all(&tarn, &["role assign readers --group staff --user ann", "role unassign readers --user ann"])
        .await;
    assert!(reads(&ann, ORDERS).await);
    assert_eq!(tarn.json("role holders readers").await, json!([{"name": "metalakes/default/groups/staff"}]));

    ann.deny("SELECT_TABLE", "shop.sales.orders").await;
    assert!(!reads(&ann, ORDERS).await);
    let (mut listed, mut token) = (Vec::new(), json!(""));
    while listed.is_empty() || token != "" {
        let request = json!({"object": ORDERS, "page_size": 1, "page_token": token});
        let page = tarn.call("RoleService/ListObjectGrants", request).await.unwrap();
        listed.push(format!(
            "{} {}",
            grant_line(&page["grants"][0]["grant"]),
            page["grants"][0]["inherited"]
        ));
        token = page["next_page_token"].clone();
    }
    let expected = [
        "DENY SELECT_TABLE shop.sales.orders false",
        "ALLOW USE_CATALOG shop true",
        "ALLOW USE_SCHEMA shop true",
        "ALLOW SELECT_TABLE shop true",
    ];
    assert_eq!(listed, expected);

    let own = ann.json("role get ann").await;
    assert_eq!((grants(&own).len(), &own["has_hidden_grants"]), (0, &json!(true)));
    assert!(!ann.json("role list").await.to_string().contains("orders"));

    ann.revoke("SELECT_TABLE", "shop.sales.orders").await;
    assert!(reads(&ann, ORDERS).await);
    run_all(&tarn, &["role delete readers"]).await;
    assert!(!reads(&ann, ORDERS).await);
}

#[tokio::test]
async fn nobody_gives_or_lifts_what_they_could_not_have_set() {
    let tarn = start().await;
    let _unity = estate(&tarn).await;
    let (ann, bob) = (tarn.user("ann").await, tarn.user("bob").await);
    ann.grant("CREATE_ROLE", "metalake").await;
    run_all(&tarn, &["owner set shop --user ann"]).await;

    let everything = json!({"grants": [{"object": METALAKE, "privilege": "PRIVILEGE_ALL"}]});
    let request = json!({"parent": METALAKE, "role_id": "mine", "role": everything});
    assert_eq!(ann.call("RoleService/CreateRole", request).await.unwrap_err().status, "PERMISSION_DENIED");
    ann.json("role create mine").await;
    is_refused(&ann, "role grant mine USE_CATALOG vault").await;
    is_refused(&ann, "role grant mine USE_CATALOG nowhere").await;

    // An owner shares what is theirs through any role, and learns nothing else of it.
    bob.grant("USE_CATALOG", "vault").await;
    let shared = ann.json(&format!("role grant bob {READ} shop")).await;
    assert!(!shared.to_string().contains("vault") && shared["etag"] == "", "{shared}");
    assert!(reads(&bob, ORDERS).await);
    is_refused(&ann, "role revoke bob USE_CATALOG vault").await;
    is_refused(&bob, "role grant bob MODIFY_TABLE shop").await;

    ann.json("role assign mine --user bob").await;
    run_all(&tarn, &["role grant mine USE_SCHEMA vault", "role deny mine SELECT_TABLE vault"]).await;
    for line in ["role assign mine --user ann", "role unassign mine --user bob", "role delete mine"] {
        let refusal = ann.run(line).await.exits(1).saying("lacks MANAGE_GRANTS");
        assert!(!refusal.stderr.contains("vault"), "{refusal:?}");
    }
    let emptied = json!({"role": {"name": "metalakes/default/roles/mine"}, "update_mask": "grants"});
    assert_eq!(ann.call("RoleService/UpdateRole", emptied).await.unwrap_err().status, "PERMISSION_DENIED");
    assert_eq!(grants(&tarn.json("role get mine").await).len(), 2);

    ann.grant("MANAGE_GRANTS", "metalake").await;
    assert_eq!(grants(&ann.json("role revoke mine SELECT_TABLE vault").await), ["ALLOW USE_SCHEMA vault"]);
    run_all(&tarn, &["owner set metalake --user ann"]).await;
    is_refused(&ann, "role grant ann WRITE_SCRIPT metalake").await;
    ann.grant("WRITE_SCRIPT", "metalake").await;
    ann.json("role grant bob WRITE_SCRIPT metalake").await;
}

#[tokio::test]
async fn ownership_resolves_downward_and_is_transferred_by_owners() {
    let tarn = start().await;
    let unity = estate(&tarn).await;
    let (ann, bob) = (tarn.user("ann").await, tarn.user("bob").await);
    let owner = async |object: &str| {
        let found = tarn.json(&format!("owner get {object}")).await;
        let holder = found["owner"].as_str().unwrap().trim_start_matches("metalakes/default/");
        format!("{holder} {} {}", found["scope_full_name"].as_str().unwrap(), found["inherited"])
    };
    assert_eq!(tarn.json("owner get shop").await["owner"], "");
    run_all(&tarn, &["owner set shop --user ann", "group create staff", "group add staff bob"]).await;
    unity.table("shop.sales.unindexed", &[("id", "int")]);
    assert_eq!(owner("shop.sales.unindexed").await, "users/ann shop true");

    is_refused(&bob, "owner get shop").await;
    is_refused(&bob, "owner set shop --user bob").await;
    ann.run("owner set shop.sales --group nobody").await.exits(1).saying("does not exist");
    ann.json("owner set shop.sales --group staff").await;
    assert_eq!(owner("shop.sales").await, "groups/staff shop.sales false");
    assert_eq!(owner("shop.sales.orders").await, "groups/staff shop.sales true");
    assert!(!reads(&bob, ORDERS).await, "an owner still needs USE_CATALOG");
    bob.grant("USE_CATALOG", "shop").await;
    assert!(reads(&bob, ORDERS).await && reads(&ann, ORDERS).await);

    ann.json("owner clear shop.sales").await;
    assert!(!reads(&bob, ORDERS).await);
    ann.json("owner set shop --user bob").await;
    is_refused(&ann, "owner set shop --user ann").await;

    // A webhook reads with its owner's rights. It is paused, so nothing is sent.
    ann.grant("CREATE_WEBHOOK", "metalake").await;
    let secret = format!("whsec_{}", "A".repeat(32));
    ann.json(&format!("webhook create feed --paused --endpoint {} --secret {secret}", unity.url())).await;
    assert_eq!(owner("webhook:feed").await, "users/ann webhook:feed false");
    is_refused(&ann, "owner set webhook:feed --user bob").await;
    is_refused(&ann, "owner clear webhook:feed").await;
}

#[tokio::test]
async fn explain_names_what_decided_and_exits_with_0_either_way() {
    let tarn = start().await;
    let _unity = estate(&tarn).await;
    let (ann, bob) = (tarn.user("ann").await, tarn.user("bob").await);
    let says = async |question: &str, verdict: &str, cause: &str| {
        let answer = tarn.run(&format!("access explain {question}")).await.exits(0).stdout;
        assert!(answer.lines().next().unwrap().ends_with(verdict) && answer.contains(cause), "{answer}");
    };
    says("ann SELECT_TABLE shop.sales.orders", "denied", "no grant or ownership").await;
    ann.grant(READ, "shop").await;
    says("ann SELECT_TABLE shop.sales.orders", "allowed", "role ann grants SELECT_TABLE on shop").await;
    ann.deny("ALL", "shop.sales.orders").await;
    says("ann SELECT_TABLE shop.sales.orders", "denied", "role ann denies ALL on shop.sales.orders").await;
    says("ann OWNER shop.sales", "denied", "no grant or ownership").await;
    run_all(&tarn, &["owner set shop --user bob"]).await;
    says("bob OWNER shop.sales", "allowed", "user bob owns shop").await;
    says("admin OWNER shop", "allowed", "administrator").await;
    tarn.run("access explain nobody OWNER shop").await.exits(1).saying("does not exist");

    let own = ann.json("access explain ann SELECT_TABLE shop.sales.orders").await;
    assert_eq!(
        (&own["allowed"], &own["steps"][2]["reason"]),
        (&json!(false), &json!("ACCESS_REASON_DENIED"))
    );
    is_refused(&ann, "access explain bob SELECT_TABLE shop.sales.refunds").await;
    assert_eq!(bob.json("access explain ann SELECT_TABLE shop.sales.refunds").await["allowed"], true);

    // A denial that stops nothing does not show that its object exists.
    ann.deny("USE_CATALOG", "vault").await;
    let hidden = ann.json("access explain ann SELECT_TABLE vault.pay.salaries").await;
    assert_eq!(hidden, ann.json("access explain ann SELECT_TABLE nowhere.pay.salaries").await);

    let key = tarn.json("key create narrow --user bob --privilege USE_CATALOG").await;
    let narrowed =
        tarn.with_token(key["token"].as_str().unwrap()).json("access explain bob OWNER shop").await;
    assert_eq!(narrowed["steps"][1]["reason"], "ACCESS_REASON_NARROWED");
}

#[tokio::test]
async fn explain_takes_a_hidden_name_for_the_kind_of_the_privilege_and_says_so() {
    let tarn = start().await;
    let unity = estate(&tarn).await;
    unity.put("model", "shop.sales.churn", json!({}));
    unity.view("shop.sales.recent", "select 1");
    ingest(&tarn, &unity).await;
    let bob = tarn.user("bob").await;
    bob.grant(&format!("{READ},SELECT_VIEW,USE_MODEL"), "shop").await;
    bob.deny("USE_MODEL", "model:shop.sales.churn").await;
    bob.deny("SELECT_VIEW", "view:shop.sales.recent").await;

    for (question, kind) in
        [("USE_MODEL shop.sales.churn", "model"), ("SELECT_VIEW shop.sales.recent", "view")]
    {
        let answer = bob.run(&format!("access explain bob {question}")).await.exits(0);
        assert!(answer.stdout.lines().next().unwrap().ends_with("denied"), "{answer:?}");
        assert!(answer.stderr.contains(&format!("taken for a {kind}")), "{answer:?}");
    }
    let assumed = bob.run("access explain bob SELECT_TABLE shop.sales.recent").await.exits(0);
    assert!(assumed.stderr.contains("taken for a table"), "{assumed:?}");
    bob.run("asset get shop.sales.recent").await.exits(1).saying("for table or view shop.sales.recent");

    // A hidden view, a hidden table and nothing at all.
    for name in ["shop.sales.recent", "vault.pay.salaries", "vault.pay.absent"] {
        let line = format!("access explain bob USE_MODEL table:{name}");
        bob.run(&line).await.exits(2).saying("USE_MODEL means nothing on this table");
    }
}

#[tokio::test]
async fn listing_the_tags_of_a_table_that_no_run_has_seen_reads_its_columns_again() {
    let tarn = start().await;
    let unity = estate(&tarn).await;
    unity.table("shop.sales.live", &[("id", "int"), ("mail", "string")]);
    run_all(&tarn, &["tag create pii", "tag attach pii shop.sales.live --column mail"]).await;

    unity.table("shop.sales.live", &[("id", "int"), ("mail", "string"), ("phone", "string")]);
    assert_eq!(tarn.json("tag list shop.sales.live --column phone").await, json!([]));
    assert_eq!(tarn.json("tag list shop.sales.live --column mail").await[0]["tag"], "pii");
    unity.table("shop.sales.live", &[("id", "int"), ("phone", "string")]);
    assert_eq!(tarn.json("tag list shop.sales.live").await, json!([]));
}

/// Whether a get, a search, its counts and lineage show `shop.sales.orders`.
async fn paths_to_orders(person: &Person) -> [bool; 4] {
    let request = json!({"parent": METALAKE, "query": "orders", "include_facets": true});
    let found = person.call("SearchService/SearchAssets", request).await.unwrap();
    let lineage = person.call("LineageService/GetLineage", json!({"name": ORDERS})).await;
    let shows = |field: &str| found[field].to_string().contains("shop");
    [reads(person, ORDERS).await, shows("results"), shows("facets"), lineage.is_ok()]
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_transfer_and_a_revocation_hold_on_a_warm_replica_within_a_second() {
    const PUBLISHED_BOUND: Duration = Duration::from_secs(1);
    let mut setup = setup().await;
    setup.database_url = Some(RealServer::shared("postgres").new_database().await);
    let (changed, warm) = (setup.start(&[]).await, setup.start(&[]).await);
    let _unity = estate(&changed).await;
    let (old, new) = (changed.user("u1").await, changed.user("u2").await);
    old.grant(READ, "shop").await;
    run_all(&changed, &["owner set shop --user u1"]).await;
    let (old_there, new_there) = (old.on(&warm), new.on(&warm));
    assert_eq!(
        (paths_to_orders(&old_there).await, paths_to_orders(&new_there).await),
        ([true; 4], [false; 4])
    );

    run_all(&changed, &["owner set shop --user u2"]).await;
    assert_eq!(paths_to_orders(&old_there).await, [true; 4], "the grant is left, and warms the cache again");
    old.revoke(READ, "shop").await;
    tokio::time::sleep(PUBLISHED_BOUND).await;
    assert_eq!(
        (paths_to_orders(&old_there).await, paths_to_orders(&new_there).await),
        ([false; 4], [true; 4])
    );
    is_refused(&old_there, "catalog update shop --comment old").await;
    new_there.json("catalog update shop --comment new").await;
}
