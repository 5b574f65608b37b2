//! Everything that a history has issued, checked as it comes.

use std::collections::{BTreeMap, HashSet};

#[derive(Debug)]
pub enum Ids {
    Texts(Vec<String>),
    /// The first and the last of each run.
    Runs(Vec<(i64, i64)>),
}

/// For each period, the highest `n` that strict nodes have returned. A counter has one period.
pub type Highest = BTreeMap<i64, i64>;

#[derive(Default)]
pub struct Record {
    texts: HashSet<String>,
    /// The last of each run, by its first.
    runs: BTreeMap<i64, i64>,
    pub strict: Highest,
    pub draws: usize,
}

impl Record {
    pub fn add(&mut self, ids: &Ids) -> Result<(), String> {
        self.draws += 1;
        match ids {
            Ids::Texts(texts) => texts.iter().try_for_each(|text| self.add_text(text)),
            Ids::Runs(runs) => runs.iter().try_for_each(|&(first, last)| self.add_run(first, last)),
        }
    }

    fn add_text(&mut self, text: &str) -> Result<(), String> {
        if self.texts.insert(text.to_owned()) { Ok(()) } else { Err(format!("duplicate: {text}")) }
    }

    fn add_run(&mut self, first: i64, last: i64) -> Result<(), String> {
        if let Some((&other, _)) = self.runs.range(..=last).next_back().filter(|&(_, &end)| end >= first) {
            return Err(format!("duplicate: {}", first.max(other)));
        }
        self.runs.insert(first, last);
        Ok(())
    }

    /// `before` is what [`Record::strict`] was when the call began.
    pub fn add_strict(&mut self, before: &Highest, period: i64, n: i64) -> Result<(), String> {
        let highest = self.strict.entry(period).or_default();
        *highest = n.max(*highest);
        match before.get(&period) {
            Some(&earlier) if earlier >= n => Err(format!("disorder: {n} was drawn after {earlier} had returned")),
            _ => Ok(()),
        }
    }
}
