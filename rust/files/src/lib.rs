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
    detector.feed(content, true);
    detector.guess(None, Utf8Detection::Allow)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_survive_their_encodings() {
        let polish = "sklep\nŁódź\nKraków\nGdańsk\n";
        assert_eq!(decode(&encoding_rs::WINDOWS_1250.encode(polish).0), polish);
        assert_eq!(decode(b"\xff\xfey\0\xe9\0"), "yé");
        assert!(matches!(decode(polish.as_bytes()), Cow::Borrowed(_)));
    }
}
