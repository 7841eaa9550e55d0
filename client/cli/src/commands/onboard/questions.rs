//! Asking on standard error, and reading answers from a terminal or a pipe.

use std::io::{self, BufRead, IsTerminal, Read, Write};

use crate::{
    Failure,
    failure::Result,
    output::{note, text::printable},
};

const LONGEST_ANSWER: usize = 128 << 10;

pub fn say(line: impl AsRef<str>) {
    note(printable(line.as_ref()));
}

/// Indented. A lone carriage return ends a line, as it does for Python, so code cannot pass for a comment.
pub fn quote(text: &str) {
    for line in text.lines().flat_map(|line| line.split('\r')) {
        say(format!("  {}", line.replace('\t', "    ")));
    }
}

pub fn heading(number: u8, title: &str) {
    note(format!("\nStep {number} of 6: {title}"));
}

pub fn complain(failure: &Failure) {
    note(format!("error: {failure}"));
}

fn unreadable(error: io::Error) -> Failure {
    Failure::Failed(format!("cannot read the answer: {error}"))
}

fn prompt(question: &str) {
    // A terminal ends the line when it echoes the answer.
    let end = if io::stdin().is_terminal() { ' ' } else { '\n' };
    _ = write!(io::stderr().lock(), "{}{end}", printable(question));
}

/// One line, without the blanks around it. It fails at the end of the input.
pub fn ask(question: &str) -> Result<String> {
    prompt(question);
    let mut line = String::new();
    match io::stdin().lock().take(LONGEST_ANSWER as u64 + 1).read_line(&mut line).map_err(unreadable)? {
        0 => Err(Failure::failed("the input ended before the last question; --yes asks none")),
        length if length > LONGEST_ANSWER => {
            Err(Failure::Failed(format!("an answer may be at most {} KiB", LONGEST_ANSWER >> 10)))
        }
        _ => Ok(line.trim_start_matches('\u{feff}').trim().to_owned()),
    }
}

/// A terminal does not echo the answer.
pub fn ask_hidden(question: &str) -> Result<String> {
    let terminal = console::Term::stderr();
    if !(io::stdin().is_terminal() && terminal.is_term()) {
        return ask(question);
    }
    prompt(question);
    Ok(terminal.read_secure_line().map_err(unreadable)?.trim().to_owned())
}

pub fn confirm(question: &str, default: bool) -> Result<bool> {
    loop {
        match ask(&format!("{question} {}", if default { "[Y/n]" } else { "[y/N]" }))?.to_lowercase().as_str()
        {
            "" => return Ok(default),
            "y" | "yes" => return Ok(true),
            "n" | "no" => return Ok(false),
            _ => say("Answer y or n."),
        }
    }
}
