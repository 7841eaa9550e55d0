//! Splitting names and text into words. Assets and queries go through the same code.

use std::ops::Range;

/// Longer words are cut, in assets and queries alike.
const LONGEST_WORD: usize = 64;

/// Small letters that are searched as another.
const PLAIN_LETTERS: [(&str, &str); 23] = [
    ("àáâãäåāăą", "a"),
    ("çćĉċč", "c"),
    ("ďđ", "d"),
    ("èéêëēĕėęě", "e"),
    ("ĝğġģ", "g"),
    ("ĥħ", "h"),
    ("ìíîïĩīĭįı", "i"),
    ("ĵ", "j"),
    ("ķ", "k"),
    ("ĺļľŀł", "l"),
    ("ñńņň", "n"),
    ("òóôõöøōŏő", "o"),
    ("ŕŗř", "r"),
    ("śŝşšș", "s"),
    ("ţťŧț", "t"),
    ("ùúûüũūŭůűų", "u"),
    ("ŵ", "w"),
    ("ýÿŷ", "y"),
    ("źżž", "z"),
    ("ß", "ss"),
    ("æ", "ae"),
    ("œ", "oe"),
    ("ς", "σ"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Separator,
    Capital,
    /// A small letter, or one of a script without case.
    Letter,
    Digit,
    /// Of a script that does not mark where words end.
    Unspaced,
}

/// A table, since nearly every letter that discovery reads goes through it.
const ASCII_CLASSES: [Class; 128] = {
    let (mut classes, mut code) = ([Class::Separator; 128], 0);
    while code < classes.len() {
        classes[code] = match code as u8 {
            b'a'..=b'z' => Class::Letter,
            b'A'..=b'Z' => Class::Capital,
            b'0'..=b'9' => Class::Digit,
            _ => Class::Separator,
        };
        code += 1;
    }
    classes
};

fn class_of(letter: char) -> Class {
    match letter {
        '\0'..='\u{7f}' => ASCII_CLASSES[letter as usize],
        // The Indic full stops and the Japanese middle dot, which lie in the ranges below.
        '\u{964}' | '\u{965}' | '\u{30fb}' => Class::Separator,
        // Indic scripts, some of whose signs Unicode does not count as letters.
        '\u{900}'..='\u{dff}' => Class::Letter,
        // Thai and Lao, Myanmar, Khmer, kana, Han, Hangul.
        '\u{e00}'..='\u{eff}'
        | '\u{1000}'..='\u{109f}'
        | '\u{1780}'..='\u{17ff}'
        | '\u{3005}'..='\u{3007}'
        | '\u{3040}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ff9f}'
        | '\u{20000}'..='\u{3ffff}' => Class::Unspaced,
        _ if letter.is_uppercase() => Class::Capital,
        _ if letter.is_alphabetic() => Class::Letter,
        _ if letter.is_numeric() => Class::Digit,
        _ => Class::Separator,
    }
}

fn is_accent(letter: char) -> bool {
    matches!(letter, '\u{300}'..='\u{36f}')
}

/// Full-width Latin letters and digits become ASCII.
fn narrow(letter: char) -> char {
    match letter {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(letter) - 0xfee0).unwrap_or(letter),
        _ => letter,
    }
}

fn push_folded(text: &mut String, letter: char) {
    if letter.is_ascii() {
        text.push(letter.to_ascii_lowercase());
        return;
    }
    for small in letter.to_lowercase().filter(|small| !is_accent(*small)) {
        let mut plain = PLAIN_LETTERS.iter().take_while(|_| small <= 'ς');
        match plain.find(|(letters, _)| letters.contains(small)) {
            Some((_, plain)) => text.push_str(plain),
            None => text.push(small),
        }
    }
}

pub(super) fn clipped(word: &str) -> &str {
    &word[..word.floor_char_boundary(LONGEST_WORD)]
}

pub(super) fn is_unspaced(word: &str) -> bool {
    word.starts_with(|letter| class_of(letter) == Class::Unspaced)
}

/// The words of one text, in lower case and without accents. It can be reused, to save allocations.
#[derive(Default)]
pub(super) struct Split {
    /// The words with nothing between them. The ranges point into it.
    joined: String,
    /// An unspaced script gives each pair of neighbouring characters.
    words: Vec<Range<usize>>,
    /// What else the text is found by: a compound such as `PostgreSQL` as one word, and the last
    /// character of an unspaced stretch, which starts no pair.
    extras: Vec<Range<usize>>,
    letters: Vec<(char, Class)>,
}

impl Split {
    pub fn of(text: &str) -> Self {
        let mut split = Self::default();
        split.read(text);
        split
    }

    pub fn read(&mut self, text: &str) {
        let mut letters = std::mem::take(&mut self.letters);
        letters.clear();
        if text.is_ascii() {
            letters
                .extend(text.bytes().map(|byte| (char::from(byte), ASCII_CLASSES[usize::from(byte & 0x7f)])));
        } else {
            letters
                .extend(text.chars().filter(|it| !is_accent(*it)).map(narrow).map(|it| (it, class_of(it))));
        }
        self.joined.clear();
        self.words.clear();
        self.extras.clear();
        for run in letters.split(|(_, class)| *class == Class::Separator) {
            for stretch in
                run.chunk_by(|left, right| (left.1 == Class::Unspaced) == (right.1 == Class::Unspaced))
            {
                if stretch[0].1 == Class::Unspaced {
                    self.add_pairs(stretch);
                } else {
                    self.add_words(stretch);
                }
            }
        }
        self.letters = letters;
    }

    fn add_pairs(&mut self, letters: &[(char, Class)]) {
        let mut previous = None;
        for (letter, _) in letters {
            let start = self.joined.len();
            self.joined.push(*letter);
            if let Some(previous) = previous.replace(start) {
                self.words.push(previous..self.joined.len());
            }
        }
        let list = if letters.len() == 1 { &mut self.words } else { &mut self.extras };
        list.extend(previous.map(|last| last..self.joined.len()));
    }

    fn add_words(&mut self, letters: &[(char, Class)]) {
        let first = self.joined.len();
        let mut start = first;
        for (index, (letter, _)) in letters.iter().enumerate() {
            if index > 0 && starts_word(letters[index - 1].1, &letters[index..]) {
                self.words.push(start..self.joined.len());
                start = self.joined.len();
            }
            push_folded(&mut self.joined, *letter);
        }
        self.words.push(start..self.joined.len());
        if start != first {
            self.extras.push(first..self.joined.len());
        }
    }

    pub fn joined(&self) -> &str {
        &self.joined
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(|range| clipped(&self.joined[range.clone()]))
    }

    /// All that finds this text. A name is also found by its words written as one.
    pub fn keys(&self, is_name: bool) -> impl Iterator<Item = &str> {
        let whole = (is_name && self.words.len() > 1).then_some(0..self.joined.len());
        let ranges = self.words.iter().chain(&self.extras).cloned().chain(whole);
        ranges.map(|range| clipped(&self.joined[range]))
    }
}

fn starts_word(before: Class, rest: &[(char, Class)]) -> bool {
    match (before, rest) {
        // The plural of an acronym, as in `userIDs`.
        (
            Class::Capital,
            [(_, Class::Capital), ('s', _)] | [(_, Class::Capital), ('s', _), (_, Class::Capital), ..],
        ) => false,
        // The end of an acronym, as in `HTTPServer`.
        (Class::Capital, [(_, Class::Capital), (_, Class::Letter), ..]) => true,
        (Class::Capital, [(_, Class::Letter), ..]) => false,
        _ => rest.first().is_some_and(|(_, class)| *class != before),
    }
}

#[cfg(test)]
mod properties;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_split_into_words() {
        for (text, words) in [
            ("order_items", "order items"),
            ("parseHTTPServer2024v", "parse http server 2024 v"),
            ("userIDs", "user ids"),
            ("Größe cafe\u{301} İL", "grosse cafe il"),
            ("ЗаказыКлиентов", "заказы клиентов"),
            ("客户订单ＩＤ_表", "客户 户订 订单 id 表"),
            ("ग्राहक सूची", "ग्राहक सूची"),
            ("'\"*:&|!\\\0", ""),
        ] {
            assert_eq!(Split::of(text).words().collect::<Vec<_>>().join(" "), words);
        }
    }

    #[test]
    fn a_name_is_also_found_by_its_compounds() {
        let split = Split::of("iPhone_订单");
        assert_eq!(
            split.keys(true).collect::<Vec<_>>(),
            ["i", "phone", "订单", "iphone", "单", "iphone订单"]
        );
    }
}
