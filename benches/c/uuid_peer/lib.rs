//! The `uuid` crate's UUIDv7 as text, behind a call like `idgen_seq_next_text`.

/// Writes 36 characters and a NUL.
#[unsafe(no_mangle)]
pub extern "C" fn peer_uuid7(text: &mut [u8; 37]) -> i32 {
    uuid::Uuid::now_v7().hyphenated().encode_lower(text);
    text[36] = 0;
    0
}
