//! A file's bytes go in, and UTF-8 text comes out: `tercet.io` finds the table in that.

mod cell;
mod workbook;

pub use workbook::{Error, Limits, Sheet, SheetName, Workbook};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use std::borrow::Cow;

/// The number of a line that is not UTF-8, in a text that otherwise is.
#[derive(Debug, PartialEq, Eq)]
pub struct StrayLine(pub usize);

/// The text in the encoding that its byte-order mark names, or else in the likeliest.
pub fn decode(content: &[u8]) -> Result<Cow<'_, str>, StrayLine> {
    // The detector would say the same of valid UTF-8, at a hundredth of the speed.
    let valid = Encoding::utf8_valid_up_to(content);
    if valid == content.len() {
        return Ok(UTF_8.decode(content).0);
    }
    let lines = |bytes| <[u8]>::split(bytes, |&byte| byte == b'\n');
    let lead: isize = lines(content)
        .filter(|line| !line.is_ascii())
        .map(|line| if str::from_utf8(line).is_ok() { 1 } else { -1 })
        .sum();
    // Any other encoding would garble every name that is right.
    if Encoding::for_bom(content).map_or(lead >= 0, |(marked, _)| marked == UTF_8) {
        return Err(StrayLine(lines(&content[..valid]).count()));
    }
    Ok(likeliest_encoding(content).decode(content).0)
}

fn likeliest_encoding(content: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let words: Vec<u8> =
        (0..content.len()).filter(|&at| !is_sign(content, at)).map(|at| content[at]).collect();
    detector.feed(&words, true);
    detector.guess(None, Utf8Detection::Deny)
}

/// Whether a byte is the sign of `£5`, `¥5`, `m³` or `µg` in Windows-1252. The detector knows prose, where a
/// lone `£` is likelier the Polish `Ł`, so it must not see these.
fn is_sign(content: &[u8], at: usize) -> bool {
    let before = || if at == 0 { b' ' } else { content[at - 1] };
    let after = || content.get(at + 1).copied().unwrap_or(b' ');
    let parts_words = |byte: u8| byte.is_ascii() && !byte.is_ascii_alphabetic();
    match char::from(content[at]) {
        '£' | '¥' => parts_words(before()) && parts_words(after()),
        '³' => before() == b'm' && parts_words(after()),
        'µ' => parts_words(before()) && after() == b'g',
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_survive_their_encodings() {
        let polish = "sklep\nŁódź\nKraków\nGdańsk\n";
        assert_eq!(decode(&encoding_rs::WINDOWS_1250.encode(polish).0).unwrap(), polish);
        assert_eq!(decode(b"Caf\xe9,\xa31.50,\xb5g/m\xb3").unwrap(), "Café,£1.50,µg/m³");
        assert_eq!(decode(b"\xff\xfey\0\xe9\0").unwrap(), "yé");
        assert!(matches!(decode(polish.as_bytes()), Ok(Cow::Borrowed(_))));
        assert_eq!(decode(&[polish.as_bytes(), b"Caf\xe9"].concat()), Err(StrayLine(5)));
    }
}
