//! Reading CSV as people save it.

mod header;
mod layout;
mod records;

use std::sync::Arc;

use deltalake::arrow::{
    array::{ArrayRef, StringBuilder},
    datatypes::{Field, Schema},
};
use tarn_proto::FileOptions;

use self::{
    layout::Layout,
    records::{Ahead, Record, Records},
};
use super::{
    lines::Source,
    scan::{BATCH_BYTES, BATCH_ROWS, Batches, CELL_BYTES, Checked, Emit},
    shown,
    types::{Notation, Scalar, Spelling, Survey, Wishes, looks_like_data},
};
use crate::error::{Error, Result};

const TOTALS: [&str; 7] = ["total", "totals", "grand total", "sum", "summe", "gesamt", "totaal"];

struct Csv {
    source: Source,
    layout: Layout,
    has_header: bool,
    notation: Notation,
    /// For each field. One that has neither a name nor a value has none, and is left out.
    types: Vec<Option<Scalar>>,
    row_count: u64,
}

pub fn check(source: Source, options: &FileOptions, wishes: &Wishes) -> Result<Checked> {
    let mut notes = Vec::new();
    let layout = layout::find(&source, options, &mut notes)?;
    let Some(first) = Records::open(&source, layout.delimiter, layout.skip_lines)?.read()?.cloned() else {
        let skipped = options.skip_lines.is_some_and(|count| count > 0);
        return Err(Error::invalid(if skipped {
            "nothing is left after --skip-lines"
        } else {
            "the file is empty"
        }));
    };
    let notation = Notation {
        decimal_comma: options.decimal_comma,
        is_continental: layout.delimiter == ';',
        date_format: options.date_format.clone(),
    };
    let has_header = !options.no_header;
    let mut csv = Csv { source, layout, has_header, notation, types: Vec::new(), row_count: 0 };
    let names: Vec<String> = if has_header {
        header::names(&first, &mut notes)
    } else {
        (0..first.width()).map(header::unnamed).collect()
    };
    wishes.check_names(&names)?;
    let mut surveys: Vec<Survey> = names.into_iter().map(|name| Survey::new(name, wishes)).collect();
    let has_values = csv.survey(&first, options, &mut surveys)?;

    if csv.row_count == 0 && surveys.iter().any(Survey::needs_values) {
        notes.push(
            "there are no rows to tell types from, so new columns are text; --type gives them others".into(),
        );
    }

    let mut fields = Vec::new();
    for ((survey, has_values), written) in surveys.iter().zip(has_values).zip(first.fields()) {
        if has_header && written.is_empty() {
            if !has_values {
                csv.types.push(None);
                continue;
            }
            notes.push(format!("a column that has no name in the header is named {}", shown(&survey.column)));
        }
        let scalar = survey.conclude(&csv.notation, &mut notes)?;
        csv.types.push(Some(scalar));
        fields.push(Field::new(&survey.column, scalar.data_type(), true));
    }
    Ok(Checked {
        schema: Arc::new(Schema::new(fields)),
        row_count: csv.row_count,
        notes,
        batches: Arc::new(csv),
    })
}

impl Csv {
    fn rows(&self) -> Result<Ahead> {
        let mut records = Records::open(&self.source, self.layout.delimiter, self.layout.skip_lines)?;
        if self.has_header {
            records.read()?;
        }
        Ahead::start(records)
    }

    fn count_rows(&self) -> Result<u64> {
        let (mut rows, mut count) = (self.rows()?, 0);
        while rows.read()?.is_some() {
            count += 1;
        }
        Ok(count)
    }

    /// Checks and counts the rows. Returns, for each column, whether it has any value.
    fn survey(&mut self, first: &Record, options: &FileOptions, surveys: &mut [Survey]) -> Result<Vec<bool>> {
        let most_rows = match options.skip_last_rows {
            None | Some(0) => u64::MAX,
            Some(count) => self.count_rows()?.saturating_sub(u64::from(count)),
        };
        let narrowest = if options.pad_short_rows { 0 } else { first.extent() };
        let mut has_values = vec![false; surveys.len()];
        let (mut rows, mut totals_line) = (self.rows()?, None);
        while self.row_count < most_rows {
            let Some(row) = rows.read()? else { break };
            if row.width() < narrowest || (row.width() > first.width() && row.extent() > first.width()) {
                return Err(self.ragged(row, first));
            }
            for ((text, survey), has_values) in row.fields().zip(surveys.iter_mut()).zip(&mut has_values) {
                if !text.is_empty() {
                    *has_values = true;
                    survey.observe(text, Spelling::Bare, row.line, &self.notation);
                }
            }
            totals_line = (self.row_count > 0 && is_totals(row)).then_some(row.line);
            self.row_count += 1;
        }
        match totals_line.filter(|_| options.skip_last_rows.is_none()) {
            Some(line) => Err(Error::invalid(format!(
                "line {line} looks like a row of totals; give --skip-last-rows 1 to leave it out, \
                 or --skip-last-rows 0 to keep it"
            ))),
            None => Ok(has_values),
        }
    }

    fn ragged(&self, row: &Record, first: &Record) -> Error {
        let advice = if row.width() < first.width() {
            "give --pad-short-rows if its last values are empty, or --skip-last-rows if it is a footer"
        } else if first.width() == 1 {
            "give --skip-lines if that is a title, or --delimiter or --decimal-comma if there is one column"
        } else {
            "put quotes around a value that holds the delimiter, or give --delimiter or --skip-lines"
        };
        Error::invalid(format!(
            "line {} has {} fields where line {} has {}, with {:?} as the delimiter; {advice}",
            row.line,
            row.width(),
            first.line,
            first.width(),
            self.layout.delimiter
        ))
    }

    fn convert(&self, texts: &mut [StringBuilder]) -> Result<Vec<ArrayRef>> {
        let columns = texts.iter_mut().map(StringBuilder::finish).zip(&self.types);
        columns
            .filter_map(|(texts, scalar)| scalar.map(|scalar| scalar.convert(texts, &self.notation)))
            .collect()
    }
}

fn is_totals(row: &Record) -> bool {
    let mut values = row.fields().filter(|field| !field.is_empty());
    let label = values.next().unwrap_or_default().trim_end_matches(':');
    TOTALS.iter().any(|word| label.eq_ignore_ascii_case(word)) && values.any(looks_like_data)
}

impl Batches for Csv {
    fn read(&self, emit: &mut Emit<'_>) -> Result<()> {
        let mut texts: Vec<StringBuilder> =
            self.types.iter().map(|_| StringBuilder::with_capacity(0, 0)).collect();
        let (mut rows, mut count, mut size) = (self.rows()?, 0, 0);
        for left in (0..self.row_count).rev() {
            let row =
                rows.read()?.ok_or_else(|| Error::internal("a file has changed since it was checked"))?;
            let mut fields = row.fields();
            for column in &mut texts {
                column.append_option(fields.next().filter(|text| !text.is_empty()));
            }
            count += 1;
            size += row.size() + texts.len() * CELL_BYTES;
            if left == 0 || count == BATCH_ROWS || size >= BATCH_BYTES {
                emit(self.convert(&mut texts)?, count)?;
                (count, size) = (0, 0);
            }
        }
        Ok(())
    }
}
