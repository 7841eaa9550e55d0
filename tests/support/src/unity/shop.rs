//! The sample estate. Nothing in catalog `erp` exists, so references to it never resolve.

use serde_json::{Value, json};

use super::{FakeUnity, columns::declare};

pub fn seed(unity: &FakeUnity) {
    namespaces(unity);
    tables(unity);
    views(unity);
    functions(unity);
    volume_and_model(unity);
    unity.table("system.access.audit", &[("event_id", "string")]);
}

fn namespaces(unity: &FakeUnity) {
    let shop = json!({
        "comment": "The web shop",
        "owner": "commerce-team",
        "properties": {"tier": "gold"},
        "storage_root": "s3://shop-managed/root",
    });
    unity.put("catalog", "shop", shop);
    unity.put("catalog", "analytics", json!({"comment": "Reports", "owner": "analytics-team"}));
    let sales = json!({"comment": "Orders and buyers", "owner": "sales-team", "properties": {"zone": "eu"}});
    unity.put("schema", "shop.sales", sales);
}

fn primary_key(name: &str, columns: &[&str]) -> Value {
    json!({"primary_key_constraint": {"name": name, "child_columns": columns}})
}

fn foreign_key(name: &str, columns: &[&str], parent: &str, parent_columns: &[&str]) -> Value {
    json!({"foreign_key_constraint": {
        "name": name,
        "child_columns": columns,
        "parent_table": parent,
        "parent_columns": parent_columns,
    }})
}

fn tables(unity: &FakeUnity) {
    let customers = json!({
        "comment": "One row per buyer",
        "data_source_format": "PARQUET",
        "storage_location": "gs://shop-crm/customers",
        "columns": [
            {"name": "id", "type_text": "bigint", "nullable": false},
            {"name": "email", "type_text": "string", "comment": "Where receipts go"},
            {"name": "address", "type_text": "struct<city:string,zip:string>"},
            {"name": "tags", "type_text": "array<string>"},
        ],
        "table_constraints": [primary_key("customers_pk", &["id"])],
    });
    unity.put("table", "shop.sales.customers", customers);

    // The order in the list, by position and by partition index all differ.
    let orders = json!({
        "comment": "One row per order",
        "owner": "sales-team",
        "properties": {"quality": "checked"},
        "storage_location": "s3://shop-lake/sales/orders",
        "columns": [
            {"name": "total", "type_text": "decimal(12,2)", "position": 2},
            {"name": "id", "type_text": "bigint", "position": 0, "nullable": false, "comment": "The key"},
            {"name": "order_date", "type_text": "date", "position": 3, "partition_index": 1},
            {"name": "region", "type_text": "string", "position": 4, "partition_index": 0},
            {"name": "customer_id", "type_text": "bigint", "position": 1},
        ],
        "table_constraints": [
            primary_key("orders_pk", &["id"]),
            foreign_key("orders_customer_fk", &["customer_id"], "shop.sales.customers", &["id"]),
        ],
    });
    unity.put("table", "shop.sales.orders", orders);

    let order_lines = json!({
        "columns": [
            {"name": "order_id", "type_text": "bigint", "nullable": false},
            {"name": "line_no", "type_text": "int", "nullable": false},
            {"name": "sku", "type_text": "string"},
            {"name": "amount", "type_text": "decimal(12,2)"},
        ],
        "table_constraints": [
            primary_key("lines_pk", &["order_id", "line_no"]),
            foreign_key("lines_order_fk", &["order_id"], "shop.sales.orders", &["id"]),
            foreign_key("lines_product_fk", &["sku"], "erp.stock.products", &["sku"]),
        ],
    });
    unity.put("table", "shop.sales.order_lines", order_lines);

    let line = ["order_id", "line_no"];
    let returns = json!({
        "storage_location": "abfss://returns@shopstore.dfs.core.windows.net/sales",
        "columns": declare(&[("order_id", "bigint"), ("line_no", "int"), ("details", "map<string,string>")]),
        "table_constraints": [foreign_key("returns_line_fk", &line, "shop.sales.order_lines", &line)],
    });
    unity.put("table", "shop.sales.returns", returns);
}

fn views(unity: &FakeUnity) {
    let view = |full_name: &str, sql: &str, columns: &[(&str, &str)]| {
        unity.put("table", full_name, json!({"view_definition": sql, "columns": declare(columns)}));
    };
    view(
        "shop.sales.order_totals",
        "WITH sums AS (SELECT order_id, sum(amount) AS amount FROM shop.sales.order_lines GROUP BY order_id) \
         SELECT o.id, c.email, s.amount FROM shop.sales.orders o, shop.sales.customers c, sums s \
         WHERE c.id = o.customer_id AND s.order_id = o.id",
        &[("id", "bigint"), ("email", "string"), ("amount", "decimal(22,2)")],
    );
    view(
        "shop.sales.big_orders",
        "SELECT t.id, o.region FROM order_totals t JOIN sales.orders o ON o.id = t.id WHERE t.amount > 1000",
        &[("id", "bigint"), ("region", "string")],
    );
    view(
        "analytics.reports.revenue",
        "SELECT o.region, sum(o.total * r.rate) AS revenue FROM shop.sales.orders o \
         JOIN erp.finance.rates r ON r.region = o.region GROUP BY o.region",
        &[("region", "string"), ("revenue", "double")],
    );
    let refunds = json!({
        "table_type": "MATERIALIZED_VIEW",
        "columns": declare(&[("order_id", "bigint")]),
        "view_dependencies": {"dependencies": [
            {"table": {"table_full_name": "shop.sales.returns"}},
            {"function": {"function_full_name": "shop.sales.add_tax"}},
        ]},
    });
    unity.put("table", "analytics.reports.refunds", refunds);
}

fn functions(unity: &FakeUnity) {
    let add_tax = json!({
        "comment": "The price with tax",
        "input_params": {"parameters": [
            {"name": "rate", "type_text": "double", "position": 1},
            {"name": "amount", "type_text": "decimal(12,2)", "position": 0},
        ]},
        "data_type": "DECIMAL",
        "full_data_type": "decimal(12,2)",
        "routine_body": "SQL",
        "routine_definition": "amount * (1 + rate)",
        "is_deterministic": true,
        "sql_data_access": "CONTAINS_SQL",
    });
    let jitter = json!({
        "input_params": {"parameters": declare(&[("score", "double")])},
        "data_type": "DOUBLE",
        "full_data_type": "double",
        "routine_body": "EXTERNAL",
        "external_language": "PYTHON",
        "routine_definition": "import random\nreturn score + random.random()",
        "is_deterministic": false,
        "sql_data_access": "NO_SQL",
    });
    for (schema, name, mut fields) in [("sales", "add_tax", add_tax), ("ml", "jitter", jitter)] {
        fields["specific_name"] = json!(name);
        fields["parameter_style"] = json!("S");
        fields["security_type"] = json!("DEFINER");
        fields["is_null_call"] = json!(false);
        unity.put("function", &format!("shop.{schema}.{name}"), fields);
    }
}

fn volume_and_model(unity: &FakeUnity) {
    let invoices = json!({"comment": "Invoices as PDF", "storage_location": "s3://shop-files/invoices"});
    unity.put("volume", "shop.sales.invoices", invoices);

    let churn = json!({
        "comment": "Who may stop buying",
        "owner": "ml-team",
        "storage_location": "s3://shop-models/churn",
        "aliases": [{"alias_name": "champion", "version_num": 2}],
    });
    unity.put("model", "shop.ml.churn", churn);
    for (number, status) in [(1, "FAILED_REGISTRATION"), (2, "READY"), (3, "PENDING_REGISTRATION")] {
        unity.model_version("shop.ml.churn", number, status);
    }
}
