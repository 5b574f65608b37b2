//! Draws for a shard, or for an earlier date.

use super::{Call, Sequence, room_for};
use crate::buffer::Want;
use crate::config::Kind;
use crate::error::{Error, Result};
use crate::pick::{Pick, Shard, Wanted};

impl Sequence {
    /// The next ID that `pick` allows. For a shard it waits as [`Sequence::next`] does. For a date it
    /// always waits for the store, and buffers nothing.
    ///
    /// ```
    /// # use idgen::{Generator, Pick};
    /// let generator = Generator::open("memory:")?;
    /// assert_eq!(generator.sequence("orders")?.next_by(Pick::shard(5, 16)?)?, 5);
    /// # Ok::<(), idgen::Error>(())
    /// ```
    pub fn next_by(&self, pick: Pick) -> Result<i64> {
        self.picked_id(&Call::new(self, true), pick)
    }

    /// Like [`Sequence::next_by`], but gets `WouldBlock` instead of waiting. The refill that it starts
    /// is an ordinary one, so more shards than the step may need `next_by` itself.
    pub fn try_next_by(&self, pick: Pick) -> Result<i64> {
        self.picked_id(&Call::new(self, false), pick)
    }

    /// [`Sequence::next_by`] as text.
    pub fn next_text_by(&self, pick: Pick) -> Result<String> {
        self.picked_text(&Call::new(self, true), pick)
    }

    /// [`Sequence::texts`] for the IDs that `pick` allows.
    pub fn texts_by(&self, pick: Pick, count: usize) -> Result<Vec<String>> {
        self.texts_for(&Call::new(self, true), Some(pick), &mut room_for(count)?)
    }

    pub(super) fn picked_id(&self, call: &Call<'_>, pick: Pick) -> Result<i64> {
        let mut id = [0];
        match (pick.0, self.source()) {
            (Wanted::Shard(shard), Some(source)) => source.fill_in_shard(call, shard, &mut id)?,
            (Wanted::Shard(shard), None) => self.fill_in_shard(call, shard, &mut id)?,
            (Wanted::Date(date), Some(source)) => id = [source.next_on(call, date)? as i64],
            (Wanted::Date(_), None) => return Err(self.has_no_backdate()),
        }
        Ok(id[0])
    }

    pub(super) fn picked_text(&self, call: &Call<'_>, pick: Pick) -> Result<String> {
        self.texts_for(call, Some(pick), &mut [0]).map(|mut texts| texts.remove(0))
    }

    /// Draws `room.len()` texts, and uses `room` as scratch space for their numbers.
    pub(super) fn texts_for(&self, call: &Call<'_>, pick: Option<Pick>, room: &mut [i64]) -> Result<Vec<String>> {
        match (pick.map(|pick| pick.0), self.source()) {
            _ if room.is_empty() => self.context().ensure_open()?,
            (None, Some(source)) => return source.texts(call, room),
            (None, None) => self.fill_for(call, room)?,
            (Some(Wanted::Shard(shard)), Some(source)) => source.fill_in_shard(call, shard, room)?,
            (Some(Wanted::Shard(shard)), None) => self.fill_in_shard(call, shard, room)?,
            (Some(Wanted::Date(date)), Some(source)) => return source.texts_on(call, date, room),
            (Some(Wanted::Date(_)), None) => return Err(self.has_no_backdate()),
        }
        self.print_all(room)
    }

    /// Fills `ids` from this sequence's own buffer.
    pub(crate) fn fill_in_shard(&self, call: &Call<'_>, shard: Shard, ids: &mut [i64]) -> Result<()> {
        let first = self.request(Want::InShard(ids.len() as u64, shard), call)?;
        ids.iter_mut().zip(shard.numbers_from(first)).for_each(|(id, number)| *id = number as i64);
        Ok(())
    }

    pub(crate) fn has_no_shards(&self) -> Error {
        let what = if self.profile().kind == Kind::Counter { "a reset" } else { "kind=scrambled" };
        let error = Error::invalid(format_args!("with {what} it cannot draw for a shard"));
        self.with_name(error.with_fix("use a counter without a reset, or kind=time"))
    }

    pub(crate) fn has_no_backdate(&self) -> Error {
        let error = Error::invalid("it has no backdate, so it cannot draw for a date");
        self.with_name(
            error.with_fix("give its section a key such as backdate=60d, which needs a reset of a day or more"),
        )
    }
}
