//! The tables that can hold marks, as data.

use crate::lease::MAX_ID;

/// How one system, idgen or another, keeps its counters in a table.
pub struct Layout {
    /// As in `?layout=`.
    pub id: &'static str,
    pub table: &'static str,
    /// The column that holds the sequence's name.
    pub name: &'static str,
    /// The column that holds its counter.
    pub number: &'static str,
    /// How far the stored number is above the mark: 0 if it is the last ID leased, and 1 if it is the next free
    /// ID. It does not apply at the two ends of the range. A stored 0 is the mark 0, since IDs start at 1, and
    /// a stored 2^63-1 is the mark 2^63-1, since a BIGINT holds nothing higher.
    pub offset: u64,
    /// The other columns of a new row, with their values.
    pub on_insert: &'static [(&'static str, &'static str)],
    /// What else a claim sets, as the system's own nodes do.
    pub on_update: &'static [(&'static str, &'static str)],
    /// Whether a row has tinyid's `delta` and `remainder`; see `share.rs`.
    pub has_share: bool,
    /// The columns to make the table with. Other systems' tables are never made.
    pub create: Option<&'static str>,
}

const PLAIN: Layout = Layout {
    id: "",
    table: "",
    name: "name",
    number: "value",
    offset: 0,
    on_insert: &[],
    on_update: &[],
    has_share: false,
    create: None,
};

pub const LAYOUTS: &[Layout] = &[
    Layout {
        id: "idgen",
        table: "idgen_sequence",
        create: Some("name VARBINARY(128) PRIMARY KEY, value BIGINT NOT NULL"),
        ..PLAIN
    },
    Layout {
        id: "leaf",
        table: "leaf_alloc",
        name: "biz_tag",
        number: "max_id",
        offset: 1,
        on_insert: &[("step", "1000")],
        ..PLAIN
    },
    Layout {
        id: "tinyid",
        table: "tiny_id_info",
        name: "biz_type",
        number: "max_id",
        on_insert: &[
            ("begin_id", "0"),
            ("step", "1000"),
            ("create_time", "NOW()"),
            ("update_time", "NOW()"),
            ("version", "0"),
        ],
        on_update: &[("version", "`version` + 1"), ("update_time", "NOW()")],
        has_share: true,
        ..PLAIN
    },
    Layout {
        id: "cosid",
        table: "cosid",
        number: "last_max_id",
        on_insert: &[("last_fetch_time", "UNIX_TIMESTAMP()")],
        on_update: &[("last_fetch_time", "UNIX_TIMESTAMP()")],
        ..PLAIN
    },
    Layout { id: "sequenceinfo", table: "sequenceinfo", ..PLAIN },
];

impl Layout {
    pub fn number_for(&self, mark: u64) -> u64 {
        MAX_ID.min(mark + self.offset)
    }

    /// `None` if the number is too large to be a mark.
    pub fn mark_in(&self, number: u64) -> Option<u64> {
        let mark = if number == MAX_ID { MAX_ID } else { number.saturating_sub(self.offset) };
        (mark <= MAX_ID).then_some(mark)
    }
}
