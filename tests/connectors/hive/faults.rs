//! Missing methods, failures, failover, and the calls that a listing costs.

use std::{sync::atomic::Ordering, time::Duration};

use tarn_connector::{CatalogRef, Connector, ErrorKind, Guarded, Listing, Page, PageRequest, Result};
use tarn_hive::{
    PROVIDER, idl,
    thrift::{Message, Struct},
};
use tarn_proto::{Asset, AssetKind};
use tarn_test_support::*;
use tokio::{
    net::TcpSocket,
    time::{sleep, timeout},
};

use super::{
    fake::{Answer, Fake, as_view, at, plain},
    names_of,
};

const TABLES: Listing = Listing { kinds: &[AssetKind::Table, AssetKind::View], with_columns: true };
const INTERNAL_ERROR: i32 = 6;

fn estate() -> Vec<Struct> {
    vec![plain("a"), plain("bad"), as_view(plain("v"), "SELECT id FROM a")]
}

async fn first_page(hive: &Guarded, database: &str) -> Result<Page<Asset>> {
    hive.list_assets(&schema_ref(&[database]), TABLES, &PageRequest::first(10)).await
}

fn reads_the_bad_table(call: &Message) -> bool {
    let request = call.body.child(1);
    request.text(2) == "bad" || request.texts(2).iter().any(|name| name == "bad")
}

async fn until(condition: impl Fn() -> bool) {
    let waiting = async {
        while !condition() {
            sleep(Duration::from_millis(10)).await;
        }
    };
    timeout(Duration::from_secs(10), waiting).await.unwrap();
}

#[tokio::test]
async fn old_and_new_methods_give_the_same_assets() {
    let lacking: [&'static [&'static str]; 2] = [
        &["get_table", "get_table_objects_by_name"],
        &["get_table_req", "get_table_objects_by_name_req", "get_table_meta"],
    ];
    let mut listed = Vec::new();
    for methods in lacking {
        let fake = Fake::with_fault(estate(), move |call| {
            methods.iter().any(|method| *method == call.method).then_some(Answer::Fail(idl::UNKNOWN_METHOD))
        })
        .await;
        let hive = fake.client(&[]);
        let assets = all_assets(&hive, &schema_ref(&["db"])).await;
        assert_eq!(names_of(&assets), ["a", "bad", "v"]);
        assert_eq!(hive.get_asset(&at("a")).await.unwrap(), assets[0]);
        assert_eq!(hive.get_asset(&at("gone")).await.unwrap_err().kind, ErrorKind::NotFound);
        listed.push(assets);
    }
    assert_eq!(listed[0], listed[1]);
}

#[tokio::test]
async fn only_an_unknown_method_falls_back_and_it_never_means_not_found() {
    for (failure, kind, fallbacks) in
        [(INTERNAL_ERROR, ErrorKind::Source, 0), (idl::UNKNOWN_METHOD, ErrorKind::Unsupported, 1)]
    {
        let fake = Fake::with_fault(estate(), move |_| Some(Answer::Fail(failure))).await;
        assert_eq!(fake.client(&[]).get_asset(&at("a")).await.unwrap_err().kind, kind);
        assert_eq!(fake.calls_to("get_table").len(), fallbacks);
    }
}

#[tokio::test]
async fn what_cannot_be_listed_is_never_an_empty_page() {
    let fake = Fake::start(estate()).await;
    assert_eq!(first_page(&fake.client(&[]), "gone").await.unwrap_err().kind, ErrorKind::NotFound);
    assert_eq!(first_page(&fake.client(&[]), "@spark#db").await.unwrap_err().kind, ErrorKind::Invalid);

    let empty = Fake::with_fault(estate(), |_| Some(Answer::Nothing)).await;
    assert_eq!(first_page(&empty.client(&[]), "db").await.unwrap_err().kind, ErrorKind::Source);

    let denying = Fake::with_fault(estate(), |_| Some(Answer::Throw(1, "Permission denied: user=ann"))).await;
    assert_eq!(first_page(&denying.client(&[]), "db").await.unwrap_err().kind, ErrorKind::Denied);
}

#[tokio::test]
async fn a_table_that_hangs_or_fails_costs_only_itself() {
    for expected in [ErrorKind::TimedOut, ErrorKind::Source] {
        let fake = Fake::with_fault(estate(), move |call| {
            let answer =
                if expected == ErrorKind::TimedOut { Answer::Silence } else { Answer::Throw(1, "corrupt") };
            reads_the_bad_table(call).then_some(answer)
        })
        .await;
        let hive = fake.client(&[("timeout_seconds", "2")]);
        let listed = first_page(&hive, "db").await.unwrap().items;
        assert_eq!(names_of(&listed), ["a", "bad", "v"]);
        assert!(listed.iter().all(|it| it.partial && it.columns_omitted && it.update_time.is_none()));
        assert_eq!(listed[2].kind(), AssetKind::View);

        assert_eq!(hive.get_asset(&at("bad")).await.unwrap_err().kind, expected);
        assert_eq!(hive.get_asset(&at("a")).await.unwrap().columns.len(), 1);
    }
}

#[tokio::test]
async fn a_cancelled_call_closes_its_connection() {
    let fake = Fake::with_fault(estate(), |call| reads_the_bad_table(call).then_some(Answer::Silence)).await;
    let hive = fake.client(&[]);
    let bad = at("bad");
    tokio::select! {
        result = hive.get_asset(&bad) => panic!("answered: {result:?}"),
        () = until(|| !fake.methods_called().is_empty()) => {}
    }
    until(|| fake.closed.load(Ordering::SeqCst) == 1).await;
    assert_eq!(hive.get_asset(&at("a")).await.unwrap().short_name, "a");
}

#[tokio::test]
async fn a_connection_is_not_used_again_after_a_broken_reply() {
    let replies: [&'static [u8]; 2] = [b"HTTP", b"\x80\x01\x00\x02\x00\x00\x00\x00\x00\x00\x00\x63\x00"];
    for reply in replies {
        let fake =
            Fake::with_fault(estate(), move |call| reads_the_bad_table(call).then_some(Answer::Bytes(reply)))
                .await;
        let hive = fake.client(&[]);
        assert_eq!(hive.get_asset(&at("bad")).await.unwrap_err().kind, ErrorKind::Source);
        assert_eq!(hive.get_asset(&at("a")).await.unwrap().short_name, "a");
        assert_eq!(fake.accepted.load(Ordering::SeqCst), 2);
    }
}

#[tokio::test]
async fn a_write_is_not_sent_on_a_connection_that_the_server_has_closed() {
    let fake = Fake::with_fault(estate(), |_| Some(Answer::ThenHangUp)).await;
    let hive = fake.client(&[]);
    hive.test(None).await.unwrap();
    until(|| fake.closed.load(Ordering::SeqCst) == 1).await;
    sleep(Duration::from_millis(50)).await;
    hive.drop_asset(&at("a")).await.unwrap();
    assert_eq!(fake.calls_to("drop_table").len(), 1);
}

#[tokio::test]
async fn calls_move_on_from_a_dead_server_and_a_silent_one() {
    // Bound but not listening, so that no other test can take the port.
    let dead = TcpSocket::new_v4().unwrap();
    dead.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let dead_uri = format!("thrift://{}", dead.local_addr().unwrap());
    let silent = Fake::with_fault(estate(), |_| Some(Answer::Silence)).await;
    let healthy = Fake::start(estate()).await;

    let uris = format!("{dead_uri},{},{}", silent.uri, healthy.uri);
    let hive = connect(&PROVIDER, &[("uri", uris.as_str()), ("timeout_seconds", "1")]).for_run();
    assert_eq!(all_schemas(&hive, &CatalogRef::default()).await.len(), 1);
    hive.test(None).await.unwrap();
    assert_eq!(silent.methods_called().len(), 1);

    let error = connect(&PROVIDER, &[("uri", dead_uri.as_str())]).test(None).await.unwrap_err();
    assert!(error.kind == ErrorKind::Unavailable && error.message.contains(&dead_uri), "{error}");
}

#[tokio::test]
async fn the_first_live_call_gets_past_a_silent_server() {
    let silent = Fake::with_fault(estate(), |_| Some(Answer::Silence)).await;
    let healthy = Fake::start(estate()).await;
    let uris = format!("{},{}", silent.uri, healthy.uri);
    let hive = connect(&PROVIDER, &[("uri", uris.as_str()), ("timeout_seconds", "3")]);
    hive.drop_asset(&at("a")).await.unwrap();
    assert_eq!((silent.calls_to("drop_table").len(), healthy.calls_to("drop_table").len()), (0, 1));
}

#[tokio::test]
async fn only_primary_keys_cost_a_call_for_each_table() {
    for (keys, foreign_calls, primary_calls) in [("none", 0, 0), ("foreign", 3, 0), ("all", 3, 25)] {
        let fake = Fake::start((10..35).map(|number| plain(&format!("t{number}"))).collect()).await;
        let hive = fake.client(&[("keys", keys)]);
        let mut request = PageRequest::first(10);
        let mut listed = Vec::new();
        loop {
            let page = hive.list_assets(&schema_ref(&["db"]), TABLES, &request).await.unwrap();
            listed.extend(page.items);
            request.token = page.next;
            if request.token.is_none() {
                break;
            }
        }
        assert_eq!(listed.len(), 25);
        assert!(listed.iter().all(|asset| !asset.partial) && names_of(&listed).is_sorted());
        let counts =
            ["get_all_tables", "get_table_objects_by_name_req", "get_foreign_keys", "get_primary_keys"]
                .map(|method| fake.calls_to(method).len());
        assert_eq!(counts, [1, 3, foreign_calls, primary_calls]);
        assert_eq!(fake.methods_called().len(), counts.iter().sum::<usize>());
        assert_eq!(fake.accepted.load(Ordering::SeqCst), 1);
    }
}

#[tokio::test]
async fn keys_that_cannot_be_read_are_not_reported_as_none() {
    let fake = Fake::with_fault(estate(), |call| {
        (call.method == "get_primary_keys").then_some(Answer::Throw(2, "no such object"))
    })
    .await;
    let error = fake.client(&[]).get_asset(&at("a")).await.unwrap_err();
    assert!(error.kind == ErrorKind::Source && error.message.contains("`keys`"), "{error}");
}

#[tokio::test]
async fn settings_that_cannot_be_honoured_are_refused_by_name() {
    let fake = Fake::start(Vec::new()).await;
    for (key, value, feature) in [
        ("kerberos.principal", "tarn@EXAMPLE.COM", "Kerberos"),
        ("gravitino.bypass.hive.metastore.sasl.enabled", "true", "Kerberos"),
        ("gravitino.bypass.hadoop.security.authentication", "KERBEROS", "Kerberos"),
        ("gravitino.bypass.hive.metastore.use.SSL", "true", "TLS"),
        ("verify_ssl", "true", "TLS"),
        ("impersonation-enable", "true", "impersonation"),
        ("default.catalog", "spark", "catalog"),
    ] {
        let error = try_connect(&PROVIDER, &[("uri", fake.uri.as_str()), (key, value)]).err().unwrap();
        assert!(error.message.contains(key) && error.message.contains(feature), "{error}");
    }
    fake.client(&[("impersonation-enable", "false"), ("default.catalog", "hive")]).test(None).await.unwrap();
}

#[tokio::test]
async fn the_user_is_named_once_on_each_connection() {
    let fake = Fake::start(Vec::new()).await;
    let hive = fake.client(&[("user", "ann")]);
    hive.test(None).await.unwrap();
    hive.test(None).await.unwrap();
    assert_eq!(fake.methods_called(), ["set_ugi", "get_all_databases", "get_all_databases"]);
    assert_eq!(fake.calls_to("set_ugi")[0].text(1), "ann");
}
