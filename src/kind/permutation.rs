//! A keyed permutation of the numbers below a limit: FF1 of NIST SP 800-38G, on bits.
//!
//! It is a stored format, since its results are in users' tables. `docs/maintainers/formats.md` specifies it.

use aes::Aes256Enc;
use fpe::ff1::{FF1, NumeralString, NumeralStringError, Operations};
use sha2::{Digest, Sha256};

/// FF1 wants at least a million values.
pub const FEWEST_BITS: u32 = 20;

pub struct Permutation {
    cipher: FF1<Aes256Enc>,
    tweak: Box<[u8]>,
    limit: u64,
    bits: u32,
}

impl Permutation {
    /// `limit` is from 1 to 2^63. The `tweak` gives each sequence its own order under one key.
    pub fn new(key: &str, tweak: &str, limit: u64) -> Self {
        let cipher = FF1::new(&Sha256::digest(key), 2).expect("2 is a radix");
        let bits = (u64::BITS - (limit - 1).leading_zeros()).max(FEWEST_BITS);
        Self { cipher, tweak: tweak.as_bytes().into(), limit, bits }
    }

    pub fn apply(&self, number: u64) -> u64 {
        self.walk(number, |bits| self.cipher.encrypt(&self.tweak, bits))
    }

    pub fn undo(&self, number: u64) -> u64 {
        self.walk(number, |bits| self.cipher.decrypt(&self.tweak, bits))
    }

    /// Cycle walking. The cipher permutes all numbers of `bits` bits, so it is applied again until the result is
    /// below the limit. That permutes the numbers below the limit, and always ends, at the latest back at
    /// `number`.
    fn walk(&self, number: u64, step: impl Fn(&Bits) -> Result<Bits, NumeralStringError>) -> u64 {
        assert!(number < self.limit, "a number outside the range was about to be scrambled");
        let mut bits = Bits { value: number, count: self.bits };
        loop {
            bits = step(&bits).expect("FF1 takes 20 bits or more");
            if bits.value < self.limit {
                return bits.value;
            }
        }
    }
}

/// A string of bits, the highest first. The `fpe` crate's own strings allocate big integers, and are far slower.
struct Bits {
    value: u64,
    count: u32,
}

impl Bits {
    fn lowest(value: u64, count: u32) -> Self {
        Self { value: value & ((1 << count) - 1), count }
    }
}

impl NumeralString for Bits {
    type Ops = Self;

    fn is_valid(&self, radix: u32) -> bool {
        radix == 2
    }

    fn numeral_count(&self) -> usize {
        self.count as usize
    }

    fn split(&self) -> (Self, Self) {
        let low = self.count.div_ceil(2);
        (Self::lowest(self.value >> low, self.count - low), Self::lowest(self.value, low))
    }

    fn concat(high: Self, low: Self) -> Self {
        Self { value: high.value << low.count | low.value, count: high.count + low.count }
    }
}

/// The last few of eight bytes.
struct Tail([u8; 8], usize);

impl AsRef<[u8]> for Tail {
    fn as_ref(&self) -> &[u8] {
        &self.0[8 - self.1..]
    }
}

impl Operations for Bits {
    type Bytes = Tail;

    fn numeral_count(&self) -> usize {
        self.count as usize
    }

    fn to_be_bytes(&self, _radix: u32, bytes: usize) -> Tail {
        Tail(self.value.to_be_bytes(), bytes)
    }

    fn add_mod_exp(self, other: impl Iterator<Item = u8>, _radix: u32, count: usize) -> Self {
        Self::lowest(self.value.wrapping_add(big_endian(other)), count as u32)
    }

    fn sub_mod_exp(self, other: impl Iterator<Item = u8>, _radix: u32, count: usize) -> Self {
        Self::lowest(self.value.wrapping_sub(big_endian(other)), count as u32)
    }
}

/// Modulo 2^64.
pub fn big_endian(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0, |number, byte| number << 8 | u64::from(byte))
}

#[cfg(test)]
mod tests {
    use fpe::ff1::FlexibleNumeralString;

    use super::*;

    #[test]
    fn our_bits_give_what_the_librarys_own_strings_give() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in FEWEST_BITS..=63 {
            let permutation = Permutation::new("a key of sixteen bytes", "users", 1 << count);
            let number = random.u64(..1 << count);
            let bits = Vec::from_iter((0..count).rev().map(|place| (number >> place & 1) as u16));
            let theirs = permutation.cipher.encrypt(b"users", &FlexibleNumeralString::from(bits)).unwrap();
            let theirs = Vec::from(theirs).into_iter().fold(0, |number, bit| number << 1 | u64::from(bit));
            assert_eq!((permutation.apply(number), permutation.undo(theirs)), (theirs, number), "{count} bits");
        }
    }
}
