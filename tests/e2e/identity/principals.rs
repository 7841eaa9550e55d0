//! Creating, changing and deleting users and groups.

use serde_json::json;

use super::{names, refusal, run_all};
use crate::start;

#[tokio::test]
async fn users_and_groups_read_back_as_they_were_declared() {
    let tarn = start().await;
    let robot = tarn.json("user create robot --service-account --comment loads").await;
    assert_eq!((&robot["service_account"], &robot["comment"]), (&json!(true), &json!("loads")));
    assert_eq!(tarn.json("user get robot").await, robot);
    run_all(&tarn, &["user create ann@shop.example", "group create staff", "group create data"]).await;

    let staff = tarn.json("group add staff robot ann@shop.example robot").await;
    assert_eq!(staff["members"], json!(["ann@shop.example", "robot"]));
    tarn.run("group add data robot nobody").await.exits(1).saying("user nobody does not exist");
    assert_eq!(tarn.json("group get data").await["members"], json!([]));
    tarn.run("group add data robot").await.exits(0);
    assert_eq!(tarn.json("user get robot").await["groups"], json!(["data", "staff"]));
    assert_eq!(tarn.json("group remove staff robot").await["members"], json!(["ann@shop.example"]));
    run_all(&tarn, &["group delete data", "group create data"]).await;
    assert_eq!(tarn.json("user get robot").await["groups"], json!([]));

    let stale = format!("user update robot --comment new --etag {}", robot["etag"].as_str().unwrap());
    tarn.run(&stale).await.exits(1).saying("has changed");
    assert_eq!(tarn.json("user update robot --comment new").await["comment"], "new");
    assert_eq!(tarn.json("group update staff --comment all").await["comment"], "all");
    for (mask, complaint) in [("serviceAccount", "cannot become"), ("coment", "comment")] {
        let request = json!({"user": {"name": robot["name"]}, "update_mask": mask});
        let refused = tarn.call("IdentityService/UpdateUser", request).await.unwrap_err();
        assert!(refused.message.contains(complaint), "{refused:?}");
    }
    for line in ["user create admin", "user create Tarn", "group create admin"] {
        tarn.run(line).await.exits(2).saying("reserved");
    }
    tarn.run("user create robot").await.exits(1).saying("already exists");
}

#[tokio::test]
async fn a_user_sees_only_themselves_and_their_groups_in_their_own_metalake() {
    let tarn = start().await;
    let ann = tarn.user("ann").await;
    run_all(
        &tarn,
        &["user create bob", "group create staff", "group create board", "group add staff ann bob"],
    )
    .await;
    run_all(&tarn, &["metalake create other", "user create ann --metalake other"]).await;

    let me = ann.json("whoami").await;
    assert_eq!([&me["user"], &me["credential"], &me["api_key"]], ["ann", "CREDENTIAL_KIND_API_KEY", "ann"]);
    assert_eq!((&me["groups"], &me["roles"]), (&json!(["staff"]), &json!(["ann"])));
    assert_eq!(tarn.json("whoami").await["credential"], "CREDENTIAL_KIND_ADMINISTRATOR");
    assert_eq!(names(&ann.json("user list").await), ["users/ann"]);
    assert_eq!(names(&ann.json("group list").await), ["groups/staff"]);
    assert_eq!(ann.json("group get staff").await["members"], json!(["ann"]));

    let hidden = ann.run("user get bob").await.exits(1).stderr;
    assert_eq!(ann.run("user get eve").await.exits(1).stderr.replace("eve", "bob"), hidden);
    ann.run("user update ann --comment boss").await.exits(1).saying("MANAGE_USERS");
    ann.run("group remove staff ann").await.exits(1).saying("MANAGE_GROUPS");
    ann.run("whoami --metalake other").await.exits(1).saying("not a member");
}

#[tokio::test]
async fn an_owner_is_deleted_only_after_a_transfer_and_their_keys_go_too() {
    let tarn = start().await;
    let (ann, manager) = (tarn.user("ann").await, tarn.user("manager").await);
    manager.grant("MANAGE_USERS", "metalake").await;
    run_all(
        &tarn,
        &["catalog create ledger --type model", "owner set ledger --user ann", "group create staff"],
    )
    .await;

    tarn.run("user delete ann").await.exits(1).saying("still owns ledger");
    let refused = manager.run("user delete ann").await.exits(1).saying("cannot see");
    assert!(!refused.stderr.contains("ledger"), "{refused:?}");
    tarn.run("owner set ledger --group staff").await.exits(0);
    tarn.run("group delete staff").await.exits(1).saying("still owns ledger");

    manager.run("user disable ann").await.exits(0);
    assert_eq!(refusal(&ann).await, "UNAUTHENTICATED: the key's user is disabled");
    manager.run("user enable ann").await.exits(0);
    assert_eq!(refusal(&ann).await, "");
    manager.run("user delete ann").await.exits(0);
    tarn.run("user create ann").await.exits(0);
    assert_eq!(refusal(&ann).await, "UNAUTHENTICATED: the token is not valid");
    assert_eq!(names(&tarn.json("key list").await), ["users/manager/apiKeys/manager"]);
}
