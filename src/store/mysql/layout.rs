//! The tables that can hold marks, as data, and the statements that follow from them.

use std::fmt::Write;

use super::connection::{IS_WRITABLE, SESSION_MARKER};
use crate::lease::{Claim, MAX_ID};

/// How one system, idgen or another, keeps its counters in a table.
pub struct Layout {
    /// As in `?layout=`.
    pub id: &'static str,
    pub table: &'static str,
    /// The column that holds the sequence's name.
    pub name: &'static str,
    /// The column that holds its counter.
    pub number: &'static str,
    /// How far the stored number is above the mark: 0 if it is the last ID leased, and 1 if it is the
    /// next free ID. A stored 0 always means the mark 0, since IDs start at 1.
    pub offset: u64,
    /// The other columns of a new row, with their values.
    pub on_insert: &'static [(&'static str, &'static str)],
    /// What else a claim sets, as the system's own nodes do.
    pub on_update: &'static [&'static str],
    /// An SQL condition that a row must meet to be leased from, and the reason to give if it does not.
    pub requires: Option<(&'static str, &'static str)>,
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
    requires: None,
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
            ("delta", "1"),
            ("remainder", "0"),
            ("create_time", "NOW()"),
            ("update_time", "NOW()"),
            ("version", "0"),
        ],
        on_update: &["version = version + 1", "update_time = NOW()"],
        requires: Some(("delta = 1", "its delta is not 1, so some IDs of every range belong to another database")),
        ..PLAIN
    },
    Layout {
        id: "cosid",
        table: "cosid",
        number: "last_max_id",
        on_insert: &[("last_fetch_time", "UNIX_TIMESTAMP()")],
        on_update: &["last_fetch_time = UNIX_TIMESTAMP()"],
        ..PLAIN
    },
    Layout { id: "sequenceinfo", table: "sequenceinfo", ..PLAIN },
];

/// A layout in one table.
pub struct Table {
    pub layout: &'static Layout,
    /// Letters, digits, `_`, `-` and `$` only, so that it needs no escaping.
    pub name: String,
}

impl Table {
    /// The whole claim as one statement. It leaves the lease's `start + 1` in `LAST_INSERT_ID()`.
    pub fn update(&self, claim: &Claim<'_>, text_names: bool) -> String {
        let Layout { number, offset, on_update, .. } = self.layout;
        let count = claim.count.min(claim.max_id);
        let start = format!("(CAST(GREATEST(`{number}`, {}) AS UNSIGNED) - {offset})", claim.floor + offset);
        let mark = format!(
            "IF(CAST(LAST_INSERT_ID({start} + 1) AS UNSIGNED) > {}, {start}, LEAST({start}, {}) + {count})",
            claim.first_start_that_fails(),
            claim.max_id - count
        );
        let others: String = on_update.iter().flat_map(|set| [", ", set]).collect();
        self.update_where_usable(claim.name, text_names, &format!("`{number}` = {mark} + {offset}{others}"))
    }

    /// An UPDATE that changes nothing, and leaves 1 in `LAST_INSERT_ID()`.
    pub fn touch(&self, name: &str, text_names: bool) -> String {
        let number = self.layout.number;
        self.update_where_usable(name, text_names, &format!("`{number}` = IF(LAST_INSERT_ID(1), `{number}`, NULL)"))
    }

    fn update_where_usable(&self, name: &str, text_names: bool, assignments: &str) -> String {
        let (found, exact) = (self.finds(name, text_names), self.is_exactly(name, text_names));
        let conditions = [&found, &exact, &self.is_a_mark(), self.meets_requirement(), &may_write()].join(" AND ");
        format!("UPDATE `{}` SET {assignments} WHERE {conditions}", self.name)
    }

    /// Makes a name's row, unless the server is read-only. The statement ends in its WHERE clause, so
    /// that a trial can append a condition.
    pub fn insert(&self, name: &str, mark: u64, text_names: bool) -> String {
        let layout = self.layout;
        let columns: String = layout.on_insert.iter().map(|(column, _)| format!(", `{column}`")).collect();
        let values: String = layout.on_insert.iter().map(|(_, value)| format!(", {value}")).collect();
        let (name, number) = (literal(name, text_names), mark + layout.offset);
        format!(
            "INSERT INTO `{}` (`{}`, `{}`{columns}) SELECT {name}, {number}{values} FROM DUAL WHERE {}",
            self.name,
            layout.name,
            layout.number,
            may_write()
        )
    }

    /// After [`Table::update`], in its transaction: gives `start + 1`, and the number that was stored.
    pub fn read_back(&self, name: &str, text_names: bool) -> String {
        let (number, found) = (self.layout.number, self.finds(name, text_names));
        format!("SELECT LAST_INSERT_ID(), `{number}` FROM `{}` WHERE {found} FOR UPDATE", self.name)
    }

    /// Gives the name, the number and whether the row meets [`Layout::requires`], for one row or for all.
    pub fn select(&self, name: Option<&str>, text_names: bool) -> String {
        let filter = name.map(|name| format!(" WHERE {}", self.finds(name, text_names))).unwrap_or_default();
        format!(
            "SELECT `{}`, `{}`, COALESCE({}, FALSE) FROM `{}`{filter}",
            self.layout.name,
            self.layout.number,
            self.meets_requirement(),
            self.name
        )
    }

    fn finds(&self, name: &str, text_names: bool) -> String {
        format!("`{}` = {}", self.layout.name, literal(name, text_names))
    }

    /// Compares a name byte for byte, since a text collation takes `Order`, `order` and `order ` for one name.
    fn is_exactly(&self, name: &str, text_names: bool) -> String {
        match text_names {
            true => format!("CAST(CONVERT(`{}` USING utf8mb4) AS BINARY) = {}", self.layout.name, literal(name, false)),
            false => "TRUE".to_owned(),
        }
    }

    fn is_a_mark(&self) -> String {
        let Layout { number, offset, .. } = self.layout;
        format!("`{number}` BETWEEN 0 AND {}", MAX_ID + offset)
    }

    fn meets_requirement(&self) -> &str {
        self.layout.requires.map_or("TRUE", |(condition, _)| condition)
    }
}

/// The condition that keeps an administrator, whom `read_only` does not bind, from writing.
///
/// With `binlog_format=STATEMENT` a replica runs the statement again. It is read-only but must
/// apply the change, so the condition holds in any session that lacks our marker.
fn may_write() -> String {
    format!("({IS_WRITABLE} OR @@session.sql_select_limit <> {SESSION_MARKER})")
}

/// A name as an SQL literal. It is in hex, which no `sql_mode` or character set can misread.
fn literal(name: &str, text: bool) -> String {
    let hex = name.bytes().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    });
    format!("{}X'{hex}'", if text { "_utf8mb4 " } else { "" })
}
