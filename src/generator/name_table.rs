//! Finds a sequence by name without a lock or a shared write.
//!
//! An insert-only hash table. It grows by publishing a larger copy and keeps the old ones, which
//! readers may still be in. Every write is one pointer store, so a fork finds it whole.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use once_cell::race::OnceBox;

use crate::name::DEFAULT_SEQUENCE;
use crate::sequence::Sequence;

const FIRST_TABLE_SLOTS: usize = 64;
const KEY_BYTES: usize = 16;

pub struct NameTable {
    /// Each twice the size of the one before, and at most half full.
    tables: [OnceBox<Table>; 32],
    newest: AtomicUsize,
    len: AtomicUsize,
    default: OnceBox<Sequence>,
    /// Random, so that names from outside cannot be chosen to collide.
    seeds: [u64; 2],
}

struct Table(Box<[OnceBox<Entry>]>);

#[derive(Clone)]
struct Entry {
    key: Key,
    sequence: Sequence,
}

/// A name's length and its first and last bytes. For names of up to [`KEY_BYTES`] that is all of the
/// name, so comparing keys needs no call to `memcmp`.
#[derive(Clone, Copy, PartialEq)]
struct Key {
    head: u64,
    tail: u64,
    len: usize,
}

impl Key {
    #[inline(always)]
    fn of(name: &[u8]) -> Self {
        let (head, tail) = if let (Some(head), Some(tail)) = (name.first_chunk(), name.last_chunk()) {
            (u64::from_ne_bytes(*head), u64::from_ne_bytes(*tail))
        } else if let (Some(head), Some(tail)) = (name.first_chunk(), name.last_chunk()) {
            (u32::from_ne_bytes(*head).into(), u32::from_ne_bytes(*tail).into())
        } else {
            (name.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)), 0)
        };
        Self { head, tail, len: name.len() }
    }
}

/// Covers a name of 16 to 48 bytes with three blocks, which may overlap: its first, middle and last 16 bytes.
/// With a fixed number of blocks, hashing and comparing need no loop and no call.
#[inline(always)]
fn three_blocks(name: &[u8]) -> Option<[&[u8; KEY_BYTES]; 3]> {
    let middle = name.len().checked_sub(KEY_BYTES).filter(|&rest| rest <= 2 * KEY_BYTES)? / 2;
    Some([name.first_chunk()?, name.get(middle..)?.first_chunk()?, name.last_chunk()?])
}

#[inline(always)]
fn fold_multiply(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    product as u64 ^ (product >> 64) as u64
}

impl NameTable {
    pub fn new() -> Self {
        let seeds = [0, 1].map(|index| RandomState::new().hash_one(index));
        Self {
            tables: Default::default(),
            newest: AtomicUsize::new(0),
            len: AtomicUsize::new(0),
            default: OnceBox::new(),
            seeds,
        }
    }

    #[inline(always)]
    pub fn get(&self, name: &[u8]) -> Option<&Sequence> {
        if name.len() <= KEY_BYTES {
            let key = Key::of(name);
            return self.probe(self.hash(name), |entry| entry.key == key);
        }
        let Some(blocks) = three_blocks(name) else { return self.get_long(name) };
        self.probe(self.hash(name), |entry| {
            let known = entry.sequence.name().as_bytes();
            known.len() == name.len() && three_blocks(known) == Some(blocks)
        })
    }

    /// The default sequence, for the price of one load.
    #[inline(always)]
    pub fn get_default(&self) -> Option<&Sequence> {
        self.default.get()
    }

    /// Not inlined, which keeps the registers that it needs out of the path of short names.
    #[inline(never)]
    fn get_long(&self, name: &[u8]) -> Option<&Sequence> {
        self.probe(self.hash(name), |entry| entry.sequence.name().as_bytes() == name)
    }

    #[inline(always)]
    fn probe(&self, mut index: usize, matches: impl Fn(&Entry) -> bool) -> Option<&Sequence> {
        let slots = &self.table()?.0;
        loop {
            let entry = slots.get(index & slots.len().wrapping_sub(1))?.get()?;
            if matches(entry) {
                return Some(&entry.sequence);
            }
            index = index.wrapping_add(1);
        }
    }

    /// One thread at a time may insert, and only a name that is not there.
    pub fn insert(&self, sequence: Sequence) -> &Sequence {
        let len = self.len.fetch_add(1, Relaxed) + 1;
        let table = match self.table() {
            Some(table) if len * 2 <= table.0.len() => table,
            full => self.grow(full),
        };
        let placed = self.place(table, Entry { key: Key::of(sequence.name().as_bytes()), sequence: sequence.clone() });
        if sequence.name() == DEFAULT_SEQUENCE {
            let _ = self.default.set(Box::new(sequence));
        }
        placed
    }

    pub fn len(&self) -> usize {
        self.len.load(Relaxed)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Sequence> {
        self.table().into_iter().flat_map(|table| &table.0).filter_map(|slot| Some(&slot.get()?.sequence))
    }

    #[inline(always)]
    fn table(&self) -> Option<&Table> {
        self.tables[self.newest.load(Acquire) % self.tables.len()].get()
    }

    #[inline(always)]
    fn hash(&self, name: &[u8]) -> usize {
        // The blocks' multiplications are independent, so the processor runs them side by side. That
        // counts here: the atomic add that follows cannot start until the whole lookup is done.
        let mix = |key: Key| fold_multiply(key.head ^ self.seeds[0], key.tail ^ self.seeds[1]);
        let add = |hash: u64, block: &[u8; KEY_BYTES]| hash.rotate_left(23) ^ mix(Key::of(block));
        let hash = match three_blocks(name) {
            _ if name.len() <= KEY_BYTES => mix(Key::of(name)),
            Some(blocks) => blocks.into_iter().fold(0, add),
            None => name.as_chunks().0.iter().chain(name.last_chunk()).fold(0, add),
        } ^ name.len() as u64;
        hash as usize
    }

    fn grow(&self, full: Option<&Table>) -> &Table {
        let index = full.map_or(0, |_| self.newest.load(Relaxed) + 1);
        let table = self.tables[index].get_or_init(|| {
            let table = Table((0..FIRST_TABLE_SLOTS << index).map(|_| OnceBox::new()).collect());
            for entry in full.into_iter().flat_map(|full| &full.0).filter_map(OnceBox::get) {
                self.place(&table, entry.clone());
            }
            Box::new(table)
        });
        self.newest.store(index, Release);
        table
    }

    fn place<'a>(&self, table: &'a Table, entry: Entry) -> &'a Sequence {
        let mask = table.0.len() - 1;
        let mut index = self.hash(entry.sequence.name().as_bytes()) & mask;
        while table.0[index].get().is_some() {
            index = (index + 1) & mask;
        }
        &table.0[index].get_or_init(|| Box::new(entry)).sequence
    }
}
