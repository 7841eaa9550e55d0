//! Managing users and groups gives nobody more rights than they have.

use super::{holder, run_all};
use crate::start;

#[tokio::test]
async fn a_key_for_another_user_takes_all_that_they_hold_and_own() {
    let tarn = start().await;
    let (manager, ann) = (tarn.user("manager").await, tarn.user("ann").await);
    manager.grant("MANAGE_USERS", "metalake").await;
    run_all(&tarn, &["catalog create ml --type model", "user create boss", "owner set metalake --user boss"])
        .await;
    assert_eq!(
        holder(&tarn, &manager.json("key create first --user ann").await).json("whoami").await["user"],
        "ann"
    );

    ann.grant("USE_CATALOG,USE_MODEL", "metalake").await;
    manager.grant("USE_CATALOG,USE_MODEL", "ml").await;
    manager.run("key create second --user ann").await.exits(1).saying("may do what manager may not");
    manager.grant("ALL", "metalake").await;
    manager.run("key create second --user ann").await.exits(0);

    let narrow = holder(&tarn, &manager.json("key create narrow --privilege MANAGE_USERS").await);
    narrow.run("key create third --user ann --privilege MANAGE_USERS").await.exits(1).saying("may not");
    manager.deny("USE_MODEL", "ml").await;
    manager.run("key create third --user ann").await.exits(1).saying("may not");
    ann.deny("USE_MODEL", "ml").await;
    manager.run("key create third --user ann").await.exits(0);
    manager.revoke("USE_MODEL", "ml").await;

    tarn.run("key create own --user boss").await.exits(0);
    manager.run("key create stolen --user boss").await.exits(1).saying("may not");
    for line in ["user disable boss", "user delete boss", "key revoke own --user boss"] {
        manager.run(line).await.exits(1).saying("lacks ownership");
    }
    manager.run("user delete manager").await.exits(1).saying("their own user");
    manager.run("key revoke ann --user ann").await.exits(0);
}

#[tokio::test]
async fn joining_a_group_takes_its_rights_and_leaving_one_lifts_no_denial() {
    let tarn = start().await;
    let manager = tarn.user("manager").await;
    manager.grant("MANAGE_GROUPS", "metalake").await;
    run_all(&tarn, &["user create ann", "group create readers", "group create board", "group create guests"])
        .await;
    run_all(
        &tarn,
        &["role create read", "role grant read USE_CATALOG metalake", "role assign read --group readers"],
    )
    .await;
    run_all(
        &tarn,
        &["role create bar", "role deny bar USE_MODEL metalake", "role assign bar --group guests"],
    )
    .await;
    run_all(&tarn, &["owner set metalake --group board", "group add board ann"]).await;

    for line in ["group add readers manager", "group add readers ann", "group add board manager"] {
        manager.run(line).await.exits(1).saying("may do what manager may not");
    }
    manager.run("group remove board ann").await.exits(1).saying("lacks ownership");
    manager.grant("USE_CATALOG", "metalake").await;
    manager.run("group add readers ann").await.exits(0);
    manager.run("group remove readers ann").await.exits(0);

    manager.run("group add guests manager").await.exits(0);
    for line in ["group remove guests manager", "group delete guests"] {
        manager.run(line).await.exits(1).saying("MANAGE_GRANTS");
    }
    manager.grant("MANAGE_GRANTS", "metalake").await;
    manager.run("group remove guests manager").await.exits(0);
}
