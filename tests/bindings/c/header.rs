//! The committed header, and the numbers that compiled programs depend on.

use idgen::{ErrorKind, EventType, Phase, ffi};

#[test]
fn the_committed_header_is_the_generated_one() {
    let generated = include_str!(concat!(env!("OUT_DIR"), "/idgen.h"));
    assert!(include_str!("../../../include/idgen.h") == generated, "include/idgen.h is stale: run `make header`");
}

#[test]
fn rust_and_c_agree_on_every_number() {
    let pairs = [
        (ErrorKind::Invalid as i32, ffi::IDGEN_INVALID),
        (ErrorKind::Config as i32, ffi::IDGEN_CONFIG),
        (ErrorKind::Unavailable as i32, ffi::IDGEN_UNAVAILABLE),
        (ErrorKind::Exhausted as i32, ffi::IDGEN_EXHAUSTED),
        (ErrorKind::WouldBlock as i32, ffi::IDGEN_WOULD_BLOCK),
        (ErrorKind::Closed as i32, ffi::IDGEN_CLOSED),
        (ErrorKind::Corrupt as i32, ffi::IDGEN_CORRUPT),
        (ErrorKind::UnknownSequence as i32, ffi::IDGEN_UNKNOWN_SEQUENCE),
        (ErrorKind::Limit as i32, ffi::IDGEN_LIMIT),
        (ErrorKind::Internal as i32, ffi::IDGEN_INTERNAL),
        (EventType::Refill as i32, ffi::IDGEN_EVENT_REFILL),
        (EventType::Prefetch as i32, ffi::IDGEN_EVENT_PREFETCH),
        (EventType::Check as i32, ffi::IDGEN_EVENT_CHECK),
        (Phase::Before as i32, ffi::IDGEN_PHASE_BEFORE),
        (Phase::After as i32, ffi::IDGEN_PHASE_AFTER),
    ];
    assert_eq!(pairs.map(|(rust, _)| rust), pairs.map(|(_, c)| c));
    assert_eq!(pairs.map(|(_, c)| c), [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 1, 2, 3, 0, 1]);
    assert_eq!(ffi::IDGEN_OK, 0);
    assert_eq!(ffi::IDGEN_MAX_TEXT, 128);
}

#[test]
#[cfg(target_pointer_width = "64")]
fn the_fields_of_an_event_stay_where_they_are() {
    macro_rules! offsets {
        ($($field:ident)*) => { [$(std::mem::offset_of!(ffi::idgen_event, $field)),*] };
    }
    assert_eq!(
        offsets!(size r#type phase name number queued_ns duration_ns status message),
        [0, 8, 12, 16, 24, 32, 40, 48, 56]
    );
}
