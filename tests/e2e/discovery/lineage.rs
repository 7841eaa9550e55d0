//! Which tables a view reads.

use serde_json::json;

use super::{FLAVORS, Lake, assert_says, items, tally, text};

#[tokio::test]
async fn a_short_name_inherits_the_views_namespace_and_is_never_guessed() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["c.fin.rates", "c.public.rates", "d.fin.rates"]).await;
        lake.unity.view("c.fin.bare", "SELECT * FROM rates");
        lake.unity.view("c.rpt.far", "SELECT * FROM d.fin.rates");
        lake.unity.view("c.rpt.shouted", "SELECT * FROM FIN.RATES");
        lake.unity.view("c.rpt.lost", "SELECT * FROM rates JOIN erp.fin.rates USING (id)");
        lake.ingest(&[], 0).await;
        let export = lake.tarn.export().await;
        let edges = ["c.fin.rates -> c.fin.bare", "c.fin.rates -> c.rpt.shouted", "d.fin.rates -> c.rpt.far"];
        assert_eq!(export.edges_of("VIEW_OF"), edges);
        assert_eq!(
            export.asset("c.rpt.lost")["unresolved_references"],
            json!(["c.rpt.rates", "erp.fin.rates"])
        );
        assert_eq!(export.asset("c.fin.bare")["unresolved_references"], json!([]));
    }
}

#[tokio::test]
async fn only_what_the_sql_really_reads_is_a_base() {
    let sql = "WITH decoy AS (SELECT 'FROM c.s.decoy' AS note FROM a, b) /* JOIN c.s.decoy */ \
               SELECT x.sku FROM decoy, carts k LATERAL VIEW OUTER explode(k.skus) x AS sku \
               WHERE k.id IN (SELECT id FROM nested)";
    for flavor in FLAVORS {
        let lake =
            Lake::with_tables(flavor, &["c.s.a", "c.s.b", "c.s.carts", "c.s.decoy", "c.s.nested", "c.s.x"])
                .await;
        lake.unity.view("c.s.v", sql);
        lake.ingest(&[], 0).await;
        let export = lake.tarn.export().await;
        assert_eq!(
            export.edges_of("VIEW_OF"),
            ["a", "b", "carts", "nested"].map(|base| format!("c.s.{base} -> c.s.v"))
        );
        assert_eq!(export.asset("c.s.v")["unresolved_references"], json!([]));
    }
}

#[tokio::test]
async fn declared_dependencies_add_to_the_parsed_ones_without_repeating_them() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["c.s.both", "c.s.declared", "c.s.parsed"]).await;
        let bases = ["c.s.both", "c.s.declared"].map(|name| json!({"table": {"table_full_name": name}}));
        lake.unity.view("c.s.v", "SELECT * FROM c.s.both, parsed");
        lake.unity.put("table", "c.s.v", json!({"view_dependencies": {"dependencies": bases}}));
        lake.ingest(&[], 0).await;
        let edges = ["c.s.both -> c.s.v", "c.s.declared -> c.s.v", "c.s.parsed -> c.s.v"];
        assert_eq!(lake.tarn.export().await.edges_of("VIEW_OF"), edges);
    }
}

#[tokio::test]
async fn bad_sql_costs_that_view_its_lineage_with_a_warning_and_nothing_more() {
    let too_deep = format!("SELECT {}1{} FROM t", "(".repeat(5000), ")".repeat(5000));
    for (flavor, sql) in FLAVORS.into_iter().zip(["SELECT id FROM t WHERE ((", too_deep.as_str()]) {
        let lake = Lake::with_tables(flavor, &["c.s.t", "c.s.bad"]).await;
        lake.unity.view("c.s.bad", sql);
        lake.unity.view("c.s.good", "SELECT id FROM t");
        // The warning is repeated for as long as it holds.
        for counts in ["found 4, stored 4, added 4", "found 4, stored 4, unchanged 4"] {
            let run = lake.ingest(&[], 0).await;
            assert_eq!(tally(&run), counts);
            assert_eq!(run["warning_count"], "1");
            assert_says(text(&run["warnings"][0]), &["c.s.bad", "SQL cannot be analysed"]);
        }
        let export = lake.tarn.export().await;
        assert_eq!(export.edges_of("VIEW_OF"), ["c.s.t -> c.s.good"]);
        assert_eq!(export.asset("c.s.bad")["columns"][0]["column_name"], "id");
        assert_eq!(items(&export.asset("c.s.bad")["warnings"]).len(), 1);
    }
}

#[tokio::test]
async fn a_redefined_view_loses_its_old_edges() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["c.s.a", "c.s.b"]).await;
        for base in ["a", "b"] {
            lake.unity.view("c.s.v", &format!("SELECT id FROM {base}"));
            lake.ingest(&[], 0).await;
            assert_eq!(lake.tarn.export().await.edges_of("VIEW_OF"), [format!("c.s.{base} -> c.s.v")]);
        }
    }
}

#[tokio::test]
async fn an_edge_appears_when_another_ingestion_discovers_its_other_end() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["base.s.t"]).await;
        lake.unity.view("reports.s.v", "SELECT id FROM base.s.t");
        lake.ingest(&["catalogs: [reports]"], 0).await;
        assert_eq!(
            lake.tarn.export().await.asset("reports.s.v")["unresolved_references"],
            json!(["base.s.t"])
        );

        lake.ingest_as("other", &["catalogs: [base]"], 0).await;
        let export = lake.tarn.export().await;
        assert_eq!(export.edges_of("VIEW_OF"), ["base.s.t -> reports.s.v"]);
        assert_eq!(export.asset("reports.s.v")["unresolved_references"], json!([]));
    }
}

#[tokio::test]
async fn an_unchanged_view_follows_its_base_as_that_goes_and_comes_back() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["c.s.t"]).await;
        lake.unity.view("c.s.v", "SELECT id FROM c.s.t");
        lake.ingest(&[], 0).await;

        lake.unity.remove("table", "c.s.t");
        lake.ingest(&[], 0).await;
        let export = lake.tarn.export().await;
        assert_eq!(export.edges_of("VIEW_OF").len(), 0);
        assert_eq!(export.asset("c.s.v")["unresolved_references"], json!(["c.s.t"]));

        lake.unity.table("c.s.t", &[("id", "int")]);
        lake.ingest(&[], 0).await;
        assert_eq!(lake.tarn.export().await.edges_of("VIEW_OF"), ["c.s.t -> c.s.v"]);
    }
}
