//! Unity Catalog's full names have three parts with dots between them, and no way to quote a dot. So dots
//! in a name are escaped, and the levels of a nested schema are joined by colons.

use percent_encoding::percent_decode_str;

pub fn spell(name: &str) -> String {
    name.replace('%', "%25").replace('.', "%2E")
}

pub fn spell_path(path: &[String]) -> String {
    path.iter().map(|level| spell(level).replace(':', "%3A")).collect::<Vec<_>>().join(":")
}

pub fn spell_full(catalog: &str, path: &[String], name: &str) -> String {
    format!("{}.{}.{}", spell(catalog), spell_path(path), spell(name))
}

pub fn read(spelled: &str) -> String {
    percent_decode_str(spelled).decode_utf8_lossy().into_owned()
}

pub fn read_path(spelled: &str) -> Vec<String> {
    spelled.split(':').map(read).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_is_one_part_and_is_read_back() {
        for name in ["plain", "a.b", "a:b", "100%", "%2E", "Größe 1"] {
            let path = [name.to_owned(), "x".to_owned()];
            assert_eq!(spell_full(name, &path, name).split('.').count(), 3);
            assert_eq!(read(&spell(name)), name);
            assert_eq!(read_path(&spell_path(&path)), path);
        }
    }
}
