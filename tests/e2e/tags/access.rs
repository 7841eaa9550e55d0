//! Who may attach a tag, and what its lists show.

use serde_json::json;

use super::{applied, lake_with, spot};
use crate::discovery::{items, sorted, text};

#[tokio::test]
async fn attaching_takes_the_tag_and_sight_of_the_object_and_lists_hide_the_rest() {
    let tables = ["c.s.a", "c.s.b", "c.s.c", "c.s.d", "c.s.e"];
    let lake = lake_with(&tables).await;
    let (tarn, ann) = (&lake.tarn, lake.tarn.user("ann").await);
    tarn.json(&format!("tag attach gold {}", tables.join(" "))).await;
    ann.grant("USE_CATALOG,USE_SCHEMA", "c").await;
    ann.grant("SELECT_TABLE", "c.s.b").await;
    ann.grant("SELECT_TABLE", "c.s.d").await;

    assert_eq!(applied(&ann.json("tag list c.s.b").await), ["gold"]);
    assert_eq!(ann.json("tag list").await, json!([]));
    for refused in ["list c.s.a", "objects gold", "attach pii c.s.b", "attach absent c.s.b", "create own"] {
        ann.run(&format!("tag {refused}")).await.exits(1).saying("ann lacks");
    }

    ann.grant("APPLY_TAG", "tag:pii").await;
    ann.grant("APPLY_TAG", "tag:gold").await;
    for refused in ["attach pii c.s.b c.s.a", "detach gold c.s.a", "attach pii c.s.absent", "delete pii"] {
        ann.run(&format!("tag {refused}")).await.exits(1).saying("ann lacks");
    }
    assert_eq!(ann.json("tag attach pii c.s.b").await["attached_count"], 1);

    let (mut shown, mut token) = (Vec::new(), String::new());
    for is_last in [false, true] {
        let request = json!({"name": "metalakes/default/tags/gold", "page_size": 1, "page_token": token});
        let page = ann.call("TagService/ListTagObjects", request).await.unwrap();
        shown.extend(items(&page["objects"]).iter().map(spot));
        token = text(&page["next_page_token"]).to_owned();
        assert_eq!(token.is_empty(), is_last);
    }
    assert_eq!(sorted(shown.into_iter()), ["c.s.b", "c.s.d"]);
}
