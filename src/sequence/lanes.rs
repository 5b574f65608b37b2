//! Which threads run which work.
//!
//! There are separate pools so that a caller never waits behind background work, and so that no
//! sequence waits behind another whose claims hang.

use crate::buffer::RefillRequest;
use crate::executor::{Lane, ThreadPool};
use crate::observe::EventType;

const AWAITED: usize = 0;
const BACKGROUND: usize = 1;
const HANGING: usize = 2;
const PERIODIC: usize = 3;

pub const POOLS: &[ThreadPool] = &[
    ThreadPool { name: "idgen-refill", usual_threads: 4, most_threads: 32 },
    ThreadPool { name: "idgen-prefetch", usual_threads: 2, most_threads: 8 },
    ThreadPool { name: "idgen-retry", usual_threads: 2, most_threads: 8 },
    ThreadPool { name: "idgen-check", usual_threads: 1, most_threads: 1 },
];

pub const CONNECT: Lane = Lane { event_type: EventType::Connect, pool: AWAITED, priority: 0 };
pub const CHECK: Lane = Lane { event_type: EventType::Check, pool: PERIODIC, priority: 3 };

pub fn for_refill(request: RefillRequest) -> Lane {
    let lane = match request.is_awaited {
        true => Lane { event_type: EventType::Refill, pool: AWAITED, priority: 1 },
        false => Lane { event_type: EventType::Prefetch, pool: BACKGROUND, priority: 2 },
    };
    if request.may_hang { Lane { pool: HANGING, ..lane } } else { lane }
}
