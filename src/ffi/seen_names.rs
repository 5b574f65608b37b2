//! Finds a sequence by the address of its name, which saves `idgen_next` measuring and hashing it.
//!
//! Most C programs pass the same string every time. The address is only a hint: the text is still
//! compared. Each slot is written once, so that threads whose names move about share no write.

use std::ffi::{CStr, CString, c_char};

use once_cell::race::OnceBox;

use crate::sequence::Sequence;

const SLOT_BITS: u32 = 8;

pub struct SeenNames([OnceBox<Seen>; 1 << SLOT_BITS]);

struct Seen {
    address: usize,
    name: CString,
    sequence: Sequence,
}

impl SeenNames {
    pub fn new() -> Self {
        Self(std::array::from_fn(|_| OnceBox::new()))
    }

    /// `name` must be a C string.
    #[inline(always)]
    pub unsafe fn get(&self, name: *const c_char) -> Option<&Sequence> {
        let seen = self.slot(name).get().filter(|seen| seen.address == name.addr())?;
        // SAFETY: both are C strings.
        (unsafe { libc::strcmp(seen.name.as_ptr(), name) } == 0).then_some(&seen.sequence)
    }

    #[inline(always)]
    pub fn note(&self, name: &CStr, sequence: &Sequence) {
        let slot = self.slot(name.as_ptr());
        if slot.get().is_none() {
            fill(slot, name, sequence);
        }
    }

    #[inline(always)]
    fn slot(&self, name: *const c_char) -> &OnceBox<Seen> {
        // The multiplication spreads literals, which lie side by side, and aligned heap strings alike.
        &self.0[((name.addr() as u32).wrapping_mul(0x9e37_79b9) >> (u32::BITS - SLOT_BITS)) as usize]
    }
}

#[cold]
fn fill(slot: &OnceBox<Seen>, name: &CStr, sequence: &Sequence) {
    let _ = slot.set(Box::new(Seen { address: name.as_ptr().addr(), name: name.into(), sequence: sequence.clone() }));
}
