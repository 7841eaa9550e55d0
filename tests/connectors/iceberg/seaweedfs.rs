//! Where SeaweedFS's catalog departs from the specification.

use tarn_connector::{Connector, ErrorKind, PropertyChanges};
use tarn_proto::{Alteration, AssetKind};
use tarn_test_support::schema_ref;

use super::{
    TABLES, VIEWS, create_namespace, create_plain_table, failure, names, namespaces, seaweedfs_server,
};

#[tokio::test]
#[ignore = "needs a real server"]
async fn each_namespace_is_listed_once_and_a_cascade_stays_in_its_own() {
    let source = seaweedfs_server();
    let top = create_namespace(&source, &["weedtree"]).await;
    let child = create_namespace(&source, &["weedtree", "eu"]).await;
    create_namespace(&source, &["weedtree2", "orphan"]).await;
    create_plain_table(&source, &child.asset(AssetKind::Table, "t")).await.unwrap();
    let mut listed = namespaces(&source, 2).await.unwrap();
    listed.retain(|path| path.starts_with("weedtree"));
    assert_eq!(listed, ["weedtree", "weedtree/eu", "weedtree2/orphan"]);

    assert_eq!(failure(source.drop_schema(&top, false).await), Some(ErrorKind::NotEmpty));
    source.drop_schema(&top, true).await.unwrap();
    let mut listed = namespaces(&source, 100).await.unwrap();
    listed.retain(|path| path.starts_with("weedtree"));
    assert_eq!(listed, ["weedtree2/orphan"]);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn misleading_answers_are_put_right() {
    let source = seaweedfs_server();
    let schema = create_namespace(&source, &["weedanswers"]).await;
    let at = schema.asset(AssetKind::Table, "t");
    create_plain_table(&source, &at).await.unwrap();
    assert_eq!(failure(create_plain_table(&source, &at).await), Some(ErrorKind::AlreadyExists));
    let capital = create_plain_table(&source, &schema.asset(AssetKind::Table, "Upper")).await;
    assert_eq!(failure(capital), Some(ErrorKind::Invalid));
    for listing in [TABLES, VIEWS] {
        let listed = names(&source, &schema_ref(&["weedabsent"]), listing, 10).await;
        assert_eq!(failure(listed), Some(ErrorKind::NotFound));
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn missing_routes_are_unsupported_and_change_nothing() {
    let source = seaweedfs_server();
    let schema = create_namespace(&source, &["weedroutes"]).await;
    let at = schema.asset(AssetKind::Table, "t");
    create_plain_table(&source, &at).await.unwrap();

    let changes = [Alteration::SetComment("Changed".into()), Alteration::Rename("u".into())];
    assert_eq!(failure(source.alter_asset(&at, &changes).await), Some(ErrorKind::Unsupported));
    assert_eq!(source.get_asset(&at).await.unwrap().comment, "");
    let changes = PropertyChanges { remove: vec!["team".into()], ..PropertyChanges::default() };
    assert_eq!(failure(source.update_schema(&schema, &changes).await), Some(ErrorKind::Unsupported));
    assert!(names(&source, &schema, VIEWS, 10).await.unwrap().is_empty());
}
