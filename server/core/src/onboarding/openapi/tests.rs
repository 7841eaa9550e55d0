use serde_json::{Value, json};
use tarn_proto::{Dataset, DatasetAuthKind, OpenApiOperation, open_api_paging::Style};

use super::{read, script};

const SHOP: &str = r##"
openapi: 3.1.0
info: {title: "The\tshop"}
servers: [{url: "https://{region}.shop.invalid/v1", variables: {region: {default: eu}}}]
paths:
  /shops/{shop-id}/orders:
    parameters: [{$ref: "#/components/parameters/Shop%20id"}]
    get:
      operationId: listHTTPOrders
      tags: [Sales]
      parameters:
        - {name: cursor, in: query, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, maximum: 250}}
        - {name: state, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: api_key, in: query, required: true, schema: {type: string}}
      responses:
        200: {content: {application/json: {schema: {$ref: "#/components/schemas/Orders"}}}}
  /orders/{id}:
    get:
      responses:
        200: {content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
components:
  parameters:
    Shop id: {name: shop-id, in: path, schema: {type: string}}
  schemas:
    Order:
      properties: {id: {type: string}, items: {type: array}, parent: {$ref: "#/components/schemas/Order"}}
    Orders:
      allOf:
        - $ref: "#/components/schemas/Orders"
        - properties: {meta: {properties: {next_cursor: {type: [string, "null"]}}}}
        - properties: {errors: {type: array}, orders: {items: {$ref: "#/components/schemas/Order"}}}
"##;

/// With one GET, of `/things`, whose reply is like `example`.
fn document(parameters: &str, example: Value) -> Value {
    let parameter = |name: &str| json!({"name": name, "in": "query", "schema": {"type": "integer"}});
    let parameters: Vec<Value> = parameters.split_whitespace().map(parameter).collect();
    let responses = json!({"200": {"content": {"application/json": {"example": example}}}});
    json!({
        "openapi": "3.0.3",
        "servers": [{"url": "https://api.invalid/v1"}],
        "paths": {"/things": {"get": {"parameters": parameters, "responses": responses}}},
    })
}

fn only(document: &Value, base_url: &str) -> Dataset {
    read(&document.to_string(), base_url).unwrap().datasets.remove(0)
}

fn operation(document: &Value, base_url: &str) -> OpenApiOperation {
    only(document, base_url).operation.unwrap()
}

fn refusal(document: &str, base_url: &str) -> String {
    read(document, base_url).unwrap_err().message
}

#[test]
fn a_list_is_a_dataset_and_a_single_record_is_not() {
    let described = read(SHOP, "").unwrap();
    assert_eq!(described.title, "The shop");
    assert_eq!(described.base_url, "https://eu.shop.invalid/v1");
    let [orders] = described.datasets.as_slice() else { panic!("{described:?}") };
    assert_eq!((orders.id.as_str(), orders.category.as_str()), ("list_http_orders", "Sales"));
    let parameters: Vec<_> = orders.parameters.iter().map(|it| (it.name.as_str(), it.required)).collect();
    assert_eq!(parameters, [("shop_id", true), ("limit", false), ("state", false)]);
    assert_eq!(orders.auth.as_ref().unwrap().secret_keys, ["API_KEY"]);

    let operation = orders.operation.as_ref().unwrap();
    assert_eq!(operation.records_path, ["orders"]);
    assert_eq!(operation.paging.as_ref().unwrap().next_path, ["meta", "next_cursor"]);
    assert_eq!(operation.inputs[1].default_value, "250");
    assert_eq!(operation.inputs[2].separator.as_deref(), Some(","));

    let saved_on_windows = format!("\u{feff}{}\r\n", SHOP.replace('\n', " \r\n"));
    assert_eq!(read(&saved_on_windows, "").unwrap().datasets, described.datasets);
}

#[test]
fn paging_is_told_from_the_usual_names() {
    let cases = [
        ("pageToken", json!({"nextPageToken": "a"}), Style::Token, "pageToken", "nextPageToken"),
        (
            "after",
            json!({"paging": {"cursors": {"after": "a"}}}),
            Style::Token,
            "after",
            "paging.cursors.after",
        ),
        ("cursor", json!({"cursor": "a", "next_url": "a"}), Style::NextUrl, "", "next_url"),
        ("page", json!({"_links": {"next": {"href": "a"}}}), Style::NextUrl, "", "_links.next.href"),
        ("$skip", json!({"@odata.nextLink": "a"}), Style::NextUrl, "", "@odata.nextLink"),
        ("page per_page", json!({"next_page": 2}), Style::PageNumber, "page", ""),
        ("start rows", json!({}), Style::Offset, "start", ""),
        ("starting_after", json!({"has_more": true}), Style::LastRecord, "starting_after", "id"),
        ("start after", json!({}), Style::Unspecified, "", ""),
    ];
    for (parameters, mut reply, style, parameter, next) in cases {
        reply["data"] = json!([{}]);
        let paging = operation(&document(parameters, reply), "").paging.unwrap_or_default();
        let found = (paging.style(), paging.parameter.as_str(), paging.next_path.join("."));
        assert_eq!(found, (style, parameter, next.to_owned()), "{parameters}");
    }
    assert!(only(&document("cursor", json!([])), "").description.contains("only its first page"));
}

#[test]
fn swagger_is_read_too() {
    let swagger = "
swagger: 2.0
host: api.invalid
basePath: /v2
securityDefinitions: {login: {type: basic}}
security: [{login: []}]
paths:
  /pets:
    get:
      parameters:
        - {name: page, in: query, type: integer, default: 0}
        - {name: tags, in: query, type: array, collectionFormat: pipes}
      responses: {200: {schema: {type: array, items: {type: object}}}}
";
    let pets = read(swagger, "").unwrap().datasets.remove(0);
    assert_eq!(pets.auth.unwrap().kind(), DatasetAuthKind::Basic);
    let operation = pets.operation.unwrap();
    assert_eq!(operation.base_url, "https://api.invalid/v2");
    assert_eq!(operation.paging.map(|it| (it.style(), it.first)), Some((Style::PageNumber, 0)));
    assert_eq!(operation.inputs[0].separator.as_deref(), Some("|"));
}

#[test]
fn a_given_base_url_takes_the_place_of_the_server() {
    let mut api = document("", json!([]));
    let flows = json!({"clientCredentials": {"tokenUrl": "https://api.invalid/token"}});
    api["components"] = json!({"securitySchemes": {"tls": {"type": "mutualTLS"}, "client": {"type": "oauth2", "flows": flows}}});
    api["security"] = json!([{"tls": []}, {"client": ["read"]}]);
    let moved = operation(&api, "http://test.invalid:81");
    assert_eq!(moved.base_url, "http://test.invalid:81/v1");
    assert_eq!(moved.authorization.unwrap().token_url, "http://test.invalid:81/token");
    assert_eq!(operation(&api, "http://test.invalid/").base_url, "http://test.invalid/");

    api["paths"]["/things"]["servers"] = json!([{"url": "https://other.invalid"}]);
    assert_eq!(only(&api, "").description, "It is fetched from https://other.invalid.");
    assert_eq!(operation(&api, "http://test.invalid/v9").base_url, "http://test.invalid/v9");

    let with_password = refusal(&api.to_string(), "https://me:dummy-password@test.invalid");
    assert!(with_password.contains("belong in a secret") && !with_password.contains("dummy"));
    api["servers"] = json!([{"url": "/v1"}]);
    assert!(refusal(&api.to_string(), "").contains("give a base URL"));
}

#[test]
fn a_refusal_names_its_cause() {
    let with_schema = |schema: Value| {
        let mut api = document("", Value::Null);
        api["paths"]["/things"]["get"]["responses"]["200"]["content"]["application/json"]["schema"] = schema;
        api
    };
    let mut circular = with_schema(json!({"$ref": "#/a"}));
    circular["a"] = json!({"$ref": "#/a"});
    let mut vast = with_schema(json!({"$ref": "#/a"}));
    let properties: Value = (0..16).map(|n| (format!("p{n}"), json!({"$ref": "#/a"}))).collect();
    vast["a"] = json!({"properties": properties, "allOf": vec![json!({}); 200]});
    let aliases: String = (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    let cases = [
        ("name: x".to_owned(), "no OpenAPI document"),
        ("{\"openapi\": ".to_owned(), "as JSON"),
        ("openapi: 3.0.0\npaths: [".to_owned(), "as YAML"),
        (format!("a0: &a0 x\n{aliases}"), "as YAML"),
        (" ".repeat(13 << 20), "12 MiB"),
        (with_schema(json!({"$ref": "things.yaml#/Things"})).to_string(), "things.yaml#/Things"),
        (circular.to_string(), "no GET"),
        (vast.to_string(), "expands to too much"),
    ];
    for (document, cause) in cases {
        let message = refusal(&document, "");
        assert!(message.contains(cause), "{cause}: {message}");
    }
}

#[test]
fn a_script_has_the_document_only_as_data_and_no_code_that_it_does_not_use() {
    let mut dataset = only(&document("offset", json!([])), "");
    dataset.operation.as_mut().unwrap().records_path = vec!["\"]\n# </settings>\n\\é🙂".to_owned()];
    let code = script(&dataset).unwrap();
    assert!(
        code.contains(r#"RECORDS: list[str] = ["\"]\u000a# </settings>\u000a\\\u00e9\U0001f642"]"#),
        "{code}"
    );
    assert!(code.contains(r#"= {"style": "offset", "parameter": "offset", "first": 0}"#), "{code}");
    for function in ["def records", "def next_url", "def authorization"] {
        assert_eq!(code.matches(function).count(), 1, "{function}");
    }
    assert!(!code.contains("__") && !code.contains("base64"));

    dataset.operation.as_mut().unwrap().path = ".other.invalid/".to_owned();
    assert!(script(&dataset).is_err());
}
