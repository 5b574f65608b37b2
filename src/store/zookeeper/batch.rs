//! Reads and raises many marks, with requests that are sent together.

use std::time::Instant;

use super::nodes::BATCH_SIZE;
use super::session::Session;
use super::{ZooKeeper, mark_in};
use crate::error::Result;
use crate::lease::Claim;
use crate::store::one_of_a_batch;

/// What each claim of a batch came to.
type Outcomes<T> = Result<Vec<Result<T>>>;

impl ZooKeeper {
    /// Gives `work` some of the claims at a time, and their nodes' paths.
    pub(super) fn in_batches<T>(
        &self,
        claims: &[Claim<'_>],
        deadline: Instant,
        work: impl Fn(&Self, &mut Session, &[Claim<'_>], &[&str], Instant) -> Outcomes<T>,
    ) -> Outcomes<T> {
        let mut all = Vec::new();
        for batch in claims.chunks(BATCH_SIZE) {
            let paths = Vec::from_iter(batch.iter().map(|claim| self.path_of(claim.name)));
            let paths = Vec::from_iter(paths.iter().map(String::as_str));
            all.extend(self.connected(deadline, |session, deadline| {
                let keep_or_stop = |outcome| Ok(one_of_a_batch(outcome)?.map_err(|error| error.at(&self.label)));
                work(self, session, batch, &paths, deadline)?.into_iter().map(keep_or_stop).collect::<Outcomes<T>>()
            })?);
        }
        Ok(all)
    }

    pub(super) fn read_batch(
        &self,
        session: &mut Session,
        _claims: &[Claim<'_>],
        paths: &[&str],
        deadline: Instant,
    ) -> Outcomes<Option<u64>> {
        let nodes = session.get_all_fresh(&self.root, paths, deadline)?;
        Ok(nodes
            .into_iter()
            .zip(paths)
            .map(|(node, path)| node?.map(|node| mark_in(&node, path)).transpose())
            .collect())
    }

    /// Reads the nodes and writes those that are too low. Nodes that another client changed meanwhile go round again.
    pub(super) fn raise_batch(
        &self,
        session: &mut Session,
        claims: &[Claim<'_>],
        paths: &[&str],
        deadline: Instant,
    ) -> Outcomes<()> {
        let mut outcomes = vec![Ok(()); claims.len()];
        let mut pending = Vec::from_iter(0..claims.len());
        while !pending.is_empty() {
            let pending_paths = Vec::from_iter(pending.iter().map(|&index| paths[index]));
            let nodes = session.get_all_fresh(&self.root, &pending_paths, deadline)?;
            let (mut written, mut puts) = (Vec::new(), Vec::new());
            for (index, node) in pending.drain(..).zip(nodes) {
                match node.and_then(|node| self.plan(&claims[index], paths[index], node.as_ref())) {
                    Ok((_, Some(put))) => {
                        written.push(index);
                        puts.push(put);
                    }
                    settled => outcomes[index] = settled.map(drop),
                }
            }
            let mut may_lack_parents = false;
            for ((index, put), was_put) in written.into_iter().zip(&puts).zip(session.put_all(&puts, deadline)?) {
                match was_put {
                    Ok(false) => {
                        pending.push(index);
                        may_lack_parents |= put.version.is_none();
                    }
                    settled => outcomes[index] = settled.map(drop),
                }
            }
            if may_lack_parents && let Err(error) = self.create_parents(session, deadline) {
                pending.drain(..).for_each(|index| outcomes[index] = Err(error.clone()));
            }
        }
        Ok(outcomes)
    }
}
