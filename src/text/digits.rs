//! Numbers as digits, straight into their place in a text. `format!` would take longer than the rest of a draw.

/// Crockford's alphabet. It has one case, so texts stay distinct in a case-insensitive column.
pub const BASE32: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";

#[inline]
pub fn write_base32(number: u64, digits: &mut [u8]) {
    for (place, digit) in digits.iter_mut().rev().enumerate() {
        *digit = BASE32[(number >> (5 * place)) as usize % 32];
    }
}

/// Fills `digits` from the right, two at a time, and so pads with zeros.
#[inline]
pub fn write_decimal(mut number: u64, digits: &mut [u8]) {
    static PAIRS: [[u8; 2]; 100] = {
        let (mut pairs, mut two) = ([[0; 2]; 100], 0);
        while two < 100 {
            pairs[two as usize] = [b'0' + two / 10, b'0' + two % 10];
            two += 1;
        }
        pairs
    };
    let (odd, pairs) = digits.as_rchunks_mut::<2>();
    for pair in pairs.iter_mut().rev() {
        (*pair, number) = (PAIRS[(number % 100) as usize], number / 100);
    }
    if let [digit] = odd {
        (*digit, number) = (b'0' + (number % 10) as u8, number / 10);
    }
    assert!(number == 0, "a number is wider than its format");
}

/// `text` has 36 bytes.
#[inline]
pub fn write_uuid(uuid: u128, text: &mut [u8]) {
    let [a, b, c, d] = [96, 64, 32, 0].map(|shift| hex((uuid >> shift) as u32));
    for (start, digits) in [(0, &a[..]), (9, &b[..4]), (14, &b[4..]), (19, &c[..4]), (24, &c[4..]), (28, &d[..])] {
        text[start..][..digits.len()].copy_from_slice(digits);
    }
    [text[8], text[13], text[18], text[23]] = [b'-'; 4];
}

/// Works on all eight digits at once, each in a byte of one word.
fn hex(number: u32) -> [u8; 8] {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let halves = (u64::from(number) << 16 | u64::from(number)) & 0x0000_ffff_0000_ffff;
    let bytes = (halves << 8 | halves) & 0x00ff_00ff_00ff_00ff;
    let digits = (bytes << 4 | bytes) & (ONES * 0xf);
    let are_letters = (digits + ONES * 6) >> 4 & ONES;
    (digits + ONES * u64::from(b'0') + are_letters * u64::from(b'a' - b'0' - 10)).to_be_bytes()
}
