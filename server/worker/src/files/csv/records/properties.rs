use proptest::{collection::vec, prelude::*, sample::select};

use super::Record;

/// Nothing if the text is refused, or ends within quotes.
fn fields(text: &str, delimiter: char) -> Option<Vec<String>> {
    let (mut record, mut is_quoted) = (Record::default(), false);
    for line in text.split_inclusive('\n') {
        is_quoted = record.add_line(line, delimiter, is_quoted).ok()?;
    }
    (!is_quoted).then(|| record.fields().map(String::from).collect())
}

proptest! {
    #[test]
    fn quoted_fields_come_back_whatever_they_hold(
        given in vec("(a|é|\"|,|;|§| |\\t|\\r|\\n|.){0,5}", 1..5),
        delimiter in select(vec![',', ';', '\t', '§']),
        padding in " ?",
    ) {
        let quoted: Vec<String> =
            given.iter().map(|field| format!("{padding}\"{}\"{padding}", field.replace('"', "\"\""))).collect();
        assert_eq!(fields(&(quoted.join(&delimiter.to_string()) + "\r\n"), delimiter), Some(given));
    }

    #[test]
    fn a_line_has_no_more_fields_than_its_delimiters_make(line in "(a|é|\"|,| |.){0,10}") {
        let (found, most) = (fields(&format!("{line}\n"), ','), line.matches(',').count() + 1);
        assert!(found.as_ref().is_none_or(|found| found.len() <= most));
        assert!(line.contains('"') || found.is_some_and(|found| found.len() == most));
    }
}
