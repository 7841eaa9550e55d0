//! The released format of an archive: a manifest in JSON, with scripts and flows as files beside it.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    fmt::Display,
    mem::take,
    sync::LazyLock,
};

use prost::Name;
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor, SerializeOptions};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tarn_proto::{AssetKind, Flow, Tap, json::sort_maps, time};

use super::{
    Archive, check_item_count,
    entry::{Definition, Entry, asset_named},
    invalid_archive,
    needs::Secrets,
    package::{Files, MANIFEST, enclosed},
};
use crate::{Error, Result, record::check_name};

const FORMAT: &str = "tarn-label";
/// It grows when an older server could not restore what is written.
const VERSION: u64 = 1;
const LONGEST_STEM: usize = 128;

static MESSAGES: LazyLock<DescriptorPool> = LazyLock::new(|| {
    DescriptorPool::decode(tarn_proto::DESCRIPTORS).expect("the build wrote valid descriptors")
});

/// What every version starts with.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Heading {
    format: String,
    version: u64,
    /// Only the manifest of a backup has it.
    tarn_backup: u64,
}

pub(crate) fn is_archive_manifest(text: &[u8]) -> bool {
    serde_json::from_slice::<Heading>(text).is_ok_and(|heading| heading.format == FORMAT)
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    format: String,
    version: u64,
    label: String,
    #[serde(default)]
    lasting: bool,
    #[serde(default)]
    export_time: String,
    /// For people. A restore goes by the items.
    #[serde(default)]
    secrets: BTreeMap<String, BTreeSet<String>>,
    items: Vec<Listed>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Tap,
    Pipeline,
    Ingestion,
    Flow,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Listed {
    kind: Kind,
    name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    definition: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    schedule: Option<Value>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    schedule_apart: bool,
    /// As text, so that no number in it is rounded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cursor: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    omitted: Vec<String>,
}

fn unwritable(cause: impl Display) -> Error {
    Error::internal(format!("cannot write a manifest: {cause}"))
}

fn descriptor<T: Name>() -> Result<MessageDescriptor> {
    let name = T::full_name();
    MESSAGES
        .get_message_by_name(&name)
        .ok_or_else(|| Error::internal(format!("the API has no message {name}")))
}

/// As the API's JSON has it, where fields and enums go by name.
fn to_json<T: Name>(message: &T) -> Result<Value> {
    let mut dynamic = DynamicMessage::new(descriptor::<T>()?);
    dynamic.transcode_from(message)?;
    let options = SerializeOptions::new().use_proto_field_name(true);
    let mut json =
        dynamic.serialize_with_options(serde_json::value::Serializer, &options).map_err(unwritable)?;
    sort_maps(&mut json, &T::full_name());
    Ok(json)
}

fn from_json<T: Name + Default>(json: Value, item: &str) -> Result<T> {
    let unfit = |cause: String| invalid_archive(format!("in {MANIFEST}, item {item}: {cause}"));
    let dynamic =
        DynamicMessage::deserialize(descriptor::<T>()?, json).map_err(|it| unfit(it.to_string()))?;
    dynamic.transcode_to().map_err(|it| unfit(it.to_string()))
}

/// Gives its path, which is its own also where a file system ignores case.
fn add_file(files: &mut Files, (folder, extension): (&str, &str), name: &str, text: String) -> String {
    let plain =
        |letter: char| if letter.is_ascii_alphanumeric() || "-.".contains(letter) { letter } else { '_' };
    let stem: String = name.chars().take(LONGEST_STEM).map(plain).collect();
    let (mut path, mut number) = (format!("{folder}/{stem}.{extension}"), 1);
    let taken: HashSet<String> = files.keys().map(|path| path.to_ascii_lowercase()).collect();
    while taken.contains(&path.to_ascii_lowercase()) {
        number += 1;
        path = format!("{folder}/{stem}~{number}.{extension}");
    }
    files.insert(path.clone(), text.into_bytes());
    path
}

/// A file serves once, so that the items are no larger than the archive.
fn take_text(files: &mut Files, path: &str) -> Result<String> {
    let bytes = files.remove(&enclosed(path)?);
    let bytes =
        bytes.ok_or_else(|| invalid_archive(format!("the file {path:?} is missing, or is named twice")))?;
    let text =
        String::from_utf8(bytes).map_err(|_| invalid_archive(format!("{path:?} is not UTF-8 text")))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

fn listed(entry: Entry, files: &mut Files) -> Result<Listed> {
    let Entry { name, definition, schedule, is_schedule_apart, cursor, omitted } = entry;
    let (kind, file, definition) = match definition {
        Definition::Tap(mut tap) => {
            let script = Some(take(&mut tap.script)).filter(|script| !script.is_empty());
            (Kind::Tap, script.map(|script| add_file(files, ("taps", "py"), &name, script)), to_json(&tap)?)
        }
        Definition::Pipeline(pipeline) => (Kind::Pipeline, None, to_json(&pipeline)?),
        Definition::Ingestion(ingestion) => (Kind::Ingestion, None, to_json(&ingestion)?),
        Definition::Flow(mut flow) => {
            let file = add_file(files, ("flows", "yaml"), &name, take(&mut flow.yaml));
            (Kind::Flow, Some(file), to_json(&flow)?)
        }
    };
    let schedule = schedule.as_ref().map(to_json).transpose()?;
    Ok(Listed { kind, name, file, definition, schedule, schedule_apart: is_schedule_apart, cursor, omitted })
}

pub(super) fn write(archive: Archive, secrets: Secrets) -> Result<Files> {
    let mut files = Files::new();
    let items = archive.entries.into_iter().map(|entry| listed(entry, &mut files)).collect::<Result<_>>()?;
    let manifest = Manifest {
        format: FORMAT.into(),
        version: VERSION,
        label: archive.label,
        lasting: archive.is_lasting,
        export_time: time::rfc3339(&time::now()),
        secrets,
        items,
    };
    let text = serde_json::to_string_pretty(&manifest).map_err(unwritable)? + "\n";
    files.insert(MANIFEST.into(), text.into_bytes());
    Ok(files)
}

fn checked_name(kind: Kind, name: String) -> Result<String> {
    if kind == Kind::Flow {
        let flow = asset_named("", AssetKind::Flow, &name)?;
        flow.schema.parts().chain([flow.name.as_str()]).try_for_each(|part| check_name("name", part))?;
        return Ok(flow.full_name());
    }
    // It names a file in the script repository.
    if kind == Kind::Tap && name.contains(['/', '\\']) {
        return Err(Error::invalid("name", "a tap's name is not a path"));
    }
    check_name("name", &name).map(|()| name)
}

fn entry(listed: Listed, files: &mut Files) -> Result<Entry> {
    let Listed { kind, name, file, definition, schedule, schedule_apart, cursor, omitted } = listed;
    let shown = format!("{:.130}", format!("{name:?}"));
    let unfit = |cause: &str| invalid_archive(format!("in {MANIFEST}, item {shown}: {cause}"));
    let name = checked_name(kind, name).map_err(|error| unfit(&error.message))?;
    let text = file.map(|path| take_text(files, &path)).transpose()?;
    let definition = match (kind, text) {
        (Kind::Tap, None) => Definition::Tap(from_json(definition, &shown)?),
        (Kind::Tap, Some(script)) => Definition::Tap(Tap { script, ..from_json(definition, &shown)? }),
        (Kind::Flow, Some(yaml)) => Definition::Flow(Flow { yaml, ..from_json(definition, &shown)? }),
        (Kind::Flow, None) => return Err(unfit("a flow needs a `file`")),
        (Kind::Pipeline, None) => Definition::Pipeline(from_json(definition, &shown)?),
        (Kind::Ingestion, None) => Definition::Ingestion(from_json(definition, &shown)?),
        (Kind::Pipeline | Kind::Ingestion, Some(_)) => {
            return Err(unfit("only a tap or a flow has a `file`"));
        }
    };
    if cursor.is_some() && kind != Kind::Tap {
        return Err(unfit("only a tap has a `cursor`"));
    }
    let schedule = schedule.map(|json| from_json(json, &shown)).transpose()?;
    Ok(Entry { name, definition, schedule, is_schedule_apart: schedule_apart, cursor, omitted })
}

pub(super) fn read(mut files: Files) -> Result<Archive> {
    let text = take_text(&mut files, MANIFEST)?;
    let malformed = |cause: serde_json::Error| invalid_archive(format!("in {MANIFEST}: {cause}"));
    let Heading { format, version, tarn_backup } = serde_json::from_str(&text).map_err(malformed)?;
    if tarn_backup != 0 {
        return Err(invalid_archive("it is a backup of a whole store, which `tarn restore` loads"));
    }
    if format != FORMAT || version == 0 {
        return Err(invalid_archive(format!("its {MANIFEST} lacks the format `{FORMAT}`, or a version")));
    }
    if version > VERSION {
        let message = format!(
            "the archive has version {version}, and this server reads up to {VERSION}; upgrade the server"
        );
        return Err(Error::refused("ARCHIVE_TOO_NEW", message));
    }
    let manifest: Manifest = serde_json::from_str(&text).map_err(malformed)?;
    check_item_count(manifest.items.len())?;
    let (mut entries, mut taken) = (Vec::new(), HashSet::new());
    for item in manifest.items {
        let is_flow = item.kind == Kind::Flow;
        let entry = entry(item, &mut files)?;
        if !taken.insert(if is_flow { entry.words().to_lowercase() } else { entry.words() }) {
            return Err(invalid_archive(format!("it has {} twice", entry.words())));
        }
        entries.push(entry);
    }
    Ok(Archive { label: manifest.label, is_lasting: manifest.lasting, entries })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_differ_by_more_than_case_and_stay_in_their_folder() {
        let mut files = Files::new();
        let paths = ["Orders", "orders", "../a b"]
            .map(|name| add_file(&mut files, ("taps", "py"), name, String::new()));
        assert_eq!(paths, ["taps/Orders.py", "taps/orders~2.py", "taps/.._a_b.py"]);
    }
}
