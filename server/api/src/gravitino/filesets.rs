//! Filesets and their files.

use serde_json::{Value, json};
use tarn_core::Code;
use tarn_proto::{Asset, Detail, FileEntry, Fileset, ListFilesRequest, time::to_millis};

use super::{
    Refusal, Reply,
    assets::{self, Sole},
    at::{At, all},
    shown,
};
use crate::face::invalid;

const LOCATION: Sole =
    Sole { single: "storageLocation", by_name: "storageLocations", name_property: "default-location-name" };

/// As Hadoop spells it, which is all that Gravitino's virtual file system can open.
fn hadoop_spelling(location: &str) -> String {
    match (location.strip_prefix("s3://"), location.strip_prefix("file://").unwrap_or(location)) {
        (Some(in_bucket), _) => format!("s3a://{in_bucket}"),
        (None, path) if path.starts_with('/') => format!("file:{path}"),
        _ => location.to_owned(),
    }
}

fn reply(asset: &Asset) -> Reply {
    let is_external = matches!(&asset.detail, Some(Detail::Fileset(fileset)) if fileset.external);
    let (name, location) = (LOCATION.name(&asset.properties), hadoop_spelling(&asset.storage_location));
    let mut shown = shown::asset(asset);
    shown["type"] = Value::from(if is_external { "external" } else { "managed" });
    shown[LOCATION.single] = json!(location);
    shown[LOCATION.by_name] = json!({name: location});
    Ok(json!({"fileset": shown}))
}

pub async fn get(at: &At) -> Reply {
    reply(&assets::get(at).await?)
}

pub async fn create(at: &At) -> Reply {
    let mut asset = assets::given(at)?;
    let external = match at.body()?.optional::<String>("type")?.to_ascii_lowercase().as_str() {
        "" | "managed" => false,
        "external" => true,
        _ => return Err(invalid("`type` is managed or external").into()),
    };
    asset.storage_location = LOCATION.given(at, &mut asset.properties)?;
    asset.detail = Some(Detail::Fileset(Fileset { external }));
    reply(&assets::create(at, asset).await?)
}

pub async fn alter(at: &At) -> Reply {
    reply(&assets::alter(at, assets::common_alterations(at)?).await?)
}

/// The fileset, if it has the location that the request names.
async fn with_named_location(at: &At) -> Result<Asset, Refusal> {
    let fileset = assets::get(at).await?;
    let checked = LOCATION.check_name(at.parameter("location_name"), &fileset.properties);
    checked.map_err(|error| Refusal::named("NoSuchLocationNameException", error))?;
    Ok(fileset)
}

fn under(folder: &str, sub_path: &str) -> String {
    match sub_path.trim_start_matches('/') {
        "" => folder.to_owned(),
        path => format!("{}/{path}", folder.trim_end_matches('/')),
    }
}

pub async fn location(at: &At) -> Reply {
    let fileset = with_named_location(at).await?;
    Ok(json!({"fileLocation": under(&hadoop_spelling(&fileset.storage_location), at.parameter("sub_path"))}))
}

pub async fn files(at: &At) -> Reply {
    let (fileset, path) = (with_named_location(at).await?, at.parameter("sub_path"));
    let listed = all!(at.list_files(ListFilesRequest { parent: fileset.name, path: path.to_owned() }).files);
    // The fileset is there, so what is missing is the folder.
    let files =
        listed.map_err(|error| if error.code == Code::NotFound { invalid(error.message) } else { error })?;
    let folder = under(&["/fileset", at.part("catalog"), at.part("schema"), at.part("name")].join("/"), path);
    let show = |file: &FileEntry| {
        json!({
            "name": file.path.trim_end_matches('/').rsplit('/').next(),
            "isDir": file.folder,
            "size": file.size_bytes,
            "lastModified": file.update_time.as_ref().map_or(0, to_millis),
            "path": folder,
        })
    };
    Ok(json!({"files": files.iter().map(show).collect::<Value>()}))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locations_are_spelled_as_hadoop_does() {
        for (stored, shown) in [
            ("/srv/files", "file:/srv/files"),
            ("file:///srv/files", "file:/srv/files"),
            ("s3://lake/raw", "s3a://lake/raw"),
            ("s3a://lake/raw", "s3a://lake/raw"),
            ("gs://lake/raw", "gs://lake/raw"),
        ] {
            assert_eq!(hadoop_spelling(stored), shown);
        }
    }
}
