//! Numbers as they are written, before anything is rounded.

/// A number in the plain form: `-1234.5e6`.
pub struct Number<'a> {
    pub sign: &'a str,
    pub whole: &'a str,
    /// Empty if there is no point.
    pub fraction: &'a str,
    pub exponent: Option<i16>,
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len()))
}

impl<'a> Number<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (sign, unsigned) = text.split_at(usize::from(text.starts_with(['-', '+'])));
        let (whole, rest) = split_digits(unsigned);
        let (fraction, rest) = match rest.strip_prefix('.').map(split_digits) {
            Some(("", _)) => return None,
            Some(parts) => parts,
            None if whole.is_empty() => return None,
            None => ("", rest),
        };
        let exponent = match rest {
            "" => None,
            _ => Some(rest.strip_prefix(['e', 'E'])?.parse::<i16>().ok()?),
        };
        Some(Self { sign, whole, fraction, exponent })
    }

    pub fn is_whole(&self) -> bool {
        self.fraction.is_empty() && self.exponent.is_none()
    }

    /// Such as the postcode `01234` or the phone number `+4930123`, which a number would not give back.
    pub fn is_code(&self) -> bool {
        (self.whole.len() > 1 && self.whole.starts_with('0'))
            || (self.sign == "+" && self.is_whole() && self.whole.len() > 6)
    }

    pub fn significant_digits(&self) -> usize {
        let fraction = self.fraction.trim_end_matches('0');
        match self.whole.trim_start_matches('0') {
            "" => fraction.trim_start_matches('0').len(),
            whole => whole.len() + fraction.len(),
        }
    }

    /// A double keeps any 15 digits, and is printed with up to 17. An exponent shows that it was one.
    pub fn outgrows_double(&self) -> bool {
        if self.exponent.is_some() || self.whole.len() + self.fraction.len() <= 15 {
            return false;
        }
        let digits = self.significant_digits();
        digits > 17 || (digits > 15 && self.whole.len() > 12)
    }

    /// The number times ten to the `scale`, if that is whole.
    pub fn scaled(&self, scale: i8) -> Option<i128> {
        let fraction = self.fraction.trim_end_matches('0');
        let mut digits = self.whole.bytes().chain(fraction.bytes());
        let size = digits
            .try_fold(0_i128, |sum, digit| sum.checked_mul(10)?.checked_add(i128::from(digit - b'0')))?;
        let shift =
            i64::from(scale) + i64::from(self.exponent.unwrap_or(0)) - i64::try_from(fraction.len()).ok()?;
        let power = 10_i128.checked_pow(u32::try_from(shift.unsigned_abs()).ok()?)?;
        let size =
            if shift >= 0 { size.checked_mul(power)? } else { (size % power == 0).then(|| size / power)? };
        Some(if self.sign == "-" { -size } else { size })
    }
}

/// The plain form of a number that may have a decimal comma, marks between thousands, or a typeset minus.
pub fn respell(text: &str, decimal_comma: bool) -> Option<String> {
    let (point, mark) = if decimal_comma { (',', '.') } else { ('.', ',') };
    let (sign, unsigned) = match text.strip_prefix(['-', '\u{2212}']) {
        Some(rest) => ("-", rest),
        None => ("", text),
    };
    let (whole, fraction) = match unsigned.split_once(point) {
        Some((whole, fraction)) => (whole, Some(fraction)),
        None => (unsigned, None),
    };
    // Without a fraction, digits with plain spaces between them are more often a phone number.
    let space = if fraction.is_some() { ' ' } else { mark };
    let mut groups = whole.split([mark, space, '\u{a0}', '\u{202f}', '\'', '\u{2019}']);
    let first = groups.next()?;
    let may_be_grouped = matches!(first.len(), 1..=3) && !first.starts_with('0');
    let mut plain = String::with_capacity(text.len());
    plain.extend([sign, first]);
    for group in groups {
        if !may_be_grouped || group.len() != 3 || !group.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        plain.push_str(group);
    }
    if let Some(fraction) = fraction {
        plain.extend([".", fraction]);
    }
    Number::parse(&plain).is_some().then_some(plain)
}

pub fn is_not_finite(text: &str) -> bool {
    let word = text.strip_prefix(['-', '+']).unwrap_or(text);
    ["nan", "inf", "infinity"].iter().any(|known| word.eq_ignore_ascii_case(known))
}

/// `None` if the number is too large or too small for a double.
pub fn double(plain: &str) -> Option<f64> {
    let value: f64 = plain.parse().ok()?;
    let is_zero = || Number::parse(plain).is_some_and(|number| number.significant_digits() == 0);
    (value.is_normal() || value.is_subnormal() || is_not_finite(plain) || is_zero()).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scaling_loses_no_digit() {
        let scaled = |text, scale| Number::parse(text).unwrap().scaled(scale);
        assert_eq!(scaled("-12.50", 1), Some(-125));
        assert_eq!(scaled("1.2E+03", 0), Some(1200));
        assert_eq!(scaled("12.55", 1), None);
        assert_eq!(scaled("1e300", 0), None);
    }

    #[test]
    fn thousands_come_in_threes() {
        assert_eq!(respell("\u{2212}1.234,5", true).as_deref(), Some("-1234.5"));
        assert_eq!(respell("1,234,567.5", false).as_deref(), Some("1234567.5"));
        for text in ["12,5", "0,123", "1,2e5", "555 123 456", "", "-", "1."] {
            assert_eq!(respell(text, false), None, "{text}");
        }
    }

    #[test]
    fn a_double_is_neither_infinite_nor_zero_by_accident() {
        assert_eq!([double("1e999"), double("1e-999"), double("0.0")], [None, None, Some(0.0)]);
    }
}
