//! Functions, as their source holds them.

use serde_json::{Value, json};
use tarn_core::{
    Result,
    spark_types::{self, Flavor},
};
use tarn_proto::{Asset, Detail, Function, FunctionParameter, GetCatalogRequest};

use super::{
    Reply, assets,
    at::At,
    fields::Fields,
    refusal::unsupported,
    shown::{self, or_null},
    types,
};
use crate::face::call;

/// The type that stands for one that the source does not declare.
const UNDECLARED: &str = "null";
/// The property that lists what a Java function needs.
const RESOURCES: &str = "resources";

/// Set if Spark runs the catalog's functions. Gravitino has no runtime for a database's own.
async fn flavor_of_catalog(at: &At) -> Result<Option<Flavor>> {
    let catalog = call!(at.get_catalog(GetCatalogRequest { name: at.catalog().to_string() }))?;
    Ok(matches!(catalog.provider.as_str(), "hive" | "unitycatalog").then_some(Flavor::Spark))
}

fn show_type(spelling: &str, flavor: Option<Flavor>) -> Value {
    if spelling.is_empty() {
        return UNDECLARED.into();
    }
    let parsed = flavor.and_then(|flavor| spark_types::parse(spelling, flavor).ok());
    parsed.as_ref().and_then(types::show).unwrap_or_else(|| types::external(spelling))
}

fn show_implementation(asset: &Asset, function: &Function) -> Option<Value> {
    let body = Some(function.definition.as_str()).filter(|text| !text.is_empty())?;
    match function.language.to_ascii_uppercase().as_str() {
        "SQL" => Some(json!({"language": "SQL", "runtime": "SPARK", "sql": body})),
        "JAVA" => {
            let listed = asset.properties.get(RESOURCES).map_or("", String::as_str);
            let (jars, files): (Vec<&str>, Vec<&str>) =
                listed.split_terminator(',').partition(|uri| uri.ends_with(".jar"));
            let resources = json!({"jars": jars, "files": files, "archives": []});
            Some(json!({"language": "JAVA", "runtime": "SPARK", "className": body, "resources": resources}))
        }
        _ => None,
    }
}

fn show_definition(asset: &Asset, function: &Function, flavor: Option<Flavor>) -> Value {
    let parameter = |(index, it): (usize, &FunctionParameter)| {
        let name = if it.name.is_empty() { format!("${}", index + 1) } else { it.name.clone() };
        json!({"name": name, "dataType": show_type(&it.data_type, flavor), "comment": or_null(&it.comment)})
    };
    json!({
        "parameters": function.parameters.iter().enumerate().map(parameter).collect::<Value>(),
        "returnType": show_type(&function.return_type, flavor),
        "impls": flavor.and_then(|_| show_implementation(asset, function)).into_iter().collect::<Value>(),
    })
}

fn show(asset: &Asset, flavor: Option<Flavor>) -> Value {
    let signatures: Vec<&Function> = match &asset.detail {
        Some(Detail::Function(first)) => std::iter::once(first).chain(&first.overloads).collect(),
        _ => Vec::new(),
    };
    let mut shown = shown::asset(asset);
    shown["functionType"] = json!("scalar");
    shown["deterministic"] =
        Value::from(signatures.iter().all(|function| function.deterministic == Some(true)));
    shown["definitions"] =
        signatures.iter().map(|function| show_definition(asset, function, flavor)).collect();
    shown
}

async fn reply(at: &At, asset: Asset) -> Reply {
    let flavor = flavor_of_catalog(at).await?;
    Ok(json!({"function": show(&asset, flavor)}))
}

pub async fn list(at: &At) -> Reply {
    if !at.flag("details")? {
        return assets::list(at).await;
    }
    let (listed, flavor, mut functions) =
        (assets::listed(at).await?, flavor_of_catalog(at).await?, Vec::new());
    for asset in listed {
        let whole = if asset.partial { assets::get_named(at, asset.name).await? } else { asset };
        functions.push(show(&whole, flavor));
    }
    Ok(json!({"functions": functions}))
}

pub async fn get(at: &At) -> Reply {
    reply(at, assets::get(at).await?).await
}

fn read_type(given: Option<&Value>) -> Result<String> {
    let Some(given) = given.filter(|given| *given != UNDECLARED) else { return Ok(String::new()) };
    Ok(spark_types::render(&types::read(given)?, Flavor::Spark)?)
}

fn read_parameter(fields: Fields<'_>) -> Result<FunctionParameter> {
    let data_type = read_type(fields.value("dataType"))?;
    Ok(FunctionParameter { name: fields.text("name")?, data_type, comment: fields.optional("comment")? })
}

/// The source decides whether it can hold such a function.
fn given(at: &At) -> Result<Asset> {
    let (body, mut asset) = (at.body()?, assets::given(at)?);
    let too_much =
        || unsupported("Tarn registers only a scalar function with one definition and one implementation");
    let definitions = body.some_objects("definitions")?;
    let &[definition] = definitions.as_slice() else { return Err(too_much()) };
    let implementations = definition.some_objects("impls")?;
    let (&[implementation], "scalar") = (implementations.as_slice(), body.word("functionType")?.as_str())
    else {
        return Err(too_much());
    };
    let language = implementation.word("language")?;
    let code = match language.as_str() {
        "sql" => implementation.text("sql")?,
        "java" => implementation.text("className")?,
        _ => return Err(unsupported("Tarn registers only functions in SQL or Java")),
    };
    if let Some(resources) = implementation.object(RESOURCES)? {
        let listed: [Vec<String>; 3] =
            [resources.optional("jars")?, resources.optional("files")?, resources.optional("archives")?];
        shown::add_property(&mut asset.properties, RESOURCES, &listed.concat().join(","));
    }
    asset.detail = Some(Detail::Function(Function {
        parameters: definition
            .objects("parameters")?
            .into_iter()
            .map(read_parameter)
            .collect::<Result<_>>()?,
        return_type: read_type(definition.value("returnType"))?,
        language: language.to_ascii_uppercase(),
        definition: code,
        deterministic: body.given("deterministic")?,
        ..Function::default()
    }));
    Ok(asset)
}

pub async fn create(at: &At) -> Reply {
    reply(at, assets::create(at, given(at)?).await?).await
}

pub async fn alter(at: &At) -> Reply {
    reply(at, assets::alter(at, assets::common_alterations(at)?).await?).await
}
