//! Builds the console with npm, in a copy under `OUT_DIR`, and leaves the files to embed in `OUT_DIR/files`.

use std::{
    env,
    error::Error,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use flate2::{Compression, write::GzEncoder};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };
/// Paths in this folder that `npm run build` does not read, or makes itself.
const NOT_SOURCES: [&str; 9] = [
    "Cargo.toml",
    "build.rs",
    "dist",
    "e2e",
    "node_modules",
    "playwright-report",
    "rust",
    "src/gen",
    "test-results",
];
const PROTOS: [&str; 2] = ["proto/buf.yaml", "proto/tarn"];
const COMPRESSIBLE: [&str; 3] = ["css", "js", "svg"];

fn main() -> ExitCode {
    let Err(error) = build() else { return ExitCode::SUCCESS };
    eprintln!("cannot build the web console: {error}\nTARN_CONSOLE=skip builds Tarn without it.");
    ExitCode::FAILURE
}

fn build() -> Result {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo did not set OUT_DIR")?);
    let embedded = out.join("files");
    remove(&embedded)?;
    fs::create_dir_all(&embedded)?;
    if let Some(reason) = reason_to_skip()? {
        println!("cargo::warning=Tarn is built without its web console, because {reason}");
        return Ok(());
    }

    // The layout is the repository's, since the client is generated from ../../proto.
    let root = out.join("copy");
    let console = root.join("server/console");
    clear(&root, &console)?;
    copy_sources(Path::new("."), &console)?;
    for path in PROTOS {
        copy_watched(&Path::new("../..").join(path), &root.join(path))?;
    }
    install(&console)?;
    npm(&console, &["run", "build"])?;
    if !console.join("dist/index.html").is_file() {
        return Err("`npm run build` left no dist/index.html".into());
    }
    copy(&console.join("dist"), &embedded)?;
    compress(&embedded)
}

fn reason_to_skip() -> Result<Option<String>> {
    println!("cargo::rerun-if-env-changed=TARN_CONSOLE");
    match env::var("TARN_CONSOLE").unwrap_or_default().as_str() {
        "" => {}
        "skip" => return Ok(Some("TARN_CONSOLE is `skip`".into())),
        other => return Err(format!("TARN_CONSOLE is `{other}`, and can only be `skip`").into()),
    }
    let lack = match version_of("node") {
        None => "Node is not on PATH".to_owned(),
        Some(version) if !is_recent(&version) => format!("Node {version} is too old"),
        Some(_) if version_of(NPM).is_none() => "npm is not on PATH".to_owned(),
        Some(_) => return Ok(None),
    };
    println!("cargo::rerun-if-env-changed=PATH");
    Ok(Some(format!("{lack}. It takes Node 20.19, or 22.12 and later, with npm")))
}

fn version_of(program: &str) -> Option<String> {
    let output = Command::new(program).arg("--version").output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// By Vite's own requirement. `version` is such as `v22.12.0`.
fn is_recent(version: &str) -> bool {
    let mut numbers = version.trim_start_matches('v').split('.').map(|part| part.parse::<u32>().unwrap_or(0));
    matches!((numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)), (20, 19..) | (22, 12..) | (23.., _))
}

fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

/// Takes away all of the last build but its packages.
fn clear(root: &Path, console: &Path) -> io::Result<()> {
    remove(&root.join("proto"))?;
    fs::create_dir_all(console)?;
    for entry in fs::read_dir(console)? {
        let entry = entry?;
        if entry.file_name() != "node_modules" {
            remove(&entry.path())?;
        }
    }
    Ok(())
}

/// Cargo watches a folder with all that is in it, so one that can hold more than sources is taken entry by
/// entry.
fn copy_sources(folder: &Path, console: &Path) -> Result {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let relative = path.strip_prefix(".")?;
        if NOT_SOURCES.iter().any(|other| relative == Path::new(other)) {
            continue;
        }
        if NOT_SOURCES.iter().any(|other| Path::new(other).starts_with(relative)) {
            copy_sources(&path, console)?;
        } else {
            copy_watched(relative, &console.join(relative))?;
        }
    }
    Ok(())
}

fn copy_watched(from: &Path, to: &Path) -> Result {
    println!("cargo::rerun-if-changed={}", from.display());
    copy(from, to).map_err(|error| format!("cannot copy {}: {error}", from.display()).into())
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if !from.is_dir() {
        fs::create_dir_all(to.parent().unwrap_or(to))?;
        return fs::write(to, fs::read(from)?);
    }
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        copy(&entry.path(), &to.join(entry.file_name()))?;
    }
    Ok(())
}

fn install(console: &Path) -> Result {
    // `npm ci` starts by emptying that folder, so one that is cut short leaves no record.
    let record = console.join("node_modules/.installed-lock.json");
    let lock = fs::read(console.join("package-lock.json"))?;
    if fs::read(&record).is_ok_and(|installed| installed == lock) {
        return Ok(());
    }
    npm(console, &["ci", "--ignore-scripts", "--include=dev", "--prefer-offline"])?;
    Ok(fs::write(record, lock)?)
}

/// Its output is held back, since cargo reads this script's as instructions.
fn npm(folder: &Path, args: &[&str]) -> Result {
    let output = Command::new(NPM).args(args).current_dir(folder).env_remove("NODE_ENV").output()?;
    if output.status.success() {
        return Ok(());
    }
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    Err(format!("`npm {}` failed ({}):\n{stdout}{stderr}", args.join(" "), output.status).into())
}

/// Leaves `NAME.gz` beside each text file.
fn compress(folder: &Path) -> Result {
    for entry in fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()? {
        let path = entry.path();
        if path.is_dir() {
            compress(&path)?;
        } else if path.extension().is_some_and(|ending| COMPRESSIBLE.iter().any(|known| ending == *known)) {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
            encoder.write_all(&fs::read(&path)?)?;
            fs::write(path.with_added_extension("gz"), encoder.finish()?)?;
        }
    }
    Ok(())
}
