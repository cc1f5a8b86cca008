//! A file's bytes go in, and UTF-8 text comes out: `tercet.io` finds the table in that.

mod cell;
mod workbook;

pub use workbook::{Error, Limits, Sheet, SheetName, Workbook};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use std::borrow::Cow;

/// The text in the encoding that its byte-order mark names, or else in the likeliest.
pub fn decode(content: &[u8]) -> Cow<'_, str> {
    // The detector would say the same of valid UTF-8, at a hundredth of the speed.
    let is_utf8 = Encoding::utf8_valid_up_to(content) == content.len();
    let encoding = if is_utf8 { UTF_8 } else { likeliest_encoding(content) };
    encoding.decode(content).0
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
        assert_eq!(decode(&encoding_rs::WINDOWS_1250.encode(polish).0), polish);
        assert_eq!(decode(b"Caf\xe9,\xa31.50,\xb5g/m\xb3"), "Café,£1.50,µg/m³");
        assert_eq!(decode(b"\xff\xfey\0\xe9\0"), "yé");
        assert!(matches!(decode(polish.as_bytes()), Cow::Borrowed(_)));
    }
}
