//! The web console's files, as the build script left them.

use std::borrow::Cow;

use rust_embed::Embed;

#[derive(Embed)]
#[folder = "$OUT_DIR/files"]
struct Built;

pub struct File {
    /// Such as `index.html` or `assets/index-HASH.js`.
    pub path: String,
    pub media_type: String,
    pub bytes: Cow<'static, [u8]>,
}

/// There are none if Tarn was built without its console.
pub fn files() -> impl Iterator<Item = File> {
    Built::iter().filter_map(|path| {
        let file = Built::get(&path)?;
        let media_type = file.metadata.mimetype().to_owned();
        Some(File { path: path.into_owned(), media_type, bytes: file.data })
    })
}
